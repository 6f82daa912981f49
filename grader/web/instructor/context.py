"""What the staff's pages share: the course that is open, and the check of rights to it."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial, wraps
from itertools import count
from typing import Any

from flask import current_app, has_request_context, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import AuthorError, InputError, Message
from grader.marking import Problem
from grader.plugins.statements import Wording
from grader.services.assignments.model import AssignedProblem
from grader.services.base.paging import every_item
from grader.services.base.refusals import SlugTaken
from grader.services.base.rights import Access, Right
from grader.services.base.site import Site
from grader.services.coursework.assignments import AssignmentView, list_assignments, view_assignment
from grader.services.coursework.worksheets import draw_worksheet, pose_worksheet
from grader.services.exercises import CourseCatalogue, course_catalogue
from grader.services.people.courses import list_courses, open_course, time_zones
from grader.services.people.roster import Member, list_members, members_named
from grader.services.people.sections import list_sections
from grader.web.context import current_site
from grader.web.pages import PageContext, Pages, current_caller, current_language, flash
from grader.web.pages.fields import Form, Text
from grader.web.pages.forms import FormErrors
from grader.web.pages.routes import View

_LONGEST_SLUG = 48


class _Zone(Form):
    zone = Text()


@dataclass(frozen=True)
class CourseContext(PageContext):
    """The first argument of every view under /teach/<course>."""

    access: Access

    @property
    def course(self) -> str:
        return self.access.course.slug

    @property
    def zone(self) -> str:
        return self.access.course.timezone

    @property
    def form_zone(self) -> str:
        """The zone that a form's times were typed in, even if the course's has changed since."""
        sent: str = _Zone.read().zone.data
        return sent if sent in time_zones() else self.zone

    def assignment(self, slug: str) -> AssignmentView:
        return view_assignment(self.site, self.caller, self.course, slug)

    def assignments(self) -> list[AssignmentView]:
        return list_assignments(self.site, self.caller, self.course)

    def catalogue(self) -> CourseCatalogue:
        return course_catalogue(self.site, self.access.course.id)

    @property
    def section(self) -> str | None:
        """The section that the page's address filters by."""
        return request.args.get("section") or None

    def copy_targets(self) -> list[tuple[str, str]]:
        """The courses that the caller may add to. A course and its copy may have one title."""
        return [
            (each.course.slug, f"{each.course.title} ({each.course.slug})")
            for each in list_courses(self.site, self.caller)
            if each.may(Right.EDIT_ASSIGNMENTS)
        ]

    def sections(self) -> list[str]:
        return [each.name for each in list_sections(self.site, self.caller, self.course)]

    @property
    def search(self) -> str:
        return request.args.get("search", "")

    def members(self, dropped: bool = False) -> dict[str, Member]:
        """The whole roster. A page that shows a few people asks `members_named` for them."""
        fetch = partial(list_members, self.site, self.caller, self.course, dropped=dropped)
        return {member.username: member for member in every_item(fetch)}

    def members_named(self, *usernames: str) -> dict[str, Member]:
        return members_named(self.site, self.caller, self.course, set(usernames))

    def page(
        self, template: str, errors: FormErrors | None = None, **context: object
    ) -> ResponseReturnValue:
        errors = FormErrors() if errors is None else errors
        context |= {"access": self.access, "zone": self.form_zone}
        return render_template(f"instructor/{template}", errors=errors, **context), errors.status


class CoursePages(Pages):
    """The staff's pages. In `url_for`, the course and assignment default to the current ones."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.blueprint.url_defaults(_stay_in_place)
        self.blueprint.add_app_template_global(Right)
        self.blueprint.before_request(self._refuse_before_reading)
        self._rights_to_upload: dict[str, Right] = {}

    def add_to_course(
        self, methods: str, rule: str, right: Right, view: View, max_bytes: int | None = None
    ) -> None:
        @wraps(view)
        def serve(ctx: PageContext, course: str, **path: object) -> ResponseReturnValue:
            access = open_course(ctx.site, ctx.caller, course, right)
            return view(CourseContext(ctx.site, ctx.caller, access), **path)

        self.add(methods, f"/teach/<course>{rule}", max_bytes=max_bytes)(serve)
        if max_bytes:
            self._rights_to_upload[f"{self.blueprint.name}.{view.__name__}"] = right

    def _refuse_before_reading(self) -> None:
        """Check the caller's rights before reading a large upload."""
        right = self._rights_to_upload.get(request.endpoint or "")
        is_chunked = "Transfer-Encoding" in request.headers
        may_be_large = is_chunked or (request.content_length or 0) > (
            request.max_content_length or 0
        )
        if right and may_be_large and request.view_args and (caller := current_caller()):
            open_course(current_site(), caller, request.view_args["course"], right)


def done(message: Message, endpoint: str, **values: Any) -> ResponseReturnValue:
    flash(message)
    return redirect(url_for(endpoint, **values), 303)


def zone_choices() -> list[tuple[str, str]]:
    return [(zone, zone.replace("_", " ")) for zone in sorted(time_zones())]


def slug_from(title: str, fallback: str, taken: Collection[str] = ()) -> str:
    latin = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "-", latin)[:_LONGEST_SLUG].strip("-")
    if not re.search("[a-z]", stem):
        stem = f"{fallback}-{stem}".strip("-")
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def with_free_slug(make: Callable[[str], object], chosen: str, title: str, fallback: str) -> str:
    """Make something under the chosen slug, or else under a free one that its title gives."""
    taken: set[str] = set()
    while True:
        slug = chosen or slug_from(title, fallback, taken)
        try:
            make(slug)
        except SlugTaken as conflict:
            if chosen:
                raise InputError({"slug": conflict.message}) from None
            taken.add(slug)
        else:
            return slug


def _stay_in_place(endpoint: str, values: dict[str, Any]) -> None:
    here = (request.view_args or {}) if has_request_context() else {}
    for name in here.keys() & {"course", "assignment"}:
        if current_app.url_map.is_endpoint_expecting(endpoint, name):
            values.setdefault(name, here[name])


@dataclass(frozen=True)
class Sample:
    problem: Problem
    wording: Wording


def assigned_problems(view: AssignmentView) -> dict[str, AssignedProblem]:
    return {p.slug: p for p in view.problems if isinstance(p, AssignedProblem)}


def sample_of(site: Site, assigned: AssignedProblem) -> Sample | None:
    """The problem on sample numbers, or None if its exercise is broken or gone."""
    try:
        posed = pose_worksheet(site, assigned, draw_worksheet(site, assigned, 0))
        return Sample(posed.problem, posed.plugin.wording(posed.problem, current_language()))
    except AuthorError:
        return None
