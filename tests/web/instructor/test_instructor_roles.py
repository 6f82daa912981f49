"""Every staff page, with every role."""

import io
import re

import pytest

from grader.services.base.jobs import list_jobs
from grader.services.base.rights import OPERATOR
from grader.services.people.invitations import invite_member
from grader.services.people.tokens import authenticate
from tests.support.authoring import NEURON, save
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU
from tests.support.visitor import Visitor
from tests.support.words import WITH_WORDS, write

pytestmark = on_sqlite

READ_BY_ASSISTANTS = {
    "extra_time",
    *("home", "roster", "insight", "standings", "standing"),
    *("log", "export_log", "attempt", "second_looks", "gradebook", "export_grades"),
    *("exercises", "edit_exercise", "download_exercise", "preview_exercise"),
    *("queues", "export_words", "mark_words"),
}
ON_PAPER = {"papers", "print_papers", "find_paper", "enter_paper", "paper_writer"}
READ_BY_ASSISTANTS |= ON_PAPER
# Each would succeed for an instructor. In this order, none takes away what a later one needs.
FORMS = {
    "new_course": {"title": "Another", "timezone": "UTC"},
    "upload": {"previewed": "dXNlcm5hbWUKY3kK"},  # "username\ncy\n"
    "member": {"role": "student", "name": "Ada"},
    "link": {"username": "cy"},
    "detach": {"username": "dee", "account": "nn/dee"},
    "merge": {"keep": "dee", "merge": "cy"},
    "invitations": {},
    "new_assignment": {"save": "", "title": "Next", "exercise": "mlp-forward"},
    "new_exercise": {"save": "", "text": NEURON},
    "edit_exercise": {"save": "", "text": NEURON + "More."},
    "preview_exercise": {"text": NEURON},
    "upload_exercise": {},  # The test adds a file, which can be sent only once.
    "upload_pictures": {},
    "exercise_practice": {"practice": "open"},
    "copy_exercise": {"target": "nn"},
    "copy_assignment": {"title": "Again", "target": "nn"},
    "copy_course": {"title": "Next term", "timezone": "UTC"},
    "delete_exercise": {},
    "edit_assignment": {"refresh": ""},
    "standing": {"decision": "extension", "extra_attempts": "1"},
    "attempt": {"text": "Well done."},
    "papers": {},
    "print_papers": {},
    "paper_writer": {"username": "ada", "holder": "ada"},
    "enter_paper": {},
    "release": {"released": ""},
    "discard_papers": {},
    "edit_questions": {"add": ""},
    "queues": {"problem": "p", "question": "why"},
    "mark_words": {"problem": "p", "question": "why", "nothing": "on"},
    "extra_time": {"username": "ada", "percent": "50"},
    "regrades": {},
    "settings": {"title": "Renamed", "timezone": "UTC"},
    "tokens": {"scopes": "grades"},
    "revoke_token": {},
    "drop": {"username": "bob"},
    "delete_assignment": {},
}
ROLES = {
    "prof": "instructor",
    "ta": "student",
    "ada": "student",
    "rival": "instructor",
    "root": "admin",
    "nobody": None,
}


@pytest.fixture
def requests(app, classroom):
    """(page, method, path) for all that the URL map has."""
    classroom.assign(WITH_WORDS, max_attempts=3)
    write(classroom.bob, "Because.")
    classroom.assign(slug="unused")
    save(classroom.prof)
    classroom.account("rival", "instructor").post(
        "/courses", {"slug": "theirs", "title": "Theirs", "timezone": "UTC"}
    )
    values = {
        "course": "nn",
        "assignment": "hw",
        "exercise": "neuron",
        "format": "csv",
        "answer_id": 1,
        "problem": "p",
        "username": "ada",
        "attempt_id": classroom.ada.submit(NO_RELU)["id"],
        "token_id": classroom.prof.post(f"{COURSE}/tokens", {"scopes": ["grades"]})["id"],
    }
    classroom.prof.post(f"{ASSIGNMENT}/regrades", {}, expect=200)
    classroom.assign(slug="exam", on_paper=True)
    made = classroom.prof.post(f"{COURSE}/assignments/exam/papers", expect=200)
    values["code"] = made["items"][0]["code"]
    prof = authenticate(classroom.site, classroom.prof.token)
    values["job_id"] = list_jobs(classroom.site, prof, "nn").items[0].id
    found = []
    for rule in app.url_map.iter_rules():
        blueprint, _, page = rule.endpoint.partition(".")
        if blueprint == "teach":
            own = values | ({"assignment": "unused"} if page == "delete_assignment" else {})
            own |= (
                {"assignment": "exam"} if page in {*ON_PAPER, "release", "discard_papers"} else {}
            )
            path = rule.build({name: own[name] for name in {*rule.arguments, "username"}})[1]
            path = path.replace("=ada", "=dee&account=nn/dee") if page == "detach" else path
            path += "&named=1" if page == "print_papers" else ""
            found += [(page, method, path) for method in rule.methods & {"GET", "POST"}]
    assert {page for page, method, _ in found if method == "POST"} == set(FORMS)
    return sorted(found, key=lambda r: [*FORMS].index(r[0]) if r[1] == "POST" else -1)


