"""Put a column's numbers into cells and count them, in compiled loops.

Numbers arrive as `bits`: a sign bit and a magnitude, which is what a float is. Their order is that
of their integer `keys`, so one set of kernels serves floats and very large whole numbers alike.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcut.data.columns import as_floats, as_levels, is_text, read_only
from riskcut.data.samples import Batch
from riskcut.data.target import Target
from riskcut.engine.local import COLUMNS_AT_A_TIME, ColumnJob
from riskcut.runtime import PYTHON_LOCK, in_kernels, inlined, kernel, scratch
from riskcut.summaries.arrays import MAX_EXACT_INTEGER, Codes, Floats, Ints, Numbers, as_float32
from riskcut.summaries.counts import Counts
from riskcut.summaries.histogram import Histogram
from riskcut.summaries.lookup import Level, Special, level_key

MAGNITUDE = 2**63 - 1
_SIGN = np.int64(-(2**63))
_INFINITY = int(np.float64(np.inf).view(np.int64))
_BLOCK = 1024


class EdgeIndex(NamedTuple):
    """Edges, laid out so that a number's cell is found in a few steps."""

    limit: int
    """A greater magnitude is a missing value."""
    floor: int
    """A number's bucket is its signed `(magnitude - floor) >> shift`, from `first` to `last`."""
    shift: int
    first: int
    last: int
    guide: Codes
    """For each bucket, the number of edges in earlier buckets. Without a guide, the cell is the
    bucket plus the edges passed: a grid has no edges, and a few edges need just one bucket."""
    edges: Ints
    """Keys, ending with one above all numbers."""
    codes: Ints
    """The keys of special codes, which go to `code_cells`."""
    code_cells: Ints
    missing_cell: int


class Room(NamedTuple):
    """Working arrays: one block's keys and cells, and one column's guide."""

    keys: Ints
    cells: Codes
    guide: Codes


class Ranges(NamedTuple):
    """What a fitted look-up knows of its ranges, beyond their edges. All numbers are keys."""

    n_ranges: int
    low: int
    high: int
    """A number outside `[low, high)` is far out of range."""
    on_edge: Ints
    """For each cell, the float32 in it that stands for its upper edge. Empty if none has one."""
    last_bits: int
    """The lowest set bit of each of those. Few other numbers end in one, so most blocks pass."""


@in_kernels
def locate(bits: Ints, index: EdgeIndex, keys: Ints, cells: Codes) -> None:
    """Fill in the key and the cell of each number of one block."""
    size = len(bits)
    limit, floor, shift, first, last, guide, edges, codes, code_cells, missing = index
    for i in range(size):
        magnitude = bits[i] & MAGNITUDE
        keys[i] = -magnitude if bits[i] < 0 else magnitude
        cells[i] = min(max(_bucket(keys[i], floor, shift), first), last) - first
    if len(guide):
        _follow_guide(size, keys, cells, guide, edges, limit)
    else:
        _pass_edges(size, keys, cells, edges)
    for i in range(size):
        cells[i] = missing if bits[i] & MAGNITUDE > limit else cells[i]
    for c in range(len(codes)):
        code, code_cell = codes[c], code_cells[c]
        for i in range(size):
            cells[i] = code_cell if keys[i] == code else cells[i]


@in_kernels
def _pass_edges(size: int, keys: Ints, cells: Codes, edges: Ints) -> None:
    """Add to each cell the number of edges at or below its key, four edges at a time.

    The last edge, which no number reaches, pads the final four.
    """
    last = len(edges) - 1
    for e in range(0, last, 4):
        a, b = edges[e], edges[min(e + 1, last)]
        c, d = edges[min(e + 2, last)], edges[min(e + 3, last)]
        for i in range(size):
            key = keys[i]
            cells[i] += (key >= a) + (key >= b) + (key >= c) + (key >= d)


