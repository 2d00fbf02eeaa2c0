"""Decide from all its cells whether a column of text holds numbers, dates or words.

Files, frames, dicts and Spark all come through here.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Literal, NamedTuple, Self, cast

import polars as pl

from riskcut.data.columns import columns_of
from riskcut.data.conversion import Conversion, cast_plain, repeats
from riskcut.data.spelling import (
    MISSING_WORDS,
    MONTH,
    ORDERS,
    SAS_MISSING,
    UNIT_AFTER,
    WEEKDAY,
    DecimalMarks,
    is_no_number,
    moments,
    number_readings,
    tidy,
)
from riskcut.errors import RiskcutError, listing
from riskcut.summaries.arrays import MAX_EXACT_INTEGER
from riskcut.summaries.lookup import OTHER_LEVELS, Lookup, Reading, level_key

# A scale, such as the months or a rating, has up to this many steps. A quantity has more values.
FEW = 12
_MIGHT_BE_NUMBER = (
    r"^(?:[A-Z]{1,2}\p{Sc}|[A-Z]{3}\s)?\P{L}*(?i:e\P{L}+|inf|infinity)?" f"(?:{UNIT_AFTER})?\\)?$"
)
_MIGHT_BE_DATE = (
    rf"^(?i:{WEEKDAY})?[0-9A-Za-z]+[-/._年년 ] ?[0-9A-Za-z]+[-/._月월, ] ?[0-9]"
    "|^[0-9]{1,2}[A-Za-z]{3}[0-9]{2}|^[0-9]{8}T"
)
# Every number, date and boolean starts in one of these ways, and few words do.
_MIGHT_BE_VALUE = re.compile(
    rf"\W*(?:(?:[A-Z]{{1,3}}\W+)?\d|(?i:{WEEKDAY}|{MONTH}\W+\d|(?:true|false|inf|infinity)\s*$))"
)
# Such a cell does not show whether a point marks decimals or thousands.
_MIGHT_BE_THOUSANDS = r"^-?(?:0|[1-9][0-9]{0,2}(?:\.[0-9]{3})?)$"
# With this many words for each number, a column is text whatever the words are.
_MOST_WORDS = 50
# So many rows, evenly spread, all but surely hold a number if one cell in 50 is one.
_SAMPLED = 1000


class Known(NamedTuple):
    """What an earlier fit or the options say of a column, which its cells may not show."""

    words: frozenset[str] = frozenset()
    """Its levels and special codes that are text."""
    kind: Literal["numbers", "levels"] | None = None
    reading: Reading = Reading()
    fractions: bool = False
    """Whether all its cuts lie between -1 and 1."""
    codes: Literal["small", "whole"] | None = None
    """Which whole numbers are levels, because the user stored them as text: `small` ones, which
    count from 0 or 1 and stay under 100, or all `whole` ones."""
    zoned: bool = False
    """Whether times are to keep their zone, since they are compared with others."""

    @classmethod
    def of(cls, lookup: Lookup) -> "Known":
        words = frozenset(v for v in lookup.bin_of_level if isinstance(v, str)) - {OTHER_LEVELS}
        if lookup.cuts is not None:
            return cls(words, "numbers", lookup.reading, all(abs(cut) <= 1 for cut in lookup.cuts))
        return cls(words, "levels" if words else None, lookup.reading)

    @property
    def suits_a_cast(self) -> bool:
        """Whether a plain cast may read the column: it has no words, codes or decimal comma."""
        return not (self.words or self.codes or self.reading.decimal == ",")


Expected = Mapping[str, Known]
UNKNOWN: Expected = MappingProxyType({})


@dataclass
class CellKinds:
    """Counts of a column's cells by sort, such as number, date or word, with a few examples each.

    A cell may be of several sorts. The result is the same however the column is cut into pieces.
    """

    name: str
    known: Known = Known()
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)
    units: set[str] = field(default_factory=set)

    def merge(self, other: Self) -> Self:
        counts, units = self.counts + other.counts, self.units | other.units
        both = replace(self, counts=counts, examples=dict(self.examples), units=units)
        for sort, cells in other.examples.items():
            both._keep_examples(sort, cells)
        return both

    def add(self, cells: pl.Series) -> Self:
        """Count a piece of the column."""
        cell, distinct = pl.col("cell"), self._meaningful(cells)
        # Cheap patterns spare most words the full reading.
        might_be_number = distinct["cell"].str.contains(_MIGHT_BE_NUMBER)
        strays = self._add_numbers(distinct.filter(might_be_number))
        is_word = ~might_be_number | distinct["cell"].is_in(strays.implode())
        might_be_date = is_word & distinct["cell"].str.contains(_MIGHT_BE_DATE)
        days = self._add_dates(distinct.filter(might_be_date))
        sorts = {
            "cell": cell.is_not_null(),
            "boolean": cell.str.contains("(?i)^(?:true|false)$"),
            "word": pl.lit(is_word),
            "small": cell.str.contains("^[0-9]{1,2}$"),
            "first": cell.is_in(["0", "1"]),
            "no date": ~cell.is_in(days.implode()),
        }
        self._count(distinct, sorts)
        return self

    def _meaningful(self, cells: pl.Series) -> pl.DataFrame:
        """Each tidied `cell` that is neither missing nor a known word, with its rows as `len`."""
        cell, written = pl.col("cell"), pl.col("written")
        rows = pl.LazyFrame({"cell": cells})
        if repeats(cells.alias("cell")):
            rows = rows.group_by("cell", maintain_order=True).len()
        else:
            rows = rows.with_columns(len=1)
        words = [word.lower() for word in self.known.words if isinstance(level_key(word), str)]
        is_code = cell.str.strip_chars().str.to_lowercase().is_in(words) if words else pl.lit(False)
        tidied = rows.with_columns(tidy(cell), written="cell", code=is_code).collect()
        self.counts["written"] += cells.count()
        self.counts["code"] += int(tidied["code"].sum())
        self.counts["untidy"] += tidied.filter(cell.ne_missing(written)).height
        return tidied.filter(~is_no_number(cell) & ~pl.col("code"))

    def _add_numbers(self, distinct: pl.DataFrame) -> pl.Series:
        """Count the numbers by sort, and return the other cells."""
        if distinct.is_empty():
            return distinct["cell"]
        cell, point, comma = pl.col("cell"), pl.col("point"), pl.col("comma")
        read = distinct.hstack(number_readings(distinct["cell"]))
        plain = pl.coalesce(point, comma)
        size, percent = plain.cast(pl.Float64), pl.col("unit").eq_missing("%")
        digits = plain.str.extract(r"^(-?[0-9]{16,})(?:\.0*)?$")
        sorts = {
            "number": plain.is_not_null(),
            "point": comma.is_null(),
            "comma": point.is_null(),
            "either": point != comma,
            "either with comma": (point != comma) & cell.str.contains(","),
            "fraction": ~plain.str.contains("^-?[0-9]+$")
            & ((point == comma).fill_null(True) | percent),
            "past Int64": digits.is_not_null() & digits.cast(pl.Int64, strict=False).is_null(),
            "past Float64": digits.is_not_null()
            & digits.cast(pl.Int128, strict=False).ne_missing(size.cast(pl.Int128, strict=False)),
            "padded": cell.str.contains("^0[0-9]+$"),
            "zero": size == 0,
            "negative": size < 0,
            "percent": percent,
            "above one": ~percent & (size.abs() > 1),
            "not thousands": ~cell.str.contains(_MIGHT_BE_THOUSANDS),
            "ends in zero": cell.str.contains(r"\.[0-9]{2}0$"),
            "no mark": cell.str.contains("^-?[1-9][0-9]*$"),
        }
        numbers = read.filter(plain.is_not_null())
        self._count(numbers, sorts)
        self.units |= set(numbers["unit"].drop_nulls().unique().sort().head(FEW))
        return read.filter(plain.is_null())["cell"]

    def _add_dates(self, distinct: pl.DataFrame) -> pl.Series:
        """Count the dates by sort, and return them."""
        if distinct.is_empty():
            return distinct["cell"]
        moment = pl.coalesce(ORDERS)
        sorts = {order: pl.col(order).is_not_null() for order in ORDERS} | {
            "date": moment.is_not_null(),
            "timed": moment != moment.dt.truncate("1d"),
            "dmy or ymd": (pl.col("dmy") != pl.col("ymd")) & ~pl.col("dotted"),
            "early day": pl.col("dmy").dt.day() <= 12,
            # Nobody writes the month first with dots.
            "two dates": (pl.col("dmy") != pl.col("mdy")) & ~pl.col("dotted"),
        }
        read = distinct.hstack(moments(distinct["cell"]))
        self._count(read, sorts)
        return read.filter(moment.is_not_null())["cell"]

    def _count(self, distinct: pl.DataFrame, sorts: dict[str, pl.Expr]) -> None:
        for flags in distinct.select(**sorts):
            if flags.any():
                sort = flags.name
                self.counts[sort] += int(distinct["len"].filter(flags).cast(pl.Int64).sum())
                if self._n_distinct(sort) <= FEW:
                    self._keep_examples(sort, _first_distinct(distinct["cell"].filter(flags)))

    def _keep_examples(self, sort: str, cells: Iterable[str]) -> None:
        self.examples[sort] = list(dict.fromkeys([*self.examples.get(sort, ()), *cells]))[: FEW + 1]

    def conversion(self, marks: DecimalMarks, date_order: str | None) -> Conversion:
        """Decide how to convert the column."""
        counts, words = self.counts, self.known.words
        if not counts["cell"] and not counts["code"]:
            return Conversion("numbers", pl.Float64)
        if self.known.kind == "numbers":
            return self._as_numbers(marks)
        if counts["boolean"] == counts["cell"] and not counts["code"]:
            return Conversion("booleans", pl.Boolean)
        if counts["date"] >= 0.9 * counts["cell"] > 0:
            return self._as_dates(date_order)
        if self._are_levels():
            return Conversion("text" if counts["untidy"] else "tidy", levels=words)
        return self._as_numbers(marks)

    def _are_levels(self) -> bool:
        """Whether the column is a category: words, codes, or a short scale such as 36 months."""
        counts = self.counts
        if any(map(_is_word, self.units)) and (
            len(self.units) > 1 or self._n_distinct("number") <= FEW
        ):
            return True
        has_words = counts["word"] and not self._words_are_strays()
        return bool(not counts["number"] or has_words or self._are_codes())

    def _are_codes(self) -> bool:
        """Whether digits are labels, whose leading zeros and full length matter.

        A quantity padded to a width has many values, starts at zero and crowds the low end of the
        width. Codes start at one, or spread over the whole width, or are few.
        """
        counts = self.counts
        if self.known.codes == "whole" and not counts["fraction"] and not self.units:
            return True
        if self.known.codes and counts["small"] == counts["written"] and counts["first"]:
            return True
        if counts["fraction"] or counts["negative"]:
            return False
        low = counts["padded"] + counts["zero"] > counts["number"] / 2
        is_quantity = counts["zero"] and low and self._n_distinct("number") > FEW
        return bool(counts["past Int64"] or (counts["padded"] and not is_quantity))

    def _words_are_strays(self) -> bool:
        """Whether the column is a quantity with words in it, and not a category like 1, 2, 3+."""
        counts, values, words = self.counts, self._n_distinct("number"), self._n_distinct("word")
        if values > FEW:
            return counts["word"] <= counts["number"] * (_MOST_WORDS if words <= FEW else 1)
        rare = counts["word"] <= counts["number"] / 100
        return values >= 4 * words and bool(counts["fraction"] or rare)

    def _as_numbers(self, marks: DecimalMarks) -> Conversion:
        counts, mark = self.counts, self._decimal_mark(marks)
        if mark is None:
            return Conversion(
                problem=f"holds numbers such as {self._quoted('either')}, whose mark may part "
                "decimals or thousands. Give the decimal mark with --decimal",
                ambiguous=True,
            )
        if len(self.units) > 1:
            return Conversion(
                problem=f"mixes the units {listing(sorted(self.units))}. Write all in one"
            )
        if counts["percent"] and counts["above one"]:
            return Conversion(
                problem=f"mixes percentages, such as {self._quoted('percent')}, with bare numbers, "
                f"such as {self._quoted('above one')}. Write them all in one way"
            )
        numbers = Conversion("numbers", pl.Float64, mark, unit="".join(self.units))
        if counts["word"] or counts["code"]:
            problem = counts["word"] and (
                f"holds numbers, but words in {counts['word']:,} of its cells: "
                f"{self._quoted('word', 8)}. Correct them, or declare them with --special"
            )
            return replace(
                numbers, dtype=pl.String, problem=problem or None, levels=self.known.words
            )
        with_comma = counts["either with comma"]
        decimals = with_comma if mark == "," else counts["either"] - with_comma
        if not counts["fraction"] and not decimals:
            return Conversion() if counts["past Int64"] else replace(numbers, dtype=pl.Int64)
        if counts["past Float64"]:
            return Conversion(
                problem=f"mixes decimals with whole numbers such as {self._quoted('past Float64')},"
                " which would lose digits. Round the column, or leave it out"
            )
        return numbers

    def _decimal_mark(self, marks: DecimalMarks) -> str | None:
        """The mark, by the option, the cells, other columns or an earlier fit. None if in doubt."""
        counts, fitted = self.counts, self.known.reading.decimal
        if marks.given or not counts["either"]:
            return marks.given or ("," if counts["comma"] else ".")
        if counts["point"] or counts["comma"]:
            return "." if not counts["comma"] else "," if not counts["point"] else None
        # A program that writes 950 without decimals would not write 1.250 with a last zero.
        thousands = counts["ends in zero"] and counts["no mark"] and not counts["not thousands"]
        if marks.seen and not thousands:
            return marks.seen
        if "," in (marks.seen, fitted):
            return ","
        shown = fitted or self.units & {"$", "£", "¥"}
        unclear = not shown and (thousands or counts["either with comma"])
        return "." if marks.point_is_usual and not unclear else None

    def _as_dates(self, given: str | None) -> Conversion:
        counts = self.counts
        fitting = [
            order
            for order in ([given] if given else ["dmy", "mdy"])
            if counts[order] == counts["cell"]
        ]
        if len(fitting) == 2 and counts["two dates"]:
            return Conversion(
                problem=f"holds dates such as {self._quoted('two dates')}, in which the day or the "
                "month may come first. Give --date-order dmy or --date-order mdy",
                ambiguous=True,
            )
        # If every first number is above 12, they are more likely years than days.
        year_first = counts["ymd"] == counts["cell"] and not counts["early day"]
        if fitting == ["dmy"] and year_first and not given and self._n_distinct("dmy or ymd") > FEW:
            return Conversion(
                problem=f"holds dates such as {self._quoted('dmy or ymd')}, in which the day or "
                "the year may come first. Give --date-order dmy or --date-order ymd",
                ambiguous=True,
            )
        if fitting:
            return Conversion(
                "dates", pl.Datetime if counts["timed"] else pl.Date, order=fitting[0]
            )
        if counts["date"] < counts["cell"]:
            return Conversion(
                problem=f"holds dates, but none in {counts['cell'] - counts['date']:,} of its "
                f"cells: {self._quoted('no date', 8)}. Correct or empty them"
            )
        return Conversion(
            problem=f"holds dates, such as {self._quoted('date')}, that do not all fit "
            f"{given or 'one order'}. Check --date-order, or write them as year-month-day",
            ambiguous=True,
        )

    def _n_distinct(self, sort: str) -> int:
        return len(self.examples.get(sort, ()))

    def _quoted(self, sort: str, most: int = 1) -> str:
        return listing(cell[:40] for cell in self.examples[sort][:most])


def _is_word(unit: str) -> bool:
    return unit.isascii() and unit.isalpha()


def _first_distinct(cells: pl.Series) -> pl.Series:
    first = cells.head(FEW + 1)
    return first if first.is_unique().all() else cells.unique(maintain_order=True).head(FEW + 1)


Plain = dict[str, Conversion]


def infer_conversions(
    pieces: Callable[[Sequence[str]], Iterable[pl.DataFrame]],
    columns: Sequence[str],
    marks: DecimalMarks,
    date_order: str | None,
    expected: Expected,
) -> tuple[dict[str, Conversion], dict[str, pl.Series]]:
    """Each column's conversion, and the values of the plain columns in the last piece.

    It takes one pass, and a second over the columns that stop being plain after the first piece.
    """
    kinds = {name: CellKinds(name, expected.get(name, Known())) for name in columns}
    usual = [name for name in columns if kinds[name].known.suits_a_cast]
    plain: Plain = {}
    values: dict[str, pl.Series] = {}
    examined: list[str] = []
    for position, piece in enumerate(pieces(columns)):
        if position:
            values = _cast_cleanly(piece, plain)
        else:
            plain, values = _first_guess(columns_of(piece, usual), marks)
            examined = [name for name in columns if name not in values]
        plain = {name: plain[name] for name in values}
        for name in examined:
            kinds[name].add(piece.get_column(name))
    if late := list(kinds.keys() - plain.keys() - set(examined)):
        for piece in pieces(late):
            for name in late:
                kinds[name].add(piece.get_column(name))
    return {n: plain.get(n) or kinds[n].conversion(marks, date_order) for n in columns}, values


def convert(
    cells: pl.DataFrame,
    conversions: Mapping[str, Conversion],
    ready: Mapping[str, pl.Series] = MappingProxyType({}),
) -> pl.DataFrame:
    """Convert the columns that have a conversion. Those in `ready` were converted already."""
    waiting = (name for name in cells.columns if name in conversions and name not in ready)
    plain = {name: conversions[name] for name in waiting if conversions[name].kind == "plain"}
    done = {**ready, **(cast_plain(cells, plain) if plain else {})}
    for column in cells if conversions else ():
        if column.name in conversions and column.name not in done:
            done[column.name] = conversions[column.name].values(column.cast(pl.String))
    return pl.DataFrame({c.name: done.get(c.name, c) for c in cells}) if done else cells


def may_hold_values(cells: pl.Series) -> bool:
    """Whether a sample of the column has any cell that may be a number, a date or a boolean."""
    sample = set(cells.alias("").gather_every(1 + len(cells) // _SAMPLED).to_list()) - {None}
    words = {cell.strip().lower() for cell in sample} - MISSING_WORDS
    return len(words) < 2 or any(map(_MIGHT_BE_VALUE.match, sample))


def as_fitted_numbers(cells: pl.Series, known: Known) -> tuple[pl.Series, str]:
    """Read text in a column that was fitted on numbers, and give its unit. Known words stay."""
    name, text = cells.name, cells.cast(pl.String).alias("cell")
    if known.reading.decimal != ",":
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.count() == text.count() and not (numbers.abs() >= MAX_EXACT_INTEGER).any():
            return numbers.alias(name), ""
    # As in SAS, a special missing value that has no bin of its own is just missing.
    is_other = text.str.contains(f"^{SAS_MISSING.pattern}$") & ~text.is_in(list(known.words))
    text = text.set(is_other.fill_null(False), None)
    kinds = CellKinds(name, known).add(text)
    conversion = kinds.conversion(DecimalMarks(), None)
    if kinds.counts["word"]:
        raise RiskcutError(
            f"Column {name!r} was fitted on numbers, but holds text such as "
            f"{listing(kinds.examples['word'][:3])}. Convert it to numbers."
        )
    if conversion.ambiguous:
        raise RiskcutError(
            f"Column {name!r} holds text such as {listing(kinds.examples['either'][:1])}, whose "
            "mark may part decimals or thousands. Convert it to numbers."
        )
    require_as_fitted(name, conversion, known)
    return conversion.values(text).alias(name), conversion.unit


def require_as_fitted(name: str, conversion: Conversion, known: Known) -> None:
    """Refuse numbers that cannot be read, or that are in another unit than the fit's."""
    if conversion.problem and conversion.kind != "numbers":
        raise RiskcutError(f"Column {name!r} {conversion.problem}.")
    fitted, unit = known.reading.unit, conversion.unit
    if fitted is None or unit in ("", fitted):
        return
    # A currency's sign changes no number. Percentages are read as fractions, and so suit those.
    if not fitted and (known.fractions if unit == "%" else not _is_word(unit)):
        return
    was = f"in {fitted!r}" if fitted else "bare numbers"
    raise RiskcutError(
        f"Column {name!r} is written in {unit!r}, but was {was} when it was fitted. Write it as it "
        "was then."
    )


