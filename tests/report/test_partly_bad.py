"""The page for a target of fractions, whose bins its script works out, and that for rejects."""

import re

import pytest

import riskcut as rc
from tests.report.reader import columns_of
from tests.scorecard.lending import applicants, losses

pytestmark = pytest.mark.slow


def test_the_script_shows_the_means_of_bins(read):
    card = rc.fit_scorecard(losses(1500), "lgd", columns=["ltv", "security"])
    reader, table = read(card), card.bins["ltv"].table
    shown = columns_of(reader.variable("ltv").locator("table").first)
    assert shown["Mean"][:-1] == [f"{mean:.1%}" for mean in table["mean"]]
    assert shown["Count"][:-1] == [f"{count:,}" for count in table["count"]]
    for name in card.variables:
        reader.edit(name)
    assert re.findall(r"(?i).{20}\b(?:bads?|goods?)\b", reader.page.inner_text("body")) == []


def test_accepts_and_rejects_are_drawn_side_by_side(read):
    accepts, rejects = applicants(2000)
    card = rc.fit_scorecard(accepts, "bad", rejects=rejects, reject_risk=2)
    section = read(card).page.locator("#rejects")
    shown = columns_of(section.locator("table").first)
    assert shown["Bad rate"] == [f"{rate:.1%}" for rate in card.applicants["event_rate"]]
    section.locator(".plot").last.scroll_into_view_if_needed()
    section.locator(".plot svg").last.wait_for()
