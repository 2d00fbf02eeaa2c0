import warnings

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from polars.testing import assert_frame_equal
from scipy.optimize import lsq_linear
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import riskcut as rc
from riskcut.scorecard.curves import Posterior, Shape
from riskcut.scorecard.regression import Regression
from riskcut.summaries.likelihood import Likelihood


def generated(seed, rows, level=-2.0):
    """Rows with a line, a valley, levels, a count and missing values, and their true log-odds."""
    rng = np.random.default_rng(seed)
    line, valley, other = rng.normal(size=(3, rows))
    other = 0.6 * line + 0.8 * other
    group, count = rng.integers(6, size=rows), rng.poisson(0.7, rows)
    gaps = rng.random(rows) < 0.1
    truth = level + 0.6 * line + 0.35 * valley**2 + 0.15 * group + 0.3 * count
    truth += np.where(gaps, 0.5, 0.4 * other)
    columns = {
        "line": np.exp(9 + line),
        "valley": valley,
        "group": np.array(list("dbfaec"))[group],
        "count": count,
        "other": np.where(gaps, np.nan, other),
        "bad": rng.random(rows) < expit(truth),
    }
    return pl.DataFrame(columns, nan_to_null=True), truth


@pytest.fixture(scope="module")
def data():
    return generated(0, 8_000)[0]


@pytest.fixture(scope="module")
def whole(data):
    return rc.fit_scorecard(data, "bad")


def ordinary(card):
    table = card.points.filter(~pl.col("bin").is_in(["Missing", "Unseen"]))
    return table.partition_by("variable", as_dict=True).items()


@pytest.mark.filterwarnings("ignore:.*far out")
def test_it_is_nearer_the_truth_than_a_regression_on_woe():
    new, truth = generated(99, 20_000)
    errors = {"points": [], "woe": []}
    for seed in range(3):
        for fit, found in errors.items():
            card = rc.fit_scorecard(generated(seed, 3_000)[0], "bad", fit=fit)
            found.append(np.mean((logit(card.score(new)["probability"].to_numpy()) - truth) ** 2))
    assert np.mean(errors["points"]) < 0.8 * np.mean(errors["woe"])


@pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")
@pytest.mark.parametrize("seed", range(8))
def test_points_and_bad_rates_follow_one_trend_in_bins_that_differ(seed):
    rng = np.random.default_rng(seed)
    data = generated(seed, int(rng.choice([400, 2_000, 10_000])))[0]
    most, least = int(rng.integers(2, 9)), float(rng.choice([0.02, 0.1]))
    card = rc.fit_scorecard(data, "bad", max_bins=most, min_bin_share=least)
    assert "irregular" not in card.coefficients["trend"]
    for _, table in ordinary(card):
        steps = np.diff(table["points"])
        assert table.height <= most
        assert table["share"].min() >= least - 1e-9
        assert (np.sign(steps) == -np.sign(np.diff(table["event_rate"]))).all()
        assert (np.abs(steps) >= 2).all()
    predicted = card.score(data)["probability"].mean()
    assert predicted == pytest.approx(data["bad"].mean(), rel=0.06)


def test_trends_are_named_and_cuts_are_round(whole):
    trends = dict(whole.coefficients["variable", "trend"][1:].iter_rows())
    rising = dict.fromkeys(["line", "count", "other"], "ascending")
    assert trends == rising | {"valley": "valley", "group": "by level"}
    assert dict(whole.bins.summary["variable", "trend"].iter_rows()) == trends
    assert all(cut == float(f"{cut:.2g}") for cut in whole.bins["line"].cuts)


def test_a_sharp_step_is_found_where_it_is():
    rng = np.random.default_rng(0)
    x = rng.integers(10_000, size=30_000)
    data = pl.DataFrame({"x": x, "bad": rng.random(len(x)) < np.where(x >= 6_230, 0.4, 0.05)})
    cuts = rc.fit_scorecard(data, "bad").bins["x"].cuts
    assert min(abs(cut - 6_230) for cut in cuts) <= 20


