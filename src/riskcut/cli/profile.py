"""The command that takes a first look at a table."""

import shutil
import sys
from typing import Any

import click

import riskcut as rc
from riskcut.cli.display import say, show
from riskcut.cli.flags import (
    config_flag,
    data_argument,
    flags_of,
    folder_flag,
    format_flag,
    subcommand,
)
from riskcut.options.profile import ProfileOptions
from riskcut.options.reading import ReadingOptions


@subcommand(epilog="Example: riskcut profile loans.csv --out results")
@data_argument
@folder_flag
@config_flag
@format_flag
@flags_of(ProfileOptions, ReadingOptions)
def profile(data: str, out: str | None, style: str, **flags: Any) -> None:
    """Describe each column, and count duplicate rows. No target is needed."""
    from riskcut.api.profile import shareable_columns
    from riskcut.cli.run import Folder, open_data
    from riskcut.report.profile import caption, text_tables

    dataset = open_data(data, ProfileOptions, flags)
    found = rc.profile(dataset, **flags)
    with Folder(out, *dataset.paths, flags.get("config")) as folder:
        if out is not None:
            folder.add_tables(profile=shareable_columns(found))
    say(f"Read {data}: {caption(found.record)}.")
    if style == "table":
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        click.echo(text_tables(found.record, width))
    else:
        show(shareable_columns(found), style)
    for note in found.notes:
        say(note)
    folder.say_written()
