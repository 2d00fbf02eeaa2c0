"""Compute the variables of some applications from all their events."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from riskcut.data.columns import read_only
from riskcut.data.recoding import Array
from riskcut.logs.applications import Applications
from riskcut.logs.events import OWNER, TIME, Coded
from riskcut.logs.kernels import (
    FIELDS,
    count_distinct,
    find_slots,
    nodes_for_values,
    sort_by_group,
    summarise_values,
)
from riskcut.logs.times import in_calendar
from riskcut.runtime import in_threads
from riskcut.summaries.arrays import Codes, Floats, Ints
from riskcut.summaries.definitions import AGES, DAY, Derived, Log, Measure, measures_in

# A thread takes keys with about this many events at a time, which stay in the processor's cache.
_EVENTS_AT_ONCE = 2**17
# An application is as much work as this many events.
_APPLICATION_COST = 8
# The first and the last event are the lowest and the highest of the times.
_FIELD_OF = {"days_since_first": "min", "days_since_last": "max"}
_DAYS = ("day", "")


def compute(
    applications: Applications, events: Coded, owned: Ints, log: Log, variables: Sequence[Derived]
) -> Floats:
    """A line for each variable, with each application's value, or NaN for missing.

    `owned` is the number of events that each application is the first to know.
    """
    measures = measures_in(variables)
    windows = list(dict.fromkeys(measure.window for measure in measures))
    runs = _runs(measures, windows, log)
    edges = np.column_stack([applications.edges(window, log) for window in windows])
    cuts = applications.cuts(owned + _APPLICATION_COST, _EVENTS_AT_ONCE)
    bounds = np.append(0, owned.cumsum())
    parts = in_parts(events, cuts, bounds[cuts])
    lines = np.empty((len(variables), len(applications)))

    def fill(number: int) -> None:
        first, stop = cuts[number : number + 2].tolist()
        part, own_bounds = applications.part(first, stop), bounds[first : stop + 1] - bounds[first]
        slotted = _Slotted(part, parts[number], first, own_bounds, edges[first:stop])
        found = {measure: line for run in runs for measure, line in run(slotted).items()}
        for line, variable in zip(lines[:, first:stop], variables, strict=True):
            line[:] = _values(variable, found, part, log)

    in_threads(fill, range(len(parts)), bounds[-1])
    lines[:, ~applications.has_time] = np.nan
    return lines


def in_parts(events: Coded, cuts: Ints, bounds: Ints | None = None) -> list[Coded]:
    """Split the events that count among their applications' parts, emptying `events`.

    `bounds`, if it is known, has the number of events before each of the `cuts`.
    """
    part_of = np.repeat(np.arange(len(cuts) - 1, dtype=np.int32), np.diff(cuts))
    parts = np.append(part_of, np.full(3, -1, np.int32)).take(events[OWNER], mode="wrap")
    if bounds is None:
        bounds = np.append(0, np.bincount(parts + 1, minlength=len(cuts))[1:].cumsum())
    columns = list(events)
    grouped = in_threads(
        lambda column: _grouped(events.pop(column), parts, bounds), columns, len(parts)
    )
    return [
        {column: cells[start:stop] for column, cells in zip(columns, grouped, strict=True)}
        for start, stop in pairwise(bounds.tolist())
    ]


def _grouped(cells: Array, groups: Codes, bounds: Ints) -> Array:
    """The cells in the order of their groups. Floats go as integers, to spare a compilation."""
    out, bits = np.empty(bounds[-1], cells.dtype), f"i{cells.itemsize}"
    sort_by_group(read_only(cells).view(bits), groups, bounds[:-1].copy(), out.view(bits))
    return out


class _Slotted:
    """Events in the order of their applications, each in its slot between the windows' edges."""

    def __init__(
        self, applications: Applications, events: Coded, first: int, bounds: Ints, edges: Ints
    ) -> None:
        order = _grouped(np.arange(bounds[-1]), events.pop(OWNER) - first, bounds)
        events = {name: read_only(cells.take(order, mode="clip")) for name, cells in events.items()}
        self.applications, self.events = applications, events
        slots, reach = np.empty(bounds[-1], np.int32), np.empty(edges.shape, np.int32)
        every, room = edges.ravel(), np.empty(edges.size, np.int64)
        find_slots(events[TIME], bounds, applications.starts, every, room, slots, reach.ravel())
        self.n_windows = edges.shape[1]
        self.layout = slots, bounds, applications.starts, reach


class _Run:
    """One run of a kernel, over one column of the events, at the levels of at most one other."""

    def __init__(self, column: tuple[str, str], by: str | None, log: Log) -> None:
        self._column, self._by, self._log = column, by, log
        self._n_levels = 1 if by is None else log.by[by].n_bins
        self._measures: list[Measure] = []
        self._wanted: list[tuple[int, int, int]] = []

    def add(self, measure: Measure, window: int) -> None:
        if _counts_distinct(self._column):
            level, field = measure.level or 0, 0
        else:
            level = self._n_levels if measure.level is None else measure.level
            field = FIELDS.index(_FIELD_OF.get(measure.statistic, measure.statistic))
        self._measures.append(measure)
        self._wanted.append((window, level, field))

    def __call__(self, slotted: _Slotted) -> dict[Measure, Floats]:
        events, times, by = slotted.events, slotted.events[TIME], self._by
        levels = read_only(np.zeros(len(times), np.uint8)) if by is None else events["by", by]
        if self._column == _DAYS:
            run = partial(count_distinct, read_only(in_calendar(times, self._log) // DAY))
        elif _counts_distinct(self._column):
            run = partial(count_distinct, events[self._column])
        else:
            numbers = read_only(events[self._column].astype(np.float64, copy=False))
            in_full = any(measure.statistic in ("std", "last") for measure in self._measures)
            most = np.diff(slotted.applications.starts).max()
            room = nodes_for_values(most, slotted.n_windows, self._n_levels)
            run = partial(summarise_values, numbers, times, in_full, *room)
        out = np.empty((len(self._measures), len(slotted.applications)))
        run(levels, self._n_levels, *slotted.layout, np.array(self._wanted), out)
        return dict(zip(self._measures, out, strict=True))


def _counts_distinct(column: tuple[str, str]) -> bool:
    return column[0] in ("day", "distinct")


def _runs(measures: Sequence[Measure], windows: Sequence[str], log: Log) -> list[_Run]:
    """Share the measures out among as few runs as can give them."""
    runs: dict[tuple[tuple[str, str], str | None], _Run] = {}
    for measure in sorted(measures, key=lambda own: own.by is None):
        if measure.column is None:
            column = _DAYS if measure.statistic == "active_days" else TIME
        else:
            column = "distinct" if measure.statistic == "distinct" else "value", measure.column
        run = column, measure.by
        # A figure of all events is merged from those of the levels, but a distinct count is not.
        if measure.by is None and not _counts_distinct(column):
            run = next((other for other in runs if other[0] == column), run)
        runs.setdefault(run, _Run(*run, log)).add(measure, windows.index(measure.window))
    return list(runs.values())


def _values(
    variable: Derived, found: dict[Measure, Floats], applications: Applications, log: Log
) -> Floats:
    values, as_of = found[variable.measure], applications.as_of
    if variable.over is not None:
        return values / np.where(found[variable.over] == 0, np.nan, found[variable.over])
    if variable.measure.statistic not in AGES:
        return values
    days = (as_of - values) / DAY
    if not log.time.dated:
        return days
    # From a date alone, only whole days can be told.
    return np.where(values % DAY == DAY - 1, as_of // DAY - values // DAY, days)
