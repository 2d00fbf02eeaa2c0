"""The page as a workbench, in a real browser, against its settings file and a rerun of that."""

import random
import tomllib

import pytest
from playwright.sync_api import expect

import riskcut as rc
from tests.report.reader import (
    Reader,
    assert_shows,
    columns_of,
    drag,
    figures,
    in_both_browsers,
    type_cut,
)
from tests.report.samples import awkward

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")]

DATA = awkward().drop("w", "tiny", "code")


@pytest.fixture
def config(tmp_path):
    return tmp_path / "settings.toml"


@pytest.fixture
def bench(config, tmp_path):
    options = {"config": config, "out": tmp_path / "card", "browser": False, "wait": False}
    with rc.edit(DATA, "bad", holdout=0.3, **options) as running:
        yield running


@pytest.fixture
def tab(context, bench, tmp_path):
    """Open the workbench in a new tab. The test fails if a script does."""
    pages, errors = [], []

    def open_tab():
        pages.append(page := context.new_page())
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(bench.url)
        return Reader(page, tmp_path)

    yield open_tab
    for page in pages:
        page.close()
    assert errors == []


def settle(reader):
    reader.page.locator("#toolbar[aria-busy=false]").wait_for()


def settings(config):
    return tomllib.loads(config.read_text(encoding="utf-8"))


def assert_page_shows(reader, card):
    shown = columns_of(reader.page.locator("#scorecard table.grouped").first)
    assert shown["Points"] == list(map(str, card.points["points"]))
    assert shown["Bin"] == card.points["bin"].to_list()
    assert f"Gini, holdout {card.validation.gini:.4f}" in reader.page.inner_text("#toolbar")


def test_an_edit_shows_its_card_beside_the_last(tab, bench, config, tmp_path):
    reader, first = tab(), bench.card
    page, panel = reader.page, reader.edit("amount")
    panel.scroll_into_view_if_needed()
    type_cut(panel, 0.123456)
    reason = panel.get_by_label("Reason")
    reason.press_sequentially("typed while it fits")
    place = panel.bounding_box()["y"]
    settle(reader)
    expect(reason).to_be_focused()
    assert panel.bounding_box()["y"] == pytest.approx(place, abs=1)
    override = settings(config)["overrides"]["amount"]
    assert (override["cuts"][0], override["reason"]) == (0.123456, "typed while it fits")
    card = rc.fit_scorecard(DATA, config=config)
    assert_page_shows(reader, card)
    assert_shows(panel, card.bins, "amount")
    assert f"was {first.validation.gini:.4f}" in page.inner_text("#toolbar")
    before = first.points.filter(variable="amount")["points"]
    assert figures(panel)["Before"][-3:] == list(map(str, before[-3:]))
    assert "typed while it fits" in page.text_content("#record")

    panel.get_by_label("Special codes").fill("[")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not a value")
    page.get_by_label("Most variables").press("3")
    page.keyboard.press("Enter")
    settle(reader)
    assert "Out: " in page.inner_text("#toolbar")
    page.locator("#workbench").get_by_role("button", name="Keep").first.click()
    settle(reader)
    assert f"In: {next(iter(settings(config)['keep']))}" in page.inner_text("#toolbar")
    reader.press("Write the card")
    settle(reader)
    assert_page_shows(reader, rc.load(tmp_path / "card/scorecard.json"))


def test_points_set_by_hand_last_as_long_as_their_bins(tab, config):
    reader = tab()
    amount, text = reader.edit("amount"), reader.edit("text")
    for panel, row, setting in ((amount, 0, "150"), (amount, -1, "worst"), (text, 1, "neutral")):
        panel.get_by_label("Set the points of").nth(row).fill(setting)
        reader.page.keyboard.press("Enter")
        settle(reader)
    card = rc.fit_scorecard(DATA, config=config)
    assert_page_shows(reader, card)
    assert card.hand_set.height == 3
    assert card.points.filter(variable="amount")["points"][0] == 150
    amount.get_by_role("slider").first.press("Delete")
    settle(reader)
    assert settings(config)["overrides"]["amount"]["points"] == {"Unseen": "worst"}
    assert "clear the points" in reader.page.inner_text("#toolbar")


