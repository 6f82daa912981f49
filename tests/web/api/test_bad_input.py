from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, PROBLEM, RIGHT, TEXTBOOK

PRACTICE = "/exercises/mlp-forward/attempts"

# A body, the status, and the field that the reply must name.
BAD_SUBMISSIONS = [
    (b'{"answers": {"y": "three"}}', 422, "y"),
    (b'{"answers": {"z": [1, 2, 3]}}', 422, "z"),
    (b'{"answers": {"y": NaN}}', 422, "y"),
    (b'{"answers": {"z": [1, -Infinity]}}', 422, "z"),
    (b'{"answers": {"y": 1e999}}', 422, "y"),
    (b'{"answers": {"y": "nan"}}', 422, "y"),
    (b'{"answers": {"y": %s}}' % (b"9" * 5000), 422, "y"),
    (b'{"answers": {"y": true}}', 422, "y"),
    (b'{"answers": {"y": {"a": 1}}}', 422, "y"),
    (b'{"answers": {"q": 1}}', 422, "q"),
    (b'{"answers": {"y": "3\\u0000"}}', 422, "y"),
    (b'{"answers": {"y": "\\ud800"}}', 422, "y"),
    (b'{"answers": {"\\ud800": 1}}', 422, "\ud800"),
    (b'{"answers": {"y": 3}, "\\udfff": 1}', 422, "\udfff"),
    (b'{"answers": {"y": %s}}' % (b"[" * 200 + b"]" * 200), 422, "y"),
    (b'{"answers": {"y": "%s"}}' % (b"(" * 200 + b"3" + b")" * 200), 422, "y"),
    (b'{"answers": {"y": null, "z": ""}}', 422, "answers"),
    (b'{"answers": {}}', 422, "answers"),
    (b'{"answers": [1]}', 422, "answers"),
    (b'{"answers": {"y": 3}, "config": {"x": [0, 0]}}', 422, "config"),
    (b'{"answers": {"y": 3}, "variant": true}', 422, "variant"),
    (b'{"answers": {"y": 3}, "variant": "no-such"}', 422, "variant"),
    (b'{"answers": {"y": 3}, "variant": -1}', 422, "variant"),
    (b'{"answers": {"y": 3}, "variant": %s}' % (b"9" * 3000), 422, "variant"),
    (b"", 422, "answers"),
    (b"null", 422, "body"),
    (b"[1]", 422, "body"),
    (b'{"answers": ', 400, "body"),
    (b'{"answers": {"y": "\xff"}}', 400, "body"),
    (b"[" * 100_000, 400, "body"),
]


def test_a_bad_submission_names_its_field_and_stores_nothing(classroom):
    classroom.assign(max_attempts=1)
    for path in (PRACTICE, f"{PROBLEM}/attempts"):
        for body, status, field in BAD_SUBMISSIONS:
            reply = classroom.ada.send("POST", path, data=body)
            assert (reply.status_code, list(reply.json["errors"])) == (status, [field]), body[:60]
            assert (reply.mimetype, reply.json["status"]) == ("application/problem+json", status)
    assert classroom.ada.get("/attempts")["items"] == []
    classroom.ada.submit(RIGHT)


def test_a_huge_finite_number_is_just_wrong(school):
    ada = school.account("ada")
    for huge in (1e308, -1e308, 10**300):
        attempt = ada.practise({"z": [huge, huge], "h": [huge, huge], "y": huge})
        assert attempt["steps"]["z"]["status"] == "wrong"
        stored = school.account("root", "admin").send("GET", f"/attempts/{attempt['id']}")
        assert stored.json["answers"]["y"] == huge
        assert "Infinity" not in stored.text
        assert "NaN" not in stored.text


