"""The commands that fit, apply, validate and monitor a scorecard."""

from collections.abc import Callable, Sequence
from typing import Any

import click

import riskcut as rc
from riskcut.cli.display import say, show
from riskcut.cli.flags import (
    Command,
    check_excel,
    config_flag,
    data_argument,
    excel_flag,
    flags_of,
    folder_flag,
    format_flag,
    preface_flag,
    rows_flag,
    subcommand,
    target_flag,
)
from riskcut.errors import RiskcutError
from riskcut.options.logs import GivenLogs
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import (
    ColumnValidationOptions,
    MonitoringOptions,
    ScorecardOptions,
    ScoreOptions,
)

_FOR_PEOPLE = {
    "bands": ("sample", "band", "count", "event_rate", "mean_probability", "cumulative_events"),
}

_CARD_VARIABLES = ("variable", "label", "trend", "iv", "share", "points_range", "lr_p_value")

_OF_REJECTS = ("applicants", "swaps", "applicant_bins")

card_argument = click.argument("saved", metavar="CARD")
optional_data_argument = click.argument("data", metavar="[FILE]", required=False)


def show_flag(*tables: str) -> Callable[[Command], Command]:
    return click.option(
        "--show",
        "shown",
        type=click.Choice(tables, case_sensitive=False),
        help=f"Print only this table. With --format csv or json, the default is {tables[0]}.",
    )


def print_tables(result: Any, names: Sequence[str], shown: str | None, style: str) -> None:
    """Print the table of `--show`, or else each that has rows. As CSV or JSON, only the first."""
    if shown or style != "table":
        show(getattr(result, shown or names[0]), style)
        return
    for name in names:
        if (table := getattr(result, name)).height:
            show(table, style, _FOR_PEOPLE.get(name))


@subcommand(epilog="Example: riskcut scorecard loans.csv --target bad --holdout 0.3 --out card")
@data_argument
@target_flag
@folder_flag
@excel_flag
@preface_flag
@click.option("--screening", metavar="SAVED", help="Use the picks and bins that screen saved.")
@click.option("--bins", metavar="SAVED", help="Use the bins that bin saved.")
@show_flag("points", "coefficients", "path", "dropped", "hand_set", "hand_set_cost", *_OF_REJECTS)
@config_flag
@format_flag
@flags_of(ScorecardOptions, ReadingOptions)
def scorecard(
    data: str,
    out: str | None,
    excel: bool,
    screening: str | None,
    bins: str | None,
    shown: str | None,
    style: str,
    **flags: Any,
) -> None:
    """Choose the variables, and fit a scorecard."""
    from riskcut.api.results import inputs_of
    from riskcut.api.scorecard import expected_by_saved
    from riskcut.cli.run import Folder, open_data, say_read

    check_excel(excel, out)
    target, preface = flags.pop("target"), flags.pop("preface")
    expected = expected_by_saved(saved) if (saved := screening or bins) else {}
    dataset = open_data(data, ScorecardOptions, flags, expected)
    card = rc.fit_scorecard(dataset, target, screening, bins=bins, **flags)
    if shown:
        getattr(card, shown)  # which may be refused, and then nothing is written
    with Folder(out, *dataset.paths, flags.get("config"), *inputs_of(card), preface) as folder:
        if out is not None:
            folder.add_card(card, excel, preface)
    say_read(data, dataset, card.outcome)
    if style == "table" and not shown:
        show(card.validation.summary, style)
        show(card.coefficients[1:], style, _CARD_VARIABLES)
        print_tables(card, ("dropped", "hand_set", "hand_set_cost"), None, style)
        print_tables(card, _OF_REJECTS[:2] if card.record.fitted.inferred else (), None, style)
    else:
        print_tables(card, ("points",), shown, style)
    say(f"{card}." + " For its points, add --show points." * (style == "table" and not shown))
    folder.say_written()


