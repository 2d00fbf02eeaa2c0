"""The development rows as a fit sees them: a few totals, and the passes that it may ask for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from riskcut.scorecard.inference import Applicants
from riskcut.summaries.arrays import TIE, Floats, Ints
from riskcut.summaries.likelihood import Likelihood, LogOddsCounts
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
        """How many variables the bads suffice for. Fractions count for more, up to a bad a row."""
        bads = min(self.class_rows.min() / self.dispersion, self.class_rows.sum())
        return max(int(bads + TIE) // BADS_PER_VARIABLE, _FEWEST_SUPPORTED)
