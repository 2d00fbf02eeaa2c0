"""A sample's counts by score and by bin, from which a card is validated and monitored."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskcut.summaries.arrays import TIE, Flags, Floats, Ints
from riskcut.summaries.counts import Counts, effective_rows
from riskcut.summaries.measures import shares

# Only this many unseen levels are kept: the first in sorted order, whatever the batches were.
_MAX_UNSEEN_LEVELS = 1000


@dataclass(frozen=True, eq=False)
class Spread:
    """How a target of fractions varies at each score, which Somers' D and R² need.

    It has a line for each score and outcome that occur together, sorted by both. With w for a
    row's weight and y for its outcome, the mixed sums are of w y (1 - y) and of w² y (1 - y).
    Counting a row as y events and 1 - y non-events overstates its squared error by just those.
    """

    scores: Floats
    hundredths: Floats
    """The outcome, to the nearest hundredth of the target's range."""
    weights: Floats
    mixed: Floats
    mixed_squares: Floats

    @classmethod
    def of(cls, *columns: Floats) -> Self:
        """Sort and add up lines that come in any order and may repeat."""
        scores, at_score = np.unique(columns[0], return_inverse=True)
        keys, lines = np.unique(at_score * 101 + columns[1].astype(np.int64), return_inverse=True)
        sums = (np.bincount(lines, column, len(keys)).astype(np.float64) for column in columns[2:])
        return cls(scores[keys // 101], (keys % 101).astype(np.float64), *sums)

    @property
    def columns(self) -> tuple[Floats, ...]:
        return self.scores, self.hundredths, self.weights, self.mixed, self.mixed_squares

    def at(self, scores: Floats) -> Self:
        among = np.isin(self.scores, scores) | (np.isnan(self.scores) & np.isnan(scores).any())
        return type(self)(*(column[among] for column in self.columns))

    def negated(self) -> Self:
        return self.of(-self.scores, *self.columns[1:])

    def merge(self, other: Self) -> Self:
        return self.of(*map(np.append, self.columns, other.columns))


@dataclass(frozen=True, eq=False)
class ScoreCounts:
    """Counts with a line for each score that occurs, lowest first, and a column for each class."""

    scores: Floats
    counts: Counts
    squared_weights: Floats
    """The sums of the squared weights, laid out as the counts are."""
    spread: Spread | None = None
    """None for goods and bads."""

    def __getitem__(self, lines: slice | Flags) -> Self:
        scores, squares = self.scores[lines], self.squared_weights[lines]
        return type(self)(
            scores, self.counts[lines], squares, self.spread and self.spread.at(scores)
        )

    def negated(self) -> Self:
        spread = self.spread and self.spread.negated()
        return replace(self, scores=-self.scores, spread=spread)[::-1]

    def merge(self, other: Self) -> Self:
        scores, lines = np.unique(np.append(self.scores, other.scores), return_inverse=True)
        mine, theirs = lines[: len(self.scores)], lines[len(self.scores) :]
        counts = self.counts.regroup(mine, len(scores))
        counts = counts.merge(other.counts.regroup(theirs, len(scores)))
        squares = np.zeros(counts.weights.shape)
        squares[mine] += self.squared_weights
        squares[theirs] += other.squared_weights
        spread = self.spread and other.spread and self.spread.merge(other.spread)
        return type(self)(scores, counts, squares, spread)

    @property
    def mixed_squares(self) -> Floats:
        """For each score, the `Spread.mixed_squares`."""
        if self.spread is None:
            return np.zeros(len(self.scores))
        lines = self.scores.searchsorted(self.spread.scores)
        return np.bincount(lines, self.spread.mixed_squares, len(self.scores)).astype(np.float64)

    @property
    def class_rows(self) -> Ints:
        totals: Ints = self.counts.rows.sum(axis=0)
        return totals

    @property
    def class_weights(self) -> Floats:
        totals: Floats = self.counts.weights.sum(axis=0)
        return totals

    @property
    def effective_rows(self) -> float:
        return effective_rows(self.class_weights, self.squared_weights.sum(axis=0))


@dataclass(frozen=True, eq=False)
class SampleCounts:
    """A sample's counts by score and by bin.

    The classes are the non-event, the event and, in monitoring, rows with no outcome.
    """

    scores: ScoreCounts
    bins: dict[str, Counts]
    """For each variable, a line for each bin and a last one for unseen values."""
    unseen: dict[str, dict[str, int]]
    """For each variable, the rows of each value that is unseen or far out of range, by label."""
    out_of_range: dict[str, int]
    """For each variable that has any, the rows whose number is far out of range."""

    def merge(self, other: Self) -> Self:
        return type(self)(
            self.scores.merge(other.scores),
            {name: counts.merge(other.bins[name]) for name, counts in self.bins.items()},
            {
                name: first_levels(Counter(self.unseen.get(name)) + Counter(other.unseen.get(name)))
                for name in self.bins
                if name in self.unseen or name in other.unseen
            },
            dict(Counter(self.out_of_range) + Counter(other.out_of_range)),
        )

    def reweighted(self, factors: Floats) -> Self:
        """Return a copy in which each class's weights are multiplied by its factor."""

        def scaled(counts: Counts) -> Counts:
            return Counts(counts.rows, counts.weights * factors)

        old = self.scores
        scores = ScoreCounts(old.scores, scaled(old.counts), old.squared_weights * factors**2)
        return replace(self, scores=scores, bins={n: scaled(c) for n, c in self.bins.items()})


def band_changes(weights: Floats, n_bands: int) -> Flags:
    """For each score but the lowest, whether it starts a new band of about equal weight."""
    share = shares(weights)
    bands = np.floor((np.cumsum(share) - share / 2) * n_bands + TIE).clip(max=n_bands - 1)
    return np.diff(bands) > 0


def first_levels(rows: dict[str, int]) -> dict[str, int]:
    return dict(sorted(rows.items())[:_MAX_UNSEEN_LEVELS])
