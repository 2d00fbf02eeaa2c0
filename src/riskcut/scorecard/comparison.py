"""A card against the score in use, on the same rows: their Ginis, and whom they would swap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from riskcut.errors import RiskcutError
from riskcut.options.scorecard import ComparisonOptions
from riskcut.scorecard.backtests import Check, checks_table
from riskcut.scorecard.discrimination import (
    Z_95,
    Discrimination,
    delong_error,
    discrimination,
    placements_of,
)
from riskcut.scorecard.record import Card
from riskcut.scorecard.regression import p_value
from riskcut.summaries.arrays import TIE, Flags, Floats, Ints
from riskcut.summaries.counts import EVENT, Counts
from riskcut.summaries.pairs import PairCounts
from riskcut.summaries.scores import ScoreCounts
from riskcut.summaries.tails import normal_above
from riskcut.summaries.wording import Wording

NEW, OLD = "card", "against"
_USUAL_APPROVAL = 0.8


class Side(NamedTuple):
    """One of the two scores, with higher as safer."""

    counts: ScoreCounts
    lines: Ints
    """For each row of the pairs, its line in the counts."""
    mixed: Floats
    """For each score, the `Spread.mixed_squares`."""

    @property
    def discrimination(self) -> Discrimination:
        return discrimination(self.counts, self.mixed)

    @property
    def approved(self) -> Floats:
        """The weight of each class at or above each score."""
        return np.cumsum(self.counts.counts.weights[::-1], axis=0)[::-1]

    def nearest(self, approval_rate: float) -> float:
        """The cut-off whose approval rate is nearest to this one."""
        sizes = self.approved.sum(axis=1)
        return float(
            self.counts.scores[np.abs(sizes / sizes[0] - approval_rate).round(10).argmin()]
        )

    def loosest(self, event_rate: float) -> float | None:
        """The lowest cut-off at which the approved have at most this event rate."""
        within = self.approved[:, EVENT] / self.approved.sum(axis=1) <= event_rate + TIE
        return float(self.counts.scores[within.argmax()]) if within.any() else None

    def approves(self, cutoff: float) -> Flags:
        return self.counts.scores[self.lines] >= cutoff


class Policy(NamedTuple):
    basis: str
    cutoff: float
    against_cutoff: float


@dataclass(frozen=True, eq=False)
class Compared:
    card: Card
    against: str
    """What the card is compared with, in words."""
    pairs: PairCounts
    sign: int
    """-1 if a higher old score is riskier."""
    options: ComparisonOptions
    weighted: bool

    def by_class(self, column: str) -> Floats:
        frame = self.pairs.frame
        by_class: Floats = frame[column].to_numpy()[:, None] * np.eye(2)[frame["class"].to_numpy()]
        return by_class

    @property
    def wording(self) -> Wording:
        return Wording("mixed" in self.pairs.frame, self.weighted)

    @property
    def mixed(self) -> Floats:
        frame = self.pairs.frame
        return frame["mixed"].to_numpy() if self.wording.fractional else np.zeros(frame.height)

    @cached_property
    def sides(self) -> tuple[Side, Side]:
        def side(values: Floats) -> Side:
            scores, lines = np.unique(values, return_inverse=True)
            rows = self.by_class("rows").astype(np.int64)
            counts, squares = (
                Counts(rows, self.by_class(name)).regroup(lines, len(scores))
                for name in ("weight", "squares")
            )
            mixed = np.bincount(lines, self.mixed, len(scores)).astype(np.float64)
            return Side(ScoreCounts(scores, counts, squares.weights), lines, mixed)

        new, old = (self.pairs.frame[name].to_numpy() for name in ("new", "old"))
        return side(new), side(self.sign * old)

    @cached_property
    def gain(self) -> tuple[float, float]:
        """The card's Gini less the other's, with its standard error by DeLong's paired test."""
        (new, of_new), (old, of_old) = (placements_of(side.counts) for side in self.sides)
        gaps = of_new[self.sides[0].lines] - of_old[self.sides[1].lines] - (new - old)
        error = delong_error(gaps, self.by_class("squares"), self.mixed, self.sides[0].counts)
        return 2 * (new - old), 2 * error

    @property
    def z(self) -> float:
        gain, error = self.gain
        return gain / error if error else math.copysign(math.inf, gain) if gain else 0.0

    @cached_property
    def policies(self) -> list[Policy]:
        (new, old), given = self.sides, self.options
        if given.against_cutoff is not None:
            against = self.sign * given.against_cutoff
        elif given.cutoff is not None and given.approval_rate is None:
            against = old.nearest(self.rates(new.approves(given.cutoff))[0])
        else:
            against = old.nearest(given.approval_rate or _USUAL_APPROVAL)
        approval, event_rate = self.rates(old.approves(against))
        if not approval:
            raise RiskcutError(
                f"against_cutoff={given.against_cutoff:g} approves no row. Give a score that some "
                "rows reach."
            )
        cutoffs = {
            "equal approval rate": new.nearest(approval),
            "equal bad rate": new.loosest(event_rate),
            "given cut-offs": given.cutoff,
        }
        return [Policy(basis, own, against) for basis, own in cutoffs.items() if own is not None]

    def rates(self, among: Flags) -> tuple[float, float]:
        """These pairs' share of all rows, and their event rate."""
        weights = self.by_class("weight")
        size = float(weights[among].sum())
        return size / weights.sum(), weights[among, EVENT].sum() / size if size else math.nan


