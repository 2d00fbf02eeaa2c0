"""A Spark DataFrame, as a `Dataset`."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from riskcut.data.datasets import Dataset
from riskcut.data.text import (
    UNKNOWN,
    Expected,
)
from riskcut.errors import RiskcutError

# Polars's type for each of Spark's, and the type that Spark is first to cast it to. Decimals are
# rounded as the scoring expressions round them, and a timestamp goes by the session's local time.
_TYPES: dict[str, tuple[pl.DataType, str | None]] = {
    "boolean": (pl.Boolean(), None),
    "byte": (pl.Int8(), None),
    "short": (pl.Int16(), None),
    "integer": (pl.Int32(), None),
    "long": (pl.Int64(), None),
    "float": (pl.Float32(), None),
    "double": (pl.Float64(), None),
    "decimal": (pl.Float64(), "DOUBLE"),
    "string": (pl.String(), "STRING"),
    "char": (pl.String(), "STRING"),
    "varchar": (pl.String(), "STRING"),
    "void": (pl.Int8(), "TINYINT"),
    "date": (pl.Date(), None),
    "timestamp": (pl.Datetime("us"), "TIMESTAMP_NTZ"),
    "timestamp_ntz": (pl.Datetime("us"), None),
}


class SparkDataset(Dataset):
    """A Spark DataFrame, whose rows stay on the executors."""

    def __init__(self, data: Any) -> None:
        fields = data.schema.fields
        comments = {f.name: str(f.metadata["comment"]) for f in fields if "comment" in f.metadata}
        super().__init__([f.name for f in fields], comments)
        self.sql = {name: f"c{place}" for place, name in enumerate(self.names)}
        """Each column's name in expressions, which no dot, backtick or letter case can confuse."""
        self.schema: dict[str, pl.DataType] = {}
        self._to_read: dict[str, str] = {}
        for column in fields:
            self.schema[column.name], self._to_read[column.name] = self._as_read(column)
        self._data = data

    def frame(self, columns: Sequence[str], expected: Expected = UNKNOWN) -> pl.DataFrame:
        raise RiskcutError(
            "This would bring a Spark DataFrame's rows to the driver. To save a result, leave out "
            "out= and use its own .write; to use a small table here, convert it with .toArrow()."
        )

    def _types(self) -> Iterable[pl.DataType]:
        return self.schema.values()

    @property
    def table(self) -> Any:
        return self._data

    def select(self, expressions: Sequence[str]) -> Any:
        return self._data.toDF(*self.sql.values()).selectExpr(*expressions)

    def to_read(self, names: Sequence[str]) -> Any:
        """Select these columns, cast to the types in `schema`."""
        return self.select([f"{self._to_read[name]} AS {self.sql[name]}" for name in names])

    def _as_read(self, field: Any) -> tuple[pl.DataType, str]:
        kind, column = field.dataType.typeName(), self.sql[field.name]
        if kind not in _TYPES:  # such as an array, which no method can use
            return pl.Binary(), f"CAST(CAST({column} AS STRING) AS BINARY)"
        dtype, cast = _TYPES[kind]
        return dtype, f"CAST({column} AS {cast})" if cast else column
