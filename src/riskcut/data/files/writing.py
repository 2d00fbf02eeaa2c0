"""Write a table as CSV, Parquet or Excel, by the ending of its name."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from riskcut.data.columns import is_text
from riskcut.data.files.excel_writing import write_sheet
from riskcut.data.files.outputs import Outputs
from riskcut.data.files.table import PathLike
from riskcut.errors import RiskcutError

# A spreadsheet would run text that starts like this as a formula, unless it is a number.
_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?$"


def check_ending(destination: PathLike) -> None:
    """Refuse a name that `write_table` would refuse, before the work starts."""
    if Path(destination).suffix.lower() not in _WRITERS:
        raise RiskcutError(f"Cannot write {destination}. End its name in .csv, .parquet or .xlsx.")


def write_table(batches: Iterable[pl.DataFrame], destination: PathLike, outputs: Outputs) -> None:
    """Write rows exactly, a batch at a time, in the format of the destination's ending."""
    check_ending(destination)
    _WRITERS[Path(destination).suffix.lower()](batches, outputs.stage(destination))


def write_summary(frame: pl.DataFrame, destination: PathLike, outputs: Outputs) -> None:
    """Write a small table as a CSV for Excel, which needs a byte-order mark to see UTF-8."""
    names = _without_formulas(pl.Series(frame.columns, dtype=pl.String))
    safe = pl.DataFrame(
        {name: _without_formulas(cells) for name, cells in zip(names, frame, strict=True)}
    )
    with _as_os_error(), outputs.stage(destination).open("wb") as file:
        safe.write_csv(file, include_bom=True)


def _without_formulas(column: pl.Series) -> pl.Series:
    """Put an apostrophe before text that would be a formula. Lists are joined by commas."""
    cells = column.alias("cell")
    if cells.dtype == pl.List:
        cells = cells.cast(pl.List(pl.String)).list.join(", ")
    if not is_text(cells.dtype):
        return cells
    cells = cells.cast(pl.String)
    risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER)
    return ("'" + cells).zip_with(risky.fill_null(False), cells)


def _write_csv(batches: Iterable[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for position, batch in enumerate(batches):
            for name, dtype in batch.schema.items():
                if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object):
                    raise RiskcutError(
                        f"A CSV cannot hold column {name!r}, of type {dtype}. Write Parquet."
                    )
            with _as_os_error():
                batch.write_csv(file, include_header=not position)


def _write_parquet(batches: Iterable[pl.DataFrame], path: Path) -> None:
    """Polars cannot append to a Parquet file, so batches wait on disk and are then joined."""
    parts: list[Path] = []
    for batch in batches:
        parts.append(path.with_name(f"part-{len(parts)}"))
        with _as_os_error():
            batch.write_parquet(parts[-1])
    with _as_os_error():
        if len(parts) == 1:
            parts[0].replace(path)
        else:
            scan = pl.scan_parquet(parts, glob=False, hive_partitioning=False)
            (scan if parts else pl.LazyFrame()).sink_parquet(path)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Raise Polars's errors as OSError, since it reports a full disk as an error of its own."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise OSError(str(error).partition("\n")[0]) from error


_WRITERS: dict[str, Callable[[Iterable[pl.DataFrame], Path], None]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".xlsx": write_sheet,
}
