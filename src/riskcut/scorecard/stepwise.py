"""Which candidates stay in the model, and why each of the others goes."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Self

import numpy as np

from riskcut.errors import RiskcutError, listing
from riskcut.options.scorecard import ModelOptions, ScorecardOptions
from riskcut.scorecard.regression import Estimate, Regression, p_value, without_variable
from riskcut.selection.picks import cannot_keep
from riskcut.summaries.arrays import Flags, Floats
from riskcut.summaries.measures import first_highest

_NOTHING_ADDED = "it adds nothing to the others"
# Whatever more would add, a longer card is one that few modellers would sign.
_MOST_VARIABLES = 30
# A curve can lose its point when it is cut into bins. Below this z, nothing of it is left.
_LEAST_Z = 0.5


class Limit(NamedTuple):
    """The most variables that a card may have."""

    most: int
    why_beyond: str

    @classmethod
    def of(
        cls, options: ScorecardOptions, n_candidates: int, supported: int | None, of: str
    ) -> Self:
        """`supported` is the number that the bads, or the rows, suffice for, if that is a limit."""
        usual = min(supported, _MOST_VARIABLES) if supported else n_candidates
        most, name = options.max_variables or max(usual, len(options.keep)), "max_variables"
        if not options.max_variables:
            name = f"the default {name}" + f" for so few {of}" * (most < _MOST_VARIABLES)
        return cls(most, f"beyond {name} ({most}): it added least")


def choose(
    regression: Regression, keep: Collection[str], options: ModelOptions, limit: Limit
) -> tuple[Estimate, dict[str, str]]:
    """Return the final fit, and the reason for each candidate that is not in it."""
    return _Search(regression, keep, options, limit).run()


def strongest_first(estimate: Estimate, kept: Flags) -> list[int]:
    """The model's variables, in the reverse of the order in which they would be removed."""
    order = [index for index, _ in _weakest_in_turn(estimate, kept)][::-1]
    return [*np.flatnonzero(kept & estimate.inside)[1:].tolist(), *order]


def _weakest_in_turn(estimate: Estimate, kept: Flags) -> Iterator[tuple[int, float]]:
    """Remove variables one by one, by a quadratic approximation that needs no pass. Yield z too."""
    removable, coefficients = estimate.inside & ~kept, estimate.coefficients
    covariance = estimate.covariance
    while len(lines := np.flatnonzero(removable)):
        z = coefficients[lines] / np.sqrt(np.diag(covariance)[lines])
        weakest = len(z) - 1 - first_highest(-z[::-1])
        yield (index := int(lines[weakest])), float(z[weakest])
        removable[index] = False
        coefficients, covariance = without_variable(coefficients, covariance, index)


class _Search:
    """The search for the model's variables, from all the candidates. Index 0 is the intercept."""

    def __init__(
        self,
        regression: Regression,
        keep: Collection[str],
        options: ModelOptions,
        limit: Limit,
    ) -> None:
        self._regression, self._names, self._options = regression, regression.names, options
        self._kept = np.array([True, *(name in keep for name in self._names[1:])])
        self._most, self._why_beyond = limit
        self._barred = regression.redundant()
        self._removed: dict[int, str] = {}
        for index in self._barred.keys() & np.flatnonzero(self._kept):
            raise cannot_keep(self._names[index], self._barred[index])
        if self._kept[1:].sum() > self._most:
            raise RiskcutError(f"keep names more variables than max_variables ({self._most}).")

    def run(self) -> tuple[Estimate, dict[str, str]]:
        allowed = self._unbarred()
        added: set[bytes] = set()
        while True:
            estimate = self._regression.fit(allowed)
            if self._make_way_for_kept(estimate):
                allowed &= self._unbarred()
            elif (staying := self._prune(estimate)).sum() < estimate.inside.sum():
                allowed = staying
            elif (entrant := self._entrant(estimate)) and estimate.inside.tobytes() not in added:
                added.add(estimate.inside.tobytes())  # adding to this set twice would loop
                allowed = estimate.inside
                allowed[entrant] = True
            else:
                return estimate, self._reasons(estimate)

    def _unbarred(self) -> Flags:
        return ~np.isin(np.arange(len(self._names)), list(self._barred))

    def _make_way_for_kept(self, estimate: Estimate) -> bool:
        """If a kept variable has the wrong sign, bar the variable that does most to reverse it."""
        turned = np.flatnonzero(self._kept & ~estimate.inside)
        if not len(turned):
            return False
        index, covariance = turned[0], estimate.covariance
        rivals = np.flatnonzero(estimate.inside & ~self._kept)
        if not len(rivals):
            others = [self._names[i] for i in np.flatnonzero(estimate.inside)[1:]]
            beside = f" beside {listing(others)}" if others else ""
            raise cannot_keep(self._names[index], f"it has the wrong sign{beside}")
        # What each rival's leaving would add to the gradient of the kept variable.
        overlap = (estimate.information[index] @ covariance)[rivals]
        relief = overlap * estimate.coefficients[rivals] / np.diag(covariance)[rivals]
        rival = int(rivals[first_highest(relief / estimate.information[index, index])])
        self._barred[rival] = f"it gives the wrong sign to {self._names[index]}, which you kept"
        return True

    def _prune(self, estimate: Estimate) -> Flags:
        staying = estimate.inside
        for index, z in _weakest_in_turn(estimate, self._kept):
            if not (reason := self._why_remove(z, int(staying.sum()) - 1)):
                break
            self._removed[index], staying[index] = reason, False
        return staying

    def _why_remove(self, z: float, n_variables: int) -> str | None:
        if self._options.stepwise and not self._is_significant(z):
            return f"not significant: p-value {p_value(z):.3f}"
        if self._options.fit == "points" and z < _LEAST_Z:
            return _NOTHING_ADDED
        return self._why_beyond if n_variables > self._most else None

    def _is_significant(self, z: float) -> bool:
        return z > 0 and p_value(z) <= self._options.significance

    def _entrant(self, estimate: Estimate) -> int | None:
        if not self._options.stepwise or estimate.inside[1:].sum() >= self._most:
            return None
        z = estimate.entry_z() * self._unbarred()
        best = first_highest(z)
        return best if self._is_significant(z[best]) else None

    def _reasons(self, estimate: Estimate) -> dict[str, str]:
        z = estimate.entry_z()
        return {
            self._names[index]: self._barred.get(index) or self._why_out(index, z, estimate)
            for index in np.flatnonzero(~estimate.inside).tolist()
        }

    def _why_out(self, index: int, z: Floats, estimate: Estimate) -> str:
        if z[index] > 0:
            full = estimate.inside[1:].sum() + 1
            reason = self._why_remove(z[index], full) or self._removed.get(index)
            return reason or _NOTHING_ADDED
        if not estimate.inside[1:].any():
            return "wrong sign: its WOE does not hold in these rows"
        return wrong_sign(*self._regression.closest(index, estimate.inside))


def wrong_sign(rival: str, corr: float) -> str:
    return f"wrong sign beside the others; correlated {corr:.2f} with {rival}"
