"""What a column means is the same for every kind of table, and every guess is said."""

from contextlib import nullcontext
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import riskcut as rc
from tests.notes import warns

N = 3_000
RNG = np.random.default_rng(11)
X = RNG.integers(0, 1_000, N)
Y = (RNG.random(N) < 0.05 + X / 4_000).astype(int)
CHANCE = RNG.random(N)


def table(**columns):
    return pl.DataFrame({"x": X, "y": Y} | columns)


@pytest.fixture(params=["csv", "parquet", "polars", "lazy", "pandas", "arrow"])
def held(request, tmp_path):
    """Gives a frame's rows as one kind of table."""

    def hold(frame):
        if request.param in ("csv", "parquet"):
            getattr(frame, f"write_{request.param}")(path := tmp_path / f"data.{request.param}")
            return path
        kinds = {"polars": frame.clone, "lazy": frame.lazy, "pandas": frame.to_pandas}
        return kinds.get(request.param, frame.to_arrow)()

    return hold


def codes_of(bins, name):
    return sorted(label[9:] for label in bins[name].table["bin"] if label.startswith("Special: "))


SPELLINGS = {
    "plain": (lambda n: f"{n}", lambda n: n),
    "padded": (lambda n: f" {n}\u00a0", lambda n: n),
    "percent": (lambda n: f"{n / 10:.2f}%", lambda n: n / 1_000),
    "dollars": (lambda n: f"${n * 25:,}", lambda n: n * 25),
    "euros": (lambda n: f"{n * 2.5:,.2f} €", lambda n: n * 2.5),
    "yuan": (lambda n: f"{n}元", lambda n: n),
    "months": (lambda n: f"{n} months", lambda n: n),
    "brackets": (lambda n: f"({n + 1})", lambda n: -n - 1),
}


def test_numbers_in_text_give_the_bins_and_woe_of_the_numbers(held):
    gaps = np.where(CHANCE < 0.05, np.array(["", "N/A", "NA", "?"])[X % 4], None).tolist()
    text, numbers = {"y": Y}, {"y": Y}
    for name, (spelt, meant) in SPELLINGS.items():
        cells = list(zip(X.tolist(), gaps, strict=True))
        text[name] = [spelt(n) if gap is None else gap for n, gap in cells]
        numbers[name] = [meant(n) if gap is None else None for n, gap in cells]
    data, typed = held(pl.DataFrame(text)), pl.DataFrame(numbers)
    bins, expected = rc.fit_bins(data, "y"), rc.fit_bins(typed, "y")
    assert_frame_equal(bins.table, expected.table)
    coded = bins.transform(data)
    coded = coded.collect() if isinstance(coded, pl.LazyFrame) else pl.DataFrame(coded)
    assert_frame_equal(coded, expected.transform(typed))


def test_pandas_and_the_path_give_one_card_of_lendingclub(shared):
    path, options = shared / "data/credit/lendingclub.csv", {"event": "Charged Off"}
    by_path = rc.fit_scorecard(path, "loan_status", keep="revol_util", **options)
    frame = pd.read_csv(path)
    card = rc.fit_scorecard(frame, "loan_status", keep="revol_util", **options)
    assert_frame_equal(card.points, by_path.points)
    assert card.score(frame)["score"].tolist() == by_path.score(path)["score"].to_list()


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["52.000", "1.250", "950"], "decimals or thousands.*--decimal"),
        (["$100", "¥100", "$5"], r"mixes the units '\$', '¥'"),
        (["10%", "20%", "30"], "mixes percentages"),
    ],
)
def test_numbers_in_doubt_are_set_aside_with_the_cause(held, cells, cause):
    with warns(f"'amount' is set aside: .*{cause}"):
        bins = rc.fit_bins(held(table(x=X / 10, amount=np.array(cells)[X % 3])), "y")
    assert list(bins) == ["x"]


