"""A plugin that its author gets wrong and then edits, and the restart that loads each edition."""

from grader.plugins import load_catalogue
from grader.services.base.site import Site
from grader.web.context import SITE

PROBLEM = {"slug": "p", "exercise": "small-net", "points": 12}

_SOURCE = """
from grader.engine import Array, affine, relu
from grader.sdk import Config, Exercise, nonzero, numbers

class Net(Config):
    x: Array = numbers(2)
    W: Array = numbers(2, 2)
    b: Array = numbers(2)
    V: Array = numbers(2, 1)
    c: Array = numbers(1)

def solve(net, sheet):
    {prelude}
    z = sheet.step("z", affine, net.x, net.W, net.b)
    h = sheet.step("h", relu, z)
    sheet.step("{last}", affine, h, net.V, {bias})

def generate(random):
    shapes = dict(x=[2], W=[2, 2], b=[2], V=[2, 1], c=[1])
    return {{name: nonzero(random, {largest}, *shape) for name, shape in shapes.items()}}

default = dict(x=[2, 1], W=[[1, -1], [-1, 1]], b=[0, 0], V=[[2], [1]], c=[1])
exercise = Exercise(
    id="small-net", version={version}, topic="networks", config=Net, solve=solve,
    generate=generate, presets=dict(default=default),
)
"""
_SOUND = {"prelude": "", "last": "y", "bias": "net.c", "largest": 9}
EDITIONS = {
    "subtracts-the-bias": {"version": 1, "bias": "-net.c"},
    # It draws other numbers too, so a regrade that went back to the seed would be caught.
    "corrected": {"version": 2, "largest": 20},
    "crashes": {"version": 3, "prelude": "assert net.b.tolist() == [0, 0], 'out of order'"},
    "renames-y": {"version": 4, "last": "output"},
}


def install(school, tmp_path, edition):
    folder = tmp_path / edition / "small_net"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "exercise.py").write_text(_SOURCE.format(**_SOUND | EDITIONS[edition]))
    (folder / "statement.en.md").write_text("# A small network\n\nWork out each step.\n")
    catalogue = load_catalogue([folder])
    assert catalogue.find("small-net"), catalogue.faults
    site = school.site
    school.site = Site(site.settings, site.database, catalogue, site.secret_key, site.clock)
    school.app.extensions[SITE] = school.site


def by_hand(config, bias_sign=1):
    """The three steps, worked without the grader."""
    x, W, b, V, [c] = (config[name] for name in "xWbVc")
    z = [x[0] * W[0][j] + x[1] * W[1][j] + b[j] for j in range(2)]
    h = [max(0, value) for value in z]
    return {"z": z, "h": h, "y": h[0] * V[0][0] + h[1] * V[1][0] + bias_sign * c}
