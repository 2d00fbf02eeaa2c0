"""The manual's examples give what it shows, and its links and reference hold."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

import click
import pytest

import riskcut as rc
from docs.examples import PAGES, ROOT, ExampleError, commands, with_true_output
from docs.make_reference import PAGE, members, reference, summary
from riskcut import demo
from riskcut.cli import riskcut

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def block(language, *lines):
    return "\n".join([f"```{language}", *lines, "```\n"])


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


@every_page
def test_the_examples_give_what_the_page_shows(page):
    assert text_of(page) == with_true_output(text_of(page)), "run python docs/examples.py"


def check_flags(text):
    """Commands that are not run, in blocks or in sentences, must at least be understood."""
    for code in [*blocks("sh", text), *re.findall(r"`(riskcut [a-z][^`\n]*)`", text)]:
        for program, *arguments in commands(code):
            if program == "riskcut":
                command = riskcut.commands[arguments[0]]
                # A sentence may name a flag without its value.
                with suppress(click.BadOptionUsage):
                    command.make_parser(click.Context(command)).parse_args(arguments[1:])


@every_page
def test_the_commands_and_settings_are_well_formed(page):
    check_flags(text_of(page))
    assert all(map(tomllib.loads, blocks("toml", text_of(page))))


def test_the_tutorials_show_the_demos_settings_which_are_never_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "demo_logs", lambda _, made=demo.demo_logs: made(50))
    demo.write_demo(tmp_path / "demo")
    settings = text_of(tmp_path / "demo/settings.toml")
    for page in ("README.zh.md", "docs/tutorial.md"):
        assert blocks("toml", text_of(ROOT / page))[0] == settings
    mine = block("python", "import os", "os.mkdir('demo')", "assert os.path.isdir('demo')")
    again = f"{block('sh', 'python -m riskcut.demo')}\n{block('text')}"
    assert "left as it is" in with_true_output(mine + again)


COUNTING = block("python", "print(1, 2, 3, 4, sep='\\n')")
PROFILING = block("python", "import riskcut as rc", "rc.demo_data(50).write_csv('loans.csv')")
PROFILING += block("sh", "riskcut profile loans.csv --out results")


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (None, "1 2 3 4"),
        ("", "1 2 3 4"),
        ("...", "1 2 3 4"),
        ("1 2 3", "1 2 3 4"),
        ("1 2 3 5", "1 2 3 4"),
        ("2 ...", "1 ..."),
        ("1 ... 3", "1 ... 4"),
    ],
)
def test_wrong_output_is_found_and_rewritten(wrong, right):
    page = COUNTING if wrong is None else f"{COUNTING}\n{block('text', *wrong.split())}"
    assert with_true_output(page) == f"{COUNTING}\n{block('text', *right.split())}" != page


@pytest.mark.parametrize(
    ("page", "fault"),
    [
        (block("python", "print()") + "\n" + block("text"), "no result"),
        (block("python", "card = 1"), "no result"),
        (block("python", "1") + "\n" + block("text", "1"), "prints nothing"),
        (block("python", "import polars", "polars.DataFrame()"), "is empty"),
        (block("python", "out = 'card.json'"), "card.json is missing"),
        (block("python", "open('card.json', 'w').close()"), "card.json is missing or empty"),
        (block("sh", "riskcut profile absent.csv") + "\n" + block("text", "x"), "failed"),
        (block("sh", "make") + "\n" + block("text", "x"), "Cannot run"),
    ],
    ids=lambda given: "" if "`" in given else given,
)
def test_an_example_without_its_result_fails(page, fault):
    with pytest.raises(ExampleError, match=fault):
        with_true_output(page)


def test_a_command_that_writes_nothing_fails(monkeypatch):
    page = f"{PROFILING}\n{block('text', 'x')}"
    assert "Wrote profile.csv" in with_true_output(page)
    monkeypatch.setattr(
        riskcut.commands["profile"], "callback", lambda **_: Path("results").mkdir()
    )
    with pytest.raises(ExampleError, match="results is missing or empty"):
        with_true_output(page)


def test_a_misspelt_flag_fails():
    with pytest.raises(click.NoSuchOption):
        check_flags("Run `riskcut bin --max-bin 4`.")


@every_page
def test_the_links_lead_to_pages_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", text_of(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_reference_is_up_to_date():
    assert text_of(PAGE) == reference(), "run python docs/make_reference.py"


@pytest.mark.parametrize("name", rc.__all__)
def test_every_public_name_has_a_docstring(name):
    public = getattr(rc, name)
    inner = members(public) if isinstance(public, type) else []
    assert [n for n, thing in [(name, public), *inner] if not summary(thing)] == []
