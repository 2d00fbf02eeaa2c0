"""Count tables depend on the values alone, and agree with a plain count."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.internals import ColumnPlan, MemoryEngine, Sample, Special, count_tables, spell

ROWS = 30_000
PLAN = ColumnPlan(max_cells=1024, trusted=True)
SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "narrow": lambda rng, n: rng.normal(600, 0.5, n),
    "amounts": lambda rng, n: rng.lognormal(9, 1.5, n).round(2),
    "whole": lambda rng, n: rng.lognormal(9, 1, n).astype(int),
    "counts": lambda rng, n: rng.poisson(3, n),
    "tiny": lambda rng, n: rng.normal(size=n) * 1e-12,
    "huge": lambda rng, n: rng.lognormal(60, 10, n),
    "offset": lambda rng, n: 1e9 + 0.001 * rng.integers(5_000, size=n),
    "few_offset": lambda rng, n: 1e9 + 0.001 * rng.integers(900, size=n),
    "big_ints": lambda rng, n: 2**60 + rng.integers(50, size=n),
    "many_big_ints": lambda rng, n: rng.integers(-(2**62), 2**62, size=n),
    "zeros": lambda rng, n: np.where(rng.random(n) < 0.7, 0, rng.lognormal(size=n)),
    "lumps": lambda rng, n: (
        rng.lognormal(9, 1, n).round(0) // 500 * 500 + rng.random(n) * (rng.random(n) < 0.5)
    ),
    "gaps": lambda rng, n: np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)),
    "endless": lambda rng, n: (
        rng.choice([-np.inf, 0, np.inf], n, p=[0.1, 0.8, 0.1]) + rng.normal(size=n)
    ),
}


def make(shape, rows=ROWS):
    rng = np.random.default_rng(1)
    return pl.DataFrame(
        {"x": SHAPES[shape](rng, rows), "y": rng.integers(2, size=rows), "w": rng.random(rows)}
    )


def table_of(frame, plan=PLAN, weight=None, batch_rows=10**6):
    sample = Sample("y", ((0,), (1,)), weight)
    engine = MemoryEngine(frame, batch_rows)
    return dict(count_tables(engine, sample, np.ones(2), {"x": plan}))["x"]


def plain_count(frame, edges, weight=None):
    x = frame["x"].to_numpy()
    cells = np.where(np.isnan(x), len(edges) + 1, np.searchsorted(edges, x, side="right"))
    counts = np.zeros((len(edges) + 2, 2))
    np.add.at(counts, (cells, frame["y"].to_numpy()), frame[weight].to_numpy() if weight else 1)
    return counts


@pytest.mark.parametrize("shape", SHAPES)
def test_counts_equal_a_plain_count(shape):
    frame = make(shape)
    table = table_of(frame, weight="w")
    np.testing.assert_array_equal(table.counts.rows, plain_count(frame, table.edges))
    np.testing.assert_allclose(table.counts.weights, plain_count(frame, table.edges, "w"))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_cell_for_each_value_or_cells_of_near_equal_weight(shape):
    frame = make(shape)
    table, x = table_of(frame), frame["x"].drop_nans().to_numpy()
    values, rows = np.unique(x, return_counts=True)
    sizes = table.ordinary.rows.sum(axis=1)
    if len(values) <= 1024:
        np.testing.assert_array_equal(sizes, rows)
        return
    assert 250 < len(sizes) <= 1024
    values_in_cell = np.bincount(np.searchsorted(table.edges, values, side="right"))
    assert sizes[: len(values_in_cell)][values_in_cell > 1].max() < 10 * len(x) / 1024


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_tables_of_parts_merge_into_that_of_the_whole(shape, weight):
    frame = make(shape)
    whole = table_of(frame, weight=weight)
    for rearranged in (frame.sort("x"), frame.sort("y"), frame.reverse()):
        parts = table_of(rearranged, weight=weight, batch_rows=7_001)
        np.testing.assert_array_equal(parts.edges, whole.edges)
        np.testing.assert_array_equal(parts.counts.rows, whole.counts.rows)
        np.testing.assert_allclose(parts.counts.weights, whole.counts.weights, rtol=1e-12)


@pytest.mark.parametrize("shape", ["normal", "amounts", "zeros", "tiny"])
def test_edges_are_short_decimals(shape):
    digits = [
        len(f"{edge:e}".split("e")[0].strip("-0")) - 1 for edge in table_of(make(shape)).edges
    ]
    assert np.median(digits) <= 3
    assert max(digits) <= 5


def tenths(rng, rows):
    return rng.integers(10, size=rows) * 0.1 + rng.integers(10, size=rows) * 0.1


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("spread", [0, 0.3], ids=["few values", "heavy values"])
def test_no_edge_parts_values_that_differ_by_float_noise(spread, sign):
    rng = np.random.default_rng(2)
    is_sum = rng.random(ROWS) >= spread
    x = sign * np.where(is_sum, tenths(rng, ROWS), rng.random(ROWS) * 2)
    edges = table_of(make("normal").with_columns(x=x)).edges
    sums = x[is_sum]
    cells, exact = (edges.searchsorted(own, side="right") for own in (sums, sums.round(9)))
    assert len(np.unique(sums)) > len(np.unique(cells)) == 19
    np.testing.assert_array_equal(cells, exact)
    np.testing.assert_array_equal(edges, edges.round(9))


@pytest.mark.parametrize(
    ("values", "edges"),
    [
        ([0.5999999999999999, 0.68], [0.65]),
        ([0.5, 3.0, 3.0000000000000004], [2]),
        ([1e15, 1e15 + 1], [1e15 + 1]),
    ],
)
def test_an_edge_keeps_clear_of_noise_but_parts_whole_numbers(values, edges):
    assert (
        table_of(pl.DataFrame({"x": values * 2, "y": [0, 1] * len(values)})).edges.tolist() == edges
    )


def test_whole_numbers_have_the_same_whole_edges_as_integers_or_floats():
    frame = make("whole")
    edges = table_of(frame).edges
    assert not (edges % 1).any()
    np.testing.assert_array_equal(table_of(frame.cast({"x": pl.Float64})).edges, edges)


@given(
    st.lists(st.floats() | st.sampled_from([0.0, -0.0, 1.0]), min_size=1, max_size=80),
    st.integers(2, 100),
    st.integers(1, 30),
)
def test_any_floats_are_counted_exactly(values, max_cells, batch_rows):
    frame = pl.DataFrame({"x": [*values, 1.0], "y": np.arange(len(values) + 1) % 2})
    plan = replace(PLAN, max_cells=max_cells)
    table = table_of(frame, plan)
    assert np.isfinite(table.edges).all()
    assert table.n_ordinary <= max_cells
    np.testing.assert_array_equal(table.counts.rows, plain_count(frame, table.edges))
    np.testing.assert_array_equal(table_of(frame, plan, None, batch_rows).edges, table.edges)


def test_special_codes_take_no_part_in_the_edges():
    frame = make("amounts")
    coded = pl.concat([frame, frame.head(9_000).with_columns(x=pl.lit(-1.0))])
    table = table_of(coded, replace(PLAN, special=(Special((-1,)), Special((-2,)))))
    np.testing.assert_array_equal(table.edges, table_of(frame).edges)
    assert table.counts.rows[-3:].sum(axis=1).tolist() == [9_000, 0, 0]


def test_levels_seen_in_one_batch_only():
    frame = pl.DataFrame({"x": ["b", "b", None, "a", "c", "a"], "y": [0, 1, 1, 0, 1, 0]})
    table = table_of(frame, batch_rows=2)
    assert table.levels == ("a", "b", "c")
    assert table.counts.rows.tolist() == [[2, 0], [1, 1], [0, 1], [0, 1]]


def test_a_flood_of_levels_is_set_aside():
    frame = pl.select(y=pl.int_range(150_000) % 2, x=pl.format("k{}", pl.int_range(150_000)))
    assert "more than 100,000 levels" in table_of(frame, batch_rows=60_000)


def test_spelling_reads_back_exactly():
    assert [spell(v) for v in (25.0, 0.0101, 2**60 + 1)] == ["25", "0.0101", "1152921504606846977"]


def test_special_missing_values_survive_a_flood_of_numbers():
    numbers = pl.Series("x", np.random.default_rng(0).normal(size=150_000)).cast(pl.String)
    frame = pl.DataFrame({"x": numbers.scatter([5, 6], ".A"), "y": np.arange(150_000) % 2})
    table = table_of(frame, batch_rows=60_000)
    assert table.special == (Special((".A",)),)
    assert table.counts.rows[-2].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("values", "most"),
    [
        (SHAPES["lumps"](np.random.default_rng(0), 300_000), 3),
        (1 + np.add.outer(np.arange(8), 2.0 ** -np.arange(1, 53)).ravel(), 9),
    ],
    ids=["round amounts", "crowded at every scale"],
)
def test_refining_takes_few_passes(values, most, monkeypatch):
    passes, summarise = [], MemoryEngine.summarise
    monkeypatch.setattr(MemoryEngine, "summarise", lambda *a: passes.append(1) or summarise(*a))
    table = table_of(pl.DataFrame({"x": values, "y": np.arange(len(values)) % 2}))
    assert len(passes) <= most
    distinct = np.unique(values)
    beyond_noise = 1 + np.count_nonzero(distinct[1:] > distinct[:-1] + distinct[:-1] * 1e-14)
    assert len(distinct) > 1024 or table.n_ordinary == beyond_noise
