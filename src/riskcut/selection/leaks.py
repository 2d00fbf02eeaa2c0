"""Find the variables that know too much of the target to be known when a score is needed."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from riskcut.binning.record import BinnedVariable
from riskcut.errors import Note
from riskcut.summaries import measures
from riskcut.summaries.arrays import TIE, Floats
from riskcut.summaries.counts import EVENT, NON_EVENT, CountTable

LEAK = "likely a leak"
_WHEN_SCORED = "the score is needed"

# Rows of each class that are added to each side of a split, so that a few rows prove little. This
# is Agresti and Coull's allowance at 98% confidence.
_ALLOWANCE = 2.7
# No honest predictor is so sure of many bads: odds of at least this, and so many times the
# population's, once multiplied by the share of all bads that it marks.
_SURE_ODDS, _TIMES_THE_ODDS = 11.5, 60
# Rows are all at one end of the fractions if their mean is within this share of the way from it to
# the target's mean. They are nearly the same rows as that end's if the sizes are in this ratio.
_AT_THE_END, _SAME_SIZE = 0.01, 0.8
# A smaller group at one end could be picked out by chance.
_FEWEST_AT_THE_END = 20


def why_leak(variable: BinnedVariable, leak_share: float) -> str | None:
    """Why a variable is likely a leak, if it is.

    It may explain most of the target, mark many bads with near certainty, or flag a cure.
    Each cell and each cut is judged as well as the bins, since a bin can dilute a rare leak.
    """
    # Even diluted, a leak has an IV of several times the share that it explains.
    table = variable.count_table
    if leak_share == 1 or variable.iv < leak_share / 2 * table.dispersion:
        return None
    parts = _parts(table)
    # Each class's rows count by their weight as evidence.
    allowance = _ALLOWANCE * table.class_weights / table.effective_class_rows
    splits = np.stack((parts, np.maximum(table.class_weights - parts, 0)), axis=1)
    bins = variable.counts.weights
    explained = partial(_explained, dispersion=table.dispersion)
    # For fractions the added rows are at the mean, since 0 and 1 may be far from any real row.
    at_mean = 2 * _ALLOWANCE * table.class_weights / table.effective_rows
    added = at_mean if table.dispersion < 1 else allowance
    proven = max(explained(splits + added), explained(bins + 2 * added / len(bins)))
    if proven > leak_share + TIE:
        share = max(explained(splits), explained(bins))
        return f"{LEAK}: alone it explains {share:.0%} of the target"
    if marked := _surely_marked(parts, table.class_weights, allowance):
        return f"{LEAK}: some of its values mark {marked:.0%} of the events and almost nothing else"
    for end, share in table.ends:
        if _picks_out(parts, table, end, share):
            return f"{LEAK}: it picks out the {share:.0%} of the rows whose target is {end:.4g}"
    return None


def _picks_out(parts: Floats, table: CountTable, end: float, share: float) -> bool:
    """Whether some part is just the rows at one end of the fractions, as a flag of a cure is."""
    if share * table.effective_rows < _FEWEST_AT_THE_END:
        return False
    sizes, whole = parts.sum(axis=1), table.class_weights.sum()
    reach = _AT_THE_END * abs(table.class_weights[EVENT] / whole - end)
    is_at_end = np.abs(parts[:, EVENT] - end * sizes) <= reach * sizes
    ratios = sizes[is_at_end] / (share * whole)
    return bool(((ratios >= _SAME_SIZE) & (ratios <= 1 / _SAME_SIZE)).any())


def _surely_marked(parts: Floats, whole: Floats, allowance: Floats) -> float:
    """The greatest share of all events in any part that is too sure of them to be honest."""
    goods, bads = (parts + allowance).T
    odds, marks = bads / goods, parts[:, EVENT] / whole[EVENT]
    usual_odds = whole[EVENT] / whole[NON_EVENT]
    sure = (odds >= _SURE_ODDS) & (odds * marks >= _TIMES_THE_ODDS * usual_odds)
    return float(marks.max(where=sure, initial=0))


def _explained(splits: Floats, dispersion: float) -> float:
    """The most of the target's entropy that any of these bins x classes arrays explains.

    Fractions keep some entropy even where they are known, so theirs is the standard deviation.
    """
    if dispersion < 1:
        return 1 - math.sqrt(max(1 - measures.relative_gain(splits).max() / dispersion, 0))
    left = (measures.shares(splits.sum(axis=-1)) * measures.entropy(splits)).sum(axis=-1)
    return float(np.max(1 - left / measures.entropy(splits.sum(axis=-2))))


def _parts(table: CountTable) -> Floats:
    """The weights of each cell and, in a numeric column, of each side of each edge."""
    if table.edges is None:
        return table.counts.weights
    ranges = table.ordinary.weights
    return np.concatenate(
        (table.counts.weights, ranges.cumsum(axis=0), ranges[::-1].cumsum(axis=0))
    )


def leak_note(name: str, finding: str, when: str = _WHEN_SCORED) -> Note:
    return Note("Leak", name, f"is {finding}. Name it in keep if it is known when {when}.")


def set_aside_leaks(reasons: Mapping[str, str], when: str = _WHEN_SCORED) -> list[Note]:
    """A note for each variable whose reason for being left out is that it is a leak."""
    leaks = {name: why for name, why in reasons.items() if why.startswith(LEAK)}
    return [leak_note(name, f"set aside, as {why}", when) for name, why in leaks.items()]
