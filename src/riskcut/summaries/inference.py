"""The rule by which rejected applicants, who have no outcome, count in a fit."""

from dataclasses import dataclass

from riskcut.summaries.arrays import Floats


@dataclass(frozen=True, eq=False)
class Inference:
    """Gives each reject a share of a bad, and every row a weight, by the accepts' own card.

    A row's result depends on its bins alone, so neither its place nor a random draw matters.
    """

    units: Floats
    """That card's points by cell, in whole units."""
    cuts: Floats
    """The lowest score, in those units, of each band but the first."""
    rates: Floats
    """The share of a bad that a reject in each band is."""
    log_odds: Floats | None
    """An intercept and log-odds by cell, if those give each reject's share in place of `rates`."""
    accept_factors: Floats
    """For each band and class, the factor on an accept's weight."""
    reject_factor: float
    """The factor on a reject's weight. It is 0 where accepts stand in for the rejects."""
