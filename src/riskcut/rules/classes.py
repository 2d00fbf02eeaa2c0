"""The classes from which the search makes conditions, and the text of those that it chooses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from riskcut.rules.conditions import FEWEST_ROWS, codes_of, common_levels, number_text
from riskcut.rules.wording import range_text, values_text
from riskcut.summaries.arrays import Flags, Numbers
from riskcut.summaries.counts import CountTable
from riskcut.summaries.histogram import short_decimals
from riskcut.summaries.lookup import Level, Lookup, spell
from riskcut.summaries.rules import Segment

# The shares of the rows below the cuts are about this far apart in log-odds. That is 6% of the
# rows in the middle, and a fourth of the tail towards either end.
_STEP = 0.25


@dataclass(frozen=True, eq=False)
class Classes:
    """Ranges between round cuts, or each common level; then the special codes, and missing."""

    table: CountTable
    lookup: Lookup

    @classmethod
    def of(cls, table: CountTable) -> Self:
        cuts, groups = None, None
        if table.edges is None:
            groups = tuple((level,) for level in sorted(common_levels(table)))
        else:
            cuts = _round_cuts(table, table.edges)
        lookup = Lookup(cuts, groups, table.special, None, table.reading)
        return cls(table, replace(lookup, missing_bin=lookup.n_bins))

    @property
    def n_ranges(self) -> int:
        """How many of the classes have an order. They come first."""
        return 0 if self.lookup.cuts is None else self.lookup.n_ordinary

    @property
    def is_rare(self) -> Flags:
        """For each of the other classes, whether it has too few rows to be in a condition."""
        apart = self.table.counts.rows[self.table.n_ordinary :].sum(axis=1) < FEWEST_ROWS
        return np.append(np.zeros(len(self.lookup.groups or ()), bool), apart)

    @property
    def n_common(self) -> int:
        return int(np.count_nonzero(~self.is_rare))


def _round_cuts(table: CountTable, edges: Numbers) -> tuple[float, ...]:
    """Cut at the roundest number in each `_STEP`, and on both sides of any very common value."""
    weights = table.ordinary.weights.sum(axis=1)
    below = (weights.cumsum()[:-1] / (weights.sum() or 1)).round(10)
    inside = (below > 0) & (below < 1)
    edges, below = edges[inside], below[inside]
    if not len(edges):
        return ()
    steps = np.floor(np.log(below / (1 - below)) / _STEP)
    first = np.flatnonzero(np.diff(steps, prepend=-np.inf))
    last = np.append(first[1:], len(edges)) - 1
    whole = not (edges % 1).any()
    within = short_decimals(np.nextafter(edges[first], -np.inf), edges[last], whole=whole)
    # In a tail a step may have just one edge, and a rounder number may lie before it.
    roundest = np.append(within, short_decimals(edges[last[:-1]], edges[last[1:]], whole=whole))
    is_heavy = np.diff(below, prepend=0, append=1) > _STEP / 4
    return tuple(np.union1d(roundest, edges[is_heavy[:-1] | is_heavy[1:]]).tolist())


def segment_text(segment: Segment, variables: Sequence[Classes]) -> str:
    """Write a segment as a rule, with the variables in their order."""
    by_line: dict[int, set[int]] = {}
    for cells in sorted(segment, key=lambda cells: cells.line):
        by_line[cells.line] = by_line.get(cells.line, set(cells.classes)) & set(cells.classes)
    tests = (_tests(sorted(chosen), variables[line]) for line, chosen in by_line.items())
    return " and ".join(chain.from_iterable(tests))


def _tests(classes: Sequence[int], variable: Classes) -> Iterator[str]:
    table, lookup = variable.table, variable.lookup
    name, cuts = table.column, lookup.cuts or ()

    def written(value: Level) -> str:
        return spell(value) if isinstance(value, str | bool) else number_text(value, table)

    if classes[0] >= variable.n_ranges:
        values = [written(v) for v, at in lookup.bin_of_level.items() if at in classes]
        yield values_text(name, [*values, *[None] * (lookup.missing_bin in classes)])
        return
    low = cuts[classes[0] - 1] if classes[0] else None
    high = cuts[classes[-1]] if classes[-1] < len(cuts) else None
    if low is None and high is None:
        yield values_text(name, [*map(written, codes_of(table))] or [None], negated=True)
        return
    yield range_text(name, *(None if end is None else written(end) for end in (low, high)))
    numbers = (code for code in codes_of(table) if not isinstance(code, str))
    if inside := [n for n in numbers if (low is None or n >= low) and (high is None or n < high)]:
        yield values_text(name, [*map(written, inside)], negated=True)
