"""Cursor paging. A cursor is the key of the last item given, so a far page costs no more."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import ColumnElement, Select

from grader.errors import InputError, Message
from grader.services.base.checks import range_fault, refuse

T = TypeVar("T")
Query = Select[*tuple[Any, ...]]

DEFAULT_LIMIT = 100
MAX_LIMIT = 500
_MAX_DIGITS = 18

_BATCH = 500


@dataclass(frozen=True)
class Page(Generic[T]):
    items: tuple[T, ...]
    next: str | None


@dataclass(frozen=True)
class Paging:
    cursor: str | None = None
    limit: int = DEFAULT_LIMIT

    def __post_init__(self) -> None:
        refuse({"limit": range_fault(self.limit, 1, MAX_LIMIT)})
        text = self.cursor or "0"
        if not (text.isascii() and text.isdecimal() and len(text) <= _MAX_DIGITS):
            raise InputError(
                {"cursor": Message("Send the `next` value from an earlier reply, unchanged.")}
            )

    @property
    def after(self) -> int:
        return int(self.cursor or 0)

    def oldest_first(self, query: Query, key: ColumnElement[int]) -> Query:
        return self._limited(query.where(key > self.after).order_by(key))

    def newest_first(self, query: Query, key: ColumnElement[int]) -> Query:
        query = query.where(key < self.after) if self.cursor else query
        return self._limited(query.order_by(key.desc()))

    def page(self, rows: Sequence[Any], make: Callable[[Any], T]) -> Page[T]:
        """Make a page from the rows of `oldest_first` or `newest_first`. Each row needs an `id`."""
        shown = rows[: self.limit]
        more = len(rows) > self.limit
        return Page(tuple(map(make, shown)), str(shown[-1].id) if more else None)

    def page_of_list(self, items: Sequence[T]) -> Page[T]:
        """For a short list that is in memory anyway."""
        end = self.after + self.limit
        return Page(tuple(items[self.after : end]), str(end) if end < len(items) else None)

    def by_offset(self, query: Query) -> Query:
        """For a list whose order has no single key. The query must be ordered."""
        return self._limited(query.offset(self.after))

    def page_by_offset(self, items: Sequence[T]) -> Page[T]:
        """Make a page from an item for each row of `by_offset`."""
        more = len(items) > self.limit
        return Page(tuple(items[: self.limit]), str(self.after + self.limit) if more else None)

    def _limited(self, query: Query) -> Query:
        # One extra row shows whether another page follows.
        return query.limit(self.limit + 1)


FIRST_PAGE = Paging()


def every_item(fetch: Callable[[Paging], Page[T]], limit: int | None = None) -> Iterator[T]:
    """Read a list to its end, holding one page at a time and no connection in between."""
    limit = limit or MAX_LIMIT
    page = fetch(Paging(limit=limit))
    yield from page.items
    while page.items and page.next is not None:
        page = fetch(Paging(page.next, limit))
        yield from page.items


def batches(ids: Sequence[T], size: int = _BATCH) -> Iterator[Sequence[T]]:
    """Split ids into pieces that are small enough for one SQL `IN` list."""
    for start in range(0, len(ids), size):
        yield ids[start : start + size]
