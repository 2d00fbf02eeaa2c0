"""Reject inference, against statsmodels on rows that were inferred by hand."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import riskcut as rc
from tests.notes import warns
from tests.scorecard.lending import applicants

METHODS = ["fuzzy", "parcelling", "cutoff", "reweighting"]
ACCEPTS, REJECTS = applicants()
NAMES = {"columns": ["ltv", "income", "security"]}
USUAL = {"exclude": ["w", "month"], "holdout": "sample"}


def fit(accepts=ACCEPTS, rejects=REJECTS, **options):
    return rc.fit_scorecard(accepts, "bad", rejects=rejects, **{"reject_risk": 2} | options)


@pytest.fixture(scope="module")
def alone():
    return rc.fit_scorecard(ACCEPTS, "bad", fit="woe", **NAMES)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fit": "woe"},
        {"weight": "w"},
        {"overrides": {"income": {"points": {"Missing": "worst"}}}},
    ],
)
def test_fuzzy_inference_with_no_extra_risk_gives_the_card_of_the_accepts(options):
    expected = rc.fit_scorecard(ACCEPTS, "bad", **NAMES, **options)
    with warns("fuzzy inference changes no points"):
        card = rc.fit_scorecard(ACCEPTS, "bad", rejects=REJECTS, **NAMES, **options)
    assert_allclose(card.coefficients["coefficient"], expected.coefficients["coefficient"], 1e-7)
    assert_allclose(
        card.points["points"], expected.points["points"], atol=bool(card.hand_set.height)
    )


def by_hand(method, alone):
    """Each reject's share of a bad, and the weights of the accepts and of the rejects."""
    bad, n = ACCEPTS["bad"].to_numpy(), REJECTS.height
    own, theirs = (alone.score(rows)["score"].to_numpy() for rows in (ACCEPTS, REJECTS))
    if method == "fuzzy":
        log_odds = design(alone, REJECTS) @ alone.coefficients["coefficient"].to_numpy()
        return 2 / (2 + np.exp(-log_odds)), np.ones(len(bad)), 1
    if method == "cutoff":
        expected = (2 / (1 + 1 / alone.score(REJECTS)["probability"])).sum()
        lower, tied = ((test(theirs, theirs[:, None])).sum(axis=1) for test in (np.less, np.equal))
        return ((expected - lower) / tied).clip(0, 1), np.ones(len(bad)), 1

    def band(scores):
        scores = np.unique(own)[np.unique(own).searchsorted(scores, "right").clip(1) - 1, None]
        return ((((own < scores) + (own <= scores) * 1) @ bad) * 5 // bad.sum()).clip(max=9)

    bads, goods = (np.bincount(band(own), outcome) for outcome in (bad, 1 - bad))
    rates = 2 * bads / (2 * bads + goods)
    if method == "parcelling":
        return rates[band(theirs)], np.ones(len(bad)), 1
    each = (np.bincount(band(theirs), minlength=10) / (2 * bads + goods))[band(own)]
    return np.zeros(n), 1 + each * (1 + bad), 0


def design(card, rows):
    return sm.add_constant(card.transform(rows)[card.variables].to_numpy())


@pytest.mark.parametrize("method", METHODS)
def test_each_method_is_the_regression_on_its_inferred_rows(method, alone):
    shares, weights, counts = by_hand(method, alone)
    model = sm.GLM(
        np.append(ACCEPTS["bad"], shares),
        np.vstack([design(alone, rows) for rows in (ACCEPTS, REJECTS)]),
        sm.families.Binomial(),
        var_weights=np.append(weights, np.full(REJECTS.height, counts or 1e-12)),
    )
    found = fit(inference=method, fit="woe", **NAMES).coefficients
    assert_allclose(found["coefficient"], model.fit(tol=1e-12).params, rtol=1e-6)
    before = alone.coefficients
    assert_allclose(found["accepts_coefficient"], before["coefficient"])
    widening = found["std_error"] / before["std_error"]
    assert widening.min() > 1.01 if method == "reweighting" else (widening == 1).all()
    assert_allclose(found["z"] * widening, before["z"])


@pytest.mark.parametrize("method", METHODS)
def test_the_order_and_the_number_of_the_rejects_change_nothing(method):
    options = {"inference": method, "reject_share": 0.4, **USUAL}
    card = fit(**options)
    other = fit(ACCEPTS.reverse(), pl.concat([REJECTS.reverse()] * 3).to_pandas(), **options)
    for table in ("points", "coefficients", "applicant_bins"):
        assert_frame_equal(getattr(card, table), getattr(other, table))
    assert card.applicants["share"].to_list() == pytest.approx([0.6, 0.4, 1])
    everyone = card.applicants.row(-1, named=True)
    assert everyone["mean_probability"] == pytest.approx(everyone["event_rate"], rel=0.04)


def test_validation_and_screening_count_real_outcomes_only():
    card, before = fit(**USUAL), rc.fit_scorecard(ACCEPTS, "bad", **USUAL)
    assert_frame_equal(card.screening.variables, before.screening.variables)
    assert_frame_equal(card.points.drop("points"), before.points.drop("points"))
    assert card.applicant_bins["accepts_points"].equals(before.points["points"])
    assert card.validation.summary["rows"].sum() == ACCEPTS.height
    assert card.validation.gini == card.validate(ACCEPTS.filter(sample="test")).gini
    assert card.applicants["share"][1] == pytest.approx(REJECTS.height / 4000)


def test_the_swap_set_counts_those_on_each_side_of_the_cut_off(tmp_path):
    card = fit(**NAMES)
    swaps = card.swaps.filter(basis="equal approval rate")
    own, theirs = (card.score(rows)["score"] >= swaps["cutoff"][0] for rows in (ACCEPTS, REJECTS))
    assert swaps["rows"].to_list() == [own.sum(), theirs.sum(), (~own).sum(), (~theirs).sum()]
    assert abs(theirs.sum() - (~own).sum()) < 100
    assert swaps["event_rate"][2] == pytest.approx(ACCEPTS["bad"].filter(~own).mean())
    card.save(tmp_path / "card.json")
    loaded = rc.load(tmp_path / "card.json")
    assert_frame_equal(loaded.swaps, card.swaps)
    loaded.report(tmp_path / "card.xlsx")
    assert "swapped in" in str(pl.read_excel(tmp_path / "card.xlsx", sheet_name="Rejects").rows())


def test_oversampled_accepts_give_the_bad_rates_of_their_population():
    rate = ACCEPTS["bad"].mean() / 3
    card = fit(population_bad_rate=rate, reject_risk=1, **NAMES)
    table = card.applicants
    assert table["event_rate"][0] == pytest.approx(rate)
    assert_allclose(table["mean_probability"], table["event_rate"], rtol=0.06)


def test_weights_set_the_share_and_later_rejects_stay_out():
    heavy = REJECTS.with_columns(pl.col("w") * 2)
    share = heavy["w"].sum() / (heavy["w"].sum() + ACCEPTS["w"].sum())
    assert fit(rejects=heavy, weight="w", **NAMES).applicants["share"][1] == pytest.approx(share)
    card = fit(period="month", out_of_time=3, **NAMES)
    assert card.applicants["rows"][1] == (REJECTS["month"] < 3).sum()


@pytest.mark.parametrize("given", ["nothing", "columns", "bins", "screening"])
def test_what_rejects_lack_is_set_aside_and_said_once(given):
    accepts = ACCEPTS.select("bad", "ltv", "income", "security")
    rejects = REJECTS.select("income", security=pl.lit("not asked"))
    options = {
        "nothing": {},
        "columns": NAMES,
        "bins": {"bins": rc.fit_bins(accepts, "bad")},
        "screening": {"screening": rc.screen(accepts, "bad")},
    }
    with warns("The rejects lack 'ltv', 'security'") as caught:
        assert fit(accepts, rejects, **options[given]).variables == ["income"]
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("name", "filler", "real"), [("ltv", 0, 0.1), ("ltv", 75, 0), ("security", "car", 0.01)]
)
def test_a_filler_in_place_of_a_value_is_caught_too(name, filler, real):
    is_real = pl.int_range(REJECTS.height) < real * REJECTS.height
    rejects = REJECTS.with_columns(pl.when(is_real).then(name).otherwise(pl.lit(filler)))
    with warns(f"The rejects lack '{name}', which"):
        card = fit(rejects=rejects, **NAMES)
    assert dict(card.dropped.rows())[name].startswith(f"{filler} for ")


