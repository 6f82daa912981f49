"""A file's rows of text, whatever its format, and faults that point at one."""

from collections.abc import Sequence
from dataclasses import dataclass

from grader.errors import InputError, Message


@dataclass(frozen=True, slots=True)
class Row:
    """A row that is not blank. In a workbook, a cell's column does not hang on its neighbours."""

    line: int
    cells: Sequence[str]
    from_workbook: bool = False

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def row_fault(line: int, cause: Message) -> InputError:
    return InputError({f"row {line}": Message("Row {row}: {cause}", row=line, cause=cause)})
