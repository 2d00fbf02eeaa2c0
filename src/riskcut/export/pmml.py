"""A card as a PMML 4.4 Scorecard, or WOE as a model with an output for each variable."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from xml.etree.ElementTree import Element, indent, tostring

from riskcut import __version__
from riskcut.errors import RiskcutError
from riskcut.export.conditions import Conditions, Number, by_bin, is_wide
from riskcut.export.request import Request, free_names
from riskcut.export.spellings import Spellings
from riskcut.summaries.lookup import SPACES, Lookup, spell
from riskcut.summaries.points import FLAGS, GRADE, Citation, Points, ReasonCodes, VariablePoints

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# An XML parser may hand over each of these characters apart from the text around it.
_PIECES = re.compile(r"[^]&<>\r\n\U00010000-\U0010ffff]+|.", re.S)
_NO_VALUE = "#n/a"
_WORDS = {"dataType": "string", "optype": "categorical"}


def write_pmml(request: Request) -> str:
    request.check_distinct_columns(str, "PMML")
    fields = [_Field(v, name) for v, name in zip(request.variables, request.columns, strict=True)]
    # Inputs and outputs share one set of names.
    wanted = [*request.results, "sum"] if request.card else request.results
    results = free_names(wanted, request.columns)
    named = dict(zip(wanted, results, strict=True))
    model = _card(request.card, fields, named, request) if request.card else _woe(fields, results)
    root = _node(
        "PMML",
        _node("Header", _node("Application", name="riskcut", version=__version__)),
        _node("DataDictionary", *(f.declaration() for f in fields), numberOfFields=len(fields)),
        model,
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    indent(root)
    # In an element's text, a parser would read a carriage return as a line feed.
    document = tostring(root, encoding="unicode").replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


@dataclass(frozen=True)
class _Test:
    """Whether a field is missing, is equal to one of the values, or is less than the one value."""

    field: str
    operator: str
    values: Sequence[str] = ()
    kind: str = "string"

    def predicate(self) -> Element:
        common = {"field": self.field, "operator": self.operator}
        # Not an Array, whose quoting has no way to end a value in a backslash.
        tests = [_node("SimplePredicate", **common, value=value) for value in self.values]
        if len(tests) > 1:
            return _node("CompoundPredicate", *tests, booleanOperator="or")
        return tests[0] if tests else _node("SimplePredicate", **common)

    def expression(self) -> Element:
        function = "isIn" if self.operator == "equal" else self.operator
        constants = (
            _text(v) if self.kind == "string" else _constant(v, self.kind) for v in self.values
        )
        return _apply(function, _field(self.field), *constants)


class _Field:
    def __init__(self, variable: VariablePoints, name: str) -> None:
        self.variable, self.name = variable, name
        self.conditions = conditions = Conditions.of(variable.lookup)
        for text in filter(_NOT_XML.search, [name, variable.name, *conditions.words]):
            raise RiskcutError(
                f"XML cannot hold a character of {text!r}, in column {variable.name!r}. Remove it "
                "from the data, and fit again."
            )
        # Only as text do whole numbers of any size stay apart.
        is_text = bool(conditions.words or conditions.wide_integers)
        self._type = "string" if is_text else "boolean" if conditions.booleans else "double"
        # Text that holds numbers is compared with the cuts through a derived field.
        self._derived = is_text and conditions.cuts is not None
        self._number = f"number({name})" if self._derived else name
        self._spellings = conditions.spellings if is_text else None
        self._text = f"text({name})" if self._spellings else name

    def declaration(self) -> Element:
        optype = "continuous" if self._type == "double" else "categorical"
        field = _node("DataField", name=self.name, optype=optype, dataType=self._type)
        field.extend(self._valid_ranges())
        if (self._type == "double" or self._derived) and "NaN" not in self.conditions.words:
            field.append(_node("Value", value="NaN", property="missing"))
        return field

    def _valid_ranges(self) -> Iterator[Element]:
        """Make 83.7 invalid where 83.7% was fitted. PMML's default is then to give no result."""
        if self._type == "double" and (too_large := self.conditions.too_large) is not None:
            yield _node("Interval", closure="openOpen", rightMargin=_number(too_large))
            for code in map(_number, self.conditions.large_codes):
                yield _node("Interval", closure="closedClosed", leftMargin=code, rightMargin=code)

    def _in_scale(self) -> _Test | None:
        """A field of text has no valid ranges, so there the last bin ends, and 83.7 finds none."""
        if self._derived and (too_large := self.conditions.too_large) is not None:
            return _Test(self._number, "lessThan", [_number(too_large)], "double")
        return None

    def derivations(self) -> Iterator[Element]:
        if self._spellings:
            yield _derived(self._text, self._tidied(self._spellings), "categorical", "string")
        if self._derived:
            # An `if` with no other result gives a missing value.
            number = _field(self._text)
            for test, _ in self._words(self.conditions):
                number = _apply("if", _apply("not", test.expression()), number)
            yield _derived(self._number, number)

    def _tidied(self, spellings: Spellings) -> Element:
        """The text without padding or case. Any word for a missing value becomes one such word."""
        spaces = "".join(f"\\u{ord(space):04X}" for space in SPACES)
        text = _replace(_replace(_field(self.name), f"[{spaces}]", " "), r"(?s)^ *(.*?) *\z", "$1")
        for capital, small in spellings.capitals.items():
            text = _replace(text, capital, small)
        if spellings.caseless:
            text = _apply("lowercase", text)
        words = [re.escape(word) for word in spellings.missing if word not in spellings.keys]
        if self.conditions.strict:  # SAS's special missing values, such as .B
            codes = "".join(key[1] for key in spellings.keys if re.fullmatch(r"\.[a-z_]", key))
            words.append(f"[.](?![.{codes}])[a-z_]")
        text = _replace(text, f"(?i)^({'|'.join(words)})\\z", _NO_VALUE)
        if (notation := self.conditions.notation) and notation.decimal == ",":
            # 1.234 may be thousands, so it must not convert.
            text = _replace(text, "^([-+]?[1-9][0-9]{0,2})[.]([0-9]{3})$", "$1_$2")
        return text

    def characteristic(self, codes: Sequence[str] = (), **attributes: object) -> Element:
        points, conditions = self.variable.points, self.conditions
        tests = [(test.predicate(), index) for test, index in self._tests(conditions)]
        last = self._in_scale()
        tests.append((last.predicate() if last else _node("True"), conditions.otherwise))
        bins = [_node("Attribute", test, partialScore=spell(points[i])) for test, i in tests]
        for node, (_, index) in zip(bins, tests if codes else (), strict=False):
            node.set("reasonCode", codes[index])
        return _node("Characteristic", *bins, name=self.variable.name, **attributes)

    def look_up(self, lookup: Lookup, values: Sequence[Number]) -> Element:
        """An expression for the value of the bin."""
        conditions = Conditions.of(lookup)
        result = _constant(values[conditions.otherwise])
        if last := self._in_scale():
            result = _apply("if", last.expression(), result)
        for test, index in reversed(list(self._tests(conditions))):
            result = _apply("if", test.expression(), _constant(values[index]), result)
        return result

    def _tests(self, conditions: Conditions) -> Iterator[tuple[_Test, int]]:
        """Each test with its bin. The first that is true decides."""
        yield _Test(self.name, "isMissing"), conditions.missing
        yield from self._words(conditions)
        if not conditions.text_only:
            for boolean, index in conditions.booleans.items():
                yield _Test(self._text, "equal", [str(boolean).lower()], self._type), index
            for index, numbers in by_bin(conditions.numbers).items():
                yield from ((test, index) for test in self._equals(numbers))
        end = math.inf if conditions.too_large is None else conditions.too_large
        for index, cut in enumerate(conditions.cuts or ()):
            yield from ((test, index) for test in self._below(min(cut, end)))

    def _words(self, conditions: Conditions) -> Iterator[tuple[_Test, int]]:
        for index, words in by_bin(conditions.words).items():
            yield _Test(self.name, "equal", words), index
        if self._spellings:
            for index, keys in by_bin(self._spellings.keys).items():
                yield _Test(self._text, "equal", keys), index
            yield _Test(self._text, "equal", [_NO_VALUE]), conditions.missing

    def _equals(self, numbers: Sequence[Number]) -> Iterator[_Test]:
        wide = [number for number in numbers if self._type == "string" and is_wide(number)]
        if wide:
            yield _Test(self._text, "equal", [str(int(number)) for number in wide])
        if others := [_number(number) for number in numbers if number not in wide]:
            if self._derived:
                yield _Test(self._number, "equal", others, "double")
            else:
                yield _Test(self._text, "equal", others, self._type)

    def _below(self, cut: Number) -> Iterator[_Test]:
        yield _Test(self._number, "lessThan", [_number(cut)], "double")
        if self.conditions.wide_integers and not self.conditions.words and is_wide(cut):
            # The integers under the cut that become the same float as it: 2,048 at most.
            same_float = takewhile(lambda n: float(n) == float(cut), count(int(cut) - 1, -1))
            if texts := list(map(str, same_float)):
                yield _Test(self._text, "equal", texts)


