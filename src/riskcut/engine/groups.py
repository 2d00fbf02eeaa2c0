"""Count each sample's or period's rows on fitted bins, and on a card's scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, Self

import numpy as np
import polars as pl

from riskcut.data.columns import as_levels
from riskcut.data.recoding import Unseen
from riskcut.data.samples import Batch, Grouping, check_groups
from riskcut.data.target import Target
from riskcut.engine.kernels import count_cells
from riskcut.engine.local import Summaries
from riskcut.engine.lookups import Binner
from riskcut.engine.scoring import Scorer
from riskcut.errors import RiskcutError
from riskcut.runtime import in_threads
from riskcut.summaries.arrays import Codes, Flags, Floats, Ints
from riskcut.summaries.counts import EVENT, Counts
from riskcut.summaries.lookup import MISSING_LABEL, Lookup, level_key
from riskcut.summaries.scores import SampleCounts, ScoreCounts, Spread, first_levels


@dataclass(frozen=True, eq=False)
class Grouped:
    """A summary for each group that has rows."""

    column: str | None
    summaries: dict[str, Any]

    def merge(self, other: Self) -> Self:
        merged = self.summaries | other.summaries
        for label in self.summaries.keys() & other.summaries.keys():
            merged[label] = self.summaries[label].merge(other.summaries[label])
        check_groups(self.column, len(merged))
        return type(self)(self.column, merged)

    def in_order(self) -> dict[str, Any]:
        """Sort the groups: numbers by their value, then text, then the missing value."""
        if list(self.summaries) == [MISSING_LABEL]:
            raise RiskcutError(f"Column {self.column!r} has no values to group the rows by.")

        def place(label: str) -> tuple[bool, bool, Any, str]:
            value = level_key(label)
            return label == MISSING_LABEL, isinstance(value, str), value, label

        return {label: self.summaries[label] for label in sorted(self.summaries, key=place)}


GroupJob = Callable[[Grouping], Callable[[Batch], Grouped]]


class Groups:
    """The groups of one batch."""

    def __init__(self, grouping: Grouping, batch: Batch) -> None:
        self.labels, self.codes = grouping(batch)
        self._batch = batch

    def count(self, lines: Codes, n_lines: int) -> list[Counts]:
        """Count each group's rows on `n_lines` lines, such as bins, given each row's line."""
        n_groups = len(self.labels)
        cells = lines + self.codes * np.int32(n_lines) if n_groups > 1 else lines
        counts = count_cells(cells, n_groups * n_lines, self._batch.target)
        return [counts[group * n_lines : (group + 1) * n_lines] for group in range(n_groups)]


@dataclass(frozen=True)
class CountBins:
    """A job that counts each group's rows in each column's bins, with unseen values last."""

    binners: Sequence[Binner]
    grouping: Grouping

    def __call__(self, batch: Batch) -> Grouped:
        groups = Groups(self.grouping, batch)

        def count(binner: Binner) -> list[Counts]:
            return groups.count(binner(batch.column(binner.name)), binner.lookup.n_bins + 1)

        names = [binner.name for binner in self.binners]
        by_group = zip(*in_threads(count, self.binners, len(batch)), strict=True)
        summaries = [Summaries(zip(names, counts, strict=True)) for counts in by_group]
        return Grouped(self.grouping.column, dict(zip(groups.labels, summaries, strict=True)))


@dataclass(frozen=True)
class CountScores:
    """A job that counts each group's rows by score, by bin and by unseen level."""

    scorer: Scorer
    grouping: Grouping

    def __call__(self, batch: Batch) -> Grouped:
        groups, binners = Groups(self.grouping, batch), self.scorer.binners

        def count(binner: Binner) -> tuple[Codes, list[Counts], list[dict[str, int]], Ints]:
            column, found = batch.column(binner.name), Unseen()
            bins = binner(column, found)
            n_bins = binner.lookup.n_bins
            flagged = binner.flags(column) if found.total() else np.zeros(len(bins), bool)
            far = groups.codes[flagged][bins[flagged] < n_bins]
            far_rows = np.bincount(far, minlength=len(groups.labels))
            levels = _unseen_levels(column, flagged, groups)
            return bins, groups.count(bins, n_bins + 1), levels, far_rows

        bins, counts, unseen, far = zip(*in_threads(count, binners, len(batch)), strict=True)
        parts = (units.take(found) for units, found in zip(self.scorer.units, bins, strict=True))
        scores = score_counts(
            self.scorer.score(parts) / self.scorer.points.per_point, groups, batch
        )

        def of_group(group: int, by_variable: Sequence[Any]) -> dict[str, Any]:
            return {b.name: own[group] for b, own in zip(binners, by_variable, strict=True)}

        samples = {
            label: SampleCounts(
                scores[group],
                of_group(group, counts),
                {name: levels for name, levels in of_group(group, unseen).items() if levels},
                {name: int(rows) for name, rows in of_group(group, far).items() if rows},
            )
            for group, label in enumerate(groups.labels)
        }
        return Grouped(self.grouping.column, samples)


