"""A text file's bytes to its text, with no label to go by."""

import codecs
import re

from grader.errors import InputError, Message
from grader.rosters.plausibility import is_gibberish, surprise
from grader.rosters.table import row_fault

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# With the head start, in bits, that each has for being common.
_UNMARKED = {"utf-8": 12, "gb18030": 4, "cp950": 4, "big5hkscs": 0, "cp1252": 4, "mac_roman": 0}
_SAMPLE = 20_000
_CLEAR_LEAD_BITS = 3
_TOO_LONG_FOR_CHANCE = 24
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_PRINTABLE_ASCII = re.compile(r"[ -~\t\r\n]")
_FOREIGN = re.compile(r"[^\x00-\x7f]")


def decode(data: bytes) -> str:
    text = _decode(data).lstrip("\ufeff").removesuffix("\x1a")  # DOS's end-of-file mark
    if control := _CONTROL.search(text):
        raise row_fault(_line_at(text, control.start()), control_character(control[0]))
    return text


def control_character(character: str) -> Message:
    code = f"U+{ord(character):04X}"
    return Message("There is a control character ({code}). Remove it.", code=code)


def _decode(data: bytes) -> str:
    marked = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    if encoding := marked or _unmarked_utf16(data):
        return _strictly(data, encoding)
    if data.isascii() or _is_mostly_utf8(data):
        return _strictly(data, "utf-8")
    return _likeliest(data)


def _unmarked_utf16(data: bytes) -> str | None:
    """Separators, digits and line ends are ASCII in any roster, but only in the right order."""
    sample = data[:_SAMPLE]
    count, encoding = max(
        (len(_PRINTABLE_ASCII.findall(sample.decode(encoding, "ignore"))), encoding)
        for encoding in ("utf-16-le", "utf-16-be")
    )
    return encoding if count > max(1, len(sample) // 16) else None


def _is_mostly_utf8(data: bytes) -> bool:
    """True of damaged UTF-8 too, which is to be refused and not read as something else."""
    text = data.decode("utf-8", "ignore")
    kept = len(text.encode())
    sound = kept - len(text.encode("ascii", "ignore"))
    return sound > max(_TOO_LONG_FOR_CHANCE, 8 * (len(data) - kept))


def _strictly(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding)
        cause = Message(
            "The text is damaged or mixes encodings. Retype the row and save as CSV UTF-8."
        )
        raise row_fault(_line_at(before, len(before)), cause) from None


def _likeliest(data: bytes) -> str:
    # All of these encodings agree until the first byte that is not ASCII.
    start = re.search(rb"[\x80-\xff]", data)
    first = max(start.start() - 1, 0) if start else 0
    sample = data[first : first + _SAMPLE]
    readings: dict[str, tuple[int, str]] = {}
    for encoding, head_start in _UNMARKED.items():
        if _decodes(data, encoding):
            text = sample.decode(encoding, "ignore")
            readings.setdefault(text, (surprise(text, encoding) - head_start, encoding))
    (text, (bits, encoding)), *rivals = sorted(readings.items(), key=lambda reading: reading[1])
    close = any(rival - bits < _CLEAR_LEAD_BITS for _, (rival, _) in rivals)
    if close or is_gibberish(text, encoding):
        if _decodes(data, "utf-8"):
            return data.decode()
        raise _unknown_encoding(data.decode(encoding))
    return data.decode(encoding)


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def _unknown_encoding(text: str) -> InputError:
    foreign = _FOREIGN.search(text)
    cause = Message("The encoding of this text is unclear. Save the file as CSV UTF-8 or xlsx.")
    return row_fault(_line_at(text, foreign.start() if foreign else 0), cause)


def _line_at(text: str, at: int) -> int:
    return 1 + text.count("\n", 0, at) + text.count("\r", 0, at) - text.count("\r\n", 0, at)
