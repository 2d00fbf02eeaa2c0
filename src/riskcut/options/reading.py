"""Options of reading a file. Each settles something that a file can leave ambiguous."""

from typing import Literal

from pydantic import Field, field_validator

from riskcut.options.base import Name, Options


class ReadingOptions(Options):
    """Options that say how to read a file where detection is not enough."""

    encoding: str | None = None
    """The encoding of the file's text, such as gbk, big5 or cp1252. Detected if not given."""

    separator: str | None = None
    """The character between the fields of a text file, or the word tab. Detected if not given."""

    decimal: Literal[".", ","] | None = None
    """The decimal mark of numbers written as text. Detected if not given."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year in dates such as 01/02/2024. Detected if not given."""

    header_row: int | None = Field(default=None, ge=0, le=10_000)
    """The row of column names, counted from 1, or 0 if there is none. Detected if not given."""

    data_row: int | None = Field(default=None, ge=1, le=10_000)
    """The first row of data, if rows of labels or units come between it and the names."""

    pad_rows: bool = False
    """Accept lines with too few fields, and take the absent ones as missing."""

    sheet: Name | None = None
    """The name of the sheet of a workbook, or its number counted from 1."""

    special_missing: bool = False
    """Keep the special missing values of SAS and Stata, .A to .Z, as special codes."""

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError(
                f"{encoding!r} is not an encoding. Try utf-8, gbk, big5 or cp1252."
            ) from None
        return encoding

    @field_validator("separator")
    @classmethod
    def _is_one_character(cls, separator: str) -> str:
        separator = "\t" if separator.lower() in ("tab", r"\t") else separator
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise ValueError(
                f"{separator!r} cannot separate fields. Give one ASCII character, or tab."
            )
        return separator
