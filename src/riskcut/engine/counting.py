"""Make each column's count table, in as few passes over the rows as possible."""

import math
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Self

import numpy as np
import polars as pl

from riskcut.data.columns import as_levels, as_numbers, distinct
from riskcut.data.meaning import (
    DATE,
    FEWEST_VALUES,
    IDENTIFIER,
    are_long_codes,
    code_slots,
    codes_note,
    dates_of_levels,
    dates_of_numbers,
    is_named_as_identifier,
    main_spellings,
    spellings_note,
    why_number_identifier,
    why_text_identifier,
    why_unusable,
    word_codes,
)
from riskcut.data.samples import Batch, Sample
from riskcut.data.target import Extent
from riskcut.engine.kernels import (
    MAGNITUDE,
    Axis,
    CellFinder,
    FloatAxis,
    MakeHistogram,
    axis_for,
    count_cells,
    count_ranges,
    with_float32,
)
from riskcut.engine.local import (
    ColumnJob,
    Engine,
    Job,
    JointJob,
    Passes,
    Result,
    Summaries,
    columns_at_a_time,
    loaded_if_possible,
)
from riskcut.errors import Note, RiskcutError, listing
from riskcut.runtime import each_in_threads, in_groups, in_step
from riskcut.summaries.arrays import (
    TIE,
    Flags,
    Floats,
    Ints,
    Numbers,
    as_decimals,
    as_float32,
    fits_float32,
)
from riskcut.summaries.counts import NO_VALUES, Counts, CountTable
from riskcut.summaries.histogram import (
    ColumnPlan,
    Histogram,
    choose_edges,
    coarse_slots,
    limits_of,
    short_decimals,
    value_at,
)
from riskcut.summaries.lookup import Level, Special, level_key


def count_tables(
    engine: Engine, sample: Sample, squares: Floats, plans: Mapping[str, ColumnPlan]
) -> Generator[tuple[str, CountTable | str], None, None]:
    """Yield each column's name with its count table, or with the reason why it has none."""
    work = {name: _count_table(name, engine.schema[name], plans[name], squares) for name in plans}
    yield from run_columns(engine, sample, work)


def run_columns(
    engine: Engine, sample: Sample, work: Mapping[str, Passes[Result]]
) -> Generator[tuple[str, Result], None, None]:
    """Take each column through its passes, and yield its name with its result.

    A group of columns is finished before the next is begun: in memory, while it is in the
    processor's cache, and elsewhere, before the next group's memory is needed.
    """
    for names in in_groups(work, engine.columns_at_once or len(work)):
        own = {name: work[name] for name in names}
        yield from _run_group(loaded_if_possible(engine, sample, names), sample, own)


def _run_group(
    engine: Engine, sample: Sample, work: Mapping[str, Passes[Result]]
) -> Generator[tuple[str, Result], None, None]:
    def finish(names: Sequence[str]) -> dict[str, Result]:
        return in_step({name: work[name] for name in names}, share_a_pass)

    def share_a_pass(jobs: dict[str, Job]) -> Summaries:
        return engine.summarise(sample, list(jobs), JointJob(jobs))

    rows = engine.rows_in_memory
    size = len(work) if rows is None else columns_at_a_time(rows)
    with closing(each_in_threads(finish, in_groups(work, size), (rows or 0) * size)) as counted:
        for tables in counted:
            yield from tables.items()


def _count_table(
    name: str, dtype: pl.DataType, plan: ColumnPlan, squares: Floats
) -> Passes[CountTable | str]:
    if reason := why_unusable(dtype):
        return reason
    if plan.categorical or not dtype.is_numeric():
        return (yield from level_table(name, dtype, plan, squares))
    return (yield from number_table(name, dtype, _numeric(plan), squares))


def _numeric(plan: ColumnPlan) -> ColumnPlan:
    """Keep just the special codes that a numeric column could hold."""
    if not plan.special:
        return plan
    kept = (
        Special(tuple(c for c in map(level_key, own.codes) if not isinstance(c, str)), own.name)
        for own in plan.special
    )
    return replace(plan, special=tuple(special for special in kept if special.codes))


# About this many neighbouring rows show whether a column's values repeat.
_PROBED_ROWS = 2_000
# Each pass narrows a slot's range of keys at least this many times. The later ones are rare, and
# can afford more; together they separate any two of the 2**63 keys on one side of zero.
FEWEST_PARTS = (2**4, 2**7, *[2**11] * 5)
_SLOTS_PER_PASS = 2**14


