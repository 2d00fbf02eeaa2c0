"""The heading of each column in a report, and the format of its figures."""

from typing import NamedTuple


class _Style(NamedTuple):
    python: str
    excel: str


STYLES = {
    "count": _Style(",.0f", "#,##0"),
    "amount": _Style("z,.1f", "#,##0.0"),
    "percent": _Style("z.1%", "0.0%"),
    "two": _Style("z,.2f", "#,##0.00"),
    "three": _Style("z,.3f", "#,##0.000"),
    "four": _Style("z,.4f", "#,##0.0000"),
    "plain": _Style("z.12g", "General"),
}

_COLUMNS = {
    "approval_rate": ("Approved", "percent"),
    "band": ("Score band", "plain"),
    "auc": ("AUC", "three"),
    "bin_number": ("Bin number", "plain"),
    "chance_iv": ("Chance IV", "four"),
    "chance_psi": ("Chance PSI", "four"),
    "coefficient": ("Coefficient", "four"),
    "contribution": ("Adds", "four"),
    "count": ("Count", "count"),
    "development_count": ("Count in development", "count"),
    "development_share": ("Share in development", "percent"),
    "cutoff": ("Cut-off", "plain"),
    "declined": ("Declined", "percent"),
    "event_rate": ("Bad rate", "percent"),
    "event_share": ("Share of bads", "percent"),
    "events": ("Bads", "count"),
    "events_declined": ("Bads declined", "percent"),
    "fitted_gini": ("Gini, as fitted", "four"),
    "gap": ("Gap", "percent"),
    "gini": ("Gini", "three"),
    "gini_high": ("Gini, high", "three"),
    "gini_lost": ("Gini lost", "four"),
    "gini_low": ("Gini, low", "three"),
    "group": ("Where", "plain"),
    "holdout_gini": ("Holdout Gini", "three"),
    "holdout_iv": ("Holdout IV", "four"),
    "iv": ("IV", "four"),
    "ks": ("KS", "three"),
    "lift": ("Lift", "two"),
    "lr_chi_square": ("LR chi-square", "amount"),
    "lr_p_value": ("LR p-value", "four"),
    "mean_probability": ("Predicted bad rate", "percent"),
    "mean_score": ("Mean score", "amount"),
    "missing_share": ("Missing", "percent"),
    "n_bins": ("Bins", "count"),
    "non_event_share": ("Share of goods", "percent"),
    "non_events": ("Goods", "count"),
    "non_events_declined": ("Goods declined", "percent"),
    "p_value": ("p-value", "four"),
    "proportion": ("Explained", "percent"),
    "psi": ("PSI", "four"),
    "r2_next": ("R² next", "three"),
    "r2_own": ("R² own", "three"),
    "ratio": ("1-R² ratio", "three"),
    "rows": ("Rows", "count"),
    "runners_up": ("Runners-up", "plain"),
    "sample_event_rate": ("Bad rate, sample", "percent"),
    "score_shift": ("Score shift", "amount"),
    "second_eigenvalue": ("Second eigenvalue", "three"),
    "share": ("Share", "percent"),
    "split": ("Cluster split", "plain"),
    "std_error": ("Std. error", "four"),
    "variables": ("Variables", "count"),
    "vif": ("VIF", "two"),
    "with_outcome": ("With outcome", "count"),
    "woe": ("WOE", "four"),
    "z": ("z", "two"),
}


_COLUMNS |= {
    "added_event_rate": ("Bad rate, added", "percent"),
    "added_hit_rate": ("Hit rate, added", "percent"),
    "added_lift": ("Lift, added", "two"),
    "declined_event_rate": ("Bad rate, declined", "percent"),
    "hit_rate": ("Hit rate", "percent"),
    "remaining_event_rate": ("Bad rate, the rest", "percent"),
    "against_approval_rate": ("Approved, against", "percent"),
    "against_cutoff": ("Cut-off, against", "plain"),
    "against_event_rate": ("Bad rate, against", "percent"),
    "amount": ("Amount", "count"),
    "binomial_p": ("Binomial p", "four"),
    "development_woe": ("WOE in development", "four"),
    "event_amount": ("Amount of bads", "count"),
    "figure": ("Figure", "four"),
    "highest_probability": ("Highest probability", "four"),
    "jeffreys_p": ("Jeffreys p", "four"),
    "lowest_probability": ("Lowest probability", "four"),
    "points_shift": ("Points shift", "two"),
}

# Those of a target of fractions.
_COLUMNS |= {
    "added_mean": ("Mean, added", "percent"),
    "declined_mean": ("Mean, declined", "percent"),
    "remaining_mean": ("Mean, the rest", "percent"),
    "against_mean": ("Mean, against", "percent"),
    "amount_times_target": ("Amount × target", "count"),
    "mean": ("Mean", "percent"),
    "predicted_mean": ("Predicted mean", "percent"),
    "r2": ("R²", "three"),
    "rmse": ("RMSE", "four"),
    "somers_d": ("Somers' D", "three"),
    "sum": ("Sum", "count"),
    "sum_declined": ("Share of the sum declined", "percent"),
    "t": ("t", "two"),
    "t_p": ("t-test p", "four"),
}

# Those of reject inference.
_COLUMNS |= {
    "accepts_coefficient": ("Coefficient, accepts", "four"),
    "accepts_points": ("Points, accepts", "plain"),
} | {
    f"{group}_{figure}": (f"{_COLUMNS[figure][0]}, {group}", "percent")
    for group in ("accepts", "rejects", "all")
    for figure in ("share", "event_rate")
}


def sample_column(column: str, sample: str) -> str:
    """The name of a holdout sample's column in a table that also has the development column."""
    return f"{column}|{sample}"


def heading(column: str) -> str:
    name, _, sample = column.partition("|")
    text = _COLUMNS[name][0] if name in _COLUMNS else name.replace("_", " ").capitalize()
    return f"{text}, {sample}" if sample else text


def style_of(column: str, default: str = "plain") -> str:
    name = column.partition("|")[0]
    return _COLUMNS[name][1] if name in _COLUMNS else default


def shown(value: object, style: str) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    if style == "count" and isinstance(value, float) and value < 1000 and value % 1:
        return format(value, "#.3g" if value < 10 else ".1f")  # a sum of weights
    return value if isinstance(value, str) else format(value, STYLES[style].python)
