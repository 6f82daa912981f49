"""Two nodes and two workers, started at once on one blank PostgreSQL database."""

import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
import requests

from benchmarks.drills.course import eventually, opened
from grader.settings import Settings
from grader.web.app import create_app
from tests.support.lms.strict import StrictLms
from tests.support.lms.tool import RIGHT_BOXES, Grader, Tab, on_loopback
from tests.support.lms.visitor import launch_form, new_session
from tests.support.nginx import free_port, nginx
from tests.support.school import COURSE, PROBLEM, RIGHT, Classroom, wrong_y
from tests.support.server import GRADER, serving, variables_for

BALANCER = """
upstream nodes {{ server {0}; server {1}; }}
server {{
    listen 127.0.0.1:{port};
    location / {{ proxy_pass http://nodes; proxy_set_header Host $http_host; }}
}}
"""


def start_worker(stack, settings):
    environment = os.environ | variables_for(settings)
    worker = stack.enter_context(subprocess.Popen([GRADER, "worker"], env=environment))
    stack.callback(worker.kill)
    return worker


def race(nodes, act, times=16):
    """Half of the calls go to each node."""
    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(act, nodes * (times // 2), range(times)))


@pytest.mark.slow
def test_nodes_share_limits_keys_sign_ins_and_passback(cluster, tmp_path):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    settings = on_loopback(
        Settings(database_url=cluster.create("shared"), public_url=url, rate_limit=5)
    )
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        workers = [start_worker(stack, settings) for _ in range(2)]
        starting = [serving(replace(settings, data_dir=tmp_path / name)) for name in "ab"]
        nodes = [server.url for server in pool.map(stack.enter_context, starting)]
        stack.enter_context(
            nginx(tmp_path, BALANCER.format(*(urlsplit(n).netloc for n in nodes), port=port))
        )
        site = stack.enter_context(opened(settings))
        app = create_app(site)
        check_attempts(nodes, Classroom(site, app))
        check_lti(nodes, Grader(site, app, url), stack.enter_context(StrictLms("moodle")))
        assert [worker.poll() for worker in workers] == [None, None]
    assert not any((tmp_path / name).exists() for name in "ab"), "A node keeps no file."


def check_attempts(nodes, classroom):
    def post(node, student, path, answers, **headers):
        headers["Authorization"] = f"Bearer {student.token}"
        return requests.post(
            f"{node}/api/v1{path}/attempts", json={"answers": answers}, headers=headers
        )

    def statuses(replies):
        return Counter(reply.status_code for reply in replies)

    classroom.assign(max_attempts=3)
    ada, bob, ta, practice = classroom.ada, classroom.bob, classroom.ta, "/exercises/mlp-forward"
    limited = race(nodes, lambda node, n: post(node, ada, PROBLEM, wrong_y(n)))
    assert statuses(limited) == {201: 3, 409: 13}
    keyed = race(
        nodes, lambda node, _: post(node, bob, practice, RIGHT, **{"Idempotency-Key": "k"})
    )
    assert statuses(keyed) == {201: 1, 200: 15}
    assert len({reply.json()["id"] for reply in keyed}) == 1
    hasty = race(nodes, lambda node, n: post(node, ta, practice, wrong_y(n)))
    assert statuses(hasty) == {201: 5, 429: 11}

    link = urlsplit(classroom.prof.post(f"{COURSE}/sign-in-links", {"username": "ada"})["url"]).path
    entries = race(nodes, lambda node, _: requests.get(node + link, allow_redirects=False), 4)
    [entered] = [reply for reply in entries if reply.status_code == 303]
    for node in nodes:
        assert (
            requests.get(
                f"{node}/attempts", cookies=entered.cookies, allow_redirects=False
            ).status_code
            == 200
        )


def check_lti(nodes, grader, lms):
    key_sets = race(nodes, lambda node, _: requests.get(f"{node}/lti/jwks").json(), 4)
    assert key_sets == [key_sets[0]] * 4
    assert len(key_sets[0]["keys"]) == 1

    grader.trust(lms.install(grader.url))
    course, students = lms.add_course(), [f"s{n}" for n in range(4)]
    course.enrol("teacher", "instructor")
    for name in students:
        course.enrol(name)
    choosing = Tab(lms.start_url(course, "teacher"))
    grader.assign(choosing.course)
    choosing.post(assignment="hw").go_on()
    [link] = course.links

    session = new_session()
    form = launch_form(session, lms.start_url(link, "s0"))
    cookies = session.cookies.get_dict()
    replays = race(
        nodes,
        lambda node, _: requests.post(
            f"{node}/lti/launch", form.fields, cookies=cookies, allow_redirects=False
        ),
        6,
    )
    assert sorted(reply.status_code < 400 for reply in replays) == [False] * 5 + [True]

    for name in students:
        assert Tab(lms.start_url(link, name)).post(**RIGHT_BOXES).page.status_code == 200
    eventually(lambda: link.column.points == dict.fromkeys(students, 12))
    assert lms.calls["score"] == len(students)
