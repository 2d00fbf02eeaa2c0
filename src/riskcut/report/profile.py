"""A profile for people: its caption, its notes, and two short tables as text or HTML."""

from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl
from rich.cells import cell_len, set_cell_size

from riskcut.errors import counted
from riskcut.report.markup import notebook_markup, text
from riskcut.summaries.profile import (
    MOST_DISTINCT,
    PERCENTILES,
    ColumnProfile,
    TableProfile,
    percent,
    spellings_text,
    with_rows,
    with_shares,
)

Rows = list[list[str]]

_OVERVIEW = ("variable", "meaning", "missing", "distinct", "values")
# Where a terminal is too narrow for all the percentiles, these are left out in turn.
_DROPPED_FIRST = (("p5", "p95"), ("p25", "p75"), ("p1", "p99"))
_LEFT_ALIGNED = ("variable", "meaning", "values")
_GAP = "  "


def caption(profile: TableProfile) -> str:
    meanings = Counter(column.meaning for column in profile.columns).most_common()
    kinds = ", ".join(f"{meaning} {n:,}" for meaning, n in meanings)
    size = f"{counted(profile.rows, 'row')} and {counted(len(profile.columns), 'column')}"
    repeated = profile.duplicates.all_columns
    duplicates = "" if repeated is None else f"; {counted(repeated, 'duplicate row')}"
    return f"{size} ({kinds}){duplicates}"


def notes_of(profile: TableProfile) -> Iterator[str]:
    yield from profile.notes
    for column in profile.columns:
        if column.meaning == "unreadable":
            yield f"{column.name!r} is unreadable: {column.reason}."
        if column.suspected:
            yield (
                f"{column.name!r} has suspected codes: {with_rows(column.suspected)}. "
                "Declare its codes in special, or turn off find_codes."
            )
        if column.merged:
            yield (
                f"{column.name!r} has merged levels: {spellings_text(column.merged)}. "
                "To keep the cases apart, give match_case."
            )


def _overview(profile: TableProfile) -> Rows:
    rows = (
        [
            column.name,
            f"{column.meaning} ({column.unit})" if column.unit else column.meaning,
            percent(column.missing) if column.missing else "",
            _distinct(column),
            _values(column),
        ]
        for column in profile.columns
    )
    return [list(_OVERVIEW), *rows]


def _distinct(column: ColumnProfile) -> str:
    if column.distinct is None:
        return f">{MOST_DISTINCT:,}" if column.percentiles else ""
    return f"{column.distinct:,}"


def _values(column: ColumnProfile) -> str:
    if column.first:
        return f"{column.first} to {column.last}"
    codes = column.declared + column.suspected
    parts = (codes and f"codes: {with_shares(codes)}", with_shares(column.commonest))
    return "; ".join(part for part in parts if part)


def _percentiles(profile: TableProfile) -> Rows:
    rows = (
        [column.name, *map(_short, column.percentiles)]
        for column in profile.columns
        if column.percentiles and column.meaning == "number"
    )
    return [["variable", *PERCENTILES], *rows]


def _short(number: float) -> str:
    """About four digits, but all those of a number in the thousands."""
    if 1e3 <= abs(number) < 1e6:
        return f"{number:,.0f}"
    for size, letter in ((1e6, "M"), (1e9, "B")):
        if size <= abs(number) < 1e3 * size:
            return f"{number / size:.4g}{letter}"
    return f"{number:z.3g}" if abs(number) < 1 else f"{number:.4g}"


def text_tables(profile: TableProfile, width: int | None) -> str:
    """Both tables, in lines of at most `width` if there is one."""
    overview, numbers = _overview(profile), _percentiles(profile)
    lines = _lines(overview, width)
    if width:
        lines = [_cut(line, width) for line in lines]
    if len(numbers) > 1:
        lines += ["", *_narrowed(numbers, width)]
    return "\n".join(lines)


def _narrowed(rows: Rows, width: int | None) -> list[str]:
    lines = _lines(rows, width)
    for dropped in _DROPPED_FIRST:
        if width and max(map(cell_len, lines)) > width:
            kept = [place for place, name in enumerate(rows[0]) if name not in dropped]
            rows = [[row[place] for place in kept] for row in rows]
            lines = _lines(rows, width)
    return lines


def _lines(rows: Rows, width: int | None) -> list[str]:
    """Line the cells up. A name may take a third of the width."""
    columns = [list(map(_printable, cells)) for cells in zip(*rows, strict=True)]
    if width:
        columns[0] = [_cut_middle(name, max(width // 3, len("variable"))) for name in columns[0]]
    return [_GAP.join(cells).rstrip() for cells in zip(*map(_padded, columns), strict=True)]


def _padded(cells: Sequence[str]) -> list[str]:
    size, left = max(map(cell_len, cells)), cells[0] in _LEFT_ALIGNED
    pads = (" " * (size - cell_len(cell)) for cell in cells)
    return [cell + pad if left else pad + cell for cell, pad in zip(cells, pads, strict=True)]


def _printable(cell: str) -> str:
    """Escape control characters, so that text in the data cannot control the terminal."""
    if cell.isprintable():
        return cell
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in cell)


def _cut(line: str, width: int) -> str:
    """End a long line after the last value that fits whole, if any does."""
    if cell_len(line) <= width:
        return line
    start = set_cell_size(line, width - 3)
    whole = max(start.rfind("%), "), start.rfind("%); "))
    return (start[: whole + 4] if whole > 0 else start) + "..."


def _cut_middle(name: str, width: int) -> str:
    """Keep both ends of a long name, since those of one family differ at either."""
    if cell_len(name) <= width:
        return name
    half = (width - 2) // 2
    return f"{set_cell_size(name, half)}..{set_cell_size(name[::-1], width - 2 - half)[::-1]}"


def profile_markup(profile: TableProfile) -> str:
    tables = (rows for rows in (_overview(profile), _percentiles(profile)) if len(rows) > 1)
    frames = (pl.DataFrame(rows[1:], rows[0], orient="row") for rows in tables)
    notes = "".join(f"<p>{text(note)}</p>" for note in notes_of(profile))
    return notebook_markup(f"Profile of {caption(profile)}", *frames) + notes
