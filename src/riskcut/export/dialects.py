"""How SQL dialects differ. In a template, {x} is a column, and {text} is that column as text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from riskcut.errors import RiskcutError, suggestion
from riskcut.export.literals import (
    CONTROL,
    duckdb_text,
    exponent_float,
    mysql_text,
    oracle_float,
    oracle_text,
    plain_float,
    postgres_text,
    spark_text,
    sqlite_float,
    sqlite_text,
    sqlserver_text,
)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """One database's templates and limits. The defaults are those that most databases share."""

    title: str
    quotes: str = '""'
    stored: Callable[[str], str] = str
    """A name as the database holds it."""
    fold: Callable[[str], str] = str.casefold
    """The form in which quoted names are compared."""
    name_bytes: int = 255
    """The names of results are cut to this length."""
    not_in_names: str = r"\x00"
    """A pattern that no quoting can protect from the database or its client."""
    text_literal: Callable[[str], str]
    float_literal: Callable[[float], str] = exponent_float
    infinity: str | None = "CAST('{sign}Infinity' AS DOUBLE)"
    as_text: str
    as_float: str = "CAST({x} AS DOUBLE)"
    as_whole: str = "{x}"
    exact: str
    """The column in a form that is equal only to exactly the same text."""
    exact_literal: str = "{text}"
    is_text: str
    is_word: str
    """Whether a value that is not null fails to read as a number."""
    is_nan: str | None = None
    is_boolean: str = "LOWER({text}) IN ('{word}', '{bit}', '{bit}.0')"
    fail: str | None = None
    """Stops the query with a {message}. None where converting a word stops it anyway."""
    knows_types: bool = False
    """Whether `is_text` is settled in planning, so that a typed column pays nothing for text."""
    plain_text: str = "{text}"
    """The column as text that no collation makes blind to case or accents."""
    trim: str = "TRIM({})"
    joined: str = "CONCAT({}, {})"
    translates: bool = True
    """Whether it has TRANSLATE."""
    most_nested: int | None = None
    """How many calls of REPLACE may lie within each other, if the parser has a low limit."""
    regex: str | None = None
    """Whether {x} matches the regular expression {pattern}. None where there is only `wildcard`."""
    without: str | None = None
    """{x} without all that matches {pattern}."""
    wildcard: tuple[str, str] = ("LIKE", "%")
    from_digits: str | None = None
    """The number in the text {x}, over 10 to the {shift}, where a conversion would be inexact."""
    let: str | None = "(SELECT {body} FROM (SELECT {value} AS {name}) s)"
    """{body}, in which {name} stands for {value}. None where the value must be repeated."""
    reason: str
    """Names a row's reason. Sort the {keys}, pass over {skip} of them, and divide the next by
    {base}: the remainder is the reason's place, from 1, among the {names}. {whens} has those names
    as the branches of a CASE. The keys are long, so the template must hold {keys} only once."""
    flat_keys: bool = False
    """Whether the {keys} can hold no subquery."""
    ranked: str = "{keys}"
    """The {keys} as `reason` takes them."""
    shared: tuple[str, str, str] | None = None
    """A FROM clause that adds {value} to the {table}, the table's own columns, and that value."""
    key: str = "{}"
    """How one of those keys is written."""
    empty_is_null: bool = False
    holds_nul: bool = True

    def identifier(self, name: str) -> str:
        if not name or re.search(self.not_in_names, name):
            raise RiskcutError(
                f"{self.title} cannot take the name {name!r}: it is empty, or holds a character "
                "that cannot be quoted. Use another name there, with rename."
            )
        opening, closing = self.quotes[0], self.quotes[1]
        return opening + self.stored(name).replace(closing, closing * 2) + closing

    def fill(self, template: str, column: str, **more: str) -> str:
        return template.format(x=column, text=self.as_text.format(x=column), **more)

    def stop(self, column: str, message: str) -> str:
        """SQL that stops the query with this message, in a row where the column is not null."""
        # Oracle has no `fail`, but stops at converting the message.
        fail = self.fail or self.as_float.format(x="CONCAT({message}, {text})")
        return self.fill(fail, column, message=self.text_literal(message))

    def bound(self, kind: str, value: str, body: Callable[[str], str]) -> str:
        """`body`, given a name for a value, which is a number if `kind` says so and else text."""
        if self.let is None:
            return body(f"({value})")
        name, sort = f"riskcut_{kind}", "DOUBLE" if kind == "number" else _MYSQL_TEXT
        return self.let.format(name=name, value=value, body=body(name), type=sort)

    def replaced(self, text: str, changes: Mapping[str, str]) -> str:
        """The text with each of these pieces changed to another."""
        literal = self.text_literal
        # TRANSLATE goes by character, which in some databases is a unit of UTF-16.
        single = {
            old: new
            for old, new in changes.items()
            if self.translates and len(old) == len(new) == 1 and max(old, new) <= "\uffff"
        }
        if single:
            olds, news = "".join(single), "".join(single.values())
            text = f"TRANSLATE({text}, {literal(olds)}, {literal(news)})"
        stages = [text]
        for count, old in enumerate(old for old in changes if old not in single):
            if count and self.most_nested and count % self.most_nested == 0:
                stages.append("v")
            stages[-1] = f"REPLACE({stages[-1]}, {literal(old)}, {literal(changes[old])})"
        return stages[0] if len(stages) == 1 else _in_stages(stages)

    def matches(self, text: str, pattern: str) -> str:
        return str(self.regex).format(x=text, pattern=self.text_literal(pattern))

    def like(self, text: str, wildcard: str) -> str:
        """Whether the text matches a pattern in which * is anything and [...] one character."""
        if self.regex:
            pattern = "^" + wildcard.replace(".", "[.]").replace("*", ".*") + "$"
            return self.matches(text, pattern.removeprefix("^.*").removesuffix(".*$"))
        operator, anything = self.wildcard
        return f"{text} {operator} {self.text_literal(wildcard.replace('*', anything))}"


