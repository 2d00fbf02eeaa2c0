"""A SAS DATA step that scores a data set, or codes it as WOE."""

import math
import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from riskcut.errors import RiskcutError
from riskcut.export.conditions import SAS_CODE, Conditions, by_bin, check_distinct_levels
from riskcut.export.literals import CONTROL, plain_float, quoted, wrapped
from riskcut.export.request import Request, free_names, table_parts
from riskcut.export.spellings import Spellings
from riskcut.summaries.lookup import SPACES, Lookup, level_key
from riskcut.summaries.points import FLAGS, GRADE, TOTALS, Citation, Points, VariablePoints

_NAME_BYTES = 32
_LIBRARY_BYTES = 8
# SAS may cut a line at 256 bytes.
_LONG_LINE = 120
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_OPERATORS = {"and", "or", "not", "in", "of", "eq", "ne", "lt", "le", "gt", "ge", "min", "max"}
_AUTOMATIC = {"_n_", "_error_", "_all_", "_numeric_", "_character_", "_char_", "_null_"}
# Text is split into pieces this long, which fit a line even in four-byte characters, and which
# SAS does not mistake for an unbalanced quote.
_PIECE = 30
_ANY_NAMES = (
    "%let _riskcut_names = %sysfunc(getoption(validvarname));\n"
    "options validvarname=any;\n"
    "{}"
    "options validvarname=&_riskcut_names;\n"
    "%symdel _riskcut_names / nowarn;\n"
)
_NUMBER, _TEXT = "_riskcut_number", "_riskcut_text"


def write_sas(request: Request, table: str, out: str) -> str:
    request.check_distinct_columns(lambda name: name.rstrip(" ").casefold(), "SAS")
    source, destination = _data_set(table), _data_set(out)
    if source.casefold().removeprefix("work.") == destination.casefold().removeprefix("work."):
        raise RiskcutError(f"The step would write over its input, {table}. Name another table.")
    known, moved = request.known_columns, request.renamed_inputs()
    inputs = {name: _name(moved.get(name, name)) for name in known}
    renames = " ".join(f"{_name(name)}={inputs[name]}" for name in moved)
    renaming = f" rename=({renames})" if moved else ""
    parts = [_name(name) for name in free_names(request.per_variable, known, _NAME_BYTES)]
    columns = [inputs[column] for column in request.columns]
    results = [*request.totals, *parts, *request.reason_names, *request.flag_names]
    lines = [
        *_lengths(request, parts),
        f"set {source}({renaming.lstrip()});" if moved else f"set {source};",
        "/* Never run, but it makes an absent column an error, not a missing value. */",
        f"if 0 then set {source}(keep={wrapped(map(_name, known), '')}{renaming});",
        "/* An earlier result's format could cut the new one short. */",
        f"format {wrapped(results, '')};",
        *_checks(request, columns),
        *_scale_checks(request, columns),
        *_results(request, columns, parts),
    ]
    if any(map(_too_large, request.variables)):
        place = next(n for n, line in enumerate(lines) if line.startswith("set "))
        lines[place] = lines[place].removesuffix(";") + " end=_riskcut_last;"
    if request.keep is not None:
        lines.append(f"keep {wrapped([*results, *(inputs[n] for n in request.keep)], '')};")
    elif any(line.startswith(("_riskcut_", "score =")) for line in lines):
        lines.append("drop _riskcut_:;")  # which warns if there is nothing to drop
    body = indent("\n".join(lines), "  ")
    step = f"data {destination};\n{body}\nrun;\n"
    plain = all(_PLAIN_NAME.fullmatch(name) for name in [*inputs.values(), *parts])
    return step if plain else _ANY_NAMES.format(step)


def _lengths(request: Request, parts: Sequence[str]) -> Iterator[str]:
    """LENGTH statements. They precede SET, or an earlier run's column could truncate a reason."""
    yield f"length {wrapped([*(TOTALS if request.card else ()), *parts], '')} 8;"
    texts = {name: own for name, _, own in request.citations}
    if request.card and request.card.grades:
        texts = {GRADE: list(request.card.grades.names)} | texts
    for name, own in texts.items():
        yield f"length {name} $ {max(len(text.encode()) for text in own) or 1};"
    if request.flags:
        yield f"length {FLAGS} 8;"
    every = (Conditions.of(variable.lookup) for variable in request.variables)
    if words := [word for c in every if c.spellings and _holds_text(c) for word in c.words]:
        # With room to spare, so that no longer text is cut down to a level.
        yield f"length {_TEXT} $ {min(256 + 2 * max(len(w.encode()) for w in words), 32767)};"


