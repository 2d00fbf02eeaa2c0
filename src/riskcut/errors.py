"""The one error and the one warning that riskcut raises, and the wording they share."""

import difflib
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from inspect import currentframe
from pathlib import Path
from traceback import walk_stack

_PACKAGE = str(Path(__file__).parent)
_REASONS_SHOWN = 5
_NOTES_SHOWN = 3

FILE_TOPIC = "File"


class RiskcutError(ValueError):
    """Bad input. The message names the column, the cause and the remedy."""


class RiskcutWarning(UserWarning):
    """The result stands, but something in the data needs a look."""


def warn(message: str) -> None:
    """Warn at the user's own line, however deep in riskcut the cause was found."""
    stack = walk_stack(currentframe())
    ours = [frame.f_code.co_filename.startswith(_PACKAGE) for frame, _ in stack]
    warnings.warn(message, RiskcutWarning, stacklevel=[*ours, False].index(False) + 1)


@dataclass(frozen=True)
class Note:
    """Something that a fit skipped, merged, guessed or set aside, and how to overrule it."""

    topic: str
    variable: str | None
    text: str
    """A sentence; with a variable, one that continues from its name."""

    def __str__(self) -> str:
        return self.text if self.variable is None else f"{self.variable!r} {self.text}"


def announce(notes: Iterable[Note]) -> None:
    """Give one warning for each topic, so that a table of thousands of columns stays readable."""
    by_topic: dict[str, list[Note]] = {}
    for note in notes:
        if note.topic != FILE_TOPIC:  # whose notes were given as the file was read
            by_topic.setdefault(note.topic, []).append(note)
    for alike in by_topic.values():
        rest = [note.variable or note.text for note in alike[_NOTES_SHOWN:]]
        more = [f"Likewise {listing(rest)}: see the notes or the report."] * bool(rest)
        warn(" ".join([*_with_advice_once(alike[:_NOTES_SHOWN]), *more]))


def _with_advice_once(notes: list[Note]) -> list[str]:
    """Where several notes end in the same sentence, only the last keeps it."""
    starts, _, ends = zip(*(str(note).rpartition(". ") for note in notes), strict=True)
    if len(set(ends)) > 1 or not all(starts):
        return list(map(str, notes))
    return [*(f"{start}." for start in starts), ends[0]]


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quote the first few values, and count the rest."""
    items = list(values)
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def first_reasons(reasons: Mapping[str, str]) -> list[str]:
    """Say why each of the first few columns was left out, in one sentence each."""
    return [f"{name!r}: {reason}." for name, reason in reasons.items()][:_REASONS_SHOWN]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """Suggest the known name nearest to a mistyped one, or else list the known names."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listing(by_folded.values(), most=12)}."
