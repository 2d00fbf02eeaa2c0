"""Convert a column of text to numbers, dates or tidy levels, once it is known what it holds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from riskcut.data.columns import columns_of
from riskcut.data.spelling import is_no_number, moments, number_readings, tidy
from riskcut.summaries.arrays import MAX_EXACT_INTEGER


@dataclass(frozen=True)
class Conversion:
    """How one column of text is read, or why it cannot be."""

    kind: Literal["plain", "numbers", "dates", "booleans", "text", "tidy"] = "text"
    """`plain` cells need only `cast_plain`, and `tidy` text needs nothing. `numbers` of type String
    keep the words among them."""

    dtype: type[pl.DataType] = pl.String
    mark: str = "."
    order: str = "dmy"

    problem: str | None = None
    """Why the column stays text although it looks like numbers or dates."""
    ambiguous: bool = False
    """Whether an option would settle the doubt."""

    unit: str = ""
    levels: frozenset[str] = frozenset()
    """Text that is known to be a level just as it is written, even padded or as N/A."""

    @property
    def result(self) -> pl.DataType:
        return pl.Datetime("us") if self.dtype == pl.Datetime else self.dtype()

    def values(self, cells: pl.Series) -> pl.Series:
        if self.kind == "tidy":
            return cells
        if self.kind == "plain":
            return cast_plain(cells.to_frame(), {cells.name: self})[cells.name]
        written = cells.alias("cell")
        if self.kind == "text" and not repeats(written):
            return self._tidied(written).alias(cells.name)
        # Most columns repeat a few values, and each is worked out once.
        distinct = written.drop_nulls().unique()
        values = self._convert(self._tidied(distinct))
        if values.dtype == pl.String and values.equals(distinct):
            return cells
        lookup = pl.DataFrame({"cell": distinct, "value": values})
        found = written.to_frame().join(lookup, on="cell", how="left", maintain_order="left")
        return found["value"].alias(cells.name)

    def _tidied(self, cells: pl.Series) -> pl.Series:
        tidied = cells.to_frame().select(tidy(pl.first())).to_series()
        return with_known(cells, tidied, self.levels, among_numbers=self.kind == "numbers")

    def _convert(self, cells: pl.Series) -> pl.Series:
        if self.kind == "dates":
            return moments(cells)[self.order].cast(self.dtype)
        if self.kind == "booleans":
            truth = {"true": True, "false": False}
            return cells.str.to_lowercase().replace_strict(
                truth, default=None, return_dtype=pl.Boolean
            )
        if self.kind == "numbers":
            preferred = ["point", "comma"] if self.mark == "." else ["comma", "point"]
            cell = pl.col("cell")
            word = pl.when(cell.is_in(list(self.levels)) | ~is_no_number(cell)).then(cell)
            read = number_readings(cells).with_columns(cell=cells)
            # If the text that stays were read again, 1.234 could pass for thousands.
            number = pl.coalesce(*preferred)
            if self.mark == ",":
                number = number.str.replace(r"\.[0-9]{3}$", "${0}0")
            return read.select(pl.coalesce(number, word)).to_series().cast(self.dtype, strict=False)
        return cells


def with_known(
    cells: pl.Series, tidied: pl.Series, words: Collection[str], among_numbers: bool
) -> pl.Series:
    """The tidied cells, with each level or code that a fit knows in the fit's own spelling."""
    if not words:
        return tidied
    known = pl.Series(sorted(words, key=lambda word: (len(word), word)))
    if among_numbers:
        keys, found = known.str.to_lowercase(), cells.str.strip_chars().str.to_lowercase()
    else:  # A program on the way may have written the level 007 as 7, or 1 as 1.0.
        keys, found = (text.cast(pl.Float64, strict=False) for text in (known, tidied))
        keys = keys.set(keys.abs() >= MAX_EXACT_INTEGER, None)
    first = keys.is_first_distinct() & keys.is_not_null()
    respelt = found.replace_strict(
        keys.filter(first), known.filter(first), default=None, return_dtype=pl.String
    )
    tidied = tidied.zip_with(tidied.is_in(known.implode()) | respelt.is_null(), respelt)
    return cells.zip_with(cells.is_in(known.implode()), tidied)


def cast_plain(cells: pl.DataFrame, plain: Mapping[str, Conversion]) -> dict[str, pl.Series]:
    """Cast the columns of plain numbers, all at once. Any other cell becomes null."""
    kinds: dict[tuple[Any, str], list[str]] = {}
    for name, conversion in plain.items():
        kinds.setdefault((conversion.dtype, conversion.mark), []).append(name)
    values: dict[str, pl.Series] = {}
    # One expression for all the columns of a kind, since each has a fixed cost.
    for (dtype, mark), names in kinds.items():
        column = pl.all()
        if mark == ",":
            has_point = column.str.contains(".", literal=True)
            column = pl.when(~has_point).then(column.str.replace(",", ".", literal=True))
        values |= columns_of(cells, names).select(column.cast(dtype, strict=False)).to_dict()
    return values


def repeats(cells: pl.Series) -> bool:
    """Whether the first cells suggest that it pays to work on distinct values."""
    return cells.head(5000).n_unique() < 4900
