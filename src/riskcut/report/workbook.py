"""A report as an Excel workbook: a sheet for each section, with charts drawn from its cells."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from riskcut.binning.record import BinnedTable, level_table
from riskcut.clustering.record import Clustered
from riskcut.data.files.excel_writing import EXCEL_CHARACTERS, close_workbook, write_text
from riskcut.data.origin import Origin
from riskcut.report.charts import BLUE, INK, MUTED, RULE, bins_of, in_tree_order
from riskcut.report.columns import STYLES, heading, shown, style_of
from riskcut.report.content import Chart, Headline, Section, Series, Summary, Table, lists_levels
from riskcut.report.preface import opened_with, preface_lines
from riskcut.report.sections import BINS, CLUSTERS, summarise
from riskcut.scorecard.any_record import Record, bins_in, final_variables, screening_in
from riskcut.selection.record import Screened
from riskcut.summaries.arrays import Floats
from riskcut.summaries.tables import by_group

_CHART_WIDTH, _CHART_HEIGHT = 500, 310
_FONT = {"size": 9, "color": MUTED, "bold": False}
_RULE = {"color": RULE}
_ROW_HEIGHT = 20
_NARROWEST, _WIDEST, _PIXELS_PER_DIGIT = 13, 60, 7
# A4 inside the margins: height over width, and width in pixels. A narrow sheet is not enlarged.
_PAGE_SHAPE, _PAGE_WIDTH = 1.35, 690
_HEAT_SCALE = (("min", -1, "#eba273"), ("mid", 0, "white"), ("max", 1, "#7fb0da"))
# Excel grows slow with many charts, and a wider heat map cannot be read.
_MOST_CHARTED, _MOST_IN_HEAT_MAP, _MOST_LEVELS = 50, 200, 100_000
_ROWS_PER_CHART = _CHART_HEIGHT // _ROW_HEIGHT + 1
_CHART_DATA = "Chart data"
_LIGHTS = {"green": "#d9f0e3", "amber": "#f9d779", "red": "#f2a19b"}


def write_workbook(record: Record, origin: Origin, path: Path, preface: str = "") -> None:
    summary = opened_with(summarise(record, origin), preface)
    sections = tuple(_with_bins(record, summary.sections))
    write_summary_workbook(replace(summary, sections=sections), path, screening_in(record))


def write_summary_workbook(summary: Summary, path: Path, screened: Screened | None = None) -> None:
    overview, *others = summary.sections
    book = xlsxwriter.Workbook(None, {"in_memory": True})
    book.set_properties({"title": summary.title})
    first = _Sheet(book, overview.title, summary.title, summary.subtitle)
    first.headlines(summary.headlines)
    first.preface(overview.preface)
    sheets = [(first, overview.tables)]
    for section in others:
        sheets.append((_Sheet(book, section.title, section.title, section.lead), section.tables))
        if section.title == CLUSTERS and screened and screened.clustered:
            _heat_map(book, screened.clustered)
    unlisted = [table for _, tables in sheets for table in tables if not table.listed]
    places = {}
    if unlisted:
        chart_data = _Sheet(book, _CHART_DATA, _CHART_DATA, "The figures behind the curves.")
        chart_data.set_widths(unlisted)
        places = {table: (_CHART_DATA, chart_data.table(table)) for table in unlisted}
    for sheet, tables in sheets:
        _write_tables(book, sheet, tables, places)
    close_workbook(book, path)


def _with_bins(record: Record, sections: Sequence[Section]) -> Iterator[Section]:
    binned = bins_in(record)
    names = list(dict.fromkeys([*final_variables(record), *binned.ranked]))
    for section in sections:
        if section.title != BINS:
            yield section
            continue
        tables = [bins_of(binned, name) for name in names]
        plain = (replace(table, charts=()) for table in tables[_MOST_CHARTED:])
        yield replace(section, tables=(*tables[:_MOST_CHARTED], *plain))
        yield from _levels(binned, names)


def _levels(binned: BinnedTable, names: Sequence[str]) -> Iterator[Section]:
    tables, room = {}, _MOST_LEVELS
    for name in names:
        variable = binned.variables[name]
        if 0 < len(variable.count_table.levels or ()) <= room and lists_levels(variable):
            tables[name] = level_table(variable, binned.outcome.by_weight).drop("bin")
            room -= tables[name].height
    if tables:
        lead = "The bin of each level, numbered from 0, unless a variable has too many to list."
        frame = binned.outcome.wording.table(by_group("variable", tables))
        yield Section("Levels", lead, (Table("", frame),))


def _write_tables(
    book: Any, sheet: "_Sheet", tables: Sequence[Table], places: dict[Table, tuple[str, int]]
) -> None:
    """Write tables and charts, two to a row: under a variable's bins, or atop another section."""
    sheet.set_widths(
        [table for table in tables if table.listed], any(table.charts for table in tables)
    )
    for block in [[table] for table in tables] if sheet.name == BINS else [tables]:
        charted = [(table, chart) for table in block for chart in table.charts]
        height = (len(charted) + 1) // 2 * _ROWS_PER_CHART
        if sheet.name == BINS:
            sheet.keep_together(block[0].frame.height + height + 4)
            places[block[0]] = sheet.name, sheet.table(block[0])
            top = sheet.skip(height)
        else:
            top = sheet.skip(height)
            places |= {table: (sheet.name, sheet.table(table)) for table in block if table.listed}
        for index, (table, chart) in enumerate(charted):
            drawn = _excel_chart(book, *places[table], table, chart)
            sheet.chart(top + index // 2 * _ROWS_PER_CHART, index % 2 * (_CHART_WIDTH + 10), drawn)


def _heat_map(book: Any, clustered: Clustered) -> None:
    correlations = clustered.correlations
    blocks = in_tree_order(clustered, clustered.n_clusters, _MOST_IN_HEAT_MAP)
    names = [name for block in blocks for name in block]
    lead = f"In cluster order, for {len(names):,} of {len(correlations.names):,} variables."
    _Sheet(book, "Correlations", "Correlations", lead).heat_map(names, clustered.heat_map(names))


class _Sheet:
    def __init__(self, book: Any, name: str, title: str, lead: str) -> None:
        self.name, self._book, self._sheet = name, book, book.add_worksheet(name)
        self._formats: dict[str, Any] = {}
        self._widths: list[int] = []
        self._breaks: list[int] = []
        self._row, self._rows_in_page = 3, 0
        self._sheet.hide_gridlines(2)
        self._sheet.set_paper(9)  # A4
        self._sheet.set_margins(0.5, 0.5)
        self._sheet.fit_to_pages(1, 0)
        self._sheet.set_footer("&L&A&R&P / &N")
        self._sheet.set_row(0, 26)
        self._write(0, 0, title, self._format(bold=True, font_size=18))
        self._write(1, 0, lead, self._format(font_color=MUTED))

    def set_widths(self, tables: Sequence[Table], charted: bool = False) -> None:
        """Make the columns wide enough for all these tables."""
        self._widths = [_NARROWEST] * max((table.frame.width for table in tables), default=1)
        for table in tables:
            for index, column in enumerate(table.frame):
                words = column.drop_nulls().to_list() if column.dtype == pl.String else []
                if index == table.frame.width - 1 < len(self._widths) - 1:
                    words = []  # they can run on into the empty cells beside them
                needed = max(map(_width, [*heading(column.name).split(), *words])) + 3
                self._widths[index] = min(max(self._widths[index], needed), _WIDEST)
        for index, width in enumerate(self._widths):
            self._sheet.set_column(index, index, width)
        pixels = max(sum(self._widths) * _PIXELS_PER_DIGIT, 2 * _CHART_WIDTH * charted, _PAGE_WIDTH)
        self._rows_in_page = int(pixels * _PAGE_SHAPE / _ROW_HEIGHT)

    def skip(self, rows: int) -> int:
        """Reserve this many rows, and return the first of them."""
        self._row += rows
        return self._row - rows

    def keep_together(self, rows: int) -> None:
        """Start a printed page, if these rows would not fit on the present one."""
        used = self._row - max(self._breaks, default=0)
        if used + rows > self._rows_in_page >= rows:
            self._breaks.append(self._row)
            self._sheet.set_h_pagebreaks(self._breaks)

    def chart(self, row: int, left: int, chart: Any) -> None:
        self._sheet.insert_chart(row, 0, chart, {"x_offset": left, "object_position": 2})

    def headlines(self, headlines: Sequence[Headline]) -> None:
        for row, line in enumerate(headlines, self.skip(len(headlines) + 1)):
            figure = self._format(bold=True, num_format=STYLES[line.style].excel)
            self._write(row, 0, line.name, self._format())
            self._write(row, 1, line.value, figure)
            self._write(row, 2, line.remark, self._format(font_color=MUTED, **_alignment(2, False)))

    def preface(self, markdown: str) -> None:
        for line, is_heading in preface_lines(markdown):
            self._write(self.skip(1), 0, line, self._format(bold=is_heading))
        self.skip(bool(markdown))

    def table(self, table: Table) -> int:
        """Write a table, and return the row of its first figures."""
        frame = table.frame
        if table.title:
            self.keep_together(frame.height + 4)
            self._write(self.skip(1), 0, table.title, self._format(bold=True, font_size=13))
        if table.note:
            self._write(self.skip(1), 0, table.note, self._format(font_color=MUTED))
        head = self.skip(frame.height + 1 + bool(frame.height))
        for index, column in enumerate(frame if frame.height else ()):
            self._column(head, index, column)
            if column.name == table.bar:
                bars = {"type": "data_bar", "bar_color": "#b9d2e8", "bar_solid": True}
                bars["bar_negative_color"] = "#f0c3a3"
                if table.full_bar:
                    bars |= {"max_type": "num", "max_value": table.full_bar}
                self._sheet.conditional_format(head + 1, index, head + len(column), index, bars)
        if "light" in frame and frame.height:
            self._lights(head + 1, frame.columns.index("light"), frame["light"])
        if not table.title:  # it has the sheet to itself
            self._sheet.autofilter(head, 0, head + frame.height, frame.width - 1)
            self._sheet.freeze_panes(head + 1, 1)
            self._sheet.repeat_rows(head)
        return head + 1

    def _column(self, head: int, index: int, column: pl.Series) -> None:
        side = _alignment(index, column.dtype.is_numeric())
        top = self._format(bold=True, font_color="white", bg_color=BLUE, text_wrap=True, **side)
        self._write(head, index, heading(column.name), top)
        if _width(heading(column.name)) >= self._widths[index]:
            self._sheet.set_row(head, 31)
        style = style_of(column.name)
        cell = self._format(
            bottom=1,
            bottom_color=RULE,
            num_format=STYLES[
                "two" if style == "count" and column.dtype.is_float() else style
            ].excel,
            text_wrap=self._widths[index] == _WIDEST,
            **side,
        )
        for row, value in enumerate(column, head + 1):
            self._write(row, index, value, cell)

    def _lights(self, first: int, index: int, lights: pl.Series) -> None:
        for row, light in enumerate(lights, first):
            look = self._format(bg_color=_LIGHTS.get(light, "white"), **_alignment(index, False))
            self._write(row, index, light, look)

    def heat_map(self, names: Sequence[str], matrix: Floats) -> None:
        head, longest = self._row, min(max(map(_width, names)), _WIDEST)
        self._sheet.set_column(0, 0, max(longest, _NARROWEST) + 2)
        self._sheet.set_column(1, len(names), 5)
        self._sheet.set_row(head, 7 * longest + 14)
        self._sheet.freeze_panes(head + 1, 1)
        figure = self._format(num_format="0.00", font_size=9, align="center")
        upright = self._format(rotation=90, align="center", valign="bottom")
        for index, (name, line) in enumerate(zip(names, matrix.tolist(), strict=True), 1):
            self._write(head, index, name, upright)
            self._write(head + index, 0, name, self._format())
            self._sheet.write_row(head + index, 1, line, figure)
        scale: dict[str, Any] = {"type": "3_color_scale"}
        for end, value, colour in _HEAT_SCALE:
            scale |= {f"{end}_type": "num", f"{end}_value": value, f"{end}_color": colour}
        self._sheet.conditional_format(head + 1, 1, head + len(names), len(names), scale)

    def _format(self, **properties: Any) -> Any:
        key = repr(properties)
        if key not in self._formats:
            usual = {"font_color": INK, "valign": "top"}
            self._formats[key] = self._book.add_format(usual | properties)
        return self._formats[key]

    def _write(self, row: int, column: int, value: Any, style: Any) -> None:
        if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
            self._sheet.write_number(row, column, value, style)
        elif not (words := shown(value, "plain")):
            self._sheet.write_blank(row, column, None, style)
        elif len(words) <= EXCEL_CHARACTERS:
            write_text(self._sheet, row, column, words, style)
        else:
            write_text(self._sheet, row, column, words[: EXCEL_CHARACTERS - 1] + "…", style)


def _alignment(index: int, numeric: bool) -> dict[str, Any]:
    return {"align": "right"} if numeric else {"align": "left", "indent": min(index, 1)}


def _width(words: str) -> int:
    """The width of text in digits. A Chinese character, which is three bytes, counts as two."""
    return (len(words) + len(words.encode())) // 2


def _excel_chart(book: Any, sheet: str, first_row: int, table: Table, chart: Chart) -> Any:
    categories = table.has_categories(chart)
    parts: dict[str, Any] = {}
    for series in chart.series:
        kind = "scatter" if not categories else "column" if series.mark == "bar" else "line"
        if kind not in parts:
            parts[kind] = book.add_chart({"type": kind})
        rows = table.rows_of(series)
        x, y = (
            [sheet, first_row + rows.start, column, first_row + rows.stop - 1, column]
            for column in map(table.frame.columns.index, (chart.x, series.y))
        )
        parts[kind].add_series({"categories": x, "values": y, **_series_format(series)})
        if series.right:
            parts[kind].set_y2_axis(_axis(chart.right_title, table.frame[series.y]) | {"min": 0})
    main, *others = parts.values()
    for other in others:
        main.combine(other)
    x_axis = _axis("" if categories else heading(chart.x), table.frame[chart.x])
    y_axis = _axis(chart.y_title, table.frame[chart.series[0].y])
    if not categories:
        values = table.frame[chart.x]
        x_axis |= {"max": 1} if values.max() == 1 else {}
        y_axis |= {"max": 1} if table.frame[chart.series[0].y].max() == 1 else {}
        if chart.x in ("cutoff", "score"):
            x_axis["min"] = values.to_numpy().min() // 10 * 10
    main.set_x_axis(x_axis | {"label_position": "low", "line": _RULE})
    main.set_y_axis(y_axis | {"major_gridlines": {"visible": True, "line": _RULE}})
    main.set_title({"name": _literal(chart.title), "name_font": {"size": 11, "color": INK}})
    main.set_legend({"position": "bottom", "font": _FONT, "none": len(chart.series) == 1})
    main.set_chartarea({"border": _RULE})
    main.set_size({"width": _CHART_WIDTH, "height": _CHART_HEIGHT})
    return main


def _axis(title: str, values: pl.Series) -> dict[str, Any]:
    numbers = "General"
    if style_of(values.name) == "percent":
        numbers = "0%" if (values > 0.1).any() else "0.0%"
    return {
        "name": title,
        "name_font": _FONT,
        "num_font": _FONT,
        "num_format": numbers,
        "line": {"none": True},
    }


def _literal(words: str) -> str:
    """Clean a name, since XlsxWriter reads `Sheet!A1` as a formula and keeps control codes."""
    return "".join(char if char.isprintable() else " " for char in words).replace("!", "！")


def _series_format(series: Series) -> dict[str, Any]:
    style: dict[str, Any] = {"name": _literal(series.name), "y2_axis": series.right}
    colour = {"color": series.colour}
    if series.mark == "bar":
        return style | {"fill": colour, "gap": 60}
    dotted = series.mark in ("line", "dot")
    marker = {"type": "circle", "size": 5, "fill": colour, "border": colour}
    line = colour | ({"width": 1, "dash_type": "dash"} if series.mark == "dashed" else {"width": 2})
    return style | {
        "marker": marker if dotted else {"type": "none"},
        "line": {"none": True} if series.mark == "dot" else line,
    }
