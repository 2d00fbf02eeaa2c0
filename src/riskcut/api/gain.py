"""Rank variables by information gain."""

from typing import Any

import polars as pl

from riskcut.api.fit_data import FitData
from riskcut.binning.gain import column_gain, gain_table
from riskcut.binning.variable import special_bins
from riskcut.data.frames import open_dataset
from riskcut.data.target import Outcome
from riskcut.errors import Note, announce
from riskcut.options.base import takes
from riskcut.options.binning import GainOptions
from riskcut.options.settings import gather, named_target
from riskcut.summaries.histogram import ColumnPlan
from riskcut.summaries.lookup import Reading


@takes(GainOptions)
def information_gain(data: Any, target: str | None = None, **options: Any) -> pl.DataFrame:
    """Rank the columns by information gain, in bits, against a target with any number of classes.

    Numeric columns are first cut by MDLP. A missing value is a level.
    """
    return rank_by_gain(data, target, options)[0]


def rank_by_gain(
    data: Any, target: str | None, options: dict[str, Any]
) -> tuple[pl.DataFrame, Outcome]:
    checked, reading = gather(GainOptions, options)
    target = named_target(target, options)
    fit_data = FitData.of(open_dataset(data, reading), target, checked, binary=False)
    plans = {name: plan_gain(name, checked) for name in fit_data.candidates}
    set_aside: dict[str, str] = {}
    tables = list(fit_data.count(plans, set_aside))
    gains = {table.column: column_gain(table) for table in tables}
    notes = [*fit_data.notes, *(note for table in tables for note in table.notes)]
    # With no table of reasons to look in, every column that is set aside is named.
    notes += [Note("Set aside", name, f"is set aside: {why}.") for name, why in set_aside.items()]
    announce(notes)
    return gain_table(gains, fit_data.labels), fit_data.outcome


def plan_gain(column: str, options: GainOptions) -> ColumnPlan:
    categorical, special = column in options.categorical, special_bins(column, options)
    trusted = column in (options.columns or ())
    return ColumnPlan(
        options.max_cells, categorical, special, trusted=trusted, reading=Reading("caseless")
    )
