"""Someone who came by a sign-in link or from an LMS has one course, and nothing else."""

import pytest

from grader.services.attempts.search import Filters
from grader.services.base.refusals import Forbidden, NotFound
from grader.services.base.rights import OPERATOR, Caller
from grader.services.coursework.attempt_log import list_attempts, view_attempt
from grader.services.coursework.enrolling import set_member
from grader.services.coursework.practice import practise
from grader.services.coursework.submitting import submit
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.people.accounts import find_account
from grader.services.people.courses import list_courses, open_course
from grader.services.people.roster import Person, drop_member
from grader.services.people.tokens import issue_token
from tests.support.school import RIGHT


def enter(site, username):
    member = set_member(site, OPERATOR, "nn", Person(username))
    course = open_course(site, OPERATOR, "nn").course
    return Caller(username, member.user_id, course_id=course.id, enrolment_id=member.id)


def test_an_enrolment_without_an_account_submits_and_practises_until_dropped(classroom, site):
    classroom.assign()
    cy = enter(site, "cy")
    graded = submit(site, cy, ProblemAddress("nn", "hw", "p"), RIGHT).attempt
    practice = practise(site, cy, "mlp-forward", RIGHT).attempt
    assert list_attempts(site, cy, Filters()).items == (practice, graded)
    assert classroom.grade("cy") == 12
    drop_member(site, OPERATOR, "nn", "cy")
    with pytest.raises(Forbidden):
        practise(site, cy, "mlp-forward", RIGHT)


def test_a_way_into_one_course_opens_nothing_else_of_the_account(classroom, site):
    account = classroom.account("ada", "admin")
    account.post("/courses", {"slug": "other", "title": "Other"})
    private = account.practise(RIGHT)
    ada = enter(site, "ada")
    assert ada.user_id == find_account(site, "ada").user_id
    assert [(access.course.slug, access.role) for access in list_courses(site, ada)] == [
        ("nn", "student")
    ]
    with pytest.raises(NotFound):
        view_attempt(site, ada, private["id"])
    with pytest.raises(Forbidden):
        issue_token(site, ada)
