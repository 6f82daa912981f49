"""A question that is answered in words, and the rubric by which a person marks it.

An exercise offers ready-made questions in its statement. `docs/written.md` gives the format.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from grader.errors import Message

MOST_ITEMS = 9  # each has a digit key in the marking queue

_HEADING = re.compile(r"## Written question `([A-Za-z0-9][A-Za-z0-9._-]{0,63})`\s*")
_LIKE_A_HEADING = re.compile(r"\s*#+\s*written question", re.IGNORECASE)
_NEXT_SECTION = re.compile(r"##? ")
_PART = re.compile(r"^### (Rubric|Model answer)[ \t]*$", re.MULTILINE)
_ITEM = re.compile(r"- ([-+]?\d{1,6}(?:\.\d+)?)\s*[:：]\s*(\S.*)", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class RubricItem:
    """Something that a marker ticks. Negative points take some away."""

    slug: str
    text: str
    points: float


@dataclass(frozen=True, kw_only=True)
class Question:
    """The rubric and the model answer are a key. The prompt and the model answer are Markdown."""

    slug: str
    prompt: str
    points: float
    rubric: tuple[RubricItem, ...] = ()
    model_answer: str = ""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Question":
        rubric = tuple(RubricItem(**item) for item in data["rubric"])
        return cls(**{**data, "rubric": rubric})

    def points_for(self, ticked: Collection[str]) -> float:
        """The sum of the ticked items, held between nothing and the question's points."""
        total = sum(item.points for item in self.rubric if item.slug in ticked)
        return round(min(max(0.0, total), self.points), 10)


class BadQuestion(ValueError):
    """The question whose heading is on this line of the file is at fault."""

    def __init__(self, line: int, cause: Message) -> None:
        super().__init__(str(cause))
        self.line = line
        self.cause = cause


def take_questions(rows: list[str | None]) -> tuple[Question, ...]:
    """Read the questions in a file's rows, and put None in their place, since they hold a key."""
    sections: list[tuple[int, str, list[str]]] = []
    is_inside = False
    last_part = max((n for n, row in enumerate(rows) if row and _PART.match(row)), default=0)
    for place, row in enumerate(rows):
        if row is None:
            continue
        if heading := _HEADING.fullmatch(row):
            sections.append((place + 1, heading[1], []))
            is_inside = True
        elif _LIKE_A_HEADING.match(row) and place < last_part:
            # As part of the statement, its key would be shown to students.
            cause = Message("Head a question like this: ## Written question `short-name`")
            raise BadQuestion(place + 1, cause)
        elif _NEXT_SECTION.match(row):
            is_inside = False
        elif is_inside:
            sections[-1][2].append(row)
        if is_inside:
            rows[place] = None
    found: dict[str, Question] = {}
    for line, slug, body in sections:
        if slug in found:
            raise BadQuestion(line, Message("Two questions have the same short name."))
        found[slug] = _question(line, slug, "\n".join(body))
    return tuple(found.values())


def _question(line: int, slug: str, body: str) -> Question:
    prompt, *rest = map(str.strip, _PART.split(body))
    parts = dict(zip(rest[::2], rest[1::2], strict=True))
    if not (prompt and parts.get("Rubric") and parts.get("Model answer")):
        cause = Message("A question needs its text, then ### Rubric and ### Model answer.")
        raise BadQuestion(line, cause)
    items = [_ITEM.fullmatch(entry.strip()) for entry in re.split(r"\n(?=- )", parts["Rubric"])]
    if not all(items) or len(items) > MOST_ITEMS:
        cause = Message(
            "A rubric has up to {most} items, each written as - POINTS: TEXT", most=MOST_ITEMS
        )
        raise BadQuestion(line, cause)
    rubric = tuple(
        RubricItem(slug=str(number), text=" ".join(item[2].split()), points=float(item[1]))
        for number, item in enumerate(filter(None, items), start=1)
    )
    points = round(sum(max(0.0, item.points) for item in rubric), 10)
    return Question(
        slug=slug, prompt=prompt, points=points, rubric=rubric, model_answer=parts["Model answer"]
    )
