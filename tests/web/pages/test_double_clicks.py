"""A form that is sent twice is carried out once, and both sends show the same result."""

import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import select

from grader import web
from grader.services.people import tokens
from grader.services.people.accounts import find_account
from grader.storage.database import Database
from grader.storage.tables import jobs, metadata
from grader.web.app import create_app
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, TEXTBOOK
from tests.support.visitor import PASSWORD, Visitor

HW = "/teach/nn/assignments/hw"
NEW_PASSWORD = {"password": "four other plain words", "password_again": "four other plain words"}


def form_with(page, text):
    """The hidden fields of the page's first form that holds this text."""
    form = next(f for f in re.findall(r"<form.*?</form>", page.text, re.S) if text in f)
    pairs = re.findall(r'<input type="hidden" name="(.*?)" value="(.*?)">', form, re.S)
    return {html.unescape(name): html.unescape(value) for name, value in pairs}


def unanswered(visitor, app=None):
    """The same browser, if the reply to its next request never reaches it."""
    other = Visitor(app or visitor.client.application)
    other.client.set_cookie("grader", visitor.client.get_cookie("grader").value)
    return other


def double_click(visitor, path, fields):
    return unanswered(visitor).post(path, fields), visitor.post(path, fields)


def issued(page):
    return re.search(r'id="(?:issued|invitation)" class="mono" value="(.*?)"', page.text)[1]


def token_count(site):
    return len(tokens.list_tokens(site, find_account(site, "grace")).items)


@pytest.fixture
def grace(app, site):
    return Visitor(app).sign_in_as(site, "grace", "admin")


def invitation(prof, classroom):
    classroom.prof.put(f"{COURSE}/roster/cy", {"role": "student"})
    return issued(prof.post("/teach/nn/roster/link", {"username": "cy"}))


def test_every_form_of_the_site_is_guarded():
    unguarded = {
        file.name
        for file in Path(web.__file__).with_name("templates").rglob("*.html")
        for form in re.findall(r'<form[^>]*method="post".*?</form>', file.read_text(), re.S)
        if "csrf()" not in form
    }
    # A held form brings its id along, and the other three are steps of an LTI launch.
    assert unguarded == {"forms.html", "ask_storage.html", "new_window.html", "reply.html"}


def test_a_reload_shows_the_same_token_which_the_database_cannot_give_away(grace, site):
    form = form_with(grace.get("/account"), "Create token") | {"name": "script"}
    token = issued(grace.post("/account", form))
    assert issued(grace.post("/account", form)) == token
    assert token_count(site) == 1
    with site.database.read() as connection:
        stored = str([connection.execute(select(each)).all() for each in metadata.tables.values()])
    assert token not in stored
    assert form["form_id"] not in stored

    fresh = form_with(grace.get("/account"), "Create token") | {"name": "script"}
    assert issued(grace.post("/account", fresh)) != token
    assert issued(grace.post("/account", form | {"name": "another"})) != token


def test_sends_that_reach_several_nodes_at_the_same_moment(grace, site):
    form = form_with(grace.get("/account"), "Create token")
    nodes = [replace(site, database=Database(site.settings)) for _ in range(4)]
    browsers = [unanswered(grace, create_app(node)) for node in nodes]
    start = threading.Barrier(len(nodes))

    def send(browser):
        start.wait()
        return issued(browser.post("/account", form))

    with ThreadPoolExecutor(len(nodes)) as pool:
        shown = set(pool.map(send, browsers))
    for node in nodes:
        node.database.close()
    assert (len(shown), token_count(site)) == (1, 1)


@on_sqlite
def test_void_runs_one_job(prof, classroom, site):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    form = form_with(prof.get(f"{HW}/regrades"), 'name="step"') | {"step": "p/h"}
    first, second = double_click(prof, f"{HW}/regrades", form)
    assert first.location == second.location
    assert "No grade moves" not in prof.get(second.location).text
    with site.database.read() as connection:
        assert len(connection.execute(select(jobs)).all()) == 1


@on_sqlite
def test_apply_runs_one_job(prof, classroom):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"weights": {"h": 4}}]})
    preview = prof.post(f"{HW}/regrades", follow_redirects=True)
    form = form_with(preview, "Apply the regrade") | {"apply": ""}
    first, second = double_click(prof, f"{HW}/regrades", form)
    assert (first.location, classroom.grade()) == (second.location, 8)
    assert "No grade moves" not in prof.get(second.location).text


@on_sqlite
@pytest.mark.parametrize("first_reply_arrives", [False, True])
def test_join_ends_signed_in(app, prof, classroom, first_reply_arrives):
    link, cy = invitation(prof, classroom), Visitor(app)
    form = form_with(cy.get(link), "Make an account") | NEW_PASSWORD
    (cy if first_reply_arrives else unanswered(cy)).post(link, form)
    assert "You have joined Networks" in cy.post(link, form, follow_redirects=True).text
    assert cy.name == "nn/cy"

    stranger = Visitor(app)
    assert stranger.post(link, form).status_code == 403
    assert stranger.name is None


