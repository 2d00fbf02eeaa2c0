"""Bin one variable: plan what to count, find its ranges or groups, and describe the bins."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from riskcut.binning.levels import GivenGroups, Groups, match_groups, ranks_by_rate, rare_levels
from riskcut.binning.methods import METHODS, FoundCuts, GivenCuts, cut_cells
from riskcut.binning.optimal import Searching, search_all
from riskcut.binning.record import BinnedVariable, bin_of_cell, counts_in, range_of_cell
from riskcut.errors import RiskcutError, listing
from riskcut.options.binning import BinningOptions, BinRules, Override, TargetOptions
from riskcut.runtime import each_in_threads, in_groups, in_step
from riskcut.summaries.arrays import TIE, Floats, Numbers
from riskcut.summaries.counts import EVENT, Counts, CountTable
from riskcut.summaries.histogram import ColumnPlan, CutRule
from riskcut.summaries.lookup import Level, Lookup, Reading, Special
from riskcut.summaries.measures import (
    chi_square_quantile,
    effective_counts,
    first_highest,
    pearson,
    shares,
    shrinkage,
    woe_and_iv,
)

# One compiled call makes this many searches. Each takes about as long as counting so many rows.
_SEARCHES_AT_A_TIME, _ROWS_OF_A_SEARCH = 16, 100_000


def plan_column(column: str, options: BinningOptions) -> ColumnPlan:
    """Decide what the engine must count for this column."""
    rules = options.for_column(column)
    categorical = column in options.categorical if rules.categorical is None else rules.categorical
    if rules.is_exact:
        categorical = rules.groups is not None
    categorical = categorical or rules.order is not None
    own_codes = rules.special is not None or (
        isinstance(options.special, dict) and column in options.special
    )
    # Rank groups and equal widths are asked for as they are defined, which knows of no codes.
    find_codes = rules.find_codes and not own_codes and not METHODS[rules.method].cut_rule
    return ColumnPlan(
        max_cells=rules.max_cells,
        categorical=categorical,
        special=special_bins(column, options),
        rule=None if categorical else _cut_rule(rules),
        trusted=column in options.overrides,
        find_codes=find_codes,
        given_cuts=rules.cuts or (),
        order=rules.order,
        reading=Reading("trimmed" if rules.match_case or _parts_cases(rules) else "caseless"),
    )


def _parts_cases(rules: Override) -> bool:
    """Whether the given groups put two letter cases of one level in different bins."""
    keys = [{v.lower() for v in group if isinstance(v, str)} for group in rules.groups or ()]
    return sum(map(len, keys)) > len(set().union(*keys))


def special_bins(column: str, options: TargetOptions) -> tuple[Special, ...]:
    return tuple(Special(codes, name) for name, codes in options.code_sets(column))


def _cut_rule(rules: Override) -> CutRule | None:
    if rules.cuts is not None:
        return GivenCuts(rules.cuts)
    make_rule = METHODS[rules.method].cut_rule
    return make_rule(rules.max_bins) if make_rule else None


def bin_variables(
    tables: Iterable[CountTable], options: BinningOptions
) -> dict[str, BinnedVariable]:
    """Fit the bins of each column to a good/bad target."""

    def of_group(group: Sequence[CountTable]) -> dict[str, BinnedVariable]:
        return in_step({table.column: _bin_variable(table, options) for table in group}, search_all)

    groups = in_groups(tables, _SEARCHES_AT_A_TIME)
    found = each_in_threads(of_group, groups, rows=_SEARCHES_AT_A_TIME * _ROWS_OF_A_SEARCH)
    return {name: variable for group in found for name, variable in group.items()}


def _bin_variable(table: CountTable, options: BinningOptions) -> Searching[BinnedVariable]:
    rules = options.for_column(table.column)
    ordinary = yield from _ordinary_bins(table, rules)
    lookup = _complete_lookup(table, ordinary, rules)
    counts, woe, bin_iv, bin_notes = _described(table, lookup, rules)
    freedom = float(ordinary.freedom + _unsearched_cells(table, ordinary))
    chance = _chance_iv(table, counts, float(bin_iv.sum()), freedom)
    notes = [*ordinary.notes, *_unenforced_limit_notes(ordinary, lookup, counts, rules)]
    # An overridden column's notes become warnings, and routine pooling needs no warning.
    if ordinary.pooled > 1 and (table.column not in options.overrides or lookup.n_ordinary == 1):
        notes.insert(0, f"{ordinary.pooled:,} rare levels were pooled.")
    notes += [f"It {note.text}" for note in table.notes]
    return BinnedVariable(
        table, lookup, counts, woe, bin_iv, bin_notes, chance, freedom, tuple(notes)
    )


def with_bins(variable: BinnedVariable, lookup: Lookup, rules: BinRules) -> BinnedVariable:
    """The variable in other bins of the same cells."""
    if lookup == variable.lookup:
        return variable
    counts, woe, bin_iv, notes = _described(variable.count_table, lookup, rules)
    return replace(variable, lookup=lookup, counts=counts, woe=woe, bin_iv=bin_iv, bin_notes=notes)


def _described(
    table: CountTable, lookup: Lookup, rules: BinRules
) -> tuple[Counts, Floats, Floats, tuple[str, ...]]:
    """The counts, WOE, IV and note of each bin."""
    counts = counts_in(table, lookup)
    factors = shrinkage(counts.rows.sum(axis=1), rules.shrink_below)
    factors[: lookup.n_ordinary] = 1
    notes = tuple(map(_bin_note, counts.weights.tolist(), factors.tolist()))
    return counts, *woe_and_iv(counts, factors), notes


@dataclass(frozen=True)
class _OrdinaryBins:
    """A column's ranges or groups: all its bins but those of special codes and missing values."""

    cuts: tuple[float, ...] | None = None
    groups: Groups | None = None
    missing_group: int | None = None
    """The group of the missing value, if it was grouped like a level. It may have no other."""
    trend: str = "none"
    """The trend that the event rates are meant to follow."""
    freedom: float = 0.0
    """How freely the search could fit noise, in degrees of freedom."""
    pooled: int = 0
    notes: tuple[str, ...] = ()


