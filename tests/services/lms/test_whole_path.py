"""`grader serve` with its own worker, against each platform: from Deep Linking to the grade."""

import shutil

import pytest

from grader.services.base.site import open_site
from grader.settings import Settings
from grader.web.app import create_app
from tests.support.lms.edx import OpenEdx
from tests.support.lms.strict import StrictLms
from tests.support.lms.tool import RIGHT_BOXES, Grader, Tab, on_loopback, until
from tests.support.server import serving

NO_RELU = {"z[0]": "[1, -1]", "h[0]": "[1, -1]", "y[0]": "2"}  # earns 5/6


@pytest.fixture(scope="module")
def grader(tmp_path_factory, migrated_data_dir):
    settings = on_loopback(Settings(data_dir=tmp_path_factory.mktemp("lms") / "data"))
    shutil.copytree(migrated_data_dir, settings.data_dir)
    with serving(settings) as server:
        site = open_site(settings)
        yield Grader(site, create_app(site), server.url)
        site.database.close()


def place_homework(grader, start_url, slug="hw"):
    teacher = Tab(start_url)
    course = teacher.course
    grader.assign(course, slug)
    assert teacher.post(assignment=slug).go_on().page.ok
    return course


def test_moodle_and_canvas_side_by_side(grader):
    with StrictLms("moodle") as moodle, StrictLms("canvas") as canvas:
        made = []
        for lms, answers, points in ((moodle, RIGHT_BOXES, 12), (canvas, NO_RELU, 10)):
            lms.page_size = 2
            grader.trust(lms.install(grader.url))
            course = lms.add_course()
            for name, role in (("Ada", "student"), ("Bob", "student"), ("Teacher", "instructor")):
                course.enrol(name.lower(), role, name=name)
            slug = place_homework(grader, lms.start_url(course, "teacher"))
            Tab(lms.start_url(course.links[0], "ada")).post(**answers)
            made.append((slug, course.links[0].column, points))
        until(lambda: all(column.points and "Bob" in grader.roster(s) for s, column, _ in made))
        for _, column, points in made:
            assert column.points == {"ada": pytest.approx(points)}


@pytest.mark.slow
def test_open_edx_with_two_blocks_of_one_course(grader):
    with OpenEdx() as edx:
        for name, role in (("Ada", "student"), ("Bob", "student"), ("Teacher", "instructor")):
            edx.enrol(name.lower(), role, name=name)
        blocks, courses = [], set()
        for grades, answers in (("declarative", RIGHT_BOXES), ("programmatic", NO_RELU)):
            blocks.append(edx.install(grader.url, grades))
            grader.trust(blocks[-1])
            start = edx.start_url(blocks[-1], "teacher", deep_linking=True)
            courses.add(place_homework(grader, start, grades))
            Tab(edx.start_url(blocks[-1], "ada")).post(**answers)
        [course] = courses
        for link in grader.admin.get(f"/courses/{course}/lms")["links"]:
            if link["grading"] == "no_column":
                path = f"/courses/{course}/lms/links/{link['id']}"
                grader.admin.post(path, {"choice": "add_column"}, 200)
        until(lambda: all(map(edx.gradebook, blocks)) and "Bob" in grader.roster(course))
        assert [edx.gradebook(block) for block in blocks] == [
            {"ada": 1},
            {"ada": pytest.approx(5 / 6)},
        ]
