"""Logistic regression on WOE columns with no negative coefficient, by Newton's method."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from riskcut.errors import listing
from riskcut.summaries.arrays import TIE, Flags, Floats
from riskcut.summaries.correlations import NO_NEW_VARIANCE
from riskcut.summaries.likelihood import Likelihood
from riskcut.summaries.measures import first_highest
from riskcut.summaries.tails import normal_above

LikelihoodAt = Callable[[Floats], Likelihood]

# Newton steps shrink quadratically, so after a step this small only rounding error remains.
_LAST_STEP = 1e-6
# Block exchanges nearly always settle in a few rounds; single ones are slow, but always do.
_BLOCK_EXCHANGES = 20
# Added to the information, as a share of its largest entry, so that it can always be inverted.
_JITTER = 1e-14


@dataclass(frozen=True, eq=False)
class Maximum:
    """The result of maximising a likelihood, which may not have converged."""

    coefficients: Floats
    likelihood: Likelihood
    """The likelihood at the coefficients before the last step."""
    last_step: Floats

    @property
    def converged(self) -> bool:
        return bool(np.abs(self.last_step).max() < _LAST_STEP)


def maximise(measure: LikelihoodAt, start: Floats, bounded: Flags, max_passes: int) -> Maximum:
    """Maximise a likelihood by Newton's method, halving any step that lowers it.

    Each call of `measure` is a pass over the rows.
    """
    at, here = start, measure(start)
    step = newton_step(at, here, bounded)
    for _ in range(max_passes - 1):
        if Maximum(at, here, step).converged:
            break
        there = measure(at + step)
        if there.value < here.value - TIE * abs(here.value):
            step = step / 2
        else:
            at, here = at + step, there
            step = newton_step(at, here, bounded)
    return Maximum(at + step, here, step)


def newton_step(at: Floats, here: Likelihood, bounded: Flags) -> Floats:
    information = here.information + _JITTER * here.information.max() * np.eye(len(at))
    return bounded_solution(information, here.gradient + information @ at, bounded) - at


def bounded_solution(matrix: Floats, target: Floats, bounded: Flags) -> Floats:
    """Find the x that minimises x'Ax/2 - b'x with `x[bounded] >= 0`, by principal pivoting."""
    free = np.ones(len(target), bool)
    tolerance = TIE * np.abs(target).max(initial=0)
    for exchange in count():
        solution, lines = np.zeros(len(target)), free.nonzero()[0]
        solution[lines] = np.linalg.solve(matrix[lines][:, lines], target[lines])
        pull = target - matrix @ solution
        misplaced = np.where(free, bounded & (solution < 0), pull > tolerance).nonzero()[0]
        if not len(misplaced):
            break
        free[misplaced if exchange < _BLOCK_EXCHANGES else misplaced[-1]] ^= True
    return solution


def with_prior(likelihood: Likelihood, distance: Floats, precision: Floats) -> Likelihood:
    """Add the log of a normal prior on each coefficient, at this distance from its mean."""
    pull = precision * distance
    return likelihood.merge(Likelihood(-float(pull @ distance) / 2, -pull, np.diag(precision)))


# A likelihood that has a maximum converges in about half this many passes.
_PASSES = 15
_PENALISED_PASSES = 60
# Alone, a WOE column has the coefficient 1. Under separation, this normal prior holds each near it.
_PRIOR_MEAN, _PRIOR_PRECISION = 1.0, 1.0


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fit of the intercept and then every candidate. Those left out have coefficient 0."""

    coefficients: Floats
    gradient: Floats
    information: Floats
    scatter: Floats | None = None
    """The gradient's observed covariance. For goods and bads, the information stands for it."""

    @property
    def dispersion(self) -> float:
        """The residuals' variance, as a share of what goods and bads would leave."""
        return 1.0 if self.scatter is None else self.scatter[0, 0] / self.information[0, 0]

    @property
    def inside(self) -> Flags:
        return np.append(True, self.coefficients[1:] != 0)

    @property
    def inverse(self) -> Floats:
        """The inverse of the information, with zeros for the candidates left out."""
        inverse, among = np.zeros_like(self.information), np.ix_(self.inside, self.inside)
        inverse[among] = np.linalg.inv(self.information[among])
        return inverse

    @property
    def covariance(self) -> Floats:
        """The coefficients' covariance matrix. For fractions it is the sandwich estimate."""
        inverse = self.inverse
        return inverse if self.scatter is None else inverse @ self.scatter @ inverse

    def entry_z(self) -> Floats:
        """Return the signed root of the score test for each candidate left out; 0 for others."""
        own = np.eye(len(self.gradient)) - self.information @ self.inverse
        scatter = self.information if self.scatter is None else self.scatter
        spread = np.sqrt(np.maximum(((own @ scatter) * own).sum(axis=1), 0))
        out = ~self.inside & (spread > 0)
        z: Floats = np.divide(self.gradient, spread, out=np.zeros(len(spread)), where=out)
        return z


def without_variable(coefficients: Floats, covariance: Floats, index: int) -> tuple[Floats, Floats]:
    """The coefficients and covariance once one is held at 0, if the likelihood were quadratic."""
    slopes = covariance[index] / covariance[index, index]
    smaller = covariance - np.outer(slopes, covariance[index])
    return coefficients - slopes * coefficients[index], smaller


def p_value(z: float) -> float:
    """Return the two-sided p-value of a standard normal statistic."""
    return 2 * normal_above(abs(z))


