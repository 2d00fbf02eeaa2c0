"""Simulate lenders whose rejects' outcomes are known, and print the table of docs/rejects.md.

    python -m benchmarks.rejects [REPEATS]

Each lender declines 30% by a noisy view of the risk. One sees only the recorded variables. The
other also sees something that was never recorded, so that its rejects are riskier than they look.
Each card is judged on new applicants, none of whom is declined.
"""

import sys
import warnings

import numpy as np
import polars as pl

import riskcut as rc

ROWS, NEW_ROWS, DECLINED = 20_000, 50_000, 0.3
SLOPES = np.array([0.7, 0.5, 0.4, 0.3, 0.3, 0.2])
UNRECORDED = 0.7
LENDERS = {"recorded only": 0.0, "also unrecorded": 1.0}
METHODS = ("fuzzy", "parcelling", "cutoff", "reweighting")
RISKS = (1, 2.5)


def applicants(rng: np.random.Generator, rows: int, insight: float) -> pl.DataFrame:
    values = rng.normal(size=(rows, len(SLOPES))) + 0.4 * rng.normal(size=(rows, 1))
    recorded, unrecorded = values @ SLOPES, UNRECORDED * rng.normal(size=rows)
    view = recorded + insight * unrecorded + 0.7 * rng.normal(size=rows)
    return pl.DataFrame(values, [f"x{n}" for n in range(len(SLOPES))]).with_columns(
        bad=(recorded + unrecorded - 2.8 + rng.logistic(size=rows) > 0).astype(np.int64),
        declined=view > np.quantile(view, 1 - DECLINED),
    )


def figures(seed: int, insight: float) -> dict[str, tuple[float, float]]:
    """Each card's Gini on new applicants, and its predicted bad rate over the true one."""
    rng = np.random.default_rng(seed)
    everyone, new = applicants(rng, ROWS, insight), applicants(rng, NEW_ROWS, insight)
    accepts = everyone.filter(~pl.col("declined")).drop("declined")
    rejects = everyone.filter("declined").drop("declined", "bad")
    cards = {"accepts alone": rc.fit_scorecard(accepts, "bad")}
    for risk in RISKS:
        for method in METHODS:
            options = {"rejects": rejects, "inference": method, "reject_risk": risk}
            cards[f"{method}, risk {risk:g}"] = rc.fit_scorecard(accepts, "bad", **options)
    cards["every outcome known"] = rc.fit_scorecard(everyone.drop("declined"), "bad")
    rows = {name: card.validate(new).summary.row(-1, named=True) for name, card in cards.items()}
    return {
        n: (row["gini"], row["mean_probability"] / row["event_rate"]) for n, row in rows.items()
    }


def main(repeats: int) -> None:
    warnings.simplefilter("ignore", rc.RiskcutWarning)  # of numbers beyond the accepts' range
    runs = [[figures(seed, insight) for seed in range(repeats)] for insight in LENDERS.values()]
    heads = (f"{lender}: {figure}" for lender in LENDERS for figure in ("Gini", "predicted / true"))
    print(f"| card | {' | '.join(heads)} |\n|---|{'--:|' * 2 * len(LENDERS)}")
    for name in runs[0][0]:
        means = (np.mean([run[name] for run in own], axis=0) for own in runs)
        print(f"| {name} | {' | '.join(f'{gini:.3f} | {level:.2f}' for gini, level in means)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
