"""Turn fitted curves into bins, and give the bins the log-odds that follow the curves best."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from riskcut.binning.classes import FineClasses
from riskcut.binning.record import BinnedVariable
from riskcut.scorecard.curves import Curves
from riskcut.scorecard.regression import bounded_solution
from riskcut.summaries.arrays import Flags, Floats, Ints, spans_of
from riskcut.summaries.likelihood import Likelihood

# A bin stays near its own part of the curve, as if that were this share of its rows' evidence.
_ANCHOR = 0.01


class Cut(NamedTuple):
    """A variable's final bins, and how their log-odds may differ."""

    variable: BinnedVariable
    bin_of: Ints
    """The bin of each class, and last that of unseen values."""
    basis: Floats
    """What each coefficient adds to each bin: steps along the trend, then the bins apart."""
    least: Floats
    """The least value of each coefficient, or minus infinity."""

    @classmethod
    def of(
        cls, classes: FineClasses, variable: BinnedVariable, bin_of: Ints, least_step: float
    ) -> Self:
        """`variable` has the bins that were cut, and `bin_of` says which holds each class."""
        bins, each = FineClasses.of_bins(variable), np.eye(variable.lookup.n_bins + 1)
        steps = bins.beyond_each_step(each) * bins.signs
        apart = np.flatnonzero(variable.counts.rows.any(axis=1))
        apart = apart[apart >= variable.lookup.n_ordinary][0 if len(bins.chain) else 1 :]
        least = np.full(steps.shape[1] + len(apart), -np.inf)
        least[: steps.shape[1]] = 0 if classes.rules is None else least_step
        return cls(variable, bin_of, np.hstack((steps, each[:, apart])), least)

    def never_flat(self, least_step: float) -> Self:
        """Make the steps add up to at least one least step, even between given bins."""
        is_step = np.isfinite(self.least)
        floor = self.least.clip(least_step / max(int(is_step.sum()), 1))
        return self._replace(least=np.where(is_step, floor, self.least))


def log_odds_of_bins(curves: Curves, cuts: Sequence[Cut]) -> tuple[float, list[Floats]]:
    """Return the intercept and bins' log-odds whose sum, over the rows, is nearest to the curves'.

    So one variable's bins make up for what another's lose. Each variable averages 0, which is also
    what an empty bin and an unseen value get.
    """
    distance = Likelihood(0.0, curves.information @ curves.log_odds, curves.information)
    bases = [_centred(cut, curves.of(index)[1]) for index, cut in enumerate(cuts)]
    distance = distance.along([b[c.bin_of] for c, b in zip(cuts, bases, strict=True)])
    least = np.concatenate([[-np.inf], *(cut.least for cut in cuts)])
    found = _at_least(least, np.isfinite(least), distance)
    spans = spans_of(basis.shape[1] for basis in bases)
    return float(found[0]), [basis @ found[span] for basis, span in zip(bases, spans, strict=True)]


def _centred(cut: Cut, weights: Floats) -> Floats:
    sizes = np.bincount(cut.bin_of, weights, len(cut.basis))
    centred: Floats = (cut.basis - sizes @ cut.basis / sizes.sum()) * (sizes > 0)[:, None]
    return centred


def _at_least(least: Floats, bounded: Flags, distance: Likelihood) -> Floats:
    floor = np.where(bounded, least, 0)
    # Bins of several variables may hold the very same rows, as when they are missing together.
    anchors = np.append(0, _ANCHOR * np.diag(distance.information)[1:])
    information = distance.information + np.diag(anchors)
    return floor + bounded_solution(information, distance.gradient - information @ floor, bounded)
