"""What a card's report says of its later life, and the whole report of an imported card."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from riskcut import __version__
from riskcut.data.origin import Origin
from riskcut.report import charts
from riskcut.report.content import Headline, Section, Summary, Table
from riskcut.report.overview import strength_headlines, subtitle
from riskcut.report.wording import reworded
from riskcut.scorecard.adjusting import (
    SCALE,
    adjustments_table,
    grade_scale_table,
    reason_codes_table,
    scale_text,
)
from riskcut.scorecard.record import Card, hand_set_table, points_table
from riskcut.scorecard.validation import hand_set_cost_table, validation_of
from riskcut.summaries.wording import Wording


def scale_lead(card: Card) -> str:
    """The card's scale, as it stands after any calibration."""
    is_known = not any(note.topic == SCALE for note in card.notes)
    scale = f"It has {scale_text(card.points)}." if is_known else "Its odds are not known."
    return f"A score is the sum of a row's points, and higher is safer. {scale}"


def policy_tables(card: Card) -> Iterator[Table]:
    """The points that were set by hand, the grades and the reason codes, where there are any."""
    if card.fit and card.fit.hand_set:
        yield Table(
            "Points set by hand", hand_set_table(card), "The others were refitted around these."
        )
        yield Table("What setting them cost", hand_set_cost_table(card))
    if card.points.grades:
        yield Table("Grades", grade_scale_table(card.points))
    if card.points.codes or not isinstance(card.points.baseline, str):
        note = (
            "A code falls short by the points that its variables or bins lose to their baselines."
        )
        yield Table("Reason codes", reason_codes_table(card.points), note)


def adjustment_tables(card: Card | None) -> list[Table]:
    return [Table("Adjustments", adjustments_table(card))] if card and card.adjustments else []


def _version() -> Table:
    return Table("Settings", pl.DataFrame({"setting": ["riskcut version"], "value": [__version__]}))


def record_section(card: Card) -> Section:
    """The card that a review is of."""
    points = Table("Points", points_table(card)["variable", "bin", "points"])
    tables = (*adjustment_tables(card), *policy_tables(card), points, _version())
    return Section("Record", scale_lead(card), tables)


def imported_summary(card: Card, origin: Origin) -> Summary:
    notes = pl.DataFrame({"finding": list(map(str, card.notes))}, {"finding": pl.String})
    points = points_table(card)
    sections = [
        Section(
            "Overview", "", (Table("Needs attention", notes, "" if card.notes else "Nothing."),)
        ),
        Section(
            "Scorecard",
            scale_lead(card),
            (
                Table("Points", points.drop("non_events", strict=False), bar="points"),
                *policy_tables(card),
            ),
        ),
    ]
    low, high = card.points.score_range
    headlines = [
        Headline(
            "In the card", len(card.points.variables), "count", f"scores from {low:g} to {high:g}"
        )
    ]
    about, wording = origin.file or "", Wording()
    if card.baseline:
        scored, outcome = validation_of(card), card.baseline.outcome
        about, wording = subtitle(outcome, origin.file), outcome.wording
        headlines += [
            Headline("Development rows", outcome.rows, "count", "given as a baseline"),
            *strength_headlines(scored, scored.development),
        ]
        sections.append(
            Section("Performance", "On the baseline.", charts.performance_tables(scored))
        )
        sections.append(Section("Variables", "On the baseline.", tuple(_bin_charts(card, points))))
    sections.append(
        Section("Record", "How the card came to be.", (*adjustment_tables(card), _version()))
    )
    return reworded(Summary("Scorecard report", about, tuple(headlines), tuple(sections)), wording)


def _bin_charts(card: Card, points: pl.DataFrame) -> Iterator[Table]:
    for variable in card.points.variables:
        own = points.filter(pl.col("variable") == variable.name, pl.col("count") > 0)
        chart = replace(charts.bin_charts(())[0], title=variable.name)
        yield Table(variable.name, own["bin", "share", "event_rate"], charts=(chart,), listed=False)
