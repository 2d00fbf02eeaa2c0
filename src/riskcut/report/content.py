"""The parts of a report, in no particular format, and the labels that they give to bins."""

from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from riskcut.binning.record import BinnedVariable
from riskcut.errors import counted
from riskcut.summaries.lookup import Level

Mark = Literal["bar", "line", "curve", "dashed", "dot"]


@dataclass(frozen=True)
class Series:
    name: str
    y: str
    mark: Mark
    """A line has a dot on each point, and a curve has none."""
    colour: str
    sample: str | None = None
    """If given, only this sample's rows are drawn. They must be adjacent in the table."""
    right: bool = False
    """Whether the series is measured on a second axis, at the right."""


@dataclass(frozen=True)
class Chart:
    title: str
    x: str
    """The column along the horizontal axis. Text is drawn as categories."""
    y_title: str
    series: tuple[Series, ...]
    right_title: str = ""
    names: str | None = None
    """The column that names each dot."""


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    frame: pl.DataFrame
    note: str = ""
    charts: tuple[Chart, ...] = ()
    bar: str | None = None
    """The column whose values are also drawn in their cells."""
    listed: bool = True
    """If False, only the charts are shown, and the workbook puts the figures on its last sheet."""
    full_bar: float | None = None
    """The value that fills a bar, if not the highest."""
    folded: bool = False
    """Whether the table is so long that the page waits for the reader to open it."""

    def rows_of(self, series: Series) -> range:
        if series.sample is None:
            return range(self.frame.height)
        rows = (self.frame["sample"] == series.sample).arg_true()
        return range(rows[0], rows[-1] + 1)

    def values(self, series: Series, column: str) -> list[object]:
        rows = self.rows_of(series)
        return self.frame[column][rows.start : rows.stop].to_list()

    def has_categories(self, chart: Chart) -> bool:
        return self.frame.schema[chart.x] == pl.String


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    tables: tuple[Table, ...]
    preface: str = ""
    """The user's Markdown, which comes before the tables."""


@dataclass(frozen=True)
class Headline:
    name: str
    value: float | str
    style: str
    remark: str = ""


@dataclass(frozen=True)
class Summary:
    title: str
    subtitle: str
    headlines: tuple[Headline, ...]
    sections: tuple[Section, ...]


LEVELS_IN_LABEL, MAX_LEVELS = 12, 5_000


def lists_levels(variable: BinnedVariable) -> bool:
    """Whether a variable's levels are few enough to list one by one."""
    return len(variable.count_table.levels or ()) <= MAX_LEVELS


def short_labels(variable: BinnedVariable) -> tuple[str, ...]:
    def shortened(group: tuple[Level, ...]) -> tuple[Level, ...]:
        if not lists_levels(variable):
            return (counted(len(group), "level"),)
        more = len(group) - LEVELS_IN_LABEL
        return (*group[:LEVELS_IN_LABEL], f"and {more:,} more") if more > 0 else group

    lookup = variable.lookup
    return replace(lookup, groups=lookup.groups and tuple(map(shortened, lookup.groups))).labels
