import csv
import io
import json

from grader.services.base import paging
from tests.support.commands import grader
from tests.support.databases import on_sqlite
from tests.support.school import COURSE, NO_RELU, RIGHT, wrong_y
from tests.support.server import variables_for


def table(reply):
    assert reply.data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(reply.data.decode("utf-8-sig"))))


def test_exports_hold_what_the_log_lists_across_pages(classroom, monkeypatch):
    classroom.assign()
    for number in range(5):
        classroom.ada.submit(wrong_y(number))
    classroom.bob.submit(NO_RELU | {"y": "=2"})
    listed = classroom.ta.get("/attempts", course="nn")["items"]
    monkeypatch.setattr(paging, "MAX_LIMIT", 2)
    lines = classroom.ta.send("GET", "/attempts.jsonl?course=nn").text.splitlines()
    assert list(map(json.loads, lines)) == listed
    assert len(table(classroom.ta.send("GET", "/attempts.csv?username=ada"))) == 5
    [row] = table(classroom.ta.send("GET", "/attempts.csv?mistake=skipped-activation"))
    assert (row["username"], row["first_error"], row["status"]) == ("bob", "h", "partial")
    assert json.loads(row["answers"]) == NO_RELU | {"y": "=2"}


@on_sqlite
def test_a_student_s_export_is_their_own_and_withholds_what_the_assignment_does(classroom):
    classroom.assign(feedback="score")
    classroom.ada.submit(NO_RELU)
    classroom.bob.submit(RIGHT)
    [row] = table(classroom.ada.send("GET", "/attempts.csv"))
    assert (row["username"], row["first_error"], row["mistakes"]) == ("ada", "", "")
    assert classroom.ada.send("GET", "/attempts.jsonl").get_json(force=True)["steps"] is None


@on_sqlite
def test_a_bad_export_is_refused_before_it_streams(classroom):
    assert "status" in classroom.prof.get("/attempts.csv", 422, status="great")["errors"]
    assert "format" in classroom.prof.get(f"{COURSE}/gradebook.csv", 422, format="pdf")["errors"]
    classroom.prof.get("/attempts.jsonl", 404, course="nowhere")


@on_sqlite
def test_only_an_id_from_canvas_goes_back_to_canvas(classroom):
    export = b'Student,ID,SIS User ID,SIS Login ID,Section\n"Lovelace, Ada",4711,0071,ada,A\n'
    classroom.prof.post(f"{COURSE}/roster", expect=200, data=export)
    classroom.prof.put(f"{COURSE}/roster/bob", {"lms_id": "5"})
    classroom.prof.post(f"{COURSE}/roster", expect=200, data=b"Username,LMS ID\nbob,5\n")
    rows = table(classroom.prof.send("GET", f"{COURSE}/gradebook.csv?format=canvas"))
    assert {row["SIS Login ID"]: row["ID"] for row in rows[1:]} == {"ada": "4711", "bob": ""}


@on_sqlite
def test_commands_write_the_same_files_and_spare_an_old_one_when_refused(classroom, tmp_path):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    env, file = variables_for(classroom.site.settings), tmp_path / "grades.csv"
    grader("export", "gradebook", "nn", "--format", "moodle", "-o", file, env=env)
    assert grader("export", "gradebook", "nowhere", "-o", file, env=env).exit_code == 2
    served = classroom.prof.send("GET", f"{COURSE}/gradebook.csv?format=moodle")
    assert file.read_bytes() == served.data
    printed = grader("export", "attempts", "--since", "2030-01-10T11:00", env=env)
    assert printed.stdout_bytes == classroom.prof.send("GET", "/attempts.csv").data
