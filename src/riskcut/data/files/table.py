"""The interface, size limits and checks that the readers of all formats share."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from types import MappingProxyType

import polars as pl

from riskcut.data.spelling import DecimalMarks
from riskcut.errors import RiskcutError

PathLike = str | os.PathLike[str]

Words = Mapping[str, frozenset[str]]
"""The text levels and text special codes that an earlier fit knew in each column."""
NO_WORDS: Words = MappingProxyType({})


MAX_COLUMNS = 50_000
MAX_ROW_BYTES = 16 * 2**20
MAX_WORKBOOK_BYTES = 4 * 2**30
MAX_SHEET_CELLS = 200_000_000
# Real tables compress 3 to 100 times. One that unpacks to `HARMLESS_BYTES` may have any ratio.
MAX_PACKING = 500
HARMLESS_BYTES = 64 * 2**20

BATCH_CELLS = 20_000_000


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise RiskcutError(
            f"It has {count:,} columns, and the limit is {MAX_COLUMNS:,}. Save fewer columns."
        )


def check_packing(packed: int, unpacked: int) -> None:
    if unpacked > max(HARMLESS_BYTES, MAX_PACKING * packed):
        raise RiskcutError(
            f"It unpacks to more than {MAX_PACKING} times its size, which is the limit. "
            "If it is a real table, unpack it first or save it as Parquet."
        )


class Table(ABC):
    """A file's cells as the file holds them."""

    names: list[str]
    unpacked_bytes: int
    notes: list[str]
    """What was guessed or skipped so far. Notes are saved with results, so they quote no cell."""

    labels: Mapping[str, str] = MappingProxyType({})

    untyped: Collection[str] = ()
    """The columns that come as text, whatever they mean."""

    marks = DecimalMarks()
    """How the file writes decimals in those columns."""

    def note(self, text: str) -> None:
        """Add a note, unless an earlier pass did."""
        if text not in self.notes:
            self.notes.append(text)

    @abstractmethod
    def pieces(self, columns: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        """Yield at least one frame, in order, of `rows` rows each if the format allows."""

    def whole(self, columns: Sequence[str]) -> pl.DataFrame:
        return pl.concat(self.pieces(columns, 1_000_000), rechunk=False)


TOTAL = r"(?i)\s*((grand )?totals?|sum|summe|gesamt|totale|totaal|[合总總][计計])"
_TOTAL = re.compile(TOTAL + r"[:：]?\s*")


def total_row(cells: pl.DataFrame) -> str | None:
    """Return the word, such as Total, that starts the last row and no other, if there is one."""
    word = cells.item(-1, 0) if cells.height else None
    if word and _TOTAL.fullmatch(word) and (cells.to_series() == word).sum() == 1:
        return str(word)
    return None


def refuse_totals(cells: pl.DataFrame) -> None:
    if word := total_row(cells):
        raise RiskcutError(f"Its last row, {word!r}, holds totals and is no account. Remove it.")


def without_empty_end(cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Split a frame of text into the table and the empty rows at its end."""
    filled = cells.select(pl.any_horizontal(pl.all().str.strip_chars() != "").alias("filled"))
    rows = filled.to_series().arg_true()
    height = rows[-1] + 1 if len(rows) else 0
    return cells.head(height), cells.slice(height)
