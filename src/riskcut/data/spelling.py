"""Missing values, numbers and dates as people write them, and how to read each."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Self

import polars as pl

from riskcut.options.reading import ReadingOptions
from riskcut.summaries.lookup import ALWAYS_MISSING

# These stand for a missing value among numbers and dates. Among words, NA may be Namibia.
MISSING_AMONG_NUMBERS = ("na", "n.a.", "<na>", "(null)", "none", "nan", "nat", "-", "--", "–", "—")
MISSING_WORDS = frozenset({*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS})
# These stand for a missing value in a target, where "none" or "-" may well be a class.
MISSING_OUTCOMES = frozenset({*ALWAYS_MISSING, "na", "nan"})
# SAS's special missing values: .A to .Z, and ._
SAS_MISSING = re.compile(r"\.[A-Za-z_]")
# As in Excel, a year of two digits is in the 2000s below this, and in the 1900s from it on.
PIVOT_YEAR = 30


_EXPONENT = r"(?:[eE][+-]?[0-9]{1,3})?"
# A unit is a sign or a currency's code before the number, or a sign or a word after it.
UNIT_BEFORE, UNIT_AFTER = r"[A-Z]{0,2}\p{Sc} ?|[A-Z]{3} ", r" ?[\p{Sc}%元円원]| \p{L}+"
_MONTH_AND_YEAR = r"^(?:(?:0?[1-9]|1[0-2])\.(?:19|20)\d\d|(?:19|20)\d\d\.(?:0[1-9]|1[0-2]))$"


def _spelling(decimal: str, thousands: str) -> str:
    """A pattern for numbers. Groups of two digits are the Indian way."""
    gap = f"[{thousands} '’]"
    grouped = f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    digits = f"(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return f"^[+-]?(?:(?:{digits}){_EXPONENT}|(?i:inf|infinity))$"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def tidy(cells: pl.Expr) -> pl.Expr:
    """Text without its padding, and null where the cell is missing."""
    stripped = cells.str.strip_chars()
    return pl.when(~_is_one_of(stripped, ALWAYS_MISSING)).then(stripped)


def is_no_number(cells: pl.Expr) -> pl.Expr:
    return _is_one_of(cells, MISSING_AMONG_NUMBERS)


def _is_one_of(cells: pl.Expr, words: Sequence[str]) -> pl.Expr:
    return cells.str.contains(f"(?i)^(?:{'|'.join(map(pl.escape_regex, words))})$")


def number_readings(cells: pl.Series) -> pl.DataFrame:
    """Read tidy cells as numbers, with a decimal `point` and a `comma`, and find their `unit`.

    A reading is null where the cell is no number with that mark. 83.7% is 0.837, as in Excel.
    """
    cell, bare, unit = pl.col("cell"), pl.col("bare"), pl.col("unit")
    beside = f"^([+(-]?)(?:{UNIT_BEFORE})|(?:{UNIT_AFTER})(\\)?)$"
    frame = (
        pl.LazyFrame({"cell": cells})
        # NFKC undoes full-width digits, and spaces that do not break.
        .select(cell.str.normalize("NFKC").str.replace("−", "-", literal=True))
        .with_columns(
            bare=cell.str.replace(beside, "${1}${2}").str.replace(
                r"^\(([0-9].*)\)$|^([0-9].*)-$", "-${1}${2}"
            ),
            unit=cell.str.extract(beside, 0).str.strip_chars(" +-()").str.strip_suffix("s"),
        )
    )

    def reading(mark: str, thousands: str) -> pl.Expr:
        plain = bare.str.replace_all(f"[{thousands} '’]|^\\+", "").str.replace(",", ".")
        scaled = pl.when(unit == "%").then(plain + "e-2").otherwise(plain)
        is_number = scaled.cast(pl.Float64, strict=False).is_not_null()
        return pl.when(bare.str.contains(_SPELLINGS[mark]) & is_number).then(scaled)

    return frame.select(unit, point=reading(".", ","), comma=reading(",", ".")).collect()


@dataclass(frozen=True)
class DecimalMarks:
    """What is known of a file's decimal mark, to settle cells such as 1,234 and 1.234."""

    given: str | None = None
    seen: str | None = None
    """The one mark that the file's first rows show beyond doubt."""
    point_is_usual: bool = True
    """Whether 1.234 is taken for a decimal when nothing says otherwise."""

    @classmethod
    def of(cls, cells: pl.Series, options: ReadingOptions, *, point_is_usual: bool) -> Self:
        marked = cells.filter(cells.str.contains("[0-9][.,][0-9]")).str.strip_chars()
        marked = marked.filter(~marked.str.contains(_MONTH_AND_YEAR))
        read = number_readings(marked.gather_every(1 + len(marked) // 2000))
        points = (read["point"].is_not_null() & read["comma"].is_null()).any()
        commas = (read["comma"].is_not_null() & read["point"].is_null()).any()
        seen = None if points == commas else "." if points else ","
        return cls(options.decimal, seen, point_is_usual and not commas)

    @property
    def trusted(self) -> str | None:
        """The mark that is decimal in a column which holds no other."""
        return self.given or self.seen or ("." if self.point_is_usual else None)


ORDERS = ("dmy", "mdy", "ymd")

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
MONTH = f"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DATE = (
    rf"(?i)^(?:{WEEKDAY})?(?<a>[0-9]{{4}}|[0-9]{{1,2}}|{MONTH})(?<gap>[-/._年년 ] ?)"
    rf"(?<b>[0-9]{{1,2}}|{MONTH})(?:st|nd|rd|th)?[-/._月월, ] ?"
    r"(?<c>[0-9]{4}|[0-9]{1,2})[日일]?"
    r"(?:[T :] ?(?<hour>[0-9]{1,2})[:.]?(?<minute>[0-9]{2})"
    r"(?:[:.]?(?<second>[0-9]{2}(?:\.[0-9]{1,9})?))?"
    r" ?(?<half>[ap]m)? ?(?:Z|UTC|[A-Z]{2,3}T)? ?(?:[+-][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
# 31JAN2024 and 20240131T0700 lack the gaps between their parts.
_GAPLESS = (
    ("^([0-9]{1,2})([A-Za-z]{3})([0-9]{2})", "$1-$2-$3"),
    ("^([0-9]{4})([0-9]{2})([0-9]{2}T)", "$1-$2-$3"),
)


def moments(cells: pl.Series) -> pl.DataFrame:
    """Tidy cells as datetimes, in a column for each of `ORDERS`; null where they are none.

    A cell that shows its own order, by a leading year or a month's name, reads the same in all.
    `dotted` marks dates such as 01.02.2024.
    """
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    spaced_out = pl.col("cell").str.replace(*_GAPLESS[0]).str.replace(*_GAPLESS[1])
    parts = pl.LazyFrame({"cell": cells}).select(spaced_out.str.extract_groups(_DATE))
    year_first = (a.str.contains("^[0-9]{4}$")) | pl.col("gap").str.contains("[年년]")
    month_first, month_second = a.str.contains("^[A-Za-z]"), b.str.contains("^[A-Za-z]")

    def read(order: str) -> pl.Expr:
        ymd = year_first | (pl.lit(order == "ymd") & ~month_first & (c.str.len_bytes() < 4))
        mdy = month_first | (pl.lit(order == "mdy") & ~month_second)
        year = pl.when(ymd).then(a).otherwise(c)
        month = pl.when(mdy & ~ymd).then(a).otherwise(b)
        day = pl.when(ymd).then(c).when(mdy).then(b).otherwise(a)
        return _moment(year, month, day).alias(order)

    # 1.2.10, 1-2-3 and 10 20 30 are no dates.
    terse = (a + b + c).str.contains("^[0-9]{3,5}$") & pl.col("gap").is_in([".", "_"])
    terse |= ~year_first & (c.str.len_bytes() == 1)
    spaced = (pl.col("gap") == " ") & ~month_first & ~month_second
    found = parts.unnest("cell").select(
        *(pl.when(~terse & ~spaced).then(read(order)) for order in ORDERS),
        dotted=pl.col("gap").str.starts_with("."),
    )
    return found.collect()


def _moment(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    century = pl.when(year < str(PIVOT_YEAR)).then(pl.lit("20")).otherwise(pl.lit("19"))
    century = pl.when(year.str.len_bytes() == 4).then(pl.lit("")).otherwise(century)
    numbers = {name: str(number) for number, name in enumerate(_MONTHS, 1)}
    month = month.str.head(3).str.to_lowercase().replace(numbers)
    hour, half = pl.col("hour").cast(pl.Int8).fill_null(0), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    minute, second = pl.col("minute").fill_null("00"), pl.col("second").fill_null("00")
    # Any offset from UTC is ignored, so that an application falls in its local month.
    spelled = pl.format("{}{}-{}-{} {}:{}:{}", century, year, month, day, hour, minute, second)
    return spelled.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)


_YEAR, _SHORT_YEAR = r"(?P<year>(?:19|20)\d\d)", r"(?:FY ?)?(?P<year>(?:19|20)?\d\d)"
_QUARTER = "(?:T|Qtr ?|Quarter ?)"
_PERIODS = [
    (length, re.compile(pattern, re.IGNORECASE))
    for length, pattern in (
        ("month", rf"{_YEAR}[-/._年년M] ?(?P<part>\d\d?)[月월.]?"),
        ("month", rf"(?P<part>\d\d?)[-/.]{_YEAR}"),
        ("month", r"(?P<part>\d\d)/(?P<year>\d\d)"),
        # 21-07 is a month: in a band, such as 10-12, the second number is the larger.
        ("month", r"(?P<year>1[3-9]|2\d)[-/](?P<part>\d\d)"),
        ("month", rf"(?P<part>{MONTH})[-/.,' ]*{_SHORT_YEAR}"),
        ("month", rf"{_SHORT_YEAR}[-/ ]?(?P<part>{MONTH})"),
        ("quarter", rf"{_SHORT_YEAR}[-/_ 年]?[Q第](?P<part>[1-4])(?:季度)?"),
        ("quarter", rf"{_YEAR}(?:[-/_ ]?{_QUARTER}|年(?=.季))(?P<part>[1-4])(?:季度)?"),
        ("quarter", rf"Q(?P<part>[1-4])[-/' ]*{_SHORT_YEAR}"),
        ("quarter", rf"{_QUARTER}(?P<part>[1-4])[-/, ]+{_YEAR}"),
        ("quarter", rf"(?P<part>[1-4])Q[-/' ]*{_SHORT_YEAR}"),
        ("half", rf"{_YEAR}[-/_ ]?H(?P<part>[12])"),
        ("half", rf"H(?P<part>[12])[-/ ]{_YEAR}"),
        ("week", rf"{_YEAR}-?W(?P<part>\d\d)"),
    )
]
_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6}


def period_start(text: str) -> tuple[date, str] | None:
    """The first day and the length of a period such as 2021-07, Jul-21, Q3 2021 or 2021-W05."""
    text = text.strip()
    for length, pattern in _PERIODS:
        if found := pattern.fullmatch(text):
            year, part = int(found["year"]), found["part"]
            year += 0 if year > 99 else 2000 if year < PIVOT_YEAR else 1900
            number = int(part) if part.isdigit() else _MONTHS.index(part[:3].lower()) + 1
            with suppress(ValueError):
                if length == "week":
                    return date.fromisocalendar(year, number, 1), length
                first = date(year, _MONTHS_IN[length] * (number - 1) + 1, 1)
                return first, "quarter" if length == "half" else length
    return None
