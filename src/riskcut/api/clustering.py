"""Cluster variables, and the result that holds the clusters."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from riskcut.api.fit_data import find_candidates, nothing_usable, open_engine
from riskcut.api.results import Immutable
from riskcut.api.rows import RowOutput
from riskcut.clustering.record import (
    Clustered,
    Solution,
    clusters_table,
    history_table,
    members_table,
)
from riskcut.clustering.varclus import cluster_variables
from riskcut.data.columns import is_text
from riskcut.data.files.table import PathLike
from riskcut.data.frames import open_dataset
from riskcut.data.meaning import why_unusable
from riskcut.data.samples import Sample
from riskcut.engine.local import Engine
from riskcut.engine.lookups import BinRecoder, ComponentRecoder
from riskcut.engine.products import raw_products
from riskcut.errors import RiskcutError
from riskcut.options.base import takes
from riskcut.options.reading import ReadingOptions
from riskcut.options.screening import ClusteringOptions, VarclusOptions
from riskcut.options.settings import gather
from riskcut.report.markup import notebook_markup
from riskcut.summaries.correlations import Correlations
from riskcut.summaries.tables import with_labels


class Clustering(Immutable):
    """Clusters of variables, as PROC VARCLUS gives them."""

    def __init__(
        self,
        record: Clustered,
        labels: Mapping[str, str],
        inputs: Sequence[Path] = (),
        coding: BinRecoder | None = None,
        n_clusters: int | None = None,
    ) -> None:
        self._record, self._labels, self._inputs, self._coding = record, labels, inputs, coding
        self._n_clusters = record.n_clusters if n_clusters is None else n_clusters

    @cached_property
    def _solution(self) -> Solution:
        return self._record.at(self._n_clusters)

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return self._n_clusters

    @property
    def variables(self) -> pl.DataFrame:
        """A row for each variable: its cluster, R² with that and with the next, and their ratio."""
        table = members_table(self._record.correlations.names, self._solution)
        return with_labels(table, self._labels)

    @property
    def clusters(self) -> pl.DataFrame:
        """A row for each cluster: its size, the variation explained and the second eigenvalue."""
        return clusters_table(self._solution)

    @property
    def history(self) -> pl.DataFrame:
        """A row for each number of clusters on the way, with the cluster that was split."""
        return history_table(self._record, self._n_clusters)

    @property
    def set_aside(self) -> dict[str, str]:
        """The reason for each column that could not be clustered."""
        return dict(self._record.correlations.set_aside)

    @property
    def rows_used(self) -> int | None:
        """The rows that took part; None for a given correlation matrix."""
        scale = self._record.correlations.standardisation
        return scale.rows if scale else None

    @property
    def fewest_rows(self) -> int | None:
        """The fewest rows that one correlation rests on, where values are missing."""
        scale = self._record.correlations.standardisation
        return scale.fewest_rows if scale else None

    def at(self, n_clusters: int) -> "Clustering":
        """The solution that had this many clusters."""
        earlier = Clustering(self._record, self._labels, self._inputs, self._coding, n_clusters)
        earlier._solution = self._record.at(n_clusters)
        return earlier

    def scores(self, data: Any, *, out: PathLike | None = None, **reading: Any) -> Any:
        """Each row's score on each cluster's component, which has mean 0 and variance 1.

        A missing value counts as its column's mean; under `missing="listwise"` it makes the score
        of its cluster missing. The result is the kind of table that came in, or goes to `out`.
        """
        return component_scores(self).deliver(data, out, reading, self._inputs)

    def plot(self) -> Any:
        """A Plotly figure of the tree, and of the correlations in cluster order."""
        from riskcut.report.figures import clustering_figure

        return clustering_figure(str(self), self._record, self._n_clusters)

    def __str__(self) -> str:
        n_variables = len(self._record.correlations.names)
        share = self._solution.variation_explained.sum() / n_variables
        rows = f", on {self.rows_used:,} rows" if self.rows_used else ""
        if self.fewest_rows != self.rows_used:
            rows += f" (at least {self.fewest_rows:,} for each pair)"
        return (
            f"{self.n_clusters:,} clusters explain {share:.1%} of {n_variables:,} variables{rows}"
        )

    def __repr__(self) -> str:
        return f"{self}\n{self.variables}"

    def _repr_html_(self) -> str:
        return notebook_markup(str(self), self.clusters, self.variables)


def component_scores(clustering: Clustering) -> RowOutput:
    correlations, solution = clustering._record.correlations, clustering._solution
    if (scale := correlations.standardisation) is None:
        raise RiskcutError("Scores need the columns' means. Cluster the data, not corr.")
    recoder = ComponentRecoder(
        correlations.names, solution.labels, solution.scoring, scale, clustering._coding
    )
    return RowOutput(recoder, passes=lambda _: False)


@takes(VarclusOptions)
def varclus(data: Any = None, *, corr: Any = None, **options: Any) -> Clustering:
    """Cluster the numeric columns of the data, or the variables of a correlation matrix.

    `corr` is a data frame, or else an array whose variables are named by `columns`.
    """
    checked, reading = gather(VarclusOptions, options)
    if (data is None) == (corr is None):
        raise RiskcutError("Give either the data or corr=, a correlation matrix.")
    if corr is not None:
        return _cluster(_given(corr, checked), checked, {}, ())
    dataset = open_dataset(data, reading)
    names, sample = find_candidates(dataset, checked, None), Sample(weight=checked.weight)
    engine = open_engine(dataset, [*names, *sample.columns])
    correlations = raw_correlations(engine, sample, names, checked)
    return _cluster(correlations, checked, dataset.labels, dataset.paths)


def raw_correlations(
    engine: Engine, sample: Sample, names: Sequence[str], options: ClusteringOptions
) -> Correlations:
    reasons = {name: _why_not_numeric(engine.schema[name]) for name in names}
    numeric = [name for name in names if not reasons[name]]
    listwise = options.missing == "listwise"
    products, flat = raw_products(engine, sample, numeric, listwise)
    set_aside = {name: reason for name, reason in (reasons | flat).items() if reason}
    return Correlations.of([n for n in numeric if n not in flat], products, set_aside, listwise)


def _why_not_numeric(dtype: pl.DataType) -> str | None:
    return "not numeric" if is_text(dtype) else why_unusable(dtype)


def _given(corr: Any, options: VarclusOptions) -> Correlations:
    if options.weight is not None:
        raise RiskcutError("weight applies to data, not to a correlation matrix.")
    if not hasattr(corr, "columns"):
        given = Correlations.given(corr, options.columns)
        dataset = open_dataset(pl.DataFrame(schema=given.names), ReadingOptions.parse({}))
    else:
        dataset = open_dataset(corr, ReadingOptions.parse({}))
        given = _from_frame(dataset.frame(dataset.names))
    chosen = set(find_candidates(dataset, options, None))
    return given.without({name: "not asked for" for name in given.names if name not in chosen})


def _from_frame(frame: pl.DataFrame) -> Correlations:
    """Read a correlation matrix named by its header, and perhaps also by a first column of text."""
    if frame.width == frame.height + 1 and frame.dtypes[0] == pl.String:
        row_names, frame = frame.to_series(0).to_list(), frame[:, 1:]
        if row_names != frame.columns:
            raise RiskcutError("The rows of corr must be named as its columns, in the same order.")
    return Correlations.given(frame.to_numpy(), frame.columns)


def _cluster(
    correlations: Correlations,
    options: ClusteringOptions,
    labels: Mapping[str, str],
    inputs: Sequence[Path],
) -> Clustering:
    if not correlations.names:
        raise nothing_usable(correlations.set_aside)
    return Clustering(cluster_variables(correlations, options), labels, inputs)
