"""Reads an answer whose cells are chosen from options."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from grader.errors import Message
from grader.reading.arrays import Shape, entries, fit, match_brackets, misfit, squeezed, tidy_spaces
from grader.reading.effort import one_effort, spend
from grader.reading.labels import is_label
from grader.reading.notation import fold_characters
from grader.reading.refusals import MAX_TEXT_NESTING, Unreadable, ambiguous, check_length, excerpt

_YES_AND_NO = {
    "yes": "y true t yeah yep correct right ✓ ✔ √ 是 是的 对 對 对的 對的 正确 正確 真 会 會 有 算",
    "no": "n false f nope incorrect wrong ✗ ✘ × 否 不 不是 不对 不對 错 錯 错误 錯誤 假 "
    "不会 不會 没有 沒有 不算",
}
_LABEL = re.compile(r"[^\W\d][\w. ]*+[=:]")
_WRAPPER = rf"""[\s"'`\[\]()]{{1,{MAX_TEXT_NESTING}}}"""
_WRAPPING = re.compile(f"^{_WRAPPER}|{_WRAPPER}$")


def read_choices(raw: object, shape: Shape, spellings: Sequence[Sequence[str]]) -> list[int | None]:
    """The option chosen in each cell, row by row. None is a blank cell.

    `spellings[i]` holds the accepted texts of option `i`, its name first.
    """
    with one_effort():
        return fit(raw, squeezed(shape), _Options(spellings).read)


@dataclass(frozen=True)
class _Options:
    spellings: Sequence[Sequence[str]]

    @property
    def names(self) -> list[str]:
        return [texts[0] for texts in self.spellings]

    @property
    def are_yes_and_no(self) -> bool:
        return sorted(self.names) == ["no", "yes"]

    def read(self, value: object, shape: Shape) -> list[int | None]:
        text = self._as_text(value)
        check_length(text)
        if not shape and text.strip() and sum(text in texts for texts in self.spellings) == 1:
            spend(2)  # This is what a page sends, so it must fit however many cells there are.
            return [next(i for i, texts in enumerate(self.spellings) if text in texts)]
        spend(5 + 3 * len(text))
        if not fold_characters(text).strip():
            return [None] * math.prod(shape)
        return self._read_several(text, shape) if shape else [self._read_one(text)]

    def _as_text(self, value: object) -> str:
        match value:
            case str():
                return value
            case bool() if self.are_yes_and_no:
                return "yes" if value else "no"
            case int() | float() if not isinstance(value, bool) and abs(value) < 1e16:
                return str(value).removesuffix(".0")
        raise Unreadable(Message("Choose one of: {options}.", options=", ".join(self.names)))

    def _read_several(self, text: str, shape: Shape) -> list[int | None]:
        with suppress(ValueError, RecursionError):  # Quotes protect an option that is a comma.
            if isinstance(listed := json.loads(text), list):
                return fit(listed, shape, self.read)
        spend(30 + 2 * len(text))
        text = tidy_spaces(_without_label(text, shape))
        with suppress(Unreadable):  # Spaces separate only if they must: an option may hold one.
            return fit(entries(match_brackets(text)), shape, self._read_entry)
        gaps_marked = re.sub(r"(?<=[^,;\[(\s]) +(?=[^,;\])\s])|(?<=\])(?=\[)", "\t", text)
        return fit(entries(match_brackets(gaps_marked)), shape, self._read_entry)

    def _read_entry(self, entry: object, shape: Shape) -> list[int]:
        if shape:
            raise misfit(shape, ())
        return [self._read_one(str(entry))]

    def _read_one(self, text: str) -> int:
        for form in (text, _WRAPPING.sub("", _without_label(text, ()))):
            for found in self._matches(form):
                if len(found) > 1:
                    raise ambiguous(text, self.names[found[0]], self.names[found[1]])
                if found:
                    return found[0]
        raise Unreadable(
            Message(
                "“{text}” is not an option. Choose one of: {options}.",
                text=excerpt(text),
                options=", ".join(self.names),
            )
        )

    def _matches(self, text: str) -> Iterator[list[int]]:
        """The options that `text` spells, by ever looser comparisons."""
        keys: tuple[Callable[[str], str], ...] = (str, str.strip, _compact, _caseless)
        for key in keys:
            spend(5 + len(text) + len(self.spellings))
            wanted = key(text)
            yield [i for i, texts in enumerate(self.spellings) if wanted in map(key, texts)]
        if self.are_yes_and_no:
            spend(150)
            yield [
                i
                for i, name in enumerate(self.names)
                if wanted in map(_caseless, _YES_AND_NO[name].split())
            ]


def _without_label(text: str, shape: Shape) -> str:
    """The text without a label in front or a full stop behind."""
    text = fold_characters(text).strip()
    label = _LABEL.match(text)
    if label and is_label(label[0][:-1].strip(), shape):
        text = text[label.end() :]
    return text.rstrip(".!")


def _compact(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", fold_characters(text)).split())


def _caseless(text: str) -> str:
    return _compact(text).casefold()
