"""Generated tables that look like credit data. Both sides of a race build the same one."""

import numpy as np
import pandas as pd

TARGET = "bad"


def credit(
    rows: int, numeric: int = 0, text: int = 0, gaps: bool = True, precision: float | None = None
) -> pd.DataFrame:
    """Families of correlated columns, of which the first ones drive a 9% bad rate.

    Given `precision`, the target is a loss rate: a beta variable, whose two shapes add up to that.
    """
    rng = np.random.default_rng(4711)
    general, log_odds, columns = rng.normal(size=rows), np.zeros(rows), {}
    left_in_family = families = 0
    for index in range(numeric + text):
        if not left_in_family:
            left_in_family, families = rng.integers(2, 12), families + 1
            family = 0.3 * general + 0.95 * rng.normal(size=rows)
            log_odds += rng.choice([-1, 1]) * 0.6 / families**0.25 * family
        left_in_family -= 1
        loading = rng.uniform(0.6, 0.95)
        driver = loading * family + np.sqrt(1 - loading**2) * rng.normal(size=rows)
        if index >= numeric:
            columns[f"text_{index}"] = _levels(driver, [4, 12, 50, 300][index % 4])
        else:
            columns[f"x_{index}"] = _numbers(driver, index % 5, gaps, rng)
    if precision is not None:
        means = 1 / (1 + np.exp(0.8 - log_odds))
        return pd.DataFrame(
            columns | {TARGET: rng.beta(precision * means, precision * (1 - means))}
        )
    log_odds += rng.logistic(size=rows)
    columns[TARGET] = (log_odds > np.quantile(log_odds, 0.91)).astype(np.int64)
    return pd.DataFrame(columns)


def _numbers(driver: np.ndarray, kind: int, gaps: bool, rng: np.random.Generator) -> np.ndarray:
    if kind == 0:  # a skewed amount
        return np.exp(9 + 0.8 * driver).round(2)
    if kind == 1:  # a count
        return rng.poisson(np.exp(0.5 + 0.7 * driver)).astype(np.float64)
    if kind == 2:  # a balance that is mostly zero
        return np.where(driver > 0.3, np.exp(6 + driver), 0).round(2)
    if kind == 3:  # a ratio that is often unknown
        return np.where(gaps & (rng.random(len(driver)) < 0.15), np.nan, 1 / (1 + np.exp(-driver)))
    return 650 + 60 * driver  # a score


def _levels(driver: np.ndarray, n_levels: int) -> pd.Series:
    """Few levels are common and many are rare; their names say nothing of their risk."""
    names = np.random.default_rng(n_levels).permutation([f"level {n}" for n in range(n_levels)])
    chosen = (n_levels / (1 + np.exp(-1.7 * driver)) ** 2).astype(np.int64)
    return pd.Series(names[chosen], dtype="str")
