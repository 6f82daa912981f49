"""Walks every route of the API with every kind of caller.

A new route fails the first test until it has a line in ROUTES.
"""

import re

from jsonschema_rs import validator_for
from sqlalchemy import insert

from grader.lti import Platform
from grader.services.base.rights import OPERATOR
from grader.services.lms.platforms import register_platform
from grader.storage.tables import lti_courses, lti_links
from tests.support.authoring import SHARED, WITH_PICTURE, picture, put_picture, save
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, RIGHT, TEXTBOOK, Client
from tests.support.words import WHY

SCOPES = {"roster", "assignments", "submit", "grades", "sign-in"}
INSTRUCTORS = {"prof", "admin"}
STAFF = INSTRUCTORS | {"ta"}
INSIDERS = STAFF | {"ada", "bob"} | SCOPES
OUTSIDERS = {"rival", "stranger", "dropped"}
PEOPLE = (INSIDERS - SCOPES) | OUTSIDERS
SITTERS = {"ada", "bob", "submit"}

C = "/courses/<course>"
A = f"{C}/assignments/<assignment>"
P = f"{A}/problems/<problem>"
E = f"{C}/exercises/<exercise>"
READERS, AUTHORS = STAFF | {"assignments"}, INSTRUCTORS | {"assignments"}
T = "/attempts/<attempt_id>"
SAID = {"json": {"text": "Look again."}}
ANSWERS = {"json": {"answers": RIGHT}}
PREVIEW = {"query_string": {"dry_run": True}}
HINT = {"json": {"kind": "rule", "step": "h"}}


def _new(caller):
    return {"slug": f"by-{caller}", "title": "New"}


def _acting(caller):
    return {"query_string": {"username": "ada"} if caller in SCOPES else {}}


