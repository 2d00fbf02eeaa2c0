"""Tell whether a target holds fractions, such as loss rates, and refuse any outside 0 to 1."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from riskcut.data.columns import is_text
from riskcut.data.samples import Batch, Sample, target_numbers
from riskcut.data.target import TO_FRACTIONS
from riskcut.engine.local import Engine
from riskcut.errors import RiskcutError, counted

# So far beyond 0 or 1 is only the rounding of a ratio.
_ROUNDING = 1e-6
_FIRST_ROWS = 100


@dataclass(frozen=True)
class Extent:
    """What a target's numbers come to."""

    rows: int = 0
    known: int = 0
    total: float = 0.0
    broken: int = 0
    """The rows whose number is not whole."""
    outside: int = 0
    low: float = np.inf
    high: float = -np.inf
    has_words: bool = False

    @classmethod
    def of(cls, name: str, batch: Batch) -> Self:
        try:
            target_numbers(batch.column(name).head(_FIRST_ROWS))  # which spares reading all words
            values = target_numbers(batch.column(name))
        except RiskcutError:
            return cls(has_words=True)
        values = values[~np.isnan(values)]
        return cls(
            len(batch),
            len(values),
            float(values.clip(0, 1).sum()),
            int(np.count_nonzero(values != np.rint(values))),
            int(np.count_nonzero(np.abs(values - 0.5) > 0.5 + _ROUNDING)),
            float(values.min(initial=np.inf)),
            float(values.max(initial=-np.inf)),
        )

    def merge(self, other: Self) -> Self:
        return type(self)(
            self.rows + other.rows,
            self.known + other.known,
            self.total + other.total,
            self.broken + other.broken,
            self.outside + other.outside,
            min(self.low, other.low),
            max(self.high, other.high),
            self.has_words or other.has_words,
        )

    def sampled(self, sample: Sample) -> Sample:
        """The sample with this target as fractions."""
        # Rounded, and off any round value, so that the order of adding moves no row's class.
        middle = round(self.total / max(self.known, 1), 9) + 3e-10
        return replace(sample, classes=((), ()), middle=middle)


def find_fractions(engine: Engine, target: str, is_expected: bool = False) -> Extent | None:
    """Measure a target of fractions. Whole numbers and words are classes, unless `is_expected`."""
    dtype = engine.schema[target]
    may_be = dtype.is_float() or dtype.is_decimal() or is_text(dtype)
    found = Extent(has_words=True)
    if may_be or (is_expected and (dtype.is_integer() or dtype in (pl.Boolean, pl.Null))):
        found = engine.summarise(Sample(), [target], partial(Extent.of, target))
    if found.has_words and is_expected:
        raise RiskcutError(
            f"The target {target!r} was fitted as numbers from 0 to 1, but holds other values. "
            "Convert it to numbers, or name the bad ones in event= (--event)."
        )
    if found.has_words or not (found.broken or is_expected):
        return None
    if found.outside:
        raise RiskcutError(
            f"The target {target!r} runs from {found.low:g} to {found.high:g}, and is outside 0 to "
            f"1 in {counted(found.outside, 'row')} of {found.known:,}. A target of fractions must "
            f"be from 0 to 1. {TO_FRACTIONS} If a few rows overshoot, cap them with clip(0, 1). "
            "If the values are classes, name them in event= (--event) and non_event=."
        )
    return found
