"""Judge a log by its survey: choose its levels, see if its times are dates, and word its notes."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np

from riskcut.data.meaning import main_spellings
from riskcut.errors import RiskcutError, counted, listing
from riskcut.logs.survey import LevelCounts, Survey
from riskcut.logs.variables import Group
from riskcut.options.logs import EventOptions
from riskcut.summaries.definitions import SIX_DIGITS, TICKS, Clock, Log, length_of
from riskcut.summaries.lookup import OTHER_LEVELS, Level, Lookup, Reading, spell

_CASELESS = Reading("caseless")
# With over this share at midnight, the times are dates. Rounding to the hour gives only 1 in 24.
_MIDNIGHT_SHARE = 0.25
# Fewer applications may all be new customers, and fewer events may all be at midnight by chance.
_FEWEST_TO_JUDGE = 30
# Among the events of so many applications, even a rare level should turn up.
_SHOWING_EVERY_LEVEL = 500


def level_lookup(levels: Sequence[Level], has_missing: bool) -> Lookup:
    """Number these levels, then all others together, then the missing value if it stands alone."""
    groups = (*((level,) for level in levels), (OTHER_LEVELS,))
    return Lookup(groups=groups, missing_bin=len(levels) + has_missing, reading=_CASELESS)


def choose_levels(
    by: str, counts: LevelCounts, options: EventOptions, fewest_keys: int
) -> tuple[Lookup, list[Group], list[str]]:
    """A `by` column's look-up, the levels that get variables, and what to say of the others."""
    merged = _in_main_spellings(counts)
    ranked = sorted(merged.events, key=lambda v: (-merged.events[v], v is None, spell(v or "")))
    least = options.min_level_share * merged.events.total()
    common = [v for v in ranked if merged.events[v] >= least and len(merged.keys[v]) >= fewest_keys]
    common = [level for level in common if level != OTHER_LEVELS][: options.max_levels]
    named = sorted((level for level in common if level is not None), key=spell)
    lookup, pooled = level_lookup(named, None in common), len(ranked) - len(common)
    bins = [*range(len(named)), *[len(named) + 1] * (None in common)]
    if not pooled:
        return lookup, [Group(by, at) for at in bins], []
    events = merged.events.total() - sum(merged.events[level] for level in common)
    said = f"{by!r} has {counted(pooled, 'rare level')}, with {counted(events, 'event')},"
    outcome = "pooled as other" if common else "and none common enough for variables of its own"
    groups = [Group(by, at) for at in (*bins, len(named))] if common else []
    return lookup, groups, [f"{said} {outcome}: see max_levels and min_level_share."]


def _in_main_spellings(counts: LevelCounts) -> LevelCounts:
    """Merge the levels that differ only in letter case or padding, under the commonest spelling."""
    words = [level for level in counts.events if isinstance(level, str)]
    rows = np.array([counts.events[word] for word in words], np.int64)
    main = dict(zip(words, main_spellings(words, rows, _CASELESS, ()), strict=True))
    merged = LevelCounts()
    for level, events in counts.events.items():
        own = main[level] if isinstance(level, str) else level
        merged.add(own, events, counts.keys[level])
    return merged


def absent_levels(by: str, levels: Sequence[Level], survey: Survey) -> Iterator[str]:
    held = {_CASELESS.key(level) for level in survey.levels[by].events if level is not None}
    if absent := [level for level in levels if _CASELESS.key(level) not in held]:
        yield f"No event's {by!r} is {listing(absent)}: check the spelling."


def lost_in_scoring(log: Log, fitted: Log, survey: Survey) -> Iterator[str]:
    """Note the times of day and the levels that the log had in fitting, and now lacks."""
    for now, then in zip(log.clocks, fitted.clocks, strict=True):
        if now.dated and not then.dated:
            yield f"{now.column!r} had times of day in fitting, and has dates without one now."
    for by, lookup in log.by.items() if survey.with_events >= _SHOWING_EVERY_LEVEL else ():
        yield from absent_levels(by, list(lookup.matches), survey)


def looks_dated(clock: Clock, survey: Survey) -> bool:
    """Whether so many times are at midnight that they must be dates with no time of day."""
    return survey.midnights[clock.column] > _MIDNIGHT_SHARE * survey.counted