def test_given_cuts_groups_and_bins_are_obeyed(data):
    overrides = {
        "line": {"cuts": [3_333.3, 3_400, 12_345]},
        "group": {"groups": [["a", "b", "c"], ["d", "e", "f"]]},
        "valley": {"trend": "ascending"},
    }
    with warnings.catch_warnings(action="ignore", category=rc.RiskcutWarning):
        card = rc.fit_scorecard(data, "bad", overrides=overrides, keep=list(overrides))
    assert list(card.bins["line"].cuts) == overrides["line"]["cuts"]
    assert card.bins["group"].table["bin"].to_list() == ["a, b, c", "d, e, f"]
    assert card.coefficients.filter(variable="valley")["trend"].item() == "ascending"
    bins = rc.fit_bins(data, "bad")
    for given in ({"bins": bins}, {"refine": False}):
        card = rc.fit_scorecard(data, "bad", **given)
        assert all(card.bins[name].table.equals(bins[name].table) for name in card.variables)


def test_a_kept_variable_that_adds_nothing_still_has_points(data):
    noisy = data.with_columns(noise=np.random.default_rng(5).normal(size=data.height))
    card = rc.fit_scorecard(noisy, "bad", keep="noise")
    assert 0 < card.coefficients.filter(variable="noise")["points_range"].item() < 10


def test_the_number_of_variables_suits_the_bads():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(350, 12))
    risk = values.sum(axis=1) + rng.logistic(size=350)
    data = pl.DataFrame(values).with_columns(bad=risk > np.sort(risk)[-31])
    card = rc.fit_scorecard(data, "bad")
    assert len(card.variables) == 3
    assert any("so few bads" in why for why in card.dropped["reason"])
    assert len(rc.fit_scorecard(data, "bad", max_variables=6).variables) == 6


def test_a_table_with_very_many_useful_variables_still_gives_a_short_card():
    rng = np.random.default_rng(0)
    values = rng.integers(2, size=(20_000, 100))
    data = pl.DataFrame(values).with_columns(bad=values.sum(axis=1) + rng.normal(size=20_000) > 50)
    card = rc.fit_scorecard(data, "bad")
    assert (len(card.screening.selected), len(card.variables)) == (100, 30)
    assert card.dropped.height == 70
    assert len(rc.fit_scorecard(data, "bad", max_variables=80).variables) == 80


def test_of_very_many_named_columns_the_best_are_weighed(data):
    noise = pl.DataFrame(np.random.default_rng(0).normal(size=(3_000, 150)))
    wide = noise.hstack(data.head(3_000))
    card = rc.fit_scorecard(wide, "bad", columns=wide.columns)
    assert {"line", "valley", "other"} <= set(card.variables)
    assert len(card.variables) + card.dropped.height == 155
    assert card.dropped["reason"].str.contains("not among the 64 best").sum() == 91


def test_order_of_rows_and_size_of_weights_change_nothing(data, whole):
    shuffled = data.sample(fraction=1, shuffle=True, seed=1).with_columns(w=7.5)
    again = rc.fit_scorecard(shuffled, "bad", weight="w")
    assert_frame_equal(again.points["bin", "points"], whole.points["bin", "points"])
    assert_frame_equal(again.path, whole.path)


@pytest.mark.parametrize("fit", ["points", "woe"])
def test_the_path_and_the_tests_agree_with_exact_refits(data, fit):
    marked = data.with_columns(late=pl.int_range(pl.len()) >= 6_000)
    card = rc.fit_scorecard(marked, "bad", holdout="late", fit=fit, decimals=3)
    points, bad = card.score(data, points=True), data["bad"].cast(int).to_numpy()

    def refit(names):
        columns = sm.add_constant(points[[f"points_{name}" for name in names]].to_numpy())
        fitted = sm.Logit(bad[:6_000], columns[:6_000]).fit(disp=False)
        return fitted.llf, fitted.predict(columns)

    order = card.path["variable"].to_list()
    for size, _, gini, holdout_gini in card.path.iter_rows():
        risk = refit(order[:size])[1]
        for found, rows in ((gini, slice(6_000)), (holdout_gini, slice(6_000, None))):
            assert found == pytest.approx(2 * roc_auc_score(bad[rows], risk[rows]) - 1, abs=0.004)
    for name, ratio in card.coefficients["variable", "lr_chi_square"][1:].iter_rows():
        exact = 2 * (refit(order)[0] - refit([other for other in order if other != name])[0])
        assert ratio == pytest.approx(exact, rel=0.03, abs=0.5)


