"""Figures that other people printed. Each line of `published.jsonl` credits its source."""

import json
from pathlib import Path

import pytest

from tests.support.marking import marked, mistakes, posed, statuses

LINES = Path(__file__).with_name("published.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("example", [json.loads(line) for line in LINES], ids=lambda e: e["source"])
def test_a_published_example_is_marked_as_it_deserves(example):
    rules = {"ask": example["ask"], "decimals": example["decimals"]}
    result = marked(
        posed(example["exercise"], config=example["config"], **rules), example["answers"]
    )
    assert statuses(result) == example["expect"]
    if "mistake" in example:
        assert list(mistakes(result).values()) == [example["mistake"]]


@pytest.mark.parametrize(
    ("preset", "total"),  # the counts that the released checkpoints are reported to hold
    [
        ("default", 596_049_920),  # Qwen3-0.6B
        ("llama-2-7b", 6_738_415_616),
        ("llama-3.1-8b", 8_030_261_248),
        ("llama-3.2-1b", 1_235_814_400),
    ],
)
def test_a_real_model_has_its_published_size(preset, total):
    problem = posed("model-size", preset, ask=["total"])
    assert problem.solution()["total"] == total
    assert marked(problem, {"total": total})["score"] == 1
    assert marked(problem, {"total": total + 1})["score"] == 0
