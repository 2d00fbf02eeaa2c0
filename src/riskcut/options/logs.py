"""Options of deriving variables from logs of events."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, field_validator

from riskcut.options.base import Name, Names, Options, Values, one_or_many
from riskcut.options.reading import ReadingOptions

ALL_HISTORY = "all"
Statistic = Literal[
    "count",
    "active_days",
    "sum",
    "mean",
    "min",
    "max",
    "std",
    "last",
    "distinct",
    "days_since_first",
    "days_since_last",
]

_MOST_LEVELS = 100
_UNITS = {
    "h": "h|hrs?|hours?",
    "d": "d|days?",
    "w": "w|weeks?",
    "mo": "mo|months?",
    "y": "y|years?",
}
_SHORTER_UNIT = {"w": (7, "d"), "y": (12, "mo")}
_IN_A_CENTURY = {"h": 876_600, "d": 36_525, "mo": 1200}


def _window(given: Any) -> str:
    """A window in hours, days or months, in its one spelling."""
    text = str(given).strip().lower()
    for unit, spellings in _UNITS.items():
        if found := re.fullmatch(rf"([0-9]{{1,9}}) ?(?:{spellings})", text):
            times, unit = _SHORTER_UNIT.get(unit, (1, unit))
            if 0 < (length := int(found[1]) * times) <= _IN_A_CENTURY[unit]:
                return f"{length}{unit}"
    if text == ALL_HISTORY:
        return text
    raise ValueError(
        f"{given!r:.40} is no window. Write 12h, 7d or 6mo, for up to 100 years, or all."
    )


def _with_levels(given: Any) -> Any:
    return given if isinstance(given, Mapping) else dict.fromkeys(one_or_many(given), ())


WindowName = Annotated[str, BeforeValidator(_window)]


class EventOptions(Options):
    """Options that say what a log's columns are, and which variables to derive from them."""

    key: Name | None = None
    """The log's column that links each event to an applicant, such as a customer number."""

    application_key: Name | None = None
    """The applications' column that holds the same key, if it has another name there."""

    time: Name | None = None
    """The log's column that says when each event happened."""

    known_at: Name | None = None
    """The log's column that says when each record arrived. Until then the event is unknown."""

    windows: Annotated[
        tuple[WindowName, ...], Field(min_length=1), BeforeValidator(one_or_many)
    ] = ("7d", "30d", "90d", "12mo", ALL_HISTORY)
    """How far to look back: hours (12h), days (7d), calendar months (6mo) or all history (all).
    By default 7d, 30d, 90d, 12mo and all."""

    values: Names = ()
    """Columns of numbers, to get the sum, mean, min, max, std and last of each."""

    days_after: dict[Name, Name] = {}  # noqa: RUF012 (Pydantic copies defaults)
    """More values, each the calendar days from a column of dates until the event. For
    repayments, `{"days_late": "due_on"}` gives their days late."""

    distinct: Names = ()
    """Columns whose distinct values are to be counted."""

    by: Annotated[dict[Name, Values], BeforeValidator(_with_levels)] = {}  # noqa: RUF012
    """Columns to split the events by: each common level gets every statistic again. To choose
    the levels, list them for each column."""

    statistics: (
        Annotated[
            tuple[Literal[Statistic, "ratio", "share"], ...],
            Field(min_length=1),
            BeforeValidator(one_or_many),
        ]
        | None
    ) = None
    """The statistics to derive; by default all. A ratio sets a window against the next longer
    one, and a share sets a level against all events."""

    max_levels: int = Field(8, ge=1, le=_MOST_LEVELS)
    """The most levels of a by column that get variables of their own. The others are pooled."""

    min_level_share: float = Field(0.01, ge=0, le=1)
    """Pool the levels of a by column that have less than this share of the events."""

    midnight: Literal["date", "time"] | None = None
    """How to read a time of 00:00:00. An event with just a date counts from the next day. By
    default date, if over a quarter of the events are at midnight."""

    time_zone: str | None = None
    """The time zone, such as Europe/Berlin, for calendar days and for times that have none."""

    @property
    def all_values(self) -> list[str]:
        return list(dict.fromkeys([*self.values, *self.days_after]))

    @field_validator("key", "application_key", mode="before")
    @classmethod
    def _is_one_column(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            raise ValueError("A key is one column. Join several into one, in both tables.")
        return given

    @field_validator("days_after", mode="before")
    @classmethod
    def _names_each_value(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError("Name each value and its column, as in {'days_late': 'due_on'}.")
        return given

    @field_validator("by")
    @classmethod
    def _levels_are_few(cls, by: dict[str, tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
        for name, levels in by.items():
            if len({str(level).strip().lower() for level in levels}) < len(levels):
                raise ValueError(f"A level of {name!r} is listed twice.")
            if len(levels) > _MOST_LEVELS:
                raise ValueError(f"{name!r} lists over {_MOST_LEVELS} levels, which is the limit.")
        return by

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (LookupError, OSError, ValueError):
            raise ValueError(f"{zone!r:.60} is no time zone. Try UTC or Europe/Berlin.") from None
        return zone


class LogOptions(ReadingOptions, EventOptions):
    """One entry of `logs`: the events, how to read them, and what to derive."""

    data: Any = Field(None, exclude=True, repr=False)
    """The events: a path, or any kind of table."""


def log_entry(given: Any) -> Any:
    """A log's options as a mapping. A bare table or path becomes its `data`."""
    if isinstance(given, Mapping) and {"data", "key", "time"} & given.keys():
        # Events may come as lists by column, and have a column of such a name.
        if "data" in given or not all(isinstance(cells, list) for cells in given.values()):
            return {name: value for name, value in given.items() if value is not None}
    elif isinstance(given, Mapping) and given.keys() <= LogOptions.model_fields.keys():
        return given
    return given if isinstance(given, LogOptions) else {"data": given}


def _by_name(given: Any) -> Any:
    if not isinstance(given, Mapping) or isinstance(given.get("time"), str):
        raise ValueError("Give each log under its name, as in logs={'calls': ...}.")
    for name in given:
        if not str(name).isidentifier():
            raise ValueError(f"{name!r:.60} cannot name a log. Use letters, digits and _.")
    return given


Logs = Annotated[
    dict[Name, Annotated[LogOptions, BeforeValidator(log_entry)]], BeforeValidator(_by_name)
]


class GivenLogs(Options):
    """The option that hands raw logs to a fitted result."""

    logs: Logs = {}  # noqa: RUF012 (Pydantic copies defaults)
    """The events of each log that the variables come from, by the log's name."""


class DeriveOptions(Options):
    """Options that add variables from logs to a table of applications."""

    as_of: Name | None = None
    """The column that says when each row was decided. Only earlier events of the logs count."""

    logs: Logs = {}  # noqa: RUF012 (Pydantic copies defaults)
    """Logs of events to derive variables from, by name. Each has its events as `data`, its `key`
    and `time`, and any other options of a log."""

    max_derived: int = Field(2000, ge=1)
    """The most variables to derive. A request for more is refused."""
