"""What a page calls an exercise's presets."""

from grader.errors import Message
from grader.plugins import Plugin
from grader.plugins.statements import nearest_statement
from grader.web.pages import current_language, translate


def preset_names(plugin: Plugin) -> dict[str, str]:
    """The statement may name a preset among its options. The others are numbered."""
    named = nearest_statement(plugin.statements, current_language()).options
    return {
        preset: named.get(preset) or translate(Message("Example {number}", number=number))
        for number, preset in enumerate(plugin.presets, start=1)
    }