def test_rejects_beyond_a_cut_off_or_mostly_on_one_side_of_a_flag_lack_nothing():
    everyone = pl.concat([ACCEPTS, REJECTS], how="diagonal").with_columns(
        flag=pl.col("noise") < pl.when(pl.col("ltv") < 110).then(0).otherwise(1.6)
    )
    accepts, rejects = everyone.filter(pl.col("ltv") < 110), everyone.filter(pl.col("ltv") >= 110)
    accepts = accepts.drop_nulls("bad")
    card = fit(accepts, rejects.drop("bad"), columns=["ltv", "flag"])
    assert "ltv" in card.variables
    assert not card.notes


def test_rows_with_no_outcome_are_said_to_count_as_accepted():
    with warns(f"{REJECTS.height:,} rows with no outcome counted as accepted"):
        fit(pl.concat([ACCEPTS, REJECTS], how="diagonal"), **NAMES)


def test_applications_are_monitored_against_all_applicants_and_accounts_against_accepts(tmp_path):
    fit(**NAMES).save(tmp_path / "card.json")
    card, everyone = rc.load(tmp_path / "card.json"), pl.concat([ACCEPTS, REJECTS], how="diagonal")
    with warns("taken to be applications"):
        found, unlabelled = card.monitor(everyone), card.monitor(everyone.drop("bad"))
    assert found.psi == unlabelled.psi == pytest.approx(0, abs=1e-9)
    assert_allclose(found.variables["psi", "points_shift"], 0, atol=1e-9)
    assert found.summary["score_shift"][0] == pytest.approx(0, abs=1e-9)
    assert found.tests.filter(test="Gini fall")["figure"][0] == pytest.approx(0, abs=1e-9)
    assert card.monitor(ACCEPTS).psi == pytest.approx(0, abs=1e-9)
    assert card.monitor(ACCEPTS.drop("bad"), population="accepts").psi == pytest.approx(0, abs=1e-9)
    assert card.monitor(everyone, population="accepts").psi > 0.1


