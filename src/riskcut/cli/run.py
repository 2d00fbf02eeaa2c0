"""Open a command's data, and write its output folder.

This file needs Polars, so a command imports it only when it runs, which keeps `--help` quick.
"""

import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from riskcut.api.folders import PAGE, ResultFolder
from riskcut.api.results import Review, inputs_of, stage_report
from riskcut.cli.display import say
from riskcut.cli.flags import check_excel
from riskcut.data.datasets import Dataset
from riskcut.data.frames import open_dataset
from riskcut.data.target import Outcome
from riskcut.data.text import UNKNOWN, Expected
from riskcut.errors import RiskcutError, listing
from riskcut.options.base import Options
from riskcut.options.settings import gather
from riskcut.scorecard.backtests import LIGHTS

_PSI = re.compile(r"\d*\.?\d+")
# Bad input exits with 2.
_FAILED = 1


def open_data(
    data: Any, kind: type[Options], flags: Mapping[str, Any], expected: Expected = UNKNOWN
) -> Dataset:
    """Check the flags and any settings file, then open the data with their reading options."""
    return open_dataset(data, gather(kind, flags)[1], expected)


def say_read(data: Any, dataset: Dataset, outcome: Outcome) -> None:
    size = f"{outcome.rows_read:,} rows and {len(dataset.names):,} columns"
    say(f"Read {size} from {data if isinstance(data, str) else 'the data'}: {outcome}.")


class Folder(ResultFolder):
    """The folder of `--out`."""

    def say_written(self) -> None:
        if self.written:
            say(f"Wrote {', '.join(self.written)} in {self._out}")
        if PAGE in self.written:
            kinds = {Path(name).suffix for name in self.written} | {".xlsx"}
            there = {file.name for file in Path(self._out or "").iterdir() if file.suffix in kinds}
            if others := sorted(there - set(self.written)):
                say(f"Also there, and not from this run: {listing(others)}")
            say(f"Open the report in a browser: {Path(self._out or '', PAGE).absolute()}")


class ReviewOutput:
    """What `validate`, `monitor` and `compare` write, and the status with which they exit."""

    def __init__(self, flags: dict[str, Any]) -> None:
        """Take its own flags out of a command's, and check them before any work is done."""
        self._out, self._excel, self._preface = map(flags.pop, ("out", "excel", "preface"))
        self._fail_above: str | None = flags.pop("fail_above")
        self._folder = Folder(None)
        check_excel(self._excel, self._out)
        if self._preface and self._out is None:
            raise RiskcutError("--preface opens a report. Name a folder for one with --out.")
        if self._fail_above not in (None, *LIGHTS[:2]) and not _PSI.fullmatch(
            self._fail_above or ""
        ):
            raise RiskcutError("--fail-above is green, amber or a PSI, such as 0.25.")

    def write(
        self, name: str, result: Review[Any], tables: Callable[[], Mapping[str, pl.DataFrame]]
    ) -> None:
        """Write the page, any workbook, and each table with its name after the review's."""
        if self._out is None:
            return
        with Folder(self._out, *inputs_of(result), self._preface) as self._folder:
            named = {"tests": result.tests, **tables()}
            self._folder.add_tables(**{f"{name}_{k}".rstrip("_"): v for k, v in named.items()})
            for ending in (".html", ".xlsx") if self._excel else (".html",):
                stage_report(result, self._folder.add(name + ending), self._folder, self._preface)

    def conclude(self, result: Review[Any]) -> None:
        say(f"{result}. The worst light is {result.light}.")
        self._folder.say_written()
        if self._fail_above and (failed := _beyond(result.tests, self._fail_above)).height:
            names = (" of ".join(filter(None, row)) for row in failed["test", "subject"].rows())
            say(f"Above {self._fail_above}: {listing(dict.fromkeys(names))}.")
            sys.exit(_FAILED)


def _beyond(tests: pl.DataFrame, limit: str) -> pl.DataFrame:
    if limit in LIGHTS:
        return tests.filter(pl.col("light").is_in(LIGHTS[LIGHTS.index(limit) + 1 :]))
    if not (psis := tests.filter(pl.col("test").str.ends_with("PSI"))).height:
        raise RiskcutError("This review has no PSI. Give --fail-above green or amber.")
    return psis.filter(pl.col("figure") > float(limit))
