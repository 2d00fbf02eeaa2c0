"""Where an export gets its variables from logs: from the raw tables, or as columns of its input."""

from collections.abc import Callable, Mapping
from typing import Any

from riskcut.data.spelling import ORDERS
from riskcut.errors import RiskcutError, listing, warn
from riskcut.export.dialects import Dialect
from riskcut.export.expressions import table_sql, write_sql
from riskcut.export.logs import DERIVED, log_queries, with_clause
from riskcut.export.request import Request
from riskcut.summaries.definitions import Definitions

_TAKES_COLUMNS = (
    "This export reads no logs, so the variables from logs must be columns of its input.",
    "Add them with riskcut derive --like, or export SQL with logs (--logs NAME=TABLE).",
)
_READS_LOGS = (
    "-- Variables from logs count the events from the start of a window until just before the\n"
    "-- application. Times must be dates, timestamps or ISO 8601 text, unless they were numbers.\n"
)


def needed_by(request: Request, derived: Definitions | None) -> Definitions | None:
    """The definitions of the variables that an export reads, or is to keep, if there are any."""
    names = [*(variable.name for variable in request.variables), *(request.keep or ())]
    return needed if derived and (needed := derived.only(names)).variables else None


def remark(needed: Definitions | None, comment: str) -> str:
    """Warn that an export takes derived columns, and return the same words as a `comment`."""
    if needed is None:
        return ""
    warn(f"{' '.join(_TAKES_COLUMNS)} The variables are {listing(needed.variables)}.")
    return "".join(comment.format(line) + "\n" for line in _TAKES_COLUMNS)


def remarked_pmml(document: str, needed: Definitions | None) -> str:
    declaration, _, rest = document.partition("\n")
    return f"{declaration}\n{remark(needed, '<!-- {} -->')}{rest}"


def sql_from(
    request: Request,
    dialect: Dialect,
    table: str,
    derived: Definitions | None,
    logs: Mapping[str, str] | None,
    write: Callable[[Any, Dialect, str], str] = write_sql,
) -> str:
    """The export's SELECT, after queries that derive its variables from the tables in `logs`."""
    needed = needed_by(request, derived)
    if not logs or needed is None:
        return remark(needed, "-- {}") + write(request, dialect, table)
    if absent := [name for name in needed.logs if name not in logs]:
        raise RiskcutError(f"The query needs the table of {listing(absent)} too, in logs.")

    clocks = (clock for log in needed.logs.values() for clock in log.all_clocks)
    if spelt := {clock.column for clock in clocks if clock.form in ORDERS}:
        warn(
            f"{listing(sorted(spelt))} was text such as 31/01/2024, which a database may read in "
            "another order. The query needs it as dates, timestamps or ISO 8601 text."
        )
    names = {name: dialect.identifier(request.rename.get(name, name)) for name in needed.variables}
    variables = {names[name]: variable for name, variable in needed.variables.items()}
    events = {name: table_sql(dialect, logs[name]) for name in needed.logs}
    queries = with_clause(
        log_queries(dialect, needed), variables, table_sql(dialect, table), events
    )
    return _READS_LOGS + queries + write(request, dialect, DERIVED)
