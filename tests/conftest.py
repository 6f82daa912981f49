"""Fixtures for a whole installation. A test that uses one runs on SQLite and on PostgreSQL.

To run a test on one database only, mark it `on_sqlite` or `on_postgresql` from
`tests.support.databases`.
"""

import shutil
import uuid
from dataclasses import replace

import pytest

from grader.plugins import load_catalogue
from grader.services.base.site import Site
from grader.settings import Settings
from grader.storage.database import Database
from grader.storage.migrations import migrate
from grader.web.app import create_app
from grader.web.context import SITE
from tests.support.clock import Clock
from tests.support.postgresql import Cluster
from tests.support.school import Classroom, School


def _migrated(settings):
    database = Database(settings)
    migrate(database)
    database.close()


@pytest.fixture(scope="session")
def cluster():
    with Cluster() as running:
        _migrated(Settings(database_url=running.create("migrated")))
        yield running


@pytest.fixture(scope="session")
def migrated_data_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    _migrated(Settings(data_dir=folder))
    return folder


@pytest.fixture(params=["sqlite", "postgresql"])
def database_kind(request):
    return request.param


def _settings(request, kind, tmp_path, migrated):
    settings = Settings(data_dir=tmp_path / "data")
    if kind == "sqlite":
        if migrated:
            shutil.copytree(request.getfixturevalue("migrated_data_dir"), settings.data_dir)
        return settings
    cluster, name = request.getfixturevalue("cluster"), f"test_{uuid.uuid4().hex}"
    request.addfinalizer(lambda: cluster.drop(name))
    return replace(
        settings, database_url=cluster.create(name, "migrated" if migrated else "template0")
    )


@pytest.fixture
def blank_settings(request, database_kind, tmp_path):
    """Settings for a database that has never been migrated."""
    return _settings(request, database_kind, tmp_path, migrated=False)


@pytest.fixture
def settings(request, database_kind, tmp_path):
    """Settings for an empty database: a copy of a migrated one, which is quicker than migrating."""
    return _settings(request, database_kind, tmp_path, migrated=True)


@pytest.fixture(scope="session")
def catalogue():
    return load_catalogue()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def site(settings, catalogue, clock):
    database = Database(settings)
    yield Site(settings, database, catalogue, "a secret for tests", clock)
    database.close()


@pytest.fixture(scope="session")
def application_for():
    """Building the routes takes longer than most tests, so they share one application."""
    built = []

    def lend(site):
        if not built:
            built.append(create_app(site))
        [app] = built
        app.secret_key, app.extensions[SITE] = site.secret_key, site
        return app

    return lend


@pytest.fixture
def app(site, application_for):
    """A test that changes the application itself must use `monkeypatch`, or `create_app`."""
    return application_for(site)


@pytest.fixture
def school(site, app):
    return School(site, app)


@pytest.fixture
def classroom(site, app):
    return Classroom(site, app)
