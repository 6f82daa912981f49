"""A question that is answered in words, and the rubric by which a person marks it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any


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
        return min(max(0.0, total), self.points)
