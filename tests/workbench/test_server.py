"""The workbench's server: its cards, its settings file, and whom it answers."""

import math
import re
import subprocess
import sys
import tomllib
from queue import Queue
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import polars as pl
import pytest

import riskcut as rc
from riskcut.cli import main
from tests.report.samples import HOSTILE, awkward
from tests.workbench.client import Client
from tests.workbench.internals import bins

pytestmark = pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")

FEW = {"columns": ["coded", "flag", "text"]}
EDITS = [
    ("overrides", "amount", "cuts", "[0.3333, 1.5]"),
    ("overrides", "coded", "special", "[-1, 8]"),
    ("overrides", "tiny", "trend", '"valley"'),
    ("overrides", "text", "groups", '[["007", "7", "a, b"], ["c", "d"]]'),
    ("keep", "id", '"binned only when kept"'),
    ("overrides", "code", "points", '{Missing = "worst"}'),
    ("drop", "flag", '""'),
    ("keep", "id", None),
    ("overrides", "amount", "cuts", None),
    ("max_variables", "3"),
]


def assert_same_card(card, other):
    assert card.points.equals(other.points)
    assert card.validation.summary.equals(other.validation.summary)
    assert card.bins.stability.equals(other.bins.stability)
    assert card.notes == other.notes
    if card.screening:
        decided = ("variable", "iv", "cluster", "selected", "reason")
        assert card.screening.variables[decided].equals(other.screening.variables[decided])


@pytest.mark.parametrize(
    "options",
    [{"holdout": 0.3, "period": "month"}, {"weight": "w", "fit": "woe", "pick": "iv"}],
    ids=["samples", "weights"],
)
def test_each_edit_bins_one_column_and_gives_the_card_of_a_rerun(
    start, config, tmp_path, monkeypatch, options
):
    row = pl.int_range(pl.len())
    data = awkward().with_columns(month=row % 3, id=row + 100_000 + 10_000 * pl.col("bad"))
    data.write_parquet(path := tmp_path / "loans.parquet")
    bench = start(path, "bad", **options)
    path = path.rename(tmp_path / "moved.parquet")  # so that it cannot be read again
    client, binned, original = Client(bench.url), [], bins.bin_variables

    def spy(tables, options):
        binned.extend(variables := original(tables, options))
        return variables

    monkeypatch.setattr(bins, "bin_variables", spy)
    for edit in EDITS:
        binned.clear()
        assert client.edit(edit) is None
        assert binned in ([], [edit[1]])
        assert_same_card(bench.card, rc.fit_scorecard(path, config=config))


def test_an_edit_that_changes_how_text_is_read_gives_the_card_of_a_rerun(start, config):
    data = awkward().select("bad", "flag", rate=pl.format("{}%", pl.col("coded").abs()))
    bench = start(data, "bad")
    client = Client(bench.url)
    for value in ('[["1%", "2%", "3%"]]', None):
        assert client.edit(("overrides", "rate", "groups", value)) is None
        assert bool(bench.card.bins["rate"].groups) == bool(value)
        assert_same_card(bench.card, rc.fit_scorecard(data, config=config))


@pytest.mark.parametrize("on_disk", [True, False])
def test_variables_from_logs_can_be_edited(start, config, tmp_path, on_disk):
    data, logs = rc.demo_logs(1_500)
    calls = logs["calls"] | {"windows": ["30d"], "statistics": ["count"]}
    if on_disk:
        calls["data"].write_parquet(path := tmp_path / "calls.parquet")
        calls["data"] = path
    bench = start(data, "bad", as_of="applied_at", logs={"calls": calls}, keep="calls_count_30d")
    assert Client(bench.url).edit(("overrides", "calls_count_30d", "cuts", "[20]")) is None
    assert bench.card.bins["calls_count_30d"].cuts == [20]
    given = {} if on_disk else {"logs": {"calls": calls["data"]}}
    assert_same_card(bench.card, rc.fit_scorecard(data, config=config, **given))


COMMENTED = """\ufeff# The retail card
target = "bad"  # 90 days late
keep = ["coded"]  # policy
labels = {flag = "has a # in it"}

# Agreed in March
[overrides.coded]
cuts = [
  2,  # the legal limit
  5,
]
reason = "policy"  # see the minutes

# Not yet agreed
[overrides."text"]
max_bins = 3
""".replace("\n", "\r\n")


