"""The array types that summaries are made of, and the limits of floating point."""

from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
# For each row, the number of its cell, bin or class.
Codes = NDArray[np.int32]
# A column's values are floats, unless they are whole numbers too large for a float to hold.
Numbers = NDArray[np.float64 | np.int64]

# From here on, neighbouring whole numbers become the same float.
MAX_EXACT_INTEGER = 2**53

# Values this close are tied, so that rounding noise decides nothing.
TIE = 1e-10


def spans_of(sizes: Iterable[int]) -> list[slice]:
    """The place of each variable's coefficients, in an array that has the intercept first."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=1))]


def lines_of(spans: Iterable[slice]) -> Ints:
    """The indices of the intercept and of these spans."""
    return np.concatenate([[0], *(np.arange(span.start, span.stop) for span in spans)])


def inverse(matrix: Floats) -> Floats:
    return np.linalg.inv(matrix).astype(np.float64, copy=False)


def inverse_root(matrix: Floats) -> Floats:
    """For a positive definite matrix, the triangular W for which W'W is its inverse.

    Taken by halves it is all products, and several times as quick as NumPy's general inverse.
    """
    if len(matrix) <= 48:
        return inverse(np.linalg.cholesky(matrix).astype(np.float64, copy=False))
    half, root = len(matrix) // 2, np.zeros(matrix.shape)
    root[:half, :half] = first = inverse_root(matrix[:half, :half])
    below = matrix[half:, :half] @ first.T
    root[half:, half:] = second = inverse_root(matrix[half:, half:] - below @ below.T)
    root[half:, :half] = -(second @ below) @ first
    return root


def fits_float32(numbers: Numbers) -> bool:
    with np.errstate(over="ignore"):
        return bool((numbers.astype(np.float32) == numbers).all())


def as_decimals(numbers: Numbers) -> Floats:
    """Undo the rounding of float32 values: 0.699999988079071 becomes the 0.7 that it stands for."""
    size, meant = np.abs(numbers), numbers.astype(np.float64)
    with np.errstate(all="ignore"):
        first_digit = np.floor(np.log10(size))
        for digits in (7, 6):
            scale = 10.0 ** (digits - 1 - first_digit)
            decimal = np.rint(numbers * scale) / scale
            # Outside these sizes the scale is no exact float, or a float32 has no fraction.
            stands_for = (decimal.astype(np.float32) == numbers) & (size > 1e-15) & (size < 1e6)
            meant = np.where(stands_for, decimal, meant)
    return meant


def as_float32(decimals: Numbers) -> Floats:
    """The reverse of `as_decimals`. A number that no float32 stands for stays as it is."""
    with np.errstate(over="ignore"):
        rounded = decimals.astype(np.float32).astype(np.float64)
    return np.where(as_decimals(rounded) == decimals, rounded, decimals)
