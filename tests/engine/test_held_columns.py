"""A Parquet file that is a few times too large for memory is read a group of columns at a time."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import riskcut as rc
from riskcut.data.files.columnar import Columnar

ROWS, COLUMNS = 4_000, 60


@pytest.fixture
def table(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    risk = rng.normal(size=ROWS)
    columns = {f"x{n}": risk + 2 * rng.normal(size=ROWS) for n in range(COLUMNS)}
    text = {
        "kind": rng.choice(["rent", "own", "other"], ROWS),
        "rate": [f"{value:.1f}%" for value in 50 + 5 * risk],
        "month": rng.integers(1, 4, ROWS),
    }
    frame = pl.DataFrame({**columns, **text, "bad": risk + rng.logistic(size=ROWS) > 2})
    frame.write_parquet(tmp_path / "wide.parquet")
    monkeypatch.setenv("RISKCUT_TABLE_MB", "1")
    return frame


def test_the_result_is_that_of_memory(table, tmp_path):
    on_file, in_memory = (
        rc.screen(data, "bad", holdout=0.3, period="month")
        for data in (tmp_path / "wide.parquet", table)
    )
    assert_frame_equal(on_file.variables, in_memory.variables)
    assert_frame_equal(on_file.bins.holdout, in_memory.bins.holdout)
    assert_frame_equal(on_file.bins.stability, in_memory.bins.stability)


def test_binning_reads_each_column_of_numbers_once(table, tmp_path, monkeypatch):
    read, whole = Counter(), Columnar.whole
    monkeypatch.setattr(Columnar, "pieces", None)
    monkeypatch.setattr(Columnar, "whole", lambda self, c: read.update(c) or whole(self, c))
    rc.fit_bins(tmp_path / "wide.parquet", "bad")
    assert {read[f"x{n}"] for n in range(COLUMNS)} == {1}
