"""A formula file, split into its words and its lines. Only what the format allows gets past."""

import ast
import re
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from grader.errors import InputError, Message
from grader.sdk.questions import BadQuestion, Question, take_questions

LONGEST_TEXT = 40_000  # characters in the file
MOST_LINES = 200  # in the block; a line that runs on inside brackets is one
DEEPEST = 40  # operations and brackets inside each other
LONGEST_NAME = 40
LONGEST_TITLE = 200

_MARKDOWN = MarkdownIt("zero").enable(["fence", "heading"])
_COMMENT_OR_STRING = re.compile(r"""#(.*)|(\w?)(["'])(?:\\.|(?!\3)[^\\\n])*\3""")
_HINT = re.compile(r"(hints?|提示)\s*[:：]?", re.IGNORECASE)
_TYPE_INSTEAD = {
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("×·⋅⊙∗", "*"),
    **dict.fromkeys("“”‘’", '"'),
    "÷": "/",
    "²": "** 2",
    "³": "** 3",
    "√": "sqrt(…)",
    "∞": "inf",
    "ᵀ": ".T",
    "、": ",",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "。": ".",
    "【": "[",
    "】": "]",
    "′": "_new",
}


class FormulaError(InputError):
    """The text is at fault, at this line of the whole file."""

    def __init__(self, line: int, cause: Message, field: str = "text") -> None:
        super().__init__({field: Message("Line {line}: {cause}", line=line, cause=cause)})
        self.line = line
        self.cause = cause


@dataclass(frozen=True)
class Line:
    """`name = value`, or with no name, a call such as `require(…)`."""

    number: int
    name: str | None  # as it was typed
    value: ast.expr
    label: str


@dataclass(frozen=True)
class Document:
    title: str
    statement: str
    hint: str
    block_line: int
    lines: tuple[Line, ...]
    questions: tuple[Question, ...]


def normal_name(name: str) -> str:
    """Python takes `ϕ` and `φ` for one name, and so do we."""
    return unicodedata.normalize("NFKC", name)


def has_formulas(text: str) -> bool:
    return any(map(_is_block, _MARKDOWN.parse(text)))


def parse(text: str) -> Document:
    if len(text) > LONGEST_TEXT:
        cause = Message("The text is longer than {most} characters.", most=LONGEST_TEXT)
        raise FormulaError(text.count("\n", 0, LONGEST_TEXT) + 1, cause)
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if odd := re.search(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]", text):
        cause = Message("This line holds a control character. Save the file as plain UTF-8 text.")
        raise FormulaError(text.count("\n", 0, odd.start()) + 1, cause)
    rows: list[str | None] = list(text.split("\n"))
    tokens = _MARKDOWN.parse(text)
    title_row, title = _title(text)
    block = _the_block(tokens, len(rows))
    start, end = block.map or (0, 0)
    rows[start:end] = [None] * (end - start)
    rows[title_row] = None
    try:
        questions = take_questions(rows)
    except BadQuestion as error:
        raise FormulaError(error.line, error.cause) from None
    hint_row = next(
        (
            heading.map[0]
            for heading, words in pairwise(tokens)
            if heading.type == "heading_open" and heading.tag != "h1" and heading.map
            if _HINT.fullmatch(words.content)
        ),
        len(rows),
    )
    statement, hint = (
        re.sub(r"\n{3,}", "\n\n", "\n".join(row for row in part if row is not None)).strip()
        for part in (rows[:hint_row], rows[hint_row + 1 :])
    )
    return Document(title, statement, hint, start + 1, _lines(block.content, start + 1), questions)


def _title(text: str) -> tuple[int, str]:
    row = text[: len(text) - len(text.lstrip())].count("\n")
    heading = re.match(r"#\s+(\S.*)", text.lstrip().partition("\n")[0])
    if not heading:
        raise FormulaError(row + 1, Message("Begin the file with a title: # Title"))
    if len(title := re.sub(r"\s#+$", "", heading[1].strip()).strip()) > LONGEST_TITLE:
        cause = Message("The title is longer than {most} characters.", most=LONGEST_TITLE)
        raise FormulaError(row + 1, cause)
    return row, title


def _is_block(token: Token) -> bool:
    return token.type == "fence" and token.info.strip().casefold() == "network"


