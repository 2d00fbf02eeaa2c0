"""The best binning on given boundaries, within the limits and a trend, by dynamic programming."""

from typing import NamedTuple

import numpy as np

from riskcut.binning.search import (
    CURVE,
    Objective,
    chi_square,
    class_weights,
    criterion_value,
    curve_step,
    curve_value,
    is_large_enough,
)
from riskcut.runtime import in_kernels
from riskcut.summaries.arrays import TIE, Floats, Ints

TRENDS = ("ascending", "descending", "peak", "valley", "none")
ASCENDING, DESCENDING, PEAK, VALLEY, NO_TREND = range(5)
# The steps that each trend allows from a bin to the next: phase before, phase after, direction.
# A peak or a valley is in phase 1 once it has turned. Steps with no direction are padding.
_STEPS = np.array(
    [
        [(0, 0, 1), (0, 0, 0), (0, 0, 0)],
        [(0, 0, -1), (0, 0, 0), (0, 0, 0)],
        [(0, 0, 1), (0, 1, -1), (1, 1, -1)],
        [(0, 0, -1), (0, 1, 1), (1, 1, 1)],
        [(0, 0, 1), (0, 0, -1), (0, 0, 0)],
    ]
)


class Tables(NamedTuple):
    """Working arrays, of which a small search touches only a corner."""

    running: Floats
    bins: Floats
    best: Floats
    running_max: Floats
    path: Ints


@in_kernels
def solve(
    whole: Floats, candidates: Ints, objective: Objective, trend: int, tables: Tables, found: Ints
) -> tuple[int, float]:
    """Put the best of these boundaries in `found`. Return how many, if any, and the criterion.

    `best[phase, start, end, k]` is the highest criterion of k + 1 bins whose last runs from `start`
    to `end`. The phase says whether the trend has turned. A bin may follow any bin whose rate lies
    far enough on the right side of its own, so with a boundary's incoming bins sorted by rate, the
    best of those is a running maximum. That makes the search O(bins x boundaries²), sorting aside.
    If several binnings tie, the fewest bins win.
    """
    n, steps, path = len(candidates), _STEPS[trend], tables.path
    best, running = tables.best[: 1 + steps[2, 0]], tables.running[:n]
    values, rates = tables.bins[0], tables.bins[1]
    _copy_lines(whole, candidates, running)
    _evaluate_bins(running, objective, values, rates)
    _start(n, objective.max_bins, values, best)
    for cut in range(1, n - 1):
        for step in range(3):
            before, after, direction = steps[step, 0], steps[step, 1], steps[step, 2]
            # Until the traceback, `path` holds the order of the incoming bins.
            count = _sort_incoming(values, rates, cut, direction, path) if direction else 0
            if count:
                _extend(running, objective, values, rates, best[before], best[after], cut,
                        direction, path, count, tables.running_max)  # fmt: skip
    n_bins, total = _trace_back(running, objective, steps, rates, best, path)
    for at in range(n_bins + 1):
        found[at] = candidates[path[at]]
    return n_bins + (n_bins > 0), total


@in_kernels
def _copy_lines(whole: Floats, lines: Ints, copy: Floats) -> None:
    for line in range(len(copy)):
        for column in range(whole.shape[1]):
            copy[line, column] = whole[lines[line], column]


@in_kernels
def _start(n: int, max_bins: int, values: Floats, best: Floats) -> None:
    """At first, only binnings of one bin are known."""
    for phase in range(len(best)):
        for start in range(n):
            for end in range(start + 1, n):
                for k in range(max_bins):
                    best[phase, start, end, k] = -np.inf
    for end in range(1, n):
        best[0, 0, end, 0] = values[0, end]


@in_kernels
def _evaluate_bins(running: Floats, objective: Objective, values: Floats, rates: Floats) -> None:
    """Compute every bin's criterion and event rate. A bin of the wrong size gets minus infinity."""
    for start in range(len(running)):
        for end in range(start + 1, len(running)):
            non_events, events = class_weights(running, start, end)
            share = non_events + events
            fits = share <= objective.max_bin_share + TIE and is_large_enough(
                running, start, end, objective
            )
            if not fits:
                values[start, end] = -np.inf
            elif objective.criterion == CURVE:
                values[start, end] = curve_value(running, start, end, objective)
            else:
                values[start, end] = criterion_value(non_events, events, objective)
            rates[start, end] = events / share


