"""How the same rows fall on two scores, from which the two are compared."""

from dataclasses import dataclass
from typing import Self

import polars as pl

KEYS = ("new", "old", "class")


@dataclass(frozen=True, eq=False)
class PairCounts:
    frame: pl.DataFrame
    """A row for each of the `KEYS` that occurs, with its rows, weight, squares and amount.

    For a target of fractions, the rows of events also have the `Spread.mixed_squares`, as mixed.
    """

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        return cls(rows.group_by(KEYS).sum().sort(KEYS))

    def merge(self, other: Self) -> Self:
        return self.of(pl.concat([self.frame, other.frame]))
