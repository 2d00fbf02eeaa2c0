"""Whether a condition raises the bad rate further than the best of a search would by chance."""

import math
from dataclasses import dataclass

import numpy as np

from riskcut.summaries.arrays import Flags, Floats
from riskcut.summaries.counts import EVENT, NON_EVENT
from riskcut.summaries.measures import likelihood_ratio

# The chance that pure noise gives a rule is at most about this.
_FALSE_RULE_RATE = 0.01
_TINY = 1e-300


def excess(sums: Floats, rate: float | Floats) -> Floats:
    """The log-likelihood ratio of some rows' own bad rate to this one; negative if it is lower."""
    goods, bads = sums[:, NON_EVENT] + _TINY, sums[:, EVENT] + _TINY
    own = bads / (goods + bads)
    ratio: Floats = bads * np.log(own / rate) + goods * np.log((1 - own + _TINY) / (1 - rate))
    return np.copysign(ratio, own - rate)


@dataclass(frozen=True, eq=False)
class ChanceTest:
    """A G-test that allows for the search.

    Fractions are tested as goods and bads. Their own variance would be smaller, but a few large
    losses among many small ones could then make a rule of noise.
    """

    rows_per_weight: Floats
    """For goods and for bads, the factor that turns a weight into rows of equal evidence."""

    def effective(self, sums: Floats) -> Floats:
        return sums[..., :2] * self.rows_per_weight

    def passes(self, parts: Floats, whole: Floats, costs: Floats | float) -> Flags:
        """Test each part against the rest of the whole, allowing for the costs of finding it."""
        evidence = _minus_log_p(self.effective(parts), self.effective(whole))
        if parts.shape[-1] > 2:  # or else a few large weights could make a rule
            evidence = np.minimum(evidence, _minus_log_p(parts[..., 2:], whole[..., 2:]))
        return evidence.round(6) > costs - math.log(_FALSE_RULE_RATE)


def _minus_log_p(parts: Floats, whole: Floats) -> Floats:
    """Minus the log of the G-test's one-sided p-value, by a formula that holds for small ones."""
    is_riskier = parts[..., EVENT] * whole[NON_EVENT] > parts[..., NON_EVENT] * whole[EVENT]
    statistic = np.maximum(likelihood_ratio(parts, whole), 1)
    return np.where(is_riskier, (statistic + np.log(2 * math.pi * statistic)) / 2, 0)
