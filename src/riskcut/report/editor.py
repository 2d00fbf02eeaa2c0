"""The data for the page's editor: each variable's facts and count table, and the clusters.

Cuts are written out as text here, because JavaScript would round large integers.
"""

import base64
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from riskcut.binning.record import BinnedTable, BinnedVariable, bin_of_cell
from riskcut.clustering.record import Clustered
from riskcut.data.origin import Origin
from riskcut.errors import listing
from riskcut.options.screening import ScreeningOptions
from riskcut.report.charts import in_tree_order, tree_of
from riskcut.report.content import MAX_LEVELS, lists_levels, short_labels
from riskcut.report.markup import anchor_of
from riskcut.report.rerun import settings_data, toml_value
from riskcut.scorecard.any_record import (
    Record,
    bins_in,
    final_variables,
    screening_in,
    screening_options,
)
from riskcut.scorecard.record import Card
from riskcut.selection.filters import why_unclusterable
from riskcut.summaries.arrays import Ints
from riskcut.summaries.counts import CONSTANT, Counts
from riskcut.summaries.lookup import Lookup, Special, spell, spelling_key

_BUDGET_BYTES = 14_000_000
# About what one cell takes: its edge or level, and for each sample its two weights.
_NAME_BYTES, _WEIGHTS_BYTES = 11, 38
_FEWEST_CELLS, _MOST_IN_HEAT_MAP = 20, 1_000


def editor_data(record: Record, origin: Origin, counted: Iterable[str]) -> dict[str, Any]:
    """Only the variables in `counted` come with their cells, which are most of the bytes."""
    binned, screened, options = bins_in(record), screening_in(record), screening_options(record)
    clustered, is_card = screened and screened.clustered, isinstance(record, Card)
    choices = {"card": is_card, "needsWoe": is_card or options.cluster_on == "woe"}
    most = _most_cells(binned)
    return {
        "variables": _variables(record, options),
        "cells": {anchor_of(n): _cells(binned, binned.variables[n], most) for n in counted},
        "clusters": clustered and _clusters(binned, clustered),
        "choices": None if isinstance(record, BinnedTable) else choices,
        "settings": settings_data(record, origin),
    }


def _variables(record: Record, options: ScreeningOptions) -> list[dict[str, Any]]:
    binned, final = bins_in(record), set(final_variables(record))
    points = {v.name: v.points for v in record.points.variables} if isinstance(record, Card) else {}
    unkeepable = _unkeepable(record, options)
    return [
        {
            "id": anchor_of(name),
            "name": name,
            "label": binned.labels.get(name, ""),
            "featured": name in final,
            "notes": [*variable.notes, *_unused_codes(variable, options)],
            "codes": ", ".join(map(_as_typed, variable.lookup.special)),
            "shrinkBelow": options.for_column(name).shrink_below,
            "unkeepable": unkeepable.get(name),
            "points": points.get(name),
        }
        for name, variable in binned.ranked.items()
    ]


def _unused_codes(variable: BinnedVariable, options: ScreeningOptions) -> Iterator[str]:
    """Point out typed codes that match no row, such as "-1 999" for "-1, 999"."""
    override = options.overrides.get(variable.name)
    if not (override and override.special) or variable.lookup.cuts is None:
        return
    binned = {spelling_key(code) for special in variable.lookup.special for code in special.codes}
    given = (code for _, codes in options.code_sets(variable.name) for code in codes)
    if unused := [code for code in given if spelling_key(code) not in binned]:
        yield f"No row has the special code {listing(unused)}, so it has no bin."


def _as_typed(special: Special) -> str:
    codes = special.codes[0] if len(special.codes) == 1 else special.codes
    return toml_value({special.name: codes} if special.name else codes)


def _most_cells(binned: BinnedTable) -> int:
    """The most cells that one variable may have, if all of them are to fit `_BUDGET_BYTES`."""
    sizes = np.array([variable.count_table.n_ordinary for variable in binned.variables.values()])
    rows_bytes = 2 * len(f"{binned.outcome.rows // 1_000},")
    per_sample = rows_bytes + _WEIGHTS_BYTES * binned.outcome.by_weight
    room = _BUDGET_BYTES / (_NAME_BYTES + per_sample * (1 + len(binned.holdouts)))
    too_many = bisect_left(range(MAX_LEVELS + 1), True, key=lambda n: sizes.clip(0, n).sum() > room)
    return max(too_many - 1, _FEWEST_CELLS)


