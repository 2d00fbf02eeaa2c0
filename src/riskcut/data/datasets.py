"""The user's table, of whatever kind: it gives rows in batches, and takes new columns back."""

import json
import os
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcut.data.columns import (
    by_name,
    from_matrix,
    from_pandas,
    unnamed,
    value_bytes,
    zoned_from_pandas,
)
from riskcut.data.files.held import HeldColumns
from riskcut.data.files.source import Source, open_source
from riskcut.data.spelling import Conversion, DecimalMarks
from riskcut.data.text import (
    UNKNOWN,
    Expected,
    Known,
    convert,
    infer_conversions,
    may_hold_values,
)
from riskcut.errors import Note, RiskcutError, listing, suggestion, warn
from riskcut.options.reading import ReadingOptions
from riskcut.runtime import batch_rows, in_threads, progress, reading, require_threads, table_bytes
from riskcut.summaries.definitions import Definitions

Array = NDArray[Any]


# The rows of each column whose value is unseen, and those whose number is far out of range.
Unseen = Counter[tuple[str, Literal["unseen", "far"]]]

_FATES = {
    "unseen": "Levels or missing values unseen in fitting were given WOE 0, or a card's points "
    "for Unseen.",
    "far": "Numbers far outside the range of development were put in the outer bins. They may be "
    "new codes, or in another unit.",
}


# Numbers stay NumPy arrays, which pandas and Polars can both take over without a copy.
NewColumns = dict[str, pl.Series | Array]


class Recoder(Protocol):
    """Makes new columns, such as WOE or scores, from a batch of rows."""

    @property
    def inputs(self) -> Sequence[str]: ...

    @property
    def expected(self) -> Expected:
        """What the inputs were in fitting, so that a file is read in the same way."""

    def __call__(self, frame: pl.DataFrame, unseen: Unseen) -> NewColumns:
        """Return the new columns, and count values never seen in fitting into `unseen`."""


def warn_of_unseen(unseen: Unseen, so_far: bool = False) -> None:
    for kind, fate in _FATES.items() if unseen else ():
        found = sorted((name, rows) for (name, of), rows in unseen.items() if rows and of == kind)
        if counts := [f"{name!r} {rows:,}" for name, rows in found]:
            warn(f"{fate} Rows{' so far' * so_far}, by column: {', '.join(counts)}.")


