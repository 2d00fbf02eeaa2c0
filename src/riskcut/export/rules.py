"""Policy rules as SQL."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from riskcut.export.dialects import Dialect
from riskcut.export.expressions import input_sql, lookup_sql, select_sql
from riskcut.export.literals import wrapped
from riskcut.export.request import Request
from riskcut.summaries.rules import TOTALS, Rule, result_names

# Some clients act on quotes, semicolons, $ and & even in a comment.
_NOT_IN_COMMENTS = re.compile(r"[^\w <>=!(),.%+-]")
_LONGEST_COMMENT = 200


@dataclass(frozen=True)
class RulesRequest(Request):
    """A request whose variables have only their look-ups, and whose results are these rules'."""

    rules: Sequence[Rule] = ()

    @property
    def totals(self) -> list[str]:
        return result_names(self.rules)


def named_like_hits(columns: Iterable[str]) -> tuple[str, ...]:
    """The columns whose names the query of some rules could repeat."""
    pattern = "|".join([*TOTALS, r"rule_\d+"])
    return tuple(name for name in columns if re.fullmatch(pattern, name, re.IGNORECASE))


def _hit(dialect: Dialect, rule: Rule, columns: Mapping[str, str]) -> str:
    """1 if the rule hits the row, and else 0. `columns` has the SQL for each variable."""
    cases = (
        lookup_sql(dialect, c.variable, c.lookup, c.holds, columns[c.variable], checks_scale=False)
        for c in rule.conditions
    )
    return "(" + "\n  * ".join(cases) + ")"


def _totals(hits: Sequence[str]) -> list[str]:
    """Whether the row is declined, and the first rule that hits it, given each rule's hit."""
    if not hits:
        return ["0", "0"]
    whens = (f"WHEN {hit} = 1 THEN {number}" for number, hit in enumerate(hits, 1))
    return [
        f"CASE WHEN 1 IN ({wrapped(hits)}) THEN 1 ELSE 0 END",
        f"CASE {wrapped(whens, '')} ELSE 0 END",
    ]


def rule_columns(
    dialect: Dialect, rules: Sequence[Rule], columns: Mapping[str, str]
) -> dict[str, str]:
    """Each result, as an expression that stands alone."""
    hits = [_hit(dialect, rule, columns) for rule in rules]
    return dict(zip(result_names(rules), [*_totals(hits), *hits], strict=True))


def write_rules_sql(request: RulesRequest, dialect: Dialect, table: str) -> str:
    """An inner query works out each rule once, and the outer one what they do together."""
    columns = input_sql(request, dialect)
    by_name = dict(zip((variable.name for variable in request.variables), columns, strict=True))
    rules = dict(zip(request.totals[len(TOTALS) :], request.rules, strict=True))
    hits = {name: _hit(dialect, rule, by_name) for name, rule in rules.items()}
    if not hits:
        return select_sql(request, dialect, table, rule_columns(dialect, (), {}))
    totals = _totals([f"h.{dialect.identifier(name)}" for name in hits])
    items = (f"{sql} AS {dialect.identifier(n)}" for sql, n in zip(totals, TOTALS, strict=True))
    comments = "".join(
        f"-- {name}: {_NOT_IN_COMMENTS.sub('_', rule.text[:_LONGEST_COMMENT])}\n"
        for name, rule in rules.items()
    )
    inner = select_sql(request, dialect, table, hits)
    return "SELECT\n" + comments + "  " + ",\n  ".join([*items, "h.*"]) + f"\nFROM (\n{inner}) h\n"