def _card(
    card: Points, fields: Sequence[_Field], names: Mapping[str, str], request: Request
) -> Element:
    """`names` has the document's name for each result."""
    score, probability, unrounded = names["score"], names["probability"], names["sum"]
    total = _field(score)
    scoring = [_output(score, feature="predictedValue")]
    if card.decimals:
        # Added as floats, decimals can come out just below a cut-off.
        unit, added = _constant(card.per_point), _field(unrounded)
        rounded = _apply("/", _apply("round", _apply("*", added, unit)), unit)
        scoring = [
            _output(unrounded, feature="predictedValue", isFinalResult="false"),
            _output(score, rounded, feature="transformedValue"),
        ]
    log_odds = _apply("/", _apply("-", total, _constant(card.offset)), _constant(card.factor))
    chance = _apply("/", _constant(1), _apply("+", _constant(1), _apply("exp", log_odds)))
    outputs = [
        *scoring,
        _output(probability, chance, feature="transformedValue"),
        *([_grade(card, card.grades.names, names)] if card.grades else ()),
        *(_cited(card, citation, names) for citation in request.citations),
    ]
    if flagged := names.get(FLAGS):
        total = _apply("sum", *(f.look_up(*f.variable.lookup.flagging) for f in fields))
        outputs.append(_output(flagged, total, feature="transformedValue", dataType="integer"))
    characteristics = [
        field.characteristic(reasonCode=field.variable.name, baselineScore=_baseline(card, place))
        for place, field in enumerate(fields)
    ]
    how = {"reasonCodeAlgorithm": "pointsBelow", "baselineMethod": "other"}
    how |= {"initialScore": spell(card.base)} if card.base else {}
    coded = _coded(card, card.codes, fields) if card.codes else characteristics
    return _scorecard(fields, outputs, coded, **how)


