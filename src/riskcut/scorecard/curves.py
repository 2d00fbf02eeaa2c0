"""Fit a smooth log-odds curve for each of a card's variables.

A curve has a Gaussian prior, whose scale is the one that makes the data likeliest. One pass over
the rows gives a quadratic approximation of the likelihood, on which scales and curves are found.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from riskcut.binning.classes import FineClasses
from riskcut.scorecard.regression import LikelihoodAt, bounded_solution
from riskcut.summaries.arrays import Flags, Floats, inverse, inverse_root, lines_of, spans_of
from riskcut.summaries.likelihood import Likelihood
from riskcut.summaries.measures import first_highest, shares

# A curve is a line in normal scores, plus a random walk with this share of the line's variance.
_ROUGHNESS = 0.3
# The scales that are tried, in log-odds. Their own prior steadies the choice for a variable of few
# classes. It is steep below, to keep a weak curve alive, and has a long tail for a strong one.
_VARIANCES = np.geomspace(0.02, 3, 40) ** 2
_EXCESS = np.log(_VARIANCES / 0.35**2)
_PRIOR_OF_VARIANCES = -2.5 * np.where(_EXCESS < 0, _EXCESS**2, np.log1p(_EXCESS**2))


class Tolerance(NamedTuple):
    """A fit stops once its step in log-odds is below both of these."""

    variance: float
    """The step's variance over the rows."""
    longest: float
    """Its size in any class. One with no bads has almost no weight, but keeps moving."""


_TOLERANCE, _MOST_PASSES = Tolerance(0.02, 0.7), 10
# Far from the answer, the approximation can call for any step. One class moves at most this far.
_LONGEST_STEP = 2.5


@dataclass(frozen=True, eq=False)
class Shape:
    """The coefficients of a variable's curve, and their prior, whose scale is chosen later.

    Those of the ordinary classes come first: a step along the trend between each two, or an effect
    for each level. Each special code and the missing value then has an effect of its own.
    """

    basis: Floats
    """What each coefficient adds to each class, and to unseen values, which is nothing."""
    bounded: Flags
    root: Floats
    """A square root of the prior covariance of the ordinary classes' coefficients."""
    precision: Floats
    """The inverse of that covariance."""

    @classmethod
    def of(cls, classes: FineClasses) -> Self:
        sizes, n = classes.counts.weights.sum(axis=1), classes.lookup.n_ordinary
        each = np.eye(len(sizes) + 1, len(sizes))
        ordinary, covariance = (
            _steps(classes, each) if len(classes.chain) else (each[:, :n], np.eye(n))
        )
        ordinary = ordinary - np.outer(each[:, :n].sum(axis=1), shares(sizes[:n]) @ ordinary[:n])
        basis = np.hstack((ordinary, each[:, n:][:, sizes[n:] > 0]))
        bounded = np.arange(basis.shape[1]) < (len(covariance) if len(classes.chain) else 0)
        return cls(
            basis, bounded, np.linalg.cholesky(covariance).astype(float), inverse(covariance)
        )

    def prior(self, information: Floats, gradient: Floats) -> Floats:
        """The likeliest prior's precision, given the likelihood's derivatives at a flat curve."""
        n, size = len(self.root), len(gradient)
        values, vectors = np.linalg.eigh(self.root.T @ information[:n, :n] @ self.root)
        precision = np.zeros((size, size))
        precision[:n, :n] = self.precision / _likeliest(values, gradient[:n] @ self.root @ vectors)
        if size > n:
            precision[n:, n:] = np.eye(size - n) / _likeliest(
                np.diag(information)[n:], gradient[n:]
            )
        return precision


def _steps(classes: FineClasses, each: Floats) -> tuple[Floats, Floats]:
    """The basis and prior covariance of the steps. Each side of a turn has its own slope."""
    sizes = shares(classes.counts.weights[classes.chain].sum(axis=1))
    middles = (np.cumsum(sizes) - sizes / 2).clip(1e-6, 1 - 1e-6)
    used = classes.signs != 0
    gaps = np.diff([NormalDist().inv_cdf(share) for share in middles.tolist()]).clip(1e-3)[used]
    signs = classes.signs[used]
    side = np.cumsum(np.diff(signs, prepend=0) != 0)
    covariance = np.outer(gaps, gaps) * np.equal.outer(side, side) + _ROUGHNESS * np.diag(gaps)
    return classes.beyond_each_step(each)[:, used] * signs, covariance


def _likeliest(information: Floats, gradient: Floats) -> float:
    """The prior variance, shared by independent coefficients, of highest marginal likelihood."""
    spread = 1 + _VARIANCES[:, None] * np.maximum(information, 0)
    twice_log = (_VARIANCES[:, None] * gradient**2 / spread - np.log(spread)).sum(axis=1)
    return float(_VARIANCES[first_highest(twice_log + _PRIOR_OF_VARIANCES)])


