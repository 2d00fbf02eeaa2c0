"""The record of fitted bins, their drift across samples and periods, and their tables."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from riskcut.data.target import Outcome
from riskcut.errors import Note
from riskcut.summaries import measures
from riskcut.summaries.arrays import TIE, Floats, Ints, Numbers
from riskcut.summaries.counts import EVENT, Counts, CountTable
from riskcut.summaries.definitions import Definitions
from riskcut.summaries.lookup import OTHER_LEVELS, Lookup
from riskcut.summaries.measures import chance_psi, highest_first, of_each, psi_terms, woe_and_iv
from riskcut.summaries.tables import by_group, count_columns, repeated, with_labels

_DRIFT_P_VALUE = 0.01
# For each run of steps in one direction, whether it rises.
_TRENDS: dict[tuple[bool, ...], str] = {
    (): "flat",
    (True,): "ascending",
    (False,): "descending",
    (True, False): "peak",
    (False, True): "valley",
}


@dataclass(frozen=True, eq=False)
class BinnedVariable:
    count_table: CountTable
    """The fine classes (cells) that were merged to make the bins."""
    lookup: Lookup
    counts: Counts
    """One row for each bin, in the order that `woe`, `bin_iv` and `bin_notes` also follow."""
    woe: Floats
    bin_iv: Floats
    bin_notes: tuple[str, ...]
    """Why a bin's WOE is not the textbook figure; empty where it is."""
    chance_iv: float
    """The IV that binning a column like this one would seldom pass if it were pure noise."""
    freedom: float
    """How freely that binning could fit noise, in degrees of freedom."""
    notes: tuple[str, ...] = ()
    """Limits that could not be met, and what else the modeller should know about these bins."""

    @property
    def name(self) -> str:
        return self.count_table.column

    @property
    def woe_with_unseen(self) -> Floats:
        """The WOE of each bin, followed by 0 for a value never seen in fitting."""
        return np.append(self.woe, 0)

    @cached_property
    def iv(self) -> float:
        return float(self.bin_iv.sum())

    @cached_property
    def woe_gap(self) -> float:
        """The gap between the bads' and the goods' mean WOE, in standard deviations."""
        sizes = measures.line_shares(self.counts)
        variance = float(sizes @ (self.woe - sizes @ self.woe) ** 2)
        return self.iv / variance**0.5 if variance > TIE**2 else 0.0

    @property
    def trend(self) -> str:
        """The course of the event rate over the ranges, or over groups that have an order."""
        if self.lookup.cuts is None and not self.count_table.ordered:
            return "by level"
        ordinary = self.counts.weights[: self.lookup.n_ordinary]
        return trend_of(np.diff(measures.shares(ordinary[ordinary.any(axis=1)])[:, EVENT]))

    @property
    def has_every_level(self) -> bool:
        """False if the rare levels of several bins were left out when it was saved."""
        return f"{OTHER_LEVELS} 1" not in (self.count_table.levels or ())


def trend_of(steps: Floats) -> str:
    """Name the course of a rate that takes these steps."""
    runs = tuple(rises for rises, _ in groupby((steps[np.abs(steps) > TIE] > 0).tolist()))
    return _TRENDS.get(runs, "irregular")


class Drift(NamedTuple):
    kind: str
    """Either sample or period."""
    group: str
    rows: int
    psi: float
    chance_psi: float
    """The PSI that a stable variable would exceed, in any of the groups, one time in a hundred."""


