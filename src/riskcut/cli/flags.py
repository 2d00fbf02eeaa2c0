"""The flags that commands share, most of them generated from the declarations of the options."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from riskcut.errors import RiskcutError
from riskcut.options.base import Options
from riskcut.options.binning import BinRules, HoldoutOptions, TargetOptions
from riskcut.options.logs import DeriveOptions, EventOptions
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import ModelOptions, RejectOptions
from riskcut.options.screening import ClusteringOptions, ScreeningOptions

Command = TypeVar("Command", bound=Callable[..., Any])

# These are nested too deeply to type; they go in a settings file.
_SETTINGS_ONLY = {"overrides", "labels", "reason_codes"}
# The headings of a command's help. A flag stands under the first that has its option.
_TOPICS: dict[type[Options], str] = {
    TargetOptions: "Columns and target",
    HoldoutOptions: "Holdout and periods",
    DeriveOptions: "Logs",
    EventOptions: "Each log",
    BinRules: "Bins",
    ClusteringOptions: "Clusters",
    ScreeningOptions: "Picks",
    ModelOptions: "The card",
    RejectOptions: "Rejects",
    ReadingOptions: "Reading the file",
}


class _ByTopics(click.Command):
    """A command whose help lists its many flags under headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        topics = vars(self.callback).get("topics", {})
        for title in ("Options", *_TOPICS.values()):
            flags = (p for p in self.get_params(ctx) if topics.get(p.name, "Options") == title)
            if rows := [row for flag in flags if (row := flag.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(rows)


subcommand = partial(click.command, cls=_ByTopics)


def _comma_lists(texts: Sequence[str]) -> list[str]:
    """Join repeated flags, each a list with commas. An item with a comma is quoted, as in CSV."""
    lines = (text.replace("\r", " ").replace("\n", " ") for text in texts)
    return [item for line in lines for item in next(csv.reader([line], skipinitialspace=True))]


def _reasons(texts: Sequence[str]) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for text in texts:
        names, _, reason = text.partition("=")
        reasons |= dict.fromkeys(_comma_lists([names.strip()]), reason.strip())
    return reasons


def _special(texts: Sequence[str]) -> list[str] | dict[str, list[str]]:
    by_column: dict[str, list[str]] = {}
    for text in texts:
        column, _, codes = text.rpartition("=")
        by_column.setdefault(column, []).extend(_comma_lists([codes]))
    if "" in by_column and len(by_column) > 1:
        raise RiskcutError(
            "Give --special for all columns, or column by column. To do both, put the columns' "
            "own codes under overrides in a settings file."
        )
    return by_column.get("", by_column)


def _log_files(texts: Sequence[str]) -> dict[str, str]:
    """Each log's file, by name. A file with no NAME= gives its own: calls.csv is calls."""
    logs: dict[str, str] = {}
    for text in texts:
        name, _, place = text.partition("=")
        if not (place and name.isidentifier()):
            name, place = PurePath(text).name.partition(".")[0], text
        if logs.setdefault(name, place) != place:
            raise RiskcutError(f"--logs gives two logs the name {name!r}. Name each: NAME=FILE.")
    return logs


def _split_pairs(texts: Sequence[str]) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in texts]
    for name, sign, value in pairs:
        if not sign:
            raise RiskcutError(f"{value!r} should be a name, an equals sign and a value.")
        if sum(other == name for other, _, _ in pairs) > 1:
            raise RiskcutError(f"{name!r} is given twice. Give it once.")
    return {name: value for name, _, value in pairs}


def _limits(texts: Sequence[str]) -> dict[str, list[str]]:
    return {name: _comma_lists([both]) for name, both in _split_pairs(texts).items()}


_LISTS: Mapping[str, tuple[str, Callable[[Sequence[str]], Any]]] = {
    "grades": ("GRADE=LIMIT,...", lambda texts: _split_pairs(_comma_lists(texts))),
    "limits": ("NAME=AMBER,RED", _limits),
    "days_after": ("NAME=COLUMN", _split_pairs),
    "rename": ("VARIABLE=COLUMN", _split_pairs),
    "special": ("[COLUMN=]CODE,...", _special),
    "rules": ("RULE", list),
    "logs": ("NAME=FILE", _log_files),
    "keep": ("NAME[=REASON]", _reasons),
    "drop": ("NAME[=REASON]", _reasons),
}


def allowed_by(annotation: Any) -> Iterator[Any]:
    """The plain types and literal values that an annotation allows."""
    if get_origin(annotation) is tuple:
        yield tuple
    elif get_origin(annotation) is Literal:
        yield from get_args(annotation)
    elif get_args(annotation):
        for part in get_args(annotation):
            yield from allowed_by(part)
    elif annotation is not type(None):
        yield annotation


def list_flag(
    flag: str,
    text: str,
    metavar: str = "NAME,...",
    parse: Callable[[Sequence[str]], Any] = _comma_lists,
) -> Callable[[Command], Command]:
    """A flag that can be repeated. Its value is None if it is not given."""
    return click.option(
        f"--{flag}",
        multiple=True,
        metavar=metavar,
        help=text,
        callback=lambda _, __, texts: parse(texts) if texts else None,
    )


def _flag(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    """The flag for one option. Its value stays text, for the options to convert and check."""
    flag, allowed = name.replace("_", "-"), list(allowed_by(field.annotation))
    text = " ".join((field.description or "").replace("`", "").split())
    if isinstance(field.default, int | float | str):
        text += f"  [default: {field.default}]"
    if allowed == [bool]:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=text)
    if name in _LISTS or tuple in allowed:
        return list_flag(flag, text, *_LISTS.get(name, ()))
    words = [value for value in allowed if isinstance(value, str)]
    if allowed == [Any]:  # a table
        words.append("FILE")
    elif not words or int in allowed:
        words.append("TEXT" if str in allowed else "NUMBER")
    return click.option(f"--{flag}", metavar="|".join(words), help=text)


def flags_of(*kinds: type[Options]) -> Callable[[Command], Command]:
    """A decorator that gives a command a flag for each of these options."""
    fields = {name: field for kind in kinds for name, field in kind.model_fields.items()}

    topics = {
        name: title
        for topic, title in reversed(_TOPICS.items())
        if any(issubclass(kind, topic) for kind in kinds)
        for name in topic.model_fields
    }

    def add(command: Command) -> Command:
        vars(command)["topics"] = topics
        for name in reversed(fields):
            if name not in _SETTINGS_ONLY:
                command = _flag(name, fields[name])(command)
        return command

    return add


data_argument = click.argument("data", metavar="FILE")
target_flag = click.option("--target", metavar="NAME", help="The column that holds the outcome.")
config_flag = click.option(
    "--config", metavar="FILE", help="A TOML settings file. Flags override its options."
)
folder_flag = click.option("--out", metavar="FOLDER", help="Write the tables into this folder.")
format_flag = click.option(
    "--format",
    "style",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    default="table",
    help="How to print the results. csv and json have every column, at full precision.",
)
excel_flag = click.option(
    "--excel", is_flag=True, help="Write a workbook too, beside the report's page."
)
preface_flag = click.option(
    "--preface",
    metavar="FILE",
    help="A Markdown file of your own, to put at the top of the report.",
)
saved_argument = click.argument("saved", metavar="SAVED")
rows_flag = click.option(
    "--out", metavar="FILE", required=True, help="A .csv, .parquet or .xlsx to write."
)


def check_excel(excel: bool, out: str | None) -> None:
    if excel and out is None:
        raise RiskcutError("--excel needs a folder to write into. Name one with --out.")
