"""Turn a rule's text into look-ups, given what the development rows show of its columns.

A rule means just what it says. Those that the search finds are written out, and read back here.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal

from riskcut.errors import Note, RiskcutError, listing, suggestion
from riskcut.rules.wording import Clause, Comparison, values_text
from riskcut.summaries.counts import CountTable
from riskcut.summaries.lookup import OTHER_LEVELS, Level, Lookup, Special, level_key, spell
from riskcut.summaries.rules import Condition, Rule

TOPIC = "Rule"
# Fewer rows than this make no policy, and a level that so few share may be one person's.
FEWEST_ROWS = 20
# With a column's special codes, its classes are then numbered in a byte.
_MOST_LEVELS = 240

_ORDERINGS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def rule_of(
    text: str, clauses: Sequence[Clause], tables: Mapping[str, CountTable], given: bool
) -> Rule:
    """The rule with one condition for each column. `tables` has each by the rule's name for it."""
    by_column: dict[CountTable, list[Clause]] = {}
    for clause in clauses:
        by_column.setdefault(tables[clause[0].column], []).append(clause)
    try:
        conditions = [_Column(table, own).condition() for table, own in by_column.items()]
    except RiskcutError as error:
        raise RiskcutError(f"In the rule {text[:200]!r}: {error}") from None
    return Rule(text, tuple(conditions), given)


def number_text(number: float, table: CountTable) -> str:
    """A number as a rule on this column writes it."""
    if table.reading.unit == "%":
        return f"{Decimal(spell(number)).scaleb(2):f}%"
    return spell(number)


def codes_of(table: CountTable) -> list[Level]:
    return [code for special in table.special for code in special.codes]


def common_levels(table: CountTable) -> list[Level]:
    """The levels that the search may name, commonest first."""
    rows, levels = table.ordinary.rows.sum(axis=1), table.levels or ()
    commonest = (-rows).argsort(kind="stable")[:_MOST_LEVELS]
    return [levels[at] for at in commonest.tolist() if rows[at] >= FEWEST_ROWS]


