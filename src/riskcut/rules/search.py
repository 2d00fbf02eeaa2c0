"""Find policy rules one after another, each among the rows that the earlier ones leave.

The search sees no rows. It asks for segments' sums by cell, each of which shows what every further
condition would do. A beam of promising segments gives the candidates, and the best are refined by
choosing each of their conditions again, given the others.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from riskcut.options.rules import SearchOptions
from riskcut.rules.chance import ChanceTest, excess
from riskcut.rules.choices import Choices
from riskcut.rules.classes import Classes
from riskcut.rules.conditions import FEWEST_ROWS
from riskcut.summaries.arrays import TIE, Floats, Ints
from riskcut.summaries.counts import EVENT
from riskcut.summaries.rules import Cells, Segment

EVERYONE: Segment = frozenset()

# Gives each segment's sums by cell, without the rows that the rules listed with it hit.
Summing = Callable[[Sequence[tuple[Segment, Sequence[Segment]]]], Floats]

# The beam is as wide as this much work allows, in values summed. Judging a variable's conditions
# takes as long as summing so many rows.
_WORK, _ROWS_OF_JUDGING = 1e9, 50_000
_NARROWEST, _WIDEST = 6, 24
# So many candidates are refined at a time, so many times at the most.
_FINALISTS, _REFINEMENTS = 3, 5


@dataclass(frozen=True, eq=False)
class Population:
    """The development rows, against which hit rates and lifts are measured."""

    rows: int
    weights: Floats
    squared_weights: Floats


def search_rules(
    variables: Sequence[Classes], summing: Summing, population: Population, options: SearchOptions
) -> list[Segment]:
    """The rules, in order. There is a variable for each line of the bin codes."""
    choices = Choices(variables)
    sums, left = _Remaining(choices, summing), options.max_declined
    width = int(_WORK / len(variables) / (population.rows + _ROWS_OF_JUDGING))
    width = min(max(width, _NARROWEST), _WIDEST)
    while len(sums.rules) < options.max_rules and left >= options.min_hit_rate:
        most = min(options.max_hit_rate, left)
        if not (rule := _NextRule(choices, sums, population, options, most).best(width)):
            break
        left -= sums.total(rule)[:2].sum() / population.weights.sum()
        sums.decline(rule)
    return sums.rules


class _Remaining:
    """Segments' sums over the rows that no rule has hit yet.

    A rule hits few rows, so a segment that was summed before it needs only those taken out.
    """

    def __init__(self, choices: Choices, summing: Summing) -> None:
        self.rules: list[Segment] = []
        self.costs: dict[Cells, float] = {}
        self._choices, self._summing = choices, summing
        self._known: dict[Segment, Floats] = {}
        self._before_last_rule: dict[Segment, Floats] = {}

    def __getitem__(self, segment: Segment) -> Floats:
        return self._known[segment]

    def fetch(self, segments: Iterable[Segment]) -> None:
        """Make these segments' sums known, in one pass."""
        wanted = [segment for segment in dict.fromkeys(segments) if segment not in self._known]
        if not wanted:
            return
        earlier, rules = self._before_last_rule, self.rules
        asked = [(s | rules[-1], rules[:-1]) if s in earlier else (s, rules) for s in wanted]
        for segment, sums in zip(wanted, self._summing(asked), strict=True):
            self._known[segment] = (earlier[segment] - sums).clip(0) if segment in earlier else sums

    def total(self, segment: Segment) -> Floats:
        """The sums of a segment that is known, or that is one condition more than a known one."""
        if segment in self._known:
            return self._choices.total(self._known[segment])
        last = next(cells for cells in _in_order(segment) if segment - {cells} in self._known)
        return self._choices.total(self._known[segment - {last}], last)

    def decline(self, rule: Segment) -> None:
        self.rules.append(rule)
        self._before_last_rule, self._known = self._known, {}


def _in_order(segment: Segment) -> list[Cells]:
    return sorted(segment, key=lambda cells: (cells.line, cells.classes))


def _shorter(rule: Segment) -> list[Segment]:
    return [rule - {cells} for cells in _in_order(rule)]


class _Extensions(NamedTuple):
    """A segment's sums with each choice added."""

    order: Ints
    sums: Floats


