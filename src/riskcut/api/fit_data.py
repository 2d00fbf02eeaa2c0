"""What every fit starts with: the candidate columns, the sample, and an engine over them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from riskcut.api.holdouts import find_later, find_split, hold_out, periods_of, undated_notes
from riskcut.data.columns import is_text
from riskcut.data.conversion import Conversion
from riskcut.data.datasets import Dataset, Stream
from riskcut.data.on_spark import SparkDataset
from riskcut.data.samples import (
    DEVELOPMENT,
    HOLDOUT,
    OUT_OF_TIME,
    Grouping,
    MarkedSplit,
    Sample,
)
from riskcut.data.target import (
    Extent,
    Outcome,
    class_name,
    find_classes,
    find_good_and_bad,
    statuses,
    statuses_of,
)
from riskcut.data.text import UNKNOWN, Expected, Known
from riskcut.engine.counting import Totals, column_values, count_tables, target_extent
from riskcut.engine.groups import GroupJob
from riskcut.engine.local import Engine, MemoryEngine, StreamingEngine
from riskcut.engine.spark import spark_engine
from riskcut.errors import FILE_TOPIC, Note, RiskcutError, first_reasons, listing
from riskcut.options.binning import BinsOptions, ColumnOptions, HoldoutOptions, TargetOptions
from riskcut.runtime import progress
from riskcut.saved.privacy import FEWEST_ROWS_NAMED
from riskcut.summaries.counts import EVENT, NON_EVENT, CountTable
from riskcut.summaries.histogram import ColumnPlan
from riskcut.summaries.lookup import Level, Reading, level_key, spelling_key

_AS_IT_IS = Conversion()


@dataclass(frozen=True, eq=False)
class FitData:
    """The data of one fit: its engine, candidate columns, development sample and outcome."""

    engine: Engine
    candidates: Sequence[str]
    labels: dict[str, str]
    sample: Sample
    outcome: Outcome
    totals: Totals
    conversions: Mapping[str, Conversion]
    """How each column that came as text was read."""
    notes: tuple[Note, ...]
    periods: Grouping | None = None

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        target: str,
        options: TargetOptions,
        binary: bool = True,
        expected: Expected = UNKNOWN,
    ) -> Self:
        target = find_target(dataset, target)
        candidates = find_candidates(dataset, options, target)
        require_named(dataset, options)
        marker = options.marker if isinstance(options, HoldoutOptions) else None
        columns = [*candidates, target, *options.roles]
        expected = {**special_words(options, candidates), **expected}
        engine = open_engine(dataset, columns, expected, as_written=(target, marker))
        dataset.require_readable(options.roles)
        unlabelled = Sample(target, weight=options.weight)
        sample, outcome, totals = find_outcome(engine, unlabelled, options, binary)
        known = {**dataset.labels, **options.labels}
        labels = {name: known[name] for name in candidates if known.get(name)}
        on_file = (Note(FILE_TOPIC, None, note) for note in dataset.notes)
        notes = (*on_file, *dataset.derivation.notes, *_target_notes(options, sample))
        whole = cls(engine, candidates, labels, sample, outcome, totals, dataset.conversions, notes)
        if isinstance(options, BinsOptions) and options.has_groups:
            return whole._split(options, dataset.reading.date_order)
        return whole

    def _split(self, options: HoldoutOptions, date_order: str | None) -> Self:
        """Find the periods, and take the holdouts out of the development sample."""
        engine, notes, periods = self.engine, self.notes, None
        sample = replace(self.sample, split=find_split(engine, options))
        if options.period is not None:
            periods = periods_of(engine, options.period, options.every, date_order)
        if periods and options.out_of_time is not None:
            later = find_later(engine, periods, options.out_of_time, date_order)
            sample, notes = replace(sample, later=later), (*notes, *undated_notes(engine, periods))
        split = replace(self, sample=sample, periods=periods, notes=notes)
        if not sample.split and not sample.later:
            return split
        outcome, totals = hold_out(engine, sample, self.outcome)
        return replace(split, outcome=outcome, totals=totals)

    def count(
        self, plans: Mapping[str, ColumnPlan], set_aside: dict[str, str]
    ) -> Iterator[CountTable]:
        """Yield each usable column's count table, and put the others' reasons in `set_aside`."""
        plans = {name: self._with_reading(name, plan) for name, plan in plans.items()}
        found = count_tables(self.engine, self.sample, self.totals.squares, plans)
        # A pass over a file or on Spark shows its own bar.
        title = f"Binning {len(plans):,} columns" if self.engine.rows_in_memory else None
        with closing(found), progress(title, len(plans)) as advance:
            for name, table in found:
                is_numbers = isinstance(table, CountTable) and table.edges is not None
                problem = self.conversions.get(name, _AS_IT_IS).problem
                if problem and not is_numbers and not plans[name].categorical:
                    set_aside[name] = problem
                elif isinstance(table, str):
                    set_aside[name] = table
                else:
                    yield self._with_spread(table)
                advance(1)
        if len(set_aside) == len(self.candidates):
            raise nothing_usable(set_aside)

    def _with_spread(self, table: CountTable) -> CountTable:
        """Add what the counts do not show of a target of fractions."""
        if (extent := self.sample.extent) is None:
            return table
        shares = (self.totals.at_ends / self.totals.weights.sum()).round(10).tolist()
        ends = tuple(zip((extent.low, extent.high), shares, strict=True))
        return replace(table, dispersion=self.totals.dispersion, ends=ends)

    def _with_reading(self, name: str, plan: ColumnPlan) -> ColumnPlan:
        how = self.conversions.get(name, _AS_IT_IS)
        decimal = how.mark if how.kind in ("plain", "numbers") else None
        return replace(plan, reading=Reading(plan.reading.matching, how.unit, decimal))

    def of_development(self, names: Sequence[str], job: GroupJob) -> Any:
        """Summarise these columns with the job, over the development rows."""
        return self._by_group(self.sample, Grouping(label=DEVELOPMENT), names, job)[DEVELOPMENT]

    @property
    def held_out(self) -> list[Sample]:
        parts = {HOLDOUT: self.sample.split, OUT_OF_TIME: self.sample.later}
        return [replace(self.sample, part=part) for part, rule in parts.items() if rule is not None]

    def by_holdout(self, names: Sequence[str], job: GroupJob) -> dict[str, Any]:
        """Summarise these columns with the job, for each holdout sample."""
        split, samples = self.sample.split, {}
        if split is not None:
            marker = split.column if isinstance(split, MarkedSplit) and split.named else None
            held_out = replace(self.sample, part=HOLDOUT)
            samples = self._by_group(held_out, Grouping(marker, label=HOLDOUT), names, job)
        if self.sample.later is not None:
            later = replace(self.sample, part=OUT_OF_TIME)
            samples |= self._by_group(later, Grouping(label=OUT_OF_TIME), names, job)
        return samples

    def by_period(self, names: Sequence[str], job: GroupJob) -> dict[str, Any]:
        """Summarise these columns for each period, over development and holdout rows together."""
        if self.periods is None:
            return {}
        return self._by_group(
            replace(self.sample, split=None, later=None), self.periods, names, job
        )

    def _by_group(
        self, sample: Sample, by: Grouping, names: Sequence[str], job: GroupJob
    ) -> dict[str, Any]:
        return self.engine.summarise(sample, [*names, *by.columns], job(by)).in_order()


def for_fitting(dataset: Dataset, target: str, options: BinsOptions) -> Dataset:
    """Add the variables that a fit's options ask of its logs."""
    if dataset.derivation.definitions or not (options.logs or options.as_of):
        return dataset
    from riskcut.logs.deriving import derive_new

    find_target(dataset, target)
    # The levels are saved in the variables' names, so none may be a few people's.
    return derive_new(dataset, options, fewest_keys=FEWEST_ROWS_NAMED, reread=True)


