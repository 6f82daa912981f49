"""Deep Linking, links that name no assignment, and copied courses."""

from tests.support.authoring import ANSWERS, NEURON, WITH_PICTURE, picture, put_picture, save
from tests.support.databases import on_sqlite
from tests.support.lms.strict import StrictLms
from tests.support.lms.tool import RIGHT_BOXES, Tab

pytestmark = on_sqlite


def test_the_instructor_makes_an_assignment_and_the_lms_gets_its_column(lms, grader, course):
    tab = Tab(lms.start_url(course, "teacher"))
    for bad in ({"points": "ten"}, {"points": "nan"}, {"exercise": []}, {"title": " "}):
        tab.post(**{"title": "第一周", "points": "5", "exercise": "mlp-forward"} | bad)
        assert tab.page.status_code == 422
    chooser = tab.page.url
    tab.post(title="第一周", points="5", exercise=["mlp-forward", "attention"]).go_on()
    assert (course.links[0].column.label, course.links[0].column.maximum) == ("第一周", 10)
    assert Tab(lms.start_url(course.links[0], "ada")).path.endswith("/assignment/mlp-forward")
    assert tab.get(chooser).page.status_code == 404


def test_choosing_nothing_places_nothing_and_a_student_cannot_choose(lms, course):
    tab = Tab(lms.start_url(course, "teacher"))
    ada = Tab(lms.start_url(course, "ada"))
    assert ada.get(tab.page.url).page.status_code == 403
    assert "Content saved" in tab.post().go_on().text
    assert course.links == []


def test_a_link_that_names_no_assignment_waits_for_the_instructor(lms, course, teacher):
    bare = course.add_link("Added by hand", maximum=100)
    assert "has yet to choose" in Tab(lms.start_url(bare, "ada")).text
    assert "now opens this" in Tab(lms.start_url(bare, "teacher")).post(assignment="hw").text
    assert Tab(lms.start_url(bare, "ada")).path == f"/courses/{teacher.course}/hw/p"


def test_a_copied_link_makes_a_new_assignment_and_reaches_no_old_data(
    lms, grader, course, teacher, link, clock
):
    old = f"/courses/{teacher.course}"
    grader.admin.patch(f"{old}/assignments/hw", {"due": clock.after(days=1), "max_attempts": 2})
    Tab(lms.start_url(link, "ada")).post(**RIGHT_BOXES)
    course.add_link("The same again", link.custom)
    copy = lms.copy_course(course)
    copy.enrol("ada", name="Ada")
    ada, again = (Tab(lms.start_url(each, "ada")) for each in copy.links)
    new = f"/courses/{ada.course}"
    assert new != old
    assert again.path == ada.path == f"{new}/hw/p"
    made = grader.admin.get(f"{new}/assignments/hw")
    assert (made["due"], made["max_attempts"], made["points"]) == (None, 2, 12)
    assert ada.get(f"{old}/hw/p").page.status_code == 404
    grader.work()
    assert (link.column.points, copy.links[0].column.points) == ({"ada": 12}, {})


def test_typed_parameters_reach_no_other_course(lms, grader, link, clock):
    forged = {"assignment": "hw", "source": link.custom["source"][:-4] + "beef"}
    with StrictLms("moodle", clock) as elsewhere:
        grader.trust(elsewhere.install(grader.url))
        for place, custom in ((lms, forged), (elsewhere, link.custom)):
            rival = place.add_course()
            rival.enrol("rival", "instructor")
            tab = Tab(place.start_url(rival.add_link(custom=custom), "rival"))
            assert tab.path.startswith("/lti/choose/")
            assert grader.admin.get(f"/courses/{tab.course}/assignments")["items"] == []


def test_a_course_s_own_exercise_can_be_chosen_and_goes_along_with_a_copy(lms, grader, course):
    tab = Tab(lms.start_url(course, "teacher"))
    own = f"/courses/{tab.course}/exercises/neuron"
    save(grader.admin, WITH_PICTURE.replace("vary([2, 1], -9, 9)", "[2, 1]"), at=own)
    put_picture(grader.admin, picture(), at=own)
    assert "A neuron" in tab.get(tab.page.url).text
    tab.post(title="HW", points="5", exercise="neuron").go_on()
    Tab(lms.start_url(course.links[0], "ada"))
    # This version does not fit what Ada has seen, so the copy is of the one before it.
    save(grader.admin, NEURON.replace("y =", "total ="), 200, own)
    copy = lms.copy_course(course)
    copy.enrol("ada", name="Ada")
    ada = Tab(lms.start_url(copy.links[0], "ada"))
    assert 'alt="The net"' in ada.text
    new = f"/courses/{ada.course}"
    [copied] = grader.admin.get(f"{new}/exercises")["items"]
    assert (copied["id"], copied["version"], copied["in_practice"]) == ("neuron", 1, False)
    problem = f"{new}/assignments/hw/problems/neuron"
    assert grader.admin.get(f"{problem}/solution")["solution"] == ANSWERS
    assert grader.admin.send("GET", f"{problem}/pictures/net.png").data == picture()
