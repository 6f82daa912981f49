from sqlalchemy import update

from grader.services.grades.changes import announce_grades
from grader.storage.tables import standings
from tests.support.databases import on_postgresql
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, RIGHT, TEXTBOOK, wrong_y

FEED = f"{COURSE}/grade-changes"


def test_best_or_last_attempt_counts_and_problems_add_up(classroom):
    classroom.assign(problems=[TEXTBOOK, TEXTBOOK | {"slug": "q", "points": 3}])
    for answers in (NO_RELU, RIGHT, wrong_y(0)):
        classroom.ada.submit(answers)
    assert classroom.grade() == 12
    classroom.ada.submit(RIGHT, to=f"{ASSIGNMENT}/problems/q")
    assert classroom.grade() == 15
    classroom.prof.patch(ASSIGNMENT, {"keep": "last"})
    assert classroom.grade() == classroom.ada.get(ASSIGNMENT)["grade"]["points"] == 8 + 3


def test_missing_zero_and_excused_are_distinct(classroom):
    classroom.assign()
    classroom.member("cy")
    classroom.bob.submit({"y": 99})
    classroom.prof.put(f"{ASSIGNMENT}/excusals/cy", {"reason": "Ill."})
    first = classroom.prof.get(f"{COURSE}/gradebook", limit=2)
    rows = first["items"] + classroom.prof.get(f"{COURSE}/gradebook", cursor=first["next"])["items"]
    assert [(row["username"], row["grades"]["hw"], row["statuses"]["hw"]) for row in rows] == [
        ("ada", None, "missing"),
        ("bob", 0, "graded"),
        ("cy", None, "excused"),
    ]


def test_an_extension_works_after_the_fact_and_never_shortens(classroom, clock):
    prof, extension = classroom.prof, f"{ASSIGNMENT}/extensions/ada"
    classroom.assign(due=clock.after(days=-1), closes=clock.after(days=1), late_penalty=0.5)
    late = classroom.ada.submit(RIGHT)
    assert classroom.grade() == 6
    assert prof.put(extension, {"due": clock.after(days=2)})["closes"] == clock.after(days=2)
    assert classroom.grade() == 12
    assert prof.get(f"/attempts/{late['id']}")["late"] is False
    clock.advance(days=2)
    classroom.ada.submit(NO_RELU)
    classroom.bob.submit(NO_RELU, expect=403)
    prof.delete(extension)
    assert classroom.grade() == 6
    prof.put(extension, {"due": clock.after(days=1)})
    prof.patch(ASSIGNMENT, {"due": clock.after(days=5), "closes": None})
    assert classroom.ada.get(ASSIGNMENT)["due"] == clock.after(days=5)
    prof.put(extension, {"due": clock.after(days=9), "closes": clock.after(days=8)}, expect=422)
    prof.put(f"{ASSIGNMENT}/extensions/nobody", {}, expect=404)


def test_an_override_needs_a_reason_outlasts_attempts_and_is_audited(classroom):
    prof, override = classroom.prof, f"{ASSIGNMENT}/overrides/ada"
    classroom.assign()
    assert "reason" in prof.put(override, {"points": 5, "reason": " "}, expect=422)["errors"]
    prof.put(override, {"points": 5, "reason": "Handed in on paper."})
    classroom.ada.submit(RIGHT)
    assert classroom.grade() == 5
    entry = prof.get(f"{COURSE}/audit-log")["items"][0]
    assert (entry["actor"], entry["username"], entry["assignment"]) == ("prof", "ada", "hw")
    assert (entry["action"], entry["reason"]) == ("override.changed", "Handed in on paper.")
    assert entry["details"]["override"] == {"from": None, "to": 5}
    prof.delete(override)
    assert classroom.grade() == 12


def test_the_feed_tells_each_change_once_with_its_cause(classroom, clock):
    prof = classroom.prof
    classroom.assign(due=clock.after(days=-1), closes=clock.after(days=1))
    cursor = prof.get(FEED)["next"]
    classroom.ada.submit(RIGHT)
    classroom.ada.submit(NO_RELU)
    prof.patch(ASSIGNMENT, {"title": "Moves no grade"})
    prof.patch(ASSIGNMENT, {"late_penalty": 0.5})
    prof.put(f"{ASSIGNMENT}/extensions/ada", {"due": clock.after(days=1)})
    prof.put(f"{ASSIGNMENT}/overrides/ada", {"points": 1, "reason": "Why"})
    prof.put(f"{ASSIGNMENT}/excusals/ada")
    told = []
    while (page := prof.get(FEED, cursor=cursor, limit=2))["items"]:
        told += [(item["cause"], item["points"]) for item in page["items"]]
        cursor = page["next"]
    assert told == [
        ("attempt", 12),
        ("policy", 6),
        ("extension", 12),
        ("override", 1),
        ("excusal", None),
    ]
    assert page["next"] == cursor


@on_postgresql
def test_the_feed_does_not_skip_a_change_that_commits_after_a_later_one(classroom, site, clock):
    classroom.assign()
    classroom.ada.submit(RIGHT)
    cursor = classroom.prof.get(FEED)["next"]
    with site.database.write() as slow:
        ada = slow.execute(update(standings).values(override=1).returning(standings)).one()
        announce_grades(slow, ada.assignment_id, "override", clock(), [ada.enrolment_id])
        classroom.bob.submit(RIGHT)
        early = classroom.prof.get(FEED, cursor=cursor)
    late = classroom.prof.get(FEED, cursor=early["next"])
    assert [[item["username"] for item in page["items"]] for page in (early, late)] == [
        ["bob"],
        ["ada"],
    ]
