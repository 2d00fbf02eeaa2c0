"""One cluster's principal components and its split, and a table of values by cluster."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from riskcut.clustering.eigen import (
    SLACK,
    EigenvalueBounds,
    below_diagonal,
    gain_bounds,
    project,
    top_eigenpair,
    vector_kernel,
)
from riskcut.summaries.arrays import TIE, Floats, Ints
from riskcut.summaries.measures import first_highest

# From this many members, an eigenpair costs enough to be worth some work to avoid.
_LARGE = 64
# A bound on the second eigenvalue loosens with each move. After this many it is found afresh.
_MAX_BOUND_REUSES = 40


def kernel_ready(corr: Floats) -> Floats:
    """Return the matrix in the one memory layout for which the kernels are compiled."""
    return np.require(corr, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])


class Cluster:
    """A cluster of the variables of `corr`, whose indices `members` are ascending.

    The first principal component is computed at once, and everything else on demand.
    """

    def __init__(self, corr: Floats, members: Ints) -> None:
        self.corr = corr
        self.members = members
        self.is_large = len(members) >= _LARGE
        # NumPy asks for large pages, which a kernel's own arrays would not get.
        self._packed = np.empty(len(members) * (len(members) - 1) // 2)
        below_diagonal(corr, members, self._packed)
        self.explained, self.vector = top_eigenpair(self._packed, np.empty((0, len(members))))
        # A bound carried over by `plus` or `minus`, and the number of moves since it was exact.
        self._second_bound: float | None = None
        self._bound_reuses = 0

    @cached_property
    def _second(self) -> tuple[float, Floats]:
        if len(self.members) == 1:
            return 0.0, np.zeros(1)
        return top_eigenpair(self._packed, self.vector[None])

    @cached_property
    def _projection(self) -> tuple[Floats, Floats]:
        along, squares = np.zeros((2, len(self.corr)))
        project(self.corr, self.members, self.vector, along, squares)
        return along, squares

    @property
    def second_eigenvalue(self) -> float:
        return self._second[0]

    @cached_property
    def _spectrum(self) -> EigenvalueBounds:
        second = self._second_bound or self.second_eigenvalue + SLACK
        return EigenvalueBounds(self._packed, self.explained, self.vector, second)

    @property
    def second_vector(self) -> Floats:
        return self._second[1]

    @property
    def proportion(self) -> float:
        return self.explained / len(self.members)

    def r2(self) -> Floats:
        """Every variable's squared correlation with the component."""
        return self._projection[0] ** 2 / self.explained

    def drop_projection(self) -> None:
        """Free the cached projection, which is too large for thousands of clusters to keep."""
        self.__dict__.pop("_projection", None)

    def scoring(self) -> Floats:
        """The members' weights in the unit-variance component. The largest in size is positive."""
        sign = np.sign(self.vector[first_highest(np.abs(self.vector))])
        return np.asarray(self.vector * sign / np.sqrt(self.explained))

    def gain_bounds(self) -> Floats:
        """The most that each outsider could add to `explained`, and the least each member adds."""
        first, second = self.explained, self._spectrum.second
        gain = np.empty(len(self.corr))
        gain_bounds(self.members, self.vector, first, second, *self._projection, gain)
        return gain

    def most_gain(self, outsider: int) -> float:
        """Bound what one outsider could add to `explained`, more tightly than `gain_bounds`."""
        return self._spectrum.most_gain(self.corr[outsider, self.members])

    def least_loss(self, member: int) -> float:
        """Bound what `explained` loses without one member, more tightly than `gain_bounds`."""
        return self._spectrum.least_loss(int(self.members.searchsorted(member)))

    def plus(self, outsider: int) -> "Cluster":
        at = self.members.searchsorted(outsider)
        members = np.concatenate((self.members[:at], (outsider,), self.members[at:]))
        if not self.is_large:
            return Cluster(self.corr, members)
        return self._after_move(
            members, self._spectrum.second_with(self.corr[outsider, self.members])
        )

    def minus(self, member: int) -> "Cluster":
        members = self.members[self.members != member]
        if not self.is_large:
            return Cluster(self.corr, members)
        # No eigenvalue rises when a variable leaves.
        return self._after_move(members, self._spectrum.second)

    def _after_move(self, members: Ints, second_bound: float | None) -> "Cluster":
        """Build the changed cluster, with a bound that saves computing its second eigenvalue."""
        cluster = Cluster(self.corr, members)
        if second_bound is not None and self._bound_reuses < _MAX_BOUND_REUSES:
            cluster._second_bound, cluster._bound_reuses = second_bound, self._bound_reuses + 1
        return cluster


