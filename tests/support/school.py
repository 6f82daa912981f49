"""People who use the REST API, and a small course for them to use it on."""

from grader.services.base.rights import OPERATOR, SiteRole
from grader.services.people.accounts import ensure_account
from grader.services.people.invitations import invite_member, join_with_new_account
from grader.services.people.sessions import caller_of
from grader.services.people.tokens import issue_token
from tests.support.visitor import PASSWORD

COURSE = "/courses/nn"
ASSIGNMENT = f"{COURSE}/assignments/hw"
PROBLEM = f"{ASSIGNMENT}/problems/p"

# On the textbook's numbers: x = [2, 1] gives z = [1, -1], h = [1, 0] and y = 3.
RIGHT = {"z": [1, -1], "h": [1, 0], "y": 3}
NO_RELU = {"z": [1, -1], "h": [1, -1], "y": 2}  # half of h is wrong, and y follows: 5/6
TEXTBOOK = {"slug": "p", "exercise": "mlp-forward", "points": 12, "variant": "default"}


def wrong_y(number):
    """Answers that earn 2/3, and that differ for each number from 0 up."""
    return {**RIGHT, "y": 100 + number}


class Client:
    """Paths are under /api/v1. With `expect`, the status is checked and the JSON is returned."""

    def __init__(self, app, token):
        self.app = app
        self.token = token

    def send(self, method, path, json=None, *, expect=None, headers=None, **options):
        signed = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        options |= {} if json is None else {"json": json}
        reply = self.app.test_client().open(
            f"/api/v1{path}", method=method, headers=signed | (headers or {}), **options
        )
        if expect is None:
            return reply
        assert reply.status_code == expect, reply.text
        return reply.get_json(silent=True)

    def get(self, path, expect=200, **query):
        return self.send("GET", path, expect=expect, query_string=query or None)

    def post(self, path, json=None, expect=201, **options):
        return self.send("POST", path, json, expect=expect, **options)

    def put(self, path, json=None, expect=200):
        return self.send("PUT", path, json, expect=expect)

    def patch(self, path, json, expect=200):
        return self.send("PATCH", path, json, expect=expect)

    def delete(self, path, expect=204):
        return self.send("DELETE", path, expect=expect)

    def submit(self, answers, expect=201, key=None, to=PROBLEM, **body):
        headers = {} if key is None else {"Idempotency-Key": key}
        return self.post(f"{to}/attempts", {"answers": answers, **body}, expect, headers=headers)

    def practise(self, answers, expect=201, key=None, **body):
        return self.submit(answers, expect, key, "/exercises/mlp-forward", **body)


class School:
    def __init__(self, site, app):
        self.site = site
        self.app = app

    def account(self, username, role="student"):
        caller = ensure_account(self.site, username, SiteRole(role))
        return Client(self.app, issue_token(self.site, caller).secret)


class Classroom(School):
    """The course nn, in Shanghai: instructor `prof`, assistant `ta`, students `ada` and `bob`."""

    def __init__(self, site, app):
        super().__init__(site, app)
        self.prof = self.account("prof", "instructor")
        self.prof.post("/courses", {"slug": "nn", "title": "Networks", "timezone": "Asia/Shanghai"})
        self.ta = self.member("ta", "ta")
        self.ada = self.member("ada")
        self.bob = self.member("bob")

    def member(self, username, role="student"):
        self.prof.put(f"{COURSE}/roster/{username}", {"role": role})
        return self.account(username)

    def invited(self, username, course="nn", **details):
        """A student who has made an account with an invitation. Its password is PASSWORD."""
        self.prof.put(f"/courses/{course}/roster/{username}", details)
        return self.join(invite_member(self.site, OPERATOR, course, username).secret)

    def join(self, secret):
        account = caller_of(self.site, join_with_new_account(self.site, secret, PASSWORD).secret)
        return Client(self.app, issue_token(self.site, account).secret)

    def integration(self, *scopes):
        return Client(self.app, self.prof.post(f"{COURSE}/tokens", {"scopes": scopes})["token"])

    def assign(self, problem=TEXTBOOK, expect=201, **settings):
        body = {"slug": "hw", "title": "Homework", "problems": [problem], **settings}
        return self.prof.post(f"{COURSE}/assignments", body, expect)

    def grade(self, username="ada"):
        """Points on hw, once the gradebook, the student's standing and the feed all agree."""
        rows = self.prof.get(f"{COURSE}/gradebook")["items"]
        [points] = [row["grades"]["hw"] for row in rows if row["username"] == username]
        assert self.prof.get(f"{ASSIGNMENT}/standings/{username}")["grade"]["points"] == points
        feed = self.prof.get(f"{COURSE}/grade-changes", limit=500)["items"]
        told = [e["points"] for e in feed if (e["username"], e["assignment"]) == (username, "hw")]
        assert (told[-1] if told else None) == points
        return points