def number_table(
    name: str, dtype: pl.DataType, plan: ColumnPlan, squares: Floats
) -> Passes[CountTable | str]:
    """Count a numeric column by range, or return the reason why it cannot be used."""
    axis, histogram, codes = yield from _refined_histogram(name, dtype, plan)
    if not plan.trusted and dates_of_numbers(name, histogram.low) is not None:
        return DATE
    if dtype.is_integer() and MAGNITUDE - 1 in map(abs, histogram.high[-1:].tolist()):
        return f"whole numbers beyond 63 bits, as {IDENTIFIER} has"
    notes: tuple[Note, ...] = ()
    if codes:
        special = (*plan.special, *(Special((code,)) for code in codes))
        plan, notes = replace(plan, special=special, find_codes=False), (codes_note(name, codes),)
        axis, histogram, _ = yield from _refined_histogram(name, dtype, plan)
    if is_float32 := histogram.is_float32:
        low, high = as_decimals(histogram.low), as_decimals(histogram.high)
        histogram = replace(histogram, low=low, high=high)
    required = plan.rule.cuts(histogram) if plan.rule and histogram.rows else ()
    edges = choose_edges(histogram, plan.max_cells, required)
    lowest = np.minimum(edges, as_float32(edges)) if is_float32 else edges
    finder = CellFinder(axis, axis.keys(lowest), with_float32(plan.special, dtype))
    probe = dtype.is_numeric() and not plan.trusted
    stretch = _stretch_to_probe(name, histogram) if probe else None
    counted: _Counted = yield _CountRanges(name, finder, stretch)
    if not histogram.rows and not counted.counts.rows[:-1].any():
        return NO_VALUES
    if reason := counted.why_identifier(name, histogram):
        return reason
    reading = replace(plan.reading, limits=limits_of(histogram))
    return CountTable(
        name, counted.counts, squares, edges, None, plan.special, False, required, reading, notes
    )


def _refined_histogram(
    name: str, dtype: pl.DataType, plan: ColumnPlan
) -> Passes[tuple[Axis, Histogram, list[float]]]:
    """The column's axis, a histogram fine enough to choose edges, and any undeclared codes."""
    special = with_float32(plan.special, dtype)
    histogram: Histogram = yield MakeHistogram(name, _grid(FloatAxis(), special))
    axis = axis_for(dtype, histogram.low[:1].tolist() + histogram.high[-1:].tolist())
    if axis != FloatAxis():
        histogram = yield MakeHistogram(name, _grid(axis, special))
    for fewest_parts in (*FEWEST_PARTS, 0):
        apart = code_slots(histogram, plan.given_cuts) if plan.find_codes else []
        coarse = coarse_slots(histogram, plan)
        coarse.update(slot for slot in apart if histogram.low[slot] < histogram.high[slot])
        if not fewest_parts or not coarse:
            break
        too_coarse = np.zeros(len(histogram), bool)
        too_coarse[list(coarse)] = True
        finder = CellFinder(axis, finer_edges(histogram, too_coarse, axis, fewest_parts), special)
        histogram = splice(histogram, too_coarse, (yield MakeHistogram(name, finder)))
    return axis, histogram, [_as_written(code, dtype) for code in map(histogram.low.item, apart)]


@lru_cache(maxsize=64)
def _grid(axis: Axis, special: tuple[Special, ...]) -> CellFinder:
    return CellFinder(axis, None, special)


def _as_written(code: float, dtype: pl.DataType) -> float:
    """Undo a float32's rounding, by which a long row of nines becomes a power of ten."""
    if dtype == pl.Float32 and 1e8 <= abs(code) < 1e15:
        nines = math.copysign(10 ** round(math.log10(abs(code))) - 1, code)
        code = nines if np.float32(nines) == code else code
    return int(code) if code % 1 == 0 else float(as_decimals(np.array([code]))[0])


