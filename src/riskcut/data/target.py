"""The target: which of its values are which class, and each row's outcome and weight."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from riskcut.data.columns import as_floats, is_text
from riskcut.data.spelling import MISSING_OUTCOMES
from riskcut.data.text import Known, as_fitted_numbers
from riskcut.errors import RiskcutError, listing
from riskcut.summaries.arrays import Codes, Flags, Floats
from riskcut.summaries.counts import EVENT, NON_EVENT, Counts
from riskcut.summaries.lookup import Level, spelling_key
from riskcut.summaries.wording import Wording

Classes = tuple[tuple[Level, ...], ...]

# The name of a class, or several names that count as one.
Statuses = Level | tuple[Level, ...]

MAX_CLASSES = 1000
_FEW_STATUSES = 10
# So far beyond 0 or 1 is only the rounding of a ratio.
_ROUNDING = 1e-6
_FIRST_ROWS = 100
TO_FRACTIONS = "Divide percentages by 100, or an amount by its exposure."

# (non-event, event). With 1 and 2 the event could be either, so that pair is not here.
_KNOWN_PAIRS: tuple[tuple[Level, Level], ...] = (
    (0, 1),
    (-1, 1),
    ("good", "bad"),
    ("no", "yes"),
    ("n", "y"),
    ("否", "是"),
    ("好", "坏"),
    ("好", "壞"),
)


@dataclass(frozen=True, eq=False)
class Target:
    """The outcome of each row of a batch, and how much the row counts."""

    classes: Codes
    """Each row's class. For fractions, it is 1 above their mean and 0 below."""
    n_classes: int
    weights: Floats | None = None
    """None if all rows count alike."""
    fractions: Floats | None = None
    """Each row's share of the event, from 0 to 1; None if every row is wholly of its class."""
    span: tuple[float, float] = (0.0, 1.0)
    """The lowest and the highest fraction in the whole table."""

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, rows: slice | Flags) -> Self:
        weights, fractions = (
            None if own is None else own[rows] for own in (self.weights, self.fractions)
        )
        return type(self)(self.classes[rows], self.n_classes, weights, fractions, self.span)

    @property
    def event_shares(self) -> Floats:
        return self.classes.astype(np.float64) if self.fractions is None else self.fractions

    @property
    def hundredths(self) -> Floats:
        """Each row's share of the event, to the nearest hundredth of the way along `span`."""
        low, high = self.span if self.span[0] < self.span[1] else (0, 1)
        places: Floats = ((self.event_shares - low) / (high - low)).clip(0, 1)
        return (100 * places).round()

    @property
    def at_ends(self) -> Floats:
        """The weight of the rows at the lowest fraction, and of those at the highest."""
        is_at = (np.abs(self.event_shares - end) <= 2 * _ROUNDING for end in self.span)
        weights = np.ones(len(self)) if self.weights is None else self.weights
        return np.array([weights[own].sum() for own in is_at])

    @cached_property
    def parts(self) -> tuple[Floats, Floats]:
        """How much of each row's weight is a non-event, and how much an event."""
        weights, shares = 1.0 if self.weights is None else self.weights, self.event_shares
        return weights * (1 - shares), weights * shares

    def add_up(self, count: Callable[["Target"], Counts]) -> Counts:
        """Count the rows with `count`, taking a fraction y as y events and 1 - y non-events."""
        if self.fractions is None:
            return count(self)
        others, own = (Target(self.classes, self.n_classes, part) for part in self.parts)
        events = count(own)
        rest = events.rows - events.weights if self.weights is None else count(others).weights
        rest[:, NON_EVENT] += rest[:, EVENT]
        rest[:, EVENT] = events.weights[:, NON_EVENT] + events.weights[:, EVENT]
        return Counts(events.rows, rest)


