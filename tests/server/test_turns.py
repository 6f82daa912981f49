"""A worker's requests take turns, but none waits long for a slow one."""

from threading import Event, Thread

import pytest

from grader.server import middleware
from grader.server.middleware import TakingTurns


@pytest.fixture
def slow_request():
    """Yields the application while one request is inside it, and the list of those that got in."""
    inside, may_end, entered = Event(), Event(), []

    def application(environ, _):
        entered.append(environ["name"])
        if environ["name"] == "slow":
            inside.set()
            may_end.wait(30)
        return [b"done"]

    app = TakingTurns(application)
    Thread(target=app, args=[{"name": "slow"}, None]).start()
    inside.wait(30)
    yield app, entered, may_end
    may_end.set()


def test_a_request_passes_a_slow_one(slow_request):
    app, entered, _ = slow_request
    assert (app({"name": "quick"}, None), entered) == ([b"done"], ["slow", "quick"])


def test_a_request_waits_for_its_turn(slow_request, monkeypatch):
    app, entered, may_end = slow_request
    monkeypatch.setattr(middleware, "_LONGEST_WAIT_FOR_A_TURN", 30)
    second = Thread(target=app, args=[{"name": "second"}, None])
    second.start()
    second.join(0.1)
    assert entered == ["slow"]
    may_end.set()
    second.join()
    assert entered == ["slow", "second"]
