"""Turns whatever a plugin's code raises into an error with its file, the cause and the fix."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from grader.errors import AuthorError, InputError


@contextmanager
def blaming(source: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except AuthorError as error:
        error.where = error.where or _place(error, source)
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {str(error).strip().rstrip('.')}."
        raise AuthorError(cause, _fix(error), _place(error, source)) from error


def _place(error: BaseException, source: Path) -> str:
    return place_among(traceback.extract_tb(error.__traceback__), source)


def place_among(stack: Sequence[traceback.FrameSummary], source: Path) -> str:
    """The file and line of the innermost frame that is in the plugin's own code."""
    folder = source.parent.resolve()
    frames = reversed(stack)
    own = next((f for f in frames if Path(f.filename).resolve().is_relative_to(folder)), None)
    return f"{own.filename}:{own.lineno}" if own else str(source)


def _fix(error: BaseException) -> str:
    if isinstance(error, ValueError) and any(word in str(error) for word in ("shape", "dimension")):
        return "Check the shapes on that line: vectors are rows, so `x @ W` needs W of [m, n]."
    if isinstance(error, ImportError):
        return "Install that package, or import only `grader.sdk`, `grader.engine` and numpy."
    return "Mend that line, and run `grader check` on the plugin's folder."
