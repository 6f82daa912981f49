"""The problems that use a course's exercise, and whether each can take a new version.

A problem moves to a new version only if that fits its settings and every worksheet that a student
has seen. Otherwise it stays as it is, so that no work is lost and none is marked on other terms.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection, func, select

from grader.errors import AuthorError, InputError, Message
from grader.marking import Problem
from grader.plugins import Plugin
from grader.services.assignments.model import (
    PER_STUDENT,
    AssignedProblem,
    Assignment,
    load_assignment,
)
from grader.services.attempts.marks import IS_CURRENT_MARK, on_assignment
from grader.services.base.site import Site
from grader.services.coursework.worksheets import Worksheet
from grader.services.exercises import DEFAULT_VARIANT, Config, ExerciseVersion, find_plugin
from grader.storage.tables import (
    attempts,
    exercise_versions,
    marks,
    paper_sheets,
    problem_versions,
    problems,
    worksheets,
)


@dataclass(frozen=True)
class Use:
    """A problem, with the version that it is on."""

    assignment: Assignment
    problem: AssignedProblem
    own: ExerciseVersion


def assignments_using(connection: Connection, exercise_id: int) -> list[int]:
    query = (
        select(problems.c.assignment_id)
        .join_from(problems, problem_versions)
        .join(exercise_versions)
        .where(exercise_versions.c.exercise_id == exercise_id)
    )
    return list(connection.scalars(query.distinct().order_by(problems.c.assignment_id)))


def uses_of(connection: Connection, exercise_id: int) -> list[Use]:
    return [
        Use(assignment, problem, problem.own)
        for assignment_id in assignments_using(connection, exercise_id)
        for assignment in [load_assignment(connection, assignment_id)]
        for problem in assignment.problems
        if problem.own and problem.own.exercise_id == exercise_id
    ]


def count_students(connection: Connection, use: Use) -> int:
    """How many students have seen the problem."""
    query = select(func.count()).where(worksheets.c.problem_id == use.problem.id)
    return connection.execute(query).scalar_one()


def count_older_marks(connection: Connection, use: Use) -> int:
    """How many attempts were last marked by a version other than the problem's own."""
    query = (
        select(func.count())
        .join_from(attempts, marks, IS_CURRENT_MARK)
        .where(on_assignment(use.assignment.id), attempts.c.problem_id == use.problem.id)
        .where(marks.c.exercise_version != use.own.version)
    )
    return connection.execute(query).scalar_one()


def trial_numbers(plugin: Plugin, variant: str, overrides: Config | None = None) -> Config:
    """Like `plugin.configure`, but uncached.

    The cache would keep every previewed text in memory.
    """
    is_seed = variant.isascii() and variant.isdecimal()
    drawn = {} if variant == DEFAULT_VARIANT else plugin.draw(int(variant) if is_seed else 0)
    return plugin.configure(None, {**drawn, **(overrides or {})})


