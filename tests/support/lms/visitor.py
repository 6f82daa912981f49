"""Just enough of a browser for a launch: redirects, cookies and forms that submit themselves."""

from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.cookies import RequestsCookieJar


class _LoopbackOnly(HTTPAdapter):
    def build_connection_pool_key_attributes(self, request, verify, cert=None):
        assert urlsplit(request.url).hostname in ("localhost", "127.0.0.1"), request.url
        target, options = super().build_connection_pool_key_attributes(request, verify, cert)
        return target | {"host": "127.0.0.1"}, options

    def add_headers(self, request, **_):
        request.headers["Host"] = urlsplit(request.url).netloc


class _Cookies(RequestsCookieJar):
    def set_cookie(self, cookie, *args, **options):
        cookie.secure = False  # browsers count loopback as secure
        super().set_cookie(cookie, *args, **options)


def new_session():
    session = requests.Session()
    session.cookies = _Cookies()
    session.trust_env = False
    for scheme in ("http://", "https://"):
        session.mount(scheme, _LoopbackOnly())
    return session


class Form(HTMLParser):
    """The first form of a response: its `action` and `fields`."""

    def __init__(self, response):
        super().__init__()
        self.action, self.fields, self._base, self._ended = None, {}, response.url, False
        self.feed(response.text)
        assert self.action, f"no form in {response.status_code} {response.text[:500]}"

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form" and not self.action:
            self.action = urljoin(self._base, attrs.get("action", ""))
        if tag == "input" and "name" in attrs and not self._ended:
            self.fields[attrs["name"]] = attrs.get("value", "")

    def handle_endtag(self, tag):
        self._ended |= tag == "form"

    def submit(self, session):
        return session.post(self.action, self.fields, timeout=30)


def launch_form(session, start_url):
    """Goes as far as the form that holds the id_token, so that a test can replay or spoil it."""
    form = Form(session.get(start_url, timeout=30))
    for _ in range(3):
        if "id_token" in form.fields:
            return form
        form = Form(form.submit(session))
    raise AssertionError("the platform never sent an id_token")


def visit(session, start_url):
    """The tool's response to a whole launch."""
    return launch_form(session, start_url).submit(session)
