"""Text that looks like a label or like arithmetic, but may mean something else.

The rows of misread_answers.jsonl, and the examples here, are model-labelled.
"""

import json
from math import e, log, sqrt
from pathlib import Path

import numpy as np
import pytest

from grader.errors import InputError
from grader.reading import Unreadable, read_choices, read_numbers
from tests.reading.test_refusals import refusal
from tests.support.marking import marked, posed

LINES = Path(__file__).with_name("misread_answers.jsonl").read_text(encoding="utf-8").splitlines()
MATRIX = "[[1, 2], [3, 4]]"


def listed(texts):
    """One example after another, with ¦ or a line break between them."""
    return [text.strip() for line in texts.strip().splitlines() for text in line.split("¦")]


@pytest.mark.parametrize("row", [*map(json.loads, LINES)], ids=lambda row: row["text"])
def test_labelled_answer(row):
    text, shape = row["text"], tuple(row["shape"])
    if row["may_refuse"]:
        assert refusal(text, shape)
    else:
        assert read_numbers(text, shape) == pytest.approx(list(np.ravel(row["value"])))


NAMES = listed(r"""
    dL/dW ¦ ∂L/∂z ¦ ∂L/∂W₁ ¦ ∂L/∂h⁽²⁾ ¦ dL/dy_hat ¦ ∂L/∂ŷ ¦ dloss/dscores ¦ d loss / d z ¦ δL/δw
    ∂L / ∂b ¦ ∂loss/∂logits ¦ dL/dW[0,1] ¦ \frac{dL}{dW} ¦ \frac{\partial L}{\partial W_{1}}
    \frac{\partial \mathcal{L}}{\partial \hat{y}} ¦ \partial L/\partial z ¦ ∇L ¦ ∇_W L
    \nabla_{W} L ¦ \nabla_\theta J(\theta) ¦ grad(L, W) ¦ grad W ¦ grad.W1 ¦ W.grad ¦ new.W1 ¦ ΔW
    \Delta W ¦ ∆w ¦ z₁ ¦ ŷ ¦ ŷ ¦ y hat ¦ y-hat ¦ \hat y ¦ \bar{x} ¦ x̄ ¦ η ¦ \eta ¦ δ₂ ¦ 单价
    總價 ¦ W_hh ¦ W_{hh} ¦ h_{t-1} ¦ h_t ¦ hₜ ¦ a^[2] ¦ a^{[2]} ¦ h^{(2)} ¦ h^(1) ¦ W^{new} ¦ z(1)
    loss[0] ¦ p_neg ¦ ℒ ¦ L(w, b) ¦ J(θ) ¦ P(cat) ¦ P(y=1|x) ¦ P(+|x) ¦ loss ¦ Loss L
    cross-entropy loss ¦ the hidden layer h ¦ y (output) ¦ Final answer ¦ so y ¦ Therefore, y
    ∴ y ¦ \therefore y ¦ => y ¦ the value of y ¦ attention scores ¦ total number of parameters
    layer 1 output ¦ softmax ¦ mean ¦ 所以 y ¦ 所以，y ¦ y的值 ¦ 损失 L ¦ 输出y ¦ 最终答案
    W的梯度 ¦ 负对数似然 ¦ 序列长度 ¦ z = Wx + b ¦ h = relu(z) ¦ loss = -log p ¦ answer: y ¦ rows
""")


@pytest.mark.parametrize("label", NAMES)
def test_a_name_is_dropped(label):
    assert read_numbers(f"{label} = 3", ()) == [3]
    assert read_numbers(f"{label} = {MATRIX}", (2, 2)) == [1, 2, 3, 4]


CHANGES_OF_VALUE = listed(r"""
    -y ¦ −y ¦ - y ¦ 负y ¦ 2y ¦ 2*y ¦ y*2 ¦ y/2 ¦ 1/y ¦ y+1 ¦ y - 1 ¦ 1 - p ¦ y² ¦ y^2 ¦ y**2
    y^{-1} ¦ y^1.5 ¦ |y| ¦ √y ¦ sqrt(y) ¦ exp(L) ¦ e^L ¦ ln L ¦ lnL ¦ log(p) ¦ \ln L ¦ \frac{y}{2}
    σ(z) ¦ f(y) ¦ sum(z) ¦ z.sum() ¦ -dL/dW ¦ -∂L/∂z ¦ η ∂L/∂W ¦ η∇L ¦ -∇L ¦ dL/dW / 2 ¦ dy/2
    y/N ¦ p (%) ¦ p(%) ¦ p% ¦ p in percent ¦ 100p ¦ p×100 ¦ p (x100) ¦ loss (bits) ¦ L(bits)
    angle in degrees ¦ params (millions) ¦ half of y ¦ twice y ¦ y squared ¦ negative y ¦ minus y
    log loss / 2 ¦ y的一半 ¦ y的相反数 ¦ 两倍y ¦ 百分比 ¦ reversed ¦ y + ¦ Wx + b ¦ answer: -y
    The answer is -y ¦ y: y/2 ¦ => -y ¦ ∴ -y ¦ (y, x) ¦ -loss ¦ loss/2 ¦ log loss
    lny ¦ logp ¦ neg_y ¦ log_p ¦ y_sq ¦ p_pct
""")


