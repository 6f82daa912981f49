"""Every released schema still opens. tests/support/freezing.py says how a release adds its own."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest
from alembic.script import ScriptDirectory

from benchmarks.drills.course import opened
from grader.services.base.rights import OPERATOR
from grader.services.lms.client import signing_key
from grader.services.lms.deliveries import overview
from grader.services.lms.platforms import list_registrations
from grader.services.people.courses import list_courses
from grader.settings import Settings
from grader.storage import backups
from grader.storage.migrations import alembic_config
from grader.web.app import create_app
from tests.support.clock import Clock
from tests.support.commands import grader
from tests.support.databases import on_postgresql
from tests.support.freezing import DUMPS
from tests.support.manual import code_blocks
from tests.support.school import NO_RELU, RIGHT, Client
from tests.support.server import variables_for
from tests.support.visitor import Visitor

REVISIONS = sorted(file.stem for file in DUMPS.glob("*.sql"))
each_dump = pytest.mark.parametrize("revision", REVISIONS)


def thaw(revision, folder, *more):
    folder.mkdir()
    with closing(sqlite3.connect(folder / "grader.sqlite3")) as connection:
        connection.executescript((DUMPS / f"{revision}.sql").read_text("utf-8") + "".join(more))
    return Settings(folder)


def copy(source, target):
    return grader("db", "copy", target.database_url, env=variables_for(source))


def narrowed(now, then):
    """`now` without the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: narrowed(now[name], then[name]) for name in now if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def read_back(revision, settings):
    """Returns an attempt that it adds."""
    record = json.loads((DUMPS / f"{revision}.json").read_text())
    with opened(settings) as site:
        app = create_app(replace(site, clock=Clock()))
        root, ada = (Client(app, record["tokens"][name]) for name in ("root", "ada"))
        for path, then in record["replies"].items():
            assert narrowed(root.get(path), then) == then
        grades = root.get("/courses/nn/gradebook")["items"]
        # With y voided, z and half of h earn 3/4 of 12.
        assert {row["username"]: row["grades"]["hw"] for row in grades} == {"ada": 9, "bob": 12}
        ada.submit(NO_RELU | {"z": "［1，－1］"}, key="first", expect=200)
        for name in ("grace", "GRACE"):
            assert Visitor(app).log_in(name).status_code == 303
        assert len(list_registrations(site, OPERATOR)) == 1
        dump = (DUMPS / f"{revision}.sql").read_text("utf-8")
        assert signing_key(site).kid in dump
        assert site.secret_key in dump
        return ada.submit(RIGHT)


def test_today_s_schema_has_a_dump():
    assert ScriptDirectory.from_config(alembic_config()).get_current_head() in REVISIONS


@each_dump
def test_a_dump_has_data_in_every_table(revision):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript((DUMPS / f"{revision}.sql").read_text("utf-8"))
        tables = connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall()
        assert [
            t for [t] in tables if not connection.execute(f"SELECT 1 FROM {t}").fetchone()
        ] == []


@each_dump
def test_a_dump_opens_on_sqlite(revision, tmp_path):
    assert read_back(revision, thaw(revision, tmp_path / "old"))["score"] == 1


@pytest.mark.parametrize(
    ("named", "made", "grading", "sent"),
    [(True, False, "graded", 1), (False, True, "graded", 1), (False, False, "no_column", 0)],
)
def test_a_placed_link_keeps_its_column_and_gets_no_new_one(tmp_path, named, made, grading, sent):
    unnamed = "UPDATE lti_links SET grades = json_set(grades, '$.line_item_url', NULL);"
    unmade = "UPDATE lti_links SET column_url = NULL;"
    with opened(
        thaw("0003", tmp_path / "old", "" if named else unnamed, "" if made else unmade)
    ) as site:
        course = list_courses(site, OPERATOR)[-1].course.slug
        [link] = overview(site, OPERATOR, course).links
    assert (link.grading, link.counts["sent"]) == (grading, sent)


@each_dump
@on_postgresql
def test_a_dump_is_copied_to_postgresql_where_ids_go_on(revision, blank_settings, tmp_path):
    after_deletions = "UPDATE sqlite_sequence SET seq = 500 WHERE name = 'attempts';"
    source = thaw(revision, tmp_path / "old", after_deletions)
    assert "Copied and verified" in copy(source, blank_settings).stdout
    assert read_back(revision, blank_settings)["id"] == 501
    again = copy(source, blank_settings)
    assert (again.exit_code, "The target holds data" in again.stderr) == (1, True)


@on_postgresql
def test_a_copy_that_fails_or_differs_leaves_the_target_empty(settings, tmp_path, monkeypatch):
    unfit = thaw(REVISIONS[-1], tmp_path / "unfit", "UPDATE marks SET marking_version = 1 << 40;")
    assert "A row of marks does not fit" in copy(unfit, settings).stderr
    source, faithful = thaw(REVISIONS[-1], tmp_path / "old"), backups._copy_table

    def careless(old, new, table):
        faithful(old, new, table)
        new.exec_driver_sql("UPDATE marks SET score = score + 1e-12")

    with monkeypatch.context() as patch:
        patch.setattr(backups, "_copy_table", careless)
        assert "The copy of marks differs" in copy(source, settings).stderr
    assert copy(source, settings).exit_code == 0


@on_postgresql
def test_the_manual_s_pg_dump_and_pg_restore_keep_everything(settings, cluster, tmp_path):
    copy(thaw(REVISIONS[-1], tmp_path / "old"), settings)
    restored = replace(settings, database_url=cluster.create("restored"))
    [script] = [block for block in code_blocks("docs/backups.md", "sh") if "pg_dump" in block]
    variables = variables_for(settings) | {"EMPTY_DATABASE_URL": restored.database_url}
    variables["PATH"] = f"{cluster.binaries}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", script], env=variables, cwd=tmp_path, check=True)
    assert (tmp_path / "grader.dump").stat().st_mode & 0o077 == 0
    assert read_back(REVISIONS[-1], restored)["score"] == 1
