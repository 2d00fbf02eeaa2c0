"""Points that the user sets by hand: the bins that they name, and their place in the card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.binning.variable import with_bins
from riskcut.errors import RiskcutError, listing
from riskcut.options.binning import is_range
from riskcut.options.scorecard import ScorecardOptions
from riskcut.summaries.lookup import MISSING_LABEL
from riskcut.summaries.points import Points

Setting = int | float | Literal["neutral", "worst"]
# For each variable, the setting of each bin that has one.
Settings = Mapping[str, Mapping[int, Setting]]


@dataclass(frozen=True)
class SetBin:
    variable: str
    bin: int
    setting: Setting
    fitted: int | float
    """The points that the bin would have had."""


@dataclass(frozen=True)
class HandSet:
    """What was set by hand, and how the card would have done without that."""

    bins: tuple[SetBin, ...]
    fitted_gini: dict[str, float]
    """For development and each holdout sample that has goods and bads."""


def with_missing_bins(binned: BinnedTable, options: ScorecardOptions) -> BinnedTable:
    """Give the missing value a bin wherever its points are set, though development lacked it."""
    changed = {}
    for name, override in options.overrides.items():
        variable = binned.variables.get(name)
        named = {key.strip().casefold() for key in override.points or ()}
        if variable and variable.lookup.missing_bin is None and MISSING_LABEL.casefold() in named:
            lookup = replace(variable.lookup, missing_bin=variable.lookup.n_bins)
            changed[name] = with_bins(variable, lookup, options.for_column(name))
    return replace(binned, variables=binned.variables | changed) if changed else binned


def find_settings(variables: Sequence[BinnedVariable], options: ScorecardOptions) -> Settings:
    found = {v.name: _settings_of(v, options) for v in variables}
    if all(_is_all_numbers(variable, found[variable.name]) for variable in variables):
        raise RiskcutError("All the points are set, so none is left to fit. Use read_scorecard.")
    return {name: settings for name, settings in found.items() if settings}


def _is_all_numbers(variable: BinnedVariable, settings: Mapping[int, Setting]) -> bool:
    used = (at for at in range(variable.lookup.n_bins) if not _is_empty(variable, at))
    return bool(settings) and all(settings.get(at) not in (None, "neutral") for at in used)


def _settings_of(variable: BinnedVariable, options: ScorecardOptions) -> dict[int, Setting]:
    override, lookup = options.for_column(variable.name), variable.lookup
    refusal = f"Cannot set the points of {variable.name!r}"
    settings: dict[int, Setting] = {}
    for key, setting in (override.points or {}).items():
        if is_range(key) and options.refines and not override.is_exact and lookup.cuts is not None:
            raise RiskcutError(f"{refusal} for {key}: the fit chooses its ranges. Give cuts too.")
        at = lookup.bin_named(key)
        if at is None or (key in options.set_apart(variable.name) and _is_empty(variable, at)):
            raise RiskcutError(
                f"{refusal} for {key!r}: it has no such bin or value. Its bins are "
                f"{listing(lookup.labels_with_unseen, 20)}. Declare a code to come in special."
            )
        if settings.setdefault(at, setting) != setting:
            label = lookup.labels_with_unseen[at]
            raise RiskcutError(f"{refusal}: the bin {label!r} is set twice. Name it once.")
        if not isinstance(setting, str) and round(setting, options.decimals) != setting:
            raise RiskcutError(f"{refusal} to {setting}. Round that, or raise decimals.")
    return settings


def _is_empty(variable: BinnedVariable, at: int) -> bool:
    return at < variable.lookup.n_bins and not variable.counts.rows[at].any()


def applied(
    values: Sequence[float], settings: Mapping[int, Setting], neutral: float
) -> list[float]:
    """A variable's points, with those that are set in their places."""
    given = {at: neutral if isinstance(s, str) else s for at, s in settings.items() if s != "worst"}
    points = [given.get(at, value) for at, value in enumerate(values)]
    worst = min(points[:-1])  # of the bins that are set to it too, so that it lifts none
    return [worst if settings.get(at) == "worst" else own for at, own in enumerate(points)]


def with_settings(points: Points, settings: Settings) -> Points:
    """Put the set points, exactly, into a card whose unseen values still have neutral points."""
    kind = float if points.decimals else int
    variables = (
        replace(v, points=tuple(map(kind, applied(v.points, own, v.points[-1]))))
        if (own := settings.get(v.name))
        else v
        for v in points.variables
    )
    return replace(points, variables=tuple(variables))


def set_bins(settings: Settings, fitted: Points) -> tuple[SetBin, ...]:
    return tuple(
        SetBin(variable.name, at, setting, variable.points[at])
        for variable in fitted.variables
        for at, setting in sorted(settings.get(variable.name, {}).items())
    )
