"""Fit a card on its candidates, as a whole or on their WOE, and scale it to points."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.errors import Note, RiskcutError
from riskcut.options.scorecard import ModelOptions, ScorecardOptions
from riskcut.options.screening import ScreeningOptions
from riskcut.runtime import one_blas_thread
from riskcut.scorecard.hand_set import Refit, Settings, find_settings, with_settings
from riskcut.scorecard.offer import Development, Offer, OnWoe, fit_on_woe, lookups_of
from riskcut.scorecard.path import Path, path_of, smaller_models
from riskcut.scorecard.record import Model
from riskcut.scorecard.stepwise import strongest_first
from riskcut.scorecard.whole import fit_as_a_whole
from riskcut.selection.filters import why_leak
from riskcut.summaries.arrays import TIE, Floats, inverse
from riskcut.summaries.likelihood import class_factors, log_odds_of
from riskcut.summaries.points import Points, VariablePoints, scaling
from riskcut.summaries.scores import SampleCounts

# Each pass scores the rows. The error in log-odds that is accepted is a thousandth of the rate.
_CALIBRATION_PASSES, _CALIBRATED = 10, 0.001


class Fitted(NamedTuple):
    points: Points
    model: Model
    path: Path
    dropped: dict[str, str]
    notes: list[str]
    settings: Settings
    unset: Points
    """The points as they would be if none were set by hand."""


@one_blas_thread
def fit_points(offer: Offer, rows: Development, options: ScorecardOptions) -> Fitted:
    # Among redundant candidates the first stays, so put those in `keep` first.
    candidates = sorted(offer.variables, key=lambda variable: variable.name not in options.keep)
    offer = replace(offer, variables=candidates)
    if options.fit == "points":
        fit, intercept, log_odds = fit_as_a_whole(offer, rows, options)
    else:
        fit = fit_on_woe(candidates, rows.coded(lookups_of(candidates)), offer, rows, options)
        intercept, *slopes = fit.estimate.coefficients[fit.estimate.inside].tolist()
        log_odds = [b * v.woe_with_unseen for b, v in zip(slopes, fit.variables, strict=True)]
    model = Model.of(fit.regression, fit.estimate)
    # The likelihood by cell goes by the target's whole spread, and a test by what the fit leaves.
    left = fit.estimate.dispersion / rows.dispersion
    points = unset = _points(fit.variables, intercept, log_odds, {}, rows, options)
    if settings := find_settings(fit.variables, options):
        refit = _refit(fit.variables, settings, unset, rows, options)
        intercept, log_odds, coefficients, information = refit(intercept, log_odds)
        points = _points(fit.variables, intercept, log_odds, settings, rows, options)
        if options.fit == "woe":
            errors = np.sqrt(left * np.diag(np.linalg.pinv(information)).clip(0))
            # A variable with rows in a set bin is not refitted, and keeps its figures.
            errors = np.where(np.diag(information) > 0, errors, model.std_errors)
            model = replace(model, coefficients=coefficients, std_errors=errors)
    path = _path(fit, intercept, log_odds, options.keep)
    path = replace(path, likelihood_ratio=path.likelihood_ratio / left)
    return Fitted(points, model, path, fit.dropped, fit.regression.notes, settings, unset)


def _points(
    variables: Sequence[BinnedVariable],
    intercept: float,
    log_odds: Sequence[Floats],
    settings: Settings,
    rows: Development,
    options: ScorecardOptions,
) -> Points:
    def scaled(at: float) -> Points:
        return with_settings(scale(variables, at, log_odds, options), settings)

    if options.population_bad_rate is not None:
        intercept = _calibrated(scaled, intercept, rows, options.population_bad_rate)
    return scaled(intercept)


def _refit(
    variables: Sequence[BinnedVariable],
    settings: Settings,
    unset: Points,
    rows: Development,
    options: ScorecardOptions,
) -> Refit:
    rate = options.population_bad_rate or rows.event_rate
    shift = log_odds_of(rate) - log_odds_of(rows.event_rate)

    def neutral(at: float) -> float:
        return (unset.offset - unset.factor * (at + shift)) / len(variables)

    coded = rows.coded(lookups_of(variables))
    return Refit(variables, settings, options.fit == "woe", coded.on_cells, neutral, unset.factor)


def _path(fit: OnWoe, intercept: float, log_odds: Sequence[Floats], keep: Collection[str]) -> Path:
    """Measure smaller cards, in which each variable's points are only rescaled."""
    names = fit.regression.names
    order = strongest_first(fit.estimate, np.array([True, *(name in keep for name in names[1:])]))
    by_cell, full, lines = fit.by_cell(log_odds), fit.model(intercept), [0, *order]
    here = fit.coded.on_values(by_cell, full)
    information = here.information[np.ix_(lines, lines)]
    information += TIE * information.max() * np.eye(len(lines))
    models = np.zeros((2 * len(order) + 1, len(full)))
    models[:, lines] = smaller_models(full[lines], here.gradient[lines], inverse(information))
    samples = partial(fit.coded.development, by_cell), partial(fit.coded.holdout, by_cell)
    return path_of([names[index] for index in order], models, *samples)


