"""Small generated tables: losses on defaulted loans, and a lender's accepts and rejects."""

import numpy as np
import polars as pl


def _borrowers(rng, rows):
    columns = {
        "ltv": rng.uniform(20, 130, rows).round(),
        "income": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(10, 0.5, rows).round(-2)),
        "security": rng.choice(["house", "car", "nothing"], rows),
        "noise": rng.normal(size=rows),
        "w": rng.choice([0.5, 1, 2], rows),
        "sample": rng.choice(["dev", "dev", "test"], rows),
        "month": rng.integers(1, 4, rows),
    }
    risk = (columns["ltv"] - 75) / 35 + 0.8 * (columns["security"] == "nothing")
    risk -= np.nan_to_num(np.log(columns["income"]) - 10)
    return pl.DataFrame(columns, nan_to_null=True), risk


def losses(rows=3000, seed=0, precision=1.5):
    rng = np.random.default_rng(seed)
    table, risk = _borrowers(rng, rows)
    means = 1 / (1 + np.exp(1 - 0.7 * risk))
    return table.with_columns(lgd=rng.beta(precision * means, precision * (1 - means)).round(2))


def applicants(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    table, risk = _borrowers(rng, rows)
    table = table.with_columns(bad=(risk - 2 + rng.logistic(size=rows) > 0).astype(int))
    declined = pl.Series(risk + rng.normal(size=rows) > 1)
    return table.filter(~declined), table.filter(declined).drop("bad")
