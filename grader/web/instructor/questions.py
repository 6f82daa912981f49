"""The form that sets a problem's written questions.

Its fields have the names of `question_settings`, so an outdated form can be merged name by name.
"""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.sdk.questions import MOST_ITEMS, Question, RubricItem
from grader.services.assignments.questions import question_settings
from grader.services.base.checks import refuse
from grader.services.base.rights import Right
from grader.services.base.versions import Outdated, State
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.written.editing import set_questions, view_questions
from grader.services.written.marking import Queue, list_queues
from grader.web.instructor.context import CourseContext, done
from grader.web.pages import current_language
from grader.web.pages.fields import (
    EditForm,
    Flag,
    Number,
    Text,
    Values,
    faults_of,
    form_of,
    number_text,
)
from grader.web.pages.forms import kept_errors

_SPARE_ROWS = 2


class Action(EditForm):
    """The button that was pressed. Every button posts the whole form."""

    save = Flag()
    add = Flag()
    ready_made = Text()
    remove = Text()
    reason = Text(blank=None)


@dataclass(frozen=True)
class QuestionsForm:
    values: Values

    @property
    def slugs(self) -> list[str]:
        return self.values.getlist("questions")

    def fill(self, settings: Mapping[str, object]) -> None:
        for name, value in settings.items():
            if isinstance(value, list):
                self.values.setlist(name, value)
            else:
                self.values[name] = (
                    number_text(value) if isinstance(value, int | float) else str(value)
                )

    def append(self, question: Question) -> None:
        slugs = [*self.slugs, question.slug]
        self.fill(question_settings([question]) | {"questions": slugs})

    def items(self, slug: str) -> list[str]:
        """The rubric's rows that have anything in them. To remove an item, empty its row."""
        rubric = f"questions.{slug}.rubric"
        return [
            item
            for item in self.values.getlist(rubric)
            if any(self.values.get(f"{rubric}.{item}.{n}", "").strip() for n in ("text", "points"))
        ]

    def rows(self, slug: str) -> list[str]:
        """A new item has a random name, so it is never taken for one that was ticked before."""
        items = self.items(slug)
        spare = min(_SPARE_ROWS + (not items), MOST_ITEMS - len(items))
        return [*items, *(secrets.token_hex(3) for _ in range(spare))]

    def read(self) -> list[Question]:
        """Raises InputError."""
        numbers = {f"{prefix}.points": Number(required=True) for _, prefix in self._prefixes()}
        points = form_of(numbers, self.values)
        refuse(faults_of(points))

        def item(prefix: str, slug: str) -> RubricItem:
            text = self.values.get(f"{prefix}.text", "")
            return RubricItem(slug=slug, text=text, points=points[f"{prefix}.points"].data)

        return [
            Question(
                slug=slug,
                prompt=self.values.get(f"questions.{slug}.prompt", ""),
                points=points[f"questions.{slug}.points"].data,
                rubric=tuple(item(f"questions.{slug}.rubric.{i}", i) for i in self.items(slug)),
                model_answer=self.values.get(f"questions.{slug}.model_answer", ""),
            )
            for slug in self.slugs
        ]

    def merge(self, seen: State, outdated: Outdated) -> None:
        """Show what is stored now, with the changes that were typed since `seen` on top."""
        mine, stored = outdated.wanted, outdated.current
        merged = mine | {n: value for n, value in stored.items() if mine.get(n) == seen.get(n)}
        for name in (n for n in mine if isinstance(mine[n], list)):
            theirs, before = stored.get(name, ()), seen.get(name) or ()
            either = dict.fromkeys([*mine[name], *theirs])
            merged[name] = [
                s for s in either if s not in before or (s in mine[name] and s in theirs)
            ]
        self.fill(stored | merged)

    def located(self, errors: Mapping[str, Message]) -> dict[str, Message]:
        """Rename errors to this form's fields, which go by slug and not by place."""
        prefixes, found = dict(self._prefixes()), {}
        for name, cause in errors.items():
            place, _, field = name.rpartition(".")
            is_by_place = place in prefixes and place not in prefixes.values()
            found[f"{prefixes[place]}.{field}" if is_by_place else name] = cause
        return found

    def _prefixes(self) -> Iterator[tuple[str, str]]:
        """Each question and item, by place and by slug."""
        for place, slug in enumerate(self.slugs):
            yield f"questions.{place}", f"questions.{slug}"
            for row, item in enumerate(self.items(slug)):
                yield f"questions.{place}.rubric.{row}", f"questions.{slug}.rubric.{item}"


def _queues(ctx: CourseContext, address: ProblemAddress) -> dict[str, Queue]:
    if not ctx.access.may(Right.VIEW_WORK):  # an LMS's designer
        return {}
    found = list_queues(ctx.site, ctx.caller, ctx.course, address.assignment)
    return {each.question.slug: each for each in found if each.problem.slug == address.problem}


def edit_questions(ctx: CourseContext, assignment: str, problem: str) -> ResponseReturnValue:
    address = ProblemAddress(ctx.course, assignment, problem)
    stored = view_questions(ctx.site, ctx.caller, address)
    offered = {each.slug: each for each in stored.ready_made(current_language())}
    form, action = QuestionsForm(Values(request.form)), Action.read()
    if request.method != "POST":
        form.fill(stored.state)
    form.values.setlist("questions", [each for each in form.slugs if each != action.remove.data])
    if action.add.data:
        form.append(Question(slug=f"q-{secrets.token_hex(2)}", prompt="", points=2))
    if action.ready_made.data in offered.keys() - form.slugs:
        form.append(offered[action.ready_made.data])
    with kept_errors() as errors:
        if action.save.data:
            reason, expected = action.reason.data, action.expected
            try:
                set_questions(ctx.site, ctx.caller, address, form.read(), reason, expected=expected)
            except Outdated as outdated:
                form.merge(action.seen.data, outdated)
                raise
            return done(Message("The questions are saved."), ".edit_questions", problem=problem)
    located = form.located(errors)
    errors.clear()
    errors.update(located)
    # The form's own values stand in for what was posted, since a button may have changed them.
    errors.untouched = request.form.keys() - {"reason"}
    return ctx.page(
        "questions.html",
        errors,
        view=ctx.assignment(assignment),
        stored=stored,
        form=form,
        queues=_queues(ctx, address),
        offered=[each for each in offered.values() if each.slug not in form.slugs],
    )
