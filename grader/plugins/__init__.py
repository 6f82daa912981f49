"""Find, load and check exercises."""

from grader.plugins.catalogue import Catalogue, load_catalogue
from grader.plugins.plugin import Plugin, formula_plugin
from grader.plugins.review import KnownMistake, Review, review
from grader.plugins.scaffold import STARTER
from grader.plugins.statements import LANGUAGES, Wording
from grader.plugins.topics import topic_title

__all__ = [
    "LANGUAGES",
    "STARTER",
    "Catalogue",
    "KnownMistake",
    "Plugin",
    "Review",
    "Wording",
    "formula_plugin",
    "load_catalogue",
    "review",
    "topic_title",
]
