"""The rows as a matrix of small bin numbers, and the sums that a regression needs from it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcut.data.samples import Batch, Sample
from riskcut.data.target import Target
from riskcut.engine.local import Engine, LocalEngine, Summary, merged
from riskcut.engine.lookups import Binner
from riskcut.runtime import each_in_threads, in_threads, kernel, table_bytes
from riskcut.summaries.arrays import Floats, Ints
from riskcut.summaries.likelihood import Likelihood, LogOddsCounts, probability_of

Matrix = NDArray[np.unsignedinteger[Any]]

# A thread takes this many rows at a time, and a kernel so many as stay in the processor's cache.
_PIECE_ROWS, _BLOCK_ROWS = 2**15, 512
_PAIRS_AT_A_TIME = 4
_CLASS_BYTES, _WEIGHT_BYTES = 4, 8
_GRID = np.linspace(-20, 20, 1001)


@dataclass(frozen=True, eq=False)
class BinCodes:
    """The bin of each row of a batch in each variable, with the rows' outcomes.

    The variables' bins are numbered end to end as cells, each variable's followed by one for its
    unseen values. An array "by cell" is in that order.
    """

    matrix: Matrix
    """A line for each variable, and a column for each row."""
    starts: Ints
    """Each variable's first cell, and then the number of cells."""
    target: Target

    @classmethod
    def of(
        cls, binners: Sequence[Binner], batch: Batch, known: Mapping[Binner, Matrix] = {}
    ) -> Self:
        """`known` has the lines that need not be found again."""
        matrix = np.empty((len(binners), len(batch)), _code_type(binners))

        def fill(line: int) -> None:
            matrix[line] = binners[line](batch.column(binners[line].name))

        for line, binner in enumerate(binners):
            if binner in known:
                matrix[line] = known[binner]
        in_threads(fill, (line for line, own in enumerate(binners) if own not in known), len(batch))
        return cls(matrix, _starts(binners), batch.target)

    def in_pieces(self, job: Callable[[slice], Summary]) -> Summary:
        """Summarise the rows in pieces. Those do not depend on the threads, so nor does the sum."""
        size = len(self.target)
        pieces = [slice(at, min(at + _PIECE_ROWS, size)) for at in range(0, size or 1, _PIECE_ROWS)]
        return merged(each_in_threads(job, pieces, size))

    def blocks(self, by_cell: Floats, size: int, rows: slice) -> Iterator[tuple[slice, Floats]]:
        """Yield so many rows at a time, in the same array: ones, then each variable's values."""
        room = np.empty((len(self.matrix) + 1, min(size, rows.stop - rows.start)))
        for first in range(rows.start, rows.stop, size):
            count = min(size, rows.stop - first)
            _look_up(self.matrix, first, count, self.starts, by_cell, room)
            yield slice(first, first + count), room[:, :count]

    def totals(self, by_cell: Floats, rows: slice = slice(None)) -> Floats:
        """Add up, for each row, the values of the cells that it falls in."""
        first, end, _ = rows.indices(len(self.target))
        totals = np.zeros(end - first)
        _add_values(self.matrix, first, self.starts, by_cell, totals)
        return totals

    def sums_by_cell(self, by_row: Floats) -> Floats:
        """Add up a value, such as the residual, by cell. The cost is linear in the variables."""
        sums = np.zeros(self.starts[-1])
        _add_by_cell(self.matrix, self.starts, by_row, sums)
        return sums

    def sums_by_pair(self, by_row: Floats) -> Floats:
        """Add up a value for each pair of cells, over the rows that are in both.

        The first line and column stand for a cell that holds every row, as an intercept does.
        """
        pairs = np.zeros((self.starts[-1] + 1, self.starts[-1] + 1))
        widest = int(np.diff(self.starts).max())

        def add(variable: int) -> None:
            room = np.empty(widest * widest * _PAIRS_AT_A_TIME)
            _add_pairs(self.matrix, self.starts, by_row, variable, room, pairs)

        in_threads(add, range(len(self.matrix)), len(by_row) * len(self.matrix))
        pairs[0] = pairs[:, 0] = np.append(by_row.sum(), np.diag(pairs)[1:])
        return pairs