def _ordinary_bins(table: CountTable, rules: Override) -> Searching[_OrdinaryBins]:
    if rules.groups is not None:
        return _given_groups(table, rules.groups, rules)
    if table.edges is not None:
        return (yield from _ranges(table, table.edges, rules))
    if not table.levels:
        return _OrdinaryBins(groups=())
    if rules.cuts is not None:
        raise RiskcutError(
            f"The override of {table.column!r} gives cuts, but the column holds levels such as "
            f"{listing(table.levels[:3])}. Give groups instead."
        )
    if METHODS[rules.method].cut_rule:
        bins = yield from _ordinary_bins(table, rules.model_copy(update={"method": "optimal"}))
        note = f"method={rules.method} needs numbers, so these levels are grouped optimally."
        return replace(bins, notes=(note, *bins.notes))
    if table.ordered and (rules.order or not rules.categorical):
        boundaries, bins = yield from _cut_in_order(table.ordinary, table, rules)
        return replace(bins, groups=tuple(table.levels[a:b] for a, b in pairwise(boundaries)))
    return (yield from _groups_by_rate(table, table.levels, rules))


def _ranges(table: CountTable, edges: Numbers, rules: Override) -> Searching[_OrdinaryBins]:
    if rules.cuts is not None:
        return _OrdinaryBins(cuts=rules.cuts, trend=rules.trend or "auto", freedom=len(rules.cuts))
    if METHODS[rules.method].cut_rule:
        ranges = range_of_cell(edges, table.required_edges)
        cells = table.ordinary.regroup(ranges, len(table.required_edges) + 1)
        boundaries, bins = yield from _cut_in_order(cells, table, rules)
        return replace(bins, cuts=tuple(table.required_edges[at - 1] for at in boundaries[1:-1]))
    boundaries, bins = yield from _cut_in_order(table.ordinary, table, rules)
    return replace(bins, cuts=tuple(edges.item(at - 1) for at in boundaries[1:-1]))


def _cut_in_order(
    cells: Counts, table: CountTable, rules: Override
) -> Searching[tuple[list[int], _OrdinaryBins]]:
    """Cut ordered cells. The caller turns the boundaries into the bins' cuts or groups."""
    trend = rules.trend or METHODS[rules.method].default_trend
    found_cuts = yield from cut_cells(cells, table, rules, trend)
    freedom = _search_freedom(found_cuts, len(cells))
    bins = _OrdinaryBins(trend=found_cuts.trend, freedom=freedom, notes=found_cuts.notes)
    return found_cuts.boundaries.tolist(), bins


