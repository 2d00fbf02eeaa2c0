"""Reword a report for its target, and leave out the charts that have no meaning for it."""

from dataclasses import replace

from riskcut.report.content import Chart, Section, Summary, Table
from riskcut.summaries.wording import Wording


def reworded(summary: Summary, wording: Wording) -> Summary:
    if not wording.fractional:
        return summary

    def section(own: Section) -> Section:
        tables = (
            replace(reworded_table(table, wording), note=wording.sentence(table.note))
            for table in own.tables
        )
        shown = tuple(table for table in tables if table.listed or table.charts)
        return replace(own, lead=wording.sentence(own.lead), tables=shown)

    return replace(summary, sections=tuple(map(section, summary.sections)))


def reworded_table(table: Table, wording: Wording) -> Table:
    """The title and the note stay, since those of a variable's bins are the user's own words."""
    charts = (_chart(chart, wording) for chart in table.charts if _applies(chart, wording))
    frame, bar = wording.table(table.frame), table.bar and wording.column(table.bar)
    return replace(table, frame=frame, charts=tuple(charts), bar=bar)


def _applies(chart: Chart, wording: Wording) -> bool:
    return all(map(wording.column, (chart.x, *(series.y for series in chart.series))))


def _chart(chart: Chart, wording: Wording) -> Chart:
    chart = renamed_chart(chart, wording)
    series = tuple(replace(own, y=str(wording.column(own.y))) for own in chart.series)
    return replace(chart, x=str(wording.column(chart.x)), series=series)


def renamed_chart(chart: Chart, wording: Wording) -> Chart:
    """The chart of the same columns, with other titles."""
    series = tuple(replace(own, name=wording.name(own.name)) for own in chart.series)
    title, y_title, right_title = map(wording.name, (chart.title, chart.y_title, chart.right_title))
    return Chart(title, chart.x, y_title, series, right_title, chart.names)
