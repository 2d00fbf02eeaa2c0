"""What every fit starts from: the rows, the variables on offer, and a regression on their WOE."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Protocol, Self

import numpy as np

from riskcut.binning.record import BinnedVariable
from riskcut.errors import RiskcutError, first_reasons
from riskcut.options.scorecard import ScorecardOptions
from riskcut.scorecard.inference import Applicants
from riskcut.scorecard.regression import Estimate, Regression
from riskcut.scorecard.stepwise import Limit, choose
from riskcut.selection.record import Screened
from riskcut.summaries.arrays import TIE, Floats, Ints
from riskcut.summaries.likelihood import Likelihood, LogOddsCounts, log_odds_of
from riskcut.summaries.lookup import Lookup
from riskcut.summaries.points import Points
from riskcut.summaries.scores import ScoreCounts

# The usual rule for a logistic regression. However few the bads, a card may have three variables.
BADS_PER_VARIABLE, _FEWEST_SUPPORTED = 10, 3


class CodedSample(Protocol):
    """Some variables' bins in the rows of a fit. Each call is a pass over them.

    An array "by cell" has a value for each variable's bins and unseen values, end to end.
    """

    def on_values(self, by_cell: Floats, coefficients: Floats) -> Likelihood:
        """The likelihood of an intercept and a coefficient on each variable's values."""

    def on_cells(self, log_odds: Floats) -> Likelihood:
        """The likelihood of an intercept followed by log-odds by cell."""

    def scatter(self, by_cell: Floats, coefficients: Floats) -> Floats | None:
        """The observed covariance of the gradient of `on_values`; None for goods and bads."""

    def regrouped(self, lookups: Mapping[str, Lookup], bin_of: Sequence[Ints]) -> Self:
        """Some of the variables in coarser bins, given the new bin of each old one."""

    def development(self, by_cell: Floats, models: Floats) -> LogOddsCounts:
        """Count the development rows on the log-odds of each line of coefficients."""

    def holdout(self, by_cell: Floats, models: Floats) -> LogOddsCounts | None:
        """Count all held-out rows likewise, if there are any."""


@dataclass(frozen=True)
class Development:
    """The development rows, as the fit sees them."""

    event_rate: float
    class_rows: Floats
    """The effective number of goods and of bads."""
    coded: Callable[[Mapping[str, Lookup]], CodedSample]
    scores: Callable[[Points], ScoreCounts]
    """How the rows fall on a card's scores."""
    dispersion: float = 1.0
    """The target's variance, as a share of that of goods and bads with the same mean."""
    applicants: Applicants | None = None
    """With rejects, these rows and those together."""

    @property
    def supported_variables(self) -> int:
        """Fractions are more evidence than goods and bads, but no row counts as more than a bad."""
        bads = min(self.class_rows.min() / self.dispersion, self.class_rows.sum())
        return max(int(bads + TIE) // BADS_PER_VARIABLE, _FEWEST_SUPPORTED)


@dataclass(frozen=True)
class Offer:
    """The variables that a card may be made of."""

    variables: Sequence[BinnedVariable]
    screened: Screened | None


@dataclass(frozen=True, eq=False)
class OnWoe:
    """The regression on some variables' WOE, and why it left any of them out."""

    offered: Sequence[BinnedVariable]
    coded: CodedSample
    regression: Regression
    estimate: Estimate
    dropped: dict[str, str]

    @property
    def variables(self) -> list[BinnedVariable]:
        return list(compress(self.offered, self.estimate.inside[1:]))

    def by_cell(self, log_odds: Sequence[Floats]) -> Floats:
        """Lay out the log-odds of `variables` for `coded`, with zeros for those left out."""
        own = dict(zip((variable.name for variable in self.variables), log_odds, strict=True))
        return np.concatenate([own.get(v.name, 0 * v.woe_with_unseen) for v in self.offered])

    def model(self, intercept: float) -> Floats:
        """The coefficients that take those log-odds as they are."""
        return np.append(intercept, self.estimate.inside[1:])


def lookups_of(variables: Sequence[BinnedVariable]) -> dict[str, Lookup]:
    return {variable.name: variable.lookup for variable in variables}


def limit_of(offer: Offer, rows: Development, options: ScorecardOptions) -> Limit:
    """Variables that the user named, or picked one from each cluster, have no default limit."""
    by_default = offer.screened and (options.fit == "points" or offer.screened.pick == "adds")
    supported = rows.supported_variables if by_default else None
    return Limit.of(
        options, len(offer.variables), supported, "rows" if rows.dispersion < 1 else "bads"
    )


def fit_on_woe(
    variables: Sequence[BinnedVariable],
    coded: CodedSample,
    offer: Offer,
    rows: Development,
    options: ScorecardOptions,
) -> OnWoe:
    woe = np.concatenate([variable.woe_with_unseen for variable in variables])
    names = [variable.name for variable in variables]
    # A curve keeps to its trend whatever this sign is, so a kept one need not evict another.
    free = options.keep if options.fit == "points" else ()
    measure, scatter = partial(coded.on_values, woe), partial(coded.scatter, woe)
    regression = Regression(names, measure, log_odds_of(rows.event_rate), free, scatter)
    estimate, dropped = choose(regression, options.keep, options, limit_of(offer, rows, options))
    if len(dropped) == len(variables):
        raise no_variable(dropped)
    return OnWoe(variables, coded, regression, estimate, dropped)


class NoVariableError(RiskcutError):
    """No variable is left for a scorecard. `reasons` says why each was left out."""

    reasons: dict[str, str]


def no_variable(reasons: dict[str, str]) -> NoVariableError:
    remedy = "Name variables in keep or columns to use them regardless."
    causes = ["No variable is left for a scorecard.", *first_reasons(reasons), remedy]
    error = NoVariableError(" ".join(causes))
    error.reasons = reasons
    return error
