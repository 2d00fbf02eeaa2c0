"""Write a record as readable, versioned JSON, and read any version back.

To change the format, edit `riskcut.saved.schema`, raise FORMAT_VERSION, and add an upgrade from
the last version to `riskcut.saved.upgrades`.
"""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from riskcut import __version__
from riskcut.data.files.outputs import Outputs
from riskcut.data.files.table import PathLike
from riskcut.data.origin import Origin
from riskcut.errors import RiskcutError
from riskcut.rules.record import RuleSet
from riskcut.runtime import without_collection
from riskcut.saved.rules import SavedRules
from riskcut.saved.schema import KINDS, SavedOrigin, to_plain
from riskcut.saved.upgrades import UPGRADES
from riskcut.scorecard.any_record import Record

FORMAT_VERSION = 2
MAX_SAVED_BYTES = 2**30
_KEYS = {"format", "version", "kind", "written_by", "origin", "checksum", "content"}
_KINDS = KINDS | {"rules": SavedRules}
_ON_ONE_LINE = {"count_table", "lookup", "counts"}


@without_collection()
def save_record(record: Record | RuleSet, origin: Origin, path: PathLike, outputs: Outputs) -> None:
    content = to_plain(record)
    document = {
        "format": "riskcut",
        "version": FORMAT_VERSION,
        "kind": next(kind for kind, part in _KINDS.items() if isinstance(record, part.record)),
        "written_by": f"riskcut {__version__}",
        "origin": to_plain(origin),
        "checksum": _checksum(content),
        "content": content,
    }
    text = _laid_out(document) + b"\n"
    if len(text) > MAX_SAVED_BYTES:
        raise RiskcutError(
            f"Cannot save {path}: it would be over the limit of {MAX_SAVED_BYTES >> 30} GB. Fit "
            "fewer columns, with fewer periods, or with a lower max_cells."
        )
    outputs.stage(path).write_bytes(text)


def load_record(path: PathLike) -> tuple[Record, Origin]:
    """Open saved bins, a screening or a card."""
    record, origin = load_saved(path)
    if isinstance(record, RuleSet):
        raise RiskcutError(f"{path} holds policy rules, and no bins, screening or card.")
    return record, origin


@without_collection()
def load_saved(path: PathLike) -> tuple[Record | RuleSet, Origin]:
    document = _read(Path(path))
    if not isinstance(document, dict) or document.get("format") != "riskcut":
        raise RiskcutError(f"{path} was not saved by riskcut. Give a file that `save` wrote.")
    if isinstance(document.get("version"), int) and document["version"] > FORMAT_VERSION:
        raise RiskcutError(
            f"{path} has format version {document['version']}, newer than the {FORMAT_VERSION} "
            "that this riskcut reads. Upgrade riskcut."
        )
    try:
        record, origin = _record_of(document), SavedOrigin.model_validate(document["origin"])
        return record, replace(origin.build(), loaded=True)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise RiskcutError(
            f"{path} is damaged, or was changed after it was saved ({_fault(error)}). Restore it "
            "from a copy; to change bins, fit again with overrides."
        ) from None


def _record_of(document: dict[str, Any]) -> Record | RuleSet:
    if odd := document.keys() ^ _KEYS:
        raise ValueError(f"the key {min(odd)!r} is {'absent' if min(odd) in _KEYS else 'unknown'}")
    if not isinstance(document["written_by"], str) or type(document["version"]) is not int:
        raise TypeError
    kind, content = document["kind"], document["content"]
    if document["checksum"] != _checksum(content):
        raise ValueError("its checksum does not match")
    for version in range(document["version"], FORMAT_VERSION):
        content = UPGRADES[version](kind, content)
    record: Record | RuleSet = _KINDS[kind].model_validate(content).build()
    return record


def _fault(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return (
            str(error) if isinstance(error, ValueError) else "a part is absent or of another type"
        )
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    return (
        f"the key {key!r} is unknown"
        if first["type"] == "extra_forbidden"
        else f"{key!r}: {first['msg']}"
    )


def _read(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_SAVED_BYTES:
            raise OSError(0, f"it is over the limit of {MAX_SAVED_BYTES >> 30} GB")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise RiskcutError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise RiskcutError(f"{path} is damaged, or not a saved result: {error}.") from None


def _checksum(content: Any) -> str:
    """Hash the values and not the text, so that new line endings or indents do no harm."""
    return hashlib.sha256(json.dumps(content, check_circular=False).encode()).hexdigest()


def _laid_out(value: Any, indent: bytes = b"\n", flat: bool = False) -> bytes:
    """A line for each key and rule, so that a person can read the file, and a diff show a change.

    If `flat`, no value takes more than its key's line.
    """
    if (
        isinstance(value, list)
        and value
        and isinstance(value[0], dict)
        and "conditions" in value[0]
    ):
        rules = (indent + b"  " + to_json(rule) for rule in value)
        return b"[%b%b]" % (b",".join(rules), indent)
    if not isinstance(value, dict) or not value:
        return to_json(value)
    inner, lines = indent + b"  ", []
    for key, item in value.items():
        on_one_line = flat or key in _ON_ONE_LINE
        text = to_json(item) if on_one_line else _laid_out(item, inner, flat=key == "periods")
        lines.append(b"%b%b: %b" % (inner, to_json(key), text))
    return b"{%b%b}" % (b",".join(lines), indent)
