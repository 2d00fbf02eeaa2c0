"""Turn keys, and values that are counted as distinct, into whole numbers."""

import numpy as np
import polars as pl

from riskcut.data.columns import is_text, read_only, unnamed
from riskcut.errors import RiskcutError
from riskcut.summaries.arrays import MAX_EXACT_INTEGER, Ints

# This stands for a missing key, value or time.
NOTHING = np.iinfo(np.int64).min


def as_ints(column: pl.Series) -> Ints:
    return read_only((column.fill_null(NOTHING) if column.has_nulls() else column).to_numpy())


def identities(column: pl.Series) -> Ints:
    """A number for each value, which is the same for 7, 7.0 and "7", but not for "007".

    A whole number stands for itself, and any other value for its 64-bit hash.
    """
    column = unnamed(column)
    if column.dtype.is_temporal() or column.dtype == pl.Boolean:
        column = column.to_physical()
    elif column.dtype.is_float() or bool(getattr(column.dtype, "scale", 0)):
        column = column.cast(pl.Float64).fill_nan(None)
    elif not column.dtype.is_integer():
        column = _trimmed(column.bin.encode("hex") if column.dtype == pl.Binary else column)
    whole = whole_numbers(column)
    if whole.null_count() > column.null_count():
        hashes = column.cast(pl.String).hash().reinterpret(signed=True)
        whole = whole.zip_with(whole.is_not_null() | column.is_null(), hashes)
    return as_ints(whole)


def _trimmed(column: pl.Series) -> pl.Series:
    text = column.cast(pl.String).str.strip_chars(" ")
    return text.set(text == "", None)


def whole_numbers(column: pl.Series) -> pl.Series:
    """The values that are plain whole numbers, with null for the others."""
    if column.dtype.is_integer():
        return column.cast(pl.Int64, strict=False)
    if column.dtype.is_float():
        return column.set(column % 1 != 0, None).cast(pl.Int64, strict=False)
    text = column.cast(pl.String).str.strip_suffix(".0")
    whole = text.cast(pl.Int64, strict=False)
    if not whole.count():
        return whole
    return whole.set(text.str.starts_with("0") & (text != "0"), None)


def key_identities(keys: pl.Series) -> Ints:
    """The identities of a column of keys, which must not have lost digits."""
    if keys.dtype.is_nested() or keys.dtype == pl.Object:
        raise RiskcutError(f"The key {keys.name!r} holds {keys.dtype}. Give numbers or text.")
    exact = 2**24 if keys.dtype == pl.Float32 else MAX_EXACT_INTEGER
    if keys.dtype.is_float() and (unnamed(keys).drop_nans().abs() > exact).any():
        raise RiskcutError(
            f"The key {keys.name!r} holds floats too long to be exact, so two customers may share "
            "one. Read it as text or as integers."
        )
    return identities(keys)


def are_whole(keys: pl.Series) -> bool:
    if not (keys.dtype.is_numeric() or is_text(keys.dtype)):
        return False
    present = unnamed(keys).drop_nans() if keys.dtype.is_float() else unnamed(keys)
    return whole_numbers(present).null_count() == present.null_count()


def loosely(keys: pl.Series) -> pl.Series:
    """Keys without letter case, leading zeros or quotes, to find those that nearly match."""
    keys = unnamed(keys)
    text = keys.cast(pl.String) if is_text(keys.dtype) else whole_numbers(keys).cast(pl.String)
    return text.str.to_lowercase().str.replace_all(r"\.0+$|[\s'\"]", "").str.strip_chars_start("0")
