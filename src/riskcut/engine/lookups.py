"""Apply fitted look-ups to rows: their bins, their WOE and their cluster components."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

import numpy as np
import polars as pl

from riskcut.data.columns import as_floats, code_levels, is_text
from riskcut.data.meaning import why_unusable
from riskcut.data.recoding import Array, NewColumns, Unseen
from riskcut.data.spelling import MISSING_AMONG_NUMBERS
from riskcut.data.text import Expected, Known, as_fitted_numbers
from riskcut.engine.kernels import (
    MAGNITUDE,
    CellFinder,
    Ranges,
    axis_for,
    with_float32,
)
from riskcut.errors import RiskcutError
from riskcut.runtime import in_threads
from riskcut.summaries.arrays import Codes, Flags, Floats, Ints, as_float32
from riskcut.summaries.correlations import Standardisation
from riskcut.summaries.lookup import Level, Lookup, Special, by_level_key

# Writes out each row's value, and counts the rows that are unseen and those far out of range.
_Writer = Callable[[pl.Series, Array, Array], tuple[int, int]]


class Binner:
    """Finds the bin of each value of one column; `lookup.n_bins` for one never seen in fitting."""

    def __init__(self, name: str, lookup: Lookup) -> None:
        self.name = name
        self.lookup = lookup
        self.missing = lookup.bin_of_missing
        self._by_type: dict[pl.DataType, _Writer] = {}

    def __call__(self, column: pl.Series, unseen: Unseen | None = None) -> Codes:
        bins = np.empty(len(column), np.int32)
        self.write(column, np.arange(self.lookup.n_bins + 1, dtype=np.int32), bins, unseen)
        return bins

    def write(
        self, column: pl.Series, by_bin: Array, out: Array, unseen: Unseen | None = None
    ) -> None:
        """Write out the value of each row's bin, and count the unseen and the far out of range."""
        if column.null_count() == len(column):  # such a column can arrive as any type
            out[:] = by_bin[self.missing]
            rows, far = len(column) * (self.lookup.missing_bin is None), 0
        else:
            column, unit = self._as_fitted(column)
            if column.dtype not in self._by_type:
                self._by_type[column.dtype] = self._prepare(column.dtype)
            rows, far = self._by_type[column.dtype](column, by_bin, out)
            if far and self.lookup.reading.unit == "%" != unit:
                self._refuse_percentages(column)
        if unseen is not None:
            unseen[self.name, "unseen"] += rows
            unseen[self.name, "far"] += far

    def flags(self, column: pl.Series) -> Flags:
        """Flag the rows whose value is unseen or far out of range."""
        lookup, values = self.lookup.flagging
        return np.array(values, bool)[Binner(self.name, lookup)(column)]

    def _as_fitted(self, column: pl.Series) -> tuple[pl.Series, str]:
        """Read numbers that have come as text, and give the unit that was written with them."""
        if is_text(column.dtype) and (self.lookup.cuts is not None or self.lookup.reading.unit):
            return as_fitted_numbers(column.alias(self.name), Known.of(self.lookup))
        return column, ""

    def _refuse_percentages(self, column: pl.Series) -> None:
        numbers, (_, high) = as_floats(column), self.lookup.reading.limits or (0, math.inf)
        if np.count_nonzero(numbers >= high) > np.count_nonzero(numbers > 0) / 2:
            raise RiskcutError(
                f"Column {self.name!r} was fitted on percentages, where 83.7% is 0.837, but holds "
                f"bare numbers such as {numbers[numbers >= high][0]:g}. Add the % sign, or divide "
                "by 100."
            )

    def _prepare(self, dtype: pl.DataType) -> _Writer:
        require_usable(self.name, dtype)
        lookup = self.lookup
        if lookup.cuts is None:
            return self._by_level
        numbers = [code for code in lookup.bin_of_level if not isinstance(code, str)]
        axis = axis_for(dtype, [*lookup.cuts[:1], *lookup.cuts[-1:], *numbers])
        may_be_float32 = lookup.reading.matching != "exact" and not dtype.is_integer()
        special = tuple(
            Special(tuple(code for code, at in lookup.matches.items() if at == own))
            for own, _ in enumerate(lookup.special, lookup.n_ordinary)
        )
        special = with_float32(special, dtype) if may_be_float32 else special
        finder = CellFinder(axis, axis.keys(lookup.cuts), special)
        limits = lookup.reading.limits
        low, high = axis.keys(limits).tolist() if limits else (-MAGNITUDE, MAGNITUDE)
        on_edge = _float32_on_edges(lookup.cuts if may_be_float32 else (), finder)
        return partial(self._by_range, finder, Ranges(finder.n_ranges, low, high, *on_edge))

    def _by_range(
        self, finder: CellFinder, ranges: Ranges, column: pl.Series, by_bin: Array, out: Array
    ) -> tuple[int, int]:
        by_cell = np.append(by_bin[: finder.missing_cell], by_bin[self.missing])
        missing, far = finder.look_up(column, ranges, by_cell, out)
        return missing * (self.lookup.missing_bin is None), far

    def _by_level(self, column: pl.Series, by_bin: Array, out: Array) -> tuple[int, int]:
        bins = code_levels(column, self._bin_of_level)
        by_bin.take(bins, mode="clip", out=out)
        return int(np.count_nonzero(bins == self.lookup.n_bins)), 0

    def _bin_of_level(self, level: Level | None) -> int:
        """Match a level as it is, then in another spelling, then in another type, as 1 for "1"."""
        lookup = self.lookup
        if level is None or level in lookup.matches:
            return self.missing if level is None else lookup.matches[level]
        if isinstance(level, str):
            key = lookup.reading.text_key(level)
            if key is None or key in self._by_spelling:
                return self._by_spelling.get(key, self.missing)
            if self._is_text:  # where 7 and 007 are two levels
                return lookup.bin_of_other
            if lookup.reading.matching != "exact" and key.lower() in MISSING_AMONG_NUMBERS:
                return self.missing
        return self._by_key.get(lookup.reading.key(level), lookup.bin_of_other)

    @cached_property
    def _by_spelling(self) -> dict[str | None, int]:
        text = {v: at for v, at in self.lookup.matches.items() if isinstance(v, str)}
        keyed = ((self.lookup.reading.text_key(level), at) for level, at in text.items())
        return {key: at for key, at in keyed if key is not None}

    @cached_property
    def _by_key(self) -> dict[Level, int]:
        return by_level_key(self.lookup.matches)

    @cached_property
    def _is_text(self) -> bool:
        return all(isinstance(level, str) for level in self.lookup.matches)