class _NextRule:
    """The search for one rule."""

    def __init__(
        self,
        choices: Choices,
        sums: _Remaining,
        population: Population,
        options: SearchOptions,
        max_hit_rate: float,
    ) -> None:
        self._choices, self._sums, self._depth = choices, sums, options.max_conditions
        self._test = ChanceTest(population.weights / population.squared_weights)
        weight = population.weights.sum()
        self._least = (options.min_hit_rate - TIE) * weight
        self._most = (max_hit_rate + TIE) * weight
        self._min_rate = options.min_lift * population.weights[EVENT] / weight
        self._extended: dict[Segment, _Extensions] = {}
        self._candidates: dict[Segment, float] = {}

    def best(self, width: int) -> Segment | None:
        if self._min_rate >= 1:
            return None
        beam = [EVERYONE]
        for depth in range(1, self._depth + 1):
            self._extend(beam)
            if depth < self._depth:
                beam = self._promising(beam, width)
        for _ in range(_REFINEMENTS):
            finalists = list(islice(self._ranked(), _FINALISTS))
            if not finalists or self._is_refined(finalists[0]):
                break
            self._extend(shorter for rule in finalists for shorter in _shorter(rule))
        return next(filter(self._is_refined, self._ranked()), None)

    def _extend(self, segments: Iterable[Segment]) -> None:
        """Try every choice on these segments, and note the results that could be the rule."""
        new = [segment for segment in dict.fromkeys(segments) if segment not in self._extended]
        self._sums.fetch(new)
        for segment in new:
            order = self._choices.order(self._sums[segment])
            self._extended[segment] = _Extensions(
                order, self._choices.sums(self._sums[segment], order)
            )
            self._candidates.update(self._within_limits(segment))

    def _within_limits(self, segment: Segment) -> Iterator[tuple[Segment, float]]:
        """The best rules that add a condition to the segment, with their scores.

        The score is the evidence that the lift is above `min_lift`, less the conditions' costs.
        """
        (order, sums), choices, test = self._extended[segment], self._choices, self._test
        weights = sums[:, 0] + sums[:, 1]
        is_allowed = (weights >= self._least) & (weights <= self._most)
        is_allowed &= sums[:, -2] + sums[:, -1] > FEWEST_ROWS - 0.5
        is_allowed &= sums[:, EVENT] >= (self._min_rate - TIE) * weights
        # A rule that hit all that an earlier one does would leave that one idle.
        for cells in (cells for old in self._sums.rules if _covers(segment, old) for cells in old):
            is_allowed &= ~choices.covering(cells, order)
        if not len(allowed := np.flatnonzero(is_allowed)):
            return
        at_limit = _rate(test.effective(np.array([1 - self._min_rate, self._min_rate])))
        scores = np.full(len(sums), -np.inf)
        scores[allowed] = excess(test.effective(sums[allowed]), at_limit) - choices.costs[allowed]
        best = choices.best_of_each(scores)
        best = best[test.passes(sums[best], self._sums.total(segment), choices.costs[best])]
        for choice in best[:_FINALISTS].tolist():
            yield self._with(segment, choice), round(scores[choice] - self._cost(segment), 6)

    def _promising(self, beam: Sequence[Segment], width: int) -> list[Segment]:
        """The next beam: the strongest single conditions, and later one or two from each segment.

        The second is the condition that does most beyond what it does alone, since conditions
        that are weak alone would lose to any strong variable.
        """
        choices, test = self._choices, self._test
        everyone = _rate(test.effective(self._sums.total(EVERYONE)))
        strongest: dict[Segment, float] = {}
        joint: dict[Segment, float] = {}
        for segment in beam:
            order, sums = self._extended[segment]
            is_open = (sums[:, 0] + sums[:, 1] >= self._least) & (sums[:, EVENT] > 0)
            is_open &= ~np.isin(choices.lines, [cells.line for cells in segment])
            costs, sums = np.where(is_open, choices.costs, np.inf), test.effective(sums)
            scores = excess(sums, everyone) - costs
            for choice in choices.best_of_each(scores)[: 1 if segment else width].tolist():
                strongest[self._with(segment, choice)] = round(scores[choice], 6)
            if segment:
                alone = _rate(test.effective(choices.sums(self._sums[EVERYONE], order)))
                own = _rate(test.effective(self._sums.total(segment)))
                odds = _odds(own) * _odds(alone) / _odds(everyone)
                scores = excess(sums, np.maximum(odds / (1 + odds), own).clip(max=1 - TIE)) - costs
                for choice in choices.best_of_each(scores)[:1].tolist():
                    joint[self._with(segment, choice)] = round(scores[choice], 6)
        return [
            *_highest(strongest)[: width // 2 if joint else width],
            *_highest(joint)[: width // 2],
        ]

    def _with(self, segment: Segment, choice: int) -> Segment:
        cells = self._choices.cells(choice, self._extended[segment].order)
        self._sums.costs[cells] = float(self._choices.costs[choice])
        return segment | {cells}

    def _cost(self, conditions: Segment) -> float:
        return math.fsum(self._sums.costs[cells] for cells in conditions)

    def _is_refined(self, rule: Segment) -> bool:
        return all(shorter in self._extended for shorter in _shorter(rule))

    def _ranked(self) -> Iterator[Segment]:
        """The candidates from the best down, but for those that are already known to fail."""
        for rule in _highest(self._candidates):
            if self._beats_chance(rule):
                yield rule
            else:
                del self._candidates[rule]

    def _beats_chance(self, rule: Segment) -> bool:
        """Each subset of a rule's conditions must beat chance, given the others.

        Chance is the best of all the ways in which that many conditions could have been chosen.
        """
        own = self._sums.total(rule)
        for size in range(1, len(rule) + 1):
            for added in map(frozenset, combinations(_in_order(rule), size)):
                cost = self._cost(added) - math.log(math.factorial(size))
                is_known = len(rule) - size < 2 or rule - added in self._extended
                if is_known and not self._test.passes(own, self._sums.total(rule - added), cost):
                    return False
        return True


def _covers(segment: Segment, rule: Segment) -> bool:
    """Whether each of a segment's conditions holds wherever the rule does."""
    return all(
        any(old.line == new.line and set(old.classes) <= set(new.classes) for old in rule)
        for new in segment
    )


def _highest(scores: dict[Segment, float]) -> list[Segment]:
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _rate(sums: Floats) -> Floats:
    rate: Floats = sums[..., EVENT] / np.maximum(sums[..., 0] + sums[..., 1], TIE)
    return rate.clip(TIE, 1 - TIE)


def _odds(rate: Floats) -> Floats:
    return rate / (1 - rate)
