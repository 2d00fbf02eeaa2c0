"""What a column's values mean: dates, identifiers, undeclared codes, or one level spelt two ways.

Each judgement reads a summary of the distinct values, so it is the same for every kind of table.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date
from itertools import accumulate
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcut.data.columns import as_numbers, is_text
from riskcut.data.spelling import PIVOT_YEAR, SAS_MISSING, moments, period_start
from riskcut.errors import Note, listing
from riskcut.summaries.arrays import Ints, Numbers
from riskcut.summaries.counts import NO_VALUES, CountTable
from riskcut.summaries.histogram import ColumnPlan, Histogram
from riskcut.summaries.lookup import Level, Reading, Special, level_key, spell, trim

DATE = "a date or time: derive a number from it, such as months on book"
IDENTIFIER = "an identifier"


_DATE_NAME = re.compile(
    r"(?i:(^|[\W_])(date|dt|dob|datum|fecha|timestamp)([\W_]|$)|_(on|at|d)$|date$|日期)"
    r"|[a-z]Date|^[Dd]ate[A-Z]"
)
_NOT_DATE_NAME = re.compile(
    r"(?i)days|months|since|count|(^|[\W_])n[\W_]|to_?date|update$|candidate$|mandate$"
)
# Fewer values than this may well all differ, or all fit a pattern, by chance.
FEWEST_VALUES = 20
# The ways to write a date in digits, with the fewest values that make each more than a coincidence.
_LAYOUTS = {
    "yyyymmdd": 4,
    "yyyymm": 4,
    "yyyymmddHHMMSS": 4,
    "mmyyyy": 4,
    "ddmmyyyy": FEWEST_VALUES,
    "mmddyyyy": FEWEST_VALUES,
    "yymmdd": FEWEST_VALUES,
    "ddmmyy": FEWEST_VALUES,
    "mmddyy": FEWEST_VALUES,
}
# If most of the first so many levels are plain words, the rest are not tried as dates.
_LEVELS_TRIED = 20
# A few other values, such as 99991231 for "never", do not make dates a quantity.
_DATE_SHARE = 0.9
_SAS_ZERO, _EXCEL_ZERO = np.datetime64("1960-01-01"), np.datetime64("1899-12-30")

Days = NDArray[np.datetime64]


def why_unusable(dtype: pl.DataType) -> str | None:
    """Say why a column of this type can be neither numbers nor levels."""
    if dtype.is_numeric() or is_text(dtype) or dtype in (pl.Boolean, pl.Null):
        return None
    if dtype.is_temporal():
        return DATE
    remedy = ": decode it, or open its file with riskcut.read" * (dtype == pl.Binary)
    return f"neither numbers nor text ({dtype}){remedy}"


def dates_of_numbers(
    name: str, values: Numbers, is_period: bool = False, order: str | None = None
) -> Days | None:
    """The days that distinct, ascending numbers stand for, or None if they are not dates.

    Digits such as 20240131, 2024.01 and 930705 are recognised under any name. A count of days or
    seconds needs a column named like a date. Where digits fit several orders of day, month and
    year, `order` decides. Without it, a period whose order is in doubt is not taken for dates.
    """
    if not len(values):
        return None
    named = bool(_DATE_NAME.search(name)) and not _NOT_DATE_NAME.search(name)
    readings: list[Days] = []
    if (digits := _as_digits(values)) is not None:
        for layout, fewest in _LAYOUTS.items():
            is_decisive = fewest < FEWEST_VALUES or "".join(dict.fromkeys(layout)) == order
            enough = len(values) >= fewest or named or (is_period and is_decisive)
            if enough and (days := _read_digits(digits, layout)) is not None:
                if is_decisive:
                    return days
                if layout not in ("ddmmyy", "mmddyy") or not _is_run(digits, days):
                    readings.append(days)
    if not readings:
        return _days_since_epoch(values) if named else None
    best, *others = sorted(readings, key=implausibility)
    rivals = (days for days in others if implausibility(days) == implausibility(best))
    is_ambiguous = any(not np.array_equal(days, best, equal_nan=True) for days in rivals)
    return None if is_period and is_ambiguous else best


def _read_digits(digits: Ints, layout: str) -> Days | None:
    """The days that the digits spell in this layout, if most of them spell one."""
    # The middle value alone rules out most columns, at little cost.
    if not _fits(*_parts(int(digits[len(digits) // 2]), layout)):
        return None
    year, month, day = _parts(digits, layout)
    if (valid := _fits(year, month, day)).mean() < _DATE_SHARE:
        return None
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    return np.where(valid, months.astype("datetime64[D]") + (day - 1), np.datetime64("NaT", "D"))


def _is_run(digits: Ints, days: Days) -> bool:
    """Whether digits that end in a year are rather a run of amounts, such as 21,550 to 22,549.

    Any two digits can be a year. Real dates have several values in each year, or spread far wider.
    """
    valid = ~np.isnat(days)
    years = np.ptp(days[valid].astype("datetime64[Y]").astype(np.int64))
    return bool(years > min(len(digits) / 4, 50) and np.ptp(digits[valid]) < 60_000)


def implausibility(days: Days) -> tuple[int, bool, int]:
    """A key by which to sort the readings of the same digits, with the likeliest first.

    A wrong reading leaves values unread, scatters a run of month starts, or takes the days of the
    month for as many different years.
    """
    read = days[~np.isnat(days)]
    are_month_starts = len(read) > 12 and bool((read == read.astype("datetime64[M]")).all())
    years = np.unique(read.astype("datetime64[Y]"))
    return len(days) - len(read), not are_month_starts, len(years)


def _as_digits(values: Numbers) -> Ints | None:
    """The values as whole numbers of a date's length, with 2024.01 as 202401; or else None."""
    middle = float(values[len(values) // 2])
    scale = 10_000 if 1 < middle < 13 else 100 if 1920 < middle < 2100 else 1
    if not 10_101 <= middle * scale < 1e14 or round(middle * scale) / scale != middle:
        return None
    clipped = np.clip(values, 0, 1e14)
    digits = np.rint(clipped * scale)
    return digits.astype(np.int64) if (digits / scale == clipped).all() else None


def _parts(digits: Any, layout: str) -> tuple[Any, Any, Any]:
    """The year, month and day that a number, or an array of them, spells in this layout."""

    def part(letter: str) -> Any:
        leading = digits // 10 ** (len(layout) - 1 - layout.rindex(letter))
        return leading if letter == layout[0] else leading % 10 ** layout.count(letter)

    year = part("y")
    if "yyyy" not in layout:
        year = year + 1900 + 100 * (year < PIVOT_YEAR) + 1000 * (year > 99)
    return year, part("m"), part("d") if "d" in layout else 1


def _fits(year: Any, month: Any, day: Any) -> Any:
    return (year >= 1920) & (year < 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)


def _days_since_epoch(values: Numbers) -> Days | None:
    """Read SAS's or Excel's day numbers, or seconds or milliseconds since 1970."""
    middle, whole = values[len(values) // 2], np.clip(values, -1e14, 1e14).astype(np.int64)
    if 3000 < middle < 60_000:
        # From 1982 to 2042, Excel's day numbers are above 30,000 and SAS's are below.
        return np.asarray((_SAS_ZERO if middle < 30_000 else _EXCEL_ZERO) + whole)
    if 5e8 < middle < 4e9 or 5e11 < middle < 4e12:
        return (whole // (86_400 if middle < 4e9 else 86_400_000)).astype("datetime64[D]")
    return None


def dates_of_levels(
    name: str, levels: Sequence[Level], is_period: bool = False, order: str | None = None
) -> tuple[dict[Level, date], str]:
    """The first day of each level, and the length of such a period; none if they are not dates."""
    tried = levels[:_LEVELS_TRIED]
    if not is_period and sum(map(_is_plain_word, tried)) > len(tried) / 2:
        return {}, "day"
    starts = {v: found for v in levels if isinstance(v, str) and (found := period_start(v))}
    if len(starts) >= _DATE_SHARE * len(levels) > 0:
        _, length = next(iter(starts.values()))
        return {level: day for level, (day, _) in starts.items()}, length
    numbers = {v: float(key) for v in levels if not isinstance(key := level_key(v), str)}
    values = np.unique(list(numbers.values()))
    days = dates_of_numbers(name, values, is_period, order)
    if days is None or len(numbers) < _DATE_SHARE * len(levels):
        return {}, "day"
    day_of = dict(zip(values.tolist(), days.tolist(), strict=True))
    return {v: day for v, n in numbers.items() if isinstance(day := day_of[n], date)}, "day"


def _is_plain_word(level: Level) -> bool:
    return isinstance(key := level_key(level), str) and not period_start(key)


def one_date(value: Level, order: str | None = None) -> date | None:
    """The day that a user means by 2024-10-01, or by a period such as 2024, 2024-10 or 2024Q4."""
    text = spell(value).strip()
    read = moments(pl.Series([text])).row(0, named=True)
    days = {read[own] for own in ([order] if order else ["dmy", "mdy"])} - {None}
    if len(days) == 1:
        return cast(date, days.pop().date())
    text += "-01" * bool(re.fullmatch(r"\d{4}", text))
    return dates_of_levels("", [text], is_period=True, order=order)[0].get(text)


_PEOPLE = "applicant|borrower|client|cust(omer)?|member|user"
_HOLDERS = f"{_PEOPLE}|acc(oun)?t|app(l|lication)?|case|contract|loan|order"
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|e-?mail|phone|mobile|msisdn|ssn|iban|uuid|cif)$|^id[\W_]"
    rf"|^({_PEOPLE}|acc(oun)?t)$|(full|first|last|sur)[\W_]?name$"
    rf"|({_HOLDERS}|phone)[\W_]?(id|no|nr|num|number|name)$)|[a-z]I[Dd]$|号$"
)
# Unlike a branch's or a product's, such an identifier is no category however often it repeats.
_HOLDER_ID = re.compile(rf"(?i)({_HOLDERS})[\W_]?id$")
# Ranks and places may all differ, and still say more than who a row is.
_NOT_ID_NAME = re.compile(r"(?i)rank|percentile|quantile|position|排名|zip|post(al|.?code)|邮编")
_LONG_CODE_DIGITS = 10
_E_MAIL = re.compile(r"\S+@\S+\.\w+")
# A hash, or an account's or a telephone's number.
_LONG_CODE = re.compile(rf"[0-9a-fA-F-]{{32,}}|\D*(\d[ ()-]*){{{_LONG_CODE_DIGITS},}}")
# Where chance should give this many repeats, it gives none only once in a thousand times.
_EXPECTED_REPEATS = 7
# A level with so many rows is common enough to predict their risk.
_COMMON_ROWS = 30


def _why_by_repeats(n_values: float, rows: float, hinted: bool, personal: bool) -> str | None:
    """Call a column an identifier if it has many values, with few rows each.

    If its name or spelling has `hinted` at one, fewer values will do, with more rows each. A
    `personal` column, such as e-mail addresses, may have any number of rows for each value.
    """
    each = rows / max(n_values, 1)
    many, most_each = (100, 100) if hinted else (1000, _COMMON_ROWS)
    if n_values >= FEWEST_VALUES and each <= (2 if hinted else 1.05):
        return IDENTIFIER
    if (n_values >= many and each < most_each) or (personal and n_values >= FEWEST_VALUES):
        return f"{IDENTIFIER}, with about {each:.0f} rows for each value"
    return None


def why_text_identifier(name: str, levels: Sequence[str], rows: Ints) -> str | None:
    """Say why a column of text is an identifier, if it is, from its levels and their rows."""
    if len(levels) < FEWEST_VALUES or _NOT_ID_NAME.search(name):
        return None
    personal = _many_match(_E_MAIL, levels) or bool(_HOLDER_ID.search(name))
    hinted = personal or is_named_as_identifier(name) or _many_match(_LONG_CODE, levels)
    # Employers and towns have a long tail too, but many rows are in several common ones.
    common = np.sort(rows[rows >= _COMMON_ROWS])[:-1]
    if not hinted and common.sum() > rows.sum() / 4:
        return None
    return _why_by_repeats(len(levels), int(rows.sum()), hinted, personal)


def _many_match(pattern: re.Pattern[str], levels: Sequence[str]) -> bool:
    return sum(bool(pattern.fullmatch(level)) for level in levels[:100]) > FEWEST_VALUES / 2


def why_number_identifier(
    name: str, values: Numbers, their_rows: int, ends: Numbers, rows: Ints
) -> str | None:
    """Say why a column of numbers is an identifier, if it is.

    `values` are neighbouring distinct values, found in `their_rows` rows. `ends` has the column's
    lowest and highest value, and `rows` the rows with an ordinary number, and then all rows.
    """
    is_whole = len(values) and np.isfinite(ends).all() and not (values % 1).any()
    if not is_whole or _NOT_ID_NAME.search(name):
        return None
    # Long amounts that repeat are round, and account numbers are not.
    if is_named_as_identifier(name) or (are_long_codes(ends) and (values % 10).any()):
        n_values = len(values) * rows[0] / their_rows
        return _why_by_repeats(
            n_values, rows[0], hinted=True, personal=bool(_HOLDER_ID.search(name))
        )
    repeats = their_rows - len(values)
    # Every row has an identifier, unlike a count that is mostly missing.
    if len(values) < FEWEST_VALUES or repeats > their_rows / 100 or rows[0] < rows[1] / 2:
        return None
    by_chance = _repeats_by_chance(values) >= _EXPECTED_REPEATS * (1 + repeats)
    return IDENTIFIER if by_chance or are_long_codes(ends) else None


def _repeats_by_chance(values: Numbers) -> float:
    """How many repeats a measurement would show, were its values as crowded as these."""
    gaps = np.clip(np.diff(values), 1, 2**62).astype(np.int64)
    # The widest gaps are left out: they are the jumps between series of numbers.
    usual = np.sort(gaps)[: len(gaps) * 9 // 10]
    return float(len(values) / (2.7 * usual.mean() / np.gcd.reduce(usual)))


def are_long_codes(ends: Numbers) -> bool:
    """Whether a column's two ends have the same, great number of digits. Amounts seldom do."""
    if not np.isfinite(ends).all():
        return False
    lowest, highest = (len(str(int(end))) for end in ends)
    return bool(ends[0] > 0) and lowest == highest >= _LONG_CODE_DIGITS


def is_named_as_identifier(name: str) -> bool:
    return bool(_ID_NAME.search(name))


# The most codes at each end of a column, as for -9 to -1, and the fewest rows of a code.
_MOST_CODES, _CODE_ROWS = 9, 5


def code_slots(histogram: Histogram, given_cuts: Sequence[float] = ()) -> list[int]:
    """The slots at either end whose repeated values lie apart from the rest, as codes do."""
    low, high, sizes = histogram.low, histogram.high, histogram.sizes
    if len(sizes) < 3:
        return []
    below = _End(low, high, sizes, given_cuts).n_codes or _minus_ones(histogram, given_cuts)
    above = 0
    if _may_be_codes(sizes[: -_MOST_CODES - 1 : -1].tolist()):
        mirrored = (-high[below:][::-1], -low[below:][::-1], sizes[below:][::-1])
        above = _End(*mirrored, [-cut for cut in given_cuts]).n_codes
    return [*range(below), *range(len(sizes) - above, len(sizes))]


def _minus_ones(histogram: Histogram, given_cuts: Sequence[float]) -> int:
    """1 if the lowest slot is a -1 below a count, and else 0. A scale from -1 to 1 is no count."""
    is_count = histogram.whole and histogram.low[0] == -1 and histogram.high[-1] > 1
    is_cut_off = any(-1 < cut <= histogram.low[1] for cut in given_cuts)
    return int(is_count and histogram.sizes[0] >= _CODE_ROWS and not is_cut_off)


def _may_be_codes(outer_rows: list[int]) -> bool:
    return outer_rows[0] > 1 and max(outer_rows) >= _CODE_ROWS


class _End(NamedTuple):
    """A histogram's slots from one end inwards, with their values ascending."""

    low: Numbers
    high: Numbers
    sizes: Ints
    given_cuts: Sequence[float]

    @property
    def n_codes(self) -> int:
        """The number of outer slots that hold repeated values, and lie beyond a wide gap."""
        counts = self.sizes[:_MOST_CODES].tolist()
        if not _may_be_codes(counts) or not math.isfinite(self.low[0]):
            return 0
        rows = list(accumulate(counts))
        repeated = list(accumulate(count * (count >= _CODE_ROWS) for count in counts))
        for n in range(min(_MOST_CODES, len(self.sizes) // 2, len(self.sizes) - 2), 0, -1):
            if (
                repeated[n - 1] >= 0.8 * rows[n - 1]
                and self._is_gap(n)
                and not self._is_explained(n)
            ):
                return n
        return 0

    def _is_gap(self, n: int) -> bool:
        """Whether the gap after the first `n` slots is wide enough to set them apart.

        It must be twice as wide as the next ten values, or as the next tenth of the rows if that is
        more. Once as wide will do for a number such as 999. A few negative whole numbers are also
        set apart from many numbers that are not negative.
        """
        last, first, rest = self.high.item(n - 1), self.low.item(n), len(self.sizes) - n
        gap, steps = first - last, min(rest - 1, 9)
        if last <= -1 and first >= 0 and last % 1 == 0:
            skips = gap > max(self.low.item(n + 1) - first, 1)
            if skips or len(self.sizes) >= max(FEWEST_VALUES, 10 * n):
                return True
        span = self.high.item(n + steps) - first
        if gap < span:
            return False
        running = np.cumsum(self.sizes[n:])
        tenth = self.high.item(n + int(running.searchsorted(running[-1] / 10))) - first
        if set(spell(last)) <= set("-9."):
            return gap >= tenth
        return gap >= 2 * max(span * 9 / steps, tenth)

    def _is_explained(self, n: int) -> bool:
        """Whether the gap after `n` slots has another cause than a code."""
        last, first = self.high[n - 1], self.low[n]
        # A zero in most rows is a true amount, such as no arrears.
        is_true_zero = self.low[0] == 0 and self.sizes[0] > self.sizes[n:].sum()
        # A stray value that is nearer to the rest than to the codes belongs to the rest.
        is_stray = self.sizes[n - 1] < _CODE_ROWS and last - self.high[n - 2] > first - last
        return is_true_zero or is_stray or any(last < cut <= first for cut in self.given_cuts)


def codes_note(name: str, codes: Sequence[float]) -> Note:
    text = (
        "has repeated values that lie apart from the rest, and got special bins: "
        f"{', '.join(map(spell, codes))}. Declare its codes in special, or turn this off with "
        "find_codes=False (--no-find-codes)."
    )
    return Note("Codes", name, text)


def word_codes(levels: pl.Series, plan: ColumnPlan) -> tuple[Special, ...] | None:
    """The special codes of a column of text whose only words are such codes. Otherwise None."""
    are_words = as_numbers(levels).is_null()
    if plan.categorical or not 0 < are_words.sum() < len(levels):
        return None
    words = levels.filter(are_words)
    declared = {code for special in plan.special for code in special.codes}
    others = [word for word in words if word not in declared]
    if not all(map(SAS_MISSING.fullmatch, others)):
        return None
    return (*plan.special, *(Special((word,)) for word in others))


def main_spellings(
    levels: Sequence[str], rows: Ints, reading: Reading, codes: Collection[Level]
) -> list[str | None]:
    """For each level, the commonest spelling of the same one; None where it is a missing value."""
    keys, main = list(map(reading.text_key, levels)), list[str | None](map(trim, levels))
    if len(set(keys)) < len(keys):
        sharing = Counter(keys)
        places = [place for place, key in enumerate(keys) if key is not None and sharing[key] > 1]
        spellings: Counter[tuple[str | None, str]] = Counter()
        for place in places:
            spellings[keys[place], trim(levels[place])] += rows.item(place)
        # In this order each key's commonest spelling comes last, and of equals the first by name.
        commonest = dict(sorted(spellings, key=lambda own: (-spellings[own], own[1]), reverse=True))
        for place in places:
            main[place] = commonest[keys[place]]
    if None in keys:
        for place, key in enumerate(keys):
            if key is None and levels[place] not in codes:
                main[place] = None
    return main


def spellings_note(
    name: str, levels: Sequence[str], main: Sequence[str | None]
) -> tuple[Note, ...]:
    """Announce that levels were merged, given each one's main spelling."""
    shared = (own for own, count in Counter(main).items() if count > 1 and own is not None)
    if (first := next(shared, None)) is None:
        return ()
    merged = [level for level, own in zip(levels, main, strict=True) if own == first]
    text = (
        f"has levels that differ only in letter case or padding, such as {listing(merged, 3)}, "
        "which were merged. To keep the cases apart, give match_case=True (--match-case)."
    )
    return (Note("Merged", name, text),)


def set_aside_note(name: str, reason: str) -> Note | None:
    """The note for a column that was set aside. An empty one, or a plain identifier, gets none."""
    if reason in (NO_VALUES, IDENTIFIER) or reason.endswith(f"as {IDENTIFIER} has"):
        return None
    if reason.startswith(IDENTIFIER):
        advice = "To use it, name it in keep, or in columns where there is no screening."
        return Note("Identifier", name, f"is set aside, as {reason}. {advice}")
    if reason == DATE:
        advice = "It can serve as period. If it does not hold dates, name it in keep."
        return Note("Date", name, f"is set aside, as {reason}. {advice}")
    return Note("Unreadable", name, f"is set aside: {reason}.")


_WEIGHT_NAME = re.compile(r"weight|wgt|freq|(^|_)wt?s?($|_)|权重")
_SURELY_WEIGHTS = {"freq", "sample_weight", "sampling_weight", "case_weight", "sampwt"}


def weight_note(table: CountTable) -> Note | None:
    """Point out a candidate that is probably the row weights, by its name and its values."""
    name, rows = table.column.strip(" _").lower(), table.counts.rows
    if not _WEIGHT_NAME.search(name) or (rows.all(axis=1).any() and name not in _SURELY_WEIGHTS):
        return None
    text = (
        "looks like the rows' weights. Unless it is given as weight (--weight), the bad rate and "
        "the probabilities are those of the sample, not of the population."
    )
    return Note("Weight", table.column, text)
