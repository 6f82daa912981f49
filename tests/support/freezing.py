"""`python -m tests.support.freezing` adds today's schema to tests/storage/dumps.

Run it once for each release that has a new migration, after making `fill` reach any new table.
A released dump is never changed. Its people, secrets and keys are made up, and open nothing.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from grader.services.base.site import open_site
from grader.settings import Settings
from grader.web.app import create_app
from tests.support.authoring import SHARED, WITH_PICTURE, picture, put_picture, save
from tests.support.clock import Clock
from tests.support.lms.loopback import serve
from tests.support.lms.strict import StrictLms
from tests.support.lms.tool import RIGHT_BOXES, Grader, Tab, on_loopback
from tests.support.lms.visitor import launch_form, new_session
from tests.support.manual import ROOT
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, RIGHT, Classroom, wrong_y
from tests.support.visitor import Visitor
from tests.support.words import WITH_WORDS

DUMPS = ROOT / "tests/storage/dumps"
RECORDED = (
    "/attempts",
    ASSIGNMENT,
    *(
        f"{COURSE}/{part}"
        for part in ("roster", "exercises", "gradebook", "grade-changes", "audit-log")
    ),
)


def fill(site, app):
    """Returns some tokens by username, and an administrator."""
    room = Classroom(site, app)
    room.assign(due=site.clock.after(days=1), max_attempts=3)
    room.prof.put(f"{COURSE}/roster/bob", {"section": "1班; Lab A"})
    later = {"section": "1班", "due": site.clock.after(days=2)}
    room.prof.patch(ASSIGNMENT, {"section_dates": [later]})
    room.ada.submit(NO_RELU | {"z": "［1，－1］"}, key="first")
    attempt = f"/attempts/{room.bob.submit(wrong_y(0))['id']}"
    asked = room.bob.post(f"{attempt}/second-looks", {"step": "y", "text": "请再看一下"})
    look = f"{attempt}/second-looks/{asked['second_looks'][0]['id']}"
    room.ta.put(f"{look}/answer", {"text": "The method is right.", "score": 0.5})
    room.bob.practise(RIGHT)
    room.bob.post("/exercises/mlp-forward/help", {"kind": "rule", "step": "h"}, 200)
    room.prof.put(f"{ASSIGNMENT}/extensions/bob", {"extra_attempts": 1})
    room.prof.put(f"{ASSIGNMENT}/problems/p/voided-steps/y", {"reason": "题目有误"})
    room.prof.post(f"{COURSE}/sign-in-links", {"username": "bob"})
    room.prof.post(f"{COURSE}/tokens", {"scopes": ["submit"]})
    grace = Visitor(app).sign_in_as(site, "grace", "instructor")
    grace.post("/account", {"name": "A script", "form_id": "made up"})
    save(room.prof, WITH_PICTURE)
    put_picture(room.prof, picture())
    room.assign(SHARED, slug="own")
    room.assign(WITH_WORDS, slug="words")
    room.ada.patch(f"{COURSE}/assignments/words/problems/p/words", {"words": {"why": "斜率变了"}})
    room.ta.put(f"{COURSE}/assignments/words/written-answers/1/mark", {"ticked": ["cuts"]})
    room.assign(slug="quiz", time_limit=20)
    room.prof.put(f"{COURSE}/extra-time/ada", {"percent": 50})
    room.ada.post(f"{COURSE}/assignments/quiz/start", expect=200)
    room.ada.put(f"{COURSE}/assignments/quiz/problems/p/saved", {"answers": {"z": ["1", "-"]}})
    room.ada.post(f"{COURSE}/assignments/quiz/finish", expect=200)
    exam = f"{COURSE}/assignments/{room.assign(slug='exam', on_paper=True)['slug']}"
    room.ta.post(f"{exam}/papers", expect=200)
    room.ta.post(f"{exam}/problems/p/attempts?username=ada", {"answers": NO_RELU})
    with serve(app) as port, StrictLms("moodle", site.clock) as lms:
        grader = Grader(site, app, f"http://127.0.0.1:{port}")
        _teach_through(lms, grader)
    return {"root": grader.admin.token, "ada": room.ada.token}, grader.admin


def _teach_through(lms, grader):
    grader.trust(lms.install(grader.url))
    course = lms.add_course()
    course.enrol("teacher", "instructor", name="Teacher")
    course.enrol("cy", name="Cy Example", email="cy@example.edu")
    choosing = Tab(lms.start_url(course, "teacher"))
    grader.assign(choosing.course)
    choosing.post(assignment="hw").go_on()
    Tab(lms.start_url(course.links[0], "cy")).post(**RIGHT_BOXES)
    grader.work()
    launch_form(new_session(), lms.start_url(course.links[0], "cy"))


def freeze():
    with tempfile.TemporaryDirectory() as folder:
        site = open_site(on_loopback(Settings(Path(folder))), Clock())
        tokens, admin = fill(site, create_app(site))
        record = {"tokens": tokens, "replies": {path: admin.get(path) for path in RECORDED}}
        with closing(sqlite3.connect(site.database.file)) as connection:
            [revision] = connection.execute("SELECT version_num FROM alembic_version").fetchone()
            sql = "\n".join(connection.iterdump())
        site.database.close()
    for kind, text in (("sql", sql), ("json", json.dumps(record, indent=1))):
        with (DUMPS / f"{revision}.{kind}").open("x", encoding="utf-8") as file:
            file.write(text + "\n")


if __name__ == "__main__":
    freeze()