def test_shares_split_the_gap_between_the_mean_scores(data, whole):
    means = whole.score(data, points=True).group_by(data["bad"]).mean().sort("bad")
    gaps = {name: np.diff(means[name])[0] for name in means.columns[1:]}
    for name, share in whole.coefficients["variable", "share"][1:].iter_rows():
        assert share == pytest.approx(gaps[f"points_{name}"] / gaps["score"])


def test_a_saved_card_keeps_its_own_bins_and_path(data, tmp_path):
    card = rc.fit_scorecard(data.with_columns(p=pl.int_range(pl.len()) % 3), "bad", period="p")
    card.save(tmp_path / "card.json")
    loaded = rc.load(tmp_path / "card.json")
    assert card.bins["line"].cuts != card.screening.bins["line"].cuts
    assert set(card.variables) <= set(card.screening.selected)
    for table in ("points", "path", "coefficients"):
        assert_frame_equal(getattr(loaded, table), getattr(card, table))
    fixed = {name: {"cuts": card.bins[name].cuts} for name in ["line"]}
    expected = rc.fit_bins(
        data.with_columns(p=pl.int_range(pl.len()) % 3), "bad", period="p", overrides=fixed
    )
    own = pl.col("variable") == "line"
    assert_frame_equal(loaded.bins.stability.filter(own), expected.stability.filter(own))


@pytest.mark.parametrize("limit", [{"max_variables": 1}, {"max_variables": 3}, {"max_bins": 2}])
def test_a_card_that_loses_much_of_its_curves_is_still_calibrated(limit):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(10_000, 8))
    bad = rng.random(len(values)) < expit(0.8 * values.sum(axis=1) - 4)
    data = pl.DataFrame(values).with_columns(bad=bad)
    card = rc.fit_scorecard(data, "bad", decimals=2, **limit)
    predicted = card.score(data)["probability"].to_numpy()
    assert predicted.mean() == pytest.approx(bad.mean(), rel=0.005)
    slope = sm.Logit(bad, sm.add_constant(logit(predicted))).fit(disp=False).params[1]
    assert 1 <= slope < 1.15


@pytest.mark.parametrize("refine", [True, False])
def test_a_kept_variable_that_turns_round_evicts_nothing(refine, tmp_path):
    rng = np.random.default_rng(0)
    strong, own = rng.normal(size=(2, 8_000))
    bad = rng.random(len(own)) < expit(strong - 0.3 * own - 2)
    data = pl.DataFrame({"strong": strong, "echo": 0.6 * strong + 0.8 * own, "bad": bad})
    rc.fit_scorecard(data, "bad", keep="echo", refine=refine).save(tmp_path / "card.json")
    card = rc.load(tmp_path / "card.json")
    assert set(card.variables) == {"strong", "echo"}
    echo = card.coefficients.row(by_predicate=pl.col("variable") == "echo", named=True)
    assert echo["coefficient"] < 0 < echo["points_range"]
    assert dict(ordinary(card))["echo",]["points"].is_sorted(descending=True)


def test_a_named_copy_does_not_share_the_points(data):
    card = rc.fit_scorecard(data.with_columns(copy="line"), "bad", columns=["line", "copy"])
    assert card.dropped.rows() == [("copy", "its WOE follows exactly from line")]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_constant_column_is_correlated_with_nothing():
    products = np.array([[1.0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0.5], [0, 0, 0.5, 1]])
    regression = Regression(["flat", "a", "b"], lambda _: Likelihood(0, np.zeros(4), products), 0)
    assert regression.closest(3, np.array([True, True, True, False])) == ("a", 0.5)


