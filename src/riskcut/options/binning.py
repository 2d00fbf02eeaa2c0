"""Options of binning and of information gain: columns, target, limits on bins, and holdout."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from riskcut.options.base import Name, Names, Options, Value, Values, one_or_many, plain
from riskcut.options.logs import DeriveOptions


def _code_sets(given: Any) -> Any:
    """Accept one code, one mapping of names to codes, or a list of those, and return a list."""
    return [given] if isinstance(given, Mapping) else one_or_many(given)


# Each entry is a code, codes that share a bin, or a mapping of bin names to codes.
CodeSets = Annotated[tuple[dict[Name, Values] | Values, ...], BeforeValidator(_code_sets)]


def _list_or_mapping(given: Any) -> Any:
    return given if isinstance(given, Mapping) else one_or_many(given)


SpecialCodes = Annotated[
    dict[Name, CodeSets] | tuple[dict[Name, Values] | Values, ...],
    BeforeValidator(_list_or_mapping),
]


def _one_if_alone(given: Any) -> Any:
    values = one_or_many(given)
    return values[0] if isinstance(values, list | tuple) and len(values) == 1 else values


Statuses = Annotated[
    Value | Annotated[tuple[Value, ...], Field(min_length=1)], BeforeValidator(_one_if_alone)
]


class ColumnOptions(Options):
    """Options that choose the candidate columns and the weight."""

    columns: Names | None = None
    """The candidate variables, by name or by a pattern such as revol_*. By default, every column
    but the target and the weight."""

    exclude: Names = ()
    """Columns to leave out, by name or by a pattern."""

    weight: Name | None = None
    """The column of row weights. Only their ratios matter."""

    @property
    def roles(self) -> dict[str, str]:
        """Map each column that has a role, such as the weight, to it. These are not candidates."""
        return {} if self.weight is None else {self.weight: "the weight"}


class TargetOptions(ColumnOptions):
    """Options that name the event and say how to interpret the columns' values."""

    event: Statuses | None = None
    """The target's value, or values, for a bad. Not needed for 0/1, false/true, good/bad or
    no/yes."""
    non_event: Statuses | None = None
    """The target's value, or values, for a good. Rows with any other value are indeterminate, and
    are left out."""

    categorical: Names = ()
    """Numeric columns whose values are codes, to be grouped as levels."""

    special: SpecialCodes = ()
    """Codes, such as -1 for "no record", that each get a bin of their own: a list for all columns,
    or a mapping of columns to lists. In a list, `{"no record": [-7, -8]}` is one named bin."""

    labels: dict[Name, str] = {}  # noqa: RUF012 (Pydantic copies defaults)
    """Descriptions of the variables, for tables and reports; by default, the file's own."""

    def code_sets(self, column: str) -> list[tuple[str | None, tuple[Value, ...]]]:
        """Return the name, if any, and the codes of each of a column's special bins."""
        entries = self.special.get(column, ()) if isinstance(self.special, dict) else self.special
        sets: list[tuple[str | None, tuple[Value, ...]]] = []
        for entry in entries:
            sets.extend(entry.items() if isinstance(entry, dict) else [(None, entry)])
        return sets


Method = Literal["optimal", "greedy", "quantile", "mdlp", "chimerge", "width"]
Criterion = Literal["iv", "gini", "entropy"]
Trend = Literal["auto", "ascending", "descending", "peak", "valley", "none"]


class CellOptions(Options):
    """The option that sets how finely a numeric column is counted before it is binned."""

    max_cells: int = Field(1024, ge=2, le=100_000)
    """A numeric column with more distinct values than this is first counted in this many ranges
    of near-equal weight. Cuts fall between those."""


