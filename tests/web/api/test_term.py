"""One course lives through a term, and every view of a grade agrees at each turn."""

import csv
import io

from tests.support import changing_plugin
from tests.support.changing_plugin import by_hand, install
from tests.support.quizzes import SAVED, collect_all, start
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, wrong_y
from tests.support.words import QUESTIONS, WHY, WITH_WORDS, mark, write

ROSTER = """第一学期名单

学号,姓名
0071,王芳
0072,李雷
0073,韩梅
0074,=1+1
0075,赵六
"""


def test_a_term(classroom, clock, tmp_path):
    prof = classroom.prof
    install(classroom, tmp_path, "subtracts-the-bias")
    prof.post(f"{COURSE}/roster?drop_missing=true", expect=200, data=ROSTER.encode("gb18030"))
    students = {name: classroom.account(name) for name in ("0071", "0072", "0073", "0074", "0075")}
    wang, li, han, zhou, _ = students.values()
    times = {"due": clock.after(days=1), "closes": clock.after(days=3)}
    classroom.assign(changing_plugin.PROBLEM, late_penalty=0.25, max_attempts=2, **times)

    def work(student, **how):
        return student.submit(by_hand(student.get(PROBLEM)["config"], **how))

    def agreed():
        return [_grade(classroom, name, student) for name, student in students.items()]

    # The key is wrong, so honest work loses y: a third of 12 points.
    first = work(wang)
    work(zhou, bias_sign=-1)
    clock.advance(days=2)
    assert [work(li)["late"], work(han)["late"]] == [True, True]
    assert agreed() == [8, 6, 6, 12, None]
    [flags] = prof.get(f"{ASSIGNMENT}/flags")["problems"]
    assert [(flag["step"], flag["students"]) for flag in flags["doubtful_steps"]] == [("y", 3)]

    classroom.ta.put(f"{ASSIGNMENT}/extensions/0072", {"due": clock.after(hours=1)})
    prof.put(f"{ASSIGNMENT}/overrides/0073", {"points": 11, "reason": "Showed it on paper."})
    clock.advance(days=2)
    wang.submit({"y": 1}, 403)
    assert agreed() == [8, 8, 11, 12, None]

    install(classroom, tmp_path, "corrected")
    preview = prof.post(f"{ASSIGNMENT}/regrades", {}, 200)
    moves = [(move["username"], move["before"], move["after"]) for move in preview["changes"]]
    assert moves == [("0071", 8, 12), ("0072", 8, 12), ("0074", 12, 8)]
    assert agreed() == [8, 8, 11, 12, None]
    applied = prof.post(f"{ASSIGNMENT}/regrades", {"apply": True, "reason": "Bias sign."}, 200)
    assert applied["changes"] == preview["changes"]
    assert agreed() == [12, 12, 11, 8, None]

    dispute = prof.get(f"/attempts/{first['id']}")
    assert (dispute["config"], dispute["answers"]) == (
        wang.get(PROBLEM)["config"],
        first["answers"],
    )
    assert [
        (mark["exercise_version"], mark["evidence"]["y"]["key"], mark["evidence"]["y"]["rule"])
        for mark in dispute["marks"]
    ] == [
        (1, [by_hand(dispute["config"], bias_sign=-1)["y"]], ["no-match"]),
        (2, [first["answers"]["y"]], ["key"]),
    ]

    prof.delete(f"{ASSIGNMENT}/overrides/0073")
    prof.put(f"{ASSIGNMENT}/overrides/0074", {"points": 0, "reason": "Used the faulty key."})
    prof.put(f"{ASSIGNMENT}/excusals/0075")
    assert agreed() == [12, 12, 9, 0, None]
    assert [(row["Name"], row["Homework"]) for row in _sheet(prof, "plain")] == [
        ("王芳", "12"),
        ("李雷", "12"),
        ("韩梅", "9"),
        ("'=1+1", "0"),
        ("赵六", "EX"),
    ]

    # A second look gives half of y back, which is 2 points less the late penalty.
    attempt = f"/attempts/{han.get('/attempts')['items'][0]['id']}"
    classroom.ta.put(f"{attempt}/changed-steps/y", {"score": 0, "reason": "No working."})
    assert agreed() == [12, 12, 6, 0, None]
    [look] = han.post(f"{attempt}/second-looks", {"step": "y", "text": "=见背面"})["second_looks"]
    prof.put(f"{attempt}/second-looks/{look['id']}/answer", {"text": "Some of it.", "score": 0.5})
    prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)
    assert agreed() == [12, 12, 7.5, 0, None]
    log = [(e["actor"], e["action"], e["reason"]) for e in prof.get(f"{COURSE}/audit-log")["items"]]
    assert ("prof", "regrade.applied", "Bias sign.") in log
    assert ("ta", "extension.changed", None) in log