@pytest.mark.parametrize("label", CHANGES_OF_VALUE)
def test_a_label_that_may_change_the_value_is_refused(label):
    assert "may change what the numbers mean" in refusal(f"{label} = 3", ())
    assert "may change what the numbers mean" in refusal(f"{label}: [1, 2]", (2,))


CHANGES_OF_ORDER = listed(r"""
    zᵀ ¦ z^T ¦ z^t ¦ z.T ¦ z' ¦ z′ ¦ zT ¦ WT ¦ z_T ¦ z⊤ ¦ z^{\top} ¦ z^\top ¦ z^{\mathsf{T}}
    z transposed ¦ transpose of z ¦ z_transposed ¦ columns ¦ cols ¦ z_cols ¦ by column
    column-wise ¦ z (columns) ¦ 按列 ¦ z的转置 ¦ ∂L/∂Wᵀ ¦ column vector
""")


@pytest.mark.parametrize("label", CHANGES_OF_ORDER)
def test_a_transposing_label_is_refused_only_for_a_matrix(label):
    assert "may change what the numbers mean" in refusal(f"{label} = {MATRIX}", (2, 2))
    assert read_numbers(f"{label} = [1, 2]", (2, 1)) == [1, 2]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("col1: 1, 2\ncol2: 3, 4", (2, 2)),
        ("c1 = [1, 2], c2 = [3, 4]", (2, 2)),
        ("列1：1 2；列2：3 4", (2, 2)),
        (">>> z.T\narray([[1, 2], [3, 4]])", (2, 2)),
        ("transpose(z) = [[1, 2], [3, 4]]", (2, 2)),
        ("2*z1 = 2, 2*z2 = 4", (2,)),
        ("z1 = 2, -z2 = 4", (2,)),
    ],
)
def test_labels_on_entries_and_commands_follow_the_same_rule(text, shape):
    assert "may change what the numbers mean" in refusal(text, shape)


def test_a_list_of_labels_must_be_in_order():
    assert "out of order" in refusal("(z2, z1) = (1, 2)", (2,))


@pytest.mark.parametrize("name", ["K_T", "columns", "half"])
def test_a_step_s_own_name_is_always_a_label(name):
    assert read_numbers(f"{name} = {MATRIX}", (2, 2), name) == [1, 2, 3, 4]
    assert refusal(f"{name} = {MATRIX}", (2, 2))


@pytest.mark.parametrize(("text", "shape"), [("- 1\n- 2", (2,)), ("z:\n- 1, 2\n- 3, 4", (2, 2))])
def test_a_bulleted_list_is_not_read_as_negative_numbers(text, shape):
    assert "bullets or minus signs" in refusal(text, shape)
    assert read_numbers("-1\n-2", (2,)) == [-1, -2]


def test_a_step_s_own_formula_is_a_label_for_that_step_alone():
    problem = posed("mlp-forward")
    answers = {"z": "x @ W₁ + b₁ = [1, -1]", "h": "relu(z) = [1, 0]", "y": ["h*W2+b2 = 3"]}
    assert marked(problem, answers)["score"] == 1
    for wrong in ({"z": "relu(z) = [1, 0]"}, {"h": "-relu(z) = [1, 0]"}, {"y": "h*W*2+b2 = 3"}):
        with pytest.raises(InputError, match="may change what the numbers mean"):
            marked(problem, wrong)


def test_the_label_of_a_choice_follows_the_same_rule():
    options = [["cat"], ["dog"]]
    assert read_choices("next token: dog", (), options) == [1]
    with pytest.raises(Unreadable):
        read_choices("not: dog", (), options)


