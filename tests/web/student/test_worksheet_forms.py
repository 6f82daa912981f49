import html
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from flask import get_template_attribute

from grader.services.base.rights import OPERATOR
from grader.services.coursework.attempt_log import view_attempt
from grader.web.app import create_app
from grader.web.context import SITE
from grader.web.worksheet.answers import attempt_steps
from tests.support.school import ASSIGNMENT, TEXTBOOK
from tests.support.visitor import Visitor, hidden_fields

SHEET = "/courses/nn/hw/p"
RIGHT = {"z[0]": "1", "z[1]": "-1", "h[0]": "1", "h[1]": "0", "y[0]": "3"}
NO_RELU = RIGHT | {"h[1]": "-1", "y[0]": "2"}
DIAGNOSIS = "The activation was not applied."
on_both_databases = pytest.mark.parametrize("database_kind", ["sqlite", "postgresql"])


def send(visitor, boxes, to=SHEET, key="k"):
    return visitor.post(to, boxes | {"key": key}, follow_redirects=True)


def boxes_on(page):
    pairs = re.findall(r'<input class="box[^>]* name="(.*?)" value="(.*?)"', page.text)
    return {name: html.unescape(value) for name, value in pairs}


def attempts(classroom):
    return classroom.prof.get("/attempts")["items"]


def test_the_terms_are_stated_in_the_courses_zone(classroom, ada):
    classroom.assign(
        due="2030-01-11T23:59", closes="2030-01-13T08:00", late_penalty=0.25, max_attempts=3
    )
    page = ada.get(SHEET).text
    assert "23:59 (Asia/Shanghai)" in page
    assert "Late work loses 25%" in page
    assert "3 of 3" in page
    assert "Give 3 decimals" in page


def test_a_late_attempt_is_warned_of_and_loses_its_share(classroom, ada, clock):
    classroom.assign(due=clock.after(hours=-1), closes=clock.after(hours=1), late_penalty=0.25)
    assert "an attempt now loses 25%" in ada.get(SHEET).text
    assert "9 / 12" in send(ada, RIGHT).text


@pytest.mark.parametrize(
    ("feedback", "marks", "diagnosis"),
    [("score", False, False), ("steps", True, False), ("mistakes", True, True)],
)
def test_no_page_says_more_than_the_feedback_level(classroom, ada, feedback, marks, diagnosis):
    classroom.assign(feedback=feedback)
    sheet = send(ada, NO_RELU)
    assert boxes_on(sheet) == NO_RELU
    for page in (sheet.text, ada.get(f"/attempts/{attempts(classroom)[0]['id']}").text):
        assert "83.3%" in page
        assert bool(re.search(r"wrong\b|follow_through|✓", page)) == marks
        assert (DIAGNOSIS in page) == diagnosis


def test_unreadable_text_stays_and_costs_no_attempt(classroom, ada):
    classroom.assign()
    typed = RIGHT | {"z[1]": '"><b>one'}
    page = send(ada, typed)
    assert page.status_code == 422
    assert boxes_on(page) == typed
    assert "Entry 2:" in page.text
    assert attempts(classroom) == []


def test_answers_that_come_too_late_stay_on_the_page(classroom, ada, clock):
    classroom.assign(due=clock.after(minutes=-1))
    page = send(ada, RIGHT)
    assert (page.status_code, boxes_on(page)) == (403, RIGHT)
    assert "This assignment has closed." in page.text


def test_a_form_sent_twice_is_one_attempt_and_changed_is_another(classroom, ada):
    for boxes in (NO_RELU, NO_RELU, RIGHT):
        assert send(ada, boxes, "/practice/mlp-forward").status_code == 200
    assert [attempt["status"] for attempt in attempts(classroom)] == ["correct", "partial"]


