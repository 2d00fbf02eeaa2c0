"""The optimal search: choose a trend, find the best cuts, and test whether simpler ones will do.

A more flexible search always fits the development rows better, and on new rows it often does
worse. So its binning is taken only if its likelihood ratio against the simpler one is high.
"""

import math
from collections.abc import Generator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import numpy as np

from riskcut.binning.exact import (
    ASCENDING,
    DESCENDING,
    NO_TREND,
    PEAK,
    TRENDS,
    VALLEY,
    Tables,
    solve,
)
from riskcut.binning.greedy import split_best_first
from riskcut.binning.search import CURVE, LIKELIHOOD, Objective, as_records, divide
from riskcut.runtime import Item, in_kernels, inlined, kernel, scratch
from riskcut.summaries.arrays import TIE, Flags, Floats, Ints

# Up to this many cells the search is exact. Beyond it, the search starts from a grid and from
# greedy cuts, and refines the best binning on those.
EXACT_CELLS = 128
MAX_BINS = 100
# Where tight limits leave nothing on the first grid, the finer one is tried.
_GRID_PARTS, _FINE_PARTS = 32, 256
_SEEDS_PER_BIN = 3

_TEST_GRID_PARTS = 20
# Twice the log of the likelihood ratio. On noise, a peak or valley reaches it about once in 100.
_CRITICAL_RATIO = 13.0
_VALLEY_MIN_EVENTS = 10.0
_AUTO = -1


class Search(NamedTuple):
    """A request for the best bins of some ordered cells."""

    running: Floats
    objective: Objective
    trend: str
    simplify: bool = False
    """Take the best cuts of a coarse grid instead, unless those found are significantly better."""
    guard_valley: bool = False
    """Require events in a valley's bins, since among many cells a run lacks them by chance."""
    relaxed_share: float = 0.0
    """If it is higher, the search itself takes this for `max_bin_share`, though no test does."""


class Found(NamedTuple):
    boundaries: Ints
    """Empty if no binning meets the limits."""
    trend: str
    objective: Objective
    """With any limit that the search added."""


Result = TypeVar("Result")
# Work that yields searches and is sent what they found, so that many columns can share a call.
Searching = Generator[Search, Found, Result]


class _Room(NamedTuple):
    """Working arrays, which the caller allocates because the kernel then compiles faster."""

    trial: Any
    """One objective, to change."""
    grid: Ints
    candidates: Ints
    other: Ints
    chosen: Flags
    gains: Floats
    bits: Floats


def search_all(searches: Mapping[Item, Search]) -> dict[Item, Found]:
    """Make these searches in one compiled call."""
    listed = list(searches.values())
    objectives = as_records([search.objective for search in listed])
    np.minimum(objectives["max_bins"], MAX_BINS, out=objectives["max_bins"])
    ends = accumulate(len(search.running) for search in listed)
    requests = np.array(
        [
            (
                end,
                _AUTO if s.trend == "auto" else TRENDS.index(s.trend),
                s.simplify,
                s.guard_valley,
                len(s.running) - 1 <= EXACT_CELLS,
            )
            for s, end in zip(listed, ends, strict=True)
        ]
    )
    running = np.concatenate([search.running for search in listed])
    longest, most = max(len(search.running) for search in listed), int(objectives["max_bins"].max())
    n = min(longest, max(EXACT_CELLS, _FINE_PARTS + (_SEEDS_PER_BIN + 1) * most) + 2)
    grid, candidates, other = np.empty((3, n + _FINE_PARTS), np.int64)
    chosen, gains = np.empty(longest, bool), np.empty((3, longest))
    room = _Room(objectives[:1].copy(), grid, candidates, other, chosen, gains, np.empty(NO_TREND))
    found, sizes = np.empty((len(listed), most + 1), np.int64), np.empty(len(listed), np.int64)
    relaxed = np.array([search.relaxed_share for search in listed])
    tables = _tables_for(n, most, running.shape[1])
    _search_each(running, objectives, requests, relaxed, room, tables, found, sizes)
    outcomes = zip(
        found,
        sizes.tolist(),
        requests[:, 1].tolist(),
        objectives["min_bin_events"].tolist(),
        strict=True,
    )
    return {
        key: Found(line[:size], TRENDS[trend], search.objective._replace(min_bin_events=events))
        for (key, search), (line, size, trend, events) in zip(
            searches.items(), outcomes, strict=True
        )
    }


def _tables_for(n: int, max_bins: int, n_totals: int) -> Tables:
    """Make room for `n` boundaries."""
    return Tables(
        running=np.empty((n, n_totals)),
        bins=scratch("bins", (2, n, n)),
        best=scratch("best", (2, n, n, max_bins)),
        running_max=np.empty((n + 1, max_bins)),
        path=np.empty(n, np.int64),
    )


def curve_boundaries(
    running: Floats, weights: Floats, curve: Floats, objective: Objective, trend: str
) -> Ints:
    """Find the bins whose means follow a curve most closely, within the limits and the trend."""
    sums = np.cumsum(
        np.column_stack((np.append(0, weights), np.append(0, weights * curve))), axis=0
    )
    search = Search(np.hstack((running, sums)), objective._replace(criterion=CURVE), trend)
    return search_all({0: search})[0].boundaries


