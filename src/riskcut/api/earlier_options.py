"""Combine a card's options with those of the earlier bins or screening that it is given."""

from collections.abc import Mapping
from typing import Any

from riskcut.binning.record import BinnedTable
from riskcut.errors import RiskcutError
from riskcut.options.binning import BinningOptions, BinsOptions, HoldoutOptions
from riskcut.options.scorecard import ScorecardOptions
from riskcut.options.screening import ScreeningOptions

# These options say what the rows mean, so an earlier fit's values apply unless others are given.
_INHERITED = {"event", "non_event", "weight", *HoldoutOptions.model_fields}
_CHOICES = {"columns", "exclude", "keep", "drop"}
_OF_BINNING = BinningOptions.model_fields.keys() - _INHERITED - _CHOICES
OF_SCREENING = ScreeningOptions.model_fields.keys() - BinsOptions.model_fields.keys() - _CHOICES


def inherit_options(
    options: ScorecardOptions, binned: BinnedTable, was_screened: bool
) -> ScorecardOptions:
    """Take over the earlier fit's event, weight and holdout; refuse what would change its bins."""
    now = options.given()
    before = ScreeningOptions.parse(binned.options).model_dump(mode="json")
    in_full = options.model_dump(mode="json")
    settled = _OF_BINNING | (OF_SCREENING if was_screened else set())
    earlier_overrides, overrides = binned.options.get("overrides", {}), now.get("overrides", {})
    same_bins = _of_bins(overrides) in ({}, _of_bins(earlier_overrides))
    for name in sorted(now.keys() & settled):
        if in_full[name] != before[name] and not (name == "overrides" and same_bins):
            raise RiskcutError(
                f"The given bins or screening are used as they are, so {name} cannot apply. "
                "Leave it out, or fit them again with it."
            )
    inherited = _INHERITED - ({"development"} if "holdout" in now else set())
    earlier = {name: value for name, value in binned.options.items() if name in inherited}
    if any("points" in own for own in (*earlier_overrides.values(), *overrides.values())):
        now["overrides"] = earlier_overrides | {
            name: earlier_overrides.get(name, {}) | own for name, own in overrides.items()
        }
    if was_screened:
        now = _with_earlier_choices(now, before)
    if options.fit == "points":
        now = now | {"refine": False}
    now = now | {"rejects": options.rejects}
    return ScorecardOptions.parse({"event": binned.outcome.event} | earlier | now)


def _of_bins(overrides: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """The overrides without their points, which may be set on bins that stay as they are."""
    return {
        name: rest
        for name, own in overrides.items()
        if (rest := {k: v for k, v in own.items() if k not in ("points", "reason")})
    }


def _with_earlier_choices(now: dict[str, Any], before: Mapping[str, Any]) -> dict[str, Any]:
    if now.get("columns") == before["columns"]:  # the screening's candidates, from its settings
        now = now | {"columns": None}
    named, unwanted = now.get("columns"), {*now.get("drop", ()), *now.get("exclude", ())}
    still_kept = {
        name: why
        for name, why in before["keep"].items()
        if name not in unwanted and (named is None or name in named)
    }
    return now | {"keep": still_kept | now.get("keep", {})}
