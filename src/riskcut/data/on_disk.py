"""A table in one or more files, as a `Dataset`."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import polars as pl

from riskcut.data.columns import (
    value_bytes,
)
from riskcut.data.datasets import Dataset, Stream
from riskcut.data.files.held import HeldColumns
from riskcut.data.files.source import Source
from riskcut.data.recoding import NewColumns, Recoder, Unseen
from riskcut.data.text import (
    UNKNOWN,
    Expected,
)
from riskcut.runtime import batch_rows, progress, reading, table_bytes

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
        # Held columns may fill the whole budget, so a log, which has only a share, holds none.
        if source.is_columnar and source.rows and self.room == 1:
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