@in_kernels
def _follow_guide(
    size: int, keys: Ints, cells: Codes, guide: Codes, edges: Ints, limit: int
) -> None:
    """Turn buckets into cells. Unsigned indices spare Numba its check for negative ones."""
    for i in range(size):
        key, bucket = keys[i], np.uint32(cells[i])
        cell = np.uint32(guide[bucket])
        # One edge in a bucket is common, and is passed without a branch. More are searched.
        cell = np.uint32(cell + np.uint32(key >= edges[cell]))
        if edges[cell] <= key <= limit:
            low, high = np.int64(cell), np.int64(guide[bucket + 1])
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if key >= edges[middle] else (low, middle)
            cell = np.uint32(low)
        cells[i] = cell


@kernel()
def look_up(
    bits: Ints,
    layout: Ints,
    room: Room,
    ranges: Ranges,
    by_cell: NDArray[Any],
    out: NDArray[Any],
) -> tuple[int, int]:
    """Write out the value of each number's cell. Count the missing, and those far out of range."""
    index, keys, cells = _unpack(layout, room.guide)[0], room.keys, room.cells
    missing, far, missing_cell = 0, 0, index.missing_cell
    n_ranges, low, high, on_edge, last_bits = ranges
    for start in range(0, len(bits), _BLOCK):
        block, alike = out[start : start + _BLOCK], 0
        locate(bits[start : start + _BLOCK], index, keys, cells)
        for i in range(len(block)):
            missing += cells[i] == missing_cell
            far += (cells[i] < n_ranges) & ((keys[i] < low) | (keys[i] >= high))
            alike |= keys[i] & -keys[i]
        if alike & last_bits:
            for i in range(len(block)):
                cells[i] += keys[i] == on_edge[np.uint32(cells[i])]
        for i in range(len(block)):
            block[i] = by_cell[np.uint32(cells[i])]
    return missing, far


@kernel()
def _histograms(
    columns: tuple[Ints, ...],
    layouts: Ints,
    room: Room,
    weights: Floats,
    tally: Ints,
    sums: Floats,
    found: Ints,
    ends: Ints,
) -> None:
    """List each column's used slots in `found`, one column after another, up to its `ends`."""
    used = 0
    for column in range(len(ends)):
        index, n_ranges, layouts = _unpack(layouts, room.guide)
        first, end = _tally(columns[column], index, room, weights, n_ranges, tally, sums)
        for slot in range(first, end):
            low, high, rows = tally[3 * slot], tally[3 * slot + 1], tally[3 * slot + 2]
            if rows:
                # A negative float is its magnitude with the sign bit.
                floats = index.limit == _INFINITY
                found[1, used] = -low | _SIGN if floats and low < 0 else low
                found[2, used] = -high | _SIGN if floats and high < 0 else high
                found[0, used], found[3, used] = slot, rows
                found[4, used] = np.float64(sums[slot] if len(weights) else rows).view(np.int64)
                used += 1
        ends[column] = used


@inlined
def _tally(
    bits: Ints,
    index: EdgeIndex,
    room: Room,
    weights: Floats,
    n_ranges: int,
    tally: Ints,
    sums: Floats,
) -> tuple[int, int]:
    """Find each slot's lowest key, highest key, rows and weight.

    A column uses little of the grid, so only a part is cleared and filled. Return its ends.
    """
    keys, cells, first, end, none = room.keys, room.cells, n_ranges, n_ranges * 0, np.int32(-1)
    _clear(tally, sums, n_ranges, index.missing_cell + 1)
    for start in range(0, len(bits), _BLOCK):
        block, least, most = bits[start : start + _BLOCK], np.int32(n_ranges), none
        locate(block, index, keys, cells)
        for i in range(len(block)):
            cell = cells[i]
            least = cell if cell < least else least
            cell = cell if cell < np.int32(n_ranges) else none
            most = cell if cell > most else most
        if least <= most:
            low, high = int(least) + 0, int(most) + 1
            _clear(tally, sums, low, first if end else high)
            _clear(tally, sums, end or high, high)
            first, end = min(first, low), max(end, high)
        for i in range(len(block)):
            at, key = np.uint64(cells[i]) * np.uint64(3), keys[i]
            tally[at] = min(tally[at], key)
            tally[at + np.uint64(1)] = max(tally[at + np.uint64(1)], key)
            tally[at + np.uint64(2)] += 1
        block_weights = weights[start : start + _BLOCK]
        for i in range(len(block_weights)):
            sums[np.uint32(cells[i])] += block_weights[i]
    return first, end


