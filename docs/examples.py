"""Run the manual's examples, and rewrite the output that it shows: `python docs/examples.py`.

Give the paths of pages to rewrite only those. CONTRIBUTING.md says how to write an example.
"""

import ast
import io
import os
import re
import runpy
import shlex
import sys
import warnings
from collections.abc import Iterator, Sized
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import click

import riskcut as rc
from riskcut.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

# An example, and any block of text directly below it, which is its output.
_EXAMPLE = re.compile(
    r"^(?P<block>```(?P<language>python|sh|toml)\n(?P<code>.*?)^```\n)"
    r"(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.M | re.S,
)
_FILE = re.compile(r"""(?<=["'])[\w/-]+\.(?:csv|html|json|parquet|pmml|sas|sql|xlsx)(?=["'])""")
_LEFT_OUT = "..."


class ExampleError(AssertionError):
    """An example does not do what its page says."""


def with_true_output(page: str) -> str:
    """Run a page's examples in an empty folder, and return it with the output that they gave."""
    names: dict[str, Any] = {}

    def rewritten(example: re.Match[str]) -> str:
        language, code, shown = example.group("language", "code", "shown")
        printed = ""
        if language == "python":
            printed = _run_python(code, names)
        elif language == "sh" and shown is not None:
            printed = _run_commands(code)
        elif named := re.match(r"# (\S+\.toml)\n", code):
            # A block that names a settings file is added to it.
            with Path(named[1]).open("a", encoding="utf-8") as file:
                file.write(code)
        if not printed.strip():
            if shown is not None:
                raise ExampleError(f"This prints nothing, but its page shows output:\n{code}")
            return example["block"]
        return f"{example['block']}\n```text\n{_abridged(printed, shown or '')}\n```\n"

    with TemporaryDirectory() as folder, chdir(folder):
        return _EXAMPLE.sub(rewritten, page)


def _abridged(printed: str, shown: str) -> str:
    """Where the page has a line of three dots, keep as many lines above and below it as it has."""
    lines, before = [line.rstrip() for line in printed.strip("\n").split("\n")], shown.splitlines()
    if _LEFT_OUT in before and 1 < len(before) <= len(lines):
        above = before.index(_LEFT_OUT)
        lines[above : len(lines) - (len(before) - above - 1)] = [_LEFT_OUT]
    return "\n".join(lines)


def _run_python(code: str, names: dict[str, Any]) -> str:
    """Run it as a notebook would, so that a table on a line of its own is looked at too."""
    statements, values = ast.parse(code).body, []
    with redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
        warnings.simplefilter("ignore", rc.RiskcutWarning)
        for statement in statements:
            if not isinstance(statement, ast.Expr):
                exec(compile(ast.Module([statement], []), "example", "exec"), names)
                continue
            value = eval(compile(ast.Expression(statement.value), "example", "eval"), names)
            if isinstance(value, Sized) and not len(value):
                raise ExampleError(f"{ast.unparse(statement)} is empty.")
            values += [value] * (value is not None)
    files = _FILE.findall(code)
    _require_written(files)
    asserts = any(isinstance(statement, ast.Assert) for statement in statements)
    if not (printed.getvalue().strip() or values or files or asserts):
        raise ExampleError(f"This has no result to check:\n{code}")
    return printed.getvalue()


class _Terminal(io.StringIO):
    encoding = "utf-8"

    def isatty(self) -> bool:
        return True


class _Remarks(io.StringIO):
    """Joins stderr to a terminal's text without being one, so that no progress bar is drawn."""

    def __init__(self, terminal: _Terminal) -> None:
        super().__init__()
        self._terminal = terminal

    def write(self, text: str) -> int:
        return self._terminal.write(text)


def _run_commands(code: str) -> str:
    """What the commands print on both streams, in a terminal of 100 columns."""
    terminal = _Terminal()
    width = patch.dict(os.environ, COLUMNS="100")
    with redirect_stdout(terminal), redirect_stderr(_Remarks(terminal)), width:
        for words in commands(code):
            status = _run_command(words)
            if status:
                raise ExampleError(f"{shlex.join(words)} failed:\n{terminal.getvalue()}")
    return click.unstyle(terminal.getvalue()).replace(f"{Path.cwd()}{os.sep}", "")


def commands(code: str) -> Iterator[list[str]]:
    for line in code.replace("\\\n", " ").splitlines():
        if words := shlex.split(line.removeprefix(".venv/bin/"), comments=True):
            yield words


def _run_command(words: list[str]) -> object:
    """Run it in this process, which spares each command a second of imports."""
    match words:
        case ["cd", folder]:
            os.chdir(folder)
        case ["python", "-m", module]:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                runpy.run_module(module, run_name="__main__")
        case ["riskcut", *arguments]:
            try:
                main(arguments)
            except SystemExit as stopped:
                if stopped.code:
                    return stopped.code
            pairs = pairwise(arguments)
            _require_written([path for flag, path in pairs if re.match("--(out$|write-)", flag)])
        case _:
            raise ExampleError(f"Cannot run {shlex.join(words)}.")
    return None


def _require_written(paths: list[str]) -> None:
    for path in map(Path, paths):
        files = list(path.iterdir()) if path.is_dir() else [path]
        if not files or not all(file.exists() and file.stat().st_size for file in files):
            raise ExampleError(f"{path} is missing or empty.")


if __name__ == "__main__":
    for path in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        old = path.read_text(encoding="utf-8")
        if (new := with_true_output(old)) != old:
            path.write_text(new, encoding="utf-8", newline="\n")
            click.echo(f"Rewrote {path.name}")
