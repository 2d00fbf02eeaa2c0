"""Rules from the command line: found, applied, measured, exported and reported."""

import io
import re
from pathlib import Path

import polars as pl

import riskcut as rc
from riskcut.cli import riskcut as group

OWN = ["age < 21 and housing in (rent, with parents)", "income is missing and term_months = 60"]


def test_from_the_search_to_the_query(riskcut):
    own = [word for rule in OWN for word in ("--rules", rule)]
    ran = riskcut("rules", "loans.csv", "--target", "bad", *own, "--out", "policy", "--excel")
    found = rc.load("policy/rules.json")
    assert (ran.status, found.rules[:2]) == (0, OWN)
    assert len(found) > 2
    assert all(rule in ran.out for rule in found.rules)
    assert {"rules.html", "rules.xlsx", "rules.csv"} < {p.name for p in Path("policy").iterdir()}
    assert riskcut("apply", "policy/rules.json", "loans.csv", "--out", "out.csv").status == 0
    assert pl.read_csv("out.csv")["declined"].sum() == found.table["added_count"].sum()
    ran = riskcut("measure", "policy/rules.json", "loans.csv", "--format", "csv")
    assert pl.read_csv(io.StringIO(ran.out))["count"].to_list() == [*found.table["count"]] * 2
    ran = riskcut("export", "policy/rules.json", "--to", "sql", "--dialect", "mysql")
    assert ran.out == found.to_sql("mysql")
    assert riskcut("report", "policy/rules.json", "--out", "again.html").status == 0
    assert "only --to sql" in riskcut("export", "policy/rules.json", "--to", "sas").err
    assert (
        "riskcut apply"
        in riskcut("transform", "policy/rules.json", "loans.csv", "--out", "w.csv").err
    )


def test_one_settings_file_serves_the_card_and_its_rules(riskcut):
    settings = f"target = 'bad'\ncolumns = ['age', 'job']\npdo = 40\nrules = {OWN}\nmax_rules = 0"
    Path("settings.toml").write_text(settings)
    assert riskcut("scorecard", "loans.csv", "--config", "settings.toml", "--out", ".").status == 0
    scores = rc.load("scorecard.json").score("loans.csv")["score"]
    card = ("--card", "scorecard.json", "--cutoff", scores.median())
    riskcut("rules", "loans.csv", "--config", "settings.toml", *card, "--out", ".")
    found = rc.load("rules.json")
    assert (found.rules, found.summary["rows"][0]) == (OWN, (scores >= scores.median()).sum())
    assert "holds no rules" in riskcut("measure", "scorecard.json", "loans.csv").err


def test_the_help_lists_every_command_under_a_step(riskcut):
    steps = riskcut("--help").out.partition("Look at the data:")[2].partition("Example")[0]
    assert sorted(re.findall(r"^  (\w+)  ", steps, re.M)) == sorted(group.commands)
