import re
from collections import Counter
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from grader.marking import Rules
from grader.web import figures
from tests.support.formulas import problem_of

NASTY = '<b>"$\\x$&'


def posed(catalogue, exercise, variant="default", **config):
    plugin = catalogue.find(exercise)
    problem = plugin.pose(plugin.configure(variant, config), Rules())
    return problem, plugin.wording(problem)


def texts(drawing):
    """It parses as XML, so nothing in it is unescaped."""
    return [node.text for node in ElementTree.fromstring(drawing).iter("text")]


def test_a_statement_has_formulas_as_mathml_and_html_as_text():
    page = figures.typeset("<script>x</script> $W_1$\n\n| a |\n| :-: |\n| b |")
    assert "&lt;script&gt;" in page
    assert "<msub><mi>W</mi><mn>1</mn></msub>" in page
    assert "<td>b</td>" in page
    assert "style=" not in page


@pytest.mark.parametrize(
    "latex", [r"\text{<img src=x>}", r"\href{//a.test}{x}", r"\frac{<img", "x^"]
)
def test_a_formula_cannot_write_markup(latex):
    page = figures.typeset(f"${latex}$")
    assert "<img" not in page
    assert "href=" not in page


def test_an_instructors_token_stays_text(catalogue):
    _, wording = posed(catalogue, "tiny-transformer", candidates=[NASTY, "$y$"])
    assert "&lt;b&gt;&quot;$\\x$&amp;, $y$" in figures.typeset(wording.statement)


def test_every_bundled_formula_converts(catalogue):
    for plugin in catalogue:
        for language in plugin.statements:
            wording = plugin.wording(plugin.pose(plugin.configure()), language)
            page = figures.typeset(f"{wording.statement}\n\n{wording.hint}")
            assert not re.search(r"[$\\]|\*\*", page), (plugin.id, language)


def test_givens_are_sorted_by_their_kind(catalogue):
    problem, wording = posed(catalogue, "tiny-transformer")
    givens = {given.name: given for given in figures.givens_of(figures.Notation(problem, wording))}
    assert (givens["tokens"].kind, givens["tokens"].cells) == ("words", ["歡迎", "各"])
    table = givens["embeddings"]
    assert (table.kind, table.words[0], table.cells[:2]) == ("table", "歡迎", ["2", "0"])
    assert (givens["W_ffn"].cells, givens["W_ffn"].layout.width) == (["1", "−1", "−1", "1"], 2)
    assert givens["eps"].cells == ["0.000001"]


def test_each_weight_lies_on_the_edge_from_its_row_to_its_column(catalogue):
    problem, _ = posed(catalogue, "mlp-forward", W1=[[11, 12], [21, 22]], W2=[[31], [41]])
    drawing = ElementTree.fromstring(figures.draw_network(figures.find_network(problem), ""))
    neurons = {
        (group[0].get("cx"), group[0].get("cy")): group[1].text
        for group in drawing
        if "neuron" in group.get("class")
    }
    edges = [
        (neurons[line.get("x1"), line.get("y1")], neurons[line.get("x2"), line.get("y2")])
        for line in drawing.iter("line")
    ]
    weights = [group[1].text for group in drawing if "weight" in group.get("class")]
    assert dict(zip(edges, weights, strict=True)) == {
        ("x₁", "h₁"): "11",
        ("x₁", "h₂"): "12",
        ("x₂", "h₁"): "21",
        ("x₂", "h₂"): "22",
        ("h₁", "y"): "31",
        ("h₂", "y"): "41",
    }


def test_weights_that_the_student_must_find_are_not_drawn(catalogue):
    assert figures.find_network(posed(catalogue, "rescale-input")[0]) is None


def test_a_large_network_is_not_drawn(catalogue):
    problem, _ = posed(catalogue, "mlp-forward", x=[1] * 5, W1=[[1, 2]] * 5)
    assert figures.find_network(problem) is None


def test_a_long_flow_names_every_step_in_a_panel_for_each_layer(catalogue):
    problem, wording = posed(catalogue, "tiny-transformer", layers=5)
    label = '<b>"&'
    wording = replace(
        wording, file=replace(wording.file, labels=dict.fromkeys(wording.file.labels, label))
    )
    badges = {"layer5.out": figures.Badge("17", "wrong", "17 first errors")}
    flow = figures.draw_flow(figures.Notation(problem, wording), badges)
    assert len(problem.steps) > 50
    assert {step.name for step in problem.steps} | {"17", "W_q"} <= set(texts(flow))
    panels = list(ElementTree.fromstring(flow).iter("svg"))
    assert len(panels) == 5
    assert all(label in panel.get("aria-label") for panel in panels)


def boxes_of(panel):
    """The middle of each name."""
    names = (node for node in panel.iter("text") if node.get("class") == "name")
    return [(node.text, float(node.get("x")), float(node.get("y"))) for node in names]


def panels_of(catalogue, exercise):
    flow = figures.draw_flow(figures.Notation(*posed(catalogue, exercise)))
    return [boxes_of(panel) for panel in ElementTree.fromstring(flow).iter("svg")]


def test_no_flow_has_names_that_overlap(app, catalogue):
    with app.test_request_context():
        for plugin in catalogue:
            for boxes in panels_of(catalogue, plugin.id):
                for (one, x1, y1), (other, x2, y2) in combinations(boxes, 2):
                    room = 7.8 * (len(one) + len(other)) / 2  # a 13 px monospace font
                    assert y1 != y2 or abs(x1 - x2) > room, (plugin.id, one, other)


def test_branches_stand_side_by_side_and_gradients_run_back_up(app, catalogue):
    with app.test_request_context():
        [attention] = panels_of(catalogue, "attention")
        forward, backward, *_ = panels_of(catalogue, "rnn-backprop")
    heights = {name: y for name, _, y in attention}
    assert heights["X"] < heights["Q"] == heights["K"] < heights["scores"] < heights["out"]
    assert max(Counter(name for name, _, _ in forward).values()) > 1  # a weight at each time
    steps = [y for name, _, y in backward if name.startswith(("δ", "∂"))]
    assert steps[0] > steps[-1]


def test_a_deep_network_has_neurons_and_their_marks():
    layers = "".join(f"\nh{n + 1} = relu(W @ h{n})" for n in range(5))
    network = figures.find_network(problem_of(f"h0 = [1, 2]\nW = [[1, 2], [3, 4]]{layers}"))
    assert network.sizes == [2] * 6
    marks = {"h5": [figures.Badge("✓", "correct", "Right"), figures.Badge("✗", "wrong", "Wrong")]}
    assert {"✓", "✗"} <= set(texts(figures.draw_network(network, "", badges=marks)))


def test_a_heat_map_and_a_plot_say_their_values():
    heat_map = figures.draw_heat_map(np.array([[1, 0], [0.237, 0.763]]), NASTY)
    assert texts(heat_map)[-4:] == ["100%", "0%", "24%", "76%"]
    plot = figures.draw_plot([1, -1], {NASTY: np.array([3.0, 3.0])})
    assert ElementTree.fromstring(plot).get("aria-label") == f"{NASTY}: (−1, 3), (1, 3)"
