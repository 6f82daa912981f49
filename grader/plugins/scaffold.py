"""Writes a new plugin that works as it stands."""

from pathlib import Path

from grader.errors import InputError, Message
from grader.plugins.catalogue import Catalogue
from grader.plugins.check import record_keys
from grader.plugins.plugin import load_plugin
from grader.sdk.exercise import EXERCISE_ID, LONGEST_ID

TEMPLATE = Path(__file__).with_name("template")
TEMPLATE_ID = "new-exercise"
STARTER = (TEMPLATE / f"{TEMPLATE_ID}.md").read_text(encoding="utf-8")


def write_formulas(exercise_id: str, parent: Path, catalogue: Catalogue) -> Path:
    path = parent / f"{exercise_id}.md"
    _refuse_bad_id(exercise_id, path, catalogue)
    parent.mkdir(parents=True, exist_ok=True)
    path.write_text(STARTER, encoding="utf-8")
    return path


def _refuse_bad_id(exercise_id: str, path: Path, catalogue: Catalogue) -> None:
    if not EXERCISE_ID.fullmatch(exercise_id) or len(exercise_id) > LONGEST_ID:
        raise InputError({"id": Message("Use lower-case words joined by hyphens.")})
    if path.exists() or catalogue.find(exercise_id):
        raise InputError({"id": Message("{name} exists already.", name=exercise_id)})


def write_plugin(exercise_id: str, parent: Path, catalogue: Catalogue) -> Path:
    folder = parent / exercise_id
    _refuse_bad_id(exercise_id, folder, catalogue)
    folder.mkdir(parents=True)
    for name in ("exercise.py", "statement.en.md"):
        text = (TEMPLATE / name).read_text(encoding="utf-8")
        (folder / name).write_text(text.replace(TEMPLATE_ID, exercise_id), encoding="utf-8")
    record_keys(load_plugin(folder))
    return folder
