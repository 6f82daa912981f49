"""People's names, between the whole form and the parts that an LMS keeps."""

import re

_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff ]+")
_SUFFIX = re.compile(r"(.*?)(, (?:[JS]r\.?|II|III|IV))?", re.DOTALL)


def join_name(given: str, family: str) -> str:
    if _CJK.fullmatch(family + given):
        return family + given
    return f"{given} {family}".strip()


def split_name(name: str) -> tuple[str, str]:
    """(given, family), at the last space. A name that starts with the family stays whole."""
    if _CJK.fullmatch(name) or "," in name:
        return "", name
    given, _, family = name.rpartition(" ")
    return given, family


def from_sortable(name: str) -> str:
    """Canvas's "Lee, Ann" to "Ann Lee"."""
    stem, suffix = _without_suffix(name)
    family, _, given = stem.partition(",")
    return join_name(given.strip(), family.strip()) + suffix


def to_sortable(name: str) -> str:
    stem, suffix = _without_suffix(name)
    given, family = split_name(stem)
    return f"{family}, {given}{suffix}" if given else name


def _without_suffix(name: str) -> tuple[str, str]:
    parts = _SUFFIX.fullmatch(name)
    return (parts[1], parts[2] or "") if parts else (name, "")
