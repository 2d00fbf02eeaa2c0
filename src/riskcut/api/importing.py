"""Import a card from its points table."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from riskcut.api.scorecard import Scorecard
from riskcut.data.files.source import read_cells
from riskcut.data.origin import Origin
from riskcut.errors import Note, RiskcutError, announce, counted
from riskcut.options.base import takes
from riskcut.options.life import ImportOptions
from riskcut.options.reading import ReadingOptions
from riskcut.options.settings import split_reading
from riskcut.scorecard.adjusting import SCALE, scale_text
from riskcut.scorecard.importing.card import points_of
from riskcut.scorecard.importing.rows import points_table_of
from riskcut.scorecard.record import Adjustment, Card

_SCALING = {"base_score", "base_odds", "pdo"}
_NO_SCALE = (
    "Without all of base_score, base_odds and pdo, the probabilities are a guess. Give those, or "
    "rows with outcomes to fit them on, in with_baseline (--baseline) or calibrate."
)


@takes(ImportOptions, "\n\nFor a path, encoding, separator, decimal, header_row and sheet apply.")
def read_scorecard(table: Any, **options: Any) -> Scorecard:
    """Import a card from a points table: a CSV file, a workbook, or a pandas or Polars frame.

    The table may be riskcut's, optbinning's, toad's, scorecardpy's, or typed by hand.
    """
    return import_with_baseline(table, options, None, {})


def import_with_baseline(
    table: Any, options: Mapping[str, Any], baseline: Any, of_rows: Mapping[str, Any]
) -> Scorecard:
    """Both steps at once, with no warning from the first that the second makes obsolete."""
    checked, reading = split_reading(
        ImportOptions, {k: v for k, v in options.items() if v is not None}
    )
    path = Path(table).expanduser() if isinstance(table, str | os.PathLike) else None
    cells, point_is_usual = read_cells(path, reading) if path else (_cells(table), True)
    try:
        card = _card(cells, path.name if path else "a frame", checked, reading, point_is_usual)
    except RiskcutError as error:
        raise RiskcutError(f"Cannot import {path or 'the table'}. {error}") from None
    announce(note for note in card.notes if baseline is None or note.topic != SCALE)
    result = Scorecard(card, [path] if path else [], Origin(path.name if path else None))
    return result if baseline is None else result.with_baseline(baseline, **of_rows)


def _card(
    cells: list[list[str]],
    source: str,
    options: ImportOptions,
    reading: ReadingOptions,
    point_is_usual: bool,
) -> Card:
    table = points_table_of(cells, options.columns, reading.header_row)
    points, notes = points_of(table, options, reading, point_is_usual)
    detail = f"{counted(len(points.variables), 'variable')} from {source}"
    if options.model_fields_set >= _SCALING:
        detail += f", with {scale_text(points)}"
    else:
        notes.append(Note(SCALE, None, _NO_SCALE))
    given = options.model_dump(mode="json", exclude_unset=True)
    detail += "".join(f"; {name} = {value}" for name, value in given.items())
    return Card(points, notes=tuple(notes), adjustments=(Adjustment("Imported", f"{detail}."),))


def _cells(frame: Any) -> list[list[str]]:
    if not hasattr(frame, "columns"):
        kind = type(frame).__name__
        raise RiskcutError(f"Give the path of a points table, or a frame, not a {kind}.")
    rows = frame.rows() if hasattr(frame, "rows") else frame.itertuples(index=False)
    return [list(map(_text, row)) for row in (frame.columns, *rows)]


def _text(cell: Any) -> str:
    if hasattr(cell, "__len__") and not isinstance(cell, str):  # optbinning's levels
        return repr([str(level) for level in cell])
    return "" if cell is None or (isinstance(cell, float) and cell != cell) else str(cell)
