"""Refit a card's points, in the same bins: around points set by hand, or with the rejects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from riskcut.binning.record import BinnedVariable
from riskcut.scorecard.hand_set import Settings, applied
from riskcut.scorecard.regression import LikelihoodAt, maximise, with_prior
from riskcut.summaries.arrays import TIE, Floats, spans_of
from riskcut.summaries.likelihood import Likelihood

# A setting's log-odds depend on the fit, so the two are worked out in turn until they agree.
_ROUNDS, _PASSES, _AGREED = 40, 12, 1e-4
# A step stays near its fitted size, as if that were this share of its rows' evidence.
_ANCHOR = 0.01
# A variable is held if its bins could undo more than this share of a set bin's change.
_MOST_UNDONE = 0.1


class _Adjustable(NamedTuple):
    """How a variable's log-odds may change: to `fixed + basis @ coefficients`, none negative."""

    fixed: Floats
    basis: Floats
    start: Floats

    @classmethod
    def of_woe(cls, variable: BinnedVariable, fitted: Floats) -> Self:
        woe = variable.woe_with_unseen
        return cls(0 * woe, woe[:, None], np.array([fitted @ woe / (woe @ woe)]))

    @classmethod
    def of_steps(cls, variable: BinnedVariable, fitted: Floats) -> Self:
        """A coefficient for each step between bins, which keep their order of risk and mean."""
        sizes = np.append(variable.counts.weights.sum(axis=1), 0)
        heights = np.unique(fitted[sizes > 0])
        steps = (fitted[:, None] >= heights[1:]).astype(float)
        basis = (steps - sizes @ steps / (sizes.sum() or 1)) * (sizes > 0)[:, None]
        return cls(fitted - basis @ np.diff(heights), basis, np.diff(heights))

    def frozen(self) -> Self:
        return self._replace(fixed=self.at(self.start), basis=0 * self.basis)

    def at(self, coefficients: Floats) -> Floats:
        return self.fixed + self.basis @ coefficients


class Refitted(NamedTuple):
    intercept: float
    log_odds: list[Floats]
    coefficients: Floats
    """With fit="woe", the intercept and each variable's coefficient."""
    information: Floats


@dataclass(frozen=True)
class Refit:
    """Refits a card around its set points, or on other rows than it was fitted on.

    A variable whose bins tell which rows are in a set bin is held as an offset, or it would undo
    the setting. That is the set bin's own variable, and any that is missing in the same rows.

    With fit="woe" the refit is the regression. With fit="points" it is the card whose
    probabilities are nearest to the fitted ones, which keeps the shrinkage of the fit as a whole.
    """

    variables: Sequence[BinnedVariable]
    settings: Settings
    on_woe: bool
    measure: LikelihoodAt
    """The likelihood of an intercept followed by log-odds for each bin, and for unseen values."""
    neutral: Callable[[float], float]
    """The points of WOE 0, given the intercept."""
    factor: float
    as_fitted: LikelihoodAt | None = None
    """The likelihood on which the card was fitted, if that is not `measure`."""

    def __call__(self, intercept: float, fitted: Sequence[Floats]) -> Refitted:
        at_fit = (self.as_fitted or self.measure)(np.concatenate([[intercept], *fitted]))
        free = _Adjustable.of_woe if self.on_woe else _Adjustable.of_steps
        parts = [
            free(variable, own).frozen() if is_held else free(variable, own)
            for variable, own, is_held in zip(
                self.variables, fitted, self._held(at_fit), strict=True
            )
        ]
        bases = [part.basis for part in parts]
        start = np.concatenate([[intercept], *(part.start for part in parts)])
        before = at_fit.along(bases)
        anchors = np.append(0, np.diag(before.information)[1:] * _ANCHOR * (not self.on_woe))
        spans = spans_of(basis.shape[1] for basis in bases)
        at_now, log_odds = start, self._log_odds(parts, start)
        for _ in range(_ROUNDS):
            offsets = [
                own - b @ at_now[s] for own, b, s in zip(log_odds, bases, spans, strict=True)
            ]
            objective = partial(self._objective, offsets, bases, before.gradient, start, anchors)
            maximum = maximise(objective, at_now, np.arange(len(start)) > 0, _PASSES)
            moved, at_now = np.abs(maximum.coefficients - at_now).max(), maximum.coefficients
            log_odds = self._log_odds(parts, at_now)
            if moved < _AGREED:
                break
        return Refitted(float(at_now[0]), log_odds, at_now, maximum.likelihood.information)

    def _held(self, at_fit: Likelihood) -> list[bool]:
        """For each variable, whether its bins explain much of any set bin that has rows."""
        spans = spans_of(variable.lookup.n_bins + 1 for variable in self.variables)
        together = at_fit.information / at_fit.information[0, 0]  # each pair of bins' share
        cells = [
            span.start + at
            for variable, span in zip(self.variables, spans, strict=True)
            for at in self.settings.get(variable.name, ())
            if TIE < together[0, span.start + at] < 1 - TIE
        ]
        sizes: Floats = together[0, cells]

        def r_squared(span: slice) -> Floats:
            explained: Floats = together[cells, span] ** 2 @ (1 / together[0, span].clip(TIE))
            return (explained - sizes**2) / (sizes * (1 - sizes))

        return [bool((r_squared(span) > _MOST_UNDONE).any()) for span in spans]

    def _log_odds(self, parts: Sequence[_Adjustable], coefficients: Floats) -> list[Floats]:
        neutral, found = self.neutral(float(coefficients[0])), []
        spans = spans_of(len(part.start) for part in parts)
        for variable, part, span in zip(self.variables, parts, spans, strict=True):
            points = (neutral - self.factor * part.at(coefficients[span])).tolist()
            points = applied(points, self.settings.get(variable.name, {}), neutral)
            found.append(np.append(neutral - np.array(points[:-1]), 0) / self.factor)
        return found

    def _objective(
        self,
        offsets: Sequence[Floats],
        bases: Sequence[Floats],
        prior_gradient: Floats,
        start: Floats,
        anchors: Floats,
        coefficients: Floats,
    ) -> Likelihood:
        """The likelihood less its gradient at the first fit, so that only a change moves points."""
        spans = spans_of(basis.shape[1] for basis in bases)
        log_odds = (o + b @ coefficients[s] for o, b, s in zip(offsets, bases, spans, strict=True))
        found = self.measure(np.concatenate([coefficients[:1], *log_odds])).along(bases)
        found = replace(found, value=found.value - float(prior_gradient @ coefficients))
        found = replace(found, gradient=found.gradient - prior_gradient)
        return with_prior(found, coefficients - start, anchors)
