"""Charts as Plotly figures, for notebooks."""

from collections.abc import Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from riskcut.clustering.record import Clustered
from riskcut.report.charts import BLUE, PALE, RED, in_tree_order, tree_of
from riskcut.report.columns import heading, style_of
from riskcut.report.content import Chart, Series, Table

_LONGEST_TICK, _MOST_NAMES, _MOST_RANKED = 24, 80, 30
_MODES = {"line": "lines+markers", "curve": "lines", "dashed": "lines", "dot": "markers"}


def figure_of(title: str, tables: Sequence[Table]) -> Any:
    """One figure that holds the charts of these tables, two to a row."""
    panels = [(table, chart) for table in tables for chart in table.charts]
    n_rows = (len(panels) + 1) // 2
    figure = make_subplots(
        n_rows,
        2,
        specs=[[{"secondary_y": True}] * 2] * n_rows,
        subplot_titles=[_literal(chart.title) for _, chart in panels],
        horizontal_spacing=0.2 if any(chart.right_title for _, chart in panels) else 0.1,
        vertical_spacing=0.3 / n_rows,
    )
    named: set[tuple[str, str]] = set()
    for index, (table, chart) in enumerate(panels):
        place = {"row": index // 2 + 1, "col": index % 2 + 1}
        for series in chart.series:
            trace = _trace(table, chart, series)
            trace.update(showlegend=(series.name, series.colour) not in named)
            named.add((series.name, series.colour))
            figure.add_trace(trace, secondary_y=series.right, **place)
            figure.update_yaxes(
                title=chart.right_title if series.right else chart.y_title,
                tickformat=_ticks(series.y),
                rangemode="tozero",
                tickmode="auto",
                showgrid=not series.right,
                secondary_y=series.right,
                **place,
            )
        figure.update_xaxes(_x_axis(table, chart), **place)
    return figure.update_layout(
        title=_literal(title),
        template="plotly_white",
        height=160 + 340 * n_rows,
        legend={"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
    )


def _trace(table: Table, chart: Chart, series: Series) -> Any:
    """One series. Categories are drawn by position, since two can have the same short label."""
    x = table.values(series, chart.x)
    common = {
        "x": list(range(len(x))) if table.has_categories(chart) else x,
        "y": table.values(series, series.y),
        "name": _literal(series.name),
        "legendgroup": _literal(series.name),
        "marker_color": series.colour,
    }
    if series.mark == "bar":
        return go.Bar(**common)
    dash = "dash" if series.mark == "dashed" else "solid"
    return go.Scatter(mode=_MODES[series.mark], line_dash=dash, **common)


def _x_axis(table: Table, chart: Chart) -> dict[str, Any]:
    if table.has_categories(chart):
        return _named_ticks(table.frame[chart.x].to_list())
    return {"title": heading(chart.x), "tickformat": _ticks(chart.x)}


def _named_ticks(names: Sequence[str]) -> dict[str, Any]:
    short = (n if len(n) <= _LONGEST_TICK else n[:_LONGEST_TICK] + "…" for n in names)
    return {"tickvals": list(range(len(names))), "ticktext": list(map(_literal, short))}


def _ticks(column: str) -> str | None:
    return ".1~%" if style_of(column) == "percent" else None


def _literal(words: str) -> str:
    """Escape a label, in which Plotly would read HTML, and MathJax text between dollar signs."""
    return escape(words, quote=False).replace("$", "&#36;")


def ranking_figure(title: str, ranked: pl.DataFrame, picks: list[str] | None = None) -> Any:
    """A bar for the IV of each of the strongest variables, and of any weaker picks."""
    is_strong = pl.int_range(pl.len()) < _MOST_RANKED
    shown = ranked.drop_nulls("iv").filter(is_strong | pl.col("variable").is_in(picks or []))
    is_pick = pl.lit(True) if picks is None else pl.col("variable").is_in(picks)
    figure = go.Figure()
    for name, colour, test in (("pick", BLUE, is_pick), ("left out", PALE, ~is_pick)):
        own = shown.with_row_index().filter(test)
        x, y = own["iv"].to_list(), own["index"].to_list()
        figure.add_bar(x=x, y=y, name=name, marker_color=colour, orientation="h")
    figure.update_layout(showlegend=picks is not None, xaxis_title="IV", barmode="overlay")
    return _with_rows(figure, title, shown["variable"].to_list())


def points_figure(title: str, points: pl.DataFrame) -> Any:
    """A line for each variable of a card, with a dot at each bin's points."""
    variables, figure = points.partition_by("variable"), go.Figure()
    for row, own in enumerate(variables):
        ordered = own.sort("points")
        figure.add_scatter(
            x=ordered["points"].to_list(),
            y=[row] * own.height,
            text=list(map(_literal, ordered["bin"])),
            hoverinfo="x+text",
            mode="lines+markers",
            marker={"color": BLUE, "size": 9},
            line_color=PALE,
        )
    figure.update_layout(showlegend=False, xaxis_title="Points of each bin (higher is safer)")
    return _with_rows(figure, title, [own["variable"][0] for own in variables])


def _with_rows(figure: Any, title: str, names: Sequence[str]) -> Any:
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(_literal, names))}
    figure.update_yaxes(ticks, autorange="reversed", zeroline=False)
    height = 200 + 22 * len(names)
    return figure.update_layout(title=_literal(title), template="plotly_white", height=height)


def clustering_figure(title: str, clustered: Clustered, n_clusters: int) -> Any:
    correlations, tree = clustered.correlations, tree_of(clustered, n_clusters)
    blocks = in_tree_order(clustered, n_clusters, len(correlations.names))
    names = [name for block in blocks for name in block]
    figure = make_subplots(
        1,
        2,
        column_widths=[0.3, 0.7],
        subplot_titles=["The tree", "Correlations"],
        horizontal_spacing=0.12,
    )
    x = [end for x0, _, x1, _ in tree.branches for end in (x0, x1, None)]
    y = [end for _, y0, _, y1 in tree.branches for end in (y0, y1, None)]
    figure.add_scatter(x=x, y=y, mode="lines", line_color=BLUE, showlegend=False, row=1, col=1)
    leaves = _named_ticks([f"Cluster {leaf + 1}" for leaf in tree.leaves])
    figure.update_xaxes(title="Variance explained", tickformat=".0%", row=1, col=1)
    figure.update_yaxes(leaves, side="right", showgrid=False, zeroline=False, row=1, col=1)
    scale = {"zmin": -1, "zmax": 1, "colorscale": [RED, "white", BLUE]}
    labels = list(map(_literal, names))
    figure.add_heatmap(z=clustered.heat_map(names), x=labels, y=labels, **scale, row=1, col=2)
    # Past this many, names would overprint each other.
    ticks = _named_ticks(names) if len(names) <= _MOST_NAMES else {"showticklabels": False}
    figure.update_xaxes(ticks, type="category", row=1, col=2)
    figure.update_yaxes(ticks, type="category", side="right", row=1, col=2)
    figure.update_traces(
        colorbar={"orientation": "h", "y": 1.05, "x": 0.7, "len": 0.3, "thickness": 10},
        row=1,
        col=2,
    )
    figure.update_yaxes(autorange="reversed")
    height = 420 + 14 * min(len(names), _MOST_NAMES)
    return figure.update_layout(title=_literal(title), template="plotly_white", height=height)
