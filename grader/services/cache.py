"""A bounded cache for values that are costly to make and never change."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import TypeVar, cast

T = TypeVar("T")


class Cache:
    """A key must say everything about its value, since other workers cannot evict it."""

    def __init__(self, size: int) -> None:
        self._free: float = size
        self._values: OrderedDict[Hashable, tuple[object, float]] = OrderedDict()
        self._lock = Lock()

    def get(
        self, key: Hashable, make: Callable[[], T], room: Callable[[T], float] = lambda _: 1
    ) -> T:
        """`room` says how much of the cache's size a value takes."""
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return cast(T, self._values[key][0])
        value = make()
        with self._lock:
            if key not in self._values:
                self._values[key] = value, (taken := room(value))
                self._free -= taken
            while self._free < 0 and self._values:
                _, (_, freed) = self._values.popitem(last=False)
                self._free += freed
        return value
