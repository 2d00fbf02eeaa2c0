"""The commands that bin, rank, cluster and screen.

Each imports what it needs when it runs, so that `--help` stays quick.
"""

from typing import TYPE_CHECKING, Any

import click

import riskcut as rc
from riskcut.cli.display import say, show
from riskcut.cli.flags import (
    check_excel,
    config_flag,
    data_argument,
    excel_flag,
    flags_of,
    folder_flag,
    format_flag,
    subcommand,
    target_flag,
)
from riskcut.options.binning import BinsOptions, GainOptions
from riskcut.options.reading import ReadingOptions
from riskcut.options.screening import ScreeningOptions, VarclusOptions
from riskcut.options.settings import gather, named_target

if TYPE_CHECKING:
    import polars as pl

_STRONGEST_SHOWN = 40
# The columns that are printed for people. Programs get all of them.
_NAMES = ("variable", "label")
_SCREEN_COLUMNS = (*_NAMES, "iv", "contribution", "cluster", "ratio", "selected", "vif", "reason")
_SUMMARY_COLUMNS = (
    *_NAMES,
    "n_bins",
    "trend",
    "iv",
    "chance_iv",
    "gini_impurity",
    "relative_gain",
    "note",
)
_BIN_COLUMNS = ("variable", "bin", "count", "events", "event_rate", "woe", "iv", "note")
_LEVEL_COLUMNS = ("variable", "level", "count", "events", "non_events", "event_rate", "bin_number")


@subcommand(epilog="Example: riskcut screen loans.csv --target bad --out results")
@data_argument
@target_flag
@folder_flag
@excel_flag
@click.option("--write-selected", metavar="FILE", help="Write the picks and the target here.")
@config_flag
@format_flag
@flags_of(ScreeningOptions, ReadingOptions)
def screen(
    data: Any, out: str | None, excel: bool, write_selected: str | None, style: str, **flags: Any
) -> None:
    """Bin, rank and cluster the variables, and pick the best few."""
    from riskcut.api.fit_data import for_fitting
    from riskcut.api.results import shareable
    from riskcut.api.screening import picked_columns
    from riskcut.cli.run import Folder, open_data, say_read
    from riskcut.data.files.writing import check_ending

    check_excel(excel, out)
    if write_selected:
        check_ending(write_selected)
    target = flags.pop("target")
    dataset = open_data(data, ScreeningOptions, flags)
    options = gather(ScreeningOptions, flags)[0]
    derived = for_fitting(dataset, named_target(target, flags), options)
    screening = rc.screen(derived, target, **flags)
    variables, clustering = screening.variables, screening.clustering
    with Folder(out, *derived.inputs, flags.get("config")) as folder:
        if out is not None:
            shared = shareable(screening)
            folder.add_tables(
                variables=shared.variables, bins=shared.bins.table, clusters=shared.clusters
            )
            folder.add_tables(**_sample_tables(shared.bins))
            folder.add_result("screening", screening, excel)
        if write_selected:
            picked_columns(screening.record).write(derived, write_selected, folder)
    say_read(data, dataset, screening.outcome)
    show(_in_brief(variables) if style == "table" else variables, style, _SCREEN_COLUMNS)
    if style == "table" and (more := variables.height - _in_brief(variables).height):
        say(f"Weaker variables that were left out: {more:,} more. --format csv prints them all.")
    say(f"{screening}; {clustering}." if clustering else f"{screening}.")
    folder.say_written()


@subcommand("bin", epilog="Example: riskcut bin loans.csv --target bad --columns age,income")
@data_argument
@target_flag
@folder_flag
@excel_flag
@click.option(
    "--show",
    "shown",
    type=click.Choice(["bins", "summary", "levels"], case_sensitive=False),
    default="bins",
    help="Print a row for each bin, each variable, or each level of the categorical variables.",
)
@config_flag
@format_flag
@flags_of(BinsOptions, ReadingOptions)
def bin_(data: str, out: str | None, excel: bool, shown: str, style: str, **flags: Any) -> None:
    """Bin the variables, and give their WOE and IV."""
    from riskcut.api.results import inputs_of, shareable
    from riskcut.cli.run import Folder, open_data, say_read

    check_excel(excel, out)
    target = flags.pop("target")
    dataset = open_data(data, BinsOptions, flags)
    bins = rc.fit_bins(dataset, target, **flags)
    with Folder(out, *inputs_of(bins), flags.get("config")) as folder:
        if out is not None:
            shared = shareable(bins)
            folder.add_tables(variables=shared.summary, bins=shared.table, levels=shared.levels)
            folder.add_tables(**_sample_tables(shared))
            folder.add_result("bins", bins, excel)
    say_read(data, dataset, bins.outcome)
    if shown == "bins":
        show(bins.table, style, _BIN_COLUMNS)
    elif shown == "levels":
        show(bins.levels, style, _LEVEL_COLUMNS)
    if shown == "summary" or style == "table":
        show(bins.summary, style, _SUMMARY_COLUMNS)
    noted = {note.variable for note in bins.record.notes}
    _say_set_aside({name: why for name, why in bins.set_aside.items() if name not in noted})
    folder.say_written()


