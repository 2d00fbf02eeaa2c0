"""How well scores rank outcomes and how near their probabilities are, from counts by score."""

import math
from typing import NamedTuple

import numpy as np

from riskcut.summaries.arrays import TIE, Floats
from riskcut.summaries.counts import EVENT, NON_EVENT
from riskcut.summaries.measures import shares
from riskcut.summaries.scores import ScoreCounts

# The 97.5th percentile of the normal distribution.
Z_95 = 1.959963984540054
# The classes of the rows that have an outcome.
KNOWN = [NON_EVENT, EVENT]


class Discrimination(NamedTuple):
    """The AUC, the Gini with its 95% interval, and the KS statistic.

    All are NaN if a class has no rows. The interval is also NaN if a class has only one.
    """

    auc: float = math.nan
    gini: float = math.nan
    gini_low: float = math.nan
    gini_high: float = math.nan
    ks: float = math.nan


def placements_of(scores: ScoreCounts) -> tuple[float, Floats]:
    """The AUC and, for a good and a bad at each score, the share of the others ranked rightly."""
    goods, bads = shares(scores.counts.weights[:, KNOWN].T)
    placements = np.column_stack((np.cumsum(bads) - bads / 2, 1 - np.cumsum(goods) + goods / 2))
    return float(goods @ placements[:, NON_EVENT]), placements


def delong_error(deviations: Floats, squares: Floats, mixed: Floats, scores: ScoreCounts) -> float:
    """DeLong's standard error of an AUC, or of the gap between two.

    `deviations` are the placements less their mean. A fraction is both a good and a bad, so
    `mixed` gives the covariance of its two placements.
    """
    sizes = scores.class_weights[KNOWN]
    squares = (squares[:, KNOWN] - mixed[:, None]) / sizes**2
    # One less the reciprocal of the effective rows: the weighted form of dividing by n - 1.
    unbiased = 1 - squares.sum(axis=0)
    if not ((scores.class_rows[KNOWN] > 1).all() and unbiased.all()):
        return math.nan
    together = 2 * mixed @ deviations.prod(axis=1) / sizes.prod() / math.sqrt(unbiased.prod())
    return math.sqrt(max(((squares * deviations**2).sum(axis=0) / unbiased).sum() + together, 0))


def auc_and_error(scores: ScoreCounts, mixed: Floats | None = None) -> tuple[float, float]:
    if not scores.class_weights[KNOWN].all():
        return math.nan, math.nan
    auc, placements = placements_of(scores)
    mixed = scores.mixed_squares if mixed is None else mixed
    return auc, delong_error(placements - auc, scores.squared_weights, mixed, scores)


def discrimination(scores: ScoreCounts, mixed: Floats | None = None) -> Discrimination:
    """Measure how well scores rank goods above bads. A tie counts as half a correct pair.

    `mixed` stands for the scores' `mixed_squares`, where their spread was not counted.
    """
    auc, error = auc_and_error(scores, mixed)
    if math.isnan(auc):
        return Discrimination()
    goods, bads = np.cumsum(shares(scores.counts.weights[:, KNOWN].T), axis=1)
    gini, reach = 2 * auc - 1, 2 * Z_95 * error
    low, high = np.clip([gini - reach, gini + reach], -1, 1).tolist()
    return Discrimination(auc, gini, low, high, float(np.abs(bads - goods).max()))


def somers_d(scores: ScoreCounts) -> float:
    """Of the pairs whose outcomes differ, the share ranked rightly less that ranked wrongly.

    For goods and bads this is the Gini.
    """
    if (spread := scores.spread) is None:
        return discrimination(scores).gini
    lines, weights = scores.scores.searchsorted(spread.scores), shares(spread.weights)
    lower, net, pairs = np.zeros(len(scores.scores)), 0.0, 0.0
    for outcome in np.unique(spread.hundredths):
        own = np.flatnonzero(spread.hundredths == outcome)
        at, below = lines[own], np.cumsum(lower)  # the weight of lower outcomes, up to each score
        net += weights[own] @ (below[-1] - 2 * below[at] + lower[at])
        pairs += weights[own].sum() * below[-1]
        lower[at] += weights[own]
    return net / pairs if pairs else math.nan


def squared_error(scores: ScoreCounts, predicted: Floats | float) -> float:
    """The mean squared error of a prediction for each score, over the rows with an outcome."""
    goods, bads = scores.counts.weights[:, KNOWN].T
    mixed = scores.spread.mixed.sum() if scores.spread else 0.0
    total = (goods * predicted**2 + bads * (1 - predicted) ** 2).sum() - mixed
    return max(float(total / size), 0.0) if (size := goods.sum() + bads.sum()) else math.nan


def r_squared(scores: ScoreCounts, predicted: Floats) -> float:
    """The share of the variance that the predictions explain, as they are."""
    variance = squared_error(scores, shares(scores.class_weights[KNOWN])[EVENT])
    return 1 - squared_error(scores, predicted) / variance if variance > TIE**1.5 else math.nan


def mean_error(scores: ScoreCounts, predicted: Floats) -> tuple[float, float]:
    """By how much the outcomes pass their predictions on average, and its standard error."""
    weights, rows = scores.counts.weights[:, KNOWN], scores.effective_rows
    error = float((weights[:, EVENT] - weights.sum(axis=1) * predicted).sum() / weights.sum())
    centre, (goods, bads) = predicted + error, scores.squared_weights[:, KNOWN].T
    total = (goods * centre**2 + bads * (1 - centre) ** 2 - scores.mixed_squares).sum()
    if rows < 1 + TIE:
        return error, math.nan
    return error, math.sqrt(max(total, 0) * rows / (rows - 1)) / float(weights.sum())
