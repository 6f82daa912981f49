"""The same last token after two contexts: attention carries the difference to the scores."""

from grader.engine import highest
from grader.sdk import Exercise, Numbers, Random, Sheet, bundled, words

TRANSFORMER = bundled("tiny-transformer")


class Contexts(TRANSFORMER.config):  # type: ignore[name-defined,misc]
    other_tokens: tuple[str, ...] = words("other")

    def check(self) -> None:
        super().check()
        self.check_context("other_tokens", self.other_tokens)
        if self.other_tokens[-1] != self.tokens[-1]:
            cause = "Both contexts must end in the same token, {token}."
            self.refuse("other_tokens", cause, token=self.tokens[-1])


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
