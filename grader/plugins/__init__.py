"""Find, load and check exercises."""

from grader.plugins.catalogue import Catalogue, load_catalogue
from grader.plugins.plugin import Plugin
from grader.plugins.statements import LANGUAGES, Wording
from grader.plugins.topics import topic_title

__all__ = ["LANGUAGES", "Catalogue", "Plugin", "Wording", "load_catalogue", "topic_title"]