def _calibrated(
    scaled: Callable[[float], Points], intercept: float, rows: Development, bad_rate: float
) -> float:
    """Move the intercept until the rounded points predict the population's bad rate."""
    intercept += log_odds_of(bad_rate) - log_odds_of(rows.event_rate)
    errors: dict[float, float] = {}
    for _ in range(_CALIBRATION_PASSES):
        points = scaled(intercept)
        scores = rows.scores(points)
        weights = scores.counts.weights @ class_factors(scores.class_weights, bad_rate)
        mean = float(weights @ points.probability(scores.scores) / weights.sum())
        errors[intercept] = log_odds_of(mean) - log_odds_of(bad_rate)
        if abs(errors[intercept]) < _CALIBRATED:
            break
        # Rounding makes the mean rise in steps, so overshoot until it is bracketed, then bisect.
        under = [tried for tried, error in errors.items() if error < 0]
        over = [tried for tried, error in errors.items() if error > 0]
        if under and over:
            intercept = (max(under) + min(over)) / 2
        else:
            intercept -= errors[intercept] * 2 ** len(errors)
    return min(errors, key=lambda at: abs(errors[at]))


def scale(
    variables: Sequence[BinnedVariable],
    intercept: float,
    log_odds: Sequence[Floats],
    options: ModelOptions,
) -> Points:
    """Turn log-odds into points, sharing the intercept equally among the variables.

    `log_odds` has each variable's contribution for each of its bins and for unseen values.
    """
    offset, factor = scaling(options.base_score, options.base_odds, options.pdo)
    neutral = (offset - factor * intercept) / len(variables)

    def rounded(part: float) -> int | float:
        return round(neutral - factor * part, options.decimals or None) + 0  # never -0.0

    points = (
        VariablePoints(variable.name, variable.lookup, tuple(map(rounded, parts.tolist())))
        for variable, parts in zip(variables, log_odds, strict=True)
    )
    return Points(tuple(points), offset, factor, options.decimals)


def holdout_notes(
    binned: BinnedTable, development: SampleCounts, holdouts: Collection[SampleCounts]
) -> list[Note]:
    """Refuse given bins that saw the holdout, or return a note if they may have.

    The bins' counts tell which rows they were fitted on: just development, this table, or another.
    """
    fitted = {name: binned.development_bins(name).rows for name in development.bins}
    if not holdouts or all(np.array_equal(c.rows, fitted[n]) for n, c in development.bins.items()):
        return []
    earlier = (
        rows + sum(binned.holdout_bins(s, name).rows for s in binned.holdouts)
        for name, rows in fitted.items()
    )
    now = (sum(sample.bins[name].rows for sample in (development, *holdouts)) for name in fitted)
    if all(map(np.array_equal, earlier, now)):
        raise RiskcutError(
            "The given bins were fitted on rows that are now in the holdout, which would flatter "
            "the card. Fit them with the same holdout, on the same rows in the same order."
        )
    text = (
        "The given bins were not fitted on just these development rows. If they saw any of the "
        "holdout's rows, its figures flatter the card."
    )
    return [Note("Fit", None, text)]


def leak_notes(variables: Sequence[BinnedVariable], options: ScreeningOptions) -> list[Note]:
    """Point out likely leaks among variables that were named in `columns`, and so not screened."""
    return [
        Note(
            "Leak",
            variable.name,
            f"is {why}. Name it in keep if it is known when the score is needed.",
        )
        for variable in variables
        if options.columns is not None
        and variable.name not in options.keep
        and (why := why_leak(variable, options.leak_share))
    ]
