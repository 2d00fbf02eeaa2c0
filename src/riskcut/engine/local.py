"""What an engine is, and the two that run on this machine: in memory and in batches."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, Protocol, Self, TypeVar

import polars as pl

from riskcut.data.columns import unnamed, value_bytes
from riskcut.data.datasets import Stream
from riskcut.data.samples import Batch, RandomSplit, Sample
from riskcut.errors import RiskcutError
from riskcut.runtime import (
    BATCH_ROWS,
    batch_rows,
    in_groups,
    in_threads,
    progress,
    read_ahead,
    reading,
)


class Mergeable(Protocol):
    """A summary of some rows that can be combined with the summary of other rows."""

    def merge(self, other: Self) -> Self: ...


Summary = TypeVar("Summary", bound=Mergeable)
Result = TypeVar("Result")
Job = Callable[[Batch], Mergeable]
# Work that takes several passes: it yields a job for each, and is sent that job's summary.
Passes = Generator[Job, Any, Result]


class Engine(Protocol):
    """Runs a job on every batch of a sample's rows, and merges the summaries."""

    @property
    def schema(self) -> Mapping[str, pl.DataType]: ...

    @property
    def rows_in_memory(self) -> int | None:
        """The number of rows, if a pass over one column costs no more than that column."""

    @property
    def columns_at_once(self) -> int | None:
        """The most columns that should share a pass, if there is a limit."""

    def summarise(
        self, sample: Sample, columns: Sequence[str], job: Callable[[Batch], Summary]
    ) -> Summary:
        """Make one pass over these columns. The job sees at least one batch, perhaps empty."""


def merged(parts: Iterable[Summary]) -> Summary:
    return reduce(lambda so_far, part: so_far.merge(part), parts)


def needed(engine: Engine, sample: Sample, columns: Sequence[str]) -> list[str]:
    """List the columns that a pass must read: at least one, so that there are rows to count."""
    return list(dict.fromkeys([*columns, *sample.columns])) or list(engine.schema)[:1]


def same_rows(before: int | None, now: int) -> int:
    """Check that a pass found as many rows as the one before it, and return that number."""
    if before not in (None, now):
        raise RiskcutError(
            f"The data had {before:,} rows, and {now:,} when it was read again. It is changing, "
            "or is sampled anew each time. Save it as a table, and use that."
        )
    return now


class Summaries(dict[Any, Any]):
    """Summaries that were made in the same pass, each under its own key."""

    def merge(self, other: Self) -> Self:
        return type(self)({key: summary.merge(other[key]) for key, summary in self.items()})


# A kernel takes up to this many columns in one call, and of tall ones only so many values.
COLUMNS_AT_A_TIME, _VALUES_AT_A_TIME = 16, 2**20


def columns_at_a_time(rows: int) -> int:
    return min(max(_VALUES_AT_A_TIME // max(rows, 1), 1), COLUMNS_AT_A_TIME)


class ColumnJob(ABC):
    """A job on one column. Several of a kind are done in one compiled call, free of the GIL."""

    @classmethod
    @abstractmethod
    def together(cls, jobs: Sequence[Self], batch: Batch) -> Sequence[Mergeable]: ...

    def __call__(self, batch: Batch) -> Mergeable:
        return self.together([self], batch)[0]


@dataclass(frozen=True)
class JointJob:
    """A job made of several jobs, which run side by side on each batch."""

    jobs: Mapping[Any, Job]

    def __call__(self, batch: Batch) -> Summaries:
        by_kind: dict[type, list[Any]] = {}
        for key, job in self.jobs.items():
            by_kind.setdefault(type(job), []).append(key)
        size = columns_at_a_time(len(batch))
        groups = [
            group
            for kind, keys in by_kind.items()
            for group in in_groups(keys, size if issubclass(kind, ColumnJob) else 1)
        ]

        def run(keys: Sequence[Any]) -> Sequence[Mergeable]:
            jobs: list[Any] = [self.jobs[key] for key in keys]
            first = jobs[0]
            return first.together(jobs, batch) if isinstance(first, ColumnJob) else [first(batch)]

        made = chain.from_iterable(in_threads(run, groups, len(batch)))
        by_key = dict(zip(chain.from_iterable(groups), made, strict=True))
        return Summaries({key: by_key[key] for key in self.jobs})


class LocalEngine(ABC):
    """An engine whose batches pass through this process."""

    schema: Mapping[str, pl.DataType]
    rows_in_memory: int | None = None
    columns_at_once: int | None = None

    @abstractmethod
    def batches(self, sample: Sample, columns: Sequence[str]) -> Generator[Batch, None, None]: ...

    def summarise(
        self, sample: Sample, columns: Sequence[str], job: Callable[[Batch], Summary]
    ) -> Summary:
        with closing(self.batches(sample, columns)) as batches:
            return merged(map(job, batches))


class MemoryEngine(LocalEngine):
    """An engine for a table that is held whole in memory."""

    def __init__(self, frame: pl.DataFrame, batch_rows: int = BATCH_ROWS) -> None:
        self._frame, self._batch_rows = frame, batch_rows
        self._whole: dict[Sample, Batch] = {}
        self.schema, self.rows_in_memory = frame.schema, frame.height

    def batches(self, sample: Sample, columns: Sequence[str]) -> Generator[Batch, None, None]:
        if sample not in self._whole:
            self._whole[sample] = Batch.of(self._frame, sample)
        with progress("Counting rows"):
            yield from self._whole[sample].slices(self._batch_rows)


class StreamingEngine(LocalEngine):
    """An engine that reads the table again, a batch at a time, for each pass."""

    def __init__(self, stream: Stream) -> None:
        self._read, head, self.rows, self.columns_at_once, self._held = stream
        self._bytes = {column.name: value_bytes(column) for column in head}
        self._order: int | None = None
        self.schema = head.schema

    def batches(self, sample: Sample, columns: Sequence[str]) -> Generator[Batch, None, None]:
        names = needed(self, sample, columns)
        frames = self._read(names, batch_rows(sum(self._bytes[name] for name in names)))
        by_position = sample.target if isinstance(sample.split, RandomSplit) else None
        done = order = 0
        with progress(reading(names), self.rows) as advance, closing(read_ahead(frames)) as ahead:
            for frame in ahead:
                yield Batch.of(frame, sample, done)
                done += frame.height
                advance(frame.height)
                if by_position is not None:
                    order = _checksum(frame.get_column(by_position), order)
        self.rows = same_rows(self.rows, done)
        if by_position is not None:
            self._check_order(order)

    def loaded(self, sample: Sample, columns: Sequence[str]) -> Engine:
        """An engine with these columns in memory, if they can be held whole; else this one."""
        names = needed(self, sample, columns)
        with progress(reading(names)):
            frame = self._held(names)
        return self if frame is None else MemoryEngine(frame)

    def _check_order(self, order: int) -> None:
        if self._order not in (None, order):
            raise RiskcutError(
                "A random holdout goes by each row's position, and the rows came in another order "
                "when they were read again. Sort them by a key, or mark the holdout in a column."
            )
        self._order = order


def loaded_if_possible(engine: Engine, sample: Sample, columns: Sequence[str]) -> Engine:
    return engine.loaded(sample, columns) if isinstance(engine, StreamingEngine) else engine


def _checksum(column: pl.Series, so_far: int) -> int:
    return zlib.crc32(unnamed(column).cast(pl.String).hash().to_numpy().tobytes(), so_far)