def _the_block(tokens: list[Token], last_line: int) -> Token:
    blocks = list(filter(_is_block, tokens))
    if not blocks:
        cause = Message("There are no formulas. Put them between a line ```network and a line ```.")
        raise FormulaError(last_line, cause)
    if len(blocks) > 1:
        cause = Message("This is a second network block. Put all the formulas in one.")
        raise FormulaError((blocks[1].map or [0])[0] + 1, cause)
    return blocks[0]


def _lines(block: str, above: int) -> tuple[Line, ...]:
    """`above` is the number of lines in the file before the block's first."""
    source, comments = _without_comments(block)
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(source).body
    except SyntaxError as error:
        row = min(error.lineno or 1, source.count("\n") or 1)
        raise FormulaError(above + row, _why_unparsed(error, source.split("\n")[row - 1])) from None
    except (RecursionError, MemoryError):
        rows = source.split("\n")
        raise FormulaError(above + 1 + rows.index(max(rows, key=len)), _TOO_DEEP) from None
    if len(statements) > MOST_LINES:
        cause = Message("There are more than {most} lines of formulas.", most=MOST_LINES)
        raise FormulaError(above + statements[MOST_LINES].lineno, cause)
    rows = source.split("\n")
    lines = []
    for statement in statements:
        number = above + statement.lineno
        label = comments.get(statement.end_lineno or 0) or comments.get(statement.lineno, "")
        name, value = _name_and_value(statement, rows, number)
        for cause in _faults(value):
            raise FormulaError(number, cause)
        lines.append(Line(number, name, value, label))
    return tuple(lines)


def _without_comments(block: str) -> tuple[str, dict[int, str]]:
    """Strings become raw ones, so that the `\\t` of `$\\tau$` is no tab."""
    rows, comments = [], {}
    for number, row in enumerate(block.split("\n"), 1):
        code, done = "", 0
        for found in _COMMENT_OR_STRING.finditer(row):
            code += _with_plain_spaces(row[done : found.start()])
            done = found.end()
            if found[1] is None:
                code += found[0] if found[2] else f"r{found[0]}"
            else:
                comments[number] = found[1].strip()
        rows.append(code + _with_plain_spaces(row[done:]))
    return textwrap.dedent("\n".join(rows)), comments


def _with_plain_spaces(code: str) -> str:
    """Text that is copied from a web page brings spaces that do not break, or have no width."""
    return re.sub(r"[^\S\t]", " ", re.sub("[\u200b\u2060\ufeff]", "", code))


_TOO_DEEP = Message("This line is too long or too deeply nested. Split it into several steps.")


def _why_unparsed(error: SyntaxError, row: str) -> Message:
    code = _COMMENT_OR_STRING.sub("", row)
    if name := re.search(r"[^\W\d₀-₉]\w*?[₀-₉]+", code):
        plain = normal_name(name[0])
        return Message("{name} cannot be a name. Write {plain}.", name=name[0], plain=plain)
    for sign in (sign for sign in code if not sign.isascii() and not f"a{sign}".isidentifier()):
        plain = _TYPE_INSTEAD.get(sign, normal_name(sign))
        if plain.isascii() or sign in _TYPE_INSTEAD:
            return Message("Type {plain} in place of {sign}.", plain=plain, sign=sign)
        return Message("The character {sign} cannot stand in a formula.", sign=sign)
    if re.search(r"\blambda\b", code):
        return _reserved("lambda", "lam")
    if word := re.match(r"\s*(in|is|as|if|del|class|from|global|pass|return|with|True) *=", code):
        return _reserved(word[1], f"{word[1]}_")
    if isinstance(error, IndentationError):
        return Message("This line is indented. Start every line at the left edge.")
    if "too many nested" in error.msg:
        return _TOO_DEEP
    if "never closed" in error.msg or "unmatched" in error.msg or "not match" in error.msg:
        return Message("The brackets on this line do not pair up.")
    return Message(
        "This line cannot be read. Write name = formula, with * or @ between factors, and "
        "commas between numbers."
    )


def _reserved(name: str, instead: str) -> Message:
    return Message("{name} cannot be a name. Write {plain}.", name=name, plain=instead)


