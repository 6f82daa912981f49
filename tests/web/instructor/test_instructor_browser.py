"""An instructor in real Chromium. Each page on the way is checked by axe and at a phone's width."""

import csv
import io

import pytest

from grader.web.app import create_app
from tests.support.browser import assert_accessible, assert_fits_phone, sign_in
from tests.support.school import NO_RELU, RIGHT, School

pytestmark = pytest.mark.usefixtures("real_server")

ROSTER = "学号,姓名\n0071,王小明\n0072,李华\n0073,张伟\n".encode("gb18030")


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def follow(page, name):
    press(page, name, "link")


def check(page, *texts):
    shown = page.inner_text("main")
    assert [text for text in texts if text not in shown] == []
    assert_accessible(page)
    assert_fits_phone(page)


def downloaded(page, name, role="link"):
    with page.expect_download() as download:
        page.get_by_role(role, name=name, exact=True).click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))


def make_course_and_roster(page):
    follow(page, "Create a course")
    assert page.input_value("#timezone") == "Asia/Shanghai"
    check(page)
    page.fill("#title", "NN")
    press(page, "Create the course")
    follow(page, "Upload a roster")
    check(page)
    page.set_input_files("#file", {"name": "名单.csv", "mimeType": "text/csv", "buffer": ROSTER})
    press(page, "Preview the changes")
    check(page, "王小明", "Nothing has changed yet")
    press(page, "Import this roster")
    check(page, "3 added")
    page.once("dialog", lambda dialog: dialog.accept())
    links = downloaded(page, "Download invitation links", "button")
    assert [row["username"] for row in links] == ["0071", "0072", "0073"]
    press(page, "Invitation link")
    check(page, "Send this link to 0071")


def build_assignment(page):
    follow(page, "Assignments")
    follow(page, "New assignment")
    page.fill("#title", "HW")
    page.select_option("#exercise", "mlp-forward")
    press(page, "Add and adjust")
    page.get_by_label("Numbers", exact=True).select_option("default")
    page.get_by_label("Short name", exact=True).fill("p")
    page.get_by_label("Points", exact=True).fill("twelve")
    press(page, "Save the assignment")
    check(page, "Give a number")
    page.get_by_label("Points", exact=True).fill("12")
    with page.expect_navigation():
        page.press("#title", "Enter")
    check(page, "The assignment is saved.", "are public")
    follow(page, "Preview as a student")
    assert "/courses/nn/hw" in page.url


def correct_the_marks(page):
    follow(page, "Edit")
    page.get_by_text("Steps and precision").click()
    page.get_by_label("Weight of h").fill("4")
    press(page, "Save the assignment")
    follow(page, "Regrade")
    check(page)
    press(page, "Preview who moves")
    check(page, "王小明", "−2")  # from 5/6 of 12 points to 4/6
    press(page, "Apply the regrade")
    follow(page, "Students")
    check(page)
    follow(page, "张伟")
    press(page, "Excuse this student")
    check(page, "Excused")


@pytest.mark.slow
def test_from_roster_to_export(open_page, live):
    page = open_page(timezone_id="Asia/Shanghai")
    sign_in(page, live.site, "prof", "instructor")
    make_course_and_roster(page)
    build_assignment(page)
    school = School(live.site, create_app(live.site))
    school.account("0071").submit(NO_RELU)
    school.account("0072").submit(RIGHT)

    page.goto("/teach/nn/assignments/hw")
    assert page.text_content("main h2").startswith("Step h: hidden layer")
    check(page, "1 of 2 students", "The activation was not applied.", "张伟")
    follow(page, "See these attempts")
    check(page, "王小明", "The activation was not applied.")
    with page.expect_navigation():
        page.click("tbody a")
    check(page, "83.3%", "±0.001", "Follows from the student's earlier slip")
    follow(page, "HW")
    correct_the_marks(page)

    follow(page, "NN")
    follow(page, "Gradebook")
    check(page, "Excused")
    grades = {row["Name"]: row["HW"] for row in downloaded(page, "CSV")}
    assert grades == {"王小明": "8", "李华": "12", "张伟": "EX"}
    for path in ("audit-log", "tokens", "settings", "roster/member?username=0071"):
        page.goto(f"/teach/nn/{path}")
        check(page)


@pytest.mark.slow
def test_a_new_administrator_loads_the_demo_with_one_click(open_page, live):
    page = open_page(locale="zh-TW", color_scheme="dark")
    sign_in(page, live.site, "root", "admin")
    press(page, "載入示範課程")
    # Polling is cut off meanwhile, so that the page does not reload under axe. It must recover.
    page.route("**/teach/demo", lambda route: route.abort())
    check(page, "模擬學生正在作答")
    page.unroute("**/teach/demo")
    page.locator("[data-progress]").wait_for(state="detached", timeout=120_000)
    with page.expect_navigation():
        page.click("a.summary-card")
    check(page, "該重教什麼", "第 1 週：", "模擬學生 ", "/ 300")
    page.goto("/people?search=sim-001")
    page.click("tbody th a")
    page.click("a.danger")
    check(page, "永久清除")
