"""A page that is out of date saves nothing, and a form asks about what is probably a slip."""

import html
import io
import re

import pytest

from grader.services.base.rights import OPERATOR
from grader.services.lms import platforms
from tests.support.databases import on_sqlite
from tests.support.forms import Form, send
from tests.support.school import ASSIGNMENT, COURSE, TEXTBOOK
from tests.support.visitor import Visitor

pytestmark = on_sqlite

NEW, HW = "/teach/nn/new-assignment", "/teach/nn/assignments/hw"
EDIT, ADA = f"{HW}/edit", f"{HW}/student?username=ada"
EXTENSION, STANDING = f"{ASSIGNMENT}/extensions/ada", f"{ASSIGNMENT}/standings/ada"
SAVE = {"save": ""}


def changes_on(page):
    alert = page.text.partition('role="alert"')[2].partition("</div>")[0]
    return [html.unescape(item) for item in re.findall("<li>(.*?)</li>", alert)]


def problems_of(classroom):
    return {each["slug"]: each for each in classroom.prof.get(ASSIGNMENT)["problems"]}


def test_an_older_edit_tab_undoes_nothing_and_keeps_what_was_typed(prof, classroom):
    classroom.assign(due="2090-01-10T23:59:59")
    old_tab = prof.get(EDIT)
    newer = {"due": "2090-01-17T23:59", "problems": [TEXTBOOK, TEXTBOOK | {"slug": "q"}]}
    stored = classroom.prof.patch(ASSIGNMENT, newer)

    typed = {"title": "Mine", "p1.points": "7", "p1.ask": ["y"], "p1.config.x[0]": "5"}
    # A button that only redraws the form must not make it look fresh.
    refused = send(prof, EDIT, send(prof, EDIT, old_tab, typed), SAVE | {"reason": "Why"})
    assert refused.status_code == 409
    assert classroom.prof.get(ASSIGNMENT) == stored
    assert changes_on(refused) == [
        "Due time: 2090-01-10 23:59 → 2090-01-17 23:59",
        "Problems: p → p, q",
    ]
    assert Form(refused).fields["reason"] == "Why"

    assert send(prof, EDIT, refused, SAVE).status_code == 303
    saved = classroom.prof.get(ASSIGNMENT)
    assert (saved["title"], saved["due"]) == ("Mine", stored["due"])
    p, q = saved["problems"]
    assert (p["points"], p["ask"], p["config"]) == (7, ["y"], {"x": [5, 1]})
    assert q == stored["problems"][1]


def test_problems_that_either_side_added_changed_or_removed_are_merged(prof, classroom):
    a, b, c, d = (TEXTBOOK | {"slug": slug} for slug in "abcd")
    classroom.assign(problems=[a, b, c, d])
    tab = send(prof, EDIT, prof.get(EDIT), {"exercise": "mlp-forward", "remove": "p1"})
    theirs = [a, b | {"points": 3}, TEXTBOOK | {"slug": "mlp-forward", "points": 1}]
    classroom.prof.patch(ASSIGNMENT, {"problems": theirs})
    refused = send(prof, EDIT, tab, SAVE | {"p2.title": "Mine", "p4.points": "4"})
    assert "b · Points: 12 → 3" in changes_on(refused)
    send(prof, EDIT, refused, SAVE)
    saved = problems_of(classroom)
    points = {slug: each["points"] for slug, each in saved.items()}
    assert points == {"b": 3, "d": 4, "mlp-forward": 1, "mlp-forward-2": 10}
    assert saved["b"]["title"] == "Mine"


def test_a_new_time_zone_moves_no_deadline_in_an_open_form(prof, classroom):
    due = classroom.assign(due="2090-01-10T08:00")["due"]
    tab, hers = prof.get(EDIT), prof.get(ADA)
    classroom.prof.patch(COURSE, {"timezone": "UTC"})
    send(prof, EDIT, tab, SAVE | {"title": "Mine"})
    assert classroom.prof.get(ASSIGNMENT).items() >= {"title": "Mine", "due": due}.items()
    send(prof, ADA, hers, {"decision": "extension", "due": "2090-01-12T08:00"})
    assert classroom.prof.get(STANDING)["due"].startswith("2090-01-12T00:00")


def test_a_share_is_listed_as_the_form_takes_it(prof, classroom):
    classroom.assign()
    tab = prof.get(EDIT)
    classroom.prof.patch(ASSIGNMENT, {"late_penalty": 0.07})
    assert changes_on(send(prof, EDIT, tab, SAVE)) == ["Late penalty: 0% → 7%"]