@pytest.mark.parametrize("whole", ["[[3, -1], [-1, 2]]", "3 -1; -1 2", "3\t-1 -1\t2"])
def test_a_whole_matrix_in_the_first_box_is_spread_over_the_boxes(ada, whole):
    page = send(ada, {"z[0]": whole}, "/practice/parameter-edit")
    assert [boxes_on(page)[f"z[{cell}]"] for cell in range(4)] == ["3", "-1", "-1", "2"]
    assert "All that you gave is right." in page.text


def test_one_number_in_the_first_box_leaves_the_rest_blank(classroom, ada):
    send(ada, {"z[0]": "2/2"}, "/practice/mlp-forward")
    assert attempts(classroom)[0]["steps"]["z"]["cells"] == ["correct", "missing"]


def test_a_transposed_matrix_on_one_line_is_not_read_row_by_row(classroom, ada):
    def read(text, step="z"):
        return ada.post("/read", {"step": step, "shape": "2,2", "box": [text, "", "", ""]}).json

    assert read("z = 1 2 3 4")["cells"] == ["1", "2", "3", "4"]
    assert "may change what the numbers mean" in read("zᵀ = 1 2 3 4")["words"]
    assert read("K_T = [1 2; 3 4]", "K_T")["cells"] == ["1", "2", "3", "4"]


def test_a_voided_step_is_labelled_and_is_not_the_first_wrong_one(classroom, ada):
    classroom.assign()
    assert "Voided" not in ada.get(SHEET).text
    classroom.prof.put(f"{ASSIGNMENT}/problems/p/voided-steps/h")
    for page in (ada.get(SHEET), send(ada, NO_RELU | {"y[0]": "50"})):
        assert re.findall(r'id="name-(\w+)">(?:(?!</p>).)*Voided', page.text, re.S) == ["h"]
    assert "The first wrong step is y." in page.text


def test_the_reader_says_what_it_reads_and_stores_nothing(classroom, ada):
    reply = ada.post("/read", {"shape": "2", "box": ["［1/2，－1］", ""]})
    assert reply.json == {"words": "Read as [0.5, −1]", "cells": ["0.5", "-1"]}
    count = "9007199254740991"
    assert ada.post("/read", {"shape": "2", "box": [f"{count} 1", ""]}).json["cells"][0] == count
    assert ada.post("/read", {"shape": "", "box": "1 +"}).json["unreadable"]
    assert ada.post("/read", {"shape": "9999,9999", "box": "1"}).status_code == 422
    assert attempts(classroom) == []


@pytest.mark.parametrize(
    ("solutions", "when_spent", "when_closed"),
    [("never", False, False), ("after_close", False, True), ("when_finished", True, True)],
)
def test_the_solution_waits_for_its_rule(classroom, ada, clock, solutions, when_spent, when_closed):
    own_numbers = TEXTBOOK | {"variant": "per-student"}
    classroom.assign(own_numbers, solutions=solutions, max_attempts=1, due=clock.after(minutes=5))

    def is_shown():
        return 'id="solution"' in ada.get(f"{SHEET}?solution=1").text

    assert not is_shown()
    send(ada, RIGHT)
    assert is_shown() == when_spent
    clock.advance(minutes=6)
    assert is_shown() == when_closed


def test_no_worksheet_holds_a_value_of_its_key(classroom, ada, catalogue):
    """Values of four digits or more, which would not be on the page by chance."""
    big = {"x": [137, 211], "W1": [[31, 17], [43, 29]], "W2": [[53], [59]]}
    problems = [TEXTBOOK | {"config": big}]
    problems += [
        {"slug": p.id, "exercise": p.id, "points": 1, "variant": "default"} for p in catalogue
    ]
    classroom.assign(problems=problems)
    checked = 0
    for problem in problems:
        plugin = catalogue.find(problem["exercise"])
        posed = plugin.pose(plugin.configure("default", problem.get("config")))
        key = {abs(value) for step in posed.steps for value in step.key.ravel().tolist()}
        telling = {f"{value:.0f}" for value in key if value >= 1000 and value.is_integer()}
        telling |= {f"{value:.9f}"[:-6] for value in key if round(value, 3) != round(value, 6)}
        telling |= {f"{value:.3f}" for value in key if round(value, 2) != round(value, 3)}
        given = plugin.wording(posed).statement + str(posed.config)
        first_step = next(step.name for step in posed.asked if not step.options)
        page = send(ada, {f"{first_step}[0]": "-77"}, f"/courses/nn/hw/{problem['slug']}").text
        assert "First wrong step" in page
        assert not re.search("heat-map|picture plot", page)
        page = re.sub(r'(?<=")[\w.-]{22,}(?=")', "", page)  # tokens and digests
        assert [value for value in telling if value in page and value not in given] == []
        checked += len(telling)
    assert checked > 100


