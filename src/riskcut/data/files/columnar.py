"""Read Parquet and Arrow files."""

from collections.abc import Iterator, Sequence
from functools import cache

import polars as pl

from riskcut.data.columns import by_name, value_bytes
from riskcut.data.files.table import Table
from riskcut.runtime import in_groups

# A row group's bytes are fetched whole for each column, however few of its rows are wanted.
COLUMNS_AT_ONCE = 128
SAMPLE_ROWS = 1000
# The length of text is sampled, to estimate memory, only in tables with more rows than this.
_SHORT = 100_000


class Columnar(Table):
    """Parquet or Arrow files, which state their column types and number of rows."""

    def __init__(self, scan: pl.LazyFrame) -> None:
        self._scan, self.notes = scan, []
        self.schema = scan.collect_schema()
        self.names = self.schema.names()
        self.rows: int = scan.select(pl.len()).collect().item()
        head = self.head(self.names, SAMPLE_ROWS if self.rows > _SHORT else 0)
        self.unpacked_bytes = int(sum(map(value_bytes, head)) * self.rows)

    def head(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        """The first rows, with nulls for numbers, whose first page may be much of the file."""
        rows = min(rows, self.rows)
        nulls = cache(lambda dtype: pl.Series(dtype=dtype).clear(rows))
        read = [name for name in columns if rows and not self.schema[name].is_numeric()]
        found = self._slice(read, 0, rows).to_dict()
        return pl.DataFrame(
            [found[n] if n in found else nulls(self.schema[n]).alias(n) for n in columns]
        )

    def pieces(self, columns: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        """Read slices, since a stream would read several row groups ahead, however large."""
        for first in range(0, max(self.rows, 1), rows):
            yield self._slice(columns, first, rows)

    def whole(self, columns: Sequence[str]) -> pl.DataFrame:
        return by_name(self._scan, self.names, columns).collect()

    def _slice(self, columns: Sequence[str], first: int, rows: int) -> pl.DataFrame:
        found: dict[str, pl.Series] = {}
        for group in in_groups(columns, COLUMNS_AT_ONCE):
            scan = by_name(self._scan, self.names, group)
            found |= scan.slice(first, rows).collect(engine="streaming").to_dict()
        return pl.DataFrame(found)
