import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from grader.bundle import bundled_folder
from grader.plugins import Catalogue, load_catalogue
from grader.services.base.site import Cache
from grader.web.app import create_app
from tests.support.databases import on_sqlite
from tests.support.school import (
    ASSIGNMENT,
    COURSE,
    NO_RELU,
    PROBLEM,
    RIGHT,
    TEXTBOOK,
    Client,
    wrong_y,
)


def race(count, send):
    with ThreadPoolExecutor(12) as pool:
        return Counter(reply.status_code for reply in pool.map(send, range(count)))


def test_the_receive_time_decides_open_late_and_closed(classroom, clock):
    times = {
        "opens": clock.after(days=1),
        "due": clock.after(days=2),
        "closes": clock.after(days=3),
    }
    classroom.assign(late_penalty=0.25, **times)
    ada = classroom.ada
    ada.get(PROBLEM, expect=403)
    ada.submit(RIGHT, expect=403)
    clock.advance(days=2, seconds=59, microseconds=999_999)
    assert ada.submit(wrong_y(0))["late"] is False
    clock.advance(microseconds=1)
    assert ada.submit(RIGHT, key="k")["late"] is True
    assert classroom.grade() == 9
    clock.advance(days=1)
    ada.submit(NO_RELU, expect=403)
    ada.submit(RIGHT, key="k", expect=200)
    assert ada.get(PROBLEM)["can_submit"] is False


def test_unreadable_input_and_repeats_use_no_attempt(classroom):
    classroom.assign(max_attempts=3)
    ada = classroom.ada
    first = ada.submit(NO_RELU)
    ada.submit({"y": "three"}, expect=422)
    assert ada.submit({"y": "2", "h": "［1，－1］", "z": "1, -1"}, 200, key="again") == first
    assert ada.get(PROBLEM)["attempts_left"] == 2
    ada.submit(RIGHT)
    assert ada.submit({"y": "2", "h": "［1，－1］", "z": "1, -1"}, 200, key="again") == first
    last = ada.submit(NO_RELU)
    assert ada.submit(NO_RELU, expect=200) == last
    ada.submit(RIGHT, expect=409)
    classroom.prof.put(f"{ASSIGNMENT}/extensions/ada", {"extra_attempts": 1})
    ada.submit(RIGHT)
    ada.submit(NO_RELU, expect=409)


def test_with_a_limit_of_3_64_racing_submits_store_exactly_3(classroom):
    classroom.assign(max_attempts=3)
    assert race(64, lambda n: classroom.ada.submit(wrong_y(n), None)) == {201: 3, 409: 61}
    assert len(classroom.prof.get("/attempts")["items"]) == 3
    assert classroom.grade() == 8


def test_a_double_click_is_one_attempt(classroom):
    classroom.assign(max_attempts=1)
    assert race(12, lambda _: classroom.ada.submit(RIGHT, None)) == {201: 1, 200: 11}
    assert race(12, lambda _: classroom.bob.submit(RIGHT, None, "k")) == {201: 1, 200: 11}


def test_the_feed_ends_on_the_true_grade_when_edits_race_with_submits(classroom):
    classroom.assign(keep="last")

    def act(n):
        if n % 4 == 0:
            return classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"points": n}]}, None)
        if n % 4 == 1:
            return classroom.prof.send("GET", f"{COURSE}/grade-changes")
        return (classroom.ada if n % 4 == 2 else classroom.bob).submit(wrong_y(n), None)

    assert race(48, act) == {200: 24, 201: 24}
    out_of = classroom.prof.get(ASSIGNMENT)["points"]
    assert classroom.grade("ada") == classroom.grade("bob") == round(out_of * 2 / 3, 10)


def with_catalogue(client, site, catalogue):
    """The same person, on a node that has other plugins."""
    node = replace(site, catalogue=catalogue, posed_problems=Cache(8))
    return Client(create_app(node), client.token)


def test_when_the_solver_crashes_the_attempt_is_kept_unmarked_and_free(
    classroom, site, tmp_path, clock
):
    folder = shutil.copytree(bundled_folder("exercises") / "mlp_forward", tmp_path / "fragile")
    source = (folder / "exercise.py").read_text().replace('"mlp-forward"', '"fragile"')
    crash = "    assert net.x[0] != 7, 'the key is 42'\n    z = sheet.step("
    (folder / "exercise.py").write_text(source.replace("    z = sheet.step(", crash))
    broken = Catalogue({"mlp-forward": load_catalogue([folder]).find("fragile")}, ())
    classroom.assign(TEXTBOOK | {"config": {"x": [7, 1]}}, max_attempts=1)
    ada = with_catalogue(classroom.ada, site, broken)
    assert "42" not in str(ada.get(PROBLEM, expect=503))
    kept = ada.submit(RIGHT)
    assert (kept["score"], kept["steps"], kept["submitted_at"]) == (None, None, clock.after())
    assert ada.submit(RIGHT, expect=200) == kept
    assert "the key" not in str(ada.get(f"/attempts/{kept['id']}"))
    assert classroom.prof.get("/attempts", status="unmarked")["items"] == [kept]
    assert "the key is 42" in classroom.prof.get(f"/attempts/{kept['id']}")["marks"][0]["fault"]
    assert classroom.prof.get(f"{COURSE}/gradebook")["items"][0]["statuses"] == {"hw": "unmarked"}
    assert classroom.ada.submit({"z": [6, -6], "h": [6, 0], "y": 13})["score"] == 1


@on_sqlite
def test_an_attempt_outlives_a_fault_in_the_marker_itself(classroom, monkeypatch):
    classroom.assign()
    monkeypatch.setattr("grader.services.attempts.marks.mark", lambda problem, answers: 1 / 0)
    kept = classroom.ada.submit(RIGHT)
    assert classroom.prof.get("/attempts", status="unmarked")["items"] == [kept]


def test_without_its_plugin_a_course_still_takes_attempts_and_opens_its_log(classroom, site):
    classroom.assign()
    marked = classroom.ada.submit(NO_RELU)
    ada, prof = (
        with_catalogue(c, site, Catalogue({}, ())) for c in (classroom.ada, classroom.prof)
    )
    assert ada.submit(RIGHT)["score"] is None
    assert prof.get(f"/attempts/{marked['id']}")["marks"][0]["evidence"]["y"]["key"] == [3]
    assert "missing" in prof.patch(ASSIGNMENT, {"due": "2031-01-01T00:00"})["warnings"][0]