@dataclass(frozen=True, eq=False)
class BinnedTable:
    outcome: Outcome
    options: dict[str, Any]
    """The options that the user gave, as plain values."""
    labels: dict[str, str]
    set_aside: dict[str, str]
    """The reason for each candidate that could not be binned."""
    variables: dict[str, BinnedVariable]
    holdouts: dict[str, dict[str, Counts]] = field(default_factory=dict)
    """Counts by sample and variable, with a row for each cell and one for unseen values."""
    periods: dict[str, dict[str, Counts]] = field(default_factory=dict)
    """Counts by period and variable, holdout included, with a row for each bin and for unseen."""
    notes: tuple[Note, ...] = ()
    """What was skipped, merged, guessed or set aside in reading and binning the columns."""
    derived: Definitions | None = None
    """How the candidates that come from logs are computed."""

    @property
    def n_candidates(self) -> int:
        return len(self.variables) + len(self.set_aside)

    @cached_property
    def ranked(self) -> dict[str, BinnedVariable]:
        """The variables by name, highest IV first."""
        variables = list(self.variables.items())
        return dict(variables[i] for i in highest_first(self.ivs(self.variables)))

    @property
    def has_groups(self) -> bool:
        """Whether there are holdout samples or periods to compare with development."""
        return bool(self.holdouts or self.periods)

    def worst_drift(self, name: str) -> Drift:
        """A variable's highest PSI in any sample or period, preferring one beyond chance."""
        return max(drifts(self, name), key=lambda d: (d.psi > d.chance_psi, d.psi))

    def ivs(self, names: Iterable[str]) -> Floats:
        return np.array([self.variables[name].iv for name in names])

    def development_bins(self, name: str) -> Counts:
        """The development counts of each bin, followed by an empty row for unseen values."""
        counts = self.variables[name].counts
        return counts.regroup(np.arange(len(counts)), len(counts) + 1)

    def holdout_bins(self, sample: str, name: str) -> Counts:
        """A holdout sample's counts in each bin, followed by a row for unseen values."""
        table, lookup = self.variables[name].count_table, self.variables[name].lookup
        bins = np.append(bin_of_cell(table, lookup), lookup.n_bins)
        return self.holdouts[sample][name].regroup(bins, lookup.n_bins + 1)

    def only(self, names: Sequence[str]) -> Self:
        def pick(by_name: dict[str, Any]) -> dict[str, Any]:
            return {name: by_name[name] for name in names}

        return replace(
            self,
            set_aside={},
            notes=tuple(note for note in self.notes if note.variable in (None, *names)),
            variables=pick(self.variables),
            holdouts={sample: pick(counts) for sample, counts in self.holdouts.items()},
            periods={period: pick(counts) for period, counts in self.periods.items()},
        )


def cell_lookup(table: CountTable) -> Lookup:
    """A look-up with a bin for each cell."""
    return Lookup(
        cuts=None if table.edges is None else tuple(table.edges.tolist()),
        groups=None if table.levels is None else tuple((level,) for level in table.levels),
        special=table.special,
        missing_bin=len(table.counts) - 1,
        reading=table.reading,
    )


def bin_of_cell(table: CountTable, lookup: Lookup) -> Ints:
    """The bin of each of the table's cells; `n_bins` for a missing cell that has none."""
    bins = np.empty(len(table.counts), np.int64)
    if table.edges is not None:
        bins[: table.n_ordinary] = range_of_cell(table.edges, lookup.cuts or ())
    else:
        bin_of = lookup.bin_of_level
        bins[: table.n_ordinary] = [bin_of[level] for level in table.levels or ()]
    bins[table.n_ordinary : -1] = range(lookup.n_ordinary, lookup.n_ordinary + len(table.special))
    bins[-1] = lookup.bin_of_missing
    return bins


def counts_in(table: CountTable, lookup: Lookup) -> Counts:
    return table.counts.regroup(bin_of_cell(table, lookup), lookup.n_bins + 1)[:-1]


def range_of_cell(edges: Numbers, cuts: tuple[float, ...]) -> Ints:
    """The range that holds each ordinary cell, given cuts that are among the edges."""
    # Whole numbers too large for a float must be compared as they are.
    bounds = np.array([*map(math.ceil, cuts)] if edges.dtype.kind == "i" else cuts, edges.dtype)
    ranges = np.zeros(len(edges) + 1, np.int64)
    ranges[1:] = bounds.searchsorted(edges, side="right")
    return ranges


