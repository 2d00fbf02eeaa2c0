"""The applications in order of key and time, and which of them each event belongs to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from riskcut.data.columns import read_only
from riskcut.logs.kernels import fill_key_table, find_groups, find_owners
from riskcut.logs.keys import NOTHING
from riskcut.logs.times import in_calendar
from riskcut.options.logs import ALL_HISTORY
from riskcut.runtime import in_threads
from riskcut.summaries.arrays import Codes, Flags, Ints
from riskcut.summaries.definitions import Log, length_of, months_of

_EVENTS_FOR_A_THREAD = 2**18
_BEFORE_ALL = -(2**62)


@dataclass(frozen=True, eq=False)
class Applications:
    """The applications, sorted by key and then by time. An event's owner is a place among them."""

    rows: Ints
    """Each one's row in the user's table."""
    keys: Ints
    as_of: Ints
    has_time: Flags
    starts: Ints
    """The first application of each key, and then the number of applications."""

    @classmethod
    def of(cls, keys: Ints, as_of: Ints) -> Self:
        has_time = as_of != NOTHING
        # With no time, an application knows no event, just as with no key.
        keys, as_of = np.where(has_time, keys, NOTHING), np.where(has_time, as_of, 0)
        both = pl.DataFrame([pl.Series("key", keys), pl.Series("as_of", as_of)])
        rows = both.select(pl.arg_sort_by("key", "as_of")).to_series().to_numpy().astype(np.int64)
        keys = keys[rows]
        is_first = np.append(True, keys[1:] != keys[:-1])[: len(keys)] | (keys == NOTHING)
        starts = np.append(np.flatnonzero(is_first), len(keys))
        return cls(rows, keys, as_of[rows], has_time[rows], starts)

    def __len__(self) -> int:
        return len(self.rows)

    def part(self, first: int, stop: int) -> Self:
        """A slice of the applications, which must begin and end where a key does."""
        own = slice(first, stop)
        low, high = self.starts.searchsorted([first, stop])
        starts = self.starts[low : high + 1] - first
        return type(self)(
            self.rows[own], self.keys[own], self.as_of[own], self.has_time[own], starts
        )

    def cuts(self, sizes: Ints, room: float) -> Ints:
        """Where to cut between keys, so that a part's sizes fit the room, or it has one key."""
        so_far, ends = np.append(0, sizes.cumsum())[self.starts], [0]
        while ends[-1] < len(so_far) - 1:
            fitting = int(so_far.searchsorted(so_far[ends[-1]] + int(room), "right")) - 1
            ends.append(max(fitting, ends[-1] + 1))
        return self.starts[ends]

    @cached_property
    def _table(self) -> tuple[Codes, Ints]:
        """A hash table of the distinct keys, and those keys."""
        keys = self.keys[self.starts[:-1]]
        table = np.full(2 ** (3 * len(self.starts)).bit_length(), -1, np.int32)
        fill_key_table(keys, table)
        return table, keys

    def owners(self, keys: Ints, known: Ints) -> Codes:
        """For each event, the first application that knows it, or why there is none."""
        owners, table = np.empty(len(keys), np.int32), self._table

        def find(start: int) -> None:
            own = slice(start, start + _EVENTS_FOR_A_THREAD)
            find_groups(read_only(keys[own]), *table, owners[own])
            find_owners(read_only(known[own]), self.starts, self.as_of, owners[own])

        in_threads(find, range(0, len(keys), _EVENTS_FOR_A_THREAD), len(keys))
        return owners

    def edges(self, window: str, log: Log) -> Ints:
        """The first moment of each application's window."""
        if window == ALL_HISTORY:
            return np.full(len(self), _BEFORE_ALL)
        if not (months := months_of(window)):
            return self.as_of - length_of(window)
        local = in_calendar(self.as_of, log)
        earlier = pl.Series(local).cast(pl.Datetime("us")).dt.offset_by(f"-{months}mo")
        return np.asarray(self.as_of - local + earlier.cast(pl.Int64).to_numpy())
