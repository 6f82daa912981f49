"""Reads roster files and writes gradebook files. Nothing here uses the database."""

from grader.rosters.files import ENCODINGS, Value, csv_lines
from grader.rosters.gradebook import (
    GRADEBOOK_FORMATS,
    GradeColumn,
    GradeRow,
    LmsNames,
    write_gradebook,
)
from grader.rosters.header import COLUMN_USES
from grader.rosters.people import RosterRow
from grader.rosters.roster import NO_CHOICES, Choices, Layout, LeftOut, read_layout, read_roster
from grader.rosters.sections import (
    is_in_section,
    join_sections,
    section_key,
    section_order,
    split_joined,
    split_sections,
)
from grader.rosters.table import MAX_FILE_BYTES, fold

__all__ = [
    "COLUMN_USES",
    "ENCODINGS",
    "GRADEBOOK_FORMATS",
    "MAX_FILE_BYTES",
    "NO_CHOICES",
    "Choices",
    "GradeColumn",
    "GradeRow",
    "Layout",
    "LeftOut",
    "LmsNames",
    "RosterRow",
    "Value",
    "csv_lines",
    "fold",
    "is_in_section",
    "join_sections",
    "read_layout",
    "read_roster",
    "section_key",
    "section_order",
    "split_joined",
    "split_sections",
    "write_gradebook",
]
