"""Choose which candidates enter a card, by the evidence for their curves.

A variable's evidence is the log of the marginal likelihood with its curve, over that without it.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riskcut.scorecard.curves import Curves, Posterior, Shape, Tolerance, by_newton
from riskcut.scorecard.regression import Estimate, LikelihoodAt, bounded_solution
from riskcut.scorecard.stepwise import strongest_first
from riskcut.summaries.arrays import TIE, Flags, Floats, inverse_root, spans_of
from riskcut.summaries.likelihood import Likelihood
from riskcut.summaries.measures import first_highest

# The chosen curves are fitted afresh, so here they need only be near enough to judge by.
_NEAR_ENOUGH = Tolerance(0.25, math.inf)


class Weighed(NamedTuple):
    """What speaks for a candidate's curve."""

    evidence: float
    gain: float
    """The rise in the penalised log-likelihood."""
    precision: Floats
    """The prior's precision, at its likeliest scale."""


def weigh(shape: Shape, information: Floats, gradient: Floats) -> Weighed:
    """Judge a curve, given the likelihood's derivatives where it is flat."""
    precision = shape.prior(information, gradient)
    posterior = information + precision
    gain = float(gradient @ bounded_solution(posterior, gradient, shape.bounded)) / 2
    with_data, without = np.linalg.slogdet(np.array([posterior, precision]))[1]
    return Weighed(gain - (with_data - without) / 2, gain, precision)


@dataclass(frozen=True, eq=False)
class Entry:
    """What it takes for a candidate to be in the card."""

    least_evidence: float
    least_gain: float
    most_variables: int
    forced: Sequence[int]
    barred: Collection[int]
    clashes: Flags
    """Which pairs of candidates are too correlated to be in one card."""

    def margin(self, weighed: Weighed) -> float:
        return min(weighed.evidence - self.least_evidence, weighed.gain - self.least_gain)


def choose_curves(
    shapes: Sequence[Shape], measure: LikelihoodAt, intercept: float, entry: Entry
) -> tuple[list[int], Curves]:
    """Return the candidates that enter, strongest first, and a rough fit of them."""
    selection = _Selection(shapes, entry)
    curves = by_newton(shapes, measure, intercept, selection.search, _NEAR_ENOUGH)
    return _by_strength(curves, sorted(selection.chosen), entry.forced), curves


def _by_strength(curves: Curves, chosen: Sequence[int], forced: Collection[int]) -> list[int]:
    """Put the forced first, and then the rest in the reverse of the order of their removal.

    Each curve counts as one column of a regression, so that this takes no pass.
    """
    columns = [curves.of(index)[0][:, None] for index in range(len(curves.spans))]
    fit = Likelihood(0.0, curves.gradient, curves.information).along(columns)
    inside = np.diag(fit.information) > TIE * fit.information[0, 0]
    information = fit.information + TIE * np.diag(np.diag(fit.information))
    slopes = inside.astype(float)
    slopes[inside] += np.linalg.solve(information[np.ix_(inside, inside)], fit.gradient[inside])
    kept = np.isin(np.arange(-1, len(columns)), [-1, *forced])
    order = strongest_first(Estimate(slopes, fit.gradient, information), kept)
    return list(dict.fromkeys([*forced, *(line - 1 for line in order), *chosen]))


class _Remainder:
    """The information and gradient of the candidates, given the variables already in a model."""

    def __init__(self, quadratic: Likelihood, model: Posterior) -> None:
        self._information, self._used = quadratic.information, len(model.lines)
        # The first lines hold a root of the information that the model explains.
        self._room = np.empty(self._information.shape)
        np.matmul(model.root, self._information[model.lines], out=self._room[: self._used])
        scores = model.root @ quadratic.gradient[model.lines]
        self._gradient = quadratic.gradient - scores @ self._room[: self._used]

    def of(self, span: slice) -> tuple[Floats, Floats]:
        explained = self._room[: self._used, span]
        return self._information[span, span] - explained.T @ explained, self._gradient[span]

    def add(self, span: slice, prior: Floats) -> None:
        explained = self._room[: self._used]
        lines = self._information[span] - explained[:, span].T @ explained
        root = inverse_root(lines[:, span] + prior)
        self._room[self._used : self._used + len(root)] = new = root @ lines
        self._gradient = self._gradient - root @ self._gradient[span] @ new
        self._used += len(root)


