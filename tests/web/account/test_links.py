"""One-time links, and the rule that one from a course's staff opens that course alone."""

import html
import re
from functools import partial

import pytest
from click.testing import CliRunner

from grader.cli.main import main
from grader.services.base.refusals import Conflict, Forbidden, NotFound
from grader.services.base.rights import OPERATOR, SiteRole
from grader.services.base.site import system_clock
from grader.services.coursework.ownership import detach_account
from grader.services.people.accounts import ensure_account, find_account
from grader.services.people.invitations import invite_member, invite_members
from grader.services.people.resets import issue_setup_link, reset_account, reset_member
from grader.services.people.tokens import authenticate, issue_token
from tests.support.databases import on_sqlite
from tests.support.school import Client
from tests.support.server import variables_for
from tests.support.visitor import Visitor, hidden_fields


class Course:
    """Its roster holds the student number 1001."""

    def __init__(self, school, slug):
        self.site, self.app, self.slug = school.site, school.app, slug
        self.api = school.account(f"prof-{slug}", "instructor")
        self.prof = find_account(self.site, f"prof-{slug}")
        self.api.post("/courses", {"slug": slug, "title": f"Course {slug}", "timezone": "UTC"})
        self.enrol("1001")

    def enrol(self, username, role="student"):
        self.api.put(f"/courses/{self.slug}/roster/{username}", {"role": role})

    def invite(self, username="1001"):
        return invite_member(self.site, self.prof, self.slug, username).url("")

    def reset(self, username="1001"):
        return reset_member(self.site, self.prof, self.slug, username).url("")

    def detach(self, username, account):
        return detach_account(self.site, self.prof, self.slug, username, account).invitation

    def join(self, *password):
        student = Visitor(self.app)
        assert student.choose_password(self.invite(), *password).status_code == 303
        return student


@pytest.fixture
def nn(school):
    return Course(school, "nn")


@pytest.fixture
def ml(school):
    return Course(school, "ml")


def opens(visitor):
    return [slug for slug in ("nn", "ml") if visitor.get(f"/courses/{slug}").status_code == 200]


def test_the_setup_link_makes_one_administrator(app, site):
    first, second = (issue_setup_link(site).url("") for _ in range(2))
    root = Visitor(app)
    assert "no administrator yet" in root.get("/login").text
    assert root.choose_password(first, "short", username="root").status_code == 422
    assert root.choose_password(first, username="root").status_code == 303
    assert root.get("/people").status_code == 200
    for link in (first, second):
        assert Visitor(app).choose_password(link, username="late").status_code == 404
    assert issue_setup_link(site) is None


def test_an_administrator_with_only_a_token_can_claim_the_setup_link(app, site):
    ensure_account(site, "root", SiteRole.ADMIN)
    ensure_account(site, "ada")
    link = issue_setup_link(site).url("")
    assert Visitor(app).choose_password(link, username="ada").status_code == 422
    assert Visitor(app).choose_password(link, username="root").status_code == 303


def test_an_invitation_outlives_a_scanner_and_a_slip_and_works_once(app, nn):
    stale, link, student = nn.invite(), nn.invite(), Visitor(app)
    assert [student.get(url).status_code for url in (stale, link, link)] == [404, 200, 200]
    assert student.choose_password(link, password_again="something else").status_code == 422
    assert student.choose_password(link).status_code == 303
    assert opens(student) == ["nn"]
    assert Visitor(app).choose_password(link).status_code == 404
    assert Visitor(app).log_in("1001").status_code == 303
    with pytest.raises(Conflict):
        nn.invite()


def test_a_link_dies_with_age_a_drop_or_a_new_role(app, nn, clock):
    for name in ("dropped", "promoted"):
        nn.enrol(name)
    links = {link.username: link.url("") for link in invite_members(nn.site, nn.prof, "nn")}
    assert sorted(links) == ["1001", "dropped", "promoted"]
    nn.api.delete("/courses/nn/roster/dropped")
    nn.enrol("promoted", "instructor")
    assert [name for name, url in links.items() if Visitor(app).get(url).status_code == 200] == [
        "1001"
    ]
    clock.advance(days=30)
    assert Visitor(app).get(links["1001"]).status_code == 404


def test_the_same_number_in_two_courses_stays_two_people(app, nn, ml):
    nn.join("the first password")
    ml.join("the second password")
    for password, courses in [("the first password", ["nn"]), ("the second password", ["ml"])]:
        student = Visitor(app)
        student.log_in("1001", password)
        assert opens(student) == courses


def test_namesakes_with_one_password_must_give_their_full_name(app, nn, ml):
    nn.join()
    ml.join()
    student = Visitor(app)
    assert "nn/1001, ml/1001" in student.log_in("1001").text
    student.log_in("ml/1001")
    assert opens(student) == ["ml"]


def test_an_invitation_cannot_take_a_name_that_the_operator_gives_later(site, nn, ml):
    early = nn.join()
    ensure_account(site, "1001", SiteRole.ADMIN)
    assert opens(early) == ["nn"]
    assert early.get("/people").status_code == 403


def test_an_account_joins_a_second_course_through_its_own_sign_in(app, nn, ml):
    student, link = nn.join(), ml.invite()
    assert Visitor(app).post(f"{link}/accept").status_code == 401
    assert student.post(f"{link}/accept").status_code == 303
    assert opens(student) == ["nn", "ml"]
    nn.enrol("1002")
    assert student.post(f"{nn.invite('1002')}/accept").status_code == 409


