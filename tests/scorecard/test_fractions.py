"""A target of fractions, against statsmodels, SciPy and the same rows as goods and bads."""

import html
import re
import sqlite3

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import r2_score

import riskcut as rc
from tests.notes import warns
from tests.scorecard.lending import applicants, losses

NAMES = ["ltv", "income", "security"]
OTHERS = ["w", "sample", "month"]


@pytest.fixture(scope="module")
def data():
    return losses()


@pytest.fixture(scope="module")
def card(data):
    return rc.fit_scorecard(data, "lgd", exclude="w", holdout="sample", period="month")


@pytest.mark.parametrize("weight", [None, "w"])
def test_the_woe_fit_is_the_fractional_logit_with_robust_errors(data, weight):
    card = rc.fit_scorecard(data, "lgd", columns=NAMES, fit="woe", weight=weight)
    design = sm.add_constant(card.transform(data)[card.variables].to_numpy())
    model = sm.GLM(data["lgd"], design, sm.families.Binomial(), var_weights=weight and data[weight])
    expected = model.fit(cov_type="HC0", tol=1e-12)
    assert_allclose(card.coefficients["coefficient"], expected.params, rtol=1e-7)
    assert_allclose(card.coefficients["std_error"], expected.bse, rtol=1e-5)
    tests = card.coefficients[1:]
    assert_allclose(tests["lr_chi_square"], tests["z"] ** 2, rtol=0.25)


@pytest.mark.parametrize("fit", ["points", "woe"])
def test_goods_and_bads_give_the_same_card_as_fractions(fit):
    whole = applicants()[0].drop(OTHERS)
    nearly = whole.with_columns(pl.col("bad").cast(float).clip(0, 1 - 1e-13))
    one, other = (rc.fit_scorecard(table, "bad", fit=fit) for table in (whole, nearly))
    assert other.outcome.fractional
    assert not one.outcome.fractional
    assert_frame_equal(one.screening.variables, other.screening.variables)
    shared = ["variable", "bin", "count", "woe", "points"]
    assert_frame_equal(one.points[shared], other.points[shared])
    assert other.validation.gini_interval == pytest.approx(one.validation.gini_interval)
    assert other.validation.somers_d == pytest.approx(one.validation.gini)


def test_a_fit_is_repeated_to_the_last_digit():
    table = losses(60_000)
    first, *others = (rc.fit_scorecard(table, "lgd", columns="ltv", fit="woe") for _ in range(3))
    assert others == [first, first]


def test_a_bin_has_the_mean_of_its_rows(data):
    bins = rc.fit_bins(data, "lgd", columns="ltv")
    expected = bins.transform(data, "bin").group_by(bin="ltv").agg(pl.mean("lgd"), pl.len())
    table = bins["ltv"].table.join(expected, "bin")
    assert_allclose(table["mean"], table["lgd"])
    assert table["count"].to_list() == table["len"].to_list()


@pytest.mark.parametrize(("low", "width"), [(0.29, 0.02), (0, 0.001), (0.98, 0.02)])
def test_a_narrow_target_is_judged_by_its_own_spread(data, card, low, width):
    narrow = data.with_columns(lgd=low + width * pl.col("lgd"))
    squeezed = rc.fit_scorecard(narrow, "lgd", exclude="w", holdout="sample", period="month")
    assert squeezed.validation.somers_d == pytest.approx(card.validation.somers_d, abs=0.015)
    assert sorted(squeezed.variables) == sorted(card.variables) == sorted(NAMES)
    assert squeezed.validation.r2 == pytest.approx(card.validation.r2, abs=0.02)


@pytest.mark.parametrize("precision", [1, 200])
def test_noise_passes_a_test_as_often_as_it_should(precision):
    rng = np.random.default_rng(0)
    noise = pl.DataFrame(rng.integers(2, size=(1000, 400)))
    noise = noise.with_columns(y=rng.beta(0.3 * precision, 0.7 * precision, 1000))
    assert 8 < (rc.fit_bins(noise, "y", max_p_value=0.05).summary["n_bins"] == 2).sum() < 35


def test_a_recovery_rate_is_a_leak_and_a_strong_predictor_is_not():
    table = losses(precision=30).drop(OTHERS).with_columns(recovered=1 - pl.col("lgd"))
    with warns("^'recovered' is set aside, as likely a leak[^']*$"):
        assert rc.screen(table, "lgd").selected[0] == "ltv"


