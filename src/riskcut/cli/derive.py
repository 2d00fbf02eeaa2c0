"""The command that adds variables from logs to a table."""

from typing import Any

import click

import riskcut as rc
from riskcut.cli.display import say
from riskcut.cli.flags import config_flag, data_argument, flags_of, rows_flag, subcommand
from riskcut.errors import RiskcutError
from riskcut.options.logs import DeriveOptions, EventOptions, log_entry
from riskcut.options.reading import ReadingOptions


@subcommand(
    epilog="Example: riskcut derive loans.csv --as-of applied_at --logs calls=calls.csv "
    "--key customer --time called_at --out wide.csv"
)
@data_argument
@rows_flag
@click.option("--like", metavar="SAVED", help="Add just the variables of this saved result.")
@config_flag
@flags_of(DeriveOptions, EventOptions, ReadingOptions)
def derive(data: str, out: str, like: str | None, **flags: Any) -> None:
    """Add variables from logs of events to each application.

    Each row of FILE gets them as they stood at its --as-of time. Flags such as --key and --windows
    apply to every log named with --logs.
    """
    of_logs = {n: own for n in EventOptions.model_fields if (own := flags.pop(n)) is not None}
    if of_logs and not flags["logs"]:
        flag = min(of_logs).replace("_", "-")
        raise RiskcutError(f"--{flag} applies to the logs named with --logs NAME=FILE. Name one.")
    logs = {name: log_entry(file) | of_logs for name, file in (flags.pop("logs") or {}).items()}
    rows = rc.derive(data, like=like, out=out, logs=logs or None, **flags)
    say(f"Read {rows:,} rows from {data}, and wrote them with their variables to {out}.")
