"""A report's first page: its headline figures, the counts of rows and variables, and findings."""

import polars as pl

from riskcut.data.target import Outcome, statuses
from riskcut.errors import counted
from riskcut.report.content import Headline, Section, Table
from riskcut.report.findings import findings_table
from riskcut.scorecard.any_record import Record, bins_in, final_variables, outcome_in, screening_in
from riskcut.scorecard.discrimination import (
    Discrimination,
    discrimination,
    r_squared,
    somers_d,
    squared_error,
)
from riskcut.scorecard.record import Card
from riskcut.scorecard.validation import ScoredSamples, validation_of
from riskcut.summaries.arrays import Floats
from riskcut.summaries.counts import EVENT
from riskcut.summaries.lookup import spell
from riskcut.summaries.measures import shares
from riskcut.summaries.scores import SampleCounts


def subtitle(outcome: Outcome, file: str | None) -> str:
    event = "” or “".join(map(spell, statuses(outcome.event)))
    meaning = "from 0 to 1" if outcome.fractional else f"where “{event}” is a bad"
    parts = (
        file,
        f"{outcome.rows_read:,} rows",
        f"target “{outcome.target}”, {meaning}",
        outcome.weight and f"weighted by “{outcome.weight}”",
    )
    return " · ".join(filter(None, parts))


def headlines(record: Record) -> tuple[Headline, ...]:
    outcome, binned, final = outcome_in(record), bins_in(record), final_variables(record)
    card = record if isinstance(record, Card) else None
    strongest = binned.variables[next(iter(final or binned.ranked))]
    weights = (card.fitted.development.scores if card else strongest.count_table).class_weights
    remark = ", weighted" * bool(outcome.weight)
    remark += ", in the sample" * bool(card and card.fitted.population_bad_rate)
    held_out = f"{outcome.held_out:,} more held out" if outcome.held_out else "no holdout"
    kind = "In the card" if card else "Picks" if screening_in(record) else "Variables binned"
    common = (
        Headline("Development rows", outcome.rows, "count", held_out),
        rate_headline(weights, outcome.class_rows[EVENT], outcome.fractional, remark),
        Headline(kind, len(final), "count", f"of {binned.n_candidates:,} candidates"),
    )
    if not card:
        return (*common, Headline("Highest IV", strongest.iv, "three", strongest.name))
    scored = validation_of(card)
    on_holdout = card.fitted.holdouts and scored.overall.scores.class_rows.all()
    sample = "holdout" if on_holdout else "development"
    if on_holdout and len(card.fitted.holdouts) > 1:
        sample = f"{len(card.fitted.holdouts)} holdouts pooled"
    own = scored.overall if on_holdout else scored.development
    return (*common, *strength_headlines(scored, own, f", {sample}"))


def rate_headline(weights: Floats, bads: int, fractional: bool, remark: str = "") -> Headline:
    name, about = ("Mean", "of the target") if fractional else ("Bad rate", counted(bads, "bad"))
    return Headline(name, shares(weights[:2])[EVENT], "percent", about + remark)


def gini_headline(name: str, found: Discrimination) -> Headline:
    interval = f"95%: {found.gini_low:.3f} to {found.gini_high:.3f}"
    return Headline(name, found.gini, "three", interval)


def strength_headlines(scored: ScoredSamples, own: SampleCounts, of: str = "") -> list[Headline]:
    """The two figures that say how good a score is on a sample, the chief one first."""
    found, predicted = discrimination(own.scores), scored.probabilities(own)
    if not scored.is_fractional:
        ks = Headline(f"KS{of}", found.ks, "three", f"AUC {found.auc:.3f}")
        return [gini_headline(f"Gini{of}", found), ks]
    ranking = Headline(f"Somers' D{of}", somers_d(own.scores), "three", f"Gini {found.gini:.3f}")
    error = f"RMSE {squared_error(own.scores, predicted) ** 0.5:.4f}"
    fit = Headline(f"R²{of}", r_squared(own.scores, predicted), "three", error)
    return [ranking, fit] if scored.has_probabilities else [ranking]


def overview(record: Record) -> Section:
    findings = findings_table(record)
    checked = "leaks, thin bins or drift" if bins_in(record).has_groups else "leaks or thin bins"
    tables = (
        Table("The data", _row_counts(outcome_in(record)), bar="rows"),
        Table("From candidates to the result", _variable_counts(record), bar="variables"),
        Table("Needs attention", findings, "" if findings.height else f"No sign of {checked}."),
    )
    return Section("Overview", "", tables)


def _row_counts(outcome: Outcome) -> pl.DataFrame:
    parts = {
        "Read": outcome.rows_read,
        "Left out: no outcome": outcome.unlabelled,
        **({"Left out: indeterminate": outcome.indeterminate} if outcome.indeterminate else {}),
        **({"Left out: no weight": outcome.weightless} if outcome.weight else {}),
        "Held out": outcome.held_out,
    }
    if outcome.fractional:
        parts["Development"] = outcome.rows
    else:
        parts["Development goods"], parts["Development bads"] = outcome.class_rows
    return pl.DataFrame({"part": list(parts), "rows": list(parts.values())})


def _variable_counts(record: Record) -> pl.DataFrame:
    binned, screened = bins_in(record), screening_in(record)
    stages = {"Candidates": binned.n_candidates, "Binned": len(binned.variables)}
    if screened:
        clustered = screened.clustered
        stages["Strong enough to cluster"] = len(clustered.correlations.names) if clustered else 0
        stages["Clusters"] = clustered.n_clusters if clustered else 0
        stages["Picks"] = len(screened.selected)
    if isinstance(record, Card):
        stages["In the card"] = len(final_variables(record))
    return pl.DataFrame({"stage": list(stages), "variables": list(stages.values())})