@on_sqlite
def test_detach_shows_a_link_that_works(app, prof, classroom):
    Visitor(app).choose_password(invitation(prof, classroom))
    form = form_with(prof.get("/teach/nn/roster/detach?username=cy&account=nn/cy"), "Detach")
    first, second = double_click(prof, "/teach/nn/roster/detach", form)
    assert issued(first) == issued(second)
    assert Visitor(app).get(issued(second)).status_code == 200


@on_sqlite
@pytest.mark.parametrize(
    ("page", "button", "action", "typed"),
    [
        ("/people", "Create invitation", "/people", {"username": "new", "role": "instructor"}),
        ("/lti/platforms", "Make a registration address", "/lti/invitations", {}),
    ],
)
def test_an_invitation_keeps_its_link(grace, page, button, action, typed):
    first, second = double_click(grace, action, form_with(grace.get(page), button) | typed)
    assert issued(first) == issued(second)


@on_sqlite
def test_the_file_of_invitations_is_the_same_twice(prof, classroom):
    classroom.prof.put(f"{COURSE}/roster/cy", {"role": "student"})
    form = form_with(prof.get("/teach/nn/roster"), "Download invitation links")
    first, second = double_click(prof, "/teach/nn/roster/invitations", form)
    assert "/join/" in second.text
    assert (first.text, first.mimetype) == (second.text, second.mimetype)


@on_sqlite
def test_delete_and_create_end_on_their_message(prof, classroom):
    classroom.assign()
    form = form_with(prof.get(f"{HW}/edit"), "Delete the assignment")
    _, second = double_click(prof, f"{HW}/delete", form)
    assert prof.get(second.location).text.count("The assignment is deleted.") == 1
    form = form_with(prof.get("/teach/new"), "Create the course")
    replies = double_click(prof, "/teach/new", form | {"title": "Vision", "timezone": "UTC"})
    assert [reply.location for reply in replies] == ["/teach/vision"] * 2


@on_sqlite
def test_a_change_of_password_leaves_the_browser_signed_in(grace):
    form = form_with(grace.get("/account"), "Change password")
    double_click(grace, "/account/password", form | {"old_password": PASSWORD} | NEW_PASSWORD)
    assert "Your password is changed" in grace.get("/account").text


@on_sqlite
def test_signing_out_twice_ends_on_the_sign_in_page(grace):
    form = form_with(grace.get("/account"), "Sign out")
    assert [grace.post("/logout", form).location for _ in range(2)] == ["/login"] * 2


@on_sqlite
def test_a_result_is_not_shown_after_signing_out_or_losing_the_role(prof, classroom, site):
    form = form_with(prof.get("/teach/nn/tokens"), "Create token") | {"scopes": "grades"}
    token = issued(prof.post("/teach/nn/tokens", form))
    classroom.member("head", "instructor").put(f"{COURSE}/roster/prof", {"role": "ta"})
    demoted = prof.post("/teach/nn/tokens", form)
    prof.post("/logout")
    signed_out = prof.post("/teach/nn/tokens", form)
    prof.sign_in_as(site, "head", "instructor")
    another = prof.post("/teach/nn/tokens", form | {"csrf_token": prof.csrf_token()})
    replies = (demoted, signed_out, another)
    assert [reply.status_code for reply in replies] == [403, 401, 403]
    assert not any(token in reply.text for reply in replies)


@on_sqlite
def test_a_refused_form_is_tried_afresh(prof, classroom):
    path = "/teach/nn/roster/member"
    form = form_with(prof.get(path), "Cancel") | {"username": "bob", "role": "student"}
    assert prof.post(path, form).status_code == 422
    classroom.prof.delete(f"{COURSE}/roster/bob")
    assert prof.post(path, form).status_code == 303


@on_sqlite
def test_a_form_whose_worker_died_is_kept_and_can_be_sent_later(grace, site, clock, monkeypatch):
    form = form_with(grace.get("/account"), "Create token") | {"name": "script"}
    monkeypatch.setattr("grader.services.base.sent_forms.WAIT_SECONDS", 0.1)
    with monkeypatch.context() as dying:
        dying.setattr(tokens, "issue_token", lambda *_: 1 / 0)
        dying.setattr("grader.services.base.sent_forms.SentForm.release", lambda _: None)
        grace.post("/account", form)
    waiting = grace.post("/account", form)
    assert waiting.status_code == 503
    clock.advance(minutes=2)
    assert issued(grace.post("/account", form_with(waiting, "Send it again")))
    assert token_count(site) == 1
