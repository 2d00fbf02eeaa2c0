"""A first pass over a log: which events count, and which levels are common."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import polars as pl

from riskcut.data.columns import as_levels, is_text, read_only
from riskcut.errors import RiskcutError
from riskcut.logs.applications import Applications
from riskcut.logs.events import Events
from riskcut.logs.kernels import LATER, NO_MATCH, NO_TIME, tally, tally_levels
from riskcut.logs.keys import NOTHING, loosely
from riskcut.options.logs import ALL_HISTORY
from riskcut.runtime import in_threads
from riskcut.summaries.arrays import Codes, Ints
from riskcut.summaries.definitions import DAY, Log
from riskcut.summaries.lookup import Level

MOST_LEVELS = 100_000
# The keys of each level are counted up to this many.
KEYS_COUNTED = 10
# A log may have begun this many of its usual gaps before its first event.
_GAPS = 10


@dataclass
class LevelCounts:
    """The events that count at each level of a `by` column, and the first few of their keys."""

    events: Counter[Level | None] = field(default_factory=Counter)
    keys: dict[Level | None, set[int]] = field(default_factory=dict)

    def add(self, level: Level | None, events: int, keys: Iterable[int]) -> None:
        self.events[level] += events
        if len(own := self.keys.setdefault(level, set())) < KEYS_COUNTED:
            own.update(keys)


@dataclass
class Survey:
    """What was found in a log. An event counts if some application of its key knows it."""

    applications: int = 0
    with_events: int = 0
    without_key: int = 0
    without_time: int = 0
    counted: int = 0
    later: int = 0
    timeless: int = 0
    unmatched: int = 0
    nearly_matched: int = 0
    """The unmatched events whose key differs from an application's only by padding or case."""
    midnights: Counter[str] = field(default_factory=Counter)
    """The events that count and are at midnight, for each column of times."""
    first: int | None = None
    """The time of the log's first event."""
    cut_short: dict[str, int] = field(default_factory=dict)
    """For each window, the applications for which it begins before the log does."""
    levels: dict[str, LevelCounts] = field(default_factory=dict)

    @property
    def matched(self) -> int:
        return self.counted + self.later + self.timeless

    @property
    def events(self) -> int:
        return self.matched + self.unmatched


def earliest_start(first: int, last: int, events: int) -> int:
    """The earliest that recording may have begun: a few usual gaps before the first event."""
    return first - max(DAY, _GAPS * (last - first) // (events - 1)) if events > _GAPS else NOTHING


def too_many_levels(by: str) -> RiskcutError:
    return RiskcutError(
        f"Column {by!r} has over {MOST_LEVELS:,} levels, the limit for by. Name it in distinct."
    )


class Surveyor:
    """Surveys a log on this machine, a batch at a time."""

    def __init__(self, applications: Applications, keys: pl.Series, log: Log, by: Sequence[str]):
        self._applications, self._keys, self._log = applications, keys, log
        self._survey = Survey(levels={name: LevelCounts() for name in by})
        self._counts = np.zeros(len(applications) + 3, np.int64)
        self._timed, self._first, self._last = 0, 2**62, NOTHING

    @property
    def owned(self) -> Ints:
        """The number of events that each application is the first to know."""
        return self._counts[:-3]

    def add(self, events: Events) -> None:
        jobs: list[Callable[[], object]] = [
            partial(self._add_events, events),
            *(partial(events.levels, by) for by in self._survey.levels),
        ]
        in_threads(lambda job: job(), jobs, events.frame.height)
        for name, counts in self._survey.levels.items():
            self._add_levels(name, counts, events, events.owners(self._applications, self._log))

    def _add_events(self, events: Events) -> None:
        owners, unmatched = events.owners(self._applications, self._log), self._counts[NO_MATCH]
        times, *late = map(read_only, events.written_times(self._log))
        midnights, timed, first, last = tally(owners, times, self._counts)
        self._survey.midnights[events.columns.time] += midnights
        for name, arrived in zip(events.columns.times[1:], late, strict=True):
            self._survey.midnights[name] += tally(owners, arrived, self._counts.copy())[0]
        self._timed += timed
        self._first, self._last = min(self._first, first), max(self._last, last)
        if self._counts[NO_MATCH] > unmatched:
            self._add_unmatched(events.frame.get_column(events.columns.key), owners)

    def _add_unmatched(self, keys: pl.Series, owners: Codes) -> None:
        if is_text(keys.dtype) or is_text(self._keys.dtype):
            found = keys.alias("key").filter(pl.Series(owners == NO_MATCH)).value_counts()
            is_near = loosely(found["key"]).is_in(self._loose_keys.implode())
            self._survey.nearly_matched += int(found["count"].filter(is_near).sum())

    @cached_property
    def _loose_keys(self) -> pl.Series:
        applications = self._applications
        return loosely(self._keys.gather(applications.rows[applications.keys != NOTHING]))

    def _add_levels(self, name: str, counts: LevelCounts, events: Events, owners: Codes) -> None:
        levels, places = events.levels(name)
        if len(levels) <= MOST_LEVELS:
            found, keys = (
                np.zeros(len(levels), np.int64),
                np.full((len(levels), KEYS_COUNTED), NOTHING),
            )
            tally_levels(places, owners, events.keys, found, keys)
            for level, count, own in zip(as_levels(levels), found.tolist(), keys, strict=True):
                if count:
                    counts.add(level, count, own[own != NOTHING].tolist())
        if max(len(levels), len(counts.events)) > MOST_LEVELS:
            raise too_many_levels(name)

    def finish(self, windows: Iterable[str]) -> Survey:
        survey, applications = self._survey, self._applications
        survey.applications, survey.counted = len(applications), int(self.owned.sum())
        survey.without_time = int(np.count_nonzero(~applications.has_time))
        survey.without_key = (
            int(np.count_nonzero(applications.keys == NOTHING)) - survey.without_time
        )
        survey.unmatched, survey.timeless, survey.later = self._counts[
            [NO_MATCH, NO_TIME, LATER]
        ].tolist()
        so_far, starts = np.append(0, self.owned.cumsum()), applications.starts
        before_key = so_far[starts[:-1]].repeat(np.diff(starts))
        survey.with_events = int(np.count_nonzero(so_far[1:] > before_key))
        if self._timed:
            survey.first, start = self._first, earliest_start(self._first, self._last, self._timed)
            for window in (own for own in windows if own != ALL_HISTORY):
                early = applications.has_time & (applications.edges(window, self._log) < start)
                survey.cut_short[window] = int(np.count_nonzero(early))
        return survey
