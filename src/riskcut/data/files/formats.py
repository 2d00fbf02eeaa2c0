"""Find the files that a path names, and choose the reader for their format."""

import glob
import re
import zipfile
from pathlib import Path

import polars as pl

from riskcut.data.files.columnar import Columnar
from riskcut.data.files.delimited import Delimited
from riskcut.data.files.excel import Workbook
from riskcut.data.files.statistical import ENDINGS, Statistical
from riskcut.data.files.table import (
    Table,
    Words,
)
from riskcut.errors import RiskcutError, listing, suggestion
from riskcut.options.reading import ReadingOptions

# Spark and Hive leave files such as _SUCCESS and .part-0.crc beside the data.
_HIDDEN = ("_", ".")
_PARQUET, _ARROW, _ARROW_STREAM = b"PAR1", b"ARRO", b"\xff\xff\xff\xff"
_OLD_EXCEL, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"


def find_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        inside = (file for file in path.rglob("*") if file.is_file())
        files = [
            f for f in inside if not any(p.startswith(_HIDDEN) for p in f.relative_to(path).parts)
        ]
        if not files:
            raise RiskcutError("The folder holds no files.")
        return sorted(files)
    if path.exists():
        raise RiskcutError(
            "It is a pipe or a device, and can be read only once. Save it to a file."
        )
    matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207 (it may be absolute)
    if files := sorted(f for f in matches if f.is_file() and not f.name.startswith(_HIDDEN)):
        return files
    beside = [file.name for file in path.parent.glob("*")]
    hint = suggestion(path.name, beside) if beside else ""
    raise RiskcutError(f"There is no such file. {hint if hint.endswith('?') else ''}".strip())


def open_table(path: Path, files: list[Path], options: ReadingOptions, words: Words) -> Table:
    """Choose a reader by the file's content if possible, as exports often have the wrong ending."""
    magic, ending = _magic(files[0]), files[0].suffix.lower()
    if len(files) > 1 or path.is_dir():
        # Hive writes an empty file for a task that had no rows.
        files = [file for file in files if file.stat().st_size]
        if not files:
            raise RiskcutError("Its files are empty.")
        if others := [file.name for file in files if _magic(file) != _PARQUET]:
            raise RiskcutError(
                f"Only Parquet files can be read together, and these are not: {listing(others, 3)}."
            )
        magic = _PARQUET
    if magic == _PARQUET or ending in (".parquet", ".pq"):
        return Columnar(_scan_parquet(path, files))
    if magic == _ARROW_STREAM:
        return Columnar(pl.read_ipc_stream(files[0].read_bytes()).lazy())
    if magic == _ARROW or ending in (".arrow", ".feather", ".ipc"):
        return Columnar(pl.scan_ipc(files[0], glob=False))
    if ending in ENDINGS:
        return Statistical(files[0], options, words)
    if is_workbook(files[0]):
        return Workbook(files[0], options, words)
    return Delimited(files[0], options, words)


def _scan_parquet(path: Path, files: list[Path]) -> pl.LazyFrame:
    """Scan Parquet files, making columns of folders such as `year=2024` below the given path."""
    scan = pl.scan_parquet(files, glob=False, hive_partitioning=False)
    below = [part for part in files[0].parent.parts if part not in path.parts]
    keys = [part.partition("=")[0] for part in below if "=" in part]
    if not keys:
        return scan
    wanted = {*scan.collect_schema(), *keys}
    scan = pl.scan_parquet(files, glob=False, hive_partitioning=True)
    return scan.drop(name for name in scan.collect_schema() if name not in wanted)


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(8)
    # A CSV may well begin with a column named PAR1, for "portfolio at risk", or ARROW.
    is_text = re.fullmatch(rb"[ -~\t\r\n]*", start)
    return b"" if is_text else start[:4]


def is_workbook(path: Path) -> bool:
    if (magic := _magic(path)) != _ZIP:
        return magic == _OLD_EXCEL
    with zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())
