"""Options of finding policy rules, and of measuring them on later rows."""

from copy import copy
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from riskcut.options.base import Name, Options, plain
from riskcut.options.binning import (
    HoldoutOptions,
    Override,
    PeriodOptions,
    Statuses,
    TargetOptions,
)
from riskcut.options.logs import DeriveOptions, GivenLogs
from riskcut.options.scorecard import MonitoringOptions
from riskcut.options.screening import Reasons, ScreeningOptions


def _as_in(kind: type[Options], name: str) -> Any:
    return copy(kind.model_fields[name])


def _one_to_a_line(given: Any) -> Any:
    if isinstance(given, str):
        return [line for line in given.splitlines() if line.strip()]
    return plain(given)


class SearchOptions(Options):
    """The limits on the rules that are found."""

    max_rules: int = Field(10, ge=0, le=50)
    """The most rules to find. With 0, only those in rules are measured."""
    max_conditions: int = Field(3, ge=1, le=3)
    """The most conditions in a rule that is found."""
    min_lift: float = Field(2, gt=1)
    """A rule's bad rate, beyond the earlier rules, is at least this many times that of all rows."""
    min_hit_rate: float = Field(0.002, ge=0, le=1)
    """The least share of the rows that a rule hits, beyond the earlier rules."""
    max_hit_rate: float = Field(0.05, gt=0, le=1)
    """The greatest such share."""
    max_declined: float = Field(0.1, gt=0, le=1)
    """The greatest share of the rows that the rules that are found hit together."""

    @model_validator(mode="after")
    def _shares_agree(self) -> Self:
        for name in ("max_hit_rate", "max_declined"):
            if self.min_hit_rate > (most := getattr(self, name)):
                raise ValueError(f"min_hit_rate ({self.min_hit_rate}) is above {name} ({most}).")
        return self


class RuleOptions(SearchOptions, DeriveOptions, HoldoutOptions, TargetOptions):
    """All the options of `find_rules`."""

    rules: Annotated[tuple[str, ...], BeforeValidator(_one_to_a_line)] = Field((), max_length=200)
    """Rules of your own, such as `age < 21 and region in (north, east)`. They come first, and the
    search looks beyond them."""
    cutoff: float | None = None
    """The lowest score that the card approves. Only the rows that it approves then count."""
    keep: Reasons = Field(default_factory=dict)
    """Variables to search, though they look like a leak, an identifier or a date."""
    drop: Reasons = Field(default_factory=dict)
    """Variables not to search: names, or names with reasons."""

    find_codes: bool = _as_in(ScreeningOptions, "find_codes")
    match_case: bool = _as_in(ScreeningOptions, "match_case")
    overrides: dict[Name, Override] = _as_in(ScreeningOptions, "overrides")
    leak_share: float = _as_in(ScreeningOptions, "leak_share")

    @property
    def screening(self) -> ScreeningOptions:
        """The options of the screening whose view of the columns the search takes."""
        shared = self.model_fields_set & ScreeningOptions.model_fields.keys()
        return ScreeningOptions.parse({name: getattr(self, name) for name in shared})

    def given(self) -> dict[str, Any]:
        """Return the options that were given, as plain values."""
        own = self.model_fields_set - ScreeningOptions.model_fields.keys()
        return self.screening.given() | self.model_dump(mode="json", include=own)

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.max_rules and not self.rules:
            raise ValueError("With max_rules=0 nothing is searched. Give your own, in rules.")
        return self


class MeasureOptions(GivenLogs, PeriodOptions):
    """Options of `Rules.measure`."""

    target: Name | None = None
    """The column that holds the outcome. By default, as in development."""
    event: Statuses | None = None
    """The target's value, or values, for a bad. By default, as in development."""
    non_event: Statuses | None = _as_in(MonitoringOptions, "non_event")
    weight: Name | None = None
    """The column of row weights. By default that of development, if the data has it."""
    by: Name | None = _as_in(MonitoringOptions, "by")