def test_a_heat_map_comes_with_right_shares_and_shows_the_students_own(ada):
    sheet = "/practice/tiny-transformer"
    assert "heat-map" not in send(ada, {"layer1.shares[0]": "1 0; 0.5 0.5"}, sheet).text
    page = send(ada, {"layer1.shares[0]": "1 0; 0.237 0.763"}, sheet).text
    assert re.findall(r'heat-map"[^>]*aria-label="(.*?)"', page) == [
        "layer1.shares: 100%, 0%; 24%, 76%"
    ]
    assert ada.get(f"{sheet}?solution=1").text.count("heat-map") == 2


def test_a_plot_has_only_the_lines_that_were_found(ada):
    boxes = {"y_relu[0]": "3 2 1 3 5", "y_linear[0]": "9 8 7 6 5"}
    assert send(ada, boxes, "/practice/relu-kink").text.count('class="series ') == 1


def test_someone_elses_attempt_is_shown_nowhere(classroom, ada):
    theirs = classroom.bob.practise({"y": 31415})["id"]
    assert ada.get(f"/attempts/{theirs}").status_code == 404
    assert "31415" not in ada.get(f"/practice/mlp-forward?attempt={theirs}").text
    prof = Visitor(classroom.app).sign_in_as(classroom.site, "prof", "instructor")
    for visitor in (ada, prof):
        assert "You have submitted nothing yet." in visitor.get("/attempts").text


def test_an_attempt_opens_without_its_plugin(classroom):
    attempt = classroom.ada.practise({"z": "1, -1", "h": [1, -1], "y": "4/2"})["id"]
    bare = replace(classroom.site, catalogue=SimpleNamespace(find=lambda exercise: None))
    page = Visitor(create_app(bare)).sign_in_as(bare, "ada").get(f"/attempts/{attempt}").text
    assert re.findall(r'<bdi class="box">(.*?)<', page) == ["1", "-1", "1", "-1", "4/2"]
    assert "Read as [2]" in page
    assert DIAGNOSIS in page


@pytest.mark.parametrize("exercise", ["parameter-edit", "next-token", "lost-information"])
def test_answers_are_kept_if_the_exercise_goes_before_they_are_sent(classroom, ada, exercise):
    classroom.assign(TEXTBOOK | {"exercise": exercise}, max_attempts=1)
    form = hidden_fields(ada.get(SHEET), f"{SHEET}#result")
    plugin = classroom.site.catalogue.find(exercise)
    for step in plugin.pose(plugin.configure()).asked:
        for cell, value in enumerate(step.key.ravel().tolist()):
            form[f"{step.name}[{cell}]"] = step.options[int(value)] if step.options else str(value)

    gone = replace(classroom.site, catalogue=SimpleNamespace(find=lambda exercise: None))
    classroom.app.extensions[SITE] = gone
    assert ada.get(SHEET).status_code == 503
    assert "Saved, but not marked yet" in send(ada, form).text
    assert send(ada, form | {"numbers:vast": "9999,9999"}).status_code == 422

    classroom.app.extensions[SITE] = classroom.site
    classroom.prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, expect=200)
    assert (len(attempts(classroom)), classroom.grade()) == (1, 12)


