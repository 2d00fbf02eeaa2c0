"""Tables as HTML, for the page and for notebooks. All text is escaped by `text`."""

import hashlib
import re
from collections.abc import Mapping
from html import escape
from typing import Any

import polars as pl

from riskcut.report.columns import heading, shown, style_of

_LONGEST_IN_NOTEBOOK, _NOTEBOOK_ROWS = 600, 150
# If a table's first column is one of these, each value is shown once for its group of rows.
_GROUPING = ("variable", "sample", "topic", "period")
# A name longer than this may wrap after its underscores and dots.
_SHORT_NAME = 24
_LONG_NAME, _PARTS = re.compile(rf"\S{{{_SHORT_NAME + 1},}}"), re.compile(r"(?<=[_.])(?=\D)")


def text(words: str) -> str:
    return escape(words)


def anchor_of(name: str) -> str:
    """The id of a variable's panel, which is the same in every report."""
    return "v" + hashlib.blake2b(name.encode(errors="replace"), digest_size=6).hexdigest()


def table_markup(
    frame: pl.DataFrame, bar: str | None, anchors: Mapping[str, str], full_bar: float | None = None
) -> str:
    """A table for the page. `anchors` gives the element that each variable's name links to."""
    head = "".join(
        f'<th scope="col" class="{_kind(column)}{" metered" * (column.name == bar)}">'
        f"{text(heading(column.name))}</th>"
        for column in frame
    )
    columns = [
        [*map(str.__add__, contents, _bars(column, full_bar))] if column.name == bar else contents
        for column in frame
        for contents in [_contents(column, anchors)]
    ]
    first, kinds = frame.to_series(), list(map(_kind, frame))
    repeats = (first == first.shift()).fill_null(False) & (first.name in _GROUPING)
    grouped, rows = repeats.any(), list[str]()
    for repeated, *contents in zip(repeats, *columns, strict=True):
        if grouped and not repeated:
            # On a narrow screen and on paper, this heading takes the place of the first column.
            title = f'<tr class="group"><th colspan="{frame.width}">{contents[0]}</th></tr>'
            rows.append("</tbody><tbody>" * bool(rows) + title)
        cells = (f'<td class="{kind}">{c}</td>' for kind, c in zip(kinds, contents, strict=True))
        rows.append(f"<tr>{''.join(cells)}</tr>\n")
    kind = " class=grouped" * grouped
    return f"<table{kind}><thead><tr>{head}</tr></thead><tbody>\n{''.join(rows)}</tbody></table>"


def _kind(column: pl.Series) -> str:
    name = text(column.name.partition("|")[0])
    return f"{name} number" if column.dtype.is_numeric() else name


def _contents(column: pl.Series, anchors: Mapping[str, str]) -> list[str]:
    name, style = column.name, style_of(column.name)

    def content(value: Any) -> str:
        words = text(shown(value, style))
        if name in ("status", "topic", "light") and words:
            return f'<span class="tag {words.replace(" ", "-").lower()}">{words}</span>'
        if name == "cluster" and words:
            return f'<a href="#cluster-{words}">{words}</a>'
        # A setting's value is to be copied, so its names stay whole.
        if len(words) > _SHORT_NAME and column.dtype == pl.String and name != "value":
            words = _LONG_NAME.sub(lambda found: _PARTS.sub("<wbr>", found[0]), words)
        if name == "variable" and value in anchors:
            return f'<a href="#{anchors[value]}">{words}</a>'
        return words

    return list(map(content, column.to_list()))


def _bars(column: pl.Series, full: float | None) -> list[str]:
    """A value beyond `full` fills its bar, which is marked as cut off."""
    values = column.to_list()
    ends = [0, *filter(None, values)]
    low, high = min(ends), full or max(ends)

    def bar(value: float) -> str:
        start, length = min(value, 0) - low, abs(min(value, high))
        box = f"margin-left:{start / (high - low or 1):.1%};width:{length / (high - low or 1):.1%}"
        return f'<span class="meter{" beyond" * (value > high)}"><i style="{box}"></i></span>'

    return ["" if value is None else bar(value) for value in values]


def notebook_markup(caption: str, *frames: pl.DataFrame) -> str:
    """A result's tables for a notebook, which supplies the styles. Columns keep their names."""
    return f"<p><b>{_briefly(caption)}</b></p>" + "".join(map(_notebook_table, frames))


def _briefly(words: str) -> str:
    return text(words[:_LONGEST_IN_NOTEBOOK] + "…" * (len(words) > _LONGEST_IN_NOTEBOOK))


def _notebook_table(frame: pl.DataFrame) -> str:
    def row(tag: str, cells: list[str]) -> str:
        sides = ("right" if dtype.is_numeric() else "left" for dtype in frame.dtypes)
        marked = (
            f'<{tag} style="text-align:{side}">{_briefly(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(marked)}</tr>"

    styles = [style_of(c.name, "four" if c.dtype.is_float() else "plain") for c in frame]
    rows = (row("td", [*map(shown, line, styles)]) for line in frame.head(_NOTEBOOK_ROWS).rows())
    more = frame.height - _NOTEBOOK_ROWS
    return (
        # The classes keep MathJax from reading a name between dollar signs as a formula.
        '<table class="dataframe tex2jax_ignore mathjax_ignore">'
        f"<thead>{row('th', frame.columns)}</thead><tbody>{''.join(rows)}</tbody></table>"
        + f"<p>and {more:,} more rows</p>"
        * (more > 0)
    )