class Stream(NamedTuple):
    """A table that is too large to hold, or that may be."""

    read: Callable[[Sequence[str], int], Iterator[pl.DataFrame]]
    """Takes column names and a number of rows, and yields at least one batch of them."""
    head: pl.DataFrame
    """The first few rows, or none, which show the types and sizes. Numbers may be left out."""
    rows: int | None = None
    columns_at_once: int = 1024
    """The most columns in one pass. Their summaries' size limits it, unless a format sets less."""
    whole: Callable[[Sequence[str]], pl.DataFrame | None] = lambda _: None
    """Gives some columns with all their rows, if those can be held."""

    def converted(self, conversions: Mapping[str, Conversion]) -> "Stream":
        def read(columns: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
            return (convert(batch, conversions) for batch in self.read(columns, rows))

        def whole(columns: Sequence[str]) -> pl.DataFrame | None:
            return None if (frame := self.whole(columns)) is None else convert(frame, conversions)

        return self._replace(read=read, whole=whole, head=convert(self.head, conversions))


class Derivation(NamedTuple):
    """The variables that were added to a table from logs, what was found, and the logs' files."""

    definitions: Definitions | None = None
    notes: tuple[Note, ...] = ()
    paths: tuple[Path, ...] = ()


_NO_OPTIONS = ReadingOptions.model_construct()
_HEAD_ROWS = 200


class Dataset(ABC):
    """The user's table, behind one interface for every library and file format."""

    paths: Sequence[Path] = ()
    rows: int | None = None
    """The number of rows, if a file states it."""
    derivation = Derivation()
    room = 1.0
    """The share of the memory budget that a file may take, to be read whole."""

    def __init__(self, names: Sequence[str], labels: Mapping[str, str] | None = None) -> None:
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise RiskcutError(f"More than one column is named {listing(twice)}. Rename them.")
        self.names = list(names)
        self.labels = dict(labels or {})
        self.reading = _NO_OPTIONS
        self.conversions: dict[str, Conversion] = {}
        """How each column of text that has been loaded was read."""

    @property
    def notes(self) -> Sequence[str]:
        """What was skipped or guessed in reading a file."""
        return ()

    @property
    def inputs(self) -> list[Path]:
        """The table's files and those of its logs, which no output may replace."""
        return [*self.paths, *self.derivation.paths]

    def require(self, names: Collection[str], role: str) -> None:
        known = set(self.names)
        if absent := [name for name in names if name not in known]:
            hint = suggestion(absent[0], self.names)
            raise RiskcutError(f"There is no column {listing(absent)} ({role}). {hint}")

    def matching(self, names: Collection[str], role: str) -> list[str]:
        """The columns that these names and patterns stand for, which must exist."""
        self.require(found := matching(names, self.names), role)
        return found

    @property
    def problems(self) -> Mapping[str, str]:
        """Why each loaded column that looks like numbers or dates has been left as text."""
        return {name: how.problem for name, how in self.conversions.items() if how.problem}

    def require_readable(self, names: Collection[str]) -> None:
        for name, problem in self.problems.items():
            if name in names:
                raise RiskcutError(f"Column {name!r} {problem}.")

    @abstractmethod
    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        """Return these columns as a Polars frame."""

    def load(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame | Stream:
        """Return these columns for a fit: whole if they fit in memory, or else as a stream."""
        return self.frame(columns, expected)

    def read_text(
        self, rows: pl.DataFrame | Stream, names: Iterable[str], expected: Expected
    ) -> pl.DataFrame | Stream:
        """Turn the text among these loaded columns into the numbers or dates that a CSV gives."""
        head = rows.head if isinstance(rows, Stream) else rows
        text = self.unread(head.schema, names)
        with progress(reading(text)):
            text = _may_hold_values(rows, text)
            return self._converted(rows, text, expected) if text else rows

    def _converted(
        self, rows: pl.DataFrame | Stream, text: Sequence[str], expected: Expected
    ) -> pl.DataFrame | Stream:
        head = rows.head if isinstance(rows, Stream) else rows

        def pieces(some: Sequence[str]) -> Iterator[pl.DataFrame]:
            size = batch_rows(sum(value_bytes(head.get_column(name)) for name in some))
            for piece in rows.read(some, size) if isinstance(rows, Stream) else [rows]:
                yield pl.DataFrame({name: piece.get_column(name).cast(pl.String) for name in some})

        first = next(pieces(text)).head(_HEAD_ROWS)
        marks = DecimalMarks.of(pl.concat(map(unnamed, first)), self.reading, point_is_usual=True)
        # The other columns may be read by a plain cast, which is far quicker.
        coded = [c.name for c in first if head.schema[c.name] != pl.String or _are_short_numbers(c)]
        known = self.with_codes(expected, head.schema, coded)
        own, ready = infer_conversions(pieces, text, marks, self.reading.date_order, known)
        self.conversions.update(own)
        return rows.converted(own) if isinstance(rows, Stream) else convert(rows, own, ready)

    def with_codes(
        self, expected: Expected, schema: Mapping[str, pl.DataType], names: Sequence[str]
    ) -> Expected:
        """Whole numbers are levels where the user made them categorical, or text among numbers."""
        # Any one column of numbers may be just the target.
        is_typed = bool(names) and sum(dtype.is_numeric() for dtype in self._types()) > 1
        known = dict(expected)
        for name in names:
            if schema[name] != pl.String:
                known[name] = known.get(name, Known())._replace(codes="whole")
            elif is_typed:
                known[name] = known.get(name, Known())._replace(codes="small")
        return known

    def _types(self) -> Iterable[pl.DataType]:
        return next(self._batches(self.names, UNKNOWN, ())).dtypes

    def unread(self, schema: Mapping[str, pl.DataType], names: Iterable[str]) -> list[str]:
        """Those of these columns that are text, of which it is not yet decided what it holds."""
        text = (n for n in names if isinstance(schema[n], pl.String | pl.Categorical))
        return [name for name in text if name not in self._decided]

    @property
    def _decided(self) -> Collection[str]:
        return ()

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> Any:
        """Return the passed columns, replaced or followed by new ones, as the input's own kind."""
        frame = self.frame(union(passed, recoder.inputs), recoder.expected)
        return assemble(frame, passed, recoder(frame, unseen))

    def recode_batches(
        self, recoder: Recoder, passed: Sequence[str], unseen: Unseen, verbatim: Collection[str]
    ) -> Iterator[pl.DataFrame]:
        """Yield the rows of `recode` in Polars batches, for writing to a file."""
        for frame in self._batches(union(passed, recoder.inputs), recoder.expected, verbatim):
            yield assemble(frame, passed, recoder(frame, unseen))

    def batches_beside(
        self, recoder: Recoder, unseen: Unseen
    ) -> Iterator[tuple[pl.DataFrame, NewColumns]]:
        """Yield each batch exactly as it came, with the new columns for the same rows."""
        for frame in self._batches(self.names, UNKNOWN, ()):
            yield frame, recoder(frame, unseen)

    def _batches(
        self, columns: Sequence[str], expected: Expected, verbatim: Collection[str]
    ) -> Iterator[pl.DataFrame]:
        yield self.frame(columns, expected)


def _may_hold_values(rows: pl.DataFrame | Stream, text: Sequence[str]) -> list[str]:
    """Those of these columns of text in which a quick look finds anything but words."""
    head = rows.head if isinstance(rows, Stream) else rows
    words = [name for name in text if not may_hold_values(head.get_column(name))]
    if words and isinstance(rows, Stream):
        size = batch_rows(sum(value_bytes(head.get_column(name)) for name in words))
        for piece in rows.read(words, size):
            words = [name for name in words if not may_hold_values(piece.get_column(name))]
    only_words = set(words)
    return [name for name in text if name not in only_words]


def _are_short_numbers(cells: pl.Series) -> bool:
    return all(cell is None or (len(cell) <= 2 and cell.isdigit()) for cell in cells.to_list())


def matching(names: Iterable[str], columns: Sequence[str]) -> list[str]:
    """Expand each name in which * or ? is a pattern. A column's own name never is one."""
    known, found = set(columns), []
    for name in names:
        if name in known or {"*", "?"}.isdisjoint(name):
            found.append(name)
        else:
            pattern = name.replace("[", "[[]")
            found += [column for column in columns if fnmatchcase(column, pattern)] or [name]
    return list(dict.fromkeys(found))


def union(first: Sequence[str], second: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))


def assemble(frame: pl.DataFrame, passed: Sequence[str], new: NewColumns) -> pl.DataFrame:
    columns = {name: frame.get_column(name) for name in passed}
    return pl.DataFrame(columns | new)


# Polars frames have no metadata, so `read` leaves the file's labels in this attribute. A pandas
# frame has them in its attrs, as JSON, since those are copied for every column that is taken.
LABELS = "_riskcut_labels"


class PolarsDataset(Dataset):
    """A Polars DataFrame."""

    def __init__(self, data: pl.DataFrame) -> None:
        super().__init__(data.columns, getattr(data, LABELS, None))
        self._data = data

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        # Not `select`, which would take a name such as `^a$` or `*` for a pattern.
        return pl.DataFrame({name: self._data.get_column(name) for name in columns})


class MatrixDataset(PolarsDataset):
    """A two-dimensional NumPy array."""

    def __init__(self, data: Any) -> None:
        super().__init__(from_matrix(data))

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> Any:
        return super().recode(recoder, passed, unseen).to_numpy(writable=True)


class PandasDataset(Dataset):
    """A pandas DataFrame, whose index and column names are kept in the output."""

    def __init__(self, data: Any) -> None:
        labels = json.loads(data.attrs.get(LABELS, "{}"))
        super().__init__([str(name) for name in data.columns], labels)
        self._data = data
        self._own_name = dict(zip(self.names, data.columns, strict=True))

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        own = {name: self._data[self._own_name[name]] for name in columns}
        # NumPy's columns are taken over as they are, which is not worth a thread.
        copied = any(not isinstance(column.dtype, np.dtype) for column in own.values())
        zoned = {name: zoned_from_pandas for name, known in expected.items() if known.zoned}
        made = in_threads(
            lambda name: zoned.get(name, from_pandas)(name, own[name]),
            own,
            len(self._data) * copied,
        )
        return pl.DataFrame(dict(zip(own, made, strict=True)))

    def _types(self) -> Iterable[pl.DataType]:
        return (pl.Float64() if dtype.kind in "iuf" else pl.String() for dtype in self._data.dtypes)

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> Any:
        new = recoder(self.frame(recoder.inputs), unseen)
        columns = {n: None if n in new else self._data[self._own_name[n]].copy() for n in passed}
        for name, values in new.items():
            is_array = isinstance(values, np.ndarray)
            columns[name] = values if is_array else pl.Series(values).to_numpy(writable=True)
        named = {self._own_name.get(name, name): values for name, values in columns.items()}
        return sys.modules["pandas"].DataFrame(named, index=self._data.index, copy=False)


class ArrowDataset(Dataset):
    """An Arrow table or record batch."""

    def __init__(self, data: Any) -> None:
        super().__init__(data.column_names)
        self._data = data

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        return pl.DataFrame({name: pl.Series(name, self._data[name]) for name in columns})

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> Any:
        new = recoder(self.frame(recoder.inputs), unseen)
        columns = {name: self._data[name] for name in passed}
        return type(self._data).from_pydict(
            columns | {n: pl.Series(c).to_arrow() for n, c in new.items()}
        )


class LazyDataset(Dataset):
    """A Polars LazyFrame, which is run again for each pass."""

    def __init__(self, data: pl.LazyFrame) -> None:
        self._schema = data.collect_schema()
        super().__init__(self._schema.names())
        self._data = data

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        return self._select(columns).collect()

    def _types(self) -> Iterable[pl.DataType]:
        return self._schema.values()

    def load(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame | Stream:
        return Stream(self._read, self._nothing(columns))

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> pl.LazyFrame:
        """Recode lazily, warning of each column's unseen values when they are first met."""
        warned: set[tuple[str, str]] = set()

        def recoded(frame: pl.DataFrame) -> pl.DataFrame:
            found = Unseen()
            new = recoder(frame, found)
            news = Unseen({key: rows for key, rows in (+found).items() if key not in warned})
            warned.update(news)
            warn_of_unseen(news, so_far=True)
            return assemble(frame, passed, new)

        columns = union(passed, recoder.inputs)
        return self._select(columns).map_batches(
            recoded,
            schema=recoded(self._nothing(columns)).schema,
            streamable=True,
            slice_pushdown=True,
            predicate_pushdown=False,
            projection_pushdown=False,
        )

    def _batches(
        self, columns: Sequence[str], expected: Expected, verbatim: Collection[str]
    ) -> Iterator[pl.DataFrame]:
        return self._read(columns, batch_rows(sum(map(value_bytes, self._nothing(columns)))))

    def _read(self, columns: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        frames = iter(self._select(columns).collect_batches(chunk_size=rows, lazy=True))
        yield next(frames, self._nothing(columns))
        yield from frames

    def _select(self, columns: Sequence[str]) -> pl.LazyFrame:
        return by_name(self._data, self.names, columns)

    def _nothing(self, columns: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame(schema={name: self._schema[name] for name in columns})


# A cell on its way from file to file is held as it was read, and as it is to be written.
_WRITTEN_CELL_BYTES = 16
# A number that is read from text first takes this many times its own memory.
_TEXT_GROWTH = 4


class FileDataset(Dataset):
    """A table on disk, which is read whole if it fits in memory, and otherwise in batches."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.names, source.labels)
        self.paths, self.rows = source.paths, source.rows
        self._source, self.conversions = source, source.conversions

    @property
    def notes(self) -> Sequence[str]:
        return self._source.notes

    @property
    def _decided(self) -> Collection[str]:
        return self._source.untyped

    @property
    def _is_small(self) -> bool:
        return self._source.unpacked_bytes <= self.room * table_bytes()

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        with progress(reading(columns)):
            return self._source.read(columns, expected=expected)

    def _types(self) -> Iterable[pl.DataType]:
        return self._source.types()

    def load(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame | Stream:
        if self._is_small:
            return self.frame(columns, expected)
        source = self._source

        def read(names: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
            rows = rows if source.is_typed else max(rows // _TEXT_GROWTH, 1)
            return source.batches(names, expected=expected, rows=rows)

        with progress("Finding the columns' types"):
            head = source.head(columns, expected=expected)
        row_bytes = sum(map(value_bytes, head))
        if source.rows is not None and source.rows * row_bytes <= self.room * table_bytes():
            # These columns fit as values, though the whole file would not as text.
            with progress(reading(columns)):
                return pl.concat(read(columns, batch_rows(row_bytes)), rechunk=False)
        if source.is_columnar and source.rows and self.room == 1:  # which may take it all
            held = HeldColumns(source, head, source.rows)
            return Stream(held.read, head, source.rows, held.columns_at_once, held.whole)
        return Stream(read, head, source.rows)

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> pl.DataFrame:
        """Recode a large file in batches, so that only the result is held whole."""
        if self._is_small:
            recoded: pl.DataFrame = super().recode(recoder, passed, unseen)
            return recoded
        with progress(reading(recoder.inputs)):
            return pl.concat(self.recode_batches(recoder, passed, unseen, ()), rechunk=False)

    def batches_beside(
        self, recoder: Recoder, unseen: Unseen
    ) -> Iterator[tuple[pl.DataFrame, NewColumns]]:
        if self._source.is_typed:
            yield from super().batches_beside(recoder, unseen)
            return
        # The columns that are both used and passed on are read twice: as written, and as values.
        written = self._batches(self.names, UNKNOWN, self.names)
        values = self._batches(recoder.inputs, recoder.expected, ())
        for old, frame in zip(written, values, strict=True):
            yield old, recoder(frame, unseen)

    def _batches(
        self, columns: Sequence[str], expected: Expected, verbatim: Collection[str]
    ) -> Iterator[pl.DataFrame]:
        """Read batches of the same height whatever the columns, so two readings keep in step."""
        source = self._source
        row_bytes = _WRITTEN_CELL_BYTES * len(self.names) * (1 if source.is_typed else _TEXT_GROWTH)
        if source.is_columnar and source.rows:  # its text may be long
            row_bytes = max(row_bytes, source.unpacked_bytes // source.rows)
        rows = batch_rows(row_bytes)
        return source.batches(columns, expected=expected, verbatim=verbatim, rows=rows)


# Polars's type for each of Spark's, and the type that Spark is first to cast it to. Decimals are
# rounded as the scoring expressions round them, and a timestamp goes by the session's local time.
_TYPES: dict[str, tuple[pl.DataType, str | None]] = {
    "boolean": (pl.Boolean(), None),
    "byte": (pl.Int8(), None),
    "short": (pl.Int16(), None),
    "integer": (pl.Int32(), None),
    "long": (pl.Int64(), None),
    "float": (pl.Float32(), None),
    "double": (pl.Float64(), None),
    "decimal": (pl.Float64(), "DOUBLE"),
    "string": (pl.String(), "STRING"),
    "char": (pl.String(), "STRING"),
    "varchar": (pl.String(), "STRING"),
    "void": (pl.Int8(), "TINYINT"),
    "date": (pl.Date(), None),
    "timestamp": (pl.Datetime("us"), "TIMESTAMP_NTZ"),
    "timestamp_ntz": (pl.Datetime("us"), None),
}


class SparkDataset(Dataset):
    """A Spark DataFrame, whose rows stay on the executors."""

    def __init__(self, data: Any) -> None:
        fields = data.schema.fields
        comments = {f.name: str(f.metadata["comment"]) for f in fields if "comment" in f.metadata}
        super().__init__([f.name for f in fields], comments)
        self.sql = {name: f"c{place}" for place, name in enumerate(self.names)}
        """Each column's name in expressions, which no dot, backtick or letter case can confuse."""
        self.schema: dict[str, pl.DataType] = {}
        self._to_read: dict[str, str] = {}
        for column in fields:
            self.schema[column.name], self._to_read[column.name] = self._as_read(column)
        self._data = data

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        raise RiskcutError(
            "This would bring a Spark DataFrame's rows to the driver. To save a result, leave out "
            "out= and use its own .write; to use a small table here, convert it with .toArrow()."
        )

    def _types(self) -> Iterable[pl.DataType]:
        return self.schema.values()

    @property
    def table(self) -> Any:
        return self._data

    def select(self, expressions: Sequence[str]) -> Any:
        return self._data.toDF(*self.sql.values()).selectExpr(*expressions)

    def to_read(self, names: Sequence[str]) -> Any:
        """Select these columns, cast to the types in `schema`."""
        return self.select([f"{self._to_read[name]} AS {self.sql[name]}" for name in names])

    def _as_read(self, field: Any) -> tuple[pl.DataType, str]:
        kind, column = field.dataType.typeName(), self.sql[field.name]
        if kind not in _TYPES:  # such as an array, which no method can use
            return pl.Binary(), f"CAST(CAST({column} AS STRING) AS BINARY)"
        dtype, cast = _TYPES[kind]
        return dtype, f"CAST({column} AS {cast})" if cast else column


def open_dataset(data: Any, reading: ReadingOptions, expected: Expected = UNKNOWN) -> Dataset:
    """Give any kind of table the one interface. `expected` is what an earlier fit knew of it."""
    if isinstance(data, Dataset):
        return data
    require_threads()
    words = {name: known.words for name, known in expected.items() if known.words}
    is_path = isinstance(data, str | os.PathLike)
    dataset = FileDataset(open_source(data, reading, words)) if is_path else _of_table(data)
    dataset.reading = reading
    return dataset


def _of_table(data: Any) -> Dataset:
    if isinstance(data, pl.DataFrame):
        return PolarsDataset(data)
    if isinstance(data, pl.LazyFrame):
        return LazyDataset(data)
    if _is_a(data, "pandas", "DataFrame"):
        return PandasDataset(data)
    if _is_a(data, "pyarrow", "Table") or _is_a(data, "pyarrow", "RecordBatch"):
        return ArrowDataset(data)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return MatrixDataset(data)
    if _is_a(data, "pyspark.sql", "DataFrame"):
        return SparkDataset(data)
    raise RiskcutError(
        f"The data is a {type(data).__name__}. "
        "Give a path, or a pandas, Polars, Arrow or Spark table."
    )


def _is_a(data: Any, library: str, kind: str) -> bool:
    """Test the data's class without importing its library, which its owner must have imported."""
    return library in sys.modules and isinstance(data, getattr(sys.modules[library], kind))


@dataclass(frozen=True)
class Origin:
    """Where a result's rows came from, so that its report can say how to fit it again."""

    file: str | None = None
    """The file's path from the working folder, or else just its name. None for a table in memory,
    or for several files."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options of reading that were given."""
    continued: bool = False
    """Whether an earlier fit's bins or screening were used as they were."""
    loaded: bool = field(default=False, compare=False)
    """Whether the result came from a saved file, and so is saved again with all that it has."""


def origin_of(dataset: Dataset, reading: ReadingOptions) -> Origin:
    name = _from_here(dataset.paths[0]) if len(dataset.paths) == 1 else None
    return Origin(name, reading.model_dump(exclude_unset=True))


def _from_here(path: Path) -> str:
    """A report is passed around, so it names no folder of the machine outside the working one."""
    if not path.is_absolute():
        return path.as_posix()
    here = Path.cwd()
    return path.relative_to(here).as_posix() if path.is_relative_to(here) else path.name
