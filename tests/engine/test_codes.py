"""Sums over bin codes, against products of a dense one-hot matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.engine.internals import BinCodes, Target


# 9,001 rows end in a short block, and 300 cells need two bytes.
@pytest.fixture(params=[(0, [3, 2]), (1, [4]), (9_001, [2, 7, 1, 5]), (500, [3, 300])], ids=str)
def drawn(request):
    """Codes, their rows x cells matrix of 0 and 1, a number for each row and one for each cell."""
    (rows, sizes), rng = request.param, np.random.default_rng(0)
    matrix = np.array([rng.integers(n, size=rows) for n in sizes], np.min_scalar_type(max(sizes)))
    codes = BinCodes(matrix, np.cumsum([0, *sizes]), Target(np.zeros(rows, np.int32), 2))
    one_hot = np.hstack([np.eye(n)[line] for n, line in zip(sizes, matrix, strict=True)])
    return codes, one_hot, rng.normal(size=rows), rng.normal(size=sum(sizes))


def test_sums_by_cell(drawn):
    codes, one_hot, by_row, _ = drawn
    assert_allclose(codes.sums_by_cell(by_row), by_row @ one_hot, atol=1e-10, strict=True)


def test_sums_by_pair(drawn):
    codes, one_hot, by_row, _ = drawn
    one_hot = np.column_stack((np.ones(len(one_hot)), one_hot))
    expected = (one_hot.T * by_row) @ one_hot
    assert_allclose(codes.sums_by_pair(by_row), expected, atol=1e-10, strict=True)


def test_totals(drawn):
    codes, one_hot, _, by_cell = drawn
    assert_allclose(codes.totals(by_cell), one_hot @ by_cell, atol=1e-12, strict=True)
