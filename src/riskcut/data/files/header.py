"""Find the column names among the first rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from riskcut.data.files.table import Words, check_columns
from riskcut.data.spelling import MISSING_WORDS
from riskcut.errors import RiskcutError, listing
from riskcut.options.reading import ReadingOptions

# The rows that are looked at, below any that the options skip.
HEAD_ROWS = 200

_FIGURE = re.compile(r"[-+(]?[$€£¥]?[.,]?\d[\d.,' /:-]*(?:[eE][-+]?\d+)? ?[%)$€]?")
_UNDERLINE = re.compile(r"[-=_+ ]*([-=_])\1\1[-=_+ ]*")
_UNIT = re.compile(
    r"(?i)[(\[].+[)\]]|.*[%$€£¥].*|.*\b(eur|usd|gbp|chf|cny|rmb|jpy|inr|percent|pct|count|number"
    r"|ratio|points|thousands?|millions?|years?|yrs|months?|weeks?|days?|jahre|monate|tage)\b.*"
    r"|[kmμ]?[gml]|[cm]m|m²|ms|s|min|h|[万千]?元|[岁年月天次]|个月"
)
# Two words above numbers may well be one applicant's special codes.
_FEWEST_NAMES = 3

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """A table's column names and labels, and where its data starts."""

    places: dict[str, int]
    """Each name's position in a row. Columns with neither a name nor a value are left out."""

    labels: dict[str, str]
    cells: Row
    """The row of names as it is written, which is empty if there is none."""

    body: int
    """The index of the first row of data."""

    notes: list[str]


def find_header(
    head: Sequence[Row],
    options: ReadingOptions,
    words: Words,
    lines: Sequence[int] = (),
    filled_later: Collection[int] = (),
) -> Header:
    """Find the header in `head`.

    A text file gives the `lines` on which its rows start, and a sheet the columns that are
    `filled_later`, below `head`.
    """
    return _Finder(head, options, words, lines, filled_later).find()