class _Column:
    """What one rule asks of one column."""

    def __init__(self, table: CountTable, clauses: Sequence[Clause]) -> None:
        self._table, self._name, self._clauses = table, table.column, clauses
        known = [*(table.levels or ()), *codes_of(table)]
        self._is_text = table.edges is None and all(isinstance(v, str) for v in known)
        self._known = {self._key(v): v for v in known}
        self._known |= {v: v for v in known if isinstance(v, str)}
        self._values = {
            comparison: dict.fromkeys(
                None if v is None else self._value(v) for v in comparison.values
            )
            for clause in clauses
            for comparison in clause
        }

    def condition(self) -> Condition:
        lookup, holds = self._by_level() if self._table.edges is None else self._by_range()
        if not any(holds):
            raise RiskcutError(f"no value of {self._name!r} can pass all its tests.")
        return Condition(self._name, lookup, (*map(int, holds), 0))

    def _by_level(self) -> tuple[Lookup, list[bool]]:
        if ordered := [c.operator for c in self._values if c.operator in _ORDERINGS]:
            raise RiskcutError(
                f"{self._name!r} holds levels such as {listing(self._table.levels or (), 3)}, so "
                f"{ordered[0]} cannot apply. List them, with in."
            )
        # A look-up tells text from numbers by its levels, so it names at least one.
        named = self._listed() or common_levels(self._table)[:1]
        groups = self._by_result([*named, OTHER_LEVELS])
        lookup = Lookup(
            None, tuple(map(tuple, groups.values())), (), len(groups), self._table.reading
        )
        return lookup, [*groups, self._holds(None)]

    def _by_range(self) -> tuple[Lookup, list[bool]]:
        limits = {c: self._limit(c) for c in self._values if c.operator in _ORDERINGS}
        cuts = sorted(set(limits.values()))
        # A cut belongs to the range above it, so with <= or > it is matched singly, as codes are.
        on_cuts = [limit for c, limit in limits.items() if c.operator in ("<=", ">")]
        singles = self._by_result([*self._listed(), *on_cuts, *codes_of(self._table)])
        special = tuple(Special(tuple(values)) for values in singles.values())
        lookup = Lookup(
            tuple(cuts), None, special, len(cuts) + 1 + len(special), self._table.reading
        )
        ranges = [self._holds(low, just_above=True) for low in (-math.inf, *cuts)]
        return lookup, [*ranges, *singles, self._holds(None)]

    def _by_result(self, values: Sequence[Level]) -> dict[bool, list[Level]]:
        """Those of these values that pass, and those that do not."""
        groups: dict[bool, list[Level]] = {}
        for value in dict.fromkeys(values):
            groups.setdefault(self._holds(value), []).append(value)
        return groups

    def _holds(self, value: Level | None, just_above: bool = False) -> bool:
        """Whether this value passes, or with `just_above`, the numbers that follow it."""

        def passes(comparison: Comparison) -> bool:
            sign, values = comparison.operator, self._values[comparison]
            if sign not in _ORDERINGS:
                is_listed = value in values and not just_above
                return is_listed if sign == "in" else value is not None and not is_listed
            if value is None or isinstance(value, str):
                return False
            sign = {"<=": "<", ">": ">="}.get(sign, sign) if just_above else sign
            return _ORDERINGS[sign](value, self._limit(comparison))

        return all(any(map(passes, clause)) for clause in self._clauses)

    def _listed(self) -> list[Level]:
        lists = (own for c, own in self._values.items() if c.operator not in _ORDERINGS)
        return list(dict.fromkeys(v for values in lists for v in values if v is not None))

    def _limit(self, comparison: Comparison) -> float:
        (limit,) = self._values[comparison]
        if limit is None or isinstance(limit, str):
            raise RiskcutError(
                f"{comparison.operator} needs a number, not {comparison.values[0]!r}."
            )
        return limit

    def _key(self, level: Level) -> Level | None:
        reading = self._table.reading
        return reading.text_key(str(level)) if self._is_text else reading.key(level)

    def _value(self, text: str) -> Level | None:
        """The level, code or number that the text stands for, as the column has it."""
        if text in self._known:
            return self._known[text]
        if self._table.reading.text_key(text) is None:
            return None
        if self._is_text or isinstance(self._key(text), str):
            if (level := self._known.get(self._key(text))) is not None:
                return level
            if self._is_text:
                return text
        number = self._number(text)
        return self._known.get(number, number)

    def _number(self, text: str) -> float:
        unit = self._table.reading.unit or ""
        number = level_key(text.removeprefix(unit).removesuffix(unit))
        if isinstance(number, str):
            raise RiskcutError(
                f"{self._name!r} holds numbers{unit and f' in {unit!r}'}, and {text!r} is not one. "
                "Write a number as 20000 or 0.5."
            )
        if unit == "%" and text.endswith(unit):
            return float(Decimal(spell(number)).scaleb(-2))
        if unit == "%" and abs(number) > 1 and number not in self._known:
            raise RiskcutError(f"{self._name!r} holds percentages. Write {text}%.")
        return number


def notes_on(rule: Rule, clauses: Sequence[Clause], tables: Mapping[str, CountTable]) -> list[Note]:
    """Point out what the user may not have meant: a level that no row has, or a code in a range."""
    by_name = {table.column: table for table in tables.values()}
    notes = []
    for condition in rule.conditions:
        table = by_name[condition.variable]
        own = [c for clause in clauses for c in clause if tables[c.column] is table]
        found = _absent_levels(condition, table) if table.edges is None else ()
        texts = [*found, *_codes_in_range(condition, table, own)]
        notes += [Note(TOPIC, None, f"In the rule {rule.text[:200]!r}, {text}") for text in texts]
    return notes


def _absent_levels(condition: Condition, table: CountTable) -> Iterator[str]:
    known = {*(table.levels or ()), *codes_of(table), OTHER_LEVELS}
    if absent := [level for level in condition.lookup.bin_of_level if level not in known]:
        common = list(map(spell, common_levels(table)))
        hint = suggestion(spell(absent[0]), common) if common else ""
        yield f"no row's {table.column!r} is {listing(absent)}. {hint}".rstrip()


def _codes_in_range(
    condition: Condition, table: CountTable, comparisons: Sequence[Comparison]
) -> Iterator[str]:
    if any(c.operator == "in" and any(c.values) for c in comparisons) or not condition.lookup.cuts:
        return
    bins = condition.lookup.bin_of_level
    codes = [code for code in codes_of(table) if not isinstance(code, str)]
    if taken := [number_text(code, table) for code in codes if condition.holds[bins[code]]]:
        yield (
            f"the range of {table.column!r} takes in its special codes. To leave them out, add: "
            f"and {values_text(table.column, taken, negated=True)}."
        )
