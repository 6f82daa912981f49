"""Two rounds of generation: score, pick the likeliest token, append it, and run again."""

import numpy as np

from grader.engine import Array, exponentials, highest, operation, proportions
from grader.sdk import Exercise, Numbers, Random, Sheet, Value, bundled

TRANSFORMER = bundled("tiny-transformer")
TEXTBOOK = TRANSFORMER.presets["default"]
# Stands for whichever token was picked, so its heading is blank. No real token is empty.
PICKED = ""


class Generator(TRANSFORMER.config):  # type: ignore[name-defined,misc]
    def check(self) -> None:
        super().check()
        for token in self.candidates:
            self.check_context("candidates", (*self.tokens, token))


@operation("embedding({token})")
def embed(token: Array, table: Array) -> Array:  # [], [c, d] -> [d]
    return np.asarray(table[int(token)])


def solve(net: Generator, sheet: Sheet) -> None:
    token = pick(net, sheet.within("round1"))
    table = np.array([net.embeddings[candidate] for candidate in net.candidates])
    appended = sheet.scratch("appended", embed, token, table)
    longer = net.replace(
        tokens=(*net.tokens, PICKED), embeddings=net.embeddings | {PICKED: appended}
    )
    pick(longer, sheet.within("round2"))


def pick(net: Generator, sheet: Sheet) -> Value:
    TRANSFORMER.solve(net, sheet)
    powers = sheet.scratch("powers", exponentials, sheet["scores"])
    probabilities = sheet.step("probabilities", proportions, powers)
    for step in (powers, probabilities):
        sheet.names(step, columns=net.candidates)
    return sheet.choice("token", net.candidates, highest, probabilities)


def generate(random: Random) -> Numbers:
    tokens = ("歡迎", "各", "位", "自")
    return {"layers": 1, "embeddings": {token: random.integers(-1, 7, 2) / 2 for token in tokens}}


exercise = Exercise(
    id="next-token",
    version=1,
    topic="language-models",
    lesson=30,
    config=Generator,
    solve=solve,
    generate=generate,
    # Not the layers' rows: the second round repeats the first's, and a slip there would cost twice.
    ask=["round*.final", "round*.scores", "round*.probabilities", "round*.token"],
    # With one layer, the mask does not touch the last row.
    may_hide=[*TRANSFORMER.may_hide, "no-mask", "mask-as-zero", "mask-after-softmax"],
    presets={
        "default": {
            **TEXTBOOK,
            "embeddings": {**TEXTBOOK["embeddings"], "位": [-1, 2], "自": [2, -1]},
            "positions": [*TEXTBOOK["positions"], [0, 2]],
        },
        "other-context": {"tokens": ["分工", "各"]},
    },
)