def test_a_term_with_answers_in_words(classroom, clock):
    prof, ada, bob = classroom.prof, classroom.ada, classroom.bob
    times = {"due": clock.after(days=1), "closes": clock.after(days=3)}
    classroom.assign(WITH_WORDS, late_penalty=0.25, **times)

    def agreed():
        return [_grade(classroom, "ada", ada), _grade(classroom, "bob", bob)]

    ada.submit(RIGHT)
    bob.submit(RIGHT)
    write(ada, "ReLU clips it.")
    assert agreed() == [None, 12]
    clock.advance(days=2)
    write(bob, "It is negative, so it is clipped.")
    mark(classroom.ta, "cuts")
    assert agreed() == [15, None]
    mark(classroom.ta, "cuts", "sign", username="bob")
    assert agreed() == [15, 15]
    rubric = [item | {"points": 1} for item in WHY["rubric"]]
    prof.put(QUESTIONS, {"questions": [WHY | {"rubric": rubric}]})
    assert agreed() == [13, 13.5]

    # A regrade's preview shows what it does even to a grade that is incomplete.
    write(ada, "ReLU clips a negative input.")
    prof.patch(ASSIGNMENT, {"problems": [WITH_WORDS | {"weights": {"y": 2}}]})
    ada.submit(wrong_y(0))
    prof.patch(ASSIGNMENT, {"problems": [WITH_WORDS], "keep": "last"})
    [move] = prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)["changes"]
    assert (move["before"], move["after"]) == (4.5, 6)
    assert agreed() == [None, 15]
    prof.put(f"{ASSIGNMENT}/overrides/ada", {"points": 14, "reason": "Explained it aloud."})
    assert agreed() == [14, 15]


def test_a_timed_quiz_in_a_term(classroom, clock):
    students = {"ada": classroom.ada, "bob": classroom.bob}
    classroom.assign(time_limit=20, keep="last")
    classroom.ta.put(f"{COURSE}/extra-time/bob", {"percent": 50})
    for student in students.values():
        start(student)
        student.put(SAVED, {"answers": {"z": ["1", "-1"], "h": ["1", "1/"]}})

    def agreed_after(minutes):
        clock.advance(minutes=minutes)
        collect_all(classroom.site)
        return [_grade(classroom, name, student) for name, student in students.items()]

    assert agreed_after(19) == [None, None]
    assert agreed_after(1) == [6, None]
    classroom.bob.put(SAVED, {"answers": {"z": [1, -1], "h": [1, 0], "y": 3}})
    assert agreed_after(10) == [6, 12]


def test_a_midterm_on_paper(classroom):
    prof, ta, students = classroom.prof, classroom.ta, {"ada": classroom.ada, "bob": classroom.bob}
    classroom.assign(on_paper=True)
    ta.post(f"{ASSIGNMENT}/papers", expect=200)
    [spare] = ta.post(f"{ASSIGNMENT}/spare-papers", {"count": 1})["items"]
    ta.put(f"{ASSIGNMENT}/papers/{spare['code']}/writer", {"username": "bob"})
    for username, answers in (("ada", RIGHT), ("bob", RIGHT), ("ada", NO_RELU)):
        ta.post(f"{PROBLEM}/attempts?username={username}", {"answers": answers})
    assert [row["Homework"] for row in _sheet(prof, "plain")] == ["10", "12"]
    assert "Homework" not in _sheet(prof, "moodle")[0]
    assert prof.get(f"{COURSE}/grade-changes")["items"] == []
    prof.patch(ASSIGNMENT, {"released": True})
    assert [_grade(classroom, *each) for each in students.items()] == [10, 12]


def test_sections_with_their_own_dates(classroom, clock):
    prof, students = classroom.prof, {"ada": classroom.ada, "bob": classroom.bob}
    prof.post(f"{COURSE}/roster", expect=200, data="Username,班级\nada,1班\nbob,2班\n")
    later = [{"section": "2班", "due": clock.after(days=3)}]
    times = {"due": clock.after(days=1), "closes": clock.after(days=4)}
    classroom.assign(late_penalty=0.25, section_dates=later, **times)
    clock.advance(days=2)
    for student in students.values():
        student.submit(RIGHT)
    assert [_grade(classroom, *each) for each in students.items()] == [9, 12]
    prof.post(f"{COURSE}/roster", expect=200, data="Username,班级\nada,2班\nbob,1班\n")
    assert [_grade(classroom, *each) for each in students.items()] == [12, 9]


def _grade(classroom, username, student):
    points = classroom.grade(username)
    assert student.get(ASSIGNMENT)["grade"]["points"] == points
    for format, key in (("plain", "Username"), ("canvas", "SIS Login ID"), ("moodle", "Username")):
        [cell] = [row["Homework"] for row in _sheet(classroom.prof, format) if row[key] == username]
        assert (None if cell in ("", "-", "EX", "incomplete") else float(cell)) == points
    return points


def _sheet(client, format):
    reply = client.send("GET", f"{COURSE}/gradebook.csv?format={format}")
    return list(csv.DictReader(io.StringIO(reply.data.decode("utf-8-sig"))))
