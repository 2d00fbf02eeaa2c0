"""A numeric column's histogram, and the cell edges that are chosen from it."""

import math
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from riskcut.runtime import in_kernels, kernel
from riskcut.summaries.arrays import MAX_EXACT_INTEGER, Flags, Floats, Ints, Numbers
from riskcut.summaries.lookup import Level, Reading, Special

# Shares are rounded to this step, so that the order in which weights were added moves no edge.
_SHARE_STEP = 2.0**-34
# Inside a slot the values are taken as evenly spread, so it may hold at most this many cells.
_MAX_CELLS_PER_SLOT = 8
# An edge may move this far, in cells, from its equal-weight place to reach a short decimal.
_MAX_SHIFT = 0.3
# Numbers that differ by this share of their size, as 0.3 and 0.1 + 0.2 do, are one value.
_FLOAT_NOISE = 1e-14
_LARGEST = float(np.finfo(np.float64).max)
# Powers of ten beyond this are not exact floats, so their multiples are not short decimals.
_EXACT_POWERS = 22
_POWERS = np.array([float(10**power) for power in range(_EXACT_POWERS + 1)])
_DECILES = np.array([0.1, 0.5, 0.9])


@dataclass(frozen=True, eq=False)
class Histogram:
    """The occupied slots of a grid, in order, with the lowest and highest value in each.

    Missing values and special codes are left out. Histograms on the same grid can be merged.
    """

    slots: Ints
    low: Numbers
    high: Numbers
    weight: Floats
    sizes: Ints
    """The rows in each slot."""
    share_below: Floats = field(init=False)
    """The share of the weight below each slot, and then 1."""
    rows: int = field(init=False)
    n_mixed: int = field(init=False)
    whole: bool = field(init=False)
    """Whether the lowest and highest values of all slots are whole numbers."""
    is_float32: bool = field(init=False)
    """Whether the values have fractions, and were all once rounded to float32."""
    heaviest_mixed: float = field(init=False)
    """The highest share of the weight in any mixed slot."""
    is_noisy: bool = field(init=False)
    """Whether any two of the slots' lowest and highest values differ by float noise alone."""

    def __post_init__(self) -> None:
        below = np.empty(len(self) + 1)
        found = _survey(self.low, self.high, self.weight, self.sizes, below)
        names = "rows", "n_mixed", "whole", "is_float32", "heaviest_mixed", "is_noisy"
        vars(self).update(zip(names, found, strict=True), share_below=below)

    def __len__(self) -> int:
        return len(self.slots)

    @property
    def mixed(self) -> Flags:
        """The slots that hold more than one distinct value, which a finer grid could split."""
        return self.low < self.high

    def merge(self, other: Self) -> Self:
        slots = np.concatenate((self.slots, other.slots))
        order = np.argsort(slots, kind="stable")
        firsts = np.flatnonzero(np.diff(slots[order], prepend=-1))
        return type(self)(
            slots[order][firsts],
            np.minimum.reduceat(np.concatenate((self.low, other.low))[order], firsts),
            np.maximum.reduceat(np.concatenate((self.high, other.high))[order], firsts),
            np.add.reduceat(np.concatenate((self.weight, other.weight))[order], firsts),
            np.add.reduceat(np.concatenate((self.sizes, other.sizes))[order], firsts),
        )


@kernel(nogil=False)
def _survey(
    low: Numbers, high: Numbers, weight: Floats, sizes: Ints, below: Floats
) -> tuple[int, int, bool, bool, float, bool]:
    rows, n_mixed, whole, is_float32, heaviest, is_noisy = 0, 0, True, True, 0.0, False
    below[0] = 0.0
    for slot in range(len(low)):
        below[slot + 1] = below[slot] + weight[slot]
    total = below[-1] or 1.0
    for slot in range(len(below)):
        below[slot] = np.rint(below[slot] / total / _SHARE_STEP) * _SHARE_STEP
    for slot in range(len(low)):
        least, most = low[slot], high[slot]
        rows += sizes[slot]
        n_mixed += least < most
        whole &= (np.floor(least) == least) & (np.floor(most) == most)
        is_float32 &= (np.float32(least) == least) & (np.float32(most) == most)
        share = (below[slot + 1] - below[slot]) * (least < most)
        heaviest = share if share > heaviest else heaviest
        is_noisy |= (least < most) & (most <= _past_noise(least))
        is_noisy |= (slot > 0) & (least <= _past_noise(high[slot - 1]))
    return rows, n_mixed, whole, is_float32 and not whole, heaviest, is_noisy and not whole


