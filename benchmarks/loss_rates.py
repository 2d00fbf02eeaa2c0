"""Compare the holdout error of cards for loss rates with that of optbinning's continuous card.

    python -m benchmarks.loss_rates [LGD.csv]

LGD.csv is Baesens, Roesch and Scheule's table of mortgage losses. The exit status is 1 if the
default card has the higher error on any table.
"""

import json
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.environments import ROOT, python_of, variables
from benchmarks.tables import TARGET, credit

Model = Callable[[pd.DataFrame, pd.DataFrame], np.ndarray]
Split = tuple[pd.DataFrame, pd.DataFrame]

FOLDS, REPEATS, HOLDOUT_ROWS = 5, 4, 20_000
# The rows to fit on, and the precision of the loss rate: at 1 most are near 0 or 1.
GENERATED = ((1_000, 1), (1_000, 30), (20_000, 2), (20_000, 30), (200_000, 2))


def tables(paths: list[str]) -> Iterator[tuple[str, list[Split]]]:
    for path in paths:
        data = pd.read_csv(path).rename(columns={"lgd_time": TARGET})[["LTV", "purpose1", TARGET]]
        rng = np.random.default_rng(0)
        folds = [rng.permutation(len(data)) % FOLDS for _ in range(REPEATS)]
        splits = [(data[own != k], data[own == k]) for own in folds for k in range(FOLDS)]
        yield f"mortgage losses, {len(data):,} x 2", splits
    for rows, precision in GENERATED:
        data = credit(rows + HOLDOUT_ROWS, numeric=18, text=2, precision=precision)
        yield f"generated, {rows:,} x 20, precision {precision}", [(data[:rows], data[rows:])]


def errors(model: Model, paths: list[str]) -> dict[str, float]:
    """Each table's root mean squared error, over all its holdout rows."""

    def squares(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
        return (model(train, test) - test[TARGET].to_numpy()) ** 2

    return {
        name: float(np.sqrt(np.concatenate([squares(*split) for split in splits]).mean()))
        for name, splits in tables(paths)
    }


def optbinning(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """Its predictions are capped at 0 and 1, which can only lower its error."""
    from benchmarks.peers import continuous_scorecard

    card = continuous_scorecard(train.drop(columns=TARGET), train[TARGET].to_numpy())
    return card.predict(test.drop(columns=TARGET)).clip(0, 1)


def riskcut(fit: str) -> Model:
    import riskcut as rc

    warnings.simplefilter("ignore", rc.RiskcutWarning)  # of levels that only the holdout has
    return lambda train, test: (
        rc.fit_scorecard(train, TARGET, fit=fit).score(test)["probability"].to_numpy()
    )


def main(paths: list[str]) -> int:
    command = [python_of("optbinning"), "-m", "benchmarks.loss_rates", "--peer", *paths]
    ran = subprocess.run(command, cwd=ROOT, env=variables(), stdout=subprocess.PIPE, check=True)
    theirs = json.loads(ran.stdout.splitlines()[-1])
    ours, on_woe = (errors(riskcut(fit), paths) for fit in ("points", "woe"))
    print('| holdout RMSE | riskcut | with `fit="woe"` | optbinning |\n|---|--:|--:|--:|')
    for name in ours:
        print(f"| {name} | {ours[name]:.4f} | {on_woe[name]:.4f} | {theirs[name]:.4f} |")
    return int(any(ours[name] > theirs[name] for name in ours))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        print(json.dumps(errors(optbinning, sys.argv[2:])))
    else:
        sys.exit(main([str(Path(path).resolve()) for path in sys.argv[1:]]))
