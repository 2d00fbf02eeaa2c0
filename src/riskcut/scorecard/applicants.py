"""The tables of a reject inference: accepts, rejects and all applicants, and the swap set."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from riskcut.errors import RiskcutError
from riskcut.options.scorecard import BANDS, ComparisonOptions
from riskcut.scorecard.comparison import Compared, swaps_table
from riskcut.scorecard.inference import Inferred
from riskcut.scorecard.record import Card
from riskcut.scorecard.validation import ScoredSamples, band_labels
from riskcut.summaries.arrays import Floats
from riskcut.summaries.counts import EVENT, NON_EVENT, Counts
from riskcut.summaries.measures import line_shares, shares
from riskcut.summaries.pairs import PairCounts
from riskcut.summaries.scores import SampleCounts
from riskcut.summaries.tables import by_group, count_columns

ACCEPTS, REJECTS, ALL = "accepts", "rejects", "all"
_OUTCOMES = {ACCEPTS: "observed", REJECTS: "inferred", ALL: "both"}


def inferred_in(card: Card) -> Inferred:
    if card.fit is None or card.fit.inferred is None:
        raise RiskcutError(
            "This card was fitted with no rejects. Give them in rejects (--rejects)."
        )
    return card.fit.inferred


def _groups(card: Card) -> dict[str, SampleCounts]:
    rejects, accepts = inferred_in(card).rejects, card.as_population(card.fitted.development)
    return {ACCEPTS: accepts, REJECTS: rejects, ALL: accepts.merge(rejects)}


def applicants_table(card: Card) -> pl.DataFrame:
    groups = _groups(card)
    return pl.DataFrame(
        {
            "applicants": name,
            "outcomes": _OUTCOMES[name],
            "rows": scores.class_rows.sum(),
            "share": scores.class_weights.sum() / groups[ALL].scores.class_weights.sum(),
            "event_rate": shares(scores.class_weights)[EVENT],
            "mean_probability": line_shares(scores.counts) @ card.points.probability(scores.scores),
            "mean_score": line_shares(scores.counts) @ scores.scores,
        }
        for name, own in groups.items()
        for scores in [own.scores]
    )


def _side_by_side(groups: Mapping[str, Counts]) -> dict[str, Floats]:
    figures = {name: count_columns(counts, True) for name, counts in groups.items()}
    return {
        f"{name}_{figure}": np.asarray(own[figure], np.float64)
        for figure in ("share", "event_rate")
        for name, own in figures.items()
    }


def applicant_bins_table(card: Card) -> pl.DataFrame:
    groups, before = _groups(card), inferred_in(card).accepts_points
    tables = {
        variable.name: pl.DataFrame(
            {
                "bin": variable.lookup.labels_with_unseen,
                **_side_by_side({name: own.bins[variable.name] for name, own in groups.items()}),
                "accepts_points": points,
                "points": variable.points,
            },
            nan_to_null=True,
        )
        for variable, points in zip(card.points.variables, before, strict=True)
    }
    return by_group("variable", tables)


def applicant_bands_table(card: Card) -> pl.DataFrame:
    """Riskiest first, in bands that each hold about as many of all applicants."""
    groups = _groups(card)
    review = ScoredSamples(Card(card.points), {ALL: groups[ALL]}, BANDS, weighted=True)
    figures = _side_by_side({name: review.banded(own) for name, own in groups.items()})
    return pl.DataFrame({"band": band_labels(review), **figures}, nan_to_null=True)


def swap_set_table(card: Card) -> pl.DataFrame:
    """The card against the decisions that were made, taken as a score of 1 or 0."""
    groups = _groups(card)
    parts = (
        pl.DataFrame(
            {
                "new": scores.scores,
                "old": float(name == ACCEPTS),
                "class": outcome,
                "rows": scores.counts.rows[:, outcome],
                "weight": scores.counts.weights[:, outcome],
                "squares": scores.squared_weights[:, outcome],
                "amount": 0.0,
            }
        )
        for name in (ACCEPTS, REJECTS)
        for scores in [groups[name].scores]
        for outcome in (NON_EVENT, EVENT)
    )
    pairs, policy = PairCounts.of(pl.concat(parts)), ComparisonOptions.parse({"against_cutoff": 1})
    table = swaps_table(Compared(card, "the decisions", pairs, 1, policy, weighted=True))
    were_accepted = pl.col("set").is_in(["approved by both", "swapped out"])
    outcomes = pl.when(were_accepted).then(pl.lit("observed")).otherwise(pl.lit("inferred"))
    return table.drop("against_cutoff", "events").with_columns(outcomes=outcomes)
