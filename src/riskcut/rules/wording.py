"""The text form of a rule, such as `age < 21 and region in (north, east)`: read it, and write it.

Text is only ever parsed. Nothing in it is run.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from riskcut.errors import RiskcutError

MAX_RULE_CHARACTERS = 100_000

_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "[": "(", "]": ")"}
_SPELLINGS |= {"（": "(", "）": ")", "，": ",", "null": "missing"}
_KEYWORDS = {"and", "or", "not", "in", "is", "between", "missing"}
# Each comparison, as it reads from the other side.
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_BARE = r"""[^\s<>=!≠≤≥()\[\],（），&|"'`“‘][^\s<>=!≠≤≥()\[\],（），&|"]*"""
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<quoted>"(?:[^"]|"")*"|'(?:[^']|'')*'|`(?:[^`]|``)*`|“[^”]*”|‘[^’]*’)
        |(?P<word>{_BARE})
        |(?P<sign>[<>=!]=|<>|\S))""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"[+-]?\D?\.?\d[\d.]*([eE][+-]?\d+)?\s*\D*")
_EXAMPLE = "A rule looks like: age < 21 and region in (north, east) and income is missing"


@dataclass(frozen=True, eq=False)
class Comparison:
    """One test of a column: <, <=, > or >= a value, or in or not in some values."""

    column: str
    operator: str
    values: tuple[str | None, ...]
    """As they were written, without any quotes. None is the missing value."""


# Comparisons of one column, of which any may hold. A rule holds where all its clauses do.
Clause = tuple[Comparison, ...]


def read_rule(text: str) -> list[Clause]:
    if len(text) > MAX_RULE_CHARACTERS:
        raise RiskcutError(f"A rule may have at most {MAX_RULE_CHARACTERS:,} characters.")
    return _Parser(text).rule()


class _Token(NamedTuple):
    kind: str
    """word, quoted or end; or else the sign or the keyword itself."""
    text: str
    start: int


def _tokens(text: str) -> list[_Token]:
    tokens = []
    for found in _TOKEN.finditer(text.rstrip()):
        kind = str(found.lastgroup)
        written, start = found[kind], found.start(kind)
        usual = _SPELLINGS.get(written.lower(), written.lower())
        if kind == "quoted":
            written = written[1:-1].replace(written[-1] * 2, written[-1])
        elif kind == "sign" or usual in _KEYWORDS:
            kind = usual
        tokens.append(_Token(kind, written, start))
    return [*tokens, _Token("end", "", len(text))]


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._tokens, self._at = text, _tokens(text), 0

    def rule(self) -> list[Clause]:
        clauses = self._clauses()
        if self._next.kind == ",":
            self._refuse("write numbers as 20000 or 0.5, and give each rule on its own")
        self._expect("end", "'and' or the end")
        return clauses

    def _clauses(self, nested: bool = False) -> list[Clause]:
        """Terms joined by `and`, or by `or`, but not by both, which could be read in two ways."""
        terms = [self._term(nested)]
        joint = self._next.kind
        while joint in ("and", "or") and self._take(joint):
            terms.append(self._term(nested))
        if self._next.kind in ("and", "or"):
            self._refuse("put the part with 'or' in brackets")
        clauses = [clause for term in terms for clause in term]
        if joint != "or":
            return clauses
        either = tuple(comparison for clause in clauses for comparison in clause)
        if len(clauses) > len(terms) or len({comparison.column for comparison in either}) > 1:
            self._refuse("'or' joins single tests of one column. Write the others as two rules")
        return [either]

    def _term(self, nested: bool) -> list[Clause]:
        if nested or not self._take("("):
            return [(comparison,) for comparison in self._comparisons()]
        clauses = self._clauses(nested=True)
        self._expect(")", "')'")
        return clauses

    def _comparisons(self) -> list[Comparison]:
        is_number = self._next.kind == "word" and _NUMBER.fullmatch(self._next.text)
        first = self._words("a column's name")
        if not (sign := self._take(*_MIRRORED)):
            return self._after_column(first)
        second = self._words("a number")
        if last := self._take(*_MIRRORED):
            upper = Comparison(second, last, (self._words("a number"),))
            return [Comparison(second, _MIRRORED[sign], (first,)), upper]
        if is_number and not _NUMBER.fullmatch(second):
            return [Comparison(second, _MIRRORED[sign], (first,))]
        return [Comparison(first, sign, (second,))]

    def _after_column(self, column: str) -> list[Comparison]:
        if self._take("between"):
            low = self._words("a number")
            self._expect("and", "'and'")
            high = self._words("a number")
            return [Comparison(column, ">=", (low,)), Comparison(column, "<=", (high,))]
        if sign := self._take("=", "!=", "is"):
            negated = sign == "!=" or (sign == "is" and self._take("not"))
            return [Comparison(column, "not in" if negated else "in", (self._value(),))]
        operator = "not in" if self._take("not") else "in"
        self._expect("in", "<, <=, >, >=, =, !=, in, not in, between or is missing")
        self._expect("(", "'('")
        values = [self._value()]
        while self._take(","):
            values.append(self._value())
        self._expect(")", "',' or ')'")
        return [Comparison(column, operator, tuple(values))]

    def _value(self) -> str | None:
        return None if self._take("missing") else self._words("a value")

    def _words(self, wanted: str) -> str:
        """Quoted text, or bare words up to the next sign or keyword."""
        first = self._next
        if self._take("quoted"):
            return first.text
        self._expect("word", wanted)
        while self._take("word"):
            pass
        return self._text[first.start : self._next.start].rstrip()

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def _take(self, *kinds: str) -> str | None:
        if (kind := self._next.kind) not in kinds:
            return None
        self._at += 1
        return kind

    def _expect(self, kind: str, wanted: str) -> None:
        if not self._take(kind):
            rest = self._text[self._next.start :]
            self._refuse(f"expected {wanted} at {repr(rest[:30]) if rest else 'the end'}")

    def _refuse(self, cause: str) -> NoReturn:
        raise RiskcutError(
            f"Cannot read the rule {self._text[:200]!r}: {cause}. {_EXAMPLE}. Put a name or a "
            "level in quotes if it has a sign, or a word such as 'and'."
        )


def as_written(text: str) -> str:
    """A name or a level, in quotes unless it is one plain word."""
    is_keyword = _SPELLINGS.get(text.lower(), text.lower()) in _KEYWORDS
    is_plain = re.fullmatch(r"[\w.%+-]+", text) and not is_keyword
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def name_text(column: str) -> str:
    """As `as_written`, but a name that could pass for a number is quoted too."""
    written = as_written(column)
    return f'"{column}"' if written == column and re.match(r"[+.-]*\d", column) else written


def range_text(column: str, low: str | None, high: str | None) -> str:
    """The numbers from `low`, and below `high`."""
    name = name_text(column)
    if high is None:
        return f"{name} >= {low}"
    return f"{name} < {high}" if low is None else f"{low} <= {name} < {high}"


def values_text(column: str, values: Sequence[str | None], negated: bool = False) -> str:
    name, listed = name_text(column), ["missing" if v is None else as_written(v) for v in values]
    if len(listed) > 1:
        return f"{name} {'not in' if negated else 'in'} ({', '.join(listed)})"
    signs = ("is", "is not") if values[0] is None else ("=", "!=")
    return f"{name} {signs[negated]} {listed[0]}"
