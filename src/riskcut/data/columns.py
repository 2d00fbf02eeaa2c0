"""Convert any library's columns to Polars, and Polars columns to numbers or levels."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskcut.errors import RiskcutError
from riskcut.runtime import in_threads, kernel
from riskcut.summaries.arrays import Codes, Floats, Ints
from riskcut.summaries.lookup import Level


def from_pandas(name: str, column: Any) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return pl.Series(name, column.to_numpy())
    if dtype.name == "category":
        return _from_categorical(name, column)
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(name, column.array.__arrow_array__())
    if dtype.name.startswith("period"):
        return from_pandas(name, column.dt.start_time)
    if dtype.kind == "M":  # Local time, so that an application falls in its local month.
        return pl.Series(name, column.dt.tz_localize(None).to_numpy("datetime64[us]"))
    if dtype.kind == "m":
        return pl.Series(name, column.to_numpy("timedelta64[us]"))
    if hasattr(dtype, "numpy_dtype"):  # a nullable type
        values = pl.Series(name, column.to_numpy(dtype.numpy_dtype, na_value=0))
        return values.set(pl.Series(column.isna().to_numpy()), None)
    return from_objects(name, column.to_numpy(object, na_value=None).tolist())


def zoned_from_pandas(name: str, column: Any) -> pl.Series:
    """As `from_pandas`, but times keep their zone.

    A period stays as it is written, since its first moment would date an event too early.
    """
    if column.dtype == object:
        return zoned_from_objects(name, column.to_numpy(object, na_value=None).tolist())
    if column.dtype.name.startswith("period"):
        return from_pandas(name, column.astype(str).where(column.notna()))
    if (zone := getattr(column.dtype, "tz", None)) is None:
        return from_pandas(name, column)
    return in_zone(from_pandas(name, column.dt.tz_convert("UTC")), str(zone))


def zoned_from_objects(name: str, values: list[Any]) -> pl.Series:
    """As `from_objects`, but times become text, which shows each one's zone or lack of a time."""
    if set(map(type, values)) <= {str, int, float, bool, bytes, Decimal, date, type(None)}:
        return from_objects(name, values)

    def plain(value: Any) -> Any:
        if value is None or type(value).__name__ in ("NAType", "NaTType"):
            return None
        if isinstance(value, date | np.datetime64 | UUID):
            return str(value)
        return value.item() if isinstance(value, np.generic) else value

    return from_objects(name, list(map(plain, values)))


def in_zone(utc: pl.Series, zone: str) -> pl.Series:
    """Times that are in UTC, in this zone if it has a standard name."""
    instants = utc.dt.replace_time_zone("UTC")
    with suppress(pl.exceptions.PolarsError):
        return instants.dt.convert_time_zone(zone)
    return instants


def _from_categorical(name: str, column: Any) -> pl.Series:
    levels = [str(level) for level in column.cat.categories]
    codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
    dtype = pl.Enum(levels) if column.cat.ordered else pl.Categorical()
    return pl.Series(name, levels, dtype).gather(codes)


def from_numpy(name: str, values: NDArray[Any]) -> pl.Series:
    if values.dtype != object:
        return pl.Series(name, values)
    # Among objects, NaN is how a missing level is written.
    return from_objects(name, [None if value != value else value for value in values.tolist()])


def from_objects(name: str, values: list[Any]) -> pl.Series:
    # Polars would give all decimals the first one's scale, and lose those that do not fit it.
    if Decimal in set(map(type, values)):
        values = [float(v) if type(v) is Decimal else v for v in values]
    try:
        column = pl.Series(name, values)
    except (TypeError, ValueError, OverflowError):
        # A mixture: whole numbers with fractions, or numbers with words.
        if any(isinstance(value, str) for value in values):
            values = [None if value is None else str(value) for value in values]
        column = pl.Series(name, values, strict=False)
    return _as_text_if_bytes(column)


def _as_text_if_bytes(column: pl.Series) -> pl.Series:
    """Decode a column of bytes, which is how `pandas.read_sas` gives text."""
    try:
        return column.cast(pl.String) if column.dtype == pl.Binary else column
    except pl.exceptions.ComputeError:
        raise RiskcutError(
            f"Column {column.name!r} holds bytes that are not UTF-8 text. Give pandas.read_sas "
            "the encoding, open the file with riskcut.read, or drop the column."
        ) from None


# Rows are turned into columns in blocks of this many values, which fit in the cache.
_BLOCK_VALUES = 2**16


def from_matrix(matrix: NDArray[Any]) -> pl.DataFrame:
    """Convert a matrix to a frame with columns x0, x1 and so on, as scikit-learn names them."""
    columns = matrix.T if matrix.flags.f_contiguous else _transposed(matrix)
    return pl.DataFrame([from_numpy(f"x{index}", line) for index, line in enumerate(columns)])


