"""Read a log's events, whole or in batches, with their times on the applications' clock."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from riskcut.data.columns import as_floats, distinct, is_text, value_bytes
from riskcut.data.datasets import Dataset, Stream, head_of
from riskcut.data.meaning import why_unusable
from riskcut.data.recoding import Array
from riskcut.data.text import Known
from riskcut.engine.lookups import Binner
from riskcut.errors import RiskcutError
from riskcut.logs.applications import Applications
from riskcut.logs.keys import NOTHING, identities, key_identities
from riskcut.logs.times import TimeReader, on_clock
from riskcut.runtime import batch_rows, progress
from riskcut.summaries.arrays import Codes, Ints
from riskcut.summaries.definitions import DAY, Clock, Log

# Keys, levels and times are read here, so that no leading zero or time zone is lost on the way.
AS_WRITTEN = Known(kind="levels", zoned=True)
# While it is read, a row takes this many times the memory of its cells.
_READING_GROWTH = 3

# An event's numbers, each under its role and its column's name.
Coded = dict[tuple[str, str], Array]
OWNER, TIME = ("owner", ""), ("time", "")


@dataclass(frozen=True)
class LogColumns:
    """The columns of a log that are needed, by their roles."""

    key: str
    time: str
    known_at: str | None
    by: Sequence[str]
    values: Sequence[str]
    distinct: Sequence[str]

    @property
    def times(self) -> list[str]:
        return [self.time, *filter(None, [self.known_at])]

    @property
    def surveyed(self) -> list[str]:
        return list(dict.fromkeys([self.key, *self.times, *self.by]))

    @property
    def every(self) -> list[str]:
        return list(dict.fromkeys([*self.surveyed, *self.values, *self.distinct]))

    def require_in(self, dataset: Dataset) -> None:
        roles = {"key": [self.key], "time": [self.time], "known_at": self.times[1:]}
        roles |= {"by": [*self.by], "values": [*self.values], "distinct": [*self.distinct]}
        for role, names in roles.items():
            dataset.require(names, f"named in {role}")


class Events:
    """One batch of a log. What both passes need is worked out once."""

    def __init__(self, frame: pl.DataFrame, columns: LogColumns, readers: Sequence[TimeReader]):
        self.frame, self.columns = frame, columns
        pairs = zip(columns.times, readers, strict=True)
        self._times = [read(frame.get_column(name)) for name, read in pairs]
        self._owners: dict[tuple[Clock, ...], Codes] = {}
        self._levels: dict[str, tuple[pl.Series, Codes]] = {}

    @cached_property
    def keys(self) -> Ints:
        return key_identities(self.frame.get_column(self.columns.key))

    def written_times(self, log: Log) -> list[Ints]:
        """When each event happened and, if the log says so, when it arrived."""
        return [on_clock(times, log) for times in self._times]

    def _counted_times(self, log: Log) -> list[Ints]:
        """The same, with a date alone at the last moment of its day."""
        pairs = zip(self.written_times(log), log.clocks[1:], strict=True)
        return [t + (DAY - 1) * (t % DAY == 0) if clock.dated else t for t, clock in pairs]

    def owners(self, applications: Applications, log: Log) -> Codes:
        if (clocks := tuple(log.clocks)) not in self._owners:
            known, *late = self._counted_times(log)
            for arrived in late:
                has_both = np.minimum(known, arrived) != NOTHING
                known = np.where(has_both, np.maximum(known, arrived), NOTHING)
            self._owners[clocks] = applications.owners(self.keys, known)
        return self._owners[clocks]

    def levels(self, by: str) -> tuple[pl.Series, Codes]:
        """A column's distinct values, and each event's place among them."""
        if by not in self._levels:
            column = self.frame.get_column(by)
            require_levels(by, column.dtype)
            self._levels[by] = distinct(column)
        return self._levels[by]

    def coded(self, applications: Applications, log: Log) -> Coded:
        coded: Coded = {OWNER: self.owners(applications, log), TIME: self._counted_times(log)[0]}
        for name, lookup in log.by.items():
            levels, places = self.levels(name)
            coded["by", name] = (
                Binner(name, lookup)(levels).astype(np.uint8).take(places, mode="clip")
            )
        for name in self.columns.values:
            coded["value", name] = as_floats(self.frame.get_column(name))
        for name in self.columns.distinct:
            coded["distinct", name] = identities(self.frame.get_column(name))
        return coded


def require_levels(name: str, dtype: pl.DataType) -> None:
    if why_unusable(dtype):
        raise RiskcutError(f"Column {name!r} holds {dtype}, but by needs text or numbers.")


def require_values(name: str, dtype: pl.DataType) -> None:
    if not (dtype.is_numeric() or dtype in (pl.Boolean, pl.Null)):
        advice = (
            "Name it in by or in distinct." if is_text(dtype) else "Give numbers, such as days."
        )
        raise RiskcutError(f"Column {name!r} holds {dtype}, but values needs numbers. {advice}")


class LogReader:
    """A log's events: one batch that is kept if they fit in memory, or else read for each pass."""

    def __init__(self, dataset: Dataset, columns: LogColumns, fitted: Log | None) -> None:
        columns.require_in(dataset)
        self.columns = columns
        expected = {name: AS_WRITTEN for name in columns.every if name not in columns.values}
        rows = dataset.read_text(dataset.load(columns.every, expected), columns.values, {})
        dataset.require_readable(columns.values)
        head = head_of(rows)
        for name in columns.values:
            if isinstance(rows, Stream) or head.get_column(name).count():
                require_values(name, head.schema[name])
        self.has_text_keys = is_text(head.schema[columns.key])
        self.booleans = tuple(name for name in columns.values if head.schema[name] == pl.Boolean)
        before = {clock.column: clock for clock in fitted.clocks[1:]} if fitted else {}
        order = dataset.reading.date_order
        self.times = [TimeReader(name, order, before.get(name)) for name in columns.times]
        self._rows = rows if isinstance(rows, Stream) else Events(rows, columns, self.times)
        # Read until the first times have shown how each column is written.
        for _ in self.batches(columns.times):
            if all(reader.has_values for reader in self.times):
                break

    @property
    def is_streamed(self) -> bool:
        return isinstance(self._rows, Stream)

    def batches(self, names: Sequence[str]) -> Iterator[Events]:
        if not isinstance(stream := self._rows, Stream):
            yield stream
            return
        names = list(dict.fromkeys(names))
        size = batch_rows(_READING_GROWTH * sum(value_bytes(stream.head[name]) for name in names))
        with progress("Reading events", stream.rows) as advance:
            for frame in stream.read(names, size):
                yield Events(frame, self.columns, self.times)
                advance(frame.height)


@contextmanager
def about(log: str) -> Iterator[None]:
    """Name the log in every error."""
    try:
        yield
    except RiskcutError as error:
        raise RiskcutError(f"Cannot use the log {log!r}. {error}") from None