def test_the_file_keeps_its_comments_and_undo_restores_it(start, config):
    config.write_bytes(COMMENTED.encode())
    client = Client(start(awkward(), **FEW).url)
    texts = [config.read_bytes()]
    steps = [
        [("overrides", "coded", "cuts", "[3]"), ("overrides", "coded", "missing_bin", "0")],
        [("keep", "flag", '"why"'), ("overrides", "coded", "missing_bin", None)],
        [("overrides", "flag", "reason", '"a \\"#\\" 负债率"'), ("max_variables", "2")],
        [("overrides", "coded", "cuts", None), ("overrides", "coded", "reason", None)],
        [("keep", "coded", None), ("keep", "flag", None), ("drop", "text", '""')],
    ]
    for changes in steps:
        assert client.edit(*changes) is None
        texts.append(config.read_bytes())
        for comment in re.findall(r"# [\w ]+\r", COMMENTED):
            assert texts[-1].decode().count(comment) == 1
        assert '\r\n\r\n# Not yet agreed\r\n[overrides."text"]' in texts[-1].decode()
        assert not re.search(r"^[^#\r].*\n\[", texts[-1].decode(), re.MULTILINE)
    assert b"\r\n\r\n# Agreed in March\r\n[overrides.coded]" in texts[3]
    assert tomllib.loads(config.read_text(encoding="utf-8-sig")) == {
        **FEW,
        "target": "bad",
        "max_variables": 2,
        "labels": {"flag": "has a # in it"},
        "drop": {"text": ""},
        "overrides": {"text": {"max_bins": 3}, "flag": {"reason": 'a "#" 负债率'}},
    }
    assert b"\n" not in texts[-1].replace(b"\r\n", b"")
    for text in reversed(texts[:-1]):
        client.do("undo")
        assert config.read_bytes() == text
    client.do("redo")
    assert config.read_bytes() == texts[1]


@pytest.mark.parametrize(
    "layout",
    [
        "overrides = {coded = {cuts = [2]}, text = {max_bins = 2}}\ndrop = 'flag'",
        "overrides.coded.cuts = [2]\ndrop.flag = ''\noverrides.text.max_bins = 2",
        "[overrides.coded]\ncuts = [2]\n[drop]\nflag = ''\n[overrides.text]\nmax_bins = 2",
    ],
    ids=["inline", "dotted", "out of order"],
)
def test_any_layout_of_the_file_can_be_edited(start, config, layout):
    config.write_text(layout)
    data = awkward().rename({"huge": (name := HOSTILE[4])})
    bench = start(data, "bad", columns=[*FEW["columns"], name], overrides={name: {"max_bins": 3}})
    changes = ("overrides", "coded", "cuts", None), ("overrides", "text", "reason", '"why"')
    assert Client(bench.url).edit(*changes, ("drop", "coded", '"weak"')) is None
    assert bench.card.options["drop"] == {"flag": "", "coded": "weak"}
    wanted = {"text": {"max_bins": 2, "reason": "why"}, name: {"max_bins": 3}}
    assert bench.card.options["overrides"] == wanted


def test_a_refused_edit_leaves_the_card_and_the_file(start, config):
    bench = start(awkward(), "bad", **FEW)
    client, card, text = Client(bench.url), bench.card, config.read_text()
    assert "Cuts must ascend" in client.edit(("overrides", "coded", "cuts", "[5, 2]"))
    assert "not a value" in client.edit(("overrides", "coded", "special", "[-1"))
    assert "No variable is left" in client.edit(*(("drop", n, '""') for n in FEW["columns"]))
    assert (bench.card, config.read_text()) == (card, text)

    stale = Client(bench.url)
    assert client.edit(("drop", "flag", '""')) is None
    assert "another tab" in stale.edit(("overrides", "coded", "cuts", "[3]"))
    assert "another tab" in stale.do("undo", revision=0)
    assert "flag" in bench.card.options["drop"]
    assert list(client.report(0)["report"]["data"]["cells"]) != []


def test_a_gesture_is_compared_with_the_card_before_it(start):
    client = Client(start(awkward(), "bad", **FEW).url)
    first = client.report(1)["report"]["data"]["live"]["figures"][0]["now"]
    for cuts in ("[2]", "[3]"):
        changes = [(["overrides", "coded", "cuts"], cuts)]
        assert client.do("edit", label="move", gesture="keys", changes=changes) is None
    gini = client.report(0)["report"]["data"]["live"]["figures"][0]
    assert gini["before"] == first != gini["now"]


def test_a_change_by_hand_is_taken_in_and_never_written_over(start, config):
    bench = start(awkward(), "bad", **FEW)
    client, text = Client(bench.url), config.read_text()
    config.write_text(spoilt := text + "pdo = \n")
    assert "changed by hand" in client.report(0)["status"]["problem"]
    assert "until the file is mended" in client.edit(("drop", "flag", '""'))
    assert config.read_text() == spoilt
    config.write_text(text + "pdo = 40\n")
    assert client.report(0)["status"]["undo"] == "edit the settings file by hand"
    assert bench.card.options["pdo"] == 40


