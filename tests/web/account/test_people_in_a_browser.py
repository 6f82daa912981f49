"""An instructor's and an administrator's work on people, from page to page."""

import pytest

from grader.web.app import create_app
from tests.support.browser import assert_accessible, assert_fits_phone, sign_in
from tests.support.school import RIGHT, Classroom

pytestmark = pytest.mark.slow


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def check(page, *texts):
    shown = page.inner_text("main")
    assert [text for text in texts if text not in shown] == []
    assert_accessible(page)
    assert_fits_phone(page)


def test_columns_are_chosen_and_members_are_merged_detached_disabled_and_erased(live, page):
    room = Classroom(live.site, create_app(live.site))
    room.assign()
    room.invited("1001", name="Cy Diaz", email="cy@example.edu").submit(RIGHT)
    sign_in(page, live.site, "root", "admin")

    page.goto("/teach/nn/roster/upload")
    text = "Numero,Nimi,Status\n0071,Ada L,Enrolled\n0072,Bo Chen,Withdrawn"
    page.set_input_files(
        "#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )
    press(page, "Preview the changes")
    page.get_by_label("Numero").select_option(label="Student number")
    page.get_by_label("Nimi").select_option(label="Name")
    press(page, "Update the preview")
    check(page, "How the file is read", "Ada L", "Bo Chen (Withdrawn)")
    press(page, "Import this roster")

    page.goto("/teach/nn/roster/member?username=ada")
    press(page, "Merge two members", "link")
    page.select_option("#merge", "0071")
    press(page, "Preview the changes")
    check(page, "A merge cannot be undone", "Ada L")
    press(page, "Merge them")

    page.goto("/teach/nn/roster/member?username=1001")
    press(page, "Detach the account", "link")
    check(page, "Attempts to set aside: 1", "nn/1001")
    press(page, "Detach the account")
    press(page, "See the attempts that were set aside", "link")
    assert "set-aside-" in page.inner_text("tbody")

    page.goto("/people")
    check(page, "cy@example.edu")
    press(page, "Ada L", "link")
    check(page, "This will stop working", "0071")
    press(page, "Disable the account")
    room.ada.get("/me", 401)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as JSON").click()
    assert '"Ada L"' in download.value.path().read_text()
    press(page, "Erase this person", "link")
    for typed, told in (("bob", "not the same username"), ("ada", "Erased ada")):
        page.fill("#confirmation", typed)
        press(page, "Erase for good")
        check(page, told)
    assert "Ada L" not in page.inner_text("tbody")
