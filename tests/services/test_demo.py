from tests.support.commands import grader
from tests.support.databases import on_sqlite
from tests.support.server import variables_for

WEEK = "/courses/demo/assignments/week-1"


@on_sqlite
def test_the_demo_is_a_believable_class_that_a_regrade_leaves_as_it_is(school, settings):
    env = variables_for(settings)
    made = grader("demo", "--students", 60, "--instructor", "prof", env=env)
    assert "60 simulated students" in made.stdout
    prof = school.account("prof")
    rows = prof.get("/courses/demo/gradebook")["items"]
    assert [row["name"].startswith("Simulated") for row in rows] == [True] * 60
    statuses = {row["statuses"]["week-1"] for row in rows}
    assert statuses == {"graded", "missing", "excused", "overridden"}
    assert any(row["grade"]["late"] for row in prof.get(f"{WEEK}/standings")["items"])
    shared, own = prof.get(f"{WEEK}/insight")["problems"]
    assert len(own["mistakes"]) > 1
    assert shared["stuck"] or own["stuck"]
    assert 0.7 < own["scores"]["mean"] < 1
    regraded = grader("regrade", "demo", "week-1", "--apply", env=env).stdout
    assert "0 with a new mark" in regraded
    assert "demo-2" in grader("demo", "--students", 1, env=env).stdout
