"""The editor's forms without its script, and a course's own exercise on every other page."""

import html
import re
from dataclasses import replace
from io import BytesIO

import pytest

from grader.plugins import load_catalogue
from grader.services.authoring.viewing import PREVIEWS_A_MINUTE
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
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE
from tests.support.visitor import Visitor, hidden_fields

pytestmark = on_sqlite

NEW = "/teach/nn/new-exercise"
EDITOR = "/teach/nn/exercises/neuron"
SHEET = "/courses/nn/hw/p"
PRODUCT = NEURON.replace("sum(z)", "prod(z)")


@pytest.fixture
def prof(app, site, classroom):
    return Visitor(app).sign_in_as(site, "prof", "instructor")


@pytest.fixture
def ada(app, site, classroom):
    return Visitor(app).sign_in_as(site, "ada")


def text_in(page):
    return html.unescape(re.search(r"<textarea[^>]*>\n(.*?)</textarea>", page.text, re.S)[1])


def form_of(page, **changes):
    action = html.unescape(re.search(r'<form id="editor"[^>]* action="(.*?)"', page.text)[1])
    slug = re.search(r'name="slug"[^>]*value="(.*?)"', page.text, re.S)
    fields = {"text": text_in(page).replace("\n", "\r\n")} | ({"slug": slug[1]} if slug else {})
    return action, hidden_fields(page, action) | fields | {"save": ""} | changes


def upload(visitor, *files):
    sent = [(BytesIO(content), name) for name, content in files]
    return visitor.post("/teach/nn/exercise-upload", {"files": sent})


def image_in(page):
    return re.search(r'<img src="(/pictures/[^"]*)"', page.text)[1]


def test_a_second_send_makes_no_second_exercise(prof, classroom):
    form = form_of(prof.get(NEW), text=NEURON)
    assert {prof.post(*form).location for _ in range(2)} == {"/teach/nn/exercises/a-neuron"}
    assert len(classroom.prof.get(f"{COURSE}/exercises")["items"]) == 1
    assert prof.post(*form_of(prof.get(NEW), text=NEURON)).location.endswith("a-neuron-2")


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"text": "\n" + NEURON.replace("W @ x", "W ^ x") + "</textarea>"}, "Line 9"),
        ({"slug": "neuron"}, "already has"),
        ({"slug": "mlp-forward"}, "installed"),
        ({"slug": "two words"}, "letters"),
        ({"pictures": f'{{"net.png": "{"0" * 64}"}}'}, "Upload it again"),
    ],
)
def test_a_refused_save_gives_the_text_back(prof, classroom, changes, told):
    save(classroom.prof)
    action, fields = form_of(prof.get(NEW), **{"text": PRODUCT} | changes)
    page = prof.post(action, fields)
    assert (page.status_code, text_in(page)) == (422, fields["text"])
    assert told in page.text
    assert [e["text"] for e in classroom.prof.get(f"{COURSE}/exercises")["items"]] == [NEURON]


def test_a_stale_tab_neither_overwrites_nor_deletes_nor_loses_its_text(prof, classroom):
    save(classroom.prof)
    stale = prof.get(EDITOR)
    save(classroom.prof, PRODUCT, 200)
    prof.post(f"{EDITOR}/delete", hidden_fields(stale, f"{EDITOR}/delete"))
    refused = prof.post(*form_of(stale, text=NEURON + "Mine."))
    assert (refused.status_code, classroom.prof.get(OWN)["text"]) == (409, PRODUCT)
    classroom.prof.delete(OWN)
    deleted = prof.post(*form_of(refused))
    assert "was deleted" in deleted.text
    assert prof.post(*form_of(deleted)).location == EDITOR
    assert classroom.prof.get(OWN)["text"] == NEURON + "Mine."


def test_an_older_version_can_become_the_newest(prof, classroom):
    save(classroom.prof)
    save(classroom.prof, PRODUCT, 200)
    prof.post(*form_of(prof.get(f"{EDITOR}?version=1")))
    assert [classroom.prof.get(OWN)[name] for name in ("version", "text")] == [3, NEURON]


