import warnings
from itertools import combinations

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog, nnls
from scipy.special import expit
from statsmodels.stats.outliers_influence import variance_inflation_factor

import riskcut as rc
from tests.notes import sets_aside, warns
from tests.scorecard.internals import bounded_solution


def design(bins, data, names):
    return sm.add_constant(bins.transform(data)[list(names)].to_numpy())


def glm(bins, data, names, weights=None):
    columns, bad = design(bins, data, names), data["bad"].cast(int).to_numpy()
    return sm.GLM(bad, columns, sm.families.Binomial(), var_weights=weights).fit(tol=1e-12)


def assert_matches(card, reference):
    table = card.coefficients
    np.testing.assert_allclose(table["coefficient"], reference.params, rtol=1e-8)
    np.testing.assert_allclose(table["std_error"], reference.bse, rtol=1e-5)
    np.testing.assert_allclose(table["p_value"], reference.pvalues, rtol=1e-3, atol=1e-100)


def reasons(card):
    return dict(card.dropped.iter_rows())


def test_the_fit_matches_statsmodels(card, plain):
    assert len(card.variables) >= 5
    assert_matches(card, glm(card.bins, plain, card.variables))
    columns = design(card.bins, plain, card.variables)
    vif = [variance_inflation_factor(columns, i) for i in range(1, columns.shape[1])]
    np.testing.assert_allclose(card.coefficients["vif"][1:], vif)


@pytest.mark.parametrize("unit", [1, 1e-6, 5000])
@sets_aside("day")
def test_weights_count_as_their_effective_rows(loans, unit):
    data = loans.drop("sample").with_columns(pl.col("w") * unit)
    card, w = rc.fit_scorecard(data, "bad", weight="w"), loans["w"].to_numpy()
    classes = [w[loans["bad"].to_numpy() == outcome] for outcome in (0, 1)]
    factor = sum(1 / c.sum() for c in classes) / sum(c @ c / c.sum() ** 2 for c in classes)
    assert_matches(card, glm(card.bins, data, card.variables, w * factor))


def test_weighting_the_goods_up_takes_no_evidence_from_the_bads(shared):
    data = rc.read(shared / "data/other/accepts.csv")
    names, weights = ["bureau_score", "ltv", "age_oldest_tr"], data["weight"].to_numpy()
    card = rc.fit_scorecard(data, "bad", weight="weight", columns=names, fit="woe")
    columns = design(card.bins, data, card.variables)
    model = sm.GLM(data["bad"].to_numpy(), columns, sm.families.Binomial(), var_weights=weights)
    tests = card.coefficients[1:]
    np.testing.assert_allclose(tests["std_error"], model.fit(cov_type="HC0").bse[1:], rtol=0.1)
    np.testing.assert_allclose(tests["lr_chi_square"], tests["z"] ** 2, rtol=0.3)


def test_the_fit_matches_statsmodels_on_hmeq(shared):
    data = rc.read(shared / "data/credit/hmeq.csv").rename({"BAD": "bad"})
    card = rc.fit_scorecard(data, "bad")
    assert_matches(card, glm(card.bins, data, card.variables))


@given(st.integers(0, 10**6), st.integers(1, 12))
def test_the_bounded_solution_matches_scipy(seed, size):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(size + 2, size)) + rng.normal(), rng.normal(size=size + 2)
    found = bounded_solution(a.T @ a, a.T @ b, np.ones(size, bool))
    np.testing.assert_allclose(found, nnls(a, b)[0], atol=1e-7)


@pytest.mark.parametrize("fit", ["woe", "points"])
def test_a_wrong_sign_is_dropped_and_points_follow_the_woe(suppressed, fit):
    names = ["risk", "echo", "other"]
    assert glm(rc.fit_bins(suppressed, "bad"), suppressed, names).params[2] < 0
    card = rc.fit_scorecard(suppressed, "bad", columns=names, fit=fit)
    assert list(reasons(card)) == ["echo"]
    assert "wrong sign" in reasons(card)["echo"]
    assert "with risk" in reasons(card)["echo"]
    assert_matches(card, glm(card.bins, suppressed, card.variables))
    for table in card.points.filter(pl.col("count") > 0).partition_by("variable"):
        assert table.sort("woe")["points"].is_sorted(descending=True)


