"""A variable's bins as conditions for another language to test."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from riskcut.errors import RiskcutError
from riskcut.export.spellings import Notation, Spellings
from riskcut.summaries.arrays import MAX_EXACT_INTEGER
from riskcut.summaries.lookup import Level, Lookup, by_level_key

Number = int | float
_Item = TypeVar("_Item")

# A special missing value as SAS itself spells it, in capitals.
SAS_CODE = re.compile(r"\.[A-Z_]")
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
        """The cuts and codes that are integers too large for a float to hold exactly."""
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
