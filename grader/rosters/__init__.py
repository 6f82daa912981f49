"""Roster and gradebook files: formats alone, with no database."""

from grader.rosters.gradebook import GRADEBOOK_FORMATS, GradeColumn, GradeRow, write_gradebook
from grader.rosters.limits import MAX_FILE_BYTES
from grader.rosters.people import RosterRow
from grader.rosters.roster import read_roster
from grader.rosters.spreadsheet import csv_lines

__all__ = [
    "GRADEBOOK_FORMATS",
    "MAX_FILE_BYTES",
    "GradeColumn",
    "GradeRow",
    "RosterRow",
    "csv_lines",
    "read_roster",
    "write_gradebook",
]
