"""A test that lacks a program or package skips on a laptop, and fails in CI."""

import importlib
import os
import shutil

import pytest


def lacking(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def need_program(name):
    return shutil.which(name) or lacking(f"{name} is not on PATH")


def need_module(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        return lacking(f"{name} is not installed; `make peers` installs it")
