"""All that applying policy rules needs, and the counts by which they are measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from riskcut.summaries.counts import EVENT, Counts
from riskcut.summaries.lookup import Lookup
from riskcut.summaries.points import Points

# The results of a set of rules as a whole. A column for each rule follows them.
TOTALS = ("declined", "first_rule")


@dataclass(frozen=True)
class Condition:
    """What a rule asks of one variable."""

    variable: str
    lookup: Lookup
    holds: tuple[int, ...]
    """For each bin, and last for a value that has none, 1 if the condition holds and else 0."""


@dataclass(frozen=True)
class Rule:
    """A rule hits the rows in which all its conditions hold."""

    text: str
    conditions: tuple[Condition, ...]
    given: bool
    """Whether the user wrote it. If not, the search found it."""


@dataclass(frozen=True)
class Approval:
    """A card, and the lowest score that it approves."""

    points: Points
    cutoff: float


def variables_of(rules: Sequence[Rule], approval: Approval | None = None) -> list[str]:
    """The columns that these rules, and any card, read."""
    names = [condition.variable for rule in rules for condition in rule.conditions]
    names += [variable.name for variable in approval.points.variables] if approval else []
    return list(dict.fromkeys(names))


def result_names(rules: Sequence[Rule]) -> list[str]:
    return [*TOTALS, *(f"rule_{number}" for number, _ in enumerate(rules, 1))]


@dataclass(frozen=True, eq=False)
class RuleCounts:
    """The rows of one sample or period that each rule hits."""

    alone: Counts
    """A line for each rule."""
    first: Counts
    """A line for the rows that no rule hits, and then for those that each is the first to hit."""

    @property
    def event_rate(self) -> float:
        """Of all the rows, hit or not."""
        weights = self.first.weights.sum(axis=0)
        return float(weights[EVENT] / weights.sum())

    def merge(self, other: Self) -> Self:
        return type(self)(self.alone.merge(other.alone), self.first.merge(other.first))


@dataclass(frozen=True)
class Cells:
    """A condition during the search: some classes of the variable on one line of the bin codes."""

    line: int
    classes: tuple[int, ...]


# The rows in which all these conditions hold. The empty one is all rows.
Segment = frozenset[Cells]
