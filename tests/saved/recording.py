"""Record a new version of the saved format: `python -m tests.saved.recording`."""

import json
import warnings
from datetime import date
from operator import attrgetter
from pathlib import Path

import numpy as np
import polars as pl

import riskcut as rc
from riskcut.saved.files import FORMAT_VERSION

SAVED = Path(__file__).parents[1] / "export" / "saved"

_TABLES = {
    "bins": ("summary", "table", "levels", "holdout", "stability", "overrides"),
    "screening": (
        *("variables", "clusters", "bins.table"),
        *("clustering.variables", "clustering.history"),
    ),
    "scorecard": (
        *("points", "coefficients", "dropped", "screening.variables"),
        *("validation.summary", "validation.bands", "monitoring.summary", "monitoring.variables"),
    ),
}
KINDS = tuple(_TABLES)
_SINCE_VERSION_2 = {
    "rules": ("table", "periods", "summary"),
    "scorecard-fractions": ("points", "coefficients", "validation.summary", "validation.grades"),
    "scorecard-rejects": ("points", "applicants", "applicant_bins", "swaps"),
}
LATER_KINDS = tuple(_SINCE_VERSION_2)

# With values on cuts, special codes, missing values and an unseen level.
_ROWS = {
    "age": [24, 34, 35, 70, None],
    "bureau_score": [-1, -2, 300, 660, 850],
    "income": [None, 9000.5, 36000.0, 1e9, 52000.0],
    "job": ["office", "自雇", None, "astronaut", "retired"],
    "late_payments_12m": [0, 1, 2, 9, 0],
    "late_payments_24m": [0, 1, 3, 12, 2],
}


def tables_of(kind, result, rows):
    """All that is recorded of a result, by name."""
    tables = {name: attrgetter(name)(result) for name in (_TABLES | _SINCE_VERSION_2)[kind]}
    with warnings.catch_warnings(action="ignore", category=rc.RiskcutWarning):
        if kind == "rules":
            return tables | {"hits": result.apply(rows)}
        tables |= {f"transform to {to}": result.transform(rows, to) for to in ("woe", "bin")}
        if kind == "screening":
            tables["cluster scores"] = result.clustering.scores(rows)
        if kind.startswith("scorecard"):
            tables["scores"] = result.score(rows, reasons=2, points=True)
    return tables


def _fit():
    rng, rows = np.random.default_rng(0), 1_500
    data = rc.demo_data(rows).with_columns(
        pl.col("job").replace("self-employed", "自雇"),
        weight=rng.choice([0.5, 1, 1.5], rows),
        applied=pl.Series([date(2024, month, 15) for month in rng.integers(1, 3, rows)]),
    )
    data = data.select("application_id", *_ROWS, "weight", "applied", "bad")
    samples = {
        "special": {"bureau_score": [{"no record": [-1]}, -2]},
        "weight": "weight",
        "holdout": 0.3,
        "period": "applied",
    }
    options = samples | {
        "overrides": {"age": {"cuts": [35], "reason": "policy"}},
        "labels": {"income": "Yearly income"},
        "max_cells": 12,
        "max_bins": 4,
    }
    screening = rc.screen(data, "bad", keep={"job": "policy", "age": "", "income": ""}, **options)
    card = rc.fit_scorecard(data, "bad", screening, decimals=1)
    own = ["job in (自雇, missing) and age <= 35", "bureau_score = -1"]
    rules = rc.find_rules(data, "bad", rules=own, card=card, cutoff=500, **samples)
    small = options | {"columns": ["age", "bureau_score"], "period": None}
    losses = data.with_columns(bad=(pl.col("bad") / 2 + (900 - pl.col("bureau_score")) / 2000))
    accepts, rejects = data.head(1_000), data.tail(500).drop("bad")
    return {
        "bins": rc.fit_bins(data, "bad", **options),
        "screening": screening,
        "scorecard": card,
        "rules": rules,
        "scorecard-fractions": rc.fit_scorecard(losses, "bad", **small),
        "scorecard-rejects": rc.fit_scorecard(
            accepts, "bad", rejects=rejects, reject_risk=2, **small
        ),
    }


def _write(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


def record():
    results, folder = _fit(), SAVED / f"version-{FORMAT_VERSION}"
    folder.mkdir(parents=True)  # A version that was recorded is never recorded again.
    _write(folder / "rows.json", _ROWS)
    for kind, result in results.items():
        result.save(folder / f"{kind}.json")
        tables = tables_of(kind, result, pl.DataFrame(_ROWS))
        plain = {name: table.to_dict(as_series=False) for name, table in tables.items()}
        _write(folder / f"{kind}-tables.json", plain)


if __name__ == "__main__":
    record()
