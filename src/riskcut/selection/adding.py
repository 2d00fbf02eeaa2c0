"""Pick variables by what each adds to the others, from the correlations of their WOE.

This is stepwise discriminant analysis. It needs no pass over the rows beyond the one that
clustering makes, since the gap between the mean WOE of bads and of goods is a variable's IV.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Protocol, Self

import numpy as np

from riskcut.binning.record import BinnedVariable
from riskcut.summaries.arrays import TIE, Flags, Floats
from riskcut.summaries.correlations import NO_NEW_VARIANCE
from riskcut.summaries.counts import EVENT
from riskcut.summaries.measures import first_highest, highest_first, shares

# However many rows prove it, less IV than this moves a Gini by under 0.002.
LEAST_CONTRIBUTION = 0.002
# Nor does this share of the IV of all the picks together.
_LEAST_SHARE = 0.001
# Foster and George's penalty on the log-odds of noise is 2. Noise that passes a high bar gets a
# large coefficient, so it is raised a little.
_PENALTY = 2.5
_SURE_Z = 2.5
# A variable whose WOE reverses beside the picks is taken only on overwhelming evidence.
_REVERSED_P_VALUE = 0.001
# A card may choose among this many variables: the picks, and the best of the others.
SHORTLIST = 64


@dataclass(frozen=True, eq=False)
class Evidence:
    """How well each variable alone separates bads from goods, and what chance could do."""

    gaps: Floats
    """The gap between the classes' mean WOE, in standard deviations."""
    freedom: Floats
    """The degrees of freedom with which each variable's binning could fit noise."""
    balance: float
    """The variance of goods and bads with the target's mean."""
    dispersion: float
    """The target's variance, as a share of that. Every IV is smaller in proportion."""
    iv_by_chance: float
    """The IV that noise gains with each degree of freedom."""

    @classmethod
    def of(cls, variables: Sequence[BinnedVariable]) -> Self:
        table = variables[0].count_table
        rate = float(shares(table.class_weights)[EVENT])
        return cls(
            np.array([variable.woe_gap for variable in variables]),
            np.maximum([variable.freedom for variable in variables], 1),
            rate * (1 - rate),
            table.dispersion,
            float((1 / table.effective_class_rows).sum()),
        )

    @property
    def least(self) -> float:
        """The least IV that is worth adding."""
        return LEAST_CONTRIBUTION * self.dispersion

    def z(self, contributions: Floats) -> Floats:
        """Each contribution's chi-square as a normal score, by Wilson and Hilferty's formula."""
        variance = 2 / (9 * self.freedom)
        ratio = contributions / self.iv_by_chance / self.freedom
        z: Floats = (np.cbrt(ratio) - 1 + variance) / np.sqrt(variance)
        return z

    @cached_property
    def z_alone(self) -> Floats:
        return self.z(self.gaps**2)

    @property
    def n_noise(self) -> int:
        """Storey's estimate of the variables that are noise: twice those weaker than its median."""
        return min(2 * int(np.count_nonzero(self.z_alone < 0)), len(self.gaps))