def test_preview_and_pictures_work_without_the_script(prof):
    action, fields = form_of(
        prof.get(NEW), text=WITH_PICTURE, files=(BytesIO(picture()), "net.png")
    )
    del fields["save"]
    page = prof.post(action, fields)
    assert 'id="solution"' in page.text
    assert 'alt="The net"' in page.text
    assert prof.get(image_in(page)).data == picture()


def test_the_preview_says_which_problem_a_text_would_leave_behind(prof, classroom):
    save(classroom.prof)
    classroom.assign(SHARED)
    classroom.ada.submit(ANSWERS)
    renamed = NEURON.replace("y =", "total =")
    fields = {"exercise": "neuron", "text": renamed}
    told = "Homework, problem p: It stays on version 1. Students were asked for y, which is gone."
    assert told in prof.post("/teach/nn/exercise-preview", fields).text
    assert told in prof.get(prof.post(*form_of(prof.get(EDITOR), text=renamed)).location).text
    assert told in prof.post("/teach/nn/exercise-preview", fields).text
    assert told not in prof.post("/teach/nn/exercise-preview", fields | {"text": PRODUCT}).text


def test_the_preview_asks_a_ready_made_question_and_has_its_key_with_the_solution(prof):
    question = (
        "## Written question `why`\n\nWhy add them?\n\n"
        "### Rubric\n\n- 2: Names the weights.\n\n### Model answer\n\nAll weights are one.\n"
    )
    page = prof.post("/teach/nn/exercise-preview", {"text": f"{NEURON}\n{question}"}).text
    worksheet, key = page.split('data-panel="key"')
    assert "Why add them?" in worksheet
    for secret in ("Names the weights.", "All weights are one."):
        assert (secret in worksheet, secret in key) == (False, True)


def test_previews_are_limited_in_rate(prof, clock):
    fields = {"text": "", "csrf_token": prof.csrf_token()}
    replies = [
        prof.post("/teach/nn/exercise-preview", fields) for _ in range(PREVIEWS_A_MINUTE + 1)
    ]
    assert [reply.status_code for reply in replies[-2:]] == [200, 429]
    assert prof.post(*form_of(prof.get(NEW))).status_code == 303
    clock.advance(minutes=1)
    assert prof.post("/teach/nn/exercise-preview", fields).status_code == 200


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_downloaded_file_comes_back_as_the_next_version(prof, classroom, encoding):
    save(classroom.prof, NEURON.replace("Find", "求"))
    file = prof.get(f"{EDITOR}/file")
    assert "filename=neuron.md" in file.headers["Content-Disposition"]
    text = file.text.replace("求", "![](img/net.png) 计算")
    content = text.replace("\n", "\r\n").encode(encoding)
    page = upload(prof, ("net.png", picture()), ("neuron.md", content))
    assert classroom.prof.get(OWN)["version"] == 1
    assert prof.post(*form_of(page)).location == EDITOR
    saved = classroom.prof.get(OWN)
    assert (saved["version"], saved["text"], [*saved["pictures"]]) == (2, text, ["net.png"])


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ([("a.md", "# 求".encode("gb18030"))], "not UTF-8"),
        ([("a.md", b"x" * 10**6)], "longer than"),
        ([("a.docx", b"PK")], "one .md file"),
        ([("a.md", b""), ("b.md", b"")], "one .md file"),
        ([("a.md", b""), ("net.gif", picture("GIF"))], "PNG or JPEG"),
    ],
)
def test_a_file_that_cannot_be_opened_is_refused_with_the_cause(prof, files, told):
    page = upload(prof, *files)
    assert (page.status_code, told in page.text) == (422, True)


@pytest.mark.slow
def test_copy_and_edit_starts_from_an_installed_formula_exercise(site, classroom, tmp_path):
    (tmp_path / "neuron.md").write_text(NEURON)
    app = create_app(replace(site, catalogue=load_catalogue([tmp_path])))
    prof = Visitor(app).sign_in_as(site, "prof", "instructor")
    links = re.findall(
        r'href="(/teach/nn/new-exercise\?[^"]*)"', prof.get("/teach/nn/exercises").text
    )
    assert f"{NEW}?copy=neuron" in links
    assert f"{NEW}?copy=mlp-forward" not in links
    for link in links:
        assert prof.post(*form_of(prof.get(link))).status_code == 303
    assert classroom.prof.get(f"{COURSE}/exercises/my-neuron")["text"] == NEURON


