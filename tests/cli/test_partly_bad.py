"""The commands on a target of fractions, and with rejects."""

import shutil
from pathlib import Path

import polars as pl

from tests.scorecard.lending import applicants, losses


def test_the_commands_print_means(riskcut):
    losses(1000).write_csv("losses.csv")
    fitted = riskcut("scorecard", "losses.csv", "--target", "lgd", "--out", "card")
    assert (fitted.status, "Somers' D" in fitted.err) == (0, True)
    binned = riskcut("bin", "losses.csv", "--target", "lgd", "--columns", "ltv")
    validated = riskcut("validate", "card/scorecard.json", "losses.csv")
    for ran in (fitted, binned, validated):
        assert " mean " in ran.out
        assert "event" not in ran.out + ran.err


def test_rejects_are_named_alike_by_a_flag_and_a_settings_file(riskcut):
    accepts, rejects = applicants(2000)
    Path("in").mkdir()
    accepts.write_csv("accepts.csv")
    rejects.write_csv("in/swaps.csv")
    flags = ["--target", "bad", "--rejects", "in/swaps.csv", "--reject-risk", 2]
    assert "swapped in" in riskcut("scorecard", "accepts.csv", *flags, "--out", "card").out
    assert "--rejects in/swaps.csv" in Path("card/report.html").read_text(encoding="utf-8")
    Path("in/settings.toml").write_text('target = "bad"\nrejects = "swaps.csv"\nreject_risk = 2')
    riskcut("scorecard", "accepts.csv", "--config", "in/settings.toml", "--out", "again")
    assert pl.read_csv("again/swaps.csv").equals(pl.read_csv("card/swaps.csv"))
    shutil.copy("in/swaps.csv", "before.csv")
    refused = riskcut("scorecard", "accepts.csv", "--config", "in/settings.toml", "--out", "in")
    assert (refused.status, "swaps.csv" in refused.err) == (2, True)
    assert Path("in/swaps.csv").read_bytes() == Path("before.csv").read_bytes()
