"""Passwords, sign-ins, their cookies, and the throttle."""

from dataclasses import replace

import pytest
from sqlalchemy import select

from grader.services.people import sessions
from grader.storage.tables import credentials, enrolments, sign_ins
from grader.web.app import create_app
from grader.web.pages.cookies import remember
from tests.support.databases import on_sqlite
from tests.support.visitor import PASSWORD, Visitor, account_with_password

NEW = {"password": "four other plain words", "password_again": "four other plain words"}


@pytest.fixture
def ada(app, site):
    return Visitor(app).sign_in_as(site, "ada")


def copy_of(visitor, app):
    copy = Visitor(app)
    copy.client.set_cookie("grader", visitor.client.get_cookie("grader").value)
    return copy


def test_a_sign_in_holds_on_another_node_until_signing_out_ends_it_there_too(ada, site):
    elsewhere = copy_of(ada, create_app(site))
    assert elsewhere.name == "ada"
    ada.post("/logout")
    assert (ada.name, elsewhere.name) == (None, None)


def test_a_sign_in_ends_after_a_week(ada, clock):
    clock.advance(days=6, hours=23)
    assert ada.name == "ada"
    clock.advance(hours=1)
    assert ada.get("/account?cursor=5").location == "/login?next=/account?cursor%3D5"


def test_only_hashes_are_stored(ada, site):
    with ada.client.session_transaction() as session, site.database.read() as connection:
        assert session["sign_in"] not in str(connection.execute(select(sign_ins)).all())
        assert connection.scalar(select(credentials.c.password_hash)).startswith("$argon2id$")


def test_changing_the_password_needs_the_old_one_and_ends_the_other_sign_ins(ada, app):
    laptop = Visitor(app)
    laptop.log_in("ada")
    assert ada.post("/account/password", {"old_password": "a guess", **NEW}).status_code == 422
    assert laptop.name == "ada"
    assert ada.post("/account/password", {"old_password": PASSWORD, **NEW}).status_code == 303
    assert (ada.name, laptop.name) == ("ada", None)
    assert laptop.log_in("ada").status_code == 422
    assert laptop.log_in("ada", NEW["password"]).status_code == 303


def test_a_wrong_name_and_a_wrong_password_look_alike(ada, app):
    for name in ("ada", "nobody"):
        reply = Visitor(app).log_in(name, "not the password")
        assert reply.status_code == 422
        assert "The username or the password is wrong." in reply.text
    assert Visitor(app).log_in("a\0da").status_code == 422


@on_sqlite
def test_capitals_in_the_name_and_full_width_letters_do_no_harm(ada, app):
    assert Visitor(app).log_in(" Ada ", PASSWORD.replace("three", "ｔｈｒｅｅ")).status_code == 303


def test_guessing_is_slowed_for_that_account_alone_and_not_for_long(ada, app, site, clock):
    account_with_password(site, "bob")
    guesser = Visitor(app)
    assert [guesser.log_in("ada", "a guess").status_code for _ in range(11)] == [422] * 10 + [429]
    assert guesser.log_in("ada").headers["Retry-After"] == "300"
    assert Visitor(app).log_in("bob").status_code == 303
    assert Visitor(app, "192.0.2.7").log_in("ada").status_code == 303
    ada.post("/logout")
    assert ada.log_in("ada").status_code == 303, "her own browser, at the guesser's address"
    clock.advance(minutes=5)
    assert Visitor(app).log_in("ada").status_code == 303


@on_sqlite
def test_guessing_from_many_addresses_is_slowed_too(ada, app, monkeypatch):
    monkeypatch.setattr("grader.services.people.passwords.TRIES_FROM_ALL_STRANGERS", 4)
    tries = [Visitor(app, f"192.0.2.{n}").log_in("ada", "a guess").status_code for n in range(4)]
    assert tries == [422, 422, 422, 429]
    assert ada.log_in("ada").status_code == 303


@on_sqlite
def test_next_leads_only_to_this_site(ada):
    foreign = ["//example.org", "https://example.org", "/\\example.org", "/\t/example.org", "x:y"]
    assert {ada.log_in("ada", next=target).location for target in foreign} == {"/"}
    assert {ada.post("/language", {"next": target}).location for target in foreign} == {"/"}
    assert ada.log_in("ada", next="/practice?a=b").location == "/practice?a=b"


@on_sqlite
def test_cookies_are_secure_when_the_site_is_served_over_https(app, site):
    plain = Visitor(app).get("/login").headers["Set-Cookie"]
    assert plain.endswith("; HttpOnly; Path=/; SameSite=Lax")
    https = replace(site, settings=replace(site.settings, public_url="https://example.edu"))
    secure = Visitor(create_app(https)).get("/login").headers["Set-Cookie"]
    assert secure.startswith("__Host-grader=")
    assert secure.endswith("; Secure; HttpOnly; Path=/; SameSite=Lax")


@on_sqlite
def test_a_launch_in_a_frame_gets_a_partitioned_cookie_for_one_course(classroom, site, clock):
    app = create_app(site)

    @app.get("/launch")
    def launch():
        with site.database.write() as connection:
            bob = connection.scalar(select(enrolments.c.id).where(enrolments.c.username == "bob"))
            sign_in = sessions.start_for_enrolment(connection, bob, "student", clock())
        remember(sign_in, framed=True)
        return ""

    visitor = Visitor(app)
    cookie = visitor.get("/launch").headers["Set-Cookie"]
    assert cookie.endswith("; Secure; HttpOnly; Path=/; SameSite=None; Partitioned")
    assert visitor.name == "bob"
    assert visitor.get("/account").status_code == 403
    assert visitor.sign_in_as(site, "ada").name == "ada"
    assert visitor.client.get_cookie("grader-framed") is None
