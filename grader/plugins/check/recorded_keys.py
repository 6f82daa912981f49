"""The presets' keys as last recorded, so that none changes under an unchanged version."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from grader.errors import AuthorError
from grader.plugins.plugin import KEYS_FILE, Plugin

_RECORD = "Run `grader check --record` on this plugin."


def record_keys(plugin: Plugin) -> None:
    presets = ",\n".join(
        f"  {json.dumps(preset)}: {json.dumps(key, ensure_ascii=False)}"
        for preset, key in _keys(plugin).items()
    )
    text = f'{{"version": {plugin.version}, "keys": {{\n{presets}\n}}}}\n'
    _keys_file(plugin).write_text(text, encoding="utf-8")


def check_recorded_keys(plugin: Plugin) -> list[str]:
    """Gives warnings; a key that has changed under the same version is a fault."""
    path = _keys_file(plugin)
    if not path.exists():
        return [f"No keys are recorded. {_RECORD}"] if plugin.folder else []
    try:
        recorded = json.loads(path.read_bytes())
        version, old_keys = recorded["version"], dict(recorded["keys"])
    except (ValueError, KeyError, TypeError) as error:
        raise AuthorError("The recorded keys cannot be read.", _RECORD, path) from error
    if version != plugin.version:
        return [f"The recorded keys are those of version {version}. {_RECORD}"]
    keys = _keys(plugin)
    for preset, old in old_keys.items():
        new = keys.get(preset, {})
        if changed := [step for step in old | new if not _same(old.get(step), new.get(step))]:
            raise AuthorError(
                f"The key of {changed[0]!r} in the preset {preset!r} has changed, "
                f"and the version is still {version}.",
                f"If that is meant, raise `version` (unless nobody has used it yet). {_RECORD}",
            )
    return [f"The preset {new!r} is not recorded. {_RECORD}" for new in keys if new not in old_keys]


def _keys_file(plugin: Plugin) -> Path:
    """A formula file that shares its folder has its keys beside it, under its own name."""
    return (
        plugin.folder / KEYS_FILE if plugin.folder else plugin.source.with_suffix(f".{KEYS_FILE}")
    )


def _keys(plugin: Plugin) -> dict[str, dict[str, Any]]:
    return {preset: plugin.pose(plugin.configure(preset)).solution() for preset in plugin.presets}


def _same(old: object, new: object) -> bool:
    """The last bits of a float differ from one machine to the next."""
    before, after = np.array(old), np.array(new)
    if before.shape == after.shape and {before.dtype.kind, after.dtype.kind} <= set("if"):
        return np.allclose(before, after, rtol=1e-12, atol=1e-12)
    return old == new
