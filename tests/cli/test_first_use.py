"""What a newcomer types, and what the commands answer."""

import io

import numpy as np
import polars as pl
import pytest

import riskcut as rc
from riskcut.errors import Note, announce


@pytest.fixture
def card(riskcut):
    fitted = rc.fit_scorecard("loans.csv", "bad", columns=["income", "debt_to_income"], holdout=0.3)
    fitted.with_grades({"A": 0.06, "B": 0.1, "C": 1}).save("card.json")
    return rc.load("card.json")


def test_each_command_is_described_in_one_line_of_a_narrow_terminal(riskcut):
    lines = riskcut("--help").out.partition("Look at the data:")[2].splitlines()
    assert not [line for line in lines if line.startswith(" " * 3)]


def test_a_commands_flags_stand_under_their_topics(riskcut):
    sections = {part.split(":")[0]: part for part in riskcut("edit", "--help").out.split("\n\n")}
    for topic, flag in {"Options": "port", "Bins": "max-bins", "Picks": "keep"}.items():
        assert [name for name, part in sections.items() if f"  --{flag} " in part] == [topic]


def test_the_ending_of_out_says_what_to_export(riskcut, card, tmp_path):
    for name, expected in {"a.sas": card.to_sas(), "a.pmml": card.to_pmml()}.items():
        riskcut("export", "card.json", "--out", name)
        assert (tmp_path / name).read_text() == expected
    assert riskcut("export", "card.json", "--dialect", "mysql").out == card.to_sql("mysql")
    assert "with --to" in riskcut("export", "card.json", "--out", "a.txt").err


@pytest.mark.parametrize("flag", ["--holdout", "--min-bin-share", "--population-bad-rate"])
def test_a_percentage_is_refused_with_the_way_to_write_it(riskcut, flag):
    assert "as a fraction" in riskcut("scorecard", "loans.csv", "--target", "bad", flag, "5%").err


def test_a_card_says_that_its_gini_is_of_the_holdout(card):
    assert str(card).endswith(f"on {card.outcome.held_out:,} holdout rows")


@pytest.mark.parametrize("dropped", [[], ["bad"]])
def test_monitoring_gives_each_periods_grades_and_each_variable_once(riskcut, card, dropped):
    data = pl.read_csv("loans.csv").drop(dropped)
    data.write_csv("new.csv")
    ran = riskcut("monitor", "card.json", "new.csv", "--by", "housing", "--out", "review")
    assert ran.out.count("debt_to_income") == 1
    scored = data.with_columns(card.score(data)["grade"])
    counted = scored.group_by("housing", "grade").len().rows()
    grades = pl.read_csv("review/monitoring_grades.csv").filter(pl.col("rows") > 0)
    assert sorted(grades["period", "grade", "rows"].rows()) == sorted(counted)


def test_a_wide_screening_prints_its_picks_and_not_every_weak_variable(riskcut):
    noise = pl.DataFrame(np.random.default_rng(0).integers(0, 3, (3_000, 60)))
    pl.read_csv("loans.csv").select("bad", "income").hstack(noise).write_csv("wide.csv")
    ran = riskcut("screen", "wide.csv", "--target", "bad")
    whole = pl.read_csv(
        io.StringIO(riskcut("screen", "wide.csv", "--target", "bad", "--format", "csv").out)
    )
    printed = {line.split()[0] for line in ran.out.splitlines() if line} & {*whole["variable"]}
    assert printed >= {*whole.filter("selected")["variable"]}
    assert f"{61 - len(printed)} more" in ran.err


def test_advice_that_several_notes_share_is_given_once():
    with pytest.warns(rc.RiskcutWarning) as caught:
        announce(Note("Codes", name, "has codes. Declare them.") for name in "ab")
    assert str(caught[0].message) == "'a' has codes. 'b' has codes. Declare them."