def drifts(binned: BinnedTable, name: str) -> list[Drift]:
    if not binned.has_groups:
        return []
    table, expected = binned.variables[name].count_table, binned.development_bins(name)
    counts = [binned.holdout_bins(sample, name) for sample in binned.holdouts]
    actual = Counts.stacked([*counts, *(period[name] for period in binned.periods.values())])
    rows = actual.rows.sum(axis=(1, 2))
    # Weights are taken to vary within a group as they do in development.
    efficiency = table.effective_rows / table.class_rows.sum()
    sizes = table.effective_rows, rows * efficiency
    chance = chance_psi(expected, sizes, _DRIFT_P_VALUE / len(rows))
    kinds = ["sample"] * len(binned.holdouts) + ["period"] * len(binned.periods)
    figures = rows.tolist(), psi_terms(expected, actual).sum(axis=1).tolist(), chance.tolist()
    return list(map(Drift, kinds, [*binned.holdouts, *binned.periods], *figures))


def bin_table(variable: BinnedVariable, weighted: bool) -> pl.DataFrame:
    return _bins_table([variable], weighted).drop("variable")


def _bins_table(variables: Sequence[BinnedVariable], weighted: bool) -> pl.DataFrame:
    counts, lengths = Counts.chained([v.counts for v in variables]), [len(v.woe) for v in variables]
    notes = [note or None for variable in variables for note in variable.bin_notes]
    return pl.DataFrame(
        {
            "variable": repeated("variable", [v.name for v in variables], lengths),
            "bin": [label for variable in variables for label in variable.lookup.labels],
            **count_columns(counts, weighted, lengths),
            "woe": np.concatenate([variable.woe for variable in variables]),
            "iv": np.concatenate([variable.bin_iv for variable in variables]),
            "gini_impurity": measures.gini_impurity(counts.weights),
            "note": pl.Series(notes, dtype=pl.String),
        },
        nan_to_null=True,
    )


def level_table(variable: BinnedVariable, weighted: bool) -> pl.DataFrame:
    """Each original level, or finest range, with the bin that it went to, numbered from 0."""
    table = variable.count_table
    used = np.flatnonzero(table.counts.rows.any(axis=1))
    bins = bin_of_cell(table, variable.lookup)[used]
    return pl.DataFrame(
        {
            "level": pl.Series(cell_lookup(table).labels).gather(used),
            **count_columns(table.counts[used], weighted),
            "bin_number": bins,
            "bin": pl.Series(variable.lookup.labels).gather(bins),
        }
    )


def bins_impurity(variable: BinnedVariable) -> float:
    return float(measures.weighted_impurity(variable.counts.weights))


def impurity_gain(variable: BinnedVariable) -> float:
    return float(measures.relative_gain(variable.counts.weights))


def ranking_table(binned: BinnedTable) -> pl.DataFrame:
    """The columns of the summary that say how strong each variable is."""
    variables = binned.ranked.values()
    columns = {
        "variable": list(binned.ranked),
        "iv": binned.ivs(binned.ranked),
        "chance_iv": [variable.chance_iv for variable in variables],
        "gain": of_each(measures.gain, [variable.counts.weights for variable in variables]),
    }
    return pl.DataFrame(columns)


def summary_table(binned: BinnedTable) -> pl.DataFrame:
    variables, ranking = binned.ranked.values(), ranking_table(binned)
    weights = [variable.counts.weights for variable in variables]
    missing = np.array([variable.count_table.counts.weights[-1] for variable in variables])
    columns = {
        "variable": ranking["variable"],
        "n_bins": [variable.lookup.n_bins for variable in variables],
        "trend": [variable.trend for variable in variables],
        **ranking.drop("variable").to_dict(),
        "gini_impurity": of_each(measures.weighted_impurity, weights),
        "relative_gain": of_each(measures.relative_gain, weights),
        "missing_share": missing.sum(axis=1) / of_each(lambda w: w.sum(axis=(1, 2)), weights),
        "note": pl.Series(["; ".join(v.notes) or None for v in variables], dtype=pl.String),
    }
    return with_labels(pl.DataFrame(columns), binned.labels)


def all_bins_table(binned: BinnedTable) -> pl.DataFrame:
    return _bins_table(list(binned.ranked.values()), binned.outcome.by_weight)


