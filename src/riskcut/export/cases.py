"""Test rows that cover every bin of every variable, by which an export is checked."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import count

import polars as pl

from riskcut.export.conditions import SAS_CODE, Conditions, Number, by_bin
from riskcut.summaries.arrays import MAX_EXACT_INTEGER
from riskcut.summaries.lookup import Level, Lookup
from riskcut.summaries.points import VariablePoints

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
    words = {w: at for w, at in conditions.words.items() if not SAS_CODE.fullmatch(w)}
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
