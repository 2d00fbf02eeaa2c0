"""Cross-products of columns, as they are or coded by their bins."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from riskcut.data.columns import as_floats
from riskcut.data.samples import Batch, Sample
from riskcut.engine.codes import BinCodes, CodedRows
from riskcut.engine.local import Engine, merged
from riskcut.engine.lookups import BinValues
from riskcut.runtime import in_threads, one_blas_thread
from riskcut.summaries.arrays import Flags, Floats
from riskcut.summaries.correlations import CrossProducts, panels, require_room
from riskcut.summaries.counts import CONSTANT, NO_VALUES

# The size of the one block of the table that is copied at a time.
_BLOCK_VALUES = 2**23
# Fewer rows in a block would cost more in adding up its products than in making them.
_FEWEST_ROWS = 1024
# Up to here our threads take a piece of the rows each. Beyond, BLAS's threads share one matrix.
_FEW_COLUMNS = 512


def raw_products(
    engine: Engine, sample: Sample, names: Sequence[str], listwise: bool
) -> tuple[CrossProducts, dict[str, str]]:
    """Return the cross-products of the columns that vary, and why each other one is set aside."""
    require_room(len(names))
    extents = engine.summarise(sample, names, partial(_Extents.of, names))
    varies = extents.lowest < extents.highest
    set_aside = {
        name: CONSTANT if present else NO_VALUES
        for name, present, usable in zip(names, extents.present, varies, strict=True)
        if not usable
    }
    centres = extents.sums[varies] / extents.present[varies]
    used = [name for name in names if name not in set_aside]
    has_gaps = (extents.present < extents.rows)[varies]
    require_room(len(used), pairwise=bool(has_gaps.any()) and not listwise)
    job = _RawProducts(used, centres, has_gaps, listwise)
    return engine.summarise(sample, used, job), set_aside


def coded_products(
    engine: Engine, sample: Sample, codings: Mapping[str, BinValues]
) -> CrossProducts:
    """Return the cross-products of columns coded by values near 0 for their bins, such as WOE."""
    require_room(len(codings))
    with one_blas_thread if len(codings) < _FEW_COLUMNS else nullcontext():
        return engine.summarise(sample, list(codings), partial(_of_codes, list(codings.values())))


def _of_codes(codings: Sequence[BinValues], batch: Batch) -> CrossProducts:
    """The table is read once into a byte for each value. Blocks from those stay in the cache."""
    codes = BinCodes.of([coding.binner for coding in codings], batch)
    by_cell = np.concatenate([[], *(np.append(coding.values, 0.0) for coding in codings)])
    job = partial(_of_rows, codes, by_cell)
    return codes.in_pieces(job) if len(codings) < _FEW_COLUMNS else job(slice(0, len(batch)))


def _of_rows(codes: BinCodes, by_cell: Floats, rows: slice) -> CrossProducts:
    size, weights = len(codes.matrix), codes.target.weights
    products, sums = np.zeros((size, size)), np.zeros(size)
    step = max(min(_FEWEST_ROWS + 4 * size, _BLOCK_VALUES // max(size, 1)), 1)
    for own, block in codes.blocks(by_cell, step, rows):
        if weights is not None:
            block *= np.sqrt(weights[own])
        _add_lower_products(block[1:], products)
        sums += block[1:] @ block[0]
    n_rows = np.full((1, 1), float(rows.stop - rows.start))
    total = n_rows if weights is None else np.full((1, 1), weights[rows].sum())
    squares, no_gaps = np.diag(products)[:, None].copy(), np.zeros(size, np.int64)
    return CrossProducts(np.zeros(size), no_gaps, products, sums[:, None], squares, total, n_rows)


def products_of_last(rows: CodedRows, values: Sequence[Floats], count: int) -> Floats:
    """The weighted products of the last few coded columns, a line for each, with them all.

    `values` has each column's value for each of its bins, and for unseen values.
    """
    return rows.summarise(partial(_Lines.of, values, count)).products


@dataclass(frozen=True, eq=False)
class _Lines:
    products: Floats

    @classmethod
    def of(cls, values: Sequence[Floats], count: int, codes: BinCodes) -> Self:
        by_cell, weights = np.concatenate(values), codes.target.weights

        def line(index: int) -> Floats:
            own = values[index].take(codes.matrix[index]) * (1 if weights is None else weights)
            return np.add.reduceat(codes.sums_by_cell(own) * by_cell, codes.starts[:-1])

        return cls(np.array(in_threads(line, range(-count, 0), len(codes.target))))

    def merge(self, other: Self) -> Self:
        return type(self)(self.products + other.products)


def _add_lower_products(block: Floats, products: Floats) -> None:
    """Add each line's products with itself and with the lines before it."""
    for lines in panels(len(block)):
        products[lines, lines] += block[lines] @ block[lines].T
        products[lines, : lines.start] += block[lines] @ block[: lines.start].T


