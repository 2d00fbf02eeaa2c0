"""The report of a set of policy rules."""

import json
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from riskcut import __version__
from riskcut.data.samples import DEVELOPMENT
from riskcut.report.charts import BLUE, PALE, RED
from riskcut.report.content import Chart, Headline, Section, Series, Summary, Table
from riskcut.report.overview import subtitle
from riskcut.report.wording import reworded
from riskcut.rules.record import RuleSet, rules_table, together_table

_FIGURES = ("count", "events", "hit_rate", "event_rate", "lift")
_ALONE = "Each rule as if it were the only one. Lift is its bad rate over that of all rows."
_ADDED = "Only the rows that no earlier rule hits. These add up to all that are declined."


def rules_summary(record: RuleSet, file: str | None) -> Summary:
    together = together_table(record, "sample", record.samples)
    table = rules_table(record, "sample", record.samples)
    listed = table.filter(pl.col("sample") == DEVELOPMENT)["rule", "conditions", "given"]
    notes = pl.DataFrame({"finding": list(map(str, record.notes))}, {"finding": pl.String})
    overview = (
        Table("Rules", listed if listed["given"].any() else listed.drop("given"), _scope(record)),
        Table("All rules together", together),
        Table("Needs attention", notes, "" if record.notes else "Nothing."),
    )
    sections = [Section("Summary", "", overview)]
    if record.rules:
        lead = "What each rule does in each sample."
        sections.append(Section("Rules", lead, tuple(_each_rule(table, "sample"))))
    if record.rules and record.periods:
        sections.append(_periods(record))
    sections.append(Section("Record", "How the rules came to be.", tuple(_record(record))))
    about = subtitle(record.outcome, file)
    summary = Summary("Policy rules", about, _headlines(record, together), tuple(sections))
    return reworded(summary, record.wording)


def _scope(record: RuleSet) -> str:
    scope = "An applicant is declined if any rule hits." if record.rules else "None."
    if record.approval:
        scope += f" All figures are of those who score {record.approval.cutoff:g} or more."
    return scope


def _headlines(record: RuleSet, together: pl.DataFrame) -> tuple[Headline, ...]:
    """The figures of the last sample, which is the furthest from development."""
    last, given = together.row(-1, named=True), sum(rule.given for rule in record.rules)
    where = f"in {last['sample'].replace('_', ' ')}"
    headlines = (
        Headline("Rules", len(record.rules), "count", f"{given:,} of them given" * bool(given)),
        Headline("Declined", last["declined"], "percent", where),
        Headline("Bads declined", last["events_declined"], "percent", where),
        Headline("Lift", last["lift"], "two", where),
        Headline(
            "Bad rate of the rest",
            last["remaining_event_rate"],
            "percent",
            f"from {last['event_rate']:.1%}",
        ),
    )
    return tuple(
        replace(h, name=record.wording.name(h.name)) for h in headlines if h.value is not None
    )


def _each_rule(table: pl.DataFrame, group: str) -> Iterator[Table]:
    names = (group, "rule", "conditions")
    added = table.select(*names, *(pl.col(f"added_{name}").alias(name) for name in _FIGURES))
    folded = group == "period"
    yield Table("Beyond the earlier rules", added, _ADDED, bar="lift", folded=folded)
    yield Table("Alone", table.select(*names, *_FIGURES), _ALONE, bar="lift", folded=folded)


def _periods(record: RuleSet) -> Section:
    rates = (
        Series("declined", "declined_event_rate", "line", RED),
        Series("the rest", "remaining_event_rate", "line", BLUE),
    )
    charts = (
        Chart(
            "Declined", "period", "Share of rows", (Series("declined", "declined", "bar", PALE),)
        ),
        Chart("Bad rate", "period", "Bad rate", rates),
    )
    together = together_table(record, "period", record.periods)
    tables = _each_rule(rules_table(record, "period", record.periods), "period")
    lead = "What the rules do in each period."
    return Section("Periods", lead, (Table("All rules together", together, charts=charts), *tables))


def _record(record: RuleSet) -> Iterator[Table]:
    if record.set_aside:
        reasons = {"variable": list(record.set_aside), "reason": list(record.set_aside.values())}
        yield Table("Not searched", pl.DataFrame(reasons))
    settings = {name: json.dumps(v, ensure_ascii=False) for name, v in record.options.items()}
    settings["riskcut version"] = __version__
    yield Table(
        "Settings", pl.DataFrame({"setting": list(settings), "value": list(settings.values())})
    )
