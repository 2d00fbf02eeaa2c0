"""Fit bins, and the results that hold them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import polars as pl

from riskcut.api.fit_data import FitData, for_fitting
from riskcut.api.logs import Logs
from riskcut.api.results import Immutable, Result, WoeExports
from riskcut.api.rows import Coded, Columns, RowOutput, bin_recoder, woe_codings
from riskcut.binning.record import (
    BinnedTable,
    BinnedVariable,
    all_bins_table,
    all_levels_table,
    bin_table,
    bins_impurity,
    cell_lookup,
    holdout_table,
    impurity_gain,
    level_table,
    overrides_table,
    stability_table,
    summary_table,
)
from riskcut.binning.variable import bin_variables, plan_column
from riskcut.data.datasets import Dataset, origin_of
from riskcut.data.files.table import PathLike
from riskcut.data.frames import open_dataset
from riskcut.data.meaning import set_aside_note, weight_note
from riskcut.data.samples import Grouping
from riskcut.data.target import Outcome
from riskcut.data.text import Expected, Known
from riskcut.engine.groups import CountBins
from riskcut.engine.lookups import Binner, BinValues
from riskcut.errors import Note, RiskcutError, announce, suggestion
from riskcut.options.base import takes
from riskcut.options.binning import BinsOptions
from riskcut.options.screening import ScreeningOptions
from riskcut.options.settings import gather, named_target
from riskcut.report.charts import bins_of
from riskcut.report.markup import notebook_markup
from riskcut.runtime import in_groups
from riskcut.summaries.histogram import ColumnPlan
from riskcut.summaries.lookup import OTHER_LEVELS, Level, level_key


class VariableBins(Immutable):
    """The bins of one variable."""

    def __init__(self, binned: BinnedTable, name: str) -> None:
        self._binned = binned
        self._variable = binned.variables[name]
        self._wording = binned.outcome.wording

    @property
    def name(self) -> str:
        """The column's name."""
        return self._variable.name

    @property
    def table(self) -> pl.DataFrame:
        """A row for each bin: its counts, event rate, WOE and share of the IV."""
        return self._wording.table(bin_table(self._variable, self._wording.by_weight))

    @property
    def levels(self) -> pl.DataFrame:
        """A row for each original level, or finest range, with the bin that it went to."""
        return self._wording.table(level_table(self._variable, self._wording.by_weight))

    @property
    def cuts(self) -> list[float] | None:
        """The cuts between the ranges `[low, high)`; None for a categorical column."""
        cuts = self._variable.lookup.cuts
        return None if cuts is None else list(cuts)

    @property
    def groups(self) -> list[list[Level | None]] | None:
        """The levels in each bin, with None for the missing value; None for a numeric column."""
        lookup = self._variable.lookup
        if lookup.groups is None:
            return None
        return [
            [*group, None] if index == lookup.missing_bin else [*group]
            for index, group in enumerate(lookup.groups)
        ]

    @property
    def iv(self) -> float:
        """The information value."""
        return self._variable.iv

    @property
    def chance_iv(self) -> float:
        """The IV that such a column would seldom pass if it were pure noise."""
        return self._variable.chance_iv

    @property
    def gini_impurity(self) -> float:
        """The impurity of the bins, weighted by their size."""
        return bins_impurity(self._variable)

    @property
    def relative_gain(self) -> float:
        """The share of the target's Gini impurity that the bins remove."""
        return impurity_gain(self._variable)

    @property
    def notes(self) -> list[str]:
        """Limits that could not be met, and what else to know about these bins."""
        return list(map(self._wording.sentence, self._variable.notes))

    def plot(self) -> Any:
        """A Plotly figure of the bins' sizes, event rates and WOE, with any holdout's."""
        from riskcut.report.figures import figure_of

        return figure_of(self._caption, [bins_of(self._binned, self.name)])

    @property
    def _caption(self) -> str:
        return f"Bins of {self.name!r}, IV {self.iv:.4f}"

    def __repr__(self) -> str:
        return f"{self._caption}\n{self.table}"

    def _repr_html_(self) -> str:
        return notebook_markup(self._caption, self.table)


