"""Every student's grades, on a page and as files."""

from functools import partial

from flask import request
from flask.typing import ResponseReturnValue

from grader.services.base.paging import MAX_LIMIT, Paging, every_item
from grader.services.grades.gradebook import export_gradebook
from grader.services.grades.gradebook import gradebook as gradebook_page
from grader.web.downloads import download
from grader.web.instructor.staff import Staff, searched


def gradebook(staff: Staff) -> ResponseReturnValue:
    views = staff.assignments()
    fetch = partial(gradebook_page, staff.site, staff.caller, staff.course)
    rows = {row.student: row for row in every_item(fetch)}
    found = [rows[student] for student in searched(rows)]
    page = Paging(request.args.get("cursor"), MAX_LIMIT).page_of_list(found)
    return staff.page("gradebook.html", views=views, page=page)


def export_grades(staff: Staff) -> ResponseReturnValue:
    format = request.args.get("format", "plain")
    lines = export_gradebook(staff.site, staff.caller, staff.course, format)
    return download(f"{staff.course}-gradebook-{format}.csv", lines)
