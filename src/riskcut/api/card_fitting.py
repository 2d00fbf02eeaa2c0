"""The steps of `fit_scorecard`: find the candidates, fit the points, and count the samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from riskcut.api.bins import bin_dataset
from riskcut.api.earlier_options import OF_SCREENING, inherit_options
from riskcut.api.fit_data import FitData, find_target
from riskcut.api.rejects import Rejects, find_rejects, unseen_notes
from riskcut.api.reviewing import require_goods_and_bads
from riskcut.api.screening import bin_candidates, screen_binned
from riskcut.api.stages import AFRESH, Stages
from riskcut.binning.record import BinnedTable
from riskcut.data.datasets import Dataset, matching
from riskcut.data.samples import DEVELOPMENT
from riskcut.engine.codes import (
    CodedRows,
    bins_likelihood,
    count_log_odds,
    woe_likelihood,
    woe_scatter,
)
from riskcut.engine.groups import CountScores
from riskcut.engine.local import merged
from riskcut.engine.lookups import Binner, as_fitted
from riskcut.engine.scoring import Scorer
from riskcut.errors import Note, RiskcutError, listing, suggestion, warn
from riskcut.export.request import named_like_results
from riskcut.options.binning import BinsOptions
from riskcut.options.scorecard import ScorecardOptions
from riskcut.options.screening import ScreeningOptions
from riskcut.runtime import progress
from riskcut.scorecard.any_record import bins_in, screening_in
from riskcut.scorecard.development import Development
from riskcut.scorecard.discrimination import discrimination
from riskcut.scorecard.fitting import Fitted
from riskcut.scorecard.hand_set import HandSet, set_bins, with_missing_bins
from riskcut.scorecard.notes import holdout_notes, leak_notes, unused_notes
from riskcut.scorecard.path import Path
from riskcut.scorecard.record import Card, CardFit
from riskcut.scorecard.woe import Pool, no_variable
from riskcut.selection.picks import by_user, cannot_keep, require_candidates, taking_in
from riskcut.selection.record import Screened
from riskcut.summaries.arrays import Floats, Ints
from riskcut.summaries.likelihood import Likelihood, LogOddsCounts
from riskcut.summaries.lookup import Lookup
from riskcut.summaries.points import Points
from riskcut.summaries.scores import SampleCounts, ScoreCounts


def fit_card(
    dataset: Dataset, target: str, options: ScorecardOptions, stages: Stages = AFRESH
) -> Card:
    """Fit a card on the picks of a new screening, or on the variables named in `columns`.

    Any rejects in the options have been opened, by `with_opened_rejects`.
    """
    if options.columns is None:
        fit_data, binned = bin_candidates(dataset, target, options, stages)
        return _fit_on_own_screening(dataset, fit_data, binned, options, stages)
    _warn_of_no_screening(options)
    dataset.require(options.keep, "named in keep")
    dataset.require(options.drop, "named in drop")
    named = (*options.columns, *options.keep)
    with_kept = options.model_copy(update={"columns": named})
    fit_data, binned = bin_dataset(dataset, target, with_kept, named, stages)
    rejects = find_rejects(fit_data, binned, options)
    return _fit(dataset, fit_data, rejects, binned, fit_data.candidates, options, stages)


def fit_card_on_bins(
    dataset: Dataset,
    target: str,
    options: ScorecardOptions,
    binned: BinnedTable,
    screened: Screened | None,
) -> Card:
    """Fit a card on an earlier fit's bins: on its picks, or else on a new screening of them."""
    if (found := find_target(dataset, target)).casefold() != binned.outcome.target.casefold():
        raise RiskcutError(
            f"The given bins were fitted to the target {binned.outcome.target!r}, not {found!r}."
        )
    options = inherit_options(options, binned, was_screened=screened is not None)
    excluded = dataset.matching(options.exclude, "named in exclude")
    dataset.require(options.drop, "named in drop")
    left_out = {found, *excluded, *options.roles}
    if options.columns is None and screened is None:
        names = [name for name in binned.variables if name not in left_out]
        _require_binned(binned, list(options.keep), options)
        fit_data = _read_for_bins(dataset, target, options, binned, names)
        candidates = replace(binned.only(names), set_aside=binned.set_aside, notes=binned.notes)
        candidates = AFRESH.with_samples(fit_data, candidates)
        return _fit_on_own_screening(dataset, fit_data, candidates, options)
    picks = (
        screened.selected
        if screened and options.columns is None
        else matching(options.columns or (), list(binned.variables))
    )
    names = [name for name in dict.fromkeys([*picks, *options.keep]) if name not in left_out]
    refused = _refused(binned, names, options)
    usable = [name for name in names if name not in refused]
    fit_data = _read_for_bins(dataset, target, options, binned, usable)
    rejects = find_rejects(fit_data, binned, options)
    return _fit(dataset, fit_data, rejects, screened or binned, names, options)