# Each route, who may use it, and what to send: a dict, or a function of the caller's name.
ROUTES = {
    ("GET", "/me"): (PEOPLE | SCOPES, {}),
    ("GET", "/tokens"): (PEOPLE, {}),
    ("POST", "/tokens"): (PEOPLE, {}),
    ("DELETE", "/tokens/<token_id>"): ({"ada"}, {}),
    ("GET", "/exercises"): (PEOPLE | SCOPES, {}),
    ("GET", "/exercises/<exercise>"): (PEOPLE | SCOPES, {}),
    ("GET", "/exercises/<exercise>/questions"): (PEOPLE | SCOPES, {}),
    ("POST", "/exercises/<exercise>/attempts"): (PEOPLE, ANSWERS),
    ("POST", "/exercises/<exercise>/help"): (PEOPLE, HINT),
    ("GET", "/progress"): (PEOPLE, {}),
    ("GET", "/mistakes/<mistake>/practice"): (PEOPLE, {}),
    ("POST", f"{P}/help"): (STAFF, lambda who: _acting(who) | HINT),
    ("GET", "/attempts"): (PEOPLE | SCOPES, {}),
    ("GET", "/attempts/<attempt_id>"): (STAFF | {"ada", "grades"}, {}),
    ("GET", f"{T}/discussion"): (STAFF | {"ada", "grades"}, {}),
    ("POST", f"{T}/discussion/read"): (STAFF | {"ada", "grades"}, {}),
    ("GET", "/unread-comments"): (PEOPLE, {}),
    ("POST", f"{T}/comments"): (STAFF, SAID),
    ("DELETE", f"{T}/comments/<comment_id>"): (STAFF, {}),
    ("PUT", f"{T}/changed-steps/<step>"): (STAFF, {"json": {"score": 0.5, "reason": "Why"}}),
    ("DELETE", f"{T}/changed-steps/<step>"): (STAFF, {}),
    ("POST", f"{T}/second-looks"): ({"ada"}, {"json": {"step": "z", "text": "Why?"}}),
    ("DELETE", f"{T}/second-looks/<look_id>"): ({"ada"}, {}),
    ("PUT", f"{T}/second-looks/<look_id>/answer"): (STAFF, SAID),
    ("GET", f"{C}/second-looks"): (STAFF | {"grades"}, {}),
    ("GET", "/courses"): (PEOPLE | SCOPES, {}),
    ("POST", "/courses"): (INSTRUCTORS | {"rival"}, lambda who: {"json": _new(who)}),
    ("POST", f"{C}/copies"): (
        INSTRUCTORS,
        lambda who: {"json": _new(f"{who}-again") | {"shift_days": 7}},
    ),
    ("POST", f"{A}/copies"): (AUTHORS, lambda who: {"json": _new(f"{who}-again")}),
    ("GET", C): (INSIDERS, {}),
    ("PATCH", C): (INSTRUCTORS, {"json": {"title": "Renamed"}}),
    ("GET", f"{C}/audit-log"): (INSTRUCTORS, {}),
    ("GET", f"{C}/lms"): (INSTRUCTORS, {}),
    ("PATCH", f"{C}/lms"): (INSTRUCTORS, {"json": {"open_assignments": ["hw"]}}),
    ("POST", f"{C}/lms/links/<link_id>"): (INSTRUCTORS, {"json": {"choice": "forget"}}),
    ("POST", "/lms-registrations/<registration>/reconnections"): (
        {"admin"},
        {"json": {"old": "1", "new": "2"}},
    ),
    ("GET", f"{C}/tokens"): (INSTRUCTORS, {}),
    ("POST", f"{C}/tokens"): (INSTRUCTORS, {"json": {"scopes": ["grades"]}}),
    ("DELETE", f"{C}/tokens/<token_id>"): (INSTRUCTORS, {}),
    ("POST", f"{C}/sign-in-links"): (INSTRUCTORS | {"sign-in"}, {"json": {"username": "ada"}}),
    ("GET", f"{C}/sections"): (STAFF | {"roster", "assignments", "grades"}, {}),
    ("GET", f"{C}/roster"): (STAFF | {"roster"}, {}),
    ("POST", f"{C}/roster"): (INSTRUCTORS | {"roster"}, {"data": b"username,name\ncy,Cy\n"}),
    ("PUT", f"{C}/roster"): (INSTRUCTORS | {"roster"}, {"json": {"members": [{"lms_id": "7"}]}}),
    ("PUT", f"{C}/roster/<username>"): (INSTRUCTORS | {"roster"}, {"json": {"name": "Cy"}}),
    ("DELETE", f"{C}/roster/<username>"): (INSTRUCTORS | {"roster"}, {}),
    ("GET", f"{C}/access/<username>"): (INSTRUCTORS | {"roster"}, {}),
    ("POST", f"{C}/merges"): (INSTRUCTORS, {"json": {"keep": "ada", "merge": "bob"}, **PREVIEW}),
    ("POST", f"{C}/detachments"): (
        INSTRUCTORS,
        {"json": {"username": "dee", "account": "nn/dee"}, **PREVIEW},
    ),
    ("GET", f"{C}/exercises"): (READERS, {}),
    ("GET", E): (READERS, {}),
    ("PUT", E): (AUTHORS, {"json": {"text": WITH_PICTURE}}),
    ("PATCH", E): (AUTHORS, {"json": {"in_practice": True}}),
    ("DELETE", E): (AUTHORS, {}),
    ("POST", f"{E}/copies"): (AUTHORS, {"json": {"course": "nn"}}),
    ("DELETE", f"{E}/pictures/<picture>"): (AUTHORS, {}),
    ("PUT", f"{E}/pictures/<picture>"): (AUTHORS, {"data": picture()}),
    ("GET", f"{E}/pictures/<picture>"): (READERS, {}),
    ("GET", "/exercises/<exercise>/pictures/<picture>"): (
        INSIDERS,
        {"query_string": {"course": "nn"}},
    ),
    ("GET", f"{P}/pictures/<picture>"): ((INSIDERS - SCOPES) | {"submit"}, _acting),
    ("GET", f"{C}/assignments"): (INSIDERS, {}),
    ("POST", f"{C}/assignments"): (
        INSTRUCTORS | {"assignments"},
        lambda who: {"json": _new(who) | {"problems": [TEXTBOOK]}},
    ),
    ("GET", A): (INSIDERS, {}),
    ("PATCH", A): (INSTRUCTORS | {"assignments"}, {"json": {"late_penalty": 0.5}}),
    ("DELETE", A): (INSTRUCTORS | {"assignments"}, {}),
    ("GET", P): ((INSIDERS - SCOPES) | {"submit"}, _acting),
    ("GET", f"{P}/solution"): (STAFF, _acting),
    ("POST", f"{P}/attempts"): (
        (INSIDERS - SCOPES) | {"submit"},
        lambda who: _acting(who) | ANSWERS,
    ),
    ("POST", f"{A}/start"): (SITTERS, _acting),
    ("GET", f"{P}/saved"): (SITTERS, _acting),
    ("PUT", f"{P}/saved"): (SITTERS, lambda who: _acting(who) | ANSWERS),
    ("POST", f"{A}/finish"): (SITTERS, _acting),
    ("DELETE", f"{A}/starts/<username>"): (STAFF | {"assignments"}, {}),
    ("GET", f"{C}/extra-time"): (STAFF | {"grades"}, {}),
    ("PUT", f"{C}/extra-time/<username>"): (STAFF | {"assignments"}, {"json": {"percent": 50}}),
    ("GET", f"{A}/standings"): (STAFF | {"grades"}, {}),
    ("GET", f"{A}/standings/<username>"): (STAFF | {"grades"}, {}),
    ("PUT", f"{A}/extensions/<username>"): (
        STAFF | {"assignments"},
        {"json": {"extra_attempts": 1}},
    ),
    ("PATCH", f"{A}/extensions/<username>"): (STAFF | {"assignments"}, {"json": {}}),
    ("DELETE", f"{A}/extensions/<username>"): (STAFF | {"assignments"}, {}),
    ("PUT", f"{A}/excusals/<username>"): (INSTRUCTORS, {}),
    ("DELETE", f"{A}/excusals/<username>"): (INSTRUCTORS, {}),
    ("PUT", f"{A}/overrides/<username>"): (INSTRUCTORS, {"json": {"points": 1, "reason": "Why"}}),
    ("DELETE", f"{A}/overrides/<username>"): (INSTRUCTORS, {}),
    ("GET", f"{P}/questions"): (READERS, {}),
    ("PUT", f"{P}/questions"): (AUTHORS, {"json": {"questions": [WHY]}}),
    ("GET", f"{P}/words"): ((INSIDERS - SCOPES) | {"submit"}, _acting),
    ("PATCH", f"{P}/words"): (
        {"ada", "bob", "submit"},
        lambda who: _acting(who) | {"json": {"words": {"why": "Because."}}},
    ),
    ("GET", f"{A}/marking-queues"): (STAFF | {"grades"}, {}),
    ("GET", f"{A}/written-answers"): (STAFF | {"grades"}, {}),
    ("GET", f"{A}/written-answers.csv"): (STAFF | {"grades"}, {}),
    ("GET", f"{A}/written-answers/<answer_id>"): (STAFF | {"grades"}, {}),
    ("POST", f"{A}/written-answers/next"): (STAFF, {"json": {"problem": "p", "question": "why"}}),
    ("PUT", f"{A}/written-answers/<answer_id>/mark"): (STAFF, {"json": {"ticked": ["cuts"]}}),
    ("DELETE", f"{A}/written-answers/<answer_id>/mark"): (STAFF, {}),
    ("GET", f"{C}/gradebook"): (STAFF | {"grades"}, {}),
    ("GET", f"{C}/gradebook.csv"): (STAFF | {"grades"}, {}),
    ("GET", "/attempts.csv"): (PEOPLE | SCOPES, {}),
    ("GET", "/attempts.jsonl"): (PEOPLE | SCOPES, {}),
    ("POST", f"{A}/papers"): (STAFF, {}),
    ("POST", f"{A}/spare-papers"): (STAFF, {"json": {"count": 1}}),
    ("DELETE", f"{A}/papers"): (INSTRUCTORS, {}),
    ("GET", f"{A}/sittings"): (STAFF, {}),
    ("PUT", f"{A}/absences/<username>"): (STAFF, {}),
    ("DELETE", f"{A}/absences/<username>"): (STAFF, {}),
    ("GET", f"{A}/papers/<code>"): (STAFF, {}),
    ("PUT", f"{A}/papers/<code>/writer"): (STAFF, {"json": {"username": "ada"}}),
    ("POST", f"{A}/papers/<code>/entries"): (STAFF, {"json": {"problems": {"p": ANSWERS["json"]}}}),
    ("GET", f"{A}/insight"): (STAFF | {"grades"}, {}),
    ("GET", f"{A}/flags"): (STAFF | {"grades"}, {}),
    ("POST", f"{A}/regrades"): (INSTRUCTORS, {"json": {"apply": True}}),
    ("POST", f"{A}/regrades/<job_id>/apply"): (INSTRUCTORS, {}),
    ("GET", f"{A}/regrades/<job_id>"): (INSTRUCTORS, {}),
    ("PUT", f"{P}/voided-steps/<step>"): (INSTRUCTORS, {}),
    ("DELETE", f"{P}/voided-steps/<step>"): (INSTRUCTORS, {}),
    ("GET", f"{C}/jobs"): (INSTRUCTORS, {}),
    ("GET", f"{C}/jobs/<job_id>"): (INSTRUCTORS, {}),
    ("GET", "/people"): ({"admin"}, {}),
    ("PATCH", "/accounts/<username>"): ({"admin"}, {"json": {"disabled": False}}),
    ("GET", "/people/<username>"): ({"admin"}, {}),
    ("DELETE", "/people/<username>"): ({"admin"}, {"query_string": {"dry_run": True}}),
    ("GET", f"{C}/grade-changes"): (STAFF | {"grades"}, {}),
}


