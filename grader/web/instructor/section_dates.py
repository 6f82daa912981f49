"""The part of the assignment form that gives sections their own dates.

Each row has a hidden `section`, and boxes such as `section_dates.Lab A.due`. Those are also the
names of the settings, so an error or another person's change finds its box.
"""

from collections.abc import Iterable, Iterator, Sequence

from grader.errors import Message
from grader.rosters import section_key, section_order
from grader.services.assignments.model import TIMES, SectionDates
from grader.services.base.versions import State
from grader.web.pages.fields import Form, LocalTime, Values, faults_of, local_text


class _Row(Form):
    opens = LocalTime()
    due = LocalTime()
    closes = LocalTime()


def date_values(section_dates: Iterable[SectionDates], zone: str) -> Iterator[tuple[str, str]]:
    for dates in section_dates:
        yield "section", dates.section
        for name, time in dates.times.items():
            yield _prefix(dates.section) + name, local_text(time, zone)


def date_rows(values: Values, sections: Iterable[str]) -> list[str]:
    """The course's sections, and any others that the form has dates for."""
    names = {section_key(name): name for name in (*sections, *values.getlist("section"))}
    return sorted(names.values(), key=section_order)


def read_dates(
    values: Values, shown: State, zone: str
) -> tuple[list[SectionDates], dict[str, Message]]:
    """The rows that have a time, and the faults of their boxes."""
    found, faults = [], dict[str, Message]()
    for section in values.getlist("section"):
        prefix = _prefix(section)
        was = {name: shown.get(prefix + name) for name in TIMES}
        row = _Row(values, prefix=prefix, data=was, meta={"zone": zone})
        faults |= faults_of(row)
        if any(row.data.values()):
            found.append(SectionDates(section, **row.data))
    return found, faults


def merged_dates(
    stored: Sequence[SectionDates], typed: Sequence[SectionDates], mine: State, seen: State
) -> list[SectionDates]:
    """What is stored, with the times that were typed since `seen` on top. `mine` is their state."""
    theirs, own = ({dates.section: dates for dates in each} for each in (stored, typed))
    merged = []
    for section in theirs | own:
        prefix, blank = _prefix(section), SectionDates(section)
        changed = {
            name: time
            for name, time in own.get(section, blank).times.items()
            if mine.get(prefix + name) != seen.get(prefix + name)
        }
        merged.append(SectionDates(section, **theirs.get(section, blank).times | changed))
    return merged


def _prefix(section: str) -> str:
    return f"section_dates.{section}."
