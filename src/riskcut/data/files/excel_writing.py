"""Write rows to an Excel sheet, within the format's limits. Text never becomes a formula."""

import datetime as dt
import io
import math
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl

from riskcut.errors import RiskcutError

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS, EXCEL_DIGITS = 1_048_576, 16_384, 32_767, 15


def write_sheet(batches: Iterable[pl.DataFrame], path: Path) -> None:
    import xlsxwriter

    settings = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    book = xlsxwriter.Workbook(None, settings | {"remove_timezone": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    formats: dict[type, Any] = {
        dt.date: book.add_format({"num_format": "yyyy-mm-dd"}),
        dt.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    try:
        _fill(sheet, batches, formats)
    except BaseException:
        sheet.row_data_fh.close()  # Windows cannot remove a file that is open.
        raise
    close_workbook(book, path)


def close_workbook(book: Any, path: Path) -> None:
    """Write the workbook to a file, and unwrap any OSError from XlsxWriter's own error.

    It is packed in memory, since XlsxWriter leaves a file that it cannot finish open.
    """
    import xlsxwriter

    book.filename = packed = _Packed()
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


class _Packed(io.BytesIO):
    def close(self) -> None:
        """Stay open, since an abandoned archive writes its ending whenever it is collected."""


def _fill(sheet: Any, batches: Iterable[pl.DataFrame], formats: dict[type, Any]) -> None:
    row = 0
    for batch in batches:
        _check_fits(batch, max(row, 1))
        if not row:
            sheet.set_column(0, max(batch.width - 1, 0), 18)  # A narrow date shows as ####.
        for values in batch.rows() if row else [batch.columns, *batch.rows()]:
            for column, value in enumerate(values):
                _write_cell(sheet, row, column, value, formats)
            row += 1


def _check_fits(batch: pl.DataFrame, rows_before: int) -> None:
    if rows_before + batch.height > EXCEL_ROWS or batch.width > EXCEL_COLUMNS:
        raise RiskcutError(
            f"An Excel sheet holds {EXCEL_ROWS - 1:,} rows and {EXCEL_COLUMNS:,} columns, and "
            "this table has more. Write .csv or .parquet."
        )


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[type, Any]) -> None:
    if value is None or value != value:
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _is_excel_number(value):
        sheet.write_number(row, column, value)
    elif isinstance(value, dt.date) and value.year > 1900:  # Excel's calendar starts there.
        sheet.write_datetime(row, column, value, formats[type(value)])
    else:
        write_text(sheet, row, column, str(value))


def _is_excel_number(value: Any) -> bool:
    if isinstance(value, int):
        return bool(abs(value) < 10**EXCEL_DIGITS)
    if isinstance(value, Decimal):
        return len(str(value).replace(".", "").strip("-0")) <= EXCEL_DIGITS
    return isinstance(value, float) and math.isfinite(value)


def write_text(sheet: Any, row: int, column: int, text: str, look: Any = None) -> None:
    if len(text) > EXCEL_CHARACTERS:
        raise RiskcutError(
            f"Row {row + 1:,} of column {column + 1} has {len(text):,} characters, and an Excel "
            f"cell holds {EXCEL_CHARACTERS:,}. Write .csv or .parquet."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as XML, unless it comes in fragments.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [look]))
    else:
        sheet.write_string(row, column, text, look)