def test_the_variables_are_the_likeliest_set_with_right_signs():
    rng = np.random.default_rng(3)
    values = rng.normal(size=(6, 3)) @ rng.normal(size=(3, 2000)) + rng.normal(size=(6, 2000)) / 2
    data = pl.DataFrame(dict(zip("abcdef", values, strict=True)))
    data = data.with_columns(bad=rng.random(2000) < expit(rng.normal(size=6) @ values / 2 - 1))
    card, bins = (
        rc.fit_scorecard(data, "bad", columns=list("abcdef"), fit="woe"),
        rc.fit_bins(data, "bad"),
    )
    subsets = [names for size in range(1, 7) for names in combinations("abcdef", size)]
    fits = {names: glm(bins, data, names) for names in subsets}
    best = max((n for n in fits if (fits[n].params[1:] > 0).all()), key=lambda n: fits[n].llf)
    assert len(best) < 6
    assert tuple(card.variables) == best


def test_a_kept_variable_displaces_the_one_that_turns_its_sign(suppressed):
    card = rc.fit_scorecard(suppressed, "bad", columns=["risk", "other"], keep="echo", fit="woe")
    assert card.variables == ["echo", "other"]
    assert reasons(card) == {"risk": "it gives the wrong sign to echo, which you kept"}
    with pytest.raises(rc.RiskcutError, match=r"'echo' cannot be kept .*beside 'risk'"):
        rc.fit_scorecard(suppressed, "bad", keep=["echo", "risk"], fit="woe")


def test_columns_that_add_nothing_are_dropped_with_reasons(plain):
    data = plain.with_columns(twin="income", flat=1, empty=None, id=pl.int_range(pl.len()))
    card = rc.fit_scorecard(data, "bad", columns=["income", "twin", "flat", "empty"])
    assert card.variables == ["income"]
    assert reasons(card) == {
        "twin": "its WOE follows exactly from income",
        "flat": "the same WOE in every row",
        "empty": "no values",
    }
    assert card.screening is None
    for options in ({"columns": ["flat"]}, {"min_iv": 9}):
        with pytest.raises(rc.RiskcutError, match="No variable is left"):
            rc.fit_scorecard(data, "bad", **options)


def test_stepwise_keeps_just_the_significant(plain):
    names, bins = plain.columns[:-1], rc.fit_bins(plain, "bad")
    options = {"columns": names, "stepwise": True, "significance": 1e-4}
    assert rc.fit_scorecard(plain, "bad", **options).coefficients["p_value"][1:].max() <= 1e-4
    card = rc.fit_scorecard(plain, "bad", fit="woe", **options)
    assert card.coefficients["p_value"][1:].max() <= 1e-4
    assert_matches(card, glm(bins, plain, card.variables))
    weak = [name for name, why in reasons(card).items() if why.startswith("not significant")]
    assert weak
    for name in weak:
        assert glm(bins, plain, [*card.variables, name]).pvalues[-1] > 1e-4


def test_the_cap_follows_backward_elimination_and_spares_the_kept(card, plain):
    card = rc.fit_scorecard(plain, "bad", card.screening)
    names = card.variables
    while len(names) > 3:
        names.pop(glm(card.bins, plain, names).tvalues[1:].argmin())
    capped = rc.fit_scorecard(plain, "bad", card.screening, max_variables=3)
    assert capped.variables == names
    assert set(card.path["variable"][:3]) == set(names)
    assert all("max_variables (3)" in why for why in reasons(capped).values())
    weakest = card.variables[-1]
    one = rc.fit_scorecard(plain, "bad", card.screening, max_variables=1, keep=weakest)
    assert one.variables == [weakest]


@pytest.mark.parametrize("fit", ["woe", "points"])
@pytest.mark.parametrize("share", [1, 0.3])
def test_separation_is_named_and_gives_finite_points(plain, share, fit):
    flagged = np.random.default_rng(0).random(plain.height) < share
    data = plain.with_columns(collections=pl.col("bad") * flagged)
    with pytest.warns(rc.RiskcutWarning, match="separated.* by 'collections'"):
        card = rc.fit_scorecard(data, "bad", keep="collections", fit=fit, find_codes=False)
    assert len(card.notes) == 1
    assert card.coefficients["std_error"][1:].max() < 1
    assert card.score(data).filter(data["collections"] == 1)["probability"].min() > 0.95


def test_separation_leaves_no_trace_once_its_cause_is_dropped(plain):
    data = plain.with_columns(rare=pl.col("bad") * (pl.int_range(pl.len()) < 40))
    options = {"columns": ["bureau_score", "rare"], "overrides": {"rare": {"cuts": [1]}}}
    with pytest.warns(rc.RiskcutWarning, match="separated|given bin"):
        both, one = (rc.fit_scorecard(data, "bad", max_variables=n, **options) for n in (2, 1))
    assert any("separated" in note for note in both.notes)
    assert [note for note in both.notes if "separated" not in note] == one.notes
    assert_matches(one, glm(one.bins, data, ["bureau_score"]))


@pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")
@given(st.integers(0, 10**6), st.integers(40, 400), st.sampled_from([1, 3, 30]))
def test_separation_is_reported_just_when_linear_programming_finds_it(seed, rows, strength):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 5)) * rng.choice([0.1, 1])
    bad = values[:, 0] * strength + rng.logistic(size=rows) > 0
    data = pl.DataFrame(values).with_columns(bad=bad)
    options = {"columns": data.columns[:-1], "method": "quantile", "max_bins": 5}
    card, bins = (
        rc.fit_scorecard(data, "bad", fit="woe", **options),
        rc.fit_bins(data, "bad", **options),
    )
    margins = design(bins, data, bins) * (2 * bad - 1)[:, None]
    limits = [(None, None)] + [(0, 1)] * len(bins)
    widest = -linprog(-margins.sum(axis=0), -margins, np.zeros(rows), bounds=limits).fun
    assert any("separated" in note for note in card.notes) == (widest > 1e-6)


def test_a_leak_named_in_columns_is_flagged(plain):
    data = plain.with_columns(leak=(pl.col("bad") + (pl.int_range(pl.len()) % 200 == 0)) % 2)
    with warns("'leak' is set aside, as likely a leak"):
        assert "leak" not in rc.fit_scorecard(data, "bad").variables
    with pytest.warns(rc.RiskcutWarning, match="'leak' is likely a leak"):
        rc.fit_scorecard(data, "bad", columns=["leak", "income"])


@given(st.integers(0, 10**6), st.integers(6, 60), st.sampled_from(["woe", "points"]), st.booleans())
def test_tiny_wide_tables_give_a_sound_card(seed, rows, fit, stepwise):
    rng = np.random.default_rng(seed)
    data = pl.DataFrame(rng.integers(3, size=(rows, 12))).with_columns(bad=np.arange(rows) % 2)
    overrides = dict.fromkeys(data.columns[:-1], {"cuts": [1, 2]})  # noqa: RUF024
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rc.RiskcutWarning)
        options = {"overrides": overrides, "fit": fit, "stepwise": stepwise, "significance": 0.9}
        card = rc.fit_scorecard(data, "bad", columns=list(overrides), **options)
        assert (card.coefficients["coefficient"][1:] > 0).all()
        assert card.coefficients["std_error"].is_finite().all()
        assert not any("converged" in note for note in card.notes)


@pytest.mark.parametrize(("base", "odds", "pdo"), [(600, 50, 20), (0, 1, 100)])
def test_points_are_scaled_log_odds(card, plain, base, odds, pdo):
    scaling = {"base_score": base, "base_odds": odds, "pdo": pdo, "decimals": 4}
    card = rc.fit_scorecard(plain, "bad", card.screening, fit="woe", **scaling)
    scored = card.score(plain)
    risk = glm(card.bins, plain, card.variables).fittedvalues
    expected = base + pdo * np.log2((1 - risk) / risk / odds)
    np.testing.assert_allclose(scored["score"], expected, atol=5e-4)
    np.testing.assert_allclose(scored["probability"], risk, rtol=1e-4)


def test_a_scale_too_coarse_for_its_decimals_is_refused(plain):
    with pytest.raises(rc.RiskcutError, match="Raise pdo or decimals"):
        rc.fit_scorecard(plain, "bad", pdo=1)


def test_an_oversampled_card_gives_the_populations_odds():
    population = rc.demo_data(30_000).select("bureau_score", "debt_to_income", "job", "bad")
    sample = population.filter((pl.col("bad") == 1) | (pl.int_range(pl.len()) % 8 == 0))
    rate = population["bad"].mean()
    card = rc.fit_scorecard(sample, "bad", population_bad_rate=rate, holdout=0.2)
    assert card.score(population)["probability"].mean() == pytest.approx(rate, rel=0.05)
    summary = card.validation.summary
    assert summary["event_rate"][0] == pytest.approx(rate)
    np.testing.assert_allclose(summary["mean_probability"], summary["event_rate"], rtol=0.1)
    assert card.monitor(population).psi < 0.01 < card.monitor(sample).psi
    again = card.validate(sample, population_bad_rate=rate).summary
    assert again["event_rate"][1] == pytest.approx(rate)
