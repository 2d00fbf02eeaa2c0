"""Read options from a TOML settings file, and combine them with those given in a call."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from riskcut.errors import RiskcutError
from riskcut.options.base import Options
from riskcut.options.life import ReasonOptions
from riskcut.options.logs import log_entry
from riskcut.options.reading import ReadingOptions
from riskcut.options.rules import RuleOptions
from riskcut.options.scorecard import ScorecardOptions

Kind = TypeVar("Kind", bound=Options)

MAX_SETTINGS_BYTES = 20 * 2**20
# One file may serve every command, so each takes its own options and ignores the others'.
_ALL_OPTIONS = {"target", *ScorecardOptions.model_fields, *ReadingOptions.model_fields}
_ALL_OPTIONS |= ReasonOptions.model_fields.keys() - {"reason"}
_ALL_OPTIONS |= RuleOptions.model_fields.keys()


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    return parse_settings(settings_text(path), path)


def settings_text(path: str | os.PathLike[str]) -> str:
    with _naming(path):
        if Path(path).stat().st_size > MAX_SETTINGS_BYTES:
            raise RiskcutError(f"it is larger than {MAX_SETTINGS_BYTES >> 20} MB")
        return Path(path).read_bytes().decode()


def parse_settings(text: str, path: str | os.PathLike[str]) -> dict[str, Any]:
    with _naming(path):
        return tomllib.loads(text.removeprefix("\ufeff"))


@contextmanager
def _naming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RecursionError) as error:
        cause = getattr(error, "strerror", error)
        raise RiskcutError(
            f"Cannot read the settings file {path} (TOML in UTF-8): {cause}."
        ) from None


def gather(
    kind: type[Kind], given: Mapping[str, Any], in_file: Mapping[str, Any] | None = None
) -> tuple[Kind, ReadingOptions]:
    """Check a call's options, which take precedence over those in its `config` file.

    `in_file` stands for what that file holds, where it is yet to be written.
    """
    options = {name: value for name, value in given.items() if value is not None}
    config = options.pop("config", None)
    if in_file is None:
        in_file = read_settings(config) if config else {}
    for name, value in in_file.items():
        if name == "logs" and name in kind.model_fields:
            options[name] = _logs_over(value, options.get(name, {}), Path(config).parent)
        elif name == "rejects" and name in kind.model_fields and isinstance(value, str):
            options.setdefault(name, _path_from(Path(config).parent, value))
        elif (
            name in kind.model_fields
            or name in ReadingOptions.model_fields
            or name not in _ALL_OPTIONS
        ):
            options[name] = _over(value, options.get(name, value))
    return split_reading(kind, options)


def split_reading(kind: type[Kind], given: Mapping[str, Any]) -> tuple[Kind, ReadingOptions]:
    options = dict(given)
    reading = {name: options.pop(name) for name in ReadingOptions.model_fields if name in options}
    return kind.parse(options), ReadingOptions.parse(reading)


def _over(in_file: Any, given: Any) -> Any:
    """Prefer the given value, but merge per-column options so that the file's other edits stay."""
    if isinstance(in_file, Mapping) and isinstance(given, Mapping):
        return {**in_file, **given}
    return given


def _path_from(folder: Path, path: str) -> Path:
    """A settings file's own paths start from its folder."""
    return folder / os.path.expanduser(path)  # noqa: PTH111


def _logs_over(in_file: Any, given: Any, folder: Path) -> Any:
    """Merge each log's options."""
    if not isinstance(in_file, Mapping) or not isinstance(given, Mapping):
        return given or in_file
    logs = {name: log_entry(entry) for name, entry in in_file.items()}
    for entry in logs.values():
        if isinstance(entry.get("data"), str):
            entry["data"] = _path_from(folder, entry["data"])
    return logs | {name: _over(logs.get(name), log_entry(own)) for name, own in given.items()}


def named_target(target: str | None, given: Mapping[str, Any], earlier: str | None = None) -> str:
    """Return the target named in the call, or else in its settings file, or else by `earlier`."""
    if target is None and given.get("config"):
        target = read_settings(given["config"]).get("target")
    if (target := earlier if target is None else target) is None:
        raise RiskcutError("Name the column that holds the outcome, with target (--target).")
    return target
