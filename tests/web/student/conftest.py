import pytest

from tests.support.visitor import Visitor


@pytest.fixture
def database_kind():
    """One is enough for what a page shows."""
    return "sqlite"


@pytest.fixture
def ada(classroom):
    return Visitor(classroom.app).sign_in_as(classroom.site, "ada")