def _too_large(variable: VariablePoints) -> float | None:
    conditions = Conditions.of(variable.lookup)
    return None if _holds_text(conditions) else conditions.too_large


def _scale_checks(request: Request, columns: Sequence[str]) -> Iterator[str]:
    """Statements that abort at the last row, as Python stops, if 83.7% is mostly held as 83.7."""
    for place, (variable, column) in enumerate(zip(request.variables, columns, strict=True), 1):
        if high := _too_large(variable):
            votes, message = f"_riskcut_votes{place}", Conditions.scale_message(column)
            yield f"retain {votes} 0;"
            yield f"if 0 < {column} then {votes} = {votes} + 1;"
            yield f"if 0 < {column} then\n  if {column} < {plain_float(high)} then"
            yield f"    {votes} = {votes} - 2;"
            yield f"if _riskcut_last then if 0 < {votes} then\n  {_abort(message)}"


def _abort(message: str) -> str:
    return f"do; put {quoted(f'ERROR: {message}.')}; abort; end;"


def _checks(request: Request, columns: Sequence[str]) -> Iterator[str]:
    """Statements that abort on a wrong column type or encoding, which SAS would let pass."""
    faults, words = {}, ""
    for variable, column in zip(request.variables, columns, strict=True):
        conditions = Conditions.of(variable.lookup)
        kind = "character" if _holds_text(conditions) else "numeric"
        faults[f"vtype({column}) ne '{kind[0].upper()}'"] = f"Column {column} must be {kind}."
        words += "".join(conditions.words)
    if foreign := re.search(f"(?![{CONTROL}])[\x80-\uffff]", words):
        garbled = f"'{foreign[0]}' ne unicode('\\u{ord(foreign[0]):04X}')"
        faults[garbled] = "Read this program as UTF-8."
    yield "if _n_ = 1 then do;"
    for fault, message in faults.items():
        yield f"  if {fault} then do;\n    put {quoted('ERROR: ' + message)};\n    abort;\n  end;"
    yield "end;"


def _results(request: Request, columns: Sequence[str], parts: Sequence[str]) -> Iterator[str]:
    card = request.card
    if card is None:
        for variable, column, part in zip(request.variables, columns, parts, strict=True):
            yield from _select(
                variable, column, [f"{part} = {plain_float(w)};" for w in variable.points]
            )
        return
    scale = f" / {card.per_point}" if card.decimals else ""
    yield f"score = {card.base_units};"
    yield from (f"{total} = 0;" for total in request.flag_names)
    if card.decimals:
        yield f"/* Points are added exactly, as whole units of 1{scale}. */"
    tables = zip(card.variables, columns, card.units, strict=True)
    for place, (variable, column, points) in enumerate(tables):
        actions = [f"_riskcut_points = {units};" for units in points]
        if request.reasons:
            actions = [f"do; {own} {_keys(card, place, at)} end;" for at, own in enumerate(actions)]
        yield from _select(variable, column, actions)
        yield "score = score + _riskcut_points;"
        if parts:
            yield f"{parts[place]} = _riskcut_points{scale};"
        if request.flags:
            lookup, flags = variable.lookup.flagging
            yield from _branches(
                lookup, column, [f"{FLAGS} = {FLAGS} + 1;" if f else ";" for f in flags]
            )
    yield ""
    if card.grades:
        *upper, last = (f"{GRADE} = {_text(name)};" for name in card.grades.names)
        yield "select;"
        yield from map(_when, (f"{floor - 1} < score" for floor in card.grade_floors), upper)
        yield f"  otherwise {last}\nend;"
    if scale:
        yield f"score = score{scale};"
    offset, factor = plain_float(card.offset), plain_float(card.factor)
    yield f"probability = 1 / (1 + exp((score - ({offset})) / {factor}));"
    yield from _reasons(card, request.citations)


