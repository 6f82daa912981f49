"""Reads roster files and writes gradebook files. Nothing here uses the database."""

from grader.rosters.files import Value, csv_lines
from grader.rosters.gradebook import (
    GRADEBOOK_FORMATS,
    GradeColumn,
    GradeRow,
    LmsNames,
    write_gradebook,
)
from grader.rosters.people import RosterRow
from grader.rosters.roster import read_roster
from grader.rosters.table import MAX_FILE_BYTES

__all__ = [
    "GRADEBOOK_FORMATS",
    "MAX_FILE_BYTES",
    "GradeColumn",
    "GradeRow",
    "LmsNames",
    "RosterRow",
    "Value",
    "csv_lines",
    "read_roster",
    "write_gradebook",
]
