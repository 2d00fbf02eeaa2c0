"""A clustering at every level from one cluster to the last, as plain data and as tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from numbers import Integral

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcut.clustering.cluster import Cluster, ClusterValues, kernel_ready
from riskcut.errors import RiskcutError
from riskcut.summaries.arrays import TIE, Floats, Ints
from riskcut.summaries.correlations import Correlations


@dataclass(frozen=True, eq=False)
class Solution:
    """The statistics of one partition of the variables into clusters.

    The first five arrays have an entry per variable, and the others one per cluster.
    """

    labels: Ints
    """The variable's cluster, from 0, in SAS's order."""
    r2_own: Floats
    r2_next: Floats
    """NaN, like the ratio, while there is one cluster."""
    ratio: Floats
    scoring: Floats
    """The standardized variable's weight in its own cluster's unit-variance component."""
    members: Ints
    variation_explained: Floats
    proportion: Floats
    second_eigenvalue: Floats
    """NaN for a single member."""

    @property
    def ranking_ratio(self) -> Floats:
        """The 1 - R² ratio, or its numerator, which ranks alike, while there is one cluster."""
        return np.where(np.isnan(self.ratio), 1 - self.r2_own, self.ratio)


@dataclass(frozen=True, eq=False)
class History:
    """A summary of the clustering, with an entry for each number of clusters."""

    clusters: Ints
    explained: Floats
    proportion: Floats
    min_proportion: Floats
    max_second_eigenvalue: Floats
    """0 once every cluster has a single member."""
    min_r2: Floats
    max_ratio: Floats
    """NaN at the first level."""
    split: Ints
    """The cluster, from 0, that was split to reach this level; -1 at the first."""


@dataclass(frozen=True)
class Step:
    """The changes that lead from one number of clusters to the next."""

    split: int
    """The cluster that was split."""
    moved: tuple[int, ...]
    """The variables that changed cluster."""
    moved_to: tuple[int, ...]
    """Their new clusters."""


@dataclass(frozen=True, eq=False)
class Statistics:
    solution: Solution
    """The solution with the most clusters."""
    history: History


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The correlations that the tables and the report read, where the matrix was not saved."""

    picks: Correlations | None
    """None if the screening's shortlist has them."""
    shown: tuple[str, ...]
    """The variables that a heat map may show."""
    hundredths: NDArray[np.int8]
    """Their correlations, line after line."""


@dataclass(frozen=True, eq=False)
class Clustered:
    """The correlations, and what each split changed. All statistics follow from these."""

    correlations: Correlations
    steps: tuple[Step, ...]
    noted: Statistics | None = None
    """The statistics that the search computed. Version 1 of the saved format has none."""
    excerpt: Excerpt | None = None
    """In a large result that was loaded, this stands in for the matrix, which is empty."""

    @cached_property
    def statistics(self) -> Statistics:
        if self.noted:
            return self.noted
        n_variables = len(self.correlations.names)
        levels = Levels(n_variables, self.n_clusters)
        for before, labels in pairwise(chain([np.full(n_variables, -1)], self._labels())):
            levels.add(self._changed(before, labels))
        return levels.statistics(self.splits)

    @property
    def solution(self) -> Solution:
        return self.statistics.solution

    @property
    def history(self) -> History:
        return self.statistics.history

    @property
    def splits(self) -> tuple[int, ...]:
        return tuple(step.split for step in self.steps)

    @property
    def n_clusters(self) -> int:
        return len(self.steps) + 1

    def at(self, n_clusters: int) -> Solution:
        """The solution with this many clusters."""
        if not isinstance(n_clusters, Integral) or not 1 <= n_clusters <= self.n_clusters:
            raise RiskcutError(
                f"There is no solution with {n_clusters!r} clusters. Choose a whole number from 1 "
                f"to {self.n_clusters}, or cluster again with a higher min_clusters."
            )
        if n_clusters == self.n_clusters:
            return self.solution
        if self.excerpt:
            raise RiskcutError(
                "This result is large, and was saved without its correlations, so it has only "
                f"the solution with {self.n_clusters:,} clusters. Screen again to get the others."
            )
        labels = next(islice(self._labels(), n_clusters - 1, None))
        levels = Levels(len(labels), n_clusters)
        levels.add(self._changed(np.full(len(labels), -1), labels))
        return levels.solution

    def most_typical(self, n_clusters: int, most: int) -> list[int]:
        """Up to `most` variables for a heat map, by their R² with their own cluster."""
        order: list[int] = np.argsort(-self.at(n_clusters).r2_own, kind="stable").tolist()
        return order[: min(most, len(self.excerpt.shown)) if self.excerpt else most]

    def heat_map(self, names: Sequence[str]) -> Floats:
        """The correlations of some of the most typical variables."""
        if not self.excerpt:
            return self.correlations.among(names)
        shown = self.excerpt.shown
        matrix = self.excerpt.hundredths.reshape(len(shown), len(shown)) / 100
        return Correlations(shown, matrix, {}, None).among(names)

    def _labels(self) -> Iterator[Ints]:
        """The labels of each level."""
        labels = np.zeros(len(self.correlations.names), np.int64)
        yield labels
        for step in self.steps:
            labels = labels.copy()
            labels[list(step.moved)] = step.moved_to
            yield labels

    def _changed(self, before: Ints, labels: Ints) -> dict[int, Cluster]:
        """The clusters that differ between two levels."""
        corr, moved = kernel_ready(self.correlations.matrix), labels != before
        numbers = {*labels[moved].tolist(), *before[moved].tolist()} - {-1}
        return {number: Cluster(corr, np.flatnonzero(labels == number)) for number in numbers}


