"""The form that builds or edits an assignment, and the pages that serve it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields, replace
from itertools import count, groupby
from typing import TypeVar

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.plugins.topics import topic_title
from grader.services.assignments.model import (
    CHOICES,
    PER_STUDENT,
    TIMES,
    AssignedProblem,
    AssignmentDraft,
    ProblemDraft,
)
from grader.services.base.checks import refuse
from grader.services.base.refusals import Conflict, NotFound
from grader.services.base.rights import Right
from grader.services.base.versions import Outdated, State
from grader.services.coursework import assignments
from grader.services.coursework.assignments import AssignmentView
from grader.services.exercises import DEFAULT_VARIANT, CourseCatalogue, can_vary, find_plugin
from grader.web.instructor.context import CourseContext, assigned_problems, done, slug_from
from grader.web.instructor.problem_form import ProblemForm, problem_values
from grader.web.instructor.section_dates import date_rows, date_values, merged_dates, read_dates
from grader.web.pages.fields import (
    EditForm,
    Flag,
    Form,
    LocalTime,
    Percentage,
    Text,
    Values,
    Whole,
    faults_of,
    local_text,
    number_text,
    percentage_text,
    seen_state,
)
from grader.web.pages.forms import flash, kept_errors

_USUAL_POINTS = 10
Draft = TypeVar("Draft", AssignmentDraft, ProblemDraft)
_BLANK = AssignmentDraft(slug="", title="", problems=())


class PolicyFields(Form):
    slug = Text()
    title = Text()
    opens = LocalTime()
    due = LocalTime()
    closes = LocalTime()
    late_penalty = Percentage(blank=0.0)
    max_attempts = Whole()
    time_limit = Whole()
    keep = Text()
    feedback = Text()
    solutions = Text()
    help = Text()
    on_paper = Flag()


class Action(EditForm):
    """The button that was pressed. Every button posts the whole form."""

    save = Flag()
    reason = Text(blank=None)
    exercise = Text()
    remove = Text()
    move_up = Text()
    clear = Text()


@dataclass(frozen=True)
class AssignmentForm:
    """The assignment form. Each problem's fields share a prefix, such as `p1`, that never changes.

    For a new assignment, `stored` has no slug.
    """

    catalogue: CourseCatalogue
    zone: str
    stored: AssignmentDraft
    assigned: Mapping[str, AssignedProblem]  # for the version that each stored problem is on
    values: Values

    def fill(self, draft: AssignmentDraft) -> None:
        self.values.clear()
        self.values.update(
            {name: getattr(draft, name) for name in ("slug", "title", *CHOICES)}
            | {name: local_text(getattr(draft, name), self.zone) for name in TIMES}
            | {"late_penalty": percentage_text(draft.late_penalty)}
            | ({"on_paper": "on"} if draft.on_paper else {})
            | {name: number_text(getattr(draft, name)) for name in ("max_attempts", "time_limit")}
        )
        self.values.update(list(date_values(draft.section_dates, self.zone)))
        for problem in draft.problems:
            self._append(problem)

    @property
    def problems(self) -> list[ProblemForm]:
        return [self._problem(key) for key in self.values.getlist("problem")]

    def apply(self, action: Action) -> None:
        self.add(action.exercise.data)
        keys = [key for key in self.values.getlist("problem") if key != action.remove.data]
        if action.move_up.data in keys[1:]:
            place = keys.index(action.move_up.data)
            keys.insert(place - 1, keys.pop(place))
        self.values.setlist("problem", keys)
        for problem in self.problems if action.clear.data else ():
            for grid in problem.grids:
                if grid.name == action.clear.data:
                    grid.clear()

    def read(self, taken_slugs: Collection[str] = ()) -> AssignmentDraft:
        """Raises InputError."""
        shown = seen_state() or self.stored.state
        form = PolicyFields(self.values, data=shown, meta={"zone": self.zone})
        section_dates, faults = read_dates(self.values, shown, self.zone)
        faults, problems = faults_of(form) | faults, []
        for problem in self.problems:
            try:
                problems.append(problem.read())
            except InputError as error:
                faults |= error.errors
        refuse(faults)
        settings = form.data | {n: form[n].data or getattr(self.stored, n) for n in CHOICES}
        slug = self.stored.slug or form.slug.data
        settings["slug"] = slug or slug_from(form.title.data, "assignment", taken_slugs)
        settings["released"] = self.stored.released
        return AssignmentDraft(**settings, section_dates=section_dates, problems=problems)

    def merge(self, seen: State) -> None:
        """Show what is stored now, with the changes that were typed since `seen` on top."""
        typed = self.read()
        mine = typed.state

        def with_my_changes(stored: Draft, draft: Draft, prefix: str = "") -> Draft:
            names = (field.name for field in fields(draft))
            changed = (n for n in names if mine.get(prefix + n) != seen.get(prefix + n))
            return replace(stored, **{name: getattr(draft, name) for name in changed})

        def was_seen(slug: str) -> bool:
            return f"problems.{slug}.slug" in seen

        # A problem that was removed here stays removed.
        problems = {
            each.slug: each
            for each in self.stored.problems
            if each.slug in mine["problems"] or not was_seen(each.slug)
        }
        for problem in typed.problems:
            slug, prefix = problem.slug, f"problems.{problem.slug}."
            if not was_seen(slug):
                free = slug_from(slug, "problem", problems) if slug in problems else slug
                problems[free] = replace(problem, slug=free)
            elif slug in problems:
                problems[slug] = with_my_changes(problems[slug], problem, prefix)
            elif any(mine[name] != seen.get(name) for name in mine if name.startswith(prefix)):
                problems[slug] = problem
        is_rearranged = mine["problems"] != seen.get("problems")
        order = dict.fromkeys([*(mine["problems"] if is_rearranged else ()), *problems])
        in_order = [problems[slug] for slug in order if slug in problems]
        dates = merged_dates(self.stored.section_dates, typed.section_dates, mine, seen)
        merged = with_my_changes(self.stored, typed)
        self.fill(replace(merged, section_dates=dates, problems=in_order))

    def located(self, errors: Mapping[str, Message]) -> dict[str, Message]:
        """Rename errors to this form's fields, such as `problems.0.config.x` to `p1.config.x`."""
        found = {}
        for name, cause in errors.items():
            match name.split(".", 2):
                case ["problems", index, setting]:
                    problem = self.problems[int(index)]
                    if setting == "variant" and problem.value("seed"):
                        setting = "seed"
                    found[problem.name(setting)] = cause
                case _:
                    found[name] = cause
        return found

    def add(self, exercise: str) -> None:
        if plugin := self.catalogue.find(exercise):
            taken = {*self._saved, *(problem.value("slug") for problem in self.problems)}
            slug = slug_from(plugin.id, "problem", taken)
            variant = PER_STUDENT if can_vary(plugin) else DEFAULT_VARIANT
            self._append(
                ProblemDraft(slug=slug, exercise=plugin.id, points=_USUAL_POINTS, variant=variant)
            )

    @property
    def _saved(self) -> dict[str, ProblemDraft]:
        return {problem.slug: problem for problem in self.stored.problems}

    def _problem(self, key: str) -> ProblemForm:
        exercise = self.values.get(f"{key}.exercise", "")
        saved = self._saved.get(self.values.get(f"{key}.slug", ""))
        same = saved if saved and saved.exercise == exercise else None
        own = self.assigned[same.slug].own if same else self.catalogue.own.get(exercise)
        return ProblemForm(key, self.values, find_plugin(self.catalogue.site, exercise, own), same)

    def _append(self, problem: ProblemDraft) -> None:
        key = next(f"p{n}" for n in count(1) if f"p{n}.exercise" not in self.values)
        self.values.update(list(problem_values(key, problem)))
        saved = self._saved.get(problem.slug)
        if isinstance(problem.ask, list) and not (saved and saved.ask == problem.ask):
            self.values.setlist(f"{key}.ask", problem.ask)


