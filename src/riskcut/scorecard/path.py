"""What a card would lose with fewer variables: its path, and a test of each variable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from riskcut.scorecard.calibration import refit_line
from riskcut.scorecard.regression import without_variable
from riskcut.summaries.arrays import Floats
from riskcut.summaries.counts import EVENT, NON_EVENT
from riskcut.summaries.likelihood import LogOddsCounts
from riskcut.summaries.measures import shares


@dataclass(frozen=True, eq=False)
class Path:
    """The card's variables, in the reverse of the order in which `max_variables` drops them."""

    names: tuple[str, ...]
    gini: Floats
    """That of the card of the variables so far, in development."""
    holdout_gini: Floats | None
    likelihood_ratio: Floats
    """Twice the log-likelihood that the whole card loses without each variable."""


def smaller_models(full: Floats, gradient: Floats, covariance: Floats) -> Floats:
    """The models of the first 1, 2, ... variables; then the full one, and that without each.

    Each model is a line of coefficients, the intercept first. They come from the quadratic
    approximation, whose error lies mostly in the level and the scale of the log-odds. A card is
    shrunk, so the tests start from the likeliest model: else a smaller one could fit better.
    """
    best = full + covariance @ gradient
    without = best - (covariance * (best / np.diag(covariance))[:, None])[1:]
    nested = [full]
    for last in range(len(full) - 1, 1, -1):
        smaller, covariance = without_variable(nested[-1], covariance, last)
        nested.append(smaller)
    return np.vstack((nested[::-1], best, without))


def path_of(
    names: Sequence[str],
    models: Floats,
    development: Callable[[Floats], LogOddsCounts],
    holdout: Callable[[Floats], LogOddsCounts | None],
) -> Path:
    """Measure the `smaller_models`, in one pass over each sample."""
    n = len(names)
    counts, held_out = development(models), holdout(models[:n])
    full, *without = (_best_likelihood(counts.grid, weights) for weights in counts.weights[n:])
    return Path(
        tuple(names),
        _ginis(counts.weights[:n]),
        _ginis(held_out.weights) if held_out and held_out.weights.any(axis=(0, 1)).all() else None,
        2 * np.maximum(full - np.array(without), 0),
    )


def _ginis(weights: Floats) -> Floats:
    goods, bads = shares(weights[..., NON_EVENT]), shares(weights[..., EVENT])
    ginis: Floats = 2 * (bads * (goods.cumsum(axis=1) - goods / 2)).sum(axis=1) - 1
    return ginis


def _best_likelihood(grid: Floats, weights: Floats) -> float:
    """The log-likelihood of one model, with the level and the scale of its log-odds refitted."""
    return refit_line(grid, weights, start=1.0).likelihood.value
