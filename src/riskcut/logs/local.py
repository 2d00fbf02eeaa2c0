"""Derive variables on this machine, from tables in memory or in files."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from riskcut.data.columns import is_text
from riskcut.data.datasets import Dataset, Stream
from riskcut.data.frames import LazyDataset
from riskcut.data.on_spark import SparkDataset
from riskcut.errors import RiskcutError
from riskcut.logs.applications import Applications
from riskcut.logs.dataset import CollectedDataset, DerivedDataset
from riskcut.logs.events import AS_WRITTEN, LogColumns, LogReader, about
from riskcut.logs.keys import are_whole, key_identities
from riskcut.logs.storage import Computed, InMemory, OnDisk
from riskcut.logs.survey import Survey, Surveyor
from riskcut.logs.times import TimeReader, on_clock
from riskcut.runtime import BATCH_ROWS, table_bytes
from riskcut.summaries.definitions import Definitions, Derived, Log

# The logs may take this share of the memory budget, and their variables as much again.
_MEMORY_SHARE = 0.4


class LocalJoin:
    """One log, with the applications' keys and times, which are held in memory."""

    def __init__(
        self,
        own: Dataset,
        key: str,
        as_of: str,
        events: Dataset,
        columns: LogColumns,
        fitted: Log | None,
    ) -> None:
        frame = _whole(own, list(dict.fromkeys([key, as_of])))
        read_as_of = TimeReader(as_of, own.reading.date_order, fitted.as_of if fitted else None)
        self._keys, self._as_of = frame.get_column(key), read_as_of(frame.get_column(as_of))
        self._reader = LogReader(events, columns, fitted)
        self._applications: Applications | None = None
        self._owned = np.zeros(0, np.int64)
        self._room = events.room * table_bytes() if own.paths else math.inf
        self.times = [read_as_of, *self._reader.times]
        self.booleans = self._reader.booleans

    @property
    def rows(self) -> int:
        return len(self._keys)

    @property
    def whole_keys(self) -> bool:
        """Whether a database can compare the keys as they are, and not as text."""
        alike = is_text(self._keys.dtype) == self._reader.has_text_keys
        return (alike or self._keys.dtype.is_float()) and are_whole(self._keys)

    def _in_order(self, log: Log) -> Applications:
        if self._applications is None:
            self._applications = Applications.of(
                key_identities(self._keys), on_clock(self._as_of, log)
            )
        return self._applications

    def survey(self, log: Log, by: Sequence[str], windows: Sequence[str]) -> Survey:
        surveyor, columns = Surveyor(self._in_order(log), self._keys, log, by), self._reader.columns
        for events in self._reader.batches([columns.key, *columns.times, *by]):
            surveyor.add(events)
        self._owned = surveyor.owned
        return surveyor.finish(windows)

    def compute(self, log: Log, variables: Mapping[str, Derived]) -> Computed:
        """Compute the variables, after a survey with the same clocks."""
        reader, applications = self._reader, self._in_order(log)
        coded = (events.coded(applications, log) for events in reader.batches(reader.columns.every))
        is_wide = 8 * len(variables) * self.rows > self._room
        if self.rows and (reader.is_streamed or is_wide):
            return OnDisk(applications, coded, self._owned, log, variables)
        return InMemory(applications, next(coded), self._owned, log, variables)


def _whole(own: Dataset, names: list[str]) -> pl.DataFrame:
    rows = own.load(names, dict.fromkeys(names, AS_WRITTEN))
    return pl.concat(rows.read(names, BATCH_ROWS // 8)) if isinstance(rows, Stream) else rows


class LocalDeriver:
    """Joins logs to applications that are on this machine."""

    def __init__(self, own: Dataset, n_logs: int) -> None:
        self._room = _MEMORY_SHARE / n_logs
        self._own = CollectedDataset(own) if isinstance(own, LazyDataset) else own
        self._joins: dict[str, LocalJoin] = {}

    def join(
        self,
        name: str,
        key: str,
        as_of: str,
        events: Dataset,
        columns: LogColumns,
        fitted: Log | None,
    ) -> LocalJoin:
        if isinstance(events, SparkDataset):
            raise RiskcutError("It is on Spark, and the applications are not. Put both on Spark.")
        events.room = self._room
        self._joins[name] = LocalJoin(self._own, key, as_of, events, columns, fitted)
        return self._joins[name]

    def derive(self, definitions: Definitions) -> Dataset:
        computed: dict[str, Computed] = {}
        for name, log in definitions.logs.items():
            join, variables = self._joins.pop(name), definitions.of_log(name)
            with about(name):
                computed |= dict.fromkeys(variables, join.compute(log, variables))
        return DerivedDataset(self._own, join.rows, computed, definitions.joins[0])
