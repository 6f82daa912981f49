"""Takes away the words around an answer: `h =`, `答：`, `z1 = …, z2 = …`, `(3 d.p.)`.

A label is dropped only if it cannot change what the numbers mean. So it must be a name, such as
`z₁`, `ŷ`, `∂L/∂W` or `单价`, perhaps among plain words such as "the answer". Anything that is done
to a name, as in `-y`, `exp(L)`, `p (%)` or "half of y", is refused.
"""

import hashlib
import re
import unicodedata
from itertools import pairwise

from grader.errors import Message
from grader.reading.arithmetic import unknown_word
from grader.reading.arrays import Shape
from grader.reading.effort import spend
from grader.reading.notation import fold_characters
from grader.reading.refusals import Unreadable, excerpt

_LONGEST_LABEL = 100


def _any_of(words: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![\\.\w])(?:{words})(?![.\w])|{chinese}")


_EQUALS = re.compile(
    r"(?i)[-=]=?>|[→⇒⟹]|^∴|~=?|:=|\b(?:is|are|equals|about|roughly|approx(?:imately|\.)?)(?![a-z])"
    r"|[大]?[约約]|等[于於]|[是为為]"
)
# These introduce an answer, and name nothing.
_LEAD_IN = _any_of(
    "the|my|our|its?|final|answers?|ans|results?|solution|values?|of|for|so|thus|hence|therefore"
    "|then|and|i|we|get|got|have|think|by|containing",
    "[我它]的|的?(?:[结結]果|答案|值)|答|解|最[终終后後]|所以|因此|故|[则則]|即|得到?",
)
# These describe a quantity, and may stand beside its name.
_DESCRIPTION = _any_of(
    r"(?:layer|head|step|row|round) ?\d*|hidden|(?:in|out)puts?|vector|matrix|loss|cross[- ]entropy"
    r"|(?:pre-?)?activations?|attention|scores?|weights?|bias(?:es)?|logits?|probabilit(?:y|ies)"
    r"|grad(?:ients?)?|new|updated|predicted|total|number|count|param(?:eter)?s?|next|token|word"
    r"|most likely|hat|bar",
    r"的?(?:[损損]失|概率|機率|梯度|矩[阵陣]|向量|[权權]重|[隐隱]藏[层層]|[输輸][出入]|[参參][数數]量?)",
)
# These look like names, but change a value.
_CHANGES_VALUE = _any_of(
    "not|or|minus|neg(?:ative|ated)?|opposite|abs(?:olute)?|inverse|reciprocal|half|twice"
    "|doubled?|squared|reversed?|backwards|sorted|pct|deg(?:rees)?|bits|(?:thousand|[mb]illion)s?"
    "|(?:ln|lg|log|exp|sqrt)[a-z]?"
    r"|(?:neg|minus|abs|inv|half|ln|log|exp|sqrt)_(?!e\b)[a-z]\w*|\w+_(?:sq|squared|inv|pct)",
    "[不非或的倍%]|百分|一半|平方|相反|倒[数數序]|逆序|[万萬]",
)
# These exchange the rows and columns of a matrix. They change nothing in a vector.
_CHANGES_ORDER = re.compile(
    r"(?i)(?<![a-z])col(?:umn)?(?:s|-?wise|-major)?(?![a-z])|[._]?transpos\w*|的?(?:[转轉]置|[按逐]?(?<![序数數排])列|直行)"
    r"|\^ ?(?:T\b|\(T\))|\.T\b|'|(?-i:(?<=[a-z\d)_])T\b|(?<=\b[A-Z])T\b|(?<=\b[A-Z]{2})T\b)"
)

