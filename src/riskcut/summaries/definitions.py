"""What each variable from a log is. Python, Spark and the SQL export all compute from these."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

from riskcut.options.logs import ALL_HISTORY, Statistic
from riskcut.summaries.lookup import Lookup

# Times are counted in microseconds from 1970.
SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR

# These are 0 where there is no event. The others are missing.
COUNTS = ("count", "active_days", "distinct")
ADDITIVE = (*COUNTS, "sum")
AGES = ("days_since_first", "days_since_last")

# The order of adding moves the last bits of these, which could carry a value across a cut. So they
# are rounded: to 9 decimals below 1,000, to 6 below a million, and to 3 below 10^12.
ROUNDED = ("sum", "mean", "std")
ROUNDING_SCALES = ((1e3, 1e9), (1e6, 1e6), (1e12, 1e3))
# Not 0.5, on which the mean of a few decimals may lie exactly.
ROUNDING_HALF = 0.5003

Form = Literal[
    "time",
    "dmy",
    "mdy",
    "ymd",
    "ddmmyy",
    "mmddyy",
    "yymmdd",
    "yyyymmdd",
    "yyyymmddhhmmss",
    "seconds",
    "milliseconds",
]
# The form of a date in six digits, for each order of day, month and year.
SIX_DIGITS: dict[str, Form] = {"dmy": "ddmmyy", "mdy": "mmddyy", "ymd": "yymmdd"}
TICKS = {"seconds": SECOND, "milliseconds": 1000}


def months_of(window: str) -> int:
    """The length of a window of calendar months, and 0 for any other."""
    return int(window[:-2]) if window.endswith("mo") else 0


def length_of(window: str) -> int:
    """A window's length in microseconds. For months and all history it only sets their order."""
    if window == ALL_HISTORY:
        return 2**62
    if months := months_of(window):
        return months * 730 * HOUR
    return int(window[:-1]) * (HOUR if window.endswith("h") else DAY)


@dataclass(frozen=True)
class Clock:
    """How a column tells the time."""

    column: str
    form: Form = "time"
    """A type of dates or times, or ISO text; text in another order; or a kind of number."""
    zoned: bool = False
    dated: bool = False
    """Whether a time at midnight is a date alone, which counts as the last moment of its day."""

    @property
    def in_digits(self) -> bool:
        return self.form in (*SIX_DIGITS.values(), "yyyymmdd", "yyyymmddhhmmss")


@dataclass(frozen=True)
class Log:
    """How a log's events are matched to the applications."""

    key: str
    application_key: str
    whole_keys: bool
    """Whether the keys are whole numbers, which SQL need not compare as text."""
    as_of: Clock
    time: Clock
    known_at: Clock | None
    zone: str | None
    """The zone of calendar days, and of the times that state none."""
    by: dict[str, Lookup]
    """For each column, the look-up that numbers its levels."""
    booleans: tuple[str, ...] = ()
    """The value columns that hold true and false."""

    @property
    def clocks(self) -> list[Clock]:
        return [self.as_of, self.time, *filter(None, [self.known_at])]

    @property
    def in_utc(self) -> bool:
        """Whether times are compared as instants. Otherwise it is on the clocks of `zone`."""
        return all(clock.zoned for clock in self.clocks)


@dataclass(frozen=True)
class Measure:
    """One statistic of the events in a window: of all of them, or of those at one level."""

    statistic: Statistic
    window: str
    column: str | None = None
    by: str | None = None
    level: int | None = None
    """The level's bin in the look-up of `by`."""


@dataclass(frozen=True)
class Derived:
    """One variable: a measure of a log, or the ratio of two."""

    log: str
    measure: Measure
    over: Measure | None = None

    @property
    def measures(self) -> list[Measure]:
        return [self.measure, *filter(None, [self.over])]


def measures_in(variables: Iterable[Derived]) -> list[Measure]:
    return list(dict.fromkeys(measure for variable in variables for measure in variable.measures))


def value_columns(measures: Iterable[Measure]) -> list[str]:
    return list(dict.fromkeys(m.column for m in measures if m.column and m.statistic != "distinct"))


def distinct_columns(measures: Iterable[Measure]) -> list[str]:
    return list(dict.fromkeys(m.column for m in measures if m.column and m.statistic == "distinct"))


@dataclass(frozen=True)
class Definitions:
    """The variables from logs, by name, and the logs that they come from."""

    logs: dict[str, Log]
    variables: dict[str, Derived]

    def of_log(self, log: str) -> dict[str, Derived]:
        return {name: own for name, own in self.variables.items() if own.log == log}

    def only(self, names: Iterable[str]) -> Self:
        """Those of these variables that come from logs, with just the logs that they need."""
        variables = {name: self.variables[name] for name in names if name in self.variables}
        used = {(own.log, own.measure.by) for own in variables.values()}
        logs = {
            name: replace(log, by={by: own for by, own in log.by.items() if (name, by) in used})
            for name, log in self.logs.items()
            if any(name == own for own, _ in used)
        }
        return type(self)(logs, variables)

    def meaning(self, name: str) -> object:
        """What is equal for a variable of this name in two fits, if they compute it alike."""
        variable = self.variables[name]
        log, measure = self.logs[variable.log], variable.measure
        levels: object = None
        if measure.by is not None and measure.level is not None:
            groups = log.by[measure.by].groups or ()
            is_pooled = measure.level == log.by[measure.by].bin_of_other
            levels = log.by[measure.by] if is_pooled else groups[measure.level : measure.level + 1]
        clocks = [(clock.column, clock.dated) for clock in log.clocks]
        return log.key, log.application_key, clocks, log.zone, replace(measure, level=None), levels

    @property
    def joins(self) -> list[str]:
        """The applications' columns that the logs are joined by."""
        pairs = ((log.application_key, log.as_of.column) for log in self.logs.values())
        return list(dict.fromkeys(name for pair in pairs for name in pair))
