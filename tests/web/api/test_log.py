from grader.services.coursework.practice import practise
from grader.services.people.accounts import find_account
from grader.services.people.invitations import invite_member, join_with_new_account
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, NO_RELU, RIGHT, TEXTBOOK


def test_filters_narrow_the_log_to_what_each_caller_may_see(classroom, clock):
    ada, bob, prof = classroom.ada, classroom.bob, classroom.prof
    classroom.assign(problems=[TEXTBOOK, TEXTBOOK | {"slug": "q"}])
    rival = classroom.account("rival", "instructor")
    rival.post("/courses", {"slug": "other", "title": "Other"})
    rival.put("/courses/other/roster/ada", {})
    rival.post("/courses/other/assignments", {"slug": "hw", "title": "T", "problems": [TEXTBOOK]})
    made = {"right": ada.submit(RIGHT), "slip": bob.submit(NO_RELU)}
    clock.advance(hours=1)
    made |= {
        "second": ada.submit({"y": 0}, to=f"{ASSIGNMENT}/problems/q"),
        "practice": ada.submit({"total": 9}, to="/exercises/parameter-count"),
        "elsewhere": ada.submit(RIGHT, to="/courses/other/assignments/hw/problems/p"),
        "unrelated": classroom.account("stranger").practise(RIGHT),
    }

    def found(client, **filters):
        ids = [item["id"] for item in client.get("/attempts", **filters)["items"]]
        assert ids == sorted(ids, reverse=True)
        return " ".join(name for name, attempt in made.items() if attempt["id"] in ids)

    assert found(prof) == "right slip second practice"
    assert found(rival) == found(rival, username="ada") == "practice elsewhere"
    assert found(ada) == "right second practice elsewhere"
    assert found(classroom.account("root", "admin")) == " ".join(made)
    assert found(prof, course="nn") == found(prof, assignment="hw") == "right slip second"
    assert found(prof, username="ada") == "right second practice"
    assert found(prof, username="ada", course="nn", assignment="hw", problem="p") == "right"
    assert found(prof, exercise="parameter-count") == "practice"
    assert found(prof, status="wrong") == "second"
    assert found(prof, mistake="skipped-activation") == "slip"
    assert found(prof, mistake="skipped") == found(prof, mistake="%") == ""
    assert found(prof, course="nn", since="2030-01-10T20:30") == "second"
    assert found(prof, until="2030-01-10T12:30") == "right slip"
    assert found(bob, course="nn") == found(bob, assignment="hw") == "slip"
    assert found(bob, course="nn", username="ada") == ""
    prof.get("/attempts", expect=404, course="other")


def test_a_roster_name_finds_the_practice_of_its_own_invited_account(classroom, site):
    other = classroom.account("other", "instructor")
    other.post("/courses", {"slug": "ml", "title": "Learning"})
    for staff, name, course in ((classroom.prof, "prof", "nn"), (other, "other", "ml")):
        staff.put(f"/courses/{course}/roster/1001", {})
        link = invite_member(site, find_account(site, name), course, "1001")
        join_with_new_account(site, link.secret, "a long enough password")
        practise(site, find_account(site, f"{course}/1001"), "mlp-forward", RIGHT)

    def found(who):
        return [item["username"] for item in who.get("/attempts", username="1001")["items"]]

    assert (found(classroom.ta), found(other), found(classroom.ada)) == (
        ["nn/1001"],
        ["ml/1001"],
        [],
    )
    assert found(classroom.account("root", "admin")) == ["ml/1001", "nn/1001"]


def test_an_administrators_try_at_a_problem_stays_from_other_courses(classroom):
    classroom.assign(TEXTBOOK | {"config": {"x": [7, 5]}})
    root, other = classroom.account("root", "admin"), classroom.account("other", "instructor")
    tried, practised = root.submit(RIGHT), root.practise(RIGHT)
    other.post("/courses", {"slug": "ml", "title": "Learning"})
    other.put("/courses/ml/roster/root", {})
    other.get(f"/attempts/{tried['id']}", expect=404)
    for filters in ({}, {"username": "root"}):
        assert other.get("/attempts", **filters)["items"] == [practised]
    assert root.get("/attempts")["items"] == [practised, tried]


@on_sqlite
def test_an_offset_is_read_though_its_plus_was_not_escaped(classroom):
    attempt = classroom.ada.practise(RIGHT)
    assert classroom.ada.get(f"/attempts?since={attempt['submitted_at']}")["items"] == [attempt]
    assert classroom.ada.get("/attempts?until=2030-01-10 19:59:59.5+08:00")["items"] == []