def leaving_members(cluster: Cluster) -> Ints:
    """The members that a split sends to the new cluster: some, and never all."""
    difference = _r2_difference(cluster)
    leaves = difference > TIE
    if not leaves.any():
        leaves[first_highest(difference)] = True
    elif leaves.all():
        leaves[first_highest(-difference)] = False
    return cluster.members.compress(leaves)


def _r2_difference(cluster: Cluster) -> Floats:
    """Each member's r² with the rotated component that leaves, less its r² with the other."""
    eigenvalues = np.array([cluster.explained, cluster.second_eigenvalue])
    vectors = np.column_stack([cluster.vector, cluster.second_vector])
    rotation = _quartimax(vectors)
    variances = eigenvalues @ rotation**2
    r2 = ((vectors * eigenvalues) @ rotation) ** 2 / np.maximum(variances, TIE)
    to_second: Floats = r2[:, 1] - r2[:, 0]
    if abs(variances[0] - variances[1]) > TIE:
        second_leaves = variances[1] < variances[0]
    else:
        # If the variances tie, the side with the first member stays, unless there are two members.
        has_first_member = to_second[np.argmax(np.abs(to_second) > TIE)] > TIE
        second_leaves = has_first_member == (len(cluster.members) == 2)
    return to_second if second_leaves else -to_second


def _quartimax(vectors: Floats) -> Floats:
    """The rotation of two columns that maximizes the sum of their fourth powers."""
    moment = ((vectors[:, 0] + 1j * vectors[:, 1]) ** 4).sum()
    # Where the moment vanishes, every angle is as good as any other.
    angle = np.angle(moment) / 4 if abs(moment) > TIE / len(vectors) else 0.0
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


class ClusterValues:
    """A value for every cluster and variable, with the variable's own cluster set apart."""

    def __init__(self, max_clusters: int, n_variables: int) -> None:
        # Infinity keeps a variable that is in no cluster from ever moving.
        self.own = np.full(n_variables, np.inf)
        self._table = np.empty((max_clusters, n_variables))
        self._n_clusters = 0
        # An upper bound on each variable's values in other clusters, made exact only when needed.
        self._upper_bound = np.full(n_variables, -np.inf)

    @property
    def others(self) -> Floats:
        """The values, a row per cluster, with minus infinity for a cluster's own members."""
        return self._table[: self._n_clusters]

    def set_cluster(self, number: int, members: Ints, values: Floats) -> None:
        """Replace one cluster's members and its value for every variable."""
        self._n_clusters = max(self._n_clusters, number + 1)
        row = self._table[number]
        row[:] = values
        row[members] = -np.inf
        self.own[members] = values[members]
        np.maximum(self._upper_bound, row, out=self._upper_bound)

    def closer_elsewhere(self, margin: float) -> Iterator[int]:
        """Yield in order each variable whose value in another cluster beats its own by `margin`."""
        variable = -1
        while (
            variable := _next_closer_elsewhere(
                self.others, self.own, self._upper_bound, variable + 1, margin
            )
        ) >= 0:
            yield variable


@vector_kernel
def _next_closer_elsewhere(
    others: Floats, own: Floats, upper_bound: Floats, start: int, margin: float
) -> int:
    for j in range(start, len(own)):
        if upper_bound[j] > own[j] + margin:
            highest = -np.inf
            for number in range(len(others)):
                if others[number, j] > highest:
                    highest = others[number, j]
            upper_bound[j] = highest
            if highest > own[j] + margin:
                return j
    return -1