def _groups_by_rate(
    table: CountTable, levels: tuple[Level, ...], rules: Override
) -> Searching[_OrdinaryBins]:
    with_missing = rules.missing_bin == "grouped" and bool(table.counts.rows[-1].any())
    cells = table.counts[np.r_[: len(levels), -1]] if with_missing else table.ordinary
    rare = rare_levels(cells, table, rules)
    ranks = ranks_by_rate(cells, rare)
    found_cuts = yield from cut_cells(
        cells.regroup(ranks, int(ranks.max()) + 1), table, rules, "none"
    )
    group_of_cell = found_cuts.boundaries[1:].searchsorted(ranks, side="right").tolist()
    groups: list[list[Level]] = [[] for _ in found_cuts.boundaries[1:]]
    for level, group in zip(levels, group_of_cell, strict=False):
        groups[group].append(level)
    notes = found_cuts.notes
    if rules.trend in ("descending", "peak", "valley"):
        notes += (f"trend={rules.trend} does not apply to levels that have no order.",)
    pooled = int(np.count_nonzero(rare))
    return _OrdinaryBins(
        groups=tuple(map(tuple, groups)),
        missing_group=group_of_cell[-1] if with_missing else None,
        # Ranked by their own rates, levels keep nearly all their noise however they are grouped.
        freedom=len(cells) - max(pooled, 1),
        pooled=pooled,
        notes=notes,
    )


def _given_groups(table: CountTable, given: GivenGroups, rules: Override) -> _OrdinaryBins:
    groups, missing_group, unlisted = match_groups(given, table)
    notes: tuple[str, ...] = ()
    if unlisted:
        groups = (*groups, unlisted)
        notes = (f"The given groups leave out {listing(unlisted)}, which form one more group.",)
    return _OrdinaryBins(
        groups=groups, missing_group=missing_group, freedom=len(groups) - 1, notes=notes
    )


def _complete_lookup(table: CountTable, ordinary: _OrdinaryBins, rules: BinRules) -> Lookup:
    """Build the look-up from the ordinary bins, the special codes and the missing value's bin."""
    lookup = Lookup(
        ordinary.cuts, ordinary.groups, table.special, ordinary.missing_group, table.reading
    )
    if ordinary.groups and ordinary.missing_group is not None:
        if ordinary.groups[ordinary.missing_group]:
            return lookup
        # Alone in its group, the missing value simply has its own bin.
        return _with_own_bin(replace(lookup, groups=tuple(filter(None, ordinary.groups))))
    if isinstance(rules.missing_bin, int):
        return replace(lookup, missing_bin=_chosen_bin(table.column, lookup, rules.missing_bin))
    if not table.counts.rows[-1].any():
        return lookup
    # Where "grouped" could not rank it among levels, it still counts towards max_bins.
    full = rules.missing_bin == "grouped" and lookup.n_ordinary >= rules.max_bins
    own = _with_own_bin(lookup)
    return _with_nearest_bin(table, own) if full or rules.missing_bin == "nearest" else own


def _with_own_bin(lookup: Lookup) -> Lookup:
    return replace(lookup, missing_bin=lookup.n_ordinary + len(lookup.special))


def _with_nearest_bin(table: CountTable, own: Lookup) -> Lookup:
    weights = table.counts.regroup(bin_of_cell(table, own), own.n_bins).weights
    occupied = np.flatnonzero(weights[: own.n_ordinary].any(axis=1))
    if not len(occupied):
        return own
    rates = shares(weights)[:, EVENT]
    nearest = occupied[first_highest(-np.abs(rates[occupied] - rates[-1]))]
    return replace(own, missing_bin=int(nearest))


def _chosen_bin(column: str, lookup: Lookup, number: int) -> int:
    if not -lookup.n_ordinary <= number < lookup.n_bins:
        raise RiskcutError(
            f"missing_bin={number} names no bin of {column!r}, whose bins are numbered from 0: "
            f"{listing(lookup.labels)}. Choose one of those, or 'nearest'."
        )
    return number if number >= 0 else lookup.n_ordinary + number


_P_VALUE = 0.01
# A minimum share leaves about this many distinct places to cut in each bin of that size.
_PLACES_PER_BIN = 3
# A monotone fit to m noisy values has about ln m steps. A peak or valley adds a second monotone
# run, and the choice of where to turn.
_TREND_FREEDOM = {"ascending": 1.2, "descending": 1.2, "peak": 3.0, "valley": 3.0}
_CUT_FREEDOM = 1.6