@dataclass(frozen=True)
class Outcome:
    """What a fit was made on."""

    target: str
    event: Statuses | None
    """None where the classes are not good and bad, as in information gain or with fractions."""
    class_rows: tuple[int, ...]
    unlabelled: int
    weight: str | None = None
    weightless: int = 0
    non_event: Statuses | None = None
    held_out: int = 0
    """Rows with an outcome and a weight that were kept out of the fit, and out of `class_rows`."""
    indeterminate: int = 0
    """Rows whose outcome is neither among the events nor among the non-events."""
    mean: float | None = None
    """The mean of a target of fractions. `class_rows` then counts the rows on each side of it."""

    @property
    def fractional(self) -> bool:
        return self.mean is not None

    @property
    def by_weight(self) -> bool:
        return self.wording.by_weight

    @property
    def wording(self) -> Wording:
        return Wording(self.fractional, self.weighted)

    @property
    def rows(self) -> int:
        return sum(self.class_rows)

    @property
    def weighted(self) -> bool:
        return self.weight is not None

    @property
    def rows_read(self) -> int:
        return self.rows + self.held_out + self.unlabelled + self.indeterminate + self.weightless

    def __str__(self) -> str:
        parts = [f"target {self.target!r}"]
        if self.fractional:
            parts.append(f"mean {self.mean:.4g} in {self.rows:,} rows")
        elif self.event is None:
            parts.append(f"{len(self.class_rows)} classes")
        else:
            events = self.class_rows[-1]
            parts.append(
                f"event {listing(statuses(self.event))} in {events:,} of {self.rows:,} rows"
            )
        if self.held_out:
            parts.append(f"{self.held_out:,} more held out")
        if self.indeterminate:
            parts.append(f"{self.indeterminate:,} indeterminate")
        parts.append(f"{self.unlabelled:,} unlabelled")
        if self.weight is not None:
            parts.append(f"weighted by {self.weight!r} ({self.weightless:,} rows of no weight)")
        return ", ".join(parts)


@dataclass(frozen=True)
class Extent:
    """The count, sum and range of a target's numbers, which show whether they are fractions."""

    rows: int = 0
    known: int = 0
    total: float = 0.0
    not_whole: int = 0
    outside: int = 0
    """The rows whose number is not from 0 to 1."""
    low: float = np.inf
    high: float = -np.inf
    has_words: bool = False

    @classmethod
    def of(cls, column: pl.Series) -> Self:
        try:
            target_numbers(column.head(_FIRST_ROWS))  # which spares reading all words
            values = target_numbers(column)
        except RiskcutError:
            return cls(has_words=True)
        values = values[~np.isnan(values)]
        return cls(
            len(column),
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
            self.not_whole + other.not_whole,
            self.outside + other.outside,
            min(self.low, other.low),
            max(self.high, other.high),
            self.has_words or other.has_words,
        )

    @property
    def middle(self) -> float:
        """The mean, nudged off any round value so that no row's side depends on rounding error."""
        return round(self.total / max(self.known, 1), 9) + 3e-10

    def require_fractions(self, target: str) -> None:
        if self.has_words:
            raise RiskcutError(
                f"The target {target!r} was fitted as numbers from 0 to 1, but holds other values. "
                "Convert it to numbers, or name the bad ones in event= (--event)."
            )
        if self.outside:
            raise RiskcutError(
                f"The target {target!r} runs from {self.low:g} to {self.high:g}, and is outside 0 "
                f"to 1 in {self.outside:,} of {self.known:,} rows. {TO_FRACTIONS} If a few rows "
                "overshoot, cap them with clip(0, 1). If the values are classes, name them in "
                "event= (--event) and non_event= (--non-event)."
            )


def target_numbers(column: pl.Series) -> Floats:
    """A target's numbers, which may be written as text such as 45%. NaN is no outcome."""
    if is_text(column.dtype):
        column, _ = as_fitted_numbers(column, Known(kind="numbers"))
    return as_floats(column)


def find_classes(target: str, values: Iterable[Level]) -> Classes:
    """Group the target's values into classes, whatever their letter case or padding."""
    classes = _by_spelling(values)
    if len(classes) < 2:
        held = f"only {listing(_names(classes))}" if classes else "no values"
        raise RiskcutError(f"The target {target!r} holds {held}; it needs at least two classes.")
    if len(classes) > MAX_CLASSES:
        raise RiskcutError(
            f"The target {target!r} has {len(classes):,} different values, past the limit of "
            f"{MAX_CLASSES:,} classes. If it is a measurement, cut it into bands first."
        )
    return tuple(classes.values())


