"""The compiled loops that give each application the statistics of its windows.

Applications are in order of key and time, and each event belongs to the first one that knows it.
For each key, the starts of all its windows cut time into slots, newest first. Application by
application, the new events are added to a Fenwick tree over those slots. The tree then holds just
what is known, and a window is its first few slots. So an event is added once, however many
applications its key has, and the events need no sorting by time. Events before every window go to a
slot past the last, which is never read.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcut.data.recoding import Array
from riskcut.logs.keys import NOTHING
from riskcut.runtime import in_kernels, kernel
from riskcut.summaries.arrays import Codes, Floats, Ints
from riskcut.summaries.definitions import DAY, ROUNDING_HALF, ROUNDING_SCALES

# Why an event belongs to no application.
NO_MATCH, NO_TIME, LATER = -1, -2, -3
# What `summarise_values` can write.
FIELDS = ("count", "sum", "mean", "std", "min", "max", "last")
_FEW_EDGES = 8
# This keeps one value at two levels apart in a hash table.
_LEVEL_OFFSET = 0x2545F4914F6CDD1D
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Levels = NDArray[np.uint8]
Nodes = NDArray[np.void]
Node = Any
# Left to Numba's own inlining, these would take three times as long to compile.
_step = partial(in_kernels, forceinline=True)


class _Events(NamedTuple):
    """What is known of some events. `squares` sums their squared distances from the mean."""

    n: float
    sum: float
    squares: float
    min: float
    max: float
    time: float
    last: float


_NODE = np.dtype([(name, "f8") for name in _Events._fields])


@_step
def _span(start: int, stop: int) -> range:
    """A range of unsigned indices, which Numba need not test for being negative."""
    return range(np.uint64(start), np.uint64(stop))


@_step
def _cell(identity: int, mask: int) -> int:
    """The first cell to try in a hash table of `mask` + 1 cells."""
    mixed = np.uint64(identity) * _HASH_MULTIPLIER
    return np.int64((mixed ^ (mixed >> np.uint64(32))) * _HASH_MULTIPLIER >> np.uint64(32)) & mask  # type: ignore[return-value]


@kernel()
def fill_key_table(keys: Ints, table: Codes) -> None:
    """Enter the number of each distinct key in a hash table, whose empty cells are -1."""
    mask = len(table) - 1
    for group in range(len(keys)):
        if keys[group] != NOTHING:
            cell = _cell(keys[group], mask)
            while table[cell] >= 0:
                cell = (cell + 1) & mask
            table[cell] = group


@kernel()
def find_groups(keys: Ints, table: Codes, known_keys: Ints, groups: Codes) -> None:
    """Find each key's number, or -1. The first loop has no branch, so its reads overlap."""
    mask = len(table) - 1
    for at in range(len(keys)):
        groups[at] = table[np.uint64(_cell(keys[at], mask))]
    for at in range(len(keys)):
        if groups[at] >= 0 and known_keys[np.uint64(groups[at])] != keys[at]:
            cell = _cell(keys[at], mask)
            while table[cell] >= 0 and known_keys[table[cell]] != keys[at]:
                cell = (cell + 1) & mask
            groups[at] = table[cell]


@kernel()
def find_owners(known: Ints, starts: Ints, as_of: Ints, owners: Codes) -> None:
    """Turn each event's key number into the key's first application after the event is known."""
    is_one_each = len(starts) - 1 == len(as_of)
    for event in range(len(known)):
        group, time = int(owners[event]), known[event]
        if group < 0 or time == NOTHING:
            owners[event] = NO_MATCH if group < 0 else NO_TIME
            continue
        low, size = (
            (group, 1) if is_one_each else (starts[group], starts[group + 1] - starts[group])
        )
        while size > 1:
            half = size >> 1
            low += half * (as_of[low + half - 1] <= time)
            size -= half
        owners[event] = low if time < as_of[np.uint64(low)] else LATER


@kernel()
def tally(owners: Codes, times: Ints, counts: Ints) -> tuple[int, int, int, int]:
    """Count each owner's events, with the three reasons for none at the end of `counts`.

    Return the owned events at midnight, and the number, first and last of all the times.
    """
    midnights, timed, first, last = 0, 0, 2**62, NOTHING
    for event in range(len(owners)):
        time = times[event]
        counts[owners[event]] += 1
        midnights += (owners[event] >= 0) & (time % DAY == 0)
        if time != NOTHING:
            timed, first, last = timed + 1, min(first, time), max(last, time)
    return midnights, timed, first, last


@kernel()
def tally_levels(levels: Codes, owners: Codes, keys: Ints, counts: Ints, first_keys: Ints) -> None:
    """Count each level's owned events, and note the first few keys that have it."""
    most = first_keys.shape[1]
    for event in range(len(levels)):
        level = levels[event]
        counts[level] += owners[event] >= 0
        if first_keys[level, most - 1] == NOTHING and owners[event] >= 0:
            at = 0
            while first_keys[level, at] != NOTHING and first_keys[level, at] != keys[event]:
                at += 1
            first_keys[level, at] = keys[event]


