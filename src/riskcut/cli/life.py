"""The commands that import, adjust and compare a card."""

from pathlib import Path
from typing import Any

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
    preface_flag,
    subcommand,
    target_flag,
)
from riskcut.cli.scorecard import (
    card_argument,
    load_card,
    optional_data_argument,
    print_tables,
    review_flags,
    show_flag,
    tables_of,
)
from riskcut.errors import RiskcutError
from riskcut.options.life import (
    BaselineOptions,
    CalibrationOptions,
    GradeOptions,
    ImportOptions,
    ReasonOptions,
)
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import ComparisonOptions

_new_card_flag = click.option("--out", metavar="FILE", required=True, help="The new card's .json.")


@subcommand(
    "import",
    epilog="Example: riskcut import legacy.xlsx --base-score 600 --base-odds 50 --pdo 20 --out old",
)
@click.argument("table", metavar="TABLE")
@click.option("--baseline", metavar="FILE", help="Rows with outcomes, to use as development.")
@target_flag
@folder_flag
@excel_flag
@preface_flag
@format_flag
@flags_of(ImportOptions, BaselineOptions, ReadingOptions)
def import_(
    table: str, baseline: str | None, out: str | None, excel: bool, style: str, **flags: Any
) -> None:
    """Import a card from its table of points.

    TABLE is a CSV file or a workbook. The options of reading apply to it, and not to --baseline.
    """
    from riskcut.api.importing import import_with_baseline
    from riskcut.api.results import inputs_of
    from riskcut.cli.run import Folder

    check_excel(excel, out)
    preface = flags.pop("preface")
    of_rows = {name: flags.pop(name) for name in ("target", *BaselineOptions.model_fields)}
    given = {name: value for name, value in of_rows.items() if value is not None}
    if "target" not in given if baseline else given:
        raise RiskcutError("Give the rows with --baseline, and name their outcome with --target.")
    card = import_with_baseline(table, flags, baseline, given)
    with Folder(out, *inputs_of(card), preface) as folder:
        if out is not None:
            folder.add_tables(points=card.points)
            folder.add_result("scorecard", card, excel, preface)
    show(card.points, style, ("variable", "bin", "count", "event_rate", "points"))
    say(f"{card}.")
    folder.say_written()


def _save(card: "rc.Scorecard", out: str, *inputs: str | None) -> None:
    from riskcut.api.results import inputs_of, stage_saved
    from riskcut.cli.run import Folder

    if Path(out).suffix.lower() != ".json":
        raise RiskcutError(f"Cannot write a card to {out}. End its name in .json.")
    with Folder(None, *inputs_of(card), *inputs) as outputs:
        stage_saved(card, out, outputs)
    step, detail, _ = card.adjustments.row(-1)
    say(f"{step}. {detail} Wrote {out}.")


@subcommand(epilog="Example: riskcut calibrate card.json recent.csv --out calibrated.json")
@card_argument
@optional_data_argument
@_new_card_flag
@flags_of(CalibrationOptions, ReadingOptions)
def calibrate(saved: str, data: str | None, out: str, **flags: Any) -> None:
    """Adjust a card's probabilities, and leave its scores alone.

    They are shifted until their mean is --bad-rate, or else refitted to the outcomes in FILE.
    """
    _save(load_card(saved).calibrate(data, **flags), out)


@subcommand(epilog="Example: riskcut grade card.json --grades A=0.01,B=0.05,C=1 --out new.json")
@card_argument
@_new_card_flag
@format_flag
@flags_of(GradeOptions)
def grade(saved: str, out: str, style: str, **flags: Any) -> None:
    """Give a card a scale of grades, by probability or by score."""
    if flags["grades"] is None:
        raise RiskcutError("Give the scale, as in --grades A=0.01,B=0.05,C=1.")
    card = load_card(saved).with_grades(**flags)
    _save(card, out)
    show(card.grades, style)


@subcommand(epilog="Example: riskcut reasons card.json --config reasons.toml --out new.json")
@card_argument
@_new_card_flag
@config_flag
@format_flag
@flags_of(ReasonOptions)
def reasons(saved: str, out: str, style: str, **flags: Any) -> None:
    """Give a card your own reason codes and their wordings."""
    card = load_card(saved).with_reasons(**flags)
    _save(card, out, flags["config"])
    show(card.reason_codes, style)


@subcommand(epilog="Example: riskcut compare new.json later.csv --against old.json --out review")
@card_argument
@data_argument
@click.option(
    "--against",
    metavar="CARD|NAME",
    required=True,
    help="The .json of the card in use, or the column of its scores.",
)
@review_flags
@show_flag("summary", "cutoffs", "swaps", "tests")
@format_flag
@flags_of(ComparisonOptions, ReadingOptions)
def compare(
    saved: str, data: str, against: str, shown: str | None, style: str, **flags: Any
) -> None:
    """Compare a new card with the card or the score in use."""
    from riskcut.cli.run import ReviewOutput

    output = ReviewOutput(flags)
    other = load_card(against) if against.lower().endswith(".json") else against
    result = load_card(saved).compare(data, other, **flags)
    output.write("comparison", result, lambda: tables_of(result, ("cutoffs", "swaps")))
    print_tables(result, ("summary", "cutoffs", "swaps"), shown, style)
    output.conclude(result)


COMMANDS = [import_, calibrate, grade, reasons, compare]
