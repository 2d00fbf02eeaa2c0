"""The peers' entries, at default settings and on all cores, each in its own environment."""

import subprocess
import sys

import numpy as np
import pandas as pd

from benchmarks.entry import Entry
from benchmarks.tables import TARGET


def _split(data: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    return data.drop(columns=TARGET), data[TARGET].to_numpy()


def _process(x: pd.DataFrame):
    from optbinning import BinningProcess

    text = [name for name in x if name.startswith("text")]
    return BinningProcess(
        list(x), categorical_variables=text, n_jobs=-1 if len(x) > 10_000 else None
    )


def optbinning_fit(data: pd.DataFrame) -> Entry:
    x, y = _split(data)
    return Entry(lambda: _process(x).fit(x, y), lambda fitted: fitted.summary()["iv"].sum())


def optbinning_transform(data: pd.DataFrame) -> Entry:
    x, y = _split(data)
    fitted = _process(x).fit(x, y)
    return Entry(lambda: fitted.transform(x, metric_missing="empirical"), lambda w: w.std().mean())


def _fastbinning(columns: list[np.ndarray], y: np.ndarray) -> list:
    from fastbinning import NumericalBinning

    binners = [NumericalBinning(max_bins=8, min_bin_pct=0.05, max_bin_pct=1.0) for _ in columns]
    return [(binner, binner.fit(x, y)) for binner, x in zip(binners, columns, strict=True)]


def _arrays(data: pd.DataFrame) -> tuple[list[np.ndarray], np.ndarray]:
    x, y = _split(data)
    return [x[name].to_numpy() for name in x], y.astype(np.int32)


def fastbinning_fit(data: pd.DataFrame) -> Entry:
    columns, y = _arrays(data)
    return Entry(
        lambda: _fastbinning(columns, y), lambda fits: sum(b.iv for _, bins in fits for b in bins)
    )


def fastbinning_transform(data: pd.DataFrame) -> Entry:
    columns, y = _arrays(data)
    fits = _fastbinning(columns, y)
    return Entry(
        lambda: [binner.transform(x) for (binner, _), x in zip(fits, columns, strict=True)],
        lambda woe: np.mean([column.std() for column in woe]),
    )


def mutual_information(data: pd.DataFrame) -> Entry:
    from sklearn.feature_selection import mutual_info_classif

    x, y = _split(data)
    codes = np.column_stack([pd.factorize(x[name])[0] for name in x])
    return Entry(
        lambda: mutual_info_classif(codes, y, discrete_features=True, n_jobs=-1),
        lambda nats: nats.sum() / np.log(2),
    )


def _varclushi(x: pd.DataFrame, max_eigenvalue: float):
    from varclushi import VarClusHi

    clustering = VarClusHi(x, maxeigval2=max_eigenvalue, n_jobs=-1)
    clustering.varclus()
    return clustering


def varclushi(data: pd.DataFrame) -> Entry:
    x, _ = _split(data)
    return Entry(lambda: _varclushi(x, 1), lambda fit: fit.info["Eigval1"].sum() / x.shape[1])


def corrcoef(data: pd.DataFrame) -> Entry:
    values = _split(data)[0].to_numpy()
    return Entry(lambda: np.corrcoef(values, rowvar=False), lambda _: np.nan)


def glued_screening(data: pd.DataFrame) -> Entry:
    x, y = _split(data)

    def run():
        fitted = _process(x).fit(x, y)
        strong = fitted.summary().query("iv >= 0.02")["name"]
        return _varclushi(fitted.transform(x, metric_missing="empirical")[strong], 0.7)

    return Entry(run, lambda clustering: len(clustering.info))


def _scorecard(x: pd.DataFrame, y: np.ndarray):
    from optbinning import Scorecard
    from sklearn.linear_model import LogisticRegression

    scaling = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = Scorecard(_process(x), LogisticRegression(), "pdo_odds", scaling)
    return card.fit(x, y, metric_missing="empirical")


def optbinning_scorecard(data: pd.DataFrame) -> Entry:
    from sklearn.metrics import roc_auc_score

    x, y = _split(data)
    return Entry(lambda: _scorecard(x, y), lambda card: roc_auc_score(y, -card.score(x)))


def continuous_scorecard(x: pd.DataFrame, y: np.ndarray):
    from optbinning import Scorecard
    from sklearn.linear_model import LinearRegression

    return Scorecard(_process(x), LinearRegression()).fit(x, y, metric_missing="empirical")


def optbinning_loss_card(data: pd.DataFrame) -> Entry:
    x, y = _split(data)
    return Entry(
        lambda: continuous_scorecard(x, y),
        lambda card: np.sqrt(np.mean((card.predict(x) - y) ** 2)),
    )


def optbinning_score(data: pd.DataFrame) -> Entry:
    x, y = _split(data)
    card = _scorecard(x, y)
    return Entry(lambda: card.score(x), np.mean)


def optbinning_score_one(data: pd.DataFrame) -> Entry:
    x, y = _split(data)
    card, applicant = _scorecard(x, y), x.head(1)
    return Entry(lambda: card.score(applicant), np.mean)


def optbinning_import(_: pd.DataFrame) -> Entry:
    command = [sys.executable, "-c", "import optbinning"]
    return Entry(lambda: subprocess.run(command, check=True, capture_output=True), lambda _: np.nan)