class BinRules(CellOptions):
    """The options that hold for all columns, and that an override can set for one."""

    method: Method = "optimal"
    """How cuts are found: the best under the limits, best-first splitting, PROC RANK groups,
    Fayyad and Irani's MDLP, Kerber's ChiMerge, or equal widths."""

    criterion: Criterion = "iv"
    """What the optimal and greedy methods seek: high IV, low Gini impurity or low entropy."""

    max_bins: int = Field(8, ge=1, le=1000)
    """The most bins of a variable, besides those of missing values and special codes."""

    min_bin_share: float | None = Field(None, ge=0, le=1)
    """The least share of all rows in a bin. By default 0.05, falling to 0.01 on a large table;
    the quantile, width and mdlp methods have no default."""

    max_bin_share: float | None = Field(None, gt=0, le=1)
    """The greatest share of all rows in a bin."""

    min_bin_events: int | None = Field(None, ge=0)
    """The fewest events (bads) in a bin, in rows."""

    min_bin_non_events: int | None = Field(None, ge=0)
    """The fewest non-events (goods) in a bin, in rows."""

    min_rate_gap: float | None = Field(None, ge=0, le=1)
    """The least difference between the event rates of neighbouring bins."""

    max_p_value: float | None = Field(None, gt=0, le=1)
    """The highest p-value of the two-sided z-test between neighbouring bins' event rates."""

    trend: Trend | None = None
    """How the event rate must run across the bins. auto is monotone unless there is clear evidence
    of one turn. By default auto for the optimal method, and none for the others."""

    missing_bin: Literal["own", "nearest", "grouped"] | int = "own"
    """Where missing values go: own bin, the bin of nearest risk, grouped like any other level,
    or the bin with this number, from 0 (-1 is the last range or group)."""

    min_level_rows: int | None = Field(None, ge=0)
    """Pool the levels that have fewer rows than this. By default, small levels are pooled if
    their event rates are mostly noise."""

    shrink_below: int = Field(30, ge=0)
    """A missing or special bin with fewer rows than this has its WOE shrunk in proportion."""

    find_codes: bool = True
    """Give a repeated number that lies apart from the rest, such as 99999999, a special bin."""
    match_case: bool = False
    """Keep levels that differ only in letter case apart."""
    recipe: Literal["classic"] | None = None
    """Start from the option values of the classic SAS macros."""

    @field_validator("missing_bin", mode="wrap")
    @classmethod
    def _names_a_place(cls, given: Any, check: ValidatorFunctionWrapHandler) -> Any:
        if not isinstance(given, bool):
            with suppress(ValidationError):
                return check(given)
        raise ValueError(f"{given!r:.60} is not own, nearest, grouped or the number of a bin.")


Cuts = Annotated[
    tuple[Annotated[int | float, BeforeValidator(plain)], ...], BeforeValidator(one_or_many)
]
Group = Annotated[tuple[Value | None, ...], BeforeValidator(one_or_many)]


def _a_setting(given: Any) -> Any:
    given = plain(given)
    if given not in ("neutral", "worst") and type(given) not in (int, float):
        raise ValueError(f"{given!r:.60} is not a number, neutral or worst.")
    return given


# None names the missing value, as it does in groups.
BinName = Annotated[str, BeforeValidator(lambda name: "Missing" if name is None else str(name))]
Setting = Annotated[int | float | Literal["neutral", "worst"], BeforeValidator(_a_setting)]


def is_range(bin_name: str) -> bool:
    return re.match(r"\s*[\[(].*,.*[)\]]", bin_name) is not None