def test_keep_overrules_that_and_unseen_values_are_counted():
    with warns(f"points for Unseen. Rows, by column: 'ltv' {REJECTS.height:,}"):
        assert "ltv" in fit(rejects=REJECTS.with_columns(ltv=None), keep="ltv", **NAMES).variables


def test_car_loans(shared):
    accepts, rejects = (shared / f"data/other/{name}.csv" for name in ("accepts", "rejects"))
    with warns("The rejects lack 'loan_term', 'loan_amt',"), warns("points for Unseen"):
        card = fit(accepts, rejects, weight="weight", reject_share=0.3, inference="parcelling")
    assert "only" in card.screening.bins.set_aside["loan_term"]
    assert card.applicants["event_rate"][1] > 1.5 * card.applicants["event_rate"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rejects": None}, "reject_risk needs the declined applications"),
        ({"rejects": REJECTS.clear()}, "In rejects: There are no rows"),
        ({"rejects": REJECTS["w", "month"]}, "In rejects: There is no column 'ltv'"),
        ({"rejects": REJECTS.rename({"ltv": "LTV"})}, "Did you mean 'LTV'"),
        ({"rejects": REJECTS.rename({"ltv": "l.t.v."})}, "no column 'ltv' .as the accepts spell"),
        ({"rejects": "nowhere.csv"}, "In rejects: .*nowhere.csv"),
        ({"reject_share": 30}, "reject_share cannot be 30"),
        ({"accepts": ACCEPTS.with_columns(bad=pl.col("bad") / 2)}, "needs goods and bads"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(rc.RiskcutError, match=message):
        fit(**options, **NAMES)


def test_outcomes_among_the_rejects_are_not_used():
    with warns(f"'bad' has a value for {REJECTS.height:,} rejects, which is not used"):
        card = fit(rejects=REJECTS.with_columns(bad=0), **NAMES)
    assert_frame_equal(card.points, fit(**NAMES).points)


def test_variables_from_logs_are_derived_for_the_rejects_too():
    data, logs = rc.demo_logs(2000)
    name, log = next(iter(logs.items()))
    logs = {name: log | {"windows": "30d", "statistics": "count"}}
    options = {"as_of": "applied_at", "columns": ["age", f"{name}_count_30d"], "fit": "woe"}
    card = fit(data[:1500], data[1500:].drop("bad"), logs=logs, **options)
    derived = rc.derive(data, as_of="applied_at", logs=logs)
    expected = fit(derived[:1500], derived[1500:].drop("bad"), **options | {"as_of": None})
    assert_frame_equal(card.applicant_bins, expected.applicant_bins)
