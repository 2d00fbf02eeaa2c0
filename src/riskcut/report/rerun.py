"""What it takes to fit a record again: its settings as TOML, and the commands that read them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from riskcut.binning.record import BinnedVariable
from riskcut.data.origin import Origin
from riskcut.report.content import short_labels
from riskcut.scorecard.any_record import Record, bins_in, refit_options, screening_in
from riskcut.scorecard.record import Card
from riskcut.summaries.lookup import UNSEEN_LABEL

# The options of an override that still apply once it has exact cuts or groups.
_BESIDE_EXACT = ("special", "shrink_below", "max_cells", "recipe", "find_codes", "match_case")


def settings_data(record: Record, origin: Origin) -> dict[str, Any]:
    """The settings for the page. Names go in pairs, since JavaScript objects reserve some keys."""
    options, binned = {**refit_options(record), **origin.reading}, bins_in(record)
    choices = [
        (name, {"verb": verb, "reason": reason})
        for verb in ("keep", "drop")
        for name, reason in options.pop(verb).items()
    ]
    overrides = [
        (name, _override(given, binned.variables.get(name)))
        for name, given in options.pop("overrides", {}).items()
    ]
    return {
        "choices": choices,
        "overrides": overrides,
        "most": options.pop("max_variables", None),
        "lines": _lines(options),
        "besideExact": _BESIDE_EXACT,
        "commands": _commands(record, origin),
    }


def _override(given: Mapping[str, Any], variable: BinnedVariable | None) -> dict[str, Any]:
    options = {
        name: toml_value(value)
        for name, value in without_none(given).items()
        if value is not None and name not in ("points", "reason")
    }
    points = [
        {"key": key, "value": toml_value(value), "bin": variable and _label_of(variable, key)}
        for key, value in (given.get("points") or {}).items()
    ]
    return {"options": options, "points": points, "reason": given.get("reason") or ""}


def _label_of(variable: BinnedVariable, key: str) -> str | None:
    at = variable.lookup.bin_named(key)
    return None if at is None else (*short_labels(variable), UNSEEN_LABEL)[at]


def without_none(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """TOML has no None, so `missing_bin` must say where the groups put the missing value."""
    groups = given.get("groups") or []
    at = next((number for number, group in enumerate(groups) if None in group), None)
    if at is None:
        return given
    rest = [[level for level in group if level is not None] for group in groups]
    return {**given, "groups": list(filter(None, rest)), "missing_bin": at if rest[at] else "own"}


def _commands(record: Record, origin: Origin) -> list[tuple[str, str]]:
    """Each command, as what comes before the settings file's name and what comes after it."""
    steps = {"screen" if screening_in(record) else "bin": ""}
    if isinstance(record, Card):
        # To `scorecard` alone, `columns` would name the card's variables, not the candidates.
        in_two = screening_in(record) and "columns" in bins_in(record).options
        then = {"scorecard": " --screening rerun/screening.json"}
        steps = steps | then if in_two else {"scorecard": ""}
        if inferred := record.fitted.inferred:
            steps["scorecard"] += f" --rejects {shell_word(inferred.file or 'FILE')}"
    derived = bins_in(record).derived
    file = shell_word(origin.file or "FILE")
    file += "".join(f" --logs {log}=FILE" for log in derived.logs) if derived else ""
    return [
        (f"riskcut {command} {file} --config ", f" --out rerun{more}")
        for command, more in steps.items()
    ]


def shell_word(path: str) -> str:
    """A path as every shell reads it. If no quoting is safe in all of them, return FILE."""
    if re.search(r'["$`\\%!“”„]', path) or not path.isprintable():
        return "FILE"
    path = f"./{path}" if path.startswith("-") else path
    return path if re.fullmatch(r"[\w./-]+", path) else f'"{path}"'


def toml_value(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(_lines(value)) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _lines(options: Mapping[str, Any]) -> list[str]:
    return [
        f"{name if re.fullmatch(r'[A-Za-z0-9_-]+', name) else toml_value(name)} = "
        + toml_value(value)
        for name, value in options.items()
        if value is not None
    ]
