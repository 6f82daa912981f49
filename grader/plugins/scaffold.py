"""Writes a new plugin that works as it stands."""

from pathlib import Path

from grader.errors import InputError, Message
from grader.plugins.catalogue import Catalogue
from grader.plugins.check import record_keys
from grader.plugins.plugin import load_plugin
from grader.sdk.exercise import EXERCISE_ID, LONGEST_ID

TEMPLATE = Path(__file__).with_name("template")
TEMPLATE_ID = "new-exercise"


def write_plugin(exercise_id: str, parent: Path, catalogue: Catalogue) -> Path:
    if not EXERCISE_ID.fullmatch(exercise_id) or len(exercise_id) > LONGEST_ID:
        raise InputError({"id": Message("Use lower-case words joined by hyphens.")})
    folder = parent / exercise_id
    if folder.exists() or catalogue.find(exercise_id):
        raise InputError({"id": Message("{name} exists already.", name=exercise_id)})
    folder.mkdir(parents=True)
    for name in ("exercise.py", "statement.en.md"):
        text = (TEMPLATE / name).read_text(encoding="utf-8")
        (folder / name).write_text(text.replace(TEMPLATE_ID, exercise_id), encoding="utf-8")
    record_keys(load_plugin(folder))
    return folder
