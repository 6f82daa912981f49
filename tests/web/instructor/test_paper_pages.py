"""The pages of an exam on paper, without JavaScript."""

import html
import json
import re

import pytest

from tests.support.databases import on_sqlite
from tests.support.forms import Form, send
from tests.support.school import ASSIGNMENT, COURSE, TEXTBOOK
from tests.support.visitor import Visitor
from tests.support.words import KEYS, WITH_WORDS

pytestmark = on_sqlite

EXAM = "/teach/nn/assignments/hw"
SECOND = TEXTBOOK | {"slug": "q"}


@pytest.fixture
def ta(app, site, classroom):
    return Visitor(app).sign_in_as(site, "ta")


@pytest.fixture
def paper(classroom):
    """The page of Ada's paper, which has two problems."""
    classroom.assign(on_paper=True, problems=[TEXTBOOK, SECOND])
    made = classroom.ta.post(f"{ASSIGNMENT}/papers", expect=200)
    return f"{EXAM}/papers/{made['items'][0]['code']}"


def entered(classroom, paper):
    """Each problem's entries of y, with who made them."""
    problems = classroom.ta.get(ASSIGNMENT + paper.removeprefix(EXAM))["problems"]
    return [[(e["submitted_by"], e["steps"]["y"]["read"]) for e in p["entries"]] for p in problems]


def pile(visitor, **order):
    page = visitor.get(visitor.post(f"{EXAM}/papers", order).location)
    return json.loads(html.unescape(re.search('data-codes="(.*?)"', page.text)[1]))


def test_a_pile_holds_a_section_the_late_students_or_spares(classroom, ta):
    classroom.assign(on_paper=True)
    classroom.prof.put(f"{COURSE}/roster/bob", {"section": "B"})
    bob, spare = pile(ta, section="B", spares="1")
    [ada] = pile(ta, who="new")
    [another] = pile(ta, who="nobody", spares="1")
    assert pile(ta) == [ada, bob]
    assert len({ada, bob, spare, another}) == 4
    for order in ({"spares": "201"}, {"spares": "many"}, {"section": "Z"}):
        assert ta.post(f"{EXAM}/papers", order).status_code == 422


def test_a_paper_has_room_for_words_and_no_key_hint_or_rubric(classroom, ta):
    classroom.assign(WITH_WORDS | {"config": {"b2": [7650]}}, on_paper=True)
    codes = pile(ta)
    text = ta.post(f"{EXAM}/print", {"code": codes}).text
    assert text.count('class="ruled"') == 2
    assert [each for each in (*KEYS, "7652", "Show a hint") if each in text] == []
    assert "7652" in ta.post(f"{EXAM}/print", {"code": codes, "key": "1"}).text
    assert KEYS[0] in ta.get(f"{EXAM}/print?named=1&key=1").text


def test_an_edit_after_printing_is_pointed_out_until_the_papers_are_printed_again(
    classroom, ta, paper
):
    added = TEXTBOOK | {"slug": "r", "title": "Added later"}
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK, SECOND, added]})
    codes = pile(ta)
    assert "Added later" not in ta.get(paper).text
    assert ta.post(f"{EXAM}/print", {"code": codes, "key": "1"}).text.count("key-line") == 4
    assert "has been edited" in ta.get(f"{EXAM}/papers").text
    assert "Added later" in ta.post(f"{EXAM}/print", {"code": codes}).text
    assert "has been edited" not in ta.get(f"{EXAM}/papers").text


def test_two_people_share_a_paper_by_problem(classroom, ta, prof, paper):
    first, second = ta.get(paper), prof.get(paper)
    saved = send(ta, paper, first, {"p/y[0]": "3"})
    assert "still on the list" in ta.get(saved.location).text
    send(prof, paper, second, {"q/y[0]": "4"})
    assert entered(classroom, paper) == [[("ta", [3])], [("prof", [4])]]


def test_a_stale_page_replaces_only_what_it_has_been_shown(classroom, ta, prof, paper):
    send(ta, paper, ta.get(paper), {"p/y[0]": "1", "q/y[0]": "1"})
    stale = ta.get(paper)
    send(prof, paper, prof.get(paper), {"p/y[0]": "2", "q/y[0]": "2"})
    refused = send(ta, paper, stale, {"p/y[0]": "3"})
    assert (refused.status_code, Form(refused).fields["p/y[0]"]) == (409, "3")
    assert "prof has entered the values" in refused.text
    assert send(ta, paper, refused, {}).status_code == 303
    before = [("prof", [2]), ("ta", [1])]
    assert entered(classroom, paper) == [[("ta", [3]), *before], before]


def test_unreadable_text_is_kept_and_blanks_count_only_on_request(classroom, ta, paper):
    refused = send(ta, paper, ta.get(paper), {"p/y[0]": "3", "q/y[0]": "3x"})
    form = Form(refused)
    assert (refused.status_code, form.invalid, form.fields["p/y[0]"]) == (422, {"q/y[0]"}, "3")
    assert entered(classroom, paper) == [[], []]
    send(ta, paper, refused, {"q/y[0]": "", "blank": ""})
    assert entered(classroom, paper) == [[("ta", [3])], [("ta", [None])]]


def test_an_absent_student_leaves_the_list_until_their_paper_turns_up(classroom, ta, paper):
    def listed(state):
        return re.findall("<bdi>(.*?)</bdi>", ta.get(f"{EXAM}/papers?state={state}").text)

    ta.post(f"{EXAM}/papers", {"username": "ada", "absent": "on"})
    assert (listed("to_enter"), listed("absent")) == (["bob"], ["ada"])
    send(ta, paper, ta.get(paper), {"blank": ""})
    assert (listed("entered"), listed("absent")) == (["ada"], [])


def test_namesakes_are_offered_and_never_guessed(classroom, ta, paper):
    for username, name in (("ada", "Li Weiming"), ("bob", "Li Wei")):
        classroom.prof.put(f"{COURSE}/roster/{username}", {"name": name})
    listed = ta.get(f"{EXAM}/find?search=li+wei")
    assert re.findall("<bdi>(Li .*?)</bdi>", listed.text) == ["Li Wei", "Li Weiming"]
    assert ta.get(f"{EXAM}/find?search=weiming").location == paper


def test_editing_a_released_exam_keeps_it_released(classroom, prof, paper):
    prof.post(f"{EXAM}/release", {"released": ""})
    edit = f"{EXAM}/edit"
    assert send(prof, edit, prof.get(edit), {"title": "Final", "save": ""}).status_code == 303
    exam = classroom.prof.get(ASSIGNMENT)
    assert (exam["title"], exam["on_paper"], exam["released"]) == ("Final", True, True)