class Lines(Protocol):
    """A correlation matrix, of which only some lines are ever read."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Floats: ...


class Additions:
    """Stepwise selection: each pick adds to the other picks, and no variable left out would."""

    def __init__(
        self, evidence: Evidence, corr: Lines, closeness: Lines, n_noise: int, limit: float
    ) -> None:
        """`corr` correlates the WOE. `closeness` has the correlations to which `limit` applies."""
        self._evidence, self._corr, self._closeness = evidence, corr, closeness
        self._n_noise, self._limit = max(n_noise, 1), limit + TIE
        self.picks: list[int] = []
        self._kept: list[int] = []
        # The picks' lines of `corr`, with room for more, and the inverse of the matrix among them.
        self._lines, self._inverse = np.empty((SHORTLIST, len(corr))), np.empty((0, 0))
        # What the picks leave unexplained of each variable's gap and variance.
        self._gaps, self._variances = evidence.gaps.copy(), np.ones(len(corr))
        self._n_clashes = np.zeros(len(corr), np.int64)
        self._measure()

    def _add(self, index: int) -> None:
        size = len(self.picks)
        weights = self._inverse @ self._lines[:size, index]
        own = self._corr[index] - weights @ self._lines[:size]
        variance, border = max(own[index], NO_NEW_VARIANCE), np.append(weights, -1)
        self._inverse = np.pad(self._inverse, (0, 1)) + np.outer(border, border / variance)
        self._gaps -= own * (self._gaps[index] / variance)
        self._variances -= own**2 / variance
        if size == len(self._lines):
            self._lines = np.vstack((self._lines, self._lines))
        self._lines[size], self.picks = self._corr[index], [*self.picks, index]
        self._n_clashes += np.abs(self._closeness[index]) > self._limit
        self._measure()

    def _remove(self, index: int) -> None:
        at, size = self.picks.index(index), len(self.picks)
        weights, others = self._inverse[at], np.arange(size) != at
        own = weights @ self._lines[:size]
        self._gaps += own * (weights @ self._evidence.gaps[self.picks] / weights[at])
        self._variances += own**2 / weights[at]
        inverse = self._inverse - np.outer(weights, weights / weights[at])
        self._inverse = inverse[np.ix_(others, others)]
        self._lines[at : size - 1] = self._lines[at + 1 : size]
        self.picks = [pick for pick in self.picks if pick != index]
        self._n_clashes -= np.abs(self._closeness[index]) > self._limit
        self._measure()

    def _measure(self) -> None:
        """Find what each variable adds to the picks, or each pick to the others, in units of IV."""
        picks, gaps, variances = self.picks, self._gaps.copy(), self._variances.copy()
        slopes, diagonal = self._inverse @ self._evidence.gaps[picks], np.diag(self._inverse)
        gaps[picks], variances[picks] = slopes / diagonal, 1 / diagonal
        together = float(slopes @ self._evidence.gaps[picks])
        spread = self._evidence.dispersion
        unexplained = max(1 - self._evidence.balance * together / spread, TIE)
        is_new = variances > 2 * NO_NEW_VARIANCE
        self.contributions: Floats = is_new * gaps**2 / np.maximum(variances, TIE) / unexplained
        self._reversed = gaps < 0
        self._least = max(self._evidence.least, _LEAST_SHARE * together / unexplained)

    def _adds(self, either_sign: bool) -> Flags:
        evidence, z = self._evidence, self._evidence.z(self.contributions)
        strict = -NormalDist().inv_cdf(_REVERSED_P_VALUE / len(evidence.gaps))
        adds = (z > self._least_z) & (~self._reversed | (either_sign & (z > strict)))
        return adds & (self.contributions > self._least)

    @property
    def _least_z(self) -> float:
        """The z that a pick needs.

        It rises with the odds that a candidate is noise. It also rises with the rows, since the
        more there are, the less is lost by leaving out a variable that they do not prove.
        """
        against_noise = _PENALTY * math.log(self._n_noise / (len(self.picks) + 1))
        affordable = min(self._evidence.least / self._evidence.iv_by_chance, _SURE_Z**2)
        return math.sqrt(max(against_noise, affordable))

    @property
    def _net(self) -> Floats:
        """The contributions, less what chance would give a variable binned as freely."""
        return self.contributions - self._evidence.freedom * self._evidence.iv_by_chance

    def add_from(self, pool: Iterable[int], either_sign: bool = False) -> None:
        """Add the variable that adds most, then remove any that no longer adds, and repeat."""
        allowed = np.isin(np.arange(len(self._evidence.gaps)), list(pool))
        tried: set[frozenset[int]] = set()
        while (picks := frozenset(self.picks)) not in tried:
            tried.add(picks)
            entrants = allowed & self._adds(either_sign) & (self._n_clashes == 0)
            entrants[self.picks] = False
            if entrants.any():
                self._add(first_highest(np.where(entrants, self._net, -np.inf)))
                self._remove_idle(either_sign)

    def _remove_idle(self, either_sign: bool) -> None:
        while True:
            adds = self._adds(either_sign)[self.picks].tolist()
            idle = [
                i
                for i, own in zip(self.picks, adds, strict=True)
                if not own and i not in self._kept
            ]
            if not idle:
                return
            self._remove(idle[first_highest(-self._net[idle])])

    def keep(self, kept: list[int]) -> list[int]:
        """Add these variables, whatever they add. Return the picks that made way for them."""
        before, new, self._kept = self.picks, [i for i in kept if i not in self.picks], kept
        if new:
            clashes = np.abs([self._closeness[i] for i in new]).max(axis=0) > self._limit
            for index in (i for i in before if clashes[i] and i not in kept):
                self._remove(index)
            for index in new:
                self._add(index)
            self._remove_idle(either_sign=True)
        return [i for i in before if i not in self.picks]

    def why_not(
        self, others: Iterable[int], beside: list[int], names: Sequence[str]
    ) -> dict[str, str]:
        """Say why each of the others is not picked, naming its closest among those `beside`."""
        adds, closeness = (
            self._adds(either_sign=False),
            np.abs([self._closeness[i] for i in beside]),
        )
        reverses = self._reversed & (self._net > self._evidence.least)

        def reason(index: int) -> str:
            if not beside:
                return "adds no more than noise could"
            closest = beside[first_highest(closeness[:, index])]
            if reverses[index]:
                return f"adds nothing beside {names[closest]}, where its WOE turns round"
            if adds[index] and (corr := closeness[beside.index(closest), index]) > self._limit:
                return f"correlated {corr:.2f} with {names[closest]}"
            if self.contributions[index] > self._least and not adds[index]:
                return f"adds nothing significant beside {names[closest]}"
            return f"adds nothing beside {names[closest]}"

        return {names[index]: reason(index) for index in others}

    def shortlist(self, pool: Collection[int]) -> list[int]:
        """The picks in order, then alternately the next by contribution and by strength alone."""
        by_turns = np.column_stack(
            (highest_first(self._net), highest_first(self._evidence.z_alone))
        )
        listed = dict.fromkeys([*self.picks, *(i for i in by_turns.ravel().tolist() if i in pool)])
        return list(listed)[: max(SHORTLIST, len(self.picks))]