def test_bad_cursors_ids_and_filters_are_refused(classroom):
    prof = classroom.prof
    for path in ("/attempts", "/exercises", f"{COURSE}/gradebook", f"{COURSE}/grade-changes"):
        for cursor in ("abc", "-1", "9" * 30, "٣", "1.5", "\0"):
            assert "cursor" in prof.get(path, expect=422, cursor=cursor)["errors"]
        for limit in ("0", "501", "ten", "9" * 5000):
            assert "limit" in prof.get(path, expect=422, limit=limit)["errors"]
    for field, value in [
        ("username", "\0"),
        ("status", "odd"),
        ("since", "0001-01-01T00:00+14:00"),
    ]:
        assert field in prof.get("/attempts", expect=422, **{field: value})["errors"]
    for unknown in ("0", "-1", "abc", "9" * 30, "9" * 5000, "%00", "%ff"):
        prof.get(f"/attempts/{unknown}", expect=404)
        prof.delete(f"/tokens/{unknown}", expect=404)
        prof.get(f"/courses/{unknown}/assignments", expect=404)


def test_bad_course_and_assignment_settings_name_their_field(classroom):
    prof, good = classroom.prof, {"slug": "new", "title": "New", "timezone": "UTC"}
    for field, value in [
        ("slug", "a/b"), ("slug", "new\n"), ("title", " "), ("title", "a\0"), ("title", "\ud800"),
        ("title", "x" * 201), ("timezone", "Mars/Olympus"), ("timezone", "../UTC"),
    ]:  # fmt: skip
        assert field in prof.post("/courses", good | {field: value}, 422)["errors"]
    for field, value in [
        ("due", "soon"), ("due", "2030-01-31"), ("due", "9999-12-31T23:59"), ("due", 5),
        ("late_penalty", 20), ("late_penalty", float("nan")), ("late_penalty", "some"),
        ("max_attempts", 0), ("max_attempts", 10**30), ("max_attempts", True),
        ("feedback", "all"), ("problems", []), ("problems", [TEXTBOOK, TEXTBOOK]), ("colour", 1),
    ]:  # fmt: skip
        assert field in classroom.assign(expect=422, **{field: value})["errors"]
    for field, value in [
        ("exercise", "no-such"), ("exercise", "\0"), ("points", -1), ("points", 10**400),
        ("variant", "no-such"), ("ask", ["q"]), ("ask", []), ("ask", "z"), ("ask", 3),
        ("ask", {"z": 1}), ("decimals", 99), ("atol", -1), ("weights", {"q": 1}),
        ("weights", {"z": "two"}), ("follow_through", 2), ("config", {"x": [float("inf"), 1]}),
    ]:  # fmt: skip
        assert f"problems.0.{field}" in classroom.assign(TEXTBOOK | {field: value}, 422)["errors"]
    refused = classroom.assign(TEXTBOOK | {"config": {"b2": [1, 2]}}, 422)
    assert [field.rpartition(".")[0] for field in refused["errors"]] == ["problems.0.config"]
    assert prof.get(f"{COURSE}/assignments")["items"] == []
    classroom.assign()
    prof.patch(ASSIGNMENT, {"title": "Kept", "reason": "\0"}, expect=422)
    assert prof.get(ASSIGNMENT)["title"] == "Homework"


@on_sqlite
def test_errors_outside_any_route_are_problem_details_too(school):
    ada = school.account("ada")
    too_large = ada.send("POST", PRACTICE, data=b" " * (2**20 + 1))
    wrong_method = ada.send("DELETE", "/attempts")
    for reply, status in [(too_large, 413), (wrong_method, 405), (ada.send("GET", "/x"), 404)]:
        assert (reply.status_code, reply.mimetype) == (status, "application/problem+json")
    assert "GET" in wrong_method.headers["Allow"]


@on_sqlite
def test_a_change_does_not_go_ahead_on_an_unknown_query_parameter(classroom):
    root, roster = classroom.account("root", "admin"), f"{COURSE}/roster"
    before = root.get(roster, unheard_of=1)
    assert "dry-run" in root.delete("/people/ada?dry-run=true", 422)["errors"]
    assert "dry_run" in root.delete(f"{roster}/ada?dry_run=true", 422)["errors"]
    assert "dryrun" in root.post(f"{roster}?dryrun=1", expect=422, data=b"login\ncy\n")["errors"]
    assert root.get(roster) == before