class Posterior:
    """The intercept and some variables' coefficients, given priors and a quadratic likelihood.

    `priors` has a precision for each of those variables, by its place among the `shapes`.
    """

    def __init__(
        self, shapes: Sequence[Shape], quadratic: Likelihood, priors: Mapping[int, Floats]
    ) -> None:
        self._shapes, self._priors = shapes, priors
        self._all = spans_of(len(shape.bounded) for shape in shapes)
        self._own = dict(zip(priors, spans_of(map(len, priors.values())), strict=True))
        self.lines = lines_of(self._all[index] for index in priors)
        precision = quadratic.information[self.lines].take(self.lines, axis=1)
        for index, span in self._own.items():
            precision[span, span] += priors[index]
        self.root = inverse_root(precision)
        self.means = self.root @ quadratic.gradient[self.lines] @ self.root

    def beside_the_others(self, index: int) -> tuple[Floats, Floats]:
        """The information and gradient of this variable at a flat curve, given the others."""
        span = self._own[index]
        root = self.root[span.start :, span]
        precision = inverse(root.T @ root)
        return precision - self._priors[index], precision @ self.means[span]

    def log_odds(self) -> Floats:
        """The likeliest intercept, and every variable's curve: flat for one that has no prior."""
        bounded = np.concatenate([[False], *(self._shapes[i].bounded for i in self._priors)])
        found = np.zeros(self._all[-1].stop)
        found[self.lines] = self._within(bounded)
        curves = (s.basis @ found[span] for s, span in zip(self._shapes, self._all, strict=True))
        return np.concatenate([found[:1], *curves])

    def _within(self, bounded: Flags) -> Floats:
        """The likeliest coefficients, with none of these negative.

        Few bounds hold any back, so it is quicker to solve for the pull of those that are passed.
        """
        found, passed = self.means, np.zeros(len(bounded), bool)
        while (new := bounded & ~passed & (found < 0)).any():
            lines = np.flatnonzero(passed := passed | new)
            root = self.root.take(lines, axis=1)
            pull = bounded_solution(root.T @ root, -self.means[lines], passed[lines])
            found = self.means + root @ pull @ self.root
            found[lines[pull > 0]] = 0
        return found


@dataclass(frozen=True, eq=False)
class Curves:
    """The fit. Its arrays have the intercept, and then every variable's classes and unseen."""

    log_odds: Floats
    gradient: Floats
    information: Floats
    spans: list[slice]

    def of(self, index: int) -> tuple[Floats, Floats]:
        """A variable's curve, and how much the rows say about each of its classes."""
        return self.log_odds[self.spans[index]], np.diag(self.information)[self.spans[index]]

    @property
    def penalty(self) -> float:
        """Twice the priors' penalty on the curves. At the fit, it follows from the gradient."""
        return max(float(self.gradient[1:] @ self.log_odds[1:]), 0.0)


def fit_curves(shapes: Sequence[Shape], measure: LikelihoodAt, intercept: float) -> Curves:
    """Fit a curve for each of these variables. Each `measure` is one pass."""
    priors: dict[int, Floats] = {}

    def solve(quadratic: Likelihood) -> Floats:
        if not priors:  # The first pass starts from each variable's prior on its own.
            for index, span in enumerate(spans_of(len(shape.bounded) for shape in shapes)):
                priors[index] = shapes[index].prior(*_beside_the_intercept(quadratic, span))
        together = Posterior(shapes, quadratic, dict(priors))
        for index, shape in enumerate(shapes):
            priors[index] = shape.prior(*together.beside_the_others(index))
        return Posterior(shapes, quadratic, priors).log_odds()

    return by_newton(shapes, measure, intercept, solve, _TOLERANCE)


def _beside_the_intercept(quadratic: Likelihood, span: slice) -> tuple[Floats, Floats]:
    information, gradient = quadratic.information, quadratic.gradient
    means = information[span, 0] / information[0, 0]
    own = information[span, span] - np.outer(means, information[0, span])
    return own, gradient[span] - means * gradient[0]


def by_newton(
    shapes: Sequence[Shape],
    measure: LikelihoodAt,
    intercept: float,
    solve: Callable[[Likelihood], Floats],
    tolerance: Tolerance,
) -> Curves:
    """From flat curves, step to the log-odds that `solve` finds on each pass's approximation."""
    spans = spans_of(len(shape.basis) for shape in shapes)
    at = np.append(intercept, np.zeros(spans[-1].stop - 1))
    here = measure(at)
    for passes in range(1, _MOST_PASSES + 1):
        step = solve(here.at_origin(at).along([shape.basis for shape in shapes])) - at
        pull = here.information @ step
        is_short = step @ pull / here.information[0, 0] < tolerance.variance
        if (is_short and np.abs(step).max() < tolerance.longest) or passes == _MOST_PASSES:
            break
        step = step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        # A variable that leaves may lower the likelihood a little. More than that is overshooting.
        while (there := measure(at + step)).value < here.value - len(at):
            step = step / 2
        at, here = at + step, there
    return Curves(at + step, here.gradient - pull, here.information, spans)
