"""The command line, which calls the public functions and computes no statistics of its own."""

import atexit
import functools
import gc
import io
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import click

from riskcut import __version__
from riskcut.cli import applying, derive, fitting, life, profile, rules, scorecard, workbench
from riskcut.cli.display import say
from riskcut.errors import RiskcutError, RiskcutWarning

_BAD_INPUT = 2
_OBJECTS_PER_COLLECTION = 100_000

# The commands, by the modeller's steps.
_STEPS = {
    "Look at the data": ("demo", "profile", "derive"),
    "Choose variables": ("screen", "bin", "cluster", "gain"),
    "Build a card": ("scorecard", "edit", "import", "calibrate", "grade", "reasons"),
    "Set policy rules": ("rules", "measure"),
    "Deploy": ("score", "apply", "transform", "export"),
    "Review": ("validate", "monitor", "compare", "report"),
}


class _BySteps(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for step, names in _STEPS.items():
            helps = (self.commands[name].get_short_help_str(limit=200) for name in names)
            with formatter.section(step):
                formatter.write_dl(list(zip((n.ljust(width) for n in names), helps, strict=True)))


@click.group(
    cls=_BySteps,
    commands=[
        *fitting.COMMANDS,
        *scorecard.COMMANDS,
        *life.COMMANDS,
        *applying.COMMANDS,
        *rules.COMMANDS,
        profile.profile,
        derive.derive,
        workbench.edit,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Example: riskcut screen loans.csv --target bad --out results",
)
@click.version_option(__version__, prog_name="riskcut")
def riskcut() -> None:
    """Build, deploy and review a credit-risk scorecard and its policy rules."""


def _interrupted_once(command: Callable[..., Any]) -> Callable[..., Any]:
    """Restore Python's Ctrl-C handler. That of Polars raises twice, which stops the clean-up."""

    @functools.wraps(command)
    def run(*arguments: Any, **flags: Any) -> Any:
        import polars  # noqa: F401 (it sets its handler on import)

        signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
        return command(*arguments, **flags)

    return run


for _command in riskcut.commands.values():
    _command.callback = _command.callback and _interrupted_once(_command.callback)


def main(arguments: Sequence[str] | None = None) -> None:
    # A command makes little garbage, yet collecting it would take a tenth of a short run.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A scheduler's stop, or a dropped connection, must remove partial output as Ctrl-C does.
    for name in {"SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        if signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:
            signal.signal(signal.Signals[name], lambda number, _: sys.exit(128 + number))
    with warnings.catch_warnings():
        warnings.simplefilter("default", RiskcutWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        try:
            riskcut.main(arguments, prog_name="riskcut", windows_expand_args=False)
        except RiskcutError as error:
            say(f"Error: {error}")
            sys.exit(_BAD_INPUT)
        except OSError as error:
            say(f"Error: {error.filename or 'Cannot write the output'}: {error.strerror or error}.")
            sys.stdout = io.StringIO()  # Python would try the unwritten output again as it exits.
            sys.exit(_BAD_INPUT)
