"""The same last token after two contexts: attention carries the difference to the scores."""

from typing import TYPE_CHECKING

from grader.engine import highest
from grader.sdk import Exercise, Numbers, Random, Sheet, bundled, words

TRANSFORMER = bundled("tiny-transformer")

if TYPE_CHECKING:  # plugins load by path, so only the type checker can import one by name
    from exercises.tiny_transformer.config import Transformer
else:
    Transformer = TRANSFORMER.config


class Contexts(Transformer):
    other_tokens: tuple[str, ...] = words("other")

    def check(self) -> None:
        super().check()
        for token in self.other_tokens:
            if token not in self.embeddings:
                self.refuse("other_tokens", "{token} has no vector in embeddings.", token=token)
        if len(self.positions) < len(self.other_tokens):
            self.refuse("positions", "Expected at least {rows} rows.", rows=len(self.other_tokens))
        if self.other_tokens[-1] != self.tokens[-1]:
            cause = "Both contexts must end in the same token, {token}."
            self.refuse("other_tokens", cause, token=self.tokens[-1])
        if len(set(self.candidates)) < len(self.candidates):
            self.refuse("candidates", "Each candidate may be listed only once.")


def solve(net: Contexts, sheet: Sheet) -> None:
    for name, tokens in (("first", net.tokens), ("second", net.other_tokens)):
        context = sheet.within(name)
        TRANSFORMER.solve(net.replace(tokens=tokens), context)
        context.choice("winner", net.candidates, highest, context["scores"])
    sheet.avoid("one candidate wins both times", sheet["first.winner"] == sheet["second.winner"])


def generate(random: Random) -> Numbers:
    """Each first token leans to one candidate, and the last token to neither by much."""
    high, low = random.integers(3, 9, 2) / 2, random.integers(-2, 2, 2) / 2
    first, second = random.permutation([[high[0], low[0]], [low[1], high[1]]])
    last = random.integers(1, 5) / 2 + random.integers(0, 2, 2) / 2 - [0, 1]
    return {"layers": 1, "embeddings": {"歡迎": first, "分工": second, "各": last}}


exercise = Exercise(
    id="context-swap",
    version=1,
    topic="language-models",
    lesson=20,
    config=Contexts,
    solve=solve,
    generate=generate,
    ask=["*.layer1.out", "*.scores", "*.winner"],
    may_hide=TRANSFORMER.may_hide,
    presets={"default": {**TRANSFORMER.presets["default"], "other_tokens": ["分工", "各"]}},
)
