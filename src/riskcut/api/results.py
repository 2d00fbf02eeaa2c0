"""What the public results share: saving and reporting."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import polars as pl

from riskcut.api.logs import Logs, definitions_in, for_applying, is_given
from riskcut.api.rows import RowOutput
from riskcut.data.files.outputs import Outputs
from riskcut.data.files.table import PathLike
from riskcut.data.frames import open_dataset
from riskcut.data.origin import Origin
from riskcut.errors import RiskcutError
from riskcut.options.reading import ReadingOptions
from riskcut.report.content import Summary
from riskcut.report.life import imported_summary
from riskcut.report.page import write_page, write_summary_page
from riskcut.report.preface import opened_with, read_preface
from riskcut.saved.abridging import with_fewer_cells, with_fewer_correlations
from riskcut.saved.files import save_record
from riskcut.saved.privacy import for_reporting, for_saving
from riskcut.saved.schema import to_plain
from riskcut.scorecard.any_record import Record, notes_in, wording_in
from riskcut.scorecard.backtests import worst_light
from riskcut.scorecard.record import Card
from riskcut.summaries.definitions import Definitions

Fitted = TypeVar("Fitted", bound=Record)

Counted = TypeVar("Counted")
Shared = TypeVar("Shared", bound="Result[Any]")


class Immutable:
    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"A {type(self).__name__} cannot be changed. Fit again instead.")
        super().__setattr__(name, value)


class Result(Immutable, Generic[Fitted]):
    def __init__(
        self, record: Fitted, inputs: Sequence[Path] = (), origin: Origin | None = None
    ) -> None:
        self._record = record
        self._origin = origin or Origin()
        self._inputs = tuple(path.resolve() for path in inputs)

    @property
    def record(self) -> Fitted:
        """The plain data behind this result."""
        return self._record

    @property
    def notes(self) -> list[str]:
        """What was skipped, merged, guessed or set aside, with the option that overrules it."""
        return [wording_in(self._record).sentence(str(note)) for note in notes_in(self._record)]

    def _worded(self, table: pl.DataFrame) -> pl.DataFrame:
        return wording_in(self._record).table(table)

    @cached_property
    def _written(self) -> Record:
        """The record with the cells that its files hold."""
        return self._record if self._origin.loaded else with_fewer_cells(self._record)

    @cached_property
    def _reported(self) -> Record:
        return for_reporting(self._written)

    def __eq__(self, other: object) -> bool:
        """Results are equal if they would be saved alike."""
        return isinstance(other, type(self)) and (
            self._record is other._record or to_plain(self._record) == to_plain(other._record)
        )

    def __hash__(self) -> int:
        return hash(type(self))

    def save(self, path: PathLike) -> None:
        """Write readable JSON, with the options and no rows, for `riskcut.load` to open."""
        with Outputs(self._inputs) as outputs:
            stage_saved(self, path, outputs)

    def report(self, path: PathLike, preface: PathLike | None = None) -> None:
        """Write a page (.html), in which bins and picks can be edited, or a workbook (.xlsx).

        `preface` is a Markdown file of your own, which opens the report.
        """
        _report(self, path, preface)

    @property
    def _derived(self) -> Definitions | None:
        return definitions_in(self._record)

    def _deliver(
        self,
        output: RowOutput,
        data: Any,
        logs: Logs,
        out: PathLike | None,
        reading: Mapping[str, Any],
    ) -> Any:
        """Apply the result to rows, with the variables that it needs from any logs."""
        if self._derived or is_given(logs):
            data = open_dataset(data, ReadingOptions.parse(reading), output.recoder.expected)
            data = for_applying(data, self._derived, output.recoder.inputs, logs)
        return output.deliver(data, out, reading, self._inputs)


class Summarised(Immutable, Generic[Counted]):
    """A result whose report has tables and charts, and nothing to edit."""

    def __init__(
        self, record: Counted, inputs: Sequence[Path] = (), file: str | None = None
    ) -> None:
        self._record, self._file = record, file
        self._inputs = tuple(path.resolve() for path in inputs)

    @property
    def record(self) -> Counted:
        """The plain data behind this result."""
        return self._record

    def report(self, path: PathLike, preface: PathLike | None = None) -> None:
        """Write a page (.html) or a workbook (.xlsx), opened by any Markdown file in `preface`."""
        _report(self, path, preface)

    def _summary(self) -> Summary:
        raise NotImplementedError


class Review(Summarised[Counted]):
    """What a validation, monitoring and a comparison share: tests with lights."""

    @property
    def tests(self) -> pl.DataFrame:
        raise NotImplementedError

    @property
    def light(self) -> str:
        """The worst light of the tests: green, amber or red."""
        return worst_light(self.tests)

    def _with_light(self, title: str) -> str:
        return f"{title}: {self}. The worst light is {self.light}."


Reported = Result[Any] | Summarised[Any]


def _report(result: Reported, path: PathLike, preface: PathLike | None) -> None:
    with Outputs([*result._inputs, *([Path(preface)] if preface else ())]) as outputs:
        stage_report(result, path, outputs, preface)


def inputs_of(result: Reported) -> tuple[Path, ...]:
    """The files that a result came from, which it never writes over."""
    return result._inputs


def origin_in(result: Result[Any]) -> Origin:
    return result._origin


def shareable(result: Shared) -> Shared:
    """The result as its report shows it, for tables that are written beside that."""
    return type(result)(result._reported, result._inputs, result._origin)


def stage_saved(result: Result[Any], path: PathLike, outputs: Outputs) -> None:
    """Do what `save` does, as one of several outputs that must appear together."""
    record = result._written if result._origin.loaded else with_fewer_correlations(result._written)
    save_record(for_saving(record), result._origin, path, outputs)


def stage_report(
    result: Reported, path: PathLike, outputs: Outputs, preface: PathLike | None = None
) -> None:
    """Do what `report` does, as one of several outputs that must appear together."""
    ending, words = Path(path).suffix.lower(), read_preface(Path(preface)) if preface else ""
    if ending not in (".html", ".htm", ".xlsx"):
        raise RiskcutError(f"Cannot write a report to {path}. End its name in .html or .xlsx.")
    write_fit, write_summary = write_page, write_summary_page
    if ending == ".xlsx":
        from riskcut.report import workbook

        write_fit, write_summary = workbook.write_workbook, workbook.write_summary_workbook
    if isinstance(result, Summarised):
        write_summary(opened_with(result._summary(), words), outputs.stage(path))
    elif isinstance(result._record, Card) and result._record.fit is None:
        summary = imported_summary(result._record, result._origin)
        write_summary(opened_with(summary, words), outputs.stage(path))
    else:
        write_fit(result._reported, result._origin, outputs.stage(path), words)