def expected(who, page, method):
    if who == "nobody":
        return "sign in"
    if page == "new_course":
        return 403 if who in ("ta", "ada") else "allowed"
    if who == "ta" and (page, method) == ("edit_exercise", "POST"):
        return 403
    if who in ("prof", "root") or (who == "ta" and page in READ_BY_ASSISTANTS):
        return "allowed"
    return 404 if who == "rival" else 403


def outcome(reply):
    if reply.status_code == 401 or (reply.location or "").startswith("/login"):
        return "sign in"
    return "allowed" if reply.status_code in (200, 303) else reply.status_code


@pytest.mark.parametrize("who", ROLES)
def test_each_role_opens_its_own_pages_and_no_others(app, site, classroom, requests, who):
    classroom.prof.put(f"{COURSE}/roster/dee", {})
    Visitor(app).choose_password(invite_member(site, OPERATOR, "nn", "dee").url(""))
    forms = dict(FORMS)
    forms["upload_exercise"] = {"files": (io.BytesIO(NEURON.encode()), "neuron.md")}
    visitor = Visitor(app).sign_in_as(site, who, ROLES[who]) if ROLES[who] else Visitor(app)
    got = {
        (page, method): outcome(
            visitor.get(path) if method == "GET" else visitor.post(path, forms[page])
        )
        for page, method, path in requests
    }
    assert got == {(page, method): expected(who, page, method) for page, method, _ in requests}


def test_an_assistant_is_offered_only_what_they_may_do(app, site, classroom, requests):
    ta = Visitor(app).sign_in_as(site, "ta")
    pages = [ta.get(p).text for n, m, p in requests if m == "GET" and n in READ_BY_ASSISTANTS]
    links = {
        link for text in pages for link in re.findall(r'(?<!data-preview=)"(/teach/[^"#]*)', text)
    }
    assert len(links) > 10
    assert {ta.get(link.replace("&amp;", "&")).status_code for link in links} == {200}
    assert not any(re.search('value="(override|excusal)"', text) for text in pages)

    ada = "/teach/nn/assignments/hw/student?username=ada"
    for decision in ("override", "excusal"):
        fields = {"decision": decision, "points": "12", "override_reason": "Kindness"}
        assert ta.post(ada, fields).status_code == 403
    assert classroom.grade() == 10


def test_a_large_upload_from_a_student_is_refused_unread(app, site, classroom):
    ada, body = Visitor(app).sign_in_as(site, "ada"), io.BytesIO(b"previewed=" + b"A" * 2**21)
    kind = "application/x-www-form-urlencoded"
    reply = ada.client.post("/teach/nn/roster/upload", input_stream=body, content_type=kind)
    assert (reply.status_code, body.tell()) == (403, 0)


def test_an_attempt_does_not_open_under_another_course(app, site, requests):
    [path] = {path for page, _, path in requests if page == "attempt"}
    for who in ("rival", "root"):
        visitor = Visitor(app).sign_in_as(site, who, ROLES[who])
        assert visitor.get(path.replace("/nn/", "/theirs/")).status_code == 404
        assert visitor.post(path.replace("/nn/", "/theirs/"), {"text": "Hi"}).status_code == 404
