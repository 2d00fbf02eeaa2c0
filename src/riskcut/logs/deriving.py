"""The steps of deriving: open each log, survey it, define its variables, and compute them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from riskcut.data.columns import zoned_from_objects
from riskcut.data.datasets import Dataset
from riskcut.data.frames import open_dataset
from riskcut.data.on_spark import SparkDataset
from riskcut.data.origin import Derivation
from riskcut.errors import Note, RiskcutError, listing
from riskcut.logs.events import LogColumns, about
from riskcut.logs.findings import (
    absent_levels,
    choose_levels,
    findings,
    level_lookup,
    looks_dated,
    lost_in_scoring,
    require_matches,
)
from riskcut.logs.local import LocalDeriver, LocalJoin
from riskcut.logs.spark import SparkDeriver, SparkJoin
from riskcut.logs.survey import Survey
from riskcut.logs.times import agreed_clocks
from riskcut.logs.variables import Group, define, labels_of, requested, require_few
from riskcut.options.logs import DeriveOptions, LogOptions
from riskcut.options.reading import ReadingOptions
from riskcut.summaries.definitions import (
    Clock,
    Definitions,
    Derived,
    Log,
    distinct_columns,
    measures_in,
    value_columns,
)

Deriver = LocalDeriver | SparkDeriver
Join = LocalJoin | SparkJoin


def derive_new(
    own: Dataset, options: DeriveOptions, fewest_keys: int, reread: bool = False
) -> Dataset:
    """Add the variables that the options ask for, to a table that may be `reread` many times.

    A level gets variables of its own only if at least `fewest_keys` keys have it.
    """
    as_of = _check_request(own, options)
    deriver, logs, notes = _deriver(own, len(options.logs), reread), {}, []
    variables: list[Derived] = []
    paths: list[Path] = []
    for name, entry in options.logs.items():
        with about(name):
            events = _open_events(entry)
            key, columns = entry.application_key or str(entry.key), _columns_of(entry)
            join = deriver.join(name, key, as_of, events, columns, None)
            log, survey = _surveyed(join, key, entry)
            require_matches(log, survey, scoring=False)
            logs[name], levels, of_levels = _with_levels(log, survey, entry, fewest_keys)
        variables += requested(name, entry, levels)
        notes += _note(name, [*findings(log, survey, entry, scoring=False), *of_levels])
        paths += events.paths
    require_few(variables, options.max_derived)
    definitions = define(logs, variables)
    _require_new_names(own, definitions)
    return _finished(deriver, Derivation(definitions, tuple(notes), tuple(paths)))


def derive_again(
    own: Dataset, definitions: Definitions, given: Mapping[str, LogOptions], reread: bool
) -> Dataset:
    """Add variables as an earlier fit defined them."""
    if absent := [name for name in definitions.logs if name not in given]:
        raise RiskcutError(f"The variables need the events of {listing(absent)} too, in logs.")
    own.require(definitions.joins, "by which the logs are joined")
    deriver, logs, notes = _deriver(own, len(definitions.logs), reread), {}, []
    paths = list(own.derivation.paths)
    for name, fitted in definitions.logs.items():
        entry, measures = given[name], measures_in(definitions.of_log(name).values())
        known_at = fitted.known_at.column if fitted.known_at else None
        values, distinct = value_columns(measures), distinct_columns(measures)
        columns = LogColumns(
            fitted.key, fitted.time.column, known_at, [*fitted.by], values, distinct
        )
        with about(name):
            _require_as_fitted(entry, columns)
            events = _open_events(entry, columns.every)
            join = deriver.join(
                name, fitted.application_key, fitted.as_of.column, events, columns, fitted
            )
            log, windows = _as_fitted(join, fitted, entry), list({m.window for m in measures})
            log, survey = _with_dates(join, log, [*log.by], windows, guess=False)
            logs[name] = log
            require_matches(log, survey, scoring=True)
        notes += _note(
            name,
            [*findings(log, survey, entry, scoring=True), *lost_in_scoring(log, fitted, survey)],
        )
        paths += events.paths
    derivation = Derivation(replace(definitions, logs=logs), tuple(notes), tuple(paths))
    return _finished(deriver, derivation)


def _deriver(own: Dataset, n_logs: int, reread: bool) -> Deriver:
    return SparkDeriver(own, reread) if isinstance(own, SparkDataset) else LocalDeriver(own, n_logs)


def _finished(deriver: Deriver, derivation: Derivation) -> Dataset:
    assert derivation.definitions
    dataset = deriver.derive(derivation.definitions)
    dataset.derivation = derivation
    dataset.labels |= labels_of(derivation.definitions)
    return dataset


def _note(log: str, said: Sequence[str]) -> list[Note]:
    text = " ".join([f"Log {log!r}:", *dict.fromkeys(said)])
    return [Note(f"Log {log}", None, text)] if said else []


def _check_request(own: Dataset, options: DeriveOptions) -> str:
    """Refuse what can be refused before a row is read, and return the column `as_of`."""
    if not options.logs:
        raise RiskcutError("Give the logs to derive variables from, with logs (--logs).")
    if options.as_of is None:
        raise RiskcutError(
            "Name the column that says when each row was decided, with as_of (--as-of)."
        )
    own.require([options.as_of], "named in as_of")
    fewest: list[Derived] = []
    for name, entry in options.logs.items():
        with about(name):
            if absent := [option for option in ("key", "time") if getattr(entry, option) is None]:
                raise RiskcutError(f"Name its {' and its '.join(absent)}.")
            role = "the applications' key; if they name it otherwise, give application_key"
            own.require([entry.application_key or str(entry.key)], role)
            levels = [Group(by, at) for by, own in entry.by.items() for at in range(len(own) or 1)]
            if not (variables := list(requested(name, entry, levels))):
                raise RiskcutError("Its statistics give no variable. Name values, distinct or by.")
            fewest += variables
    require_few(fewest, options.max_derived, at_least=any(log.by for log in options.logs.values()))
    return options.as_of


def _columns_of(entry: LogOptions) -> LogColumns:
    key, time = str(entry.key), str(entry.time)
    return LogColumns(key, time, entry.known_at, [*entry.by], entry.values, entry.distinct)


def _open_events(entry: LogOptions, columns: Sequence[str] = ()) -> Dataset:
    if entry.data is None:
        raise RiskcutError("Give its events as data, or with --logs NAME=FILE.")
    given = entry.model_fields_set & ReadingOptions.model_fields.keys()
    reading = ReadingOptions.model_construct(**{name: getattr(entry, name) for name in given})
    is_plain = isinstance(entry.data, list | tuple | Mapping)
    return open_dataset(as_frame(entry.data, columns) if is_plain else entry.data, reading)


def as_frame(events: Any, columns: Sequence[str]) -> pl.DataFrame:
    """Events in Python's own types: a dict for each, or a list for each column."""
    if not isinstance(events, Mapping) and all(isinstance(event, Mapping) for event in events):
        names = dict.fromkeys(name for event in events for name in event) or columns
        events = {name: [event.get(name) for event in events] for name in names}
    if not isinstance(events, Mapping) or len(set(map(_length, events.values()))) != 1:
        raise RiskcutError("Give a table, a dict for each event, or a list for each column.")
    return pl.DataFrame(
        {str(n): zoned_from_objects(str(n), list(cells)) for n, cells in events.items()}
    )