@pytest.mark.parametrize("button", [SAVE, {}], ids=["save", "redraw"])
def test_the_form_of_a_deleted_assignment_comes_back_as_a_new_one(prof, classroom, button):
    own = {"config": {"x": [4, 1]}, "ask": ["z", "y"], "weights": {"y": 2}}
    before = classroom.assign(TEXTBOOK | own, due="2090-01-10T23:59")
    tab = prof.get(EDIT)
    classroom.prof.delete(ASSIGNMENT)
    back = send(prof, EDIT, tab, button | {"title": "Mine"})
    assert "was deleted after you opened" in back.text
    assert f'action="{NEW}"' in back.text
    classroom.prof.get(ASSIGNMENT, expect=404)
    assert send(prof, NEW, back, SAVE).status_code == 303
    after = classroom.prof.get(ASSIGNMENT)
    assert (after["title"], after["due"]) == ("Mine", before["due"])
    assert after["problems"] == before["problems"]


@pytest.mark.parametrize("ask", [["z", "y"], "all"], ids=str)
@pytest.mark.parametrize("typed", [{}, {"p2.points": "4"}], ids=["untouched", "changed"])
def test_a_removed_problem_returns_only_if_changed_and_keeps_its_steps(prof, classroom, ask, typed):
    classroom.assign(problems=[TEXTBOOK, TEXTBOOK | {"slug": "q", "ask": ask}])
    tab = prof.get(EDIT)
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK]})
    assert send(prof, EDIT, send(prof, EDIT, tab, SAVE | typed), SAVE).status_code == 303
    asks = {slug: each["ask"] for slug, each in problems_of(classroom).items()}
    assert asks == {"p": None} | ({"q": ask} if typed else {})


@pytest.mark.parametrize("role", ["ta", None], ids=["demoted", "dropped"])
def test_someone_who_has_lost_their_rights_keeps_what_they_typed(prof, classroom, role):
    classroom.assign()
    tab, head = prof.get(EDIT), classroom.member("head", "instructor")
    place = f"{COURSE}/roster/prof"
    head.put(place, {"role": role}) if role else head.delete(place)
    fields = Form(tab).fields.to_dict(flat=False) | SAVE | {"p1.introduction": "Long words"}
    refused = prof.post(EDIT, fields, headers={"Sec-Fetch-Site": "same-origin"})
    assert refused.status_code == (403 if role else 404)
    assert "p1.introduction: Long words" in refused.text
    head.put(place, {"role": "instructor"})
    assert send(prof, EDIT, refused, {}).status_code == 303
    assert problems_of(classroom)["p"]["introduction"] == "Long words"


def test_an_older_tab_deletes_nothing(prof, classroom):
    classroom.assign()
    tab = prof.get(EDIT)
    classroom.prof.patch(ASSIGNMENT, {"title": "Newer"})
    assert "Nothing was deleted" in prof.get(send(prof, f"{HW}/delete", tab, {}).location).text
    assert send(prof, f"{HW}/delete", prof.get(EDIT), {}).location == "/teach/nn"


def test_an_older_extension_form_keeps_an_assistants_extension(prof, classroom):
    classroom.assign(due="2090-01-10T08:00", max_attempts=1)
    tab = prof.get(ADA)
    granted = classroom.ta.put(EXTENSION, {"due": "2090-01-12T08:00"})
    extension = {"decision": "extension"}
    refused = send(prof, ADA, tab, extension | {"extra_attempts": "2"})
    assert (refused.status_code, changes_on(refused)) == (409, ["Due time: – → 2090-01-12 08:00"])
    assert classroom.prof.get(STANDING) == granted
    send(prof, ADA, refused, extension)
    assert classroom.prof.get(STANDING)["extension"] == granted["extension"] | {"extra_attempts": 2}


@pytest.mark.parametrize("decision", ["extension", "override", "excusal"])
def test_an_older_page_takes_no_newer_decision_away(prof, classroom, decision):
    classroom.assign(due="2090-01-10T08:00")
    tab = prof.get(ADA)
    classroom.prof.put(EXTENSION, {"due": "2090-01-12T08:00"})
    classroom.prof.put(f"{ASSIGNMENT}/overrides/ada", {"points": 3, "reason": "Why"})
    stored = classroom.prof.put(f"{ASSIGNMENT}/excusals/ada", {})
    refused = send(prof, ADA, tab, {"decision": decision, "undo": ""})
    assert (refused.status_code, classroom.prof.get(STANDING)) == (409, stored)
    assert Form(refused).fields["due"] == "2090-01-12T08:00"


def test_older_course_settings(prof, classroom):
    path = "/teach/nn/settings"
    tab = prof.get(path)
    classroom.prof.patch(COURSE, {"timezone": "UTC"})
    refused = send(prof, path, tab, {"title": "Mine"})
    assert changes_on(refused) == ["Time zone: Asia/Shanghai → UTC"]
    send(prof, path, refused, {})
    assert classroom.prof.get(COURSE).items() >= {"title": "Mine", "timezone": "UTC"}.items()


