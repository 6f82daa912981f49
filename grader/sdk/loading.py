"""Runs a plugin's `exercise.py`, by its path."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

from grader.bundle import bundled_folder
from grader.errors import AuthorError
from grader.sdk.exercise import Exercise

SOURCE_FILE = "exercise.py"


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
    """As a package, it can import the files beside it: `from .operations import gelu`."""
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