class _Selection:
    """Forward and then backward selection. Each pass starts from the choice of the one before."""

    def __init__(self, shapes: Sequence[Shape], entry: Entry) -> None:
        self._shapes, self._entry = shapes, entry
        self._spans = spans_of(len(shape.bounded) for shape in shapes)
        self.chosen: dict[int, Weighed] = {}

    def search(self, quadratic: Likelihood) -> Floats:
        """Let clashing variables in at first, so that the better stays and not just the earlier."""
        self._forward(quadratic, may_clash=True)
        together, made_room = self._backward(quadratic)
        if made_room:
            self._forward(quadratic, may_clash=False)
            together, _ = self._backward(quadratic)
        return together.log_odds()

    def _posterior(self, quadratic: Likelihood) -> Posterior:
        priors = {index: weighed.precision for index, weighed in self.chosen.items()}
        return Posterior(self._shapes, quadratic, priors)

    def _forward(self, quadratic: Likelihood, may_clash: bool) -> None:
        """Evidence seldom rises as others enter, so only the best is weighed again at each step."""
        forced = [index for index in self._entry.forced if index not in self.chosen]
        if not forced and not self._open(range(len(self._shapes)), may_clash):
            return
        remainder, margin = _Remainder(quadratic, self._posterior(quadratic)), self._entry.margin

        def weighed(indices: Collection[int]) -> dict[int, Weighed]:
            return {i: weigh(self._shapes[i], *remainder.of(self._spans[i])) for i in indices}

        def enter(index: int, own: Weighed) -> None:
            self.chosen[index] = own
            remainder.add(self._spans[index], own.precision)

        for index in forced:
            enter(index, weighed([index])[index])
        known = weighed(self._open(range(len(self._shapes)), may_clash))
        stale: set[int] = set()
        while known:
            best = list(known)[first_highest(np.array([margin(w) for w in known.values()]))]
            if best in stale or (stale and margin(known[best]) < 0):
                again = {best} if margin(known[best]) >= 0 else stale
                known |= weighed(again)
                stale = stale - again
            elif margin(known[best]) < 0:
                break
            else:
                enter(best, known[best])
                known = {index: known[index] for index in self._open(known, may_clash)}
                stale = set(known)

    def _open(self, indices: Collection[int], may_clash: bool) -> list[int]:
        """Those of these candidates that may still enter."""
        if len(self.chosen) >= self._entry.most_variables:
            return []
        clashes = self._entry.clashes[:, list(self.chosen)].any(axis=1) & (not may_clash)
        closed = {*self.chosen, *self._entry.barred, *np.flatnonzero(clashes).tolist()}
        return [index for index in indices if index not in closed]

    def _backward(self, quadratic: Likelihood) -> tuple[Posterior, bool]:
        """Weigh each curve beside all the others, and remove those that fall short, or clash.

        Return the fit of the rest, and whether there may now be room for another.
        """
        made_room = False
        while True:
            together = self._posterior(quadratic)
            for index in self.chosen:
                self.chosen[index] = weigh(self._shapes[index], *together.beside_the_others(index))
            free = [index for index in self.chosen if index not in self._entry.forced]
            margins = np.array([self._entry.margin(self.chosen[index]) for index in free])
            if margins.min(initial=0) >= 0:
                clashes = self._entry.clashes[free][:, list(self.chosen)].sum(axis=1)
                if not clashes.any():
                    return together, made_room
                margins, made_room = np.where(clashes, margins / clashes.clip(1), np.inf), True
            made_room |= len(self.chosen) >= self._entry.most_variables
            del self.chosen[free[first_highest(-margins)]]
