"""Why a variable should not enter the clustering: weak, noise, a leak, unstable or a duplicate."""

from collections.abc import Collection, Mapping

import numpy as np

from riskcut.binning.record import BinnedTable, BinnedVariable, drifts
from riskcut.data.meaning import weight_note
from riskcut.errors import Note
from riskcut.options.screening import ScreeningOptions
from riskcut.selection.leaks import set_aside_leaks, why_leak
from riskcut.selection.record import Screened
from riskcut.summaries.arrays import TIE
from riskcut.summaries.correlations import Correlations
from riskcut.summaries.counts import CONSTANT

YOU_KEPT = "which you kept"
_USUAL_MIN_IV = 0.02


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


def _why_unstable(binned: BinnedTable, name: str, max_psi: float | None) -> str | None:
    """Why a variable is unstable. Its PSI must beat chance too, since small periods are noisy."""
    if max_psi is None:
        return None
    beyond = [d for d in drifts(binned, name) if d.psi > max(max_psi, d.chance_psi) + TIE]
    worst = max(beyond, key=lambda drift: drift.psi, default=None)
    return worst and f"unstable: PSI {worst.psi:.3f} in {worst.kind} {worst.group}"


def screening_notes(screened: Screened) -> tuple[Note, ...]:
    """The notes of the bins, and one for each leak, and each pick that made way for `keep`."""
    evicted = (
        Note("Keep", name, f"is no longer picked: {why}.")
        for name, why in screened.reasons.items()
        if screened.pick == "adds" and why.endswith(YOU_KEPT)
    )
    return (*screened.binned.notes, *set_aside_leaks(screened.reasons), *evicted)