@in_kernels
def _past_noise(value: Any) -> Any:
    """The highest number that counts as this value. It never reaches the next whole number."""
    return value + np.minimum(np.abs(value) * _FLOAT_NOISE, 0.1)


class CutRule(Protocol):
    """A rule for cuts that depend on the values alone, and so must be among the cell edges."""

    def too_coarse(self, histogram: Histogram) -> Flags:
        """Flag the slots that need a finer grid, if mixed, before the cuts can be known."""

    def cuts(self, histogram: Histogram) -> tuple[float, ...]:
        """The cuts: finite and strictly ascending."""


@dataclass(frozen=True)
class ColumnPlan:
    """The instructions by which an engine counts one column."""

    max_cells: int
    categorical: bool = False
    """Count each distinct number as a level. Text is always counted so."""
    special: tuple[Special, ...] = ()
    rule: CutRule | None = None
    trusted: bool = False
    """The user asked for this column by name, so it is counted even if it looks like an ID."""
    find_codes: bool = False
    """Take a repeated number that lies apart from the rest for a special code."""
    given_cuts: tuple[float, ...] = ()
    order: tuple[Level, ...] | None = None
    """The order of the levels, if the user gave one."""
    reading: Reading = Reading()


def coarse_slots(histogram: Histogram, plan: ColumnPlan) -> set[int]:
    """The slots that need a finer grid before the edges can be chosen."""
    most = _MAX_CELLS_PER_SLOT / plan.max_cells
    if len(histogram) + histogram.n_mixed <= plan.max_cells:
        most = -1  # there may be few enough values for a cell each
    if not histogram.n_mixed or (histogram.heaviest_mixed <= most and not plan.rule):
        return set()
    too_coarse = np.diff(histogram.share_below) > most
    if plan.rule:
        too_coarse |= plan.rule.too_coarse(histogram)
    return set(np.flatnonzero(histogram.mixed & too_coarse).tolist())


def choose_edges(histogram: Histogram, max_cells: int, required: tuple[float, ...]) -> Numbers:
    """Choose the cell edges, the required ones among them, once no slot is too coarse."""
    given = _in_column_type(required, histogram)
    joined = _join_noise(histogram) if histogram.is_noisy else histogram
    if len(joined) <= max_cells and not histogram.n_mixed:
        edges = _edges_in_gaps(joined)
        if required:  # which already separate the values on their two sides
            separated = np.searchsorted(joined.low, given) - 1
            edges = edges[~np.isin(np.arange(len(edges)), separated)]
    else:
        edges = _equal_weight_edges(joined, max(max_cells - len(given), 1))
        if histogram.is_noisy:
            edges = _clear_of_noise(edges, histogram)
    return np.union1d(edges, given) if required else edges


def _edges_in_gaps(histogram: Histogram) -> Numbers:
    """An edge in each gap between slots.

    It is sought again past the noise where it fell at an end of its gap: at 0.6 just above
    0.5999999999999999, or at 0.7000000000000001, for want of a rounder number.
    """
    above, up_to = histogram.high[:-1], histogram.low[1:]
    edges = short_decimals(above, up_to, whole=histogram.whole)
    if not histogram.whole:
        clear = _past_noise(above)
        again = (edges <= clear) | (edges == up_to)
        edges[again] = short_decimals(clear[again], up_to[again])
    return edges