def _fit_on_own_screening(
    dataset: Dataset,
    fit_data: FitData,
    binned: BinnedTable,
    options: ScorecardOptions,
    stages: Stages = AFRESH,
) -> Card:
    """Screen, then fit. The default fit chooses among the runners-up as well as the picks."""
    rejects = find_rejects(fit_data, binned, options)
    binned = rejects.screenable(binned) if rejects else binned
    screened = screen_binned(fit_data, binned, options, stages)
    if not options.refines or not screened.shortlist:
        return _fit(dataset, fit_data, rejects, screened, screened.selected, options, stages)
    names = [name for name in screened.binned.ranked if name in screened.shortlist.names]
    card = _fit(dataset, fit_data, rejects, screened, names, options, stages)
    screened = taking_in(screened, card.fitted.model.names, options.correlation_limit)
    dropped = {name: why for name, why in card.fitted.dropped.items() if name in screened.selected}
    return replace(card, fit=replace(card.fitted, source=screened, dropped=dropped))


def _fit(
    dataset: Dataset,
    fit_data: FitData,
    rejects: Rejects | None,
    source: Screened | BinnedTable,
    names: Sequence[str],
    options: ScorecardOptions,
    stages: Stages = AFRESH,
) -> Card:
    """Fit the points of these variables, then score development, holdouts and periods."""
    binned, screened = with_missing_bins(bins_in(source), options), screening_in(source)
    refused = _refused(binned, names, options)
    refused |= {n: why for n, why in rejects.lacking.items() if n in names} if rejects else {}
    candidates = [binned.variables[name] for name in names if name not in refused]
    if not candidates:
        raise no_variable(refused or (screened.reasons if screened else {}))
    totals = fit_data.totals
    if fit_data.outcome.fractional:
        options = _for_fractions(options, totals.dispersion)
    rows = Development(
        totals.event_rate,
        totals.weights**2 / totals.squares,
        partial(_CodedSample.of, fit_data),
        partial(_scores, fit_data),
        totals.dispersion,
        rejects,
    )
    pool = Pool(candidates, screened if options.columns is None else None)
    with progress("Fitting the card"):
        fitted = stages.fit_points(pool, rows, options)
    points, model, path, dropped, on_fit, *_ = fitted
    count_scores = partial(CountScores, Scorer(points))
    development = fit_data.of_development(model.names, count_scores)
    holdouts = fit_data.by_holdout(model.names, count_scores)
    notes = [*fit_data.notes, *(Note("Fit", None, text) for text in on_fit)]
    notes += [] if options.refines else holdout_notes(binned, development, holdouts.values())
    notes += leak_notes([binned.variables[name] for name in model.names], options)
    notes += unused_notes(options, model.names)
    inferred = None
    if rejects and fitted.inferring:
        inferred = rejects.record(points, fitted.inferring)
        notes += [*rejects.notes, *unseen_notes(inferred)]
    fit = CardFit(
        outcome=fit_data.outcome,
        options=options.given(),
        model=model,
        dropped=dropped | refused,
        notes=tuple(notes),
        development=development,
        holdouts=holdouts,
        periods=fit_data.by_period(model.names, count_scores),
        source=source,
        clashes=named_like_results(dataset.names),
        path=_ending_at_the_card(path, development, holdouts),
        hand_set=_hand_set(fit_data, fitted) if fitted.settings else None,
        inferred=inferred,
    )
    return Card(points, fit)


def _for_fractions(options: ScorecardOptions, dispersion: float) -> ScorecardOptions:
    """A target that varies little needs finer points than whole ones."""
    require_goods_and_bads(options.population_bad_rate)
    if "decimals" in options.model_fields_set or dispersion > 0.1:
        return options
    return options.model_copy(update={"decimals": 1 if dispersion > 0.001 else 2})


def _ending_at_the_card(
    path: Path, development: SampleCounts, holdouts: Mapping[str, SampleCounts]
) -> Path:
    """Put the finished card's Gini on the path's last line, in place of the estimate."""

    def ending(ginis: Floats, *samples: SampleCounts) -> Floats:
        scores = merged([sample.scores for sample in samples])
        return np.append(ginis[:-1], discrimination(scores).gini)

    held_out = None if path.holdout_gini is None else ending(path.holdout_gini, *holdouts.values())
    return replace(path, gini=ending(path.gini, development), holdout_gini=held_out)


