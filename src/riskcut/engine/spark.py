"""The engine for Spark: a pass is one query, which returns a summary and never a row."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple, Self

import polars as pl

import riskcut
from riskcut.data.columns import value_bytes
from riskcut.data.conversion import Conversion
from riskcut.data.on_spark import SparkDataset
from riskcut.data.samples import Batch, RandomSplit, Sample
from riskcut.data.spelling import DecimalMarks
from riskcut.data.text import CellKinds, Expected, Known, convert
from riskcut.engine.local import Job, JointJob, Summaries, Summary, merged, needed, same_rows
from riskcut.engine.spark_worker import run
from riskcut.errors import RiskcutError
from riskcut.runtime import batch_rows, progress, reading

SCHEMA = "piece int, origin int, chunk int, content binary"
_CHUNK_BYTES = 2**14


class SummaryPart(NamedTuple):
    """A piece of a summary, such as one column's, which is merged apart from the other pieces."""

    piece: int
    origin: int
    """The task, or the group of tasks, whose rows it sums up."""
    content: Any


def packed(parts: Iterable[SummaryPart]) -> Iterator[Any]:
    """Pickle each part and cut it into chunks, since Arrow limits batches by rows, not bytes."""
    import pyarrow as pa

    for piece, origin, content in parts:
        data = pickle.dumps(content, pickle.HIGHEST_PROTOCOL)
        chunks = [data[at : at + _CHUNK_BYTES] for at in range(0, len(data), _CHUNK_BYTES)]
        yield pa.record_batch(
            {
                "piece": pa.array([piece] * len(chunks), pa.int32()),
                "origin": pa.array([origin] * len(chunks), pa.int32()),
                "chunk": pa.array(range(len(chunks)), pa.int32()),
                "content": pa.array(chunks, pa.binary()),
            }
        )


def unpacked(rows: Iterable[tuple[int, int, int, bytes]]) -> Iterator[SummaryPart]:
    """Rebuild the parts from rows in which each part's chunks follow one another."""
    for (piece, origin), chunks in groupby(rows, key=lambda row: (row[0], row[1])):
        yield SummaryPart(piece, origin, pickle.loads(b"".join(row[3] for row in chunks)))


# Each round of merging makes one summary out of this many.
FAN_IN = 32
_ROUNDS = 2


@dataclass(frozen=True)
class Rows:
    """The number of rows that were read, as a summary that can be merged."""

    count: int

    def merge(self, other: Self) -> Self:
        return type(self)(self.count + other.count)


@dataclass(frozen=True)
class Summarise:
    """A Spark task that summarises its rows. Piece 0 is their number; the rest is the summary.

    A `RiskcutError` is returned as a result. If raised, it would be retried,
    and would arrive as a Java error.
    """

    names: Sequence[str]
    sample: Sample
    job: Job
    batch_rows: int
    conversions: Mapping[str, Conversion]

    def __call__(self, task: int, batches: Iterator[Any]) -> Iterator[Any]:
        if (first := next(batches, None)) is None:
            return iter(())
        try:
            both = merged(map(self._summarise, self._gathered(chain([first], batches))))
            pieces = [both["rows"], *_pieces(both["job"])]
        except RiskcutError as refusal:
            pieces = [refusal]
        return packed(SummaryPart(piece, task, content) for piece, content in enumerate(pieces))

    def _gathered(self, batches: Iterator[Any]) -> Iterator[pl.DataFrame]:
        """Join Spark's batches, which are too short to repay the fixed cost of each column."""
        import pyarrow as pa

        for batch in batches:
            held, rows = [batch], batch.num_rows
            while rows < self.batch_rows and (batch := next(batches, None)) is not None:
                held.append(batch)
                rows += batch.num_rows
            columns = zip(self.names, pa.Table.from_batches(held).columns, strict=True)
            yield pl.DataFrame({name: pl.Series(name, column) for name, column in columns})

    def _summarise(self, frame: pl.DataFrame) -> Summaries:
        batch = Batch.of(convert(frame, self.conversions), self.sample, first_row=None)
        summary = self.job(batch)
        return Summaries(rows=Rows(frame.height), job=summary)


