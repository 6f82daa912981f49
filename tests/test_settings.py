import os
from pathlib import Path

import pytest

from grader.errors import OperatorError
from grader.settings import Settings


def test_nothing_needs_to_be_set():
    settings = Settings.from_environment({"GRADER_DATABASE_URL": " "})
    assert settings == Settings(data_dir=Path.cwd() / "data", rate_limit=120)


def test_every_variable_is_read_and_no_secret_is_shown():
    settings = Settings.from_environment(
        {
            "GRADER_DATA_DIR": "/srv/grader",
            "GRADER_DATABASE_URL": "postgres://me:hush@db/grader",
            "GRADER_SECRET_KEY": "hush",
            "GRADER_EXERCISE_PATH": os.pathsep.join(["/a", "", "/b"]),
            "GRADER_PUBLIC_URL": "https://grader.example.edu/",
            "GRADER_RATE_LIMIT": "0",
        }
    )
    assert settings == Settings(
        data_dir=Path("/srv/grader"),
        database_url="postgres://me:hush@db/grader",
        secret_key="hush",
        exercise_path=(Path("/a"), Path("/b")),
        public_url="https://grader.example.edu",
        rate_limit=0,
    )
    assert "hush" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GRADER_RATE_LIMIT", "many"),
        ("GRADER_RATE_LIMIT", "-1"),
        ("GRADER_PUBLIC_URL", "grader.example.edu"),
        ("GRADER_PUBLIC_URL", "http://host:port"),
    ],
)
def test_a_bad_value_names_its_variable(name, value):
    with pytest.raises(OperatorError, match=name):
        Settings.from_environment({name: value})
