"""Planted rules are found, and noise gives none."""

import numpy as np
import polars as pl
import pytest
from polars import col

import riskcut as rc
from tests.rules.tables import hits, noise, planted

pytestmark = pytest.mark.filterwarnings("ignore:No rule was found")


def parts_of(rule):
    return set(rule.split(" and "))


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (col("score0") >= 2.5, "score0 >= 2.5"),  # 0.6% of the rows
        (col("amount0") < 300, "amount0 < 300"),
        (col("dealer0").is_in(["d30", "d35"]), "dealer0 in (d30, d35)"),
        (col("amount1").is_null() & (col("count0") >= 3), "amount1 is missing and count0 >= 3"),
        (col("score0").is_between(1.5, 2), "1.5 <= score0 < 2"),
        (
            (col("score0") < -1) & (col("score1") >= 1) & col("region0").is_in(["east", "north"]),
            "score0 < -1 and score1 >= 1 and region0 in (east, north)",
        ),
    ],
    ids=str,
)
def test_a_planted_rule_is_found_with_no_other_condition_or_rule(rule, text):
    found = rc.find_rules(planted(noise(20_000, 2), rule), "bad")
    assert list(map(parts_of, found.rules)) == [parts_of(text)]


def test_conditions_that_are_weak_alone_are_found_among_strong_variables():
    frame = noise(40_000, 8)
    strong = sum(frame[f"score{n}"] + frame[f"count{n}"] - 1 for n in range(2, 8)).to_numpy()
    rule = (col("score0") < -1) & (col("score1") >= 1) & (col("region0") == "west")
    data = planted(frame, rule, usual=1 / (1 + np.exp(3.2 - 0.25 * strong)))
    ivs = rc.fit_bins(data, "bad").summary["variable"].to_list()
    assert min(map(ivs.index, ["score0", "score1", "region0"])) >= 12
    found = rc.find_rules(data, "bad", max_rules=3)
    assert {"score0 < -1", "score1 >= 1", "region0 = west"} in map(parts_of, found.rules)


@pytest.mark.parametrize("case", ["plain", "few bads", "uneven weights", "weighted goods"])
def test_noise_gives_no_rule(case):
    frame = noise(3_000, 2)
    for seed in range(1, 9):
        rng = np.random.default_rng(seed)
        bad = rng.random(frame.height) < (0.005 if case == "few bads" else 0.1)
        weights = {"uneven weights": rng.lognormal(0, 2, len(bad)), "weighted goods": 20 - 19 * bad}
        data = frame.with_columns(bad=bad, w=weights.get(case, 1))
        assert not rc.find_rules(data, "bad", weight="w" if case in weights else None, min_lift=1.1)


def test_no_rule_is_said_and_saved(tmp_path):
    data = planted(noise(500), pl.lit(False), usual=0.6)
    with pytest.warns(rc.RiskcutWarning, match="no lift reaches 2. Lower min_lift"):
        found = rc.find_rules(data, "bad", holdout=0.3)
    found.save(tmp_path / "none.json")
    loaded = rc.load(tmp_path / "none.json")
    loaded.report(tmp_path / "none.html")
    assert (loaded.table.height, loaded.summary["declined"].to_list()) == (0, [0, 0])
    assert repr(loaded).startswith("0 rules")
    assert loaded.apply(data)["declined"].to_list() == [0] * data.height


def test_the_limits_hold_and_no_rule_makes_an_earlier_one_idle():
    frame = noise(50_000)
    risk = 1 / (1 + np.exp(4 - 1.2 * frame["score0"] - 0.5 * frame["count0"]))
    data = planted(frame, pl.lit(False), usual=risk.to_numpy())
    limits = {"min_hit_rate": 0.005, "max_hit_rate": 0.02, "max_declined": 0.07, "min_lift": 3}
    found = rc.find_rules(data, "bad", max_conditions=2, **limits)
    table, applied = found.table, found.apply(data).drop("declined", "first_rule").to_numpy()
    assert len(found) > 2
    assert table["added_hit_rate"].is_between(0.005, 0.02).all()
    assert table["added_hit_rate"].sum() <= 0.07 + 1e-9
    assert table["added_lift"].min() >= 3
    assert max(len(parts_of(rule)) for rule in found.rules) == 2
    shared = applied.T @ applied
    assert (np.triu(shared, 1).max(axis=1) < shared.diagonal()).all()


def test_a_range_leaves_out_special_codes_and_says_so():
    frame = noise(20_000).select(
        "region0",
        bureau=pl.when(col("count0") == 3).then(-1).otherwise((600 + 100 * col("score0")).round()),
        flag=pl.when(col("count0") == 4).then(-9).otherwise(col("amount0")),
    )
    data = planted(frame, col("bureau").is_between(0, 399), col("flag") == -9)
    found = rc.find_rules(data, "bad", special=[-9, -1])
    assert sorted(found.rules) == ["bureau < 400 and bureau not in (-9, -1)", "flag = -9"]


@pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")
@pytest.mark.parametrize(
    "column",
    [
        (col("count0") / 10).cast(pl.Float32),
        (col("count0") / 10).cast(pl.Decimal(9, 2)),
        col("count0") + 2**60,
        col("count0") >= 4,
        pl.when(col("count0") >= 4).then(float("inf")).otherwise("score0"),
        pl.when(col("count0") >= 4).then(99_999_999).otherwise("amount0"),
        pl.when(col("count0") >= 4).then(pl.lit("refused")).otherwise(col("score0").cast(str)),
        pl.format("{}.7%", col("count0")),
        pl.format("${},000", col("count0") + 1),
        pl.format("grade {}a", col("count0").clip(0, 4)).cast(pl.Categorical),
    ],
)
def test_the_text_of_a_rule_hits_the_rows_that_the_search_chose_in_any_kind_of_column(column):
    data = planted(noise(5_000), col("count0") >= 4)
    table = data.select("bad", x=column)
    found = rc.find_rules(
        table, "bad", special={"x": "refused"} if "refused" in str(column) else ()
    )
    assert (found.apply(table)["declined"].to_numpy() == hits(data, col("count0") >= 4)).all()


def test_leaks_identifiers_dates_and_dropped_columns_are_not_searched():
    data = planted(noise(5_000), col("score0") >= 2).sort("bad")
    data = data.with_columns(
        loan_id=pl.int_range(pl.len()) + 1000,
        closed=pl.date(2024, 1 + col("bad"), 1),
        recovered=col("bad") * col("count0"),
        copy=col("score0"),
    )
    with pytest.warns(rc.RiskcutWarning, match="is set aside"):
        found = rc.find_rules(data, "bad", drop={"score0": "not allowed"})
    assert found.rules == ["copy >= 2"]
    assert set(found.set_aside) == {"loan_id", "closed", "recovered", "score0"}
    kept = rc.find_rules(data, "bad", columns=["recovered", "score0"], keep="recovered")
    assert "recovered" in kept.variables


def test_the_search_looks_beyond_the_users_rules():
    data = planted(noise(20_000), col("score0") >= 2, col("count0") >= 4)
    found = rc.find_rules(data, "bad", rules="score0 > 1.9")
    assert found.rules == ["score0 > 1.9", "count0 >= 4"]
    assert found.table["given"].to_list() == [True, False]


def test_with_a_card_only_the_approved_count(tmp_path):
    data = planted(noise(20_000), col("score0") >= 2, col("count0") >= 4)
    card = rc.fit_scorecard(data, "bad", columns=["score0"], overrides={"score0": {"cuts": [2]}})
    card.save(tmp_path / "card.json")
    cutoff = card.score(data)["score"].max()
    found = rc.find_rules(data, "bad", card=tmp_path / "card.json", cutoff=cutoff, exclude="score0")
    approved = data.filter(col("score0") < 2)
    assert found.rules == ["count0 >= 4"]
    assert found.table.equals(rc.find_rules(approved, "bad").table)
    assert found.measure(data).summary["rows"].to_list() == [approved.height] * 2
    assert (found.apply(data)["declined"].to_numpy() == hits(data, col("count0") >= 4)).all()
    with pytest.raises(rc.RiskcutError, match=r"lack goods or bads. The card's scores run from"):
        rc.find_rules(data, "bad", card=card, cutoff=cutoff + 1)
    with pytest.raises(rc.RiskcutError, match="both card and cutoff"):
        rc.find_rules(data, "bad", card=card)


def test_the_holdout_chooses_nothing_and_a_rule_that_fades_there_is_pointed_out():
    frame = noise(12_000).with_columns(month=pl.date(2024, 1 + pl.int_range(pl.len()) % 3, 1))
    late = col("month").dt.month() == 3
    data = planted(frame, ~late & (col("score0") >= 2), late & (col("count0") >= 4))
    with pytest.warns(rc.RiskcutWarning, match=r"Rule 1 has a lift of only .* in out_of_time"):
        found = rc.find_rules(data, "bad", period="month", out_of_time="2024-03-01")
    assert found.rules == ["score0 >= 2"]


def test_rules_hold_on_a_public_table(shared):
    found = rc.find_rules(shared / "data" / "credit" / "hmeq.csv", "BAD", holdout=0.3)
    assert "DEBTINC is missing" in found.rules[0]
    assert found.summary["lift"].min() > 3.5