_ACCENT = re.compile(r"\\(?:(?:wide)?(?:hat|tilde)|bar|overline|vec) ?(?:\((\\?\w+)\))?|-hat\b")
_SUFFIX = r"""(?:
      \w | \.\w                                             # W2, new.W1
    | (?<=_)\([^()]*+\) | (?<=_)\\[a-zA-Z]++                # z₁, h_{t-1}
    | \[[\w, ]++\] | \(\d++(?:,\ ?\d++)?\)                  # W[0,1], z(1)
    | \^\(\(\w++\)\) | \^\(?\[\w++\]\)?                     # h⁽²⁾, a^[2]
    | \^\(?(?:1|new|old)(?![.\w])\)?
)"""
_SYMBOL = rf"(?:\\[a-zA-Z]++|[^\W\d]){_SUFFIX}*+"
_DIFFERENTIAL = rf"\(*+(?:[d∂δ]|\\partial)\ ?{_SYMBOL}\)*+"
_NAME = re.compile(
    rf"""
      (?:\\Delta\ |∆)?{_SYMBOL}
    | {_DIFFERENTIAL}\ ?/\ ?{_DIFFERENTIAL}                 # dL/dW
    | (?:∇|\\nabla)\ ?(?:{_SUFFIX}++\ ?)?(?:{_SYMBOL})?     # ∇_W L
    | grad\({_SYMBOL}(?:,\ ?{_SYMBOL})?\)
    """,
    re.VERBOSE,
)
# A probability or a loss is usually written with its arguments: P(y=1|x), L(w, b).
_ARGUMENT = r"(?:\\[a-z]++|[^\W\d])(?:\d++|_\w++)?"
_WITH_ARGUMENTS = re.compile(
    rf"(?<![\w.])(?:(P|Pr|p)\([^()%*/^]++\)|([LJEℓ])\({_ARGUMENT}(?:[,;] ?{_ARGUMENT})*+\))"
)
_FUNCTION = re.compile(
    r"(?i)\\?(?:relu|gelu|silu|sigmoid|sigma|σ|tanh|softmax|max|min|sin|cos|abs|sum|mean)"
    r" ?(?=[(\[])"
)
_NAME_LIKE_A_FORMULA = re.compile(r"(?i)(?:e|pi|π|exp)\d?|ln|log|sqrt")

_SIDE = re.compile(r"([^=:]*+)([=:])")
_WORKING = re.compile(r"[-(\[|\s]*+(?:[^\W\d]|[\\∂∇])[^,;<>!\n]*+")
_INNER_BRACKET = re.compile(r"\([^()]*+\)|\[[^\[\]]*+\]")
_TRANSPOSE = re.compile(r"(?<=[\])]) ?(?:\^ ?\(?T\)?|\.T|')$")
_HEDGE = re.compile(r"(?i)\b(?:not|or|minus|negative)\b|[不非或]")

_INDEXED = r"(?<![\w.])([Rr]ow |[^\W\d_]++)_?[\[(]?(\d{1,4})(?:,(\d{1,4}))?[\])]?"
_ENTRY_NAME = re.compile(_INDEXED)
_ENTRY_LABEL = re.compile(_INDEXED + " ?[=:]")
_BEFORE_ENTRY = re.compile(r"[,;\[(\n\t=:]")

_PRECISION = (
    r"(?:(?:rounded |correct )?to )?(?:\d\d?|one|two|three|four) ?"
    r"(?:d\.? ?p|s\.? ?f|decimals?(?: places?)?|sig(?:nificant|\.)? ?fig(?:ure)?s?)"
    r"|rounded|exact(?:ly)?|approx(?:imately)?"
    r"|(?:保留|精[确確]到|取到?)(?:小[数數][点點][后後])?第? ?"
    r"[\d一二两兩三四五六] ?位(?:小[数數]|有效[数數]字)?"
    r"|四[舍捨]五入|近似值?|[约約]"
)
_NOTE = re.compile(rf"(?i) ?[(\[](?:{_PRECISION})\.?[)\]]\.?$|(?: ?, ?| )(?:{_PRECISION})\.?$")
_UNIT = re.compile(r"(?i)(?<=[\d.)\]π]) ?(?:rad(?:ians?)?\b|nats?\b|弧度)")
_CLOSING = re.compile(r"(?i)(?: ?(?:parameters|params|[个個](?:参数|參數)?|左右)\.?|(?<!\.)\.)$")


def formula_digest(formula: str) -> str:
    """The same for `x W1 + b1` and `x @ W₁ + b₁`. A page can carry it without showing a formula."""
    plain = fold_characters(formula).lower().replace("**", "^")
    plain = re.sub(r"(?<=[_^])\((\w+)\)", r"\1", plain.replace(".t", "^t"))
    # A product sign matters only before a digit, where `W*2` is not `W2`.
    plain = re.sub(r"[@*×·](?![\d.])", "", re.sub(r"[\s_]", "", plain))
    return hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:16]


def without_own_label(text: str, name: str | None, formula: str | None) -> str:
    """The step's own name or formula can mean nothing else, so a plain name takes its place."""
    first = re.match(rf"([^=:≈＝：]{{1,{_LONGEST_LABEL}}}+)[=:≈＝：]", text)
    spend(20 + 2 * first.end() if first else 0)
    if first and (first[1].strip() == name or formula_digest(first[1]) == formula):
        return f"x{text[first.end(1) :]}"
    return text


