"""SQL that computes variables from raw logs: the WITH clause that a score's SELECT then reads.

For each log, the distinct pairs of key and time are joined to the events known by then, and
grouped. The figures are joined back to the table, so that its rows need no identifier.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from riskcut.export.dialects import Dialect
from riskcut.export.expressions import lookup_sql
from riskcut.export.times import TimeSql
from riskcut.options.logs import ALL_HISTORY
from riskcut.summaries.definitions import (
    ADDITIVE,
    AGES,
    DAY,
    ROUNDED,
    ROUNDING_HALF,
    ROUNDING_SCALES,
    Clock,
    Definitions,
    Derived,
    Log,
    Measure,
    distinct_columns,
    length_of,
    measures_in,
    months_of,
    value_columns,
)

DERIVED = "riskcut_derived"

# Expressions by their names.
Items = dict[str, str]


def select(items: Items, source: str, distinct: bool = False) -> str:
    listed = (sql if sql == name else f"{sql} AS {name}" for name, sql in items.items())
    return f"SELECT{' DISTINCT' * distinct}\n    " + ",\n    ".join(listed) + f"\n  FROM {source}"


def _in_steps(source: str, steps: Sequence[Items]) -> str:
    """Nested SELECTs, each of which adds to, or changes, the columns of the one before."""
    first, *others = filter(None, steps)
    query, names = select(first, source), list(first)
    for step in others:
        items = {name: name for name in names} | step
        query, names = select(items, f"({query}) s"), list(items)
    return query


@dataclass(frozen=True)
class LogSql:
    """The queries of one log. They rename the user's columns, so that no name can clash.

    `k` is the key. An application has its time as read in `a` and as compared in `u`, and each
    window's start in `w7d` and the like. An event has its time in `e`, and its arrival in `r`.
    `d` is a day, `x1` an input, `f0` a figure of the first pass, and `m0` a measure.
    """

    dialect: Dialect
    log: Log
    measures: Sequence[Measure]
    own: Mapping[str, str] = field(default_factory=dict)
    """The SQL for each of the applications' columns, by default its name in quotes."""
    events: Mapping[str, str] = field(default_factory=dict)
    """The same for the log's columns."""

    @property
    def times(self) -> TimeSql:
        return TimeSql(self.dialect)

    def _own(self, name: str) -> str:
        return "t." + (self.own.get(name) or self.dialect.identifier(name))

    def column(self, name: str) -> str:
        return "t." + (self.events.get(name) or self.dialect.identifier(name))

    def _exactly(self, column: str) -> str:
        """A value as trimmed text that no collation can confuse with another; null if empty."""
        dialect = self.dialect
        trimmed = dialect.trim.format(dialect.as_text.format(x=column))
        exact = dialect.exact.format(text=trimmed)
        if dialect.empty_is_null:
            return exact
        empty = dialect.exact.format(text=dialect.text_literal(""))
        return f"CASE WHEN {exact} <> {empty} THEN {exact} END"

    def _key(self, column: str) -> str:
        return column if self.log.whole_keys else self._exactly(column)

    @property
    def of_application(self) -> Items:
        """What a row of the table is joined by."""
        as_of = self.times.read(self.log.as_of, self._own(self.log.as_of.column))
        return {"k": self._key(self._own(self.log.application_key)), "a": as_of}

    def _on_clock(self, clocks: Mapping[str, Clock]) -> Items:
        """The step that turns times, as they were read, into those that are compared."""
        times, log = self.times, self.log
        local = {
            n: times.local(n, log.zone) for n, c in clocks.items() if c.zoned and not log.in_utc
        }
        return {name: times.of_digits(name) for name, c in clocks.items() if c.in_digits} | local

    def _day(self, time: str) -> str:
        return self.times.day(self.times.local(time, self.log.zone) if self.log.in_utc else time)

    def moments(self, table: str, windows: Sequence[str], distinct: bool = True) -> str:
        """Each key `k` and time `a`, with that time as it is compared and each window's start."""
        edges = {
            f"w{window}": self.times.months_before("u", "d", months)
            if (months := months_of(window))
            else f"u - {length_of(window)}"
            for window in windows
            if window != ALL_HISTORY
        }
        pairs = f"({select(self.of_application, f'{table} t', distinct)}) s"
        steps = [{"k": "k", "a": "a", "u": "a"}, self._on_clock({"u": self.log.as_of})]
        return _in_steps(
            pairs, [*steps, {"d": self._day("u")} if any(map(months_of, windows)) else {}, edges]
        )

    def timed_events(self, table: str, more: Items) -> str:
        """Each event's key `k`, its time `e`, when it was known as `r`, and `more` columns."""
        log, times = self.log, self.times
        clocks = dict(zip("er", log.clocks[1:], strict=False))
        read = {
            name: times.read(clock, self.column(clock.column)) for name, clock in clocks.items()
        }
        ends = {
            name: f"CASE WHEN {times.is_midnight(name)} THEN {name} + {DAY - 1} ELSE {name} END"
            for name, clock in clocks.items()
            if clock.dated
        }
        day = (
            {"d": self._day("e")}
            if any(m.statistic == "active_days" for m in self.measures)
            else {}
        )
        first = {"k": self._key(self.column(log.key))} | read | more
        return _in_steps(f"{table} t", [first, self._on_clock(clocks), ends, day])

    @cached_property
    def _inputs(self) -> dict[tuple[str, str | None], tuple[str, str]]:
        """The short name and the SQL of each column that the measures read, by role and name."""
        found = {("value", n): self._number(n) for n in value_columns(self.measures)}
        found |= {
            ("distinct", n): self._exactly(self.column(n)) for n in distinct_columns(self.measures)
        }
        for by in dict.fromkeys(measure.by for measure in self.measures if measure.by):
            lookup = self.log.by[by]
            found["by", by] = lookup_sql(
                self.dialect, by, lookup, range(lookup.n_bins + 1), self.column(by)
            )
        return {role: (f"x{place}", sql) for place, (role, sql) in enumerate(found.items(), 1)}

    def _number(self, name: str) -> str:
        """A value as a finite number, or null."""
        dialect, column = self.dialect, self.column(name)
        if name in self.log.booleans:
            is_true = dialect.fill(dialect.is_boolean, column, word="true", bit="1")
            number = f"CASE WHEN {is_true} THEN 1 WHEN {column} IS NOT NULL THEN 0 END"
            return dialect.as_float.format(x=number)
        number = dialect.as_float.format(x=column)
        if dialect.infinity is None:
            return number
        # SQLite holds an imported empty cell as text, which it would read as 0.
        is_given = f"{column} <> '' AND " * (dialect.title == "SQLite")
        is_finite = f"ABS({number}) < {dialect.infinity.format(sign='')}"
        return f"CASE WHEN {is_given}{is_finite} THEN {number} END"

    def _within(self, measure: Measure, value: str, *more: str) -> str:
        """The value for the events that a measure counts, and null for the others."""
        tests = [f"e >= w{measure.window}"] * (measure.window != ALL_HISTORY)
        tests += [f"{self._inputs['by', measure.by][0]} = {measure.level}"] if measure.by else []
        tests += more
        return f"CASE WHEN {' AND '.join(tests)} THEN {value} END" if tests else value

    def _value(self, measure: Measure) -> str:
        if measure.column is None:
            return "d" if measure.statistic == "active_days" else "e"
        return self._inputs[
            "distinct" if measure.statistic == "distinct" else "value", measure.column
        ][0]

    def _first_pass(self, measure: Measure) -> str | None:
        """What a measure must know of its events before it can be aggregated."""
        value = self._value(measure)
        if measure.statistic == "std":
            return f"AVG({self._within(measure, value)})"
        if measure.statistic == "last":
            return f"MAX({self._within(measure, 'e', f'{value} IS NOT NULL')})"
        return None

    def _aggregate(self, measure: Measure, first_pass: str) -> str:
        statistic, value = measure.statistic, self._value(measure)
        own = self._within(measure, value)
        if statistic == "std":
            gap = f"({value} - {first_pass})"
            squares = f"SUM({self._within(measure, f'{gap} * {gap}')})"
            return (
                f"CASE WHEN MIN({own}) < MAX({own}) THEN SQRT({squares} / (COUNT({own}) - 1))\n"
                f"      WHEN COUNT({own}) > 1 THEN 0 END"
            )
        if statistic == "last":
            return f"MAX({self._within(measure, value, f'e = {first_pass}')})"
        if statistic in ("active_days", "distinct"):
            return f"COUNT(DISTINCT {own})"
        if statistic in AGES:
            return self._days_since(f"{'MIN' if statistic == 'days_since_first' else 'MAX'}({own})")
        return f"{'AVG' if statistic == 'mean' else statistic.upper()}({own})"

    def _days_since(self, time: str) -> str:
        dialect, times = self.dialect, self.times
        days = f"{dialect.as_float.format(x=f'u - {time}')} / {dialect.float_literal(DAY)}"
        if not self.log.time.dated:
            return days
        whole = f"{times.day('u')} - {times.day(time)}"
        return f"CASE WHEN {times.is_midnight(f'{time} + 1')} THEN {whole}\n      ELSE {days} END"

    def queries(self, prefix: str, table: str, events: str) -> Iterator[tuple[str, str]]:
        """Named queries, of which the last has each pair's measures, as m0, m1 and so on."""
        windows = sorted({measure.window for measure in self.measures}, key=length_of)
        inputs = dict(self._inputs.values())
        yield f"{prefix}_moments", self.moments(table, windows)
        yield f"{prefix}_events", self.timed_events(events, inputs)
        edges = [f"w{window}" for window in windows if window != ALL_HISTORY]
        days = ["d"] * any(measure.statistic == "active_days" for measure in self.measures)
        items = {n: f"p.{n}" for n in ("k", "a", "u", *edges)} | {
            n: f"v.{n}" for n in ("e", *days, *inputs)
        }
        tests = ["v.k = p.k", "v.e < p.u", *["v.r < p.u"] * bool(self.log.known_at)]
        join = f"{prefix}_moments p JOIN {prefix}_events v ON {' AND '.join(tests)}"
        passes = {f"f{at}": self._first_pass(measure) for at, measure in enumerate(self.measures)}
        over = {name: f"{sql} OVER (PARTITION BY k, a)" for name, sql in passes.items() if sql}
        yield f"{prefix}_known", _in_steps(join, [items, over])
        figures = {f"m{at}": self._aggregate(m, f"f{at}") for at, m in enumerate(self.measures)}
        yield prefix, select({"k": "k", "a": "a"} | figures, f"{prefix}_known\n  GROUP BY k, a, u")

    def variable(self, variable: Derived, alias: str) -> str:
        """A variable of the table's row, from the last of the `queries`."""
        value = self._finished(variable.measure, alias)
        if variable.over is not None:
            number = self.dialect.as_float.format(x=value)
            return f"{number} / NULLIF({self._finished(variable.over, alias)}, 0)"
        if variable.measure.statistic in ADDITIVE:
            return f"CASE WHEN {self._own(self.log.as_of.column)} IS NOT NULL THEN {value} END"
        return value

    def _finished(self, measure: Measure, alias: str) -> str:
        value, number = f"{alias}.m{self.measures.index(measure)}", self.dialect.float_literal

        def rounded(scale: float) -> str:
            whole = self.dialect.as_float.format(
                x=f"FLOOR({value} * {number(scale)} + {number(ROUNDING_HALF)})"
            )
            return f"{whole} / {number(scale)}"

        if measure.statistic in ROUNDED:
            whens = (
                f"WHEN ABS({value}) < {number(limit)} THEN {rounded(scale)}"
                for limit, scale in ROUNDING_SCALES
            )
            value = "CASE " + "\n      ".join(whens) + f" ELSE {value} END"
        return f"COALESCE({value}, 0)" if measure.statistic in ADDITIVE else value


def with_clause(
    logs: Mapping[str, LogSql],
    variables: Mapping[str, Derived],
    table: str,
    events: Mapping[str, str],
) -> str:
    """WITH queries, of which `DERIVED` is the table with these variables, by their SQL names."""
    queries: list[tuple[str, str]] = []
    joins, aliases = [], {}
    for number, (name, log) in enumerate(logs.items(), 1):
        aliases[name] = alias = f"riskcut_log{number}"
        queries += log.queries(alias, table, events[name])
        tests = (f"{alias}.{short} = {sql}" for short, sql in log.of_application.items())
        joins.append(f"\n  LEFT JOIN {alias} ON " + "\n    AND ".join(tests))
    items = {n: logs[own.log].variable(own, aliases[own.log]) for n, own in variables.items()}
    queries.append((DERIVED, select({"t.*": "t.*"} | items, f"{table} t{''.join(joins)}")))
    return "WITH " + ", ".join(f"{name} AS (\n  {query}\n)" for name, query in queries) + "\n"


def log_queries(dialect: Dialect, definitions: Definitions) -> dict[str, LogSql]:
    return {
        name: LogSql(dialect, log, measures_in(definitions.of_log(name).values()))
        for name, log in definitions.logs.items()
    }
