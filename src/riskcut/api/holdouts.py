"""Find a table's periods, and the rows that are kept out of a fit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from riskcut.data.meaning import dates_of_levels, one_date
from riskcut.data.samples import (
    DATE_LABELS,
    OUT_OF_TIME,
    Grouping,
    OutOfTime,
    RandomSplit,
    Sample,
    Split,
    marked_split,
)
from riskcut.data.target import Outcome, class_name
from riskcut.engine.counting import Totals, column_values, missing_rows
from riskcut.engine.local import Engine
from riskcut.errors import Note, RiskcutError, listing
from riskcut.options.binning import HoldoutOptions
from riskcut.summaries.lookup import Level, level_key


def periods_of(
    engine: Engine, column: str, every: str, date_order: str | None, label: str = "all"
) -> Grouping:
    """Group rows by a column of dates, in any spelling, or else by its values."""
    if engine.schema[column].is_temporal():
        return Grouping(column, every, label)
    values = [value for value in column_values(engine, column, "period") if value is not None]
    days, length = dates_of_levels(column, values, is_period=True, order=date_order)
    return Grouping(column, max(every, length, key=list(DATE_LABELS).index), label, days)


def find_later(
    engine: Engine, periods: Grouping, first: Level, date_order: str | None
) -> OutOfTime:
    """Find the rows from the day, or the numbered period, `first` on."""
    column = str(periods.column)
    is_temporal = engine.schema[column].is_temporal()
    if not is_temporal and not periods.days:
        return _later_numbers(engine, column, first)
    if (day := one_date(first, date_order)) is None:
        raise RiskcutError(
            f"out_of_time cannot be {first!r}: should be a date, such as 2024-10-01."
        )
    later = frozenset(value for value, own in periods.days.items() if own >= day)
    return OutOfTime(column, day if is_temporal else later)


def _later_numbers(engine: Engine, column: str, first: Level) -> OutOfTime:
    values = [value for value in column_values(engine, column, "period") if value is not None]
    if isinstance(start := level_key(first), str) or not engine.schema[column].is_numeric():
        raise RiskcutError(
            f"out_of_time cannot be {first!r}: {column!r} holds {listing(values, 3)}, which are "
            "not dates."
        )
    return OutOfTime(column, frozenset(value for value in values if float(value) >= start))


def undated_notes(engine: Engine, periods: Grouping) -> Iterator[Note]:
    """Point out the rows that have no date by which to hold them out."""
    column = str(periods.column)
    if engine.schema[column].is_temporal():
        undated = int(
            engine.summarise(Sample(), [column], partial(missing_rows, column)).rows.sum()
        )
    else:
        rows = column_values(engine, column, "period")
        strays = rows.keys() - periods.days.keys() if periods.days else {None}
        undated = sum(rows[value] for value in strays)
    if undated:
        yield Note("Period", column, f"has no date in {undated:,} rows, which are not out of time.")


def find_split(engine: Engine, options: HoldoutOptions) -> Split | None:
    """Find the random or marked holdout, if there is one."""
    if not isinstance(options.holdout, str):
        return None if options.holdout is None else RandomSplit(options.holdout, options.seed)
    rows = column_values(engine, options.holdout, "holdout column")
    if blank := sum(n for value, n in rows.items() if value is None or not str(value).strip()):
        raise RiskcutError(
            f"The holdout column {options.holdout!r} is empty in {blank:,} rows. "
            "Mark every row's sample."
        )
    return marked_split(options.holdout, [v for v in rows if v is not None], options.development)


def hold_out(engine: Engine, sample: Sample, whole: Outcome) -> tuple[Outcome, Totals]:
    """Count the development rows, and check that both they and the holdout can serve."""
    totals = engine.summarise(sample, [], Totals.of)
    if not totals.rows.all():
        lacking = int(totals.rows.argmin())
        if whole.fractional:
            absent = f"{('below', 'above')[lacking]} its mean"
        else:
            absent = repr(class_name(sample.classes[lacking]))
        raise RiskcutError(
            f"The holdout leaves no development row whose {whole.target!r} is {absent}."
        )
    later = replace(sample, part=OUT_OF_TIME)
    if sample.later and not engine.summarise(later, [], Totals.of).rows.any():
        raise RiskcutError(
            f"No row with an outcome is as late as out_of_time, by {sample.later.column!r}."
        )
    if not (held_out := whole.rows - int(totals.rows.sum())):
        raise RiskcutError(
            "The holdout has no row with an outcome. To compare rows that have none yet, fit "
            "without them and use monitor."
        )
    rows, mean = (
        tuple(totals.rows.tolist()),
        round(totals.event_rate, 10) if whole.fractional else None,
    )
    return replace(whole, class_rows=rows, held_out=held_out, mean=mean), totals