@kernel()
def _search_each(
    totals: Floats,
    objectives: Any,
    requests: Ints,
    relaxed: Floats,
    room: _Room,
    tables: Tables,
    found: Ints,
    sizes: Ints,
) -> None:
    """A request's trend is replaced by the one that is chosen, and its objective may be changed."""
    for at in range(len(requests)):
        end, trend, simplify, guard_valley, is_exact = (
            requests[at, 0],
            requests[at, 1],
            requests[at, 2],
            requests[at, 3],
            requests[at, 4],
        )
        running, objective = totals[requests[at - 1, 0] if at else 0 : end], objectives[at]
        grid = room.grid[: divide(running, _TEST_GRID_PARTS + 0 * at, room.grid)]
        is_coarse = len(grid) < len(running)
        if trend == _AUTO:
            room.trial[0] = objective
            trend = requests[at, 1] = _choose_trend(running, grid, room, tables)
        if trend == VALLEY and guard_valley and is_coarse:
            events = objective.event_rows // _TEST_GRID_PARTS
            objective.min_bin_events = min(_VALLEY_MIN_EVENTS, events)
        room.trial[0] = objective
        room.trial[0].max_bin_share = max(objective.max_bin_share, relaxed[at])
        sizes[at] = _best(running, trend, is_exact, room, tables, found[at])
        if sizes[at] and simplify and is_coarse:
            room.trial[0] = objective
            sizes[at] = _simpler(running, grid, trend, room, tables, found[at], sizes[at])


@in_kernels
def _needed_bits(objective: Objective) -> float:
    rows = objective.effective_non_events + objective.effective_events
    return _CRITICAL_RATIO / (2 * math.log(2) * rows)


@inlined
def _choose_trend(running: Floats, grid: Ints, room: _Room, tables: Tables) -> int:
    """Choose the better monotone trend, unless a peak or a valley is significantly better."""
    objective, bits = room.trial[0], room.bits
    objective.criterion = LIKELIHOOD
    for trend in range(NO_TREND):
        bits[trend] = solve(running, grid, objective, trend, tables, room.other)[1]
    monotone = DESCENDING if bits[DESCENDING] > bits[ASCENDING] + TIE else ASCENDING
    turning = VALLEY if bits[VALLEY] > bits[PEAK] + TIE else PEAK
    return turning if bits[turning] > bits[monotone] + _needed_bits(objective) else monotone


@inlined
def _best(
    running: Floats, trend: int, is_exact: int, room: _Room, tables: Tables, found: Ints
) -> int:
    """Put the best boundaries in `found`, and return their number.

    Unless it is exact, the search goes on among the cuts and their neighbours, ever nearer, until
    nothing improves.
    """
    size, most, parts, reach = 0, -np.inf, _GRID_PARTS + 0 * trend, 0
    n = _first_candidates(running, 0 if is_exact else parts, room)
    while True:
        count, value = solve(running, room.candidates[:n], room.trial[0], trend, tables, room.other)
        is_better = value > most + TIE
        if is_better:
            size, most = count, value
            _copy(room.other, size, found)
        if is_exact or (reach == 1 and not is_better) or (not size and parts == _FINE_PARTS):
            break
        if size:
            reach = max(reach // 2 if reach else (len(running) - 1) // (2 * _GRID_PARTS), 1)
            n = _around(found, size, reach, room.candidates)
        else:
            parts = _FINE_PARTS
            n = _first_candidates(running, parts, room)
    return size


@in_kernels
def _first_candidates(running: Floats, parts: int, room: _Room) -> int:
    """The greedy cuts find a sharp step or a thin tail, and a grid finds the broad shape.

    With no `parts`, every boundary is a candidate.
    """
    objective, chosen, n = room.trial[0], room.chosen[: len(running)], 0
    max_bins = objective.max_bins
    for at in range(len(chosen)):
        chosen[at] = parts == 0
    if parts:
        objective.max_bins = min(_SEEDS_PER_BIN * max_bins, MAX_BINS)
        split_best_first(running, objective, chosen, room.gains)
        objective.max_bins = max_bins
        for at in range(divide(running, max_bins * -(-parts // max_bins), room.other)):
            chosen[room.other[at]] = True
    for at in range(len(chosen)):
        if chosen[at]:
            room.candidates[n] = at
            n += 1
    return n


@in_kernels
def _around(boundaries: Ints, size: int, reach: int, candidates: Ints) -> int:
    """List, in order, the boundaries and the places at this reach on each side of the cuts."""
    n, last, below, above, own = 1, boundaries[size - 1], 1, 1, 1
    candidates[0] = 0
    while candidates[n - 1] < last:
        at = boundaries[own]
        if below < size - 1:
            at = min(at, boundaries[below] - reach)
        if above < size - 1:
            at = min(at, boundaries[above] + reach)
        below += below < size - 1 and boundaries[below] - reach == at
        above += above < size - 1 and boundaries[above] + reach == at
        own += boundaries[own] == at
        if at > candidates[n - 1]:
            candidates[n] = at
            n += 1
    return n


@inlined
def _simpler(
    running: Floats, grid: Ints, trend: int, room: _Room, tables: Tables, found: Ints, size: int
) -> int:
    """Put the grid's best boundaries in place of those found, unless those are clearly better."""
    objective, simple = room.trial[0], room.candidates
    count = solve(running, grid, objective, trend, tables, simple)[0]
    if count >= 3:
        objective.criterion, any_trend = LIKELIHOOD, NO_TREND + 0 * trend
        bits = solve(running, found[:size], objective, any_trend, tables, room.other)[1]
        simple_bits = solve(running, simple[:count], objective, any_trend, tables, room.other)[1]
        if bits <= simple_bits + _needed_bits(objective):
            size = _copy(simple, count, found)
    return size


@in_kernels
def _copy(boundaries: Ints, size: int, copy: Ints) -> int:
    for at in range(size):
        copy[at] = boundaries[at]
    return size
