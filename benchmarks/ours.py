"""riskcut's entries. They take the same pandas frame as the peers', at default settings."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import riskcut as rc
from benchmarks.entry import Entry
from benchmarks.tables import TARGET

BANKLOAN = Path(__file__).resolve().parents[2] / "shared/data/credit/bankloan.csv"


def fit_bins(data: pd.DataFrame, **options) -> Entry:
    return Entry(lambda: rc.fit_bins(data, TARGET, **options), lambda b: b.summary["iv"].sum())


def transform(data: pd.DataFrame) -> Entry:
    bins, x = rc.fit_bins(data, TARGET), data.drop(columns=TARGET)
    return Entry(lambda: bins.transform(x), lambda woe: woe.std().mean())


def information_gain(data: pd.DataFrame) -> Entry:
    # The peer takes only integer codes, so both sides are given those.
    codes = data.apply(lambda column: pd.factorize(column)[0])
    names = [name for name in codes if name != TARGET]
    return Entry(
        lambda: rc.information_gain(codes, TARGET, categorical=names),
        lambda gains: gains["gain"].sum(),
    )


def varclus(data: pd.DataFrame, **options) -> Entry:
    return Entry(
        lambda: rc.varclus(data, exclude=TARGET, **options).variables,
        lambda variables: variables["r2_own"].mean(),
    )


def screen(data: pd.DataFrame) -> Entry:
    return Entry(lambda: rc.screen(data, TARGET), lambda screened: screened.clustering.n_clusters)


def _card(data: pd.DataFrame) -> "rc.Scorecard":
    return rc.fit_scorecard(data, TARGET, columns=list(data), fit="woe")


def fit_scorecard(data: pd.DataFrame, **options) -> Entry:
    from sklearn.metrics import roc_auc_score

    return Entry(
        lambda: rc.fit_scorecard(data, TARGET, **options),
        lambda card: roc_auc_score(data[TARGET], -card.score(data)["score"]),
    )


def fit_loss_card(data: pd.DataFrame, **options) -> Entry:
    return Entry(
        lambda: rc.fit_scorecard(data, TARGET, **options),
        lambda card: np.sqrt(((card.score(data)["probability"] - data[TARGET]) ** 2).mean()),
    )


def score(data: pd.DataFrame) -> Entry:
    card = _card(data)
    return Entry(lambda: card.score(data), lambda scores: scores["score"].mean())


def score_one(data: pd.DataFrame) -> Entry:
    card, applicant = _card(data), data.head(1).to_dict("records")[0]
    return Entry(lambda: card.score(applicant), lambda scored: scored["score"])


def screen_command(_: pd.DataFrame) -> Entry:
    def run() -> None:
        with tempfile.TemporaryDirectory() as out:
            arguments = ["screen", BANKLOAN, "--target", "default", "--out", out]
            command = [sys.executable, "-m", "riskcut", *arguments]
            subprocess.run(command, check=True, capture_output=True)

    return Entry(run, lambda _: np.nan)
