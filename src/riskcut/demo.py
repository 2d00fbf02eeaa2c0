"""Made-up loan applications and logs, with the quirks of real ones.

`python -m riskcut.demo` writes them as the files that the tutorial uses.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from riskcut.runtime import require_threads
from riskcut.summaries.arrays import Floats

_WINDOWS = (1, 3, 7, 30)
# For each log: events in a usual day, and how far its hidden driver raises the log-odds of a bad.
_LOGS = {"calls": (2.0, -0.3), "night_calls": (0.4, 0.35), "lender_apps": (0.25, 0.5)}
_HOUSING = {"own": -0.35, "mortgage": -0.15, "rent": 0.25, "with parents": 0.1}
_JOBS = {
    "office": -0.1,
    "public sector": -0.45,
    "trades": 0.15,
    "retail": 0.25,
    "self-employed": 0.45,
    "retired": -0.2,
}
_NO_RECORD, _THIN_FILE = -1, -2
_SECOND, _DAY = np.timedelta64(1, "s"), 86_400

DEMO_TARGET = "bad"
DEMO_SPECIAL = {"bureau_score": [_NO_RECORD, _THIN_FILE]}

_SETTINGS = """\
target = "bad"
as_of = "applied_at"
holdout = 0.3

[special]
bureau_score = [-1, -2]