def _float32_on_edges(cuts: Sequence[float], finder: CellFinder) -> tuple[Ints, int]:
    """The `on_edge` and `last_bits` of `Ranges`: the float32 values just below their cuts."""
    exact = np.array(cuts, np.float64)
    rounded = as_float32(exact) if (exact != np.floor(exact)).any() else exact
    below = np.flatnonzero(rounded < exact)
    on_edge = np.full(finder.missing_cell + 1 if len(below) else 0, -MAGNITUDE - 1)
    on_edge[below] = keys = finder.axis.keys(rounded[below])
    return on_edge, int(np.bitwise_or.reduce(keys & -keys))


def require_usable(name: str, dtype: pl.DataType) -> None:
    if why_unusable(dtype):
        raise RiskcutError(f"Column {name!r} holds {dtype}, unlike when it was fitted.")


@dataclass(frozen=True, eq=False)
class BinValues:
    """Codes a column by a number for each bin, such as its WOE; 0 for an unseen value."""

    binner: Binner
    values: Floats

    def __call__(self, column: pl.Series, out: Floats, unseen: Unseen | None = None) -> Floats:
        self.binner.write(column, np.append(self.values, 0.0), out, unseen)
        return out


def as_fitted(binners: Sequence[Binner]) -> Expected:
    """What these look-ups know of their columns, so that a file is read as it was in fitting."""
    return {binner.name: Known.of(binner.lookup) for binner in binners}


@dataclass(frozen=True)
class BinRecoder:
    """Replaces each column's values by the WOE, or the label, of their bins."""

    woe: Mapping[str, BinValues]
    to: Literal["woe", "bin"] = "woe"

    @property
    def inputs(self) -> list[str]:
        return list(self.woe)

    @property
    def expected(self) -> Expected:
        return as_fitted([woe.binner for woe in self.woe.values()])

    def __call__(self, frame: pl.DataFrame, unseen: Unseen) -> NewColumns:
        def recode(woe: BinValues) -> pl.Series | Array:
            column = frame.get_column(woe.binner.name)
            if self.to == "woe":
                return woe(column, np.empty(len(column)), unseen)
            labels = pl.Series(woe.binner.lookup.labels_with_unseen)
            return labels.gather(woe.binner(column, unseen))

        recoded = in_threads(recode, self.woe.values(), frame.height)
        return dict(zip(self.woe, recoded, strict=True))


@dataclass(frozen=True)
class NoNewColumns:
    """A recoder that adds nothing, for output that only chooses among the columns."""

    inputs: Sequence[str]
    expected: Expected = field(default_factory=dict)

    def __call__(self, frame: pl.DataFrame, unseen: Unseen) -> NewColumns:
        return {}


@dataclass(frozen=True, eq=False)
class ComponentRecoder:
    """Computes each row's score on each cluster's component."""

    inputs: Sequence[str]
    labels: Ints
    scoring: Floats
    scale: Standardisation
    coding: BinRecoder | None
    """How to WOE-code the columns first, if it was their WOE that was clustered."""

    @property
    def expected(self) -> Expected:
        if self.coding:
            return self.coding.expected
        return dict.fromkeys(self.inputs, Known(kind="numbers"))

    @cached_property
    def outputs(self) -> list[str]:
        return [f"cluster_{label + 1}" for label in range(self.labels.max() + 1)]

    def __call__(self, frame: pl.DataFrame, unseen: Unseen) -> NewColumns:
        coded = pl.DataFrame(self.coding(frame, unseen)) if self.coding else frame
        columns = map(coded.get_column, self.inputs)
        scores = np.zeros((len(self.outputs), frame.height))
        gap = np.nan if self.scale.listwise else 0.0  # pairwise, missing counts as the mean
        for index, column in enumerate(columns):
            standard = (_numbers(column) - self.scale.means[index]) / self.scale.deviations[index]
            standard[~np.isfinite(standard)] = gap
            scores[self.labels[index]] += self.scoring[index] * standard
        return {
            name: pl.Series(line, nan_to_null=True)
            for name, line in zip(self.outputs, scores, strict=True)
        }


def _numbers(column: pl.Series) -> Floats:
    if is_text(column.dtype):
        column, _ = as_fitted_numbers(column, Known(kind="numbers"))
    if column.count():
        require_numbers(column.name, column.dtype)
    return as_floats(column)


def require_numbers(name: str, dtype: pl.DataType) -> None:
    if not (dtype.is_numeric() or dtype == pl.Boolean):
        raise RiskcutError(f"Column {name!r} was clustered as numbers, not {dtype}.")
