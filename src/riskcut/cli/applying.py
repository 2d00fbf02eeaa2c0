"""The commands that apply, report and export any saved result."""

import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import click

import riskcut as rc
from riskcut.cli.display import escape_controls, say
from riskcut.cli.flags import (
    data_argument,
    flags_of,
    list_flag,
    preface_flag,
    rows_flag,
    saved_argument,
)
from riskcut.errors import RiskcutError
from riskcut.options.logs import GivenLogs
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import ScoreOptions


@click.command(epilog="Example: riskcut transform results/bins.json new.csv --out woe.csv")
@saved_argument
@data_argument
@rows_flag
@click.option(
    "--to",
    type=click.Choice(["woe", "bin"], case_sensitive=False),
    default="woe",
    help="Replace each value by the WOE or the label of its bin.",
)
@list_flag("columns", "Transform only these variables.")
@flags_of(GivenLogs, ReadingOptions)
def transform(saved: str, data: str, out: str, to: Literal["woe", "bin"], **flags: Any) -> None:
    """Apply the bins in SAVED, the .json that bin or screen wrote, to the rows of FILE."""
    result = rc.load(saved)
    if isinstance(result, rc.Rules):
        raise RiskcutError(f"{saved} holds policy rules, which have no WOE. Use riskcut apply.")
    rows = result.transform(data, to, out=out, **flags)
    say(f"Read {rows:,} rows from {data}, and wrote them to {out}.")


@click.command(epilog="Example: riskcut report card/scorecard.json --out committee.xlsx")
@saved_argument
@click.option("--out", metavar="FILE", required=True, help="A .html or .xlsx to write.")
@preface_flag
def report(saved: str, out: str, preface: str | None) -> None:
    """Write the report of the bins, screening, scorecard or rules in SAVED."""
    rc.load(saved).report(out, preface)
    say(f"Wrote {out}.")


_METHODS = {"sql": "to_sql", "sas": "to_sas", "pmml": "to_pmml", "cases": "test_cases"}


def _pairs(texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise RiskcutError(f"--rename cannot be {text!r}: should be VARIABLE=COLUMN.")
    return {old: new for old, _, new in (text.rpartition("=") for text in texts)}


def _tables(texts: Sequence[str]) -> dict[str, str]:
    return {name: table or name for name, _, table in (text.partition("=") for text in texts)}


@click.command(
    epilog="Example: riskcut export card.json --to sql --dialect postgres --out card.sql"
)
@saved_argument
@click.option(
    "--to",
    type=click.Choice(list(_METHODS), case_sensitive=False),
    required=True,
    help="A query, a DATA step, a PMML model, or test cases with their expected results.",
)
@click.option(
    "--dialect",
    metavar="NAME",
    help="For SQL: postgres, sqlite, duckdb, spark, hive, mysql, sqlserver or oracle.",
)
@click.option("--table", metavar="NAME", help="The table to read.  [default: applications]")
@list_flag("logs", "For SQL: the table that holds a log's events.", "NAME=TABLE", _tables)
@click.option("--into", metavar="NAME", help="For SAS: the data set to write.")
@list_flag("keep", "Carry over only these columns of the table.")
@flags_of(ScoreOptions)
@list_flag("rename", "The name of a variable in the other system.", "VARIABLE=COLUMN", _pairs)
@click.option("--out", metavar="FILE", help="Write here, not to standard output.")
def export(saved: str, to: str, out: str | None, **flags: Any) -> None:
    """Write the card or rules in SAVED for another system; for bins or a screening, the WOE.

    PMML and test cases have 4 reasons, unless --reasons is given.
    """
    from riskcut.data.files.outputs import Outputs
    from riskcut.data.files.writing import write_table

    result = rc.load(saved)
    if not (method := getattr(result, _METHODS[to], None)):
        raise RiskcutError(f"{saved} holds policy rules, which are exported only --to sql.")
    made = method(**_arguments(method, flags, f"--to {to} from a saved {type(result).__name__}"))
    if out is None:
        _show(made if isinstance(made, str) else made.write_csv())
        return
    with Outputs([Path(saved)]) as outputs:
        if isinstance(made, str):
            outputs.stage(out).write_bytes(made.encode())
        else:
            write_table([made], out, outputs)
    say(f"Wrote {out}.")


def _arguments(method: Callable[..., Any], flags: dict[str, Any], job: str) -> dict[str, Any]:
    given = {name: value for name, value in flags.items() if value is not None}
    taken = inspect.signature(method).parameters
    for name in given:
        if name not in taken:
            raise RiskcutError(f"--{name} does not apply to {job}. Leave it out.")
    if "dialect" in taken and "dialect" not in given:
        raise RiskcutError("Name the database with --dialect, such as --dialect postgres.")
    return given


def _show(text: str) -> None:
    """Print exact UTF-8 to a pipe, but escape control characters for a terminal."""
    if sys.stdout.isatty():
        click.echo("\n".join(map(escape_controls, text.split("\n"))), nl=False)
    else:
        click.echo(text.encode(), nl=False)


COMMANDS = [transform, report, export]