def _search_freedom(found_cuts: FoundCuts, n_cells: int) -> float:
    """Estimate the degrees of freedom of a search among cells not ordered by the target.

    A search fits noise better than fixed bins do, as if it had more degrees of freedom. Those grow
    with the logarithm of the places where it could cut; the constants are fitted to simulations.
    """
    n_bins = len(found_cuts.boundaries) - 1
    places = max(
        n_bins, min(n_cells, _PLACES_PER_BIN / (found_cuts.objective.min_bin_share or 1e-9))
    )
    by_cuts = max(n_bins - 1, 1) * (_CUT_FREEDOM + math.log(places / n_bins))
    by_trend = (
        _TREND_FREEDOM[found_cuts.trend] * math.log(places)
        if found_cuts.trend in _TREND_FREEDOM
        else math.inf
    )
    return min(n_cells - 1, by_cuts, max(by_trend, 1))


def _unsearched_cells(table: CountTable, ordinary: _OrdinaryBins) -> int:
    """Count the special and missing cells that hold rows and took no part in the search."""
    end = None if ordinary.missing_group is None else -1
    return sum(map(any, table.counts.rows[table.n_ordinary : end].tolist()))


def _chance_iv(table: CountTable, bins: Counts, iv: float, freedom: float) -> float:
    """Estimate the IV that a column of pure noise would exceed with probability `_P_VALUE`.

    On noise, the IV of fixed bins is close to chi-square x (1 / events + 1 / non-events), with a
    degree of freedom for each bin but one.
    """
    if freedom <= 0:
        return 0.0
    critical = chi_square_quantile(max(freedom, 1), _P_VALUE)
    iv_per_unit = sum(1 / rows for rows in table.effective_class_rows.tolist())
    # Nearly pure bins raise IV far more than chi-square, and would do so for noise too.
    statistic = pearson(effective_counts(bins.weights, table))
    return float(critical * max(iv_per_unit, iv / statistic if statistic > 1e-6 else 0))


def _bin_note(weights: list[float], shrinkage: float = 1.0) -> str:
    """Say why a bin's WOE is not the textbook figure, if it is not."""
    non_events, events = weights
    if not non_events and not events:
        return "empty"
    causes = {"no events": not events, "no non-events": not non_events, "few rows": shrinkage < 1}
    return ", ".join(cause for cause, holds in causes.items() if holds)


def _unenforced_limit_notes(
    ordinary: _OrdinaryBins, lookup: Lookup, counts: Counts, rules: Override
) -> list[str]:
    """Note what no search checked: given bins, or a missing value that joined a bin afterwards."""
    weights = counts.weights[: lookup.n_ordinary]
    if rules.is_exact:
        notes = _pure_or_empty_notes(weights, lookup.labels)
        return notes + _trend_notes(weights, ordinary.trend)
    joined = lookup.missing_bin
    if joined is None or joined >= lookup.n_ordinary or ordinary.missing_group is not None:
        return []
    share = float(weights[joined].sum() / counts.weights.sum())
    notes = []
    if (limit := rules.max_bin_share) is not None and share > limit + TIE:
        notes = [f"max_bin_share={limit} is not met: with the missing, a bin has {share:.1%}."]
    return notes + _trend_notes(weights, ordinary.trend)


def _pure_or_empty_notes(weights: Floats, labels: tuple[str, ...]) -> list[str]:
    causes = zip(labels, map(_bin_note, weights.tolist()), strict=False)
    return [
        f"The given bin {label} {'is' if cause == 'empty' else 'has'} {cause}."
        for label, cause in causes
        if cause
    ]


def _trend_notes(weights: Floats, trend: str) -> list[str]:
    rates = shares(weights[weights.any(axis=1)])[:, EVENT]
    steps = np.diff(rates)
    signs = np.sign(steps[np.abs(steps) > TIE]).tolist()
    follows, shape = {
        "none": (True, ""),
        "auto": (len(set(signs)) < 2, "monotone"),
        "ascending": (-1 not in signs, "ascending"),
        "descending": (1 not in signs, "descending"),
        "peak": (signs == sorted(signs, reverse=True), "a single peak"),
        "valley": (signs == sorted(signs), "a single valley"),
    }[trend]
    shown = ", ".join(f"{rate:.1%}" for rate in rates)
    return [] if follows else [f"The bins' event rates are not {shape}: {shown}."]
