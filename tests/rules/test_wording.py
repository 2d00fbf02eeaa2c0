"""A typed rule hits the rows that Polars finds, or is refused with its cause."""

import numpy as np
import polars as pl
import pytest
from polars import col

import riskcut as rc
from tests.export.cards import HOSTILE
from tests.rules.tables import hits, noise, planted

TYPED = {
    "age < 21 and region in (north, east)": (col("age") < 21)
    & col("region").is_in(["north", "east"]),
    "AGE<=21 AND Region = 'NORTH'": (col("age") <= 21) & (col("region") == "north"),
    "age > 60": col("age") > 60,
    "21 > age": col("age") < 21,
    "20 < age ≤ 25 and age != 23": col("age").is_in([21, 22, 24, 25]),
    "age between 30 and 32": col("age").is_between(30, 32),
    "age in [18, 70]": col("age").is_in([18, 70]),
    "age < 20 or age >= 65": (col("age") < 20) | (col("age") >= 65),
    "(loan amount < 1e3 or loan amount is null) and owner = true": col("owner")
    & (col("loan amount").fill_null(0) < 1000),
    "`loan amount` is not missing and owner == 0": col("loan amount").is_not_null() & ~col("owner"),
    "job is missing": col("job").is_null(),
    "job not in (“O'Brien & Co”, with parents)": col("job") == "missing",
    'job in ("missing", missing)': col("job").fill_null("missing") == "missing",
    "ratio <= 0.1": col("tenths") <= 1,
    "ratio > 0.7": col("tenths") > 7,
    "ratio >= 0.7": col("tenths") >= 7,
    "use >= 80%": col("tenths") >= 8,
    "loan_id in (1003, 1007)": col("loan_id").is_in([1003, 1007]),
}


def applications(rows=600):
    rng = np.random.default_rng(0)
    tenths, jobs = rng.integers(11, size=rows), ["O'Brien & Co", "with parents", "missing", None]
    return (
        noise(rows)
        .select(col("amount0").alias("loan amount"), region="region0")
        .with_columns(
            loan_id=np.arange(rows) + 1000,
            age=rng.integers(18, 71, rows),
            owner=rng.random(rows) < 0.5,
            job=pl.Series(jobs).gather(rng.integers(4, size=rows)),
            tenths=tenths,
            ratio=(tenths / 10).astype(np.float32),
            use=pl.Series([f"{n}0%" for n in tenths]),
            opened=pl.date(2024, 1, 1),
            bad=rng.random(rows) < 0.2,
        )
    )


def measured(rules, data=None, **options):
    return rc.find_rules(
        applications() if data is None else data, "bad", rules=rules, max_rules=0, **options
    )


def test_typed_rules_hit_the_rows_that_they_describe():
    data = applications()
    applied = measured(list(TYPED)).apply(data)
    for number, (text, rule) in enumerate(TYPED.items(), 1):
        assert hits(data, rule).any(), text
        assert (applied[f"rule_{number}"].to_numpy() == hits(data, rule)).all(), text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected a column's name at the end"),
        ("age <", "expected a number at the end"),
        ("age < 21 && owner = 1", "expected 'and' or the end at '&&"),
        ("age < 20,000", "write numbers as 20000"),
        ("age < 21 or owner = 1", "as two rules"),
        ("age < 21 or age > 60 and owner = 1", "in brackets"),
        ("region in (north, east", "expected ',' or '\\)'"),
        ("region = 'north", "expected a value"),
        ("(" * 5000, "expected a column's name"),
        ("__import__('os').getcwd() > 0", "Cannot read the rule"),
        ("agee < 21", "no column 'agee'.* Did you mean 'age'"),
        ("age < young", "'young' is not one"),
        ("age < 21%", "'21%' is not one"),
        ("use > 80", "Write 80%"),
        ("region < 3", "holds levels"),
        ("age < 21 and age > 30", "no value of 'age'"),
        ("bad = 1", "cannot test the target"),
        ("opened > 2024", "'opened': a date"),
    ],
    ids=lambda text: text[:30],
)
def test_a_faulty_rule_is_refused_with_its_cause(text, cause):
    with pytest.raises(rc.RiskcutError, match=cause):
        measured([text])


def test_an_absent_level_and_a_code_in_a_range_are_pointed_out():
    with pytest.warns(rc.RiskcutWarning, match="is 'nort'. Did you mean 'north'"):
        measured("region = nort")
    with pytest.warns(rc.RiskcutWarning, match="add: and age != 18"):
        assert measured("age < 20", special={"age": [18]}).table["count"][0] > 0


def test_a_level_that_is_new_passes_only_a_negated_test():
    rules = measured(["region != north", "region = north", "region is not missing"])
    applied = rules.apply(pl.DataFrame({"region": ["moon", None, " North"]}))
    assert applied.drop("declined", "first_rule").rows() == [(1, 0, 1), (0, 0, 0), (0, 1, 1)]


@pytest.mark.parametrize("name", ["and", "12", 'a "b" < c'])
def test_a_rule_that_is_found_reads_back_whatever_its_names_and_levels(name):
    risky = [level for level in [*HOSTILE, "missing", "c\nd", "007"] if level != "?"]
    levels = pl.Series([*risky, *["7", "safe"] * 400]).gather(
        np.arange(25_000) % (len(risky) + 800)
    )
    rule = col("level").is_in(risky)
    data = planted(pl.DataFrame({"level": levels}), rule, usual=0.1, risky=0.9)
    renamed = data.rename({"level": name})
    found = rc.find_rules(renamed, "bad", leak_share=1)
    assert (found.apply(renamed)["declined"].to_numpy() == hits(data, rule)).all()
    assert measured(found.rules, renamed).table.drop("given").equals(found.table.drop("given"))
