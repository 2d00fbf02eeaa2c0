"""Scored samples set against development, and their tables of discrimination and calibration."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from riskcut.binning.record import woe_against
from riskcut.data.samples import DEVELOPMENT
from riskcut.errors import RiskcutError
from riskcut.options.scorecard import BANDS
from riskcut.scorecard.discrimination import (
    discrimination,
    r_squared,
    somers_d,
    squared_error,
)
from riskcut.scorecard.record import Card
from riskcut.summaries.arrays import Floats, Ints
from riskcut.summaries.counts import EVENT, NON_EVENT, Counts
from riskcut.summaries.lookup import Lookup
from riskcut.summaries.measures import line_shares, psi, shares
from riskcut.summaries.scores import SampleCounts, ScoreCounts, band_changes
from riskcut.summaries.tables import by_group, count_columns
from riskcut.summaries.wording import Wording


class ScoreColumn(NamedTuple):
    """A column of scores that came with no card."""

    name: str
    sign: int
    """-1 if higher is riskier. Its counts then hold the negated values, so that higher is safer."""
    is_probability: bool


@dataclass(frozen=True, eq=False)
class ScoredSamples:
    """A card or a column, and the counts of its scored samples, for validation and monitoring."""

    source: Card | ScoreColumn
    groups: dict[str, SampleCounts]
    """Samples or periods, in order."""
    bands: int | tuple[float, ...]
    weighted: bool
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The limits that the user gave for the lights."""
    graded: Mapping[str, ScoreCounts] = field(default_factory=dict)
    """All the rows by a column of grades, safest first."""
    of_applicants: bool = False
    """Whether the groups hold declined applications too, as a card fitted with rejects expects."""

    @classmethod
    def of_own(
        cls, card: Card, groups: dict[str, SampleCounts], bands: int | tuple[float, ...]
    ) -> Self:
        """Wrap groups from the card's own table, which were sampled as development was."""
        groups = {label: card.as_population(sample) for label, sample in groups.items()}
        return cls(card, groups, bands, weighted=False)

    @property
    def card(self) -> Card:
        if not isinstance(self.source, Card):
            raise RiskcutError(f"This needs a card, and {self.source.name!r} is only a column.")
        return self.source

    @property
    def has_development(self) -> bool:
        return isinstance(self.source, Card) and self.source.measured is not None

    @property
    def is_fractional(self) -> bool:
        return any(own.scores.spread for own in self.with_development.values())

    @property
    def wording(self) -> Wording:
        own = self.has_development and self.card.developed.outcome.weighted
        return Wording(self.is_fractional, self.weighted or own)

    @property
    def has_probabilities(self) -> bool:
        return isinstance(self.source, Card) or self.source.is_probability

    @property
    def grade_names(self) -> tuple[str, ...]:
        grades = self.source.points.grades if isinstance(self.source, Card) else None
        return grades.names if grades else tuple(self.graded)

    @property
    def sign(self) -> int:
        return 1 if isinstance(self.source, Card) else self.source.sign

    @cached_property
    def step(self) -> float:
        """The least gap between two scores; for a column with fractions, a small one."""
        if isinstance(self.source, Card):
            return 10.0**-self.source.points.decimals
        scores = self.overall.scores.scores
        return float(np.ptp(scores)) / 1e6 or 1.0 if (scores % 1).any() else 1.0

    @cached_property
    def development(self) -> SampleCounts:
        return self.card.as_population(self.card.developed.development)

    @cached_property
    def population(self) -> SampleCounts:
        """The development rows that the groups should resemble: with the rejects, or without."""
        inferred = self.card.fitted.inferred if self.of_applicants else None
        return self.development.merge(inferred.rejects) if inferred else self.development

    @property
    def with_development(self) -> dict[str, SampleCounts]:
        label = DEVELOPMENT
        while label in self.groups:
            label += " (fitted)"
        return {label: self.development, **self.groups} if self.has_development else self.groups

    @property
    def shows_weights(self) -> bool:
        return self.wording.by_weight or bool(
            self.has_development and self.card.population_bad_rate
        )

    @cached_property
    def overall(self) -> SampleCounts:
        """All the groups together; development, if there are none."""
        return reduce(SampleCounts.merge, self.groups.values() or [self.development])

    @cached_property
    def band_cuts(self) -> Floats:
        """The scores that part the bands. Tied scores stay in one band.

        A cut belongs to the band above it on the user's scale, which is below if they are negated.
        """
        if not isinstance(self.bands, int):
            return np.unique(self.sign * np.array(self.bands))
        scores = (self.population if self.has_development else self.overall).scores
        changes = band_changes(scores.counts.weights.sum(axis=1), self.bands)
        return (scores.scores[1:] if self.sign > 0 else scores.scores[:-1])[changes]

    def band_of(self, scores: ScoreCounts) -> Ints:
        return self.band_cuts.searchsorted(scores.scores, "right" if self.sign > 0 else "left")

    def banded(self, sample: SampleCounts) -> Counts:
        return sample.scores.counts.regroup(self.band_of(sample.scores), len(self.band_cuts) + 1)

    @cached_property
    def development_bands(self) -> Counts:
        return self.banded(self.population)

    def probability(self, scores: Floats) -> Floats:
        if isinstance(self.source, Card):
            return self.source.points.probability(scores)
        return (self.sign > 0) - scores if self.has_probabilities else scores * np.nan

    def probabilities(self, sample: SampleCounts) -> Floats:
        return self.probability(sample.scores.scores)

    def score_psi(self, sample: SampleCounts) -> float:
        if not self.has_development:
            return math.nan
        return psi(self.development_bands, self.banded(sample))


def validation_of(card: Card) -> ScoredSamples:
    return ScoredSamples.of_own(card, card.fit.holdouts if card.fit else {}, BANDS)


