"""Screen the variables, and the result that holds the screening."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from riskcut.api.bins import Bins, bin_dataset
from riskcut.api.clustering import Clustering, raw_correlations
from riskcut.api.fit_data import FitData, find_candidates, find_target, for_fitting
from riskcut.api.logs import Logs
from riskcut.api.results import Result, WoeExports
from riskcut.api.rows import Coded, Columns, RowOutput, bin_recoder, woe_codings
from riskcut.api.stages import AFRESH, Stages
from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.data.datasets import Dataset, origin_of
from riskcut.data.files.table import PathLike
from riskcut.data.frames import open_dataset
from riskcut.data.target import Outcome
from riskcut.engine.lookups import BinRecoder, BinValues, NoNewColumns
from riskcut.errors import announce
from riskcut.options.base import takes
from riskcut.options.screening import ScreeningOptions
from riskcut.options.settings import gather, named_target
from riskcut.report.markup import notebook_markup
from riskcut.selection.filters import screening_notes
from riskcut.selection.picks import require_candidates, screen_variables
from riskcut.selection.record import Screened, picks_table, variables_table
from riskcut.summaries.correlations import Correlations


class Screening(Result[Screened], WoeExports):
    """Every candidate, binned, ranked and clustered, and the picks among them."""

    @property
    def selected(self) -> list[str]:
        """The picks, highest IV first."""
        return list(self._record.selected)

    @property
    def variables(self) -> pl.DataFrame:
        """A row for each candidate, highest IV first, with the reason for each one left out."""
        return variables_table(self._record)

    @property
    def clusters(self) -> pl.DataFrame:
        """A row for each cluster, with its picks and its runners-up."""
        return picks_table(self._record)

    @cached_property
    def bins(self) -> Bins:
        """The bins of all candidates, picked or not."""
        return Bins(self._record.binned, self._inputs, self._origin)

    @cached_property
    def clustering(self) -> Clustering | None:
        """The clusters; None if no variable was fit to cluster."""
        if (clustered := self._record.clustered) is None:
            return None
        coded = self._record.cluster_on == "woe"
        coding = (
            BinRecoder(_woe(self._record.binned, clustered.correlations.names)) if coded else None
        )
        return Clustering(clustered, self._record.binned.labels, self._inputs, coding)

    @property
    def outcome(self) -> Outcome:
        """The target, the event, and the rows that were used and left out."""
        return self._record.binned.outcome

    @property
    def options(self) -> dict[str, Any]:
        """The options that were given or set by the recipe, ready for another screening."""
        return deepcopy(self._record.binned.options)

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
        """As `Bins.transform`, for the picks. Binned columns that were not picked are dropped."""
        passed_over = self._record.binned.variables.keys() - self.selected
        recoder = bin_recoder(_woe(self._record.binned, self.selected), to, columns)
        output = RowOutput(recoder, passes=lambda name: name not in passed_over)
        return self._deliver(output, data, logs, out, reading)

    def reduce(
        self, data: Any, *, logs: Logs = None, out: PathLike | None = None, **reading: Any
    ) -> Any:
        """The data with only the picks, as they are, and the target and weight, if it has them."""
        return self._deliver(picked_columns(self._record), data, logs, out, reading)

    @property
    def _exported(self) -> list[BinnedVariable]:
        return [self._record.binned.variables[name] for name in self.selected]

    def __str__(self) -> str:
        n_candidates = self._record.binned.n_candidates
        return f"{len(self.selected):,} of {n_candidates:,} variables selected"

    @property
    def _ranking(self) -> pl.DataFrame:
        shown = (
            "variable",
            "label",
            "iv",
            "contribution",
            "cluster",
            "ratio",
            "selected",
            "reason",
        )
        return self.variables.select(pl.selectors.by_name(shown, require_all=False))

    def __repr__(self) -> str:
        with pl.Config(tbl_rows=50, fmt_str_lengths=60, tbl_width_chars=140, float_precision=4):
            return f"{self}; {self.outcome}\n{self._ranking}"

    def _repr_html_(self) -> str:
        return notebook_markup(f"{self}; {self.outcome}", self._ranking)


def picked_columns(screened: Screened) -> RowOutput:
    picks, outcome = screened.selected, screened.binned.outcome
    wanted = {*picks, outcome.target, outcome.weight}
    # No look-up follows, so percentages are to be read here, like any other numbers.
    expected = BinRecoder(_woe(screened.binned, picks)).expected
    unchanged = NoNewColumns(
        picks, {n: k._replace(reading=replace(k.reading, unit=None)) for n, k in expected.items()}
    )
    return RowOutput(unchanged, passes=wanted.__contains__, verbatim=False)


def _woe(binned: BinnedTable, names: Sequence[str]) -> dict[str, BinValues]:
    return woe_codings(binned.variables[name] for name in names)


@takes(ScreeningOptions)
def screen(data: Any, target: str | None = None, **options: Any) -> Screening:
    """Bin and rank every column, cluster the redundant ones, and pick those that add most."""
    checked, reading = gather(ScreeningOptions, options)
    target = named_target(target, options)
    dataset = for_fitting(open_dataset(data, reading), target, checked)
    _, screened = screen_dataset(dataset, target, checked)
    announce(screening_notes(screened))
    return Screening(screened, dataset.inputs, origin_of(dataset, reading))


def screen_dataset(
    dataset: Dataset, target: str, options: ScreeningOptions, stages: Stages = AFRESH
) -> tuple[FitData, Screened]:
    fit_data, binned = bin_candidates(dataset, target, options, stages)
    return fit_data, screen_binned(fit_data, binned, options, stages)


def bin_candidates(
    dataset: Dataset, target: str, options: ScreeningOptions, stages: Stages
) -> tuple[FitData, BinnedTable]:
    dataset.require(options.keep, "named in keep")
    dataset.require(options.drop, "named in drop")
    candidates = find_candidates(dataset, options, find_target(dataset, target))
    require_candidates(options.keep, candidates)
    return bin_dataset(dataset, target, options, options.keep, stages)


def screen_binned(
    fit_data: FitData, binned: BinnedTable, options: ScreeningOptions, stages: Stages = AFRESH
) -> Screened:
    def correlate(names: Sequence[str], on: str) -> Correlations:
        if on == "raw":
            return raw_correlations(fit_data.engine, fit_data.sample, names, options)
        variables = [binned.variables[name] for name in names]
        return Correlations.of(names, stages.woe_products(fit_data, variables), {})

    return screen_variables(binned, options, correlate)
