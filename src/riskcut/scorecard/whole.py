"""Fit a card as a whole: choose and fit the curves, cut them into bins, and calibrate those."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from riskcut.binning.classes import FineClasses
from riskcut.binning.record import BinnedVariable
from riskcut.errors import RiskcutError
from riskcut.options.scorecard import ModelOptions, ScorecardOptions
from riskcut.scorecard.calibration import refit_level
from riskcut.scorecard.curves import Curves, Shape, fit_curves
from riskcut.scorecard.cutting import Cut, log_odds_of_bins
from riskcut.scorecard.development import CodedSample, Development
from riskcut.scorecard.entry import Entry, choose_curves
from riskcut.scorecard.regression import Regression
from riskcut.scorecard.stepwise import Limit, wrong_sign
from riskcut.scorecard.woe import OnWoe, Pool, fit_on_woe, limit_of, lookups_of, no_variable
from riskcut.selection.adding import LEAST_CONTRIBUTION, SHORTLIST, Additions, Evidence
from riskcut.summaries.arrays import TIE, Floats
from riskcut.summaries.likelihood import Likelihood, log_odds_of
from riskcut.summaries.lookup import Lookup
from riskcut.summaries.measures import first_highest

# The fit as a whole is limited, since it holds a number for each pair of classes.
MAX_CLASSES = 3000
# A curve is shrunk to its evidence, so a doubtful one costs little, and the bar for entry is low.
_LEAST_EVIDENCE = -1.0
# More enter than the card can hold, since the weakest are best judged beside all the others.
_SPARE, _FEWEST_TO_ENTER = 10, 40


class _Classed(NamedTuple):
    """Some variables' classes, the shapes of their curves, and the rows in those classes."""

    classes: Sequence[FineClasses]
    shapes: Sequence[Shape]
    coded: CodedSample

    def only(self, chosen: Sequence[int]) -> "_Classed":
        classes = [self.classes[index] for index in chosen]
        as_they_are = [np.arange(own.lookup.n_bins + 1) for own in classes]
        coded = self.coded.regrouped(_lookups(classes), as_they_are)
        return _Classed(classes, [self.shapes[index] for index in chosen], coded)


def fit_as_a_whole(
    pool: Pool, rows: Development, options: ScorecardOptions
) -> tuple[OnWoe, float, list[Floats]]:
    """Choose the variables, fit their curves, and cut those into bins.

    The regression on the bins' WOE then judges each variable. Whenever any leave, the rest are
    fitted afresh, so a card depends on its own variables alone.
    """
    classes, dropped = _fine_classes(pool, rows, options)
    pool = replace(pool, variables=[own.variable for own in classes])
    candidates = _Classed(classes, list(map(Shape.of, classes)), rows.coded(_lookups(classes)))
    limit, flat = limit_of(pool, rows, options), log_odds_of(rows.event_rate)
    entry = _entry(pool, candidates, limit, rows, options)
    ranked, rough = choose_curves(candidates.shapes, candidates.coded.on_cells, flat, entry)
    names, forced = [variable.name for variable in pool.variables], entry.forced
    while True:
        if not ranked and options.columns is not None:  # named variables give a card, however weak
            ranked = forced = [first_highest(np.array([own.iv for own in pool.variables]))]
        if not ranked:
            dropped = _why_no_curve(classes, rough, (), entry) | dropped
            raise no_variable(dropped | (pool.screened.reasons if pool.screened else {}))
        chosen = sorted(ranked[: max(limit.most, len(forced))])
        own, shapes, coded = candidates.only(chosen)
        curves = fit_curves(shapes, coded.on_cells, flat)
        cuts = [_cut(own[at], *curves.of(at), i in forced, options) for at, i in enumerate(chosen)]
        leaving = {i for i, cut in zip(chosen, cuts, strict=True) if not cut.basis.size} - {*forced}
        if not leaving:
            variables = [cut.variable for cut in cuts]
            coded = coded.regrouped(lookups_of(variables), [cut.bin_of for cut in cuts])
            fit = fit_on_woe(variables, coded, pool, rows, options)
            dropped |= fit.dropped
            if not (leaving := set(map(names.index, fit.dropped))):
                break
        ranked = [index for index in ranked if index not in leaving]
    beyond = {names[index]: limit.why_beyond for index in ranked[len(chosen) :]}
    fit = replace(fit, dropped=_why_no_curve(classes, rough, chosen, entry) | dropped | beyond)
    return fit, *_calibrated(fit, *log_odds_of_bins(curves, cuts), curves.penalty)


def _lookups(classes: Sequence[FineClasses]) -> dict[str, Lookup]:
    return {own.variable.name: own.lookup for own in classes}


def _calibrated(
    fit: OnWoe, intercept: float, log_odds: Sequence[Floats], penalty: float
) -> tuple[float, list[Floats]]:
    """Refit the level and the scale of the log-odds, under the curves' own prior.

    The bins follow the curves by a quadratic approximation. Where they lose much, as when they are
    few, that leaves the card too flat and its bad rate wrong.
    """
    counts = fit.coded.development(fit.by_cell(log_odds), fit.model(intercept)[None])
    level, stretch = refit_level(counts.grid - intercept, counts.weights[0], intercept, penalty)
    return level, [stretch * own for own in log_odds]