def all_levels_table(binned: BinnedTable) -> pl.DataFrame:
    """The levels of every categorical variable. With none, the table has columns but no rows."""
    weighted, variables = binned.outcome.by_weight, list(binned.ranked.values())
    tables = {v.name: level_table(v, weighted) for v in variables if v.lookup.cuts is None}
    return by_group("variable", tables or {"": level_table(variables[0], weighted).clear()})


def overrides_table(binned: BinnedTable) -> pl.DataFrame:
    rows = [
        (name, _settings(override), override.get("reason"))
        for name, override in binned.options.get("overrides", {}).items()
    ]
    schema = dict.fromkeys(("variable", "override", "reason"), pl.String)
    return pl.DataFrame(rows, schema, orient="row")


def _settings(override: dict[str, object]) -> str:
    return ", ".join(
        f"{option} = {json.dumps(value, ensure_ascii=False)}"
        for option, value in override.items()
        if option != "reason"
    )


_STABILITY_SCHEMA = {
    **dict.fromkeys(("variable", "kind", "group"), pl.String),
    "rows": pl.Int64,
    **dict.fromkeys(("psi", "chance_psi"), pl.Float64),
}


def stability_table(binned: BinnedTable) -> pl.DataFrame:
    rows = [(name, *drift) for name in binned.ranked for drift in drifts(binned, name)]
    return pl.DataFrame(rows, _STABILITY_SCHEMA, orient="row")


def holdout_table(binned: BinnedTable) -> pl.DataFrame:
    """The bins in each holdout sample. With no holdout, the table has columns but no rows."""
    weighted, variables = binned.outcome.by_weight, list(binned.ranked.values())

    if not binned.holdouts:
        first = variables[0]
        empty = _against_fitted([first], [binned.development_bins(first.name)], weighted)
        return by_group("sample", {"": empty}).clear()
    tables = {
        s: _against_fitted(variables, [binned.holdout_bins(s, v.name) for v in variables], weighted)
        for s in binned.holdouts
    }
    return by_group("sample", tables)


def woe_against_fitted(variable: BinnedVariable, counts: Counts, weighted: bool) -> pl.DataFrame:
    """Another sample's counts and WOE by bin, with a last row if it has unseen values."""
    return woe_against(variable.lookup, variable.woe_with_unseen, counts, weighted)


def woe_against(
    lookup: Lookup, before: Floats | None, counts: Counts, weighted: bool
) -> pl.DataFrame:
    """As `woe_against_fitted`, given any WOE in development of each bin and of unseen values."""
    return _woe_tables({"": lookup}, before, [counts], weighted).drop("variable")


def _against_fitted(
    variables: Sequence[BinnedVariable], samples: Sequence[Counts], weighted: bool
) -> pl.DataFrame:
    before = np.concatenate([variable.woe_with_unseen for variable in variables])
    return _woe_tables({v.name: v.lookup for v in variables}, before, samples, weighted)


def _woe_tables(
    lookups: Mapping[str, Lookup], before: Floats | None, samples: Sequence[Counts], weighted: bool
) -> pl.DataFrame:
    """The tables of `woe_against` for several variables' counts of the same rows."""
    counts, lengths = Counts.chained(samples), [len(sample) for sample in samples]
    has_rows = counts.rows.any(axis=1)
    known = has_rows & counts.weights.any(axis=0).all()
    woe, iv = np.where(known, np.hstack([woe_and_iv(sample) for sample in samples]), np.nan)
    columns = {
        "variable": repeated("variable", list(lookups), lengths),
        "bin": [label for lookup in lookups.values() for label in lookup.labels_with_unseen],
        **count_columns(counts, weighted, lengths),
        "woe": woe,
        **({} if before is None else {"development_woe": before}),
        "iv": iv,
    }
    is_bin = np.ones(len(counts), bool)
    is_bin[np.cumsum(lengths) - 1] = False
    return pl.DataFrame(columns, nan_to_null=True).filter(pl.Series(is_bin | has_rows))
