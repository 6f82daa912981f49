"""Grades enter the outbox in the change's transaction, and a worker sends them."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from grader.services.coursework.words import text_version
from grader.services.grades.changes import announce_grades
from grader.services.lms.client import client_of
from grader.storage.tables import lti_members, lti_scores, standings
from tests.support.databases import on_sqlite
from tests.support.lms.strict.forgeries import ABSENT
from tests.support.lms.strict.names import AGS
from tests.support.lms.tool import RIGHT_BOXES, Tab
from tests.support.words import WHY

canvas = pytest.mark.parametrize("lms", ["canvas"], indirect=True)


@pytest.fixture
def ada(lms, link):
    """Has full marks, which are still in the outbox."""
    return Tab(lms.start_url(link, "ada")).post(**RIGHT_BOXES)


@pytest.fixture
def override(grader, teacher, ada):
    username = grader.roster(teacher.course)["Ada"]["username"]
    path = f"/courses/{teacher.course}/assignments/hw/overrides/{username}"
    return lambda points: grader.admin.put(path, {"points": points, "reason": "On paper"})


def states(site):
    with site.database.read() as connection:
        return connection.scalars(select(lti_scores.c.state)).all()


def test_only_the_latest_grade_is_sent_and_sends_are_spaced(lms, grader, link, override, clock):
    override(3)
    assert lms.calls["score"] == 0
    grader.work()
    override(4)
    grader.work()
    assert (link.column.points, lms.calls["score"]) == ({"ada": 3}, 1)
    clock.advance(seconds=2)
    grader.work()
    assert (link.column.points, lms.calls["score"]) == ({"ada": 4}, 2)


@on_sqlite
def test_a_changed_mark_reaches_the_lms(grader, link, ada, clock):
    [attempt] = grader.admin.get("/attempts")["items"]
    path = f"/attempts/{attempt['id']}"
    grader.admin.put(f"{path}/changed-steps/y", {"score": 0.25, "reason": "No working."})
    grader.work()
    assert link.column.points == {"ada": 9}
    grader.admin.delete(f"{path}/changed-steps/y", 200)
    clock.advance(seconds=2)
    grader.work()
    assert link.column.points == {"ada": 12}


@on_sqlite
def test_an_exams_grade_is_in_the_lms_only_while_it_is_released(lms, grader, teacher, link, clock):
    hw = f"/courses/{teacher.course}/assignments/hw"
    grader.admin.patch(hw, {"on_paper": True})
    Tab(lms.start_url(link, "ada"))
    username = grader.roster(teacher.course)["Ada"]["username"]
    grader.admin.post(f"{hw}/problems/p/attempts?username={username}", {"answers": {"y": 3}})
    for released, points in ((False, {}), (True, {"ada": 4}), (False, {"ada": None})):
        grader.admin.patch(hw, {"released": released})
        clock.advance(seconds=2)
        grader.work()
        assert link.column.points == points


@on_sqlite
def test_a_policy_edit_and_an_excusal_reach_the_lms(grader, teacher, link, ada, clock):
    hw = f"/courses/{teacher.course}/assignments/hw"
    late = {"due": clock.after(days=-1), "closes": clock.after(days=1), "late_penalty": 0.25}
    grader.admin.patch(hw, late)
    grader.work()
    assert link.column.points == {"ada": 9}
    grader.admin.put(f"{hw}/excusals/{grader.roster(teacher.course)['Ada']['username']}")
    clock.advance(seconds=2)
    grader.work()
    assert link.column.points == {"ada": None}


@on_sqlite
def test_a_move_to_another_section_reaches_the_lms(grader, teacher, link, ada, clock):
    course = f"/courses/{teacher.course}"
    member = f"{course}/roster/{grader.roster(teacher.course)['Ada']['username']}"
    grader.admin.put(member, {"section": "Monday"})
    early = {"section": "Monday", "due": clock.after(days=-1), "closes": clock.after(days=1)}
    grader.admin.patch(f"{course}/assignments/hw", {"late_penalty": 0.25, "section_dates": [early]})
    grader.work()
    assert link.column.points == {"ada": 9}
    grader.admin.put(member, {"section": "Friday"})
    clock.advance(seconds=2)
    grader.work()
    assert link.column.points == {"ada": 12}


@on_sqlite
@pytest.mark.parametrize("lms", ["moodle", "canvas"], indirect=True)
def test_words_that_await_marking_are_pending_and_never_a_zero(lms, grader, teacher, link, clock):
    hw = f"/courses/{teacher.course}/assignments/hw"
    grader.admin.put(f"{hw}/problems/p/questions", {"questions": [WHY]})
    words = {"words.why": "It is clipped.", "was:why": text_version("")}
    Tab(lms.start_url(link, "ada")).post(**RIGHT_BOXES, **words)
    grader.work()
    held = link.column.grades["ada"]
    assert (held.points, held.progress) == (None, "PendingManual")
    grader.admin.put(f"{hw}/written-answers/1/mark", {"ticked": []})
    clock.advance(seconds=2)
    grader.work()
    # The column is still out of 12, so the LMS scales 12 of 16.
    assert (link.column.points, link.column.attempts_spent) == ({"ada": 9}, int(lms.is_canvas))


def test_an_outbox_entry_is_rolled_back_with_its_change(site, grader, ada, clock):
    grader.work()
    with pytest.raises(ZeroDivisionError), site.database.write() as connection:  # noqa: PT012
        row = connection.execute(update(standings).values(override=1).returning(standings)).one()
        announce_grades(connection, row.assignment_id, "override", clock())
        assert connection.scalar(select(lti_scores.c.state)) == "pending"
        raise ZeroDivisionError
    assert states(site) == ["sent"]


def test_a_change_during_a_send_keeps_the_entry_pending(
    site, grader, link, override, clock, monkeypatch
):
    client = client_of(site)
    send = client.send_score
    with monkeypatch.context() as patch:
        patch.setattr(client, "send_score", lambda *sent: (send(*sent), override(5)))
        grader.work()
    assert (link.column.points, states(site)) == ({"ada": 12}, ["pending"])
    clock.advance(seconds=2)
    grader.work()
    assert (link.column.points, states(site)) == ({"ada": 5}, ["sent"])


@on_sqlite
@canvas
def test_a_worker_that_wakes_after_losing_its_lease_is_put_right(
    site, grader, link, override, clock, monkeypatch
):
    client = client_of(site)

    def stall(*stale):
        monkeypatch.undo()
        override(5)
        clock.advance(minutes=1)
        grader.work()
        client.send_score(*stale)

    monkeypatch.setattr(client, "send_score", stall)
    grader.work()
    assert link.column.points == {"ada": 12}
    clock.advance(seconds=2)
    grader.work()
    assert link.column.points == {"ada": 5}


def test_workers_make_one_column_for_grades_earned_before_the_link_was_known(
    lms, grader, course, teacher, link
):
    grader.assign(teacher.course, "second")
    teacher.post(opens_all="on")
    Tab(lms.start_url(link, "ada")).get(f"/courses/{teacher.course}/second/p").post(**RIGHT_BOXES)
    assert "until someone opens" in teacher.get("").text
    first, duplicate = (course.add_link(custom={"assignment": "second"}) for _ in range(2))
    for each in (first, duplicate):
        Tab(lms.start_url(each, "bob"))
    path = f"/courses/{teacher.course}/lms"
    for each, status in zip(grader.admin.get(path)["links"][1:], (200, 409), strict=True):
        grader.admin.post(f"{path}/links/{each['id']}", {"choice": "add_column"}, status)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: grader.work(), range(4)))
    assert (first.column.points, duplicate.column) == ({"ada": 12}, None)
    assert (lms.calls["create_line_item"], lms.calls["score"]) == (1, 1)


@on_sqlite
def test_a_line_item_that_changes_is_sent_every_grade(lms, grader, link, ada, clock):
    grader.work()
    link.column.id, link.column.grades = "made-anew", {}
    Tab(lms.start_url(link, "bob"))
    clock.advance(seconds=2)
    grader.work()
    assert link.column.points == {"ada": 12}


@on_sqlite
def test_a_launch_without_the_grade_service_stops_no_grades(lms, grader, link, override, clock):
    Tab(lms.start_url(link, "bob", claims={AGS: ABSENT})).post(**RIGHT_BOXES)
    override(5)
    clock.advance(seconds=2)
    grader.work()
    assert link.column.points == {"ada": 5, "bob": 12}


@on_sqlite
def test_an_lms_in_trouble_is_left_alone_for_as_long_as_it_asks(
    lms, grader, teacher, link, ada, clock
):
    Tab(lms.start_url(link, "bob")).post(**RIGHT_BOXES)
    grader.work()
    teacher.post("lms/resend")
    lms.trouble, lms.retry_after, lms.calls["score"] = "throttling", 120, 0
    for _ in range(3):
        clock.advance(seconds=50)
        grader.work()
    assert lms.calls["score"] == 1
    assert teacher.get("").text.count("asked us to slow down") == 3  # the link and both students
    lms.trouble = None
    clock.advance(seconds=50)
    grader.work()
    assert states(grader.site) == ["sent", "sent"]


@on_sqlite
@canvas
def test_the_instructor_sees_why_a_grade_failed_and_resends_it(
    lms, grader, course, teacher, link, ada
):
    link.column.published = False
    grader.work()
    assert "This assignment is still unpublished" in teacher.get("?state=failed").text
    assert "unpublished" not in teacher.get("?state=sent").text
    link.column.published = True
    course.enrol("ta", "assistant")
    resend = f"/teach/{teacher.course}/lms/resend"
    assert Tab(lms.start_url(link, "ta")).post(resend).page.status_code == 403
    teacher.post(resend, username=grader.roster(teacher.course)["Ada"]["username"])
    grader.work()
    assert (link.column.points, link.column.attempts_spent) == ({"ada": 12}, 1)


def test_the_outbox_is_exported_and_erased_with_the_person(site, grader, teacher, link, ada):
    person = f"/people/{grader.roster(teacher.course)['Ada']['username']}"
    data = grader.admin.get(person)
    assert (data["lms_identities"][0]["subject"], data["lms_grades"][0]["state"]) == (
        "ada",
        "pending",
    )
    grader.admin.delete(person, 200)
    with site.database.read() as connection:
        assert connection.scalars(select(lti_members.c.subject)).all() == ["teacher"]
    grader.work()
    assert (states(site), link.column.points) == ([], {})
