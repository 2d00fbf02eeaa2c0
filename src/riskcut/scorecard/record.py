"""The record of a scorecard, and its tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from riskcut.binning.record import BinnedTable
from riskcut.binning.variable import with_bins
from riskcut.data.target import Outcome
from riskcut.errors import Note, RiskcutError
from riskcut.options.screening import ScreeningOptions
from riskcut.scorecard.hand_set import HandSet
from riskcut.scorecard.inference import Inferred
from riskcut.scorecard.path import Path
from riskcut.scorecard.regression import Estimate, Regression, p_value
from riskcut.selection.record import Screened
from riskcut.summaries.arrays import Floats
from riskcut.summaries.correlations import variance_inflation
from riskcut.summaries.counts import Counts
from riskcut.summaries.likelihood import class_factors
from riskcut.summaries.measures import shares, woe_and_iv
from riskcut.summaries.points import Points, VariablePoints
from riskcut.summaries.scores import SampleCounts
from riskcut.summaries.tables import by_group, count_columns, with_labels

BASE_LABEL = "(base points)"


@dataclass(frozen=True, eq=False)
class Model:
    """The regression on the WOE columns of the card's variables."""

    names: tuple[str, ...]
    coefficients: Floats
    """The intercept (the sample's, not the population's) comes first, as in `std_errors`."""
    std_errors: Floats
    vif: Floats

    @classmethod
    def of(cls, regression: Regression, estimate: Estimate) -> Self:
        inside = estimate.inside
        variables = np.append(False, inside[1:])
        return cls(
            tuple(regression.names[index] for index in np.flatnonzero(variables)),
            estimate.coefficients[inside],
            np.sqrt(np.diag(estimate.covariance)[inside]),
            variance_inflation(regression.correlations(variables)),
        )


@dataclass(frozen=True, eq=False)
class CardFit:
    """How a card was fitted, and how its own table's rows scored."""

    outcome: Outcome
    options: dict[str, Any]
    """The options that the user gave, as plain values."""
    model: Model
    dropped: dict[str, str]
    """The reason for each variable that was offered to the model, and is not in the card."""
    notes: tuple[Note, ...]
    """Those of the model alone; `notes_in` adds those of its bins and screening."""
    development: SampleCounts
    holdouts: dict[str, SampleCounts]
    periods: dict[str, SampleCounts]
    """The counts of each period, over development and holdout rows together."""
    source: Screened | BinnedTable
    """The screening that chose the variables, or just their bins if the user named them."""
    clashes: tuple[str, ...] = ()
    """The table's columns that are named like a result, such as score."""
    path: Path | None = None
    """None in a card that was saved in version 1 of the format."""
    hand_set: HandSet | None = None
    inferred: Inferred | None = None

    @property
    def screened(self) -> Screened | None:
        return self.source if isinstance(self.source, Screened) else None

    @property
    def binned(self) -> BinnedTable:
        """The bins that the fit began with. `Card.binned` has those that it ended with."""
        return self.source.binned if isinstance(self.source, Screened) else self.source

    @property
    def is_on_woe(self) -> bool:
        return self.options.get("fit") == "woe"

    @property
    def population_bad_rate(self) -> float | None:
        return self.options.get("population_bad_rate")


@dataclass(frozen=True, eq=False)
class Baseline:
    """The rows that stand for the development of a card that was fitted elsewhere."""

    outcome: Outcome
    development: SampleCounts
    clashes: tuple[str, ...]


@dataclass(frozen=True)
class Adjustment:
    """One step in a card's life, for the record."""

    step: str
    detail: str
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Card:
    """A scorecard. Scoring and the exports read only `points`."""

    points: Points
    fit: CardFit | None = None
    baseline: Baseline | None = None
    notes: tuple[Note, ...] = ()
    """Those of its import and its adjustments."""
    adjustments: tuple[Adjustment, ...] = ()

    @property
    def measured(self) -> CardFit | Baseline | None:
        """Its fit, or else its baseline: either has an outcome and development counts."""
        return self.fit or self.baseline

    @property
    def developed(self) -> CardFit | Baseline:
        """As `measured`, but a card with neither is an error."""
        if self.measured is None:
            raise RiskcutError(
                "This card has no development rows, which this needs. Give it some with "
                "with_baseline (riskcut import --baseline)."
            )
        return self.measured

    @property
    def population_bad_rate(self) -> float | None:
        return self.fit.population_bad_rate if self.fit else None

    def as_population(self, counts: SampleCounts) -> SampleCounts:
        """Reweight rows that were sampled as development was."""
        if self.population_bad_rate is None:
            return counts
        weights = self.developed.development.scores.class_weights
        return counts.reweighted(class_factors(weights, self.population_bad_rate))

    def woe(self, name: str) -> Floats:
        """A variable's WOE in development, for each bin and for unseen values."""
        if self.fit:
            return self.binned.variables[name].woe_with_unseen
        return woe_and_iv(self.developed.development.bins[name])[0]

    @property
    def fitted(self) -> CardFit:
        """The record of the fit. Raises an error if the card has only points."""
        if self.fit is None:
            raise RiskcutError(
                "This card was imported, so it has no record of a fit, which this needs. Its "
                "points table has its bins, and with a baseline their counts and WOE."
            )
        return self.fit

    @cached_property
    def binned(self) -> BinnedTable:
        """Every candidate's bins, with those of the card's variables as the card cut them."""
        before, options = self.fitted.binned, ScreeningOptions.parse(self.fitted.binned.options)
        own = {
            v.name: with_bins(before.variables[v.name], v.lookup, options.for_column(v.name))
            for v in self.points.variables
        }
        recut = [name for name in own if own[name] is not before.variables[name]]
        periods = {
            period: counts | {name: self.fitted.periods[period].bins[name] for name in recut}
            for period, counts in before.periods.items()
        }
        return replace(before, variables=before.variables | own, periods=periods)