@on_sqlite
def test_every_route_is_in_the_walk(app):
    served = {
        (method, re.sub(r"<\w+:", "<", rule.rule.removeprefix("/api/v1")))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }
    assert served - {("GET", "/openapi.json")} == set(ROUTES)


def test_each_route_admits_exactly_those_who_may_use_it_and_replies_as_documented(classroom):
    callers, names = _cast(classroom)
    document = Client(classroom.app, None).get("/openapi.json")
    for (method, rule), (admitted, request) in ROUTES.items():
        for who, client in callers.items():
            path = rule.replace("<", "{").replace(">", "}")
            values = names | _something_to_use_up(classroom, method, rule, who)
            values |= _own_exercise(classroom, method, rule)
            values |= _discussed(classroom, rule, names["attempt_id"])
            values |= _exam(classroom, rule)
            sent = request(who) if callable(request) else request
            reply = client.send(method, path.format(**values), **sent)
            assert reply.status_code in _expected(rule, who, admitted), (
                method,
                rule,
                who,
                reply.text,
            )
            _check_against(document, document["paths"][f"/api/v1{path}"][method.lower()], reply)


def _cast(classroom):
    callers = {name: getattr(classroom, name) for name in ("prof", "ta", "ada", "bob")}
    callers |= {scope: classroom.integration(scope) for scope in sorted(SCOPES)}
    callers |= {
        "admin": classroom.account("admin", "admin"),
        "rival": classroom.account("rival", "instructor"),
        "stranger": classroom.account("stranger"),
        "dropped": classroom.member("dropped", "ta"),
        "nobody": Client(classroom.app, None),
    }
    classroom.prof.delete(f"{COURSE}/roster/dropped")
    # Another course's instructor gains nothing here by having Ada there.
    callers["rival"].post("/courses", {"slug": "other", "title": "Other"})
    callers["rival"].put("/courses/other/roster/ada", {})
    classroom.invited("dee")
    classroom.assign()
    save(classroom.prof, WITH_PICTURE)
    put_picture(classroom.prof, picture())
    classroom.assign(SHARED, slug="own")
    classroom.assign(slug="exam", on_paper=True)
    classroom.assign(slug="quiz", time_limit=20)
    _connect_to_an_lms(classroom.site)
    names = {"course": "nn", "assignment": "hw", "problem": "p", "exercise": "mlp-forward"}
    names |= {"link_id": 1, "registration": 1}
    names |= {"mistake": "dropped-bias"}
    names |= {"answer_id": 1}
    names |= {"step": "h", "job_id": classroom.prof.post(f"{ASSIGNMENT}/regrades", {}, 200)["id"]}
    return callers, names | {"username": "ada", "attempt_id": classroom.ada.submit(RIGHT)["id"]}


