"""The record of a set of policy rules, and its tables."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from riskcut.data.samples import DEVELOPMENT
from riskcut.data.target import Outcome
from riskcut.errors import Note, counted
from riskcut.rules.conditions import TOPIC
from riskcut.summaries.arrays import Floats
from riskcut.summaries.counts import EVENT, Counts
from riskcut.summaries.definitions import Definitions
from riskcut.summaries.rules import Approval, Rule, RuleCounts
from riskcut.summaries.tables import by_group
from riskcut.summaries.tails import beta_below
from riskcut.summaries.wording import Wording

FADED = "Faded"
_FADED_P_VALUE = 0.05


@dataclass(frozen=True, eq=False)
class RuleSet:
    """Rules in their order, with their counts among the rows that any card approves."""

    rules: tuple[Rule, ...]
    approval: Approval | None
    outcome: Outcome
    options: dict[str, Any]
    """The options that the user gave, as plain values."""
    samples: dict[str, RuleCounts]
    """Development, and then each holdout or later sample."""
    periods: dict[str, RuleCounts]
    set_aside: dict[str, str]
    """The reason for each candidate that was not searched."""
    notes: tuple[Note, ...]
    derived: Definitions | None
    """How the variables that come from logs are computed."""
    clashes: tuple[str, ...]
    """The development table's columns that are named like a result."""

    @property
    def weighted(self) -> bool:
        """Whether development had weights, or the later rows on which it was measured."""
        sizes = ((own.first.rows.sum(), own.first.weights.sum()) for own in self.samples.values())
        return self.outcome.weighted or not all(math.isclose(*both) for both in sizes)

    @property
    def wording(self) -> Wording:
        return Wording(self.outcome.fractional, self.weighted)


def _figures(hit: Counts, everyone: Counts, wording: Wording, prefix: str = "") -> dict[str, Any]:
    weighted, whole = wording.weighted, everyone.weights.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        rates = hit.weights[:, EVENT] / hit.weights.sum(axis=1)
        figures = {
            **({"rows": hit.rows.sum(axis=1)} if weighted else {}),
            "count": (hit.weights if weighted else hit.rows).sum(axis=1),
            "events": (hit.weights if wording.by_weight else hit.rows)[:, EVENT],
            "hit_rate": hit.weights.sum(axis=1) / whole.sum(),
            "event_rate": rates,
            "lift": rates / (whole[EVENT] / whole.sum()),
        }
    return {prefix + name: values for name, values in figures.items()}


def rules_table(record: RuleSet, heading: str, groups: Mapping[str, RuleCounts]) -> pl.DataFrame:
    """Each rule in each group: alone, and in the `added_` columns, beyond the earlier rules."""
    rules, wording = record.rules, record.wording

    def of_group(counts: RuleCounts) -> pl.DataFrame:
        columns = {
            "rule": np.arange(1, len(rules) + 1),
            "conditions": pl.Series([rule.text for rule in rules], dtype=pl.String),
            "given": pl.Series([rule.given for rule in rules], dtype=pl.Boolean),
            **_figures(counts.alone, counts.first, wording),
            **_figures(counts.first[1:], counts.first, wording, "added_"),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    if not groups:
        return by_group(heading, {"": of_group(record.samples[DEVELOPMENT])}).clear()
    return by_group(heading, {label: of_group(counts) for label, counts in groups.items()})


def together_table(record: RuleSet, heading: str, groups: Mapping[str, RuleCounts]) -> pl.DataFrame:
    """What all the rules do together, in each group."""
    first = Counts.stacked([counts.first for counts in groups.values()])
    everyone, declined = first.weights.sum(axis=1), first.weights[:, 1:].sum(axis=1)

    def rate(weights: Floats) -> Floats:
        rates: Floats = weights[:, EVENT] / weights.sum(axis=1)
        return rates

    with np.errstate(invalid="ignore", divide="ignore"):
        columns = {
            heading: list(groups),
            "rows": first.rows.sum(axis=(1, 2)),
            "event_rate": rate(everyone),
            "declined": declined.sum(axis=1) / everyone.sum(axis=1),
            "events_declined": declined[:, EVENT] / everyone[:, EVENT],
            "declined_event_rate": rate(declined),
            "lift": rate(declined) / rate(everyone),
            "remaining_event_rate": rate(first.weights[:, 0]),
        }
    return pl.DataFrame(columns, nan_to_null=True)


def faded_notes(record: RuleSet, min_lift: float) -> Iterator[Note]:
    """Point out each rule that was found, but whose lift in another sample is surely too low."""
    table = rules_table(record, "sample", record.samples)
    for row in table.filter(pl.col("sample") != DEVELOPMENT, ~pl.col("given")).rows(named=True):
        rows = row.get("added_rows", row["added_count"])
        bads = rows * (row["added_event_rate"] or 0)
        wanted = min_lift * record.samples[row["sample"]].event_rate
        p_value = 1 - beta_below(wanted, bads + 0.5, rows - bads + 0.5)
        if rows and wanted and p_value < _FADED_P_VALUE:
            text = (
                f"Rule {row['rule']} has a lift of only {row['added_lift']:.2f} on the "
                f"{counted(rows, 'row')} that it adds in {row['sample']}."
            )
            yield Note(FADED, None, text)


def none_found_note(record: RuleSet, min_lift: float) -> Note:
    rate = record.samples[DEVELOPMENT].event_rate
    if min_lift * rate >= 1:
        why = f"at a bad rate of {rate:.1%}, no lift reaches {min_lift:g}. Lower min_lift."
    else:
        why = "none within the limits on lift and hit rate does better than chance could."
    text = f"No rule was found{' beyond yours' * bool(record.rules)}: {why}"
    return Note(TOPIC, None, record.wording.sentence(text))