def _starts(binners: Sequence[Binner]) -> Ints:
    return np.cumsum([0, *(binner.lookup.n_bins + 1 for binner in binners)])


def _code_type(binners: Sequence[Binner]) -> np.dtype[Any]:
    return np.min_scalar_type(max((binner.lookup.n_bins for binner in binners), default=0))


@dataclass(frozen=True, eq=False)
class CodedRows:
    """A sample's bin codes, for work that takes many passes.

    They take about a byte each, so they are made once and held, even for a file that does not fit
    in memory. Only on Spark, or past the memory budget, are they made again for each pass.
    """

    engine: Engine
    sample: Sample
    binners: Sequence[Binner]
    held: Sequence[BinCodes] = ()

    @classmethod
    def of(cls, engine: Engine, sample: Sample, binners: Sequence[Binner], n_rows: int) -> Self:
        row_bytes = len(binners) * _code_type(binners).itemsize + _CLASS_BYTES
        row_bytes += _WEIGHT_BYTES * (sample.weight is not None)
        fits = engine.rows_in_memory is not None or n_rows * row_bytes <= table_bytes()
        if not isinstance(engine, LocalEngine) or not fits:
            return cls(engine, sample, binners)
        with closing(engine.batches(sample, [binner.name for binner in binners])) as batches:
            return cls(engine, sample, binners, [BinCodes.of(binners, batch) for batch in batches])

    def recoded(self, binners: Sequence[Binner]) -> Self:
        """The same rows by these binners. In memory, those that were here before take no work."""
        if self.engine.rows_in_memory is None or not isinstance(self.engine, LocalEngine):
            return replace(self, binners=binners, held=())
        before = (dict(zip(self.binners, codes.matrix, strict=True)) for codes in self.held)
        batches = self.engine.batches(self.sample, [binner.name for binner in binners])
        held = [BinCodes.of(binners, batch, next(before, {})) for batch in batches]
        return replace(self, binners=binners, held=held)

    def regrouped(self, binners: Sequence[Binner], bin_of: Sequence[Ints]) -> Self:
        """Some of the variables in coarser bins, given the new bin of each old one."""
        names = [binner.name for binner in self.binners]
        lines = [names.index(binner.name) for binner in binners]

        def regroup(codes: BinCodes) -> BinCodes:
            matrix = np.empty((len(lines), len(codes.target)), _code_type(binners))
            for new, line, bins in zip(matrix, lines, bin_of, strict=True):
                bins.astype(matrix.dtype).take(codes.matrix[line], out=new, mode="clip")
            return BinCodes(matrix, _starts(binners), codes.target)

        return replace(self, binners=binners, held=[regroup(codes) for codes in self.held])

    def summarise(self, job: Callable[[BinCodes], Summary]) -> Summary:
        if self.held:
            return merged(map(job, self.held))
        names = [binner.name for binner in self.binners]
        return self.engine.summarise(self.sample, names, partial(_on_codes, job, self.binners))


def _on_codes(
    job: Callable[[BinCodes], Summary], binners: Sequence[Binner], batch: Batch
) -> Summary:
    return job(BinCodes.of(binners, batch))


def woe_likelihood(woe: Floats, coefficients: Floats, codes: BinCodes) -> Likelihood:
    """Compute the likelihood of an intercept and a coefficient for each variable's WOE by cell."""
    by_cell, size = woe * np.repeat(coefficients[1:], np.diff(codes.starts)), len(coefficients)

    def of_piece(rows: slice) -> Likelihood:
        log_odds = coefficients[0] + codes.totals(by_cell, rows)
        value, residuals, variances = row_terms(log_odds, codes.target[rows])
        # Lines are multiplied four at a time, so there are spares. The last takes the gradient.
        block, sums = np.zeros((size + 4, _BLOCK_ROWS)), np.zeros((size + 4, size))
        terms = residuals, variances, np.empty(_BLOCK_ROWS)
        _add_products(codes.matrix, rows.start, codes.starts, woe, *terms, block, sums)
        return Likelihood(value, sums[-1], np.tril(sums[:size]) + np.tril(sums[:size], -1).T)

    return codes.in_pieces(of_piece)