def test_history_gives_the_assignments_title(classroom, ada):
    classroom.assign()
    send(ada, RIGHT)
    assert "Networks · Homework" in ada.get("/attempts").text


def test_presets_and_settings_go_by_the_statements_words(ada):
    def tabs(path):
        nav = ada.get(path).text.partition('class="variants')[2].partition("</nav>")[0]
        return re.findall(r'(aria-current)?(?:="page")?>([^<>]+)</a>', nav)

    assert tabs("/practice/attention?variant=decoder") == [
        ("aria-current", "Decoder"),
        ("", "Encoder"),
        ("", "Cross-attention"),
    ]
    assert [name for _, name in tabs("/practice/relu-kink")] == ["Example 1", "Example 2"]
    page = ada.get("/practice/mlp-backprop", headers={"Accept-Language": "zh-TW"}).text
    assert "平方誤差的一半" in page
    assert "half-squared" not in page


def test_with_its_evidence_an_attempt_stands_beside_its_key(classroom):
    attempt = classroom.ada.practise({"z": [1, -1], "h": [1, -1], "y": 2})["id"]
    detail = view_attempt(classroom.site, OPERATOR, attempt)
    steps = attempt_steps(detail.attempt, evidence=detail.marks[-1].evidence)
    with classroom.app.test_request_context():
        drawn = get_template_attribute("worksheet/answers.html", "marked")(steps[-1:])
    given, key, from_own_values = re.findall(r'<bdi class="box">(.*?)<', drawn)
    assert (given, key, from_own_values) == ("2", "3", "2")


def test_an_assigned_worksheet_shows_neither_practice_nor_a_classmates_work(classroom, ada):
    classroom.assign()
    classroom.bob.submit({"y": 3})
    send(ada, RIGHT, "/practice/mlp-forward")
    assert set(boxes_on(ada.get(SHEET)).values()) == {""}


def test_home_lists_what_is_left_to_do(classroom, ada, clock):
    classroom.assign(due=clock.after(days=1))
    assert "To do" in ada.get("/").text
    send(ada, RIGHT)
    home = ada.get("/").text
    assert "To do" not in home
    assert "12 / 12" in home
    assert "/teach/" not in home


def test_staff_preview_with_the_students_feedback_and_no_grade(classroom):
    classroom.assign(feedback="steps")
    prof = Visitor(classroom.app).sign_in_as(classroom.site, "prof", "instructor")
    assert 'href="/teach/nn"' in prof.get("/").text
    page = send(prof, NO_RELU).text
    assert "This is a preview" in page
    assert "First wrong step" in page
    assert DIAGNOSIS not in page
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"variant": "second-input"}]})


@on_both_databases
def test_a_sign_in_link_lands_on_its_course_and_can_work_there(classroom):
    classroom.assign()
    link = classroom.prof.post("/courses/nn/sign-in-links", {"username": "bob"})["url"]
    bob = Visitor(classroom.app)
    assert bob.get(link, follow_redirects=True).request.path == "/courses/nn"
    assert "Full marks." in send(bob, RIGHT).text
    assert "Full marks." in send(bob, RIGHT, "/practice/mlp-forward").text
    assert len(re.findall(r'href="/attempts/\d+"', bob.get("/attempts").text)) == 2
    assert classroom.grade("bob") == 12


@on_both_databases
def test_the_catalogue_ticks_only_what_was_solved_by_oneself(classroom, ada):
    classroom.bob.practise({"z": [1, -1], "h": [1, 0], "y": 3})
    send(ada, NO_RELU, "/practice/mlp-forward")
    assert "Solved" not in ada.get("/practice").text
    send(ada, RIGHT, "/practice/mlp-forward")
    assert ada.get("/practice").text.count("Solved") == 1


def test_new_numbers_differ(ada):
    addresses = {ada.get("/practice/mlp-forward/new").location for _ in range(3)}
    assert len(addresses) > 1
    assert ada.get(addresses.pop()).status_code == 200
