"""Keep some columns of a large Parquet or Arrow table in memory from one pass to the next."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from riskcut.data.columns import columns_of, value_bytes
from riskcut.data.files.columnar import COLUMNS_AT_ONCE
from riskcut.data.files.source import Source
from riskcut.runtime import BATCH_ROWS, table_bytes

# With fewer columns to a group, reading the target for each group costs more than is saved.
_FEWEST_AT_ONCE = 12
# With more, the summaries of a pass would take much memory of their own.
_MOST_AT_ONCE = 512
# A group leaves room for the columns that every pass needs, and for ones wider than the mean.
_GROUP_SHARE = 0.6


class HeldColumns:
    """Reads columns whole where they fit the memory budget, and keeps the last that were read.

    Binning makes several passes over each group of columns, which then take one reading.
    """

    def __init__(self, source: Source, head: pl.DataFrame, rows: int) -> None:
        self._source = source
        self._bytes = {column.name: value_bytes(column) * rows for column in head}
        self._held: dict[str, pl.Series] = {}
        """The least recently used come first."""

    @property
    def columns_at_once(self) -> int:
        """The most columns that should share a pass."""
        mean_bytes = self._size(self._bytes) / len(self._bytes)
        fitting = int(_GROUP_SHARE * table_bytes() / max(mean_bytes, 1))
        return min(fitting, _MOST_AT_ONCE) if fitting >= _FEWEST_AT_ONCE else COLUMNS_AT_ONCE

    def read(self, names: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        """Yield these columns in batches: of `rows` rows, unless they are held."""
        if (frame := self.whole(names)) is None:
            yield from self._in_part_from_file(names, rows)
        else:
            yield from frame.iter_slices(BATCH_ROWS)

    def whole(self, names: Sequence[str]) -> pl.DataFrame | None:
        """These columns, if they fit the budget."""
        if self._size(names) > table_bytes():
            return None
        self._hold(names)
        return pl.DataFrame({name: self._held[name] for name in names})

    def _hold(self, names: Sequence[str]) -> None:
        wanted = {name: self._held.pop(name) for name in names if name in self._held}
        excess = self._size(self._held) + self._size(names) - table_bytes()
        for name in list(self._held):
            if excess > 0:
                excess -= self._bytes[name]
                del self._held[name]
        self._held |= wanted
        self._held |= self._source.read([n for n in names if n not in wanted]).to_dict()

    def _in_part_from_file(self, names: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        self._held = {name: self._held[name] for name in names if name in self._held}
        held, done = pl.DataFrame(self._held), 0
        for frame in self._source.batches([n for n in names if n not in self._held], rows=rows):
            part = held.slice(done, frame.height).get_columns()
            yield columns_of(frame.hstack(part), names)
            done += frame.height

    def _size(self, names: Sequence[str] | Mapping[str, object]) -> float:
        return sum(self._bytes[name] for name in names)
