"""Fit a card on its candidates, as a whole or on their WOE, and scale it to points."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from riskcut.binning.record import BinnedVariable
from riskcut.options.scorecard import ModelOptions, ScorecardOptions
from riskcut.runtime import one_blas_thread
from riskcut.scorecard.development import Development
from riskcut.scorecard.hand_set import Settings, find_settings, with_settings
from riskcut.scorecard.inference import Applicants, Scored
from riskcut.scorecard.path import Path, path_of, smaller_models
from riskcut.scorecard.record import Model
from riskcut.scorecard.refit import Refit
from riskcut.scorecard.regression import LikelihoodAt
from riskcut.scorecard.stepwise import strongest_first
from riskcut.scorecard.whole import fit_as_a_whole
from riskcut.scorecard.woe import OnWoe, Pool, fit_on_woe, lookups_of
from riskcut.summaries.arrays import TIE, Floats, inverse
from riskcut.summaries.inference import Inference
from riskcut.summaries.likelihood import Likelihood, class_factors, log_odds_of
from riskcut.summaries.points import Points, VariablePoints, scaling

# Each pass scores the rows. The error in log-odds that is accepted is a thousandth of the rate.
_CALIBRATION_PASSES, _CALIBRATED = 10, 0.001


class Inferring(NamedTuple):
    """What a fit with rejects leaves for the record."""

    inference: Inference
    """The rejects' outcomes and weights for the tables. With reweighting, those of parcelling."""
    points: Points
    """The card of the accepts alone."""
    model: Model
    """That card's regression."""


class Fitted(NamedTuple):
    points: Points
    model: Model
    path: Path
    dropped: dict[str, str]
    notes: list[str]
    settings: Settings
    unset: Points
    """The points as they would be if none were set by hand."""
    inferring: Inferring | None = None


@one_blas_thread
def fit_points(pool: Pool, rows: Development, options: ScorecardOptions) -> Fitted:
    # Among redundant candidates the first stays, so put those in `keep` first.
    candidates = sorted(pool.variables, key=lambda variable: variable.name not in options.keep)
    pool = replace(pool, variables=candidates)
    if options.fit == "points":
        fit, intercept, log_odds = fit_as_a_whole(pool, rows, options)
    else:
        fit = fit_on_woe(candidates, rows.coded(lookups_of(candidates)), pool, rows, options)
        intercept, *slopes = fit.estimate.coefficients[fit.estimate.inside].tolist()
        log_odds = [b * v.woe_with_unseen for b, v in zip(slopes, fit.variables, strict=True)]
    card = _Card(fit.variables, Model.of(fit.regression, fit.estimate), intercept, log_odds)
    measure, inferring = None, None
    if rows.applicants:
        card, measure, inferring = _with_rejects(card, rows.applicants, rows, options)
    # For fractions the likelihood is scaled by the target's variance, but tests by the residuals'.
    residual_share = fit.estimate.dispersion / rows.dispersion
    points = unset = _points(card, {}, rows, options)
    if settings := find_settings(fit.variables, options):
        measure = measure or rows.coded(lookups_of(fit.variables)).on_cells
        card, information = _refitted(card, settings, measure, None, rows, options)
        points = _points(card, settings, rows, options)
        if options.fit == "woe" and not inferring:
            errors = np.sqrt(residual_share * np.diag(np.linalg.pinv(information)).clip(0))
            # A variable that was held in the refit keeps its figures.
            errors = np.where(np.diag(information) > 0, errors, card.model.std_errors)
            card = card._replace(model=replace(card.model, std_errors=errors))
    path = _path(fit, card.intercept, card.log_odds, options.keep)
    path = replace(path, likelihood_ratio=path.likelihood_ratio / residual_share)
    notes = fit.regression.notes
    return Fitted(points, card.model, path, fit.dropped, notes, settings, unset, inferring)


class _Card(NamedTuple):
    """A card before it is scaled. Its intercept is the sample's, not the population's."""

    variables: Sequence[BinnedVariable]
    model: Model
    intercept: float
    log_odds: Sequence[Floats]
    is_calibrated: bool = False
    """Whether it was refitted at the population's bad rate, and so needs only the usual shift."""


def _with_rejects(
    card: _Card, applicants: Applicants, rows: Development, options: ScorecardOptions
) -> tuple[_Card, LikelihoodAt, Inferring]:
    """Refit the accepts' card to all applicants. Also give their likelihood, for later refits."""
    points, shift = _points(card, {}, rows, options), _shift(rows, options)
    accepts, rate = rows.scores(points), options.population_bad_rate or rows.event_rate
    scored = Scored(
        points,
        [np.array([card.intercept + shift]), *card.log_odds],
        accepts,
        class_factors(accepts.class_weights, rate),
        applicants.scores(points),
        applicants.share,
        options.reject_risk,
    )
    inference = scored.inference(options.inference)
    likelihood = applicants.coded(lookups_of(card.variables))

    def measure(own: Inference, log_odds: Floats) -> Likelihood:
        return likelihood(own, np.append(log_odds[0] + shift, log_odds[1:]))

    of_all, of_accepts = partial(measure, inference), partial(measure, scored.accepts_alone)
    record = Inferring(inference if inference.reject_factor else scored.parcels, points, card.model)
    card, _ = _refitted(card, {}, of_all, of_accepts, rows, options)
    widening = scored.widening(inference) if options.fit == "woe" else 1
    model = replace(card.model, std_errors=card.model.std_errors * widening)
    return card._replace(model=model, is_calibrated=True), of_all, record


def _shift(rows: Development, options: ScorecardOptions) -> float:
    """The population's log-odds, less the sample's."""
    rate = options.population_bad_rate or rows.event_rate
    return log_odds_of(rate) - log_odds_of(rows.event_rate)


def _points(
    card: _Card, settings: Settings, rows: Development, options: ScorecardOptions
) -> Points:
    def scaled(at: float) -> Points:
        return with_settings(scale(card.variables, at, card.log_odds, options), settings)

    intercept = card.intercept + _shift(rows, options)
    if options.population_bad_rate is not None and not card.is_calibrated:
        intercept = _calibrated(scaled, intercept, rows, options.population_bad_rate)
    return scaled(intercept)


def _refitted(
    card: _Card,
    settings: Settings,
    measure: LikelihoodAt,
    as_fitted: LikelihoodAt | None,
    rows: Development,
    options: ScorecardOptions,
) -> tuple[_Card, Floats]:
    """The card around set points, or on other rows, and the information on its coefficients."""
    offset, factor = scaling(options.base_score, options.base_odds, options.pdo)
    shift, on_woe = _shift(rows, options), options.fit == "woe"

    def neutral(at: float) -> float:
        return (offset - factor * (at + shift)) / len(card.variables)

    refit = Refit(card.variables, settings, on_woe, measure, neutral, factor, as_fitted)
    intercept, log_odds, coefficients, information = refit(card.intercept, card.log_odds)
    model = replace(card.model, coefficients=coefficients) if on_woe else card.model
    return card._replace(model=model, intercept=intercept, log_odds=log_odds), information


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
