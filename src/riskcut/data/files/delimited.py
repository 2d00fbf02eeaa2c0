"""CSV and other delimited text.

Polars parses each block of lines. Where a block is at all irregular, Python's `csv` reads it
instead, because that tolerates stray quotes and can say which line is at fault.
"""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from riskcut.data.columns import columns_of
from riskcut.data.files.closing import Closing, closing_note
from riskcut.data.files.decoding import TextFile
from riskcut.data.files.header import HEAD_ROWS, find_header, is_empty
from riskcut.data.files.separators import (
    aligned_reader,
    count_of,
    guess_separator,
    is_aligned,
    is_spaced,
    is_well_formed,
    is_wrapped,
    lines_backwards,
    refuse_wrapped,
    split_lines,
    unpadded,
)
from riskcut.data.files.table import (
    MAX_ROW_BYTES,
    Table,
    Words,
    check_columns,
    refuse_totals,
    total_row,
    without_empty_end,
)
from riskcut.data.spelling import DecimalMarks
from riskcut.errors import RiskcutError
from riskcut.options.reading import ReadingOptions

if TYPE_CHECKING:
    from _csv import Reader


BLOCK_BYTES = 8 * 2**20
_HEAD_BYTES = 2**20


class Delimited(Table):
    """A delimited text file, whose cells are all read as text."""

    def __init__(self, path: Path, options: ReadingOptions, words: Words) -> None:
        self.notes = []
        self._file, self._options = TextFile(path, options.encoding, self.note), options
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        lines = self._first_lines(max(options.header_row or 1, options.data_row or 1) - 1)
        self._find_separator(lines)
        head, starts = [], [1]
        reader = self._reader(lines, strict=False)
        for row in reader:
            head.append(row)
            starts.append(reader.line_num + 1)
        header = find_header(head, options, words, lines=starts)
        self._places, self._header = header.places, header.cells
        self._first_line = starts[header.body]
        self._start = len("".join(lines[: self._first_line - 1]).encode())
        self._width = max(header.places.values()) + 1
        self._fields = len(header.cells) or self._width
        self.names, self.labels, self.untyped = list(header.places), header.labels, header.places
        self.notes += header.notes
        self._closing = Closing(header.places, head[header.body :], words)
        if len(self.names) == 1:
            self._check_lone_column(lines)
        elif not header.cells:  # The names may have been taken for a title.
            for line, row in zip(starts, head[: header.body], strict=False):
                refuse_wrapped(row, line, self._separator, self._width)
        cells = pl.Series(list(chain.from_iterable(head[header.body :])), dtype=pl.String)
        self.marks = DecimalMarks.of(cells, options, point_is_usual=self._separator == ",")
        # A cell takes 16 bytes as text, beside the text itself, and 8 more as a number.
        growth = 1 + 24 * len(cells) / sum(map(len, lines))
        self.unpacked_bytes = int(path.stat().st_size * self._file.packing * growth)
        # Wide files get larger blocks, since each column of each block has a fixed cost.
        self._block_bytes = BLOCK_BYTES * min(1 + self._width // 100, 8)
        self._regular: set[int] = set()

    def _find_separator(self, lines: list[str]) -> None:
        options = self._options
        table = lines[(options.header_row or options.data_row or 1) - 1 :]
        self._separator = options.separator or (" " if is_spaced(table) else guess_separator(table))
        if self._separator == " " and not options.separator:
            self.note("Spaces were taken to separate its columns. If not, give --separator.")
        check_columns(max((line.count(self._separator) + 1 for line in lines), default=0))
        self._is_aligned = self._separator == " " and is_aligned(table)
        has_quotes = any('"' in line for line in lines)
        self._pads_quotes = has_quotes and unpadded(lines, self._separator) != lines

    def _check_lone_column(self, lines: list[str]) -> None:
        """Refuse a table whose one name is several, with a separator that went unseen."""
        name, given = self.names[0], self._options.separator
        for separator in filter(name.__contains__, given or ",;|\t"):
            reader = csv.reader(lines, delimiter=separator)
            for row in reader:
                refuse_wrapped(row, reader.line_num, separator, name.count(separator) + 1)
        if not given and re.search("[;|\t]", name):
            raise RiskcutError("Its rows do not agree on a separator. Give it with --separator.")

    def _reader(self, lines: list[str], *, strict: bool) -> "Reader":
        if self._is_aligned:
            return aligned_reader(lines, strict=strict)
        lines = unpadded(lines, self._separator) if self._pads_quotes else lines
        return csv.reader(lines, delimiter=self._separator, strict=strict)

    def _first_lines(self, skipped: int) -> list[str]:
        lines: list[str] = []
        size = 0
        for block in self._file.blocks(_HEAD_BYTES):
            lines += islice(split_lines(block), skipped + HEAD_ROWS - len(lines))
            size += len(block)
            if len(lines) == skipped + HEAD_ROWS or (
                size > _HEAD_BYTES and len(lines) > skipped + 20
            ):
                break
        return lines

    def pieces(self, columns: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        nothing = pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
        start, line, open_row, last = self._start, self._first_line, b"", None
        waiting: list[pl.DataFrame] = []
        closing = b""
        for position, text in enumerate(self._file.blocks(self._block_bytes)):
            block, start = open_row + closing + text[start:], max(start - len(text), 0)
            end = self._closing_start(block)
            block, closing = block[:end], block[end:]
            if not block:
                continue
            frame, open_row, empty = self._parse_regular(block, position, columns), b"", nothing
            if frame is None:
                frame, open_row = self._parse_irregular(block, line)
                frame, empty = without_empty_end(frame)
            line += self._count_lines(block, open_row, frame, position)
            if len(open_row) > MAX_ROW_BYTES:
                break
            # Empty rows count only once a row with values follows them.
            if frame.height:
                yield from waiting
                yield columns_of(frame, columns)
                waiting, last = [], nothing if position in self._regular else frame
            waiting += [columns_of(empty, columns)] if empty.height else []
        if open_row:
            raise RiskcutError(
                f"A quotation mark in line {line:,} is never closed. The file may be cut off."
            )
        if last is None:
            yield nothing
        else:
            refuse_totals(last)
        self._note_closing(closing, line)

    def _note_closing(self, closing: bytes, first_line: int) -> None:
        rows = enumerate(self._reader(list(split_lines(closing)), strict=False), first_line)
        if skipped := [number for number, row in rows if not is_empty(row)]:
            self.note(closing_note("Line", skipped))

    def _closing_start(self, block: bytes) -> int:
        """Find the empty line after which a block holds only closing lines, or else its end."""
        found = len(block)
        for start, line in () if self._options.pad_rows else lines_backwards(block):
            if line.count(b'"') % 2:  # It is part of a row of several lines.
                break
            row = next(self._reader([line.decode()], strict=False), [])
            if is_empty(row):
                found = start
            elif is_wrapped(row, self._separator, self._width) or not self._closing.holds(row):
                break
        return found

    def _count_lines(
        self, block: bytes, open_row: bytes, frame: pl.DataFrame, position: int
    ) -> int:
        if position not in self._regular:
            return len(block.splitlines()) - len(open_row.splitlines())
        return count_of(block, "\n") if b'"' in block else frame.height

    def _parse_regular(
        self, block: bytes, position: int, columns: Sequence[str]
    ) -> pl.DataFrame | None:
        """Parse a block with Polars, or return None if the block is irregular.

        Polars checks the number of fields only when it reads them all, so the first pass does.
        """
        names = {place: name for name, place in self._places.items()}
        known = position in self._regular
        if not known and (self._pads_quotes or self._is_aligned or not is_well_formed(block)):
            return None
        places = sorted(self._places[name] for name in columns) if known else None
        try:
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=self._separator,
                schema={str(place): pl.String for place in range(self._fields)},
                columns=places,
            )
        except pl.exceptions.PolarsError:
            return None
        if not known and not self._is_regular(frame, block):
            return None
        self._regular.add(position)
        return pl.DataFrame({names[int(c.name)]: c for c in frame if int(c.name) in names})

    def _is_regular(self, frame: pl.DataFrame, block: bytes) -> bool:
        named = set(self._places.values())
        if any(cells.count() for place, cells in enumerate(frame) if place not in named):
            return False
        if frame.is_empty() or not any(cell and cell.strip() for cell in frame.row(-1)):
            return False
        if total_row(frame[:, min(named) :]):
            return False
        last = self._width - 1
        if self._header and (frame.to_series(last) == self._header[last]).any():
            return False
        if not frame.to_series(-1).has_nulls():
            return True
        # Polars pads short lines silently, but they leave the block short of separators.
        separators = count_of(block, self._separator)
        if b'"' in block:
            quoted = pl.all().str.count_matches(self._separator, literal=True).sum()
            separators -= sum(frame.select(quoted).row(0))
        return separators == frame.height * (frame.width - 1)

    def _parse_irregular(self, block: bytes, first_line: int) -> tuple[pl.DataFrame, bytes]:
        """Parse a block with `csv`. Also return its last lines if they end inside quotes."""
        lines = list(split_lines(block))
        reader = self._reader(lines, strict=True)
        unnamed = sorted(set(range(self._width)) - set(self._places.values()))
        rows, done = [], 0
        try:
            for row in reader:
                line, done = first_line + done, reader.line_num
                if len(row) > 1 or "".join(row).strip() or self._width == 1:
                    rows.append(
                        self._checked(row, line, unnamed, ended=lines[done - 1][-1] in "\r\n")
                    )
        except csv.Error as error:
            if "end of data" not in str(error):
                raise RiskcutError(
                    f"The quotation marks in line {first_line + done:,} do not pair up. Within a "
                    "quoted field, write each one twice."
                ) from None
        cells = list(zip(*rows, strict=True)) or [()] * self._width
        frame = pl.DataFrame(
            {
                name: pl.Series(cells[place], dtype=pl.String).replace("", None)
                for name, place in self._places.items()
            }
        )
        return frame, "".join(lines[done:]).encode()

    def _checked(self, row: list[str], line: int, unnamed: list[int], *, ended: bool) -> list[str]:
        width = self._width
        refuse_wrapped(row, line, self._separator, width)
        if len(row) > width and "".join(row[width:]).strip():
            raise RiskcutError(
                f"Line {line:,} has {len(row):,} fields, and the table has {width:,}. "
                f"Put quotation marks around cells that hold {self._separator!r}, or "
                "check --separator and --header-row."
            )
        if len(row) < width and "".join(row).strip() and not (ended and self._options.pad_rows):
            remedy = "Correct or remove it, or give --pad-rows if only empty cells are left off."
            remedy = remedy if ended else "The file seems to be cut off."
            raise RiskcutError(
                f"Line {line:,} has only {len(row):,} of the {width:,} fields. {remedy}"
            )
        row = row[:width] + [""] * (width - len(row))
        if (
            width > 1
            and row[1:] == self._header[1:width]
            and row[0].lstrip("\ufeff") == self._header[0]
        ):
            raise RiskcutError(
                f"Line {line:,} repeats the header. Remove it, or check --header-row."
            )
        for place in unnamed:
            if row[place].strip():
                raise RiskcutError(
                    f"Line {line:,} has a value in column {place + 1}, which has no name. Name it."
                )
        return row


def text_cells(
    path: Path, options: ReadingOptions, note: Callable[[str], None]
) -> tuple[list[list[str]], bool]:
    """Every row of a small file, and whether commas part its fields."""
    blocks = TextFile(path, options.encoding, note).blocks(BLOCK_BYTES)
    lines = [line for block in blocks for line in split_lines(block)]
    # Cells may be lists with any separator, but only the true one is twice in nearly every line.
    separator = options.separator or max("\t;|,", key=lambda s: sum(n.count(s) > 1 for n in lines))
    return list(csv.reader(unpadded(lines, separator), delimiter=separator)), separator == ","
