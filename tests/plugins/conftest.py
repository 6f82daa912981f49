import pytest

from grader.plugins import Catalogue
from grader.plugins.scaffold import write_plugin


@pytest.fixture
def plant(tmp_path):
    """Writes the starter plugin with some of its text replaced, and gives its folder."""

    def plant(*changes, name="mine"):
        working = write_plugin(name, tmp_path / "as-written", Catalogue({}, ()))
        folder = tmp_path / "plugins" / name
        folder.mkdir(parents=True)
        texts = {file.name: file.read_text() for file in working.iterdir() if file.is_file()}
        for old, new in changes:
            assert any(old in text for text in texts.values()), old
            texts = {file: text.replace(old, new) for file, text in texts.items()}
        for file, text in texts.items():
            (folder / file).write_text(text)
        return folder

    return plant
