"""A report as one HTML file, which holds its styles, its script and its count tables."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl

from riskcut import __version__
from riskcut.data.origin import Origin
from riskcut.report import charts
from riskcut.report.columns import heading, shown, style_of
from riskcut.report.content import LEVELS_IN_LABEL, Chart, Headline, Section, Summary, Table
from riskcut.report.editor import editor_data
from riskcut.report.markup import anchor_of, table_markup, text
from riskcut.report.preface import opened_with, preface_markup
from riskcut.report.sections import CLUSTERS, summarise
from riskcut.report.wording import renamed_chart
from riskcut.scorecard.any_record import Record, bins_in
from riskcut.summaries.lookup import OTHER_LEVELS

_STYLES = ("page", "tables", "controls", "charts", "review", "print")
# Each script comes after those that it imports.
_DRAWING = ("format", "dom", "tables", "drawing", "axes", "charts", "panels", "paper")
_SCRIPTS = (
    *_DRAWING,
    *("data", "counts", "state", "settings", "history", "server", "codes", "edits"),
    *("choices", "cuts", "levels", "editor", "bins", "maps", "clusters", "ranking"),
    *("download", "workbench", "toolbar", "main"),
)


def write_page(record: Record, origin: Origin, path: Path, preface: str = "") -> None:
    summary, names = opened_with(summarise(record, origin), preface), bins_in(record).variables
    path.write_bytes(page_markup(summary, names, page_data(record, origin, names)).encode())


def write_summary_page(summary: Summary, path: Path) -> None:
    """A page with tables and charts, and nothing to edit."""
    path.write_bytes(page_markup(summary, (), {}, (*_DRAWING, "review")).encode())


def page_markup(
    summary: Summary,
    variables: Iterable[str],
    data: Mapping[str, Any],
    scripts: Iterable[str] = _SCRIPTS,
) -> str:
    """The whole page. It may make no request, unless its data says that it is live."""
    script = _script(scripts)
    return _asset("page.html").format(
        title=text(summary.title),
        version=__version__,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        connect="'self'" if "live" in data else "'none'",
        styles="".join(_asset(f"{name}.css") for name in _STYLES),
        links="".join(f'<a href="#{s.title.lower()}">{s.title}</a>' for s in summary.sections),
        report=report_markup(summary, variables),
        data=_json(data),
        script=script,
    )


def report_markup(summary: Summary, variables: Iterable[str]) -> str:
    """The page's head and sections, in which these variables' names are links."""
    anchors = {name: anchor_of(name) for name in variables}
    return _asset("report.html").format(
        title=text(summary.title),
        subtitle=text(summary.subtitle),
        headlines="".join(map(_headline, summary.headlines)),
        sections="\n".join(_section(section, anchors) for section in summary.sections),
    )


def _asset(name: str) -> str:
    return files("riskcut.report").joinpath("assets", name).read_text(encoding="utf-8")


def _script(names: Iterable[str]) -> str:
    """The scripts joined into one, since a self-contained page has nowhere to import from."""
    joined = "\n".join(_asset(f"{name}.js") for name in names)
    return re.sub(r"^import [^;]+;\n|^export ", "", joined, flags=re.MULTILINE)


def _json(data: Any) -> str:
    """JSON with `<` escaped, so that nothing in the data can close its script element."""
    compact = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return compact.replace("<", r"\u003c")


def page_data(record: Record, origin: Origin, counted: Iterable[str]) -> dict[str, Any]:
    """What the script needs, with the cells of the variables in `counted`."""
    binned = bins_in(record)
    # The script works out the bins' figures under their usual keys, so only the words change.
    bin_charts = [
        renamed_chart(chart, binned.outcome.wording)
        for chart in charts.bin_charts(list(binned.holdouts))
    ]
    return editor_data(record, origin, counted) | {
        "holdouts": list(binned.holdouts),
        "weighted": binned.outcome.weighted,
        "words": binned.outcome.wording.names,
        "otherLevels": OTHER_LEVELS,
        "levelsInLabel": LEVELS_IN_LABEL,
        "binCharts": [_chart(chart) for chart in bin_charts],
        "membersChart": _chart(charts.MEMBERS),
        "colours": {"blue": charts.BLUE, "red": charts.RED, "grey": charts.GREY},
    }


def _chart(chart: Chart) -> dict[str, Any]:
    series = [asdict(series) | {"style": style_of(series.y)} for series in chart.series]
    return asdict(chart) | {
        "series": series,
        "x_title": heading(chart.x),
        "x_style": style_of(chart.x),
    }


def _headline(headline: Headline) -> str:
    return (
        f"<div><dt>{text(headline.name)}</dt><dd>{shown(headline.value, headline.style)}"
        f"<small>{text(headline.remark)}</small></dd></div>"
    )


def _section(section: Section, anchors: dict[str, str]) -> str:
    # The script draws the clusters, whose members can be kept or dropped.
    tables = () if section.title == CLUSTERS else section.tables
    blocks = preface_markup(section.preface)
    blocks += "\n".join(block for table in tables for block in _blocks(table, anchors))
    return (
        f'<section id="{section.title.lower()}"><h2>{section.title}</h2>'
        f'<p class="lead">{text(section.lead)}</p><div class="panels">{blocks}</div></section>'
    )


def _blocks(table: Table, anchors: dict[str, str]) -> Iterator[str]:
    for chart in table.charts:
        columns = {chart.x, *(series.y for series in chart.series), "sample", "cutoff"}
        rows = table.frame[[name for name in table.frame.columns if name in columns]].to_dicts()
        data = _json({"chart": _chart(chart), "rows": rows})
        yield (
            f'<div class="panel half plot"><script type="application/json">{data}</script></div>'
        )
    frame, title = table.frame, f"<h3>{text(table.title)}</h3>"
    note = f'<p class="note">{text(table.note)}</p>'
    if table.folded:
        data = _json({"columns": list(map(_column, frame)), "rows": frame.rows()})
        yield (
            f'<details class="panel folded"><summary>{title}</summary>{note}'
            f'<script type="application/json">{data}</script><div class="scroll tall"></div>'
            "</details>"
        )
    elif table.listed:
        markup = table_markup(frame, table.bar, anchors, table.full_bar) if frame.height else ""
        yield (
            f'<div class="panel{" half" * (frame.width == 2 and bool(table.bar))}">'
            f'{title}{note}<div class="scroll">{markup}</div></div>'
        )


def _column(column: pl.Series) -> dict[str, Any]:
    name, numeric = column.name, column.dtype.is_numeric()
    return {"key": name, "name": heading(name), "style": style_of(name), "numeric": numeric}
