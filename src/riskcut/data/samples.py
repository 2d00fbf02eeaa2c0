"""Which rows count: development or holdout, a batch at a time, and by period."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Protocol, Self

import numpy as np
import polars as pl

from riskcut.data.columns import as_floats, as_levels, code_levels, unnamed
from riskcut.data.meaning import why_unusable
from riskcut.data.target import Extent, Target, target_numbers
from riskcut.errors import RiskcutError, listing
from riskcut.summaries.arrays import Codes, Flags, Floats
from riskcut.summaries.lookup import MISSING_LABEL, Level, spell, spelling_key

DEVELOPMENT, HOLDOUT, OUT_OF_TIME = "development", "holdout", "out_of_time"
MAX_SAMPLES = 50

_DEVELOPMENT_WORDS = {"dev", DEVELOPMENT, "train", "training"}
# (development, holdout): the answers to "is this row held out?"
_ANSWERS: tuple[tuple[Level, Level], ...] = ((0, 1), ("no", "yes"), ("n", "y"))
# Keeps the draws apart from those of a table that was itself simulated with the same seed.
_STREAM = 7_919


@dataclass(frozen=True)
class RandomSplit:
    """A holdout that is a random share of the rows."""

    share: float
    seed: int

    def held_out(self, first_row: int, n_rows: int) -> Flags:
        """Flag the held-out rows. A row's draw depends on its position, not on the batches."""
        bits = np.random.PCG64([_STREAM, self.seed]).advance(first_row)
        return bits.random_raw(n_rows) < np.uint64(int(self.share * 2**64))


@dataclass(frozen=True)
class MarkedSplit:
    """A holdout that is marked by the values of a column."""

    column: str
    development: tuple[Level, ...]
    """The values that mark development rows, as the column spells them."""
    named: bool
    """Whether the other values are the names of samples, rather than a mere yes."""


Split = RandomSplit | MarkedSplit


def marked_split(column: str, values: Sequence[Level], given: Sequence[Level]) -> MarkedSplit:
    """Decide which of a column's values mark development. `given` has any that the user named."""
    keys = set(map(spelling_key, values))
    held = f"The holdout column {column!r} holds {listing(values)}"
    if len(keys) > MAX_SAMPLES:
        raise RiskcutError(f"{held}, but may mark at most {MAX_SAMPLES} samples.")
    if absent := [value for value in given if spelling_key(value) not in keys]:
        raise RiskcutError(f"{held}, so development cannot be {absent[0]!r}.")
    answers = next((pair for pair in _ANSWERS if keys == set(pair)), None)
    wanted = set(map(spelling_key, given)) or ({answers[0]} if answers else _DEVELOPMENT_WORDS)
    development = tuple(value for value in values if spelling_key(value) in wanted)
    if not development:
        raise RiskcutError(
            f"{held}. Say which rows are for development with development= (--development)."
        )
    return MarkedSplit(column, development, named=answers is None)


@dataclass(frozen=True)
class OutOfTime:
    """A holdout of the rows from some period on."""

    column: str
    start: date | frozenset[Level]
    """The first day; or, for a column that does not hold dates as such, all the later values."""

    def held_out(self, frame: pl.DataFrame) -> Flags:
        column, start = unnamed(frame.get_column(self.column)), self.start
        if isinstance(start, date):
            return (column.dt.date() >= start).fill_null(False).to_numpy()
        return code_levels(column, start.__contains__) > 0


class RowFilter(Protocol):
    """Flags some rows, such as those that a card approves, by their values in `columns`."""

    columns: list[str]

    def __call__(self, frame: pl.DataFrame) -> Flags: ...


@dataclass(frozen=True)
class Sample:
    """Which rows count, and for what. Rows with no class or no weight are left out."""

    target: str | None = None
    classes: tuple[tuple[Level, ...], ...] = ()
    """For each class, the target's values that spell it."""
    weight: str | None = None
    split: Split | None = None
    later: OutOfTime | None = None
    part: str = DEVELOPMENT
    """The rows that count. A row that is out of time is in neither side of the split."""
    unlabelled: bool = False
    """Count the rows with no class too, as a class after the others."""
    among: RowFilter | None = None
    extent: Extent | None = None
    """Given for a target of fractions. Rows above its middle are the second class."""

    @property
    def columns(self) -> list[str]:
        marker = self.split.column if isinstance(self.split, MarkedSplit) else None
        period = self.later.column if self.later else None
        names = (
            self.target,
            self.weight,
            marker,
            period,
            *(self.among.columns if self.among else ()),
        )
        return [name for name in names if name is not None]

    def of_fractions(self, extent: Extent) -> Self:
        return replace(self, classes=((), ()), extent=extent)

    @property
    def n_classes(self) -> int:
        return max(len(self.classes) + self.unlabelled, 1)


