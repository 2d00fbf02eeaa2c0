"""Apply policy rules to rows, count their hits, and sum the segments that their search asks for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcut.data.recoding import NewColumns, Unseen
from riskcut.data.samples import Batch, Grouping
from riskcut.data.target import Target
from riskcut.data.text import Expected, Known
from riskcut.engine.codes import BinCodes, Matrix
from riskcut.engine.groups import Grouped, Groups
from riskcut.engine.lookups import Binner
from riskcut.engine.scoring import Scorer, ScoreRecoder, ValueBinner, values_of
from riskcut.runtime import in_groups, in_threads, kernel
from riskcut.summaries.arrays import Codes, Flags, Floats, Ints
from riskcut.summaries.counts import Counts
from riskcut.summaries.rules import (
    Approval,
    Condition,
    Rule,
    RuleCounts,
    Segment,
    result_names,
    variables_of,
)

Rows = NDArray[np.uint32]


class RuleRecoder:
    """Computes whether each row is declined, the first rule that hits it, and each rule's hit."""

    def __init__(self, rules: Sequence[Rule], any_column: Sequence[str] = ()) -> None:
        """With no rule, `any_column` is read only for its number of rows."""
        self.rules, self.inputs = rules, variables_of(rules) or list(any_column)
        self.by_condition = {c: Binner(c.variable, c.lookup) for r in rules for c in r.conditions}
        # One condition on each variable is enough to check its scale, and to count unseen values.
        self.binners = list({own.name: own for own in self.by_condition.values()}.values())

    def counts_unseen(self, condition: Condition) -> bool:
        return self.by_condition[condition] in self.binners

    @property
    def expected(self) -> Expected:
        return expected_by(self.rules)

    def hits(
        self, column: Callable[[str], pl.Series], n_rows: int, unseen: Unseen | None = None
    ) -> Flags:
        """A line for each rule, with whether it hits each row."""

        def of_rule(rule: Rule) -> Flags:
            return reduce(np.logical_and, (holds[condition] for condition in rule.conditions))

        def of_condition(condition: Condition) -> Flags:
            counted = unseen if self.counts_unseen(condition) else None
            bins = self.by_condition[condition](column(condition.variable), counted)
            return np.array(condition.holds, bool).take(bins)

        conditions = list(self.by_condition)
        holds = dict(zip(conditions, in_threads(of_condition, conditions, n_rows), strict=True))
        return np.array(list(map(of_rule, self.rules)), bool).reshape(len(self.rules), n_rows)

    def __call__(self, frame: pl.DataFrame, unseen: Unseen) -> NewColumns:
        hits = self.hits(frame.get_column, frame.height, unseen)
        first = _first_hit(hits)
        columns = (column.astype(np.int32) for column in (first > 0, first, *hits))
        return dict(zip(result_names(self.rules), columns, strict=True))


class ApplicantRules:
    """Applies rules to one applicant, given as a mapping, without building a table."""

    def __init__(self, recoder: RuleRecoder) -> None:
        self._recoder = recoder
        self._binners = {c: ValueBinner(binner) for c, binner in recoder.by_condition.items()}

    def __call__(self, applicant: Mapping[Any, Any], unseen: Unseen) -> dict[str, int]:
        recoder = self._recoder
        values = dict(zip(recoder.inputs, values_of(applicant, recoder.inputs), strict=True))
        holds = {
            c: c.holds[find(values[c.variable], unseen if recoder.counts_unseen(c) else Unseen())]
            for c, find in self._binners.items()
        }
        hits = [min(holds[c] for c in rule.conditions) for rule in recoder.rules]
        first = hits.index(1) + 1 if any(hits) else 0
        return dict(zip(result_names(recoder.rules), [min(first, 1), first, *hits], strict=True))


def _first_hit(hits: Flags) -> Codes:
    """The number of the first rule that hits each row, from 1; or 0 if none does."""
    first = np.zeros(hits.shape[1], np.int32)
    for number in range(len(hits), 0, -1):
        first[hits[number - 1]] = number
    return first


def expected_by(rules: Sequence[Rule], approval: Approval | None = None) -> Expected:
    """What these rules, and any card, know of their columns."""
    lookups = [(c.variable, c.lookup) for rule in rules for c in rule.conditions]
    lookups += [(v.name, v.lookup) for v in approval.points.variables] if approval else []
    expected: dict[str, Known] = {}
    for name, lookup in lookups:
        known = Known.of(lookup)
        expected[name] = known._replace(words=known.words | expected.get(name, known).words)
    return expected


class NotDeclined:
    """Finds the rows that any card approves, and that none of these rules hits."""

    def __init__(self, approval: Approval | None, rules: Sequence[Rule] = ()) -> None:
        self.columns = variables_of(rules, approval)
        self._rules = RuleRecoder(rules)
        self._card = approval and (ScoreRecoder(Scorer(approval.points)), approval.cutoff)

    def __call__(self, frame: pl.DataFrame) -> Flags:
        passes: Flags = _first_hit(self._rules.hits(frame.get_column, frame.height)) == 0
        if self._card:
            score, cutoff = self._card
            passes &= np.asarray(score(frame, Unseen())["score"]) >= cutoff
        return passes


