"""Models that earlier releases saved must open, and score as they did."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

maker = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("make_saved.py"))))


@pytest.mark.parametrize("case", maker.cases())
def test_a_saved_model_scores_as_it_did(case):
    folder = maker.SAVED / case
    assert folder.exists(), "run tests/store/make_saved.py"
    scores = maker.rescored(folder, maker.cases()[case][1])
    assert_frame_equal(scores, pl.read_csv(folder / "expected.csv", schema=scores.schema), abs_tol=1e-4)