def points_table(card: Card) -> pl.DataFrame:
    """A row for each bin, and one for the values that a variable never had in fitting."""

    def table(variable: VariablePoints) -> pl.DataFrame:
        lookup = variable.lookup
        columns = {
            "bin": lookup.labels_with_unseen,
            **(_figures(card, variable.name) if card.measured else {}),
            "points": variable.points,
        }
        if has_names:  # A label that is a name does not say which codes it stands for.
            codes = dict(enumerate((own.listed for own in lookup.special), lookup.n_ordinary))
            columns["codes"] = pl.Series(map(codes.get, range(lookup.n_bins + 1)), dtype=pl.String)
        return pl.DataFrame(columns, nan_to_null=True)

    has_names = any(own.name for v in card.points.variables for own in v.lookup.special)
    whole = by_group(
        "variable", {variable.name: table(variable) for variable in card.points.variables}
    )
    if card.points.base:
        base = pl.DataFrame({"variable": [BASE_LABEL], "points": [card.points.base]})
        whole = pl.concat([base, whole], how="diagonal").select(whole.columns)
    return with_labels(whole, card.binned.labels if card.fit else {})


def _figures(card: Card, name: str) -> dict[str, Any]:
    counts = card.developed.development.bins[name]
    figures = count_columns(counts, card.developed.outcome.by_weight)
    if card.population_bad_rate is not None:
        factors = class_factors(counts.weights.sum(axis=0), card.population_bad_rate)
        in_population = count_columns(Counts(counts.rows, counts.weights * factors), True)
        figures = in_population | {"sample_event_rate": figures["event_rate"]}
    return figures | {"woe": card.woe(name)}


def coefficients_table(card: Card) -> pl.DataFrame:
    model, inferred = card.fitted.model, card.fitted.inferred
    # Inferred outcomes may move a coefficient, but they are no evidence for it.
    tested = inferred.accepts_coefficients if inferred else model.coefficients
    z = tested / model.std_errors
    spans = (max(units[:-1]) - min(units[:-1]) for units in card.points.units)
    ranges = [span / card.points.per_point if card.points.decimals else span for span in spans]
    columns = {
        "variable": ["(intercept)", *model.names],
        "coefficient": model.coefficients,
        **({"accepts_coefficient": tested} if inferred and card.fitted.is_on_woe else {}),
        "std_error": model.std_errors,
        "z": z,
        "p_value": list(map(p_value, z)),
        "vif": [None, *model.vif.tolist()],
        "iv": [None, *(card.binned.variables[name].iv for name in model.names)],
        "points_range": [None, *ranges],
        "trend": [None, *(card.binned.variables[name].trend for name in model.names)],
    }
    table = pl.DataFrame(columns).join(_tests(card), "variable", "left", maintain_order="left")
    return with_labels(table, card.binned.labels)


_TESTS = {"variable": pl.String} | dict.fromkeys(
    ("share", "lr_chi_square", "lr_p_value"), pl.Float64
)


def _tests(card: Card) -> pl.DataFrame:
    """Each variable's share of the card's information, and its likelihood-ratio test."""
    path, counts = card.fitted.path, card.fitted.development.bins
    ratios = dict(zip(path.names, path.likelihood_ratio.tolist(), strict=True)) if path else {}
    # The gap between the goods' and the bads' mean score is the sum of the variables' gaps.
    gaps = np.array(
        [-np.diff(shares(counts[v.name].weights.T) @ v.points)[0] for v in card.points.variables]
    )
    rows = [
        (name, share, ratio, None if ratio is None else p_value(ratio**0.5))
        for name, share in zip(card.fitted.model.names, shares(gaps).tolist(), strict=True)
        for ratio in [ratios.get(name)]
    ]
    return pl.DataFrame(rows, _TESTS, orient="row")


def path_table(card: Card) -> pl.DataFrame:
    """A row for each number of variables, with the one that is added and the Gini so far."""
    if (path := card.fitted.path) is None:
        raise RiskcutError("This card was saved without its path. Fit it again to get one.")
    columns = {
        "variables": np.arange(1, len(path.names) + 1),
        "variable": path.names,
        "gini": path.gini,
        **({} if path.holdout_gini is None else {"holdout_gini": path.holdout_gini}),
    }
    return with_labels(pl.DataFrame(columns), card.binned.labels)


def hand_set_table(card: Card) -> pl.DataFrame:
    """A row for each bin whose points were set by hand, beside those that the fit gave it."""
    fit, variables = card.fitted, {v.name: v for v in card.points.variables}
    rows = [
        (
            own.variable,
            variables[own.variable].lookup.labels_with_unseen[own.bin],
            str(own.setting),
            int(fit.development.bins[own.variable].rows[own.bin].sum()),
            own.fitted,
            variables[own.variable].points[own.bin],
            fit.options["overrides"][own.variable].get("reason"),
        )
        for own in (fit.hand_set.bins if fit.hand_set else ())
    ]
    number = pl.Float64 if card.points.decimals else pl.Int64
    schema = dict.fromkeys(("variable", "bin", "set_to"), pl.String) | {"rows": pl.Int64}
    more = {"fitted_points": number, "points": number, "reason": pl.String}
    return pl.DataFrame(rows, schema | more, orient="row")


def dropped_table(card: Card) -> pl.DataFrame:
    schema = {"variable": pl.String, "reason": pl.String}
    table = pl.DataFrame(list(card.fitted.dropped.items()), schema, orient="row")
    return with_labels(table, card.binned.labels)