def finer_edges(histogram: Histogram, too_coarse: Flags, axis: Axis, fewest_parts: int) -> Ints:
    """Return the edges, as keys, that isolate each slot that is too coarse and divide it evenly."""
    lowest, highest = histogram.low[too_coarse], histogram.high[too_coarse]
    low, high = axis.keys(lowest), axis.keys(highest)
    n_parts = max(min(_SLOTS_PER_PASS, histogram.rows // 16) // len(low), fewest_parts)
    # A slot never spans zero, so its width cannot overflow.
    width = (high - low)[:, None]
    offsets = np.minimum(np.arange(n_parts) * (width // n_parts + 1), width)
    # A slot is usually heavy because of one value, at an end or a round number, so isolate those.
    roundest = np.clip(axis.keys(short_decimals(lowest, highest)), low, high)
    fences = (low + 1, roundest, roundest + 1, high, high + 1)
    edges: Ints = np.concatenate((low[:, None] + offsets, np.array(fences).T), axis=1)
    edges.sort()
    edges = edges.ravel()
    return edges.compress(np.append(True, edges[1:] != edges[:-1]))


def splice(histogram: Histogram, too_coarse: Flags, finer: Histogram) -> Histogram:
    """Replace each histogram slot that is too coarse by its parts from the finer histogram."""
    starts = finer.low.searchsorted(histogram.low)
    sizes = np.where(too_coarse, finer.low.searchsorted(histogram.high, side="right") - starts, 1)
    # Each slot gives a run of lines, from the finer slots followed by the histogram's own.
    firsts = np.where(too_coarse, starts, len(finer) + np.arange(len(histogram)))
    places = np.arange(sizes.sum())
    lines = places + np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes)
    low, high, weight, rows = (
        np.concatenate((getattr(finer, name), getattr(histogram, name))).take(lines)
        for name in ("low", "high", "weight", "sizes")
    )
    return Histogram(places, low, high, weight, rows)


def _stretch_to_probe(name: str, histogram: Histogram) -> Floats | None:
    """Choose a range around the median in which to look for repeats, to detect an identifier."""
    few_values = len(histogram) < FEWEST_VALUES and not histogram.n_mixed
    if few_values or not histogram.whole:
        return None
    reach = min(_PROBED_ROWS / histogram.rows, 1) / 2
    low, high = value_at(histogram, 0.5 - reach), value_at(histogram, 0.5 + reach)
    # In a range with too few whole numbers, values would repeat whatever the column is.
    has_room = high - low >= reach * histogram.rows / 2
    # A name, or a fixed and great length, marks an identifier even where its values repeat.
    if has_room or is_named_as_identifier(name) or are_long_codes(_ends(histogram)):
        return np.array([low, high])
    return None


def _ends(histogram: Histogram) -> Numbers:
    return np.concatenate((histogram.low[:1], histogram.high[-1:]))


@dataclass(frozen=True, eq=False)
class _Counted:
    """A numeric column's counts, with the distinct values and the rows in the probed range."""

    counts: Counts
    probed_values: Numbers
    probed_rows: int

    def merge(self, other: Self) -> Self:
        return type(self)(
            self.counts.merge(other.counts),
            np.union1d(self.probed_values, other.probed_values),
            self.probed_rows + other.probed_rows,
        )

    def why_identifier(self, name: str, histogram: Histogram) -> str | None:
        if not self.probed_rows:
            return None
        rows = np.array([histogram.rows, self.counts.rows.sum()])
        return why_number_identifier(
            name, self.probed_values, self.probed_rows, _ends(histogram), rows
        )


@dataclass(frozen=True, eq=False)
class _CountRanges(ColumnJob):
    name: str
    finder: CellFinder
    stretch: Floats | None

    @classmethod
    def together(cls, jobs: Sequence[Self], batch: Batch) -> list[_Counted]:
        counts = count_ranges([job.name for job in jobs], [job.finder for job in jobs], batch)
        return [job._probed(own, batch) for job, own in zip(jobs, counts, strict=True)]

    def _probed(self, counts: Counts, batch: Batch) -> _Counted:
        if self.stretch is None:
            return _Counted(counts, np.empty(0), 0)
        column = as_levels(batch.column(self.name))
        probed = column.filter(column.is_between(*self.stretch)).to_numpy()
        return _Counted(counts, np.unique(probed), len(probed))


MAX_LEVELS = 100_000
_HELD_OF_TOO_MANY = 2_000


@dataclass(frozen=True, eq=False)
class LevelCounts:
    """The rows and weights of each level of a column, by class."""

    levels: pl.Series
    """The distinct levels, in sorted order."""
    counts: Counts
    """A line for each level, and a last one for the missing value."""
    too_many: bool = False
    """There are more than MAX_LEVELS levels. Only a few are held, which are the same whatever
    the batches were."""

    @classmethod
    def of(cls, name: str, batch: Batch) -> Self:
        values, positions = distinct(batch.column(name))
        return cls._sorted(
            as_levels(values), count_cells(positions, len(values), batch.target), False
        )

    def merge(self, other: Self) -> Self:
        values = pl.concat(
            [level_counts.levels.extend_constant(None, 1) for level_counts in (self, other)]
        )
        counts = Counts(
            np.concatenate((self.counts.rows, other.counts.rows)),
            np.concatenate((self.counts.weights, other.counts.weights)),
        )
        return self._sorted(values, counts, self.too_many or other.too_many)

    @classmethod
    def _sorted(cls, values: pl.Series, counts: Counts, too_many: bool) -> Self:
        """Sort and add up counts whose values come in any order and may repeat."""
        present = values.drop_nulls()
        levels = present.unique().sort()
        cells = np.full(len(values), len(levels))
        cells[values.is_not_null().to_numpy()] = levels.search_sorted(present).to_numpy()
        counts = counts.regroup(cells, len(levels) + 1)
        if not too_many and len(levels) <= MAX_LEVELS:
            return cls(levels, counts)
        # Prefer to hold words, since a few among many numbers are special codes or mistakes.
        is_word = as_numbers(levels).is_null().to_numpy()
        held = np.sort(np.argsort(is_word, kind="stable")[-_HELD_OF_TOO_MANY:])
        return cls(levels.gather(held), counts[np.append(held, len(levels))], too_many=True)


def level_table(
    name: str, dtype: pl.DataType, plan: ColumnPlan, squares: Floats
) -> Passes[CountTable | str]:
    """Count a categorical column by level, or return the reason why it cannot be used."""
    found: LevelCounts = yield partial(LevelCounts.of, name)
    levels, counts = found.levels, found.counts
    if dtype == pl.String and (special := word_codes(levels, plan)):
        return (yield from number_table(name, dtype, replace(plan, special=special), squares))
    if found.too_many:
        return f"more than {MAX_LEVELS:,} levels, as {IDENTIFIER} has"
    if not plan.trusted and (reason := _why_not_levels(name, found, plan)):
        return reason
    order = plan.order or (tuple(dtype.categories) if isinstance(dtype, pl.Enum) else None)
    table = _arrange(name, levels, counts, replace(plan, order=order), squares)
    return table if table.counts.rows[:-1].any() else NO_VALUES


def _why_not_levels(name: str, found: LevelCounts, plan: ColumnPlan) -> str | None:
    rows = found.counts.rows.sum(axis=1)
    if found.levels.dtype == pl.String:
        text = found.levels.to_list()
        is_date = not plan.categorical and dates_of_levels(name, text)[0]
        return DATE if is_date else why_text_identifier(name, text, rows[:-1])
    if len(found.levels) < FEWEST_VALUES:
        return None
    values, present = found.levels.to_numpy(), int(rows[:-1].sum())
    totals = np.array([present, rows.sum()])
    return why_number_identifier(name, values, present, values[[0, -1]], totals)


def _arrange(
    name: str, levels: pl.Series, counts: Counts, plan: ColumnPlan, squares: Floats
) -> CountTable:
    """Merge each level's spellings, order the levels, and give special codes their own cells."""
    written = levels.to_list()
    notes: tuple[Note, ...] = ()
    main: Sequence[Level | None] = written
    if levels.dtype == pl.String:
        declared = {code for special in plan.special for code in special.codes}
        main = main_spellings(written, counts.rows[:-1].sum(axis=1), plan.reading, declared)
        notes = spellings_note(name, written, main)
    elif levels.dtype == pl.Float64 and fits_float32(levels.to_numpy()):
        main = as_decimals(levels.to_numpy()).tolist()
    seen = sorted({level for level in main if level is not None})
    special = _spelt_as_seen(plan, seen, text=levels.dtype == pl.String)
    coded = {code for codes in special for code in codes.codes}
    ordinary = _in_order(name, [level for level in seen if level not in coded], plan)
    cell_of: dict[Level | None, int] = {level: cell for cell, level in enumerate(ordinary)}
    cell_of |= {c: len(ordinary) + i for i, codes in enumerate(special) for c in codes.codes}
    cell_of[None] = len(ordinary) + len(special)
    cells = np.array([cell_of[level] for level in (*main, None)])
    counts, ordered = counts.regroup(cells, cell_of[None] + 1), plan.order is not None
    return CountTable(
        name, counts, squares, None, tuple(ordinary), special, ordered, (), plan.reading, notes
    )


def _in_order(name: str, levels: list[Level], plan: ColumnPlan) -> list[Level]:
    if plan.order is None:
        return levels
    place = {plan.reading.key(level): at for at, level in reversed(list(enumerate(plan.order)))}
    if unlisted := [level for level in levels if plan.reading.key(level) not in place]:
        raise RiskcutError(
            f"The order of {name!r} leaves out {listing(unlisted)}. List every level."
        )
    return sorted(levels, key=lambda level: place[plan.reading.key(level)])


def _spelt_as_seen(plan: ColumnPlan, seen: list[Level], text: bool) -> tuple[Special, ...]:
    """Spell the special codes as this column does.

    A numeric code that a text column never holds is dropped, as it was meant for other columns.
    """
    special, key = plan.special, plan.reading.key
    spellings: dict[Level, list[Level]] = {}
    for level in seen if special else ():
        spellings.setdefault(key(level), []).append(level)

    def spelt(code: Level) -> list[Level]:
        if text and isinstance(code, str) and code in spellings.get(key(code), ()):
            return [code]
        own = code if text else level_key(code)
        return spellings.get(key(code), [own] if isinstance(own, str) == text else [])

    found = (
        Special(tuple(s for c in codes.codes for s in spelt(c)), codes.name) for codes in special
    )
    return tuple(codes for codes in found if codes.codes)


@dataclass(frozen=True, eq=False)
class Totals:
    """The size of each class of a sample."""

    rows: Ints
    weights: Floats
    squares: Floats
    """Each class's squared weights: weights² / squares is its effective number of rows."""
    mixed: float = 0.0
    """The `Spread.mixed_squares` of a target of fractions."""
    at_ends: Floats | float = 0.0
    """Its `Target.at_ends`."""

    @classmethod
    def of(cls, batch: Batch) -> Self:
        target, one_cell = batch.target, np.zeros(len(batch), np.int32)
        squared = target if target.weights is None else replace(target, weights=target.weights**2)
        counts, squares = (count_cells(one_cell, 1, own) for own in (target, squared))
        totals = cls(counts.rows[0], counts.weights[0], squares.weights[0])
        if target.fractions is None:
            return totals
        mixed = float(np.multiply(*target.parts).sum())
        return replace(totals, mixed=mixed, at_ends=target.at_ends)

    @classmethod
    def unweighted(cls, rows: Ints) -> Self:
        return cls(rows, rows.astype(np.float64), rows.astype(np.float64))

    def merge(self, other: Self) -> Self:
        return type(self)(*map(np.add, astuple(self), astuple(other)))

    @property
    def event_rate(self) -> float:
        return float(self.weights[-1] / self.weights.sum())

    @cached_property
    def dispersion(self) -> float:
        """The target's variance, as a share of that of goods and bads with the same mean."""
        binomial = self.squares @ (1 - self.weights / self.weights.sum()) ** 2
        return max(float(1 - self.mixed / binomial), TIE)

    @property
    def rows_per_weight(self) -> float:
        """The factor that makes a weighted likelihood as sure of an odds ratio as the rows are.

        It goes by each class's effective rows, since weighting the goods up removes no bads.
        """
        return float((1 / self.weights).sum() / (self.squares / self.weights**2).sum())

    @property
    def evidence_per_weight(self) -> float:
        """As `rows_per_weight`, but fractions that vary little count for more."""
        return self.rows_per_weight / self.dispersion


def column_values(engine: Engine, name: str, role: str) -> dict[Level | None, int]:
    """Count the rows with each value of a column, in sorted order. None stands for missing."""
    if why_unusable(engine.schema[name]):
        raise RiskcutError(f"The {role} {name!r} holds {engine.schema[name]}, not classes.")
    level_counts = engine.summarise(Sample(), [name], partial(LevelCounts.of, name))
    if level_counts.too_many:
        raise RiskcutError(f"The {role} {name!r} has over {MAX_LEVELS:,} different values.")
    levels, counts = level_counts.levels, level_counts.counts
    return dict(zip([*levels.to_list(), None], counts.rows[:, 0].tolist(), strict=True))


def missing_rows(name: str, batch: Batch) -> Counts:
    """The job that counts the rows in which a column is empty."""
    is_empty = batch.column(name).is_null().cast(pl.Int32).to_numpy(writable=True)
    return count_cells(is_empty, 2, batch.target)[1:]


def target_extent(name: str, batch: Batch) -> Extent:
    return Extent.of(batch.column(name))
