"""Read one sheet of an Excel workbook as a table."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from riskcut.data.columns import columns_of
from riskcut.data.files.closing import Closing, closing_note
from riskcut.data.files.excel_checks import check_size, refuse_uncalculated
from riskcut.data.files.header import HEAD_ROWS, Header, find_header, is_empty
from riskcut.data.files.table import Table, Words, refuse_totals, without_empty_end
from riskcut.data.spelling import DecimalMarks
from riskcut.errors import RiskcutError, listing, suggestion
from riskcut.options.reading import ReadingOptions

if TYPE_CHECKING:
    from fastexcel import DType, ExcelReader

# The reader logs empty columns and odd formats, and Python prints what no handler takes.
for _library in ("fastexcel", "calamine"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


class Workbook(Table):
    """An Excel sheet, read as text except for columns of only numbers, dates or booleans."""

    def __init__(self, path: Path, options: ReadingOptions, words: Words) -> None:
        self._book, self._sheet, text = _open_sheet(path, options)
        header = _find_header(text, options, words)
        closing = [] if options.pad_rows else _closing_rows(text, header, words)
        if closing:  # Their cells must not count as columns of the table.
            text = text.head(closing[0] - 1)
            header = _find_header(text, options, words)
        self.notes = [*header.notes, *([closing_note("Row", closing)] if closing else [])]
        self._body = header.body
        text, _ = without_empty_end(text.slice(header.body))
        typed = self._load(None, text.height)
        places = header.places
        mixed = [p for p in places.values() if not _is_typed(typed.to_series(p), text.to_series(p))]
        refuse_totals(text[:, min(places.values()) :])
        _refuse_repeated_header(text, header.cells, header.body)
        cells = pl.concat([pl.Series(dtype=pl.String), *(text[:HEAD_ROWS, p] for p in mixed)])
        self.marks = DecimalMarks.of(cells, options, point_is_usual=True)
        written = self._with_exact_numbers(text, mixed)
        self._frame = pl.DataFrame(
            {
                name: written[p] if p in written else _narrowed(typed.to_series(p))
                for name, p in places.items()
            }
        )
        self.names, self.labels = list(places), header.labels
        self.untyped = {name for name, place in places.items() if place in written}
        self.unpacked_bytes = int(self._frame.estimated_size())

    def pieces(self, columns: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        yield columns_of(self._frame, columns)

    def _load(self, dtype: "DType | None", rows: int) -> pl.DataFrame:
        sheet = self._book.load_sheet(
            self._sheet,
            header_row=None,
            skip_rows=self._body,
            n_rows=rows or None,
            schema_sample_rows=None,
            dtypes=dtype,
        )
        return sheet.to_polars().head(rows)

    def _with_exact_numbers(self, text: pl.DataFrame, places: list[int]) -> dict[int, pl.Series]:
        """Return these columns as text, with each number's full digits and the decimal mark.

        When the reader turns a number to text, it rounds to nine decimals and writes a point.
        """
        written = {place: text.to_series(place) for place in places}
        rounded = {p: c.cast(pl.Float64, strict=False) for p, c in written.items()}
        if not any(values.count() for values in rounded.values()):
            return written
        exact = self._load("float", text.height)
        # Only cells that hold real numbers load as booleans.
        real = None if self.marks.trusted == "." else self._load("boolean", text.height)
        for place, cells in written.items():
            values = exact.to_series(place)
            differs = (values != rounded[place]).fill_null(False)
            cells = values.cast(pl.String).zip_with(differs, cells)
            if real is not None:
                cells = cells.str.replace(".", ",", literal=True).zip_with(
                    real.to_series(place).is_not_null(), cells
                )
            written[place] = cells
        return written


def sheet_cells(path: Path, options: ReadingOptions) -> list[list[str]]:
    """Every row of a sheet, as text."""
    _, _, text = _open_sheet(path, options)
    return [list(row) for row in text.fill_null("").rows()]


def _open_sheet(path: Path, options: ReadingOptions) -> tuple["ExcelReader", str, pl.DataFrame]:
    """Check a workbook, and return it with the chosen sheet's name and text."""
    import fastexcel

    check_size(path)
    # Given bytes, the reader goes by the content and not by the ending.
    book = fastexcel.read_excel(path.read_bytes())
    sheet, text = _choose_sheet(book, options.sheet)
    refuse_uncalculated(path, sheet)
    return book, sheet, text


def _find_header(text: pl.DataFrame, options: ReadingOptions, words: Words) -> Header:
    skipped = max(options.header_row or 0, options.data_row or 0)
    head = text.head(skipped + HEAD_ROWS).fill_null("").rows()
    later = {place for place, cells in enumerate(text.slice(len(head))) if cells.count()}
    return find_header(head, options, words, filled_later=later)


def _closing_rows(text: pl.DataFrame, header: Header, words: Words) -> list[int]:
    """Return the numbers of the closing lines that follow an empty row at the sheet's end."""
    body = text.slice(header.body, HEAD_ROWS).fill_null("").rows()
    closing, apart = Closing(header.places, body, words), 0
    numbers: list[int] = []
    for number in range(text.height, header.body, -1):
        row = [cell or "" for cell in text.row(number - 1)]
        if is_empty(row):
            apart = len(numbers)
        elif closing.holds(row):
            numbers.append(number)
        else:
            break
    return sorted(numbers[:apart])


def _choose_sheet(book: "ExcelReader", wanted: str | None) -> tuple[str, pl.DataFrame]:
    """Return the name and text of the sheet asked for, or of the only visible one with a table."""
    names = book.sheet_names
    if wanted is not None:
        known = {str(number): name for number, name in enumerate(names, 1)}
        known |= {name.strip().casefold(): name for name in names}
        if wanted.strip().casefold() not in known:
            raise RiskcutError(f"It has no sheet {wanted!r} (--sheet). {suggestion(wanted, names)}")
        names = [known[wanted.strip().casefold()]]
    sheets = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names
    )
    chosen = None
    for sheet in (s for s in sheets if s.width and (wanted is not None or s.visible == "visible")):
        # A sheet with one column is taken for notes, so a wider sheet is preferred.
        if chosen and chosen.width > 1 and sheet.width > 1:
            raise RiskcutError(f"It has several sheets: {listing(names)}. Choose one with --sheet.")
        chosen = chosen if chosen and chosen.width >= sheet.width else sheet
    if chosen is None:
        raise RiskcutError("It is empty." if wanted is None else f"Sheet {names[0]!r} is empty.")
    return chosen.name, chosen.to_polars()


def _refuse_repeated_header(text: pl.DataFrame, names: Sequence[str], body: int) -> None:
    same = [pl.nth(place) == name for place, name in enumerate(names) if name]
    if len(same) < 2:
        return
    rows = text.select(pl.all_horizontal(same)).to_series().arg_true()
    if len(rows):
        raise RiskcutError(
            f"Row {body + rows[0] + 1:,} repeats the header. Remove it, or check --header-row."
        )


def _is_typed(values: pl.Series, cells: pl.Series) -> bool:
    return values.dtype != pl.String and values.count() == cells.count() > 0


def _narrowed(values: pl.Series) -> pl.Series:
    """Turn Excel's floats and datetimes into integers and dates where a CSV would show those."""
    if values.dtype == pl.Float64:
        whole = values.cast(pl.Int64, strict=False)
        return whole if whole.cast(pl.Float64).equals(values) else values
    if values.dtype == pl.Datetime:
        is_date = (values.dt.truncate("1d") == values).all()
        return values.cast(pl.Date if is_date else pl.Datetime)
    return values