class _Finder:
    def __init__(
        self,
        head: Sequence[Row],
        options: ReadingOptions,
        words: Words,
        lines: Sequence[int],
        filled_later: Collection[int],
    ) -> None:
        self._head, self._words, self._filled_later = head, words, filled_later
        self._given, self._data_row, self._lines = options.header_row, options.data_row, lines
        self._rows = {
            i: [c.strip() for c in row] for i, row in enumerate(head) if not is_empty(row)
        }

    def find(self) -> Header:
        self._check()
        if self._given == 0:
            return self._without_names(min(self._from((self._data_row or 1) - 1)), [])
        if self._given:
            return self._with_names(self._given - 1, [])
        first = _below_titles(self._rows)
        if self._data_row and first >= self._data_row - 1:
            return self._without_names(min(self._from(self._data_row - 1)), [])
        if self._data_row or not self._is_data(first):
            return self._with_names(first, self._titles(first))
        # A row of data with many empty cells looks like a title.
        first = min(i for i in self._rows if i == first or (i < first and self._fits(i, first)))
        note = (
            f"{self._at([first])} taken for data, so the columns are named column_1 and so on. "
            f"If it holds names, give --header-row {first + 1}."
        )
        return self._without_names(first, [*self._titles(first), note])

    def _check(self) -> None:
        if not self._rows:
            raise RiskcutError("It is empty.")
        if self._given and self._given - 1 not in self._rows:
            raise RiskcutError(
                f"Row {self._given} is empty, so it holds no names. Check --header-row."
            )
        if self._data_row and not (self._given or 0) < self._data_row <= max(self._rows) + 1:
            raise RiskcutError(
                f"Row {self._data_row} is not between the names and the end. Check --data-row."
            )

    def _from(self, first: int) -> dict[int, list[str]]:
        return {index: row for index, row in self._rows.items() if index >= first}

    def _at(self, indexes: Sequence[int]) -> str:
        if self._lines:
            return naming("Line", [self._lines[index] for index in indexes])
        return naming("Row", [index + 1 for index in indexes])

    def _titles(self, first: int) -> list[str]:
        if titles := [index for index in self._rows if index < first]:
            return [f"{self._at(titles)} skipped as a title. If that is wrong, give --header-row."]
        return []

    def _is_data(self, index: int) -> bool:
        row, *body = self._from(index).values()
        if any(cell in self._words for cell in row):
            return False
        return is_known(row, _numbered(len(row)), self._words) or _is_data(row, body)

    def _fits(self, index: int, first: int) -> bool:
        """Tell whether a row that looks like a title is a row of the data below it."""
        row, body = self._rows[index], list(self._from(first).values())
        known = is_known(row, _numbered(len(row)), self._words)
        is_whole = len(row) == len(body[0]) and all(i in self._rows for i in range(index, first))
        return known or (
            is_whole and not any(_words_above_numbers(row, body)) and has_value(row, body)
        )

    def _without_names(self, first: int, notes: list[str]) -> Header:
        width = len(self._head[first])
        check_columns(width)
        places = _numbered(width) if self._lines else self._places([""] * width, first, first)
        return Header(places, {}, [], first, notes)

    def _with_names(self, first: int, notes: list[str]) -> Header:
        names, row, body = self._rows[first], first, first + 1
        labels: Row = []
        second = min(self._from(body), default=None)
        if self._data_row:
            body = self._data_row - 1
            labels = self._rows[second] if second is not None and second < body else []
        elif second is not None and self._is_second_header(first, second):
            labels, body = self._rows[second], second + 1
            if not self._given and not _is_underline(labels) and _lower_names(names, labels):
                row, names, labels = second, _fill(labels, names), names
            notes = [*notes, self._second_note(first, second, row)]
        places = self._places(names, row, body)
        labelled = {name: at(labels, place) for name, place in places.items()}
        labelled = {n: text for n, text in labelled.items() if text.strip("-=_ ") and text != n}
        return Header(places, labelled, self._head[row], body, notes)

    def _second_note(self, first: int, second: int, row: int) -> str:
        if row == second:
            return (
                f"{self._at([second])} taken for the names, and the one above for labels. "
                f"If it is data, give --header-row {first + 1}."
            )
        is_underline = _is_underline(self._rows[second])
        option = f"--data-row {second + 1}" if is_underline else f"--header-row {first + 1}"
        return f"{self._at([second])} skipped as part of the header. If it is data, give {option}."

    def _is_second_header(self, first: int, second: int) -> bool:
        """Tell whether a row holds dashes, units or names. In doubt it is data."""
        names, (row, *body) = self._rows[first], self._from(second).values()
        if is_known(row, {name: place for place, name in enumerate(names)}, self._words):
            return False
        if _is_underline(row):
            return not has_value(row, body)
        if self._given or has_value(row, body) or not any(_words_above_numbers(row, body)):
            return False
        return _are_units(row) or _are_names(row, names, body)

    def _places(self, names: Row, row: int, body: int) -> dict[str, int]:
        return _places(names, list(self._from(body).values()), self._filled_later, row + 1)


def naming(noun: str, numbers: Sequence[int]) -> str:
    """Begin a sentence about some consecutive lines or rows."""
    if len(numbers) == 1:
        return f"{noun} {numbers[0]:,} was"
    return f"{noun}s {numbers[0]:,} to {numbers[-1]:,} were"


def is_empty(row: Row) -> bool:
    return not "".join(row).strip()


def _numbered(width: int) -> dict[str, int]:
    return {f"column_{place + 1}": place for place in range(width)}


def at(row: Row, place: int) -> str:
    return row[place] if place < len(row) else ""


def _fill(row: Row, other: Row) -> list[str]:
    """Fill a row's empty cells from the other, as a merged cell has its text in the upper row."""
    return [at(row, place) or at(other, place) for place in range(max(len(row), len(other)))]


