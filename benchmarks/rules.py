"""Policy rules: their time against a screening's, and their lift against a decision tree's leaves.

`python -m benchmarks.rules` times them. `python -m benchmarks.rules ../shared/data` measures them
on the public tables.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn.tree import DecisionTreeClassifier

import riskcut as rc
from benchmarks.public_tables import NAMES, folds, load
from benchmarks.tables import TARGET, credit

# Rows, and columns of numbers and of text.
SHAPES = [(20_000, 36, 4), (20_000, 1_920, 80), (1_000_000, 180, 20)]
_REPEATS = 2


def seconds(run: Callable[[], Any]) -> np.ndarray:
    """The least time on the clock, and of the processor."""
    times = []
    for _ in range(_REPEATS):
        start = np.array([time.perf_counter(), time.process_time()])
        run()
        times.append([time.perf_counter(), time.process_time()] - start)
    return np.min(times, axis=0)


def time_rules(shapes: list[tuple[int, int, int]]) -> None:
    for function in (rc.screen, rc.find_rules):  # so that neither is charged for compiling
        function(credit(20_000, 10, 2), TARGET)
    print("| table | `screen` | `find_rules` | ratio | in processor time |")
    print("|---|--:|--:|--:|--:|")
    for shape in shapes:
        frame = pl.from_pandas(credit(*shape))
        screening, rules = (seconds(partial(f, frame, TARGET)) for f in (rc.screen, rc.find_rules))
        clock, processor = rules / screening
        size = f"{frame.height:,} x {frame.width - 1:,} | {screening[0]:.2f} s"
        print(f"| {size} | {rules[0]:.2f} s | {clock:.2f}x | {processor:.2f}x |")


def riskiest_leaves(
    columns: pd.DataFrame, bad: np.ndarray, train: np.ndarray, share: float
) -> np.ndarray:
    """The rows in a three-level tree's riskiest leaves: as many as come nearest to that share."""
    numbers = pd.get_dummies(columns).to_numpy(np.float32)
    tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=20, random_state=0)
    risk = tree.fit(numbers[train], bad[train]).predict_proba(numbers)[:, 1]
    least = min(np.unique(risk), key=lambda limit: abs((risk[train] >= limit).mean() - share))
    return risk >= least


def measure_rules(folder: Path) -> None:
    """Five folds. Lift and the share declined are those of all the held-out rows together."""
    print("| table | rules | declined | lift, development | lift | tree: declined | tree: lift |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in NAMES:
        columns, bad = load(folder, name)
        ours, theirs, found = np.zeros(len(bad), bool), np.zeros(len(bad), bool), []
        for train, test in folds(bad, repeats=1):
            if rules := rc.find_rules(columns.iloc[train].assign(outcome=bad[train]), "outcome"):
                share, lift = rules.summary["declined", "lift"].row(0)
                ours[test] = rules.apply(columns.iloc[test])["declined"]
                theirs[test] = riskiest_leaves(columns, bad, train, share)[test]
                found.append((len(rules), lift))
        if not found:
            print(f"| {name} | 0 | | | | | |")
            continue
        counts, lifts = zip(*found, strict=True)
        cells = [f"{sum(counts) / 5:.1f}", f"{ours.mean():.1%}", f"{np.mean(lifts):.2f}"]
        cells += [f"{bad[ours].mean() / bad.mean():.2f}", f"{theirs.mean():.1%}"]
        print(
            f"| {name} | {' | '.join(cells)} | {bad[theirs].mean() / bad.mean():.2f} |", flush=True
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", rc.RiskcutWarning)
    if sys.argv[1:]:
        measure_rules(Path(sys.argv[1]))
    else:
        time_rules(SHAPES)
