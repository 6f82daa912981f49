"""CSRF, held forms, headers and error pages."""

import re
import time
from io import BytesIO

import pytest
from flask import Flask

from grader.services.people.accounts import find_account
from grader.services.people.tokens import list_tokens
from grader.storage.database import DatabaseUnavailable
from grader.web.app import create_app
from grader.web.context import SITE
from grader.web.pages import Pages
from grader.web.pages.setup import register_pages
from tests.support.databases import on_sqlite
from tests.support.visitor import PASSWORD, Visitor, hidden_fields

TYPED = '"><b>两个 & more'


@pytest.fixture
def ada(app, site):
    return Visitor(app).sign_in_as(site, "ada")


def token_names(site, username="ada"):
    return [token.name for token in list_tokens(site, find_account(site, username)).items]


def test_a_form_from_another_site_is_refused_and_not_offered_again(ada, app, site):
    for token in ("", Visitor(app).csrf_token()):
        form = {"name": "planted", "csrf_token": token}
        reply = ada.post("/account", form, environ_overrides={"HTTP_SEC_FETCH_SITE": "cross-site"})
        assert reply.status_code == 403
        assert "planted" not in reply.text
    assert token_names(site) == []


@on_sqlite
def test_every_page_that_takes_a_form_checks_its_token(ada, app):
    rules = [rule.rule for rule in app.url_map.iter_rules() if "POST" in rule.methods]
    pages = [rule for rule in rules if not rule.startswith(("/api/", "/lti/"))]
    assert "/login" in pages
    statuses = {page: ada.client.post(re.sub("<.*?>", "1", page)).status_code for page in pages}
    assert statuses == dict.fromkeys(pages, 403)


@on_sqlite
def test_a_form_left_open_for_a_day_still_works(ada, site, monkeypatch):
    token, tomorrow = ada.csrf_token(), time.time() + 86400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    ada.post("/account", {"name": "late", "csrf_token": token})
    assert token_names(site) == ["late"]


def test_a_form_outlives_the_sign_in_and_a_wrong_password(ada, site, clock):
    clock.advance(days=8)
    asked = ada.post("/account", {"name": TYPED})
    assert asked.status_code == 401
    again = ada.log_in("ada", "a slip", **hidden_fields(asked, "/login"))
    offered = ada.log_in("ada", **hidden_fields(again, "/login"))
    assert token_names(site) == []
    saved = ada.post("/account", hidden_fields(offered, "/account"))
    assert token_names(site) == [TYPED]
    assert not any("<b>" in page.text for page in (asked, again, offered, saved))


@on_sqlite
def test_an_open_form_stays_good_for_its_owner_and_for_nobody_else(ada, site, clock):
    form = {"name": "hers", "csrf_token": ada.csrf_token()}
    clock.advance(days=8)
    ada.log_in("ada")
    assert ada.post("/account", form).status_code == 200
    reply = ada.sign_in_as(site, "bob").post("/account", form)
    assert "It will be sent as bob." in reply.text
    assert token_names(site, "bob") == []


@on_sqlite
def test_a_password_is_never_held(ada, clock):
    clock.advance(days=8)
    reply = ada.post("/account/password", {"old_password": PASSWORD}, follow_redirects=True)
    assert reply.request.path == "/login"
    assert "plain" not in reply.text


@on_sqlite
def test_a_form_is_kept_while_the_database_is_away(ada, site, monkeypatch):
    def away():
        raise DatabaseUnavailable(OSError("gone"))

    with monkeypatch.context() as patched:
        patched.setattr(site.database, "read", away)
        reply = ada.post("/account", {"name": "kept"})
    assert reply.status_code == 503
    ada.post("/account", hidden_fields(reply, "/account"))
    assert token_names(site) == ["kept"]


@on_sqlite
def test_pages_load_only_our_own_files_and_refuse_frames(ada):
    for path in ("/account", "/no-such-page"):
        headers = ada.get(path).headers
        policy = headers["Content-Security-Policy"].split("; ")
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} < set(policy)
        assert "unsafe" not in str(policy)
        assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "same-origin")


@on_sqlite
def test_a_registered_lms_may_frame_the_pages(site):
    app = Flask(__name__)
    app.secret_key, app.extensions[SITE] = site.secret_key, site
    register_pages(app, framers=lambda site: ["https://lms.example.edu"])
    policy = app.test_client().get("/").headers["Content-Security-Policy"]
    assert policy.endswith("frame-ancestors https://lms.example.edu")


@on_sqlite
def test_people_get_error_pages_and_scripts_get_problem_details(app):
    visitor = Visitor(app)
    assert visitor.get("/nothing").mimetype == "text/html"
    assert visitor.get("/login?next=%00").status_code == 422
    assert visitor.get("/api/v1/nothing").mimetype == "application/problem+json"
    assert visitor.get("/account", headers={"Accept": "application/json"}).json["status"] == 401
    assert "Set-Cookie" not in Visitor(app).get("/api/v1/me").headers


@on_sqlite
def test_a_form_that_is_too_large_is_refused_unless_its_page_allows_it(site, clock):
    app = create_app(site)
    pages, large = Pages("uploads"), {"file": (BytesIO(b"x" * 2**21), "roster.csv")}
    pages.add("POST", "/upload", max_bytes=2**22)(lambda visit: "taken")
    app.register_blueprint(pages.blueprint)
    ada = Visitor(app).sign_in_as(site, "ada")
    assert ada.post("/upload", large).text == "taken"
    assert ada.post("/account", {"name": "x" * 2**21}).status_code == 413
    clock.advance(days=8)
    assert ada.post("/account", {"name": "x" * 2**21}).status_code == 303


def test_only_an_administrator_manages_people_and_names_stay_text(ada, app, site):
    root = Visitor(app).sign_in_as(site, "root", "admin")
    invitation = {"username": TYPED, "role": "instructor"}
    for form in (invitation, {"reset": "root"}):
        assert ada.post("/people", form).status_code == 403
    invited = root.post("/people", invitation)
    assert "&lt;b&gt;两个" in invited.text
    assert "<b>" not in invited.text
    for bad in ({}, {"username": " "}, {"username": "a\0"}, {"username": "new", "role": "x"}):
        assert root.post("/people", invitation | bad).status_code == 422
    assert "Nobody to show." in root.get("/people?search=%25").text