def test_exact_bins_make_way_for_special_codes(tab, config):
    reader = tab()
    text, coded = reader.edit("text"), reader.edit("coded")

    def enter(box, typed):
        box.fill(typed)
        box.press("Enter")
        settle(reader)
        assert reader.page.get_by_role("alert").count() == 0

    text.get_by_label("Group of c", exact=True).select_option(label="A new group")
    text.get_by_label("Missing goes to").select_option(label="c")
    enter(text.get_by_label("Special codes"), "c, d")
    assert figures(text)["Bin"][-4:] == ["Special: c", "Special: d", "Missing", "Unseen"]

    enter(coded.get_by_label("Special codes"), "-1, 0, 8")
    coded.get_by_label("Missing goes to").select_option(label="Special: -1")
    enter(coded.get_by_label("Set the points of Special: 0"), "neutral")
    enter(coded.get_by_label("Set the points of Special: 8"), "worst")
    enter(coded.get_by_label("Special codes"), "8, -1 0")
    assert figures(coded)["Bin"][-3:] == ["Special: 8", "Missing", "Unseen"]
    assert settings(config)["overrides"]["coded"]["points"] == {"Special: 8": "worst"}
    assert "give Missing its own bin, and clear the points" in reader.page.inner_text("#toolbar")
    assert "No row has the special code '-1 0'" in coded.inner_text()


def test_a_reload_a_second_tab_and_a_stop_lose_nothing(tab, bench, config):
    one, other = tab(), tab()
    one.choose("flag", "Drop")
    settle(one)
    expect(other.page.locator("#toolbar")).to_contain_text("Out: flag")
    one.page.reload()
    one.press("Undo: drop flag")
    settle(one)
    assert "drop" not in settings(config)
    bench.close()
    one.page.keyboard.press("Control+y")
    expect(one.page.get_by_role("button", name="Redo")).to_be_disabled()
    expect(one.page.get_by_role("alert")).not_to_contain_text("download them")
    one.choose("coded", "Drop")
    expect(one.page.get_by_role("alert")).to_contain_text("download them")
    assert settings(one.download())["drop"] == {"coded": ""}


def edit_at_random(reader, panels, rng):
    name, panel = rng.choice(list(panels.items()))
    if name == "text":
        rng.choice(panel.locator("td select").all()).select_option(label="A new group")
    elif (choice := rng.randrange(5)) == 0:
        panel.get_by_label("Trend").select_option(rng.choice(["ascending", "peak", "none"]))
    elif choice == 1:
        panel.get_by_label(rng.choice(["Keep", "Drop"]), exact=True).check()
    elif choice == 2 and panel.get_by_role("slider").count():
        drag(panel, 0, rng.choice([-60, 60]))
    else:
        type_cut(panel, round(rng.uniform(0.5, 6), 3))
    return panel


@in_both_browsers
def test_a_random_run_ends_with_page_file_and_rerun_agreeing(tab, config):
    """A plain list of the file's texts stands for the history."""
    reader, rng = tab(), random.Random(1)
    panels = {name: reader.edit(name) for name in ("amount", "coded", "text")}
    texts, at = [config.read_text()], 0
    for turn in range(10):
        move = rng.choice([-1, 1, 0, 0])
        if move and 0 <= at + move < len(texts):
            reader.press("Undo" if move < 0 else "Redo")
            settle(reader)
            at += move
            assert config.read_text() == texts[at]
            continue
        panel = edit_at_random(reader, panels, rng)
        settle(reader)
        if config.read_text() != texts[at]:
            if turn % 6 == 0:
                panel.get_by_placeholder("Why").locator("visible=true").last.fill(f"turn {turn}")
                settle(reader)
            texts[(at := at + 1) :] = [config.read_text()]
    card = rc.fit_scorecard(DATA, config=config)
    assert_page_shows(reader, card)
    reader.draw_all()
    for name, panel in panels.items():
        assert_shows(panel, card.bins if name in card.variables else card.screening.bins, name)
        given = settings(config).get("overrides", {}).get(name, {})
        assert panel.get_by_label("Reason").input_value() == given.get("reason", "")