class Levels:
    """Computes the statistics of each partition in turn, from the clusters that changed."""

    solution: Solution

    def __init__(self, n_variables: int, max_clusters: int) -> None:
        self._labels = np.zeros(n_variables, np.int64)
        self._r2 = ClusterValues(max_clusters, n_variables)
        self._r2_next = np.full(n_variables, -np.inf)
        self._scoring = np.empty(n_variables)
        self._eigenvalues = np.empty((2, max_clusters))
        self._summaries: list[tuple[float, ...]] = []

    def add(self, changed: Mapping[int, Cluster]) -> None:
        """Go on to the partition in which these clusters are new or different."""
        earlier = self._r2.others[[number for number in changed if number < len(self._r2.others)]]
        lost_its_next = (earlier == self._r2_next).any(axis=0)
        for number, cluster in changed.items():
            self._labels[cluster.members] = number
            self._r2.set_cluster(number, cluster.members, cluster.r2())
            np.maximum(self._r2_next, self._r2.others[number], out=self._r2_next)
            self._scoring[cluster.members] = cluster.scoring()
            self._eigenvalues[:, number] = cluster.explained, cluster.second_eigenvalue
            cluster.drop_projection()
        self._r2_next[lost_its_next] = self._r2.others[:, lost_its_next].max(axis=0)
        self.solution = self._described()
        self._summaries.append(_summary(self.solution))

    @property
    def criteria(self) -> tuple[Floats, Floats]:
        """Each cluster's second eigenvalue and proportion, before any rounding to their limits."""
        members = self.solution.members
        first, second = self._eigenvalues[:, : len(members)]
        return np.where(members > 1, second, -np.inf), first / members

    def _described(self) -> Solution:
        members = np.bincount(self._labels)
        first, second = self._eigenvalues[:, : len(members)]
        # A matrix that is slightly indefinite, or rounding, can carry a value past its limit.
        r2_own = np.where(self._r2.own > 1 - TIE, 1.0, self._r2.own)
        r2_next = np.minimum(self._r2_next, 1 if len(members) > 1 else np.nan)
        explained = np.where(first > members - TIE, members, first)
        return Solution(
            labels=self._labels.copy(),
            r2_own=r2_own,
            r2_next=r2_next,
            ratio=(1 - r2_own) / np.maximum(1 - r2_next, TIE),
            scoring=self._scoring.copy(),
            members=members,
            variation_explained=explained,
            proportion=explained / members,
            second_eigenvalue=np.where(members > 1, np.where(second > TIE, second, 0), np.nan),
        )

    def statistics(self, splits: Sequence[int]) -> Statistics:
        """The last solution, and a summary of each, given the cluster that each step split."""
        explained, min_proportion, max_second, min_r2, max_ratio = np.array(self._summaries).T
        history = History(
            clusters=np.arange(1, len(explained) + 1),
            explained=explained,
            proportion=explained / len(self._labels),
            min_proportion=min_proportion,
            max_second_eigenvalue=max_second,
            min_r2=min_r2,
            max_ratio=max_ratio,
            split=np.array([-1, *splits]),
        )
        return Statistics(self.solution, history)


def _summary(solution: Solution) -> tuple[float, ...]:
    return (
        solution.variation_explained.sum(),
        solution.proportion.min(),
        solution.second_eigenvalue.max(where=solution.members > 1, initial=0),
        solution.r2_own.min(),
        solution.ratio.max(),
    )


def members_table(names: Sequence[str], solution: Solution) -> pl.DataFrame:
    columns = {
        "variable": names,
        "cluster": solution.labels + 1,
        "r2_own": solution.r2_own,
        "r2_next": solution.r2_next,
        "ratio": solution.ratio,
    }
    return pl.DataFrame(columns, nan_to_null=True).sort("cluster", maintain_order=True)


def clusters_table(solution: Solution) -> pl.DataFrame:
    columns = {
        "cluster": np.arange(1, len(solution.members) + 1),
        "members": solution.members,
        "variation_explained": solution.variation_explained,
        "proportion": solution.proportion,
        "second_eigenvalue": solution.second_eigenvalue,
    }
    return pl.DataFrame(columns, nan_to_null=True)


def history_table(path: Clustered, n_clusters: int) -> pl.DataFrame:
    table = pl.DataFrame(asdict(path.history), nan_to_null=True).head(n_clusters)
    return table.with_columns(split=pl.when(pl.col("split") >= 0).then(pl.col("split") + 1))
