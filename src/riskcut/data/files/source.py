"""Open a path as a table that can be read whole or in batches, as often as needed."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from riskcut.data.columns import columns_of
from riskcut.data.conversion import Conversion
from riskcut.data.files.columnar import SAMPLE_ROWS, Columnar
from riskcut.data.files.delimited import text_cells
from riskcut.data.files.excel import sheet_cells
from riskcut.data.files.formats import find_files, is_workbook, open_table
from riskcut.data.files.table import (
    BATCH_CELLS,
    MAX_ROW_BYTES,
    NO_WORDS,
    PathLike,
    Words,
    check_columns,
)
from riskcut.data.text import (
    UNKNOWN,
    Expected,
    Known,
    convert,
    infer_conversions,
    require_as_fitted,
)
from riskcut.errors import RiskcutError, suggestion, warn
from riskcut.options.reading import ReadingOptions
from riskcut.runtime import require_threads

_USUAL_BATCH_ROWS = 100_000


class Source:
    """A table in one or more files. A column's type is decided once, from all its cells.

    Where the format has no types, `expected` columns are read as an earlier fit knew them, and
    those in `verbatim` come exactly as written.
    """

    def __init__(self, path: Path, options: ReadingOptions, words: Words) -> None:
        require_threads()
        self._path, self._options = path, options
        with _explained(path):
            self._files = find_files(path)
            self._stamps = self._stamp()
            self._table = open_table(path, self._files, options, words)
            check_columns(len(self._table.names))
        self.conversions: dict[str, Conversion] = {}
        self.paths = (path, *self._files) if path.is_dir() else tuple(self._files)
        self.names = self._table.names
        self.labels = dict(self._table.labels)
        self.unpacked_bytes = self._table.unpacked_bytes
        self.is_typed = not self._table.untyped
        self.is_columnar = isinstance(self._table, Columnar)
        self.rows = self._table.rows if isinstance(self._table, Columnar) else None
        """The number of rows; None until the file states it or a pass has counted them."""
        self.notes: list[str] = []
        """What was guessed or skipped. The first whole pass may add to them."""
        self._announce_notes()

    def _announce_notes(self) -> None:
        for note in self._table.notes[len(self.notes) :]:
            self.notes.append(note)
            warn(f"{self._path.name}: {note}")

    def announce_problems(self) -> None:
        """Refuse any ambiguity that an option would settle, and warn of the other problems.

        This is for a caller that is about to use every column.
        """
        unclear = {name: how for name, how in self.conversions.items() if how.problem}
        for name, how in unclear.items():
            if how.ambiguous:
                raise RiskcutError(f"Cannot read {self._path}. Column {name!r} {how.problem}.")
        for name, how in unclear.items():
            warn(f"Column {name!r} {how.problem}.")

    @property
    def untyped(self) -> Collection[str]:
        """The columns that the file holds only as text, and whose types are decided here."""
        return self._table.untyped

    def read(
        self,
        columns: Sequence[str] | None = None,
        *,
        expected: Expected = UNKNOWN,
        verbatim: Collection[str] = (),
    ) -> pl.DataFrame:
        columns = self._known(columns)
        if not columns:
            return pl.DataFrame()
        with _explained(self._path):
            self._check_unchanged()
            cells = self._table.whole(columns)
            self._announce_notes()
            ready = self._infer(columns, expected, verbatim, cells)
        return self._values(cells, expected, set(verbatim), ready)

    def batches(
        self,
        columns: Sequence[str] | None = None,
        *,
        expected: Expected = UNKNOWN,
        verbatim: Collection[str] = (),
        rows: int | None = None,
    ) -> Iterator[pl.DataFrame]:
        """Yield what `read` returns, `rows` at a time. An empty table gives one empty batch."""
        columns = self._known(columns)
        rows = rows or min(_USUAL_BATCH_ROWS, BATCH_CELLS // max(len(columns), 1))
        with _explained(self._path):
            self._check_unchanged()
            self._infer(columns, expected, verbatim, None)
            for cells in _regroup(self._table.pieces(columns, rows), rows):
                self._announce_notes()
                yield self._values(cells, expected, set(verbatim), {})
            self._announce_notes()
            self._check_unchanged()

    def head(self, columns: Sequence[str], *, expected: Expected = UNKNOWN) -> pl.DataFrame:
        """Return the first rows, with types and `problems` decided from all the rows."""
        if isinstance(self._table, Columnar):
            with _explained(self._path):
                return self._table.head(self._known(columns))
        return next(self.batches(columns, expected=expected, rows=SAMPLE_ROWS))

    def types(self) -> list[pl.DataType]:
        if isinstance(self._table, Columnar):
            return self._table.schema.dtypes()
        return next(self.batches(rows=1)).dtypes

    def _known(self, columns: Sequence[str] | None) -> list[str]:
        known = set(self.names)
        for name in columns or ():
            if name not in known:
                hint = suggestion(name, self.names)
                raise RiskcutError(f"There is no column {name!r} in {self._path}. {hint}")
        return list(self.names if columns is None else dict.fromkeys(columns))

    def _infer(
        self,
        columns: list[str],
        expected: Expected,
        verbatim: Collection[str],
        cells: pl.DataFrame | None,
    ) -> dict[str, pl.Series]:
        """Decide the columns' undecided types, from `cells` or else from a pass over the file."""
        as_levels = (name for name, known in expected.items() if known.kind == "levels")
        table, skipped = self._table, {*verbatim, *self.conversions, *as_levels}
        undecided = [name for name in columns if name in table.untyped and name not in skipped]
        if not undecided:
            return {}

        def pieces(names: Sequence[str]) -> Iterable[pl.DataFrame]:
            return self._counted(names) if cells is None else [columns_of(cells, names)]

        conversions, values = infer_conversions(
            pieces, undecided, table.marks, self._options.date_order, expected
        )
        self.conversions |= conversions
        return values

    def _counted(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        rows = 0
        for piece in self._table.pieces(columns, _USUAL_BATCH_ROWS):
            rows += piece.height
            yield piece
        self.rows = rows

    def _values(
        self,
        cells: pl.DataFrame,
        expected: Expected,
        verbatim: set[str],
        ready: dict[str, pl.Series],
    ) -> pl.DataFrame:
        conversions = {}
        for name in cells.columns:
            if name in self.untyped and name not in verbatim:
                conversions[name] = self._conversion(name, expected.get(name, Known()))
        return convert(cells, conversions, ready)

    def _conversion(self, name: str, known: Known) -> Conversion:
        if known.kind == "levels":
            return Conversion(levels=known.words)
        conversion = self.conversions[name]
        if known.kind == "numbers":
            require_as_fitted(name, conversion, known)
            if conversion.unit == known.reading.unit == "%":
                return Conversion("tidy")  # The look-up must see that these are not bare numbers.
        return conversion

    def _stamp(self) -> list[tuple[int, int]]:
        return [(facts.st_size, facts.st_mtime_ns) for facts in map(Path.stat, self._files)]

    def _check_unchanged(self) -> None:
        if self._stamp() != self._stamps:
            raise RiskcutError("It changed while it was being read. Try again when it is complete.")


def open_source(path: PathLike, options: ReadingOptions, words: Words = NO_WORDS) -> Source:
    """Open a path. A row that holds one of an earlier fit's `words` is never skipped."""
    return Source(Path(os.path.expanduser(path)), options, words)  # noqa: PTH111 (it never raises)


def _regroup(pieces: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    held, started = None, False
    for piece in pieces:
        held = piece if held is None or held.is_empty() else held.vstack(piece)
        while held.height >= rows:
            yield held.head(rows)
            held, started = held.slice(rows), True
    if held is not None and (held.height or not started):
        yield held


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Name the file in every error. The readers of damaged files raise errors of any class."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError, Warning):
        raise
    except BaseException as error:  # A Rust panic does not derive from Exception.
        raise RiskcutError(f"Cannot read {path}. {_cause(error)}") from error


def _cause(error: BaseException) -> str:
    if isinstance(error, RiskcutError):
        return str(error)
    if isinstance(error, UnicodeDecodeError):
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        return (
            f"The text near {near.decode('ascii', 'replace')!r} is not {error.encoding}. Give the "
            "file's encoding with --encoding, or check that the file is whole."
        )
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    detail = str(error).partition("\n")[0][:200]
    if isinstance(error, pl.exceptions.SchemaError | pl.exceptions.ColumnNotFoundError):
        return f"Its parts do not have the same columns and types: {detail!r}."
    return f"It is damaged, cut off, locked by a password or of another format: {detail!r}."


def read_cells(path: Path, options: ReadingOptions) -> tuple[list[list[str]], bool]:
    """Every row of a small sheet or text file as it is, for a table that people laid out.

    Also returns whether 1.234 is usually a decimal in such a file.
    """
    with _explained(path):
        file, *more = find_files(path)
        if more or file.stat().st_size > MAX_ROW_BYTES:
            raise RiskcutError(f"Give one sheet or text file, of at most {MAX_ROW_BYTES >> 20} MB.")
        if is_workbook(file):
            return sheet_cells(file, options), True
        return text_cells(file, options, lambda note: warn(f"{path.name}: {note}"))