def _grade(card: Points, grades: Sequence[str], names: Mapping[str, str]) -> Element:
    result = _text(grades[-1])
    for floor, grade in reversed(list(zip(card.grade_floors, grades, strict=False))):
        between = _constant((floor - 0.5) / card.per_point)
        reached = _apply("greaterThan", _field(names["score"]), between)
        result = _apply("if", reached, _text(grade), result)
    return _output(names[GRADE], result, feature="transformedValue", **_WORDS)


def _cited(card: Points, citation: Citation, names: Mapping[str, str]) -> Element:
    code = f"reason_{citation.rank}"
    if citation.name == code:
        return _output(names[code], feature="reasonCode", rank=citation.rank, **_WORDS)
    result: list[Element] = []
    for reason in reversed(card.reasons):
        is_it = _apply("equal", _field(names[code]), _text(reason.code))
        result = [_apply("if", is_it, _text(reason.wording), *result)]
    known = _apply("if", _apply("isNotMissing", _field(names[code])), *result)
    return _output(names[citation.name], known, feature="transformedValue", **_WORDS)


def _coded(card: Points, codes: ReasonCodes, fields: Sequence[_Field]) -> list[Element]:
    """Characteristics whose bins have codes, by which an evaluator adds up the shortfalls.

    Each code also gets a characteristic of 0 points, whose baseline lowers the code's shortfall:
    slightly, to settle ties as `_baseline` does, or far, for the bins that are never cited.
    """
    cited = [reason.code for reason in card.reasons]
    (never,) = free_names(["never cited"], cited)
    low, high = card.score_range
    offsets = {
        code: n / (10 * card.reason_base * card.per_point) for n, code in enumerate(cited, 1)
    }
    offsets[never] = high - low + 1
    names = free_names((f"order of {code}" for code in offsets), (f.variable.name for f in fields))
    return [
        *(
            field.characteristic(
                [c or never for c in own], baselineScore=spell(units / card.per_point)
            )
            for field, own, units in zip(fields, codes.by_bin, card.baselines, strict=True)
        ),
        *(
            _no_points(name=name, reasonCode=code, baselineScore=spell(-offset))
            for name, (code, offset) in zip(names, offsets.items(), strict=True)
        ),
    ]


