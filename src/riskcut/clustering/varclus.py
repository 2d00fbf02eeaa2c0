"""PROC VARCLUS: choose a cluster to split, reassign the variables, and know when to stop."""

from collections.abc import Iterable

import numpy as np

from riskcut.clustering.cluster import Cluster, ClusterValues, kernel_ready, leaving_members
from riskcut.clustering.record import Clustered, Levels, Step
from riskcut.options.screening import ClusteringOptions
from riskcut.summaries.arrays import TIE, Floats
from riskcut.summaries.correlations import Correlations
from riskcut.summaries.measures import first_highest

# After a split, variables move to their nearest component at most this many times.
_NEAREST_PASSES = 10


def cluster_variables(correlations: Correlations, options: ClusteringOptions) -> Clustered:
    """Cluster the variables of a correlation matrix, which may be singular."""
    corr = kernel_ready(correlations.matrix)
    limit = min(options.max_clusters or len(corr), len(corr))
    clusters = {0: Cluster(corr, np.arange(len(corr)))}
    levels, steps = Levels(len(corr), limit), []
    levels.add(clusters)
    # A cluster is popped when it is handed on, so that a large one is freed once it is split.
    partition = None if options.hierarchy else _Partition(clusters.pop(0), limit)
    for count in range(1, limit):
        before = levels.solution
        if (chosen := _cluster_to_split(*levels.criteria, options)) is None:
            break
        if partition:
            levels.add(partition.split(chosen))
        else:
            halves = _Partition(clusters.pop(chosen), 2).split(0)
            clusters[chosen], clusters[count] = halves[0], halves[1]
            levels.add({chosen: halves[0], count: halves[1]})
        labels = levels.solution.labels
        moved = np.flatnonzero(labels != before.labels)
        steps.append(Step(chosen, tuple(moved.tolist()), tuple(labels[moved].tolist())))
    return Clustered(correlations, tuple(steps), levels.statistics([s.split for s in steps]))


def _cluster_to_split(second: Floats, proportion: Floats, options: ClusteringOptions) -> int | None:
    """The cluster to split next, if any qualifies."""
    if second.max() > _max_eigenvalue(options) + TIE:
        return first_highest(second)
    if proportion.min() < (options.min_proportion or 0) - TIE:
        return first_highest(-proportion)
    return first_highest(second) if len(second) < (options.min_clusters or 1) else None


def _max_eigenvalue(options: ClusteringOptions) -> float:
    if options.max_eigenvalue is not None:
        return options.max_eigenvalue
    if options.min_proportion is not None:
        return np.inf
    return 0.0 if options.max_clusters else 1.0


class _Partition:
    """The clusters into which the members of `whole` are divided. Other variables stay out."""

    def __init__(self, whole: Cluster, max_clusters: int) -> None:
        corr = self._corr = whole.corr
        self.clusters = {0: whole}
        self._labels = np.full(len(corr), -1, np.int64)
        self._labels[whole.members] = 0
        self._r2 = ClusterValues(max_clusters, len(corr))
        # What a variable adds to a cluster's first eigenvalue: at least this much to its own, and
        # at most this much to another. A trial move replaces the bound with the exact value.
        self._gains = ClusterValues(max_clusters, len(corr))
        self._changed: set[int] = set()

    def split(self, number: int) -> dict[int, Cluster]:
        """Split a cluster, and reassign all variables. Returns the clusters that changed."""
        new = len(self.clusters)
        self._changed = set()
        self._labels[leaving_members(self.clusters.pop(number))] = new
        self._rebuild([number, new])
        for _ in range(_NEAREST_PASSES):
            if not self._nearest_component_pass():
                break
        for changed in self._changed:
            self._update_gains(changed)
        # Each move raises the variance explained by more than TIE, so this ends.
        while self._search_pass():
            pass
        return {changed: self.clusters[changed] for changed in self._changed}

    def _place(self, number: int, cluster: Cluster) -> None:
        self.clusters[number] = cluster
        self._changed.add(number)
        self._r2.set_cluster(number, cluster.members, cluster.r2())

    def _rebuild(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._place(number, Cluster(self._corr, (self._labels == number).nonzero()[0]))

    def _update_gains(self, number: int) -> None:
        cluster = self.clusters[number]
        bounds = cluster.gain_bounds()
        if len(cluster.members) == 1:
            bounds[cluster.members] = np.inf  # A sole member never moves.
        self._gains.set_cluster(number, cluster.members, bounds)

    def _nearest_component_pass(self) -> bool:
        """Move all variables at once to their nearest component, unless that empties a cluster."""
        candidates = list(self._r2.closer_elsewhere(-TIE))
        if not candidates:
            return False
        r2 = self._r2.others[:, candidates]
        r2[self._labels[candidates], np.arange(len(candidates))] = self._r2.own[candidates]
        labels = self._labels.copy()
        labels[candidates] = np.argmax(r2 >= r2.max(axis=0) - TIE, axis=0)
        moved = labels != self._labels
        # Shifted by one, since the variables that stay out are labelled -1.
        sizes = np.bincount(labels + 1, minlength=len(self.clusters) + 1)[1:]
        if not moved.any() or not sizes.all():
            return False
        changed = {*self._labels[moved].tolist(), *labels[moved].tolist()}
        self._labels = labels
        self._rebuild(changed)
        return True

    def _search_pass(self) -> bool:
        """Visit in order the variables whose move the bounds cannot rule out."""
        moved = False
        for variable in self._gains.closer_elsewhere(TIE):
            if self._may_move(variable):
                moved |= self._try_moving(variable)
        return moved

    def _may_move(self, variable: int) -> bool:
        """Tighten a variable's bounds in large clusters, and see whether it may still move."""
        losses, gains = self._gains.own, self._gains.others[:, variable]
        for number in (gains > losses[variable] + TIE).nonzero()[0]:
            if self.clusters[number].is_large:
                gains[number] = min(gains[number], self.clusters[number].most_gain(variable))
        source, best = self.clusters[self._labels[variable]], gains.max()
        if best > losses[variable] + TIE and source.is_large:
            losses[variable] = max(losses[variable], source.least_loss(variable))
        return bool(best > losses[variable] + TIE)

    def _try_moving(self, variable: int) -> bool:
        """Move a variable to the cluster that gains most by it, if its own cluster loses less."""
        source = int(self._labels[variable])
        reduced = self.clusters[source].minus(variable)
        loss = self._gains.own[variable] = self.clusters[source].explained - reduced.explained
        gains = self._gains.others[:, variable]
        enlarged: dict[int, Cluster] = {}
        while gains.max() > loss + TIE:
            number = first_highest(gains)
            if number in enlarged:
                self._labels[variable] = number
                for changed, cluster in (source, reduced), (number, enlarged[number]):
                    self._place(changed, cluster)
                    self._update_gains(changed)
                return True
            enlarged[number] = self.clusters[number].plus(variable)
            gains[number] = enlarged[number].explained - self.clusters[number].explained
        return False
