"""Why a variable should not enter the clustering: weak, noise, a leak, unstable or a duplicate."""

import math
from collections.abc import Collection, Mapping
from functools import partial

import numpy as np

from riskcut.binning.record import BinnedTable, BinnedVariable, drifts
from riskcut.data.meaning import weight_note
from riskcut.errors import Note
from riskcut.options.screening import ScreeningOptions
from riskcut.selection.record import Screened
from riskcut.summaries import measures
from riskcut.summaries.arrays import TIE, Floats
from riskcut.summaries.correlations import Correlations
from riskcut.summaries.counts import CONSTANT, EVENT, NON_EVENT, CountTable

LEAK = "likely a leak"
YOU_KEPT = "which you kept"
_USUAL_MIN_IV = 0.02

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


def why_unclusterable(variable: BinnedVariable, options: ScreeningOptions) -> str | None:
    """Why a variable cannot be clustered at all, even if it is named in `keep`."""
    if np.count_nonzero(variable.count_table.counts.rows.any(axis=1)) < 2:
        return CONSTANT
    if options.cluster_on == "raw" and any(
        isinstance(v, str) for v in variable.count_table.levels or ()
    ):
        return "text, which cannot be clustered as it is"
    return None


def why_weak(variable: BinnedVariable, options: ScreeningOptions) -> str | None:
    usual = float(f"{_USUAL_MIN_IV * variable.count_table.dispersion:.2g}")
    least = usual if options.min_iv is None else options.min_iv
    if variable.iv < least - TIE:
        return _with_notes(f"weak: IV below {least:g}", variable)
    if options.beat_chance and variable.iv <= variable.chance_iv:
        return _with_notes(f"could be noise: chance reaches IV {variable.chance_iv:.3f}", variable)
    return None


def why_unsafe(binned: BinnedTable, name: str, options: ScreeningOptions) -> str | None:
    """Why a variable is not to be picked, however much it adds: a leak, or unstable."""
    variable = binned.variables[name]
    why = why_leak(variable, options.leak_share)
    if why and weight_note(variable.count_table):
        return "probably the rows' weights: give it as weight"
    return why or _why_unstable(binned, name, options.max_psi)


def _with_notes(reason: str, variable: BinnedVariable) -> str:
    """Add the binning's notes, since pooling, a limit or uneven weights may explain a low IV."""
    table, notes = variable.count_table, [note.removesuffix(".") for note in variable.notes]
    if table.effective_rows < table.class_rows.sum() / 2:
        notes.append(f"the weights leave the evidence of {table.effective_rows:,.0f} rows")
    return f"{reason} ({'; '.join(notes)})" if notes else reason


def duplicates(
    correlations: Correlations, among: Collection[str], options: ScreeningOptions
) -> Mapping[str, str]:
    """Each of these variables that duplicates an earlier one, unless either is kept or dropped."""
    if options.max_correlation == 1:
        return {}
    names, free = correlations.names, set(among) - {*options.keep, *options.drop}
    is_free = np.array([name in free for name in names], bool)
    found: dict[str, str] = {}
    for later in np.flatnonzero(is_free):
        same = is_free[:later] & (np.abs(correlations.matrix[later, :later]) > 1 - TIE)
        if same.any():
            found[names[later]] = f"a duplicate of {names[same.argmax()]}"
    return found


def why_leak(variable: BinnedVariable, leak_share: float) -> str | None:
    """Why a variable knows too much: of the whole target, or with near certainty of many bads.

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
    # To fractions, which may lie far from both ends, as many rows are added at their mean.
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


def _why_unstable(binned: BinnedTable, name: str, max_psi: float | None) -> str | None:
    """Why a variable is unstable. Its PSI must beat chance too, since small periods are noisy."""
    if max_psi is None:
        return None
    beyond = [d for d in drifts(binned, name) if d.psi > max(max_psi, d.chance_psi) + TIE]
    worst = max(beyond, key=lambda drift: drift.psi, default=None)
    return worst and f"unstable: PSI {worst.psi:.3f} in {worst.kind} {worst.group}"


def screening_notes(screened: Screened) -> tuple[Note, ...]:
    """The notes of the bins, and one for each leak, and each pick that made way for `keep`."""
    advice = "Name it in keep if it is known when the score is needed."
    leaks = (
        Note("Leak", name, f"is set aside, as {why}. {advice}")
        for name, why in screened.reasons.items()
        if why.startswith(LEAK)
    )
    evicted = (
        Note("Keep", name, f"is no longer picked: {why}.")
        for name, why in screened.reasons.items()
        if screened.pick == "adds" and why.endswith(YOU_KEPT)
    )
    return (*screened.binned.notes, *leaks, *evicted)
