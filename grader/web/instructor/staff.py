"""A member of staff at a page of one course."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

from flask import current_app, has_request_context, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.assignments.viewing import AssignmentView, list_assignments, view_assignment
from grader.services.courses import open_course
from grader.services.paging import every_item
from grader.services.rights import Access, Right
from grader.services.roster.members import list_members
from grader.services.roster.model import Member
from grader.web.instructor.fields import json_text, local_text, number_text
from grader.web.pages import Pages, Visit, flash
from grader.web.pages.forms import FormErrors
from grader.web.pages.routes import View


@dataclass(frozen=True)
class Staff(Visit):
    """The first argument of a course's views."""

    access: Access

    @property
    def course(self) -> str:
        return self.access.course.slug

    @property
    def zone(self) -> str:
        return self.access.course.timezone

    def assignment(self, slug: str) -> AssignmentView:
        return view_assignment(self.site, self.caller, self.course, slug)

    def assignments(self) -> list[AssignmentView]:
        return list_assignments(self.site, self.caller, self.course)

    def members(self, dropped: bool = False) -> dict[str, Member]:
        fetch = partial(list_members, self.site, self.caller, self.course, dropped=dropped)
        return {member.username: member for member in every_item(fetch)}

    def page(
        self, template: str, errors: FormErrors | None = None, **context: object
    ) -> ResponseReturnValue:
        errors = errors or FormErrors()
        context |= {"access": self.access, "zone": self.zone, "catalogue": self.site.catalogue}
        return render_template(f"instructor/{template}", errors=errors, **context), errors.status


class StaffPages(Pages):
    """In a link to one of these pages, the course and assignment default to the present ones."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.blueprint.url_defaults(_stay_in_place)
        for write in (json_text, local_text, number_text):
            self.blueprint.add_app_template_filter(write)
        self.blueprint.add_app_template_global(Right)

    def add_to_course(
        self, methods: str, rule: str, right: Right, view: View, max_bytes: int | None = None
    ) -> None:
        @wraps(view)
        def serve(visit: Visit, course: str, **path: object) -> ResponseReturnValue:
            access = open_course(visit.site, visit.caller, course, right)
            return view(Staff(visit.site, visit.caller, access), **path)

        self.add(methods, f"/teach/<course>{rule}", max_bytes=max_bytes)(serve)


def done(message: Message, endpoint: str, **values: Any) -> ResponseReturnValue:
    flash(message)
    return redirect(url_for(endpoint, **values), 303)


def searched(members: Iterable[Member]) -> list[Member]:
    """Those who match the page's search box."""
    wanted = request.args.get("search", "").strip().casefold()
    return [
        member
        for member in members
        for details in [(member.username, member.name, member.email, member.student_number)]
        if any(wanted in detail.casefold() for detail in details if detail)
    ]


def _stay_in_place(endpoint: str, values: dict[str, Any]) -> None:
    here = (request.view_args or {}) if has_request_context() else {}
    for name in here.keys() & {"course", "assignment"}:
        if current_app.url_map.is_endpoint_expecting(endpoint, name):
            values.setdefault(name, here[name])