def open_engine(
    dataset: Dataset,
    columns: Sequence[str],
    expected: Expected = UNKNOWN,
    as_written: Collection[str | None] = (),
) -> Engine:
    """Choose the engine that suits these columns' size and place, with their text read.

    Text that a fitted look-up will read, and that in `as_written`, stays text.
    """
    stay = {*as_written, *(name for name, known in expected.items() if known.kind)}
    names = [name for name in dict.fromkeys(columns) if name not in stay]
    if isinstance(dataset, SparkDataset):
        return spark_engine(dataset, names, expected)
    rows = dataset.read_text(dataset.load(columns, expected), names, expected)
    return StreamingEngine(rows) if isinstance(rows, Stream) else MemoryEngine(rows)


def require_named(dataset: Dataset, options: TargetOptions) -> None:
    dataset.require(options.categorical, "named in categorical")
    dataset.require(options.special if isinstance(options.special, dict) else (), "in special")


def special_words(options: TargetOptions, columns: Sequence[str]) -> Expected:
    """The special codes that are words, for each column that has any."""

    def words(column: str) -> frozenset[str]:
        codes = (code for _, own in options.code_sets(column) for code in own)
        return frozenset(code for code in map(level_key, codes) if isinstance(code, str))

    return {name: Known(found) for name in columns if (found := words(name))}


def _target_notes(options: TargetOptions, sample: Sample) -> Iterator[Note]:
    """Point out a listed status that no row has."""
    held = {spelling_key(value) for spellings in sample.classes for value in spellings}
    listed = (*statuses(options.event), *statuses(options.non_event))
    if absent := [value for value in listed if spelling_key(value) not in held]:
        text = f"No row's {sample.target!r} is {listing(absent)}. Check the spelling."
        yield Note("Target", None, text)


