"""The greedy search for cuts, which is a method of its own and also starts the optimal one."""

import numpy as np

from riskcut.binning.search import (
    Objective,
    as_records,
    class_weights,
    criterion_value,
    is_large_enough,
)
from riskcut.runtime import in_kernels, kernel
from riskcut.summaries.arrays import TIE, Flags, Floats, Ints


def greedy_boundaries(running: Floats, objective: Objective) -> Ints:
    """Make the cut that improves the criterion most, again and again, up to `max_bins`."""
    chosen = np.zeros(len(running), np.bool_)
    split_best_first(running, as_records([objective])[0], chosen, np.zeros((3, len(running))))
    return chosen.nonzero()[0]


@kernel()
def split_best_first(running: Floats, objective: Objective, chosen: Flags, room: Floats) -> None:
    """Mark the `chosen` boundaries."""
    gains, last = room[0], len(running) - 1
    chosen[0] = chosen[last] = True
    start, cut, end = last - last, last - last, last  # A literal would compile the callee twice.
    for _ in range(objective.max_bins - 1):
        _weigh_cuts(running, objective, start, cut, cut, room)
        _weigh_cuts(running, objective, cut, end, cut, room)
        cut, most = 0, TIE
        for boundary in range(1, last):
            if gains[boundary] > most:
                cut, most = boundary, gains[boundary] + TIE
        if cut == 0:
            break
        start = end = cut
        while not chosen[start]:
            start -= 1
        while not chosen[end]:
            end += 1
        chosen[cut], gains[cut] = True, 0.0


@in_kernels
def _weigh_cuts(
    running: Floats, objective: Objective, start: int, end: int, latest: int, room: Floats
) -> None:
    """Find the gain of each cut in a bin. Only the parts that touch the latest cut are new."""
    gains, below, above = room[0], room[1], room[2]
    whole = _value_if_allowed(running, start, end, objective)
    for cut in range(start + 1, end):
        if start == latest:
            below[cut] = _value_if_allowed(running, start, cut, objective)
        if end == latest or latest == 0:
            above[cut] = _value_if_allowed(running, cut, end, objective)
        gains[cut] = below[cut] + above[cut] - whole


@in_kernels
def _value_if_allowed(running: Floats, start: int, end: int, objective: Objective) -> float:
    if not is_large_enough(running, start, end, objective):
        return -np.inf
    non_events, events = class_weights(running, start, end)
    return criterion_value(non_events, events, objective)