def _join_noise(histogram: Histogram) -> Histogram:
    """Join the neighbouring slots that hold one value, but for float noise."""
    low, high = histogram.low, histogram.high
    is_single = high <= _past_noise(low)
    joins = is_single[:-1] & is_single[1:] & (low[1:] <= _past_noise(high[:-1]))
    firsts, lasts = np.flatnonzero(np.append(True, ~joins)), np.append(~joins, True)
    weight, sizes = (np.add.reduceat(own, firsts) for own in (histogram.weight, histogram.sizes))
    return Histogram(histogram.slots[firsts], low[firsts], high[lasts], weight, sizes)


def _clear_of_noise(edges: Numbers, histogram: Histogram) -> Numbers:
    """Drop each edge that lies above a slot's lowest or highest value by float noise alone."""
    known = np.union1d(histogram.low, histogram.high)
    clear: Numbers = edges[edges > _past_noise(known[known.searchsorted(edges) - 1])]
    return clear


def _in_column_type(cuts: tuple[float, ...], histogram: Histogram) -> Numbers:
    if histogram.low.dtype.kind == "f":
        return np.array(cuts, np.float64)
    return np.array([-(-cut // 1) for cut in cuts], np.int64)


def _equal_weight_edges(histogram: Histogram, n_cells: int) -> Numbers:
    if histogram.low.dtype.kind == "i":
        last = _slot_at(histogram, np.arange(1, n_cells) / n_cells + _MAX_SHIFT / n_cells)
        return histogram.low[np.unique(last[last > 0])]
    edges, values = np.empty(2 * n_cells), (histogram.low, histogram.high)
    size = _place_edges(*values, histogram.share_below, histogram.whole, n_cells, edges)
    return _at_most(n_cells - 1, edges[:size].copy())


@kernel(nogil=False)
def _place_edges(
    low: Numbers, high: Numbers, below: Floats, whole: bool, n_cells: int, edges: Floats
) -> int:
    """Put a short decimal near each equal share of the weight. Return how many differ."""
    size, first, last, fenced = 0, 0, 0, -1
    for cell in range(1, n_cells):
        before, after = cell / n_cells - _MAX_SHIFT / n_cells, cell / n_cells + _MAX_SHIFT / n_cells
        while first < len(low) - 1 and below[first + 1] <= before:
            first += 1
        while last < len(low) - 1 and below[last + 1] <= after:
            last += 1
        # A value with too much weight to share a cell gets an edge on each side.
        is_heavy = first == last > fenced and high[first] <= _past_noise(low[first])
        for gap in range(first - 1, first + is_heavy):
            if not is_heavy:
                above = _value_in(low[first], high[first], below[first], below[first + 1], before)
                up_to = _value_in(low[last], high[last], below[last], below[last + 1], after)
            elif 0 <= gap < len(low) - 1:
                above, up_to, fenced = high[gap], low[gap + 1], first
            else:
                continue
            clear = _past_noise(above)
            if clear < up_to:
                edge = _short_decimal(above, up_to, whole)
                if edge <= clear or edge == up_to:
                    edge = _short_decimal(clear, up_to, whole)
                edge = np.ceil(edge) if whole else edge
                if low[0] < edge <= high[-1]:
                    size = _insert(edges, size, edge)
    return size


@in_kernels
def _insert(edges: Floats, size: int, edge: float) -> int:
    """Add an edge to the ascending ones, unless it is among them. It nearly always comes last."""
    at = size
    while at and edges[at - 1] > edge:
        at -= 1
    if at and edges[at - 1] == edge:
        return size
    for later in range(size, at, -1):
        edges[later] = edges[later - 1]
    edges[at] = edge
    return size + 1


def _at_most(n_edges: int, edges: Numbers) -> Numbers:
    """Drop edges evenly, if those around very frequent values have made a few too many."""
    if len(edges) <= n_edges:
        return edges
    return edges[np.linspace(0, len(edges) - 1, n_edges).round().astype(np.int64)]


def _slot_at(histogram: Histogram, shares: Floats) -> Ints:
    return histogram.share_below[1:-1].searchsorted(shares, side="right")


def value_at(histogram: Histogram, share: float) -> float:
    """Estimate the weighted quantile at this share."""
    slot = _slot_at(histogram, np.array([share])).item()
    start, end = histogram.share_below[slot : slot + 2].tolist()
    return _value_in(float(histogram.low[slot]), float(histogram.high[slot]), start, end, share)


@in_kernels
def _value_in(low: float, high: float, start: float, end: float, share: float) -> float:
    """The value at this share, in a slot that runs from one share to another."""
    inside = low + (high - low) * (share - start) / (end - start) if end > start else low
    return inside if math.isfinite(inside) and high > _past_noise(low) else low


def short_decimals(above: Numbers, up_to: Numbers, *, whole: bool = False) -> Numbers:
    """For each range `(above, up_to]`, the roundest finite number in it, near its middle."""
    if up_to.dtype.kind == "i":
        return up_to
    decimals = np.empty(len(up_to))
    _fill_decimals(above, up_to, whole, decimals)
    return decimals


@kernel(nogil=False)
def _fill_decimals(above: Numbers, up_to: Numbers, whole: bool, decimals: Floats) -> None:
    for at in range(len(decimals)):
        decimals[at] = _short_decimal(above[at], up_to[at], whole)


@in_kernels
def _short_decimal(low: float, high: float, whole: bool) -> float:
    # An infinite range is narrowed to the part beside its finite end.
    if high == np.inf:
        high = 0.0 if low == -np.inf else low + abs(low) + 1
    high = _LARGEST if high > _LARGEST else -_LARGEST if high < -_LARGEST else high
    if low < 0 <= high and low > -np.inf:
        return 0.0
    if low == -np.inf:
        return high
    # The range is narrower than 10**power, so it holds at most one multiple of it, and wider
    # than a tenth of that, so it holds at least one multiple of the tenth.
    lowest, width = 1 if whole else 1 - _EXACT_POWERS, high - low
    power = (
        lowest
        if width <= 0
        else _EXACT_POWERS
        if width > 1e30
        else math.floor(math.log10(width)) + 1
    )
    power = lowest if power < lowest else _EXACT_POWERS if power > _EXACT_POWERS else power
    up, down = (_POWERS[power - 1], 1.0) if power > 0 else (1.0, _POWERS[1 - power])
    middle = (low / 2 + high / 2) * down / up
    roundest = high
    for step in (1, 5, 10):
        nearest = np.floor(middle / step + 0.5) * step * up / down
        roundest = nearest if (low < nearest) & (nearest <= high) else roundest
    return float(roundest)


def limits_of(histogram: Histogram) -> tuple[float, float] | None:
    """The range outside which a later number is far from these, in round figures.

    Each tail, from the median out, may be as long again. A long one, which new data often exceeds,
    may be ten times as long. A count or an amount may not change its sign.
    """
    if not len(histogram) or histogram.low.dtype.kind == "i":
        return None
    low, high = float(histogram.low[0]), float(histogram.high[-1])
    if max(-low, high) > MAX_EXACT_INTEGER / 100:
        return None
    first, middle, last = histogram.low[_slot_at(histogram, _DECILES)].tolist()
    below, above = middle - low, high - middle
    # A tail is long beside the other one, or beside its own part up to the outer decile.
    long_below = below > min(2 * above, 4 * (middle - first))
    long_above = above > min(2 * below, 4 * (last - middle))
    least = (high - low or abs(high) or 1) / 4
    digits = 1 - math.floor(math.log10(least))
    lowest = round(low - max(below * (9 if long_below else 1), least), digits)
    highest = round(high + max(above * (9 if long_above else 1), least), digits)
    if low == 0 or (low > 0 and (long_above or histogram.whole)):
        lowest = 0.0 if long_above else max(lowest, 0.0)
    if high < 0 and long_below:
        highest = 1.0
    return lowest + 0.0, highest + 0.0