def _hand_set(fit_data: FitData, fitted: Fitted) -> HandSet:
    """Record the hand-set bins, and the Gini that the card would have had without them."""
    names, job = fitted.model.names, partial(CountScores, Scorer(fitted.unset))
    samples = {DEVELOPMENT: fit_data.of_development(names, job), **fit_data.by_holdout(names, job)}
    ginis = {
        label: discrimination(counts.scores).gini
        for label, counts in samples.items()
        if counts.scores.class_rows.all()
    }
    return HandSet(set_bins(fitted.settings, fitted.unset), ginis)


def _scores(fit_data: FitData, points: Points) -> ScoreCounts:
    scorer = Scorer(points)
    counts: SampleCounts = fit_data.of_development(scorer.names, partial(CountScores, scorer))
    return counts.scores


class _CodedSample:
    """Some variables' bins in the rows of a fit, as a `CodedSample` gives them."""

    def __init__(self, fit_data: FitData, rows: CodedRows) -> None:
        self._fit_data, self._totals, self._rows = fit_data, fit_data.totals, rows

    @classmethod
    def of(cls, fit_data: FitData, lookups: Mapping[str, Lookup]) -> Self:
        binners = [Binner(name, lookup) for name, lookup in lookups.items()]
        n_rows = int(fit_data.totals.rows.sum())
        return cls(fit_data, CodedRows.of(fit_data.engine, fit_data.sample, binners, n_rows))

    def regrouped(self, lookups: Mapping[str, Lookup], bin_of: Sequence[Ints]) -> Self:
        binners = [Binner(name, lookup) for name, lookup in lookups.items()]
        return type(self)(self._fit_data, self._rows.regrouped(binners, bin_of))

    def on_values(self, by_cell: Floats, coefficients: Floats) -> Likelihood:
        likelihood = self._rows.summarise(partial(woe_likelihood, by_cell, coefficients))
        return likelihood.times(self._totals.rows_per_weight)

    def scatter(self, by_cell: Floats, coefficients: Floats) -> Floats | None:
        if not self._fit_data.outcome.fractional:
            return None
        products = self._rows.summarise(partial(woe_scatter, by_cell, coefficients)).information
        return products * self._totals.rows_per_weight**2

    def on_cells(self, log_odds: Floats) -> Likelihood:
        likelihood = self._rows.summarise(partial(bins_likelihood, log_odds))
        return likelihood.times(self._totals.evidence_per_weight)

    def development(self, by_cell: Floats, models: Floats) -> LogOddsCounts:
        counts = self._rows.summarise(partial(count_log_odds, by_cell, models))
        return replace(counts, weights=counts.weights * self._totals.evidence_per_weight)

    def holdout(self, by_cell: Floats, models: Floats) -> LogOddsCounts | None:
        parts = (replace(self._rows, sample=part, held=()) for part in self._fit_data.held_out)
        counts = [rows.summarise(partial(count_log_odds, by_cell, models)) for rows in parts]
        return merged(counts) if counts else None


def _warn_of_no_screening(options: ScorecardOptions) -> None:
    usual = ScreeningOptions.parse({"recipe": options.recipe})
    asked = OF_SCREENING & options.model_fields_set
    if unused := sorted(n for n in asked if getattr(options, n) != getattr(usual, n)):
        warn(
            f"columns takes the place of a screening, so {listing(unused)} had no effect. To "
            "screen some of the columns, name the others in exclude."
        )


def _refused(
    binned: BinnedTable, names: Sequence[str], options: ScorecardOptions
) -> dict[str, str]:
    """Give the reason for each of these variables that cannot be offered to the model."""
    _require_binned(binned, names, options)
    require_candidates(options.keep, names)
    reasons = binned.set_aside | by_user("dropped", options.drop)
    return {name: reasons[name] for name in names if name in reasons}


def _require_binned(binned: BinnedTable, names: Sequence[str], options: ScorecardOptions) -> None:
    for name in names:
        if name in binned.set_aside and name in options.keep:
            raise cannot_keep(name, binned.set_aside[name])
        if name in binned.variables and not binned.variables[name].has_every_level:
            raise RiskcutError(
                f"The rare levels of {name!r} were not saved. Bin it again, or screen with it in "
                "keep."
            )
        if name not in binned.variables and name not in binned.set_aside:
            raise RiskcutError(f"{name!r} was not binned. {suggestion(name, binned.variables)}")


def _read_for_bins(
    dataset: Dataset, target: str, options: BinsOptions, binned: BinnedTable, names: Sequence[str]
) -> FitData:
    if not names:
        raise RiskcutError("The given screening leaves no variable. Name some in keep or columns.")
    dataset.require(names, "needed by the given bins")
    expected = as_fitted([Binner(name, binned.variables[name].lookup) for name in names])
    only = {"columns": tuple(names), "categorical": (), "special": ()}
    return FitData.of(dataset, target, options.model_copy(update=only), expected=expected)
