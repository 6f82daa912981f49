"""Hands a test the Launch or the refusal itself. tests/services/lms drives the real application."""

from datetime import UTC, datetime, timedelta
from functools import cache

from flask import Flask, make_response, redirect, render_template_string, request

from grader import lti

LOCAL = lti.OutboundPolicy(allow_private=True, allow_http=True)


class Clock:
    """Stands still until moved."""

    def __init__(self):
        self.now = datetime.now(UTC)

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


def loopback(_host):
    return ["127.0.0.1"]


@cache
def tool_key(_number):
    return lti.ToolKey.generate()


class SmallTool:
    def __init__(self, clock):
        self.keys, self.platforms, self.logins = [tool_key(1)], [], {}
        self.client = lti.LtiClient(lambda: self.keys[-1], clock, LOCAL, loopback)
        self.url = self.outcome = None
        self.app = Flask(__name__)
        self.app.add_url_rule("/lti/jwks", "jwks", lambda: lti.jwks(self.keys))
        self.app.add_url_rule("/lti/login", "login", self._login, methods=["GET", "POST"])
        self.app.add_url_rule("/lti/launch", "launch", self._launch, methods=["POST"])
        self.app.register_error_handler(lti.LaunchRefused, self._refuse)

    def trust(self, registration):
        values = vars(registration) | {"other_origins": frozenset(registration.other_origins)}
        deployments = frozenset([values.pop("deployment_id")])
        self.platforms.append(lti.Platform(**values, deployments=deployments))
        return self.platforms[-1]

    def _login(self):
        login = lti.begin_login(request.values, self.platforms, lti.Tool(self.url))
        self.logins[login.state] = login
        response = make_response(redirect(login.redirect_url))
        response.set_cookie("state", login.state)
        return response

    def _launch(self):
        posted = lti.read_posted_launch(request.form)
        posted.check_browser(request.cookies.get("state"))
        if not (login := self.logins.pop(posted.state, None)):
            raise lti.refusal("used_state")
        self.outcome = self.client.verify_launch(login.platform, posted.id_token, login.nonce)
        return render_template_string("<h1>Welcome, {{ name }}</h1>", name=self.outcome.user.name)

    def _refuse(self, error):
        self.outcome = error
        return render_template_string("<h1>{{ cause }}</h1>", cause=error.cause), 400
