"""Derive variables on Spark, with the native expressions of the SQL export."""

import secrets
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from riskcut.data.columns import as_levels, from_objects, in_zone
from riskcut.data.datasets import Dataset
from riskcut.data.on_spark import SparkDataset
from riskcut.data.spelling import ORDERS
from riskcut.errors import RiskcutError
from riskcut.export.dialects import SPARK
from riskcut.export.logs import DERIVED, LogSql, log_queries, with_clause
from riskcut.logs.events import LogColumns, require_levels, require_values
from riskcut.logs.survey import (
    KEYS_COUNTED,
    MOST_LEVELS,
    LevelCounts,
    Survey,
    earliest_start,
    too_many_levels,
)
from riskcut.logs.times import TimeReader
from riskcut.logs.variables import labels_of
from riskcut.options.logs import ALL_HISTORY
from riskcut.summaries.definitions import DAY, Definitions, Log

# So many times are looked at, to see how a column of text or numbers is written.
_SAMPLED = 1000
_LOOSELY = r"regexp_replace(lower(CAST({} AS STRING)), '^[\\s\'\"0]+|[\\s\'\"]|[.]0+$', '')"


class View:
    """A table under a temporary name, with its columns under plain ones, until it is closed."""

    def __init__(self, dataset: SparkDataset) -> None:
        self.dataset, self.session = dataset, dataset.table.sparkSession
        self.name = f"riskcut_{secrets.token_hex(8)}"
        dataset.select(["*"]).createOrReplaceTempView(self.name)
        # Spark Connect looks a name up only when the query runs, which may be at any time.
        if not type(self.session).__module__.startswith("pyspark.sql.connect"):
            weakref.finalize(self, _drop, self.session, self.name)

    def kind(self, column: str) -> str:
        return str(self.dataset.table.schema[column].dataType.typeName())

    def times(self, column: str, fitted: Log | None, zoned: bool) -> TimeReader:
        """Find how a column's times are written. A TIMESTAMP goes by the session's zone."""
        before = {clock.column: clock for clock in fitted.clocks} if fitted else {}
        reader = TimeReader(column, self.dataset.reading.date_order, before.get(column))
        if (dtype := self.dataset.schema[column]).is_temporal():
            sample = pl.Series([0]).cast(dtype)
            if zoned and self.kind(column) == "timestamp":
                zone = self.session.conf.get("spark.sql.session.timeZone")
                sample = in_zone(sample, zone)
        else:
            rows = self.dataset.to_read([column]).dropna().limit(_SAMPLED).collect()
            sample = from_objects(column, [row[0] for row in rows])
        reader(sample)
        if reader.clock.form in ORDERS:
            raise RiskcutError(
                f"Column {column!r} is text, but not as in 2024-01-31. Use to_timestamp."
            )
        return reader


def _drop(session: Any, name: str) -> None:
    with suppress(Exception):  # The session has ended.
        session.catalog.dropTempView(name)


