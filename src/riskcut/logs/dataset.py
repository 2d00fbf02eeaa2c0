"""A table of applications with the variables from its logs, behind the interface of any table."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from riskcut.data.columns import columns_of
from riskcut.data.datasets import Dataset, Stream, union
from riskcut.data.frames import LazyDataset
from riskcut.data.recoding import NewColumns, Recoder, Unseen
from riskcut.data.text import UNKNOWN, Expected
from riskcut.errors import RiskcutError
from riskcut.logs.storage import Computed
from riskcut.runtime import batch_rows, table_bytes


class DerivedDataset(Dataset):
    """The applications' own columns, and then the derived ones, which replace any namesakes."""

    def __init__(self, own: Dataset, rows: int, computed: Mapping[str, Computed], key: str) -> None:
        super().__init__(union(own.names, list(computed)), own.labels)
        self.own, self.rows, self.paths = own, rows, own.paths
        self.reading, self.conversions = own.reading, own.conversions
        self._height, self._computed, self._key = rows, computed, key

    @property
    def notes(self) -> Sequence[str]:
        return self.own.notes

    @property
    def _decided(self) -> Collection[str]:
        return self.own._decided

    def _types(self) -> Iterable[pl.DataType]:
        return self.own._types()

    def own_columns(self, names: Iterable[str]) -> list[str]:
        """The names that are not derived, or else the key, since a batch needs a column."""
        return [name for name in names if name not in self._computed] or [self._key]

    def beside(self, frame: pl.DataFrame, names: Sequence[str], start: int) -> pl.DataFrame:
        """These columns, for the rows of `frame`, which begin at row `start`."""
        if (stop := start + frame.height) > self._height:
            raise RiskcutError("The applications changed while they were read. Save them first.")
        columns = {column.name: column for column in frame}
        for log in dict.fromkeys(self._computed.values()):
            own = [name for name in names if self._computed.get(name) is log]
            columns |= zip(own, log.rows(own, start, stop), strict=True)
        return pl.DataFrame({name: columns[name] for name in names})

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        return self.beside(self.own.frame(self.own_columns(columns), expected), columns, 0)

    def load(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame | Stream:
        own = self.own.load(self.own_columns([*columns, self._key]), expected)
        if not isinstance(own, Stream):
            if not self.paths or 8 * len(columns) * self._height <= table_bytes():
                return self.beside(own, columns, 0)
            own = _as_stream(own)

        def read(names: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
            return self._widened(own.read(self.own_columns(names), rows), names, rows)

        return Stream(read, self.beside(own.head, columns, 0), self._height, own.columns_at_once)

    def _batches(
        self, columns: Sequence[str], expected: Expected, verbatim: Collection[str]
    ) -> Iterator[pl.DataFrame]:
        # A cell is held as it was computed, and as it is to be written.
        rows = batch_rows(16 * len(columns))
        batches = self.own._batches(self.own_columns(columns), expected, verbatim)
        return self._widened(batches, columns, rows)

    def _widened(
        self, frames: Iterable[pl.DataFrame], names: Sequence[str], rows: int
    ) -> Iterator[pl.DataFrame]:
        """Batches of at most so many rows, since the table's own may be too long to widen."""
        start = 0
        for frame in (piece for batch in frames for piece in _slices(batch, rows)):
            yield self.beside(frame, names, start)
            start += frame.height

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> Any:
        own = [name for name in passed if name not in self._computed or name in self.own.names]
        added = [name for name in passed if name in self._computed]
        return self.own.recode(_OnDerived(self, recoder, added), own, unseen)

    def batches_beside(
        self, recoder: Recoder, unseen: Unseen
    ) -> Iterator[tuple[pl.DataFrame, NewColumns]]:
        return self.own.batches_beside(_OnDerived(self, recoder, ()), unseen)


class CollectedDataset(LazyDataset):
    """A LazyFrame of applications. It is run once, so that its rows keep their places."""

    def __init__(self, lazy: Dataset) -> None:
        super().__init__(lazy.frame(lazy.names).lazy())
        self.reading = lazy.reading

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> pl.LazyFrame:
        recoded: pl.DataFrame = Dataset.recode(self, recoder, passed, unseen)
        return recoded.lazy()


class _OnDerived:
    """Adds the derived columns to each batch, and then recodes it. Batches must come in order."""

    def __init__(self, dataset: DerivedDataset, recoder: Recoder, added: Sequence[str]) -> None:
        self._dataset, self._recoder, self._added, self._start = dataset, recoder, added, 0
        self.inputs, self.expected = dataset.own_columns(recoder.inputs), recoder.expected

    def __call__(self, frame: pl.DataFrame, unseen: Unseen) -> NewColumns:
        whole = self._dataset.beside(frame, union(self._recoder.inputs, self._added), self._start)
        self._start += frame.height
        added: NewColumns = {name: whole.get_column(name) for name in self._added}
        return added | self._recoder(whole, unseen)


def _slices(frame: pl.DataFrame, rows: int) -> Iterable[pl.DataFrame]:
    return frame.iter_slices(rows) if frame.height else [frame]


def _as_stream(frame: pl.DataFrame) -> Stream:
    def read(names: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        yield from _slices(columns_of(frame, names), rows)

    return Stream(read, frame.head(200), frame.height)
