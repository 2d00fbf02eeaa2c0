"""Apply a card's points to a table, or to one applicant."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from riskcut.data.columns import from_objects
from riskcut.data.recoding import Array, NewColumns, Unseen
from riskcut.data.text import Expected
from riskcut.engine.lookups import Binner, as_fitted
from riskcut.errors import RiskcutError, listing, suggestion
from riskcut.runtime import in_threads
from riskcut.summaries.arrays import MAX_EXACT_INTEGER, Ints, Numbers
from riskcut.summaries.lookup import by_level_key
from riskcut.summaries.points import FLAGS, Points, Reason


class Scorer:
    """A card's bins and points, prepared for scoring. Points are held as whole units."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self.names = [variable.name for variable in points.variables]
        self.binners = tuple(Binner(v.name, v.lookup) for v in points.variables)
        # Narrow numbers halve the memory that a batch's points pass through.
        largest = max(abs(units) for by_bin in points.units for units in by_bin)
        self.units = [np.array(u, np.int32 if largest < 2**31 else np.int64) for u in points.units]

    @staticmethod
    def total(parts: Iterable[Array]) -> Ints:
        """Add up a whole number from each variable."""
        parts = iter(parts)
        total = next(parts).astype(np.int64)
        for part in parts:
            total += part
        return total

    def score(self, parts: Iterable[Array]) -> Ints:
        """Each row's score in whole units, from its variables' points."""
        total = self.total(parts)
        return total + self.points.base_units if self.points.base else total

    def in_points(self, units: Ints) -> Numbers:
        return units / self.points.per_point if self.points.decimals else units

    def column_names(self, reasons: int, points: bool, flags: bool = False) -> list[str]:
        parts = (f"points_{name}" for name in self.names if points)
        cited = (citation.name for citation in self.points.citations(reasons))
        return [*self.points.totals, *parts, *cited, *[FLAGS] * flags]


@dataclass(frozen=True)
class ScoreRecoder:
    """Computes each row's score and probability and, if asked, its points and reasons."""

    scorer: Scorer
    reasons: int = 0
    points: bool = False
    flags: bool = False

    @property
    def inputs(self) -> list[str]:
        return self.scorer.names

    @property
    def expected(self) -> Expected:
        return as_fitted(self.scorer.binners)

    def __call__(self, frame: pl.DataFrame, unseen: Unseen) -> NewColumns:
        scorer = self.scorer

        def look_up(place: int, by_bin: Array, unseen: Unseen | None = None) -> Array:
            binner, part = scorer.binners[place], np.empty(frame.height, by_bin.dtype)
            binner.write(frame.get_column(binner.name), by_bin, part, unseen)
            return part

        def key_of(reason: Reason) -> Ints:
            first, *more = (look_up(place, np.array(own)) for place, own in reason.terms.items())
            return np.minimum(sum(more, first), scorer.points.no_reason) if more else first

        places = range(len(scorer.units))
        parts = in_threads(lambda at: look_up(at, scorer.units[at], unseen), places, frame.height)
        units = scorer.score(parts)
        scores = scorer.in_points(units)
        values: list[Numbers | pl.Series] = [scores, scorer.points.probability(scores)]
        if grades := scorer.points.grades:
            values.append(pl.Series(grades.names).gather(scorer.points.grade_of(units)))
        if self.points:
            values += [scorer.in_points(part.astype(np.int64)) for part in parts]
        if self.reasons:
            values += self._reasons(in_threads(key_of, scorer.points.reasons, frame.height))
        if self.flags:
            values.append(scorer.total(b.flags(frame.get_column(b.name)) for b in scorer.binners))
        names = scorer.column_names(self.reasons, self.points, self.flags)
        return dict(zip(names, values, strict=True))

    def _reasons(self, keys: Sequence[Ints]) -> list[pl.Series]:
        """Name each row's smallest keys, which an insertion sort finds for all rows at once."""
        smallest: list[Ints] = []
        for key in keys:
            for rank, line in enumerate(smallest):
                smallest[rank], key = np.minimum(line, key), np.maximum(line, key)
            smallest += [key] * (len(smallest) < self.reasons)
        places = [line % self.scorer.points.reason_base for line in smallest]
        places += [np.zeros_like(keys[0])] * (self.reasons - len(places))
        return [
            pl.Series([None, *texts], dtype=pl.String).gather(places[rank - 1])
            for _, rank, texts in self.scorer.points.citations(self.reasons)
        ]


