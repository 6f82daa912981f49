"""The platform's keys and ours, their rotation, and access tokens."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import jwt
import pytest

from grader import lti
from tests.lti.small_tool import tool_key
from tests.support.lms.strict import launches
from tests.support.lms.strict.signing import public_jwk


@pytest.fixture
def launch(lms, link, outcome_of):
    def cause(forge=None):
        return getattr(outcome_of(lms.start_url(link, "ada", forge=forge)), "cause", "accepted")

    return cause


@pytest.fixture
def roster(lms, tool, platform, course):
    return lambda platform=platform: tool.client.fetch_roster(platform, lms.roster_url(course))


def test_our_key_set_is_public_and_verifies_what_we_sign(clock):
    key = tool_key(1)
    [published] = lti.jwks([key])["keys"]
    assert set(published) == {"kty", "alg", "use", "kid", "n", "e"}
    token = key.sign({"a": 1}, clock())
    assert jwt.get_unverified_header(token)["kid"] == published["kid"]
    for public in (jwt.PyJWK(published).key, key.public_pem):
        assert jwt.decode(token, public, ["RS256"])["a"] == 1
    assert "PRIVATE" not in repr(key)


def test_a_rotated_platform_key_is_fetched_once(lms, clock, launch):
    assert launch() == "accepted"
    lms.rotate_key()
    clock.advance(11)
    assert [launch(), launch()] == ["accepted"] * 2
    assert lms.calls["key_set"] == 2


def test_made_up_kids_cause_one_fetch_per_cool_down(lms, clock, launch):
    assert [launch("unknown_kid") for _ in range(3)] == ["unknown_kid"] * 3
    assert lms.calls["key_set"] == 1
    clock.advance(11)
    launch("unknown_kid")
    assert lms.calls["key_set"] == 2


def test_a_withdrawn_key_stops_working_within_an_hour(clock, launch, monkeypatch):
    assert launch() == "accepted"
    monkeypatch.setattr(launches, "public_jwk", lambda n: public_jwk(n) | {"kid": "another"})
    clock.advance(3601)
    assert launch() == "unknown_kid"


def test_known_keys_outlast_a_broken_key_set_for_a_day(lms, clock, launch, monkeypatch):
    assert launch() == "accepted"
    monkeypatch.setattr(launches, "public_jwk", lambda n: public_jwk(n) | {"n": {"not JSON"}})
    clock.advance(7200)
    assert [launch(), launch("unknown_kid")] == ["accepted", "keys_unavailable"]
    assert lms.calls["key_set"] == 2
    clock.advance(86400)
    assert launch() == "keys_unavailable"


@pytest.mark.parametrize("fault", [{"use": "enc"}, {"alg": "RS512"}, {"n": "AQAB"}, {"e": None}])
def test_an_unfit_key_is_ignored_and_spoils_no_other(lms, launch, monkeypatch, fault):
    monkeypatch.setattr(launches, "public_jwk", lambda n: public_jwk(n) | (fault if n == 1 else {}))
    lms.key_numbers = [2, 1]
    assert launch() == "unknown_kid"
    lms.key_numbers = [1, 2]
    assert launch() == "accepted"


def test_our_new_key_signs_at_once(lms, tool, course, clock, roster):
    roster()
    tool.keys.append(tool_key(2))
    clock.advance(3600)
    roster()
    assert set(course.client.keys) == {tool_key(1).kid, tool_key(2).kid}


def test_a_token_is_kept_until_shortly_before_it_expires(lms, clock, roster):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: roster(), range(4)))
    clock.advance(3500)
    roster()
    assert lms.calls["token"] == 1
    clock.advance(70)
    roster()
    assert (lms.calls["token"], lms.calls["members"]) == (2, 6)


def test_tokens_are_kept_apart_by_client_and_by_scope(lms, tool, platform, course, link, roster):
    other = tool.trust(lms.install(tool.url))
    roster()
    tool.client.fetch_roster(other, lms.roster_url(lms.add_course()))
    tool.client.send_score(
        platform, lms.line_items_url(course, link.column), lti.Score("ada", 1, 2)
    )
    roster()
    assert (lms.calls["token"], lms.calls["members"], lms.calls["score"]) == (3, 3, 1)


def test_a_withdrawn_token_is_replaced(lms, roster):
    before = roster()
    lms.tokens.clear()
    assert roster() == before
    assert lms.calls["token"] == 2


def test_a_platform_whose_clock_is_behind_takes_our_assertion(lms, clock, roster):
    lms.clock = lambda: clock() - timedelta(seconds=5)
    assert len(roster()) == 2


def test_the_assertions_audience_can_be_set(lms, platform, roster):
    lms.audience = "https://auth.invalid"
    with pytest.raises(lti.TryLater, match=r"^no_token:.*Audience"):
        roster()
    assert len(roster(replace(platform, audience="https://auth.invalid"))) == 2