class NotBinnedError(RiskcutError, KeyError):
    """The column that was asked for has no bins. It is also a KeyError, as a mapping needs."""

    __str__ = RiskcutError.__str__


class Bins(Result[BinnedTable], WoeExports, Mapping[str, VariableBins]):
    """A mapping of each binned column's name to its `VariableBins`."""

    def __getitem__(self, name: str | int) -> VariableBins:
        binned, name = self._record, str(name)
        if name in binned.set_aside:
            raise NotBinnedError(f"{name!r} was set aside: {binned.set_aside[name]}.")
        if name not in binned.variables:
            raise NotBinnedError(f"{name!r} was not binned. {suggestion(name, binned.variables)}")
        return VariableBins(binned, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._record.variables)

    def __len__(self) -> int:
        return len(self._record.variables)

    def __contains__(self, name: object) -> bool:
        return str(name) in self._record.variables

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each variable, highest IV first."""
        return self._worded(summary_table(self._record))

    @property
    def table(self) -> pl.DataFrame:
        """The bin tables of all variables, one under another."""
        return self._worded(all_bins_table(self._record))

    @property
    def levels(self) -> pl.DataFrame:
        """The level-by-level tables of the categorical variables, one under another."""
        return self._worded(all_levels_table(self._record))

    @property
    def holdout(self) -> pl.DataFrame:
        """Each bin's counts and WOE in each holdout sample, beside its WOE in development."""
        return self._worded(holdout_table(self._record))

    @property
    def stability(self) -> pl.DataFrame:
        """Each variable's PSI from development to each holdout sample and each period."""
        return stability_table(self._record)

    @property
    def overrides(self) -> pl.DataFrame:
        """A row for each column that the user overrode, with the reason."""
        return overrides_table(self._record)

    @property
    def set_aside(self) -> dict[str, str]:
        """The reason for each column that could not be binned."""
        return dict(self._record.set_aside)

    @property
    def outcome(self) -> Outcome:
        """The target, the event, and the rows that were used and left out."""
        return self._record.outcome

    @property
    def options(self) -> dict[str, Any]:
        """The options that were given, ready for another fit."""
        given = self._record.options
        return {name: deepcopy(given[name]) for name in BinsOptions.model_fields if name in given}

    def transform(
        self,
        data: Any,
        to: Coded = "woe",
        *,
        columns: Columns = None,
        logs: Logs = None,
        out: PathLike | None = None,
        **reading: Any,
    ) -> Any:
        """Replace each binned column by its WOE, or its bin's label, and keep the other columns.

        Given `columns`, only those are replaced, and the data needs no others. The result is the
        kind of table that came in. Given `out`, the rows go to that file instead, and their number
        is returned. Variables from logs are computed from the events in `logs`, and are added.
        """
        output = RowOutput(bin_recoder(self._woe, to, columns), passes=lambda _: True)
        return self._deliver(output, data, logs, out, reading)

    @property
    def _exported(self) -> list[BinnedVariable]:
        return list(self._record.variables.values())

    @cached_property
    def _woe(self) -> dict[str, BinValues]:
        return woe_codings(self._record.variables.values())

    def __repr__(self) -> str:
        aside = "".join(f"\nSet aside: {name!r}, {why}" for name, why in self.set_aside.items())
        return f"Bins of {len(self):,} variables; {self.outcome}\n{self.summary}{aside}"

    def _repr_html_(self) -> str:
        aside = f"; {len(self.set_aside):,} set aside" * bool(self.set_aside)
        caption = f"Bins of {len(self):,} variables{aside}; {self.outcome}"
        return notebook_markup(caption, self.summary)


@takes(BinsOptions)
def fit_bins(data: Any, target: str | None = None, **options: Any) -> Bins:
    """Bin every column against a good/bad target, or one of fractions from 0 to 1."""
    checked, reading = gather(BinsOptions, options)
    target = named_target(target, options)
    dataset = for_fitting(open_dataset(data, reading), target, checked)
    _, binned = bin_dataset(dataset, target, checked, checked.columns or (), BinningStages())
    if binned.notes:
        announce(binned.notes)
    return Bins(binned, dataset.inputs, origin_of(dataset, reading))


