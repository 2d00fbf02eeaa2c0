"""Every key of a saved set of policy rules, and what is left out of one for privacy."""

from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import StrictBool as Bool
from pydantic import StrictFloat as Float
from pydantic import StrictStr as Text
from pydantic import model_validator

from riskcut.data.samples import DEVELOPMENT
from riskcut.options.rules import RuleOptions
from riskcut.rules.record import RuleSet
from riskcut.saved.privacy import unquoted
from riskcut.saved.schema import (
    Part,
    SavedCounts,
    SavedDefinitions,
    SavedLookup,
    SavedNote,
    SavedOutcome,
    SavedPoints,
)
from riskcut.summaries.rules import Approval, Condition, Rule, RuleCounts


class SavedCondition(Part, record=Condition):
    variable: Text
    lookup: SavedLookup
    holds: tuple[Literal[0, 1], ...]

    @model_validator(mode="after")
    def _covers_each_bin(self) -> Self:
        if len(self.holds) != self.lookup.build().n_bins + 1:
            raise ValueError("it does not say of each bin whether it holds")
        return self


class SavedRule(Part, record=Rule):
    text: Text
    conditions: tuple[SavedCondition, ...]
    given: Bool


class SavedApproval(Part, record=Approval):
    points: SavedPoints
    cutoff: Float


class SavedRuleCounts(Part, record=RuleCounts):
    alone: SavedCounts
    first: SavedCounts

    def build(self) -> RuleCounts:
        """With no rules, JSON's empty list does not show the two classes."""
        alone, first = self.alone.build(), self.first.build()
        return RuleCounts(alone if len(alone) else first[:0], first)


class SavedRules(Part, record=RuleSet):
    rules: tuple[SavedRule, ...]
    approval: SavedApproval | None
    outcome: SavedOutcome
    options: dict[Text, Any]
    samples: dict[Text, SavedRuleCounts]
    periods: dict[Text, SavedRuleCounts]
    set_aside: dict[Text, Text]
    notes: tuple[SavedNote, ...]
    derived: SavedDefinitions | None
    clashes: tuple[Text, ...]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        RuleOptions.parse(self.options)
        groups = (*self.samples.values(), *self.periods.values())
        sizes = {(len(group.alone.rows), len(group.first.rows) - 1) for group in groups}
        if DEVELOPMENT not in self.samples or sizes != {(len(self.rules),) * 2}:
            raise ValueError("its counts are not those of its rules")
        return self


def without_cells(record: RuleSet) -> RuleSet:
    """A note on a column, or the reason for setting it aside, may quote one person's value."""
    notes = (replace(n, text=unquoted(n.text)) if n.variable else n for n in record.notes)
    set_aside = {
        n: why if "by you" in why else unquoted(why) for n, why in record.set_aside.items()
    }
    return replace(record, notes=tuple(notes), set_aside=set_aside)
