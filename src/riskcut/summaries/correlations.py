"""Cross-products of columns, and the correlations that follow from them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskcut.errors import RiskcutError
from riskcut.summaries.arrays import TIE, Flags, Floats, Ints
from riskcut.summaries.counts import CONSTANT

# A variance this small, relative to the sum of squares, is zero but for rounding error.
_NO_VARIANCE = 1e-12
# A column that others explain to within this share of its variance adds nothing to them.
NO_NEW_VARIANCE = 1e-6
# Published matrices are rounded, which leaves them this far from symmetric or definite.
_ROUNDING = 1e-3
_INDEFINITE = 0.05
# A VIF this high is infinite but for rounding error.
_INFINITE_VIF = 1e8
# Clustering takes about 20 bytes for each pair of variables, which is 4.5 GB at this limit.
MAX_CORRELATED = 15_000
# Gaps take four more sums for each pair, and the repair of the matrix as much again.
MAX_CORRELATED_PAIRWISE = 7_000
# A large matrix is worked on this many lines at a time, so that it is never held twice.
_PANEL_LINES = 256


def require_room(n_variables: int, pairwise: bool = False) -> None:
    """Refuse more variables than memory can be expected to hold the correlations of."""
    limit = MAX_CORRELATED_PAIRWISE if pairwise else MAX_CORRELATED
    if n_variables > limit:
        raise RiskcutError(
            f"{n_variables:,} variables are too many to cluster: the limit is {limit:,}"
            f"{' where values are missing' * pairwise}. Leave some out with columns or exclude, "
            "or in a screening raise min_iv."
        )


def panels(n_lines: int) -> Iterator[slice]:
    """Divide a matrix's lines into runs that are small enough to copy."""
    return (slice(at, min(at + _PANEL_LINES, n_lines)) for at in range(0, n_lines, _PANEL_LINES))


@dataclass(frozen=True, eq=False)
class CrossProducts:
    """Sums over rows of columns less their `centres`, with 0 for a missing value.

    A pair of columns is summed over the rows that have both. Columns with no gaps share one
    pattern of rows, so that a complete table costs no more than its `products`.
    """

    centres: Floats
    pattern: Ints
    """For each column, its pattern of present rows; pattern 0 is all rows."""
    products: Floats
    """Columns x columns. Only the diagonal and what lies below it are filled."""
    sums: Floats
    """This and `squares` have the shape columns x patterns."""
    squares: Floats
    weights: Floats
    """This and `rows` have the shape patterns x patterns."""
    rows: Floats

    def merge(self, other: Self) -> Self:
        added = ("products", "sums", "squares", "weights", "rows")
        return replace(self, **{name: getattr(self, name) + getattr(other, name) for name in added})

    @property
    def means(self) -> Floats:
        return self.centres + self._offsets

    @property
    def deviations(self) -> Floats:
        """Standard deviations, with the divisor n - 1."""
        rows = self.rows[0, self.pattern]
        variances = np.maximum(self._mean_squares - self._offsets**2, 0)
        deviations: Floats = np.sqrt(variances * rows / np.maximum(rows - 1, 1))
        return deviations

    @property
    def varies(self) -> Flags:
        return self._mean_squares - self._offsets**2 > _NO_VARIANCE * self._mean_squares

    @property
    def _offsets(self) -> Floats:
        return _ratio(self.sums[:, 0], self.weights[0, self.pattern])

    @property
    def _mean_squares(self) -> Floats:
        return _ratio(self.squares[:, 0], self.weights[0, self.pattern])

    def into_correlations(self) -> Floats:
        """Overwrite `products` with Pearson's r for each pair, on the rows that have both.

        It is 0 if either column is constant on those rows.
        """
        means = _ratio(self.sums, self.weights[self.pattern])
        scatter = self.squares - self.sums * means
        spread = np.sqrt(np.where(scatter > _NO_VARIANCE * self.squares, scatter, 0))
        scale = _ratio(np.ones_like(spread), spread)
        corr = np.require(self.products, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])
        for lines in panels(len(corr)):
            left = slice(lines.stop)
            panel, own, other = corr[lines, left], self.pattern[lines], self.pattern[left]
            panel -= self.sums[lines][:, other] * means[left][:, own].T
            panel *= scale[lines][:, other] * scale[left][:, own].T
            np.clip(panel, -1, 1, out=panel)
            below = np.tril(corr[lines, lines], -1)
            corr[lines, lines] = below + below.T
            corr[: lines.start, lines] = corr[lines, : lines.start].T
        np.fill_diagonal(corr, 1)
        return corr


def _shrunk(matrix: Floats, used: Sequence[int]) -> Floats:
    """Move these lines and columns, which ascend, to the start of the matrix's own memory."""
    if len(used) == len(matrix):
        return matrix
    columns = np.array(used, np.int64)
    smaller = matrix.reshape(-1)[: len(used) ** 2].reshape(len(used), len(used))
    for new, old in enumerate(used):
        smaller[new] = matrix[old, columns]
    return smaller


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


@dataclass(frozen=True, eq=False)
class Standardisation:
    """The means and standard deviations of the variables, and the rows behind them."""

    means: Floats
    deviations: Floats
    listwise: bool
    rows: int
    """The rows that took part."""
    fewest_rows: int
    """The fewest rows that any one correlation rests on."""


