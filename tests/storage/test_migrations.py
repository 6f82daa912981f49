import os
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, text

from grader.errors import OperatorError
from grader.storage.migrations import is_current, migrate
from grader.storage.queue import TABLE_PREFIX
from grader.storage.tables import metadata
from tests.support.server import variables_for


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
