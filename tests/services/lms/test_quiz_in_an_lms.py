"""A timed quiz that is launched from an LMS."""

from tests.support.lms.tool import RIGHT_BOXES, Tab
from tests.support.quizzes import collect_all


def test_a_launch_starts_nothing_and_saved_answers_reach_the_lms(lms, grader, teacher, link, clock):
    grader.admin.patch(f"/courses/{teacher.course}/assignments/hw", {"time_limit": 20})
    quiz = f"/courses/{teacher.course}/hw"
    ada = Tab(lms.start_url(link, "ada"))
    assert (ada.path, ada.page.status_code) == (quiz, 200)
    assert ada.get(f"{quiz}/p").page.status_code == 403
    ada.post(f"{quiz}/quiz/start").post(save="", **RIGHT_BOXES)
    grader.work()
    assert link.column.points == {}
    clock.advance(minutes=20)
    collect_all(grader.site)
    grader.work()
    assert link.column.points == {"ada": 12}