def _length(cells: Any) -> int:
    if isinstance(cells, str) or not hasattr(cells, "__len__"):
        raise RiskcutError("Give its events as a list of dicts, even if there is just one.")
    return len(cells)


def _surveyed(join: Join, key: str, entry: LogOptions) -> tuple[Log, Survey]:
    """Settle how the times are read, and survey the log with them read so."""
    clocks, zone = agreed_clocks(join.times, [entry.midnight == "date"] * 2, entry.time_zone, None)
    log = Log(str(entry.key), key, join.whole_keys, *clocks, zone, {}, join.booleans)
    log, survey = _with_dates(join, log, [*entry.by], entry.windows, guess=entry.midnight is None)
    # Some databases would take 007 for 7.
    return replace(log, whole_keys=log.whole_keys and not survey.nearly_matched), survey


def _with_dates(
    join: Join, log: Log, by: Sequence[str], windows: Sequence[str], guess: bool
) -> tuple[Log, Survey]:
    """Survey a log, and again if that shows that its midnights are dates."""
    survey = join.survey(log, by, windows)
    dated = {reader.clock.column for reader in join.times[1:] if reader.has_dates}
    dated |= {clock.column for clock in log.clocks[1:] if guess and looks_dated(clock, survey)}

    def judged(clock: Clock) -> Clock:
        return replace(clock, dated=clock.dated or (clock.column in dated and not clock.zoned))

    then = replace(log, time=judged(log.time), known_at=log.known_at and judged(log.known_at))
    return then, survey if then == log else join.survey(then, by, windows)


def _with_levels(
    log: Log, survey: Survey, entry: LogOptions, fewest_keys: int
) -> tuple[Log, list[Group], list[str]]:
    lookups, groups = {}, []
    said: list[str] = []
    for by, levels in entry.by.items():
        if levels:
            lookups[by], own = (
                level_lookup(levels, False),
                [Group(by, at) for at in range(len(levels))],
            )
            said += absent_levels(by, levels, survey)
        else:
            lookups[by], own, pooled = choose_levels(by, survey.levels[by], entry, fewest_keys)
            said += pooled
        groups += own
    return replace(log, by=lookups), groups, said


def _require_new_names(own: Dataset, definitions: Definitions) -> None:
    if not definitions.variables:
        raise RiskcutError("The logs give no variable, since no level is common enough.")
    taken = {name.casefold() for name in own.names}
    if twice := [name for name in definitions.variables if name.casefold() in taken]:
        raise RiskcutError(
            f"The data already has {listing(twice, 3)}, which the logs would give. Drop those "
            "columns, or give the log another name."
        )


def _require_as_fitted(entry: LogOptions, columns: LogColumns) -> None:
    for option in ("key", "time", "known_at"):
        if getattr(entry, option) not in (None, fitted := getattr(columns, option)):
            raise RiskcutError(
                f"It was fitted with {option}={fitted!r}, so {option} cannot be "
                f"{getattr(entry, option)!r}. Give just its events, with the columns named as then."
            )


def _as_fitted(join: Join, fitted: Log, entry: LogOptions) -> Log:
    """The fitted log, with times of the types that it has now."""
    dated = [clock.dated for clock in fitted.clocks[1:]]
    # If every time had a zone in fitting, the fit does not know the zone of times that have none.
    naive_zone = entry.time_zone or (None if fitted.in_utc else fitted.zone)
    (as_of, time, known_at), zone = agreed_clocks(join.times, dated, naive_zone, fitted.zone)
    return replace(
        fitted, as_of=as_of, time=time, known_at=known_at, zone=zone, booleans=join.booleans
    )
