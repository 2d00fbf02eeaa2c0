"""Batches and Spark give what the whole table gives in memory."""

from operator import attrgetter

import polars as pl
import polars_readstat
import pytest

import riskcut as rc
from tests.engine.internals import MemoryEngine, engine_for
from tests.engine.loans import OPTIONS, assert_same, assert_same_bins, assert_same_screening, loans
from tests.notes import sets_aside, setting_aside, warns
from tests.scorecard.lending import applicants, losses

# Empty, tiny and large.
PARTS = [(0, 0), (0, 1), (1, 30), (30, 2900), (2900, 2900), (2900, 3000)]
ENGINES = ["parquet", "folder", "csv", "lazy", pytest.param("spark", marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def whole():
    return loans()


@pytest.fixture(scope="module")
def card(whole):
    with setting_aside("month"):
        return rc.fit_scorecard(whole, "bad", **OPTIONS)


@pytest.fixture(params=ENGINES)
def held(request, tmp_path, monkeypatch):
    """Gives a frame's rows as another engine takes them."""
    monkeypatch.setenv("RISKCUT_TABLE_MB", "0.1")

    def hold(frame):
        if request.param == "lazy":
            return frame.lazy()
        if request.param in ("csv", "parquet"):
            getattr(frame, f"write_{request.param}")(path := tmp_path / f"loans.{request.param}")
            return path
        if request.param == "spark":
            table = request.getfixturevalue("spark_session").createDataFrame
            first, rest = (table(part.to_arrow()).coalesce(1) for part in (frame[:30], frame[30:]))
            return first.union(first.filter("rand() > 2")).union(rest)
        (folder := tmp_path / "loans").mkdir()
        for number, (start, stop) in enumerate(PARTS):
            frame[start:stop].write_parquet(folder / f"{number}.parquet")
        return folder

    return hold


def rows_of(table):
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    return pl.DataFrame([r.asDict() for r in table.collect()], infer_schema_length=None)


@sets_aside("month")
def test_a_scorecard_and_its_screening(held, whole, card):
    data = held(whole)
    engine = engine_for(data, whole.columns)
    assert not isinstance(engine, MemoryEngine)
    other = rc.fit_scorecard(data, "bad", **OPTIONS)
    assert_same_screening(other.screening, card.screening)
    assert_same(other.points, card.points)
    assert_same(other.coefficients, card.coefficients)
    assert_same(other.validation.summary, card.validation.summary)
    assert_same(other.screening.bins.holdout, card.screening.bins.holdout)


def test_information_gain(held, whole):
    names = ["lender_apps_7d", "housing"]
    gains = (rc.information_gain(data, "sample", columns=names) for data in (held(whole), whole))
    assert_same(*gains)


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_profile(held, whole, weight):
    table = pl.concat([whole[:-7], whole[:4], whole[:3].with_columns(account=pl.lit("B"))])
    one, other = (rc.profile(data, weight=weight) for data in (held(table), table))
    assert_same(one.columns, other.columns)
    assert_same(one.values, other.values)
    assert (one.rows, one.duplicates, one.notes) == (other.rows, other.duplicates, other.notes)
    assert weight or one.duplicates == (4, 7)


def test_clusters_and_their_scores(held, whole):
    data = held(whole)
    one, other = (rc.varclus(table, weight="w") for table in (data, whole))
    assert one.set_aside == other.set_aside
    assert_same(one.variables, other.variables)
    expected = other.scores(whole)
    assert_same(rows_of(one.scores(data)).select(expected.columns), expected)


def test_validation_and_monitoring(held, whole, card):
    data = held(whole)
    assert_same(card.validate(data).bands, card.validate(whole).bands)
    one, other = (card.monitor(table, by="month") for table in (data, whole))
    assert_same(one.summary, other.summary)
    assert_same(one.bins, other.bins)


def test_rows(held, whole, card):
    data, screening = held(whole), card.screening
    scores = card.score(whole, reasons=2, points=True)
    assert_same(rows_of(card.score(data, reasons=2, points=True)).select(scores.columns), scores)
    for output in (screening.bins.transform, screening.reduce, lambda d: card.transform(d, "bin")):
        expected = output(whole)
        assert_same(rows_of(output(data)).cast(expected.schema), expected)


def test_a_comparison_and_a_column_of_scores(held, whole, card):
    data, options = held(whole), {"higher": "riskier", "weight": "w"}
    with warns("'AMOUNT' is missing in"):
        found, expected = (
            card.compare(d, "AMOUNT", amount="amount", **options) for d in (data, whole)
        )
        column, same = (rc.validate(d, "bad", score="AMOUNT", **options) for d in (data, whole))
    assert_same(found.summary, expected.summary)
    assert_same(found.swaps, expected.swaps)
    assert_same(column.bands, same.bands)


def test_bad_data_is_refused_in_our_own_words(held, whole):
    data = held(whole.with_columns(whole["w"].scatter(2500, -1)))
    with pytest.raises(rc.RiskcutError, match=r"^The weight 'w' is -1.0 in (row 2,501|a row)"):
        rc.varclus(data, weight="w")


def test_a_statistical_file(whole, tmp_path, monkeypatch):
    plain = whole.drop("debt.to `income`", "AMOUNT", "month")
    polars_readstat.write_readstat(plain, str(path := tmp_path / "loans.dta"))
    expected = rc.screen(path, "bad", **OPTIONS)
    monkeypatch.setenv("RISKCUT_TABLE_MB", "0.1")
    assert_same_screening(rc.screen(path, "bad", **OPTIONS), expected)


def test_text_codes_and_dates_mean_the_same(whole, held):
    place = pl.int_range(pl.len())
    data = whole.select(
        "bad",
        "bureau_score",
        use=pl.format("{}%", (pl.col("amount") / 300).round(1)),
        apps=pl.format("${}", pl.col("lender_apps_30d") * 10),
        housing=pl.when(place % 9 == 0)
        .then(pl.col("housing").str.to_uppercase())
        .otherwise("housing"),
        opened=pl.col("month").dt.to_string("%d %b %Y"),
        month=pl.col("month").dt.to_string("%b-%y"),
    )
    options = {"period": "month", "out_of_time": "2024-03"}
    with warns("has repeated values|letter case|'opened' is set aside, as a date"):
        bins, expected = (rc.fit_bins(rows, "bad", **options) for rows in (held(data), data))
    assert_same_bins(bins, expected)
    assert_same(bins.stability, expected.stability)
    assert (bins.notes, len(bins.notes)) == (expected.notes, 3)
    assert bins["use"].cuts


def test_a_target_of_fractions(held):
    data, options = losses(1500), {"columns": ["ltv", "security"], "weight": "w", "fit": "woe"}
    expected, found = (rc.fit_scorecard(own, "lgd", **options) for own in (data, held(data)))
    assert found.outcome == expected.outcome
    for table in map(attrgetter, ("points", "coefficients", "validation.summary")):
        assert_same(table(found), table(expected))


def test_reject_inference(held):
    accepts, rejects = applicants(2000)
    options = {"columns": ["ltv", "security"], "weight": "w", "fit": "woe", "reject_risk": 2}
    expected, found = (
        rc.fit_scorecard(accepts, "bad", rejects=own, inference="parcelling", **options)
        for own in (rejects, held(rejects))
    )
    for table in map(attrgetter, ("coefficients", "applicant_bins", "swaps")):
        assert_same(table(found), table(expected))
