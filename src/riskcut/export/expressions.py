"""SQL for a look-up, a score and its reasons, and the SELECT that holds them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from riskcut.errors import listing, warn
from riskcut.export.branches import Branches
from riskcut.export.conditions import Conditions, check_distinct_levels
from riskcut.export.dialects import Dialect
from riskcut.export.literals import exponent_float, wrapped
from riskcut.export.request import Request, free_names, table_parts
from riskcut.summaries.lookup import Lookup
from riskcut.summaries.points import Citation, Points, Reason

Value = int | float | str

# The name of a row's reason keys, where all its reasons can share them.
RANKED = "riskcut_ranked"


def lookup_sql(
    dialect: Dialect,
    name: str,
    lookup: Lookup,
    values: Sequence[Value],
    column: str | None = None,
    *,
    checks_scale: bool = True,
) -> str:
    """A CASE that gives the value of each row's bin; the last value is for an unseen one.

    `column` is the SQL for the input, by default `name` in quotes. With `checks_scale`, a row with
    83.7 for 83.7% stops the query. A query that has a `scale_check` of the whole column needs none.
    """
    conditions = Conditions.of(lookup)
    if dialect.empty_is_null:
        check_distinct_levels(name, conditions, values, str, dialect.title)
    written = [_value(dialect, value) for value in values]
    failure = dialect.as_text if isinstance(values[0], str) else "{x}"
    column = column or dialect.identifier(name)
    case = Branches(dialect, name, column, conditions, written, failure, checks_scale).case()
    floats = any(isinstance(value, float) for value in values)
    return dialect.as_float.format(x=case) if floats else case


@dataclass(frozen=True)
class CardSql:
    """A card's results. Each expression stands alone, and reads only the card's columns."""

    dialect: Dialect
    card: Points
    columns: Sequence[str] = ()
    """The SQL for each input, by default its name in quotes."""
    checks_scale: bool = True
    """As in `lookup_sql`. `flags` never stops, so that it can find the rows that do."""

    def results(
        self, reasons: int, points: bool, flags: bool = False, ranked: str | None = None
    ) -> list[str]:
        """The expression for each result, in the order of the columns that `score` gives.

        `ranked` names a column that already holds `self.ranked()`.
        """
        return [
            self.score(),
            self.probability(),
            *([self.grade(self.card.grades.names)] if self.card.grades else ()),
            *(self.points() if points else ()),
            *(self._cited(citation, ranked) for citation in self.card.citations(reasons)),
            *([self.flags()] if flags else ()),
        ]

    def points(self) -> list[str]:
        return [self._scaled(case) for case in self._lookups(self.card.units)]

    def score(self) -> str:
        return self._scaled(self._units())

    def grade(self, names: Sequence[str]) -> str:
        *upper, last = map(self.dialect.text_literal, names)

        def case(units: str) -> str:
            floors = zip(self.card.grade_floors, upper, strict=True)
            whens = (f"WHEN {units} >= {floor} THEN {name}" for floor, name in floors)
            return f"CASE {wrapped(whens, '')} ELSE {last} END"

        return self._once(self._units(), case)

    def _units(self) -> str:
        base = [f"({self.card.base_units})"] * bool(self.card.base)
        return _sum([*base, *self._lookups(self.card.units)])

    def _once(self, whole: str, body: Callable[[str], str]) -> str:
        """The body, in which a whole number is worked out once, if the dialect has a way to."""
        return body(whole) if self.dialect.flat_keys else self.dialect.bound("sum", whole, body)

    def probability(self) -> str:
        number, card = self.dialect.float_literal, self.card
        score = self.dialect.as_float.format(x=self.score())
        return f"1 / (1 + EXP(({score} - ({number(card.offset)})) / {number(card.factor)}))"

    def reason(self, rank: int) -> str:
        """The reason that loses the most points (rank 1), or the next; null if too few lose."""
        return self._cited(next(c for c in self.card.citations(rank) if c.rank == rank), None)

    def _cited(self, citation: Citation, ranked: str | None) -> str:
        dialect, rank = self.dialect, citation.rank
        names = list(map(dialect.text_literal, citation.texts))
        if rank > len(names):
            return dialect.as_text.format(x="NULL")
        return dialect.reason.format(
            keys=ranked or self.ranked(),
            skip=rank - 1,
            base=self.card.reason_base,
            names=wrapped(names),
            whens=wrapped((f"WHEN {n} THEN {name}" for n, name in enumerate(names, 1)), ""),
        )

    def ranked(self) -> str:
        """The keys from which all a row's reasons are read."""
        dialect = replace(self.dialect, let=None) if self.dialect.flat_keys else self.dialect
        keys = map(replace(self, dialect=dialect)._key, self.card.reasons)
        return self.dialect.ranked.format(keys=",\n  ".join(map(dialect.key.format, keys)))

    def _key(self, reason: Reason) -> str:
        terms = [self._lookup(place, by_bin) for place, by_bin in reason.terms.items()]
        none = self.card.no_reason
        if len(terms) == 1:
            return terms[0]
        return self._once(
            _sum(terms), lambda key: f"CASE WHEN {key} < {none} THEN {key} ELSE {none} END"
        )

    def flags(self) -> str:
        """The number of the row's values that are unseen or far out of range."""
        pairs = zip(self.card.variables, self._columns, strict=True)
        return _sum(
            [
                lookup_sql(self.dialect, v.name, *v.lookup.flagging, x, checks_scale=False)
                for v, x in pairs
            ]
        )

    @property
    def _columns(self) -> Sequence[str]:
        return self.columns or [self.dialect.identifier(v.name) for v in self.card.variables]

    def _lookups(self, values: Sequence[Sequence[int]]) -> list[str]:
        return [self._lookup(place, by_bin) for place, by_bin in enumerate(values)]

    def _lookup(self, place: int, values: Sequence[int]) -> str:
        variable, column = self.card.variables[place], self.columns[place] if self.columns else None
        return lookup_sql(
            self.dialect,
            variable.name,
            variable.lookup,
            values,
            column,
            checks_scale=self.checks_scale,
        )

    def _scaled(self, whole: str) -> str:
        if not self.card.decimals:
            return whole
        return f"{self.dialect.as_float.format(x=whole)} / {self.card.per_point}"


