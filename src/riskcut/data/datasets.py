"""The one interface to every kind of table: it gives rows in batches, and takes new columns."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from riskcut.data.columns import (
    unnamed,
    value_bytes,
)
from riskcut.data.conversion import Conversion
from riskcut.data.origin import Derivation, Origin
from riskcut.data.recoding import NewColumns, Recoder, Unseen, assemble
from riskcut.data.spelling import DecimalMarks
from riskcut.data.text import (
    UNKNOWN,
    Expected,
    Known,
    convert,
    infer_conversions,
    may_hold_values,
)
from riskcut.errors import RiskcutError, listing, suggestion
from riskcut.options.reading import ReadingOptions
from riskcut.runtime import batch_rows, progress, reading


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


def head_of(rows: pl.DataFrame | Stream) -> pl.DataFrame:
    """A frame that shows the columns' types: the rows themselves, or a stream's first ones."""
    return rows.head if isinstance(rows, Stream) else rows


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
        if not (text := self.unread(head_of(rows).schema, names)):
            return rows
        with progress(reading(text)):
            text = _may_hold_values(rows, text)
            return self._converted(rows, text, expected) if text else rows

    def _converted(
        self, rows: pl.DataFrame | Stream, text: Sequence[str], expected: Expected
    ) -> pl.DataFrame | Stream:
        head = head_of(rows)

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
        """Mark the columns whose whole numbers are levels, since they were stored as text.

        In a categorical column any whole number is a level. In plain text, small ones are, if the
        table has other columns that are stored as numbers.
        """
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
        """The columns of text among these that have not yet been examined for numbers or dates."""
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
    """The columns of text in which a sample has a cell that may be a number or a date."""
    head = head_of(rows)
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
    """The names in either list, each once, in order."""
    return list(dict.fromkeys([*first, *second]))


def origin_of(dataset: Dataset, reading: ReadingOptions) -> Origin:
    name = _from_here(dataset.paths[0]) if len(dataset.paths) == 1 else None
    return Origin(name, reading.model_dump(exclude_unset=True))


def _from_here(path: Path) -> str:
    """A report is passed around, so it names no folder of the machine outside the working one."""
    if not path.is_absolute():
        return path.as_posix()
    here = Path.cwd()
    return path.relative_to(here).as_posix() if path.is_relative_to(here) else path.name
