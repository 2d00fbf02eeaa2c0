"""The command that opens the workbench."""

from typing import Any

import click

import riskcut as rc
from riskcut.cli.flags import data_argument, flags_of, subcommand, target_flag
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import ScorecardOptions


@subcommand(epilog="Example: riskcut edit loans.csv --target bad --holdout 0.3")
@data_argument
@target_flag
@click.option(
    "--config",
    metavar="FILE",
    help="The settings file, where the flags and edits are saved.  [default: settings.toml]",
)
@click.option("--out", metavar="FOLDER", help="Where the page writes the card.  [default: edited]")
@click.option(
    "--dialect", metavar="NAME", help="The database for the card's SQL.  [default: postgres]"
)
@click.option("--port", type=int, metavar="NUMBER", help="Listen here, not on any free port.")
@click.option("--browser/--no-browser", default=True, help="Open the page in a browser.")
@flags_of(ScorecardOptions, ReadingOptions)
def edit(data: str, **flags: Any) -> None:
    """Edit a card in the browser, with a refit after each change."""
    rc.edit(data, wait=True, **{name: value for name, value in flags.items() if value is not None})