class Override(BinRules):
    """What the user decided for one column."""

    cuts: Cuts | None = None
    """The exact cuts, ascending. A value on a cut belongs to the bin above it."""

    groups: Annotated[tuple[Group, ...], BeforeValidator(plain)] | None = None
    """The exact groups, as lists of levels. None in a list stands for the missing value."""

    special: CodeSets | None = None
    """This column's special codes, in place of those given for all columns."""

    categorical: bool | None = None
    """Whether to treat the values as levels that have no order."""

    order: Values | None = None
    """All the levels in their natural order, so that only neighbours share a bin."""
    points: dict[BinName, Setting] | None = None
    """Points set by hand: a number, neutral or worst for Missing, Unseen, a special code, a level
    or a range of the given cuts, as in `{"Missing": "worst"}`."""
    reason: str | None = None
    """Why, for the record."""

    @property
    def is_exact(self) -> bool:
        return self.cuts is not None or self.groups is not None

    @model_validator(mode="before")
    @classmethod
    def _none_is_not_given(cls, given: Any) -> Any:
        if not isinstance(given, Mapping | cls):
            raise ValueError(f"Give a mapping such as {{'cuts': [25, 35]}}, not {given!r:.60}.")
        if isinstance(given, Mapping):
            return {name: value for name, value in given.items() if value is not None}
        return given

    @field_validator("cuts")
    @classmethod
    def _cuts_ascend(cls, cuts: tuple[float, ...]) -> tuple[float, ...]:
        for low, high in pairwise(cuts):
            if low >= high:
                raise ValueError(f"Cuts must ascend, but {high} follows {low}.")
        return cuts

    @model_validator(mode="after")
    def _nothing_is_idle(self) -> Self:
        if not self.is_exact:
            return self
        exact = "groups" if self.cuts is None else "cuts"
        allowed = {exact, "special", "categorical", "points", "reason"}
        allowed |= {
            "missing_bin",
            "shrink_below",
            "max_cells",
            "recipe",
            "find_codes",
            "match_case",
        }
        if idle := sorted(self.model_fields_set - allowed):
            raise ValueError(
                f"Given {exact} are kept exactly, so {idle[0]} cannot apply. Drop one."
            )
        if self.categorical == (exact == "cuts"):
            raise ValueError(f"{exact} cannot go with categorical={self.categorical}. Drop one.")
        if not all(self.groups or ()):
            raise ValueError("A group is empty. List at least one level in each.")
        for number, group in enumerate(self.groups or ()):
            agrees = self.missing_bin in (number, "nearest", "grouped")
            if None in group and "missing_bin" in self.model_fields_set and not agrees:
                raise ValueError("groups and missing_bin both place the missing value. Drop one.")
        return self


_CLASSIC = {"min_bin_share": 0.0, "min_level_rows": 0, "shrink_below": 0, "find_codes": False}
_COARSE_CLASSING = _CLASSIC | {
    "method": "greedy",
    "criterion": "gini",
    "categorical": True,
    "missing_bin": "grouped",
}

_RULE_NAMES = frozenset(BinRules.model_fields)
_DEFAULTS = Override.model_construct()


def _plainly(value: Value) -> str:
    return str(value).strip().casefold().removesuffix(".0")


class BinningOptions(BinRules, TargetOptions):
    """The binning rules for all columns, with the overrides for single columns."""

    overrides: dict[Name, Override] = {}  # noqa: RUF012 (Pydantic copies defaults)
    """For single columns: exact cuts or groups, special, categorical or any binning option, and
    a reason, as in `{"age": {"cuts": [25, 35], "reason": "policy"}}`."""

    def for_column(self, column: str) -> Override:
        """Return a column's options. Its override comes first, then these, then the recipe's."""
        given = {name: getattr(self, name) for name in self.model_fields_set & _RULE_NAMES}
        if override := self.overrides.get(column):
            given |= {name: getattr(override, name) for name in override.model_fields_set}
        if given.get("recipe") == "classic":
            classing = given.get("method", "greedy") in ("greedy", "optimal")
            given = (_COARSE_CLASSING if classing and "cuts" not in given else _CLASSIC) | given
        return _DEFAULTS.model_copy(update=given) if given else _DEFAULTS

    def code_sets(self, column: str) -> list[tuple[str | None, tuple[Value, ...]]]:
        return [*self._declared(column), *((None, (value,)) for value in self.set_apart(column))]

    def set_apart(self, column: str) -> list[str]:
        """The values that get a special bin just because their points are set by hand."""
        override = self.overrides.get(column)
        if override is None or not override.points or override.groups is not None:
            return []
        taken = [v for name, codes in self._declared(column) for v in (name or "", *codes)]
        known = {"missing", "unseen", *map(_plainly, taken)}
        return [
            name
            for name in override.points
            if _plainly(name) not in known and not (is_range(name) or name.startswith("Special:"))
        ]

    def _declared(self, column: str) -> list[tuple[str | None, tuple[Value, ...]]]:
        override = self.overrides.get(column)
        if override is None or override.special is None:
            return super().code_sets(column)
        return TargetOptions.model_construct(special=override.special).code_sets(column)

    @model_validator(mode="after")
    def _shares_agree(self) -> Self:
        for column in (None, *self.overrides):
            rules = self if column is None else self.for_column(column)
            if (rules.min_bin_share or 0) > (rules.max_bin_share or 1):
                raise ValueError(
                    f"min_bin_share ({rules.min_bin_share}) is above max_bin_share "
                    f"({rules.max_bin_share}){'' if column is None else f' for {column!r}'}."
                )
        return self


