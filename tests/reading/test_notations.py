"""Text that has one reading, kind by kind. The expected value gives the step's shape."""

from math import e, exp, log, pi, sqrt

import numpy as np
import pytest

from grader.reading import read_numbers

VECTOR = [1, -2]
MATRIX = [[1, -2], [0.5, 4]]
BLOCKS = [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]


def each(value, *texts):
    return [(text, value) for text in texts]


CHARACTERS = [
    *each(-3, *(f"{dash}3" for dash in "-‐‑‒–—―−﹣－﹘➖ー负負"), "- 3", "(-3)", "（－３）"),
    *each(
        VECTOR,
        *(
            f"{a}1，－2{b}"
            for a, b in zip("（｛【〔〖「『《〈⟨<", "）｝】〕〗」』》〉⟩>", strict=True)
        ),
    ),
    *each(
        2.5,
        "2。5",
        "2。5。",
        "2.5.",
        "２｡５",
        "\ufeff2.5",
        "\u202a2.5\u202c",
        "2\u200d.5",
        "𝟐.𝟓",
        "٢٫٥",
    ),
    *each(
        VECTOR, "1；－2", "1\u3000－2", "［1，－2］。", "1、 -2", "【1,-2]", "1\r-2", "`[1, -2]`"
    ),
    *each(
        100, "10²", "10^2", "10**2", "1E2", "1e+2", "１ｅ２", "100.", "**100**", '"100"', "“100”"
    ),
]
LABELS = [
    *each(
        3,
        "y=3",
        "z₁ = 3",
        "layer1.out: 3",
        "答：3",
        "答案是 3",
        "答案为3。",
        "约 3",
        "= 3",
        "~3",
        "y ≈ 3",
    ),
    *each(
        3,
        "The answer is 3.",
        "about 3",
        "e = 3",
        "exp: 3",
        "e₁ = 3",
        "W[0,1] = 3",
        "∂L/∂w = 3",
        "ŷ = 3",
        "y' = 3",
    ),
    *each(
        3,
        "Out[7]: 3",
        "y = 2*1 + 1 = 3",
        "y = relu(3) = 3",
        "h⁽¹⁾ = 3",
        "3 parameters",
        "3个",
        "y = max(0, 3) = 3",
    ),
    *each(
        VECTOR,
        "z1 = 1, z2 = -2",
        "z₁=1 z₂=-2",
        "[z_1 = 1, z_2 = -2]",
        "z[0] = 1\nz[1] = -2",
        "z = Wx + b = (1, -2)",
    ),
    *each(
        VECTOR,
        "[2 - 1, 1 - 3] = [1, -2]",
        "[≈1, ≈-2]",
        "(z1, z2) = (1, -2)",
        "[z1, z2] = [1, -2]",
        "h = [1, -2];",
    ),
    *each(0.333, "1/3 ≈ 0.333", "p = 1/3 = 33.3%", "0.333...", "0.333…"),
    *each(
        [0.333, 0.667],
        "[1/3 ≈ 0.333, 2/3 ≈ 0.667]",
        "1/3=0.333, 2/3=0.667",
        "[1, 2]/3 ≈ [0.333, 0.667]",
    ),
    ("e^2 ≈ 7.389", 7.389),
    ("w11=1, w12=-2; w21=0.5, w22=4", MATRIX),
]
GROUPS_AND_COMMAS = [
    *each(
        2099712,
        "2 099 712",
        "2,099,712",
        "2.099.712",
        "2\u202f099\u202f712",
        "2'099'712",
        "2_099_712",
        "2，099，712",
    ),
    *each(1234.5, "1,234.5", "1.234,5", "1 234,5", "1 234.5", "1234,5", "1234,500", "1,2345e3"),
    *each(0.237, "0,237", "23,7 %", "2,37E-01", "23.7 percent"),
    *each([0.5, 1.5], "[0,5 1,5]", "0,5\t1,5", "0,5\n1,5", "[0,5, 1,5]", "(0,5; 1,5)", "0,5、1,5"),
    *each(MATRIX, "[1 -2; 0,5 4]", "1;-2\n0,5;4", "[[1; -2]; [0,5; 4]]", "1\t-2\n0,5\t4"),
    *each(
        [1050624, 1049088], "[1,050,624, 1,049,088]", "1 050 624, 1 049 088", "1,050,624 1,049,088"
    ),
    ("1.234", 1.234),
    ("1,234", [1, 234]),
    ("100 200", [100, 200]),
    ("[0,05]", [0.05]),
    ("sqrt(0,25)", 0.5),
    ("(0,5)^2", 0.25),
]
FORMULAS = [
    *each(
        1.5,
        "1½",
        "1 ½",
        "1 1/2",
        "3/2",
        "3 / 2",
        "3÷2",
        "3⁄2",
        "³⁄₂",
        "1¹⁄₂",
        "3·½",
        "(1+2)/2",
        "[1 + 2]/2",
    ),
    *each(-1.5, "-1 1/2", "−1½", "-(3/2)", "3/-2", "1 - 2 1/2"),
    *each([1.5, 2.5], "[1½ 2½]", "[1 1/2, 2 1/2]", "1 1/2\t2 1/2"),
    *each([1, 0.5], "1 1/2", "1 ½", "[1 1/2]"),
    *each(
        2,
        "∛8",
        "³√8",
        "∜16",
        "cbrt(8)",
        "√4",
        "sqrt 4",
        "=SQRT(4)",
        "4^0.5",
        "4^(1/2)",
        "np.sqrt(4)",
        "4^½",
    ),
    *each(2 * sqrt(2), "2√2", "2 √2", "2sqrt(2)", "2*2^.5", "√(8)", "√2√4", "4/√2"),
    *each(
        8,
        "2**3",
        "2³",
        "2^{3}",
        "2 x 4",
        "2×4",
        "2·4",
        "2(4)",
        "(2)(4)",
        "5 - -3",
        "2 ^ 3",
        "(1+1)(5 -1)",
    ),
    *each(1 / e, "e^{-1}", "e^-1", "e⁻¹", "exp(-1)", "EXP(-1)", "1/e", "math.e**-1", "ℯ^(−1)"),
    *each(log(2), "ln 2", "ln2", "ln(2)", "np.log(2)", "-ln(1/2)", "log_e(2)"),
    *each(3, "log2(8)", "log₂8", "log10(1000)", "lg 1000", "log(8)/log(2)"),
    *each(0.0012, "1.2x10^-3", "1.2 × 10^(-3)", "1.2·10⁻³", "1.2e−3"),
    *each(pi / 2, "π/2", "pi/2", "(1/2)π", "0.5π", "PI()/2"),
    *each(
        [1 / sqrt(2), -2 / sqrt(2)],
        "1/√2 [1, -2]",
        "(1, -2)/√2",
        "(1/sqrt(2)) * [1 -2]",
        "[1/√2 -√2]",
    ),
    ("1/(1+e) * [1, e]", [1 / (1 + e), e / (1 + e)]),
    ("[e^2/(e^2 + 1) 1/(e^2 +1)]", [exp(2) / (exp(2) + 1), 1 / (exp(2) + 1)]),
    ("-[1, -2]", [-1, 2]),
    ("[1 - 2 3]", [-1, 3]),
    ("∛-8", -2),
    ("-2^2", -4),
    ("(-2)²", 4),
    ("2^3^2", 512),
    ("2e", 2 * e),
    ("2e^-1", 2 / e),
    ("0.5e²", e**2 / 2),
    ("1.5*e^2", 1.5 * e**2),
    ("1/(2e)", 1 / (2 * e)),
    ("33 1/3%", 1 / 3),
    ("1·2 + 0·3", 2),
    ("e⁰·⁵", sqrt(e)),
    ("[0.2, 80%]", [0.2, 0.8]),
]
LATEX = [
    *each(
        0.25,
        r"\dfrac{1}{4}",
        r"\tfrac14",
        r"\frac 1 4",
        r"\(25\%\)",
        "$$0.25$$",
        r"\boxed{0.25}",
        "0{,}25",
    ),
    *each(
        0.25,
        r"2.5 \times 10^{-1}",
        r"\frac{\frac{1}{2}}{2}",
        r"\left(\frac12\right)^2",
        r"1 \div 4",
        r"\frac{1}{2}\cdot\frac{1}{2}",
    ),
    *each(
        0.25,
        r"\frac{\partial L}{\partial w} = 0.25",
        r"\hat{y} \approx 0.25",
        r"\delta_{1}^{(2)} = 0.25",
        r"\text{loss} = 0.25",
    ),
    *each(
        1 / sqrt(2),
        r"\frac{1}{\sqrt{2}}",
        r"\frac{\sqrt2}{2}",
        r"2^{-\frac{1}{2}}",
        r"\frac{\sqrt{2}}2",
    ),
    *each(
        2,
        r"\sqrt[3]{8}",
        r"\sqrt[5]{32}",
        r"\ln{e^2}",
        r"\log_{10} 100",
        r"\log_2 4",
        r"\exp(\ln 2)",
        r"\frac{2\pi}{\pi}",
    ),
    *each(
        VECTOR,
        r"\left[1,\ -2\right]",
        r"\begin{pmatrix}1\\-2\end{pmatrix}",
        r"[1, -2]^\top",
        r"(1,\,-2)^{\mathrm{T}}",
    ),
    *each(
        VECTOR, r"\mathbf{z} = \{1, -2\}", r"\langle 1, -2 \rangle", r"[1 \quad -2]", "$1$, $-2$"
    ),
    *each(
        MATRIX,
        r"\left[\begin{array}{rr}1 & -2 \\ \frac{1}{2} & 4\end{array}\right]",
        "\\[\n\\begin{pmatrix}\n  1 & -2 \\\\[2pt]\n  0.5 &\n 4 \\\\\n\\end{pmatrix}\n\\]",
        r"\frac{1}{2}\begin{bmatrix}2 & -4\\1 & 8\end{bmatrix}",
        r"\begin{bmatrix}1 & 0.5\\-2 & 4\end{bmatrix}^{T}",
        r"1 & -2 \\ 0.5 & 4",
    ),
    (r"2\frac{1}{2}", 2.5),
    (r"2\,099\,712", 2099712),
    (r"\frac{\mathrm{e}^{2}}{1+e^{2}}", exp(2) / (1 + exp(2))),
]
PRINTOUTS = [
    *each(
        [0.001, 0],
        "[ 1.e-03 -0.e+00]",
        "array([ 0.001, -0.   ])",
        "tensor([1.0000e-03, 0.0000e+00])",
    ),
    *each(
        VECTOR,
        "np.array([1, -2])",
        "[np.float64(1.0), np.float64(-2.0)]",
        "(np.int64(1), np.int64(-2))",
        "[tensor(1.), tensor(-2., grad_fn=<AddBackward0>)]",
        "torch.tensor([1., -2.], requires_grad=True)",
        "tensor([ 1., -2.], device='cuda:0', dtype=torch.float64,\n       grad_fn=<MulBackward0>)",
        "Parameter containing:\ntensor([ 1., -2.], requires_grad=True)",
        "tf.Tensor([ 1. -2.], shape=(2,), dtype=float32)",
        ">>> z\narray([ 1, -2])",
        "```python\n[1, -2]\n```",
        "['1', '-2']",
    ),
    *each(BLOCKS, str(np.array(BLOCKS)), repr(np.array(BLOCKS)), "1 2\n3 4\n\n5 6\n7 8"),
    *each(np.arange(40.0), str(np.arange(40.0)), repr(np.arange(40.0))),
    ("[[1, 2], [3, 4],\n [5, 6]]", [[1, 2], [3, 4], [5, 6]]),
]
MATLAB_AND_SHEETS = [
    *each(
        VECTOR,
        "[1; -2]",
        "[1 -2]'",
        "[1 -2].'",
        "[1, -2]ᵀ",
        "(1, -2)^T",
        "[1 -2]’",
        "[[1], [-2]]",
        "[[1, -2]]",
    ),
    *each(
        VECTOR,
        "ans =\n\n     1    -2\n\n",
        '"1","-2"',
        '"1, -2"',
        "1,\t-2",
        "\t1\t-2\t\n",
        "1,\n-2",
    ),
    *each(
        MATRIX,
        "[1 0.5; -2 4]'",
        "np.array([[1, 0.5], [-2, 4]]).T",
        "[1 -2\n 0.5 4]",
        "[1, -2;\n 0.5, 4;]",
    ),
    *each(
        MATRIX,
        "[1,-2],[0.5,4]",
        "[1 -2][0.5 4]",
        "(1, -2) (0.5, 4)",
        "[1, -2]\n[0.5, 4]",
        "{{1,-2},{0.5,4}}",
    ),
    *each(
        MATRIX,
        "1,-2\r\n0.5,4\r\n",
        '"1","-2"\n"0,5","4"',
        "W =\n\n    1.0000   -2.0000\n    0.5000    4.0000",
    ),
    *each(
        [1234.5, -2],
        "ans =\n\n   1.0e+03 *\n\n    1.2345   -0.0020\n",
        "1.0e+03 * 1.2345 -0.0020",
        '"1,234.5",-2',
    ),
    ("1.0e-03 *\n\n  1 2\n  3 4", [[0.001, 0.002], [0.003, 0.004]]),
    ("[1 2 3; 4 5 6]'", [[1, 4], [2, 5], [3, 6]]),
    *each(VECTOR, "z = 1×2\n 1 -2", "z = 2×1\n 1\n -2", "z =\n 1×2 single row vector\n\n 1 -2"),
    *each(MATRIX, "A = 2×2\n 1 -2\n 0.5 4", "⎡1 -2⎤\n⎣0.5 4⎦", "row 1: 1, -2\nrow 2: 0.5, 4"),
    ("z = 2×1\n3", [2, 3]),
]

WORDS = [
    *each(VECTOR, "1 and -2", "1和-2", "z = 1 與 −2"),
    ("1, 2, and 3", [1, 2, 3]),
    *each(-1.5, "-1又1/2", "负1又½"),
    ("百分之23.657", 0.23657),
    ("2根号2", 2 * sqrt(2)),
]


@pytest.mark.parametrize(
    ("text", "value"),
    CHARACTERS
    + LABELS
    + GROUPS_AND_COMMAS
    + FORMULAS
    + LATEX
    + PRINTOUTS
    + MATLAB_AND_SHEETS
    + WORDS,
)
def test_text_is_read(text, value):
    assert read_numbers(text, np.shape(value)) == pytest.approx(list(np.ravel(value)), rel=1e-14)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("23.657%", 0.23657),
        ("0.7%", 0.007),
        ("1.1e1%", 0.11),
        ("1.2*10^-3", 0.0012),
        ("0.1+0.2", 0.3),
    ],
)
def test_decimal_text_gives_the_nearest_float(text, value):
    assert read_numbers(text, ()) == [value]
