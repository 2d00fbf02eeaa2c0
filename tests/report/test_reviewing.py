"""What a reviewer needs of the page: figures that can be checked, on any screen and on paper."""

import math
import re
import shutil
import subprocess
from collections import defaultdict

import numpy as np
import polars as pl
import pytest

import riskcut as rc
from tests.report.reader import columns_of
from tests.report.samples import awkward

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")]

HOLDOUTS = [f"out_of_time_{2023 + half // 2}H{half % 2 + 1}" for half in range(5)]
SPARE = [f"a_column_that_is_excluded_{number}" for number in range(90)]


@pytest.fixture(scope="module")
def card():
    """Five holdouts, of which the last has drifted, and a variable of many levels."""
    data, row = awkward(6_000), pl.int_range(pl.len())
    part = pl.Series((["train"] * 5 + HOLDOUTS) * 600)
    noise = np.random.default_rng(0).integers(40, size=6_000)
    data = data.select(
        "bad",
        "huge",
        amount=pl.col("amount") * pl.when(part == HOLDOUTS[-1]).then(30).otherwise(1),
        branch=pl.format("branch {}", (pl.col("code").fill_null(2) * 8 + noise).cast(int)),
        part=part,
        month=row // 2_000,
        **dict.fromkeys(SPARE, 0),
    )
    options = {"exclude": SPARE, "keep": "branch", "overrides": {"branch": {"max_bins": 2}}}
    return rc.fit_scorecard(data, "bad", holdout="part", period="month", **options)


def opened(page, title):
    panel = page.locator("details", has=page.get_by_text(title, exact=True))
    panel.locator("summary").click()
    panel.locator("table").wait_for()
    return pl.DataFrame(columns_of(panel.locator("table")))


def numbers(cells):
    return cells.str.replace_all(",", "").cast(float).to_numpy()


def test_the_figures_can_be_worked_out_from_the_page(read, card):
    page = read(card).page
    scores = opened(page, "Every score").filter(pl.col("Sample") != "development")
    counts = defaultdict(lambda: np.zeros(2))
    for score, *pair in zip(
        *(numbers(scores[c]) for c in ("Cut-off", "Goods", "Bads")), strict=True
    ):
        counts[score] += pair
    goods, bads = np.array([counts[score] for score in sorted(counts)]).T
    gini = 2 * goods @ (bads.cumsum() - bads / 2) / goods.sum() / bads.sum() - 1
    assert f"Gini, 5 holdouts pooled{gini:.3f}" in page.text_content(".headlines")

    bands = opened(page, "Score bands, by period").filter(Period="2")
    now, before = (numbers(bands[c]) / numbers(bands[c]).sum() for c in bands.columns[2:4])
    assert (now - before) @ np.log(now / before) == pytest.approx(card.monitoring.summary["psi"][2])
    assert {"Score drift", "Calibration"} <= set(page.locator("td.topic").all_text_contents())

    cutoffs = card.validation.cutoffs.filter(sample="development")
    page.get_by_label("Approve, %").fill("62")
    found = columns_of(page.locator(".finder table"))["Cut-off"]
    assert found == [str(cutoffs.filter(pl.col("approval_rate") >= 0.62)["cutoff"].max())] * 6
    page.get_by_label("or cut off at").fill("9999")
    assert set(columns_of(page.locator(".finder table"))["Approved"]) == {"0.0%"}


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="there is no pdftotext on PATH")
def test_the_print_is_whole_and_legible(read, card):
    page = read(card).page
    page.locator("#variables").get_by_role("searchbox").fill("no such variable")
    pdf = page.pdf(prefer_css_page_size=True)

    def printed(*command):
        return subprocess.run(command, input=pdf, capture_output=True).stdout.decode()

    sheets = printed("pdftotext", "-layout", "-", "-").split("\f")[:-1]
    for sheet in sheets:
        assert "Scorecard report · 6,000 rows" in sheet
        assert re.search(r"Printed \d{4}-\d\d-\d\d", sheet)
    words = " ".join(" ".join(sheets).split())
    variables = words.partition("Every candidate")[2].partition("Clusters")[0]
    assert all(name in variables for name in card.variables)
    points = " ".join(sheets).partition("Unseen is any value")[2].partition("Coefficients")[0]
    assert len(re.findall(r"Bin +Points +Count", points)) == points.count("Printed") + 1
    held = card.bins.holdout.filter(pl.col("count") > 0)
    for row in held.iter_rows(named=True):
        assert f"{row['count']} {row['events']} {row['event_rate']:.1%} {row['woe']:z.4f}" in words
    for row in card.validation.summary.iter_rows(named=True):
        assert f"{row['ks']:.3f} {row['psi']:.4f}" in words
    assert all(words.count(name) > len(card.variables) for name in HOLDOUTS)
    record = words.rpartition("What was decided by hand")[2]
    levels = [level for group in card.bins["branch"].groups for level in group]
    assert [name for name in (*SPARE, *levels) if not re.search(rf"{name}\b", record)] == []

    xml = printed("pdftohtml", "-xml", "-i", "-zoom", "1", "-stdout", "-", "-")
    assert min(map(int, re.findall(r'<fontspec [^>]*size="(\d+)"', xml))) >= 8
    ends = re.findall(r'<text top="\d+" left="(\d+)" width="(\d+)"', xml)
    assert max(int(left) + int(width) for left, width in ends) <= math.ceil(199 / 25.4 * 72)


