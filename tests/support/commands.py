"""Runs `grader` in this process."""

from click.testing import CliRunner

from grader.cli.main import main


def grader(*args, input=None, env=None):
    return CliRunner().invoke(main, list(map(str, args)), input, env, catch_exceptions=False)
