"""A link, sign-in or token ends with whatever issued it, and does not come back."""

import re

import pytest
from sqlalchemy import select

from grader.services.base.rights import OPERATOR, Caller
from grader.services.people.accounts import find_account
from grader.services.people.invitations import invite_member
from grader.services.people.links import issue_sign_in_link
from grader.services.people.resets import invite_staff, reset_account
from grader.storage.tables import enrolments
from tests.support.school import COURSE, Client
from tests.support.visitor import Visitor, hidden_fields

ROSTER = f"{COURSE}/roster"


def invitation(classroom, issuer, username, role="student"):
    classroom.prof.put(f"{ROSTER}/{username}", {"role": role})
    caller = find_account(classroom.site, issuer)
    return invite_member(classroom.site, caller, "nn", username).url("")


def sign_in_link(client, username="ada"):
    return client.post(f"{COURSE}/sign-in-links", {"username": username})["url"]


def entered(client, username="ada"):
    visitor = Visitor(client.app)
    visitor.get(sign_in_link(client, username))
    assert visitor.name == username
    return visitor


def works(app, link):
    return Visitor(app).get(link).status_code != 404


@pytest.mark.parametrize("loss", ["drop", "demotion"])
def test_what_an_instructor_issued_ends_with_her_place(app, classroom, prof, loss):
    eve = classroom.member("eve", "instructor")
    back_door = invitation(classroom, "eve", "spare", "instructor")
    kept = invitation(classroom, "prof", "cy")
    lms = Client(
        app, eve.post(f"{COURSE}/tokens", {"name": "Her LMS", "scopes": ["grades"]})["token"]
    )
    herself, as_prof = entered(eve, "eve"), entered(eve, "prof")
    classroom.prof.put(f"{ROSTER}/di", {})
    page = as_prof.post("/teach/nn/roster/link", {"username": "di"}).text
    second_hand = re.search(r"/join/[\w-]+", page)[0]
    warning = prof.get("/teach/nn/roster/member?username=eve").text
    assert ("Her LMS" in warning, "Unused invitations: 2" in warning) == (True, True)

    if loss == "drop":
        classroom.prof.delete(f"{ROSTER}/eve")
    else:
        classroom.prof.put(f"{ROSTER}/eve", {"role": "ta"})
    classroom.prof.put(f"{ROSTER}/eve", {"role": "instructor"})
    assert [works(app, link) for link in (back_door, second_hand, kept)] == [False, False, True]
    assert (herself.name, as_prof.name) == (None, None)
    lms.get("/me", 401)

    assert "no invitation that still works: 2" in prof.get("/teach/nn/roster").text
    again = prof.post("/teach/nn/roster/invitations", {"kind": "missing"}).text
    assert [line.split(",")[0] for line in again.splitlines()[1:]] == ["spare", "di"]
    assert works(app, kept)


def test_the_same_holds_for_an_instructor_with_no_account(app, site, classroom):
    classroom.prof.put(f"{ROSTER}/eve", {"role": "instructor"})
    classroom.prof.put(f"{ROSTER}/di", {})
    with site.database.read() as connection:
        row = connection.execute(select(enrolments).where(enrolments.c.username == "eve")).one()
    launched = Caller("eve", None, course_id=row.course_id, enrolment_id=row.id)
    as_prof = Visitor(app)
    as_prof.get(issue_sign_in_link(site, launched, "nn", "prof").url(""))
    page = as_prof.post("/teach/nn/roster/link", {"username": "di"}).text
    second_hand = re.search(r"/join/[\w-]+", page)[0]
    assert works(app, second_hand)
    classroom.prof.delete(f"{ROSTER}/eve")
    assert (as_prof.name, works(app, second_hand)) == (None, False)


def test_a_dropped_student_s_links_and_sign_ins_do_not_come_back(app, classroom):
    ada, link = entered(classroom.prof), sign_in_link(classroom.prof)
    classroom.prof.delete(f"{ROSTER}/ada")
    classroom.prof.put(f"{ROSTER}/ada", {})
    assert (ada.name, works(app, link)) == (None, False)


def test_what_a_token_issued_ends_with_it(app, classroom):
    parent = classroom.prof.post("/tokens")
    child = Client(app, parent["token"]).post(
        f"{COURSE}/tokens", {"name": "LMS", "scopes": ["sign-in"]}
    )
    lms = Client(app, child["token"])
    ada, link, other = entered(lms), sign_in_link(lms), entered(classroom.prof, "bob")
    ending = classroom.prof.get("/tokens")["items"][0]["ending"]
    assert ending == {"invitations": 0, "links": 1, "sign_ins": 1, "tokens": ["LMS"]}
    classroom.prof.delete(f"/tokens/{parent['id']}")
    lms.get("/me", 401)
    assert (ada.name, works(app, link), other.name) == (None, False, "bob")