def without_labels(text: str, shape: Shape) -> str:
    """Drops the labels in front of the numbers, and any working in symbols that follows a name.

    Working in numbers stays, so that it can be compared with the value after it.
    """
    text = _UNIT.sub("", _NOTE.sub("", text))
    text = _EQUALS.sub("=", _WITH_ARGUMENTS.sub(r"\1\2", text))
    text = _without_entry_labels(text, shape)
    start, equals_a_name = 0, False
    while side := _SIDE.match(text, start):
        spend(20 + len(side[1]))
        label, is_equation = side[1].strip(), side[2] == "="
        if is_label(label, shape) or _lists_entries(label):
            is_name = bool(_LEAD_IN.sub("", label).strip(" ,"))
            equals_a_name = is_equation and (equals_a_name or is_name)
        elif not _is_balanced(label) or not unknown_word(_TRANSPOSE.sub("", label)):
            break
        elif not (is_equation and _is_working(label, equals_a_name)):
            if start and not _WORKING.fullmatch(label):
                break  # It begins with a value, so the trouble is not a label.
            raise unclear_label(label)
        start = side.end()
    return _CLOSING.sub("", text[start:].strip()).strip()


def is_label(text: str, shape: Shape) -> bool:
    """Whether `text` is at most one name, among words that leave its value as it is."""
    if len(text) > _LONGEST_LABEL or (len(shape) > 1 and _CHANGES_ORDER.search(text)):
        return False
    spend(20 + 3 * len(text))
    if _NAME_LIKE_A_FORMULA.fullmatch(text):
        return True
    if re.search(r"\w", text) and not unknown_word(text):
        return False
    name = "".join(c for c in _ACCENT.sub(r"\1", text) if not unicodedata.combining(c))
    for words in (_CHANGES_ORDER, _DESCRIPTION, _LEAD_IN):
        # A name may be made of such words, as in dloss/dscores or loss[0].
        if _NAME.fullmatch(name) and not _CHANGES_VALUE.search(name):
            return True
        name = re.sub(r"\( +\)", "", words.sub(" ", name)).strip(" ,\n")
    return not name or bool(_NAME.fullmatch(name) and not _CHANGES_VALUE.search(name))


def unclear_label(label: str) -> Unreadable:
    return Unreadable(
        Message(
            "The label “{label}” may change what the numbers mean. "
            "Give the step's own value, without that label.",
            label=excerpt(label),
        )
    )


def _is_balanced(text: str) -> bool:
    return sum(map(text.count, "([")) == sum(map(text.count, ")]"))


def _is_working(text: str, equals_a_name: bool) -> bool:
    """`tanh(0.5)` always is. `Wx + b` is only after `z =`, since alone it looks like `y + 1`."""
    outline = _INNER_BRACKET.sub(lambda inner: inner[0].replace(",", " "), text)
    if not unknown_word(_FUNCTION.sub("", text)):
        return not re.search(r"[,;<>!\n]", outline)
    return equals_a_name and bool(_WORKING.fullmatch(outline)) and not _HEDGE.search(text)


def _lists_entries(text: str) -> bool:
    """Whether it is a label such as `(z1, z2)`."""
    names = _ENTRY_NAME.findall(text)
    outline = _ENTRY_NAME.sub("z0", _TRANSPOSE.sub("", text))
    is_list = re.fullmatch(r"[(\[]?(?:z0, ?)++z0[)\]]?", outline)
    return bool(is_list) and _are_one_name_in_order(names)


def _without_entry_labels(text: str, shape: Shape) -> str:
    labels = list(_ENTRY_LABEL.finditer(text))
    if len(labels) < 2 or not _are_one_name_in_order([label.groups("") for label in labels]):
        return text
    name = labels[0][1].strip()
    if not is_label(name, shape) or (len(shape) > 1 and name in ("c", "C")):
        raise unclear_label(name)
    for place, label in enumerate(labels):
        before = text[labels[place - 1].end() if place else 0 : label.start()].rstrip(" ")
        follows_a_value = place and re.fullmatch(r"[\d.%)\]]", before[-1:])
        if before and not (follows_a_value or _BEFORE_ENTRY.match(before[-1])):
            raise unclear_label(_BEFORE_ENTRY.split(before)[-1] + label[0].rstrip(" =:"))
    return _ENTRY_LABEL.sub(" ", text)


def _are_one_name_in_order(labels: list[tuple[str, ...]]) -> bool:
    if len({name for name, _, _ in labels}) > 1:
        return False
    places = [(int(row), int(column or 0)) for _, row, column in labels]
    if any(earlier >= later for earlier, later in pairwise(places)):
        raise Unreadable(Message("The labelled entries are out of order. Give them in order."))
    return True