def _fine_classes(
    pool: Pool, rows: Development, options: ScorecardOptions
) -> tuple[list[FineClasses], dict[str, str]]:
    """The classes of the best candidates that there is room for, and the reason for each other."""
    by_name = {variable.name: variable for variable in pool.variables}
    most, room = max(SHORTLIST, 2 * (options.max_variables or 0)), MAX_CLASSES
    if pool.screened and pool.screened.shortlist:
        best: Sequence[str] = pool.screened.shortlist.names
    else:
        best = _best_first(pool.variables, rows) if len(by_name) > most else ()
    found: dict[str, FineClasses] = {}
    for name in filter(by_name.__contains__, dict.fromkeys([*options.keep, *best, *by_name])):
        own = pool.classes_of(by_name[name], options.for_column(name) if options.refine else None)
        room -= own.lookup.n_bins
        if found and name not in options.keep and (room < 0 or len(found) >= most):
            break
        if room < 0:
            raise RiskcutError(
                f"fit='points' takes at most {MAX_CLASSES:,} classes, and the variables that it "
                "must hold have more. Name fewer in keep, or use fit='woe'."
            )
        found[name] = own
    why = f"not among the {len(found)} best, which are all that the fit weighs"
    return [found[n] for n in by_name if n in found], {n: why for n in by_name if n not in found}


def _best_first(variables: Sequence[BinnedVariable], rows: Development) -> list[str]:
    """Put unscreened variables in order, by what each adds to those before it."""
    varying = [variable for variable in variables if variable.iv > TIE]
    if not varying:
        return []
    woe = np.concatenate([variable.woe_with_unseen for variable in varying])
    measure = partial(rows.coded(lookups_of(varying)).on_values, woe)
    regression = Regression([variable.name for variable in varying], measure, 0)
    corr, evidence = regression.correlations(np.arange(len(varying) + 1) > 0), Evidence.of(varying)
    search, everyone = Additions(evidence, corr, corr, evidence.n_noise, 1), range(len(varying))
    search.add_from(everyone)
    return [varying[index].name for index in search.shortlist(everyone)]


def _repeats(candidates: _Classed, rows: Development) -> list[int]:
    """The candidates whose WOE follows from earlier ones. Shrunk curves would share one effect."""
    classes, _, coded = candidates
    measure = partial(coded.on_values, np.concatenate([own.woe for own in classes]))
    names = [own.variable.name for own in classes]
    redundant = Regression(names, measure, log_odds_of(rows.event_rate)).redundant()
    return [line - 1 for line in redundant if classes[line - 1].variable.iv > TIE]


def _entry(
    pool: Pool,
    candidates: _Classed,
    limit: Limit,
    rows: Development,
    options: ScorecardOptions,
) -> Entry:
    """What a candidate needs to enter: more evidence, the more of those screened are noise."""
    names, screened = [variable.name for variable in pool.variables], pool.screened
    tried = list(screened.binned.variables.values()) if screened else pool.variables
    odds = Evidence.of(tried).n_noise / max(len(screened.selected if screened else names), 1)
    clashes = np.zeros((len(names), len(names)), bool)
    if screened and screened.shortlist and set(names) <= set(screened.shortlist.names):
        clashes = np.abs(screened.shortlist.among(names)) > options.correlation_limit + TIE
    np.fill_diagonal(clashes, False)
    return Entry(
        least_evidence=_LEAST_EVIDENCE + math.log(max(odds, 1)),
        least_gain=LEAST_CONTRIBUTION / 4 / float((1 / rows.class_rows).sum()),
        most_variables=max(limit.most + _SPARE, _FEWEST_TO_ENTER),
        forced=[index for index, name in enumerate(names) if name in options.keep],
        barred=() if screened and screened.shortlist else _repeats(candidates, rows),
        clashes=clashes,
    )


def _cut(
    classes: FineClasses, curve: Floats, weights: Floats, is_forced: bool, options: ModelOptions
) -> Cut:
    """Cut a curve into bins: perhaps a single one, unless the variable is forced in."""
    # Neighbours differ by a tenth of the points that double the odds, and by two when rounded.
    tenth = 0.1 * math.sqrt(classes.variable.count_table.dispersion)
    least_step = math.log(2) * max(tenth, 2.001 / (options.pdo * 10**options.decimals))
    cut = Cut.of(classes, *classes.cut(curve, weights, least_step), least_step)
    if not is_forced:
        return cut
    if cut.basis.size:
        return cut.never_flat(least_step)
    return Cut.of(classes, *classes.in_two(weights), least_step)


def _why_no_curve(
    classes: Sequence[FineClasses], curves: Curves, chosen: Collection[int], entry: Entry
) -> dict[str, str]:
    """Say why each other candidate is out, from how its WOE goes with that of the chosen."""
    at_fit = Likelihood(0.0, curves.gradient, curves.information)
    on_woe = at_fit.along([own.woe[:, None] for own in classes])
    regression = Regression([own.variable.name for own in classes], lambda _: on_woe, 0)
    redundant, inside = regression.redundant(), np.isin(np.arange(-1, len(classes)), list(chosen))

    def reason(index: int) -> str:
        if index + 1 in redundant or not chosen:
            return redundant.get(index + 1, "it shows no more than noise could")
        rival, corr = regression.closest(index + 1, inside)
        if clashing := [i for i in chosen if entry.clashes[index, i]]:
            return f"too correlated with {classes[clashing[0]].variable.name}"
        z = on_woe.gradient[index + 1] / math.sqrt(on_woe.information[index + 1, index + 1])
        return wrong_sign(rival, corr) if z < -2 else f"adds nothing beside {rival}"

    return {own.variable.name: reason(i) for i, own in enumerate(classes) if i not in chosen}