def test_a_reset_ends_the_sign_ins_and_tokens_of_whoever_held_the_account(app, site, nn):
    before, after = nn.join(), Visitor(app)
    token = issue_token(site, find_account(site, "nn/1001")).secret
    link = nn.reset()
    assert after.get(link).status_code == 200
    assert before.name == "nn/1001"
    assert after.choose_password(link, "a brand new password").status_code == 303
    assert (before.name, after.name) == (None, "nn/1001")
    assert Client(app, token).send("GET", "/me").status_code == 401
    assert Visitor(app).get(link).status_code == 404


def test_staff_cannot_reset_an_account_that_reaches_beyond_their_course(app, site, nn, ml):
    student, early = nn.join(), nn.reset()
    student.post(f"{ml.invite()}/accept")
    assert Visitor(app).choose_password(early).status_code == 404
    ml.api.delete("/courses/ml/roster/1001")
    ensure_account(site, "vouched")
    for name in ("vouched", "prof-ml"):
        nn.enrol(name)
    for name in ("1001", "vouched", "prof-ml"):
        with pytest.raises(Forbidden):
            nn.reset(name)
    assert Visitor(app).get(reset_account(site, OPERATOR, "nn/1001").url("")).status_code == 200


def test_an_account_that_used_the_wrong_invitation_is_detached_once(app, site, nn, ml):
    stranger = ml.join()
    stranger.post(f"{nn.invite()}/accept")
    assert opens(stranger) == ["nn", "ml"]
    prof = Visitor(app).sign_in_as(site, "prof-nn", "instructor")
    page = prof.get("/teach/nn/roster/member?username=1001").text
    question = prof.get(html.unescape(re.search(r'href="(.*?/detach.*?)"', page)[1]))
    form = hidden_fields(question, "/teach/nn/roster/detach") | {"form_id": ""}
    assert opens(stranger) == ["nn", "ml"]
    page = prof.post("/teach/nn/roster/detach", form).text
    assert opens(stranger) == ["ml"]
    rightful = Visitor(app)
    rightful.choose_password(re.search(r"/join/[\w-]+", page)[0])
    for account in (form["account"], "", "9" * 30):
        assert prof.post("/teach/nn/roster/detach", form | {"account": account}).status_code == 409
    assert opens(rightful) == ["nn"]
    assert prof.get("/teach/nn/audit-log").text.count("Detached an account") == 1


def test_detaching_closes_the_other_ways_into_the_place(app, nn):
    nn.join()
    used, spare = (
        nn.api.post("/courses/nn/sign-in-links", {"username": "1001"})["url"] for _ in range(2)
    )
    stranger = Visitor(app)
    stranger.get(used)
    assert opens(stranger) == ["nn"]
    nn.detach("1001", account="nn/1001")
    assert opens(stranger) == []
    assert stranger.get(spare).status_code == 404


def test_the_operators_account_takes_a_detached_place_and_keeps_it(app, site, nn):
    stranger, vouched = nn.join(), Visitor(app).sign_in_as(site, "1001", "student")
    assert nn.detach("1001", account="nn/1001") is None
    for username, cause in [("1001", "operator's account"), ("prof-nn", "your own")]:
        with pytest.raises(Conflict, match=cause):
            nn.detach(username, account=username)
    assert (opens(stranger), opens(vouched)) == ([], ["nn"])


def test_only_the_courses_instructors_issue_links(site, nn, ml):
    nn.enrol("helper", "ta")
    for issue in (invite_member, reset_member, partial(detach_account, account="nn/1001")):
        with pytest.raises(Forbidden):
            issue(site, ensure_account(site, "helper"), "nn", "1001")
        with pytest.raises(NotFound):
            issue(site, ml.prof, "nn", "1001")
    with pytest.raises(Forbidden):
        reset_account(site, nn.prof, "helper")


def test_a_sign_in_link_opens_one_course_once_and_never_the_account(app, site, nn, ml, clock):
    ensure_account(site, "1001", SiteRole.ADMIN)
    link, late = (
        nn.api.post("/courses/nn/sign-in-links", {"username": "1001"})["url"] for _ in range(2)
    )
    student = Visitor(app)
    student.client.head(link)
    assert student.get(link).location == "/"
    assert opens(student) == ["nn"]
    assert [student.get(path).status_code for path in ("/account", "/people")] == [403, 403]
    assert student.post("/account", {"name": "mine"}).status_code == 403
    assert Visitor(app).get(link).status_code == 404
    clock.advance(minutes=10)
    assert Visitor(app).get(late).status_code == 404
    nn.api.delete("/courses/nn/roster/1001")
    assert student.name is None


def test_an_integration_needs_the_scope_and_cannot_sign_in_as_staff(classroom, site):
    path, lms = "/courses/nn/sign-in-links", classroom.integration("sign-in")
    classroom.integration("roster").post(path, {"username": "ada"}, expect=403)
    classroom.ada.post(path, {"username": "bob"}, expect=403)
    for username, status in [("ada", 201), ("prof", 403), ("ta", 403), ("eve", 404), ("\0", 422)]:
        lms.post(path, {"username": username}, expect=status)
    with pytest.raises(Forbidden):
        reset_member(site, authenticate(site, lms.token), "nn", "ada")


@on_sqlite
def test_the_operator_gets_a_lost_administrator_back_in(app, site, clock):
    clock.now = system_clock()
    lost = Visitor(app).sign_in_as(site, "root", "admin")
    done = CliRunner().invoke(main, ["reset-link", "root"], env=variables_for(site.settings))
    found = Visitor(app)
    found.choose_password(done.stdout.strip().removeprefix("http://127.0.0.1:8000"))
    assert (lost.name, found.name) == (None, "root")
