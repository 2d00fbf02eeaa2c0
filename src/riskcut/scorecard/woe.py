"""The regression on the candidates' WOE, which is the classic fit and the test of any other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from riskcut.binning.classes import FineClasses
from riskcut.binning.record import BinnedVariable
from riskcut.errors import RiskcutError, first_reasons
from riskcut.options.binning import Override
from riskcut.options.scorecard import ScorecardOptions
from riskcut.scorecard.development import CodedSample, Development
from riskcut.scorecard.regression import Estimate, Regression
from riskcut.scorecard.stepwise import Limit, choose
from riskcut.selection.record import Screened
from riskcut.summaries.arrays import Floats
from riskcut.summaries.likelihood import log_odds_of
from riskcut.summaries.lookup import Lookup


@dataclass(frozen=True)
class Pool:
    """The variables that a card may be made of."""

    variables: Sequence[BinnedVariable]
    screened: Screened | None
    """The screening that found them; None if the user named them."""
    classes_of: Callable[[BinnedVariable, Override | None], FineClasses] = FineClasses.of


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


def limit_of(pool: Pool, rows: Development, options: ScorecardOptions) -> Limit:
    """There is no default limit on variables that were named, or picked one from each cluster."""
    by_default = pool.screened and (options.fit == "points" or pool.screened.pick == "adds")
    supported = rows.supported_variables if by_default else None
    return Limit.of(
        options, len(pool.variables), supported, "rows" if rows.dispersion < 1 else "bads"
    )


def fit_on_woe(
    variables: Sequence[BinnedVariable],
    coded: CodedSample,
    pool: Pool,
    rows: Development,
    options: ScorecardOptions,
) -> OnWoe:
    woe = np.concatenate([variable.woe_with_unseen for variable in variables])
    names = [variable.name for variable in variables]
    # A curve keeps to its trend whatever this sign is, so a kept one need not evict another.
    free = options.keep if options.fit == "points" else ()
    measure, scatter = partial(coded.on_values, woe), partial(coded.scatter, woe)
    regression = Regression(names, measure, log_odds_of(rows.event_rate), free, scatter)
    estimate, dropped = choose(regression, options.keep, options, limit_of(pool, rows, options))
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
