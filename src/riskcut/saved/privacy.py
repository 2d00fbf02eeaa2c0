"""Take out of a record, before it is saved or reported, any text that may be one person's."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from riskcut.binning.record import BinnedTable, BinnedVariable, bin_of_cell
from riskcut.scorecard.any_record import Record, bins_in, final_variables, screening_in
from riskcut.scorecard.record import Card
from riskcut.summaries.arrays import Flags, Ints
from riskcut.summaries.lookup import MISSING_LABEL, OTHER_LEVELS
from riskcut.summaries.scores import SampleCounts

# A level with fewer rows is not named. By default such levels are pooled, and so share a bin.
FEWEST_ROWS_NAMED = 10
_QUOTED_CELL = re.compile(r"""(?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def for_saving(record: Record) -> Record:
    """Only the variables that the result applies keep their rare levels, which they must match."""
    if isinstance(record, Card) and record.fit is None:
        return _imported(record)
    return _without_rare_levels(record, final_variables(record))


def for_reporting(record: Record) -> Record:
    """Bins alone have chosen no variable yet, so their report names no rare level."""
    return (
        _without_rare_levels(record, ()) if isinstance(record, BinnedTable) else for_saving(record)
    )


def _imported(card: Card) -> Card:
    if card.baseline is None:
        return card
    development = without_rare_unseen(card.baseline.development)
    return replace(card, baseline=replace(card.baseline, development=development))


def _without_rare_levels(record: Record, chosen: Collection[str]) -> Record:
    source = record.fitted.source if isinstance(record, Card) else record
    binned, screened = _binned(bins_in(source), set(chosen)), screening_in(record)
    if screened:
        screened = replace(screened, binned=binned, reasons=_reasons(screened.reasons))
    if not isinstance(record, Card):
        return screened or binned
    fit = record.fitted
    fit = replace(
        fit,
        source=screened or binned,
        dropped=_reasons(fit.dropped),
        holdouts={name: without_rare_unseen(counts) for name, counts in fit.holdouts.items()},
        periods={name: without_rare_unseen(counts) for name, counts in fit.periods.items()},
    )
    return replace(record, fit=fit)


def _binned(binned: BinnedTable, chosen: set[str]) -> BinnedTable:
    variables, holdouts = dict(binned.variables), {s: dict(c) for s, c in binned.holdouts.items()}
    hidden = set(binned.set_aside)
    for name, variable in binned.variables.items():
        table = variable.count_table
        if table.levels is None or name in chosen:
            continue
        rare = table.ordinary.rows.sum(axis=1) < FEWEST_ROWS_NAMED
        if rare.any():
            variables[name], cells = _pooled(variable, rare)
            hidden.add(name)
            for counts in holdouts.values():
                counts[name] = counts[name].regroup(np.append(cells, cells[-1] + 1), cells[-1] + 2)
    return replace(
        binned,
        variables=variables,
        holdouts=holdouts,
        set_aside={name: unquoted(why) for name, why in binned.set_aside.items()},
        notes=tuple(
            replace(n, text=unquoted(n.text)) if n.variable in hidden else n for n in binned.notes
        ),
    )


def _pooled(variable: BinnedVariable, rare: Flags) -> tuple[BinnedVariable, Ints]:
    """Merge each bin's rare levels into one unnamed level. Also return each cell's new number."""
    table, lookup = variable.count_table, variable.lookup
    levels, bins = table.levels or (), bin_of_cell(table, lookup).tolist()
    with_rare = sorted({bins[cell] for cell in np.flatnonzero(rare)})
    pooled_name = {
        at: f"{OTHER_LEVELS} {n}" if len(with_rare) > 1 else OTHER_LEVELS
        for n, at in enumerate(with_rare, 1)
    }
    shown = {v: pooled_name[bins[cell]] if rare[cell] else v for cell, v in enumerate(levels)}
    kept = {level: cell for cell, level in enumerate(dict.fromkeys(shown.values()))}
    apart = range(len(kept), len(kept) + len(table.special) + 1)
    cells = np.array([*(kept[shown[level]] for level in levels), *apart])
    table = replace(table, levels=tuple(kept), counts=table.counts.regroup(cells, apart.stop))
    groups = (
        dict.fromkeys(shown.get(level, level) for level in group) for group in lookup.groups or ()
    )
    lookup = replace(lookup, groups=tuple(map(tuple, groups)))
    notes = tuple(unquoted(note) for note in variable.notes)
    return replace(variable, count_table=table, lookup=lookup, notes=notes), cells


def without_rare_unseen(counts: SampleCounts) -> SampleCounts:
    """Pool the values that development lacked, where few rows share them."""
    unseen: dict[str, Counter[str]] = {name: Counter() for name in counts.unseen}
    for name, levels in counts.unseen.items():
        for level, rows in levels.items():
            is_named = rows >= FEWEST_ROWS_NAMED or level == MISSING_LABEL
            unseen[name][level if is_named else OTHER_LEVELS] += rows
    return replace(counts, unseen={name: dict(levels) for name, levels in unseen.items()})


def _reasons(reasons: Mapping[str, str]) -> dict[str, str]:
    """A reason for setting a column aside may quote its cells, and so may a variable's notes."""
    return {name: unquoted(why) if "by you" not in why else why for name, why in reasons.items()}


def unquoted(text: str) -> str:
    return _QUOTED_CELL.sub("…", text)