@in_kernels
def _clear(tally: Ints, sums: Floats, first: int, end: int) -> None:
    for slot in range(first, end):
        tally[3 * slot], tally[3 * slot + 1], tally[3 * slot + 2] = MAGNITUDE, -MAGNITUDE, 0
        sums[slot] = 0.0


@kernel()
def _count(
    columns: tuple[Ints, ...],
    layouts: Ints,
    room: Room,
    classes: Codes,
    n_classes: int,
    weights: Floats,
    rows: Ints,
    sums: Floats,
) -> None:
    """Add up the rows and any weights by class, for one column's cells after another's."""
    column = 0
    while len(layouts):
        index, _, layouts = _unpack(layouts, room.guide)
        for start in range(0, len(classes), _BLOCK):
            end = start + _BLOCK
            locate(columns[column][start:end], index, room.keys, room.cells)
            add_up(room.cells, classes[start:end], n_classes, weights[start:end], rows, sums)
        size = (index.missing_cell + 1) * n_classes
        rows, sums, column = rows[size:], sums[size:], column + 1


@kernel()
def add_up(
    cells: Codes, classes: Codes, n_classes: int, weights: Floats, rows: Ints, sums: Floats
) -> None:
    for i in range(len(classes)):
        rows[np.uint64(cells[i] * n_classes + classes[i])] += 1
    for i in range(len(weights)):
        sums[np.uint64(cells[i] * n_classes + classes[i])] += weights[i]


def _room(finders: Sequence["CellFinder"]) -> Room:
    buckets = max(finder.n_buckets for finder in finders)
    return Room(
        np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int32), np.empty(buckets + 8, np.int32)
    )


@dataclass(frozen=True)
class FloatAxis:
    """Converts numbers to bits and keys as 64-bit floats."""

    limit, dtype = _INFINITY, np.float64

    def bits(self, column: pl.Series) -> Ints:
        return as_floats(column).view(np.int64)

    def keys(self, values: Numbers | Sequence[float]) -> Ints:
        bits = np.asarray(values, np.float64).view(np.int64)
        return bits if bits.min(initial=0) >= 0 else np.where(bits < 0, -(bits & MAGNITUDE), bits)


@dataclass(frozen=True)
class WholeAxis:
    """Converts integers to bits and keys exactly, where floats could not tell them apart."""

    limit, dtype = MAGNITUDE - 1, np.int64

    def bits(self, column: pl.Series) -> Ints:
        whole = as_levels(column).cast(pl.Int128).clip(-self.limit, self.limit).cast(pl.Int64)
        return _signed_magnitudes(whole.fill_null(MAGNITUDE).to_numpy())

    def keys(self, values: Numbers | Sequence[float]) -> Ints:
        whole = [math.ceil(v) if isinstance(v, float) else int(v) for v in values]
        return np.array([min(max(v, -self.limit), self.limit) for v in whole], np.int64)


Axis = FloatAxis | WholeAxis


def axis_for(dtype: pl.DataType, values: Numbers | Sequence[float]) -> Axis:
    """Choose the axis on which a column of this type is exact around these values."""
    wide = dtype.is_integer() and any(abs(value) >= MAX_EXACT_INTEGER for value in values)
    return WholeAxis() if wide else FloatAxis()


def _signed_magnitudes(keys: Ints) -> Ints:
    return np.where(keys < 0, -keys | _SIGN, keys)


def count_cells(cells: Codes, n_cells: int, target: Target) -> Counts:
    """Add up the rows and weights by class, given each row's cell."""
    return target.add_up(partial(_count_with, partial(add_up, cells), n_cells))


def _count_with(kernel: Callable[..., None], n_cells: int, target: Target) -> Counts:
    shape = (n_cells, target.n_classes)
    rows, sums = np.zeros(shape, np.int64), np.zeros(shape)
    kernel(read_only(target.classes), shape[1], _weights_of(target), rows.ravel(), sums.ravel())
    return Counts(rows, rows.astype(np.float64) if target.weights is None else sums)


def _weights_of(target: Target) -> Floats:
    """Return the weights, or an empty array, so that one compiled kernel serves both cases."""
    return _NO_WEIGHTS if target.weights is None else read_only(target.weights)


