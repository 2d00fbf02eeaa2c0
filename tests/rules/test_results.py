"""The tables of rules, and their saving, reports, logs and engines."""

import json

import numpy as np
import openpyxl
import polars as pl
import pytest
from polars import col

import riskcut as rc
from riskcut.saved.files import _checksum
from tests.engine.loans import assert_same
from tests.rules.tables import noise, planted

OWN = {"score0 > 1.5": col("score0") > 1.5, "region0 = east": col("region0") == "east"}
OPTIONS = {"weight": "w", "holdout": "sample", "period": "month", "out_of_time": "2024-03-01"}


@pytest.fixture(scope="module")
def data():
    rng, rows = np.random.default_rng(5), 9_000
    frame = noise(rows).with_columns(
        w=rng.uniform(0.5, 2, rows),
        sample=rng.choice(["dev", "dev", "dev", "test"], rows),
        month=pl.date(2024, 1 + pl.int_range(rows) % 3, 9),
    )
    pair = (col("count0") >= 2) & col("amount0").is_null()
    return planted(frame, pair, col("score0") < -2).sort("bad", "score0")


@pytest.fixture(scope="module")
def found(data):
    return rc.find_rules(data, "bad", rules=list(OWN), **OPTIONS)


def figures(rows, hit):
    def rate(part):
        return (part["w"] * part["bad"]).sum() / part["w"].sum()

    own = rows.filter(hit)
    return pytest.approx((own["w"].sum() / rows["w"].sum(), rate(own), rate(own) / rate(rows)))


def test_the_figures_are_those_of_the_rows(found, data):
    (first, second), late = OWN.values(), col("month").dt.month() == 3
    groups = {
        "development": ~late & (col("sample") == "dev"),
        "test": ~late & (col("sample") == "test"),
        "out_of_time": late,
        "2024-02": col("month").dt.month() == 2,
    }
    table = pl.concat([found.table, found.periods.rename({"period": "sample"})])
    for label, chosen in groups.items():
        row, rows = table.filter(sample=label, rule=2), data.filter(chosen)
        names = ["hit_rate", "event_rate", "lift"]
        assert row[names].row(0) == figures(rows, second)
        assert row[[f"added_{name}" for name in names]].row(0) == figures(rows, second & ~first)
    later = data.filter(late)
    together = found.summary["declined", "declined_event_rate", "lift"].row(-1)
    assert together == figures(later, found.apply(later)["declined"] == 1)


def test_later_rows_are_measured_as_a_holdout_is(found, data):
    later = found.measure(data.filter(col("month").dt.month() == 3), by="month")
    assert later.summary["sample"].to_list() == ["development", "later"]
    expected = found.table.filter(sample="out_of_time").drop("sample")
    assert_same(later.table.filter(sample="later").drop("sample"), expected)
    assert_same(later.periods.drop("period"), expected)
    with pytest.raises(rc.RiskcutError, match=r"no column 'score0' \(needed by the rules"):
        found.measure(data.drop("score0"))


def test_apply_gives_the_kind_of_table_that_came_in(found, data, tmp_path):
    expected, frame = found.apply(data), data.to_pandas().set_axis(range(5, 9_005))
    each = expected.drop("declined", "first_rule").to_numpy()
    assert (expected["first_rule"] == np.where(each.any(1), each.argmax(1) + 1, 0)).all()
    assert found.apply(frame).equals(expected.to_pandas().set_axis(frame.index))
    assert found.apply(data, out=tmp_path / "out.parquet") == data.height
    assert pl.read_parquet(tmp_path / "out.parquet").equals(data.hstack(expected))