def ginis_table(compared: Compared) -> pl.DataFrame:
    gain, error = compared.gain
    rows: list[dict[str, object]] = [
        {"score": label, **side.discrimination._asdict()}
        for label, side in zip((NEW, OLD), compared.sides, strict=True)
    ]
    difference = {
        "score": "difference",
        "auc": gain / 2,
        "gini": gain,
        "gini_low": gain - Z_95 * error,
        "gini_high": gain + Z_95 * error,
        "p_value": p_value(compared.z),
    }
    return pl.DataFrame([*rows, difference]).fill_nan(None)


def comparison_tests(compared: Compared) -> pl.DataFrame:
    """The light is on the one-sided test of whether the card is the weaker."""
    check = Check("Gini gain", None, compared.gain[0], normal_above(-compared.z), "p_value")
    return checks_table([check], compared.options.limits)


def _cutoffs(compared: Compared, policy: Policy) -> dict[str, object]:
    return policy._replace(against_cutoff=compared.sign * policy.against_cutoff)._asdict()


def policies_table(compared: Compared) -> pl.DataFrame:
    def row(policy: Policy) -> dict[str, object]:
        found = _cutoffs(compared, policy)
        for start, side, cutoff in zip(("", "against_"), compared.sides, policy[1:], strict=True):
            names = f"{start}approval_rate", f"{start}event_rate"
            found.update(zip(names, compared.rates(side.approves(cutoff)), strict=True))
        return found

    return pl.DataFrame(list(map(row, compared.policies))).fill_nan(None)


def swaps_table(compared: Compared) -> pl.DataFrame:
    rows = [row for policy in compared.policies for row in _swap_sets(compared, policy)]
    return pl.DataFrame(rows).fill_nan(None)


def _swap_sets(compared: Compared, policy: Policy) -> Iterator[dict[str, object]]:
    new = compared.sides[0].approves(policy.cutoff)
    old = compared.sides[1].approves(policy.against_cutoff)
    sets = {
        "approved by both": new & old,
        "swapped in": new & ~old,
        "swapped out": ~new & old,
        "declined by both": ~new & ~old,
    }
    for name, among in sets.items():
        rows, weights, amounts = (
            compared.by_class(column)[among].sum(axis=0) for column in ("rows", "weight", "amount")
        )
        share, event_rate = compared.rates(among)
        money = {"amount": amounts.sum(), "event_amount": amounts[EVENT]}
        yield {
            **_cutoffs(compared, policy),
            "set": name,
            "rows": int(rows.sum()),
            "share": share,
            "events": weights[EVENT] if compared.wording.fractional else int(rows[EVENT]),
            "event_rate": event_rate,
            **(money if compared.options.amount else {}),
        }
