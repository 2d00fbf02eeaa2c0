"""The long tables from which a reviewer can work a report's figures out again."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.report.content import LEVELS_IN_LABEL, Table, lists_levels, short_labels
from riskcut.scorecard.validation import ScoredSamples, band_labels, cutoffs_table
from riskcut.summaries.counts import EVENT, NON_EVENT, Counts
from riskcut.summaries.lookup import UNSEEN_LABEL, Level, Lookup
from riskcut.summaries.measures import line_shares, psi_terms
from riskcut.summaries.scores import SampleCounts

_MOST_SCORES = 20_000
_GINI_RULE = (
    "The AUC is the share of the pairs of a good and a bad in which the good scores higher, with a "
    "tie as a half. The Gini is twice the AUC, less 1."
)


def every_score(scored: ScoredSamples) -> Table:
    """Each sample's goods and bads at each score, and what a cut-off there would do."""
    counts = _by_score("sample", scored.with_development).select("non_events", "events")
    frame = cutoffs_table(scored).hstack(counts)
    note = (
        "Goods and bads are those with just this score, and the bad rate is that of the approved. "
    )
    return _scores_table("Every score", frame, note + _GINI_RULE)


def every_score_by_period(scored: ScoredSamples) -> Table:
    return _scores_table("Every score, by period", _by_score("period", scored.groups), _GINI_RULE)


def _by_score(kind: str, groups: Mapping[str, SampleCounts]) -> pl.DataFrame:
    parts = (
        pl.DataFrame({kind: label, "score": own.scores.scores, **_classes(own.scores.counts)})
        for label, own in groups.items()
    )
    return pl.concat(parts, how="vertical_relaxed")


def _classes(counts: Counts) -> dict[str, object]:
    weights = counts.rows if np.array_equal(counts.rows, counts.weights) else counts.weights
    return {"non_events": weights[:, NON_EVENT], "events": weights[:, EVENT]}


def _scores_table(title: str, frame: pl.DataFrame, note: str) -> Table:
    if (step := -(-frame.height // _MOST_SCORES)) > 1:
        group, counts = frame.columns[0], ("non_events", "events")
        runs = frame.with_columns(run=pl.int_range(pl.len()).over(group) // step)
        merged = runs.group_by(group, "run", maintain_order=True)
        frame = merged.agg(pl.exclude(counts).first(), pl.col(counts).sum()).drop("run")
        note += (
            f" The scores are so many that each row holds {step:,} of them, and shows the lowest."
        )
    return Table(title, frame, note, folded=True)


def bands_by_period(scored: ScoredSamples) -> Table:
    before, labels = scored.banded(scored.development), band_labels(scored)
    frame = pl.concat(
        pl.DataFrame({"period": period, "band": labels, **_against(before, scored.banded(own))})
        for period, own in scored.groups.items()
    )
    return Table("Score bands, by period", frame, "A period's PSI is its bands' sum.", folded=True)


def bins_where_moved(binned: BinnedTable, names: Sequence[str]) -> Table:
    """Each variable's bins in the sample or period that gives its highest PSI."""

    def part(name: str) -> pl.DataFrame:
        kind, group = binned.worst_drift(name)[:2]
        own = binned.periods[group][name] if kind == "period" else binned.holdout_bins(group, name)
        labels = [*short_labels(binned.variables[name]), UNSEEN_LABEL]
        figures = _against(binned.development_bins(name), own)
        keys = {"variable": [name] * len(labels), "group": [group] * len(labels)}
        return pl.DataFrame({**keys, "bin": labels, **figures})

    note = "A variable's PSI is its bins' sum."
    return Table("Bins, where each moves most", pl.concat(map(part, names)), note, folded=True)


def _against(before: Counts, after: Counts) -> dict[str, object]:
    return {
        "count": after.weights.sum(axis=1),
        "development_count": before.weights.sum(axis=1),
        "share": line_shares(after),
        "development_share": line_shares(before),
        "psi": psi_terms(before, after),
    }


def levels_in_full(variables: Sequence[BinnedVariable]) -> Table | None:
    """The levels of each bin whose label leaves some out, a dozen to a row."""
    rows = [
        (variable.name, number, _listed(group[at : at + LEVELS_IN_LABEL]))
        for variable in variables
        for number, group in enumerate(variable.lookup.groups or ())
        if len(group) > LEVELS_IN_LABEL or not lists_levels(variable)
        for at in range(0, len(group), LEVELS_IN_LABEL)
    ]
    if not rows:
        return None
    frame = pl.DataFrame(rows, ["variable", "bin_number", "levels"], orient="row")
    return Table("Levels in full", frame, "A variable's bins are numbered from 0, in their order.")


def _listed(levels: tuple[Level, ...]) -> str:
    return Lookup(groups=(levels,)).labels[0]
