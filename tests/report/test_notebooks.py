"""Figures, and results as HTML."""

from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import riskcut as rc
from tests.report.samples import HOSTILE, hostile

pytestmark = pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")


@pytest.fixture(scope="module")
def card():
    data = hostile().with_columns(when=pl.Series(HOSTILE[:3] * 500))
    return rc.fit_scorecard(data, HOSTILE[0] + "?", holdout="part", period="when")


def test_a_variable_plots_its_woe_in_a_figure_that_can_be_changed(card):
    variable = card.screening.bins["level"]
    figure = variable.plot().update_layout(title="mine")
    woe = next(t for t in figure.select_traces(col=2) if t.name == "development")
    assert list(woe.y) == variable.table["woe"].to_list()
    assert figure.layout.title.text == "mine"


def test_a_validation_plots_its_roc_and_each_outcome_whole(card):
    figure = card.validation.plot()
    roc = figure.data[0]
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(card.validation.summary["auc"][0])
    assert [sum(t.y) for t in figure.select_traces(row=3, col=1)] == pytest.approx([1, 1])


def test_a_clustering_plots_each_cluster_as_a_block():
    data = rc.demo_data(2_000).select(
        pl.selectors.ends_with("d") - pl.selectors.ends_with("ad", "id", "ed")
    )
    clustering = rc.varclus(data)
    for solution in (clustering, clustering.at(2)):
        tree, heat = solution.plot().data
        assert heat.z == pytest.approx(data.select(heat.x).corr().to_numpy())
        cluster_of = dict(solution.variables.select("variable", "cluster").rows())
        assert len(pl.Series([cluster_of[name] for name in heat.x]).rle()) == solution.n_clusters
        assert len(tree.x) == 9 * (solution.n_clusters - 1)


def test_no_figure_holds_markup(card):
    screening = card.screening
    plotted = (*screening.bins.values(), screening.clustering, card.validation, card.monitoring)
    for result in (*plotted[:2], *plotted[-4:], card, screening, screening.bins):
        figure = result.plot().update_layout(template="none")
        texts = str(figure.to_dict())
        assert "&lt;" in texts
        assert "<" not in texts
        assert "$" not in texts


class Tags(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = set(), set()
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.add(data)


def test_every_result_shows_its_table_as_text(card):
    screening = card.screening
    results = (card, screening, screening.bins, screening.bins["level"], screening.clustering)
    for result in (*results, card.validation, card.monitoring):
        page = Tags(result._repr_html_())
        assert page.tags == {"p", "b", "table", "thead", "tbody", "tr", "th", "td"}
        assert any("<" in text for text in page.texts)


def test_bins_a_screening_and_a_card_plot_their_own_figures(card):
    screening = card.screening
    picks, others = screening.plot().data
    ivs = dict(screening.variables.drop_nulls("iv").select("variable", "iv").rows())
    assert list(picks.x) == [ivs[name] for name in screening.selected]
    assert sorted([*picks.x, *others.x]) == sorted(ivs.values())
    assert list(screening.bins.plot().data[0].x) == screening.bins.summary["iv"].to_list()
    drawn = [points for line in card.plot().data for points in line.x]
    assert sorted(drawn) == sorted(card.points["points"])


def test_a_review_shows_its_light_and_a_graded_card_its_grades(card):
    graded = card.with_grades({"safe": 0.2, "risky": 1})
    for review in (graded.validation, graded.monitoring):
        assert f"The worst light is {review.light}" in review._repr_html_()
    assert "risky" in Tags(graded.validation._repr_html_()).texts


def test_a_row_of_pandas_is_one_applicant():
    data = rc.demo_data(2_000).to_pandas()
    card = rc.fit_scorecard(data, "bad", columns=["income", "housing", "bureau_score"])
    rows = data[data["income"].isna()].head(3)
    assert [card.score(row)["score"] for _, row in rows.iterrows()] == [*card.score(rows)["score"]]
