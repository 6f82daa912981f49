"""The names of sections: which spellings are one name, and how several are written together.

A member's `section` is text. Someone in several sections has them all, with semicolons between.
"""

import re
import unicodedata
from collections.abc import Container, Iterable
from functools import lru_cache

SEPARATOR = "; "
_SEMICOLON = re.compile("[;；]")
_DIGITS = re.compile(r"0*(\d+)")
_SPACING = re.compile(r"[\s_.\-‐-―]+")
# Canvas writes "A and B" or "A, B, and C", in its user's language.
_JOINER = re.compile(r",? (?:and|und|et|y|e|&) |\s*[,，、和及与與]\s*")


@lru_cache(maxsize=4096)
def section_key(name: str) -> str:
    """The same for "Lab 01", "lab1" and "Lab-1", but not for "1-1" and "11"."""
    text = unicodedata.normalize("NFKC", name).casefold()
    return _SPACING.sub("", _DIGITS.sub(r"(\1)", text))


def split_sections(section: str | None) -> list[str]:
    """Each name once, as it is first spelt."""
    names: dict[str, str] = {}
    for name in _SEMICOLON.split(section or ""):
        names.setdefault(section_key(name), " ".join(name.split()))
    return [name for key, name in names.items() if key]


def is_in_section(section: str | None, name: str) -> bool:
    """Whether a member with this `section` is in the section called `name`."""
    return section_key(name) in map(section_key, _SEMICOLON.split(section or ""))


def join_sections(names: Iterable[str]) -> str:
    """The order is fixed, so that another order in a later file is no change."""
    return SEPARATOR.join(sorted(split_sections(SEPARATOR.join(names)), key=section_order))


def section_order(name: str) -> str:
    """Sorts "Lab 2" before "Lab 10"."""
    return _DIGITS.sub(lambda digits: digits[1].zfill(20), section_key(name))


def split_joined(name: str, known: Container[str]) -> list[str]:
    """Split "A and B" if A or B is among the known keys. Otherwise "and" is part of one name."""
    for joiner in _JOINER.finditer(name):
        first, rest = name[: joiner.start()], name[joiner.end() :]
        if section_key(first) in known:
            return [first, *([rest] if section_key(rest) in known else split_joined(rest, known))]
        if section_key(rest) in known:
            return [*split_joined(first, known), rest]
    return [name]
