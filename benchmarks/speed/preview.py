"""How long the editor's preview takes, from the request to the last byte of its reply."""

import re
import time
from collections.abc import Iterator
from statistics import median

import requests

from benchmarks.speed import servers
from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.course import SLUG
from grader.plugins import STARTER
from grader.services.base.rights import OPERATOR
from grader.services.people.resets import reset_account, set_password
from tests.support.authoring import THREE_LAYERS
from tests.support.visitor import PASSWORD

TARGET = "under 1,000 ms"


def measure(bench: Bench) -> Iterator[Row]:
    with bench.course() as course, servers.grader(course.site.settings) as server:
        link = reset_account(course.site, OPERATOR, course.instructor.username)
        set_password(course.site, link.secret, PASSWORD)
        url = f"http://127.0.0.1:{server.port}"
        bundled = {plugin.id: plugin.text for plugin in course.site.catalogue if plugin.text}
        texts = {"the starter": STARTER, "three layers": THREE_LAYERS, **bundled}
        with _signed_in(url, course.instructor.username) as session:
            waits = {
                name: [_wait(session, url, text, seed) for seed in range(bench.rounds)]
                for name, text in texts.items()
            }
    slowest = max(waits, key=lambda name: median(waits[name]))
    for name in dict.fromkeys(("the starter", "three layers", slowest)):
        yield f"{name}, median", f"{median(waits[name]) * 1e3:.0f} ms", TARGET
    longest = max(map(max, waits.values()))
    yield f"the longest wait for any of {len(waits)} exercises", f"{longest * 1e3:.0f} ms", TARGET


def _signed_in(url: str, username: str) -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    fields = {"username": username, "password": PASSWORD}
    fields["csrf_token"] = _csrf_token(session.get(f"{url}/login"))
    session.headers["X-CSRFToken"] = _csrf_token(session.post(f"{url}/login", fields))
    return session


def _csrf_token(page: requests.Response) -> str:
    token: str = re.findall(r'name="csrf_token" value="(.*?)"', page.text)[0]
    return token


def _wait(session: requests.Session, url: str, text: str, seed: int) -> float:
    """Each text is new to the server, as after a keystroke, and its numbers are drawn."""
    fields = {"text": text.replace("\n", f" {seed}\n", 1), "variant": str(seed)}
    started = time.perf_counter()
    reply = session.post(f"{url}/teach/{SLUG}/exercise-preview", fields)
    waited = time.perf_counter() - started
    assert 'id="solution"' in reply.text, reply.text
    return waited
