"""The browser's fixtures, and what keeps the tests of the pages quick."""

import shutil
import threading

import pytest
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from werkzeug.serving import make_server

from grader.services.base.site import Site, system_clock
from grader.settings import Settings
from grader.storage.database import Database
from grader.web.app import create_app
from tests.support.browser import Live, chromium, open_page, page
from tests.support.browser import live as real_server
from tests.support.visitor import Visitor

__all__ = ["chromium", "open_page", "page", "real_server"]


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture(autouse=True)
def templates_compiled_once(monkeypatch, compiled_templates):
    """A test with an application of its own would otherwise compile them all again."""
    create = Flask.create_jinja_environment

    def with_cache(app):
        environment = create(app)
        environment.bytecode_cache = compiled_templates
        return environment

    monkeypatch.setattr(Flask, "create_jinja_environment", with_cache)


@pytest.fixture
def threaded_server(tmp_path, migrated_data_dir, catalogue):
    settings = Settings(data_dir=shutil.copytree(migrated_data_dir, tmp_path / "threaded"))
    site = Site(settings, Database(settings), catalogue, "a secret for tests", system_clock)
    server = make_server("127.0.0.1", 0, create_app(site), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield Live(f"http://127.0.0.1:{server.port}", site)
    server.shutdown()
    site.database.close()


@pytest.fixture
def live(request):
    """`grader serve` takes seconds to start, so only a test that uses `real_server` gets it."""
    is_real = "real_server" in request.fixturenames
    return request.getfixturevalue("real_server" if is_real else "threaded_server")


@pytest.fixture
def prof(app, site, classroom):
    return Visitor(app).sign_in_as(site, "prof", "instructor")