def _connect_to_an_lms(site):
    lms = "https://lms.invalid"
    register_platform(site, OPERATOR, Platform(lms, "7", lms, lms, lms, frozenset({"1", "2"})))
    course = {"course_id": 1, "issuer": lms, "deployment_id": "1", "context_id": "1"}
    link = dict.fromkeys(["course_id", "platform_id", "assignment_id", "tries"], 1)
    with site.database.write() as connection:
        connection.execute(insert(lti_courses), course)
        connection.execute(insert(lti_links).values(resource_link_id="1", reference={}), link)


def _something_to_use_up(classroom, method, rule, who):
    prof = classroom.prof
    if rule == f"{A}/regrades/<job_id>/apply":
        return {"job_id": prof.post(f"{ASSIGNMENT}/regrades", {}, 200)["id"]}
    if rule.endswith(("/start", "/saved", "/finish", "/starts/<username>")):
        return {"assignment": "quiz"}
    if method != "DELETE":
        return {}
    if rule == A:
        return {"assignment": classroom.assign(slug=f"for-{who}")["slug"]}
    if rule == f"{C}/roster/<username>":
        return {"username": prof.put(f"{COURSE}/roster/leaver", {})["username"]}
    if rule == f"{C}/tokens/<token_id>":
        return {"token_id": prof.post(f"{COURSE}/tokens", {"scopes": ["grades"]})["id"]}
    return {"token_id": classroom.ada.post("/tokens")["id"]} if "token_id" in rule else {}


