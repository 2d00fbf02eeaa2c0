"""Row-level output: as the kind of table that came in, as a file, or as Spark expressions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from riskcut.binning.record import BinnedVariable
from riskcut.data.datasets import Dataset, matching
from riskcut.data.files.outputs import Outputs
from riskcut.data.files.table import PathLike
from riskcut.data.files.writing import check_ending, write_table
from riskcut.data.frames import open_dataset
from riskcut.data.on_spark import SparkDataset
from riskcut.data.recoding import Recoder, Unseen, warn_of_unseen
from riskcut.engine.lookups import (
    Binner,
    BinRecoder,
    BinValues,
    ComponentRecoder,
    require_numbers,
    require_usable,
)
from riskcut.engine.rules import RuleRecoder
from riskcut.engine.scoring import ScoreRecoder
from riskcut.errors import RiskcutError, listing, suggestion, warn
from riskcut.export.dialects import SPARK
from riskcut.export.expressions import (
    RANKED,
    CardSql,
    Value,
    lookup_sql,
    lost_percent_sign,
    scale_check,
)
from riskcut.export.request import free_names
from riskcut.export.rules import rule_columns
from riskcut.options.binning import ColumnOptions
from riskcut.options.reading import ReadingOptions
from riskcut.runtime import progress
from riskcut.scorecard.record import Card
from riskcut.summaries.points import FLAGS


@dataclass(frozen=True)
class RowOutput:
    """Applies a recoder to a table, and returns the rows or writes them to a file."""

    recoder: Recoder
    passes: Callable[[str], bool]
    """Whether a column of the input is in the output, unchanged or recoded in its place."""
    verbatim: bool = True
    """Whether columns that only pass from file to file keep their spelling."""

    def deliver(
        self, data: Any, out: PathLike | None, reading: Mapping[str, Any], inputs: Sequence[Path]
    ) -> Any:
        """Return the rows; or, given `out`, write them there and return their number."""
        dataset = open_dataset(data, ReadingOptions.parse(reading), self.recoder.expected)
        if out is not None:
            with Outputs([*dataset.inputs, *inputs]) as outputs:
                return self.write(dataset, out, outputs)
        if isinstance(dataset, SparkDataset):
            return self._on_spark(dataset)
        unseen = Unseen()
        table = dataset.recode(self.recoder, self._passed(dataset), unseen)
        warn_of_unseen(unseen)
        return table

    def write(self, dataset: Dataset, out: PathLike, outputs: Outputs) -> int:
        check_ending(out)
        passed, unseen = self._passed(dataset), Unseen()
        heights: list[int] = []

        def batches() -> Iterator[pl.DataFrame]:
            for batch in self._batches(dataset, passed, unseen):
                heights.append(batch.height)
                yield batch
                advance(batch.height)

        with progress("Writing rows", dataset.rows) as advance:
            write_table(batches(), out, outputs)
        warn_of_unseen(unseen)
        return sum(heights)

    def _on_spark(self, dataset: SparkDataset) -> Any:
        passed, sql = self._passed(dataset), dataset.sql
        new = new_columns(self.recoder, dataset)
        if dataset.table.isStreaming:
            new = _unless_sign_is_lost(new, self.recoder, dataset)
        if not passed:  # Spark's rows have no order by which to match new columns to them.
            passed = dataset.names
            new = dict(zip(_free_names(list(new), passed), new.values(), strict=True))
        output = {name: sql[name] for name in passed} | new
        # Without a name, Spark would spell each expression out as one.
        named = [f"{expression} AS r{place}" for place, expression in enumerate(output.values())]
        rows = dataset.select(["*", *_shared(self.recoder, dataset)])
        for check in () if rows.isStreaming else _scale_checks(self.recoder, dataset):
            rows = rows.crossJoin(check).where("passed = 1").drop("passed")
        return rows.selectExpr(*named).toDF(*output)

    def _batches(
        self, dataset: Dataset, passed: list[str], unseen: Unseen
    ) -> Iterator[pl.DataFrame]:
        verbatim = set(passed) - set(self.recoder.inputs) if self.verbatim else set()
        return dataset.recode_batches(self.recoder, passed, unseen, verbatim)

    def _passed(self, dataset: Dataset) -> list[str]:
        dataset.require(self.recoder.inputs, "needed by the fit")
        return list(filter(self.passes, dataset.names))


@dataclass(frozen=True)
class AddedColumns(RowOutput):
    """Returns only the new columns. In a file, they follow the input's columns, left unchanged."""

    passes: Callable[[str], bool] = frozenset[str]().__contains__

    def _batches(
        self, dataset: Dataset, passed: list[str], unseen: Unseen
    ) -> Iterator[pl.DataFrame]:
        names: list[str] = []
        for old, new in dataset.batches_beside(self.recoder, unseen):
            names = names or _free_names(list(new), dataset.names)
            yield old.hstack(pl.DataFrame(dict(zip(names, new.values(), strict=True))))


