"""Reject inference: the four methods, as functions of how accepts and rejects score.

The accepts' own card is fitted first. Its variables, bins, tests and standard errors rest on real
outcomes, and stay. Only its points are then refitted, to all applicants.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from riskcut.options.scorecard import InferenceMethod
from riskcut.summaries.arrays import TIE, Floats, Ints
from riskcut.summaries.counts import EVENT
from riskcut.summaries.inference import Inference
from riskcut.summaries.likelihood import Likelihood, probability_of
from riskcut.summaries.lookup import Lookup
from riskcut.summaries.measures import shares
from riskcut.summaries.points import Points
from riskcut.summaries.scores import SampleCounts, ScoreCounts, band_changes

# Each band has as many of the accepts' bads, so bands are narrow where the rejects are.
_BANDS = 10


class Applicants(Protocol):
    """The accepts of a fit, and the rejects beside them. Each call is a pass over rows."""

    share: float
    """The rejects' share of all applicants."""

    def scores(self, points: Points) -> ScoreCounts:
        """How the rejects fall on a card's scores."""

    def coded(self, lookups: Mapping[str, Lookup]) -> Callable[[Inference, Floats], Likelihood]:
        """The likelihood of all applicants, for an intercept followed by log-odds by cell."""


@dataclass(frozen=True, eq=False)
class Inferred:
    """The record of a card's reject inference."""

    method: InferenceMethod
    risk: float
    share: float
    file: str | None
    rejects: SampleCounts
    """On the final card, with inferred outcomes, and weighted to their share beside development."""
    accepts_points: tuple[tuple[int | float, ...], ...]
    """Each variable's points in the card of the accepts alone."""
    accepts_coefficients: Floats


@dataclass(frozen=True, eq=False)
class Scored:
    """Accepts and rejects on the accepts' own card, and what is assumed of the rejects."""

    points: Points
    log_odds: Sequence[Floats]
    """The card before it was rounded: its intercept, and each variable's bins."""
    accepts: ScoreCounts
    class_factors: Floats
    """The factors on goods and bads that bring the accepts to their population's bad rate."""
    rejects: ScoreCounts
    share: float
    risk: float

    def inference(self, method: InferenceMethod) -> Inference:
        return _METHODS[method](self)

    @cached_property
    def parcels(self) -> Inference:
        """Each reject takes its band's odds among the accepts, times the assumed risk."""
        bads = self.accepts.counts.weights[:, EVENT]
        cuts = self.units_of(self.accepts)[1:][band_changes(bads, _BANDS)]
        odds = self.in_bands(self.accepts, cuts) * self.class_factors * [1, self.risk]
        weight = self.accepts.class_weights.sum() * self.share / (1 - self.share)
        return Inference(
            units=np.concatenate(self.points.units).astype(np.float64),
            cuts=cuts,
            rates=shares(odds)[:, EVENT],
            log_odds=None,
            accept_factors=np.tile(self.class_factors, (len(odds), 1)),
            reject_factor=float(weight / self.rejects.class_weights.sum()),
        )

    @property
    def accepts_alone(self) -> Inference:
        return replace(self.parcels, reject_factor=0.0)

    def units_of(self, scores: ScoreCounts) -> Floats:
        return np.rint(scores.scores * self.points.per_point)

    def bands_of(self, scores: ScoreCounts, cuts: Floats) -> Ints:
        return cuts.searchsorted(self.units_of(scores), side="right")

    def in_bands(self, scores: ScoreCounts, cuts: Floats) -> Floats:
        return scores.counts.regroup(self.bands_of(scores, cuts), len(cuts) + 1).weights

    def widening(self, inference: Inference) -> float:
        """How much standard errors grow, where the inference weights the accepts unevenly."""

        def variance(own: Inference) -> float:
            factors = own.accept_factors[self.bands_of(self.accepts, own.cuts)]
            squares = (self.accepts.squared_weights * factors**2).sum(axis=0)
            return float((squares / (self.accepts.counts.weights * factors).sum(axis=0) ** 2).sum())

        ratio = variance(inference) / variance(self.accepts_alone)
        return math.sqrt(ratio) if ratio > 1 + TIE else 1.0


def _fuzzy(scored: Scored) -> Inference:
    log_odds = np.concatenate(scored.log_odds)
    log_odds[0] += math.log(scored.risk)
    return replace(scored.parcels, log_odds=log_odds)


def _cutoff(scored: Scored) -> Inference:
    """The lowest scores are bad, as many as are expected. Those on the cut-off share the rest."""
    weights = scored.rejects.counts.weights[:, 0]
    log_odds = scored.points.log_odds(scored.rejects.scores)
    expected = weights @ probability_of(log_odds + math.log(scored.risk))
    running = np.cumsum(weights)
    at = min(int(running.searchsorted(expected)), len(running) - 1)
    rest = np.clip(1 - (running[at] - expected) / weights[at], 0, 1)
    return replace(
        scored.parcels,
        cuts=scored.units_of(scored.rejects)[at] + np.array([0.0, 1.0]),
        rates=np.array([1.0, rest, 0.0]),
        accept_factors=np.tile(scored.class_factors, (3, 1)),
    )


def _reweighting(scored: Scored) -> Inference:
    """Each band's accepts take on the weight of its rejects, the bads more by the assumed risk."""
    parcels = scored.parcels
    accepts = scored.in_bands(scored.accepts, parcels.cuts)
    rejects = scored.in_bands(scored.rejects, parcels.cuts) * parcels.reject_factor
    added = rejects * np.column_stack((1 - parcels.rates, parcels.rates))
    more = np.divide(added, accepts, out=np.zeros(added.shape), where=accepts > 0)
    return replace(scored.accepts_alone, accept_factors=parcels.accept_factors + more)


_METHODS: dict[InferenceMethod, Callable[[Scored], Inference]] = {
    "fuzzy": _fuzzy,
    "parcelling": lambda scored: scored.parcels,
    "cutoff": _cutoff,
    "reweighting": _reweighting,
}
