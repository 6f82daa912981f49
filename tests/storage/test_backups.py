import os
import shutil
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import pytest
from alembic import command

from grader.services.base.site import open_site, shared_secret
from grader.services.lms.client import signing_key
from grader.storage.backups import restore
from grader.storage.database import Database
from grader.storage.migrations import alembic_config, is_current, migrate
from grader.web.app import create_app
from tests.support.commands import grader
from tests.support.databases import on_postgresql, on_sqlite
from tests.support.school import COURSE, RIGHT, Client, wrong_y
from tests.support.server import serving, variables_for


def run(settings, *arguments):
    return grader(*arguments, env=variables_for(settings))


def column(file, query):
    with closing(sqlite3.connect(file)) as connection, connection:
        return [value for [value] in connection.execute(query)]


@on_sqlite
def test_a_backup_made_during_submissions_restores_elsewhere_with_its_keys(site, school, tmp_path):
    ada, secret, key = (
        school.account("ada"),
        shared_secret(site.database, "secret_key"),
        signing_key(site),
    )
    earlier = ada.practise(RIGHT)
    with ThreadPoolExecutor(1) as pool:
        submitting = pool.submit(lambda: [ada.practise(wrong_y(n)) for n in range(40)])
        backup = Path(run(site.settings, "backup").stdout.strip())
        submitting.result()
    assert backup.stat().st_mode & 0o777 == 0o600
    assert list(backup.parent.iterdir()) == [backup]
    elsewhere = replace(site.settings, data_dir=tmp_path / "elsewhere")
    assert run(elsewhere, "restore", backup).exit_code == 0
    restored = open_site(elsewhere)
    assert (restored.secret_key, signing_key(restored).kid) == (secret, key.kid)
    ada = Client(create_app(restored), ada.token)
    assert ada.get("/attempts")["items"][-1] == earlier
    assert ada.practise(RIGHT)["score"] == 1
    assert restored.database.file.stat().st_mode & 0o777 == 0o600
    assert column(restored.database.file, "PRAGMA journal_mode") == ["wal"]
    restored.database.close()


@on_sqlite
@pytest.mark.slow
def test_a_restore_waits_for_the_server_to_stop_and_keeps_what_was_there(site, school, tmp_path):
    backup = tmp_path / "empty.sqlite3"
    run(site.settings, "backup", backup)
    with serving(site.settings) as server:
        # While this connection is open, the attempt is only in the write-ahead log.
        school.account("ada").practise(RIGHT)
        for arguments in (("restore", backup), ("db", "copy", f"postgresql:///x?host={tmp_path}")):
            refused = run(site.settings, *arguments)
            assert (refused.exit_code, "is in use" in refused.stderr) == (1, True)
        server.process.terminate()
        server.process.wait(30)
    crashed = replace(
        site.settings, data_dir=shutil.copytree(site.settings.data_dir, tmp_path / "c")
    )
    kept = run(crashed, "restore", backup).stdout.split()[-1]
    assert column(kept, "SELECT count(*) FROM attempts") == [1]
    assert column(crashed.data_dir / "grader.sqlite3", "SELECT count(*) FROM attempts") == [0]


@on_sqlite
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda file: file.write_text("Dear diary, " * 100), "not a database"),
        (lambda file: file.write_bytes(b""), "not a grader's database"),
        (lambda file: file.write_bytes(file.read_bytes()[:50_000]), "malformed"),
        (lambda file: column(file, "UPDATE alembic_version SET version_num = '9999'"), "newer"),
    ],
)
def test_an_unfit_backup_is_refused_and_changes_nothing(settings, tmp_path, spoil, words):
    backup, file = tmp_path / "backup", settings.data_dir / "grader.sqlite3"
    run(settings, "backup", backup)
    spoil(backup)
    before = file.read_bytes()
    refused = run(settings, "restore", backup)
    assert (refused.exit_code, words in refused.stderr) == (1, True), refused.stderr
    assert file.read_bytes() == before


@on_sqlite
def test_a_backup_overwrites_nothing_and_invents_no_database(settings, tmp_path):
    (tmp_path / "taken").write_text("mine")
    assert "exists already" in run(settings, "backup", tmp_path / "taken").stderr
    assert (tmp_path / "taken").read_text() == "mine"
    assert "no database" in run(replace(settings, data_dir=tmp_path / "typo"), "backup").stderr
    assert not (tmp_path / "typo").exists()


@on_postgresql
def test_on_postgresql_the_command_points_to_pg_dump(settings):
    assert "pg_dump" in run(settings, "backup").stderr


@on_sqlite
def test_an_upgrade_backs_up_first_and_only_once(blank_settings):
    database = Database(blank_settings)
    with database.write() as connection:
        command.upgrade(alembic_config(connection), "0001")
        connection.exec_driver_sql("INSERT INTO site_secrets VALUES ('secret_key', 'old')")
    migrate(database)
    migrate(database)
    assert is_current(database)
    [backup] = (blank_settings.data_dir / "backups").iterdir()
    assert column(backup, "SELECT version_num FROM alembic_version") == ["0001"]
    assert column(backup, "SELECT value FROM site_secrets") == ["old"]
    database.close()