def score_counts(scores: Floats, groups: Groups, batch: Batch) -> list[ScoreCounts]:
    """Count only the scores that occur in each group, so many groups or decimals stay cheap."""
    counted = sums_by({"group": groups.codes, "score": scores}, batch.target).sort("group", "score")
    group, score = counted["group"].to_numpy(), counted["score"].to_numpy()
    is_new = np.ones(len(group), bool)
    is_new[1:] = (group[1:] != group[:-1]) | (score[1:] != score[:-1])
    sums = np.zeros((3, int(is_new.sum()), batch.target.n_classes))
    lines, classes = is_new.cumsum() - 1, counted["class"].to_numpy()
    sums[:, lines, classes] = counted["rows", "weight", "squares"].to_numpy().T
    distinct, counts = score[is_new], Counts(sums[0].astype(np.int64), sums[1])
    starts = group[is_new].searchsorted(np.arange(len(groups.labels) + 1))
    spans = starmap(slice, pairwise(starts))
    spreads = _spreads(scores, groups, batch.target)
    return [
        ScoreCounts(distinct[own], counts[own], sums[2, own], spread)
        for own, spread in zip(spans, spreads, strict=True)
    ]


def sums_by(keys: Mapping[str, Floats | Codes], target: Target, **to_add: Floats) -> pl.DataFrame:
    """Sum the rows, weights, squared weights and weighted `to_add` by these keys and by class.

    A fraction is shared between the classes. Its `mixed` squares go with the event.
    """
    weight = pl.lit(1.0) if target.weights is None else pl.col("weight")
    columns = {**keys, **to_add, "class": target.classes}
    rows = pl.DataFrame(columns | ({} if target.weights is None else {"weight": target.weights}))
    by = [*keys, "class"]

    def sums(share: pl.Expr) -> dict[str, pl.Expr]:
        own = {"weight": weight * share, "squares": weight**2 * share}
        return own | {name: weight * share * pl.col(name) for name in to_add}

    if target.fractions is None:
        whole = sums(pl.lit(1.0))
        return rows.with_columns(**whole).group_by(by).agg(pl.col(*whole).sum(), rows=pl.len())
    y, own = pl.col("share"), pl.col("class")
    shares = (1 - y) * (own <= EVENT), y, (own > EVENT).cast(pl.Float64)  # last, no outcome
    rows = rows.with_columns(share=target.fractions)
    sides = (
        rows.select(
            *keys,
            pl.lit(side, pl.Int32).alias("class"),
            **sums(share),
            rows=(own == side).cast(pl.UInt32),
            mixed=weight**2 * y * (1 - y) * float(side == EVENT),
        )
        for side, share in enumerate(shares[: target.n_classes])
    )
    return pl.concat([_summed(side, by) for side in sides])


def _summed(rows: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """Each group is added up in the order of its rows, so that no thread moves the last digit."""
    return rows.group_by(by, maintain_order=True).sum()


def _spreads(scores: Floats, groups: Groups, target: Target) -> list[Spread | None]:
    if target.fractions is None:
        return [None] * len(groups.labels)
    non_events, events = target.parts
    rows = {
        "group": groups.codes,
        "score": scores,
        "hundredths": target.hundredths,
        "weight": non_events + events,
        "mixed": non_events * target.fractions,
        "mixed_squares": non_events * events,
    }
    known = pl.DataFrame(rows).filter(pl.Series(target.classes <= EVENT))
    sums = _summed(known, ["group", "score", "hundredths"]).sort("group")
    starts = sums["group"].to_numpy().searchsorted(np.arange(len(groups.labels) + 1))
    columns = sums.drop("group").to_numpy().T
    return [Spread.of(*columns[:, start:end]) for start, end in pairwise(starts)]


def _unseen_levels(column: pl.Series, unseen: Flags, groups: Groups) -> list[dict[str, int]]:
    found: list[dict[str, int]] = [{} for _ in groups.labels]
    if unseen.any():
        levels = as_levels(column).filter(pl.Series(unseen))
        rows = pl.DataFrame({"group": groups.codes[unseen], "level": levels})
        for group, level, count in rows.group_by("group", "level").len().iter_rows():
            label = MISSING_LABEL if level is None else Lookup(groups=((level,),)).labels[0]
            found[group][label] = count
    return [first_levels(rows) for rows in found]