def _transposed(matrix: NDArray[Any]) -> NDArray[Any]:
    columns = np.empty(matrix.shape[::-1], matrix.dtype)
    step = max(_BLOCK_VALUES // matrix.shape[1], 256)

    def copy(start: int) -> None:
        columns[:, start : start + step] = matrix[start : start + step].T

    in_threads(copy, range(0, len(matrix), step), len(matrix))
    return columns


def columns_of(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Select by name, where Polars would take a name such as `*` or `^a$` for a pattern."""
    return pl.DataFrame({name: frame.get_column(name) for name in columns})


def by_name(scan: pl.LazyFrame, names: Sequence[str], columns: Sequence[str]) -> pl.LazyFrame:
    """Select among `names`, where Polars would take one such as `*` or `^a$` for a pattern."""
    places = {name: place for place, name in enumerate(names)}
    return scan.select(pl.nth([places[name] for name in columns]))


def value_bytes(head: pl.Series) -> float:
    """Estimate the memory that each value of a column takes, from its first few values, if any."""
    if head.dtype.is_numeric():
        return 8
    return 16 + max(head.estimated_size() / max(len(head), 1), 8)


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def unnamed(column: pl.Series) -> pl.Series:
    """Drop a column's name, since many Series methods take one such as `^a$` for a pattern."""
    return column.alias("")


def as_numbers(column: pl.Series) -> pl.Series:
    """Convert a column to floats, with null for any word."""
    column = unnamed(column)
    if is_text(column.dtype):
        column = column.cast(pl.String).str.strip_chars()
    return column if column.dtype == pl.Float64 else column.cast(pl.Float64, strict=False)


def as_floats(column: pl.Series) -> Floats:
    """Convert a column to NumPy floats, with NaN for missing, without a copy where possible."""
    numbers = column if isinstance(column.dtype, pl.Float64) else as_numbers(column)
    # Polars fills nulls ten times as fast as `to_numpy` does.
    return (unnamed(numbers).fill_null(np.nan) if numbers.has_nulls() else numbers).to_numpy()


def as_levels(column: pl.Series) -> pl.Series:
    """Convert a column to text, booleans, integers or floats, with only null for missing."""
    column = unnamed(column)
    if is_text(column.dtype) or column.dtype == pl.Null:
        return column.cast(pl.String)
    if column.dtype.is_float() or column.dtype.is_decimal():
        numbers = as_numbers(column).fill_nan(None)
        return numbers.set(numbers == 0, 0.0)  # -0.0 is the same level
    return column


def code_levels(column: pl.Series, code: Callable[[Level | None], int]) -> Codes:
    """Code each row's level. `code` is called once for each distinct one, with None for missing."""
    levels, positions = distinct(column)
    return np.array(list(map(code, as_levels(levels))), np.int32).take(positions, mode="clip")


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a contiguous, read-only view, since Numba compiles anew for each kind of array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


_FIRST_TABLE = 2**13
_GROWTH = 16


def distinct(column: pl.Series) -> tuple[pl.Series, Codes]:
    """Return the distinct values, including null, and each row's position among them.

    Values are told apart by their 64-bit hashes. Even with the most levels that a column may have,
    two share a hash in only one column out of four thousand million.
    """
    column = unnamed(column)
    hashes = read_only(column.hash().to_numpy())
    codes, size = np.empty(len(column), np.int32), _FIRST_TABLE
    while True:
        first_rows = np.empty(size // 4, np.int64)
        found = _number_values(
            hashes, np.empty(size, np.uint64), np.full(size, -1, np.int32), first_rows, codes
        )
        if found >= 0:
            return column.gather(first_rows[:found]), codes
        size *= _GROWTH


@kernel()
def _number_values(
    hashes: NDArray[np.uint64],
    slot_hash: NDArray[np.uint64],
    slot_code: Codes,
    first_rows: Ints,
    codes: Codes,
) -> int:
    """Number the distinct hashes. Return how many there are, or -1 if `first_rows` is too short."""
    found, mask = 0, np.uint64(len(slot_hash) - 1)
    for row in range(len(hashes)):
        value = hashes[row]
        slot = (value * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
        while slot_code[slot] >= 0 and slot_hash[slot] != value:
            slot = (slot + np.uint64(1)) & mask
        if slot_code[slot] < 0:
            if found == len(first_rows):
                return -1
            slot_hash[slot], slot_code[slot], first_rows[found] = value, found, row
            found += 1
        codes[row] = slot_code[slot]
    return found
