"""Write reference.md from the code: `python docs/make_reference.py`."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import click

import riskcut as rc
from riskcut.cli import riskcut as group
from riskcut.cli.flags import allowed_by
from riskcut.options.binning import BinsOptions, GainOptions, Override
from riskcut.options.life import (
    CalibrationOptions,
    GradeOptions,
    ImportOptions,
    ReasonCode,
    ReasonOptions,
)
from riskcut.options.logs import DeriveOptions, EventOptions
from riskcut.options.profile import ProfileOptions
from riskcut.options.reading import ReadingOptions
from riskcut.options.rules import MeasureOptions, RuleOptions
from riskcut.options.scorecard import (
    ColumnValidationOptions,
    ComparisonOptions,
    MonitoringOptions,
    ScorecardOptions,
    ScoreOptions,
)
from riskcut.options.screening import ScreeningOptions, VarclusOptions

PAGE = Path(__file__).with_name("reference.md")

# Each set of options, with the sets that the page has listed before it and that it includes.
SECTIONS = [
    ("Binning", "`fit_bins` and `bin`", BinsOptions, []),
    ("Deriving", "`derive`", DeriveOptions, [BinsOptions]),
    ("Logs", "One entry in `logs`, beside its `data` and any options of reading", EventOptions, []),
    ("Overrides", "One column's entry in `overrides`", Override, [BinsOptions]),
    ("Information gain", "`information_gain` and `gain`", GainOptions, [BinsOptions]),
    ("Profiling", "`profile`", ProfileOptions, [BinsOptions]),
    ("Clustering", "`varclus` and `cluster`", VarclusOptions, [BinsOptions]),
    ("Screening", "`screen`", ScreeningOptions, [BinsOptions, VarclusOptions]),
    ("Scorecards", "`fit_scorecard` and `scorecard`", ScorecardOptions, [ScreeningOptions]),
    ("Scoring", "`score` and `export`", ScoreOptions, []),
    ("Monitoring", "`monitor`", MonitoringOptions, []),
    ("Validation", "`validate`", ColumnValidationOptions, [MonitoringOptions]),
    ("Comparison", "`compare`", ComparisonOptions, [MonitoringOptions]),
    ("Importing", "`read_scorecard` and `import`", ImportOptions, []),
    ("Calibration", "`calibrate`", CalibrationOptions, []),
    ("Grades", "`with_grades` and `grade`", GradeOptions, []),
    ("Reasons", "`with_reasons` and `reasons`", ReasonOptions, []),
    ("Reason codes", "One code's entry in `reason_codes`", ReasonCode, []),
    ("Policy rules", "`find_rules` and `rules`", RuleOptions, [ScreeningOptions]),
    ("Measuring rules", "`measure`", MeasureOptions, [MonitoringOptions]),
    ("Reading", "`read`, and every call or command that takes a path", ReadingOptions, []),
]

# Flags that share the name of an option, and mean something else.
NAMESAKES = {("export", "keep"), ("export", "logs"), ("transform", "columns"), ("export", "rename")}

INTRODUCTION = """# Reference

Generated from the code by `python docs/make_reference.py`.

An option has one name: `max_bins=6` in Python, `--max-bins 6` on the command line, and
`max_bins = 6` in a TOML settings file (`config=`, `--config`). A settings file can also name the
`target`, and can serve every command. On the command line, lists take commas, and `overrides` and
`labels` go in the file.

Commands print tables on stdout and remarks on stderr. Bad input raises `rc.RiskcutError`; a command
prints that message and exits with status 2.
"""


def cell(text: str | None) -> str:
    return " ".join((text or "").split()).replace("|", "\\|")


def summary(thing: object) -> str:
    return cell((inspect.getdoc(thing) or "").split("\n\n")[0])


def python_lines() -> Iterator[str]:
    yield "## Python\n\n| name | what it does |\n|---|---|"
    public = {name: getattr(rc, name) for name in rc.__all__}
    yield from (f"| `rc.{n}` | {summary(f)} |" for n, f in public.items() if inspect.isfunction(f))
    for name, result in public.items():
        if inspect.isclass(result) and not issubclass(result, Exception):
            yield f"\n### {name}\n\n{summary(result)}\n\n| member | what it gives |\n|---|---|"
            for member, value in members(result):
                yield f"| `{member}{'()' * callable(value)}` | {summary(value)} |"


def members(result: type) -> list[tuple[str, object]]:
    own = [vars(cls) for cls in result.__mro__[::-1] if cls.__module__.startswith("riskcut")]
    return sorted({n: v for names in own for n, v in names.items() if n[0] != "_"}.items())


def command_lines() -> Iterator[str]:
    yield "\n## Commands\n\nEach also takes the [options](#options) of its job, as flags."
    options = {name for _, _, kind, _ in SECTIONS for name in kind.model_fields}
    for name, command in group.commands.items():
        usage = " ".join(command.collect_usage_pieces(click.Context(command))[1:])
        yield f"\n### riskcut {name} {usage}".rstrip()
        yield f"\n{cell(command.help)}\n\n```sh\n{command.epilog.removeprefix('Example: ')}\n```\n"
        flags = [p for p in command.params if isinstance(p, click.Option)]
        yield "| flag | meaning |\n|---|---|"
        for flag in flags:
            if flag.name not in options or (name, flag.name) in NAMESAKES:
                choices = ", ".join(f"`{c}`" for c in getattr(flag.type, "choices", ()))
                yield f"| `{flag.opts[0]}` | {cell(flag.help)}{choices and f' One of {choices}.'} |"


def option_lines() -> Iterator[str]:
    yield "\n## Options"
    for title, takers, kind, included in SECTIONS:
        earlier = {n: f.description for k in included for n, f in k.model_fields.items()}
        own = {n: f for n, f in kind.model_fields.items() if earlier.get(n) != f.description}
        yield f"\n### {title}\n\nFor: {takers}."
        if shared := [f"`{name}`" for name in kind.model_fields if name not in own]:
            whole = len(shared) == len(earlier)
            above = " and ".join(t.lower() for t, _, k, _ in SECTIONS if k in included)
            yield (
                f"All the options of {above} apply." if whole else f"As above: {', '.join(shared)}."
            )
        yield from ["\n| option | default | meaning |\n|---|---|---|"] * bool(own)
        for name, field in own.items():
            default = f"`{field.default!r}`" * isinstance(field.default, int | float | str)
            words = ", ".join(f"`{w}`" for w in allowed_by(field.annotation) if isinstance(w, str))
            values = words and f" Values: {words}."
            yield f"| `{name}` | {default} | {cell(field.description)}{values} |"


def reference() -> str:
    return "\n".join([INTRODUCTION, *python_lines(), *command_lines(), *option_lines(), ""])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