@dataclass(frozen=True, eq=False)
class Batch:
    """Some of a table's rows, of which those in the sample are marked."""

    frame: pl.DataFrame
    kept: pl.Series | None
    """Which of the frame's rows are in the sample; None if all are."""
    target: Target
    """The outcomes and weights of the kept rows."""

    @classmethod
    def of(cls, frame: pl.DataFrame, sample: Sample, first_row: int | None = 0) -> Self:
        """Find the sample in a frame. `first_row` is its place in the table, if rows have one."""
        classes, fractions = _outcomes(frame, sample)
        kept = classes >= 0
        if sample.among is not None:
            kept &= sample.among(frame)
        if sample.later is not None:
            kept &= sample.later.held_out(frame) == (sample.part == OUT_OF_TIME)
        if sample.split is not None and sample.part != OUT_OF_TIME:
            kept &= _held_out(frame, sample.split, first_row) == (sample.part == HOLDOUT)
        weights = None
        if sample.weight is not None:
            weights = _weights(frame.get_column(sample.weight), kept, first_row)
            kept &= weights > 0
        span = (sample.extent.low, sample.extent.high) if sample.extent else (0.0, 1.0)
        target = Target(classes, sample.n_classes, weights, fractions, span)
        return cls(frame, None, target) if kept.all() else cls(frame, pl.Series(kept), target[kept])

    def __len__(self) -> int:
        return len(self.target)

    def column(self, name: str) -> pl.Series:
        # Filtering one column at a time spares a copy of the table.
        column = self.frame.get_column(name)
        return column if self.kept is None else column.filter(self.kept)

    def slices(self, rows: int) -> Iterator[Self]:
        """Yield the same rows in one or more smaller batches."""
        if self.frame.height <= rows:
            yield self
            return
        done = 0
        for start in range(0, self.frame.height, rows):
            frame = self.frame.slice(start, rows)
            kept = None if self.kept is None else self.kept.slice(start, rows)
            part = slice(done, done + (frame.height if kept is None else int(kept.sum())))
            yield type(self)(frame, kept, self.target[part])
            done = part.stop


def _outcomes(frame: pl.DataFrame, sample: Sample) -> tuple[Codes, Floats | None]:
    """Each row's class, or -1 if it is left out; and its fraction, if the target has those."""
    if sample.target is None:
        return np.full(frame.height, sample.n_classes - 1, np.int32), None
    column, none = (
        frame.get_column(sample.target),
        sample.n_classes - 1 if sample.unlabelled else -1,
    )
    if sample.extent is not None:
        values = target_numbers(column)
        classes, unknown = (values > sample.extent.middle).astype(np.int32), np.isnan(values)
        fractions = values.clip(0, 1)
        classes[unknown], fractions[unknown] = none, 0
        return classes, fractions
    codes: dict[Level | None, int] = {
        v: code for code, values in enumerate(sample.classes) for v in values
    }
    return code_levels(as_levels(column), lambda level: codes.get(level, none)), None


def _held_out(frame: pl.DataFrame, split: Split, first_row: int | None) -> Flags:
    if isinstance(split, RandomSplit):
        assert first_row is not None
        return split.held_out(first_row, frame.height)
    marks = as_levels(frame.get_column(split.column))
    return code_levels(marks, split.development.__contains__) < 1


def _weights(column: pl.Series, labelled: Flags, first_row: int | None) -> Floats:
    if not column.dtype.is_numeric():
        raise RiskcutError(f"The weight column {column.name!r} holds {column.dtype}, not numbers.")
    weights = as_floats(column)
    faulty = labelled & ~(np.isfinite(weights) & (weights >= 0))
    if faulty.any():
        row = int(faulty.argmax())
        value = "missing" if np.isnan(weights[row]) else weights[row]
        where = "a row" if first_row is None else f"row {first_row + row + 1:,} (counting from 1)"
        raise RiskcutError(
            f"The weight {column.name!r} is {value} in {where}. "
            "Every weight must be a finite number, zero or more."
        )
    return weights


MAX_GROUPS = 1000
DATE_LABELS = {
    "day": "%Y-%m-%d",
    "week": "%G-W%V",
    "month": "%Y-%m",
    "quarter": "%Y-Q%q",
    "year": "%Y",
}


@dataclass(frozen=True)
class Grouping:
    """Groups rows by a column's values, with dates in periods of `every`, or else as one group."""

    column: str | None = None
    every: str | None = None
    label: str = "all"
    """The label of the only group, when there is no column."""
    days: Mapping[Level, date] = field(default_factory=dict)
    """The day that each value stands for, where dates are written as numbers or as periods."""

    @property
    def columns(self) -> list[str]:
        return [] if self.column is None else [self.column]

    def __call__(self, batch: Batch) -> tuple[list[str], Codes]:
        """Return the labels of the groups in this batch, and the number of each row's group."""
        if self.column is None:
            return [self.label] if len(batch) else [], np.zeros(len(batch), np.int32)
        column = self._values(batch.column(self.column))
        values = column.drop_nulls().unique()
        spelt = self._labels(values)
        labels = list(dict.fromkeys([*spelt, *[MISSING_LABEL] * column.has_nulls()]))
        check_groups(self.column, len(labels))
        number = {label: index for index, label in enumerate(labels)}
        if column.dtype == pl.Date:
            column, values = column.to_physical(), values.to_physical()
        codes: dict[Level | None, int] = {
            value: number[label] for value, label in zip(values, spelt, strict=True)
        }
        return labels, code_levels(
            column, lambda value: codes.get(value, number.get(MISSING_LABEL, 0))
        )

    def _values(self, column: pl.Series) -> pl.Series:
        if column.dtype in (pl.Date, pl.Datetime):
            return unnamed(column).dt.date()
        if why_unusable(column.dtype):
            raise RiskcutError(f"Column {self.column!r} holds {column.dtype}, not periods.")
        return as_levels(column)

    def _labels(self, values: pl.Series) -> list[str]:
        days = values
        if values.dtype != pl.Date:
            days = pl.Series([self.days.get(value) for value in values], dtype=pl.Date)
        periods = days.dt.to_string(DATE_LABELS[self.every or "day"])
        return [
            period or spell(value).strip() or MISSING_LABEL
            for period, value in zip(periods, values, strict=True)
        ]


def check_groups(column: str | None, n_groups: int) -> None:
    if n_groups > MAX_GROUPS:
        raise RiskcutError(
            f"Column {column!r} makes more than {MAX_GROUPS:,} groups of rows. Give a column of "
            "dates or of periods, such as 2024-01, or a longer period with every= (--every)."
        )
