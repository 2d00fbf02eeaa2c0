"""Fit an intercept and a slope on a card's log-odds, from the rows' counts at each value."""

from functools import partial

import numpy as np

from riskcut.scorecard.regression import Maximum, maximise, with_prior
from riskcut.summaries.arrays import Floats
from riskcut.summaries.counts import EVENT
from riskcut.summaries.likelihood import Likelihood, probability_of

_PASSES = 15


def refit_line(values: Floats, weights: Floats, start: float) -> Maximum:
    """Fit log-odds as an intercept and a slope on some values, given each one's weight by class."""
    used = weights.any(axis=1)
    measure = partial(_likelihood, np.vstack((np.ones(used.sum()), values[used])), weights[used])
    return maximise(measure, np.array([0.0, start]), np.zeros(2, bool), _PASSES)


def refit_level(
    values: Floats, weights: Floats, intercept: float, penalty: float
) -> tuple[float, float]:
    """As `refit_line`, with a slope of at least 1, under a normal prior of this precision at 0."""
    used = weights.any(axis=1)
    design, floor = np.vstack((np.ones(used.sum()), values[used])), np.array([0.0, 1.0])

    def measure(above: Floats) -> Likelihood:
        line = floor + above
        return with_prior(_likelihood(design, weights[used], line), line, penalty * floor)

    found = maximise(measure, np.array([intercept, 0.0]), floor > 0, _PASSES)
    level, slope = (floor + found.coefficients).tolist()
    return level, slope


def _likelihood(design: Floats, weights: Floats, coefficients: Floats) -> Likelihood:
    log_odds, rows, bads = coefficients @ design, weights.sum(axis=1), weights[:, EVENT]
    rates = probability_of(log_odds)
    value = float(bads @ log_odds - rows @ np.logaddexp(0, log_odds))
    return Likelihood(
        value, design @ (bads - rows * rates), design * (rows * rates * (1 - rates)) @ design.T
    )
