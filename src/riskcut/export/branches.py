"""The CASE that finds one column's bin, in any SQL dialect."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from riskcut.errors import RiskcutError
from riskcut.export.conditions import Conditions, Number, by_bin, is_wide
from riskcut.export.dialects import Dialect
from riskcut.export.literals import wrapped
from riskcut.export.spellings import MINUS, SIGNS, Notation, Spellings
from riskcut.summaries.lookup import SPACES

# A condition, and the SQL for its result.
_Branch = tuple[str, str]

# Oracle allows no more items than this in an IN list.
_MOST_IN_LIST = 1000


@dataclass(frozen=True)
class Branches:
    """Tests a value as it is and then, only if it is text that matched nothing, once tidied."""

    dialect: Dialect
    name: str
    column: str
    conditions: Conditions
    results: Sequence[str]
    """The SQL for each bin's value."""
    failure: str = "{x}"
    """Gives an error the type of the results, which every branch of a CASE must have."""
    checks_scale: bool = False
    """Whether a bare number from `conditions.too_large` up is an error, unless it is a code."""
    depth: int = 1

    def case(self) -> str:
        return self._case(self._as_it_is(), self.results[self.conditions.otherwise])

    def scale_vote(self, high: float, codes: Iterable[Number] = ()) -> str:
        """SQL that is 1 for a bare number from `high` up, -1 for another above 0, and else 0.

        These `codes` give 0 too.
        """
        dialect, number = self.dialect, self._fill(self.dialect.as_float)
        no_number = filter(None, ["{x} IS NULL", dialect.is_word, dialect.is_nan])
        sizes = [
            *_in_lists(number, list(map(self._literal, filter(self._can_hold, codes))), "0"),
            (f"{number} >= {self._literal(high)}", "1"),
            (f"{number} > 0", "-1"),
        ]
        return self._case([*((self._fill(test), "0") for test in no_number), *sizes], "0")

    def _as_it_is(self) -> Iterator[_Branch]:
        conditions, dialect = self.conditions, self.dialect
        yield f"{self.column} IS NULL", self.results[conditions.missing]
        yield from self._words(self._fill(dialect.exact), conditions.words)
        if spellings := conditions.spellings:
            respelt = self._bind("text", self._tidied(spellings), lambda b: b._respelt(spellings))
            yield self._needs_tidying(), respelt
        elif conditions.text_only and (conditions.booleans or conditions.numbers):
            # The database may hold the level 007 as the number 7, but the text 7 is another level.
            yield self._fill(dialect.is_text), self.results[conditions.unseen]
        yield from self._as_number()

    def _as_number(self) -> Iterator[_Branch]:
        conditions, dialect = self.conditions, self.dialect
        for boolean, index in conditions.booleans.items():
            test = self._fill(dialect.is_boolean, word=str(boolean).lower(), bit=f"{boolean:d}")
            yield test, self.results[index]
        if conditions.numbers or conditions.cuts is not None:
            if not conditions.strict:
                yield self._fill(dialect.is_word), self.results[conditions.unseen]
            elif dialect.fail and (dialect.knows_types or not self._tidies_every_word):
                yield self._fill(dialect.is_word), self._fail()
            if dialect.is_nan:
                yield self._fill(dialect.is_nan), self.results[conditions.missing]
            too_large = conditions.too_large if self.checks_scale else None
            yield from self._numbers(self._fill(dialect.as_float), too_large)

    @property
    def _tidies_every_word(self) -> bool:
        return self.conditions.spellings is not None and self.conditions.cuts is not None

    def _needs_tidying(self) -> str:
        dialect, notation = self.dialect, self.conditions.notation
        is_text, is_word = self._fill(dialect.is_text), self._fill(dialect.is_word)
        if self.conditions.cuts is None:
            return is_text
        if notation and notation.decimal == ",":  # where 1.234 is over a thousand
            text = self.dialect.trim.format(self._fill(dialect.plain_text))
            return f"({is_word}) OR ({is_text} AND {self._is_written(text, notation)})"
        return f"{is_text} AND {is_word}" if dialect.knows_types else is_word

    def _tidied(self, spellings: Spellings) -> str:
        spaces = dict.fromkeys(SPACES, " ")
        folds = self._folds_at_once(spellings)
        changes = spaces | spellings.capitals if folds else spaces
        text = self.dialect.replaced(self._fill(self.dialect.plain_text), changes)
        trimmed = self.dialect.trim.format(text)
        return f"LOWER({trimmed})" if folds else trimmed

    def _folds_at_once(self, spellings: Spellings) -> bool:
        """Whether the tidied text is in small letters. A unit, such as MB, keeps its case."""
        return spellings.caseless and self.conditions.notation is None

    def _respelt(self, spellings: Spellings) -> str:
        """The CASE for tidied text, which `column` now is."""
        conditions, branches = self.conditions, list(self._other_spellings(spellings))
        if notation := conditions.notation:
            number = self._bind("number", self._read(notation), Branches._of_number)
            branches.append((self._is_written(self.column, notation), number))
        if conditions.cuts is not None:
            return self._case(branches, self._fail())
        if not conditions.text_only:
            branches += self._as_number()
        return self._case(branches, self.results[conditions.unseen])

    def _other_spellings(self, spellings: Spellings) -> Iterator[_Branch]:
        dialect, text = self.dialect, self.column
        missing, small = self.results[self.conditions.missing], text
        if not self._folds_at_once(spellings):
            small = f"LOWER({dialect.replaced(text, spellings.capitals)})"
        if dialect.empty_is_null:
            yield f"{text} IS NULL", missing
        key = dialect.exact.format(text=small if spellings.caseless else text)
        yield from self._words(key, spellings.keys)
        if self.conditions.strict:  # SAS's special missing values, such as .B
            yield dialect.like(small, ".[a-z_]"), missing
        words = dict.fromkeys(spellings.missing, self.conditions.missing)
        yield from self._words(dialect.exact.format(text=small), words)

    def _is_written(self, text: str, notation: Notation) -> str:
        """Whether tidied text is a number in this notation. A percentage must show its sign."""
        shape = self._has_shape(text, notation)
        signs = "".join(notation.units)
        return f"{self.dialect.like(text, f'*[{signs}]*')} AND {shape}" if notation.shift else shape

    def _has_shape(self, text: str, notation: Notation) -> str:
        dialect = self.dialect
        if dialect.regex:
            return "\n      AND ".join(dialect.matches(text, p) for p in notation.patterns)

        def is_bare(bare: str) -> str:
            faults = "\n        OR ".join(dialect.like(bare, w) for w in notation.misplaced)
            return f"CASE WHEN {faults} THEN 0 WHEN {dialect.like(bare, '*[0-9]*')} THEN 1 END"

        # Two spaces part no thousands, so a sign or a unit among the digits is found.
        blanked = dialect.replaced(text, dict.fromkeys([*notation.units, *SIGNS], "  "))
        bare = dialect.joined.format(dialect.trim.format(blanked), dialect.text_literal("|"))
        two_signs, opens, closes, both = (
            dialect.like(text, wildcard)
            for wildcard in (f"*[{MINUS}+(]*[{MINUS}+(]*", "*(*", "*)*", "*(*)")
        )
        return (
            f"{dialect.bound('bare', bare, is_bare)} = 1\n"
            f"      AND NOT {two_signs} AND ({both} OR NOT ({opens} OR {closes}))"
        )

    def _read(self, notation: Notation) -> str:
        dialect, text = self.dialect, self.column
        if dialect.without:
            others = dialect.text_literal(f"[^0-9{notation.decimal}]")
            digits = dialect.without.format(x=text, pattern=others)
        else:
            others = "".join([SIGNS, notation.gaps])
            digits = dialect.replaced(text, dict.fromkeys([*notation.units, *others], ""))
        digits = dialect.replaced(digits, {",": "."} if notation.decimal == "," else {})
        if dialect.from_digits:
            size = dialect.from_digits.format(x=digits, shift=notation.shift)
        else:
            power = dialect.text_literal(f"e-{notation.shift}")
            scaled = dialect.joined.format(digits, power) if notation.shift else digits
            size = dialect.as_float.format(x=scaled)
        return f"CASE WHEN {dialect.like(text, f'*[{MINUS}(]*')} THEN -1 ELSE 1 END * {size}"

    def _of_number(self) -> str:
        return self._case(self._numbers(self.column), self.results[self.conditions.otherwise])

    def _numbers(self, as_float: str, too_large: float | None = None) -> Iterator[_Branch]:
        """As in Python, the column is widened, and a cut is never narrowed."""
        operand = {True: self._fill(self.dialect.as_whole), False: as_float}
        held = {n: index for n, index in self.conditions.numbers.items() if self._can_hold(n)}
        for index, numbers in by_bin(held).items():
            for wide in (True, False):
                texts = [self._literal(number) for number in numbers if is_wide(number) == wide]
                yield from _in_lists(operand[wide], texts, self.results[index])
        if too_large is not None:
            error = self.dialect.stop(self.column, self.conditions.scale_message(self.name))
            yield f"{as_float} >= {self._literal(too_large)}", self.failure.format(x=error)
        for index, cut in enumerate(self.conditions.cuts or ()):
            yield f"{operand[is_wide(cut)]} < {self._literal(cut)}", self.results[index]

    def _can_hold(self, number: Number) -> bool:
        return bool(self.dialect.infinity) or math.isfinite(number)

    def _words(self, operand: str, bins: Mapping[str, int]) -> Iterator[_Branch]:
        dialect = self.dialect
        for index, words in by_bin(bins).items():
            if not dialect.holds_nul and any("\0" in word for word in words):
                raise RiskcutError(
                    f"{dialect.title} cannot hold the NUL character in a level of {self.name!r}. "
                    "Remove it from the data, and fit again."
                )
            texts = [dialect.exact_literal.format(text=dialect.text_literal(w)) for w in words]
            yield from _in_lists(operand, texts, self.results[index])

    def _fail(self) -> str:
        notation = self.conditions.notation
        unit = f" in {notation.unit}" if notation and notation.unit else ""
        message = self.dialect.text_literal(f"Column {self.name} holds text, not numbers{unit}")
        error = self._fill(self.dialect.fail or self.dialect.as_float, message=message)
        return self.failure.format(x=error)

    def _bind(self, kind: str, value: str, body: Callable[["Branches"], str]) -> str:
        inner = replace(self, depth=self.depth + 1)
        return self.dialect.bound(kind, value, lambda name: body(replace(inner, column=name)))

    def _case(self, branches: Iterable[_Branch], otherwise: str) -> str:
        # Text is never indented afterwards, since a quoted name can hold a line break.
        margin = "\n" + "  " * self.depth
        lines = "".join(f"{margin}  WHEN {test} THEN {result}" for test, result in branches)
        return f"CASE{lines}{margin}  ELSE {otherwise}{margin}END" if lines else otherwise

    def _literal(self, number: Number) -> str:
        if math.isinf(number):
            return str(self.dialect.infinity).format(sign="-" if number < 0 else "")
        if is_wide(number) or (number == int(number) and abs(number) < 2**31):
            return str(int(number))
        return self.dialect.float_literal(float(number))

    def _fill(self, template: str, **more: str) -> str:
        return self.dialect.fill(template, self.column, **more)


def _in_lists(operand: str, texts: Sequence[str], result: str) -> Iterator[_Branch]:
    for start in range(0, len(texts), _MOST_IN_LIST):
        yield f"{operand} IN ({wrapped(texts[start : start + _MOST_IN_LIST])})", result
