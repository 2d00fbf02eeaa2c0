"""Split delimited text into lines, and find what separates and quotes their fields."""

import contextlib
import csv
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING

import numpy as np

from riskcut.data.files.header import holds_figures
from riskcut.errors import RiskcutError

if TYPE_CHECKING:
    from _csv import Reader

_LONE_RETURN = re.compile(rb"\r(?!\n)")


def split_lines(block: bytes) -> Iterator[str]:
    return (line.decode() for line in block.splitlines(keepends=True))


def lines_backwards(block: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield a block's lines from the last to the first, each with its position."""
    end = len(block)
    while end:
        stop = end - (2 if block.endswith(b"\r\n", 0, end) else 1)
        start = block.rfind(b"\n", 0, stop) + 1
        start = block.rfind(b"\r", start, stop) + 1 or start
        yield start, block[start:end]
        end = start


def is_wrapped(row: Sequence[str], separator: str, width: int) -> bool:
    """Tell whether a line's one field is itself a whole row."""
    if len(row) != 1 or width == 1:
        return False
    return row[0].count(separator) + 1 >= width or f'{separator}"' in row[0]


def refuse_wrapped(row: Sequence[str], line: int, separator: str, width: int) -> None:
    if is_wrapped(row, separator, width):
        raise RiskcutError(
            f"Line {line:,} is wrapped whole in quotation marks, as when a spreadsheet opens a "
            "file as one column and saves it. Use the original file, or export it again."
        )


def aligned_reader(lines: Sequence[str], *, strict: bool = False) -> "Reader":
    """Read lines in which any run of spaces is one separator."""
    trimmed = (re.sub(r" +(?=[\r\n]*$)", "", line) for line in lines)
    return csv.reader(trimmed, delimiter=" ", skipinitialspace=True, strict=strict)


def _paragraph(lines: Sequence[str]) -> list[str]:
    return list(takewhile(str.strip, dropwhile(str.isspace, lines)))


def _is_table(rows: Sequence[Sequence[str]]) -> bool:
    widths = set(map(len, rows))
    return len(rows) > 1 and len(widths) == 1 and widths != {1}


def is_aligned(lines: Sequence[str]) -> bool:
    """Tell whether spaces line the columns up, so that two of them enclose no empty cell."""
    lines = _paragraph(lines)
    has_runs = any("" in row for row in csv.reader(lines, delimiter=" "))
    return has_runs and _is_table(list(aligned_reader(lines)))


def is_spaced(lines: Sequence[str]) -> bool:
    """Tell whether spaces, and nothing else, part the first lines into columns with numbers."""
    lines = _paragraph(lines)
    if not lines or re.search(r"[,;|\t]", re.sub(r'"[^"]*"', "", lines[0])):
        return False
    rows = list(aligned_reader(lines) if is_aligned(lines) else csv.reader(lines, delimiter=" "))
    return _is_table(rows) and any(holds_figures(rows[1:], place) for place in range(len(rows[0])))


def unpadded(lines: Sequence[str], separator: str) -> list[str]:
    """Remove the spaces around quoted fields, which would hide the quotation marks."""
    if separator == " ":
        return list(lines)
    edge = re.escape(separator) + r"\r\n"
    quoted = re.compile(f'(?<![^{edge}]) *+("[^"]*+(?:""[^"]*+)*+") *+(?![^{edge}])')
    return list(split_lines(quoted.sub(r"\1", "".join(lines)).encode()))


def is_well_formed(block: bytes) -> bool:
    """Tell whether Polars can split a block: no line ends in a lone return, and quotes pair up."""
    if b"\r" in block and _LONE_RETURN.search(block):
        return False
    return b'"' not in block or count_of(block, '"') % 2 == 0


def count_of(block: bytes, character: str) -> int:
    """Count a character in a block, several times as fast as `bytes.count` does."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def guess_separator(lines: Sequence[str]) -> str:
    """Find the separator on which the header and the line below it agree."""
    unquoted = re.sub(r'"[^"]*"', "x", "".join(lines[:50])).splitlines()
    bare = [re.sub(r"[^,;|\t0-9]+", "x", line) for line in unquoted if line.strip()]
    # Titles have few separators. A comma before a digit may be a decimal mark.
    counts = [len(re.findall(r"[;|\t]|,(?![0-9])", line)) for line in bare]
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", "|", ","]
    for first in [at for at, found in enumerate(counts) if found >= max(counts) / 2][:3]:
        with contextlib.suppress(csv.Error):
            return sniffer.sniff("\n".join(bare[first : first + 2]), ",;|\t").delimiter
    return ","