_NUMBERS = (float, int, bool)
_EXACT_RANGE: tuple[float, float] = (1 - MAX_EXACT_INTEGER, MAX_EXACT_INTEGER)


class ValueBinner:
    """Finds one value's bin: in plain Python for common values, and by `Binner` for the rest."""

    def __init__(self, binner: Binner) -> None:
        self._binner, lookup = binner, binner.lookup
        self._missing = binner.missing
        self._cuts = None if lookup.cuts is None else [float(cut) for cut in lookup.cuts]
        self._low, self._high = lookup.reading.limits or _EXACT_RANGE
        self._known = lookup.matches if self._cuts is None else by_level_key(lookup.matches)

    def __call__(self, value: Any, unseen: Unseen) -> int:
        if type(value) in _NUMBERS and self._cuts is not None:
            if self._low <= value < self._high:
                return self._known.get(value, bisect_right(self._cuts, value))
        elif value is not None and type(value) not in (*_NUMBERS, str):
            return self._unusual(value, unseen)
        if value is None or value != value:
            if self._binner.lookup.missing_bin is None:
                unseen[self._binner.name, "unseen"] += 1
            return self._missing
        return self._known[value] if value in self._known else self._by_engine(value, unseen)

    def _unusual(self, value: Any, unseen: Unseen) -> int:
        if getattr(value, "ndim", None) == 0 and type(item := value.item()) in (*_NUMBERS, str):
            return self(item, unseen)  # a NumPy scalar
        if type(value).__name__ in ("NAType", "NaTType"):  # pandas's, which may not be installed
            return self(None, unseen)
        if hasattr(value, "__len__") and not isinstance(value, str):
            raise RiskcutError(
                f"A dict is one applicant, but {self._binner.name!r} holds a "
                f"{type(value).__name__}. Give one value for each name, or give a table."
            )
        return self._by_engine(value, unseen)

    def _by_engine(self, value: Any, unseen: Unseen) -> int:
        return int(self._binner(from_objects(self._binner.name, [value]), unseen)[0])


class ApplicantScorer:
    """Scores one applicant, given as a mapping, without building a table."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._binners = [ValueBinner(binner) for binner in scorer.binners]
        self._units = scorer.points.units

    def __call__(
        self, applicant: Mapping[Any, Any], reasons: int, points: bool, flags: bool, unseen: Unseen
    ) -> dict[str, Any]:
        scorer = self._scorer
        bins = [
            find(value, unseen)
            for find, value in zip(self._binners, values_of(applicant, scorer.names), strict=True)
        ]
        total = sum(units[found] for units, found in zip(self._units, bins, strict=True))
        total += scorer.points.base_units
        score = total / scorer.points.per_point if scorer.points.decimals else total
        values: list[Any] = [score, float(scorer.points.probability(score))]
        if grades := scorer.points.grades:
            values.append(grades.names[scorer.points.grade_of(total)])
        if points:
            values += [v.points[at] for v, at in zip(scorer.points.variables, bins, strict=True)]
        if reasons:
            values += self._reasons(bins, reasons)
        if flags:
            values.append(unseen.total())
        return dict(zip(scorer.column_names(reasons, points, flags), values, strict=True))

    def _reasons(self, bins: Sequence[int], count: int) -> list[str | None]:
        card = self._scorer.points
        none, base = card.no_reason, card.reason_base
        keys = sorted(sum(own[bins[at]] for at, own in r.terms.items()) for r in card.reasons)
        places = [key % base - 1 for key in keys[:count] if key < none]
        return [
            texts[places[rank - 1]] if rank <= len(places) else None
            for _, rank, texts in card.citations(count)
        ]


def values_of(applicant: Mapping[Any, Any], names: Sequence[str]) -> list[Any]:
    # Test for the names, since a defaultdict never raises KeyError.
    if not all(map(applicant.__contains__, names)):
        applicant = {str(name): value for name, value in applicant.items()}
        if absent := [name for name in names if name not in applicant]:
            hint = suggestion(absent[0], applicant) if applicant else ""
            raise RiskcutError(
                f"The applicant has no {listing(absent)}; give None for a missing value. {hint}"
            )
    return [applicant[name] for name in names]
