"""A variable's bins as conditions for another language to test, and test rows for each of them."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

import polars as pl

from riskcut.errors import RiskcutError
from riskcut.export.spellings import Notation, Spellings
from riskcut.summaries.arrays import MAX_EXACT_INTEGER
from riskcut.summaries.lookup import Level, Lookup, by_level_key
from riskcut.summaries.points import VariablePoints

Number = int | float
_Item = TypeVar("_Item")

# No integer column reaches this.
_INTEGERS_END = 2**64


@dataclass(frozen=True)
class Conditions:
    """The tests that bin a value. Each mapping gives the bin of a level or special code.

    Missing is tested first, then `words`, `spellings`, `booleans` and `numbers`, and last `cuts`.
    """

    missing: int
    unseen: int
    words: dict[str, int]
    """Text, to be matched exactly."""
    booleans: dict[bool, int]
    numbers: dict[Number, int]
    cuts: tuple[Number, ...] | None
    text_only: bool
    """Whether all levels are text. `booleans` and `numbers` then serve only a non-text column."""
    spellings: Spellings | None
    """None if text is matched exactly."""
    notation: Notation | None
    strict: bool
    """Whether text that is no number, code or missing value is an error, and not just unseen."""
    too_large: float | None
    """In a column of percentages, a bare number from this up has probably lost its % sign.

    A whole column is refused if most of its numbers are so large, and a single row if its own is.
    """

    @classmethod
    def of(cls, lookup: Lookup) -> "Conditions":
        bins, reading = lookup.matches.items(), lookup.reading
        words = {level: index for level, index in bins if isinstance(level, str)}
        by_level = lookup.cuts is None
        booleans = by_level_key({level: i for level, i in bins if by_level and _is_boolean(level)})
        others = by_level_key(
            {level: i for level, i in bins if not (by_level and _is_boolean(level))}
        )
        # Digits that are read as a float could not be told from their neighbours.
        wide = any(isinstance(n, int) and is_wide(n) for n in (*(lookup.cuts or ()), *others))
        high = reading.limits[1] if reading.limits and reading.unit == "%" else math.inf
        return cls(
            missing=lookup.bin_of_missing,
            unseen=lookup.bin_of_other,
            words=words,
            booleans={bool(key): index for key, index in booleans.items()},
            numbers={key + 0: index for key, index in others.items() if not isinstance(key, str)},
            cuts=lookup.cuts,
            text_only=by_level and len(words) == len(bins),
            spellings=Spellings.of(lookup),
            notation=None if wide else Notation.of(lookup),
            strict=not by_level or bool(reading.unit),
            too_large=high if math.isfinite(high) and not by_level else None,
        )

    @staticmethod
    def scale_message(name: str) -> str:
        return f"Column {name} holds percentages as bare numbers. Divide it by 100"

    @property
    def large_codes(self) -> list[Number]:
        """The special codes that are not below `too_large`, and are scored all the same."""
        return [n for n in self.numbers if self.too_large is not None and n >= self.too_large]

    @property
    def otherwise(self) -> int:
        """The bin of a value that passes no test: the last range, or unseen."""
        return self.unseen if self.cuts is None else len(self.cuts)

    @property
    def constants(self) -> list[Number]:
        return [*(self.cuts or ()), *self.numbers]

    @property
    def wide_integers(self) -> list[int]:
        """The constants which show that the column holds integers too large for floats."""
        return [n for n in self.constants if isinstance(n, int) and is_wide(n)]


def _is_boolean(level: Level) -> bool:
    return str(level).strip().casefold() in ("true", "false")


def is_wide(number: Number) -> bool:
    """Whether an integer column must be compared with this number as an integer."""
    return MAX_EXACT_INTEGER <= abs(number) < _INTEGERS_END


def by_bin(bins: Mapping[_Item, int]) -> dict[int, list[_Item]]:
    grouped: dict[int, list[_Item]] = {}
    for level, index in bins.items():
        grouped.setdefault(index, []).append(level)
    return grouped


def check_distinct_levels(
    name: str,
    conditions: Conditions,
    values: Sequence[object],
    stored: Callable[[str], str],
    target: str,
) -> None:
    """Refuse levels in different bins that the target stores alike. Empty text is missing there."""
    first: dict[str, tuple[str, int]] = {"": ("a missing value", conditions.missing)}
    for word, index in conditions.words.items():
        other, other_index = first.setdefault(stored(word), (repr(word), index))
        if values[index] != values[other_index]:
            raise RiskcutError(
                f"{target} cannot tell {word!r} from {other} in column {name!r}, and they are in "
                "different bins. Recode one of them, and fit again."
            )


# A test value differs from its cut in this digit: close to it, yet read correctly by any system.
_BESIDE_DIGITS = 12


def case_inputs(variables: Sequence[VariablePoints], flags: bool = False) -> pl.DataFrame:
    """Test rows that cover each variable's cases. A variable with fewer cases repeats them."""
    columns = {variable.name: _cases(variable.lookup, flags) for variable in variables}
    rows = pl.int_range(max(map(len, columns.values())), eager=True)
    return pl.DataFrame({name: cases.gather(rows % len(cases)) for name, cases in columns.items()})


