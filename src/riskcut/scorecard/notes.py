"""What a modeller should know of a fit: a flattered holdout, a named leak, or unused points."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.errors import Note, RiskcutError
from riskcut.options.scorecard import ScorecardOptions
from riskcut.options.screening import ScreeningOptions
from riskcut.selection.leaks import leak_note, why_leak
from riskcut.summaries.scores import SampleCounts


def holdout_notes(
    binned: BinnedTable, development: SampleCounts, holdouts: Collection[SampleCounts]
) -> list[Note]:
    """Refuse given bins that saw the holdout, or return a note if they may have.

    The bins' counts tell which rows they were fitted on: just development, this table, or another.
    """
    fitted = {name: binned.development_bins(name).rows for name in development.bins}
    if not holdouts or all(np.array_equal(c.rows, fitted[n]) for n, c in development.bins.items()):
        return []
    earlier = (
        rows + sum(binned.holdout_bins(s, name).rows for s in binned.holdouts)
        for name, rows in fitted.items()
    )
    now = (sum(sample.bins[name].rows for sample in (development, *holdouts)) for name in fitted)
    if all(map(np.array_equal, earlier, now)):
        raise RiskcutError(
            "The given bins were fitted on rows that are now in the holdout, which would flatter "
            "the card. Fit them with the same holdout, on the same rows in the same order."
        )
    text = (
        "The given bins were not fitted on just these development rows. If they saw any of the "
        "holdout's rows, its figures flatter the card."
    )
    return [Note("Fit", None, text)]


def leak_notes(variables: Sequence[BinnedVariable], options: ScreeningOptions) -> list[Note]:
    """Point out likely leaks among variables that were named in `columns`, and so not screened."""
    return [
        leak_note(variable.name, why)
        for variable in variables
        if options.columns is not None
        and variable.name not in options.keep
        and (why := why_leak(variable, options.leak_share))
    ]


def unused_notes(options: ScorecardOptions, in_card: Sequence[str]) -> Iterator[Note]:
    for name, override in options.overrides.items():
        if override.points and name not in in_card:
            text = "has points set by hand, but is not in the card. Name it in keep."
            yield Note("Override", name, text)