def require_matches(log: Log, survey: Survey, scoring: bool) -> None:
    """Refuse a log that no application's key is found in. A few to be scored may all be new."""
    may_be_new = scoring and survey.applications < _FEWEST_TO_JUDGE and not survey.nearly_matched
    if survey.matched or may_be_new or not survey.applications:
        return
    if survey.without_time == survey.applications:
        raise RiskcutError(f"No application has a time in {log.as_of.column!r}.")
    if not survey.events:
        raise RiskcutError("It has no events.")
    cause = (
        f"{counted(survey.nearly_matched, 'event')} would match but for leading zeros, letter case "
        "or quotes. Write the keys alike in both tables."
        if survey.nearly_matched
        else "Check that both columns hold the same kind of key."
    )
    raise RiskcutError(
        f"No event's {log.key!r} matches an application's {log.application_key!r}. {cause}"
    )


def findings(log: Log, survey: Survey, options: EventOptions, scoring: bool) -> list[str]:
    """The sentences of a log's note. In scoring, new customers and later events are expected."""
    usual = [] if scoring else [*_later(log, survey), *_guesses(log, survey, options)]
    midnights = list(_midnights(log, survey, options))
    if midnights and not scoring:
        raise RiskcutError(f"{midnights[0]} If they are times, set midnight to time.")
    said = [*_left_out(log, survey), *usual, *_cut_short(survey), *midnights]
    if not scoring and (said or survey.with_events < survey.applications):
        share = f"{survey.with_events / max(survey.applications, 1):.1%}"
        of_all = f"{survey.with_events:,} of {counted(survey.applications, 'application')}"
        said.insert(0, f"{of_all} ({share}) have an earlier event.")
    elif survey.events and survey.applications and not survey.matched:
        said.insert(0, f"None of its {counted(survey.events, 'event')} has an applicant's key.")
    return said


def _left_out(log: Log, survey: Survey) -> Iterator[str]:
    if survey.nearly_matched:
        yield (
            f"Left out {counted(survey.nearly_matched, 'event')} whose {log.key!r} matches an "
            "application's but for leading zeros, letter case or quotes: write the keys alike."
        )
    if survey.timeless:
        columns = " or ".join(repr(clock.column) for clock in log.clocks[1:])
        yield f"Left out {counted(survey.timeless, 'event')} with no {columns}."
    if survey.without_key:
        some = counted(survey.without_key, "application")
        yield f"With no {log.application_key!r}, {some} can have no events."
    if survey.without_time:
        some = counted(survey.without_time, "application")
        yield f"With no {log.as_of.column!r}, every variable is missing for {some}."


def _later(log: Log, survey: Survey) -> Iterator[str]:
    if survey.later:
        yield f"Left out {counted(survey.later, 'event')} not yet known at {log.as_of.column!r}."


def _guesses(log: Log, survey: Survey, options: EventOptions) -> Iterator[str]:
    for clock in log.clocks:
        if clock.form in TICKS:
            yield f"{clock.column!r} is read as {clock.form} since 1970, in UTC."
        elif clock.form in SIX_DIGITS.values():
            yield f"{clock.column!r} is read as {clock.form.upper()}, from 1930 to 2029."
    for clock in log.clocks[1:]:
        midnights = survey.midnights[clock.column]
        if clock.dated and options.midnight is None and 0 < midnights < survey.counted:
            yield (
                f"In {counted(midnights, 'event')}, {clock.column!r} is midnight, and is taken for "
                "a date, known only from the next day: see the option midnight."
            )


def _midnights(log: Log, survey: Survey, options: EventOptions) -> Iterator[str]:
    """Warn of times that look like dates but count as times, as those with a zone always do."""
    for clock in log.clocks[1:]:
        is_in_doubt = (
            not clock.dated and options.midnight != "time" and survey.counted >= _FEWEST_TO_JUDGE
        )
        if is_in_doubt and looks_dated(clock, survey):
            yield (
                f"{clock.column!r} is often midnight, which counts as a time here. If those are "
                "dates, later events of the same day leak in: convert the column to dates."
            )


def _cut_short(survey: Survey) -> Iterator[str]:
    windows = sorted((w for w, rows in survey.cut_short.items() if rows), key=length_of)
    if windows and survey.first is not None:
        start = datetime(1970, 1, 1) + timedelta(microseconds=survey.first)
        some = ", ".join(f"{window} for {survey.cut_short[window]:,}" for window in windows)
        yield (
            f"The log begins in {start:%Y-%m}, so some applications' windows begin before it "
            f"does: {some}."
        )
