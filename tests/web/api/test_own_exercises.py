"""A course's own exercises over REST: versions, privacy, practice and pictures."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image
from sqlalchemy import func, select

from grader.plugins import load_catalogue
from grader.services.authoring.editing import upload_picture
from grader.services.base.site import Site
from grader.services.people.tokens import authenticate
from grader.storage.tables import pictures
from grader.web.app import create_app
from tests.support.authoring import (
    ANSWERS,
    NEURON,
    OWN,
    SHARED,
    WITH_PICTURE,
    picture,
    put_picture,
    save,
)
from tests.support.commands import grader
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, PROBLEM, Client
from tests.support.server import variables_for

PRODUCT = NEURON.replace("sum(z)", "prod(z)")  # y = 28
OTHER = "/courses/other"


@pytest.fixture
def room(classroom):
    save(classroom.prof)
    return classroom


def other_course(room, owner=None):
    owner = owner or room.account("rival", "instructor")
    owner.post("/courses", {"slug": "other", "title": "Other"})
    return owner


def regrade(room):
    return room.prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)


def version_in_use(room):
    [use] = room.prof.get(OWN)["used_in"]
    return use["version"]


def stored_pictures(site):
    with site.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(pictures))


# Saving


def test_a_version_is_made_only_by_a_change_and_never_changes(room):
    assert save(room.prof, expect=200)["version"] == 1
    assert save(room.prof, PRODUCT, 200)["version"] == 2
    assert room.ta.get(OWN)["text"] == PRODUCT
    assert room.ta.get(OWN, version=1)["text"] == NEURON
    room.ta.get(OWN, 404, version=3)
    [listed] = room.prof.get(f"{COURSE}/exercises")["items"]
    assert (listed["id"], listed["title"], listed["version"]) == ("neuron", "A neuron", 2)
    log = room.prof.get(f"{COURSE}/audit-log")["items"]
    assert [(e["actor"], e["details"]) for e in log if e["action"] == "exercise.saved"] == [
        ("prof", {"exercise": "neuron", "version": version}) for version in (2, 1)
    ]


def test_a_text_with_an_error_is_refused_with_its_line(room):
    errors = save(room.prof, NEURON.replace("W @ x", "W @ u"), 422)["errors"]
    assert errors["text"].startswith("Line 8:")
    for text in ("", NEURON + "\0", NEURON + "\ud800", NEURON + "x" * 500_000):
        assert "text" in save(room.prof, text, 422)["errors"]
    assert room.prof.get(OWN)["version"] == 1


@on_sqlite
@pytest.mark.parametrize(
    "words", ["\n$$ a\n" * 5000, "![" * 5000, "{{W}}" * 5000, "{{W}}" * 150], ids=len
)
def test_a_statement_that_would_be_slow_to_typeset_is_refused(classroom, words):
    text = NEURON.replace("[[1, 2], [3, 1]]", str([[1, 2]] * 50)).replace("Find", words)
    assert "A statement may hold" in save(classroom.prof, text, 422)["errors"]["text"]


@on_sqlite
def test_an_id_must_be_usable_and_not_an_installed_one(room):
    assert (
        "installed" in save(room.prof, expect=409, at=f"{COURSE}/exercises/mlp-forward")["detail"]
    )
    assert "id" in save(room.prof, expect=422, at=f"{COURSE}/exercises/two words")["errors"]
    assert save(room.prof, at=f"{COURSE}/exercises/Week_1.b")["id"] == "Week_1.b"


@on_sqlite
def test_if_match_guards_against_a_colleague_s_version(room):
    read = {"If-Match": room.prof.send("GET", OWN).headers["ETag"]}
    room.prof.send("PUT", OWN, {"text": PRODUCT}, headers=read, expect=200)
    room.prof.send("PUT", OWN, {"text": PRODUCT}, headers=read, expect=200)
    room.prof.send("PUT", OWN, {"text": NEURON + "More."}, headers=read, expect=412)
    room.prof.send("DELETE", OWN, headers=read, expect=412)
    assert room.prof.get(OWN)["text"] == PRODUCT


def test_saves_that_race_each_get_a_version_of_their_own(classroom):
    texts = [NEURON.replace("Find", f"{number}. Find") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda t: classroom.prof.send("PUT", OWN, {"text": t}), texts))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 200, 201]
    assert {classroom.prof.get(OWN, version=n)["text"] for n in (1, 2, 3, 4)} == set(texts)


def test_an_exercise_in_use_cannot_be_deleted(room):
    room.assign(SHARED)
    assert "Homework" in room.prof.delete(OWN, 409)["detail"]
    room.prof.delete(ASSIGNMENT)
    room.prof.delete(OWN)
    room.assign(SHARED, expect=422)
    assert save(room.prof, PRODUCT)["version"] == 1
    room.assign(SHARED)
    assert room.ada.submit(ANSWERS | {"y": 28})["score"] == 1


@on_sqlite
def test_an_exercise_outlives_its_author_and_their_name(room):
    helper = room.member("helper", "instructor")
    save(helper, PRODUCT, 200)
    room.prof.delete(f"{COURSE}/roster/helper")
    save(helper, expect=404)
    room.account("root", "admin").delete("/people/helper", 200)
    assert room.prof.get(OWN)["text"] == PRODUCT
    assert "helper" not in str(room.prof.get(f"{COURSE}/audit-log"))


# Courses are apart


def test_two_courses_with_one_id_never_share_a_key(room):
    rival = other_course(room)
    draft = {"slug": "hw", "title": "Theirs", "problems": [SHARED]}
    rival.post(f"{OTHER}/assignments", draft, 422)
    save(rival, PRODUCT, at=f"{OTHER}/exercises/neuron")
    rival.post(f"{OTHER}/assignments", draft)
    room.assign(SHARED)
    assert room.prof.get(f"{PROBLEM}/solution")["solution"]["y"] == 11
    assert rival.get(f"{OTHER}/assignments/hw/problems/p/solution")["solution"]["y"] == 28
    assert "neuron" not in [each["id"] for each in rival.get("/exercises")["items"]]
    room.prof.get("/exercises/neuron", 404)


@on_sqlite
def test_a_course_keeps_its_own_when_that_id_is_installed_later(room, site, tmp_path):
    room.assign(SHARED)
    (tmp_path / "neuron.md").write_text(PRODUCT)
    app = create_app(replace(site, catalogue=load_catalogue([tmp_path])))
    ada, prof = Client(app, room.ada.token), Client(app, room.prof.token)
    assert ada.submit(ANSWERS)["score"] == 1
    assert ada.submit(ANSWERS, to="/exercises/neuron")["score"] == 0.5
    assert save(prof, NEURON + "More.", 200)["version"] == 2


def test_a_copy_has_the_pictures_and_goes_its_own_way(room):
    put_picture(room.prof, picture())
    rival = other_course(room)
    room.prof.post(f"{OWN}/copies", {"course": "other"}, 404)
    rival.put(f"{OTHER}/roster/prof", {"role": "ta"})
    room.prof.post(f"{OWN}/copies", {"course": "other"}, 403)
    rival.put(f"{OTHER}/roster/prof", {"role": "instructor"})
    room.integration("assignments").post(f"{OWN}/copies", {"course": "other"}, 404)
    copies = [room.prof.post(f"{OWN}/copies", {"course": "other"}) for _ in range(2)]
    assert [(each["id"], each["version"]) for each in copies] == [("neuron", 1), ("neuron-2", 1)]
    room.prof.post(f"{OWN}/copies", {"course": "other", "id": "neuron"}, 409)
    room.prof.delete(OWN)
    assert rival.send("GET", f"{OTHER}/exercises/neuron/pictures/net.png").data == picture()


# New versions and what students have seen


def test_a_correction_reaches_every_worker_at_once_and_old_attempts_by_a_regrade(room, site):
    room.assign(SHARED)
    worker = Site(site.settings, site.database, site.catalogue, site.secret_key, site.clock)
    bob = Client(create_app(worker), room.bob.token)
    assert bob.submit(ANSWERS)["score"] == 1
    assert room.ada.submit(ANSWERS | {"y": 28})["score"] == 0.5
    [use] = save(room.prof, PRODUCT, 200)["used_in"]
    assert (use["version"], use["students"], use["older_marks"]) == (2, 2, 2)
    assert bob.get(PROBLEM)["version"] == 2
    assert (room.grade("ada"), room.grade("bob")) == (5, 10)
    regrade(room)
    assert (room.grade("ada"), room.grade("bob")) == (10, 5)
    assert room.prof.get(OWN)["used_in"][0]["older_marks"] == 0
    assert bob.submit(ANSWERS | {"y": 28})["score"] == 1


@on_sqlite
def test_the_regrade_command_finds_a_course_s_exercise(room, site):
    room.assign(SHARED)
    room.ada.submit(ANSWERS | {"y": 28})
    save(room.prof, PRODUCT, 200)
    assert "ada\t5 -> 10" in grader("regrade", "nn", "hw", env=variables_for(site.settings)).stdout


@on_sqlite
def test_a_preview_of_a_regrade_cannot_be_applied_to_another_version(room):
    room.assign(SHARED)
    room.ada.submit(ANSWERS)
    preview = room.prof.post(f"{ASSIGNMENT}/regrades", {}, 200)
    save(room.prof, PRODUCT, 200)
    room.prof.post(f"{ASSIGNMENT}/regrades/{preview['id']}/apply", expect=409)


@on_sqlite
def test_a_student_keeps_the_numbers_and_steps_that_they_saw(room):
    room.assign(SHARED)
    seen = room.ada.get(PROBLEM)
    save(room.prof, NEURON.replace("[3, 1]", "[5, 1]").replace("y =", "m = max(z)\ny ="), 200)
    changed = SHARED | {"weights": {"m": 2}}
    room.prof.patch(ASSIGNMENT, {"problems": [changed]})
    now = room.ada.get(PROBLEM)
    assert (now["version"], now["config"], now["steps"]) == (2, seen["config"], seen["steps"])
    assert room.ada.submit(ANSWERS)["score"] == 1
    assert room.bob.submit({"z": [4, 11], "m": 11, "y": 15})["score"] == 1


@on_sqlite
@pytest.mark.parametrize(("variant", "kept"), [("default", "x, W"), ("per-student", "W")])
def test_the_instructor_is_told_what_will_not_reach_those_who_have_seen_it(room, variant, kept):
    def told(text):
        return [w for w in save(room.prof, text, 200)["warnings"] if "who have seen it" in w]

    changed = NEURON.replace("[3, 1]", "[5, 1]").replace("[2, 1]", "[4, 4]")
    room.assign(SHARED | {"variant": variant})
    assert told(changed) == told(NEURON) == []
    room.ada.get(PROBLEM)
    assert told(PRODUCT) == []
    numbers, steps = told(changed.replace("y =", "m = max(z)\ny ="))
    assert f"keep their old {kept}, even" in numbers
    assert steps.endswith("are not asked for m.")


@on_sqlite
def test_a_version_that_dropped_a_given_by_mistake_can_be_undone(room):
    biased = NEURON.replace("z = W @ x", "b = [1, 1]\nz = W @ x + b")
    save(room.prof, biased, 200)
    room.assign(SHARED)
    room.ada.submit({"z": [5, 8], "y": 13})
    save(room.prof, expect=200)
    regrade(room)
    assert room.grade() < 10
    save(room.prof, biased, 200)
    regrade(room)
    assert (room.grade(), version_in_use(room)) == (10, 4)


MISFITS = {
    "a step is gone": (NEURON.replace("y =", "total ="), "y, which is gone"),
    "a step is hidden": (NEURON.replace("z", "_z").replace("$_z$", "it"), "z, which is gone"),
    "another shape": (NEURON.replace("sum(z)", "2 * z"), "another shape"),
    "now a choice": (NEURON.replace("sum(z)", 'choice(["a", "b"], argmax(z))'), "options"),
    "a new given": (NEURON.replace("z = W @ x", "b = [1, 1]\nz = W @ x + b"), "not given b"),
    "a renamed given": (NEURON.replace("W", "V").replace("[3, 1]", "[5, 1]"), "not given V"),
    "no key on their numbers": (
        NEURON.replace("[3, 1]", "[9, 1]").replace("sum(z)", "log(W[1, 0] - 5) + sum(z)"),
        "numbers that a student has seen",
    ),
}


@on_sqlite
@pytest.mark.parametrize(("text", "cause"), MISFITS.values(), ids=MISFITS)
def test_a_problem_stays_on_its_version_if_the_new_one_does_not_fit(room, text, cause):
    room.assign(SHARED)
    room.ada.submit(ANSWERS | {"y": 28})
    warning = save(room.prof, text, 200)["warnings"][0]
    assert "stays on version 1" in warning
    assert cause in warning
    assert any("version 1" in each for each in room.prof.get(ASSIGNMENT)["warnings"])
    room.prof.patch(ASSIGNMENT, {"problems": [SHARED | {"points": 20}]})
    assert room.bob.submit(ANSWERS)["score"] == 1
    assert regrade(room)["counts"]["unfit"] == 0
    assert (room.grade("ada"), version_in_use(room)) == (10, 1)
    # A later version that fits again brings the correction.
    save(room.prof, PRODUCT, 200)
    regrade(room)
    assert (room.grade("ada"), version_in_use(room)) == (20, 3)


@on_sqlite
def test_givens_may_come_and_go_where_no_student_is_wronged(room):
    save(room.prof, NEURON.replace("z = W @ x", "b = [1, 1]\nz = W @ x + b"), 200)
    room.assign(SHARED)
    room.ada.submit(ANSWERS)
    save(room.prof, expect=200)
    regrade(room)
    assert (room.grade(), version_in_use(room)) == (10, 3)
    named = NEURON.replace("y = sum(z)", "k = 1\ny = k * sum(z)")
    save(room.prof, named, 200)
    assert version_in_use(room) == 4
    assert room.ada.get(PROBLEM)["config"] == {"x": [2, 1], "W": [[1, 2], [3, 1]], "k": 1}
    # Ada never saw k, so a change of it must not reach her mark.
    save(room.prof, named.replace("k = 1", "k = 2"), 200)
    assert version_in_use(room) == 4


@on_sqlite
def test_an_unseen_problem_follows_any_version_that_its_settings_fit(room):
    room.assign(SHARED | {"variant": "per-student", "ask": ["z"]})
    save(room.prof, NEURON.replace("sum(z)", "2 * z"), 200)
    assert version_in_use(room) == 2
    fixed = NEURON.replace("vary([2, 1], -9, 9)", "[2, 1]")
    assert "cannot draw any" in save(room.prof, fixed, 200)["warnings"][0]
    renamed = NEURON.replace("z", "u")
    assert "settings" in save(room.prof, renamed, 200)["warnings"][0]
    room.prof.patch(ASSIGNMENT, {"problems": [SHARED | {"ask": ["u"]}]})
    assert room.ada.submit({"u": [4, 7]})["exercise_version"] == 4


@on_sqlite
def test_where_no_draw_works_the_default_numbers_are_set(classroom):
    save(classroom.prof, NEURON.replace("z =", "require(x[0] == 2)\nz =").replace("-9, 9", "5, 9"))
    made = classroom.assign({"slug": "p", "exercise": "neuron", "points": 10})
    assert made["problems"][0]["variant"] == "default"
    assert classroom.ada.submit(ANSWERS)["score"] == 1


# Practice


def practise(client, expect=201):
    return client.post("/exercises/neuron/attempts?course=nn", {"answers": ANSWERS}, expect)


def test_practice_is_closed_until_the_instructor_opens_it_and_stays_in_the_course(room):
    rival = other_course(room)
    rival.put(f"{OTHER}/roster/ada", {})
    room.ada.get("/exercises/neuron", 404, course="nn")
    practise(room.ada, 404)
    assert practise(room.ta)["score"] == 1
    room.prof.patch(OWN, {"in_practice": True})
    assert room.ada.get("/exercises", course="nn")["items"][0]["id"] == "neuron"
    attempt = practise(room.ada)
    assert (attempt["score"], attempt["course"]) == (1, "nn")
    assert room.prof.get(f"/attempts/{attempt['id']}")["marks"]
    rival.get(f"/attempts/{attempt['id']}", 404)
    rival.get("/exercises/neuron", 404, course="nn")
    room.ada.get("/exercises/neuron", 404, course="other")
    room.prof.patch(OWN, {"in_practice": False})
    practise(room.ada, 404)


@on_sqlite
@pytest.mark.parametrize(
    ("numbers", "is_given_away"),
    [
        ({"variant": "default"}, True),
        ({"variant": 7}, True),
        ({"variant": "default", "config": {"x": [2, 1]}}, True),
        ({"variant": "per-student", "config": {"x": [2, 1]}}, True),
        ({"variant": "default", "config": {"W": [[1, 2], [3, 4]]}}, False),
        ({"variant": "per-student"}, False),
    ],
)
def test_the_instructor_is_told_when_practice_gives_a_key_away(room, numbers, is_given_away):
    def warns(reply):
        return any("practice" in warning for warning in reply["warnings"])

    assert not warns(room.assign(SHARED | numbers))
    assert warns(room.prof.patch(OWN, {"in_practice": True})) == is_given_away
    assert warns(room.prof.get(ASSIGNMENT)) == is_given_away
    assert warns(save(room.prof, PRODUCT, 200)) == is_given_away


# Pictures


def test_a_picture_is_served_only_with_the_statement(room, clock):
    assert "net.png" in save(room.prof, WITH_PICTURE, 200)["warnings"][-1]
    put_picture(room.prof, picture())
    assert put_picture(room.prof, picture("JPEG"), "key.jpg")["version"] == 4
    room.assign(SHARED, opens=clock.after(days=1))
    room.ada.get(f"{PROBLEM}/pictures/net.png", 403)
    room.ada.get("/exercises/neuron/pictures/net.png", 404, course="nn")
    room.prof.patch(ASSIGNMENT, {"opens": None})
    reply = room.ada.send("GET", f"{PROBLEM}/pictures/net.png")
    assert (reply.mimetype, reply.data) == ("image/png", picture())
    room.ada.get(f"{PROBLEM}/pictures/key.jpg", 404)
    assert room.ta.send("GET", f"{OWN}/pictures/key.jpg").mimetype == "image/jpeg"


@on_sqlite
def test_a_new_picture_under_an_old_name_changes_no_saved_version(room):
    save(room.prof, WITH_PICTURE, 200)
    assert [put_picture(room.prof, picture())["version"] for _ in range(2)] == [3, 3]
    room.assign(SHARED)
    room.ada.get(PROBLEM)
    save(room.prof, WITH_PICTURE.replace("y =", "total ="), 200)
    put_picture(room.prof, picture(colour="red"))
    assert room.ada.send("GET", f"{PROBLEM}/pictures/net.png").data == picture()
    assert room.prof.delete(f"{OWN}/pictures/net.png", 200)["pictures"] == {}


@on_sqlite
def test_only_a_whole_png_or_jpeg_is_taken(room):
    svg = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
    cut = [picture(kind, size=(600, 400))[:-400] for kind in ("PNG", "JPEG")]
    for content in (b"", svg, picture("GIF"), *cut):
        assert "PNG or JPEG" in put_picture(room.prof, content, expect=422)["errors"]["picture"]
    vast = BytesIO()
    Image.new("1", (8000, 8000)).save(vast, "PNG")
    for content in (vast.getvalue(), picture() + bytes(11 * 2**20)):
        assert "too large" in put_picture(room.prof, content, expect=422)["errors"]["picture"]
    assert room.prof.get(OWN)["version"] == 1


@on_sqlite
def test_a_photo_is_turned_upright_and_scaled_down_and_loses_its_metadata(room):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A phone"  # turned by a quarter; the maker
    put_picture(room.prof, picture("JPEG", size=(4000, 3000), exif=exif), "board.jpg")
    served = room.prof.send("GET", f"{OWN}/pictures/board.jpg").data
    assert Image.open(BytesIO(served)).size == (1500, 2000)
    assert b"A phone" not in served


def test_pictures_that_no_version_names_are_deleted(room, site, clock):
    prof = authenticate(site, room.prof.token)
    put_picture(room.prof, picture())
    upload_picture(site, prof, "nn", "draft.png", picture(colour="red"))
    clock.advance(days=31)
    upload_picture(site, prof, "nn", "draft.png", picture(colour="green"))
    assert stored_pictures(site) == 2
    room.prof.delete(OWN)
    assert stored_pictures(site) == 1


@on_sqlite
def test_a_folder_s_picture_is_served_if_its_statement_shows_it(classroom, site, tmp_path):
    folder = shutil.copytree(site.catalogue.find("mlp-forward").folder, tmp_path / "mine")
    source, statement = folder / "exercise.py", folder / "statement.en.md"
    source.write_text(source.read_text().replace('"mlp-forward"', '"mine"'))
    statement.write_text(statement.read_text().replace("\n", "\n\n![A net](net.png)\n", 1))
    for name in ("net.png", "solution.png"):
        (folder / name).write_bytes(picture())
    app = create_app(replace(site, catalogue=load_catalogue([folder])))
    ada = Client(app, classroom.ada.token)
    assert ada.send("GET", "/exercises/mine/pictures/net.png").data == picture()
    for name in ("solution.png", "exercise.py"):
        ada.get(f"/exercises/mine/pictures/{name}", 404)
