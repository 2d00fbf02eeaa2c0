"""Read SAS, SPSS and Stata files."""

import os
import string
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import polars as pl

from riskcut.data.files.decoding import MULTIBYTE, detect, encoding_note
from riskcut.data.files.table import BATCH_CELLS, Table, Words
from riskcut.data.spelling import SAS_MISSING
from riskcut.errors import RiskcutError
from riskcut.options.reading import ReadingOptions

ENDINGS = (".sas7bdat", ".xpt", ".sav", ".zsav", ".dta")

_CODE = " special missing"

# A transport file is made of 80-byte cards, and states no number of rows.
_CARD, _ROWS_FOLLOW = 80, b"HEADER RECORD*******OBS"
_WESTERN = ("ISO-8859-1", "WINDOWS-1252", "US-ASCII")
_DECLARED = "cp1252"
_TO_LATIN_1 = {
    ord(letter): byte
    for byte in range(128, 160)
    for letter in bytes([byte]).decode("cp1252", "ignore")
}


class Statistical(Table):
    """A SAS, SPSS or Stata file, with its variable labels and special missing values."""

    def __init__(self, path: Path, options: ReadingOptions, words: Words) -> None:
        import polars_readstat

        self._path, self._encoding, self.notes = path, options.encoding, []
        reader = polars_readstat.ScanReadstat(str(path))
        self._schema, facts = reader.schema, reader.metadata
        declared = facts.get("file_encoding") or facts.get("encoding") or ""
        self._is_western = declared.upper() in _WESTERN
        self._rows: int | None = facts.get("row_count")
        labels = reader.metadata_df.select("name", "label").rows()
        self._settle_encoding(chain(self._schema, (text for _, text in labels if text)))
        self._stored = {self._recode(name): name for name in self._schema}
        self.names = list(self._stored)
        self.labels = {self._recode(name): self._recode(text) for name, text in labels if text}
        self.unpacked_bytes = max(path.stat().st_size, 8 * len(self.names) * (self._rows or 0))
        has_codes = path.suffix.lower() not in (".sav", ".zsav")
        self._unsearched = {
            stored
            for name, stored in self._stored.items()
            if has_codes and self._schema[stored].is_numeric()
            if options.special_missing or any(map(SAS_MISSING.fullmatch, words.get(name, ())))
        }
        self._coded: set[str] = set()
        self._widths: dict[str, int] = {}
        if path.suffix.lower() == ".xpt":
            if path.stat().st_size % _CARD:
                raise RiskcutError("It is cut off.")
            self._widths = {column["name"]: column["storage_width"] for column in facts["columns"]}

    def pieces(self, columns: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        stored = [self._stored[name] for name in columns]
        if unsearched := [name for name in stored if name in self._unsearched]:
            for piece in self._read(unsearched, unsearched, rows):
                self._coded |= {name for name in unsearched if piece[name + _CODE].count()}
            self._unsearched -= set(unsearched)
        for piece in self._read(stored, [name for name in stored if name in self._coded], rows):
            if self._is_western and not self._encoding:
                self._settle_encoding(text for name in stored for text in _non_ascii(piece[name]))
            if self._widths and any(
                "\ufffd" in text for n in stored for text in _non_ascii(piece[n])
            ):
                self.note("Some of its text is not UTF-8, and is garbled. Save it as .sas7bdat.")
            yield pl.DataFrame({name: self._values(piece, self._stored[name]) for name in columns})

    def _read(self, columns: list[str], coded: list[str], rows: int) -> Iterator[pl.DataFrame]:
        """Read the columns. Each one in `coded` gets a second, with its special missing values."""
        import polars_readstat

        codes = {"columns": coded, "suffix": _CODE, "use_value_labels": False}
        scan = polars_readstat.scan_readstat(
            self._path,
            preserve_order=True,
            missing_string_as_null=True,
            informative_nulls=codes if coded else None,
        )
        if coded:  # The reader loses the codes if columns are left out.
            rows = min(rows, 1 + BATCH_CELLS // len(self.names))
        else:
            places = {name: place for place, name in enumerate(self._schema)}
            scan = scan.select(pl.nth([places[name] for name in columns]))
        found = 0
        nothing = pl.DataFrame(schema=scan.collect_schema())
        for piece in chain([nothing], scan.collect_batches(chunk_size=rows, lazy=True)):
            if coded and self._widths:
                codes_found = _transport_codes(self._path, self._widths, coded, found, piece.height)
                yield piece.hstack(codes_found)
            else:
                yield piece
            found += piece.height
        if found < (self._rows or 0):
            raise RiskcutError(f"It is cut off: it holds {found:,} of its {self._rows:,} rows.")

    def _values(self, piece: pl.DataFrame, name: str) -> pl.Series:
        values = piece.get_column(name).alias("values")
        if name in self._coded:
            spelled = values.cast(pl.String).str.strip_suffix(".0")
            return spelled.fill_null(piece[name + _CODE].str.to_uppercase())
        foreign = _non_ascii(values) if self._is_western and self._encoding != _DECLARED else []
        return values.replace({text: self._recode(text) for text in foreign}) if foreign else values

    def _settle_encoding(self, texts: Iterable[str]) -> None:
        """Check a declared Western encoding against the first text outside ASCII.

        A Western session declares its own encoding, whatever the bytes. Only an encoding of several
        bytes for a letter can be told from it well enough to replace it.
        """
        if not self._is_western or self._encoding:
            return
        if sample := b"".join(_as_stored(text) + b"\n" for text in texts if not text.isascii()):
            self._encoding = detect(sample, (_DECLARED, *MULTIBYTE))
            if self._encoding not in (_DECLARED, "utf-8"):
                self.note(encoding_note(self._encoding))

    def _recode(self, text: str) -> str:
        if not self._is_western or not self._encoding or self._encoding == _DECLARED:
            return text
        return _as_stored(text).decode(self._encoding)


def _as_stored(text: str) -> bytes:
    """Return the bytes that were decoded as Western to give this text."""
    return text.translate(_TO_LATIN_1).encode("latin-1")


def _non_ascii(values: pl.Series) -> list[str]:
    """Return a column's distinct values that are text outside ASCII."""
    if values.dtype != pl.String:
        return []
    values = values.alias("values")
    foreign = values.filter(values.str.len_bytes() != values.str.len_chars())
    return foreign.unique(maintain_order=True).to_list()


def _transport_codes(
    path: Path, widths: dict[str, int], columns: list[str], first: int, rows: int
) -> list[pl.Series]:
    """Read the special missing values of an .xpt file, which the reader does not give.

    Each is stored as its letter followed by zero bytes.
    """
    row_bytes = sum(widths.values())
    with path.open("rb") as file:
        next(card for card in iter(lambda: file.read(_CARD), b"") if card.startswith(_ROWS_FOLLOW))
        file.seek(first * row_bytes, os.SEEK_CUR)
        table = np.frombuffer(file.read(rows * row_bytes), np.uint8).reshape(rows, row_bytes)
    ends = dict(zip(widths, accumulate(widths.values()), strict=True))
    words = {ord(letter): f".{letter}" for letter in string.ascii_uppercase + "_"}
    codes = []
    for name in columns:
        cells = table[:, ends[name] - widths[name] : ends[name]]
        letters = pl.Series(name + _CODE, cells[:, 0] * ~cells[:, 1:].any(axis=1))
        codes.append(letters.replace_strict(words, default=None, return_dtype=pl.String))
    return codes
