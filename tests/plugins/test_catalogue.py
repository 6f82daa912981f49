import ast
import json
import os
from pathlib import Path

import pytest

import grader as package
from grader.plugins import LANGUAGES, load_catalogue
from tests.support.commands import grader


def test_a_broken_plugin_is_reported_and_disables_only_itself(plant, tmp_path):
    plant(name="sound")
    broken = plant(("from grader.engine", "from nowhere"), name="broken")
    folders = os.pathsep.join([str(broken.parent), str(tmp_path / "absent")])
    listed = grader("exercises", "--json", env={"GRADER_EXERCISE_PATH": folders})
    ids = {exercise["id"] for exercise in json.loads(listed.stdout)}
    assert {"sound", "mlp-forward"} <= ids
    assert "broken" not in ids
    assert f"{broken}/exercise.py:3" in listed.stderr
    assert "absent" in listed.stderr
    assert listed.exit_code == 0


def test_a_duplicate_id_does_not_displace_the_first(plant):
    catalogue = load_catalogue([plant(('id="mine"', 'id="mlp-forward"'))])
    assert catalogue.find("mlp-forward").folder.name == "mlp_forward"
    assert len(catalogue.faults) == 1


def test_a_site_keeps_an_id_that_a_later_release_bundles(plant):
    folder = plant(('id="mine"', 'id="lora"'))
    catalogue = load_catalogue([folder])
    assert (catalogue.find("lora").source.parent, catalogue.faults) == (folder, ())


def test_a_plugin_may_be_written_in_one_language(plant):
    folder = plant(("One layer of neurons", "一层神经元"))
    (folder / "statement.en.md").rename(folder / "statement.zh-Hans.md")
    plugin = load_catalogue([folder]).find("mine")
    assert {plugin.title(language) for language in LANGUAGES} == {"一层神经元"}
    assert grader("check", folder).exit_code == 0


def test_the_bundled_plugins_load_in_every_language_and_begin_with_one_network():
    catalogue = load_catalogue()
    assert catalogue.faults == ()
    assert next(iter(catalogue)).id == "mlp-forward"
    assert all(set(plugin.statements) == set(LANGUAGES) for plugin in catalogue)


def test_nothing_in_the_package_names_an_exercise():
    ids = {plugin.id for plugin in load_catalogue() if "-" in plugin.id}
    for source in Path(package.__file__).parent.rglob("*.py"):
        constants = (
            n.value for n in ast.walk(ast.parse(source.read_bytes())) if isinstance(n, ast.Constant)
        )
        assert not ids.intersection(constants), source


@pytest.mark.parametrize("plugin", list(load_catalogue()), ids=lambda plugin: plugin.id)
def test_a_bundled_plugin_imports_only_what_any_author_may(plugin):
    for source in plugin.folder.glob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                assert [alias.name for alias in node.names] == ["numpy"]
            elif isinstance(node, ast.ImportFrom) and not node.level:
                assert node.module in ("grader.sdk", "grader.engine")