[logs.calls]
data = "calls.csv"
key = "customer"
time = "called_at"
windows = ["7d", "30d"]
by = ["hours"]
statistics = ["count", "days_since_last"]
"""


def demo_data(rows: int = 20_000, seed: int = 0) -> pl.DataFrame:
    """Generated applications, with the target `bad`; the same seed gives the same table.

    There are application fields, text levels, missing values, an identifier, noise, and families
    of windows over call and app logs. In `bureau_score`, -1 is no record and -2 a thin file.
    """
    require_threads()
    rng = np.random.default_rng(seed)
    columns: dict[str, object] = {"application_id": np.arange(100_001, 100_001 + rows)}
    log_odds = np.full(rows, -2.95)
    for make in (_applicant, _loan, _bureau, _logs):
        made, effect = make(rng, rows)
        columns |= made
        log_odds += effect
    columns[DEMO_TARGET] = (rng.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(np.int64)
    return pl.DataFrame(columns, nan_to_null=True)


Part = tuple[dict[str, object], Floats]


def _applicant(rng: np.random.Generator, rows: int) -> Part:
    age = np.minimum(19 + rng.gamma(3, 6.5, rows), 80).astype(np.int64)
    years_employed = np.floor((age - 18) * rng.beta(1.2, 3, rows))
    housing, housing_effect = _levels(rng, rows, _HOUSING)
    job, job_effect = _levels(rng, rows, _JOBS)
    columns: dict[str, object] = {
        "age": age,
        "years_employed": _with_gaps(rng, years_employed, 0.06),
        "housing": housing,
        "job": job.scatter(np.flatnonzero(rng.random(rows) < 0.04), None),
        "postcode_area": pl.Series([f"A{n:03}" for n in range(300)])[rng.integers(300, size=rows)],
        "dependants": rng.poisson(0.9, rows),
    }
    settled = 0.012 * (age - 38) + 0.25 * (np.log1p(years_employed) - 1.5)
    return columns, housing_effect + job_effect - settled


def _loan(rng: np.random.Generator, rows: int) -> Part:
    income = rng.lognormal(10.5, 0.5, rows)
    amount = np.round(income * rng.lognormal(-1.4, 0.5, rows), -2) + 500
    term = rng.choice([12, 24, 36, 60], rows, p=[0.15, 0.3, 0.35, 0.2])
    debt_to_income = 100 * rng.beta(2.5, 7, rows)
    undeclared = rng.random(rows) < 0.08
    columns: dict[str, object] = {
        "income": np.where(undeclared, np.nan, np.round(income, -1)),
        "loan_amount": amount,
        "term_months": term,
        "debt_to_income": np.where(undeclared, np.nan, debt_to_income.round(1)),
    }
    strain = 0.03 * (debt_to_income - 26) - 0.4 * (np.log(income) - 10.5) + 0.012 * (term - 33)
    return columns, strain + 0.7 * undeclared


def _bureau(rng: np.random.Generator, rows: int) -> Part:
    risk = rng.normal(size=rows)
    code = rng.choice([0, _NO_RECORD, _THIN_FILE], rows, p=[0.9, 0.06, 0.04])
    score = np.clip(660 - 55 * risk + rng.normal(0, 25, rows), 300, 850).astype(np.int64)
    late_this_year = rng.poisson(0.2 * np.exp(0.8 * risk))
    use = 100 / (1 + np.exp(0.5 - 0.5 * risk - rng.normal(0, 1, rows)))
    columns: dict[str, object] = {
        "bureau_score": np.where(code < 0, code, score),
        "late_payments_12m": late_this_year,
        "late_payments_24m": late_this_year + rng.poisson(0.2 * np.exp(0.8 * risk)),
        "card_utilisation": _with_gaps(rng, use.round(1), 0.15),
    }
    return columns, 0.7 * risk + 0.6 * (code == _NO_RECORD) + 0.25 * (code == _THIN_FILE)


def _logs(rng: np.random.Generator, rows: int) -> Part:
    """Each window holds the shorter ones, which is what makes such families so correlated."""
    columns: dict[str, object] = {}
    effect = np.zeros(rows)
    for log, (daily, slope) in _LOGS.items():
        driver = rng.normal(size=rows)
        new_days = np.diff(_WINDOWS, prepend=0)[:, None]
        totals = rng.poisson(new_days * daily * np.exp(driver)).cumsum(axis=0)
        columns |= {f"{log}_{days}d": total for days, total in zip(_WINDOWS, totals, strict=True)}
        effect += slope * driver
    return columns, effect


def _levels(
    rng: np.random.Generator, rows: int, effects: dict[str, float]
) -> tuple[pl.Series, Floats]:
    shares = 1 / np.arange(2, len(effects) + 2)
    chosen = rng.choice(len(effects), rows, p=shares / shares.sum())
    return pl.Series(list(effects))[chosen], np.array(list(effects.values()))[chosen]


def _with_gaps(rng: np.random.Generator, values: Floats, share: float) -> Floats:
    return np.where(rng.random(len(values)) < share, np.nan, values)


def demo_logs(rows: int = 20_000, seed: int = 0) -> tuple[pl.DataFrame, dict[str, dict[str, Any]]]:
    """The generated applications with raw logs in place of their windows, as (data, logs).

    The logs are ready for `derive` or a fit, with `as_of="applied_at"`. They hold the events that
    `demo_data` counts, in no order.
    """
    table, rng = demo_data(rows, seed), np.random.default_rng([seed, 1])
    applied_at = np.datetime64("2024-01-01", "us") + rng.integers(365 * _DAY, size=rows) * _SECOND
    data = table.select(
        pl.col("application_id"),
        pl.Series("customer", rng.permutation(rows) + 500_001),
        pl.Series("applied_at", applied_at),
        pl.exclude("application_id", r"^.*_\d+d$"),
    )
    day, night = (_events(rng, table, data, log) for log in ("calls", "night_calls"))
    calls = pl.concat(
        [day.with_columns(hours=pl.lit("day")), night.with_columns(hours=pl.lit("night"))]
    )
    calls = calls.with_columns(seconds=rng.exponential(120, calls.height).astype(np.int64))
    calls = calls.rename({"time": "called_at"}).sample(fraction=1, shuffle=True, seed=seed)
    apps = _events(rng, table, data, "lender_apps").rename({"time": "opened_at"})
    common = {"key": "customer", "windows": [f"{days}d" for days in _WINDOWS]}
    statistics = ["count", "mean", "days_since_last"]
    return data, {
        "calls": {
            "data": calls,
            "time": "called_at",
            "values": ["seconds"],
            "by": ["hours"],
            "statistics": statistics,
            **common,
        },
        "lender_apps": {"data": apps, "time": "opened_at", "statistics": statistics, **common},
    }


def _events(
    rng: np.random.Generator, table: pl.DataFrame, data: pl.DataFrame, log: str
) -> pl.DataFrame:
    """Make events at random times, so that each window holds as many as the table counts."""
    totals = np.array([table[f"{log}_{days}d"] for days in _WINDOWS])
    counts = np.diff(totals, axis=0, prepend=0)
    window, row = (place.ravel().repeat(counts.ravel()) for place in np.indices(counts.shape))
    ends = _DAY * np.array([0, *_WINDOWS])
    ago = rng.integers(ends[window], ends[window + 1]) + 1
    times = data["applied_at"].to_numpy()[row] - ago * _SECOND
    return pl.DataFrame({"customer": data["customer"].gather(row), "time": times})


def write_demo(folder: Path) -> None:
    """Make a new folder with nine months of loans, three later months, their calls and settings."""
    data, logs = demo_logs(12_000)
    is_later = pl.col("applied_at").dt.month() > 9
    tables = {
        "loans": data.filter(~is_later),
        "later": data.filter(is_later),
        # A fifth of the calls keeps the file small.
        "calls": logs["calls"]["data"].gather_every(5),
    }
    with TemporaryDirectory(dir=folder.parent) as hidden:
        (staged := Path(hidden, folder.name)).mkdir()
        for name, table in tables.items():
            table.write_csv(staged / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")
        (staged / "settings.toml").write_text(_SETTINGS, encoding="utf-8")
        staged.rename(folder)


if __name__ == "__main__":
    if Path("demo").exists():
        print("demo is already there, and was left as it is.", file=sys.stderr)
    else:
        write_demo(Path("demo"))
        print("Wrote loans.csv, later.csv, calls.csv, settings.toml in demo", file=sys.stderr)