def _no_points(**attributes: object) -> Element:
    """A characteristic that gives every row 0 points."""
    return _node("Characteristic", _node("Attribute", _node("True"), partialScore=0), **attributes)


def _baseline(card: Points, place: int) -> str:
    """A variable's baseline score: just under its best points, and lower for later variables.

    Evaluators would otherwise give a best bin as a reason, and settle ties as they please.
    """
    fine = 10 * card.reason_base
    return spell((card.baselines[place] * fine - place - 1) / (fine * card.per_point))


def _woe(fields: Sequence[_Field], results: Sequence[str]) -> Element:
    """A model that predicts nothing: each output is worked out from its own input."""
    outputs = [
        _output(name, f.look_up(f.variable.lookup, f.variable.points), feature="transformedValue")
        for f, name in zip(fields, results, strict=True)
    ]
    return _scorecard(fields, outputs, [_no_points()], useReasonCodes="false")


def _scorecard(
    fields: Sequence[_Field], outputs: list[Element], characteristics: list[Element], **more: str
) -> Element:
    derived = [derivation for field in fields for derivation in field.derivations()]
    return _node(
        "Scorecard",
        _schema(fields),
        _node("Output", *outputs),
        *([_node("LocalTransformations", *derived)] if derived else ()),
        _node("Characteristics", *characteristics),
        functionName="regression",
        **more,
    )


def _schema(fields: Sequence[_Field]) -> Element:
    return _node("MiningSchema", *(_node("MiningField", name=field.name) for field in fields))


def _output(name: str, *children: Element, **more: object) -> Element:
    usual = {"name": name, "optype": "continuous", "dataType": "double"}
    return _node("OutputField", *children, **usual | more)


def _derived(
    name: str, value: Element, optype: str = "continuous", kind: str = "double"
) -> Element:
    return _node("DerivedField", value, name=name, optype=optype, dataType=kind)


def _field(name: str) -> Element:
    return _node("FieldRef", field=name)


def _replace(text: Element, pattern: str, new: str) -> Element:
    return _apply("replace", text, _text(pattern), _text(new))


def _text(text: str) -> Element:
    """pypmml reads an empty constant as missing, and keeps only the last of `_PIECES`."""
    if not text:
        return _replace(_text("x"), "x(y?)", "$1")
    pieces = [_constant(piece, "string") for piece in _PIECES.findall(text)]
    return pieces[0] if len(pieces) == 1 else _apply("concat", *pieces)


def _apply(function: str, *arguments: Element) -> Element:
    return _node("Apply", *arguments, function=function)


def _constant(value: Number | str, kind: str = "double") -> Element:
    constant = _node("Constant", dataType=kind)
    constant.text = spell(value)
    return constant


def _number(number: Number) -> str:
    return spell(number).upper() if math.isinf(number) else spell(number)


def _node(tag: str, /, *children: Element, **attributes: object) -> Element:
    node = Element(tag, {name: str(value) for name, value in attributes.items()})
    node.extend(children)
    return node
