"""Count rows on a column of scores, and on two scores at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from riskcut.data.columns import as_floats
from riskcut.data.recoding import Unseen
from riskcut.data.samples import Batch, Grouping
from riskcut.engine.groups import Grouped, Groups, score_counts, sums_by
from riskcut.engine.scoring import Scorer
from riskcut.errors import RiskcutError
from riskcut.summaries.arrays import Floats
from riskcut.summaries.pairs import PairCounts


def _finite(column: pl.Series) -> Floats:
    """The numbers, with NaN for any that is missing or infinite."""
    numbers = as_floats(column) + 0.0  # never -0.0
    return np.where(np.isfinite(numbers), numbers, np.nan)


@dataclass(frozen=True)
class CountColumn:
    """A job that counts each group's rows by a column's value. Any NaN is the last score."""

    name: str
    grouping: Grouping

    def __call__(self, batch: Batch) -> Grouped:
        groups = Groups(self.grouping, batch)
        counts = score_counts(_finite(batch.column(self.name)), groups, batch)
        return Grouped(self.grouping.column, dict(zip(groups.labels, counts, strict=True)))


@dataclass(frozen=True, eq=False)
class Paired:
    pairs: PairCounts
    unseen: tuple[Unseen, Unseen]
    """For the new card and for the old."""

    def merge(self, other: Self) -> Self:
        new, old = (mine + theirs for mine, theirs in zip(self.unseen, other.unseen, strict=True))
        return type(self)(self.pairs.merge(other.pairs), (new, old))


@dataclass(frozen=True)
class CountPairs:
    """A job that counts the rows by a card's score and by another's, or by a column."""

    new: Scorer
    old: Scorer | str
    amount: str | None

    def __call__(self, batch: Batch) -> Paired:
        unseen = Unseen(), Unseen()
        amounts = _finite(batch.column(self.amount)) if self.amount else np.zeros(len(batch))
        if np.isnan(amounts).any():
            raise RiskcutError(
                f"The amount {self.amount!r} is missing in some rows. Fill it in, or leave it out."
            )
        scores = {
            "new": _scores(self.new, batch, unseen[0]),
            "old": _scores(self.old, batch, unseen[1]),
        }
        sums = sums_by(scores, batch.target, amount=amounts)
        sums = sums.with_columns(pl.col("old").fill_nan(None), pl.col("rows").cast(pl.Int64))
        return Paired(PairCounts.of(sums), unseen)


def _scores(source: Scorer | str, batch: Batch, unseen: Unseen) -> Floats:
    if isinstance(source, str):
        return _finite(batch.column(source))
    pairs = zip(source.binners, source.units, strict=True)
    parts = (units.take(binner(batch.column(binner.name), unseen)) for binner, units in pairs)
    return source.score(parts) / source.points.per_point