def _keys(card: Points, place: int, at: int) -> str:
    """Statements that add a bin's terms to the keys of its variable's reasons."""
    statements = []
    for number, (_, _, terms) in enumerate(card.reasons, 1):
        if place in terms:
            key, term = f"_riskcut_key{number}", terms[place][at]
            statements.append(
                f"{key} = {term};" if place == min(terms) else f"{key} = {key} + ({term});"
            )
    return "\n  ".join(statements)


def _reasons(card: Points, citations: Sequence[Citation]) -> Iterator[str]:
    for number, reason in enumerate(card.reasons if citations else (), 1):
        if len(reason.terms) > 1:
            key = f"_riskcut_key{number}"
            yield f"if {card.no_reason} < {key} then {key} = {card.no_reason};"
    for result, rank, names in citations:
        yield f"{result} = ' ';"
        if rank <= len(names):
            key = f"smallest({rank}, of _riskcut_key1-_riskcut_key{len(names)})"
            yield f"select (mod({key}, {card.reason_base}));"
            yield from (_when(str(n), f"{result} = {_text(t)};") for n, t in enumerate(names, 1))
            yield "  otherwise;\nend;"


def _select(variable: VariablePoints, column: str, actions: Sequence[str]) -> Iterator[str]:
    """A SELECT that runs the action of a value's bin. The last action is for an unseen value."""
    conditions = Conditions.of(variable.lookup)
    if not (conditions.text_only and _holds_text(conditions)):
        _check_exact_integers(variable.name, conditions)
    if _holds_text(conditions):
        check_distinct_levels(
            variable.name, conditions, variable.points, lambda w: w.rstrip(" "), "SAS"
        )
    yield ""
    text = column
    if conditions.spellings and _holds_text(conditions):
        text = _TEXT
        yield from _tidying(column, conditions.spellings, "".join(conditions.words))
    if _holds_text(conditions) and not conditions.text_only:
        yield f"{_NUMBER} = input(strip({text}), ?? 32.);"
    yield from _branches(variable.lookup, column, actions)


def _tidying(column: str, spellings: Spellings, words: str) -> Iterator[str]:
    """Statements that put the column's text in `_TEXT`, without padding and any letter case."""

    def letter(text: str) -> str:
        # A session that holds the levels may lack a rarer form, such as the kelvin sign.
        usual = text.isascii() or text in words.upper() + words.lower()
        return quoted(text) if usual else f"'{text.encode().hex().upper()}'x"

    spaced = column
    for space in SPACES:
        old = _text(space) if space.isascii() else f"unicode('\\u{ord(space):04X}')"
        spaced = f"tranwrd({spaced},\n  {old}, ' ')"
    yield f"{_TEXT} = strip({spaced});"
    for capital, small in spellings.capitals.items():
        yield f"{_TEXT} = tranwrd({_TEXT}, {letter(capital)}, {letter(small)});"
    if spellings.caseless:
        yield f"{_TEXT} = lowcase({_TEXT});"


def _branches(lookup: Lookup, column: str, actions: Sequence[str]) -> Iterator[str]:
    conditions = Conditions.of(lookup)
    stop = _abort(f"Column {column} holds text, not numbers")
    yield "select;"
    for test, index in _tests(conditions, column):
        yield _when(test, stop if index is None else actions[index])
    yield f"  otherwise {actions[conditions.otherwise]}"
    yield "end;"


def _when(test: str, action: str) -> str:
    last = f"{test}{action}".rpartition("\n")[2]
    gap = "\n  " if len(last.encode()) > _LONG_LINE else " "
    return indent(f"when ({test}){gap}{action}", "  ")


def _among(operand: str, texts: Sequence[str], index: int) -> Iterator[tuple[str, int]]:
    if constants := [text for text in texts if not text.startswith("(")]:
        yield f"{operand} in ({wrapped(constants)})", index
    yield from ((f"{operand} = {text}", index) for text in texts if text.startswith("("))