@pytest.mark.parametrize("end", [0, 0.05, 0.7])
def test_a_flag_of_the_rows_at_one_end_is_a_leak(end, tmp_path):
    table = losses().drop("sample", "month").with_columns(pl.col("lgd").clip(0.06, 0.6))
    is_cured, is_safe = pl.col("noise") > 0.8, pl.col("ltv") < 30
    table = table.with_columns(
        lgd=pl.when(is_cured | (is_safe & (end == 0))).then(float(end)).otherwise("lgd"),
        status=pl.when(is_cured | (is_safe & (end == 0)))
        .then(pl.lit("cured"))
        .otherwise("security"),
    )
    # The lowest LTVs have no loss either, but are only some of the rows that have none.
    with warns(f"^'status' is set aside, as likely a leak: it picks out .* is {end}\\.[^']*$"):
        screening = rc.screen(table.drop("noise"), "lgd", weight="w")
    screening.save(tmp_path / "screening.json")
    assert rc.load(tmp_path / "screening.json").notes == screening.notes
    assert "ltv" in screening.selected


def test_no_leak_among_the_mortgage_losses_enters_the_card(shared):
    with warns("likely a leak"):
        card = rc.fit_scorecard(shared / "data/other/lgd.csv", "lgd_time")
    assert card.variables == ["LTV", "purpose1"]


def test_grades_and_calibration_speak_of_means(card):
    graded = card.calibrate(bad_rate=0.3).with_grades({"A": 0.3, "B": 1})
    assert graded.grades["highest_predicted_mean"][0] <= 0.3
    assert "probability" not in " ".join(graded.adjustments["detail"])


def test_weighted_counts_are_as_round_as_the_weights(data):
    counts = rc.fit_bins(data, "lgd", columns=NAMES, weight="w").table["count"]
    assert (counts % 0.5 == 0).all()


def test_validation_agrees_with_scipy(data, card):
    rows = data.head(600)
    found, scored = card.validate(rows, bands=[530]), card.score(rows)
    y, score, mean = (own.to_numpy() for own in (rows["lgd"], *scored))
    pairs = np.sign(y[:, None] - y)
    expected = -(pairs * np.sign(score[:, None] - score)).sum() / np.abs(pairs).sum()
    assert found.somers_d == pytest.approx(expected)
    assert found.r2 == pytest.approx(r2_score(y, mean))
    for band, among in zip(found.grades.rows(named=True), (score >= 530, score < 530), strict=True):
        test = stats.ttest_rel(y[among], mean[among], alternative="greater")
        assert (band["t"], band["t_p"]) == pytest.approx((test.statistic, test.pvalue))
    weighted = card.validate(rows, weight="w").r2
    assert weighted == pytest.approx(r2_score(y, mean, sample_weight=rows["w"]))
    column = rc.validate(rows.hstack(scored), "lgd", probability="probability")
    assert (column.somers_d, column.r2) == pytest.approx((found.somers_d, found.r2))


def test_the_intervals_of_ginis_are_those_of_the_jackknife(data, card):
    rows = data.head(400)
    y, scores = rows["lgd"].to_numpy(), (card.score(rows)["score"], -rows["ltv"])

    def without_each(score):
        pairs = np.sign(score[:, None] - score) * np.outer(1 - y, y)
        rest = pairs.sum() - pairs.sum(axis=0) - pairs.sum(axis=1)
        return rest / ((1 - y).sum() - (1 - y)) / (y.sum() - y)

    new, old = (without_each(own.to_numpy()) for own in scores)
    table = card.compare(rows, "ltv", higher="riskier").summary
    errors = [own.std() * np.sqrt(len(y) - 1) for own in (new, old, new - old)]
    assert_allclose((table["gini_high"] - table["gini"]) / 1.96, errors, rtol=0.02)
    assert card.validate(rows).gini_interval[1] == pytest.approx(table["gini_high"][0])


def test_later_rows_may_lack_outcomes_or_hold_only_whole_ones(data, card):
    some = data.with_columns(pl.when(pl.col("month") < 3).then("lgd"))
    summary = card.monitor(some, by="month").summary
    assert summary["rows"].sum() == data.height
    assert summary["mean"][0] == pytest.approx(data.filter(month=1)["lgd"].mean())
    assert summary["mean"][2] is None
    whole = data.with_columns(pl.col("lgd").round().cast(int))
    assert card.validate(whole).summary["mean"][-1] == pytest.approx(whole["lgd"].mean())
    assert card.monitor(data.drop("lgd")).psi < 0.01