def _cells(binned: BinnedTable, variable: BinnedVariable, most: int) -> dict[str, Any]:
    """A variable's cells for the page: ordinary, then special, then missing, then unseen."""
    table, lookup = variable.count_table, variable.lookup
    if table.edges is not None:
        fine, described = _ranges(variable, most)
    elif lists_levels(variable) and variable.has_every_level and table.n_ordinary <= most:
        fine, described = _levels(lookup)
    else:
        fine, described = _whole_groups(variable)
    fine = replace(fine, missing_bin=fine.n_ordinary + len(fine.special))
    cells = np.append(bin_of_cell(table, fine), fine.n_bins)
    samples = [table.counts, *(counts[variable.name] for counts in binned.holdouts.values())]
    weighted = binned.outcome.by_weight
    return {
        **described,
        "special": [special.label for special in lookup.special],
        "missing": "own" if lookup.missing_has_own_bin else lookup.missing_bin,
        "samples": [_added_up(counts, cells, fine.n_bins + 1, weighted) for counts in samples],
    }


def _ranges(variable: BinnedVariable, most: int) -> tuple[Lookup, dict[str, Any]]:
    """A numeric variable's edges, as text that the page copies to the settings unchanged."""
    edges, cuts = np.asarray(variable.count_table.edges), variable.lookup.cuts or ()
    offered = sorted({*cuts, *edges[:: len(edges) // most + 1].tolist()})
    described = {
        "edges": " ".join(map(spell, offered)),
        "cuts": list(map(spell, cuts)),
    }
    return replace(variable.lookup, cuts=tuple(offered)), described


def _levels(lookup: Lookup) -> tuple[Lookup, dict[str, Any]]:
    groups = lookup.groups or ()
    fine = Lookup(groups=tuple((level,) for group in groups for level in group))
    described = {
        "levels": fine.labels,
        "groups": [number for number, group in enumerate(groups) for _ in group],
    }
    return replace(fine, special=lookup.special), described


def _whole_groups(variable: BinnedVariable) -> tuple[Lookup, dict[str, Any]]:
    lookup = variable.lookup
    apart = replace(variable, lookup=replace(lookup, missing_bin=None))
    return lookup, {
        "levels": short_labels(apart)[: lookup.n_ordinary],
        "groups": list(range(lookup.n_ordinary)),
        "locked": True,
    }


def _added_up(counts: Counts, cells: Ints, n_cells: int, weighted: bool) -> dict[str, Any]:
    """Counts summed by the page's cells, as flat lists: goods, then bads, for each cell in turn."""
    added = counts.regroup(cells[: len(counts)], n_cells)
    rows = {"rows": added.rows.ravel().tolist()}
    return rows | ({"weights": added.weights.ravel().tolist()} if weighted else {})


def _unkeepable(record: Record, options: ScreeningOptions) -> dict[str, str | None]:
    """Why a rerun would refuse to keep each variable, if it would."""
    binned, screened = bins_in(record), screening_in(record)
    unkeepable = {name: why_unclusterable(v, options) for name, v in binned.variables.items()}
    for name, variable in binned.variables.items() if options.cluster_on == "raw" else ():
        if variable.count_table.n_ordinary + len(variable.lookup.special) < 2:
            unkeepable[name] = CONSTANT  # but for its missing values, which are not clustered
    if screened and screened.clustered:
        set_aside = screened.clustered.correlations.set_aside
        unkeepable |= {name: why for name, why in set_aside.items() if "duplicate" not in why}
    return unkeepable | dict.fromkeys((*options.exclude, *options.roles), "it is not a candidate")


def _clusters(binned: BinnedTable, clustered: Clustered) -> dict[str, Any]:
    place = {name: index for index, name in enumerate(binned.ranked)}
    correlations, solution = clustered.correlations, clustered.solution
    blocks = in_tree_order(clustered, clustered.n_clusters, _MOST_IN_HEAT_MAP)
    hundredths = clustered.heat_map([name for block in blocks for name in block]) * 100
    ratios = solution.ranking_ratio
    members = [
        {
            "id": anchor_of(name),
            "iv": binned.variables[name].iv,
            "cluster": int(solution.labels[index]),
            "r2_own": float(solution.r2_own[index]),
            "ratio": float(ratios[index]),
        }
        for index, name in sorted(enumerate(correlations.names), key=lambda item: place[item[1]])
    ]
    return {
        "members": members,
        "explained": solution.proportion.tolist(),
        "tree": tree_of(clustered, clustered.n_clusters)._asdict(),
        "blocks": [list(map(anchor_of, block)) for block in blocks],
        "correlations": base64.b64encode(hundredths.round().astype(np.int8).tobytes()).decode(),
    }