@pytest.mark.parametrize("engine", ["batches", pytest.param("spark", marks=pytest.mark.slow)])
def test_every_engine_gives_the_same_rules(engine, data, request, tmp_path, monkeypatch):
    data = data.select("count0", col("amount0") // 1000, "w", "bad")
    card = rc.fit_scorecard(data, "bad", columns=["count0"], overrides={"count0": {"cuts": [3]}})
    options = {"card": card, "cutoff": card.score(data)["score"].max(), "weight": "w"}
    options |= {"max_rules": 1, "max_conditions": 2}
    expected = rc.find_rules(data, "bad", **options)
    if engine == "spark":
        table = (
            request.getfixturevalue("spark_session").createDataFrame(data.to_arrow()).coalesce(2)
        )
    else:
        monkeypatch.setenv("RISKCUT_TABLE_MB", "0.08")
        data.write_parquet(table := tmp_path / "loans.parquet")
    other, hits = rc.find_rules(table, "bad", **options), expected.apply(data)
    assert (len(expected), expected.summary["rows"][0]) == (1, (data["count0"] < 3).sum())
    assert_same(other.table, expected.table)
    applied = other.apply(table)
    applied = pl.from_arrow(applied.toArrow()) if engine == "spark" else applied
    assert applied[hits.columns].equals(hits)


def test_the_order_of_the_rows_changes_nothing(found, data):
    shuffled = data.sample(fraction=1, shuffle=True, seed=0)
    assert len(found) == 4
    assert_same(rc.find_rules(shuffled, "bad", **found.options).table, found.table)


def test_saved_rules_load_whole_and_a_changed_file_is_refused(found, data, tmp_path):
    found.save(path := tmp_path / "rules.json")
    loaded = rc.load(path)
    assert loaded == found
    assert loaded.periods.equals(found.periods)
    assert loaded.apply(data).equals(found.apply(data))
    with pytest.raises(rc.RiskcutError, match="holds policy rules"):
        rc.fit_scorecard(data, "bad", path)
    text = path.read_text(encoding="utf-8")
    for change in (
        lambda content: content["rules"][0].update(colour="red"),
        lambda content: content["rules"][0]["conditions"][0]["holds"].pop(),
        lambda content: content["rules"].pop(),
        lambda content: content["options"].update(max_rules=-1),
    ):
        document = json.loads(text)
        change(document["content"])
        path.write_text(json.dumps(document | {"checksum": _checksum(document["content"])}))
        with pytest.raises(rc.RiskcutError, match="is damaged"):
            rc.load(path)


@pytest.mark.filterwarnings("ignore:.*extension is not supported", "ignore:In the rule")
def test_the_reports_show_each_rule_as_text(data, tmp_path):
    found = rc.find_rules(data, "bad", rules='region0 in (east, "<b>x")', **OPTIONS)
    found.report(tmp_path / "rules.html")
    found.report(tmp_path / "rules.xlsx")
    page = (tmp_path / "rules.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page
    book = openpyxl.load_workbook(tmp_path / "rules.xlsx")
    for sheet, table in (("Rules", found.table), ("Periods", found.periods)):
        cells = [cell for row in book[sheet].values for cell in row]
        assert set(found.rules) < set(cells)
        assert pytest.approx(table["added_lift"][-1]) in cells


@pytest.mark.filterwarnings("ignore::riskcut.RiskcutWarning")
def test_rules_on_logs_are_applied_to_raw_events():
    data, logs = rc.demo_logs(500)
    apps, rule = {"lender_apps": logs["lender_apps"]}, "lender_apps_count_7d >= 5"
    found = rc.find_rules(data, "bad", as_of="applied_at", logs=apps, rules=rule, max_rules=0)
    events = {"lender_apps": logs["lender_apps"]["data"]}
    expected = rc.demo_data(500)["lender_apps_7d"] >= 5
    assert (found.apply(data, logs=events)["declined"] == expected).all()
    assert found.measure(data, logs=events).table["count"].to_list() == [expected.sum()] * 2


def test_a_target_of_fractions_gives_rules_on_its_mean(tmp_path):
    frame, rng = noise(6_000), np.random.default_rng(2)
    losses = frame.with_columns(lgd=rng.beta(0.3, 1.5, frame.height))
    with pytest.warns(rc.RiskcutWarning, match="No rule was found"):
        assert not rc.find_rules(losses, "lgd", min_lift=1.1)
    risky = col("score0") >= 2
    losses = losses.with_columns(lgd=pl.when(risky).then(1 - col("lgd")).otherwise("lgd"))
    found, hit = rc.find_rules(losses, "lgd"), losses.filter(risky)["lgd"]
    assert found.rules == ["score0 >= 2"]
    figures = found.measure(losses).table["count", "sum", "added_mean", "lift"].rows()
    expected = len(hit), hit.sum(), hit.mean(), hit.mean() / losses["lgd"].mean()
    assert figures == [pytest.approx(expected)] * 2
    found.save(tmp_path / "rules.json")
    rc.load(tmp_path / "rules.json").report(tmp_path / "rules.html")
    page = (tmp_path / "rules.html").read_text(encoding="utf-8")
    shown = page.partition('<section id="summary"')[2].partition("<script")[0]
    assert "Mean, declined" in shown
    assert "bad" not in (shown + repr(found)).lower()


def test_a_dict_is_one_applicant(data):
    found = rc.find_rules(data, "bad", rules=list(OWN), exclude=["w", "month"], max_rules=2)
    rows = data.sample(300, seed=0)
    assert [found.apply(row) for row in rows.rows(named=True)] == found.apply(rows).to_dicts()
    with pytest.raises(rc.RiskcutError, match="The applicant has no 'region0'"):
        found.apply({"score0": 1})


def test_with_no_rule_nobody_is_declined(data, tmp_path):
    with pytest.warns(rc.RiskcutWarning, match="No rule was found"):
        none, rows = rc.find_rules(data, "bad", columns="score0", min_lift=90), data.head(3)
    zeros = {"declined": 0, "first_rule": 0}
    assert none.apply({}) == zeros
    assert none.apply(rows).to_dicts() == [zeros] * 3
    assert none.apply(rows.to_pandas()).to_dict("records") == [zeros] * 3
    rows.write_csv(tmp_path / "rows.csv")
    assert none.apply(tmp_path / "rows.csv").to_dicts() == [zeros] * 3
    assert none.apply(tmp_path / "rows.csv", out=tmp_path / "out.csv") == 3
    assert pl.read_csv(tmp_path / "out.csv")["declined"].to_list() == [0] * 3
    assert none.measure(data).summary["declined"].to_list() == [0, 0]
