"""Row-level output: as the kind of table that came in, or as a file."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from riskcut.api.spark_rows import new_columns, selected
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
)
from riskcut.errors import RiskcutError, listing, suggestion, warn
from riskcut.export.request import free_names
from riskcut.options.binning import ColumnOptions
from riskcut.options.reading import ReadingOptions
from riskcut.runtime import progress
from riskcut.scorecard.record import Card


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
        passed, new = self._passed(dataset), new_columns(self.recoder, dataset)
        if not passed:  # Spark's rows have no order by which to match new columns to them.
            passed = dataset.names
            new = dict(zip(_free_names(list(new), passed), new.values(), strict=True))
        return selected(self.recoder, dataset, {name: dataset.sql[name] for name in passed} | new)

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
