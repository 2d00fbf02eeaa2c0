"""The workbench's settings file: read it, change some of its values, and keep all its comments."""

import re
import tomllib
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from riskcut.data.files.outputs import Outputs
from riskcut.errors import RiskcutError
from riskcut.options.base import one_or_many
from riskcut.options.settings import parse_settings, settings_text
from riskcut.report.rerun import toml_value

# The keys that lead to a setting, and its new value in TOML, or None if it is to go.
Change = tuple[Sequence[str], str | None]

_BYTE_ORDER_MARK = "\ufeff"
_TABLE_HEADER = re.compile(r"\s*\[\s*[A-Za-z]")
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"|'{3}.*?'{3,5}|'[^']*'|(#[^\n]*)''', re.DOTALL
)


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> str | None:
        return settings_text(self.path) if self.path.exists() else None

    def values(self, text: str) -> dict[str, Any]:
        return parse_settings(text, self.path)

    def write(self, text: str, inputs: Iterable[Path]) -> None:
        with Outputs(inputs) as outputs:
            outputs.stage(self.path).write_bytes(text.encode())

    def changed(self, text: str, changes: Iterable[Change]) -> str:
        """The text with these changes. Its comments, layout and line endings stay."""
        plain = text.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n")
        bare, headings = _without_headings(plain)
        try:
            document, wanted = tomlkit.parse(bare), tomllib.loads(plain)
            for keys, value in (changes := list(changes)):
                _change(document, keys, None if value is None else tomlkit.value(value))
                _change(wanted, keys, None if value is None else tomllib.loads(f"v={value}")["v"])
        except (TOMLKitError, tomllib.TOMLDecodeError) as error:
            raise RiskcutError(
                f"That is not a value that a settings file can hold: {error}."
            ) from None
        if not _holds(document.as_string(), wanted):
            document = _rewritten(bare, dict.fromkeys(keys[0] for keys, _ in changes), wanted)
        new = _with_comments_of(plain, _with_headings(document.as_string(), headings))
        if not _holds(new, wanted):
            raise RiskcutError(
                f"This edit does not fit the layout of {self.path}. Give keep, drop and each "
                "override a table of its own there, such as [overrides.age]."
            )
        new = new.replace("\n", "\r\n") if "\r\n" in text else new
        return _BYTE_ORDER_MARK * text.startswith(_BYTE_ORDER_MARK) + new


def with_reasons(names: Any) -> Mapping[str, str]:
    """`keep` or `drop` as a reason for each name. A bare name or list has empty reasons."""
    return names if isinstance(names, Mapping) else dict.fromkeys(map(str, one_or_many(names)), "")


def _holds(text: str, wanted: Mapping[str, Any]) -> bool:
    try:
        return tomllib.loads(text) == wanted
    except tomllib.TOMLDecodeError:
        return False


def _rewritten(text: str, names: Iterable[str], wanted: Mapping[str, Any]) -> tomlkit.TOMLDocument:
    """Write these settings anew, since tomlkit cannot add a table among dotted keys."""
    document = tomlkit.parse(text)
    for name in names:
        document.pop(name, None)
    document = tomlkit.parse(document.as_string())
    document.update({name: wanted[name] for name in names if name in wanted})
    return document


def _change(table: MutableMapping[str, Any], keys: Sequence[str], value: Any) -> None:
    """Change a document, or the plain values that it must then give. An emptied table goes."""
    key, *inner = keys
    if not inner:
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
        return
    if not isinstance(table.get(key, {}), Mapping):
        names = with_reasons(table[key])
        table[key] = names if type(table) is dict else tomlkit.value(toml_value(names))
    if key not in table:
        table[key] = _new_table(table, holds_tables=len(inner) > 1)
    _change(table[key], inner, value)
    if not table[key]:
        del table[key]


def _new_table(parent: MutableMapping[str, Any], holds_tables: bool) -> MutableMapping[str, Any]:
    if type(parent) is dict:
        return {}
    return (
        tomlkit.inline_table() if isinstance(parent, InlineTable) else tomlkit.table(holds_tables)
    )


def _comments(text: str) -> dict[int, str]:
    """Each comment, by the number of its line."""
    found = (match for match in _STRING_OR_COMMENT.finditer(text) if match[1])
    return {text.count("\n", 0, match.start()): match[1] for match in found}


def _without_headings(text: str) -> tuple[str, dict[str, list[str]]]:
    """Take out the comments and empty lines above each table's header, and return them by header.

    tomlkit takes them for the end of the table before, and would add its new settings below them.
    """
    comments, lines, headings = _comments(text), text.split("\n"), {}
    for at, header in reversed(_headers(text).items()):
        start = at
        while start - 1 in comments and lines[start - 1].lstrip().startswith("#"):
            start -= 1
        while start and not lines[start - 1].strip():
            start -= 1
        headings[header] = lines[start:at]
        del lines[start:at]
    return "\n".join(lines), headings


def _with_headings(text: str, headings: Mapping[str, list[str]]) -> str:
    """Put those lines back. A new table gets one empty line."""
    lines = text.split("\n")
    for at, header in reversed(_headers(text).items()):
        start = at
        while start and not lines[start - 1].strip():
            start -= 1
        lines[start:at] = headings.get(header, [""] if start else [])
    return "\n".join(lines)


def _headers(text: str) -> dict[int, str]:
    """Each line that opens a table, by its number. One inside a long string does not."""
    blanked = _STRING_OR_COMMENT.sub(lambda match: "_" + "\n" * match[0].count("\n"), text)
    pairs = enumerate(zip(text.split("\n"), blanked.split("\n"), strict=True))
    return {at: line for at, (line, bare) in pairs if _TABLE_HEADER.match(bare)}


def _with_comments_of(old: str, new: str) -> str:
    """Put back, where they stood, the comments that went with a value or a table."""
    comments, lines, kept = _comments(old), new.split("\n"), list(_comments(new).values())
    if len(kept) == len(comments):
        return new
    steps = SequenceMatcher(None, old.split("\n"), lines, autojunk=False).get_opcodes()
    restored = []
    for kind, start, end, new_start, new_end in steps:
        there = "\n".join(lines[new_start:new_end])
        gone = (comments[at] for at in range(start, end) if kind != "equal" and at in comments)
        restored += [*(text for text in gone if text not in there), *lines[new_start:new_end]]
    return "\n".join(restored)
