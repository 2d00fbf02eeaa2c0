"""The conditions from which the search chooses, and their sums within a segment.

Sums have the weight of the goods and of the bads along their last axis. With row weights, the rows
of each follow.
"""

import math
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from riskcut.rules.classes import Classes
from riskcut.summaries.arrays import Flags, Floats, Ints
from riskcut.summaries.counts import EVENT, NON_EVENT
from riskcut.summaries.rules import Cells

_TINY = 1e-300


class Choices:
    """The conditions to choose from: each tail of a variable, and groups of its other classes.

    Those others are levels, special codes and the missing value. Within a segment they are put in
    order, riskiest first, so that every choice is a run of cells and is summed by one subtraction.
    """

    def __init__(self, variables: Sequence[Classes]) -> None:
        self._starts = np.cumsum([0, *(classes.lookup.n_bins + 1 for classes in variables)])
        own = [np.array(_runs(classes)) for classes in variables]
        sizes = [len(runs) for runs in own]
        self.lines = np.repeat(np.arange(len(variables)), sizes)
        self._firsts = np.cumsum(sizes) - sizes
        runs = np.concatenate(own)
        self._low, self._high = runs[:, :2].astype(np.int64).T + self._starts[self.lines]
        self.costs: Floats = runs[:, 2] + math.log(len(variables))
        """Each one's allowance for chance: the log of the number of conditions as simple as it."""
        unordered = [np.arange(classes.n_ranges, classes.lookup.n_bins) for classes in variables]
        self._unordered_lines = np.repeat(
            np.arange(len(unordered)), [len(own) for own in unordered]
        )
        self._unordered = np.concatenate(unordered) + self._starts[self._unordered_lines]
        self._is_rare = np.concatenate([classes.is_rare for classes in variables])

    def order(self, sums: Floats) -> Ints:
        """The cells in order, with each variable's unordered ones by their z-score of risk."""
        goods, bads = sums[self._unordered, NON_EVENT], sums[self._unordered, EVENT]
        whole = self.total(sums)
        excess = (bads * whole[NON_EVENT] - goods * whole[EVENT]) / (whole[:2].sum() or 1) ** 1.5
        z = (excess / np.sqrt(np.maximum(goods + bads, _TINY))).round(10)
        order = np.arange(len(sums))
        order[self._unordered] = self._unordered[
            np.lexsort((-z, self._is_rare, self._unordered_lines))
        ]
        return order

    def sums(self, by_cell: Floats, order: Ints) -> Floats:
        running = np.zeros((len(by_cell) + 1, by_cell.shape[1]))
        by_cell.take(order, axis=0).cumsum(axis=0, out=running[1:])
        sums: Floats = running.take(self._high, axis=0) - running.take(self._low, axis=0)
        return sums.clip(0)

    def total(self, by_cell: Floats, cells: Cells | None = None) -> Floats:
        """The sums of a whole segment, or of its rows in these cells."""
        if cells is not None:
            by_cell = by_cell[self._starts[cells.line] + np.array(cells.classes)]
        total: Floats = (by_cell if cells else by_cell[: self._starts[1]]).sum(axis=0)
        return total

    def best_of_each(self, scores: Floats) -> Ints:
        """Each variable's choice with the highest score, if above minus infinity; best first."""
        scores = scores.round(6)  # so that the order in which weights were added decides nothing
        highest = np.maximum.reduceat(scores, self._firsts)
        found = np.flatnonzero((scores == highest[self.lines]) & (scores > -np.inf))
        found = found[np.diff(self.lines[found], prepend=-1) > 0]
        return found[np.argsort(-scores[found], kind="stable")]

    def covering(self, cells: Cells, order: Ints) -> Flags:
        """Flag the choices that hold wherever this condition does."""
        places = np.flatnonzero(np.isin(order, self._starts[cells.line] + np.array(cells.classes)))
        covers: Flags = (self._low <= places[0]) & (self._high > places[-1])
        return covers

    def cells(self, choice: int, order: Ints) -> Cells:
        line = int(self.lines[choice])
        classes = order[self._low[choice] : self._high[choice]] - self._starts[line]
        return Cells(line, tuple(sorted(classes.tolist())))


def _runs(classes: Classes) -> list[tuple[int, int, float]]:
    """Each choice's first class, its end, and the logarithm of the number of choices like it."""
    ranges, others = classes.n_ranges, classes.n_common
    kinds = math.log(max(2 * ranges - 1, 0) + others)
    runs = [(0, ranges, kinds)] if ranges else []
    # The cuts share their chances by roundness, so one that is not round needs more evidence.
    roundness = list(map(_roundness, classes.lookup.cuts or ()))
    for above, own in enumerate(roundness, 1):
        cost = kinds + math.log(sum(roundness) / len(roundness) / own)
        runs += [(0, above, cost), (above, ranges, cost)]
    # Each level of a group is one more choice, and their order does not matter.
    for size in range(1, others + 1):
        groups = size * math.log(others) - math.lgamma(size + 1)
        runs.append((ranges, ranges + size, kinds + groups))
    return runs


def _roundness(cut: float) -> float:
    """1 for a cut like 200, a half for one like 250, and a tenth for one like 230."""
    *leading, last = Decimal(repr(cut)).normalize().as_tuple().digits
    return 0.1 ** len(leading) * (5 if leading and last == 5 else 1)
