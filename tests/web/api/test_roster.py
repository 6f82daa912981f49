import io

from click.testing import CliRunner
from sqlalchemy import insert

from grader.cli.main import main
from grader.storage.tables import users
from tests.support.databases import on_sqlite
from tests.support.school import COURSE, PROBLEM, RIGHT
from tests.support.server import variables_for

ROSTER = f"{COURSE}/roster"
FILE = "学号,姓名\n0071,张三\n0072,李四\n".encode("gb18030")


def upload(classroom, data, expect=200, **query):
    return classroom.prof.post(ROSTER, expect=expect, data=data, query_string=query)


def members(classroom, **query):
    return {member["username"]: member for member in classroom.prof.get(ROSTER, **query)["items"]}


def test_an_import_can_be_previewed_and_repeated(classroom):
    before = members(classroom)
    preview = upload(classroom, FILE, dry_run="true")
    assert members(classroom) == before
    assert upload(classroom, FILE) == preview | {"dry_run": False}
    assert preview["counts"] == {"added": 2, "changed": 0, "unchanged": 0, "dropped": 0}
    after = members(classroom)
    assert (after["0071"]["name"], after["0071"]["role"]) == ("张三", "student")
    assert upload(classroom, FILE)["counts"]["unchanged"] == 2
    assert members(classroom) == after


@on_sqlite
def test_a_file_that_gains_or_loses_an_email_column_lists_the_same_people(classroom):
    upload(classroom, "学号,姓名\n0071,张三\n".encode())
    with_emails = "学号,姓名,邮箱\n0071,张三,z@example.edu\n0072,李四,l@example.edu\n".encode()
    assert upload(classroom, with_emails)["counts"]["added"] == 1
    assert members(classroom)["0071"]["email"] == "z@example.edu"
    assert upload(classroom, FILE)["counts"]["unchanged"] == 2


@on_sqlite
def test_a_file_may_come_as_a_form_or_under_any_content_type(classroom):
    form = upload(classroom, {"file": (io.BytesIO(FILE), "class.csv")}, dry_run="true")
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
    plain = classroom.prof.post(ROSTER, expect=200, data=FILE, headers=as_curl_sends)
    assert form["counts"]["added"] == plain["counts"]["added"] == 2


def test_a_file_with_one_bad_row_changes_nothing_and_names_the_row(classroom):
    before = members(classroom)
    refused = upload(classroom, f"username,name\ncy,Cy\ndi,{'D' * 201}\n".encode(), 422)
    assert "Row 3" in refused["errors"]["name"]
    upload(classroom, b"", 422)
    assert members(classroom) == before


def test_a_file_keeps_the_roles_and_details_that_it_does_not_give(classroom):
    classroom.prof.put(f"{ROSTER}/ada", {"email": "ada@example.edu"})
    done = upload(classroom, b"username,name\nada,Ada L\nprof,Prof P\n", drop_missing="true")
    assert done["counts"] == {"added": 0, "changed": 2, "unchanged": 0, "dropped": 1}
    now = members(classroom)
    assert {name: now[name]["role"] for name in now} == {
        "prof": "instructor",
        "ta": "ta",
        "ada": "student",
    }
    assert (now["ada"]["name"], now["ada"]["email"]) == ("Ada L", "ada@example.edu")
    assert list(members(classroom, dropped="true")) == ["bob"]


def test_an_lms_id_finds_its_member_after_a_change_of_login(classroom):
    prof = classroom.prof
    prof.put(f"{ROSTER}/ada", {"lms_id": "17"})
    assert prof.put(f"{ROSTER}/lovelace", {"lms_id": "17", "name": "Ada"})["username"] == "ada"
    assert "lms_id" in prof.put(f"{ROSTER}/bob", {"lms_id": "17"}, expect=422)["errors"]


def test_a_dropped_student_loses_the_course_but_not_their_work(classroom):
    classroom.assign()
    attempt = classroom.ada.submit(RIGHT)
    classroom.prof.delete(f"{ROSTER}/ada")
    classroom.ada.get(PROBLEM, expect=404)
    assert classroom.ada.get("/attempts")["items"] == [attempt]
    assert [row["username"] for row in classroom.prof.get(f"{COURSE}/gradebook")["items"]] == [
        "bob"
    ]
    classroom.prof.put(f"{ROSTER}/ada", {})
    assert classroom.grade() == 12


def test_a_course_keeps_an_instructor(classroom):
    classroom.prof.delete(f"{ROSTER}/prof", expect=409)
    classroom.prof.put(f"{ROSTER}/prof", {"role": "ta"}, expect=409)
    classroom.member("heir", "instructor")
    classroom.prof.put(f"{ROSTER}/prof", {"role": "ta"})
    classroom.prof.put(f"{ROSTER}/prof", {"role": "instructor"}, expect=403)


def test_a_row_joins_only_an_account_that_the_operator_made(classroom, site, clock):
    with site.database.write() as connection:
        self_named = {"username": "0071", "role": "student", "made_by_operator": False}
        connection.execute(insert(users).values(created_at=clock()), self_named)
    upload(classroom, FILE)
    namesake, made_later = classroom.account("0071"), classroom.account("0072")
    namesake.get(COURSE, expect=404)
    assert made_later.get(COURSE)["role"] == "student"
    assert [members(classroom)[name]["joined"] for name in ("0071", "0072")] == [False, True]


@on_sqlite
def test_the_command_imports_a_file(classroom, settings, tmp_path):
    (tmp_path / "class.csv").write_bytes(FILE)

    def grader(course, *options):
        arguments = ["roster", course, str(tmp_path / "class.csv"), *options]
        return CliRunner().invoke(main, arguments, env=variables_for(settings))

    assert "nothing saved: 2 added" in grader("nn", "--dry-run").stdout
    chosen = grader("nn", "--dry-run", "--encoding", "gbk", "--column", "姓名=ignore").stdout
    assert "encoding: gbk\ncolumns: 学号=student_number\nignored_columns: 姓名\n" in chosen
    assert "added\t0071\tstudent\t张三" in grader("nn").stdout
    assert "0072" in members(classroom)
    missing = grader("no-such")
    assert (missing.exit_code, "no-such" in missing.stderr) == (2, True)
