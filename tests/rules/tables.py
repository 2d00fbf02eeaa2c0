"""Tables of noise, in which rules can be planted."""

import numpy as np
import polars as pl

REGIONS = ["north", "east", "south", "west", "centre", "islands"]


def noise(rows, families=1, seed=0):
    """In each family: a score, an amount with gaps, a count, a few levels and many."""
    rng, columns = np.random.default_rng(seed), {}
    for n in range(families):
        amounts = np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(8, 1, rows))
        columns |= {
            f"score{n}": rng.normal(size=rows),
            f"amount{n}": amounts,
            f"count{n}": rng.poisson(1, rows),
            f"region{n}": rng.choice(REGIONS, rows),
            f"dealer{n}": np.char.add("d", (40 * rng.random(rows) ** 2).astype(int).astype(str)),
        }
    return pl.DataFrame(columns, nan_to_null=True)


def planted(frame, *rules, usual=0.04, risky=0.5, seed=1):
    """The frame with a target that is risky where any of these expressions holds."""
    hit = hits(frame, pl.any_horizontal(rules))
    draws = np.random.default_rng(seed).random(frame.height)
    return frame.with_columns(bad=(draws < np.where(hit, risky, usual)).astype(int))


def hits(frame, rule):
    return frame.select(rule.fill_null(False)).to_series().to_numpy()