def _first_guess(piece: pl.DataFrame, marks: DecimalMarks) -> tuple[Plain, dict[str, pl.Series]]:
    """Guess from a few rows, and again from the whole piece where whole numbers did not last."""
    plain = _guess(piece.head(200), marks)
    values = _cast_cleanly(piece, plain)
    failed = [name for name in plain if name not in values and plain[name].dtype == pl.Int64]
    again = _guess(columns_of(piece, failed), marks)
    again = {
        name: conversion for name, conversion in again.items() if conversion.dtype == pl.Float64
    }
    return plain | again, values | _cast_cleanly(piece, again)


def _guess(cells: pl.DataFrame, marks: DecimalMarks) -> Plain:
    """The columns that look like plain numbers in these rows, with the cast for each."""
    if cells.is_empty():
        return {}
    whole = Conversion("plain", pl.Int64)
    real = Conversion("plain", pl.Float64, marks.trusted or ".")
    # All the cells go in one column, since each column of a wide table has a fixed cost.
    stacked = pl.concat(cells.get_columns(), rechunk=True).to_frame("cell")

    def by_column(flags: pl.Series) -> list[int]:
        counts: list[int] = flags.to_numpy().reshape(cells.width, -1).sum(axis=1).tolist()
        return counts

    wholes, reals = (
        by_column(cast_plain(stacked, {"cell": how})["cell"].is_not_null()) for how in (whole, real)
    )
    alike = stacked["cell"].str.contains(f"{_MIGHT_BE_THOUSANDS}|^[^0-9]*$")
    unlike = by_column(~alike.fill_null(True))
    plain = {}
    for name, n_whole, n_real, n_clear in zip(cells.columns, wholes, reals, unlike, strict=True):
        if n_whole == n_real > 0:
            plain[name] = whole
        elif n_real and marks.trusted and (n_clear or marks.given):
            plain[name] = real
    return plain


def _cast_cleanly(piece: pl.DataFrame, plain: Plain) -> dict[str, pl.Series]:
    """The columns that a cast reads in full, with nothing left to judge."""
    whole = columns_of(piece, [name for name in plain if plain[name].dtype == pl.Int64])
    padded = whole.select((pl.all().str.starts_with("0") & (pl.all() != "0")).any())
    unusual = {flag.name for flag in padded if flag.item()}
    return {
        name: values
        for name, values in cast_plain(piece, plain).items()
        if name not in unusual and _is_complete(values, piece.get_column(name))
    }


def _is_complete(values: pl.Series, cells: pl.Series) -> bool:
    """Whether a cast read every cell exactly, but for those that stand for a missing value."""
    # A NaN is missing, and a number past 2**53 may have lost digits.
    if values.dtype == pl.Float64 and values.count():
        low, high, total = cast(list[float], [values.min(), values.max(), values.sum()])
        if math.isnan(total) or max(-low, high) >= MAX_EXACT_INTEGER:
            return False
    if values.null_count() == cells.null_count():
        return True
    failed = cells.alias("cell").filter(values.alias("value").is_null()).unique().to_frame()
    return bool(failed.select(is_no_number(tidy(pl.first())).all()).item())