def test_the_same_call_again_erases_no_reason_and_undo_goes_on(start, config, capsys):
    given = {"keep": "flag", "overrides": {"coded": {"cuts": [3]}}, "max_variables": 3, **FEW}
    with start(awkward(), "bad", **given) as bench:
        client, texts = Client(bench.url), [config.read_text()]
        reasons = ("keep", "flag", '"policy"'), ("overrides", "coded", "reason", '"round"')
        for changes in (reasons, [("max_variables", "2")]):
            assert client.edit(*changes) is None
            texts.append(config.read_text())
    with start(awkward(), "bad", **given) as bench:
        assert config.read_text() == texts[1]
        assert "replaced max_variables in" in capsys.readouterr().out
        assert Client(bench.url).do("undo") is None
        assert config.read_text() == texts[2]
    config.write_text(by_hand := f"# since then\n{texts[2]}")
    client = Client(start(awkward()).url)
    for move, text in zip(
        ["undo"] * 3 + ["redo"] * 3, [*texts[::-1], *texts[1:], by_hand], strict=True
    ):
        assert client.do(move) is None
        assert config.read_text() == text


def test_a_history_that_cannot_be_read_or_written_stops_no_edit(start, config, tmp_path):
    config.write_text('target = "bad"\nkeep = ["coded"]')
    (path := tmp_path / "card/settings-undo.json").parent.mkdir()
    path.write_text('{"past": [')
    client = Client(start(awkward(), keep="flag", **FEW).url)
    path.unlink()
    path.mkdir()
    assert client.edit(("drop", "text", '""')) is None
    assert "Undo will last only until" in client.report(1)["status"]["news"]
    assert list(tomllib.loads(config.read_text())["keep"]) == ["coded", "flag"]


def test_only_its_own_page_is_answered(start, config, tmp_path):
    client, text = Client(start(awkward(), "bad", **FEW).url), config.read_text()
    edit = {"label": "", "revision": 0, "changes": [[["drop", "flag"], '""']]}
    strangers = [
        {"Authorization": None},
        {"Authorization": "Bearer wröng"},
        {"Host": f"example.com:{client.port}"},
        {"Host": "localhost.example.com"},
        {"Origin": "http://example.com"},
        {"Origin": f"http://127.0.0.1:{client.port + 1}"},
        {"Origin": "null"},
    ]
    requests = {"/": None, "/report?shown=0": None, "/edit": edit, "/undo": {}, "/write": {}}
    for headers in strangers:
        assert {client.request(*it, **headers)[0] for it in requests.items()} == {403}
    assert client.request("/edit", edit | {"changes": [[["target"], '"flag"']]})[0] == 400
    assert (list(tmp_path.iterdir()), config.read_text()) == ([config], text)
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.request("/", **tunnel)[0] == 200


def test_a_start_that_fails_writes_nothing(start, tmp_path):
    awkward().write_csv(path := tmp_path / "loans.csv")
    for options, cause in (({"weight": "x"}, "no column"), ({"dialect": "x"}, "dialect")):
        with pytest.raises(rc.RiskcutError, match=cause):
            start(path, "bad", **options)
    assert list(tmp_path.iterdir()) == [path]
    port = Client(start(path, "bad", **FEW).url).port
    with pytest.raises(rc.RiskcutError, match="Cannot listen on port"):
        start(path, "bad", port=port)


@pytest.mark.slow
def test_a_killed_command_has_written_the_card_that_its_settings_give(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    awkward().drop("huge").write_csv("loans.csv")
    flags = ["--target", "bad", "--holdout", "0.3", "--special", "coded=-1", "--no-browser"]
    command = [sys.executable, "-m", "riskcut", "edit", "loans.csv", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = Client(server.stdout.readline().split()[-1])
            assert client.edit(EDITS[0]) is None
            assert client.edit(("overrides", "amount", "reason", '"round"')) is None
            assert client.do("write") is None
        finally:
            server.kill()
    with pytest.raises(SystemExit, match="0"):
        main(["scorecard", "loans.csv", "--config", "settings.toml", "--out", "rerun"])
    written, again = rc.load("edited/scorecard.json"), rc.load("rerun/scorecard.json")
    assert_same_card(written, again)
    assert written.options["overrides"]["amount"] == {"cuts": [0.3333, 1.5], "reason": "round"}
    assert (tmp_path / "edited/scorecard.sql").read_text("utf-8") == again.to_sql("postgres")
    names = {path.name for path in (tmp_path / "edited").iterdir()}
    assert names > {"report.html", "report.xlsx", "scorecard.sas", "scorecard.pmml"}


def test_the_browser_gets_a_token_that_works_once_and_soon(start, monkeypatch):
    opened = Queue()
    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr("webbrowser.open", opened.put)
    bench = start(awkward(), "bad", browser=True, fit="woe", **FEW)
    address = opened.get(timeout=10)
    assert Client(bench.url).token not in address
    assert Client(address).request("/", Origin="http://example.test")[0] == 403
    with monkeypatch.context() as later:
        later.setattr("riskcut.workbench.server.time", SimpleNamespace(monotonic=lambda: math.inf))
        assert Client(address).request("/")[0] == 403
    with build_opener(ProxyHandler({})).open(address) as page:
        assert (page.status, page.url) == (200, bench.url)
    assert Client(address).request("/")[0] == 403
