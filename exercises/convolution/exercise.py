"""One kernel slid over one image, and max pooling."""

from grader.engine import Array, convolve, max_pool
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, nonzero, numbers, whole


class Filter(Config):
    X: Array = numbers("height", "width")
    K: Array = numbers("rows", "columns")
    stride: int = whole(1, 16)
    padding: int = whole(0, 8)
    pool: int | None = whole(1, 16, optional=True)

    def check(self) -> None:
        padded = [side + 2 * self.padding for side in self.X.shape]
        room = min(side - kernel for side, kernel in zip(padded, self.K.shape, strict=True))
        if room < 0:
            self.refuse(
                "K", "The kernel must fit the padded input, of shape {shape}.", shape=padded
            )
        if self.pool and self.pool > (shorter_side := room // self.stride + 1):
            cause = "The window must fit the convolution's result: at most {most}."
            self.refuse("pool", cause, most=shorter_side)


def solve(net: Filter, sheet: Sheet) -> None:
    name = "features" if net.pool else "out"
    features = sheet.step(name, convolve, net.X, net.K, net.stride, net.padding)
    if net.pool:
        sheet.step("out", max_pool, features, net.pool)


def generate(random: Random) -> Numbers:
    return {
        "X": random.integers(0, 6, (3, 3)),
        "K": nonzero(random, 3, 2, 2),
        "padding": 1,
        "pool": 2,
    }


exercise = Exercise(
    id="convolution",
    version=1,
    topic="images",
    lesson=10,
    config=Filter,
    solve=solve,
    generate=generate,
    presets={
        "default": {
            "X": [[1, 2, 0, 3], [4, 1, 2, 0], [0, 3, 5, 1], [2, 0, 1, 4]],
            "K": [[1, 2], [0, -1]],
            "stride": 1,
            "padding": 0,
            "pool": None,
        },
        "strided": {"stride": 2, "padding": 1},
        "pooled": {"K": [[1, 0, -1], [2, 0, -2], [1, 0, -1]], "padding": 1, "pool": 2},
    },
)
