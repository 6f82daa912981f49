"""The strict platform as a test drives it."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from threading import Lock
from urllib.parse import urlencode

from flask import Flask, g, request

from tests.support.lms.loopback import serve
from tests.support.lms.registration import Registration
from tests.support.lms.strict import dynamic, launches, services
from tests.support.lms.strict.forgeries import FORGERIES, Forgery
from tests.support.lms.strict.names import SCOPES
from tests.support.lms.strict.records import Client, Course, new_id


class StrictLms:
    """Use as `with StrictLms("moodle") as lms`.

    It is at `localhost`, so a tool at 127.0.0.1 is another site. Like hosted Canvas, the Canvas
    mode signs in at one origin (`url`) and serves courses at another (`school_url`).
    """

    def __init__(self, mode, clock=lambda: datetime.now(UTC), issuer=None):
        assert mode in ("moodle", "canvas")
        self.mode, self.is_canvas, self.clock, self.issuer = mode, mode == "canvas", clock, issuer
        self.trouble = None  # or "down", "throttling", "conflict"
        self.retry_after = 1
        self.page_size = 50
        # The specification allows it, with no status for the rest. Moodle and Canvas do neither.
        self.lists_dropped = False
        self.audience = "canvas-authorisation-server" if self.is_canvas else None
        self.key_numbers = [1]
        self.calls = Counter()  # by the name of the route's function
        self.clients, self.courses, self.visits, self.tokens = {}, {}, {}, {}
        self.registration_tokens, self._used = set(), set()
        self.lock = Lock()

    def __enter__(self):
        app = Flask(__name__)
        app.before_request(self._receive)
        for module in (launches, services, dynamic):
            app.register_blueprint(module.routes)
        self._servers = ExitStack()
        ports = [self._servers.enter_context(serve(app)) for _ in range(1 + self.is_canvas)]
        self.url, self.school_url = (f"http://localhost:{ports[end]}" for end in (0, -1))
        self.issuer = self.issuer or self.url
        return self

    def __exit__(self, *_):
        self._servers.close()

    def install(self, tool_url, scopes=SCOPES):
        """Register a tool by hand."""
        login, launch, keys = (f"{tool_url}/lti/{name}" for name in ("login", "launch", "jwks"))
        client = Client(login, [launch], keys, launch, scopes)
        self.clients[client.id] = client
        endpoints = (f"{self.url}/{name}" for name in ("auth", "token", "jwks"))
        others = (self.school_url,) if self.is_canvas else ()
        return Registration(
            self.issuer, client.id, client.deployment_id, *endpoints, self.audience, others
        )

    def registration_params(self):
        """The query that the LMS adds to a tool's registration address. Good once."""
        token = new_id()
        self.registration_tokens.add(token)
        configuration = self.url + "/openid-configuration"
        return {"openid_configuration": configuration, "registration_token": token}

    def add_course(self, title="Neural networks", client=None):
        """It uses the tool installed last."""
        course = Course(title, client or list(self.clients.values())[-1])
        self.courses[course.id] = course
        return course

    def copy_course(self, course):
        """New ids, the same custom parameters, no people and no grades."""
        copy = self.add_course(course.title + " (copy)", course.client)
        for link in course.links:
            copied = copy.add_link(link.title, link.custom, url=link.url)
            if link.column:
                copy.columns.append(replace(link.column, id=new_id(), link_id=copied.id, grades={}))
        return copy

    def start_url(self, place, user_id, *, forge=None, claims=None, storage=False):
        """Launches a Link, or starts Deep Linking in a Course.

        `forge` names one of FORGERIES; `claims` replaces claims, or removes those set to ABSENT.
        """
        course, link = (place, None) if isinstance(place, Course) else (place.course, place)
        forgery = FORGERIES[forge] if forge else Forgery(claims or {})
        hint = new_id()
        self.visits[hint] = launches.Visit(course, link, course.users[user_id], forgery, storage)
        return f"{self.school_url}/start/{hint}"

    def course_page(self, place, user_id, **options):
        """The same launch inside the frame `#tool`. Canvas offers its storage."""
        return self.framed(self.start_url(place, user_id, **{"storage": self.is_canvas} | options))

    def framed(self, url):
        """A page that frames `url`. Its title turns to "Closed" when told to close."""
        return f"{self.school_url}/frame?{urlencode({'url': url})}"

    def rotate_key(self, keep_old=True):
        self.key_numbers = [*(self.key_numbers if keep_old else []), self.key_numbers[-1] + 1]

    def line_items_url(self, course, column=None):
        path = f"/courses/{course.id}/line-items" + (f"/{column.id}" if column else "")
        return self.school_url + path + ("" if self.is_canvas else "?type_id=1")

    def roster_url(self, course):
        return f"{self.school_url}/courses/{course.id}/members"

    def first_use(self, value):
        with self.lock:
            fresh = value not in self._used
            self._used.add(value)
        return fresh

    def _receive(self):
        g.lms = self
        with self.lock:
            self.calls[str(request.endpoint).rpartition(".")[2]] += 1
        return ("<h1>Down for maintenance</h1>", 503) if self.trouble == "down" else None
