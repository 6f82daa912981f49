"""Choosing the registration for a login request, and sending the browser back."""

from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pytest

from grader import lti
from grader.errors import InputError

TOOL = lti.Tool("https://grader.invalid/paper/")
ISSUER = "https://lms.invalid"
ENDPOINTS = ("https://sso.invalid/auth?tenant=1", "https://sso.invalid/t", "https://sso.invalid/k")
NORTH = lti.Platform(ISSUER, "north", *ENDPOINTS, frozenset(["n1"]))
SOUTH = lti.Platform(ISSUER, "south", *ENDPOINTS, frozenset(["s1"]))


def begin(platforms=(NORTH, SOUTH), **params):
    return lti.begin_login({"iss": ISSUER, "login_hint": "u 1&"} | params, platforms, TOOL)


def test_the_redirect_echoes_the_hints_and_names_our_own_launch_address():
    login = begin([NORTH], lti_message_hint='{"a": 1}', target_link_uri="https://other.invalid")
    assert login.redirect_url.startswith("https://sso.invalid/auth?")
    assert dict(parse_qsl(urlsplit(login.redirect_url).query)) == {
        "tenant": "1",
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": "north",
        "redirect_uri": "https://grader.invalid/paper/lti/launch",
        "state": login.state,
        "nonce": login.nonce,
        "login_hint": "u 1&",
        "lti_message_hint": '{"a": 1}',
    }


def test_each_login_has_its_own_state_and_nonce():
    first, second = begin([NORTH]), begin([NORTH])
    assert len({first.state, first.nonce, second.state, second.nonce}) == 4


def test_schools_that_share_an_issuer_are_told_apart():
    assert begin(client_id="south").platform == SOUTH
    assert begin(lti_deployment_id="n1").platform == NORTH


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({}, "ambiguous_platform"),
        ({"client_id": "west"}, "unknown_platform"),
        ({"iss": ISSUER + "/"}, "unknown_platform"),
        ({"iss": ""}, "bad_login"),
        ({"login_hint": ""}, "bad_login"),
    ],
)
def test_a_login_that_fits_no_single_registration_is_refused(params, cause):
    with pytest.raises(lti.LaunchRefused, match=f"^{cause}:"):
        begin(**params)


def test_platform_storage_is_at_the_origin_of_the_authorisation_endpoint():
    assert begin([NORTH]).storage is None
    storage = begin([NORTH], lti_storage_target="_parent").storage
    assert storage == lti.Storage("_parent", "https://sso.invalid")


def test_the_platforms_own_error_is_passed_on():
    with pytest.raises(lti.LaunchRefused, match=r"^platform_error:.*login_required"):
        lti.read_posted_launch({"error": "login_required", "state": "s"})


@pytest.mark.parametrize("held", [None, "", "other", "状态"])
def test_the_browser_must_hold_the_posted_state(held):
    with pytest.raises(lti.LaunchRefused, match=r"^wrong_state:"):
        lti.read_posted_launch({"id_token": "t", "state": "s"}).check_browser(held)


def test_a_registration_by_hand_names_each_bad_field():
    NORTH.check()
    typed = replace(NORTH, client_id=" ", token_url="http://sso.invalid/t", jwks_url="sso.invalid")
    for allow_http, named in ((False, {"token_url"}), (True, set())):
        with pytest.raises(InputError) as caught:
            typed.check(allow_http=allow_http)
        assert set(caught.value.errors) == {"client_id", "jwks_url"} | named