def _name_and_value(
    statement: ast.stmt, rows: list[str], number: int
) -> tuple[str | None, ast.expr]:
    match statement:
        case ast.Assign(targets=[ast.Name() as target], value=value):
            typed = rows[target.lineno - 1].encode()[target.col_offset : target.end_col_offset]
            name = typed.decode()
            if name in ("all", "inf") or not name.strip("_"):
                raise FormulaError(number, _reserved(name, f"{name}1"))
            if len(name) > LONGEST_NAME:
                cause = Message("A name may have {most} characters at most.", most=LONGEST_NAME)
                raise FormulaError(number, cause)
            return name, value
        case ast.Expr(value=ast.Call() as value):
            return None, value
        case ast.Assign() | ast.AugAssign() | ast.AnnAssign():
            cause = Message("Give each value one new name of its own: name = formula.")
        case ast.Expr():
            cause = Message("This line has no name. Write name = formula.")
        case _:
            cause = Message("There are no loops, definitions or imports. Write each step out.")
    raise FormulaError(number, cause)


_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.MatMult)
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_COMBINE = Message("Make one comparison at a time, and multiply them for “and”: (a < x) * (x < b).")


def _faults(value: ast.expr) -> Iterator[Message]:
    waiting: list[tuple[ast.AST, int]] = [(value, 0)]
    while waiting:
        node, depth = waiting.pop()
        if depth > DEEPEST:
            yield _TOO_DEEP
        if fault := _fault(node):
            yield fault
        inner = (ast.expr, ast.keyword)
        waiting += [(n, depth + 1) for n in ast.iter_child_nodes(node) if isinstance(n, inner)]


def _fault(node: ast.AST) -> Message | None:
    match node:
        case ast.BinOp(op=ast.BitXor()):
            return Message("Type {plain} in place of {sign}.", plain="**", sign="^")
        case ast.BinOp(op=op):
            return None if isinstance(op, _OPERATORS) else _COMBINE
        case ast.UnaryOp(op=op):
            return None if isinstance(op, ast.USub | ast.UAdd) else _COMBINE
        case ast.Compare(ops=ops):
            return None if len(ops) == 1 and isinstance(ops[0], _COMPARISONS) else _COMBINE
        case ast.BoolOp():
            return _COMBINE
        case ast.IfExp():
            return Message("Write where(condition, a, b) in place of if and else.")
        case ast.Attribute(attr="T") | ast.Call(func=ast.Name() | ast.Attribute()):
            is_method = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "T"
            return _NOT_A_FUNCTION if is_method else None
        case ast.Call():
            return _NOT_A_FUNCTION
        case ast.Attribute(attr=name):
            return Message("Only .T may follow a dot. Write {name}(…) by itself.", name=name)
        case ast.Constant(value=bytes() | complex()) | ast.keyword(arg=None):
            pass
        case ast.Constant() | ast.Name() | ast.List() | ast.Tuple() | ast.keyword():
            return None
        case ast.Subscript() | ast.Slice():
            return None
        case ast.Lambda():
            return _reserved("lambda", "lam")
    return Message("This is not part of the format. Use numbers, names, operators and functions.")


_NOT_A_FUNCTION = Message("A bracket follows something that is no function. Put * or @ before it.")


def literal(node: ast.expr) -> Any:
    """Signed numbers, fractions of whole numbers and `inf`, in nested lists; else None.

    Finite numbers come as exact fractions, so that steps of 0.1 add up without noise.
    """
    match node:
        case ast.List(elts=items):
            cells = [literal(item) for item in items]
            return None if any(cell is None for cell in cells) else cells
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            above, below = _signed(left, int), _signed(right, int)
            return above / below if above is not None and below else None
    return _signed(node, float)


def _signed(node: ast.expr, kind: type) -> Fraction | float | None:
    match node:
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=inner):
            number = None if isinstance(inner, ast.UnaryOp) else _signed(inner, kind)
            return -number if number is not None and isinstance(sign, ast.USub) else number
        case ast.Name(id="inf") if kind is float:
            return float("inf")
        case ast.Constant(value=int() | float() as number) if type(number) in (int, kind):
            return Fraction(repr(number)) if abs(number) < 1e300 else None
    return None