def _discussed(classroom, rule, attempt_id):
    """A comment of the assistant's, or an open request."""
    attempt, ta = f"/attempts/{attempt_id}", classroom.ta
    if "<comment_id>" in rule:
        said = ta.post(f"{attempt}/comments", SAID["json"])["comments"]
        return {"comment_id": said[-1]["id"]}
    if "<look_id>" not in rule:
        return {}
    now = classroom.ada.post(f"{attempt}/second-looks", {"step": "h", "text": "Why?"})
    for answer in (each for each in now["comments"] if each["second_look_id"]):
        classroom.prof.delete(f"{attempt}/comments/{answer['id']}", 200)
    return {"look_id": now["second_looks"][-1]["id"]}


def _own_exercise(classroom, method, rule):
    if (method, rule) == ("DELETE", E):
        return {
            "exercise": classroom.prof.post(f"{COURSE}/exercises/neuron/copies", {"course": "nn"})[
                "id"
            ]
        }
    is_of_own = rule.startswith(E) or "<picture>" in rule
    return {"exercise": "neuron", "picture": "net.png", "assignment": "own"} if is_of_own else {}


def _exam(classroom, rule):
    if not re.search("papers|sittings|absences", rule):
        return {}
    made = classroom.prof.post(f"{COURSE}/assignments/exam/papers", expect=200)
    return {"assignment": "exam", "code": made["items"][0]["code"]}


def _expected(rule, who, admitted):
    if who in admitted:
        return {200, 201, 202, 204}
    if who == "nobody":
        return {401}
    if rule.startswith(C) or "<picture>" in rule:
        return {404} if who in OUTSIDERS else {403}
    if rule.startswith(T) and who in STAFF | {"ada", "grades"}:
        return {403}
    # Someone else's attempt or token looks like none at all.
    return {404} if "_id>" in rule and not ("token" in rule and who in SCOPES) else {403}


def _check_against(document, operation, reply):
    responses = operation["responses"]
    documented = responses.get(str(reply.status_code)) or responses[f"{reply.status_code // 100}XX"]
    if reply.data:
        schema = documented["content"][reply.mimetype]["schema"]
        if reply.is_json:
            validator_for(schema | {"components": document["components"]}).validate(reply.json)
