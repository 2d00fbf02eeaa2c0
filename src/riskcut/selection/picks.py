"""Screening: filter the binned variables, cluster the rest, and pick among them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from riskcut.binning.record import BinnedTable
from riskcut.clustering.record import Solution
from riskcut.clustering.varclus import cluster_variables
from riskcut.errors import RiskcutError
from riskcut.options.screening import ScreeningOptions
from riskcut.selection.adding import Additions, Evidence
from riskcut.selection.candidates import Candidates
from riskcut.selection.filters import YOU_KEPT, duplicates, why_unclusterable, why_unsafe, why_weak
from riskcut.selection.record import Screened, preference
from riskcut.summaries.arrays import TIE, Floats
from riskcut.summaries.correlations import Correlations
from riskcut.summaries.measures import highest_first

Correlate = Callable[[Sequence[str], str], Correlations]

# Of the variables too weak to cluster, this many of the strongest may yet be picked.
_RESERVES = 100


def screen_variables(
    binned: BinnedTable, options: ScreeningOptions, correlate: Correlate
) -> Screened:
    if options.max_psi is not None and not options.has_groups:
        raise RiskcutError("max_psi needs samples or periods to compare. Give holdout or period.")
    filtered, weak = _filtered(binned, options)
    reasons = binned.set_aside | filtered
    evidence = Evidence.of(list(binned.variables.values()))
    reserves = _reserves(binned, evidence, weak, options)
    names = [name for name in binned.variables if name not in reasons or name in reserves]
    candidates, unfit = _candidates(correlate(names, options.cluster_on), reserves, options)
    strong = replace(candidates.strong, set_aside=unfit)
    reasons |= strong.set_aside
    if name := next((name for name in options.keep if name in reasons), None):
        has_one_woe = name in unfit and options.cluster_on == "woe"
        raise cannot_keep(name, "its bins all have one WOE" if has_one_woe else reasons[name])

    clustered = cluster_variables(strong, options.clustering) if strong.names else None
    screened = Screened((), reasons, options.pick, options.cluster_on, binned, clustered)
    if options.pick == "adds" and candidates.names:
        woe = None if options.cluster_on == "woe" else correlate(candidates.names, "woe")
        screened = _by_what_they_add(screened, candidates, woe, evidence.n_noise, options)
    elif clustered:
        iv = binned.ivs(strong.names)
        selected, passed_over = pick_variables(strong, clustered.solution, iv, options)
        screened = replace(screened, selected=tuple(selected), reasons=reasons | passed_over)
    by_hand = by_user("kept", options.keep) | by_user("dropped", options.drop)
    return replace(screened, reasons=screened.reasons | by_hand)


def _candidates(
    correlations: Correlations, reserves: set[str], options: ScreeningOptions
) -> tuple[Candidates, dict[str, str]]:
    """The variables that may be picked, and the reason for each that is constant or a duplicate."""
    varying = set(correlations.names) - reserves
    unfit = {name: why for name, why in correlations.set_aside.items() if name not in reserves}
    unfit |= duplicates(correlations, varying, options)
    return Candidates(correlations, varying - unfit.keys(), reserves), unfit


def _filtered(binned: BinnedTable, options: ScreeningOptions) -> tuple[dict[str, str], set[str]]:
    """The reason for each variable that is not to be clustered, and those that are too weak."""
    reasons, weak = {}, set()
    for name, variable in binned.variables.items():
        why = why_unclusterable(variable, options)
        if not why and name not in options.keep:
            if why := why_weak(variable, options):
                weak.add(name)
            else:
                why = why_unsafe(binned, name, options)
        if why:
            reasons[name] = why
    return reasons, weak


def _reserves(
    binned: BinnedTable, evidence: Evidence, weak: Collection[str], options: ScreeningOptions
) -> set[str]:
    """The reserves: variables that are too weak to cluster, but may add to the picks."""
    if options.pick != "adds" or options.cluster_on == "raw":
        return set()
    variables = list(binned.variables.values())
    strongest = (
        variable.name
        for variable in map(variables.__getitem__, highest_first(evidence.z_alone))
        if variable.name in weak
        and variable.iv > max((options.min_iv or 0) - TIE, TIE)
        and not why_unsafe(binned, variable.name, options)
    )
    return set(islice(strongest, _RESERVES))


def _by_what_they_add(
    screened: Screened,
    candidates: Candidates,
    woe: Correlations | None,
    n_noise: int,
    options: ScreeningOptions,
) -> Screened:
    """Start from each cluster's best, then try every other candidate, and last apply `keep`.

    `woe` has the correlations of the WOE, unless those of the candidates are already that.
    """
    names, flat = (woe.names, woe.set_aside) if woe else (candidates.names, {})
    if name := next((name for name in options.keep if name in flat), None):
        raise cannot_keep(name, "it has the same WOE in every row")
    binned, closeness = screened.binned, candidates.lines(names)
    evidence = Evidence.of([binned.variables[name] for name in names])
    search = Additions(
        evidence, woe.matrix if woe else closeness, closeness, n_noise, options.correlation_limit
    )
    pool = [index for index, name in enumerate(names) if name not in options.drop]
    bests = _best_of_clusters(screened, options.drop)
    search.add_from(index for index in pool if names[index] in bests)
    search.add_from(pool)
    search.add_from(pool, either_sign=True)
    kept = [index for index in pool if names[index] in options.keep]
    evicted = search.keep(kept)
    picks = {names[index] for index in search.picks}
    others = search.why_not(set(pool) - set(search.picks), search.picks, names)
    made_way = {n: f"{why}, {YOU_KEPT}" for n, why in search.why_not(evicted, kept, names).items()}
    reasons = flat | others | screened.reasons | made_way
    shortlist = search.shortlist(set(pool) - set(evicted))
    return replace(
        screened,
        selected=tuple(name for name in binned.ranked if name in picks),
        reasons={
            name: reasons[name]
            for name in (*binned.set_aside, *binned.variables)
            if name in reasons and name not in picks
        },
        contributions=dict(zip(names, search.contributions.tolist(), strict=True)),
        shortlist=candidates.only([names[index] for index in shortlist]),
    )


def _best_of_clusters(screened: Screened, dropped: Collection[str]) -> set[str]:
    if not screened.clustered:
        return set()
    names, solution = screened.clustered.correlations.names, screened.clustered.solution
    worst_first = highest_first(screened.binned.ivs(names))[::-1]
    return set(
        {solution.labels[i]: names[i] for i in worst_first if names[i] not in dropped}.values()
    )


def contributions_beside(screened: Screened, names: Collection[str]) -> dict[str, float]:
    """The IV that each shortlisted variable would add to these; empty if that cannot be told."""
    known = screened.shortlist
    if not known or screened.cluster_on != "woe" or not set(names) <= set(known.names):
        return {}
    evidence = Evidence.of([screened.binned.variables[name] for name in known.names])
    search = Additions(evidence, known.matrix, known.matrix, evidence.n_noise, 1)
    search.keep([index for index, name in enumerate(known.names) if name in names])
    found = zip(known.names, search.contributions.tolist(), strict=True)
    return {name: adds for name, adds in found if name not in names}


def taking_in(screened: Screened, names: Sequence[str], limit: float) -> Screened:
    """Make picks of the runners-up that a card chose, in place of any that clash with them."""
    new = [name for name in names if name not in screened.selected]
    if not new or not screened.shortlist:
        return screened
    place = {name: index for index, name in enumerate(screened.shortlist.names)}
    others = [place[name] for name in screened.selected if name not in names]
    gone = _too_correlated(screened.shortlist, [place[name] for name in names], others, limit)
    picks = {*screened.selected, *new} - gone.keys()
    reasons = {**screened.reasons, **gone, **dict.fromkeys(new, "taken in by the card")}
    selected = tuple(name for name in screened.binned.ranked if name in picks)
    return replace(screened, selected=selected, reasons=reasons)


def pick_variables(
    correlations: Correlations, solution: Solution, iv: Floats, options: ScreeningOptions
) -> tuple[list[str], dict[str, str]]:
    """The picks, and the reason for each other variable that the user did not drop."""
    names = correlations.names
    order = [i for i in preference(iv, solution, options.pick) if names[i] not in options.drop]
    kept = [i for i in order if names[i] in options.keep]
    pick_of: dict[int, int] = {}
    for index in [*kept, *order]:
        pick_of.setdefault(solution.labels[index], index)
    picks = {*kept, *pick_of.values()}
    by_iv = [i for i in highest_first(iv).tolist() if i in picks]
    too_close = _too_correlated(correlations, kept, by_iv, options.correlation_limit)
    reasons = {
        names[i]: _why_not_picked(names[pick_of[solution.labels[i]]], options)
        for i in order
        if i not in picks
    }
    return [names[i] for i in by_iv if names[i] not in too_close], {**reasons, **too_close}


def _why_not_picked(pick: str, options: ScreeningOptions) -> str:
    if pick in options.keep:
        return f"same cluster as {pick}, {YOU_KEPT}"
    criterion = "higher IV" if options.pick == "iv" else "lower ratio"
    return f"same cluster as {pick} ({criterion})"


def _too_correlated(
    correlations: Correlations, kept: list[int], by_iv: list[int], limit: float
) -> Mapping[str, str]:
    names, staying, reasons = correlations.names, list(kept), {}
    for index in (i for i in by_iv if i not in kept):
        correlation = np.abs(correlations.matrix[index, staying])
        if correlation.max(initial=0) > limit + TIE:
            closest = names[staying[correlation.argmax()]]
            reasons[names[index]] = f"correlated {correlation.max():.2f} with {closest}"
        else:
            staying.append(index)
    return reasons


def by_user(verb: str, reasons: Mapping[str, str]) -> dict[str, str]:
    return {name: f"{verb} by you" + (f": {why}" if why else "") for name, why in reasons.items()}


def cannot_keep(name: str, cause: str) -> RiskcutError:
    return RiskcutError(f"{name!r} cannot be kept ({cause}). Take it out of keep.")


def require_candidates(keep: Iterable[str], candidates: Iterable[str]) -> None:
    if unknown := set(keep).difference(candidates):
        raise RiskcutError(f"{min(unknown)!r} cannot be kept, since it is not a candidate.")
