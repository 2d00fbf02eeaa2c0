"""Print tables for people or programs on stdout, and all remarks on stderr."""

import shutil
import sys
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import polars as pl

_PIPED_WIDTH = 200
_LONGEST_CELL = 300
_NARROWEST_TEXT = 16
_GAP = 2
_FREE_TEXT = {"reason", "note", "label", "runners_up", "bin", "level"}


def say(message: str) -> None:
    click.echo(escape_controls(message), err=True)


def escape_controls(text: str) -> str:
    """Escape control characters, so that a name in the data cannot control the terminal."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp") else char
        for char in text
    )


def show(table: "pl.DataFrame", style: str, for_people: Sequence[str] | None = None) -> None:
    """Print a table: CSV or JSON in UTF-8 at full precision, or the columns `for_people`."""
    if style == "table":
        from riskcut.summaries.wording import Wording

        both = ((name, Wording(fractional=True).column(name)) for name in for_people or ())
        named = dict.fromkeys(own for pair in both for own in pair if own and own in table)
        _show_to_people(table[list(named)] if for_people else table)
        return
    text = table.write_csv() if style == "csv" else table.write_json() + "\n"
    click.echo(text.encode(), nl=False)


def _show_to_people(frame: "pl.DataFrame") -> None:
    """Print a table within the terminal's width. Text wraps, and figures are never cut."""
    from rich.cells import cell_len

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH
    cells = {column.name: [_cell(column.name), *map(_cell, column.to_list())] for column in frame}
    widths = {name: max(map(cell_len, texts)) for name, texts in cells.items()}
    figures = {name for name, dtype in frame.schema.items() if dtype.is_numeric()}
    least = {
        name: width if name in figures else min(width, _least_text(name, room))
        for name, width in widths.items()
    }
    for names in _parts(least, room):
        _print(cells, _narrowed({name: widths[name] for name in names}, least, room), figures)


def _least_text(name: str, room: int) -> int:
    """Names stay on one line, unless they would take much of it."""
    return _NARROWEST_TEXT if name in _FREE_TEXT else max(room // 3, _NARROWEST_TEXT)


def _span(widths: Collection[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _parts(widths: Mapping[str, int], room: int) -> list[list[str]]:
    """Split the columns into tables that fit, each of which starts with the first column."""
    names = list(widths)
    parts = [names[:2]]
    for name in names[2:]:
        if _span([widths[other] for other in (*parts[-1], name)]) > room:
            parts.append(names[:1])
        parts[-1].append(name)
    return parts


def _narrowed(widths: dict[str, int], least: Mapping[str, int], room: int) -> dict[str, int]:
    """Narrow the columns that have the most to spare, until the table fits."""
    for _ in range(_span(widths.values()) - room):
        name = max(widths, key=lambda name: widths[name] - least[name])
        widths[name] = max(widths[name] - 1, least[name])
    return widths


def _print(
    cells: Mapping[str, list[str]], widths: Mapping[str, int], figures: Collection[str]
) -> None:
    """Lay the table out here, since Rich's own takes a millisecond for each row."""
    columns = [_laid_out(cells[name], width, name in figures) for name, width in widths.items()]
    blanks = [" " * width for width in widths.values()]

    def lines(row: Sequence[list[str]]) -> Iterator[str]:
        for parts in zip_longest(*row):
            padded = (part or blank for part, blank in zip(parts, blanks, strict=True))
            yield (" " * _GAP).join(padded).rstrip()

    head, *rows = zip(*columns, strict=True)
    dash = "─" if (sys.stdout.encoding or "utf-8").lower().startswith("utf") else "-"
    top = [*(click.style(line, bold=True) for line in lines(head)), dash * _span(widths.values())]
    click.echo("\n".join([*top, *(line for row in rows for line in lines(row))]) + "\n")


def _laid_out(texts: list[str], width: int, to_right: bool) -> list[list[str]]:
    """Each cell's lines, padded to the width."""
    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    console = Console(width=width)

    @cache
    def lines(text: str) -> list[str]:
        parts = [text]
        if cell_len(text) > width:
            wrapped = Text(text).wrap(console, width, overflow="fold")
            parts = [line.plain.rstrip() for line in wrapped]
        padded = ((part, " " * (width - cell_len(part))) for part in parts)
        return [pad + part if to_right else part + pad for part, pad in padded]

    return list(map(lines, texts))


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:z,.4f}"
    if isinstance(value, int):
        return f"{value:,}"
    # What the terminal cannot show is spelt out before the columns are lined up.
    encoding = sys.stdout.encoding or "utf-8"
    text = "" if value is None else escape_controls(str(value))
    if len(text) > _LONGEST_CELL:
        text = f"{text[:_LONGEST_CELL]}... (whole with --format csv)"
    return text.encode(encoding, "backslashreplace").decode(encoding)
