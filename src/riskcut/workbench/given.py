"""The options that the workbench is started with, as changes to its settings file."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from riskcut.options.scorecard import ScorecardOptions
from riskcut.options.settings import gather
from riskcut.report.rerun import toml_value, without_none
from riskcut.workbench.settings_file import Change, SettingsFile, with_reasons


def with_options(
    file: SettingsFile, text: str, given: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The settings' text with these options in it, and the options that are tables in memory."""
    values, given = file.values(text), {k: v for k, v in given.items() if v is not None}
    changes: list[Change] = []
    if (target := given.pop("target", None)) is not None and target != values.get("target"):
        changes.append((["target"], toml_value(str(target))))
    options, reading = gather(ScorecardOptions, given | {"config": file.path}, values)
    checked = options.given() | reading.model_dump(mode="json", exclude_unset=True)
    tables: dict[str, Any] = {}
    if (rejects := given.pop("rejects", None)) is not None:
        given["inference"] = options.inference
        if isinstance(rejects, str | os.PathLike):
            changes.append((["rejects"], _path_from(file, rejects)))
        else:
            tables["rejects"] = rejects
            changes += [(["rejects"], None)] * ("rejects" in values)
    changes += _changes(given, checked, values)
    for name in given.get("logs", ()):
        if isinstance(data := options.logs[name].data, str | os.PathLike):
            changes.append((["logs", name, "data"], _path_from(file, data)))
        else:
            tables.setdefault("logs", {})[name] = {"data": data}
    return file.changed(text, changes), tables


def _path_from(file: SettingsFile, path: str | os.PathLike[str]) -> str:
    return toml_value(Path(os.path.relpath(Path(path).expanduser(), file.path.parent)).as_posix())


def _changes(
    given: Mapping[str, Any], checked: Mapping[str, Any], values: Mapping[str, Any]
) -> Iterator[Change]:
    """The changes that the given options make. One that lists columns changes only those given."""
    for option, value in given.items():
        new, old = checked[option], values.get(option)
        if option in ("keep", "drop"):
            old = with_reasons(old or {})
        if isinstance(new, Mapping) and isinstance(old, Mapping | None):
            for name in [value] if isinstance(value, str) else map(str, value):
                yield from _entry(option, name, new[name], (old or {}).get(name))
        elif new != old:
            yield [option], toml_value(new)


def _entry(option: str, name: str, new: Any, old: Any) -> Iterator[Change]:
    """One column's or log's part of an option. A decision that is repeated keeps its reason."""
    if option in ("overrides", "logs"):
        own = {key: value for key, value in without_none(new).items() if value is not None}
        old = old if isinstance(old, Mapping) else {}
        if own != {key: value for key, value in old.items() if key != "reason"}:
            yield from (([option, name, key], toml_value(value)) for key, value in own.items())
            yield from (([option, name, key], None) for key in old if key not in own)
    elif new != old and (old is None or new != ""):
        yield [option, name], toml_value(new)


def replaced_settings(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """The settings that had a value, and now have another or none, as in "overrides.age.cuts"."""
    for key, value in old.items():
        if isinstance(now := new.get(key), Mapping) and key in ("keep", "drop"):
            value = {name: why for name, why in with_reasons(value).items() if why}
        if isinstance(value, Mapping) and isinstance(now, Mapping):
            yield from (f"{key}.{inner}" for inner in replaced_settings(value, now))
        elif value != now:
            yield key
