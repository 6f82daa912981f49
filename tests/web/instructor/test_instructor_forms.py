"""The staff's forms over plain HTTP, sent as a browser without JavaScript sends them."""

import csv
import io
import json

import pytest

from tests.support import changing_plugin
from tests.support.databases import on_sqlite
from tests.support.forms import Form, send
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, TEXTBOOK
from tests.support.visitor import Visitor

pytestmark = on_sqlite

NEW, HW = "/teach/nn/new-assignment", "/teach/nn/assignments/hw"
MARKUP = "<img src=x>&'\""


def test_a_title_and_an_exercise_make_an_assignment(prof, classroom):
    for slug in ("week-1", "week-1-2"):
        fields = {"title": "Week 1", "exercise": "mlp-forward", "save": ""}
        assert send(prof, NEW, prof.get(NEW), fields).location.endswith(f"/assignments/{slug}")
    [problem] = classroom.prof.get(f"{COURSE}/assignments/week-1")["problems"]
    assert (problem["variant"], problem["points"], problem["ask"]) == ("per-student", 10, None)


def test_every_setting_reaches_the_assignment(prof, classroom):
    page = prof.get(NEW)
    for change in (
        {"exercise": "attention"},
        {"exercise": "softmax-loss"},
        {"exercise": "mlp-forward"},
        {"remove": "p1"},
        {"move_up": "p3"},
    ):
        page = send(prof, NEW, page, change)
    policy = {"slug": "hw", "title": "作业", "keep": "last", "feedback": "score"}
    typed = {
        "opens": "2030-01-01T08:00",
        "due": "2030-02-01T08:00",
        "closes": "2030-02-03T08:00",
        "late_penalty": "12.5",
        "max_attempts": "3",
        "solutions": "never",
        "p2.seed": "7",
        "p3.points": "4.5",
        "p3.variant": "default",
        "p3.config.x[0]": "1",
        "p3.config.x[1]": "3",
        "p3.ask": ["h", "y"],
        "p3.weight.y": "2",
        "p3.weight.z": "9",
        "p3.decimals": "2",
        "p3.atol": "0.05",
        "p3.rtol": "0.01",
        "p3.follow_through": "50",
    }
    saved = send(prof, NEW, page, policy | typed | {"save": ""})
    assert "The answers to variant 7 are public" in prof.get(saved.location).text

    stored = classroom.prof.get(ASSIGNMENT)
    assert stored.items() >= (policy | {"late_penalty": 0.125, "max_attempts": 3}).items()
    assert stored["solutions"] == "never"
    times = [stored[name][:16] for name in ("opens", "due", "closes")]
    assert times == ["2030-01-01T00:00", "2030-02-01T00:00", "2030-02-03T00:00"]
    first, second = stored["problems"]
    assert (second["exercise"], second["variant"]) == ("softmax-loss", "7")
    wanted = {"points": 4.5, "config": {"x": [1, 3]}, "ask": ["h", "y"], "weights": {"y": 2}}
    wanted |= {"decimals": 2, "atol": 0.05, "rtol": 0.01, "follow_through": 0.5}
    assert {name: first[name] for name in wanted} == wanted


@pytest.mark.parametrize("ask", [None, "all", ["y", "z"]])
def test_saving_an_untouched_form_changes_nothing(prof, classroom, ask):
    own = {"ask": ask, "config": {"x": [1.5, 3]}, "weights": {"y": 0.1}, "follow_through": 0.07}
    classroom.assign(TEXTBOOK | own, due="2031-01-31T23:59:59", late_penalty=0.29)
    classroom.ada.get(PROBLEM)
    before = classroom.prof.get(ASSIGNMENT)
    assert send(prof, f"{HW}/edit", prof.get(f"{HW}/edit"), {"save": ""}).status_code == 303
    assert classroom.prof.get(ASSIGNMENT) == before


@pytest.mark.slow
def test_every_exercise_can_be_assigned_as_the_form_offers_it(prof, classroom, catalogue):
    keys = {f"p{n}": plugin.id for n, plugin in enumerate(catalogue)}
    fields = {"problem": list(keys), "title": "All", "slug": "hw"}
    for key, exercise in keys.items():
        fields |= {f"{key}.exercise": exercise, f"{key}.slug": key, f"{key}.points": "1"}
    assert send(prof, NEW, prof.post(NEW, fields), {"save": ""}).status_code == 303
    assert [p["ask"] for p in classroom.prof.get(ASSIGNMENT)["problems"]] == [None] * len(keys)