def test_bins_differ_when_missing_values_join_the_nearest(data):
    noise = pl.Series(np.random.default_rng(1).normal(size=data.height))
    gaps = pl.when(pl.int_range(pl.len()) % 9 > 0).then(pl.col("line").log() + 1.5 * noise)
    data = data.with_columns(echo=gaps)
    card = rc.fit_scorecard(data, "bad", missing_bin="nearest", keep="echo")
    assert len(card.bins["echo"].cuts) < len(card.screening.bins["echo"].cuts)
    assert "Missing" not in card.points["bin"]
    for _, table in ordinary(card):
        assert (np.abs(np.diff(table["points"])) >= 2).all()
    points = card.score(data, points=True)["points_other"]
    table = dict(ordinary(card))["other",]
    assert dict(points.value_counts().rows()) == dict(table["points", "count"].rows())


def test_the_path_ends_at_the_card_as_rounded():
    card = rc.fit_scorecard(generated(1, 500)[0], "bad", holdout=0.3, pdo=5)
    assert card.path.row(-1)[2:] == pytest.approx(card.validation.summary["gini"].to_list())


def test_the_tests_of_a_much_shrunk_card_agree_with_exact_refits():
    data = generated(3, 300)[0]
    names = data.columns[:-1]
    card = rc.fit_scorecard(data, "bad", keep=names, decimals=3)
    points, bad = card.score(data, points=True), data["bad"].cast(int).to_numpy()

    def likelihood(without):
        columns = points[[f"points_{name}" for name in names if name != without]].to_numpy()
        return sm.Logit(bad, sm.add_constant(columns)).fit(disp=False).llf

    for name, ratio in card.coefficients["variable", "lr_chi_square"][1:].iter_rows():
        assert ratio == pytest.approx(2 * (likelihood(None) - likelihood(name)), rel=0.03, abs=0.1)


def test_the_classic_recipe_fits_woe_on_one_pick_for_each_cluster(data):
    card = rc.fit_scorecard(data, "bad", recipe="classic")
    assert (card.options["fit"], card.options["pick"]) == ("woe", "iv")


def families(seed, rows=6_000, columns=60):
    """More telling columns than a card can hold."""
    rng = np.random.default_rng(seed)
    sources = rng.normal(size=(columns // 2, rows))
    values = np.repeat(sources, 2, axis=0) + 0.8 * rng.normal(size=(columns, rows))
    bad = rng.random(rows) < expit(0.4 * sources.sum(axis=0) - 1)
    return pl.DataFrame({**{f"x{n}": own for n, own in enumerate(values)}, "bad": bad})


@pytest.mark.parametrize("options", [{}, {"max_variables": 7}, {"stepwise": True}])
def test_a_card_depends_on_its_own_variables_alone(options):
    data = families(len(str(options)))
    card = rc.fit_scorecard(data, "bad", **options)
    others = [name for name in card.screening.bins if name not in card.variables]
    held = rc.fit_scorecard(data, "bad", keep=card.variables, drop=others, **options)
    assert options.get("stepwise") or len(card.variables) == options.get("max_variables", 30)
    assert_frame_equal(held.points, card.points, check_row_order=False)


@pytest.mark.parametrize("seed", range(3))
def test_the_curves_are_the_best_that_keep_to_their_bounds(seed):
    rng, sizes = np.random.default_rng(seed), [40, 30, 50]
    bounded = [np.arange(size) < size - 2 for size in sizes]
    shapes = [Shape(np.eye(len(own)), own, np.eye(1), np.eye(1)) for own in bounded]
    rows, outcome = rng.normal(size=(300, 1 + sum(sizes))), rng.normal(size=300)
    quadratic = Likelihood(0.0, outcome @ rows, rows.T @ rows)
    found = Posterior(shapes, quadratic, {2: 4 * np.eye(50), 0: 4 * np.eye(40)}).log_odds()
    inside = np.r_[:41, 71:121]
    least = np.where(np.concatenate([[False], *bounded]), 0, -np.inf)[inside]
    with_priors = np.vstack((rows[:, inside], 2 * np.eye(91)[1:]))
    best = lsq_linear(with_priors, np.r_[outcome, np.zeros(90)], (least, np.inf), method="bvls")
    np.testing.assert_allclose(found[inside], best.x, atol=1e-10)
    assert not found[41:71].any()
