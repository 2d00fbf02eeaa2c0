"""What all searches for cuts share: running totals, the objective, and the default bin size.

Boundary `i` lies before cell `i`, so a bin is the cells from boundary `start` up to `end`, and a
binning is its ascending boundaries, the first and the last included.
"""

from typing import Any, NamedTuple

import numpy as np

from riskcut.options.binning import BinRules
from riskcut.runtime import in_kernels, kernel
from riskcut.summaries import measures
from riskcut.summaries.arrays import TIE, Flags, Floats, Ints
from riskcut.summaries.counts import EVENT, NON_EVENT, Counts, CountTable
from riskcut.summaries.measures import (
    critical_chi_square,
    effective_counts,
    likelihood_ratio,
)

# The likelihood is the entropy, with each class weighted to its effective rows.
_IV, _GINI, _ENTROPY, LIKELIHOOD, CURVE = range(5)
CRITERIA = {"iv": _IV, "gini": _GINI, "entropy": _ENTROPY}

# Running totals have a column for each class's weight, then one for each class's rows.
_ROWS = 2


class Objective(NamedTuple):
    """The criterion, the whole table's totals, and the limits."""

    criterion: int
    non_event_weight: float
    event_weight: float
    """The classes' weights, like all weights in a search, are shares of the whole table's."""
    non_event_rows: float
    event_rows: float
    effective_non_events: float
    effective_events: float
    max_bins: int
    min_bin_share: float = 0.0
    max_bin_share: float = 1.0
    min_bin_events: float = 0.0
    min_bin_non_events: float = 0.0
    min_rate_gap: float = 0.0
    min_chi_square: float = 0.0
    bin_cost: float = 0.0
    """What each bin must add to the criterion CURVE."""
    least_step: float = 0.0
    """How far a curve's mean must move from one bin to the next, the way that the rate does."""


_RECORD = np.dtype([(name, kind) for name, kind in Objective.__annotations__.items()], align=True)


def as_records(objectives: list[Objective]) -> Any:
    """Kernels take objectives as records, which they can hold in an array, and change."""
    return np.array(objectives, _RECORD)


def objective_of(table: CountTable, rules: BinRules, min_bin_share: float) -> Objective:
    non_events, events = table.class_weights.tolist()
    non_event_rows, event_rows = table.class_rows.tolist()
    effective_non_events, effective_events = table.effective_class_rows.tolist()
    return Objective(
        criterion=CRITERIA[rules.criterion],
        non_event_weight=non_events / (non_events + events),
        event_weight=events / (non_events + events),
        non_event_rows=float(non_event_rows),
        event_rows=float(event_rows),
        effective_non_events=effective_non_events,
        effective_events=effective_events,
        max_bins=rules.max_bins,
        min_bin_share=float(min_bin_share),
        max_bin_share=float(rules.max_bin_share or 1),
        min_bin_events=float(rules.min_bin_events or 0),
        min_bin_non_events=float(rules.min_bin_non_events or 0),
        min_rate_gap=float(rules.min_rate_gap or 0),
        min_chi_square=critical_chi_square(rules.max_p_value) if rules.max_p_value else 0.0,
    )


def running_totals(cells: Counts, table: CountTable) -> Floats:
    """The weights and rows of each class before each boundary of `cells`."""
    running = np.zeros((len(cells) + 1, 2 * _ROWS))
    _accumulate(cells.weights, cells.rows, sum(table.class_weights.tolist()), running)
    return running


@kernel(nogil=False)
def _accumulate(weights: Floats, rows: Ints, whole: float, running: Floats) -> None:
    for outcome in range(_ROWS):
        weight = 0.0
        for cell in range(len(rows)):
            weight += weights[cell, outcome]
            running[cell + 1, outcome] = weight / whole
            running[cell + 1, _ROWS + outcome] = (
                running[cell, _ROWS + outcome] + rows[cell, outcome]
            )


def running_share(running: Floats) -> Floats:
    return running[:, NON_EVENT] + running[:, EVENT]


def even_boundaries(running: Floats, parts: int) -> Ints:
    """Divide the cells into about this many parts of equal weight, unless they are fewer."""
    boundaries = np.empty(parts + 1, np.int64)
    return boundaries[: divide(running, parts, boundaries)]


@kernel(nogil=False)
def divide(running: Floats, parts: int, boundaries: Ints) -> int:
    """Fill in the `even_boundaries`, and return their number."""
    last, at, count = len(running) - 1, 0, 1
    step = (running[last, NON_EVENT] + running[last, EVENT]) / parts
    boundaries[0] = 0
    for part in range(1, parts + 1):
        least = part * step - TIE if part < parts else np.inf
        while last > parts and at < last and running[at, NON_EVENT] + running[at, EVENT] < least:
            at += 1
        at += last <= parts and at < last
        if at > boundaries[count - 1]:
            boundaries[count] = at
            count += 1
    return count


_woe = in_kernels(measures.woe)
_iv_term = in_kernels(measures.iv_term)
_gini_term = in_kernels(measures.gini_term)
_entropy_term = in_kernels(measures.entropy_term)


@in_kernels
def class_weights(running: Floats, start: int, end: int) -> tuple[float, float]:
    return (
        running[end, NON_EVENT] - running[start, NON_EVENT],
        running[end, EVENT] - running[start, EVENT],
    )


@in_kernels
def is_large_enough(running: Floats, start: int, end: int, objective: Objective) -> bool:
    non_events, events = class_weights(running, start, end)
    event_rows = running[end, _ROWS + EVENT] - running[start, _ROWS + EVENT]
    non_event_rows = running[end, _ROWS + NON_EVENT] - running[start, _ROWS + NON_EVENT]
    return bool(
        (non_events + events > 0)
        & (non_events + events >= objective.min_bin_share - TIE)
        & (event_rows >= objective.min_bin_events)
        & (non_event_rows >= objective.min_bin_non_events)
    )


