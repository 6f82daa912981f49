"""The real grader as the tests of its LMS side drive it."""

import html
import re
import time
from dataclasses import replace
from threading import Event
from urllib.parse import urljoin, urlsplit

from sqlalchemy import select

from grader.lti import Platform
from grader.services.base.rights import OPERATOR
from grader.services.lms.courses import sync_lms_roster
from grader.services.lms.passback import send_grades
from grader.services.lms.platforms import register_platform
from grader.storage.tables import lti_courses, lti_links
from tests.support.lms.visitor import Form, new_session, visit
from tests.support.school import TEXTBOOK, School

RIGHT_BOXES = {"z[0]": "[1, -1]", "h[0]": "[1, 0]", "y[0]": "3"}


def on_loopback(settings):
    return replace(settings, lms_allow_private=True, lms_allow_http=True)


def until(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)


class Tab:
    """A browser that has followed a launch, and the page that it is on."""

    def __init__(self, start_url, session=None):
        self.session = session or new_session()
        self.page = visit(self.session, start_url)

    @property
    def path(self):
        return urlsplit(self.page.url).path

    @property
    def course(self):
        return re.match("/(?:courses|lti/choose|teach)/([^/]+)", self.path)[1]

    @property
    def text(self):
        return html.unescape(self.page.text)

    def get(self, path):
        self.page = self.session.get(urljoin(self.page.url, path))
        return self

    def post(self, path="", **fields):
        token = re.search('name="csrf_token" value="(.*?)"', self.page.text)[1]
        self.page = self.session.post(urljoin(self.page.url, path), {"csrf_token": token, **fields})
        return self

    def go_on(self):
        """Submits the form that a script would."""
        self.page = Form(self.page).submit(self.session)
        return self


class Grader:
    def __init__(self, site, app, url):
        self.site, self.url = site, url
        self.school = School(site, app)
        self.admin = self.school.account("root", "admin")

    def trust(self, registration):
        values = vars(registration) | {"other_origins": frozenset(registration.other_origins)}
        deployments = frozenset([values.pop("deployment_id")])
        return register_platform(self.site, OPERATOR, Platform(**values, deployments=deployments))

    def assign(self, course, slug="hw", **policy):
        body = {"slug": slug, "title": "Homework", "problems": [TEXTBOOK], **policy}
        return self.admin.post(f"/courses/{course}/assignments", body)

    def roster(self, course):
        """By name."""
        items = self.admin.get(f"/courses/{course}/roster", limit=500)["items"]
        return {member["name"]: member for member in items}

    def work(self):
        """What a worker would do by now, here and to its end."""
        with self.site.database.read() as connection:
            courses = connection.scalars(select(lti_courses.c.course_id)).all()
            links = connection.scalars(select(lti_links.c.id)).all()
        for task, ids in ((sync_lms_roster, courses), (send_grades, links)):
            for each in ids:
                task(self.site, Event(), each)
