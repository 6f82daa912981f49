"""Roster and gradebook files: formats alone, with no database."""

from grader.rosters.people import RosterRow
from grader.rosters.roster import read_roster

__all__ = ["RosterRow", "read_roster"]