@in_kernels
def criterion_value(non_events: float, events: float, objective: Objective) -> float:
    """A bin's part of the criterion, signed so that more is better."""
    if objective.criterion == _IV:
        non_events /= objective.non_event_weight
        events /= objective.event_weight
        woe = _woe(non_events, events, objective.non_event_rows, objective.event_rows)
        return _iv_term(non_events, events, woe)
    if objective.criterion == LIKELIHOOD:
        rows = objective.effective_non_events + objective.effective_events
        non_events *= objective.effective_non_events / (rows * objective.non_event_weight)
        events *= objective.effective_events / (rows * objective.event_weight)
    share = non_events + events
    if objective.criterion == _GINI:
        return -share * 2 * _gini_term(events / share)
    return -share * (_entropy_term(events / share) + _entropy_term(non_events / share))


@in_kernels
def curve_value(running: Floats, start: int, end: int, objective: Objective) -> float:
    """How well a bin's mean fits a curve, from two more running totals: its weight and sum."""
    weight = running[end, -2] - running[start, -2]
    total = running[end, -1] - running[start, -1]
    return float(total * total / weight) - objective.bin_cost


@in_kernels
def curve_step(running: Floats, start: int, cut: int, end: int) -> float:
    """How far the curve's mean moves at `cut`, in the direction in which the event rate does."""
    a, b = class_weights(running, start, cut)
    c, d = class_weights(running, cut, end)
    before = (running[cut, -1] - running[start, -1]) / (running[cut, -2] - running[start, -2])
    after = (running[end, -1] - running[cut, -1]) / (running[end, -2] - running[cut, -2])
    rise = d / (c + d) - b / (a + b)
    return float(after - before) * (int(rise > TIE) - int(rise < -TIE))


@in_kernels
def chi_square(running: Floats, start: int, cut: int, end: int, objective: Objective) -> float:
    """Pearson's statistic, the square of the z-test's, for the two bins that meet at `cut`."""
    per_non_event = objective.effective_non_events / objective.non_event_weight
    per_event = objective.effective_events / objective.event_weight
    a, b = class_weights(running, start, cut)
    c, d = class_weights(running, cut, end)
    a, b, c, d = a * per_non_event, b * per_event, c * per_non_event, d * per_event
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    return (a + b + c + d) * (a * d - b * c) * (a * d - b * c) / margins if margins > 0 else 0.0


# By default a bin holds enough rows for a stable WOE: this many in all, and this many of the rarer
# class at the population's odds. As a share, that is kept within the two bounds.
_STABLE_ROWS = 50
_RARER_CLASS_ROWS = 10
_SMALL_TABLE_SHARE = 0.05
_LARGE_TABLE_SHARE = 0.01
# Where most values are missing or special, the rest may still form this many bins.
_SPARSE_BINS = 4
# By default, fewer rows than this never form a bin, whatever their event rate.
MIN_ROWS = 10
_SIGNIFICANT = critical_chi_square(0.05)
# A level at one end of the order is the most extreme of many, so it needs a stricter test.
_HIGHLY_SIGNIFICANT = critical_chi_square(1e-5)


def usual_min_share(table: CountTable) -> float:
    """The usual minimum share of a bin: 5% on a small table, and less as the table grows."""
    share = max(
        _STABLE_ROWS / table.effective_rows,
        _RARER_CLASS_ROWS / min(table.effective_class_rows.tolist()),
    )
    return float(min(max(share, _LARGE_TABLE_SHARE), _SMALL_TABLE_SHARE))


def default_min_share(cells: Counts, table: CountTable) -> float:
    """Lower the usual minimum where it would hide the signal of a sparse column or rare level."""
    shares = np.empty(len(cells))
    total, commonest = _cell_shares(cells.weights, 1 / sum(table.class_weights.tolist()), shares)
    least = min(usual_min_share(table), max(total / _SPARSE_BINS, MIN_ROWS / table.effective_rows))
    others = total - float(shares[commonest])
    if MIN_ROWS / table.effective_rows - TIE <= others < least:
        counts = effective_counts(cells.weights, table)
        if likelihood_ratio(counts[commonest], counts.sum(axis=0)) > _SIGNIFICANT:
            return others
    if table.levels is not None:
        least = min([least, *_outlying_shares(cells, shares < least, table)])
    return min(least, total)


@kernel(nogil=False)
def _cell_shares(weights: Floats, per_weight: float, shares: Floats) -> tuple[float, int]:
    """Fill in each cell's share. Return their sum, and the cell with the highest."""
    total, commonest = 0.0, 0
    for cell in range(len(shares)):
        shares[cell] = (weights[cell, NON_EVENT] + weights[cell, EVENT]) * per_weight
        total += shares[cell]
        if shares[cell] > shares[commonest] + TIE:
            commonest = cell
    return total, commonest


def _outlying_shares(levels: Counts, small: Flags, table: CountTable) -> list[float]:
    """Sum the shares of the small, significantly different levels at each end of the order."""
    counts = effective_counts(levels.weights, table)
    outlying = small & (levels.rows.sum(axis=1) >= MIN_ROWS)
    outlying &= likelihood_ratio(counts, counts.sum(axis=0)) > _HIGHLY_SIGNIFICANT
    runs = (np.logical_and.accumulate(outlying[::way])[::way] for way in (1, -1))
    return [levels.weights[run].sum() / table.class_weights.sum() for run in runs if run.any()]