class SparkJoin:
    """One log, and the applications, on Spark."""

    def __init__(
        self, own: View, key: str, as_of: str, events: View, columns: LogColumns, fitted: Log | None
    ) -> None:
        schema = events.dataset.schema
        columns.require_in(events.dataset)
        for name in columns.values:
            require_values(name, schema[name])
        for name in columns.by:
            require_levels(name, schema[name])
        self.own, self.events = own, events
        timed = [(own, as_of), *((events, name) for name in columns.times)]
        # Beside a DATE, a TIMESTAMP is the session's local time, as it is in Spark itself.
        zoned = all(view.kind(name) != "date" for view, name in timed)
        self.times = [view.times(name, fitted, zoned) for view, name in timed]
        self.booleans = tuple(name for name in columns.values if schema[name] == pl.Boolean)
        types = own.dataset.schema[key], schema[columns.key]
        self.whole_keys = all(dtype.is_numeric() for dtype in types)

    def sql(self, queries: LogSql) -> LogSql:
        log = replace(queries.log, whole_keys=self.whole_keys)
        return replace(queries, log=log, own=self.own.dataset.sql, events=self.events.dataset.sql)

    def survey(self, log: Log, by: Sequence[str], windows: Sequence[str]) -> Survey:
        sql = self.sql(LogSql(SPARK, log, ()))
        windows = [window for window in windows if window != ALL_HISTORY]
        levels = {f"b{at}": sql.column(name) for at, name in enumerate(by)}
        known = (
            "IF(v.r IS NULL OR v.e IS NULL, NULL, GREATEST(v.e, v.r))" if log.known_at else "v.e"
        )
        tables = f"""WITH moments AS ({sql.moments(self.own.name, windows, distinct=False)}),
            latest AS (SELECT k, MAX(u) AS u FROM moments WHERE u IS NOT NULL GROUP BY k),
            events AS (
              SELECT v.*, {known} AS known, p.u
              FROM ({sql.timed_events(self.events.name, levels)}) v LEFT JOIN latest p ON v.k = p.k)
        """
        survey, start = self._of_events(tables, log)
        self._add_applications(survey, tables, windows, start)
        survey.levels = {
            name: self._levels(tables, name, short) for name, short in zip(by, levels, strict=True)
        }
        return survey

    def _one_row(self, query: str) -> Any:
        return self.own.session.sql(query).collect()[0]

    def _of_events(self, tables: str, log: Log) -> tuple[Survey, int]:
        """Count the events that count, and those left out. Also give the log's `earliest_start`."""
        clocks = dict(zip("er", log.clocks[1:], strict=False))
        midnights = (
            f"count_if(known < u AND pmod({n}, {DAY}) = {(DAY - 1) * c.dated})"
            for n, c in clocks.items()
        )
        counted, later, timeless, unmatched, near, first, last, timed, *at_midnight = self._one_row(
            f"""{tables} SELECT count_if(known < u), count_if(known >= u),
              count_if(known IS NULL AND u IS NOT NULL), count_if(u IS NULL),
              count_if(u IS NULL AND loose IS NOT NULL), MIN(e), MAX(e), COUNT(e),
              {", ".join(midnights)}
            FROM events LEFT JOIN (SELECT DISTINCT {_LOOSELY.format("k")} AS loose FROM latest)
              ON loose = {_LOOSELY.format("k")}"""
        )
        survey = Survey(
            counted=counted,
            later=later,
            timeless=timeless,
            unmatched=unmatched,
            nearly_matched=near,
            first=first,
        )
        survey.midnights.update(
            {c.column: n for c, n in zip(clocks.values(), at_midnight, strict=True)}
        )
        return survey, earliest_start(first or 0, last or 0, timed)

    def _add_applications(
        self, survey: Survey, tables: str, windows: Sequence[str], start: int
    ) -> None:
        early = "".join(f", count_if(w{window} < {max(start, -(2**62))})" for window in windows)
        row = self._one_row(
            f"""{tables} SELECT COUNT(*), count_if(known < u), count_if(u IS NULL),
              count_if(m.k IS NULL AND u IS NOT NULL){early}
            FROM moments m LEFT JOIN (SELECT k, MIN(known) AS known FROM events GROUP BY k) f
              ON f.k = m.k"""
        )
        survey.applications, survey.with_events, survey.without_time, survey.without_key = row[:4]
        survey.cut_short = dict(zip(windows, row[4:], strict=True))

    def _levels(self, tables: str, name: str, short: str) -> LevelCounts:
        rows = self.own.session.sql(
            f"""{tables} SELECT {short}, COUNT(*), LEAST(COUNT(DISTINCT k), {KEYS_COUNTED})
            FROM events WHERE known < u GROUP BY {short} LIMIT {MOST_LEVELS + 1}"""
        ).collect()
        if len(rows) > MOST_LEVELS:
            raise too_many_levels(name)
        counts, levels = LevelCounts(), as_levels(from_objects(name, [row[0] for row in rows]))
        for level, (_, events, keys) in zip(levels, rows, strict=True):
            counts.add(level, events, range(keys))  # No key leaves Spark.
        return counts


class SparkDeriver:
    """Joins logs to applications on Spark. A table that is to be `reread` is cached meanwhile."""

    def __init__(self, own: SparkDataset, reread: bool) -> None:
        self._own, self._reread = View(own), reread
        self._joins: dict[str, SparkJoin] = {}

    def join(
        self,
        name: str,
        key: str,
        as_of: str,
        events: Dataset,
        columns: LogColumns,
        fitted: Log | None,
    ) -> SparkJoin:
        if not isinstance(events, SparkDataset):
            raise RiskcutError(
                "The applications are on Spark, so give it as a Spark DataFrame too."
            )
        self._joins[name] = SparkJoin(self._own, key, as_of, View(events), columns, fitted)
        return self._joins[name]

    def derive(self, definitions: Definitions) -> Dataset:
        from pyspark.sql.functions import col

        own, labels = self._own, labels_of(definitions)
        logs = {n: self._joins[n].sql(sql) for n, sql in log_queries(SPARK, definitions).items()}
        events = {name: join.events.name for name, join in self._joins.items()}
        short = {name: f"d{at}" for at, name in enumerate(definitions.variables)}
        variables = {short[name]: variable for name, variable in definitions.variables.items()}
        rows = own.session.sql(
            f"{with_clause(logs, variables, own.name, events)}SELECT * FROM {DERIVED}"
        )
        kept = (col(sql).alias(name) for name, sql in own.dataset.sql.items() if name not in short)
        added = (col(sql).alias(n, metadata={"comment": labels[n]}) for n, sql in short.items())
        table = rows.select(*kept, *added)
        dataset = SparkDataset(table.persist() if self._reread else table)
        dataset.reading = own.dataset.reading
        if self._reread:
            weakref.finalize(dataset, _release, table, self)
        return dataset


def _release(table: Any, views: object) -> None:
    """Drop the cached rows. The views are kept until now, since dropping one drops them too."""
    with suppress(Exception):  # The session has ended.
        table.unpersist()
