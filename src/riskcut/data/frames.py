"""Open any table as a `Dataset`. Those of pandas, Polars, Arrow and NumPy are adapted here."""

import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from riskcut.data.columns import (
    by_name,
    columns_of,
    from_matrix,
    from_pandas,
    value_bytes,
    zoned_from_pandas,
)
from riskcut.data.datasets import Dataset, Stream, union
from riskcut.data.files.source import open_source
from riskcut.data.on_disk import FileDataset
from riskcut.data.on_spark import SparkDataset
from riskcut.data.recoding import Recoder, Unseen, assemble, warn_of_unseen
from riskcut.data.text import (
    UNKNOWN,
    Expected,
)
from riskcut.errors import RiskcutError
from riskcut.options.reading import ReadingOptions
from riskcut.runtime import batch_rows, in_threads, require_threads

# Polars frames have no metadata, so `read` leaves the file's labels in this attribute. A pandas
# frame has them in its attrs, as JSON, since those are copied for every column that is taken.
LABELS = "_riskcut_labels"


class PolarsDataset(Dataset):
    """A Polars DataFrame."""

    def __init__(self, data: pl.DataFrame) -> None:
        super().__init__(data.columns, getattr(data, LABELS, None))
        self._data = data

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        return columns_of(self._data, columns)


class MatrixDataset(PolarsDataset):
    """A two-dimensional NumPy array."""

    def __init__(self, data: Any) -> None:
        super().__init__(from_matrix(data))

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> Any:
        return super().recode(recoder, passed, unseen).to_numpy(writable=True)


class PandasDataset(Dataset):
    """A pandas DataFrame, whose index and column names are kept in the output."""

    def __init__(self, data: Any) -> None:
        labels = json.loads(data.attrs.get(LABELS, "{}"))
        super().__init__([str(name) for name in data.columns], labels)
        self._data = data
        self._own_name = dict(zip(self.names, data.columns, strict=True))

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        own = {name: self._data[self._own_name[name]] for name in columns}
        # NumPy's columns are taken over as they are, which is not worth a thread.
        copied = any(not isinstance(column.dtype, np.dtype) for column in own.values())
        zoned = {name: zoned_from_pandas for name, known in expected.items() if known.zoned}
        made = in_threads(
            lambda name: zoned.get(name, from_pandas)(name, own[name]),
            own,
            len(self._data) * copied,
        )
        return pl.DataFrame(dict(zip(own, made, strict=True)))

    def _types(self) -> Iterable[pl.DataType]:
        return (pl.Float64() if dtype.kind in "iuf" else pl.String() for dtype in self._data.dtypes)

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> Any:
        new = recoder(self.frame(recoder.inputs), unseen)
        columns = {n: None if n in new else self._data[self._own_name[n]].copy() for n in passed}
        for name, values in new.items():
            is_array = isinstance(values, np.ndarray)
            columns[name] = values if is_array else pl.Series(values).to_numpy(writable=True)
        named = {self._own_name.get(name, name): values for name, values in columns.items()}
        return sys.modules["pandas"].DataFrame(named, index=self._data.index, copy=False)


class ArrowDataset(Dataset):
    """An Arrow table or record batch."""

    def __init__(self, data: Any) -> None:
        super().__init__(data.column_names)
        self._data = data

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        return pl.DataFrame({name: pl.Series(name, self._data[name]) for name in columns})

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> Any:
        new = recoder(self.frame(recoder.inputs), unseen)
        columns = {name: self._data[name] for name in passed}
        return type(self._data).from_pydict(
            columns | {n: pl.Series(c).to_arrow() for n, c in new.items()}
        )


class LazyDataset(Dataset):
    """A Polars LazyFrame, which is run again for each pass."""

    def __init__(self, data: pl.LazyFrame) -> None:
        self._schema = data.collect_schema()
        super().__init__(self._schema.names())
        self._data = data

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        return self._select(columns).collect()

    def _types(self) -> Iterable[pl.DataType]:
        return self._schema.values()

    def load(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame | Stream:
        return Stream(self._read, self._no_rows(columns))

    def recode(self, recoder: Recoder, passed: Sequence[str], unseen: Unseen) -> pl.LazyFrame:
        """Recode lazily, warning of each column's unseen values when they are first met."""
        warned: set[tuple[str, str]] = set()

        def recoded(frame: pl.DataFrame) -> pl.DataFrame:
            found = Unseen()
            new = recoder(frame, found)
            news = Unseen({key: rows for key, rows in (+found).items() if key not in warned})
            warned.update(news)
            warn_of_unseen(news, so_far=True)
            return assemble(frame, passed, new)

        columns = union(passed, recoder.inputs)
        return self._select(columns).map_batches(
            recoded,
            schema=recoded(self._no_rows(columns)).schema,
            streamable=True,
            slice_pushdown=True,
            predicate_pushdown=False,
            projection_pushdown=False,
        )

    def _batches(
        self, columns: Sequence[str], expected: Expected, verbatim: Collection[str]
    ) -> Iterator[pl.DataFrame]:
        return self._read(columns, batch_rows(sum(map(value_bytes, self._no_rows(columns)))))

    def _read(self, columns: Sequence[str], rows: int) -> Iterator[pl.DataFrame]:
        frames = iter(self._select(columns).collect_batches(chunk_size=rows, lazy=True))
        yield next(frames, self._no_rows(columns))
        yield from frames

    def _select(self, columns: Sequence[str]) -> pl.LazyFrame:
        return by_name(self._data, self.names, columns)

    def _no_rows(self, columns: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame(schema={name: self._schema[name] for name in columns})


def open_dataset(data: Any, reading: ReadingOptions, expected: Expected = UNKNOWN) -> Dataset:
    """Give any kind of table the one interface. `expected` is what an earlier fit knew of it."""
    if isinstance(data, Dataset):
        return data
    require_threads()
    words = {name: known.words for name, known in expected.items() if known.words}
    is_path = isinstance(data, str | os.PathLike)
    dataset = FileDataset(open_source(data, reading, words)) if is_path else _of_table(data)
    dataset.reading = reading
    return dataset


def _of_table(data: Any) -> Dataset:
    if isinstance(data, pl.DataFrame):
        return PolarsDataset(data)
    if isinstance(data, pl.LazyFrame):
        return LazyDataset(data)
    if _is_a(data, "pandas", "DataFrame"):
        return PandasDataset(data)
    if _is_a(data, "pyarrow", "Table") or _is_a(data, "pyarrow", "RecordBatch"):
        return ArrowDataset(data)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return MatrixDataset(data)
    if _is_a(data, "pyspark.sql", "DataFrame"):
        return SparkDataset(data)
    raise RiskcutError(
        f"The data is a {type(data).__name__}. "
        "Give a path, or a pandas, Polars, Arrow or Spark table."
    )


def _is_a(data: Any, library: str, kind: str) -> bool:
    """Test the data's class without importing its library, which its owner must have imported."""
    return library in sys.modules and isinstance(data, getattr(sys.modules[library], kind))