@on_sqlite
def test_a_restore_by_root_gives_all_that_it_makes_to_the_folders_owner(
    site, tmp_path, monkeypatch
):
    backup, folder, given = tmp_path / "backup.sqlite3", tmp_path / "new", set()
    run(site.settings, "backup", backup)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(os, "chown", lambda path, *_, **__: given.add(path.name))
    for _ in range(2):
        assert run(replace(site.settings, data_dir=folder), "restore", backup).exit_code == 0
        assert given == {path.name for path in folder.iterdir()}


@on_sqlite
@pytest.mark.parametrize("spoil", [lambda whole: whole[:5000], lambda _: b"Dear diary, " * 100])
def test_a_damaged_database_is_named_as_such(site, tmp_path, spoil):
    backup, damaged = tmp_path / "backup.sqlite3", replace(site.settings, data_dir=tmp_path)
    run(site.settings, "backup", backup)
    (tmp_path / "grader.sqlite3").write_bytes(spoil(backup.read_bytes()))
    assert "is damaged" in run(damaged, "token", "ada").stderr


def restore_until_killed(settings, backup, step):
    """Die, as by kill -9, just before the restore's nth rename or deletion."""
    steps = count(1)

    def die(event, _arguments):
        if event in ("os.rename", "os.remove") and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(die)
    restore(settings, backup)


@on_sqlite
def test_a_restore_that_is_killed_at_any_step_leaves_one_whole_database(site, school, tmp_path):
    ada, backup = school.account("ada"), tmp_path / "backup.sqlite3"
    ada.practise(wrong_y(0))
    run(site.settings, "backup", backup)
    # While the site's connection is open, this attempt is only in the write-ahead log.
    ada.practise(wrong_y(1))

    def attempts_in(file):
        [found] = column(file, "SELECT count(*) FROM attempts")
        return found

    left = []
    for step in count(1):
        folder = shutil.copytree(site.settings.data_dir, tmp_path / f"killed-{step}")
        settings = replace(site.settings, data_dir=folder)
        child = get_context("fork").Process(
            target=restore_until_killed, args=(settings, backup, step)
        )
        child.start()
        child.join()
        left.append(attempts_in(folder / "grader.sqlite3"))
        kept = [attempts_in(file) for file in folder.glob("backups/*.sqlite3")]
        assert (left[-1], kept) in [(2, []), (2, [2]), (1, [2])]
        if child.exitcode == 0:
            break
        assert run(settings, "restore", backup).exit_code == 0
        assert attempts_in(folder / "grader.sqlite3") == 1
    assert (left[0], left[-1]) == (2, 1)


@on_sqlite
def test_the_database_that_was_there_is_kept_as_one_file(site, school, tmp_path):
    run(site.settings, "backup", tmp_path / "backup")
    school.account("ada").practise(RIGHT)
    folder = shutil.copytree(site.settings.data_dir, tmp_path / "crashed")
    run(replace(site.settings, data_dir=folder), "restore", tmp_path / "backup")
    [kept] = (folder / "backups").iterdir()
    assert column(kept, "SELECT count(*) FROM attempts") == [1]


@on_sqlite
@pytest.mark.parametrize("damaged", [b"", b"Dear diary, " * 100])
def test_a_damaged_database_is_replaced_and_kept_unread_with_its_log(site, tmp_path, damaged):
    run(site.settings, "backup", tmp_path / "backup")
    (tmp_path / "grader.sqlite3").write_bytes(damaged)
    (tmp_path / "grader.sqlite3-wal").write_bytes(b"the newest commits")
    done = run(replace(site.settings, data_dir=tmp_path), "restore", tmp_path / "backup")
    kept = done.stdout.split()[-1]
    assert Path(kept).read_bytes() == damaged
    assert Path(f"{kept}-wal").read_bytes() == b"the newest commits"
    assert column(tmp_path / "grader.sqlite3", "PRAGMA integrity_check") == ["ok"]


@on_sqlite
def test_a_feed_cursor_from_before_a_restore_skips_no_new_grade(site, classroom, clock, tmp_path):
    classroom.assign()
    run(site.settings, "backup", tmp_path / "backup")
    classroom.ada.submit(RIGHT)
    cursor = classroom.prof.get(f"{COURSE}/grade-changes")["next"]
    site.database.close()
    clock.advance(minutes=1)
    assert run(site.settings, "restore", tmp_path / "backup").exit_code == 0
    classroom.bob.submit(RIGHT)
    news = classroom.prof.get(f"{COURSE}/grade-changes", cursor=cursor)["items"]
    assert [(item["username"], item["points"]) for item in news] == [("bob", 12)]
