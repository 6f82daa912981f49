"""One layer of neurons. Change it into your own exercise."""

from grader.engine import Array, affine, relu
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, nonzero, numbers


class Layer(Config):
    x: Array = numbers("m")
    W: Array = numbers("m", "n")
    b: Array = numbers("n")


def solve(net: Layer, sheet: Sheet) -> None:
    z = sheet.step("z", affine, net.x, net.W, net.b)  # [m] -> [n]
    sheet.step("h", relu, z)


def generate(random: Random) -> Numbers:
    return {"x": nonzero(random, 5, 3), "W": nonzero(random, 4, 3, 3), "b": nonzero(random, 5, 3)}


exercise = Exercise(
    id="new-exercise",
    version=1,
    config=Layer,
    solve=solve,
    generate=generate,
    presets={"default": {"x": [1, 2], "W": [[2, -3], [1, 1]], "b": [1, -2]}},
)
