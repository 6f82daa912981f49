"""The speed benchmarks still run. They check their own replies; nothing here is timed."""

import re
import subprocess
import sys

import pytest

from benchmarks.speed.__main__ import PARTS
from benchmarks.speed.bench import Bench
from benchmarks.speed.papers import NETWORK, TRANSFORMER, papers
from benchmarks.speed.releases import ROOT, checked_out
from grader.marking import mark, read_answers
from grader.plugins import load_catalogue

TINY = Bench(None, scale=0.01, rounds=1, rush_seconds=5)


@pytest.mark.skipif(sys.platform != "linux", reason="CPU time and memory are read from /proc")
@pytest.mark.parametrize("part", PARTS)
@pytest.mark.slow
def test_each_part_gives_its_figures(part):
    figures = [figure for _, figure, _ in PARTS[part](TINY)]
    assert figures
    assert all(re.match(r"\d", figure) for figure in figures)


@pytest.mark.slow
def test_a_commit_runs_from_its_own_copy_of_the_code():
    with checked_out("HEAD") as release:
        main = release.program.with_name("grader") / "cli" / "main.py"
        main.write_text("def main(): print('the copy')")
        assert subprocess.check_output([release.program], cwd=ROOT, text=True) == "the copy\n"


@pytest.mark.parametrize("exercise", [NETWORK, TRANSFORMER])
def test_three_answers_in_ten_are_wrong(exercise):
    plugin = load_catalogue().plugins[exercise]
    for paper in papers(exercise, 8):
        problem = plugin.pose(paper.config)
        scores = [mark(problem, read_answers(problem, each)).score for each in paper.answers]
        assert (len(scores), scores.count(1)) == (10, 7)
