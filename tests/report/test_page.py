import re

import numpy as np
import polars as pl
import pytest

import riskcut as rc
from tests.notes import sets_aside
from tests.report.internals import editor
from tests.report.reader import assert_shows, clustered_picks, figures
from tests.report.samples import awkward

# Each label that sticks out of its chart, or lies on another. Slanted ones have no useful box.
_COLLISIONS = """() => [...document.querySelectorAll("svg")].flatMap((chart) => {
  const frame = chart.getBoundingClientRect();
  const labels = [...chart.querySelectorAll("text")].map((t) => [t, t.getBoundingClientRect()]);
  const level = labels.filter(([text]) => !text.getAttribute("transform")?.includes("-45"));
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  return [
    ...labels.filter(([, box]) => box.left < frame.left - 2 || box.right > frame.right + 2
      || box.top < frame.top - 2 || box.bottom > frame.bottom + 2),
    ...level.filter(([text, a]) => level.some(([other, b]) => other !== text && meet(a, b))),
  ].map(([text]) => text.textContent);
})"""


def written(result, tmp_path):
    result.report(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("credit/hmeq.csv", "BAD"),
        ("credit/bankloan_zh.csv", "违约"),
        ("credit/german.csv", "class"),
    ],
)
def test_no_label_is_clipped_or_covered(read, shared, file, target):
    reader = read(rc.fit_scorecard(shared / "data" / file, target, holdout=0.3))
    reader.page.get_by_label("left out too").check()
    reader.draw_all()
    assert reader.page.locator("svg").count() > 20
    assert reader.page.evaluate(_COLLISIONS) == []


@pytest.mark.slow
def test_charts_wait_for_the_reader_and_the_table_sorts_and_searches(read):
    screening = rc.screen(rc.demo_data(3_000), "bad")
    reader = read(screening)
    page, names = reader.page, screening.variables["variable"].to_list()
    assert page.locator("#bins svg").count() == 0
    page.locator("#bins article").first.scroll_into_view_if_needed()
    page.wait_for_selector("#bins svg")
    assert page.locator("#bins svg").count() < len(screening.selected)

    listed = page.locator("#variables tbody tr:visible td.variable")
    assert listed.all_text_contents() == names
    for _ in range(2):
        page.locator("#variables").get_by_role("button", name=re.compile("^IV")).click()
    ivs = page.locator("#variables td.iv").all_text_contents()
    assert ivs == [*sorted(ivs[:-1], key=float), ""]
    page.locator("#variables").get_by_role("searchbox").fill("IDENTIFIER")
    assert listed.all_text_contents() == ["application_id"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")
def test_a_page_with_too_many_cells_offers_fewer_places_for_the_same_bins(read, monkeypatch):
    monkeypatch.setattr(editor, "_BUDGET_BYTES", 8_000)
    data = awkward()
    bins = rc.fit_bins(data, "bad", weight="w", holdout=0.2)
    reader = read(bins)
    panel = reader.edit("amount")
    assert_shows(panel, bins, "amount")
    assert int(panel.get_by_role("slider").first.get_attribute("aria-valuemax")) < 50
    panel.locator(".strip").click(position={"x": 500, "y": 100})
    assert_shows(panel, rc.fit_bins(data, "bad", config=reader.download()), "amount")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")
def test_thousands_of_levels_and_identifiers_are_counted_but_not_named(read, tmp_path):
    data = rc.demo_data(30_000).select(
        "bad",
        "application_id",
        customer=pl.format("customer-{}", "application_id"),
        shop=pl.format("shop-{}", pl.col("application_id") % 3_000),
    )
    bins = rc.fit_bins(data, "bad", columns=["customer", "shop"])
    reader = read(bins)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "customer-" not in page
    assert len(page) < 250_000
    assert figures(reader.variable("customer"))["Bin"] == ["(other levels)"]
    shop = reader.edit("shop")
    assert shop.locator("td select").count() == 100
    shop.get_by_role("searchbox").fill("shop-2999")
    shop.get_by_label("Group of shop-2999").select_option(label="A new group")
    again = rc.fit_bins(data, "bad", config=reader.download())
    assert again["shop"].groups[-1] == ["shop-2999"]
    assert figures(shop)["WOE"] == [f"{woe:z.4f}" for woe in again["shop"].table["woe"]]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")
@pytest.mark.parametrize("options", [{"min_iv": 9}, {"max_clusters": 1}, {"columns": ["flag"]}])
def test_the_smallest_screenings_have_a_page(read, options):
    screening = rc.screen(awkward(), "bad", **options)
    reader = read(screening)
    assert reader.picks() == clustered_picks(screening)
    assert_shows(reader.variable("flag"), screening.bins, "flag")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"columns": ["flag"], "period": "week", "decimals": 4},
        {"holdout": "goods", "weight": "w", "population_bad_rate": 0.02, "fit": "points"},
        {"holdout": "fold", "development": [0, 1, 2], "method": "quantile", "max_bins": 60},
    ],
    ids=["one variable", "a holdout of goods", "many samples and bins"],
)
def test_unusual_cards_are_drawn_cleanly(read, tmp_path, options):
    row = pl.int_range(pl.len())
    data = awkward().with_columns(week=row // 25, fold=row % 9, goods=~pl.col("bad") & (row < 300))
    card = rc.fit_scorecard(data, "bad", **options)
    card.report(tmp_path / "report.xlsx")
    reader = read(card)
    reader.draw_all()
    assert_shows(reader.variable("flag"), card.bins, "flag")
    assert reader.page.evaluate(_COLLISIONS) == []
    assert not re.search(r"\b(nan|NaN|undefined|null)\b", reader.page.inner_text("main"))


def test_the_page_forbids_requests_and_holds_no_identifier(tmp_path):
    page = written(rc.screen(rc.demo_data(2_000), "bad"), tmp_path)
    assert "default-src 'none'" in page
    assert set(re.findall(r"https?://[^\"]+", page)) == {"http://www.w3.org/2000/svg"}
    assert not re.search(r"(?<![\d.])10[01]\d\d[1-9]\b", page)


@sets_aside("collections")
def test_the_findings_name_a_leak_a_drift_and_a_thin_bin(tmp_path):
    data = rc.demo_data(6_000).with_columns(late=pl.int_range(pl.len()) >= 4_000)
    data = data.with_columns(
        collections=pl.col("bad") * 5 + np.random.default_rng(0).random(6_000),
        debt_to_income=pl.col("debt_to_income") + 15 * pl.col("late"),
        bureau_score=data["bureau_score"].clone().scatter(range(5), -9),
    )
    page = written(rc.screen(data, "bad", holdout="late", special=[-9], find_codes=False), tmp_path)
    found = re.findall(
        r'class="tag ([\w-]+)">[^<]*</span></td><td class="variable"><a[^>]*>(\w+)', page
    )
    assert found == [
        ("leak", "collections"),
        ("drift", "debt_to_income"),
        ("iv-collapse", "loan_amount"),
        ("thin-bin", "bureau_score"),
    ]


def test_a_report_needs_a_known_ending_and_spares_its_input(tmp_path):
    awkward().write_excel(path := tmp_path / "loans.xlsx")
    before, bins = path.read_bytes(), rc.fit_bins(path, "bad", columns=["coded"], special=[-1])
    with pytest.raises(rc.RiskcutError, match=r"\.html or \.xlsx"):
        bins.report(tmp_path / "report.pdf")
    with pytest.raises(rc.RiskcutError, match="over the input"):
        bins.report(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == before