def test_a_copy_is_laid_out_for_the_editor(site, classroom, tmp_path):
    kept = "| a |\n| - |\n| 1 |\n\n$$\nz\n$$\n\n> one\n> two\n\nbroken\\\nhere\n\nFind"
    tidy = NEURON.replace("Find", kept).replace("sum(z)", "sum(z)  # total")
    filed = tidy.replace(" and ", "\nand ").replace("  # total", "        # total")
    (tmp_path / "neuron.md").write_text(filed.replace("x =", 'topic("learning", 3)\n\nx ='))
    app = create_app(replace(site, catalogue=load_catalogue([tmp_path])))
    prof = Visitor(app).sign_in_as(site, "prof", "instructor")
    assert text_in(prof.get(f"{NEW}?copy=neuron")) == tidy


def test_a_copy_is_in_the_instructor_s_language_and_has_the_folder_s_pictures(
    site, classroom, tmp_path
):
    folder = tmp_path / "neuron"
    folder.mkdir()
    labelled = 'y = sum(z)  # total\nmistake(y, prod(z), "Add them.")'
    (folder / "neuron.md").write_text(WITH_PICTURE.replace("y = sum(z)", labelled))
    (folder / "statement.zh-Hans.md").write_text(
        "# 神经元\n\n![网络](net.png)\n\n## Labels\n\n- `y`: 总和\n\n"
        "## Mistakes\n\n- `wrong-y`: 要相加。\n"
    )
    (folder / "net.png").write_bytes(picture())
    app = create_app(replace(site, catalogue=load_catalogue([folder])))
    prof = Visitor(app).sign_in_as(site, "prof", "instructor")
    assert prof.get(image_in(prof.get("/practice/neuron"))).data == picture()
    prof.post(*form_of(prof.get(f"{NEW}?copy=neuron", headers={"Accept-Language": "zh-CN"})))
    copy = classroom.prof.get(f"{COURSE}/exercises/my-neuron")
    assert (copy["title"], [*copy["pictures"]]) == ("神经元", ["net.png"])
    assert 'y = sum(z)  # 总和\nmistake(y, prod(z), "要相加。")' in copy["text"]


def test_macros_in_a_statement_are_shown_and_not_expanded(prof):
    text = NEURON.replace("Find", r"$\def\a{xx}\def\b{\a\a}\b$")
    assert r"<code>\def\a" in prof.post("/teach/nn/exercise-preview", {"text": text}).text


def test_the_link_to_a_picture_opens_for_its_reader_alone(app, site, classroom, ada):
    save(classroom.prof, WITH_PICTURE)
    put_picture(classroom.prof, picture())
    classroom.assign(SHARED)
    link = image_in(ada.get(SHEET))
    served = ada.get(link)
    assert (served.mimetype, served.data) == ("image/png", picture())
    assert ada.get(link, headers={"If-None-Match": served.headers["ETag"]}).status_code == 304
    assert Visitor(app).sign_in_as(site, "bob").get(link).status_code == 404
    assert Visitor(app).get(link).location.startswith("/login")
    classroom.prof.delete(f"{COURSE}/roster/ada")
    assert ada.get(link).status_code == 404


def test_an_old_attempt_is_shown_with_the_version_that_marked_it(classroom, ada):
    save(classroom.prof)
    classroom.prof.patch(OWN, {"in_practice": True})
    made = classroom.ada.post("/exercises/neuron/attempts?course=nn", {"answers": ANSWERS})
    assert "/practice/neuron?course=nn" in ada.get("/practice").text
    assert "Solved" in ada.get("/practice").text
    classroom.prof.patch(OWN, {"in_practice": False})
    secret = NEURON.replace("Find", "For the exam, find").replace("A neuron", "The exam")
    save(classroom.prof, secret, 200)
    assert "/practice/neuron" not in ada.get("/practice").text
    assert ada.get("/practice/neuron?course=nn").status_code == 404
    page = ada.get(f"/attempts/{made['id']}").text
    assert ("A neuron" in page, "exam" in page) == (True, False)
    classroom.prof.delete(OWN)
    classroom.site.clock.advance(seconds=1)
    save(classroom.prof, secret)
    for path in ("/attempts", f"/attempts/{made['id']}"):
        assert "exam" not in ada.get(path).text