@subcommand(epilog="Example: riskcut score card/scorecard.json new.csv --out scored.csv")
@card_argument
@data_argument
@rows_flag
@flags_of(ScoreOptions, GivenLogs, ReadingOptions)
def score(saved: str, data: str, out: str, **flags: Any) -> None:
    """Add a score and a probability to each row.

    CARD is the .json that scorecard, import or grade wrote. FILE has the rows to score.
    """
    rows = load_card(saved).score(data, out=out, **flags)
    say(f"Read {rows:,} rows from {data}, and wrote them with their scores to {out}.")


def review_flags(command: Command) -> Command:
    """The flags that `ReviewOutput` takes."""
    fail_flag = click.option(
        "--fail-above",
        metavar="green|amber|PSI",
        help="Exit with status 1 if a light is worse than this, or a PSI is above this number.",
    )
    return folder_flag(excel_flag(preface_flag(fail_flag(command))))


@subcommand(epilog="Example: riskcut validate card/scorecard.json later.csv --out validation")
@card_argument
@optional_data_argument
@review_flags
@show_flag("summary", "tests", "grades", "bands", "cutoffs", "bins")
@format_flag
@flags_of(ColumnValidationOptions, ReadingOptions)
def validate(saved: str, data: str | None, shown: str | None, style: str, **flags: Any) -> None:
    """Test a card's ranking and probabilities against outcomes.

    With no FILE, the CARD is measured on its own holdout. To measure a column in place of a card,
    give FILE alone, with --score or --probability.
    """
    from riskcut.cli.run import ReviewOutput

    output, flags = ReviewOutput(flags), {k: v for k, v in flags.items() if v is not None}
    has_card = flags.keys().isdisjoint({"score", "probability"})
    if data is not None and not has_card:
        raise RiskcutError("--score and --probability take the place of a card. Give FILE alone.")
    result = load_card(saved).validate(data, **flags) if has_card else rc.validate(saved, **flags)
    names = ("grades", "bands", "cutoffs", *["bins"] * has_card)
    output.write("validation", result, lambda: tables_of(result, names))
    in_detail = "grades" if result.record.grade_names else "bands"
    print_tables(result, ("summary", in_detail, "tests"), shown, style)
    output.conclude(result)


@subcommand(epilog="Example: riskcut monitor card/scorecard.json recent.csv --by applied_on")
@card_argument
@optional_data_argument
@review_flags
@show_flag("summary", "variables", "grades", "bands", "bins", "unseen", "tests")
@format_flag
@flags_of(MonitoringOptions, ReadingOptions)
def monitor(saved: str, data: str | None, shown: str | None, style: str, **flags: Any) -> None:
    """See how far recent applicants have drifted from development.

    FILE needs no outcomes. With no FILE, the periods of the CARD's own table are compared.
    """
    from riskcut.api.monitoring import most_moved, shareable_unseen
    from riskcut.cli.run import ReviewOutput

    output = ReviewOutput(flags)
    result = load_card(saved).monitor(data, **flags)
    names = ("variables", *["grades"] * bool(result.record.grade_names), "bands", "bins")
    output.write(
        "monitoring",
        result,
        lambda: tables_of(result, names) | {"unseen": shareable_unseen(result)},
    )
    print_tables(result, ("summary",), shown, style)
    if style == "table" and not shown:
        show(most_moved(result), style)
        print_tables(result, ("unseen",), shown, style)
    output.conclude(result)


def tables_of(result: Any, names: Sequence[str]) -> dict[str, Any]:
    return {"": result.summary} | {name: getattr(result, name) for name in names}


def load_card(saved: str) -> "rc.Scorecard":
    card = rc.load(saved)
    if not isinstance(card, rc.Scorecard):
        raise RiskcutError(f"{saved} holds no scorecard. Give the .json that scorecard wrote.")
    return card


COMMANDS = [scorecard, score, validate, monitor]