def _in_stages(stages: list[str]) -> str:
    """The last of these expressions, each of which calls the one before it v."""
    steps = (
        f"s{n} (v) AS (SELECT {stage}{f' FROM s{n - 1}' * bool(n)})"
        for n, stage in enumerate(stages)
    )
    return "(WITH " + ",\n      ".join(steps) + f" SELECT v FROM s{len(stages) - 1})"


def _oracle_name(name: str) -> str:
    """Oracle stores an unquoted name in capitals, but its drivers show it in lower case."""
    return name.upper() if re.fullmatch("[a-z][a-z0-9_]*", name) else name


_NUMBER = "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?"
_MYSQL_TEXT = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
_POSTGRES_TEXT = (
    "pg_typeof({x}) NOT IN ('int2', 'int4', 'int8', 'numeric', 'real', 'float8', 'bool')"
)

_POSTGRES = Dialect(
    title="PostgreSQL",
    fold=lambda name: name.encode()[:63].decode(errors="ignore"),
    name_bytes=63,
    text_literal=postgres_text,
    float_literal=plain_float,
    infinity="CAST('{sign}Infinity' AS DOUBLE PRECISION)",
    as_text="CAST({x} AS TEXT)",
    as_float="CAST({x} AS DOUBLE PRECISION)",
    exact='{text} COLLATE "C"',
    is_text=_POSTGRES_TEXT,
    is_word=(
        f"{_POSTGRES_TEXT} AND {{text}} COLLATE \"C\" !~* '^ *({_NUMBER}|nan|-?inf(inity)?) *$'"
    ),
    fail="CAST({message} || LEFT({text}, 0) AS INTEGER)",
    is_nan="CAST({x} AS DOUBLE PRECISION) = 'NaN'",
    plain_text='{text} COLLATE "C"',
    regex="{x} ~ {pattern}",
    without="REGEXP_REPLACE({x}, {pattern}, '', 'g')",
    # Without OFFSET, the planner would put the value back wherever it is named.
    let="(SELECT {body} FROM (SELECT {value} AS {name} OFFSET 0) s)",
    # Not VALUES, whose expressions PostgreSQL prepares again for every row.
    reason=(
        "(SELECT CASE MOD(k, {base}) {whens} END\n"
        "  FROM unnest({keys}) k ORDER BY k LIMIT 1 OFFSET {skip})"
    ),
    ranked="ARRAY[{keys}]",
    shared=("{table} t, LATERAL (SELECT {value} AS {name} OFFSET 0) r", "t.*", "r.{name}"),
    holds_nul=False,
)
_SQLITE = Dialect(
    title="SQLite",
    text_literal=sqlite_text,
    float_literal=sqlite_float,
    infinity="{sign}9e999",
    as_text="CAST({x} AS TEXT)",
    as_float="CAST({x} AS REAL)",
    as_whole="CAST({x} AS NUMERIC)",
    exact="{text} COLLATE BINARY",
    is_text="typeof({x}) = 'text'",
    is_word="CAST({x} AS NUMERIC) <> {x}",
    # Outside a trigger, a bad JSON path is the one error that carries a message.
    fail="json_extract('0', {message})",
    joined="({} || {})",
    translates=False,
    most_nested=6,
    wildcard=("GLOB", "*"),
    from_digits=(
        "(SELECT REPLACE(d, '.', '') / POWER(10, {shift} + LENGTH(LTRIM(LTRIM(d, '0123456789'), "
        "'.'))) FROM (SELECT {x} AS d))"
    ),
    reason=(
        "CASE (SELECT value FROM json_each({keys}) ORDER BY 1 LIMIT 1 OFFSET {skip}) % {base}\n"
        "    {whens} END"
    ),
    # Not json_array, since a function takes at most 127 arguments.
    ranked="(SELECT json_group_array(column1) FROM (VALUES {keys}))",
    shared=("{table} t, json_each('[' || {value} || ']') r", "t.*", "r.value"),
    key="({})",
)
_DUCKDB = Dialect(
    title="DuckDB",
    text_literal=duckdb_text,
    as_text="CAST({x} AS VARCHAR)",
    exact="{text} COLLATE C",
    is_text="regexp_matches(typeof({x}), '^(VARCHAR|ENUM)')",
    is_word="TRY_CAST({x} AS DOUBLE) IS NULL",
    is_nan="isnan(CAST({x} AS DOUBLE))",
    fail="error({message})",
    knows_types=True,
    plain_text="({text} COLLATE C)",
    # Its own TRIM takes off more than spaces.
    trim="TRIM({}, ' ')",
    regex="regexp_matches({x}, {pattern})",
    without="regexp_replace({x}, {pattern}, '', 'g')",
    let="[{body} FOR {name} IN [{value}]][1]",
    reason="[{names}][{keys}[{skip} + 1] % {base}]",
    ranked="list_sort([{keys}])",
    shared=("(SELECT *, {value} AS {name} FROM {table} t) t", "t.* EXCLUDE ({name})", "{name}"),
)
SPARK = Dialect(
    title="Spark",
    quotes="``",
    not_in_names=r"\x00|\$\{",
    text_literal=spark_text,
    as_text="CAST({x} AS STRING)",
    exact="CAST({text} AS BINARY)",
    exact_literal="CAST({text} AS BINARY)",
    is_text="typeof({x}) RLIKE '^(string|varchar|char)'",
    is_word="TRY_CAST({x} AS DOUBLE) IS NULL",
    is_nan="isnan(CAST({x} AS DOUBLE))",
    fail="raise_error({message})",
    knows_types=True,
    regex="{x} RLIKE {pattern}",
    without="regexp_replace({x}, {pattern}, '')",
    let="transform(array({value}), {name} -> {body})[0]",
    reason="array(NULL, {names})[{keys}[{skip}] % {base}]",
    ranked="sort_array(array({keys}))",
    shared=("{table} t\nLATERAL VIEW explode(array({value})) r AS {name}", "t.*", "{name}"),
)
_HIVE = replace(
    SPARK,
    title="Hive",
    not_in_names=r"[\x00.:]|\$\{",
    exact="{text}",
    exact_literal="{text}",
    is_word="CAST({x} AS DOUBLE) IS NULL",
    is_nan="{text} = 'NaN'",
    fail="assert_true({x} IS NULL)",
    let=None,
)
_MYSQL = Dialect(
    title="MySQL",
    quotes="``",
    name_bytes=64,
    not_in_names=r"[\x00\U00010000-\U0010ffff]| \Z",
    text_literal=mysql_text,
    infinity=None,
    as_text="CONVERT({x} USING utf8mb4)",
    exact="CAST({text} AS BINARY)",
    is_text="CHARSET({x}) <> 'binary'",
    is_word=f"CHARSET({{x}}) <> 'binary' AND {{text}} NOT REGEXP '^ *{_NUMBER} *$'",
    is_boolean=Dialect.is_boolean + " OR CHARSET({x}) = 'binary' AND {x} = {bit}",  # for a BIT
    # A SELECT cannot signal, but the error for an overflow quotes the expression.
    fail="EXP(LENGTH({x}) + LENGTH({message}) + 710)",
    plain_text="{text} COLLATE utf8mb4_bin",
    translates=False,
    regex="{x} REGEXP {pattern}",
    without="REGEXP_REPLACE({x}, {pattern}, '')",
    # MariaDB has no other table that can read the row.
    let=(
        "(SELECT {body} FROM JSON_TABLE(JSON_ARRAY({value}), '$[*]' "
        "COLUMNS ({name} {type} PATH '$')) s)"
    ),
    reason=(
        "ELT((SELECT k FROM JSON_TABLE({keys}, '$[*]' COLUMNS (k INT PATH '$')) v "
        "ORDER BY k LIMIT 1 OFFSET {skip}) % {base}, {names})"
    ),
    flat_keys=True,
    ranked="JSON_ARRAY({keys})",
    shared=(
        "{table} t, JSON_TABLE({value}, '$' COLUMNS ({name} JSON PATH '$')) r",
        "t.*",
        "r.{name}",
    ),
)
_SQLSERVER = Dialect(
    title="SQL Server",
    quotes="[]",
    fold=lambda name: name.rstrip(" ").casefold(),
    name_bytes=128,
    not_in_names=rf"[{CONTROL}]|\$\(",
    text_literal=sqlserver_text,
    infinity=None,
    as_text="CAST({x} AS NVARCHAR(MAX))",
    as_float="CAST({x} AS FLOAT)",
    # Even a binary collation ignores trailing spaces, unless something follows them.
    exact="({text} + N'|') COLLATE Latin1_General_BIN2",
    exact_literal="{text} + N'|'",
    # SQL_VARIANT_PROPERTY refuses a VARCHAR(MAX), so ask whether the bytes are those of the text.
    is_text=(
        "CAST({x} AS VARBINARY(MAX)) IN (CAST({text} AS VARBINARY(MAX)), "
        "CAST(CAST({x} AS VARCHAR(MAX)) AS VARBINARY(MAX)))"
    ),
    is_word="TRY_CAST({x} AS FLOAT) IS NULL OR {text} = N''",
    fail="CAST({message} + LEFT({text}, 0) AS INT)",
    plain_text="{text} COLLATE Latin1_General_BIN2",
    trim="LTRIM(RTRIM({}))",
    translates=False,
    # Around the query, a CASE would repeat it for each name.
    reason=(
        "(SELECT CASE k % {base} {whens} END\n"
        "  FROM (VALUES {keys}) v (k) ORDER BY k OFFSET {skip} ROWS FETCH NEXT 1 ROWS ONLY)"
    ),
    key="({})",
)
_ORACLE = Dialect(
    title="Oracle",
    stored=_oracle_name,
    fold=_oracle_name,
    name_bytes=128,
    not_in_names=f'[{CONTROL}"&]',
    text_literal=oracle_text,
    float_literal=oracle_float,
    infinity="{sign}BINARY_DOUBLE_INFINITY",
    as_text="TO_NCHAR({x})",
    as_float="TO_BINARY_DOUBLE({x})",
    # A session with NLS_COMP=LINGUISTIC can make = blind to case and accents.
    exact="NLSSORT({text}, 'NLS_SORT=BINARY')",
    exact_literal="NLSSORT({text}, 'NLS_SORT=BINARY')",
    is_text="REGEXP_LIKE(DUMP({x}), '^Typ=(1|96) ')",
    is_word="VALIDATE_CONVERSION({x} AS BINARY_DOUBLE) = 0",
    is_nan="TO_BINARY_DOUBLE({x}) IS NAN",
    regex="REGEXP_LIKE({x}, {pattern}, 'c')",
    without="REGEXP_REPLACE({x}, {pattern})",
    let=None,  # Not every release lets a subquery's FROM read the outer row.
    reason=(
        "CASE MOD((SELECT COLUMN_VALUE FROM TABLE(SYS.ODCINUMBERLIST({keys})) "
        "ORDER BY 1 OFFSET {skip} ROWS FETCH NEXT 1 ROWS ONLY), {base})\n    {whens} END"
    ),
    empty_is_null=True,
)

DIALECTS = {
    **dict.fromkeys(["postgres", "postgresql", "pg", "pgsql", "psql"], _POSTGRES),
    **dict.fromkeys(["sqlite", "sqlite3"], _SQLITE),
    "duckdb": _DUCKDB,
    **dict.fromkeys(["spark", "sparksql", "pyspark", "databricks"], SPARK),
    **dict.fromkeys(["hive", "hiveql"], _HIVE),
    **dict.fromkeys(["mysql", "mariadb"], _MYSQL),
    **dict.fromkeys(["sqlserver", "mssql", "tsql", "mssqlserver", "transactsql"], _SQLSERVER),
    "oracle": _ORACLE,
}
_USUAL = ["postgres", "sqlite", "duckdb", "spark", "hive", "mysql", "sqlserver", "oracle"]


def find_dialect(name: str) -> Dialect:
    """The dialect with this name, ignoring letter case, spaces, hyphens and underscores."""
    key = re.sub(r"[\s_-]", "", str(name)).casefold()
    if key not in DIALECTS:
        raise RiskcutError(f"There is no SQL dialect {name!r}. {suggestion(key, _USUAL)}")
    return DIALECTS[key]