Save = Callable[[AssignmentForm, Action], AssignmentView]


def new_assignment(ctx: CourseContext) -> ResponseReturnValue:
    def create(form: AssignmentForm, _: Action) -> AssignmentView:
        draft = form.read({view.policy.slug for view in ctx.assignments()})
        return assignments.create_assignment(ctx.site, ctx.caller, ctx.course, draft, strict=True)

    return _serve(ctx, None, create)


def edit_assignment(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    def change(form: AssignmentForm, action: Action) -> AssignmentView:
        return assignments.change_assignment(
            ctx.site,
            ctx.caller,
            ctx.course,
            assignment,
            vars(form.read()),
            action.reason.data,
            expected=action.expected,
            strict=True,
        )

    try:
        return _serve(ctx, ctx.assignment(assignment), change)
    except NotFound:
        if request.method != "POST":
            raise
    return _offer_as_new(ctx, assignment)


def _offer_as_new(ctx: CourseContext, slug: str) -> ResponseReturnValue:
    """Offer to save the form as a new assignment, since its own has been deleted meanwhile."""
    deleted = Message(
        "This assignment was deleted after you opened the page. Save again to create it anew."
    )

    def refuse(form: AssignmentForm, _: Action) -> AssignmentView:
        raise Conflict(deleted)

    if not Action.read().save.data:
        flash(deleted, "danger")
    return _serve(ctx, None, refuse, slug)


def delete_assignment(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    site, caller, expected = ctx.site, ctx.caller, EditForm.read().expected
    try:
        assignments.delete_assignment(site, caller, ctx.course, assignment, expected=expected)
    except Outdated:
        kept = Message("Nothing was deleted, because this was changed after you opened the page.")
        flash(kept, "danger")
        return redirect(url_for(".edit_assignment"), 303)
    return done(Message("The assignment is deleted."), ".home")


def _serve(
    ctx: CourseContext, view: AssignmentView | None, save: Save, slug: str = ""
) -> ResponseReturnValue:
    """Show the form or act on it. Every button except Save shows it again.

    `slug` is the one to suggest for a new assignment.
    """
    stored = view.draft if view and view.draft else _BLANK
    assigned = assigned_problems(view) if view else {}
    form = AssignmentForm(ctx.catalogue(), ctx.form_zone, stored, assigned, Values(request.form))
    action = Action.read()
    if request.method == "POST":
        form.values.setdefault("slug", slug)
        form.apply(action)
    else:
        form.fill(stored)
        form.add(request.args.get("exercise", ""))
    with kept_errors() as errors:
        if action.save.data:
            return _saved(ctx, save(form, action))
    if errors.changes is not None:
        form.merge(action.seen.data)
    located = form.located(errors)
    errors.clear()
    errors.update(located)
    # The form's own values stand in for what was posted, since a button may have changed them.
    errors.untouched = request.form.keys() - {"reason"}
    topics = groupby(form.catalogue, lambda plugin: plugin.topic)
    return ctx.page(
        "assignment_form.html",
        errors,
        view=view,
        values=form.values,
        sections=date_rows(form.values, ctx.sections()),
        problems=[(problem, problem.sample(ctx.site)) for problem in form.problems],
        topics=[(topic_title(topic), list(plugins)) for topic, plugins in topics],
    )


def _saved(ctx: CourseContext, view: AssignmentView) -> ResponseReturnValue:
    """Redirect after a save: back to the form if there are warnings, so that they can be fixed."""
    stays = view.warnings or not ctx.access.may(Right.VIEW_WORK)
    onward = ".papers" if view.policy.on_paper else ".insight"
    endpoint = ".edit_assignment" if stays else onward
    return done(Message("The assignment is saved."), endpoint, assignment=view.policy.slug)
