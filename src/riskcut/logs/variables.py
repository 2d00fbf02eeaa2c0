"""List the variables that a log's options ask for, with their names and labels."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from unicodedata import category, normalize

from riskcut.errors import RiskcutError, counted
from riskcut.export.request import free_names
from riskcut.options.logs import ALL_HISTORY, EventOptions, Statistic
from riskcut.summaries.definitions import (
    AGES,
    Definitions,
    Derived,
    Log,
    Measure,
    length_of,
    months_of,
)
from riskcut.summaries.lookup import OTHER_LEVELS, Lookup, spell

_LABELS: dict[Statistic, str] = {
    "count": "Number of {events}",
    "active_days": "Days with {events}",
    "sum": "Total {column} of {events}",
    "mean": "Mean {column} of {events}",
    "min": "Lowest {column} of {events}",
    "max": "Highest {column} of {events}",
    "std": "Standard deviation of {column} of {events}",
    "last": "Latest {column} of {events}",
    "distinct": "Distinct values of {column} in {events}",
    "days_since_first": "Days since the first of the {events}",
    "days_since_last": "Days since the last of the {events}",
}
_OF_VALUES: Sequence[Statistic] = ("sum", "mean", "min", "max", "std", "last")


class Group(NamedTuple):
    """The events at one level of a `by` column, or all events."""

    by: str | None = None
    level: int | None = None


def requested(name: str, options: EventOptions, levels: Sequence[Group]) -> Iterator[Derived]:
    """Yield a log's variables: those of all its events, and then those of each level."""
    windows = sorted(set(options.windows), key=length_of)
    kinds: list[tuple[Statistic, str | None]] = [("count", None), ("active_days", None)]
    kinds += [(own, column) for column in dict.fromkeys(options.values) for own in _OF_VALUES]
    kinds += [("distinct", column) for column in dict.fromkeys(options.distinct)]

    def wanted(statistic: str) -> bool:
        return options.statistics is None or statistic in options.statistics

    for group in (Group(), *levels):
        for statistic, column in kinds:
            measures = [Measure(statistic, window, column, *group) for window in windows]
            adds_up = statistic in ("count", "sum")
            if wanted(statistic):
                yield from (Derived(name, measure) for measure in measures)
            if adds_up and wanted("ratio"):
                yield from (Derived(name, short, long) for short, long in pairwise(measures))
            if adds_up and wanted("share") and group.by is not None:
                yield from (Derived(name, m, replace(m, by=None, level=None)) for m in measures)
        for age in ("days_since_first", "days_since_last"):
            if wanted(age):
                yield Derived(name, Measure(age, ALL_HISTORY, None, *group))


def require_few(variables: Sequence[Derived], most: int, at_least: bool = False) -> None:
    if len(variables) > most:
        raise RiskcutError(
            f"The logs would give {'at least ' * at_least}{len(variables):,} variables, and the "
            f"limit is {most:,}. Ask for fewer windows, values, statistics or levels "
            "(max_levels), or raise max_derived."
        )


def define(logs: dict[str, Log], variables: Sequence[Derived]) -> Definitions:
    """Name each variable. Where two would share a name, the later one is numbered."""
    words = {name: _level_words(log.by) for name, log in logs.items()}
    names = free_names((_name(own, words[own.log]) for own in variables), ())
    return Definitions(logs, dict(zip(names, variables, strict=True)))


def _name(variable: Derived, level_words: Mapping[Group, str]) -> str:
    measure, over = variable.measure, variable.over
    parts = [variable.log, level_words.get(Group(measure.by, measure.level)), measure.column]
    if over and over.by != measure.by:
        parts += ["share", measure.window]
    elif over:
        parts += [measure.statistic, measure.window, "to", over.window]
    else:
        parts += [measure.statistic, None if measure.statistic in AGES else measure.window]
    return "_".join(_word(part) for part in parts if part)


@lru_cache(maxsize=1024)
def _word(text: str) -> str:
    """The letters, their marks and the digits, with _ between the words."""
    kept = (c if category(c)[0] in "LMN" else " " for c in normalize("NFKC", text))
    return "_".join("".join(kept).split()) or "x"


def _levels(lookup: Lookup) -> list[str | None]:
    """The level of each bin of a `by` column's look-up; the last is the missing value."""
    return [*(spell(group[0]) for group in lookup.groups or ()), None]


def _level_words(by: Mapping[str, Lookup]) -> dict[Group, str]:
    """Each level's part of a name. One that says little alone, such as 2, follows its column."""
    words = {
        Group(column, at): "missing" if level is None else _word(level.lower())[:40]
        for column, lookup in by.items()
        for at, level in enumerate(_levels(lookup))
    }
    uses = Counter(words.values())
    vague = re.compile(r"[\d_]+|.|missing|other|other_levels|true|false|yes|no", re.ASCII)
    return {
        group: f"{group.by}_{word.removesuffix('_levels')}"
        if uses[word] > 1 or (word.isascii() and vague.fullmatch(word))
        else word
        for group, word in words.items()
    }


def labels_of(definitions: Definitions) -> dict[str, str]:
    """Each variable in plain words."""
    variables = definitions.variables.items()
    return {name: _label(own, definitions.logs[own.log]) for name, own in variables}


def _label(variable: Derived, log: Log) -> str:
    measure, over, events = variable.measure, variable.over, variable.log.replace("_", " ")
    if measure.by is not None and measure.level is not None:
        level = _levels(log.by[measure.by])[measure.level]
        pooled = f"any other {measure.by}" if level == OTHER_LEVELS else f"{measure.by} {level}"
        events += f" with no {measure.by}" if level is None else f" with {pooled}"
    what = _LABELS[measure.statistic].format(events=events, column=measure.column)
    if measure.statistic in AGES:
        return what
    if over and over.by != measure.by:
        return f"{what} as a share of all, {_in_words(measure.window)}"
    return f"{what}, {_in_words(measure.window)}" + (
        f" over {_in_words(over.window)}" if over else ""
    )


def _in_words(window: str) -> str:
    if window == ALL_HISTORY:
        return "all history"
    unit = "month" if months_of(window) else "hour" if window.endswith("h") else "day"
    return "last " + counted(int(window.rstrip("hdmo")), unit).removeprefix("1 ")