@dataclass(frozen=True, eq=False)
class _Extents:
    """The count, sum, minimum and maximum of each column's finite values."""

    rows: int
    present: Floats
    sums: Floats
    lowest: Floats
    highest: Floats

    @classmethod
    def of(cls, names: Sequence[str], batch: Batch) -> Self:
        lines = in_threads(lambda name: _extent(as_floats(batch.column(name))), names, len(batch))
        return cls(len(batch), *np.reshape(lines, (-1, 4)).T)

    def merge(self, other: Self) -> Self:
        return type(self)(
            self.rows + other.rows,
            self.present + other.present,
            self.sums + other.sums,
            np.minimum(self.lowest, other.lowest),
            np.maximum(self.highest, other.highest),
        )


def _extent(values: Floats) -> tuple[float, float, float, float]:
    if not (finite := np.isfinite(values)).all():
        values = values[finite]
    return len(values), values.sum(), values.min(initial=np.inf), values.max(initial=-np.inf)


@dataclass(frozen=True, eq=False)
class _RawProducts:
    """A job that computes a batch's cross-products, a block of rows at a time."""

    names: Sequence[str]
    centres: Floats
    has_gaps: Flags
    listwise: bool

    def __call__(self, batch: Batch) -> CrossProducts:
        rows = max(_BLOCK_VALUES // max(len(self.names), 1), 1)
        products = np.zeros((len(self.names), len(self.names)))
        sums = merged(self._of_block(block, products) for block in batch.slices(rows))
        return replace(sums, products=products)

    def _of_block(self, batch: Batch, products: Floats) -> CrossProducts:
        """Add a block's products to those given, which are too large to make anew for each."""
        block = np.empty((len(self.names), len(batch)))

        def centre(at: int) -> None:
            np.subtract(as_floats(batch.column(self.names[at])), self.centres[at], out=block[at])

        in_threads(centre, range(len(block)), len(batch))
        patterns = self._zero_the_gaps(block)
        rows = weights = patterns @ patterns.T
        scaled = patterns
        if batch.target.weights is not None:
            # Scaling both factors by the root keeps the product symmetric, which halves its cost.
            roots = np.sqrt(batch.target.weights)
            block *= roots
            scaled = patterns * roots
            weights = scaled @ scaled.T
        _add_lower_products(block, products)
        sums = block @ scaled.T
        squares = np.square(block, out=block) @ patterns.T
        pattern = np.where(self.has_gaps & (not self.listwise), np.cumsum(self.has_gaps), 0)
        return CrossProducts(self.centres, pattern, np.empty(0), sums, squares, weights, rows)

    def _zero_the_gaps(self, block: Floats) -> Floats:
        """Set missing values to 0, and return a 0/1 line for each pattern of usable rows."""
        gappy = np.flatnonzero(self.has_gaps)
        present = np.ones((1 + len(gappy), block.shape[1]), bool)
        for line, column in zip(present[1:], gappy, strict=True):
            np.isfinite(block[column], out=line)
            block[column, ~line] = 0
        if self.listwise and len(gappy):
            present = np.atleast_2d(present.all(axis=0))
            block *= present
        return present.astype(np.float64)
