"""A folder of results, as the commands and the workbench write it."""

from pathlib import Path
from typing import Any

import polars as pl

from riskcut.api.results import Result, shareable, stage_report, stage_saved
from riskcut.api.scorecard import Scorecard
from riskcut.data.files.outputs import Outputs
from riskcut.data.files.writing import write_summary

PAGE = "report.html"


class ResultFolder(Outputs):
    """Its files appear together, and never replace one of the inputs."""

    def __init__(self, out: str | None, *inputs: Path | str | None) -> None:
        super().__init__(Path(path) for path in inputs if path)
        self._out = out
        self.written: list[str] = []

    def add_tables(self, **tables: pl.DataFrame) -> None:
        for name, table in tables.items():
            write_summary(table, self.add(f"{name}.csv"), self)

    def add_result(
        self, name: str, result: Result[Any], excel: bool, preface: str | None = None
    ) -> None:
        """Write the saved result, its page and, if asked, its workbook."""
        stage_saved(result, self.add(f"{name}.json"), self)
        for report in (PAGE, "report.xlsx") if excel else (PAGE,):
            stage_report(result, self.add(report), self, preface)

    def add_card(self, card: Scorecard, excel: bool, preface: str | None = None) -> None:
        shared = shareable(card)
        self.add_tables(points=card.points, coefficients=card.coefficients, dropped=shared.dropped)
        self.add_tables(performance=card.validation.summary, path=card.path)
        if shared.screening:
            self.add_tables(variables=shared.screening.variables)
        if card.monitoring:
            self.add_tables(periods=card.monitoring.summary)
        if card.record.fitted.inferred:
            self.add_tables(applicants=card.applicants, swaps=card.swaps)
        self.add_result("scorecard", card, excel, preface)

    def add(self, name: str) -> Path:
        """Note a file as written, and return its path."""
        self.written.append(name)
        return Path(self._out or "", name)
