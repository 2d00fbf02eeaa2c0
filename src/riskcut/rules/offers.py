"""The conditions that can be added to a segment, and the test that each must pass.

Sums have the weight of the goods and of the bads along their last axis. With row weights, the rows
of each follow.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from riskcut.rules.classes import Classes
from riskcut.summaries.arrays import Flags, Floats, Ints
from riskcut.summaries.counts import EVENT, NON_EVENT
from riskcut.summaries.measures import likelihood_ratio
from riskcut.summaries.rules import Cells

# The chance that pure noise gives a rule is at most about this.
FALSE_RULE_RATE = 0.01
_TINY = 1e-300


class Offers:
    """Every condition on offer: each tail of a variable's ranges, and groups of its other classes.

    Those others are levels, special codes and the missing value. Within a segment they are put in
    order, riskiest first, so that every offer is a run of cells and is summed by one subtraction.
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
        """The logarithm of the number of conditions that are as simple as each."""
        loose = [np.arange(classes.n_ranges, classes.lookup.n_bins) for classes in variables]
        self._loose_lines = np.repeat(np.arange(len(loose)), [len(own) for own in loose])
        self._loose = np.concatenate(loose) + self._starts[self._loose_lines]
        self._is_rare = np.concatenate([classes.is_rare for classes in variables])

    def order(self, sums: Floats) -> Ints:
        """The cells, with each variable's unordered ones by how surely they are the riskier."""
        goods, bads = sums[self._loose, NON_EVENT], sums[self._loose, EVENT]
        whole = self.total(sums)
        excess = (bads * whole[NON_EVENT] - goods * whole[EVENT]) / (whole[:2].sum() or 1) ** 1.5
        sureness = (excess / np.sqrt(np.maximum(goods + bads, _TINY))).round(10)
        order = np.arange(len(sums))
        order[self._loose] = self._loose[np.lexsort((-sureness, self._is_rare, self._loose_lines))]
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
        """Each variable's offer with the highest score, if above minus infinity. The best first."""
        scores = scores.round(6)  # so that the order in which weights were added decides nothing
        highest = np.maximum.reduceat(scores, self._firsts)
        found = np.flatnonzero((scores == highest[self.lines]) & (scores > -np.inf))
        found = found[np.diff(self.lines[found], prepend=-1) > 0]
        return found[np.argsort(-scores[found], kind="stable")]

    def covering(self, cells: Cells, order: Ints) -> Flags:
        """Flag the offers that hold wherever this condition does."""
        places = np.flatnonzero(np.isin(order, self._starts[cells.line] + np.array(cells.classes)))
        covers: Flags = (self._low <= places[0]) & (self._high > places[-1])
        return covers

    def cells(self, offer: int, order: Ints) -> Cells:
        line = int(self.lines[offer])
        classes = order[self._low[offer] : self._high[offer]] - self._starts[line]
        return Cells(line, tuple(sorted(classes.tolist())))


def _runs(classes: Classes) -> list[tuple[int, int, float]]:
    """Each offer's first class, its end, and the logarithm of the number of offers like it."""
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
        choices = size * math.log(others) - math.lgamma(size + 1)
        runs.append((ranges, ranges + size, kinds + choices))
    return runs


def _roundness(cut: float) -> float:
    """There are twice as many numbers like 250 as like 200, and ten times as many like 230."""
    *leading, last = Decimal(repr(cut)).normalize().as_tuple().digits
    return 0.1 ** len(leading) * (5 if leading and last == 5 else 1)


def excess(sums: Floats, rate: float | Floats) -> Floats:
    """The log-likelihood ratio of some rows' own bad rate to this one; negative if it is lower."""
    goods, bads = sums[:, NON_EVENT] + _TINY, sums[:, EVENT] + _TINY
    own = bads / (goods + bads)
    ratio: Floats = bads * np.log(own / rate) + goods * np.log((1 - own + _TINY) / (1 - rate))
    return np.copysign(ratio, own - rate)


@dataclass(frozen=True, eq=False)
class ChanceTest:
    """Whether conditions raise a bad rate further than the best of a search would by chance."""

    rows_per_weight: Floats
    """For goods and for bads, the factor that turns a weight into rows of equal evidence."""

    def effective(self, sums: Floats) -> Floats:
        return sums[..., :2] * self.rows_per_weight

    def passes(self, parts: Floats, whole: Floats, costs: Floats | float) -> Flags:
        """Test each part against the rest of the whole, allowing for the costs of finding it."""
        evidence = _surprise(self.effective(parts), self.effective(whole))
        if parts.shape[-1] > 2:  # or else a few large weights could make a rule
            evidence = np.minimum(evidence, _surprise(parts[..., 2:], whole[..., 2:]))
        return evidence.round(6) > costs - math.log(FALSE_RULE_RATE)


def _surprise(parts: Floats, whole: Floats) -> Floats:
    """Minus the logarithm of the one-sided p-value of the G-test, as it is far out in the tail."""
    is_riskier = parts[..., EVENT] * whole[NON_EVENT] > parts[..., NON_EVENT] * whole[EVENT]
    statistic = np.maximum(likelihood_ratio(parts, whole), 1)
    return np.where(is_riskier, (statistic + np.log(2 * math.pi * statistic)) / 2, 0)