def woe_scatter(woe: Floats, coefficients: Floats, codes: BinCodes) -> Likelihood:
    """Sum the products of each row's gradient with itself, as the information of the result."""
    by_cell = woe * np.repeat(coefficients[1:], np.diff(codes.starts))
    _, residuals, _ = row_terms(coefficients[0] + codes.totals(by_cell), codes.target)
    # At even odds a row's variance is a quarter, so these weights give just those products.
    reweighted = replace(codes, target=replace(codes.target, weights=4 * residuals**2))
    return woe_likelihood(woe, 0 * coefficients, reweighted)


def bins_likelihood(coefficients: Floats, codes: BinCodes) -> Likelihood:
    """Compute the likelihood of an intercept followed by log-odds for each cell."""
    log_odds = coefficients[0] + codes.totals(coefficients[1:])
    value, residuals, variances = row_terms(log_odds, codes.target)
    gradient = np.append(residuals.sum(), codes.sums_by_cell(residuals))
    return Likelihood(value, gradient, codes.sums_by_pair(variances))


def count_log_odds(by_cell: Floats, models: Floats, codes: BinCodes) -> LogOddsCounts:
    """Count the rows on the log-odds of each model: an intercept and a factor on each variable."""
    to_place = (models - _GRID[0] * np.eye(1, models.shape[1])) / (_GRID[1] - _GRID[0])

    def of_piece(rows: slice) -> LogOddsCounts:
        target = codes.target[rows]
        by_class = np.column_stack((1 - target.event_shares, target.event_shares))
        by_class *= 1 if target.weights is None else target.weights[:, None]
        counts, block = (
            np.zeros((len(models), len(_GRID), 2)),
            np.empty((len(models[0]) + 1, _BLOCK_ROWS)),
        )
        _add_on_grid(
            codes.matrix, rows.start, codes.starts, by_cell, to_place, by_class, block, counts
        )
        return LogOddsCounts(_GRID, counts)

    return codes.in_pieces(of_piece)


def row_terms(log_odds: Floats, target: Target) -> tuple[float, Floats, Floats]:
    """Return the log-likelihood, and each row's weighted residual and variance."""
    share = target.event_shares
    # Both are computed, since a tiny one would be lost in subtracting the other from 1.
    event, non_event = probability_of(log_odds), probability_of(-log_odds)
    logs = np.log(np.maximum(event, non_event)) - (np.maximum(log_odds, 0) - share * log_odds)
    residuals, variances = share * non_event - (1 - share) * event, event * non_event
    if target.weights is not None:
        for terms in (logs, residuals, variances):
            terms *= target.weights
    return float(logs.sum()), residuals, variances


@kernel()
def _add_values(bins: Matrix, first: int, starts: Ints, values: Floats, totals: Floats) -> None:
    for j in range(len(bins)):
        own, found = values[starts[j] :], bins[j, first : first + len(totals)]
        for i in range(len(totals)):
            totals[i] += own[found[i]]


@kernel()
def _add_by_cell(bins: Matrix, starts: Ints, values: Floats, sums: Floats) -> None:
    for j in range(len(bins)):
        own, found = sums[starts[j] :], bins[j]
        for i in range(len(values)):
            own[found[i]] += values[i]


@kernel()
def _look_up(
    bins: Matrix, first: int, size: int, starts: Ints, values: Floats, block: Floats
) -> None:
    """Fill the block with a line of ones, then each variable's values, from row `first` on."""
    for i in range(size):
        block[0, i] = 1.0
    for j in range(len(bins)):
        own, line, found = values[starts[j] :], block[j + 1], bins[j, first : first + size]
        for i in range(size):
            line[i] = own[found[i]]