# The fixed grid has 512 slots for each doubling of the magnitude, from 2**-14 to 2**34.
_GRID_FLOOR = int(np.float64(2.0**-14).view(np.int64))
_GRID_SHIFT = 52 - 9
_GRID_HALF = 48 * 512
# Up to this many edges, comparing with them all is quicker than consulting a guide.
_FEW_EDGES = 16
# With this many buckets for each edge, few buckets hold more than one.
_BUCKETS_PER_EDGE = 16
_MOST_BUCKETS = 2**16
_ABOVE_ALL = np.array([MAGNITUDE])
_NO_WEIGHTS = read_only(np.empty(0))


class CellFinder:
    """Finds each number's cell: its range, its special code, or the cell of missing values."""

    def __init__(self, axis: Axis, edges: Ints | None, special: Sequence[Special] = ()) -> None:
        """`edges` are keys on the axis. With None, the ranges are the slots of the fixed grid."""
        self.axis = axis
        self.n_ranges = 2 * _GRID_HALF if edges is None else len(edges) + 1
        self.missing_cell = self.n_ranges + len(special)
        self._words: dict[str, int] = {}
        codes = {
            self._key(code): self.n_ranges + index
            for index, codes in enumerate(special)
            for code in map(level_key, codes.codes)
        }
        n_edges = 0 if edges is None else len(edges)
        self.n_buckets = min(_BUCKETS_PER_EDGE * n_edges, _MOST_BUCKETS) * (n_edges > _FEW_EDGES)
        head = [axis.limit, self.n_ranges, self.missing_cell, self.n_buckets, len(codes), n_edges]
        parts = ([*head, *codes, *codes.values()], _ABOVE_ALL[:0] if edges is None else edges)
        self.layout: Ints = np.concatenate((*parts, _ABOVE_ALL))
        """All that `_unpack` needs, in one array, so that a kernel can be given many."""

    def look_up(
        self, column: pl.Series, ranges: Ranges, by_cell: NDArray[Any], out: NDArray[Any]
    ) -> tuple[int, int]:
        """Write out the value of each row's cell. Count the missing, and those far out of range."""
        return look_up(self.bits(column), self.layout, _room([self]), ranges, by_cell, out)

    def histogram_of(self, found: Ints) -> Histogram:
        slots, low, high, rows, weight = found
        kind = self.axis.dtype
        return Histogram(slots, low.view(kind), high.view(kind), weight.view(np.float64), rows)

    def _key(self, code: float | str) -> int:
        if not isinstance(code, str):
            return int(self.axis.keys([code])[0])
        # As in SAS, a code that is a word is a kind of missing value: a NaN with its own bits.
        return self._words.setdefault(code, self.axis.limit + 1 + len(self._words))

    def bits(self, column: pl.Series) -> Ints:
        bits = self.axis.bits(column)
        for word, key in self._words.items() if is_text(column.dtype) else ():
            found = (as_levels(column) == word).fill_null(False)
            bits = np.where(found.to_numpy(), key, bits)
        return read_only(bits)


@dataclass(frozen=True, eq=False)
class MakeHistogram(ColumnJob):
    """The job that makes a column's histogram, with a slot for each of the finder's ranges."""

    name: str
    finder: CellFinder

    @classmethod
    def together(cls, jobs: Sequence[Self], batch: Batch) -> list[Histogram]:
        finders = [job.finder for job in jobs]
        size = max(finder.missing_cell for finder in finders) + 1
        most = sum(min(finder.n_ranges, len(batch)) for finder in finders)
        found, ends = scratch("slots", (5, most), np.int64), np.empty(len(jobs), np.int64)
        arguments = _packed([job.name for job in jobs], finders, batch)
        tally, sums = scratch("tally", (3 * size,), np.int64), scratch("sums", (size,))
        _histograms(*arguments, _weights_of(batch.target), tally, sums, found, ends)
        with PYTHON_LOCK:
            parts = np.split(found[:, : ends[-1]].copy(), ends[:-1], axis=1)
            return [finder.histogram_of(part) for finder, part in zip(finders, parts, strict=True)]