def test_a_phone_shows_findings_points_and_charts(read, card):
    reader = read(card)
    page = reader.page
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("nav").get_by_text("Record").click()
    assert page.locator("#record").bounding_box()["y"] < 100
    reader.edit("amount")
    reader.draw_all()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("td.finding").first.bounding_box()["width"] > 300
    right = "cells => Math.max(...cells.map(cell => cell.getBoundingClientRect().right))"
    assert page.locator("td.points").evaluate_all(right) < 390
    scales = "charts => charts.map(chart => chart.clientWidth / chart.viewBox.baseVal.width)"
    assert min(page.locator("svg:visible").evaluate_all(scales)) > 0.95


def test_long_names_are_found_and_told_apart(read):
    rng, stem = np.random.default_rng(0), "bureau_trade_lines_all_lenders"
    drivers = rng.normal(size=(3, 2_000))
    bad = drivers.sum(axis=0) + rng.logistic(size=2_000) > 2
    columns = {
        f"{stem}_{kind}_{days}d_to_the_date_of_application": driver + 0.5 * rng.normal(size=2_000)
        for kind, driver in zip(("count", "sum", "max"), drivers, strict=True)
        for days in (7, 30, 90)
    }
    data = pl.DataFrame({**columns, "leak": 9 * bad + rng.random(2_000), "bad": bad})
    reader = read(rc.screen(data, "bad"))
    page, clusters = reader.page, reader.page.locator("#clusters .cluster:visible")
    reader.draw_all()
    labels = page.get_by_role("img", name="Correlations").locator("text").all_text_contents()
    assert len(set(labels)) == len(columns)
    links = page.locator("#variables tr", has=page.locator("td.cluster a")).first.locator("a")
    name, cluster = (link.bounding_box() for link in links.all())
    assert cluster["y"] - name["y"] < 10 < name["height"] / 3  # beside the first of its lines
    bars = page.locator("#variables .meter i")
    assert "width:100.0%" in bars.nth(1).get_attribute("style")
    page.locator("#clusters").get_by_role("searchbox").fill("SUM_30")
    assert clusters.count() == 1
    page.locator("#variables tr", has_text="max_7d").locator("td.cluster a").first.click()
    assert "max_7d" in page.locator(":target").text_content()
    assert clusters.count() == 3
