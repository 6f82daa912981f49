"""Part of an upload or of an export is never taken for all of it."""

import socket
import sqlite3
from contextlib import closing
from http.client import HTTPConnection
from io import BytesIO
from urllib.parse import urlsplit

import pytest
import requests

from tests.support.commands import grader
from tests.support.databases import on_sqlite
from tests.support.nginx import documented_nginx
from tests.support.school import COURSE, RIGHT
from tests.support.server import serving, variables_for
from tests.support.visitor import Visitor

ROSTER = "".join(["username\n", *(f"s{number:03}\n" for number in range(300))]).encode()
IMPORT = f"{COURSE}/roster?drop_missing=true"
FORM = "application/x-www-form-urlencoded"
# What gunicorn tells the application of every body.
UNDER_GUNICORN = {"wsgi.input_terminated": True}


@on_sqlite
def test_a_roster_that_is_cut_off_drops_nobody(settings, classroom):
    classroom.prof.post(IMPORT, data=ROSTER, expect=200)
    before = classroom.prof.get(f"{COURSE}/roster", limit=500)
    third = ROSTER[: ROSTER.index(b"s100")]
    framings = [
        ({"Content-Length": str(len(ROSTER))}, third),
        ({"Transfer-Encoding": "chunked"}, b"%x\r\n%s\r\n" % (len(third), third)),
    ]
    with serving(settings) as server:
        for headers, sent in framings:
            with closing(HTTPConnection(urlsplit(server.url).netloc, timeout=60)) as connection:
                signed = {"Authorization": f"Bearer {classroom.prof.token}"}
                connection.request("POST", f"/api/v1{IMPORT}", sent, headers | signed)
                connection.sock.shutdown(socket.SHUT_WR)
                reply = connection.getresponse()
                assert (reply.status, b"Only part" in reply.read()) == (400, True)
    assert classroom.prof.get(f"{COURSE}/roster", limit=500) == before


@on_sqlite
@pytest.mark.parametrize("is_chunked", [False, True])
def test_part_of_a_worksheet_uses_no_attempt(site, classroom, is_chunked):
    classroom.assign()
    ada = Visitor(classroom.app).sign_in_as(site, "ada")
    body = f"csrf_token={ada.csrf_token()}&z[0]=[1,-1]&h[0]=[1,0]&y[0]=3".encode()
    if is_chunked:
        body += b"&padding=" + b"x" * 2**20
        environ = {"HTTP_TRANSFER_ENCODING": "chunked"}
    else:
        environ = {"CONTENT_LENGTH": str(len(body) + 2)}
    reply = ada.client.post(
        "/courses/nn/hw/p",
        input_stream=BytesIO(body),
        content_type=FORM,
        environ_overrides=environ | UNDER_GUNICORN,
    )
    assert reply.status_code == (413 if is_chunked else 400)
    assert classroom.prof.get("/attempts")["items"] == []


@pytest.fixture
def long_log(site, classroom):
    """More attempts than an export reads at once. Calling the result damages the oldest."""
    classroom.ada.practise(RIGHT)

    def run(statement):
        with closing(sqlite3.connect(site.database.file)) as connection, connection:
            return connection.execute(statement).fetchall()

    def copy(table, key):
        columns = [row[1] for row in run(f"PRAGMA table_info({table})")]
        values = ", ".join("n" if name in ("id", key) else name for name in columns)
        count = "WITH RECURSIVE counted(n) AS (SELECT 2 UNION SELECT n + 1 FROM counted LIMIT 999)"
        run(f"{count} INSERT INTO {table} SELECT {values} FROM {table}, counted")

    copy("attempts", "id")
    copy("marks", "attempt_id")
    return lambda: run("UPDATE attempts SET answers = '{' WHERE id = 1")


@on_sqlite
@pytest.mark.parametrize("leave_out", [(), ("proxy_http_version",)])
@pytest.mark.slow
def test_behind_nginx_an_export_that_breaks_midway_is_an_error(
    settings, classroom, long_log, tmp_path, leave_out
):
    def export():
        signed = {"Authorization": f"Bearer {classroom.ada.token}"}
        reply = requests.get(f"{url}/api/v1/attempts.jsonl", headers=signed, timeout=60)
        reply.raise_for_status()
        return reply.text.splitlines()

    with (
        serving(settings, "--threads", "1") as server,
        documented_nginx(tmp_path, server, leave_out) as url,
    ):
        assert len(export()) == 1000
        long_log()
        with pytest.raises((requests.HTTPError, requests.exceptions.ChunkedEncodingError)):
            export()


@on_sqlite
def test_an_export_command_that_breaks_midway_leaves_the_older_file(settings, long_log, tmp_path):
    file = tmp_path / "attempts.csv"
    grader("export", "attempts", "-o", file, env=variables_for(settings))
    whole = file.read_bytes()
    assert whole.count(b"\n") == 1001
    long_log()
    with pytest.raises(ValueError, match="Expecting"):
        grader("export", "attempts", "-o", file, env=variables_for(settings))
    assert file.read_bytes() == whole
