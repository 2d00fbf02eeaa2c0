"""A row that is a share y of an event counts as an event of weight y and a non-event of 1 - y."""

from functools import partial

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

from tests.data.internals import (
    Batch,
    BinCodes,
    Target,
    Totals,
    bins_likelihood,
    count_cells,
    woe_likelihood,
)

# More than one block of the likelihood's.
ROWS = 5_000
STARTS = np.array([0, 4, 7])
WOE = np.array([-0.9, -0.1, 0.4, 1.2, 0.5, 0, -0.6])


@pytest.fixture(params=["unweighted", "weighted"])
def codes(request):
    rng = np.random.default_rng(0)
    matrix = np.array([rng.integers(n, size=ROWS) for n in np.diff(STARTS)], np.uint8)
    noisy = 0.35 + 0.2 * woe_columns(matrix).sum(axis=1) + rng.normal(0, 0.25, ROWS)
    fractions = noisy.clip(0, 1)
    weights = rng.lognormal(0, 0.5, ROWS) if request.param == "weighted" else None
    return BinCodes(
        matrix, STARTS, Target((fractions > 0.5).astype(np.int32), 2, weights, fractions)
    )


def woe_columns(matrix):
    return WOE[matrix.T + STARTS[:-1]]


def weights_of(target):
    return np.ones(len(target)) if target.weights is None else target.weights


def doubled(codes):
    """Each row as a non-event, and again as an event."""
    weights, shares = weights_of(codes.target), codes.target.fractions
    both = np.concatenate([weights * (1 - shares), weights * shares])
    target = Target(np.repeat(np.int32([0, 1]), ROWS), 2, both)
    return BinCodes(np.tile(codes.matrix, 2), STARTS, target)


def totals(target):
    return Totals.of(Batch(pl.DataFrame({"row": np.arange(len(target))}), None, target))


def test_cells_weigh_as_two_rows_but_count_each_row_once(codes):
    found, expected = (
        count_cells(each.matrix[0].astype(np.int32), 4, each.target)
        for each in (codes, doubled(codes))
    )
    assert_allclose(found.weights, expected.weights, rtol=1e-12)
    rows = np.zeros((4, 2), int)
    np.add.at(rows, (codes.matrix[0], codes.target.classes), 1)
    assert_array_equal(found.rows, rows)


def test_totals_weigh_as_two_rows_but_count_each_row_once(codes):
    found, expected = totals(codes.target), totals(doubled(codes).target)
    assert_allclose(found.weights, expected.weights, rtol=1e-12)
    assert_array_equal(found.rows, np.bincount(codes.target.classes))
    # The two parts are one observation, so the effective rows are those of the whole rows.
    weights = weights_of(codes.target)
    assert found.squares.sum() == pytest.approx((weights**2).sum())


@pytest.mark.parametrize(
    "likelihood",
    [
        partial(woe_likelihood, WOE, np.array([-0.5, 0.8, 1.3])),
        partial(bins_likelihood, np.append(-0.5, WOE)),
    ],
    ids=["woe", "bins"],
)
def test_the_likelihood_is_that_of_two_rows(codes, likelihood):
    found, expected = likelihood(codes), likelihood(doubled(codes))
    assert found.value == pytest.approx(expected.value, rel=1e-12)
    assert_allclose(found.gradient, expected.gradient, atol=1e-9)
    assert_allclose(found.information, expected.information, atol=1e-9)


def test_newton_steps_reach_the_fractional_logit_of_statsmodels(codes):
    coefficients = np.zeros(3)
    for _ in range(8):
        at = woe_likelihood(WOE, coefficients, codes)
        coefficients = coefficients + np.linalg.solve(at.information, at.gradient)
    design, target = sm.add_constant(woe_columns(codes.matrix)), codes.target
    model = sm.GLM(target.fractions, design, sm.families.Binomial(), var_weights=weights_of(target))
    expected = model.fit(tol=1e-12)
    assert_allclose(coefficients, expected.params, rtol=1e-8)
    assert_allclose(np.linalg.inv(at.information), expected.cov_params(), rtol=1e-6)