@subcommand(epilog="Example: riskcut gain loans.csv --target grade")
@data_argument
@target_flag
@folder_flag
@config_flag
@format_flag
@flags_of(GainOptions, ReadingOptions)
def gain(data: str, out: str | None, style: str, **flags: Any) -> None:
    """Rank the variables by information gain, for any classes."""
    from riskcut.api.gain import rank_by_gain
    from riskcut.cli.run import Folder, open_data, say_read

    target = flags.pop("target")
    dataset = open_data(data, GainOptions, flags)
    gains, outcome = rank_by_gain(dataset, target, flags)
    with Folder(out, *dataset.paths, flags.get("config")) as folder:
        if out is not None:
            folder.add_tables(gains=gains)
    say_read(data, dataset, outcome)
    show(gains, style)
    folder.say_written()


@subcommand(epilog="Example: riskcut cluster loans.csv --exclude id,bad --max-eigenvalue 0.7")
@data_argument
@folder_flag
@click.option(
    "--corr", is_flag=True, help="FILE is a correlation matrix, with names as its header."
)
@click.option("--at", type=int, metavar="NUMBER", help="Give the solution with this many clusters.")
@click.option("--write-scores", metavar="FILE", help="Write each row's component scores here.")
@config_flag
@format_flag
@flags_of(VarclusOptions, ReadingOptions)
def cluster(
    data: str,
    out: str | None,
    corr: bool,
    at: int | None,
    write_scores: str | None,
    style: str,
    **flags: Any,
) -> None:
    """Cluster the numeric variables, as PROC VARCLUS does."""
    from riskcut.api.clustering import component_scores
    from riskcut.cli.run import Folder, open_data

    dataset = open_data(data, VarclusOptions, flags)
    source = {"corr": dataset.frame(dataset.names)} if corr else {"data": dataset}
    clustering = rc.varclus(**source, **flags)
    clustering = clustering if at is None else clustering.at(at)
    with Folder(out, *dataset.paths, flags.get("config")) as folder:
        if out is not None:
            folder.add_tables(variables=clustering.variables, clusters=clustering.clusters)
            folder.add_tables(history=clustering.history)
        if write_scores:
            component_scores(clustering).write(dataset, write_scores, folder)
    say(f"Read {len(dataset.names):,} columns from {data}: {clustering}.")
    if style == "table":
        show(clustering.clusters, style)
    show(clustering.variables, style)
    _say_set_aside(clustering.set_aside)
    folder.say_written()


@subcommand(epilog="Example: riskcut demo --excel")
@click.option(
    "--out", metavar="FOLDER", default="riskcut-demo", show_default=True, help="Write here."
)
@excel_flag
@format_flag
def demo(out: str, excel: bool, style: str) -> None:
    """Try riskcut on made-up loans, and write a report."""
    from riskcut.demo import DEMO_SPECIAL, DEMO_TARGET

    flags = {"target": DEMO_TARGET, "special": DEMO_SPECIAL, "holdout": 0.3}
    data, logs = rc.demo_logs()
    assert screen.callback
    screen.callback(data, out, excel, None, style, as_of="applied_at", logs=logs, **flags)


def _in_brief(variables: "pl.DataFrame") -> "pl.DataFrame":
    """The picks, the strongest candidates, and the columns that could not be binned."""
    import polars as pl

    is_strong = pl.int_range(pl.len()) < _STRONGEST_SHOWN
    return variables.filter(is_strong | pl.col("selected") | pl.col("iv").is_null())


def _sample_tables(bins: "rc.Bins") -> dict[str, Any]:
    tables = {"holdout": bins.holdout, "stability": bins.stability}
    return {name: table for name, table in tables.items() if table.height}


def _say_set_aside(reasons: dict[str, str]) -> None:
    for name, reason in reasons.items():
        say(f"Set aside {name!r}: {reason}.")


COMMANDS = [demo, screen, bin_, gain, cluster]