def test_every_exercise_opens_beside_its_key(prof, classroom, catalogue):
    problems = [TEXTBOOK | {"slug": each.id, "exercise": each.id} for each in catalogue]
    classroom.assign(problems=problems)
    for plugin in catalogue:
        problem = plugin.pose(plugin.configure())
        last = problem.asked[-1].name
        sent = classroom.ada.submit(
            {last: problem.solution()[last]}, to=f"{ASSIGNMENT}/problems/{plugin.id}"
        )
        page = prof.get(f"/teach/nn/attempts/{sent['id']}").text
        assert page.count('"verdict-sign ') == sum(step.key.size for step in problem.asked)
    assert prof.get(f"{HW}?problem={plugin.id}").status_code == 200


def test_flags_are_worded_as_evidence(prof, classroom):
    classroom.assign()
    for student in (classroom.ada, classroom.bob, classroom.member("cy")):
        student.submit(RIGHT | {"y": 100})
    page = prof.get(HW).text
    assert "3 students gave y = [100]." in page
    assert "No known mistake explains it." in page


def test_a_fault_stands_beside_its_field_and_nothing_typed_is_lost(prof):
    page = send(prof, NEW, prof.get(NEW), {"exercise": "mlp-forward"})
    for name, text in [
        *[("p1.points", text) for text in ("ten", "", "-1", "nan")],
        *[("p1.config.x[1]", text) for text in ("{", "[1]", "no", "NaN", "1/0")],
        *[("p1.decimals", "99"), ("p1.weight.h", "x"), ("p1.follow_through", "150")],
        *[("closes", "2029-01-01T00:00"), ("opens", "soon"), ("max_attempts", "0")],
        ("slug", "two words"),
    ]:
        typed = {"title": MARKUP, "due": "2030-02-01T08:00", "p1.atol": "0.5", name: text}
        reply = send(prof, NEW, page, typed | {"p1.ask": ["h"], "save": ""})
        form = Form(reply)
        assert (reply.status_code, form.invalid) == (422, {name}), text
        assert {name: form.fields.get(name, "") for name in typed} == typed
        assert form.fields.getlist("p1.ask") == ["h"]


def test_changing_a_shown_problem_is_refused_on_the_form(prof, classroom):
    classroom.assign()
    classroom.ada.get(PROBLEM)
    changes = {"title": "Kept", "p1.ask": ["y"], "save": ""}
    reply = send(prof, f"{HW}/edit", prof.get(f"{HW}/edit"), changes)
    assert "Students have seen problem p" in reply.text
    assert Form(reply).fields["title"] == "Kept"


def test_a_course_gets_a_free_short_name(prof):
    made = [
        prof.post("/teach/new", {"title": title, "timezone": "UTC"}).location
        for title in ("神经网络", "深度学习", "New")
    ]
    assert made == ["/teach/course", "/teach/course-2", "/teach/new-2"]
    taken = prof.post("/teach/new", {"title": "x", "slug": "nn", "timezone": "UTC"})
    assert Form(taken).invalid == {"slug"}


def test_a_large_roster_changes_nothing_until_it_is_confirmed(prof, classroom):
    lines = ["username,name,notes", *(f"s{n},Name {n},{'x' * 200}" for n in range(3))]
    file = "\n".join(lines + [" " * 200] * 6000).encode()
    assert len(file) > 2**20
    fields = {"file": (io.BytesIO(file), "class.csv"), "drop_missing": "on"}
    preview = prof.post("/teach/nn/roster/upload", fields)

    def roster():
        return {member["username"] for member in classroom.prof.get(f"{COURSE}/roster")["items"]}

    assert roster() == {"prof", "ta", "ada", "bob"}
    assert send(prof, "/teach/nn/roster/upload", preview, {}).status_code == 303
    assert roster() == {"prof", "ta", "s0", "s1", "s2"}


def test_members_are_added_changed_dropped_and_invited(app, prof, classroom):
    member = "/teach/nn/roster/member"
    assert Form(prof.post(member, {"username": "ta", "role": "student"})).invalid == {"username"}
    prof.post(member, {"username": "0071/a", "role": "student", "name": "=1+1"})
    prof.post(f"{member}?username=bob", {"role": "ta"})
    prof.post("/teach/nn/roster/drop", {"username": "ada"})
    roles = {m["username"]: m["role"] for m in classroom.prof.get(f"{COURSE}/roster")["items"]}
    assert roles == {"prof": "instructor", "ta": "ta", "bob": "ta", "0071/a": "student"}
    assert "username=ada" in prof.get("/teach/nn/roster?dropped=1").text

    file = prof.post("/teach/nn/roster/invitations").data.decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(file))
    assert (row["username"], row["name"]) == ("0071/a", "'=1+1")
    assert Visitor(app).choose_password(row["link"]).status_code == 303
    reset = prof.post("/teach/nn/roster/link", {"username": "0071/a", "kind": "reset"})
    assert "http://localhost/reset/" in reset.text


