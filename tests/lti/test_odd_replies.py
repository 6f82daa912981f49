"""Replies that a healthy platform would not send, from a scripted one."""

from datetime import timedelta
from email.utils import format_datetime

import pytest
from flask import Flask, request

from grader import lti
from tests.support.lms.loopback import serve

GRANT = {"access_token": "t", "expires_in": 3600}
ADA = {"user_id": "ada", "roles": ["Learner"]}


@pytest.fixture
def replies():
    """By path."""
    return {"/token": GRANT}


@pytest.fixture
def platform(replies):
    app = Flask(__name__)
    app.before_request(lambda: replies[request.path])
    with serve(app) as port:
        url = f"http://lms.test:{port}"
        yield lti.Platform(url, "tool", url + "/auth", url + "/token", url + "/jwks")


@pytest.fixture
def failure(tool, platform, replies):
    def of_score(reply):
        replies["/item/scores"] = reply
        with pytest.raises(lti.LtiError) as caught:
            tool.client.send_score(platform, platform.issuer + "/item/", lti.Score("ada", 1, 1))
        return caught.value

    return of_score


@pytest.fixture
def roster(tool, platform):
    return lambda: tool.client.fetch_roster(platform, platform.issuer + "/members")


def test_retry_after_is_read_as_seconds_or_as_a_date(clock, failure):
    date = format_datetime(clock() + timedelta(seconds=90), usegmt=True)
    waits = {"7": 7, date: pytest.approx(90, abs=1), "-1": 0, "1e99": 86400, "soon": None}
    assert {h: failure(("", 429, {"Retry-After": h})).retry_after for h in waits} == waits
    assert failure(("", 503, {"Retry-After": "30"})).retry_after == 30


def test_a_403_is_final_unless_it_is_throttling(failure):
    plain = failure(("Not allowed", 403, {"X-Rate-Limit-Remaining": "700.0"}))
    assert (type(plain), plain.cause) == (lti.Refused, "forbidden")
    assert failure(("403 Forbidden (Rate Limit Exceeded)", 403)).cause == "throttled"


def test_a_web_page_with_status_200_is_not_delivery(failure):
    assert type(failure("<!doctype html><h1>Please sign in</h1>")) is lti.TryLater


@pytest.mark.parametrize("grant", [{}, {"access_token": "a\r\nb"}, {"access_token": "令牌"}, "ok"])
def test_an_unusable_access_token_is_never_sent(replies, failure, grant):
    replies["/token"] = grant
    assert failure("").cause == "unreadable"


@pytest.mark.parametrize(
    "second",
    [("", 500), {}, {"members": [{"roles": []}]}, "[" * 100_000],
    ids=["error", "no members", "no id", "deep"],
)
def test_a_roster_is_whole_or_an_error(replies, roster, second):
    replies["/members"] = ({"members": [ADA]}, {"Link": "</more>; rel=next"})
    replies["/more"] = second
    with pytest.raises(lti.TryLater):
        roster()


@pytest.mark.parametrize(
    ("target", "cause"),
    [("/members", "endless_pages"), ("http://other.test/more", "foreign_address")],
)
def test_paging_neither_loops_nor_leaves_the_platform(replies, roster, target, cause):
    replies["/members"] = ({"members": [ADA]}, {"Link": f'<{target}>; rel="next"'})
    with pytest.raises(lti.Refused, match=f"^{cause}:"):
        roster()


def test_someone_listed_twice_keeps_only_their_active_roles(replies, roster):
    former = {"user_id": "ada", "roles": ["Instructor"], "status": "Deleted"}
    replies["/members"] = {"members": [former, ADA | {"given_name": "Ada", "family_name": "E"}]}
    ada = lti.Person("ada", lti.Role.STUDENT, name="Ada E", given_name="Ada", family_name="E")
    assert roster() == (lti.Member(ada, True),)
