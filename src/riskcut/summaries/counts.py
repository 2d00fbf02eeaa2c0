"""Count tables: the rows and the weight of each class in each cell of one column."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from riskcut.errors import Note
from riskcut.summaries.arrays import Flags, Floats, Ints, Numbers
from riskcut.summaries.lookup import Level, Reading, Special

# The order of a good/bad target's classes.
NON_EVENT, EVENT = 0, 1

NO_VALUES = "no values"
CONSTANT = "constant"


@dataclass(frozen=True, eq=False)
class Counts:
    """Rows and weights, each with a line for every cell (or bin) and a column for every class."""

    rows: Ints
    weights: Floats

    @classmethod
    def chained(cls, parts: Sequence[Self]) -> Self:
        """The lines of all these counts, one under another."""
        rows, weights = [part.rows for part in parts], [part.weights for part in parts]
        return cls(np.concatenate(rows), np.concatenate(weights))

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """Counts of the same shape, along a new first axis."""
        rows, weights = [part.rows for part in parts], [part.weights for part in parts]
        return cls(np.array(rows), np.array(weights))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, cells: slice | Ints | Flags) -> Self:
        return type(self)(self.rows[cells], self.weights[cells])

    def merge(self, other: Self) -> Self:
        return type(self)(self.rows + other.rows, self.weights + other.weights)

    def regroup(self, bin_of_cell: Ints, n_bins: int) -> Self:
        """Add the cells up into bins."""
        n_classes = self.rows.shape[1]
        slots = (bin_of_cell[:, None] * n_classes + np.arange(n_classes)).ravel()

        def add_up(values: Ints | Floats) -> Floats:
            sums = np.bincount(slots, values.ravel(), n_bins * n_classes)
            return sums.astype(np.float64, copy=False).reshape(n_bins, n_classes)

        return type(self)(add_up(self.rows).astype(np.int64), add_up(self.weights))


@dataclass(frozen=True, eq=False)
class CountTable:
    """One column against the target.

    The cells are, in order: the ordinary ones, one for each of `special`, and the missing value.
    Ordinary cells are ranges between `edges` for a numeric column, or else `levels`. A range can
    be empty, as can a special or the missing cell; a level is never empty.
    """

    column: str
    counts: Counts
    squared_weights: Floats
    """Each class's sum of squared weights, which gives the effective number of rows."""
    edges: Numbers | None = None
    levels: tuple[Level, ...] | None = None
    special: tuple[Special, ...] = ()
    ordered: bool = False
    """Whether the levels come in an order that the user gave. If not, they are sorted."""
    required_edges: tuple[int | float, ...] = ()
    """The edges that the plan's cut rule asked for: given cuts, rank groups or equal widths."""
    reading: Reading = Reading()
    notes: tuple[Note, ...] = ()
    """What was guessed or merged in counting. They are saved among the notes of the whole fit."""
    dispersion: float = 1.0
    """Fractions vary less than goods and bads do, by this factor, and so are more evidence."""
    ends: tuple[tuple[float, float], ...] = ()
    """The lowest and the highest fraction, each with its share of the rows' weight."""
    class_weights: Floats = field(init=False)
    class_rows: Ints = field(init=False)
    effective_rows: float = field(init=False)
    effective_class_rows: Floats = field(init=False)

    @property
    def n_ordinary(self) -> int:
        return len(self.counts.rows) - len(self.special) - 1

    @property
    def ordinary(self) -> Counts:
        return self.counts[: self.n_ordinary]

    def __post_init__(self) -> None:
        # Every use of a table needs these. A product adds two columns far faster than `sum` does.
        weights = np.ones(len(self.counts)) @ self.counts.weights
        vars(self).update(
            class_weights=weights,
            class_rows=np.ones(len(self.counts), np.int64) @ self.counts.rows,
            effective_rows=effective_rows(weights, self.squared_weights),
            effective_class_rows=weights**2 / self.squared_weights / self.dispersion,
        )


def effective_rows(weights: Floats, squared_weights: Floats) -> float:
    """Kish's effective size: the number of equal rows that would carry as much evidence."""
    return float(sum(weights.tolist()) ** 2 / np.float64(sum(squared_weights.ravel().tolist())))
