"""What a Newton step of a logistic regression needs from the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskcut.summaries.arrays import Floats, spans_of


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The weighted log-likelihood at some coefficients, and its first two derivatives."""

    value: float
    gradient: Floats
    information: Floats

    def merge(self, other: Self) -> Self:
        return type(self)(
            self.value + other.value,
            self.gradient + other.gradient,
            self.information + other.information,
        )

    def along(self, bases: Sequence[Floats]) -> Self:
        """Express the derivatives in new coefficients: for each variable, old = basis @ new."""
        olds, news = (spans_of(basis.shape[axis] for basis in bases) for axis in (0, 1))

        def turned(lines: Floats) -> Floats:
            found = np.empty((news[-1].stop, *lines.shape[1:]))
            found[0] = lines[0]
            for basis, old, new in zip(bases, olds, news, strict=True):
                np.matmul(basis.T, lines[old], out=found[new])
            return found

        return type(self)(self.value, turned(self.gradient), turned(turned(self.information).T))

    def at_origin(self, at: Floats) -> Self:
        """Follow the quadratic approximation, taken at `at`, back to coefficients of 0."""
        return type(self)(0.0, self.gradient + self.information @ at, self.information)

    def times(self, factor: float) -> Self:
        """Scale the likelihood as if every weight were multiplied by the factor."""
        if factor == 1:
            return self
        return type(self)(self.value * factor, self.gradient * factor, self.information * factor)


@dataclass(frozen=True, eq=False)
class LogOddsCounts:
    """How the rows fall on the log-odds of each of several models."""

    grid: Floats
    weights: Floats
    """Models x the grid x classes. A row is shared between the two nearest points of the grid."""

    def merge(self, other: Self) -> Self:
        return type(self)(self.grid, self.weights + other.weights)


def probability_of(log_odds: Floats | float) -> Floats:
    with np.errstate(over="ignore"):
        probability: Floats = 1 / (1 + np.exp(-log_odds))
    return probability


def log_odds_of(rate: float) -> float:
    return float(np.log(rate / (1 - rate)))


def class_factors(class_weights: Floats, event_rate: float) -> Floats:
    """The factors on the weights of non-events and events that give this event rate."""
    factors: Floats = np.array([1 - event_rate, event_rate]) * class_weights.sum() / class_weights
    return factors
