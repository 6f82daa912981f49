"""Splits text into nested lists of entries, by its brackets and separators."""

import re
from dataclasses import dataclass
from typing import TypeAlias

from grader.errors import Message
from grader.reading.refusal import MAX_TEXT_NESTING, Unreadable
from grader.reading.shapes import ragged

Entries: TypeAlias = "str | list[Entries]"

_PIECE = re.compile(r"[\[\]()]|\n\n|[\n;,\t]|[^\[\]()\n;,\t]+")
_CLOSERS = {"[": "]", "(": ")"}
# Widest first: blocks, lines, rows, entries.
_SEPARATORS = (("\n\n",), ("\n",), (";",), (",", "\t"))


@dataclass(frozen=True)
class Bracket:
    source: str
    pieces: list["Piece"]

    def __str__(self) -> str:
        return self.source


Piece: TypeAlias = str | Bracket


def tidy_spaces(text: str) -> str:
    """Shortens runs of white space, and keeps only those tabs that stand between entries."""
    text = re.sub(r"\s+", _tidy_run, text.strip())
    return re.sub(r"(?<=[,;\[(])\t+|(?<!\t)\t++(?=[,;\])])", " ", text)


def match_brackets(text: str) -> list[Piece]:
    """The top level of `text`: separators, brackets, and the runs of text between them."""
    pieces: list[Piece] = []
    opened: list[tuple[int, list[Piece]]] = []
    for match in _PIECE.finditer(text):
        piece = match[0]
        if piece in _CLOSERS:
            opened.append((match.start(), pieces))
            pieces = []
            if len(opened) > MAX_TEXT_NESTING:
                raise Unreadable(
                    Message("Brackets may be nested {limit} deep at most.", limit=MAX_TEXT_NESTING)
                )
        elif piece in _CLOSERS.values():
            if not opened or _CLOSERS[text[opened[-1][0]]] != piece:
                raise Unreadable(Message("A closing bracket has no opening bracket to match it."))
            start, outer = opened.pop()
            outer.append(Bracket(text[start : match.end()], pieces))
            pieces = outer
        elif piece.strip(" "):
            pieces.append(piece)
    if opened:
        raise Unreadable(Message("A bracket is not closed. Was part of the answer cut off?"))
    return pieces


def entries(pieces: list[Piece], level: int = 0) -> Entries:
    if len(pieces) < 2 or level == len(_SEPARATORS):
        return _entry(pieces)
    parts: list[list[Piece]] = [[]]
    for piece in pieces:
        if piece in _SEPARATORS[level]:
            parts.append([])
        else:
            parts[-1].append(piece)
    if "\n" in _SEPARATORS[level][0]:
        parts = [part for part in parts if part]
    elif not parts[-1]:
        parts.pop()
    found = [entries(part, level + 1) for part in parts]
    if not found:
        return _entry([])
    if len(set(map(type, found))) > 1:
        raise ragged()
    return found[0] if len(found) == 1 else found


def source(pieces: list[Piece]) -> str:
    return "".join(map(str, pieces))


def _entry(pieces: list[Piece]) -> Entries:
    """A bracket that stands alone is a list. Beside anything else it is part of a formula."""
    match pieces:
        case [Bracket() as bracket]:
            inner = entries(bracket.pieces)
            return [inner] if isinstance(inner, str) and bracket.source[0] == "[" else inner
    text = re.sub(r"[\t\n]", " ", source(pieces)).strip()
    if text in {"", ",", ";"}:
        raise Unreadable(Message("An entry is empty."))
    return text


def _tidy_run(match: re.Match[str]) -> str:
    run = match[0]
    return "\n" * min(run.count("\n"), 2) or "\t" * run.count("\t") or " " * min(len(run), 2)
