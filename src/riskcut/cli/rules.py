"""The commands that find, apply and measure policy rules."""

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
from riskcut.cli.scorecard import print_tables, show_flag
from riskcut.errors import RiskcutError
from riskcut.options.logs import GivenLogs
from riskcut.options.reading import ReadingOptions
from riskcut.options.rules import MeasureOptions, RuleOptions

_rules_argument = click.argument("saved", metavar="RULES")


def _output_flags(command: Command) -> Command:
    shown = show_flag("table", "summary", "periods")
    return folder_flag(excel_flag(preface_flag(shown(format_flag(command)))))


class _Output:
    """What `rules` and `measure` write and print."""

    def __init__(self, flags: dict[str, Any]) -> None:
        """Take its own flags out of a command's, and check them before any work is done."""
        self._out, self._excel, self._preface = map(flags.pop, ("out", "excel", "preface"))
        self._shown, self._style = flags.pop("shown"), flags.pop("style")
        check_excel(self._excel, self._out)

    def deliver(self, found: "rc.Rules", config: str | None = None) -> None:
        from riskcut.api.results import inputs_of, stage_report
        from riskcut.api.rules import at_a_glance, stage_rules
        from riskcut.cli.run import Folder

        with Folder(self._out, *inputs_of(found), config, self._preface) as folder:
            if self._out is not None:
                periods = {"rules_periods": found.periods} if found.record.periods else {}
                folder.add_tables(rules=found.table, rules_summary=found.summary, **periods)
                stage_rules(found, folder.add("rules.json"), folder)
                for report in ("rules.html", "rules.xlsx")[: 1 + self._excel]:
                    stage_report(found, folder.add(report), folder, self._preface)
        if self._style == "table" and not self._shown and len(found):
            show(at_a_glance(found), self._style)
        names = ("summary",) if self._style == "table" else ("table",)
        print_tables(found, names, self._shown, self._style)
        say(f"{found}.")
        folder.say_written()


@subcommand(epilog="Example: riskcut rules loans.csv --target bad --holdout 0.3 --out policy")
@data_argument
@target_flag
@click.option("--card", metavar="CARD", help="Look among those whom this saved card approves.")
@_output_flags
@config_flag
@flags_of(RuleOptions, ReadingOptions)
def rules(data: str, **flags: Any) -> None:
    """Find short rules that decline many bads, or test your own."""
    from riskcut.cli.run import open_data, say_read

    output, target, card = _Output(flags), flags.pop("target"), flags.pop("card")
    dataset = open_data(data, RuleOptions, flags)
    found = rc.find_rules(dataset, target, card=card, **flags)
    say_read(data, dataset, found.outcome)
    output.deliver(found, flags["config"])


@subcommand(epilog="Example: riskcut apply policy/rules.json new.csv --out decided.csv")
@_rules_argument
@data_argument
@rows_flag
@flags_of(GivenLogs, ReadingOptions)
def apply(saved: str, data: str, out: str, **flags: Any) -> None:
    """Mark each row that the saved rules decline."""
    rows = _load_rules(saved).apply(data, out=out, **flags)
    say(f"Read {rows:,} rows from {data}, and wrote them with their rules' hits to {out}.")


@subcommand(epilog="Example: riskcut measure policy/rules.json later.csv --by applied_on")
@_rules_argument
@data_argument
@_output_flags
@flags_of(MeasureOptions, ReadingOptions)
def measure(saved: str, data: str, **flags: Any) -> None:
    """Measure saved rules again, on later rows."""
    output = _Output(flags)
    output.deliver(_load_rules(saved).measure(data, **flags))


def _load_rules(saved: str) -> "rc.Rules":
    found = rc.load(saved)
    if not isinstance(found, rc.Rules):
        raise RiskcutError(f"{saved} holds no rules. Give the .json that rules wrote.")
    return found


COMMANDS = [rules, apply, measure]
