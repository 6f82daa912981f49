"""The pages of a course's staff, each with the right that opens it."""

from grader.services.base.rights import Right
from grader.web.instructor import (
    assignments,
    attempts,
    copies,
    courses,
    editor,
    exercises,
    extra_time,
    grades,
    insight,
    paper_entry,
    papers,
    questions,
    regrades,
    roster,
    second_looks,
    written,
)
from grader.web.instructor.context import CoursePages
from grader.web.pages.routes import View

_ONE = "/assignments/<assignment>"
_EXERCISE = "/exercises/<exercise>"

_pages = CoursePages("teach")
_pages.blueprint.add_app_template_global(second_looks.open_second_looks)
_pages.add("GET POST", "/teach/new")(courses.new_course)
_pages.add_to_course(
    "GET POST",
    "/roster/upload",
    Right.EDIT_ROSTER,
    roster.upload,
    roster.LARGEST_FORM,
)

_view: View
for _methods, _rule, _right, _view in (
    ("GET POST", "/new-exercise", Right.EDIT_ASSIGNMENTS, editor.new_exercise),
    ("GET POST", _EXERCISE, Right.VIEW_ASSIGNMENTS, editor.edit_exercise),
    ("POST", "/exercise-upload", Right.EDIT_ASSIGNMENTS, editor.upload_exercise),
    ("POST", "/exercise-pictures", Right.EDIT_ASSIGNMENTS, editor.upload_pictures),
):
    _pages.add_to_course(_methods, _rule, _right, _view, editor.LARGEST_FORM)

for _methods, _rule, _right, _view in (
    ("GET", "", Right.VIEW_ASSIGNMENTS, courses.home),
    ("GET", "/roster", Right.VIEW_ROSTER, roster.roster),
    ("GET POST", "/roster/member", Right.EDIT_ROSTER, roster.member),
    ("POST", "/roster/drop", Right.EDIT_ROSTER, roster.drop),
    ("POST", "/roster/link", Right.ISSUE_SIGN_IN_LINKS, roster.link),
    ("GET POST", "/roster/merge", Right.MANAGE_COURSE, roster.merge),
    ("GET POST", "/roster/detach", Right.ISSUE_SIGN_IN_LINKS, roster.detach),
    ("POST", "/roster/invitations", Right.ISSUE_SIGN_IN_LINKS, roster.invitations),
    ("GET POST", "/extra-time", Right.GRANT_EXTENSIONS, extra_time.extra_time),
    ("GET", "/exercises", Right.VIEW_ASSIGNMENTS, exercises.exercises),
    ("POST", "/exercise-preview", Right.VIEW_ASSIGNMENTS, editor.preview_exercise),
    ("GET", f"{_EXERCISE}/file", Right.VIEW_ASSIGNMENTS, exercises.download_exercise),
    ("POST", f"{_EXERCISE}/practice", Right.EDIT_ASSIGNMENTS, exercises.exercise_practice),
    ("POST", f"{_EXERCISE}/copy", Right.EDIT_ASSIGNMENTS, exercises.copy_exercise),
    ("POST", f"{_EXERCISE}/delete", Right.EDIT_ASSIGNMENTS, exercises.delete_exercise),
    ("GET POST", "/new-assignment", Right.EDIT_ASSIGNMENTS, assignments.new_assignment),
    ("GET", _ONE, Right.VIEW_WORK, insight.insight),
    ("GET POST", f"{_ONE}/edit", Right.EDIT_ASSIGNMENTS, assignments.edit_assignment),
    ("GET POST", f"{_ONE}/copy", Right.EDIT_ASSIGNMENTS, copies.copy_assignment),
    ("POST", f"{_ONE}/delete", Right.EDIT_ASSIGNMENTS, assignments.delete_assignment),
    ("GET", f"{_ONE}/students", Right.VIEW_WORK, grades.standings),
    ("GET POST", f"{_ONE}/student", Right.VIEW_WORK, grades.standing),
    ("GET POST", f"{_ONE}/questions/<problem>", Right.EDIT_ASSIGNMENTS, questions.edit_questions),
    ("GET POST", f"{_ONE}/words", Right.VIEW_WORK, written.queues),
    ("GET", f"{_ONE}/words.csv", Right.VIEW_WORK, written.export_words),
    ("GET POST", f"{_ONE}/words/<int:answer_id>", Right.MARK_WORDS, written.mark_words),
    ("GET POST", f"{_ONE}/papers", Right.ENTER_PAPERS, papers.papers),
    ("GET POST", f"{_ONE}/print", Right.ENTER_PAPERS, papers.print_papers),
    ("POST", f"{_ONE}/release", Right.EDIT_ASSIGNMENTS, papers.release),
    ("POST", f"{_ONE}/discard", Right.EDIT_ASSIGNMENTS, papers.discard_papers),
    ("GET", f"{_ONE}/find", Right.ENTER_PAPERS, paper_entry.find_paper),
    ("GET POST", f"{_ONE}/papers/<code>", Right.ENTER_PAPERS, paper_entry.enter_paper),
    ("GET POST", f"{_ONE}/papers/<code>/writer", Right.ENTER_PAPERS, paper_entry.paper_writer),
    ("GET POST", f"{_ONE}/regrades", Right.CHANGE_GRADES, regrades.regrades),
    ("GET", f"{_ONE}/regrades/<int:job_id>", Right.CHANGE_GRADES, regrades.regrade),
    ("GET", "/attempts", Right.VIEW_WORK, attempts.log),
    ("GET", "/attempts.<any(csv, jsonl):format>", Right.VIEW_WORK, attempts.export_log),
    ("GET POST", "/attempts/<int:attempt_id>", Right.VIEW_WORK, attempts.attempt),
    ("GET", "/second-looks", Right.VIEW_WORK, second_looks.second_looks),
    ("GET", "/gradebook", Right.VIEW_WORK, grades.gradebook),
    ("GET", "/gradebook.csv", Right.VIEW_WORK, grades.export_grades),
    ("GET", "/audit-log", Right.MANAGE_COURSE, courses.audit_log),
    ("GET POST", "/settings", Right.MANAGE_COURSE, courses.settings),
    ("GET POST", "/copy", Right.MANAGE_COURSE, copies.copy_course),
    ("GET POST", "/tokens", Right.MANAGE_COURSE, courses.tokens),
    ("POST", "/tokens/<int:token_id>/revoke", Right.MANAGE_COURSE, courses.revoke_token),
):
    _pages.add_to_course(_methods, _rule, _right, _view)

blueprints = (_pages.blueprint,)