def merge_parts(task: int, batches: Iterator[Any]) -> Iterator[Any]:
    rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
    groups = groupby(unpacked(rows), key=lambda part: (part.piece, part.origin // FAN_IN))
    return packed(SummaryPart(*key, _merged_or_refused(parts)) for key, parts in groups)


def _merged_or_refused(parts: Iterable[SummaryPart]) -> Any:
    try:
        return merged(map(opened, parts))
    except RiskcutError as refusal:
        return refusal


def opened(part: SummaryPart) -> Any:
    if isinstance(part.content, RiskcutError):
        raise part.content
    return part.content


def _pieces(summary: Any) -> list[Any]:
    if isinstance(summary, Summaries):
        return [Summaries([item]) for item in summary.items()]
    return [summary]


def joined(pieces: Sequence[Any]) -> Any:
    if isinstance(pieces[0], Summaries):
        return Summaries(item for piece in pieces for item in piece.items())
    return pieces[0]


class SparkEngine:
    """An engine that summarises rows on Spark's executors, and merges the summaries there."""

    rows_in_memory = None
    columns_at_once = None

    def __init__(self, columns: SparkDataset) -> None:
        self._columns = columns
        self._rows: int | None = None
        read = {name: how.result for name, how in columns.conversions.items()}
        self.schema: Mapping[str, pl.DataType] = columns.schema | read

    def summarise(
        self, sample: Sample, columns: Sequence[str], job: Callable[[Batch], Summary]
    ) -> Summary:
        _refuse_random(sample)
        names = needed(self, sample, columns)
        nothing = pl.DataFrame(schema={name: self.schema[name] for name in names})
        rows = batch_rows(sum(map(value_bytes, nothing)))
        task = Summarise(names, sample, job, rows, self._columns.conversions)
        with progress(reading(names)), _explained():
            # A part at a time, so that the JVM never holds the whole summary.
            found = unpacked(self._query(task).toLocalIterator())
            pieces = [opened(part) for part in sorted(found, key=lambda p: p.piece)]
        self._rows = same_rows(self._rows, pieces[0].count if pieces else 0)
        summary: Summary = joined(pieces[1:]) if pieces else job(Batch.of(nothing, sample))
        return summary

    def _query(self, task: Summarise) -> Any:
        from pyspark.sql import functions

        # Each task sends a whole summary, so fewer and longer tasks send less.
        table = _mapped(self._columns.to_read(task.names).coalesce(FAN_IN**_ROUNDS), task)
        for _ in range(_ROUNDS):
            grouped = table.repartition("piece", functions.expr(f"origin DIV {FAN_IN}"))
            table = _mapped(grouped.sortWithinPartitions("piece", "origin", "chunk"), merge_parts)
        return table


def spark_engine(dataset: SparkDataset, names: Sequence[str], expected: Expected) -> SparkEngine:
    """The engine, after a pass that decides what the text among these columns holds."""
    if text := dataset.unread(dataset.schema, names):
        expected = dataset.with_codes(expected, dataset.schema, text)
        jobs = {name: partial(_cell_kinds, name, expected.get(name, Known())) for name in text}
        found = SparkEngine(dataset).summarise(Sample(), text, JointJob(jobs))
        marks, order = DecimalMarks(dataset.reading.decimal), dataset.reading.date_order
        for name, kinds in found.items():
            dataset.conversions[name] = kinds.conversion(marks, order)
    return SparkEngine(dataset)


def _cell_kinds(name: str, known: Known, batch: Batch) -> CellKinds:
    return CellKinds(name, known).add(batch.column(name))


def _mapped(table: Any, task: Callable[[int, Iterator[Any]], Iterator[Any]]) -> Any:
    version, pickled = riskcut.__version__, pickle.dumps(task, pickle.HIGHEST_PROTOCOL)

    def riskcut_task(batches: Any) -> Any:
        return run(version, pickled, iter(batches))

    return table.mapInArrow(riskcut_task, SCHEMA)


def _refuse_random(sample: Sample) -> None:
    if isinstance(sample.split, RandomSplit):
        raise RiskcutError(
            "A random holdout goes by each row's position, which a Spark DataFrame does not keep. "
            "Mark the rows by a key, as in df.withColumn('held_out', F.expr('pmod(xxhash64(id), "
            f"100) < {sample.split.share * 100:g}')), and give holdout='held_out'."
        )


_NOT_INSTALLED = re.compile(
    r"No module named '(riskcut|polars|numba|numpy|pydantic\w*)'|The driver has riskcut .*"
)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Its class depends on the kind of session.
        if not (cause := _NOT_INSTALLED.search(str(error))):
            raise
        raise RiskcutError(
            f"Spark's executors cannot run riskcut ({cause[0]}). Install riskcut[spark]=="
            f"{riskcut.__version__} for the Python that they use, or send it with --archives."
        ) from error