@pytest.mark.parametrize(
    ("cause", "text"),
    [
        (cause, text)
        for cause, texts in {
            "product or a remark": """
                1.464 (3) ¦ 1.464 (1.4644) ¦ 1.464(1.4644) ¦ 1.464（0.005） ¦ 1.464 [3] ¦ 1.464[3]
                3 (1) ¦ 3 (2*1 + 1) ¦ 3(3.0) ¦ 0.5 (1 - 0.5) ¦ 3/2 (2) ¦ 23% (2) ¦ 1. (3)
                (1/2)(0.5) ¦ 1e-3(2) ¦ 2(4/2)
            """,
            "margin of error": r"""
                1.464 +- 0.005 ¦ 1.464+-0.005 ¦ 1.464 +/- 0.005 ¦ 1.464 ± 0.005 ¦ 1.464 \pm 0.005
                1.464 -+ 0.005 ¦ 1.464 + - 0.005 ¦ 1.464 (+-0.005) ¦ 1.464 ＋－ 0.005
            """,
            "range or a subtraction": """
                1.46-1.47 ¦ 1.46–1.47 ¦ 1.46 - 1.47 ¦ L = 1.4-1.5 ¦ 23%-24% ¦ 23-24% ¦ 0.1-0.2
                -1.47--1.46 ¦ 0.46-0.465
            """,
            "power of ten": """
                E-3 ¦ e-3 ¦ E+3 ¦ -e-3 ¦ 4E(3) ¦ 4e(-3) ¦ 4E^3 ¦ 12 e-3 ¦ 0.5 E-3 ¦ 4e- 3 ¦ 4e - 3
                1.5*e-3 ¦ 1.5×E-3 ¦ 12.5e^-3 ¦ 5e^-4 ¦ 1e^-2 ¦ 2*10e-3 ¦ 1.2×10(-3) ¦ 1.2×10+3
                2*1.5 e-3 ¦ E
            """,
        }.items()
        for text in listed(texts)
    ],
)
def test_arithmetic_that_was_probably_not_meant_is_refused(cause, text):
    assert cause in refusal(text, ())


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (value, text)
        for value, texts in {
            0.25: "0.25 (25%) ¦ 25%（0.25） ¦ 0.25 (1/4) ¦ 1/4 (0.25) ¦ ¼ (0.25) ¦ 1/4（0.25）",
            1 / 3: "1/3 (0.333) ¦ 1/3 (33.3%) ¦ 1/3 (= 1/3)",
            1 / sqrt(2): "1/√2 (0.707)",
            1.464: """
                1.464 (3 d.p.) ¦ 1.464 (3dp) ¦ 1.464 to 3 decimal places ¦ 1.464 (4 s.f.)
                1.464 nats ¦ 1.464 (4 sig figs). ¦ 1.464 (rounded) ¦ 1.464 (approx.)
                1.464（保留三位小数） ¦ 约1.464左右 ¦ 1.464 rad ¦ 1.464 radians ¦ 1.464弧度
                → 1.464 ¦ ⇒ 1.464 ¦ -> 1.464 ¦ ∴ 1.464 ¦ 1.464ᴇ0 ¦ -log(0.2312) ≈ 1.464
                L = -log 0.2312 = 1.464 ¦ 1.0x1.464 ¦ max(0, 1.464) = 1.464
            """,
            -log(0.2312): "1.464 = -log(0.2312)",
            -0.01: "1.46 - 1.47 = -0.01 ¦ 0.99 - 1",
            -0.5: "0.2-0.7 ¦ 0.5 - 1.0",
            0.462: "tanh(0.5) = 0.462",
            1: "2(1) + 1(-1) ¦ 2*1 + -1 ¦ 2(0.5) ¦ 1(1) ¦ 4(0.5)(0.5) ¦ 0.25 (3 - 1)^2 ¦ 2*10 - 19",
            0.24: "0.4(1 - 0.4) ¦ (0.4)(0.6)",
            e + 1: "e + 1 ¦ 1+e ¦ (e+1)",
        }.items()
        for text in listed(texts)
    ],
)
def test_ordinary_forms_are_read(value, text):
    assert read_numbers(text, ()) == pytest.approx([value], rel=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "| 3 | -1 |\n|---|---|\n| -1 | 2 |",
        "|3|-1|\n|:-:|--:|\n|-1|2|",
        "z =\n| 3 | -1 |\n| -1 | 2 |",
        "| 3 | -1 | | -1 | 2 |",
        "[[3, -1], [-1, 2]]ᵀ = [[3, -1], [-1, 2]]",
        "│ 3 -1 │\n│ -1 2 │",
        "[[3, -1], [-1, 2]] (2 d.p.)",
        "[[3 rad, -1 rad], [-1 rad, 2 rad]]",
        "[[6/2 (3), -1], [-1, 200% (2)]]",
        ">>> z = x @ W\n>>> print(z)\n[[ 3 -1]\n [-1  2]]",
    ],
)
def test_ordinary_forms_of_a_matrix_are_read(text):
    assert read_numbers(text, (2, 2)) == [3, -1, -1, 2]


@pytest.mark.parametrize("text", ["30 deg", "2.1 bits", "-log(0.2312) = 2", "|1| - |2|", "3 or so"])
def test_other_units_and_remarks_are_refused(text):
    assert refusal(text, ())
