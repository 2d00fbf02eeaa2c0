import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import expit

import riskcut as rc
from riskcut.selection.picks import contributions_beside
from tests.notes import warns


@pytest.fixture(scope="module")
def data():
    """`a` and `b` share a cluster, and both matter. `echo` only follows `a`."""
    rng, rows = np.random.default_rng(0), 20_000
    common, one, two, three, other, noise = rng.normal(size=(6, rows))
    a, b = common + 0.8 * one, common + 0.8 * two
    bad = rng.random(rows) < expit(-2.5 + 0.5 * a + 0.4 * b + 0.5 * other)
    columns = {"a": a, "b": b, "echo": a + 0.5 * three, "other": other, "noise": noise}
    return pl.DataFrame(columns | {"bad": bad})


def column(screening, name):
    return dict(screening.variables["variable", name].iter_rows())


def test_a_cluster_gives_every_variable_that_adds_and_no_other(data):
    screening = rc.screen(data, "bad")
    assert len({column(screening, "cluster")[name] for name in ("a", "b", "echo")}) == 1
    assert screening.selected == ["a", "b", "other"]
    assert column(screening, "reason")["echo"] == "adds nothing significant beside a"
    assert rc.screen(data, "bad", pick="iv").selected == ["a", "other"]


def test_a_contribution_is_what_a_regression_on_woe_gains(data):
    screening = rc.screen(data, "bad")
    woe, bad = screening.bins.transform(data), data["bad"].cast(float).to_numpy()

    def unexplained(names):
        return sm.OLS(bad, sm.add_constant(woe[sorted(names)].to_numpy())).fit().ssr

    picks = set(screening.selected)
    for name in ("a", "b", "other", "echo"):
        gain = unexplained(picks - {name}) - unexplained(picks | {name})
        expected = gain / unexplained(picks) / bad.var()
        assert column(screening, "contribution")[name] == pytest.approx(expected)


@pytest.mark.parametrize("cluster_on", ["woe", "raw"])
def test_max_correlation_holds_in_picks_and_card(data, cluster_on):
    options = {"max_correlation": 0.5, "cluster_on": cluster_on}
    screening = rc.screen(data, "bad", **options)
    assert screening.selected == ["a", "other"]
    assert column(screening, "reason")["b"].startswith("correlated 0.")
    assert rc.fit_scorecard(data, "bad", **options).variables == ["a", "other"]


def test_a_weak_variable_is_picked_if_it_adds_much():
    rng, rows = np.random.default_rng(1), 30_000
    strong, own = rng.normal(size=(2, rows))
    flag = -0.3 * strong + own > 0
    bad = rng.random(rows) < expit(-3 + 1.2 * strong + 0.65 * flag)
    data = pl.DataFrame({"strong": strong, "flag": flag, "bad": bad})
    screening = rc.screen(data, "bad")
    assert column(screening, "iv")["flag"] < 0.02 < column(screening, "contribution")["flag"]
    assert screening.selected == ["strong", "flag"]
    assert rc.screen(data, "bad", min_iv=0.02).selected == ["strong"]
    assert rc.fit_scorecard(data, "bad", min_iv=0.02).variables == ["strong"]


def test_keep_evicts_only_a_pick_that_it_makes_needless_and_says_so(data):
    assert rc.screen(data, "bad", keep="noise").selected == ["a", "b", "other", "noise"]
    with warns("'a' is no longer picked: .* echo, which you kept"):
        assert set(rc.screen(data, "bad", keep="echo").selected) == {"echo", "b", "other"}


def test_a_dropped_variable_lets_its_stand_in_in(data):
    assert set(rc.screen(data, "bad", drop="a").selected) == {"echo", "b", "other"}


def test_hundreds_of_noise_columns_stay_out(data):
    rng, rows = np.random.default_rng(2), 3_000
    noise = pl.DataFrame(rng.integers(0, 12, size=(rows, 300)))
    wide = data.head(rows).hstack(noise)
    for chosen in (rc.screen(wide, "bad").selected, rc.fit_scorecard(wide, "bad").variables):
        assert {"b", "other"} < set(chosen)
        assert len(set(chosen) & set(noise.columns)) <= 2


def test_a_contribution_goes_by_the_variables_that_it_is_beside(data):
    screened = rc.screen(data, "bad").record
    beside_all = contributions_beside(screened, screened.selected)
    assert beside_all["echo"] == pytest.approx(screened.contributions["echo"])
    assert contributions_beside(screened, ["other"])["echo"] > 10 * beside_all["echo"]
    assert not beside_all.keys() & set(screened.selected)