class FitCheck:
    """Tries a new version on the problems that use an older one.

    It remembers its verdicts. So a class is checked before the transaction, and within it only
    those who have come since.
    """

    def __init__(self, site: Site, new: Plugin, can_vary: bool) -> None:
        self._site = site
        self._new = new
        self._can_vary = can_vary
        self._verdicts: dict[str, Message | None] = {}

    def misfit(self, connection: Connection, use: Use, most: int | None = None) -> Message | None:
        """Why the problem must stay on its version. `most` limits the worksheets that are tried."""
        for sheet in (*_seen(connection, use, most), None):
            key = repr((use.problem, use.own.id, sheet))
            if key not in self._verdicts:
                self._verdicts[key] = self._try(use, sheet)
            if self._verdicts[key]:
                return self._verdicts[key]
        return None

    def kept(self, connection: Connection, use: Use, most: int | None = None) -> Iterator[Message]:
        """For a problem that fits: the changes that will not reach those who have seen it."""
        new, problem, sheets = self._new, use.problem, _seen(connection, use, most)
        if not sheets:
            return
        fresh = trial_numbers(new, str(problem.variant), problem.config)
        draw = new.exercise.generate if problem.variant == PER_STUDENT else None
        drawn = set(draw(np.random.default_rng(0)) if draw else ()) - set(problem.config or ())
        if changed := [
            name
            for name, value in fresh.items()
            if name not in drawn and any(sheet.config.get(name, value) != value for sheet in sheets)
        ]:
            yield Message(
                "Students who have seen it keep their old {names}, even after a regrade.",
                names=", ".join(changed),
            )
        if added := [
            step.name
            for step in new.pose(fresh, problem.rules()).asked
            if any(sheet.asked and step.name not in sheet.asked for sheet in sheets)
        ]:
            yield Message(
                "Students who have seen it are not asked for {names}.", names=", ".join(added)
            )

    def _try(self, use: Use, sheet: Worksheet | None) -> Message | None:
        """With no worksheet, try the numbers that a new student would get."""
        new, problem = self._new, use.problem
        try:
            if sheet is not None:
                return self._against_seen(use, sheet)
            if problem.variant != DEFAULT_VARIANT and not self._can_vary:
                return Message(
                    "The problem needs random numbers, and the new version cannot draw any."
                )
            new.pose(trial_numbers(new, str(problem.variant), problem.config), problem.rules())
        except InputError as error:
            name, cause = next(iter(error.errors.items()))
            return _does_not_work(Message("{name}: {cause}", name=name, cause=cause), sheet)
        except AuthorError as error:
            return _does_not_work(error.cause, sheet)
        return None

    def _against_seen(self, use: Use, sheet: Worksheet) -> Message | None:
        new, rules = self._new, use.problem.rules(sheet.asked)
        old = find_plugin(self._site, use.own.slug, use.own)
        try:
            before = old.pose(old.refit(sheet.config), rules) if old else None
        except (InputError, AuthorError):
            before = None
        if before is None:
            # The old version marks nothing for this student, so any that works is better.
            new.pose(new.refit(sheet.config), rules)
            return None
        whole = new.pose(new.refit(sheet.config), replace(rules, ask="all", weights={}, voided=()))
        if change := next(_changed_steps(before, whole), None):
            return change
        after = new.pose(whole.config, rules)
        # A given that one version dropped and the next brings back is still on their worksheet.
        unseen = _unseen_givens({**before.config, **sheet.config}, after.config)
        if unseen and not _have_same_key(before, after):
            return Message(
                "The answers would change, and students were not given {name}. If the statement "
                "told them its value, write that number in the formula instead.",
                name=unseen[0],
            )
        return None


def _seen(connection: Connection, use: Use, most: int | None) -> list[Worksheet]:
    """The numbers on an exam's papers count as seen, even if nobody has been given the paper."""
    tables = (worksheets, paper_sheets) if use.assignment.on_paper else (worksheets,)
    queries = (
        select(*table.c["config", "asked", "decimals"]).filter_by(problem_id=use.problem.id)
        for table in tables
    )
    return [Worksheet(*row) for query in queries for row in connection.execute(query.limit(most))]


def _does_not_work(cause: Message | str, sheet: Worksheet | None) -> Message:
    if sheet is None:
        return Message("The new version does not fit the problem's settings. {cause}", cause=cause)
    return Message("The new version fails on numbers that a student has seen. {cause}", cause=cause)


def _changed_steps(before: Problem, after: Problem) -> Iterator[Message]:
    steps = {step.name: step for step in after.asked}
    for old in before.asked:
        new = steps.get(old.name)
        if new is None:
            yield Message("Students were asked for {step}, which is gone.", step=old.name)
        elif (new.shape, sorted(new.options)) != (old.shape, sorted(old.options)):
            yield Message(
                "Students were asked for {step}, which now has another shape or other options.",
                step=old.name,
            )


def _unseen_givens(before: Config, after: Config) -> list[str]:
    return [name for name in after if json.dumps(before.get(name)) != json.dumps(after[name])]


def _have_same_key(before: Problem, after: Problem) -> bool:
    keys = {step.name: step.key for step in after.asked}
    return all(np.allclose(s.key, keys[s.name], rtol=1e-9, atol=1e-12) for s in before.asked)
