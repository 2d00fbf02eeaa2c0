"""Points set by hand are kept exactly, and the others are refitted around them."""

import math

import numpy as np
import openpyxl
import polars as pl
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score

import riskcut as rc

pytestmark = pytest.mark.filterwarnings("ignore:Levels or missing values unseen")

COLUMNS = ["bureau_score", "late_payments_24m", "income", "job"]
OVERRIDES = {
    "late_payments_24m": {"points": {"Missing": "worst", "Unseen": 3}, "reason": "<policy>"},
    "bureau_score": {"points": {-1: "neutral", "Special: -2": 100}},
    "income": {"cuts": [25_000, 45_000], "points": {"[45000, inf)": 140, None: "worst"}},
    "job": {"points": {"retired": "worst"}},
}


def fit(data, overrides=OVERRIDES, **options):
    special = {"bureau_score": [-1, -2]}
    options = {"columns": COLUMNS, "keep": COLUMNS, "special": special} | options
    return rc.fit_scorecard(data, "bad", overrides=overrides, **options)


def points_of(card, name):
    return dict(card.points.filter(variable=name)["bin", "points"].rows())


@pytest.fixture(scope="module", params=["points", "woe"])
def set_card(request, plain):
    return fit(plain, fit=request.param)


def test_each_setting_holds(set_card):
    late, bureau, income, job = (points_of(set_card, name) for name in OVERRIDES)
    assert (late.pop("Unseen"), bureau["Special: -2"], income["[45000, inf)"]) == (3, 100, 140)
    assert bureau["Special: -1"] == bureau["Unseen"] == job["Unseen"]
    for points, name in ((late, "Missing"), (income, "Missing"), (job, "Special: retired")):
        assert points[name] == min(v for label, v in points.items() if label != "Unseen")


def test_worst_lifts_no_bin(plain):
    cuts = {"cuts": [1, 3], "points": {"[3, inf)": "worst"}}
    (own,) = fit(plain, {"late_payments_24m": cuts}).hand_set.rows(named=True)
    assert own["points"] == own["fitted_points"]


@pytest.mark.parametrize("kind", ["points", "woe"])
@pytest.mark.parametrize("setting", ["neutral", "worst", 200])
def test_a_large_strong_bin_stretches_no_other(plain, kind, setting):
    chance = pl.Series(np.random.default_rng(0).random(plain.height))
    is_blank = chance < pl.col("bad") * 0.5 + 0.1
    data = plain.with_columns(pl.when(~is_blank).then("income"))
    cards = fit(data, {}, fit=kind), fit(data, {"income": {"points": {None: setting}}}, fit=kind)
    before, after = (
        np.diff([p for label, p in points_of(card, "income").items() if label.startswith("[")])
        for card in cards
    )
    assert before.any()
    assert after == pytest.approx(before, abs=1)  # by rounding


@pytest.mark.parametrize("kind", ["points", "woe"])
@pytest.mark.parametrize("blank", [None, "not asked"])
def test_a_variable_that_is_blank_in_the_same_rows_does_not_undo_a_setting(plain, kind, blank):
    chance = pl.Series(np.random.default_rng(0).random(plain.height))
    is_blank = (chance < plain["bad"] * 0.15 + 0.1).alias("blank")
    data = plain.with_columns(
        pl.when(~is_blank).then("income"), pl.when(~is_blank).then("job").otherwise(pl.lit(blank))
    )
    before, card = fit(data, {}, fit=kind), fit(data, {"income": {"points": {None: 90}}}, fit=kind)
    assert card.hand_set["fitted_points"][0] > 110
    moves = np.subtract(*(list(points_of(own, "job").values()) for own in (card, before)))
    assert np.ptp(moves) <= 1  # by rounding


def test_a_null_lifts_nobody(set_card, plain):
    blank = plain.with_columns(late_payments_24m=None)
    assert (set_card.score(blank)["score"] <= set_card.score(plain)["score"]).all()


def test_the_card_still_predicts_the_bad_rate(set_card, plain):
    assert set_card.score(plain)["probability"].mean() == pytest.approx(plain["bad"].mean(), 0.04)