@kernel()
def sort_by_group(cells: Array, groups: Codes, ends: Ints, out: Array) -> None:
    """Copy the cells to `out`, group by group. `ends` comes in as each group's first place."""
    for at in range(len(cells)):
        group = groups[at]
        if group >= 0:
            out[ends[group]] = cells[at]
            ends[group] += 1


@kernel()
def find_slots(
    times: Ints, bounds: Ints, starts: Ints, every: Ints, room: Ints, slots: Codes, reach: Codes
) -> None:
    """Give each event its slot, and each window the number of slots that it reaches over.

    `every` has the start of each window of each application, and `room` is as long.
    """
    windows = len(every) // max(starts[-1], 1)
    for group in range(len(starts) - 1):
        first, stop = starts[group], starts[group + 1]
        own = every[first * windows : stop * windows]
        if len(own) > _FEW_EDGES:
            _heap_sort(own, room)
            own = room[: len(own)]
        for at in range(first * windows, stop * windows):
            reach[at] = _edges_after(own, every[at] - 1)
        for event in _span(bounds[first], bounds[stop]):
            slots[event] = _edges_after(own, times[event])


@_step
def _heap_sort(values: Ints, heap: Ints) -> None:
    """Sort the values into `heap`. Numba's own sort would take seconds to compile."""
    size = len(values)
    for at in range(size):
        heap[at] = values[at]
    for step in range(size + size // 2 - 1, 0, -1):
        # First each parent sinks into its place. Then the top goes to the end, again and again.
        at, end = max(step - size, 0), min(step, size)
        if step < size:
            heap[0], heap[end] = heap[end], heap[0]
        while 2 * at + 1 < end:
            child = 2 * at + 1 + (2 * at + 2 < end and heap[2 * at + 2] > heap[2 * at + 1])
            if heap[at] >= heap[child]:
                break
            heap[at], heap[child], at = heap[child], heap[at], child


@_step
def _edges_after(edges: Ints, time: int) -> int:
    """The number of edges after a time. A few are just counted; more must be in order."""
    low, size = 0, len(edges)
    while size > _FEW_EDGES:
        half = size >> 1
        low += half * (edges[low + half - 1] <= time)
        size -= half
    later = len(edges) - low - size
    for at in range(low, low + size):
        later += edges[np.uint64(at)] > time
    return later


@_step
def _at(nodes: Nodes, place: int) -> Node:
    """One node, by an unsigned index, which Numba need not test for being negative."""
    return nodes[np.uint64(place)]


@_step
def _clear(nodes: Nodes, count: int) -> None:
    for place in range(count):
        node = _at(nodes, place)
        node.n = node.sum = node.squares = 0
        node.min, node.max, node.time = np.inf, -np.inf, -np.inf


@_step
def _join(node: Node, part: Node, in_full: bool) -> None:
    """Add some events to a node. Of values at the same time, the highest is the last."""
    if in_full:
        node.squares += part.squares
        if node.n and part.n:  # Chan's formula, which loses no digits to a large mean
            gap = part.sum / part.n - node.sum / node.n
            node.squares += gap * gap * part.n * node.n / (part.n + node.n)
        if part.time > node.time or (part.time == node.time and part.last > node.last):
            node.time, node.last = part.time, part.last
    node.n += part.n
    node.sum += part.sum
    node.min, node.max = min(node.min, part.min), max(node.max, part.max)


@_step
def _rounded(number: float) -> float:
    for limit, scale in ROUNDING_SCALES:
        if abs(number) < limit:
            return float(np.floor(number * scale + ROUNDING_HALF) / scale)
    return number


@_step
def _field(node: Node, field: int) -> float:
    """One statistic of a node's events, by its place in `FIELDS`."""
    if field < 3:
        return float(node.n) if field == 0 else _rounded(node.sum / (1 if field == 1 else node.n))
    if field == 3:
        spread = np.sqrt(node.squares / (node.n - 1)) if node.min < node.max else 0.0
        return _rounded(spread) if node.n > 1 else np.nan
    value = node.min if field == 4 else node.max if field == 5 else node.last
    return float(value) if node.n else np.nan


def nodes_for_values(most: int, windows: int, n_levels: int) -> tuple[Nodes, Nodes]:
    """The `tree` and `found` of `summarise_values`, if no key has over `most` applications."""
    tree = np.zeros((most * windows + 1) * n_levels, _NODE)
    return tree, np.zeros(windows * (n_levels + 1), _NODE)


@kernel()
def summarise_values(
    values: Floats,
    times: Ints,
    in_full: bool,
    tree: Nodes,
    found: Nodes,
    levels: Levels,
    n_levels: int,
    slots: Codes,
    bounds: Ints,
    starts: Ints,
    reach: Codes,
    wanted: Ints,
    out: Floats,
) -> None:
    """Write a line of `out` for each (window, level, field) in `wanted`.

    The level `n_levels` stands for all. The std and the last value need `in_full`.
    """
    windows, width = reach.shape[1], n_levels + 1
    for group in range(len(starts) - 1):
        first, stop = starts[group], starts[group + 1]
        size = (stop - first) * windows
        _clear(tree, size * n_levels)
        for owner in range(first, stop):
            for at in _span(bounds[owner], bounds[owner + 1]):
                value, slot = values[at], int(slots[at])
                event = _Events(1.0, value, 0.0, value, value, float(times[at]), value)
                while np.isfinite(value):
                    _join(_at(tree, slot * n_levels + levels[at]), event, in_full)
                    slot |= slot + 1
                    if owner == first or slot >= size:
                        break
            if owner == first:
                _build(tree, size, n_levels, in_full)
            _read(tree, reach[owner], n_levels, in_full, found)
            for line in range(len(wanted)):
                node = _at(found, wanted[line, 0] * width + wanted[line, 1])
                out[line, owner] = _field(node, wanted[line, 2])


@_step
def _build(tree: Nodes, size: int, n_levels: int, in_full: bool) -> None:
    """Make the tree from its slots. For a key's first events, that is quicker than one by one."""
    for slot in range(size):
        above = slot | (slot + 1)
        for level in range(n_levels if above < size else 0):
            _join(_at(tree, above * n_levels + level), _at(tree, slot * n_levels + level), in_full)


@_step
def _read(tree: Nodes, reach: Codes, n_levels: int, in_full: bool, found: Nodes) -> None:
    """Join the slots of each window, for each level and then for all."""
    _clear(found, len(found))
    for window in range(len(reach)):
        slots, base = int(reach[window]), window * (n_levels + 1)
        while slots:
            for level in range(n_levels):
                _join(_at(found, base + level), _at(tree, (slots - 1) * n_levels + level), in_full)
            slots &= slots - 1
        for level in range(n_levels):
            _join(_at(found, base + n_levels), _at(found, base + level), in_full)


@_step
def _enter(
    seen: Ints, newest: Codes, cells: int, value: int, slot: int, size: int
) -> tuple[int, int]:
    """Enter a value in a hash table. Return its newest slot before and after; `size` for none."""
    at = _cell(value, cells - 1)
    while (newest[np.uint64(at)] >= 0) & (seen[np.uint64(at)] != value):
        at = (at + 1) & (cells - 1)
    cell = np.uint64(at)
    old = size if newest[cell] < 0 else int(newest[cell])
    seen[cell], newest[cell] = value, min(old, slot)
    return old, min(old, slot)


@_step
def _add(tree: Codes, slot: int, change: int, size: int, n_levels: int, level: int) -> None:
    """Change a slot's count, and those of the nodes above it up to `size`."""
    tree[np.uint64(slot * n_levels + level)] += change
    slot |= slot + 1
    while slot < size:
        tree[slot * n_levels + level] += change
        slot |= slot + 1


@_step
def _build_counts(tree: Codes, size: int, n_levels: int) -> None:
    for node in range(size):
        above = node | (node + 1)
        for level in range(n_levels if above < size else 0):
            tree[above * n_levels + level] += tree[node * n_levels + level]


@_step
def _total(tree: Codes, slots: int, n_levels: int, level: int) -> int:
    total = 0
    while slots:
        total += tree[(slots - 1) * n_levels + level]
        slots &= slots - 1
    return total


@_step
def _table_size(values: int) -> int:
    """The size of a hash table: roomy while it fits in the processor's cache."""
    cells = 16
    while cells < min(4 * values, 4096) or cells < values + values // 2:
        cells *= 2
    return cells


@kernel(allocates=True)
def count_distinct(
    values: Ints,
    levels: Levels,
    n_levels: int,
    slots: Codes,
    bounds: Ints,
    starts: Ints,
    reach: Codes,
    wanted: Ints,
    out: Floats,
) -> None:
    """Write a line of `out` for each (window, level) in `wanted`.

    A value is counted in the newest slot that it is known to have at its level.
    """
    windows, tree = reach.shape[1], np.empty(0, np.int32)
    seen, newest = np.empty(0, np.int64), np.empty(0, np.int32)
    for group in range(len(starts) - 1):
        first, stop = starts[group], starts[group + 1]
        size, cells = (stop - first) * windows, _table_size(bounds[stop] - bounds[first])
        if cells > len(seen):
            seen, newest = np.empty(cells, np.int64), np.empty(cells, np.int32)
        if (size + 1) * n_levels > len(tree):
            tree = np.empty((size + 1) * n_levels, np.int32)
        newest[:cells], tree[: size * n_levels] = -1, 0
        for owner in range(first, stop):
            for event in _span(bounds[owner], bounds[owner + 1]):
                if values[event] != NOTHING:
                    level = int(levels[event])
                    old, new = _enter(
                        seen,
                        newest,
                        cells,
                        values[event] + level * _LEVEL_OFFSET,
                        slots[event],
                        size,
                    )
                    above = size * ((owner != first) & (old != new))
                    _add(tree, old, -1, above, n_levels, level)
                    _add(tree, new, 1, above, n_levels, level)
            if owner == first:
                _build_counts(tree, size, n_levels)
            for line in range(len(wanted)):
                reached = reach[owner, wanted[line, 0]]
                out[line, owner] = _total(tree, reached, n_levels, wanted[line, 1])