def test_an_older_member_form_gives_no_role_back(prof, classroom):
    path = "/teach/nn/roster/member?username=ta"
    tab = prof.get(path)
    classroom.prof.put(f"{COURSE}/roster/ta", {"role": "student", "is_test": True})
    refused = send(prof, path, tab, {"name": "Mine"})
    assert changes_on(refused) == ["Role: ta → student", "Test student: no → yes"]
    send(prof, path, refused, {})
    member = classroom.prof.put(f"{COURSE}/roster/ta", {})
    assert (member["name"], member["role"], member["is_test"]) == ("Mine", "student", True)

    tab = prof.get(path)
    classroom.prof.delete(f"{COURSE}/roster/ta")
    assert changes_on(send(prof, path, tab, {})) == ["Dropped: no → yes"]


def test_an_import_drops_nobody_whom_its_preview_did_not_show(prof, classroom):
    path, file = "/teach/nn/roster/upload", io.BytesIO(b"username,name\nada,Ada\n")
    preview = prof.post(path, {"file": (file, "class.csv"), "drop_missing": "on"})
    classroom.member("latecomer")
    again = send(prof, path, preview, {})
    assert "The roster has changed since that preview." in again.text
    assert "latecomer" in again.text
    assert len(classroom.prof.get(f"{COURSE}/roster")["items"]) == 5
    assert send(prof, path, again, {}).status_code == 303
    assert len(classroom.prof.get(f"{COURSE}/roster")["items"]) == 3


def test_an_older_lms_registration_keeps_a_newer_deployment(app, site):
    root = Visitor(app).sign_in_as(site, "root", "admin")
    urls = dict.fromkeys(["issuer", "auth_url", "token_url", "jwks_url"], "https://lms.example.edu")
    root.post("/lti/platforms", urls | {"client_id": "7", "deployments": "1"})
    path = "/lti/platforms?edit=1"
    tab = root.get(path)
    platforms.accept_deployment(site, OPERATOR, 1, "2")
    refused = send(root, path, tab, {"name": "Mine"})
    assert changes_on(refused) == ["Deployment ids: 1 → 1, 2"]
    send(root, path, refused, {})
    [platform] = (each.platform for each in platforms.list_registrations(site, OPERATOR))
    assert (platform.name, platform.deployments) == ("Mine", {"1", "2"})


@pytest.mark.parametrize(
    "seen", ["{", "[]", "{}", '{"due": 1, "problems": 2}', '{"due": "x"}', '{"title": "\\ud800"}']
)
def test_a_damaged_form_is_refused(prof, classroom, seen):
    stored = classroom.assign(due="2090-01-10T08:00")
    reply = send(prof, EDIT, prof.get(EDIT), SAVE | {"title": "Mine", "seen": seen})
    assert reply.status_code in (409, 422)
    assert classroom.prof.get(ASSIGNMENT) == stored


def test_an_override_above_the_maximum_is_saved_only_after_a_yes_to_that_number(prof, classroom):
    classroom.assign(TEXTBOOK | {"points": 35})
    typed = {"decision": "override", "points": "305", "override_reason": "On paper"}
    asked = send(prof, ADA, prof.get(ADA), typed)
    assert "Yes, give 305 of 35 points." in asked.text
    for unconfirmed in ({}, {"points": "350", "confirmed": "305"}):
        assert send(prof, ADA, asked, typed | unconfirmed).status_code == 422
    assert classroom.grade() is None
    send(prof, ADA, asked, {"decision": "override", "confirmed": "305"})
    assert classroom.grade() == 305
    send(prof, ADA, prof.get(ADA), typed | {"points": "35"})
    assert classroom.grade() == 35


def test_a_late_penalty_needs_a_late_window(prof, classroom):
    typed = {"title": "HW", "exercise": "mlp-forward", "due": "2090-01-10T08:00"}
    refused = send(prof, NEW, prof.get(NEW), typed | SAVE | {"late_penalty": "20"})
    assert (refused.status_code, Form(refused).invalid) == (422, {"late_penalty"})
    assert send(prof, NEW, refused, SAVE | {"closes": "2090-01-12T08:00"}).status_code == 303
    assert Form(send(prof, EDIT, prof.get(EDIT), SAVE | {"closes": ""})).invalid == {"late_penalty"}


def test_an_extension_that_can_have_no_effect_is_refused(prof, classroom, clock):
    classroom.assign(due=clock.after(days=1), closes=clock.after(days=3), max_attempts=1)
    now, soon, later = (clock.after(days=days) for days in (0, 2, 6))

    def extend(**typed):
        return send(prof, ADA, prof.get(ADA), {"decision": "extension", **typed})

    assert Form(extend(due=now)).invalid == {"due"}
    assert Form(extend(closes=soon)).invalid == {"closes"}
    clock.advance(days=4)
    assert Form(extend(extra_attempts="1")).invalid == {"extra_attempts"}
    assert classroom.prof.get(STANDING)["max_attempts"] == 1
    assert extend(extra_attempts="1", closes=later).status_code == 303
