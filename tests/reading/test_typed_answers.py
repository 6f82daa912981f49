"""The 86 answers in typed_answers.jsonl (model-labelled): each is read, or refused."""

import json
from pathlib import Path

import numpy as np
import pytest

from grader.reading import Unreadable, read_numbers

LINES = Path(__file__).with_name("typed_answers.jsonl").read_text(encoding="utf-8").splitlines()
ROWS = [json.loads(line) for line in LINES]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["kind"])
def test_labelled_answer(row):
    text, shape = row["text"], tuple(row["shape"])
    if row["kind"] == "invalid/blank":
        assert read_numbers(text, shape) == [None]
    elif row["value"] is None:
        with pytest.raises(Unreadable):
            read_numbers(text, shape)
    else:
        assert read_numbers(text, shape) == pytest.approx(list(np.ravel(row["value"])), rel=1e-15)
