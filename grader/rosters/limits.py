"""How large a roster may be."""

from grader.errors import InputError, Message

MEGABYTE = 2**20
MAX_FILE_BYTES = 32 * MEGABYTE
MAX_UNPACKED_BYTES = 100 * MEGABYTE
MAX_ROWS = 200_000
MAX_LINES = 2**20  # Blank rows included: a spreadsheet may save every row that it has.
MAX_LINE_LENGTH = 100_000
MAX_CELLS = 20_000_000
MAX_CELL_LENGTH = 255
MAX_TITLE_ROWS = 100
MAX_FAULTS = 20


def too_many_rows() -> InputError:
    cause = Message("The file has more than {limit} rows. Split it up.", limit=MAX_ROWS)
    return InputError({"file": cause})