def test_the_woe_fit_is_a_regression_with_offsets(plain):
    held, free = ["bureau_score", "job"], ["late_payments_24m", "income"]
    card = fit(plain, {name: OVERRIDES[name] for name in held}, fit="woe", decimals=4)
    points = card.score(plain, points=True)
    woe, neutral = card.transform(plain), points_of(card, "job")["Unseen"]
    offset = sum(neutral - points[f"points_{name}"].to_numpy() for name in held) * math.log(2) / 20
    design = sm.add_constant(woe[free].to_numpy())
    refitted = pl.concat(card.coefficients.filter(variable=n) for n in ["(intercept)", *free])
    model = sm.GLM(plain["bad"].to_numpy(), design, sm.families.Binomial(), offset=offset).fit()
    assert refitted["coefficient"].to_list() == pytest.approx(model.params, abs=1e-3)
    assert refitted["std_error"].to_list() == pytest.approx(model.bse, rel=1e-3)
    assert points["probability"].to_numpy() == pytest.approx(model.fittedvalues, abs=1e-3)


@pytest.mark.filterwarnings("ignore:.*extension is not supported")
def test_the_cost_is_against_the_card_without_them(plain, tmp_path):
    overrides = {"bureau_score": {"points": {-1: "worst"}, "reason": "<policy>"}}
    card, free = fit(plain, overrides), fit(plain, {})
    ginis = [1 - 2 * roc_auc_score(plain["bad"], c.score(plain)["score"]) for c in (free, card)]
    assert card.hand_set_cost["fitted_gini", "gini"].row(0) == pytest.approx(ginis)
    assert card.hand_set["fitted_points"].item() == points_of(free, "bureau_score")["Special: -1"]
    card.save(tmp_path / "card.json")
    rc.load(tmp_path / "card.json").report(tmp_path / "card.xlsx")
    cells = {
        c for row in openpyxl.load_workbook(tmp_path / "card.xlsx")["Scorecard"].values for c in row
    }
    assert {"Points set by hand", "Gini lost", "<policy>"} <= cells


def test_a_bin_with_no_rows_moves_no_other(plain):
    card, free = fit(plain, {"job": {"points": {"Unseen": "worst"}}}), fit(plain, {})
    assert card.score(plain).equals(free.score(plain))


@pytest.mark.parametrize("kind", ["points", "woe"])
def test_a_whole_variable_can_be_set(plain, kind, tmp_path):
    points = {"[-inf, 30000)": 100, "[30000, inf)": 120, "Missing": "worst"}
    overrides = {"income": {"cuts": [30_000], "points": points}}
    card = fit(plain, overrides, fit=kind, decimals=1)
    assert list(points_of(card, "income").values())[:3] == [100, 120, 100]
    assert card.score(plain)["probability"].mean() == pytest.approx(plain["bad"].mean(), 0.01)
    card.report(tmp_path / "card.html")
    with pytest.raises(rc.RiskcutError, match="none is left to fit"):
        fit(plain, overrides, columns="income", keep="income")


def test_the_population_rate_is_still_met(plain):
    card = fit(plain, population_bad_rate=0.02, decimals=1)
    assert card.validation.summary["mean_probability"][0] == pytest.approx(0.02, rel=0.01)
    assert points_of(card, "income")["[45000, inf)"] == 140


def test_points_are_set_on_given_bins(plain):
    bins = rc.fit_bins(plain, "bad", columns=COLUMNS, overrides={"job": OVERRIDES["job"]})
    first = bins["income"].table["bin"][0]
    overrides = {"income": {"points": {first: 7}}, "late_payments_24m": {"points": {None: 1}}}
    card = rc.fit_scorecard(plain, "bad", bins=bins, keep=COLUMNS, overrides=overrides)
    assert set(card.hand_set["bin"]) == {first, "Missing", "Special: retired"}
    assert points_of(card, "income")[first] == 7


@pytest.mark.parametrize(
    ("name", "points", "message"),
    [
        ("income", {"[-inf, 25000)": 1}, "Give cuts too"),
        ("job", {"retierd": 1}, "no such bin or value"),
        ("job", {"Unseen": "best"}, "not a number, neutral or worst"),
        ("job", {"Unseen": 1.5}, "raise decimals"),
        ("bureau_score", {-1: 1, "Special: -1": 2}, "set twice"),
    ],
)
def test_a_setting_that_cannot_hold_is_refused(plain, name, points, message):
    with pytest.raises(rc.RiskcutError, match=message):
        fit(plain, {name: {"points": points}})


def test_a_variable_that_is_left_out_is_named(plain):
    data = plain.with_columns(noise=pl.int_range(pl.len()) % 2)
    with pytest.warns(rc.RiskcutWarning, match="'noise' has points set by hand, but is not in"):
        fit(data, {"noise": {"points": {"Unseen": 1}}}, columns=[*COLUMNS, "noise"])