TRAP = "<b class=trap>{{ 7 * 191 }}{% raw %}"
TRAPPED = f"""# Title {TRAP}

{TRAP.replace("{{ 7 * 191 }}", "")} [link](javascript:alert(1)) $\\text{{<b class=trap>}}$
![<b class=trap>"](net.png) ![](https://elsewhere.invalid/track.png)

```network
x = vary([2, 1], -9, 9)  # {TRAP}
W = [[1, 2], [3, 1]]
z = W @ x                # {TRAP}
y = sum(z)
c = choice(["{TRAP}", "b"], 0 * argmax(z))
names(z, columns=["{TRAP}", "b"])
mistake(y, prod(z), "{TRAP}")
```
"""


def test_an_instructor_s_words_stay_text_on_every_page(prof, ada, classroom):
    save(classroom.prof, TRAPPED)
    put_picture(classroom.prof, picture())
    classroom.prof.patch(OWN, {"in_practice": True})
    classroom.assign(SHARED)
    attempt = classroom.ada.submit(ANSWERS | {"y": 28})["id"]
    classroom.prof.post(f"{ASSIGNMENT}/regrades", {}, 200)
    own = ["exercises", "exercises/neuron", "attempts", f"attempts/{attempt}", "new-assignment"]
    assigned = ["assignments/hw", "assignments/hw/edit", "assignments/hw/regrades"]
    studied = [SHEET, "/courses/nn/hw", "/attempts", f"/attempts/{attempt}", "/practice"]
    pages = [
        *(prof.get(f"/teach/nn/{path}") for path in (*own, *assigned)),
        prof.post("/teach/nn/exercise-preview", {"text": TRAPPED}),
        *map(ada.get, [*studied, "/practice/neuron?course=nn&solution=1"]),
    ]
    for page in pages:
        assert page.status_code == 200, page.request.path
        assert "&lt;b class=trap&gt;" in page.text, page.request.path
        assert not re.search(r'<b class|\b1337\b|href="javascript|src="http', page.text)


def test_staff_pages_name_a_step_as_the_worksheet_does(prof, classroom):
    save(classroom.prof, NEURON.replace("y = sum(z)", "y = sum(z ** 2)\ndW = grad(y, W)"))
    classroom.assign(SHARED)
    classroom.ada.submit({"z": [4, 7], "y": 65, "dW": [[1, 2], [3, 4]]})
    assignment = "/teach/nn/assignments/hw"
    voided = prof.post(f"{assignment}/regrades", {"step": "p/dW"}).location
    prof.post(f"{assignment}/regrades", {"step": "p/dW", "restore": "1"})
    log = "/teach/nn/attempts"
    pages = (f"{assignment}/student?username=ada", f"{assignment}/regrades", log, f"{log}/1")
    for address in (*pages, voided):
        words = re.sub(r"<pre>.*?</pre>|<[^>]*>", "", prof.get(address).text, flags=re.S)
        assert "∂y/∂W" in words, address
        assert "dW" not in words, address


@pytest.mark.parametrize(
    ("last", "told"), [("sum(m)", "max(0, …) was not"), ("sum(tanh(m))", "The activation was not")]
)
def test_a_hinge_is_not_called_an_activation(ada, classroom, last, told):
    save(classroom.prof, NEURON.replace("y = sum(z)", f"m = maximum(0, z - 5)\ny = {last}"))
    classroom.assign(SHARED)
    attempt = classroom.ada.submit({"z": [4, 7], "m": [-1, 2]})
    assert attempt["steps"]["m"]["mistake"] == "skipped-activation"
    assert told in ada.get(f"/attempts/{attempt['id']}").text


def test_the_grids_number_channels_as_the_worksheet_does(prof, ada, classroom):
    classroom.assign(SHARED | {"exercise": "conv-channels"})
    for page in (prof.get("/teach/nn/assignments/hw/edit"), ada.get(SHEET)):
        assert re.findall(r">\s*X\[(.*?)\]\s*<", page.text) == ["0", "1"]
