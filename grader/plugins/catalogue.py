"""Finds the plugins. One that fails to load disables only itself."""

import importlib.util
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from grader.bundle import bundled_folder
from grader.errors import AuthorError
from grader.plugins.blame import blaming
from grader.plugins.plugin import Plugin, formula_files, load_plugin
from grader.plugins.topics import topic_place
from grader.sdk.exercise import SOURCE_FILE

ENTRY_POINT_GROUP = "grader.exercises"


@dataclass(frozen=True)
class Catalogue:
    plugins: Mapping[str, Plugin]
    faults: tuple[AuthorError, ...]

    def __iter__(self) -> Iterator[Plugin]:
        return iter(self.plugins.values())

    def find(self, exercise_id: str) -> Plugin | None:
        return self.plugins.get(exercise_id)


def load_catalogue(folders: Iterable[Path] = (), seconds: float = 0) -> Catalogue:
    """The bundled plugins, those in `folders`, and those that installed packages offer.

    `seconds` is their time limit. Bundled plugins have none, since it needs a thread for each call.
    """
    bundled = bundled_folder("exercises").resolve()
    found: dict[Path, None] = {}
    faults: list[AuthorError] = []
    for place in (bundled, *folders, *entry_points(group=ENTRY_POINT_GROUP)):
        try:
            folder = place if isinstance(place, Path) else _package_folder(place)
            found |= dict.fromkeys(plugins_in(folder))
        except AuthorError as fault:
            faults.append(fault)
    plugins: dict[str, Plugin] = {}
    for folder in found:
        try:
            plugin = load_plugin(folder, 0 if folder.is_relative_to(bundled) else seconds)
            refuse_duplicate(plugin, plugins.get(plugin.id))
            plugins[plugin.id] = plugin
        except AuthorError as fault:
            faults.append(fault)
    in_order = sorted(plugins.values(), key=_place_in_course)
    return Catalogue({plugin.id: plugin for plugin in in_order}, tuple(faults))


def plugins_in(folder: Path) -> list[Path]:
    """The folder itself if it is a Python plugin; else the folders and formula files in it."""
    folder = folder.resolve()
    if folder.is_file() and folder.suffix.lower() == ".md":
        return [folder]
    if not folder.is_dir():
        raise AuthorError("There is no such folder.", "Check GRADER_EXERCISE_PATH.", folder)
    if (folder / SOURCE_FILE).is_file():
        return [folder]
    found = formula_files(folder)
    for inner in sorted(path.resolve() for path in folder.glob("[!.]*/")):
        files = [] if (inner / SOURCE_FILE).is_file() else formula_files(inner)
        is_plugin = (inner / SOURCE_FILE).is_file() or any(inner.glob("statement.*.md"))
        found += files or [inner] * is_plugin
    return found


def refuse_duplicate(plugin: Plugin, namesake: Plugin | None) -> None:
    if namesake and namesake.source != plugin.source and not _gives_way(namesake):
        cause = f"The id {plugin.id!r} is a duplicate of that in {namesake.source}."
        raise AuthorError(cause, "Give this exercise an id of its own.", plugin.source)


def _gives_way(plugin: Plugin) -> bool:
    """Whether a site's own exercise may replace this one, which has the same id.

    A new release may bundle a formula file under an id that a site's assignments already use.
    """
    is_bundled = plugin.source.is_relative_to(bundled_folder("exercises").resolve())
    return is_bundled and plugin.source.name != SOURCE_FILE


def _package_folder(entry: EntryPoint) -> Path:
    where = f"entry point {entry.name} = {entry.value}"
    with blaming(Path(where)):
        spec = importlib.util.find_spec(entry.module)
    if spec is None or not spec.submodule_search_locations:
        fix = f"Name the package that holds `{SOURCE_FILE}`."
        raise AuthorError(f"{entry.module} is not an installed package.", fix, where)
    return Path(next(iter(spec.submodule_search_locations)))


def _place_in_course(plugin: Plugin) -> tuple[int, str, int, str]:
    return topic_place(plugin.topic), plugin.topic, plugin.exercise.lesson, plugin.id