class Regression:
    """Fits subsets of the candidates. Index 0 is the intercept."""

    def __init__(
        self,
        names: Sequence[str],
        measure: LikelihoodAt,
        log_odds: float,
        free: Collection[str] = (),
        observe: Callable[[Floats], Floats | None] = lambda _: None,
    ) -> None:
        """The candidates in `free` may have a negative coefficient.

        `observe` gives the `Estimate.scatter` at some coefficients.
        """
        self.names = ("", *names)
        self._bounded = np.array([False, *(name not in free for name in names)])
        self.notes: list[str] = []
        """Warnings about the latest fit."""
        self._measure, self._observe = measure, observe
        self._flat = np.append(log_odds, np.zeros(len(names)))
        # With no slopes every row has one variance, so the information is the cross-products.
        products = measure(self._flat).information
        moments = products / products[0, 0]
        self._scatter = moments - np.outer(moments[0], moments[0])
        self._varies = np.diag(self._scatter) > NO_NEW_VARIANCE * np.diag(moments)

    def correlations(self, among: Flags) -> Floats:
        scatter = self._scatter[np.ix_(among, among)]
        deviations = np.sqrt(np.diag(scatter))
        correlations: Floats = scatter / np.outer(deviations, deviations)
        return correlations

    def closest(self, index: int, among: Flags) -> tuple[str, float]:
        """Return the variable most correlated with this one, and the correlation."""
        lines = np.flatnonzero(among[1:]) + 1
        # A constant column is correlated with nothing.
        variances = np.where(self._varies, np.diag(self._scatter), np.inf)
        corr = self._scatter[index, lines] / np.sqrt(variances[index] * variances[lines])
        best = first_highest(np.abs(corr))
        return self.names[lines[best]], float(corr[best])

    def redundant(self) -> dict[int, str]:
        """Find the candidates whose WOE is constant or follows from earlier ones, and say why."""
        left, reasons = self._scatter.copy(), {}
        earlier = np.zeros(len(left), bool)
        for index in range(1, len(left)):
            if not self._varies[index]:
                reasons[index] = "the same WOE in every row"
            elif left[index, index] < NO_NEW_VARIANCE * self._scatter[index, index]:
                name, corr = self.closest(index, earlier)
                others = "" if corr**2 > 1 - NO_NEW_VARIANCE else " and others"
                reasons[index] = f"its WOE follows exactly from {name}{others}"
            else:
                left -= np.outer(left[index], left[index] / left[index, index])
                earlier[index] = True
        return reasons

    def fit(self, allowed: Flags) -> Estimate:
        """Fit the allowed candidates by maximum likelihood, with no negative coefficient."""
        start = self._first_guess(allowed)
        maximum, whole = self._maximise(allowed, start, penalised=False)
        self.notes = []
        if not maximum.converged:
            self._explain_separation(allowed, maximum)
            maximum, whole = self._maximise(allowed, start, penalised=True)
        if not maximum.converged:
            self.notes.append(
                f"The fit had not converged after {_PENALISED_PASSES} steps, so the points are "
                "approximate. Use fewer variables."
            )
        coefficients = np.zeros(len(allowed))
        coefficients[allowed] = np.where(
            np.abs(maximum.coefficients) > TIE, maximum.coefficients, 0
        )
        if (scatter := self._observe(coefficients)) is not None:
            scatter = scatter + TIE * whole.information  # since a perfect fit leaves none
        return Estimate(coefficients, whole.gradient, whole.information, scatter)

    def _maximise(
        self, allowed: Flags, start: Floats, penalised: bool
    ) -> tuple[Maximum, Likelihood]:
        """Return the maximum for the allowed candidates, and the likelihood there for them all."""
        measured: list[Likelihood] = []
        precision = np.append(0, allowed[1:] * _PRIOR_PRECISION * penalised)

        def measure(some: Floats) -> Likelihood:
            coefficients = np.zeros(len(allowed))
            coefficients[allowed] = some
            distance = coefficients - _PRIOR_MEAN
            whole = with_prior(self._measure(coefficients), distance, precision)
            measured[:] = [whole]
            among = np.ix_(allowed, allowed)
            return Likelihood(whole.value, whole.gradient[allowed], whole.information[among])

        passes = _PENALISED_PASSES if penalised else _PASSES
        maximum = maximise(measure, start[allowed], self._bounded[allowed], passes)
        return maximum, measured[0]

    def _first_guess(self, allowed: Flags) -> Floats:
        """Start from coefficients that give the log-odds a slope of 1 on each WOE column alone."""
        guess, lines = self._flat.copy(), np.flatnonzero(allowed)[1:]
        if len(lines):
            scatter = self._scatter[np.ix_(lines, lines)]
            guess[lines] = bounded_solution(scatter, np.diag(scatter), lines > 0)
        return guess

    def _explain_separation(self, allowed: Flags, maximum: Maximum) -> None:
        lines = np.flatnonzero(allowed)[1:]
        moves = np.abs(maximum.last_step[1:]) * np.sqrt(np.diag(self._scatter)[lines])
        running = [self.names[line] for line in lines[moves >= moves.max() / 10]]
        self.notes.append(
            f"Goods and bads are completely separated, in some or all rows, by {listing(running)}, "
            "so the likelihood has no maximum. The coefficients were held back by a penalty, and "
            "their p-values are only a guide. Look for a leak, or use fewer variables or bins."
        )
