import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import bindparam, delete, exc, insert, select, text

from grader.errors import OperatorError
from grader.settings import Settings
from grader.storage.database import Database, database_url
from grader.storage.statements import Prebuilt
from grader.storage.tables import courses, rate_windows, tokens, users
from grader.web.app import create_app
from tests.support.clock import START
from tests.support.databases import on_postgresql, on_sqlite
from tests.support.programs import need_module
from tests.support.school import Client, wrong_y

ADA = {"username": "ada", "role": "student", "made_by_operator": True, "created_at": START}


def test_a_failed_transaction_leaves_nothing(site):
    def fail_halfway():
        with site.database.write() as connection:
            connection.execute(insert(users), ADA)
            connection.execute(insert(users), ADA)

    with pytest.raises(exc.IntegrityError):
        fail_halfway()
    with site.database.read() as connection:
        assert connection.execute(select(users)).all() == []


def test_writers_that_read_first_wait_for_each_other(site):
    def add_one(_):
        with site.database.write() as connection:
            used = connection.scalar(select(rate_windows.c.used).with_for_update())
            connection.execute(rate_windows.update().values(used=used + 1))

    with site.database.write() as connection:
        connection.execute(insert(rate_windows), {"key": "k", "ends_at": START, "used": 0})
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(64)))
    with site.database.read() as connection:
        assert connection.scalar(select(rate_windows.c.used)) == 64


def test_times_json_and_booleans_come_back_alike_from_both_kinds_of_statement(site):
    in_shanghai = datetime(2030, 1, 10, 20, 0, 0, 1, tzinfo=timezone(timedelta(hours=8)))
    scopes = {"z": [0.1, 10**30], "a": "归一化"}
    query = select(users.c.made_by_operator, *tokens.c["created_at", "scopes"]).join_from(
        users, tokens
    )
    query = query.where(tokens.c.digest == bindparam("digest"))
    with site.database.write() as connection:
        user = Prebuilt(insert(users).returning(users.c.id)).first(connection, **ADA)
        token = {"digest": "d", "name": "", "scopes": scopes, "created_at": in_shanghai}
        Prebuilt(insert(tokens).inline()).all(connection, user_id=user.id, **token)
        rows = [
            connection.execute(query, {"digest": "d"}).one(),
            Prebuilt(query).first(connection, digest="d"),
        ]
    for row in rows:
        assert row.made_by_operator is True
        assert (row.created_at, row.created_at.tzinfo) == (in_shanghai, UTC)
        assert list(row.scopes.items()) == list(scopes.items())


def test_an_id_is_never_given_out_again(site):
    new = insert(courses).values(slug="c", title="C", timezone="UTC", created_at=START)
    with site.database.write() as connection:
        first = connection.scalar(new.returning(courses.c.id))
        connection.execute(delete(courses))
        assert connection.scalar(new.returning(courses.c.id)) > first


@on_sqlite
def test_sqlite_flushes_every_commit_enforces_references_and_is_private(site):
    with site.database.read() as connection:
        names = ("journal_mode", "synchronous", "foreign_keys")
        assert [connection.scalar(text(f"PRAGMA {name}")) for name in names] == ["wal", 2, 1]
    assert site.database.file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_plain_postgresql_addresses_get_the_driver(scheme):
    url = database_url(Settings(database_url=f"{scheme}://me:secret@db/grader"))
    assert (url.drivername, url.password) == ("postgresql+psycopg", "secret")


@pytest.mark.parametrize("url", ["nonsense", "mysql://me:secret@db/x", "sqlite://"])
def test_an_unusable_address_is_explained_without_its_password(url):
    with pytest.raises(OperatorError, match="GRADER_DATABASE_URL") as refusal:
        Database(Settings(database_url=url))
    assert "secret" not in str(refusal.value)


def test_a_data_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OperatorError, match="GRADER_DATA_DIR"):
        Database(Settings(data_dir=tmp_path / "file" / "data"))


def test_an_old_sqlite_is_named_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(OperatorError, match=r"SQLite 3\.34\.1, .* 3\.35 or later"):
        Database(Settings(data_dir=tmp_path))
    assert not any(tmp_path.iterdir())
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 35, 0))
    assert Database(Settings(data_dir=tmp_path)).file.exists()


def test_an_unknown_option_in_the_address_is_named(tmp_path):
    need_module("psycopg")
    database = Database(Settings(database_url=f"postgresql:///grader?host={tmp_path}&sslmod=x"))
    with pytest.raises(OperatorError, match="sslmod"), database.read():
        pass


def set_default(site, name, value):
    with site.database.write() as connection:
        database = connection.scalar(text("SELECT current_database()"))
        connection.execute(text(f"ALTER DATABASE {database} SET {name} = '{value}'"))
    site.database.close()


@on_postgresql
@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_the_attempt_limit_holds_whatever_the_default_isolation(site, classroom, level):
    classroom.assign(max_attempts=2)
    classroom.ada.submit(wrong_y(99))
    set_default(site, "default_transaction_isolation", level)
    unlimited = replace(site, settings=replace(site.settings, rate_limit=0))
    ada = Client(create_app(unlimited), classroom.ada.token)
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda number: ada.submit(wrong_y(number), expect=None), range(8))
        assert sorted(reply.status_code for reply in replies) == [201] + [409] * 7


@on_postgresql
@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_a_commit_waits_for_the_disk_whatever_the_default(site, default, used):
    set_default(site, "synchronous_commit", default)
    with site.database.write() as connection:
        assert connection.scalar(text("SHOW synchronous_commit")) == used


@on_postgresql
def test_a_statement_that_is_only_slow_is_left_to_finish(site):
    with site.database.read() as connection:
        assert connection.scalar(text("SELECT 7 FROM pg_sleep(4.5)")) == 7
