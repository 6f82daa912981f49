"""What a browser must fetch: static files cached by version, compression, and few requests."""

import gzip
import hashlib
import re
from pathlib import Path

import pytest
from flask import request, request_started

import grader.web
from grader.web.app import create_app
from tests.support.browser import sign_in
from tests.support.programs import need_module
from tests.support.school import ASSIGNMENT, COURSE, TEXTBOOK, Classroom

STATIC = Path(grader.web.__file__).with_name("static")
GZIP = {"Accept-Encoding": "gzip"}


def test_a_static_file_is_kept_for_good_only_under_the_address_of_its_content(app):
    client, content = app.test_client(), (STATIC / "base.css").read_bytes()
    [address] = re.findall(r'"(/static/base\.css.*?)"', client.get("/login").text)
    assert address == f"/static/base.css?v={hashlib.sha256(content).hexdigest()[:12]}"
    plain, packed = client.get(address), client.get(address, headers=GZIP)
    assert plain.data == gzip.decompress(packed.data) == content
    assert (plain.content_encoding, packed.content_encoding) == (None, "gzip")
    for reply in (plain, packed):
        assert reply.mimetype == "text/css"
        assert reply.headers["Cache-Control"] == "public, max-age=31536000, immutable"
        assert reply.headers["Vary"] == "Accept-Encoding"
        assert "Set-Cookie" not in reply.headers
    for of_another_release in ("/static/base.css?v=0123456789ab", "/static/base.css"):
        reply = client.get(of_another_release)
        assert (reply.data, reply.headers["Cache-Control"]) == (content, "no-store")
    for missing in ("/static/next.css?v=0123456789ab", "/static/../app.py"):
        reply = client.get(missing)
        assert (reply.status_code, reply.headers["Cache-Control"]) == (404, "no-store")


def test_a_page_is_compressed_unless_another_site_may_have_asked_for_it(prof):
    def fetched(site):
        return prof.get("/teach/nn", headers=GZIP, environ_overrides={"HTTP_SEC_FETCH_SITE": site})

    for site in ("same-origin", "none"):
        assert b"Networks" in gzip.decompress(fetched(site).data)
    for site in ("cross-site", "same-site", ""):
        assert b"Networks" in fetched(site).data


def test_rest_replies_are_compressed_but_keep_their_versions_and_exports_their_length(classroom):
    classroom.assign(problems=[TEXTBOOK | {"slug": f"p{number}"} for number in range(20)])
    send = classroom.prof.send
    listed = send("GET", "/exercises", headers=GZIP)
    assert gzip.decompress(listed.data) == send("GET", "/exercises").data
    versioned = send("GET", ASSIGNMENT, headers=GZIP)
    assert len(versioned.data) > 1400
    assert versioned.headers["ETag"] == send("GET", ASSIGNMENT).headers["ETag"]
    old = {"SERVER_PROTOCOL": "HTTP/1.0"}
    with send("GET", f"{COURSE}/gradebook.csv", headers=GZIP, environ_overrides=old) as export:
        assert b"ada" in export.data
        assert export.content_length == len(export.data)


@pytest.fixture
def sheet(page, live):
    Classroom(live.site, create_app(live.site)).assign()
    sign_in(page, live.site, "ada")
    return page


@pytest.fixture
def asked():
    """The requests that reach the server, which runs in this process."""
    seen = []

    def note(app):
        seen.append(f"{request.method} {request.path}")

    with request_started.connected_to(note):
        yield seen


@pytest.mark.slow
def test_a_second_visit_asks_only_for_the_worksheet_and_its_marks(sheet, asked):
    expect = need_module("playwright.sync_api").expect
    for texts in (["0", "0", "0", "0", "0"], ["1", "-1", "1.0", "0", "3"]):
        sheet.goto("about:blank")
        asked.clear()
        sheet.goto("/courses/nn/hw/p")
        sheet.locator("input.box").first.select_text()
        for text in texts:
            for key in text:
                sheet.keyboard.type(key)
                if key in "-.":
                    sheet.wait_for_timeout(450)  # longer than the script waits before it reads
            sheet.keyboard.press("Enter")
        expect(sheet.locator("#reading-y")).to_have_text(f"Read as {texts[-1]}")
        with sheet.expect_navigation():
            sheet.keyboard.press("Enter")
        sheet.wait_for_load_state("networkidle")
    expect(sheet.locator("#result")).to_contain_text("Full marks")
    assert asked == [f"{method} /courses/nn/hw/p" for method in ("GET", "POST", "GET")]


PLAIN = [
    *("0", "-0", "-0.00", "7", "10", "100", "101", "1234", "−3", "1.", "10.", ".5", "-.50"),
    *("1.234", "20.020", "0.000000001", "999999999999", "-123456.789012"),
]
NOT_PLAIN = ["007", "1234567890123", "0.0000000001", "1e3", "1,5", "1 2", "+1", "50%", "-", "１"]


@pytest.mark.slow
@pytest.mark.parametrize("locale", ["en-GB", "zh-CN"])
def test_the_browser_reads_plain_numbers_as_the_server_does(open_page, live, asked, locale):
    page = open_page(locale=locale)
    sign_in(page, live.site, "ada")
    page.goto("/practice/mlp-forward")
    # Gives one step each shape in turn, so that a row, a column and a matrix are tried too.
    readings = """async ([shape, texts]) => {
        const form = document.querySelector("form.answers");
        const step = form.querySelector(".step");
        const line = step.querySelector(".reading");
        const body = new URLSearchParams({ shape, csrf_token: form.elements.csrf_token.value });
        step.dataset.shape = shape;
        step.querySelectorAll("input.box").forEach((box) => box.remove());
        for (const value of texts) {
            line.before(Object.assign(document.createElement("input"), { className: "box", value }));
            body.append("box", value);
        }
        const shown = new Promise((done) => new MutationObserver(done).observe(line, { childList: true }));
        line.previousSibling.dispatchEvent(new Event("change", { bubbles: true }));
        await shown;
        const reply = await fetch(form.dataset.reader, { method: "POST", body });
        return [line.textContent, (await reply.json()).words];
    }"""  # noqa: E501
    plain = [("", [text]) for text in PLAIN] + [("2", [text, ""]) for text in PLAIN]
    plain += [("1", ["2"]), ("1,1", ["2"]), ("1,2", ["", "2"]), ("2,1", ["1", "2"])]
    plain += [("2,3", PLAIN[:6]), ("2,2", ["1", "", "", ""]), ("3", ["101", "", ""])]
    for cases, requests in ((plain, 1), ([("", [text]) for text in NOT_PLAIN], 2)):
        for case in cases:
            asked.clear()
            shown, the_server_s = page.evaluate(readings, case)
            assert (shown, asked.count("POST /read")) == (the_server_s, requests), case