class GainOptions(CellOptions, TargetOptions):
    """Options of information gain."""


def _share_or_name(given: Any) -> Any:
    """Tell a share from a column's name. A share may arrive as text, and a name as an integer.

    The command line gives only text, and pandas allows integers as column names.
    """
    given = plain(given)
    if isinstance(given, str):
        with suppress(ValueError):
            return float(given) if 0 < float(given) < 1 else given
    if isinstance(given, float) and not 0 < given < 1:
        raise ValueError(f"A share must be between 0 and 1, such as 0.3, not {given}.")
    return str(given) if isinstance(given, int) else given


def _date_as_text(given: Any) -> Any:
    day = given if isinstance(given, date) else plain(given)
    return day.isoformat()[:10] if isinstance(day, date) else day


class PeriodOptions(Options):
    """The option that groups dates into periods."""

    every: Literal["day", "week", "month", "quarter", "year"] = "month"
    """The length of a period, where the column of periods holds dates."""


class HoldoutOptions(PeriodOptions):
    """Options that define the holdout samples and the periods."""

    holdout: Annotated[float | str, BeforeValidator(_share_or_name)] | None = None
    """Rows to keep out of all fitting: a random share, such as 0.3, or a column that marks each
    row's sample."""

    development: Values = ()
    """The holdout column's values for development rows; each other value is a holdout sample.
    Not needed for dev, development, train or training, or where 1, true or yes marks a holdout."""

    seed: int = Field(0, ge=0)
    """Chooses the rows of a random holdout."""

    period: Name | None = None
    """A column of dates or periods, over which to follow each variable's stability."""
    out_of_time: Annotated[int | float | str, BeforeValidator(_date_as_text)] | None = None
    """Keep the rows whose period is this date, or later, out of all fitting."""

    @property
    def marker(self) -> str | None:
        return self.holdout if isinstance(self.holdout, str) else None


class BinsOptions(DeriveOptions, HoldoutOptions, BinningOptions):
    """All the options of `fit_bins`."""

    @property
    def roles(self) -> dict[str, str]:
        named = {"the period": self.period, "the holdout's marker": self.marker}
        return {name: role for role, name in named.items() if name is not None} | super().roles

    @property
    def has_groups(self) -> bool:
        """Whether there are holdout samples or periods to compare with development."""
        return self.holdout is not None or self.period is not None

    def given(self) -> dict[str, Any]:
        """Return the options that were given, as plain values. They hold no log's events."""
        given = self.model_dump(mode="json", exclude_unset=True)
        return {k: v for k, v in given.items() if k != "logs" or any(v.values())}

    @model_validator(mode="after")
    def _development_has_a_marker(self) -> Self:
        if self.development and self.marker is None:
            raise ValueError("development needs holdout to name the column that holds it.")
        if self.out_of_time is not None and self.period is None:
            raise ValueError("out_of_time needs period to name the column of dates.")
        return self