class BinningStages:
    """The costly stages of binning a table, each done afresh."""

    def read(
        self, dataset: Dataset, target: str, options: BinsOptions, expected: Expected
    ) -> FitData:
        return FitData.of(dataset, target, options, expected=expected)

    def bin(
        self, fit_data: FitData, plans: Mapping[str, ColumnPlan], options: BinsOptions
    ) -> tuple[dict[str, BinnedVariable], dict[str, str]]:
        """Return each usable column's bins, and the others' reasons."""
        set_aside: dict[str, str] = {}
        return bin_variables(fit_data.count(plans, set_aside), options), set_aside

    def with_samples(self, fit_data: FitData, binned: BinnedTable) -> BinnedTable:
        """Add the counts of periods by bin, and of holdouts by cell, so they can follow an edit."""
        names = list(binned.variables)
        size = fit_data.engine.columns_at_once or len(names)
        # The last columns to be binned go first, since a large file may still hold them in memory.
        parts = [
            _count_samples(fit_data, [binned.variables[name] for name in group])
            for group in reversed([*in_groups(names, size)])
        ]
        holdouts, periods = (
            {label: {n: c for part in kind for n, c in part[label].items()} for label in kind[0]}
            for kind in zip(*reversed(parts), strict=True)
        )
        return replace(binned, holdouts=holdouts, periods=periods)


def bin_dataset(
    dataset: Dataset,
    target: str,
    options: BinsOptions,
    trusted: Collection[str],
    stages: BinningStages,
) -> tuple[FitData, BinnedTable]:
    """Bin the candidates. Those in `trusted` are binned even if they look like identifiers."""
    dataset.require(options.overrides, "named in overrides")
    fit_data = stages.read(dataset, target, options, given_words(options))
    plans = {name: plan_column(name, options) for name in fit_data.candidates}
    derived = dataset.derivation.definitions
    trusted = [*trusted, *(derived.variables if derived else ())]
    plans |= {name: replace(plans[name], trusted=True) for name in trusted if name in plans}
    variables, set_aside = stages.bin(fit_data, plans, options)
    given = {k: v for k, v in options.given().items() if k in ScreeningOptions.model_fields}
    binned = BinnedTable(fit_data.outcome, given, fit_data.labels, set_aside, variables)
    notes = (*fit_data.notes, *_notes(binned, options))
    return fit_data, stages.with_samples(fit_data, replace(binned, notes=notes, derived=derived))


def given_words(options: BinsOptions) -> Expected:
    """A column whose given order or groups name words, such as "2 years", stays text."""
    expected = {}
    for name, override in options.overrides.items():
        levels = chain(override.order or (), *(override.groups or ()))
        words = {v for v in levels if v is not None and isinstance(level_key(v), str)}
        if words - {OTHER_LEVELS}:
            codes = (code for _, own in options.code_sets(name) for code in own)
            expected[name] = Known(frozenset(c for c in codes if isinstance(c, str)), "levels")
    return expected


def _notes(binned: BinnedTable, options: BinsOptions) -> Iterator[Note]:
    for name, reason in binned.set_aside.items():
        if name in options.overrides:
            yield Note("Override", name, f"is set aside, so its override is not used: {reason}.")
        elif note := set_aside_note(name, reason):
            yield note
    for name, variable in binned.variables.items():
        yield from variable.count_table.notes
        if options.weight is None and (note := weight_note(variable.count_table)):
            yield note
        if name in options.overrides:
            of_binning = variable.notes[: len(variable.notes) - len(variable.count_table.notes)]
            yield from (Note("Override", name, f"has an override: {text}") for text in of_binning)


def _count_samples(
    fit_data: FitData, variables: Sequence[BinnedVariable]
) -> tuple[dict[str, Any], dict[str, Any]]:
    names = [variable.name for variable in variables]

    def on_cells(grouping: Grouping) -> CountBins:
        return CountBins([Binner(v.name, cell_lookup(v.count_table)) for v in variables], grouping)

    def on_bins(grouping: Grouping) -> CountBins:
        return CountBins([Binner(v.name, v.lookup) for v in variables], grouping)

    return fit_data.by_holdout(names, on_cells), fit_data.by_period(names, on_bins)
