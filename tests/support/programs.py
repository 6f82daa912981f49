"""A test that lacks a program or package skips on a laptop, and fails in CI."""

import importlib
import os
import shutil
from types import ModuleType
from typing import NoReturn

import pytest


def lacking(reason: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def need_program(name: str) -> str:
    return (
        shutil.which(name)
        or shutil.which(name, path="/usr/sbin")
        or lacking(f"{name} is not on PATH")
    )


def need_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        lacking(f"{name} is not installed; `make peers` installs it")
