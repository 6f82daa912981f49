"""The course that the drills are held in."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import requests
from flask import Flask

from grader.services.base.rights import SiteRole
from grader.services.base.site import Site, open_site
from grader.services.people.accounts import ensure_account
from grader.services.people.tokens import issue_token
from grader.settings import Settings
from grader.web.app import create_app

T = TypeVar("T")

COURSE = "/api/v1/courses/nn"
ASSIGNMENT = f"{COURSE}/assignments/hw"
TEXTBOOK = {"slug": "p", "exercise": "mlp-forward", "points": 12, "variant": "default"}
STUDENTS = 16


@dataclass(frozen=True)
class Course:
    """`tokens` are by username. The instructor is `prof`."""

    settings: Settings
    tokens: Mapping[str, str]

    @property
    def students(self) -> list[str]:
        return [name for name in self.tokens if name != "prof"]

    def send(self, who: str, url: str, body: object = None, key: str = "") -> requests.Response:
        headers = _signed(self.tokens[who]) | ({"Idempotency-Key": key} if key else {})
        method = "GET" if body is None else "POST"
        return requests.request(method, url, json=body, headers=headers, timeout=90)

    def ask(self, app: Flask, who: str, method: str, path: str, body: object = None) -> None:
        """With no server."""
        headers = _signed(self.tokens[who])
        reply = app.test_client().open(path, method=method, json=body, headers=headers)
        assert reply.status_code < 300, reply.text


@contextmanager
def opened(settings: Settings) -> Iterator[Site]:
    site = open_site(settings)
    try:
        yield site
    finally:
        site.database.close()


def open_course(settings: Settings, *more_problems: Mapping[str, Any]) -> Course:
    roles = {"prof": SiteRole.INSTRUCTOR} | {f"s{n}": SiteRole.STUDENT for n in range(STUDENTS)}
    with opened(settings) as site:
        accounts = {name: ensure_account(site, name, role) for name, role in roles.items()}
        tokens = {
            name: issue_token(site, account).secret or "" for name, account in accounts.items()
        }
        course, app = Course(replace(settings, rate_limit=0), tokens), create_app(site)
        new = {"slug": "nn", "title": "Networks", "timezone": "UTC"}
        course.ask(app, "prof", "POST", "/api/v1/courses", new)
        for name in course.students:
            course.ask(app, "prof", "PUT", f"{COURSE}/roster/{name}", {"role": "student"})
        homework = {"slug": "hw", "title": "Homework", "problems": [TEXTBOOK, *more_problems]}
        course.ask(app, "prof", "POST", f"{COURSE}/assignments", homework)
    return course


def eventually(look: Callable[[], T | None], seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, f"It had not happened after {seconds} s."
        time.sleep(0.02)
    return found


def _signed(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}