@dataclass(frozen=True, eq=False)
class Correlations:
    """A correlation matrix of named variables, and the reason why any other was set aside."""

    names: tuple[str, ...]
    matrix: Floats
    set_aside: dict[str, str]
    standardisation: Standardisation | None
    """None for a matrix that the user gave."""

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        products: CrossProducts,
        set_aside: Mapping[str, str],
        listwise: bool = False,
    ) -> Self:
        """Correlate the columns that vary, and set the others aside. This uses up `products`."""
        rows = int(products.rows[0, 0])
        if listwise and rows < 2:
            raise RiskcutError(
                f"Only {rows} rows have a value in every column, too few to correlate. "
                "Exclude the columns that are mostly missing, or use missing='pairwise'."
            )
        used = np.flatnonzero(products.varies).tolist()
        reason = f"{CONSTANT} in the complete rows" if listwise else CONSTANT
        unused = {name: reason for name, ok in zip(names, products.varies, strict=True) if not ok}
        matrix = _shrunk(products.into_correlations(), used)
        means, deviations = products.means[used], products.deviations[used]
        return cls(
            tuple(names[index] for index in used),
            _repair(matrix) if products.pattern.any() else matrix,
            {**set_aside, **unused},
            Standardisation(means, deviations, listwise, rows, int(products.rows.min())),
        )

    @classmethod
    def given(cls, matrix: Any, names: Sequence[str] | None) -> Self:
        """Check a matrix that the user gave. Variables without names become x0, x1 and so on."""
        corr = _checked(matrix)
        names = [f"x{index}" for index in range(len(corr))] if names is None else names
        if len(set(names)) != len(names) or len(names) != len(corr):
            raise RiskcutError(f"columns must give {len(corr)} different names, one for each row.")
        return cls(tuple(names), corr, {}, None)

    def places(self, names: Sequence[str]) -> list[int]:
        place = {name: index for index, name in enumerate(self.names)}
        return [place[name] for name in names]

    def among(self, names: Sequence[str]) -> Floats:
        places = self.places(names)
        return self.matrix[np.ix_(places, places)]

    def only(self, names: Collection[str]) -> Self:
        """Return a copy with just these variables, in the order that they have here."""
        kept = [name for name in self.names if name in names]
        return self.with_matrix(kept, self.among(kept))

    def without(self, reasons: Mapping[str, str]) -> Self:
        """Return a copy in which these variables too are set aside, each with its reason."""
        rest = self.only(set(self.names).difference(reasons))
        return replace(rest, set_aside={**self.set_aside, **reasons})

    def shrunk_to(self, names: Collection[str]) -> Self:
        """As `only`, but in this matrix's own memory, so that it cannot be used again."""
        kept = [name for name in self.names if name in names]
        return self.with_matrix(kept, _shrunk(self.matrix, self.places(kept)))

    def with_matrix(self, names: Sequence[str], matrix: Floats) -> Self:
        """The record of some of these variables, given their correlations."""
        used, scale = self.places(names), self.standardisation
        if scale:
            scale = replace(scale, means=scale.means[used], deviations=scale.deviations[used])
        return type(self)(tuple(names), matrix, {}, scale)


def variance_inflation(corr: Floats) -> Floats:
    """Each variable's VIF; infinite for one that the others determine."""
    values, vectors = np.linalg.eigh(corr)
    inflation = vectors**2 @ (1 / np.maximum(values, 1e-14))
    return np.where(inflation > _INFINITE_VIF, np.inf, inflation)


def _repair(corr: Floats) -> Floats:
    """Make pairwise correlations consistent: clip negative eigenvalues, and rescale."""
    if _is_definite(corr, within=TIE):
        return corr
    values, vectors = np.linalg.eigh(corr)
    factors = vectors * np.sqrt(np.maximum(values, 0))
    factors /= np.linalg.norm(factors, axis=1, keepdims=True)
    repaired: Floats = factors @ factors.T
    np.fill_diagonal(repaired, 1)
    return repaired


def _is_definite(corr: Floats, within: float) -> bool:
    try:
        np.linalg.cholesky(corr + within * np.eye(len(corr)))
    except np.linalg.LinAlgError:
        return False
    return True


def _checked(matrix: Any) -> Floats:
    try:
        corr = np.array(matrix, np.float64)
    except (TypeError, ValueError):
        raise RiskcutError("corr must be a square matrix of numbers.") from None
    if corr.ndim != 2 or corr.shape[0] != corr.shape[1] or not corr.size:
        raise RiskcutError(f"corr must be a square matrix, but has the shape {corr.shape}.")
    require_room(len(corr))
    if not (np.abs(corr) <= 1 + _ROUNDING).all() or (np.diag(corr) < 1 - _ROUNDING).any():
        raise RiskcutError(
            "corr must hold correlations: ones on the diagonal, and no value missing or beyond ±1."
        )
    if np.abs(corr - corr.T).max() > _ROUNDING:
        raise RiskcutError("corr must be symmetric.")
    corr = np.clip((corr + corr.T) / 2, -1, 1)
    np.fill_diagonal(corr, 1)
    return corr if _is_definite(corr, within=_INDEFINITE) else _repair(corr)