def monitoring_of(card: Card) -> ScoredSamples:
    return ScoredSamples.of_own(card, card.fit.periods if card.fit else {}, BANDS)


def samples_table(review: ScoredSamples) -> pl.DataFrame:
    def table(sample: SampleCounts) -> pl.DataFrame:
        scores = sample.scores
        row = {
            "rows": scores.class_rows.sum(),
            "events": (scores.class_weights if review.is_fractional else scores.class_rows)[EVENT],
            "event_rate": shares(scores.class_weights)[EVENT],
            "mean_probability": line_shares(scores.counts) @ review.probabilities(sample),
            **fit_figures(review, sample),
            **discrimination(scores)._asdict(),
            "psi": review.score_psi(sample),
        }
        return pl.DataFrame([row]).fill_nan(None)

    return _by_sample(review, table)


def fit_figures(review: ScoredSamples, sample: SampleCounts) -> dict[str, float]:
    """The figures by which a target of fractions is judged."""
    if not review.is_fractional:
        return {}
    scores, predicted = sample.scores, review.probabilities(sample)
    return {
        "somers_d": somers_d(scores),
        "r2": r_squared(scores, predicted),
        "rmse": math.sqrt(squared_error(scores, predicted)),
    }


def hand_set_cost_table(card: Card) -> pl.DataFrame:
    """Each sample's Gini, beside that of the card with no points set by hand."""
    fit = card.fitted
    samples = {DEVELOPMENT: fit.development, **fit.holdouts}
    rows = [
        (label, fitted, gini, fitted - gini)
        for label, fitted in (fit.hand_set.fitted_gini if fit.hand_set else {}).items()
        for gini in [discrimination(samples[label].scores).gini]
    ]
    figures = dict.fromkeys(("fitted_gini", "gini", "gini_lost"), pl.Float64)
    return pl.DataFrame(rows, {"sample": pl.String} | figures, orient="row")


def calibration_table(review: ScoredSamples) -> pl.DataFrame:
    """Tabulate calibration and gains by score band, riskiest first."""

    def table(sample: SampleCounts) -> pl.DataFrame:
        counts, weights = review.banded(sample), sample.scores.counts.weights.sum(axis=1)
        expected = weights * review.probabilities(sample)
        goods, bads = shares(counts.weights.T)
        with np.errstate(invalid="ignore"):
            in_bands = np.bincount(review.band_of(sample.scores), expected, len(counts))
            columns = {
                "band": band_labels(review),
                **count_columns(counts, review.shows_weights),
                "mean_probability": in_bands / counts.weights.sum(axis=1),
                "lift": bads / line_shares(counts),
                "cumulative_share": np.cumsum(line_shares(counts)),
                "cumulative_events": np.cumsum(bads),
                "cumulative_non_events": np.cumsum(goods),
            }
        return pl.DataFrame(columns, nan_to_null=True)

    return _by_sample(review, table)


def cutoffs_table(review: ScoredSamples) -> pl.DataFrame:
    """Tabulate each score that occurs as the lowest approved. The last two columns are the ROC."""

    def table(sample: SampleCounts) -> pl.DataFrame:
        scores, weights = review.sign * sample.scores.scores, sample.scores.counts.weights
        approved = np.cumsum(weights[::-1], axis=0)[::-1]
        with np.errstate(invalid="ignore"):
            declined = 1 - approved / approved[0]
        columns = {
            "cutoff": scores.astype(np.int64)
            if review.step == 1 and not (scores % 1).any()
            else scores,
            "approval_rate": approved.sum(axis=1) / approved[0].sum(),
            "event_rate": shares(approved)[:, EVENT],
            "events_declined": declined[:, EVENT],
            "non_events_declined": declined[:, NON_EVENT],
        }
        return pl.DataFrame(columns, nan_to_null=True)

    return _by_sample(review, table)


_SCORE_RANGES = 20


def distribution_table(review: ScoredSamples) -> pl.DataFrame:
    """Tabulate each outcome's share in equal ranges of the score, named by their midpoints."""
    scores = np.concatenate([p.scores.scores for p in review.with_development.values()])
    # A range holds a whole number of possible scores, or some would look fuller than others.
    step = review.step
    steps = np.rint((scores.max() - scores.min()) / step) + 1
    width = np.ceil(steps / _SCORE_RANGES)
    middles = scores.min() + step * (np.arange(0, steps, width) + (width - 1) / 2)

    def table(sample: SampleCounts) -> pl.DataFrame:
        ranges = np.rint((sample.scores.scores - scores.min()) / step) // width
        counts = sample.scores.counts.regroup(ranges.astype(np.int64), len(middles))
        goods, bads = shares(counts.weights.T)
        return pl.DataFrame(
            {"score": review.sign * middles, "event_share": bads, "non_event_share": goods}
        )

    return _by_sample(review, table)


def sample_woe_table(review: ScoredSamples) -> pl.DataFrame:
    card = review.card

    def table(sample: SampleCounts) -> pl.DataFrame:
        return by_group(
            "variable",
            {
                v.name: woe_against(v.lookup, woe, sample.bins[v.name], review.shows_weights)
                for v in card.points.variables
                for woe in [card.woe(v.name) if card.measured else None]
            },
        )

    return _by_sample(review, table)


def band_labels(review: ScoredSamples) -> tuple[str, ...]:
    """Riskiest first."""
    cuts = sorted((review.sign * review.band_cuts).tolist())
    return Lookup(cuts=tuple(cuts)).labels[:: review.sign]


def _by_sample(
    review: ScoredSamples, table: Callable[[SampleCounts], pl.DataFrame]
) -> pl.DataFrame:
    return by_group("sample", {label: table(p) for label, p in review.with_development.items()})