def _value(dialect: Dialect, value: Value) -> str:
    if isinstance(value, str):
        return dialect.text_literal(value)
    return str(value) if isinstance(value, int) else exponent_float(value)


def _sum(terms: Sequence[str]) -> str:
    return "(" + "\n  + ".join(terms) + ")"


def table_sql(dialect: Dialect, table: str) -> str:
    return ".".join(map(dialect.identifier, table_parts(table)))


def input_sql(request: Request, dialect: Dialect) -> list[str]:
    """The SQL for each variable's column, in a table called t."""
    request.check_distinct_columns(dialect.fold, dialect.title)
    # Unqualified, a name that the table lacks would pass for text in SQLite.
    return [f"t.{dialect.identifier(column)}" for column in request.columns]


def write_sql(request: Request, dialect: Dialect, table: str) -> str:
    columns = input_sql(request, dialect)
    parts = free_names(request.per_variable, request.known_columns, dialect.name_bytes)
    names = [*request.totals, *parts, *request.reason_names, *request.flag_names]
    rows, every, ranked = None, "t.*", None
    if request.card is None:
        pairs = zip(request.variables, columns, strict=True)
        results = [
            lookup_sql(dialect, v.name, v.lookup, v.points, column, checks_scale=False)
            for v, column in pairs
        ]
    else:
        card = CardSql(dialect, request.card, columns, checks_scale=False)
        if dialect.shared and request.reasons > 1:
            fields = {"table": table_sql(dialect, table), "name": RANKED, "value": card.ranked()}
            rows, every, ranked = (part.format(**fields) for part in dialect.shared)
        results = card.results(request.reasons, request.points, request.flags, ranked)
    return select_sql(request, dialect, table, dict(zip(names, results, strict=True)), rows, every)


def select_sql(
    request: Request,
    dialect: Dialect,
    table: str,
    results: Mapping[str, str],
    rows: str | None = None,
    every: str = "t.*",
) -> str:
    """A SELECT of these results and the kept columns. `rows` is any FROM that adds to the table."""
    source = table_sql(dialect, table)
    # Results come first: of two columns called score, SQLite and DuckDB rename the second.
    items = [
        *(f"{sql} AS {dialect.identifier(name)}" for name, sql in results.items()),
        *_kept_columns(request, dialect, [*request.totals, *results], every),
    ]
    checks = "\n  AND ".join(_scale_checks(request, dialect, input_sql(request, dialect), source))
    query = "SELECT\n  " + ",\n  ".join(items) + f"\nFROM {rows or f'{source} t'}\n"
    return query + (checks and f"WHERE {checks}\n")


def _scale_checks(
    request: Request, dialect: Dialect, columns: Sequence[str], source: str
) -> Iterator[str]:
    for variable, column in zip(request.variables, columns, strict=True):
        if check := scale_check(dialect, variable.name, variable.lookup, column):
            votes, verdict = check
            yield f"(SELECT {verdict}\n  FROM (SELECT {votes} FROM {source} t) votes) = 1"


def scale_check(dialect: Dialect, name: str, lookup: Lookup, column: str) -> tuple[str, str] | None:
    """SQL that stops, as Python does, if 83.7% is mostly held as 83.7. None for other units.

    The first expression sums over the table. The second reads that sum, and fails or gives 1.
    """
    conditions = Conditions.of(lookup)
    if conditions.too_large is None:
        return None
    votes = Branches(dialect, name, column, conditions, ()).scale_vote(conditions.too_large)
    error = dialect.stop("n", conditions.scale_message(name))
    return f"SUM({votes}) AS n", f"CASE WHEN n > 0 THEN {error} ELSE 1 END"


def lost_percent_sign(dialect: Dialect, name: str, lookup: Lookup, column: str) -> str | None:
    """SQL for whether one row holds 83.7 where 83.7% was fitted. None for other units."""
    conditions = Conditions.of(lookup)
    if conditions.too_large is None:
        return None
    branches = Branches(dialect, name, column, conditions, ())
    return f"{branches.scale_vote(conditions.too_large, conditions.large_codes)} = 1"


def _kept_columns(
    request: Request, dialect: Dialect, results: Sequence[str], every: str
) -> list[str]:
    """The table's columns that go beside the results."""
    moved, quote = request.renamed_inputs(), dialect.identifier
    if request.keep is None:
        taken = {name.casefold() for name in results}
        clashes = {*moved, *(name for name in request.clashes if name.casefold() in taken)}
        if not clashes:
            return [every]
        warn(
            f"A column and a result are both called {listing(sorted(clashes))}, so the query "
            "carries over only the variables that it reads. Name any key columns with keep."
        )
    kept = request.columns if request.keep is None else request.keep
    return [f"t.{quote(name)} AS {quote(moved.get(name, name))}" for name in kept]
