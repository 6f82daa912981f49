"""Someone who uses the pages over plain HTTP, with a cookie jar of their own."""

import html
import re

from grader.services.base.rights import SiteRole
from grader.services.people.accounts import ensure_account
from grader.services.people.passwords import hash_new_password, store_password

PASSWORD = "three plain words"


def account_with_password(site, username, role="student"):
    """An account that the operator made, whose password is PASSWORD. Its tokens keep working."""
    account = ensure_account(site, username, SiteRole(role))
    password_hash = hash_new_password(PASSWORD, username)
    with site.database.write() as connection:
        store_password(connection, account.user_id, username, password_hash)


def hidden_fields(page, action):
    """Those of the page's form that posts to `action`."""
    form = re.search(rf'<form[^>]* action="{re.escape(action)}".*?</form>', page.text, re.S)[0]
    pairs = re.findall(r'<input type="hidden" name="(.*?)" value="(.*?)">', form, re.S)
    return {html.unescape(name): html.unescape(value) for name, value in pairs}


class Visitor:
    def __init__(self, app, address="127.0.0.1"):
        self.client = app.test_client()
        self.client.environ_base |= {"REMOTE_ADDR": address, "HTTP_SEC_FETCH_SITE": "same-origin"}

    def get(self, path, **options):
        return self.client.get(path, **options)

    def post(self, path, fields=None, **options):
        token = {} if "csrf_token" in (fields or {}) else {"csrf_token": self.csrf_token()}
        return self.client.post(path, data=token | (fields or {}), **options)

    def csrf_token(self):
        """Every page has one, in its language switch."""
        return hidden_fields(self.get("/no-such-page"), "/language")["csrf_token"]

    def log_in(self, username, password=PASSWORD, **more):
        return self.post("/login", {"username": username, "password": password, **more})

    def choose_password(self, link, password=PASSWORD, **more):
        return self.post(link, {"password": password, "password_again": password, **more})

    def sign_in_as(self, site, username, role="student"):
        account_with_password(site, username, role)
        assert self.log_in(username).status_code == 303
        return self

    @property
    def name(self):
        """Whom the pages take this visitor for, or None."""
        shown = re.search(r'class="who">\s*<span title="(.*?)"', self.get("/no-such-page").text)
        return shown and html.unescape(shown[1])
