"""The Transformer's numbers."""

from grader.engine import Array
from grader.sdk import Config, number, numbers, vectors, whole, words

# The textbook's tables for the first position are lost. Its printed figures fix only the
# direction of 歡迎, so that embedding, that of 分工 and the first position are our choice.
TEXTBOOK = {
    "tokens": ["歡迎", "各"],
    "embeddings": {"歡迎": [2, 0], "分工": [0, 2], "各": [1, 0]},
    "positions": [[0, 0], [0, 1]],
    "layers": 2,
    "Wq": [[1], [1]],
    "Wk": [[1], [1]],
    "W_ffn": [[1, -1], [-1, 1]],
    "W_out": [[2, 0], [0, 2]],
    "candidates": ["位", "自"],
    "eps": 1e-6,
}


class Transformer(Config):
    tokens: tuple[str, ...] = words("t")
    embeddings: dict[str, Array] = vectors("d")
    positions: Array = numbers("longest", "d")
    layers: int = whole(1, 6)
    Wq: Array = numbers("d", "k")
    Wk: Array = numbers("d", "k")
    W_ffn: Array = numbers("d", "d")
    W_out: Array = numbers("d", "c")
    candidates: tuple[str, ...] = words("c")
    eps: float = number(0, 1)

    def check(self) -> None:
        self.check_context("tokens", self.tokens)
        if len(set(self.candidates)) < len(self.candidates):
            self.refuse("candidates", "Each candidate may be listed only once.")

    def check_context(self, key: str, tokens: tuple[str, ...]) -> None:
        for token in tokens:
            if token not in self.embeddings:
                self.refuse(key, "{token} has no vector in embeddings.", token=token)
        if len(self.positions) < len(tokens):
            self.refuse("positions", "Expected at least {rows} rows.", rows=len(tokens))
