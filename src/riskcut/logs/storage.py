"""Compute a log's variables and hold them: in memory, or a part at a time by way of the disk."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl

from riskcut.errors import RiskcutError
from riskcut.logs.applications import Applications
from riskcut.logs.events import OWNER, Coded
from riskcut.logs.windows import compute, in_parts
from riskcut.runtime import in_threads, progress, table_bytes
from riskcut.summaries.arrays import Floats, Ints
from riskcut.summaries.definitions import COUNTS, Derived, Log

# A part's events and results take this share of the memory budget.
_PART_SHARE = 0.5
# Besides its values, an event has an owner, levels and a place in the order.
_WORKING_BYTES = 24


class Computed(Protocol):
    def rows(self, names: Sequence[str], start: int, stop: int) -> list[pl.Series]:
        """These variables, for some rows of the applications' table."""


def _column(name: str, variable: Derived, line: Floats, places: Ints | None = None) -> pl.Series:
    """A variable's line as a column in the same memory, in the order of any `places`."""
    is_count = variable.over is None and variable.measure.statistic in COUNTS
    own = line.view(np.int64) if is_count and not np.isnan(line.sum()) else line
    values = line.astype(own.dtype)
    if places is None:
        own[:] = values
    else:
        values.take(places, mode="clip", out=own)
    column = pl.Series(name, own, nan_to_null=True)
    return column.cast(pl.Int64) if is_count else column


class InMemory:
    """The variables of a log that is held whole."""

    def __init__(
        self,
        applications: Applications,
        events: Coded,
        owned: Ints,
        log: Log,
        variables: Mapping[str, Derived],
    ) -> None:
        lines = compute(applications, events, owned, log, list(variables.values()))
        places = np.empty_like(applications.rows)
        places[applications.rows] = np.arange(len(places))

        def column(named: tuple[str, Floats]) -> pl.Series:
            name, line = named
            return _column(name, variables[name], line, places)

        columns = in_threads(column, zip(variables, lines, strict=True), len(places))
        self._columns = dict(zip(variables, columns, strict=True))

    def rows(self, names: Sequence[str], start: int, stop: int) -> list[pl.Series]:
        return [self._columns[name].slice(start, stop - start) for name in names]


class OnDisk:
    """The variables of a large log. Its events are split by key into parts, which wait on disk."""

    def __init__(
        self,
        applications: Applications,
        batches: Iterable[Coded],
        owned: Ints,
        log: Log,
        variables: Mapping[str, Derived],
    ) -> None:
        self._variables, self._lines = variables, {name: at for at, name in enumerate(variables)}
        self._rows: list[Ints] = []
        event_bytes = _WORKING_BYTES + 8 * len({own.measure.column for own in variables.values()})
        sizes = owned * event_bytes + 8 * len(variables)
        cuts = applications.cuts(sizes, table_bytes() * _PART_SHARE)
        with _disk_errors():
            self._folder = Path(tempfile.mkdtemp(prefix="riskcut-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            types = {}
            for events in batches:
                types = {column: values.dtype for column, values in events.items()}
                self._write_events(events, cuts)
            with progress("Deriving variables", len(applications)) as advance:
                for part, (first, stop) in enumerate(pairwise(cuts.tolist())):
                    events = {
                        column: self._read_events(part, at, types[column])
                        for at, column in enumerate(types)
                    }
                    events[OWNER] -= first
                    self._compute(part, applications.part(first, stop), events, log)
                    advance(stop - first)

    def _write_events(self, events: Coded, cuts: Ints) -> None:
        for part, own in enumerate(in_parts(events, cuts)):
            for at, cells in enumerate(own.values()):
                with (self._folder / f"{part}-{at}").open("ab") as file:
                    file.write(cells.data)

    def _read_events(self, part: int, at: int, dtype: np.dtype[np.generic]) -> Floats:
        values = np.fromfile(path := self._folder / f"{part}-{at}", dtype)
        path.unlink()
        return values

    def _compute(self, part: int, applications: Applications, events: Coded, log: Log) -> None:
        """Write a line for each variable, with the applications in the order of their rows."""
        owned = np.bincount(events[OWNER], minlength=len(applications))
        lines = compute(applications, events, owned, log, list(self._variables.values()))
        order = applications.rows.argsort()
        self._rows.append(applications.rows[order])
        with (self._folder / str(part)).open("wb") as file:
            for line in lines:
                file.write(line.take(order).data)

    def rows(self, names: Sequence[str], start: int, stop: int) -> list[pl.Series]:
        lines = np.empty((len(names), stop - start))
        for part, rows in enumerate(self._rows):
            first, last = rows.searchsorted([start, stop]).tolist()
            places = rows[first:last] - start
            with (self._folder / str(part)).open("rb", buffering=0) as file:
                for name, line in zip(names, lines, strict=True):
                    file.seek(8 * (self._lines[name] * len(rows) + first))
                    line[places] = np.frombuffer(file.read(8 * len(places)))
        return [_column(n, self._variables[n], line) for n, line in zip(names, lines, strict=True)]


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RiskcutError(
            f"It is too large for memory, and cannot be put in {tempfile.gettempdir()}: "
            f"{error.strerror}. Set TMPDIR to a folder with room for it."
        ) from error
