"""The reports of a validation, of monitoring and of a comparison."""

import polars as pl

from riskcut.errors import counted
from riskcut.report import charts
from riskcut.report.content import Chart, Headline, Section, Series, Summary, Table
from riskcut.report.life import record_section
from riskcut.report.overview import gini_headline, rate_headline, strength_headlines
from riskcut.report.wording import reworded
from riskcut.scorecard.backtests import (
    LIGHTS,
    grades_table,
    monitoring_tests,
    validation_tests,
    worst_light,
)
from riskcut.scorecard.comparison import (
    NEW,
    OLD,
    Compared,
    comparison_tests,
    ginis_table,
    policies_table,
    swaps_table,
)
from riskcut.scorecard.monitoring import (
    band_shares_table,
    bin_shares_table,
    grade_shares_table,
    variable_shifts_table,
)
from riskcut.scorecard.record import Card
from riskcut.scorecard.validation import ScoredSamples, sample_woe_table
from riskcut.summaries.counts import EVENT
from riskcut.summaries.measures import shares
from riskcut.summaries.scores import ScoreCounts
from riskcut.summaries.tables import by_group

_BY_CHANCE = "A figure with a p-value stays green while chance could explain it."
_TESTS = (
    f"{_BY_CHANCE} Gini fall is the share of development's Gini that is lost. Jeffreys asks "
    "whether the bad rate is above the predicted one; for the worst grade, its p-value is "
    "multiplied by the number of grades. Concentration is the sum of the grades' squared shares."
)
_CURVE_POINTS = 200


def _subtitle(file: str | None, scores: ScoreCounts, *more: str) -> str:
    return " · ".join(filter(None, (file, counted(int(scores.class_rows.sum()), "row"), *more)))


def _light_headline(tests: pl.DataFrame) -> Headline:
    lights = ", ".join(f"{(tests['light'] == light).sum():,} {light}" for light in LIGHTS[::-1])
    return Headline("Result", worst_light(tests).capitalize(), "plain", lights)


def _rate_headline(scores: ScoreCounts, fractional: bool) -> Headline:
    return rate_headline(scores.class_weights, int(scores.class_rows[EVENT]), fractional)


def _outcome_headlines(review: ScoredSamples) -> list[Headline]:
    strength = strength_headlines(review, review.overall)
    shown = strength if review.is_fractional else strength[:1]
    return [_rate_headline(review.overall.scores, review.is_fractional), *shown]


def _psi_headline(review: ScoredSamples) -> Headline:
    against = "against development" + ", with its rejects" * review.of_applicants
    return Headline("Score PSI", review.score_psi(review.overall), "four", against)


def validation_summary(review: ScoredSamples, file: str | None) -> Summary:
    tests, scores, source = validation_tests(review), review.overall.scores, review.source
    sections = [
        Section("Summary", "", (Table("Tests", tests, _TESTS),)),
        Section("Performance", charts.PERFORMANCE_LEAD, charts.performance_tables(review)),
        *([_grades(review)] if review.has_probabilities or review.grade_names else ()),
    ]
    about = ""
    if isinstance(source, Card):
        bins = Table("", sample_woe_table(review).drop("non_events"))
        sections += [
            Section("Variables", "Each bin in each sample.", (bins,)),
            record_section(source),
        ]
    else:
        about = f"“{source.name}”, in which higher is {'safer' if source.sign > 0 else 'riskier'}"
    headlines = [_light_headline(tests), *_outcome_headlines(review)]
    headlines += [_psi_headline(review)] if review.has_development and review.groups else []
    about = _subtitle(file, scores, about)
    summary = Summary("Validation report", about, tuple(headlines), tuple(sections))
    return reworded(summary, review.wording)


def _grades(review: ScoredSamples) -> Section:
    rates = (
        Series("actual", "event_rate", "bar", charts.PALE),
        Series("predicted", "mean_probability", "line", charts.BLUE),
    )
    sizes = (Series("share of rows", "share", "bar", charts.BLUE),)
    drawn = (
        Chart("Bad rate by grade", "grade", "Bad rate", rates[: 1 + review.has_probabilities]),
        Chart("Rows by grade", "grade", "Share of rows", sizes),
    )
    lead = "A small p-value says that the grade's probability is too low. The light is Jeffreys's."
    title = "By grade" if review.grade_names else "By score band, since there are no grades"
    return Section("Grades", lead, (Table(title, grades_table(review), charts=drawn),))


