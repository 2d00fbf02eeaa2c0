"""Reasons, undo and redo in the page that has no server, and gestures that must edit nothing."""

import random
import tomllib

import polars as pl
import pytest

import riskcut as rc
from tests.report.reader import (
    assert_shows,
    double_click,
    drag,
    figures,
    in_both_browsers,
    type_cut,
)
from tests.report.samples import awkward

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")]

GROUPS = [["007", "7"], ["a, b"], ["c", "d"], ["e", "f", "g", "Missing"]]
OVERRIDES = {
    "coded": {"cuts": [2, 4, 6], "reason": "earlier"},
    "text": {"groups": GROUPS, "missing_bin": 1},
}


@pytest.fixture(scope="module")
def bins():
    return rc.fit_bins(awkward(), "bad", columns=["amount", "coded", "text"], overrides=OVERRIDES)


def overrides(reader):
    return tomllib.loads(reader.download().read_text(encoding="utf-8")).get("overrides", {})


def test_each_state_has_its_own_reason(read, bins):
    reader = read(bins)
    panel = reader.edit("amount")
    reason = panel.get_by_label("Reason")
    drag(panel, 0, 40)
    reason.fill("first")
    first = overrides(reader)["amount"]
    drag(panel, 0, -40, -30)
    assert overrides(reader)["amount"]["reason"] == reason.input_value() == "first"
    reader.press("Undo: move the cut of amount")
    panel.get_by_role("button", name="Reset").click()
    type_cut(panel, 7)
    reason.fill("second")
    second = overrides(reader)["amount"]
    reader.press("Undo: cut amount at")
    reader.press("Undo: reset the bins of amount")
    assert (overrides(reader)["amount"], reason.input_value()) == (first, "first")
    reader.press("Redo")
    reader.press("Redo")
    reason.fill("")
    reader.variable("text")
    reader.page.evaluate("scrollTo(0, 0)")
    reader.press("Undo: change the reason for amount")
    assert overrides(reader)["amount"] == second
    assert 0 <= panel.bounding_box()["y"] < 100
    assert "Undid: change the reason for amount" in reader.page.inner_text("#toolbar")


def test_an_earlier_override_can_be_explained_anew_or_taken_back(read, bins):
    reader = read(bins)
    panel = reader.edit("coded")
    assert panel.get_by_label("Reason").input_value() == "earlier"
    panel.get_by_label("Reason").fill("later")
    first = reader.download()
    assert overrides(reader)["coded"] == {"cuts": [2, 4, 6], "reason": "later"}
    panel.get_by_role("button", name="Automatic bins").click()
    assert list(overrides(reader)) == ["text"]
    assert first.name != reader.download().name
    assert f"--config {reader.download().name} " in reader.page.inner_text("#toolbar code")


@in_both_browsers
def test_slips_edit_nothing_and_the_focus_stays_in_the_editor(read, bins):
    reader = read(bins)
    page, text = reader.page, reader.edit("text")
    for key in ("ArrowDown", "Escape", "c", "Escape"):
        text.get_by_label("Group of 007").press(key)
    panel = reader.edit("coded")
    panel.locator(".strip").get_by_text("Bad rate").click()
    drag(reader.edit("amount"), 0, 3)
    assert page.locator("#toolbar").is_hidden()
    double_click(panel.locator(".remove").first)
    double_click(panel.get_by_text("Merge with next").first)
    assert figures(panel)["Bin"][:2] == ["[-inf, 6)", "[6, inf)"]

    def is_in_editor():
        return panel.locator(".editor :focus").count() == 1

    panel.get_by_text("Merge with next").press("Enter")
    assert is_in_editor()
    panel.get_by_label("Cut near").fill("3")
    panel.get_by_role("button", name="Add").press("Enter")
    assert is_in_editor()
    panel.get_by_role("slider").press("Delete")
    assert is_in_editor()
    type_cut(panel, 5)
    page.keyboard.press("Control+z")
    assert figures(panel)["Bin"][0] == "[-inf, inf)"


def test_the_arrow_keys_move_a_cut_in_one_step(read, bins):
    reader = read(bins)
    panel = reader.edit("amount")
    first = figures(panel)["Bin"]
    for cut in (0, 0, 0, 1):
        panel.get_by_role("slider").nth(cut).press("ArrowRight")
    reader.press("Undo")
    assert figures(panel)["Bin"][2:] == first[2:]
    assert figures(panel)["Bin"][0] != first[0]
    reader.press("Undo")
    assert figures(panel)["Bin"] == first


def test_missing_follows_a_lone_level(read, bins):
    panel = read(bins).edit("text")
    panel.get_by_label('Group of "a, b"').select_option(index=2)
    assert [label.endswith("or Missing") for label in figures(panel)["Bin"]] == [False, True, False]


def test_all_the_levels_that_match_move_at_once(read):
    data = rc.demo_data(6_000).select("bad", zip=pl.format("Z{}", pl.int_range(pl.len()) % 300))
    data[0, "zip"], data[1, "zip"] = "rare", "rarer"
    reader = read(rc.fit_bins(data, "bad"))
    panel = reader.edit("zip")
    assert "no search finds them" in panel.text_content()
    panel.get_by_role("searchbox").fill("z1*")
    panel.get_by_label("Move all that match").select_option(label="A new group")
    moved = rc.fit_bins(data, "bad", config=reader.download())["zip"].groups[-1]
    assert sorted(moved) == sorted(f"Z{n}" for n in range(300) if str(n).startswith("1"))


@in_both_browsers
def test_a_random_run_ends_as_its_history_says(read, bins):
    """A plain list of what the page showed stands for the history."""
    reader, rng = read(bins), random.Random(3)
    panels = {name: reader.edit(name) for name in ("amount", "coded")}

    def shown():
        return {
            name: (figures(panel)["Bin"], panel.get_by_label("Reason").input_value())
            for name, panel in panels.items()
        }

    states, at = [shown()], 0
    for turn in range(12):
        move = rng.choice([-1, -1, 1, 0, 0, 0])
        if move and 0 <= at + move < len(states):
            reader.press("Undo" if move < 0 else "Redo")
            at += move
            assert shown() == states[at]
            continue
        panel = rng.choice(list(panels.values()))
        if rng.random() < 0.4 and panel.get_by_role("slider").count():
            panel.get_by_role("slider").last.press("Delete")
        else:
            type_cut(panel, rng.uniform(1, 8))
        if shown() != states[at]:
            if rng.random() < 0.6:
                panel.get_by_label("Reason").fill(f"turn {turn}")
            states[(at := at + 1) :] = [shown()]
    again = rc.fit_bins(awkward(), "bad", config=reader.download())
    for name, panel in panels.items():
        assert_shows(panel, again, name)
        assert again.options["overrides"][name].get("reason", "") == states[at][name][1]


@pytest.mark.parametrize("options", [{}, {"max_variables": 5, "stepwise": True}])
def test_held_picks_give_a_card_of_the_same_variables(read, shared, options):
    path = shared / "data/credit/hmeq.csv"
    card = rc.fit_scorecard(path, "BAD", **options)
    reader = read(card)
    reader.choose("DEBTINC", "Drop")
    reader.page.get_by_label("Hold every pick").check()
    again = rc.fit_scorecard(path, config=reader.download())
    assert set(again.variables) == set(card.variables) - {"DEBTINC"}