def _free_names(wanted: list[str], taken: Sequence[str]) -> list[str]:
    names = free_names(wanted, taken)
    if renamed := {old: new for old, new in zip(wanted, names, strict=True) if old != new}:
        warn(
            f"The data already has {listing(renamed)}, so the new results are in "
            f"{listing(renamed.values())}."
        )
    return names


def row_as_dict(data: Any) -> Any:
    """One row of a pandas frame as the dict of one applicant. Other data is returned as it is."""
    is_row = getattr(data, "ndim", None) == 1 and hasattr(data, "to_dict")
    return data.to_dict() if is_row else data


def refuse_file_options(out: PathLike | None, reading: Mapping[str, Any]) -> None:
    """Refuse, for one applicant, the options that read or write a table."""
    if out is not None or reading:
        name = next(iter(reading), "out")
        raise RiskcutError(f"A dict is one applicant, so there is no option {name!r}.")


Coded = Literal["woe", "bin"]
Columns = str | Sequence[str] | None


def woe_codings(variables: Iterable[BinnedVariable]) -> dict[str, BinValues]:
    return {v.name: BinValues(Binner(v.name, v.lookup), v.woe) for v in variables}


def card_codings(card: Card, to: Coded) -> dict[str, BinValues]:
    """An imported card's WOE is that of its baseline. The labels of its bins need none."""
    return {
        v.name: BinValues(Binner(v.name, v.lookup), woe)
        for v in card.points.variables
        for woe in [card.woe(v.name)[:-1] if to == "woe" else np.zeros(v.lookup.n_bins)]
    }


def bin_recoder(woe: Mapping[str, BinValues], to: Coded, columns: Columns) -> BinRecoder:
    """Make the recoder for all these variables, or for those named in `columns`."""
    if to not in ("woe", "bin"):
        raise RiskcutError(f"to cannot be {to!r}: should be 'woe' or 'bin'.")
    if columns is None:
        return BinRecoder(woe, to)
    if not (named := ColumnOptions.parse({"columns": columns}).columns):
        raise RiskcutError("columns is empty. Name a variable to transform, or leave it out.")
    named = tuple(matching(named, list(woe)))
    for name in named:
        if name not in woe:
            raise RiskcutError(
                f"Cannot transform {name!r}: it is not one of this result's variables. "
                + suggestion(name, woe)
            )
    return BinRecoder({name: woe[name] for name in named}, to)


def new_columns(recoder: Recoder, columns: SparkDataset) -> dict[str, str]:
    """Return the Spark SQL for each column that the recoder would make."""
    if isinstance(recoder, BinRecoder):
        return {name: _coded(woe, recoder.to, columns) for name, woe in recoder.woe.items()}
    if isinstance(recoder, ScoreRecoder):
        return _scores(recoder, columns)
    if isinstance(recoder, ComponentRecoder):
        return _components(recoder, columns)
    if isinstance(recoder, RuleRecoder):
        for binner in recoder.binners:
            require_usable(binner.name, columns.schema[binner.name])
        return rule_columns(SPARK, recoder.rules, columns.sql)
    return {}


def _coded(woe: BinValues, to: str, columns: SparkDataset) -> str:
    name, lookup = woe.binner.name, woe.binner.lookup
    require_usable(name, columns.schema[name])
    values: Sequence[Value] = (
        [*woe.values.tolist(), 0.0] if to == "woe" else lookup.labels_with_unseen
    )
    return lookup_sql(SPARK, name, lookup, values, columns.sql[name], checks_scale=False)