def test_a_disabled_account_has_no_way_in_until_it_is_enabled(app, site, classroom):
    admin, ada = classroom.account("admin", "admin"), Visitor(app).sign_in_as(site, "ada")
    confined = entered(classroom.prof)
    admin.patch("/accounts/ada?dry_run=true", {"disabled": True})
    assert ada.name == "ada"
    admin.patch("/accounts/ada", {"disabled": True})
    assert (ada.name, confined.name) == (None, None)
    assert ada.log_in("ada").status_code == 403
    assert confined.get(sign_in_link(classroom.prof)).status_code == 403
    admin.patch("/accounts/ada", {"disabled": False})
    classroom.ada.get("/me", 401)
    assert ada.log_in("ada").status_code == 303
    admin.patch("/accounts/ada", {"end_access": True})
    assert ada.name is None
    admin.patch("/accounts/admin", {"disabled": True}, 409)
    admin.patch("/accounts/ada", {"role": "king"}, 422)


def test_what_an_administrator_issued_ends_with_that_role(app, site, classroom):
    admin, old = classroom.account("admin", "admin"), classroom.account("old", "admin")
    link = invite_staff(site, find_account(site, "old"), "friend", "admin").url("")
    lms = Client(app, old.post(f"{COURSE}/tokens", {"scopes": ["grades"]})["token"])
    for role in ("instructor", "admin"):
        admin.patch("/accounts/old", {"role": role})
        assert old.get("/me")["role"] == role
    assert not works(app, link)
    lms.get("/me", 401)


def test_a_reset_ends_every_other_way_in(app, site, classroom, prof):
    confined, link = (
        entered(classroom.account("admin", "admin"), "prof"),
        invitation(classroom, "prof", "cy"),
    )
    reset, owner = reset_account(site, OPERATOR, "prof").url(""), Visitor(app)
    assert "Unused invitations: 1" in owner.get(reset).text
    owner.choose_password(reset, "a brand new password")
    assert (prof.name, confined.name, owner.name, works(app, link)) == (None, None, "prof", False)
    classroom.prof.get("/me", 401)


def test_a_first_password_leaves_the_operator_s_token(app, site, classroom):
    Visitor(app).choose_password(reset_account(site, OPERATOR, "prof").url(""))
    classroom.prof.get("/me")


def test_any_of_one_s_names_signs_in_and_joining_is_logged(app, classroom):
    classroom.invited("Åsa")
    asa = Visitor(app)
    asa.log_in("åsa")
    classroom.prof.post("/courses", {"slug": "ml", "title": "ML"})
    classroom.prof.put("/courses/ml/roster/s1001", {})
    asa.post(invite_member(classroom.site, OPERATOR, "ml", "s1001").url("") + "/accept")
    for name in ("ÅSA", "NN/åsa", "S1001"):
        assert Visitor(app).log_in(name).status_code == 303
    for course in ("nn", "ml"):
        entry = classroom.prof.get(f"/courses/{course}/audit-log")["items"][0]
        assert (entry["action"], entry["actor"]) == ("member.joined", "nn/Åsa")


def language_of(visitor):
    return re.search('<html lang="(.*?)"', visitor.get("/no-such-page").text)[1]


def test_the_language_of_an_invitation_stays_with_that_person(app, classroom):
    shared, laptop = Visitor(app), Visitor(app)
    for name, language in (("cy", "zh-Hant"), ("di", None), ("ed", "zh-Hans")):
        link = invitation(classroom, "prof", name)
        if language:
            shared.post(
                "/language", hidden_fields(shared.get(link), "/language") | {"language": language}
            )
        shared.choose_password(link)
        assert language_of(shared) == (language or "en")
    shared.post("/logout")
    assert language_of(shared) == "en"
    for name, language in (("cy", "zh-Hant"), ("di", "en"), ("ed", "zh-Hans")):
        laptop.log_in(name)
        assert language_of(laptop) == language


def test_only_an_administrator_opens_a_person_s_pages(app, site, classroom, prof):
    root = Visitor(app).sign_in_as(site, "root", "admin")
    ada = f"/people/user:{find_account(site, 'ada').user_id}"
    for path in (ada, f"{ada}/export", f"{ada}/erase"):
        assert [who.get(path).status_code for who in (root, prof)] == [200, 403]
    assert prof.post(ada, {"disable": ""}).status_code == 403
    assert prof.post(f"{ada}/erase", {"confirmation": "ada"}).status_code == 403
    assert root.get("/people/user:999").status_code == 404
    classroom.ada.get("/me")
