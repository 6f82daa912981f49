"""A submission counts from when it arrived, however long it then waits for a worker."""

import json
import os
import re
import signal
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from ipaddress import ip_network
from urllib.parse import urlencode, urlsplit

import pytest
import requests

from grader.services.base.site import system_clock
from grader.services.coursework.submitting import submit
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.people.tokens import authenticate
from grader.web.app import create_app
from tests.support.databases import on_sqlite
from tests.support.nginx import documented_nginx
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, Classroom, wrong_y
from tests.support.server import serving

ATTEMPTS = f"/api/v1{PROBLEM}/attempts"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux dates arrivals.")


@pytest.fixture
def live_class(site):
    site = replace(site, clock=system_clock)
    classroom = Classroom(site, create_app(site))
    classroom.assign()
    return classroom


@pytest.fixture(params=["as shipped", "behind nginx"])
def served(request, settings, live_class, tmp_path):
    """The server, and the address that clients use."""
    with ExitStack() as stack:
        if request.param == "as shipped":
            server = stack.enter_context(serving(settings))
            yield server, server.url
        else:
            settings = replace(settings, trusted_proxies=(ip_network("127.0.0.1"),))
            server = stack.enter_context(serving(settings, "--threads", "1"))
            yield server, stack.enter_context(documented_nginx(tmp_path, server))


def close_soon(classroom):
    closes = datetime.now(UTC) + timedelta(seconds=2)
    classroom.prof.patch(ASSIGNMENT, {"due": closes.isoformat()})
    return closes


def wait_until_after(moment):
    time.sleep(max(0, moment.timestamp() - time.time()) + 0.3)


@contextmanager
def too_busy_to_answer(server):
    os.killpg(server.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.killpg(server.process.pid, signal.SIGCONT)


def post(url, path, body, headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request("POST", path, body, headers)
    return connection


def status_of(connection):
    with closing(connection):
        return connection.getresponse().status


def signed(client):
    return {"Authorization": f"Bearer {client.token}"}


def worksheet_form(url, classroom, username):
    link = classroom.prof.post(f"{COURSE}/sign-in-links", {"username": username})["url"]
    with requests.Session() as browser:
        browser.get(url + urlsplit(link).path)
        page = browser.get(f"{url}/courses/nn/hw/p").text
        cookies = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
    token = re.search(r'name="csrf_token" value="(.*?)"', page)[1]
    fields = {"csrf_token": token, "z[0]": "[1, -1]", "h[0]": "[1, 0]", "y[0]": "3"}
    headers = {"Cookie": cookies, "Content-Type": "application/x-www-form-urlencoded"}
    return urlencode(fields), headers


@on_sqlite
@on_linux
def test_submissions_that_wait_past_the_deadline_are_on_time(served, live_class):
    server, url = served
    form = worksheet_form(url, live_class, "bob")
    bodies = [json.dumps({"answers": wrong_y(number)}) for number in range(20)]
    closes = close_soon(live_class)
    with too_busy_to_answer(server):
        began = datetime.now(UTC)
        waiting = [post(url, ATTEMPTS, body, signed(live_class.ada)) for body in bodies]
        waiting.append(post(url, "/courses/nn/hw/p", *form))
        wait_until_after(closes)
        too_late = post(url, ATTEMPTS, json.dumps({"answers": RIGHT}), signed(live_class.ada))
    assert list(map(status_of, waiting)) == [201] * 20 + [303]
    assert status_of(too_late) == 403
    attempts = live_class.prof.get("/attempts")["items"]
    assert [attempt["late"] for attempt in attempts] == [False] * 21
    assert all(began <= datetime.fromisoformat(a["submitted_at"]) <= closes for a in attempts)
    assert live_class.grade("bob") == 12


@on_sqlite
def test_a_body_that_is_finished_after_reading_the_solution_is_refused(served, live_class):
    _, url = served
    body, closes = json.dumps({"answers": RIGHT}).encode(), close_soon(live_class)
    claims = {"X-Request-Start": f"t={time.time():.3f}", "Content-Length": str(len(body))}
    trickling = post(url, ATTEMPTS, body[:5], signed(live_class.ada) | claims)
    wait_until_after(closes)
    live_class.ada.get(f"{PROBLEM}/solution")
    trickling.send(body[5:])
    assert status_of(trickling) == 403
    assert live_class.grade() is None


def test_the_attempt_that_arrived_last_is_the_latest_though_it_was_stored_first(classroom, clock):
    classroom.assign(keep="last")
    site, arrived = classroom.site, clock.now
    clock.advance(seconds=1)
    classroom.ada.submit(NO_RELU)
    ada = authenticate(site, classroom.ada.token)
    submit(site, ada, ProblemAddress("nn", "hw", "p"), RIGHT, arrived_at=arrived)
    assert classroom.grade() == 10
    classroom.ada.submit(NO_RELU, expect=200)
    classroom.ada.submit(RIGHT, expect=201)
    assert classroom.grade() == 12