def find_good_and_bad(
    target: str, values: Iterable[Level], event: Statuses | None, non_event: Statuses | None = None
) -> Classes:
    """Return the target's spellings of the non-event, of the event, and of any indeterminate."""
    bad, good = _keys(event), _keys(non_event)
    classes = _outcomes(values, bad | good)

    def held() -> str:
        return f"The target {target!r} holds {listing(_names(classes)) or 'no values'}"

    if both := bad & good:
        raise RiskcutError(f"{listing(both)} cannot be in both event and non_event.")
    for option, given in (("event", event), ("non_event", non_event)):
        if given is not None and _keys(given).isdisjoint(classes):
            raise RiskcutError(f"{held()}, so the {option} cannot be {listing(statuses(given))}.")
    if len(classes) < 2:
        raise RiskcutError(
            f"The target {target!r} must hold two classes, good and bad, but holds "
            f"{f'one class: {listing(_names(classes))}' if classes else 'no values'}."
        )
    rest = classes.keys() - bad - good
    if not bad and not good and len(rest) == 2:
        bad = {pair[1] for pair in _KNOWN_PAIRS if set(pair) == rest}
        if not bad:
            raise RiskcutError(f"{held()}. Say which is the bad outcome with event= (--event).")
        rest -= bad
    if not (bad and good) and len(rest) != 1:
        raise RiskcutError(
            f"The target {target!r} holds {len(classes):,} classes: {listing(_names(classes))}. "
            "Name the bad ones in event= (--event) and the good ones in non_event= (--non-event). "
            "Rows with any other value are then left out, as indeterminate." + _if_amounts(classes)
        )
    return _sorted_into(classes, good or rest, bad or rest)


def _if_amounts(classes: dict[Level, tuple[Level, ...]]) -> str:
    """The remedy where a target has so many numbers that they may not be classes at all."""
    words = [spellings[0] for key, spellings in classes.items() if isinstance(key, str)]
    if len(classes) - len(words) <= _FEW_STATUSES:
        return ""
    remedy = f"Empty the cells that hold {listing(words, 3)}." if words else TO_FRACTIONS
    return f" If these are amounts, they must be numbers from 0 to 1. {remedy}"


def classes_as_fitted(
    target: str, values: Sequence[Level], fitted: Outcome, allow_others: bool
) -> Classes:
    """Find the same three in later rows, which may lack any of them."""
    good, bad = _keys(fitted.non_event), _keys(fitted.event)
    classes = _outcomes(values, good | bad)
    if classes.keys() - good - bad and not allow_others:
        raise RiskcutError(
            f"The target {target!r} holds {listing(_names(classes))}, but was fitted as "
            f"{fitted.non_event!r} and {fitted.event!r}. Name the bad values in event= (--event) "
            "and the good ones in non_event= (--non-event)."
        )
    return _sorted_into(classes, good, bad)


def statuses(given: Statuses | None) -> tuple[Level, ...]:
    return () if given is None else given if isinstance(given, tuple) else (given,)


def statuses_of(spellings: tuple[Level, ...], given: Statuses | None) -> Statuses:
    """The names of a class: those that the data holds, and any other that the user gave."""
    classes = _by_spelling(spellings)
    names = (*_names(classes), *(v for v in statuses(given) if spelling_key(v) not in classes))
    return names if len(names) > 1 else names[0]


def _keys(given: Statuses | None) -> set[Level]:
    return set(map(spelling_key, statuses(given)))


def _outcomes(values: Iterable[Level], named: set[Level]) -> dict[Level, tuple[Level, ...]]:
    classes = _by_spelling(values)
    return {key: own for key, own in classes.items() if key in named or key not in MISSING_OUTCOMES}


def _sorted_into(
    classes: dict[Level, tuple[Level, ...]], good: set[Level], bad: set[Level]
) -> Classes:
    parts = (good, bad, classes.keys() - good - bad)
    return tuple(
        tuple(v for key, own in classes.items() if key in keys for v in own) for keys in parts
    )


def class_name(spellings: tuple[Level, ...]) -> Level:
    name = spellings[0]
    if isinstance(name, float) and name.is_integer():
        return int(name)
    return name.strip() if isinstance(name, str) else name


def _by_spelling(values: Iterable[Level]) -> dict[Level, tuple[Level, ...]]:
    classes: dict[Level, tuple[Level, ...]] = {}
    for value in values:
        classes[spelling_key(value)] = (*classes.get(spelling_key(value), ()), value)
    classes.pop("", None)
    return classes


def _names(classes: dict[Level, tuple[Level, ...]]) -> list[Level]:
    return [class_name(spellings) for spellings in classes.values()]
