"""A rule's SQL hits the rows that Python does."""

import polars as pl
import pytest
import sqlglot

import riskcut as rc
from tests.export.cards import SQL, on
from tests.rules.test_wording import TYPED, applications, measured

pytestmark = pytest.mark.filterwarnings("ignore:In the rule", "ignore:Log ")


@on(SQL)
def test_the_query_hits_the_same_rows(target):
    # Spark is slow to plan, and its look-ups are tested elsewhere.
    typed = list(TYPED)[:: 8 if target.name == "spark" else 1]
    rules = measured([*typed, 'job = "a\n; DROP ${x} &y */"'])
    rows = applications().head(150).drop("opened")
    rows = rows.with_columns(rows["region"].scatter([0, 1, 2, 3], ["moon", None, " EAST", "N/A"]))
    got = pl.DataFrame(target.run(rules, rows, keep="loan_id")).sort("loan_id")
    assert got.drop("loan_id").equals(rules.apply(rows))


@pytest.mark.parametrize(
    ("ours", "theirs"), {"hive": "hive", "sqlserver": "tsql", "oracle": "oracle"}.items()
)
def test_the_other_dialects_parse(ours, theirs):
    query = measured(["age < 21 and region in (north, east)", "job is missing"]).to_sql(ours)
    names = sqlglot.parse_one(query, theirs).named_selects
    assert [name.lower() for name in names] == ["declined", "first_rule", "*"]


def test_columns_are_carried_over_renamed_and_kept_apart_from_the_results(sqlite):
    rows = applications().select("age", "bad")
    plain = measured("age < 21", rows)
    got = sqlite.run(plain, rows.rename({"age": "years"}), rename={"age": "years"})
    assert list(got) == ["declined", "first_rule", "rule_1", "years", "bad"]
    rows = rows.with_columns(Declined=7)
    with pytest.warns(rc.RiskcutWarning, match="both called 'Declined'"):
        got = sqlite.run(measured("age < 21", rows), rows.cast(pl.Int64))
    assert got["declined"] == (rows["age"] < 21).to_list()


def test_with_no_rule_the_query_declines_nobody(sqlite):
    rows = applications().select("age", "bad")
    with pytest.warns(rc.RiskcutWarning, match="No rule was found"):
        got = sqlite.run(rc.find_rules(rows, "bad", min_lift=90), rows)
    assert list(got) == ["declined", "first_rule", "age", "bad"]
    assert got["declined"] == got["first_rule"] == [0] * rows.height


def test_a_query_can_start_from_raw_logs(duckdb):
    data, logs = rc.demo_logs(200)
    apps, rule = {"lender_apps": logs["lender_apps"]}, "lender_apps_count_7d >= 3"
    found = rc.find_rules(data, "bad", as_of="applied_at", logs=apps, rules=rule, max_rules=0)
    duckdb.load(logs["lender_apps"]["data"], "apps")
    got = pl.DataFrame(duckdb.run(found, data, logs={"lender_apps": "apps"}, keep="application_id"))
    assert (
        got.sort("application_id")["declined"] == (rc.demo_data(200)["lender_apps_7d"] >= 3)
    ).all()