def _below_titles(rows: dict[int, list[str]]) -> int:
    """Find the first row that is not a title.

    A title fills at most half as many cells as the table does, or stands apart from it.
    """
    filled = {index: sum(map(bool, row)) for index, row in rows.items()}
    usual = sorted(filled.values())[len(filled) * 3 // 4]

    def is_title(index: int) -> bool:
        # pandas leaves the name of its index empty.
        count = filled[index] + (not rows[index][0] and at(rows.get(index + 1, []), 0) == "0")
        apart = index + 1 not in rows or rows[index][0].startswith("#")
        return count <= usual / 2 or (count < usual and apart)

    return next(index for index in rows if not is_title(index))


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_WORDS and not _FIGURE.fullmatch(cell)


def holds_figures(body: Sequence[Row], place: int) -> bool:
    """Tell whether a column holds mostly numbers or dates."""
    cells = [at(row, place) for row in body[:20]]
    return sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > sum(map(is_word, cells))


def is_known(row: Row, places: Mapping[str, int], words: Words) -> bool:
    """Tell whether a row holds a word that an earlier fit knew in the same column."""
    return any(
        cell in (word.strip().casefold() for word in known)
        for name, known in words.items()
        if name in places and (cell := at(row, places[name]).casefold())
    )


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def resembles(cell: str, place: int, body: Sequence[Row]) -> bool:
    """Tell whether a word recurs in its column, perhaps with other digits as in A1 and A2."""
    start, shape = re.split(r"\d", cell, maxsplit=1)[0], _shape(cell)
    below = (at(row, place) for row in body)
    return any(other.startswith(start) and _shape(other) == shape for other in below)


def has_value(row: Row, body: Sequence[Row]) -> bool:
    """Tell whether a row holds a number, a date or a word like one below it."""
    if any(map(_FIGURE.fullmatch, row)):
        return True
    return any(is_word(cell) and resembles(cell, place, body) for place, cell in enumerate(row))


def _words_above_numbers(row: Row, body: Sequence[Row]) -> Iterator[str]:
    """Yield the words of a row that stand above numbers or dates, and do not recur among them."""
    for place, cell in enumerate(row):
        if is_word(cell) and holds_figures(body, place) and not resembles(cell, place, body):
            yield cell


def _is_data(row: Row, body: Sequence[Row]) -> bool:
    """Tell whether a first row is data: it has numbers above numbers, or mostly levels that recur
    below, and no word above numbers.
    """
    # Joined files repeat their header, perhaps with a byte-order mark.
    body = [below for below in body if [below[0].lstrip("\ufeff"), *below[1:]] != row]
    figures = [place for place, cell in enumerate(row) if _FIGURE.fullmatch(cell)]
    columns = zip(row, zip_longest(*body), strict=False)
    levels = sum(cell in column for cell, column in columns if cell)
    is_like = any(holds_figures(body, place) for place in figures) or levels > max(len(row) / 2, 1)
    return is_like and not any(_words_above_numbers(row, body))


def _is_underline(row: Row) -> bool:
    return bool(_UNDERLINE.fullmatch(" ".join(row)))


def _are_units(row: Row) -> bool:
    words = list(filter(is_word, row))
    return 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) > len(words)


def _tells_apart(row: Row, other: Row) -> bool:
    """Tell whether `row` has a different name for every column that either row fills."""
    return len(set(row) - {""}) == sum(map(bool, _fill(row, other)))


def _are_names(row: Row, upper: Row, body: Sequence[Row]) -> bool:
    """Tell whether a second row names all the columns, or completes an upper row of groups."""
    named = len(set(_words_above_numbers(row, body)))
    upper = [upper[0] or "index", *upper[1:]]  # pandas leaves the name of its index empty.
    if not _tells_apart(upper, row):
        return named > 1
    return named >= _FEWEST_NAMES and all(
        row[place] for place in range(1, len(row)) if at(upper, place)
    )


def _lower_names(upper: Row, lower: Row) -> bool:
    """Tell whether the lower of two header rows has the names, which must all be different."""
    return not _are_units(lower) and (_tells_apart(lower, upper) or not _tells_apart(upper, lower))


def _places(
    names: Row, body: Sequence[Row], filled_later: Collection[int], number: int
) -> dict[str, int]:
    check_columns(len(names))
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise RiskcutError(
            f"Row {number} names more than one column {listing(repeated)}. Rename them, or if "
            "the names are in another row, give it with --header-row, or 0 if there are none."
        )
    places, taken = {}, set(names)
    for place, name in enumerate(names):
        if name:
            places[name] = place
        elif place in filled_later or any(at(row, place) for row in body):
            made_up = f"column_{place + 1}"
            while made_up in taken:
                made_up += "_"
            places[made_up] = place
    return places