def _respelt(conditions: Conditions, spellings: Spellings) -> Iterator[tuple[str, int | None]]:
    for index, keys in by_bin(spellings.keys).items():
        yield from _among(_TEXT, list(map(_text, keys)), index)
    small = _TEXT if spellings.caseless else f"lowcase({_TEXT})"
    # Dashes outside ASCII would tie the program to an encoding.
    plain = [_text(word) for word in spellings.missing if word.isascii()]
    dashes = [f"(unicode('\\u{ord(w):04X}'))" for w in spellings.missing if not w.isascii()]
    yield from _among(small, [*plain, *dashes], conditions.missing)
    if conditions.strict:
        yield f"prxmatch('/^[.][a-z_] *$/', {small}) ne 0", conditions.missing
    if conditions.notation and conditions.notation.decimal == ",":  # 1.234 may be thousands
        yield f"prxmatch('/^[-+]?[1-9][0-9]?[0-9]?[.][0-9]{{3}} *$/', {_TEXT}) ne 0", None
    if not conditions.text_only:
        for boolean, index in conditions.booleans.items():
            yield f"{small} = '{str(boolean).lower()}'", index


def _tests(conditions: Conditions, column: str) -> Iterator[tuple[str, int | None]]:
    """Each test with its bin, or with None if the step must stop."""
    is_text = _holds_text(conditions)
    # Words precede missing, which includes .A to .Z. Missing precedes the cuts, being below all.
    for index, words in by_bin(conditions.words).items():
        texts = list(map(_text, words) if is_text else filter(SAS_CODE.fullmatch, words))
        yield from _among(column, texts, index)
    yield f"missing({column})", conditions.missing
    if is_text and conditions.spellings:
        yield from _respelt(conditions, conditions.spellings)
    if conditions.text_only and is_text:
        return
    number = _NUMBER if is_text else column
    if is_text:
        yield f"missing({number})", None if conditions.strict else conditions.unseen
    numbers = {
        int(boolean): index for boolean, index in conditions.booleans.items()
    } | conditions.numbers
    for index, levels in by_bin({n: i for n, i in numbers.items() if math.isfinite(n)}).items():
        yield f"{number} in ({wrapped(map(plain_float, levels))})", index
    for index, cut in enumerate(conditions.cuts or ()):
        yield f"{number} < {plain_float(cut)}", index


def _check_exact_integers(name: str, conditions: Conditions) -> None:
    for number in conditions.wide_integers:
        raise RiskcutError(
            f"SAS holds numbers as floats, and cannot tell {number} in column {name!r} from its "
            "neighbours. Subtract a constant from the column, or make it text, and fit again."
        )


def _holds_text(conditions: Conditions) -> bool:
    """Whether the SAS column is character. Numbers mixed with .A to .Z are numeric in SAS."""
    others = [word for word in conditions.words if not SAS_CODE.fullmatch(word)]
    if len(others) == len(conditions.words):
        return bool(others)
    return any(isinstance(level_key(word), str) for word in others)


def _text(text: str) -> str:
    """A text literal, in single quotes so that the macro processor ignores & and %."""
    pieces = [
        f"'{piece.encode().hex().upper()}'x" if re.match(f"[{CONTROL}]", piece) else quoted(piece)
        for piece in re.findall(f"[{CONTROL}]|[^{CONTROL}]{{1,{_PIECE}}}", text or " ")
    ]
    return pieces[0] if len(pieces) == 1 else f"({wrapped(pieces, ' ||')})"


def _name(name: str) -> str:
    fits = name.strip(" ") and len(name.encode()) <= _NAME_BYTES
    reserved = name.casefold() in _AUTOMATIC or name.casefold().startswith("_riskcut_")
    if not fits or reserved or re.search(f"[{CONTROL}]", name):
        raise RiskcutError(
            f"SAS cannot take the name {name!r}: it is blank, reserved, over {_NAME_BYTES} bytes "
            "long, or holds a control character. Use another name there, with rename."
        )
    plain = _PLAIN_NAME.fullmatch(name) and name.casefold() not in _OPERATORS
    return name if plain else f"{quoted(name)}n"


def _data_set(table: str) -> str:
    parts = table_parts(table)
    *library, member = parts
    fits = len(member) <= _NAME_BYTES and all(len(name) <= _LIBRARY_BYTES for name in library)
    if len(parts) > 2 or not fits or not all(map(_PLAIN_NAME.fullmatch, parts)):
        raise RiskcutError(f"{table!r} is not the name of a SAS data set, such as risk.loans.")
    return ".".join(parts)