def nothing_usable(set_aside: Mapping[str, str]) -> RiskcutError:
    return RiskcutError(" ".join(["No column can be used.", *first_reasons(set_aside)]))


def find_target(dataset: Dataset, target: object) -> str:
    """Find the column of that name, or else the only one that differs in letter case or padding."""
    if not isinstance(target, str) and hasattr(target, "__len__"):
        raise RiskcutError("The target is the name of a column of the data, not its values.")
    name = str(target)
    if len(alike := names_alike(dataset, name)) == 1:
        return alike[0]
    dataset.require([name], "the target")
    return name


def names_alike(dataset: Dataset, name: str) -> list[str]:
    return [n for n in dataset.names if n.strip().casefold() == name.strip().casefold()]


def find_candidates(dataset: Dataset, options: ColumnOptions, target: str | None) -> list[str]:
    named = dataset.matching(options.columns or (), "named in columns")
    excluded = dataset.matching(options.exclude, "named in exclude")
    for name, role in options.roles.items():
        dataset.require([name], role)
        if name == target:
            raise RiskcutError(f"{target!r} cannot be both the target and {role}.")
    left_out = {target, *options.roles, *excluded}
    if options.columns is None and dataset.derivation.definitions:
        left_out.update(dataset.derivation.definitions.joins)
    named = dataset.names if options.columns is None else named
    if candidates := [name for name in named if name not in left_out]:
        return candidates
    raise RiskcutError("There is no column to work on, besides the target and those excluded.")


def find_outcome(
    engine: Engine, unlabelled: Sample, options: TargetOptions, binary: bool
) -> tuple[Sample, Outcome, Totals]:
    """Find the target's classes. Return the sample with them, its description, and its totals."""
    target, weight = str(unlabelled.target), unlabelled.weight
    is_named = options.event is not None or options.non_event is not None
    if binary and not is_named and (extent := find_fractions(engine, target)):
        return _fractional_outcome(engine, unlabelled.of_fractions(extent), extent)
    rows = column_values(engine, target, "target")
    if not any(rows.values()):
        raise RiskcutError("The data has no rows.")
    values = [value for value in rows if value is not None]
    others: tuple[Level, ...] = ()
    if binary:
        *both, others = find_good_and_bad(target, values, options.event, options.non_event)
    classes = tuple(both) if binary else find_classes(target, values)
    indeterminate = sum(rows[value] for value in others)
    sample = replace(unlabelled, classes=classes)
    labelled = np.array([sum(rows[value] for value in spellings) for spellings in classes])
    totals = Totals.unweighted(labelled)
    if weight is not None:
        totals = engine.summarise(sample, [], Totals.of)
    if not totals.squares.all():
        weightless = class_name(classes[totals.squares.argmin()])
        raise RiskcutError(
            f"The weight {weight!r} is 0 for the whole class {weightless!r} of {target!r}."
        )
    outcome = Outcome(
        target,
        statuses_of(classes[EVENT], options.event) if binary else None,
        tuple(totals.rows.tolist()),
        unlabelled=sum(rows.values()) - int(labelled.sum()) - indeterminate,
        weight=weight,
        weightless=int(labelled.sum() - totals.rows.sum()),
        non_event=statuses_of(classes[NON_EVENT], options.non_event) if binary else None,
        indeterminate=indeterminate,
    )
    return sample, outcome, totals


def find_fractions(engine: Engine, target: str, is_expected: bool = False) -> Extent | None:
    """Measure a target of fractions. Whole numbers and words are classes, unless `is_expected`."""
    dtype, found = engine.schema[target], Extent(has_words=True)
    may_be = dtype.is_float() or dtype.is_decimal() or is_text(dtype)
    if may_be or (is_expected and (dtype.is_integer() or dtype in (pl.Boolean, pl.Null))):
        found = engine.summarise(Sample(), [target], partial(target_extent, target))
    if not is_expected and (found.has_words or not found.not_whole):
        return None
    found.require_fractions(target)
    return found


def _fractional_outcome(
    engine: Engine, sample: Sample, extent: Extent
) -> tuple[Sample, Outcome, Totals]:
    target, totals = str(sample.target), engine.summarise(sample, [], Totals.of)
    if not totals.rows.all():
        cause = f"is {extent.low:.6g} in every row"
        if sample.weight is not None and extent.low < extent.high:
            cause = f"hardly varies among the rows whose weight {sample.weight!r} is above 0"
        raise RiskcutError(f"The target {target!r} {cause}, so there is nothing to predict.")
    outcome = Outcome(
        target,
        None,
        tuple(totals.rows.tolist()),
        unlabelled=extent.rows - extent.known,
        weight=sample.weight,
        weightless=extent.known - int(totals.rows.sum()),
        mean=round(totals.event_rate, 10),
    )
    return sample, outcome, totals
