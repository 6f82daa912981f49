"""Every table. Only migrations create them; a test holds the two together."""

from grader.storage.columns import metadata
from grader.storage.tables.accounts import tokens, users
from grader.storage.tables.assignments import (
    MARKS_HIDDEN,
    assignments,
    problems,
    saved_answers,
    worksheets,
)
from grader.storage.tables.attempts import attempts, help_uses, idempotency_keys, marks
from grader.storage.tables.comments import comments, second_looks
from grader.storage.tables.courses import audit_entries, courses, enrolments
from grader.storage.tables.exercises import (
    exercise_versions,
    exercises,
    pictures,
    problem_versions,
)
from grader.storage.tables.grades import DECISIONS, grade_changes, standings
from grader.storage.tables.lms import (
    lti_courses,
    lti_keys,
    lti_links,
    lti_members,
    lti_platforms,
    lti_scores,
    lti_tickets,
)
from grader.storage.tables.papers import paper_entries, paper_sheets, papers, sittings
from grader.storage.tables.signin import credentials, links, sign_ins
from grader.storage.tables.site import (
    jobs,
    rate_windows,
    regrade_findings,
    sent_forms,
    site_secrets,
)
from grader.storage.tables.written import written_answers

__all__ = [
    "DECISIONS",
    "MARKS_HIDDEN",
    "assignments",
    "attempts",
    "audit_entries",
    "comments",
    "courses",
    "credentials",
    "enrolments",
    "exercise_versions",
    "exercises",
    "grade_changes",
    "help_uses",
    "idempotency_keys",
    "jobs",
    "links",
    "lti_courses",
    "lti_keys",
    "lti_links",
    "lti_members",
    "lti_platforms",
    "lti_scores",
    "lti_tickets",
    "marks",
    "metadata",
    "paper_entries",
    "paper_sheets",
    "papers",
    "pictures",
    "problem_versions",
    "problems",
    "rate_windows",
    "regrade_findings",
    "saved_answers",
    "second_looks",
    "sent_forms",
    "sign_ins",
    "site_secrets",
    "sittings",
    "standings",
    "tokens",
    "users",
    "worksheets",
    "written_answers",
]