def _scores(recoder: ScoreRecoder, columns: SparkDataset) -> dict[str, str]:
    for name in recoder.inputs:
        require_usable(name, columns.schema[name])
    asked = recoder.reasons, recoder.points, recoder.flags
    expressions = _card(recoder, columns).results(*asked, ranked=RANKED)
    names = recoder.scorer.column_names(*asked)
    return dict(zip(names, expressions, strict=True))


def _shared(recoder: Recoder, columns: SparkDataset) -> list[str]:
    """Return the named SQL for what several new columns read, which is worked out once."""
    if isinstance(recoder, ScoreRecoder) and recoder.reasons:
        return [f"{_card(recoder, columns).ranked()} AS {RANKED}"]
    return []


def _scale_checks(recoder: Recoder, columns: SparkDataset) -> Iterator[Any]:
    """For each column of percentages, yield a lazy row that fails if they are bare numbers."""
    for binner in _binners(recoder):
        if check := scale_check(SPARK, binner.name, binner.lookup, columns.sql[binner.name]):
            votes, verdict = check
            yield columns.select([votes]).selectExpr(f"{verdict} AS passed")


def _unless_sign_is_lost(
    new: dict[str, str], recoder: Recoder, columns: SparkDataset
) -> dict[str, str]:
    """Make a row's results null, but for its flags, if it holds a percentage as a bare number.

    A stream cannot check a whole column, and an error would stop it at that row on every restart.
    """
    tests = (
        lost_percent_sign(SPARK, b.name, b.lookup, columns.sql[b.name]) for b in _binners(recoder)
    )
    if not (is_lost := " OR ".join(filter(None, tests))):
        return new
    flags = FLAGS if isinstance(recoder, ScoreRecoder) else None
    return {n: sql if n == flags else f"IF({is_lost}, NULL, {sql})" for n, sql in new.items()}


def _binners(recoder: Recoder | None) -> Sequence[Binner]:
    if isinstance(recoder, BinRecoder):
        return [woe.binner for woe in recoder.woe.values()]
    if isinstance(recoder, ScoreRecoder):
        return recoder.scorer.binners
    if isinstance(recoder, RuleRecoder):
        return recoder.binners
    return _binners(recoder.coding) if isinstance(recoder, ComponentRecoder) else ()


def _card(recoder: ScoreRecoder, columns: SparkDataset) -> CardSql:
    inputs = [columns.sql[name] for name in recoder.inputs]
    return CardSql(SPARK, recoder.scorer.points, inputs, checks_scale=False)


def _components(recoder: ComponentRecoder, columns: SparkDataset) -> dict[str, str]:
    inputs = new_columns(recoder.coding, columns) if recoder.coding else _raw(recoder, columns)
    scale, number = recoder.scale, SPARK.float_literal
    terms: dict[str, list[str]] = {name: [] for name in recoder.outputs}
    for index, name in enumerate(recoder.inputs):
        slope = recoder.scoring[index] / scale.deviations[index]
        term = f"({inputs[name]} - ({number(scale.means[index])})) * ({number(slope)})"
        if not scale.listwise:  # a missing value counts as the mean
            term = f"COALESCE({term}, 0)"
        terms[recoder.outputs[recoder.labels[index]]].append(term)
    return {name: _sum(own) for name, own in terms.items()}


def _raw(recoder: ComponentRecoder, columns: SparkDataset) -> Mapping[str, str]:
    """Return SQL for each input as a finite number or null. In Spark, NaN is above infinity."""
    endless, finite = str(SPARK.infinity).format(sign=""), {}
    for name in recoder.inputs:
        require_numbers(name, columns.schema[name])
        number = SPARK.as_float.format(x=columns.sql[name])
        finite[name] = f"IF(ABS({number}) < {endless}, {number}, NULL)"
    return finite


def _sum(terms: Sequence[str]) -> str:
    """Add the terms by halves, since a long chain overflows the stack of Spark's planner."""
    half = len(terms) // 2
    return f"({_sum(terms[:half])} + {_sum(terms[half:])})" if half else terms[0]