@kernel(fastmath={"reassoc", "contract"})
def _add_products(
    bins: Matrix,
    first: int,
    starts: Ints,
    values: Floats,
    residuals: Floats,
    variances: Floats,
    scaled: Floats,
    block: Floats,
    sums: Floats,
) -> None:
    """Add up the information in the lower triangle of `sums`, and the gradient in its last line."""
    for start in range(0, len(residuals), _BLOCK_ROWS):
        own, spread = residuals[start : start + _BLOCK_ROWS], variances[start : start + _BLOCK_ROWS]
        _look_up(bins, first + start, len(own), starts, values, block)
        for j in range(len(bins) + 1):
            line, slope = block[j], 0.0
            for i in range(len(own)):
                scaled[i] = line[i] * spread[i]
                slope += line[i] * own[i]
            sums[-1, j] += slope
            for k in range(j, len(bins) + 1, 4):
                a = b = c = d = 0.0
                for i in range(len(own)):
                    a += scaled[i] * block[k, i]
                    b += scaled[i] * block[k + 1, i]
                    c += scaled[i] * block[k + 2, i]
                    d += scaled[i] * block[k + 3, i]
                sums[k, j] += a
                sums[k + 1, j] += b
                sums[k + 2, j] += c
                sums[k + 3, j] += d


@kernel()
def _add_pairs(
    bins: Matrix, starts: Ints, values: Floats, j: int, room: Floats, pairs: Floats
) -> None:
    """Fill in the pairs of a cell of variable j with one of it or a later one, both ways round.

    Four later variables share each reading of a row, and a table that stays in the fastest cache.
    """
    last, one, n_cells = len(bins) - 1, bins[j], starts[j + 1] - starts[j]
    for k in range(j, len(bins), _PAIRS_AT_A_TIME):
        a, b, c, d = bins[k], bins[min(k + 1, last)], bins[min(k + 2, last)], bins[min(k + 3, last)]
        widest = 0
        for other in range(k, min(k + _PAIRS_AT_A_TIME, last + 1)):
            widest = max(widest, starts[other + 1] - starts[other])
        width, size = np.uint64(widest), n_cells * widest
        for at in range(_PAIRS_AT_A_TIME * size):
            room[at] = 0.0
        of_b, of_c, of_d = room[size:], room[2 * size :], room[3 * size :]
        for i in range(len(values)):
            line, value = one[i] * width, values[i]
            room[line + a[i]] += value
            of_b[line + b[i]] += value
            of_c[line + c[i]] += value
            of_d[line + d[i]] += value
        for other in range(k, min(k + _PAIRS_AT_A_TIME, last + 1)):
            for cell in range(n_cells):
                sums, mine = room[(other - k) * size + cell * widest :], 1 + starts[j] + cell
                for at in range(starts[other + 1] - starts[other]):
                    pairs[mine, 1 + starts[other] + at] = sums[at]
                    pairs[1 + starts[other] + at, mine] = sums[at]


@kernel(fastmath={"contract"})
def _add_on_grid(
    bins: Matrix,
    first: int,
    starts: Ints,
    values: Floats,
    models: Floats,
    by_class: Floats,
    block: Floats,
    counts: Floats,
) -> None:
    """For each model, share each row's weights between the grid points around its place."""
    places, last = block[-1], counts.shape[1] - 1.001
    for start in range(0, len(by_class), _BLOCK_ROWS):
        weights = by_class[start : start + _BLOCK_ROWS]
        _look_up(bins, first + start, len(weights), starts, values, block)
        for model in range(len(models)):
            for i in range(len(weights)):
                places[i] = 0.0
            for j in range(len(bins) + 1):
                factor, line = models[model, j], block[j]
                for i in range(len(weights) if factor else 0):
                    places[i] += factor * line[i]
            own = counts[model]
            for i in range(len(weights)):
                place = min(max(places[i], 0.0), last)
                below, above = np.uint32(place), np.uint32(place + 1)
                goods, bads, share = weights[i, 0], weights[i, 1], place - below
                own[below, 0] += goods - goods * share
                own[below, 1] += bads - bads * share
                own[above, 0] += goods * share
                own[above, 1] += bads * share
