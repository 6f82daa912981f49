"""What a plugin declares, and how its `exercise.py` is loaded and run."""

import hashlib
import importlib.util
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic

import numpy as np

from grader.bundle import bundled_folder
from grader.errors import AuthorError
from grader.sdk.config import C
from grader.sdk.sheet import Sheet
from grader.sdk.steps import Work

Random = np.random.Generator
Numbers = Mapping[str, Any]

EXERCISE_ID = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
LONGEST_ID = 64
MOST_DRAWS = 2000
MOST_DECIMALS = 12
MOST_CELLS = 2000  # over all steps; finding the drift takes the square of this in memory

SOURCE_FILE = "exercise.py"


@dataclass(frozen=True, kw_only=True, eq=False)
class Exercise(Generic[C]):
    id: str
    version: int
    config: type[C]
    solve: Callable[[C, Sheet], None]
    presets: Mapping[str, Numbers]  # each but `default` lists only what differs from `default`
    generate: Callable[[Random], Numbers] | None = None
    ask: Sequence[str] = ("*",)  # the steps asked by default; `*` matches any text
    decimals: int | None = None  # None asks for 3, or more where the numbers need them
    may_hide: Sequence[str] = ()  # mistakes that generated variants need not expose
    topic: str = "other"
    lesson: int = 0  # the place within the topic

    # Whether a variant must show every declared mistake, within narrow tolerances.
    insists: ClassVar[bool] = True

    @property
    def most_draws(self) -> int:
        """How often to draw numbers before giving up on a variant."""
        return MOST_DRAWS

    def __post_init__(self) -> None:
        if not EXERCISE_ID.fullmatch(self.id) or len(self.id) > LONGEST_ID:
            raise AuthorError(
                f"{self.id!r} cannot be an id.", "Use lower-case words joined by hyphens."
            )
        if type(self.version) is not int or self.version < 1:
            raise AuthorError(f"{self.version!r} cannot be a version.", "Count from 1.")
        if "default" not in self.presets:
            raise AuthorError("There is no `default` preset.", "Add one that gives every key.")
        if any(name.isdigit() or name == "per-student" for name in self.presets):
            raise AuthorError(
                "A preset's name is a number or `per-student`, which mean generated numbers.",
                "Rename it.",
            )


def run_solver(exercise: Exercise[C], config: C) -> Work:
    sheet = Sheet()
    with np.errstate(all="ignore"):  # the sheet refuses what is not finite, and names the step
        exercise.solve(config._recording(), sheet)
    return sheet._work()


def nonzero(random: Random, largest: int, *shape: int) -> Any:
    """Whole numbers from `-largest` to `largest`. A zero would hide its term of a sum."""
    return random.integers(1, largest, shape, endpoint=True) * random.choice([-1, 1], shape)


def load_exercise(folder: Path) -> Exercise[Any]:
    name = f"_grader_plugin_{hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]}"
    if name not in sys.modules:
        _import_as_package(name, folder)
    exercise = getattr(sys.modules[name], "exercise", None)
    if not isinstance(exercise, Exercise):
        raise AuthorError("It declares no exercise.", "End it with `exercise = Exercise(...)`.")
    return exercise


def bundled(exercise_id: str) -> Exercise[Any]:
    """One of the exercises that come with the grader, to build on its configuration and solver."""
    folder = bundled_folder("exercises") / exercise_id.replace("-", "_")
    if not (folder / SOURCE_FILE).is_file():
        raise AuthorError(f"{exercise_id!r} is not a bundled exercise.", "See `grader exercises`.")
    return load_exercise(folder)


def _import_as_package(name: str, folder: Path) -> None:
    """Importing it as a package lets it use the files beside it: `from .operations import gelu`."""
    spec = importlib.util.spec_from_file_location(
        name, folder / SOURCE_FILE, submodule_search_locations=[str(folder)]
    )
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
