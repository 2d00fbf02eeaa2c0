"""The section on reject inference: accepts, rejects and all applicants side by side."""

import polars as pl

from riskcut.report.charts import BLUE, INK, ORANGE
from riskcut.report.content import Chart, Mark, Section, Series, Table
from riskcut.scorecard.applicants import (
    ACCEPTS,
    ALL,
    REJECTS,
    applicant_bands_table,
    applicant_bins_table,
    applicants_table,
    swap_set_table,
)
from riskcut.scorecard.record import Card

_METHODS = {
    "fuzzy": "each reject is partly bad, by its own probability",
    "parcelling": "each reject is partly bad, by the bad rate of its score band",
    "cutoff": "the rejects with the lowest scores are bad, and the others good",
    "reweighting": "the accepts of each score band stand in for its rejects",
}
_COLOURS = {ACCEPTS: BLUE, REJECTS: ORANGE, ALL: INK}


def rejects_section(card: Card, labels: list[str]) -> Section | None:
    """`labels` are those of the card's bins, as the report shortens them."""
    if (inferred := card.fitted.inferred) is None:
        return None
    lead = (
        f"The points are fitted to all applicants, of whom {inferred.share:.1%} were rejected. "
        f"With {inferred.method} inference, {_METHODS[inferred.method]}. A reject's odds of a bad "
        f"are assumed to be {inferred.risk:g} times those of an accept with the same score. This "
        "adds an assumption and no information, so every other section counts the accepts alone."
    )
    charts = (
        Chart("Applicants by score", "band", "Share", _series("share", "bar", ACCEPTS, REJECTS)),
        Chart("Bad rate by score", "band", "Bad rate", _series("event_rate", "line", *_COLOURS)),
    )
    swapped = (
        "The card against the decisions that were made. Swapped in are rejects that it would "
        "approve, and swapped out are accepts that it would decline."
    )
    bins = applicant_bins_table(card)
    tables = (
        Table("Applicants", applicants_table(card), "The accepts are the development rows."),
        Table("By score band", applicant_bands_table(card), "Riskiest first.", charts),
        Table("Swap sets", swap_set_table(card), swapped),
        Table("By bin", bins.with_columns(bin=pl.Series(labels))),
    )
    return Section("Rejects", lead, tables)


def _series(figure: str, mark: Mark, *groups: str) -> tuple[Series, ...]:
    return tuple(Series(name, f"{name}_{figure}", mark, _COLOURS[name]) for name in groups)
