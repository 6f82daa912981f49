import os
import subprocess
import sys
from datetime import timedelta

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import MetaData, insert, inspect, text

from grader.errors import OperatorError
from grader.services.base.site import Site
from grader.services.people.passwords import hash_new_password
from grader.services.people.sessions import caller_of
from grader.services.people.tokens import digest_of
from grader.storage.database import Database
from grader.storage.migrations import alembic_config, is_current, migrate
from grader.storage.queue import TABLE_PREFIX
from grader.storage.tables import metadata
from grader.web.app import create_app
from tests.support.school import Client
from tests.support.server import variables_for
from tests.support.visitor import PASSWORD, Visitor


def test_the_migrations_build_exactly_the_tables_that_the_code_declares(site):
    with site.database.read() as connection:
        ours = {"include_name": lambda name, *_: not str(name).startswith(TABLE_PREFIX)}
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), metadata) == []


def test_every_constraint_has_the_name_that_the_code_gives_it(site):
    with site.database.read() as connection:
        inspector = inspect(connection)
        for name, table in metadata.tables.items():
            found = [
                *inspector.get_foreign_keys(name),
                *inspector.get_unique_constraints(name),
                *inspector.get_check_constraints(name),
            ]
            # SQLite writes a self-numbering primary key inside its column, with no name.
            declared = table.constraints - {table.primary_key}
            assert {each["name"] for each in found} == {each.name for each in declared}


def test_nodes_that_start_together_migrate_once_and_share_one_secret(blank_settings):
    code = (
        "from grader.services.base.site import open_site; from grader.settings import Settings;"
        "print(open_site(Settings.from_environment()).secret_key)"
    )
    environment = os.environ | variables_for(blank_settings)
    nodes = [
        subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    secrets = {node.communicate(timeout=60)[0].strip() for node in nodes}
    assert [node.returncode for node in nodes] == [0, 0, 0]
    assert [len(secret) for secret in secrets] == [64]


def test_a_newer_database_is_refused_and_left_alone(site):
    with site.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(OperatorError, match="newer than this version"):
        migrate(site.database)
    assert not is_current(site.database)
    with site.database.read() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


def first_release(now):
    """Eve was dropped after she issued an invitation and a token. Prof issued the other two."""
    made, earlier = {"created_at": now}, now - timedelta(hours=1)
    accounts = {"prof": "instructor", "eve": "instructor", "nn/Åsa": "student"}
    places = [("prof", 1, "instructor"), ("eve", 2, "instructor"), ("Åsa", 3, "student")]
    places += [("cy", None, "student"), ("spare", None, "instructor")]
    issued = [("prof", 1, 4, "student", now), ("eve", 2, 5, "instructor", earlier)]
    yield "courses", made | {"slug": "nn", "title": "Networks", "timezone": "UTC"}
    for name, role in accounts.items():
        yield "users", made | {"username": name, "role": role, "made_by_operator": "/" not in name}
    password_hash = hash_new_password(PASSWORD, "Åsa")
    yield "credentials", {"user_id": 3, "password_hash": password_hash, "short_name": "åsa"}
    yield "sign_ins", {"digest": digest_of("open"), "user_id": 3, "expires_at": now + timedelta(1)}
    made |= {"course_id": 1}
    for name, user_id, role in places:
        dropped = {"dropped_at": now if name == "eve" else None}
        yield "enrolments", made | dropped | {"username": name, "user_id": user_id, "role": role}
    for name, user_id, member, role, at in issued:
        token = {"digest": digest_of(name), "name": "", "scopes": '["grades"]'}
        yield "tokens", made | token | {"user_id": user_id}
        link = {"digest": digest_of(name), "kind": "join", "enrolment_id": member, "role": role}
        yield "links", link | {"expires_at": at + timedelta(days=30)}
        entry = {"actor": name, "action": "member.invited", "details": "{}", "created_at": at}
        yield "audit_entries", made | entry


def test_an_upgrade_keeps_every_way_in_whose_issuer_is_still_there(
    blank_settings, catalogue, clock
):
    database, old = Database(blank_settings), MetaData()
    with database.write() as connection:
        command.upgrade(alembic_config(connection), "0003")
        old.reflect(connection)
        for table, row in first_release(clock()):
            connection.execute(insert(old.tables[table]), row)
    migrate(database)
    site = Site(blank_settings, database, catalogue, "a secret for tests", clock)
    app = create_app(site)
    assert caller_of(site, "open").username == "nn/Åsa"
    for name in ("Åsa", "nn/Åsa", "NN/ÅSA"):
        assert Visitor(app).log_in(name).status_code == 303
    assert [Visitor(app).get(f"/join/{name}").status_code for name in ("prof", "eve")] == [200, 404]
    Client(app, "prof").get("/me")
    Client(app, "eve").get("/me", 401)
    database.close()