def _cases(lookup: Lookup, flags: bool) -> pl.Series:
    conditions = Conditions.of(lookup)
    words = list(dict.fromkeys([*conditions.words, *_respelt(conditions)]))
    if conditions.text_only:
        return pl.Series([*words, _unseen_word(conditions), None], dtype=pl.String)
    if conditions.booleans and not conditions.numbers and not conditions.words:
        return _integers([0, 1, None])  # which every system loads, as it does not "true"
    numbers = _numbers(lookup, conditions, flags)
    if conditions.words:
        return pl.Series(
            [*(_as_text(n, conditions) for n in numbers), *words, None], dtype=pl.String
        )
    if all(isinstance(number, int) for number in numbers):
        return _integers([*numbers, None])
    return pl.Series([*map(float, numbers), None], dtype=pl.Float64)


def _respelt(conditions: Conditions) -> Iterator[str]:
    """A word of each bin in other spellings, and words for a missing value."""
    # SAS holds .A to .Z in a numeric column, where they have no other spelling.
    words = {w: at for w, at in conditions.words.items() if not re.fullmatch(r"\.[A-Z_]", w)}
    if conditions.spellings and words:
        for own in by_bin(words).values():
            word = min(own, key=str.isascii)
            other = word.swapcase() if word.swapcase().lower() == word.lower() else word
            yield from (other, f" {word} ", f"{word}\xa0")
        yield from ("", "N/A", "NA")


def _as_text(number: Number, conditions: Conditions) -> str:
    """With a last zero if it could pass for thousands, as 1.234 can among decimal commas."""
    commas = conditions.notation and conditions.notation.decimal == ","
    return re.sub(r"\.[0-9]{3}$", r"\g<0>0", str(number)) if commas else str(number)


def _numbers(lookup: Lookup, conditions: Conditions, flags: bool) -> list[Number]:
    if conditions.cuts is None:
        unseen = next(number for number in count() if number not in conditions.numbers)
        return [*conditions.numbers, unseen]
    float32 = {n for n in lookup.matches.keys() - lookup.bin_of_level if isinstance(n, float)}
    constants = [number for number in conditions.constants if number not in float32]
    # Whole cuts get whole neighbours, which a column of any numeric type can hold.
    whole = all(number == int(number) and abs(number) < MAX_EXACT_INTEGER for number in constants)
    whole = whole or bool(conditions.wide_integers and not conditions.words)
    numbers = {value for number in constants or [0] for value in _around(number, whole)}
    for limit in filter(math.isfinite, lookup.reading.limits or () if flags else ()):
        numbers |= set(sorted(_around(limit, whole))[:2])
    if (too_large := conditions.too_large) is not None:  # where a row on its own gets no score
        numbers = {n for n in numbers if n < too_large or n in conditions.numbers}
    return sorted(numbers | float32)


def _around(number: Number, whole: bool) -> list[Number]:
    if whole:
        return [math.ceil(number) + step for step in (-1, 0, 1)]
    size = math.floor(math.log10(abs(number))) if number else 0
    beside = (number + sign * 10.0 ** (size + 1 - _BESIDE_DIGITS) for sign in (-1, 1))
    rounded = (float(f"{value:.{_BESIDE_DIGITS + 2}g}") for value in beside)
    return [float(number), *filter(math.isfinite, rounded)]


def _integers(values: Sequence[Level | None]) -> pl.Series:
    wide = pl.Series(values, dtype=pl.Int128)
    narrow = wide.cast(pl.Int64, strict=False)
    return narrow if narrow.null_count() == wide.null_count() else wide


def _unseen_word(conditions: Conditions) -> str:
    return next(word for n in count(1) if (word := f"unseen level {n}") not in conditions.words)