def count_ranges(names: Sequence[str], finders: Sequence[CellFinder], batch: Batch) -> list[Counts]:
    """Count the rows in each cell of each of a few columns."""
    ends = list(accumulate((finder.missing_cell + 1 for finder in finders), initial=0))
    kernel = partial(_count, *_packed(names, finders, batch))
    counts = batch.target.add_up(partial(_count_with, kernel, ends[-1]))
    return [counts[start:end] for start, end in pairwise(ends)]


def _packed(
    names: Sequence[str], finders: Sequence[CellFinder], batch: Batch
) -> tuple[tuple[Ints, ...], Ints, Room]:
    """The columns are padded to one number, since Numba compiles anew for each length of tuple."""
    # Tall columns come few at a time, and Polars converts those without the GIL.
    with PYTHON_LOCK if len(names) > COLUMNS_AT_A_TIME // 4 else nullcontext():
        columns = [f.bits(batch.column(name)) for name, f in zip(names, finders, strict=True)]
    columns += columns[:1] * (COLUMNS_AT_A_TIME - len(columns))
    return tuple(columns), np.concatenate([f.layout for f in finders]), _room(finders)


@inlined
def _unpack(layouts: Ints, guide: Codes) -> tuple[EdgeIndex, int, Ints]:
    """Read the first finder's layout. Also return its number of ranges, and the other layouts."""
    limit, n_ranges, missing_cell = layouts[0], layouts[1], layouts[2]
    n_buckets, n_codes, n_edges = layouts[3], layouts[4], layouts[5]
    codes, code_cells = layouts[6 : 6 + n_codes], layouts[6 + n_codes : 6 + 2 * n_codes]
    rest = layouts[6 + 2 * n_codes :]
    floor, shift, first, last = 0, 0, 0, 0
    if n_buckets:
        floor, shift, first, last = _fill_guide(rest[:n_edges], n_buckets, guide)
    elif n_ranges > n_edges + 1:
        floor, shift, first, last = _GRID_FLOOR, _GRID_SHIFT, -_GRID_HALF, _GRID_HALF - 1
    guide, edges = guide[: last - first + 2 if n_buckets else 0], rest[: n_edges + 1]
    index = EdgeIndex(
        limit, floor, shift, first, last, guide, edges, codes, code_cells, missing_cell
    )
    return index, n_ranges, rest[n_edges + 1 :]


@in_kernels
def _fill_guide(edges: Ints, n_buckets: int, guide: Codes) -> tuple[int, int, int, int]:
    """Choose the floor, shift, and first and last bucket that spread these edges well."""
    # Floats near zero take up half of all keys; the floor closes that gap.
    floor, shift = MAGNITUDE, 0
    for edge in edges:
        floor = abs(edge) if 0 < abs(edge) < floor else floor
    while (
        _bucket(edges[-1], floor, shift + 1) - _bucket(edges[0], floor, shift + 1) >= n_buckets // 2
    ):
        shift += 1
    floor = max(floor - (1 << shift), 0)  # zero keeps a bucket to itself
    first, filled = _bucket(edges[0], floor, shift), 0
    for passed in range(len(edges)):
        end = _bucket(edges[passed], floor, shift) - first + 1
        for bucket in range(filled, end):
            guide[bucket] = passed
        filled = end
    guide[filled] = len(edges)
    return floor, shift, first, first + filled - 1


@in_kernels
def _bucket(key: int, floor: int, shift: int) -> int:
    steps = max(abs(key) - floor, 0) >> shift
    return ~steps if key < 0 else steps


def with_float32(
    special: Sequence[Special], dtype: pl.DataType | None = None
) -> tuple[Special, ...]:
    """Add to each special code, such as -999.9, the float32 that stands for it.

    99999999 becomes 100000000, which is a number of its own unless the column is float32.
    """

    def both(codes: tuple[Level, ...]) -> tuple[Level, ...]:
        numbers = [key for key in map(level_key, codes) if not isinstance(key, str)]
        if dtype == pl.Float32:
            return (*codes, *pl.Series(map(float, numbers), dtype=pl.Float64).cast(pl.Float32))
        fractions = [number for number in numbers if number % 1]
        return (*codes, *as_float32(np.array(fractions)).tolist()) if fractions else codes

    return tuple(Special(both(own.codes)) for own in special)