@dataclass(frozen=True)
class CountRules:
    """A job that counts the rows that each rule hits in each group, alone and as the first."""

    recoder: RuleRecoder
    grouping: Grouping

    def __call__(self, batch: Batch) -> Grouped:
        groups, hits = Groups(self.grouping, batch), self.recoder.hits(batch.column, len(batch))
        alone = [groups.count(hit.astype(np.int32), 2) for hit in hits]
        counts = [
            RuleCounts(Counts.chained([first[:0], *(own[group][1:] for own in alone)]), first)
            for group, first in enumerate(groups.count(_first_hit(hits), len(hits) + 1))
        ]
        return Grouped(self.grouping.column, dict(zip(groups.labels, counts, strict=True)))


@dataclass(frozen=True, eq=False)
class SegmentSums:
    """By segment and cell, the weight of the goods and of the bads; with weights, then their rows.

    A row that is partly bad adds its share to each.
    """

    sums: Floats

    def merge(self, other: Self) -> Self:
        return type(self)(self.sums + other.sums)


# A thread takes this many variables at a time. Their codes stay in the processor's cache.
_LINES_AT_A_TIME = 4
# Segments are summed together until their lists could hold this many rows.
_LISTED_ROWS = 2**23


def sum_segments(
    asked: Sequence[tuple[Segment, Sequence[Segment]]], codes: BinCodes
) -> SegmentSums:
    """Sum each segment by cell, without the rows of the segments that are listed with it."""
    n_rows = len(codes.target)

    @cache
    def remaining(*rules: Segment) -> Flags:
        if not rules:
            return np.ones(n_rows, bool)
        return remaining(*rules[:-1]) & ~_within(codes.matrix, rules[-1], remaining())

    def lists_of(wanted: tuple[Segment, Flags]) -> list[tuple[Rows, Floats]]:
        return _goods_and_bads(np.flatnonzero(_within(codes.matrix, *wanted)), codes.target)

    wanted = [(segment, remaining(*left_out)) for segment, left_out in asked]
    sums = [
        _by_cell(codes, list(chain.from_iterable(in_threads(lists_of, group, n_rows))))
        for group in in_groups(wanted, 1 + _LISTED_ROWS // max(n_rows, 1))
    ]
    by_value = np.concatenate(sums).reshape(len(asked), -1, codes.starts[-1])
    return SegmentSums(np.ascontiguousarray(by_value.transpose(0, 2, 1)))


def _within(matrix: Matrix, segment: Segment, among: Flags) -> Flags:
    """Compare with each run of classes, which is far quicker than looking each row up."""
    found = among.copy()
    for cells in segment:
        line, classes = matrix[cells.line], cells.classes
        firsts = [number for number in classes if number - 1 not in classes]
        lasts = [number for number in classes if number + 1 not in classes]
        # Below a run's first class, the unsigned difference wraps around.
        runs = (line - first <= last - first for first, last in zip(firsts, lasts, strict=True))
        found &= reduce(np.logical_or, runs)
    return found


def _goods_and_bads(rows: Any, target: Target) -> list[tuple[Rows, Floats]]:
    """For each of the sums, those of these rows that add to it, and what they add."""
    own, numbers = target[rows], rows.astype(np.uint32)
    bads, lists = own.event_shares, []
    for weights in (None,) if own.weights is None else (own.weights, None):
        for shares in (1 - bads, bads):
            places = np.flatnonzero(shares > 0)
            values = shares if weights is None else shares * weights
            lists.append((numbers.take(places), values.take(places)))
    return lists


def _by_cell(codes: BinCodes, lists: Sequence[tuple[Rows, Floats]]) -> Floats:
    """For each list of rows with their values, add the values up by cell."""
    ends = np.cumsum([0, *(len(rows) for rows, _ in lists)])
    rows, values = map(np.concatenate, zip(*lists, strict=True))
    sums = np.zeros((len(lists), codes.starts[-1]))
    add = partial(_add_rows, codes.matrix, codes.starts, rows, values, ends, sums)
    in_threads(add, range(0, len(codes.matrix), _LINES_AT_A_TIME), len(rows))
    return sums


@kernel(allocates=False)
def _add_rows(
    bins: Matrix,
    starts: Ints,
    rows: Rows,
    values: Floats,
    ends: Ints,
    sums: Floats,
    first: int,
) -> None:
    """Add each list's values by cell, for up to four variables from `first` on."""
    n = len(bins) - first
    i, j, k = first + min(1, n - 1), first + min(2, n - 1), first + min(3, n - 1)
    a, b, c, d = bins[first], bins[i], bins[j], bins[k]
    for at in range(len(sums)):
        line, own = sums[at], values[ends[at] : ends[at + 1]]
        of_a, of_b, of_c = line[starts[first] :], line[starts[i] :], line[starts[j] :]
        of_d, listed = line[starts[k] :], rows[ends[at] : ends[at + 1]]
        for place in range(len(listed)):
            row, value = listed[place], own[place]
            of_a[a[row]] += value
            if n > 1:
                of_b[b[row]] += value
            if n > 2:
                of_c[c[row]] += value
            if n > 3:
                of_d[d[row]] += value