@in_kernels
def _sort_incoming(values: Floats, rates: Floats, cut: int, direction: int, starts: Ints) -> int:
    """List the starts of the bins that end at `cut`, by rate in the trend's direction."""
    count = 0
    # Under a trend the rates come nearly in order, which suits an insertion sort.
    for start in range(cut):
        if values[start, cut] > -np.inf:
            at = count
            while at and direction * (rates[starts[at - 1], cut] - rates[start, cut]) > 0:
                starts[at] = starts[at - 1]
                at -= 1
            starts[at] = start
            count += 1
    return count


@in_kernels
def _extend(
    running: Floats,
    objective: Objective,
    values: Floats,
    rates: Floats,
    before: Floats,
    after: Floats,
    cut: int,
    direction: int,
    starts: Ints,
    count: int,
    running_max: Floats,
) -> None:
    """Add each bin that starts at `cut` to the best of the binnings that it may follow."""
    depth = min(cut, objective.max_bins - 1)
    for k in range(depth):
        running_max[0, k] = -np.inf
    reach = known = 0
    for end in range(cut + 1, len(running)):
        if values[cut, end] == -np.inf:
            continue
        while reach and not _follows_trend(
            rates, starts[reach - 1], cut, end, direction, objective
        ):
            reach -= 1
        while reach < count and _follows_trend(
            rates, starts[reach], cut, end, direction, objective
        ):
            reach += 1
        # A p-value depends on both bins' sizes, so under that limit no maximum can be reused.
        for at in range(0 if objective.min_chi_square or objective.least_step else known, reach):
            barred = not _differ(running, starts[at], cut, end, objective)
            for k in range(depth):
                candidate = -np.inf if barred else before[starts[at], cut, k]
                running_max[at + 1, k] = (
                    candidate if candidate > running_max[at, k] else running_max[at, k]
                )
        known = reach if reach > known else known
        for k in range(depth):
            candidate = running_max[reach, k] + values[cut, end]
            if candidate > after[cut, end, k + 1]:
                after[cut, end, k + 1] = candidate


@in_kernels
def _follows_trend(
    rates: Floats, start: int, cut: int, end: int, direction: int, objective: Objective
) -> bool:
    return bool(direction * (rates[cut, end] - rates[start, cut]) >= objective.min_rate_gap - TIE)


@in_kernels
def _differ(running: Floats, start: int, cut: int, end: int, objective: Objective) -> bool:
    if objective.least_step and curve_step(running, start, cut, end) < objective.least_step:
        return False
    least = objective.min_chi_square
    return least == 0 or chi_square(running, start, cut, end, objective) >= least


@in_kernels
def _trace_back(
    running: Floats,
    objective: Objective,
    steps: Ints,
    rates: Floats,
    best: Floats,
    path: Ints,
) -> tuple[int, float]:
    end = len(running) - 1
    total, n_bins, phase, cut = -np.inf, 0, 0, 0
    for k in range(objective.max_bins):
        for start in range(end):
            for last_phase in range(len(best)):
                if best[last_phase, start, end, k] > total + TIE:
                    total, n_bins = best[last_phase, start, end, k], k + 1
                    phase, cut = last_phase, start
    path[0], path[n_bins] = 0, end
    for k in range(n_bins - 1, 0, -1):
        path[k] = cut
        most, came_from, phase_before = -np.inf, 0, 0
        for start in range(cut):
            for step in range(len(steps)):
                candidate = best[steps[step, 0], start, cut, k - 1]
                if (
                    steps[step, 2]
                    and steps[step, 1] == phase
                    and candidate > most + TIE
                    and _follows_trend(rates, start, cut, end, steps[step, 2], objective)
                    and _differ(running, start, cut, end, objective)
                ):
                    most, came_from, phase_before = candidate, start, steps[step, 0]
        phase, cut, end = phase_before, came_from, cut
    return n_bins, total