def monitoring_summary(review: ScoredSamples, unseen: pl.DataFrame, file: str | None) -> Summary:
    tests, scores = monitoring_tests(review), review.overall.scores
    alerts = tests.filter(pl.col("light") != LIGHTS[0])
    lights = [worst_light(own) for own in tests.partition_by("period")]
    periods = pl.DataFrame({"period": list(review.groups), "light": lights})
    overview = (
        Table("Each period's worst light", periods),
        Table("Amber and red", alerts, _BY_CHANCE if alerts.height else "None."),
    )
    score = (
        charts.periods_table(review),
        *([Table("Grades", grade_shares_table(review), bar="share")] if review.grade_names else ()),
        Table("Score bands", band_shares_table(review), folded=len(review.groups) > 1),
    )
    variables = (
        Table(
            "Shifts",
            variable_shifts_table(review),
            "Shifts in points add up to the score's.",
            bar="psi",
        ),
        Table("Unseen or far out of range", unseen, "" if unseen.height else "None."),
    )
    sections = (
        Section("Summary", "", overview),
        Section("Score", "The score in each period, against development.", score),
        Section("Variables", "Which variables moved the score.", variables),
        Section("Shares", "Each bin's share of the rows.", (Table("", bin_shares_table(review)),)),
        Section("Tests", "Every test, with its limits.", (Table("", tests),)),
        record_section(review.card),
    )
    headlines = [_light_headline(tests), _psi_headline(review)]
    headlines += _outcome_headlines(review) if scores.class_rows[:2].all() else []
    about = _subtitle(file, scores, counted(len(review.groups), "period"))
    return reworded(Summary("Monitoring report", about, tuple(headlines), sections), review.wording)


def comparison_summary(compared: Compared, file: str | None) -> Summary:
    tests, (new, old) = comparison_tests(compared), compared.sides
    paired = "The difference has DeLong's paired 95% interval and two-sided test."
    overview = (
        Table("Test", tests, "The p-value is small if the card is the weaker."),
        Table("Ginis", ginis_table(compared), paired),
    )
    ties = "Tied scores are approved together, so two rates may differ a little."
    swapped = "Swapped in are approved by the card alone, and swapped out by the other score alone."
    swaps = (
        _trade_off(compared),
        Table("Cut-offs", policies_table(compared), ties),
        Table("Swap sets", swaps_table(compared).drop("cutoff", "against_cutoff"), swapped),
    )
    sections = (
        Section("Summary", "", overview),
        Section("Swaps", "Whom the card would treat differently.", swaps),
        record_section(compared.card),
    )
    headlines = (
        _light_headline(tests),
        _rate_headline(new.counts, compared.wording.fractional),
        gini_headline("Gini, card", new.discrimination),
        gini_headline("Gini, against", old.discrimination),
    )
    about = _subtitle(file, new.counts, f"against {compared.against}")
    return reworded(Summary("Comparison report", about, headlines, sections), compared.wording)


def _trade_off(compared: Compared) -> Table:
    curves = {}
    for label, side in zip((NEW, OLD), compared.sides, strict=True):
        approved = side.approved[:: -(-len(side.approved) // _CURVE_POINTS)]
        sizes = approved.sum(axis=1)
        rates = {"approval_rate": sizes / sizes[0], "event_rate": shares(approved)[:, EVENT]}
        curves[label] = pl.DataFrame(rates)
    colours = zip(curves, (charts.BLUE, charts.ORANGE), strict=True)
    series = tuple(Series(label, "event_rate", "curve", colour, label) for label, colour in colours)
    chart = Chart("Cut-off trade-off", "approval_rate", "Bad rate of the approved", series)
    return Table("Trade-off", by_group("sample", curves), charts=(chart,), listed=False)