def test_the_decimal_mark_that_was_given_is_remembered(held):
    data = held(table(amount=np.array(["950", "1.250", "52.000"])[X // 334]))
    card = rc.fit_scorecard(data, "y", columns="amount", decimal=",", find_codes=False)
    scores = [card.score({"amount": n})["score"] for n in (950, 1_250, 52_000)]
    assert scores == sorted(set(scores), reverse=True)
    new = pl.DataFrame({"amount": ["950", "1.250", "52.000"], "rate": [0.5, 0.25, 1.5]})
    scored = card.score(held(new))
    assert (
        list((scored.collect() if isinstance(scored, pl.LazyFrame) else scored)["score"].to_numpy())
        == scores
    )


DAYS = [date(2019, 1, 1) + timedelta(days) for days in RNG.integers(0, 1_000, N).tolist()]
FORMATS = [
    *("%Y-%m", "%Y/%m", "%Y.%m", "%m.%Y", "%Y%m", "%m%Y", "%m/%Y", "%m/%y", "%YM%m"),
    *("%b-%y", "%b-%Y", "%B %Y", "%b%y", "%y-%b", "%Y年%m月", "%Y년 %m월"),
    *("Q{q} %Y", "%YQ{q}", "%Y-Q{q}", "FY%y Q{q}"),
    *("%y-%m", "%y/%m", "%Y. %m.", "T{q} %Y", "%Y-T{q}", "Qtr {q} %Y", "%Y年{q}季度"),
    *("%B %dth, %Y", "%d-%b-%y 07.30.00.000000 AM"),
    *("%Y-%m-%d", "%y%m%d", "%Y%m%d", "%d%m%Y", "%d/%m/%Y", "%m/%d/%y", "%d%b%Y", "%Y_%m_%d"),
    *("%d%m%y", "%m%d%y", "%m%d%Y"),
    *("%a, %d %b %Y", "%B %d, %Y", "%Y年%m月%d日", "%Y%m%dT070000", "%Y%m%d070000"),
    *("%Y-%m-%dT07:00+08:00", "%Y-%m-%d 23:30:00 EST", "%m/%d/%Y 11:30 PM"),
]
DATES = {
    **{
        spelling: [day.strftime(spelling.format(q=(day.month + 2) // 3)) for day in DAYS]
        for spelling in FORMATS
    },
    "date": DAYS,
    "yyyymm": [day.year * 100 + day.month for day in DAYS],
    "SAS": [(day - date(1960, 1, 1)).days for day in DAYS],
    "Excel": [(day - date(1899, 12, 30)).days + 0.25 for day in DAYS],
    "Unix": [(day - date(1970, 1, 1)).days * 86_400 for day in DAYS],
}


@pytest.mark.parametrize("held", ["csv", "pandas"], indirect=True)
@pytest.mark.parametrize("spelling", DATES)
def test_a_date_in_any_spelling_is_set_aside_and_serves_as_a_period(held, spelling):
    name = "ApprovalDate" if spelling in ("SAS", "Excel", "Unix") else "opened"
    data = held(table(**{name: DATES[spelling]}))
    with warns(f"'{name}' is set aside, as a date.*period"):
        assert list(rc.fit_bins(data, "y")) == ["x"]
    bins = rc.fit_bins(data, "y", period=name, every="quarter", out_of_time="2021-01-01")
    quarters = sorted({f"{day.year}-Q{(day.month + 2) // 3}" for day in DAYS})
    assert bins.stability["group"].to_list() == ["out_of_time", *quarters]
    assert bins.outcome.held_out == sum(day.year == 2021 for day in DAYS)


@pytest.mark.parametrize("spelling", ["%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y"])
@pytest.mark.parametrize("first", [1996, 2002, 2011, 2022])
@pytest.mark.parametrize("step", ["1d", "1mo"])
def test_digits_are_read_in_the_order_in_which_they_were_written(spelling, first, step):
    days = pl.date_range(date(first, 1, 1), date(first + 2, 12, 31), step, eager=True)
    days = days.gather(np.arange(N) % len(days))
    data = table(opened=days.dt.to_string(spelling).cast(pl.Int64))
    periods = rc.fit_bins(data, "y", period="opened").stability
    assert_frame_equal(periods, rc.fit_bins(table(opened=days), "y", period="opened").stability)


def test_digits_whose_order_is_open_are_not_guessed():
    data = table(open_dt=np.array([10_324, 20_524, 110_424, 120_724])[X % 4])
    assert rc.fit_bins(data, "y", period="open_dt").stability.height == 4
    with pytest.raises(rc.RiskcutError, match="not dates"):
        rc.fit_bins(data, "y", period="open_dt", out_of_time="2024-06-01")


@pytest.mark.parametrize("name", ["issue_d", "dateOfBirth", "OPEN_DT", "申请日期"])
def test_day_numbers_are_known_by_their_name(name):
    with warns(f"'{name}' is set aside, as a date"):
        assert list(rc.fit_bins(table(**{name: DATES["SAS"]}), "y")) == ["x"]


@pytest.mark.parametrize(
    "first",
    [
        *(date(2021, 1, 1), pd.Timestamp("2021-01-01"), np.datetime64("2021-01-01")),
        *("2021", 2021, "2021-01", 202101, "20210101", "2021Q1", "Jan-2021", "1 Jan 2021"),
    ],
    ids=repr,
)
def test_out_of_time_takes_any_spelling_and_is_never_seen(first):
    data = table(day=DAYS)
    card = rc.fit_scorecard(data, "y", columns="x", period="day", out_of_time=first)
    early = data.filter(pl.col("day").dt.year() < 2021)
    assert_frame_equal(card.points, rc.fit_scorecard(early, "y", columns="x").points)
    assert_frame_equal(rc.fit_scorecard(data, "y", **card.options).points, card.points)


def test_out_of_time_says_what_it_cannot_do():
    data = table(day=DAYS, wave=X % 5, word=np.array(["a", "b"])[X % 2])
    for options, message in [
        ({"out_of_time": "2021"}, "needs period"),
        ({"period": "day", "out_of_time": "soon"}, "should be a date"),
        ({"period": "day", "out_of_time": "01/02/2021"}, "should be a date"),
        ({"period": "day", "out_of_time": "2030"}, "No row with an outcome is as late"),
        ({"period": "day", "out_of_time": "2000"}, "no development row"),
        ({"period": "word", "out_of_time": "2021"}, "not dates"),
    ]:
        with pytest.raises(rc.RiskcutError, match=message):
            rc.fit_bins(data, "y", columns="x", **options)
    options = {"columns": "x", "period": "day", "out_of_time": "01/02/2021", "date_order": "dmy"}
    later = sum(day >= date(2021, 2, 1) for day in DAYS)
    assert rc.fit_bins(data, "y", **options).outcome.held_out == later
    numbered = rc.fit_bins(data, "y", columns="x", period="wave", out_of_time=4, holdout=0.2)
    assert set(numbered.holdout["sample"]) == {"holdout", "out_of_time"}


@pytest.mark.parametrize(("spelling", "gap"), [("date", None), ("yyyymm", np.nan), ("%b-%y", "x")])
def test_rows_with_no_date_are_counted_aloud(spelling, gap):
    data = table().to_pandas().assign(day=[gap] * 7 + DATES[spelling][7:])
    with warns("'day' has no date in 7 rows"):
        rc.fit_bins(data, "y", period="day", out_of_time="2021")


def clean(rng, n):
    """Columns that need no word, though some come near to codes, dates or identifiers."""
    some = rng.random(n)
    return {
        "count": rng.poisson(0.3, n),
        "long count": rng.negative_binomial(0.2, 0.05, n),
        "sparse count": np.where(some < 0.02, rng.geometric(0.3, n), 0),
        "mostly missing": np.where(some < 0.03, rng.integers(1, 500, n), np.nan),
        "amount": rng.lognormal(9, 1, n).round(2),
        "round amount": (rng.lognormal(9, 1, n) / 500).round() * 500,
        "capped": np.minimum(rng.lognormal(9, 1, n), 35_000).round(),
        "none or much": np.where(some < 0.3, 0, rng.uniform(5_000, 50_000, n).round()),
        "price": rng.integers(1_900, 2_100, n) * 100,
        "heavy tail": rng.pareto(2.5, n),
        "two heavy tails": rng.standard_t(3, n),
        "signed": (rng.normal(size=n) * 8).round(),
        "direction": rng.integers(-1, 2, n),
        "opinion": rng.integers(-2, 3, n),
        "index": rng.integers(10_100, 11_300, n),
        "rupiah": rng.integers(100, 900, n) * 10_000_000,
        "rating": rng.integers(1, 6, n),
        "term": rng.choice([36, 60, 360], n),
        "limit": rng.choice([1_000, 2_000, 3_000, 5_000, 10_000, 25_000], n),
        "rate": rng.choice([5.99, 7.99, 9.99, 12.99, 29.99], n),
        "age": rng.normal(42, 12, n).clip(18, 85).astype(int),
        "year": rng.integers(1990, 2024, n),
        "days_since_update": rng.integers(3_000, 9_000, n),
        "months_as_customer": rng.integers(0, 300, n),
        "income_rank": rng.permutation(n) + 1,
    }


@pytest.mark.parametrize("rows", [600, 5_000, 30_000])
@pytest.mark.parametrize("seed", range(3))
def test_a_clean_table_stays_quiet_and_so_does_its_next_sample(rows, seed):
    rng = np.random.default_rng(seed)
    first, later = (pl.DataFrame(clean(rng, rows) | {"y": rng.random(rows) < 0.2}) for _ in "ab")
    bins = rc.fit_bins(first, "y")
    assert (bins.notes, bins.set_aside) == ([], {})
    bins.transform(later)


def test_places_employers_and_bands_are_levels():
    rng, rows = np.random.default_rng(0), 30_000
    data = {
        "zip": [f"{n:05}" for n in rng.choice(rng.integers(500, 99_999, 2_000), rows)],
        "employer": [f"firm {n}" for n in rng.zipf(1.4, rows)],
        "band": rng.choice(["1-3", "4-9", "10-12"], rows),
        "version": rng.choice(["1.2.3", "1.10.2", "2.0.1"], rows),
        "month": rng.choice(["jan", "feb", "may"], rows),
    }
    bins = rc.fit_bins(pl.DataFrame(data | {"y": rng.random(rows) < 0.2}), "y")
    assert [name for name in bins if bins[name].groups] == list(data)


CLEAN = clean(np.random.default_rng(1), N)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (CLEAN["amount"], [99_999_999]),
        (CLEAN["amount"], [-1]),
        (CLEAN["amount"], [-99_999, 999_999_999]),
        (-RNG.integers(1, 7_000, N), [365_243]),
        (RNG.integers(30, 96, N), [-9]),
        (RNG.integers(0, 96, N), [-9, -8, -7]),
        (RNG.normal(680, 60, N).clip(300, 850).round(), [0, 999]),
        (CLEAN["count"], [96, 98]),
        (CLEAN["count"], [-9]),
        (CLEAN["count"], [-1]),
        (CLEAN["count"].clip(0, 2), [-1]),
        (CLEAN["rating"], [9]),
        (CLEAN["rating"], [-1]),
        (CLEAN["year"], [1900, 9999]),
        (CLEAN["two heavy tails"], [-999.9]),
        (RNG.pareto(1.2, N), [999_999_999]),
    ],
    ids=lambda given: str(given) if isinstance(given, list) else "",
)
@pytest.mark.parametrize("dtype", [pl.Float64, pl.String])
def test_an_undeclared_code_gets_its_own_bin_and_a_note(values, codes, dtype):
    values = values.astype(float)
    for place, code in enumerate(codes):
        values[place::50] = code
    data = table(v=pl.Series(values).cast(dtype))
    with warns(f"'v' has repeated values.*{codes[0]}.*special.*find_codes"):
        bins = rc.fit_bins(data, "y")
    assert codes_of(bins, "v") == sorted(map(str, codes))
    assert_frame_equal(bins.table, rc.fit_bins(data, "y", special={"v": codes}).table)


@pytest.mark.parametrize(
    "options",
    [
        {"find_codes": False},
        {"special": {"v": []}},
        {"special": {"v": [-5]}},
        {"overrides": {"v": {"find_codes": False}}},
        {"overrides": {"v": {"cuts": [5_000]}}},
        {"recipe": "classic", "method": "quantile"},
    ],
    ids=str,
)
def test_the_users_word_stands_over_a_code(options):
    bins = rc.fit_bins(table(v=np.where(CHANCE < 0.05, 99_999, X)), "y", **options)
    assert "99999" not in codes_of(bins, "v")


def test_the_codes_of_public_tables_are_found(shared):
    with warns("'Income' has repeated values.*99999999"):
        bins = rc.fit_bins(shared / "data/other/catalan_raw.csv", "Status", event=2, non_event=1)
    assert bins.outcome.indeterminate == 1
    with warns("'DAYS_EMPLOYED' has repeated values.*365243"):
        rc.fit_bins(shared / "data/tables/homecredit.parquet", "y", columns="DAYS_*")


HOMES = np.array(
    ["own", "own", "Own", "OWN", "own ", "\u00a0own", "rent", "Rent\t", "rent", "rent"]
)


def test_spellings_of_one_level_are_merged(held):
    with warns("'home' has levels that differ only in letter case.*match_case"):
        bins = rc.fit_bins(held(table(home=HOMES[X // 100])), "y")
    assert bins["home"].groups == [["own"], ["rent"]]
    new = pl.DataFrame({"home": ["oWn", " RENT\u3000"]})
    assert bins.transform(new, "bin", columns="home")["home"].to_list() == ["own", "rent"]


@pytest.mark.parametrize(
    "options",
    [
        {"match_case": True},
        {"overrides": {"grade": {"match_case": True}}},
        {"overrides": {"grade": {"groups": [["a"], ["A"]]}}},
    ],
    ids=str,
)
def test_cases_can_be_kept_apart(options):
    bins = rc.fit_bins(table(grade=np.where(X < 500, "a", "A")), "y", **options)
    new = pl.DataFrame({"grade": ["a ", "A"]})
    assert bins.transform(new, "bin", columns="grade")["grade"].to_list() == ["a", "A"]


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("customer_id", "C{:06}"),
        ("customer_id", "{}"),
        ("CustomerID", "{:010}"),
        ("contact", "person{}@mail.test"),
        ("ref", "K-{}"),
    ],
)
def test_an_identifier_with_several_rows_each_is_set_aside(held, name, spelling):
    who = np.repeat(np.arange(1_200) * 7 + 1_000, 6)
    data = pl.DataFrame({name: map(spelling.format, who), "x": who % 5, "y": who % 3 == 0})
    with warns(f"'{name}' is set aside, as an identifier, with about 6 rows.*keep"):
        assert list(rc.fit_bins(held(data), "y")) == ["x"]
    assert name in rc.fit_bins(data, "y", columns=name)


@pytest.mark.parametrize(
    ("name", "spelling", "people", "each"),
    [
        ("contact", "person{}@mail.test", 30, 6),
        ("contact", "person{}@mail.test", 30, 150),
        ("customer_id", "{}", 50, 12),
        ("LoanID", "L{}", 50, 120),
        ("borrower", "B{}", 500, 6),
        ("account", "{}", 500, 6),
        ("last_name", "Name {}", 500, 6),
        ("ref", "4400{}913", 500, 6),
        ("ref", "+44 (20) 7946-{}", 500, 12),
    ],
)
def test_a_few_people_are_no_category(name, spelling, people, each):
    who = np.repeat(np.arange(people) * 7 + 1_000, each)
    data = pl.DataFrame({name: map(spelling.format, who), "branch_id": who % 25, "y": who % 3 == 0})
    with warns(f"'{name}' is set aside, as an identifier"):
        assert list(rc.fit_bins(data, "y")) == ["branch_id"]


@pytest.mark.parametrize("each", [2, 6, 50])
def test_consecutive_account_numbers_that_repeat_are_an_identifier(each):
    who = np.repeat(np.arange(500), each)
    data = pl.DataFrame({"ref": who + 4_400_000_000, "amount": who + 1_000, "y": who % 3 == 0})
    with warns("'ref' is set aside") if each > 2 else nullcontext():
        assert list(rc.fit_bins(data, "y")) == ["amount"]


@pytest.mark.parametrize(
    ("order", "spelling", "n_days"), [("dmy", "%d%m%y", 1), ("mdy", "%m%d%Y", 12)]
)
def test_date_order_settles_a_period_in_digits(order, spelling, n_days):
    days = [date(2024, 1 + row % 12, 1 + row // 12 % n_days) for row in range(N)]
    data = table(opened=[int(day.strftime(spelling)) for day in days])
    months = [f"2024-{month:02}" for month in range(1, 13)]
    first = date(2024, 10, 1).strftime(spelling)
    bins = rc.fit_bins(data, "y", period="opened", out_of_time=first, date_order=order)
    assert bins.stability["group"].to_list() == ["out_of_time", *months]
    assert bins.outcome.held_out == N / 4
    card = rc.fit_scorecard(table(), "y", fit="woe")
    assert card.monitor(data, by="opened", date_order=order).summary["period"].to_list() == months


def test_a_padded_identifier_is_just_an_identifier(held):
    ids = [f"{n:010}" for n in np.random.default_rng(0).choice(10**7, N, replace=False)]
    assert rc.fit_bins(held(table(reference=ids)), "y").set_aside == {"reference": "an identifier"}


STATUS = np.where(
    CHANCE < 0.2, "Current", np.array([["Paid", "Closed"], ["Default", "Late"]])[Y, X % 2]
)
STATUSES = {"event": ["Default", "late"], "non_event": ["Paid", "Closed"]}


def test_statuses_are_listed_and_the_rest_are_indeterminate(held, tmp_path):
    data, known = held(table(y=STATUS)), table().filter(CHANCE >= 0.2)
    for options in ({}, {"event": "Default"}, {"event": STATUSES["event"]}):
        with pytest.raises(rc.RiskcutError, match=r"event= \(--event\).*non_event="):
            rc.fit_scorecard(data, "y", **options)
    card = rc.fit_scorecard(data, "y", columns="x", **STATUSES)
    assert_frame_equal(card.points, rc.fit_scorecard(known, "y", columns="x").points)
    assert (card.outcome.indeterminate, card.outcome.rows_read) == (N - known.height, N)
    card.save(tmp_path / "card.json")
    with warns(f"{N - known.height} rows are indeterminate.*'Current'"):
        assert rc.load(tmp_path / "card.json").validate(data).gini == card.validation.gini


def test_validation_takes_statuses_of_its_own():
    card, data = rc.fit_scorecard(table(), "y", columns="x"), table(y=STATUS)
    with pytest.raises(rc.RiskcutError, match="non_event="):
        card.validate(data)
    with warns("indeterminate"):
        validation = card.validate(data, **STATUSES)
        assert card.monitor(data, **STATUSES).summary["gini"][0] == validation.gini
    assert validation.gini == card.validate(table().filter(CHANCE >= 0.2)).gini


def test_statuses_that_cannot_be_meant_are_pointed_out():
    data = table(y=STATUS)
    with warns("No row's 'y' is 'Lat'"):
        rc.fit_bins(data, "y", event=["Default", "Lat"], non_event="Paid")
    with pytest.raises(rc.RiskcutError, match="both event and non_event"):
        rc.fit_bins(data, "y", event=["Late", "Paid"], non_event="paid")
    assert rc.fit_bins(data, "y", event=["Default", "Late", "Current", "Closed"]).outcome.rows == N


@pytest.mark.parametrize("name", ["weight", "_freq_", "SAMP_WGT", "wt"])
def test_weights_that_were_not_given_are_pointed_out(name):
    data = table(**{name: np.where(Y, 1, 4.75)})
    with warns(f"'{name}' looks like the rows' weights.*--weight"):
        screening = rc.screen(data, "y")
    assert screening.selected == ["x"]
    assert not any("leak" in note for note in screening.notes)
    assert rc.screen(data, "y", weight=name).notes == []


def test_a_weight_that_is_a_measurement_is_not():
    assert rc.screen(table(weight=X / 10 + 40), "y").notes == []


@pytest.mark.parametrize(
    ("rows", "bad_rate", "bads", "goods", "is_leak"),
    [
        (20_000, 0.25, 826, 0, True),
        (3_000, 0.122, 154, 2, True),
        (50_000, 0.02, 150, 0, True),
        (1_000, 0.3, 14, 0, False),
        (700, 0.11, 14, 0, False),
        (20_000, 0.2, 800, 200, False),
    ],
)
@pytest.mark.parametrize("kind", ["amount", "value", "level"])
def test_a_leak_is_judged_by_its_evidence(rows, bad_rate, bads, goods, is_leak, kind):
    rng, place = np.random.default_rng(0), np.arange(rows)
    marked, other = (place < bads) | (place >= rows - goods), rng.integers(1, 900, rows)
    columns = {
        "amount": marked * other,
        "value": np.where(marked, 574.5, other),
        "level": np.where(marked, "sold", np.array(["a", "b", "c"])[other % 3]),
    }
    data = pl.DataFrame({"v": columns[kind], "y": place < rows * bad_rate})
    if is_leak:
        with warns("'v' is set aside, as likely a leak.*keep"):
            assert rc.screen(data, "y").selected == []
        assert rc.screen(data, "y", keep="v").notes == []
    else:
        assert rc.screen(data, "y").notes == []


def test_patterns_choose_columns():
    data = table(revol_bal=X // 2, revol_util=X / 7, rev=X // 3, **{"a[1]": X, "a*": X // 5})
    assert list(rc.fit_bins(data, "y", columns="revol_*")) == ["revol_bal", "revol_util"]
    assert list(rc.fit_bins(data, "y", exclude=["re*", "a[?]"])) == ["x", "a*"]
    assert list(rc.fit_bins(data, "y", columns="a*")) == ["a*"]
    assert "y" not in rc.fit_bins(data, "y", columns="*")
    assert rc.varclus(data, columns="rev*").variables.height == 3
    assert set(rc.information_gain(data, "y", columns="*_???")["variable"]) == {"revol_bal"}
    bins = rc.fit_bins(data, "y")
    for given in ({}, {"bins": bins}):
        assert rc.fit_scorecard(data, "y", columns="*_u*", **given).variables == ["revol_util"]
    with pytest.raises(rc.RiskcutError, match=r"no column 'loan_\*'"):
        rc.fit_bins(data, "y", exclude="loan_*")


def test_an_order_keeps_only_neighbours_together(held):
    order = ["< 1 year", "1 year", *(f"{n} years" for n in range(2, 9)), "10+ years"]
    data = held(table(job=np.array(order)[X // 100]))
    bins = rc.fit_bins(data, "y", overrides={"job": {"order": order}})
    assert len(bins["job"].groups) > 2
    assert [level for group in bins["job"].groups for level in group] == order
    assert rc.fit_bins(data, "y", **bins.options) == bins
    with pytest.raises(rc.RiskcutError, match=r"leaves out '10\+ years'"):
        rc.fit_bins(data, "y", overrides={"job": {"order": order[:-1]}})


def test_an_order_may_name_levels_that_are_numbers_with_a_unit(held):
    order = [f"{n} years" for n in range(2, 22)]
    data = held(table(job=np.array(order)[X // 50]))
    bins = rc.fit_bins(data, "y", overrides={"job": {"order": order}})
    assert [level for group in bins["job"].groups for level in group] == order