def test_a_card_is_calibrated_graded_saved_and_exported(data, card, tmp_path):
    worse = data.with_columns(pl.col("lgd").sqrt())
    later = card.calibrate(worse).with_grades({"low": 0.3, "high": 1})
    assert later.score(data)["probability"].mean() == pytest.approx(worse["lgd"].mean())
    assert later.validate(worse).grades["grade"].to_list() == ["low", "high"]
    assert card.validate(worse).light == "red"
    later.save(tmp_path / "card.json")
    loaded = rc.load(tmp_path / "card.json")
    assert_frame_equal(loaded.validation.summary, later.validation.summary)
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE applications (ltv, income, security)")
    database.executemany("INSERT INTO applications VALUES (?, ?, ?)", data[NAMES].rows())
    found = pl.read_database(loaded.to_sql("sqlite"), database, infer_schema_length=None)
    assert_allclose(found["probability"], later.score(data)["probability"])


def test_no_report_speaks_of_goods_and_bads(data, card, tmp_path):
    imported = rc.read_scorecard(card.points, base_score=600, base_odds=50, pdo=20).with_baseline(
        data, "lgd"
    )
    results = (card, card.screening, card.validate(data), card.monitoring, imported)
    for result in (*results, card.compare(data, "ltv", higher="riskier")):
        result.report(path := tmp_path / "report.html")
        page = re.sub(r"<(script|style)>.*?</\1>", "", path.read_text(), flags=re.S)
        page = re.sub(r'<script type="module">.*?</script>|"words":{.*?}', "", page, flags=re.S)
        assert re.findall(r"(?i).{20}\b(?:bads?|goods?|jeffreys)\b", html.unescape(page)) == []
        assert ">Mean<" in page
    card.report(path := tmp_path / "report.xlsx")
    cells = str([sheet.rows() for sheet in pl.read_excel(path, sheet_id=0).values()])
    assert re.findall(r"(?i).{20}\b(?:bads?|goods?|events)\b", cells) == []


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (pl.col("lgd") * 1.02, r"runs from 0 to 1.02, and is outside 0 to 1 in \d+ of .*clip"),
        (pl.col("lgd") - 0.01, "runs from -0.01 to 0.99"),
        (pl.col("lgd") * 100 + 0.5, "Divide percentages by 100"),
        ((pl.col("lgd") * 100).cast(int), "must be numbers from 0 to 1. Divide percentages by 100"),
        ((pl.col("lgd") * 2).round(), r"holds 3 classes: 0, 1, 2\..*indeterminate.$"),
        (pl.col("lgd").cast(str).replace("0.5", "open"), "Empty the cells that hold 'open'"),
        (pl.lit(0.3), "is 0.3 in every row"),
    ],
)
def test_a_target_that_is_no_fraction_is_refused(data, target, message):
    with pytest.raises(rc.RiskcutError, match=message):
        rc.fit_bins(data.with_columns(lgd=target), "lgd")


def test_named_classes_stay_classes_and_reweighting_them_is_refused(data):
    halves = data.with_columns((pl.col("lgd") * 2).round() / 2)
    assert rc.fit_bins(halves, "lgd", columns="ltv", event=1, non_event=0).outcome.indeterminate
    with pytest.raises(rc.RiskcutError, match="population_bad_rate reweights goods and bads"):
        rc.fit_scorecard(data, "lgd", columns="ltv", population_bad_rate=0.1)


def test_percentages_as_text_are_fractions(data, tmp_path):
    table = data.select("ltv", lgd=pl.when(pl.col("month") > 1).then("lgd"))
    typed = table.with_columns(lgd=pl.format("{}%", (100 * pl.col("lgd")).round().cast(int)))
    typed.write_csv(tmp_path / "losses.csv")
    for given in (typed, tmp_path / "losses.csv"):
        assert_frame_equal(rc.fit_bins(given, "lgd").table, rc.fit_bins(table, "lgd").table)


def test_mortgage_losses(shared):
    data = rc.read(shared / "data/other/lgd.csv", ["LTV", "purpose1", "lgd_time"])
    card = rc.fit_scorecard(data, "lgd_time")
    assert card.variables == ["LTV", "purpose1"]
    assert card.coefficients["trend"][1] == "ascending"
    assert card.validation.r2 > 0.2
