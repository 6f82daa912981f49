"""Checks a drafted assignment, fills in its defaults, and finds what to warn its author of."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from grader.errors import AuthorError, InputError, Message
from grader.plugins import Plugin
from grader.rosters import section_key, section_order, split_sections
from grader.services.assignments.deadlines import Dates, order_faults, usual_terms
from grader.services.assignments.model import (
    CHOICES,
    PER_STUDENT,
    AssignedProblem,
    AssignmentDraft,
    Policy,
    ProblemDraft,
    SectionDates,
)
from grader.services.assignments.questions import (
    macro_fault,
    question_faults,
    question_warnings,
    tidied_questions,
)
from grader.services.base.checks import (
    choice_fault,
    data_fault,
    in_utc,
    range_fault,
    refuse,
    required_text_fault,
    slug_fault,
    text_fault,
)
from grader.services.base.refusals import NotFound
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.exercises import (
    DEFAULT_VARIANT,
    CourseCatalogue,
    ExerciseVersion,
    Posed,
    can_vary,
    find_plugin,
    no_such_exercise,
    pose,
)

MAX_PROBLEMS = 100
MAX_POINTS = 1_000_000
MAX_ATTEMPTS = 1_000_000
MAX_MINUTES = 7 * 24 * 60
MAX_CONFIG = 100_000
MAX_INTRODUCTION = 10_000
# Enough draws to meet the sizes and options that a generator chooses from.
_DRAWS = 12


def checked_draft(
    catalogue: CourseCatalogue, draft: AssignmentDraft, timezone: str
) -> AssignmentDraft:
    """The draft with its times in UTC and its variants named."""
    opens = in_utc("opens", draft.opens, timezone)
    due = in_utc("due", draft.due, timezone)
    closes = in_utc("closes", draft.closes, timezone)
    refuse(
        {
            "slug": slug_fault(draft.slug),
            "title": required_text_fault(draft.title),
            "late_penalty": range_fault(draft.late_penalty, 0, 1),
            "max_attempts": range_fault(draft.max_attempts, 1, MAX_ATTEMPTS),
            "time_limit": _time_limit_fault(draft),
            **{name: choice_fault(getattr(draft, name), CHOICES[name]) for name in CHOICES},
            **order_faults(opens, due, closes),
            "problems": _list_fault(draft),
            **{
                f"problems.{index}.{field}": fault
                for index, problem in enumerate(draft.problems)
                for field, fault in _problem_faults(problem).items()
            },
        }
    )
    problems = tuple(_with_defaults(catalogue, problem) for problem in draft.problems)
    # Otherwise homework that is later put on paper would be released from the start.
    draft = replace(draft, released=draft.released and draft.on_paper)
    dates = _checked_dates(draft.section_dates, Dates(opens, due, closes), timezone)
    return replace(
        draft, opens=opens, due=due, closes=closes, section_dates=dates, problems=problems
    )


def _checked_dates(
    given: Sequence[SectionDates], usual: Dates, timezone: str
) -> tuple[SectionDates, ...]:
    """In order of name, and without sections that have no time of their own."""
    checked: dict[str, SectionDates] = {}
    for dates in given:
        refuse({"section_dates": required_text_fault(dates.section)})
        section = " ".join(dates.section.split())
        if split_sections(section) != [section] or section_key(section) in checked:
            cause = Message("Name one section in each entry, and none twice: {name}.", name=section)
            raise InputError({"section_dates": cause})
        at = f"section_dates.{section}."
        times = {name: in_utc(at + name, time, timezone) for name, time in dates.times.items()}
        own = checked[section_key(section)] = SectionDates(section, **times)
        for name, cause in order_faults(*usual.for_section(own)).items():
            located = Message("Section {name}: {cause}", name=section, cause=cause)
            raise InputError({at + name: located})
    dated = (dates for dates in checked.values() if any(dates.times.values()))
    return tuple(sorted(dated, key=lambda dates: section_order(dates.section)))


def try_out(
    site: Site,
    index: int,
    problem: ProblemDraft,
    own: ExerciseVersion | None,
    voided: Sequence[str] = (),
) -> None:
    """Pose the problem once, so that its author meets any fault in it before a student does."""
    try:
        # The instructor's numbers must also fit those that are drawn for other students.
        is_mixed = problem.variant == PER_STUDENT and problem.config
        for student in range(_DRAWS if is_mixed else 1):
            _sample(site, problem, own, voided, student)
    except NotFound as error:
        raise InputError({f"problems.{index}.exercise": error.message}) from None
    except AuthorError as error:
        broken = Message("The exercise fails on these numbers: {cause}", cause=error.cause)
        raise InputError({f"problems.{index}.exercise": broken}) from None
    except InputError as error:
        located = {
            f"problems.{index}.{'' if field in vars(problem) else 'config.'}{field}": cause
            for field, cause in error.errors.items()
        }
        raise InputError(located) from None


def idle_settings(policy: Policy) -> dict[str, Message]:
    """The settings that can have no effect, with the reason for each."""
    if policy.late_penalty and all(
        terms.due in (None, terms.closes) for terms in usual_terms(policy)
    ):
        cause = Message(
            "The late penalty has no effect, since no late work is taken. "
            "Set a due time and a later closing time, or no penalty."
        )
        return {"late_penalty": cause}
    return {}


@lru_cache(maxsize=256)
def drawn_keys(plugin: Plugin) -> tuple[str, ...]:
    """The names of the givens whose values differ from student to student."""
    first, *others = (plugin.configure(seed) for seed in range(_DRAWS))
    return tuple(key for key in first if any(other.get(key) != first[key] for other in others))


def warnings_about(site: Site, problem: AssignedProblem) -> list[Message]:
    try:
        sample = _sample(site, problem, problem.own)
        found = list(sample.plugin.time_limit.run(sample.problem.warnings))
        if _replaces_every_draw(problem, sample.plugin):
            found.append(
                Message("Your own numbers replace all that are drawn, so everyone gets the same.")
            )
        if problem.own and sample.plugin.generates and not can_vary(sample.plugin):
            found.append(
                Message(
                    "No numbers can be drawn for this exercise, so every student gets its "
                    "default ones. The editor says why."
                )
            )
    except (NotFound, AuthorError, InputError):
        found = [Message("The exercise is broken or missing, so attempts are kept unmarked.")]
    if problem.own:
        found += filter(None, [_version_warning(problem.own), practice_warning(site, problem)])
    elif problem.variant != PER_STUDENT and not problem.config:
        found.append(
            Message(
                "The answers to variant {variant} are public: anyone can try it in practice. "
                "Use per-student numbers for work that counts.",
                variant=problem.variant,
            )
        )
    if problem.questions:
        found += question_warnings(problem, find_plugin(site, problem.exercise, problem.own))
    return [Message("Problem {slug}: {warning}", slug=problem.slug, warning=w) for w in found]


def practice_warning(site: Site, problem: AssignedProblem) -> Message | None:
    """A warning if students can practise the course's own exercise on this problem's numbers."""
    if problem.own is None or not problem.own.in_practice:
        return None
    try:
        sample = _sample(site, problem, problem.own)
        if problem.variant == PER_STUDENT and not _replaces_every_draw(problem, sample.plugin):
            return None
        variants = {DEFAULT_VARIANT, problem.variant} - {PER_STUDENT}
        if sample.config not in [sample.plugin.configure(each) for each in variants]:
            return None
    except (NotFound, AuthorError, InputError):
        return None
    return Message(
        "Students can get its answers, because practice offers the same numbers. "
        "Take the exercise out of practice, or use per-student numbers."
    )


def _version_warning(own: ExerciseVersion) -> Message | None:
    if own.version == own.newest_version:
        return None
    return Message(
        "It is on version {version} of its exercise, because version {newest} does not fit it. "
        "The exercise's page says why.",
        version=own.version,
        newest=own.newest_version,
    )


def _replaces_every_draw(problem: ProblemDraft, plugin: Plugin) -> bool:
    given = problem.config if problem.variant == PER_STUDENT else None
    return given is not None and given.keys() >= set(drawn_keys(plugin))


def _sample(
    site: Site,
    draft: ProblemDraft,
    own: ExerciseVersion | None,
    voided: Sequence[str] = (),
    student: int = 0,
) -> Posed:
    plugin = find_plugin(site, draft.exercise, own)
    if plugin is None:
        raise no_such_exercise(draft.exercise)
    problem = from_row(AssignedProblem, draft, id=0, seed="sample", voided=voided, own=own)
    return pose(site, plugin, problem.numbers_for(plugin, student), problem.rules())


def _time_limit_fault(policy: Policy) -> Message | None:
    if policy.on_paper and policy.time_limit is not None:
        return Message("An exam on paper cannot have a time limit.")
    return range_fault(policy.time_limit, 1, MAX_MINUTES)


def _list_fault(draft: AssignmentDraft) -> Message | None:
    if not 1 <= len(draft.problems) <= MAX_PROBLEMS:
        return Message("An assignment has from 1 to {most} problems.", most=MAX_PROBLEMS)
    if len({problem.slug for problem in draft.problems}) < len(draft.problems):
        return Message("Two problems have the same slug.")
    return None


def _problem_faults(problem: ProblemDraft) -> dict[str, Message | None]:
    return {
        "slug": slug_fault(problem.slug),
        "exercise": required_text_fault(problem.exercise),
        "points": range_fault(problem.points, 0, MAX_POINTS),
        "title": text_fault(problem.title),
        "introduction": _introduction_fault(_tidied(problem.introduction) or ""),
        "variant": text_fault(problem.variant),
        "config": data_fault(problem.config) or text_fault(json.dumps(problem.config), MAX_CONFIG),
        "ask": data_fault(problem.ask),
        "weights": data_fault(problem.weights),
        **question_faults(problem.questions),
    }


def _introduction_fault(text: str) -> Message | None:
    return macro_fault(text) or text_fault(text, MAX_INTRODUCTION)


def _with_defaults(catalogue: CourseCatalogue, problem: ProblemDraft) -> ProblemDraft:
    plugin = None if problem.variant else catalogue.find(problem.exercise)
    fixed = problem.config or (plugin and not can_vary(plugin))
    return replace(
        problem,
        title=" ".join((problem.title or "").split()) or None,
        introduction=_tidied(problem.introduction),
        variant=problem.variant or (DEFAULT_VARIANT if fixed else PER_STUDENT),
        config=problem.config or None,
        questions=tidied_questions(problem.questions),
        # The database returns a list, and a draft must compare equal to what is stored.
        ask=list(problem.ask) if isinstance(problem.ask, tuple) else problem.ask,
    )


def _tidied(text: str | None) -> str | None:
    """A browser sends line breaks as CRLF, which must not look like an edit."""
    return "\n".join((text or "").strip().splitlines()) or None
