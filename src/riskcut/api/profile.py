"""Take a first look at a table, with no target."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from riskcut.api.fit_data import find_candidates, open_engine, special_words
from riskcut.api.results import Immutable
from riskcut.binning.variable import plan_column
from riskcut.data.datasets import Dataset
from riskcut.data.frames import open_dataset
from riskcut.data.samples import Sample
from riskcut.engine.counting import Totals, count_tables, run_columns
from riskcut.engine.duplicates import MAX_FINGERPRINTS, count_duplicates
from riskcut.engine.local import Engine
from riskcut.engine.profiling import MOST_SORTED, describe_aside, describe_counted, is_identifier
from riskcut.errors import RiskcutError, counted
from riskcut.options.base import takes
from riskcut.options.binning import BinningOptions
from riskcut.options.profile import ProfileOptions, as_binning
from riskcut.options.settings import gather
from riskcut.report.profile import caption, notes_of, profile_markup, text_tables
from riskcut.runtime import progress
from riskcut.saved.privacy import FEWEST_ROWS_NAMED, unquoted
from riskcut.summaries.counts import CountTable
from riskcut.summaries.histogram import ColumnPlan
from riskcut.summaries.profile import (
    ColumnProfile,
    Duplicates,
    TableProfile,
    columns_table,
    values_table,
)

_REPR_WIDTH, _REPR_COLUMNS, _REPR_NOTES = 100, 60, 20


class Profile(Immutable):
    """A first look at a table: what each column means and holds, and which rows repeat."""

    def __init__(self, record: TableProfile) -> None:
        self._record = record

    @property
    def record(self) -> TableProfile:
        """The plain data behind this result."""
        return self._record

    @property
    def columns(self) -> pl.DataFrame:
        """A row for each column: its meaning, missing share, percentiles and commonest values."""
        return columns_table(self._record)

    @property
    def values(self) -> pl.DataFrame:
        """A row for each common value, special code and suspected code, with its rows and share."""
        return values_table(self._record)

    @property
    def rows(self) -> int:
        """The number of rows."""
        return self._record.rows

    @property
    def duplicates(self) -> Duplicates:
        """The rows that repeat an earlier one, in `all_columns` and `apart_from_identifiers`."""
        return self._record.duplicates

    @property
    def notes(self) -> list[str]:
        """What needs a look: repeated rows, unreadable columns, suspected codes, merged levels."""
        return list(notes_of(self._record))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Profile) and self._record == other._record

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        record = self._record
        first = replace(record, columns=record.columns[:_REPR_COLUMNS])
        lines = [f"Profile of {caption(record)}", text_tables(first, _REPR_WIDTH)]
        if more := len(record.columns) - len(first.columns):
            lines.append(f"See .columns for {counted(more, 'more column')}.")
        notes = notes_of(record)
        lines += islice(notes, _REPR_NOTES)
        if more := len(list(notes)):
            lines.append(f"See .notes for {counted(more, 'more note')}.")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return profile_markup(self._record)


def shareable_columns(result: Profile) -> pl.DataFrame:
    """The table of columns for a file: without rare values, or cells that a reason quotes."""
    columns = tuple(
        replace(
            column,
            commonest=tuple(v for v in column.commonest if v.rows >= FEWEST_ROWS_NAMED),
            merged=tuple(v for v in column.merged if v.rows >= FEWEST_ROWS_NAMED),
            reason=column.reason and unquoted(column.reason),
        )
        for column in result.record.columns
    )
    return columns_table(replace(result.record, columns=columns))


@takes(ProfileOptions)
def profile(data: Any, **options: Any) -> Profile:
    """Describe each column as a fit would see it, and count duplicate rows. It needs no target."""
    given, reading = gather(ProfileOptions, options)
    checked, dataset = as_binning(given), open_dataset(data, reading)
    plans = _plans(dataset, checked)
    engine = open_engine(dataset, [*plans, *checked.roles], special_words(checked, list(plans)))
    dataset.require_readable(checked.roles)
    sample = Sample(weight=checked.weight)
    if not (rows := int(engine.summarise(sample, [], Totals.of).rows.sum())):
        raise RiskcutError(f"The data has no rows{' with a weight above 0' * bool(checked.roles)}.")
    columns = tuple(_describe(dataset, engine, sample, plans, rows))
    duplicates = _duplicates(dataset, engine, sample, columns, rows)
    notes = (*dataset.notes, *_duplicate_notes(duplicates))
    labels = {**dataset.labels, **checked.labels}
    return Profile(TableProfile(columns, rows, duplicates, labels, notes))


def _plans(dataset: Dataset, options: BinningOptions) -> dict[str, ColumnPlan]:
    dataset.require(options.categorical, "named in categorical")
    dataset.require(options.special if isinstance(options.special, dict) else (), "in special")
    dataset.require(options.overrides, "named in overrides")
    return {name: plan_column(name, options) for name in find_candidates(dataset, options, None)}


def _judge(
    dataset: Dataset, engine: Engine, sample: Sample, plans: Mapping[str, ColumnPlan]
) -> Iterator[tuple[str, CountTable | str]]:
    """Each column's count table, or the reason for which a fit sets it aside."""
    problems = dataset.problems
    for name, table in count_tables(engine, sample, np.ones(1), plans):
        as_text = isinstance(table, str) or table.edges is None
        unreadable = name in problems and as_text and not plans[name].categorical
        yield name, problems[name] if unreadable else table


def _describe(
    dataset: Dataset, engine: Engine, sample: Sample, plans: Mapping[str, ColumnPlan], rows: int
) -> list[ColumnProfile]:
    by_sorting = sample.weight is None and 0 < (engine.rows_in_memory or 0) <= MOST_SORTED
    # A pass over a file or on Spark shows its own bar.
    with progress(f"Profiling {len(plans):,} columns" if engine.rows_in_memory else None):
        verdicts = dict(_judge(dataset, engine, sample, plans))
        count_distinct = rows * sum(map(is_identifier, verdicts.values())) <= MAX_FINGERPRINTS
        work = {
            name: describe_aside(name, engine.schema[name], plans[name], verdict, count_distinct)
            if isinstance(verdict, str)
            else describe_counted(verdict, engine.schema[name], plans[name], by_sorting)
            for name, verdict in verdicts.items()
        }
        return [_with_unit(column, dataset) for _, column in run_columns(engine, sample, work)]


def _with_unit(column: ColumnProfile, dataset: Dataset) -> ColumnProfile:
    how = dataset.conversions.get(column.name)
    return replace(column, unit=how.unit) if how and how.unit else column


def _duplicates(
    dataset: Dataset, engine: Engine, sample: Sample, columns: tuple[ColumnProfile, ...], rows: int
) -> Duplicates:
    if rows > MAX_FINGERPRINTS:
        return Duplicates(None, None)
    identifiers = [column.name for column in columns if column.meaning == "identifier"]
    # Only a file is sure to give its rows in the same order each time.
    at_once = engine.columns_at_once if dataset.paths else None
    return count_duplicates(engine, sample, [c.name for c in columns], identifiers, at_once)


def _duplicate_notes(duplicates: Duplicates) -> Iterator[str]:
    whole, apart = duplicates
    if whole is None:
        yield f"Duplicate rows are not counted in a table of more than {MAX_FINGERPRINTS:,} rows."
    elif apart and apart > whole:
        yield f"Apart from identifiers, the table has {counted(apart, 'duplicate row')}."
