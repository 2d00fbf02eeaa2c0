"""Times in SQL, as microseconds from 1970, so that all else is the same arithmetic everywhere."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from zoneinfo import ZoneInfo

from riskcut.data.spelling import PIVOT_YEAR
from riskcut.export.dialects import Dialect
from riskcut.summaries.definitions import DAY, SECOND, SIX_DIGITS, TICKS, Clock

# A zone's changes of offset are written out for these years, since not every database knows zones.
FIRST_YEAR, LAST_YEAR = 1990, 2059


@dataclass(frozen=True, kw_only=True)
class Calendar:
    """How a dialect reads times."""

    whole: str = "CAST({x} AS BIGINT)"
    naive: str
    """The microseconds of a date, or of a time on its own clock. Either may be ISO text."""
    instant: str
    """The microseconds of a time with a zone, in UTC."""
    months: str
    """The day that is {months} calendar months after {day}. Days are counted from 1970."""
    is_lenient: bool = False
    """Whether text that is no time can become null, which would drop events without a word."""


_SQLITE_TIME = (
    "(strftime('%s', substr({x}, 1, 19) || ltrim(substr({x}, 20), '.0123456789')) * 1000000"
    " + CAST(ROUND(CAST('0' || substr({x}, 20, 7) AS REAL) * (substr({x}, 20, 1) = '.') * 1e6)"
    " AS INTEGER))"
)
_ORACLE_TIME = (
    "(ROUND((CAST({t} AS DATE) - DATE '1970-01-01') * 86400) * 1000000"
    " + TO_NUMBER(TO_CHAR({t}, 'FF6')))"
)
_SPARK = Calendar(
    naive="timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({x} AS TIMESTAMP_NTZ))",
    instant="unix_micros(CAST({x} AS TIMESTAMP))",
    months="unix_date(add_months(date_from_unix_date(CAST({day} AS INT)), CAST({months} AS INT)))",
    is_lenient=True,
)
_HIVE_FRACTION = "CAST(CAST(CAST({x} AS TIMESTAMP) AS DECIMAL(20, 6)) % 1 * 1000000 AS BIGINT)"
_HIVE_TIME = (
    "((CAST(datediff({x}, '1970-01-01') AS BIGINT) * 86400 + hour(CAST({x} AS TIMESTAMP)) * 3600"
    " + minute(CAST({x} AS TIMESTAMP)) * 60 + second(CAST({x} AS TIMESTAMP))) * 1000000"
    f" + {_HIVE_FRACTION})"
)
CALENDARS = {
    "PostgreSQL": Calendar(
        naive="CAST(EXTRACT(EPOCH FROM CAST({x} AS TIMESTAMP)) * 1000000 AS BIGINT)",
        instant="CAST(EXTRACT(EPOCH FROM CAST({x} AS TIMESTAMPTZ)) * 1000000 AS BIGINT)",
        months=(
            "(CAST(DATE '1970-01-01' + CAST({day} AS INTEGER) + ({months}) * INTERVAL '1 month' "
            "AS DATE) - DATE '1970-01-01')"
        ),
    ),
    "SQLite": Calendar(
        whole="CAST({x} AS INTEGER)",
        is_lenient=True,
        naive=_SQLITE_TIME,
        instant=_SQLITE_TIME,
        # Left to itself, it takes a month before March 31 for March 3.
        months=(
            "(MIN(0 + strftime('%s', {day} * 86400, 'unixepoch', ({months}) || ' months'), "
            "strftime('%s', {day} * 86400, 'unixepoch', 'start of month', "
            "({months} + 1) || ' months') - 86400) / 86400)"
        ),
    ),
    "DuckDB": Calendar(
        naive="epoch_us(CAST({x} AS TIMESTAMP))",
        instant="epoch_us(CAST({x} AS TIMESTAMPTZ))",
        months=(
            "(CAST(DATE '1970-01-01' + CAST({day} AS INTEGER) + "
            "to_months(CAST({months} AS INTEGER)) AS DATE) - DATE '1970-01-01')"
        ),
    ),
    "Spark": _SPARK,
    # Its TIMESTAMP has no zone, so instants are taken to be held in UTC.
    "Hive": Calendar(
        naive=_HIVE_TIME,
        instant=_HIVE_TIME,
        # Its add_months keeps the last day of a month at the end of the month.
        months=(
            "LEAST(datediff(add_months(trunc(date_add('1970-01-01', CAST({day} AS INT)), 'MM'), "
            "CAST({months} AS INT)), '1970-01-02') + "
            "day(date_add('1970-01-01', CAST({day} AS INT))),"
            " datediff(add_months(date_add('1970-01-01', CAST({day} AS INT)), "
            "CAST({months} AS INT)), '1970-01-01'))"
        ),
    ),
    "MySQL": Calendar(
        whole="CAST({x} AS SIGNED)",
        is_lenient=True,
        naive="TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {x})",
        instant="CAST(UNIX_TIMESTAMP({x}) * 1000000 AS SIGNED)",
        months=(
            "DATEDIFF(DATE '1970-01-01' + INTERVAL ({day}) DAY + INTERVAL ({months}) MONTH, "
            "'1970-01-01')"
        ),
    ),
    "SQL Server": Calendar(
        naive="DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIME2), CAST({x} AS DATETIME2))",
        instant=(
            "DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIMEOFFSET), "
            "CAST({x} AS DATETIMEOFFSET))"
        ),
        months=(
            "DATEDIFF(DAY, CAST('1970-01-01' AS DATE), DATEADD(MONTH, CAST({months} AS INT), "
            "DATEADD(DAY, CAST({day} AS INT), CAST('1970-01-01' AS DATE))))"
        ),
    ),
    "Oracle": Calendar(
        whole="CAST({x} AS NUMBER(19))",
        naive=_ORACLE_TIME.format(t="CAST({x} AS TIMESTAMP)"),
        instant=_ORACLE_TIME.format(t="SYS_EXTRACT_UTC({x})"),
        # Its ADD_MONTHS keeps the last day of a month at the end of the month.
        months=(
            "(LEAST(ADD_MONTHS(TRUNC(DATE '1970-01-01' + {day}, 'MM'), {months}) - 1 + "
            "EXTRACT(DAY FROM DATE '1970-01-01' + {day}), "
            "ADD_MONTHS(DATE '1970-01-01' + {day}, {months})) - DATE '1970-01-01')"
        ),
    ),
}


@dataclass(frozen=True)
class TimeSql:
    """SQL on times. Some expressions repeat their argument, so give a name and not a formula."""

    dialect: Dialect

    @property
    def _calendar(self) -> Calendar:
        return CALENDARS[self.dialect.title]

    def whole(self, number: str) -> str:
        return self._calendar.whole.format(x=number)

    def divided(self, number: str, by: int) -> str:
        """The quotient, rounded down."""
        exactly = self.dialect.as_float.format(x=number)
        return self.whole(f"FLOOR({exactly} / {self.dialect.float_literal(by)})")

    def read(self, clock: Clock, column: str) -> str:
        """A column as microseconds, or as YYYYMMDDhhmmss if it holds dates in digits."""
        if clock.form in TICKS:
            number = self.dialect.as_float.format(x=column)
            return self.whole(f"FLOOR({number} * {TICKS[clock.form]} + 0.5)")
        if not clock.in_digits:
            return self._typed(clock, column)
        if clock.form == "yyyymmddhhmmss":
            return self.whole(column)
        # The database may have been given dates where the file had digits.
        digits = self.whole(f"REPLACE({self.dialect.as_text.format(x=column)}, '-', '')")
        if clock.form in SIX_DIGITS.values():
            short = digits if clock.form == "yymmdd" else self._year_first(digits, clock.form)
            century = f"CASE WHEN {short} < {PIVOT_YEAR}0000 THEN 20000000 ELSE 19000000 END"
            digits = f"CASE WHEN {digits} < 1000000 THEN {short} + {century} ELSE {digits} END"
        return f"{digits} * 1000000"

    def _year_first(self, digits: str, form: str) -> str:
        """Six digits in another order, as YYMMDD."""
        year, month, day = (self._two_digits(digits, 4 - form.index(part)) for part in "ymd")
        return f"({year} * 10000 + {month} * 100 + {day})"

    def _two_digits(self, digits: str, places: int) -> str:
        """The two digits that have so many places to their right."""
        above = self.divided(digits, 10 ** (places + 2))
        return f"({self.divided(digits, 10**places)} - 100 * {above})"

    def _typed(self, clock: Clock, column: str) -> str:
        dialect, calendar = self.dialect, self._calendar
        time = (calendar.instant if clock.zoned else calendar.naive).format(x=column)
        if not calendar.is_lenient:
            return time
        message = f"riskcut: {clock.column} holds text that is no ISO date"
        stop = self.whole(dialect.stop(column, message))
        is_given = f"{dialect.as_text.format(x=column)} <> ''"
        return f"COALESCE({time},\n      CASE WHEN {is_given} THEN {stop} END)"

    def of_digits(self, digits: str) -> str:
        """The microseconds of a time written as YYYYMMDDhhmmss."""
        part = partial(self._two_digits, digits)
        months = f"({self.divided(digits, 10**10)} - 1970) * 12 + {part(8)} - 1"
        day = self.whole(f"{self._calendar.months.format(day=0, months=months)} + {part(6)} - 1")
        return f"(((({day} * 24 + {part(4)}) * 60 + {part(2)}) * 60 + {part(0)}) * {SECOND})"

    def day(self, time: str) -> str:
        return self.divided(time, DAY)

    def is_midnight(self, time: str) -> str:
        return f"{time} = {self.day(time)} * {DAY}"

    def months_before(self, time: str, day: str, months: int) -> str:
        """The same time of day, so many calendar months before its `day`."""
        earlier = self._calendar.months.format(day=day, months=-months)
        return f"{time} - {self.whole(f'{day} - {earlier}')} * {DAY}"

    def local(self, instant: str, zone: str | None) -> str:
        """An instant on the clocks of a zone."""
        offsets = _offsets(zone or "UTC")
        if len(offsets) == 1 and not offsets[0][1]:
            return instant
        return f"({instant} + {SECOND} * {self.whole(_offset_at(instant, offsets))})"


def _offset_at(instant: str, offsets: Sequence[tuple[int, int]]) -> str:
    """A search by halves, since a database may work the instant out again at each test."""
    if not (half := len(offsets) // 2):
        return str(offsets[0][1])
    early, late = _offset_at(instant, offsets[:half]), _offset_at(instant, offsets[half:])
    gap = "\n      " if half > 1 else " "
    until = offsets[half - 1][0] * SECOND
    return f"CASE WHEN {instant} < {until}{gap}THEN {early}{gap}ELSE {late} END"


@cache
def _offsets(zone: str) -> list[tuple[int, int]]:
    """Each offset from UTC that a zone has in turn, with the second at which it ends."""
    rules = ZoneInfo(zone)

    def offset(second: int) -> int:
        ahead = datetime.fromtimestamp(second, rules).utcoffset()
        return int(ahead.total_seconds()) if ahead else 0

    def next_change(start: int) -> int:
        return start + bisect_left(
            range(86_401), True, key=lambda s: offset(start + s) != offset(start)
        )

    first, last = (
        int(datetime(y, 1, 1, tzinfo=UTC).timestamp()) for y in (FIRST_YEAR, LAST_YEAR + 1)
    )
    offsets = []
    for start in range(first, last, 86_400):
        if offset(start) != offset(start + 86_400):
            offsets.append((next_change(start), offset(start)))
    return [*offsets, (last, offset(last))]