def test_decisions_move_the_grade_and_can_be_undone(prof, classroom, clock):
    due = clock().replace(year=clock().year - 1).isoformat()
    classroom.assign(due=due, closes="2099-01-01T00:00", late_penalty=0.5)
    classroom.ada.submit(RIGHT)
    ada = f"{HW}/student?username=ada"
    unexplained = prof.post(ada, {"decision": "override", "points": "0"})
    assert Form(unexplained).invalid == {"override_reason"}
    for decision, fields, points in [
        ("extension", {"due": "2098-01-01T00:00"}, 12),
        ("override", {"points": "0", "override_reason": "Copied"}, 0),
        ("excusal", {}, None),
    ]:
        prof.post(ada, {"decision": decision, **fields})
        assert classroom.grade() == points
        prof.post(ada, {"decision": decision, "undo": ""})
        assert classroom.grade() == 6
    assert "Due time: – → 2098-01-01 00:00" in prof.get("/teach/nn/audit-log").text


def test_a_step_is_voided_and_restored(prof, classroom):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    prof.post(f"{HW}/regrades", {"step": "p/h"})
    assert classroom.grade() == 12
    assert 'name="restore"' in prof.get(f"{HW}/regrades").text
    prof.post(f"{HW}/regrades", {"step": "p/h", "restore": "1"})
    assert classroom.grade() == 10


def test_an_unmarked_attempt_is_prominent_until_a_regrade(prof, classroom, tmp_path):
    changing_plugin.install(classroom, tmp_path, "corrected")
    classroom.assign(changing_plugin.PROBLEM)
    answers = changing_plugin.by_hand(classroom.ada.get(PROBLEM)["config"])
    changing_plugin.install(classroom, tmp_path, "crashes")
    attempt = classroom.ada.send("POST", f"{PROBLEM}/attempts", {"answers": answers}).json
    for path in ("/teach/nn", HW):
        assert "Some attempts could not be marked." in prof.get(path).text
    assert "out of order" in prof.get(f"/teach/nn/attempts/{attempt['id']}").text
    assert {prof.get(f"{HW}/{page}").status_code for page in ("edit", "regrades")} == {200}

    changing_plugin.install(classroom, tmp_path, "corrected")
    preview = prof.post(f"{HW}/regrades", follow_redirects=True)
    assert classroom.grade() is None
    send(prof, f"{HW}/regrades", preview, {"apply": ""})
    assert classroom.grade() == 12
    assert "could not be marked" not in prof.get("/teach/nn").text


def test_the_log_and_its_export_follow_the_filters(prof, classroom):
    classroom.assign()
    slip, right = classroom.ada.submit(NO_RELU)["id"], classroom.bob.submit(RIGHT)["id"]
    for query, wanted in [
        ("assignment=hw&problem=p&status=", [right, slip]),
        ("username=bob", [right]),
        ("status=partial", [slip]),
        ("mistake=skipped-activation", [slip]),
        ("until=2001-01-01T00:00", []),
    ]:
        page = prof.get(f"/teach/nn/attempts?{query}").text
        assert [each for each in (right, slip) if f'/attempts/{each}"' in page] == wanted
        lines = prof.get(f"/teach/nn/attempts.jsonl?{query}").text.splitlines()
        assert [json.loads(line)["id"] for line in lines] == wanted
    assert Form(prof.get("/teach/nn/attempts?since=never")).invalid == {"since"}


def test_the_log_names_a_mistake_in_the_readers_language(prof, classroom):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    page = prof.get("/teach/nn/attempts", headers={"Accept-Language": "zh-CN"}).text
    assert '<span class="aside">没有应用激活函数。</span>' in page
    assert '<option value="skipped-activation" >没有应用激活函数。</option>' in page
    assert Form(prof.get("/teach/nn/attempts?mistake=retired")).fields["mistake"] == "retired"


def test_names_titles_and_reasons_stay_text(prof, classroom):
    classroom.prof.patch(COURSE, {"title": MARKUP})
    classroom.prof.put(f"{COURSE}/roster/ada", {"name": MARKUP})
    classroom.prof.post(f"{COURSE}/tokens", {"name": MARKUP, "scopes": ["grades"]})
    classroom.assign(title=MARKUP, max_attempts=1)
    attempt = classroom.ada.submit(NO_RELU)["id"]
    classroom.prof.put(f"{ASSIGNMENT}/overrides/ada", {"points": 1, "reason": MARKUP})
    of_course = ("", "/roster", "/attempts", f"/attempts/{attempt}", "/gradebook", "/audit-log")
    of_course += ("/tokens", "/settings", "/roster/member?username=ada")
    of_assignment = ("", "/edit", "/students", "/student?username=ada", "/regrades")
    for path in [*(f"/teach/nn{p}" for p in of_course), *(HW + p for p in of_assignment)]:
        text = prof.get(path).text
        assert "&lt;img src=x&gt;" in text, path
        assert "<img src=x" not in text, path
