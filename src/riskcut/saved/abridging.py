"""Take out of a large result what its tables, transforms, exports and report do not need."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from riskcut.binning.record import BinnedTable, BinnedVariable, range_of_cell
from riskcut.clustering.record import Excerpt
from riskcut.scorecard.any_record import Record, bins_in, final_variables, screening_options
from riskcut.scorecard.record import Card
from riskcut.selection.leaks import why_leak
from riskcut.selection.record import Screened
from riskcut.summaries.arrays import Ints
from riskcut.summaries.counts import Counts

# A result with up to this many variables keeps everything.
MOST_KEPT_WHOLE = 200
# In a larger one, a variable that was not chosen keeps its cuts and up to this many other edges.
_OTHER_EDGES = 15
_MOST_IN_HEAT_MAP = 1_000

Source = Screened | BinnedTable


def with_fewer_cells(record: Record) -> Record:
    """Join the cells of the numeric variables that a large screening or card did not choose."""
    if isinstance(record, BinnedTable):
        return record

    def change(source: Source) -> Source:
        binned = bins_in(source)
        if len(binned.variables) <= MOST_KEPT_WHOLE:
            return source
        binned = _thinned(binned, {*final_variables(record), *_leaks(record, source)})
        return replace(source, binned=binned) if isinstance(source, Screened) else binned

    return _with_source(record, change)


def with_fewer_correlations(record: Record) -> Record:
    """Replace a large clustering's correlation matrix by the part that the report shows."""
    return _with_source(record, _with_excerpt)


def _with_source(record: Record, change: Callable[[Source], Source]) -> Record:
    if not isinstance(record, Card):
        return change(record)
    if record.fit is None:
        return record
    return replace(record, fit=replace(record.fit, source=change(record.fit.source)))


def _leaks(record: Record, source: Source) -> list[str]:
    """The variables that the report will call leaks, which it finds by their cells."""
    options, cleared = screening_options(record), set()
    if isinstance(source, Screened) and source.clustered:
        cleared = set(source.clustered.correlations.names) - set(
            source.binned.options.get("keep", ())
        )
    return [
        name
        for name, variable in bins_in(source).variables.items()
        if name not in cleared and why_leak(variable, options.leak_share)
    ]


def _thinned(binned: BinnedTable, whole: set[str]) -> BinnedTable:
    variables, holdouts = dict(binned.variables), {s: dict(c) for s, c in binned.holdouts.items()}
    for name, variable in binned.variables.items():
        edges = variable.count_table.edges
        if edges is not None and len(edges) > _OTHER_EDGES and name not in whole:
            variables[name], firsts = _with_fewer_edges(variable)
            for counts in holdouts.values():
                counts[name] = _joined(counts[name], np.append(firsts, firsts[-1] + 1))
    return replace(binned, variables=variables, holdouts=holdouts)


def _with_fewer_edges(variable: BinnedVariable) -> tuple[BinnedVariable, Ints]:
    """Return the variable with joined cells, and the first old cell of each new one."""
    table = variable.count_table
    edges = np.asarray(table.edges)
    ranges = range_of_cell(edges, variable.lookup.cuts or ())
    is_first = np.ones(len(table.counts), bool)
    is_first[1 : len(ranges)] = ranges[1:] > ranges[:-1]
    is_first[: len(ranges) : len(edges) // (_OTHER_EDGES + 1) + 1] = True
    firsts = is_first.nonzero()[0]
    kept = edges[is_first[1 : len(ranges)]]
    table = replace(table, edges=kept, counts=_joined(table.counts, firsts))
    return replace(variable, count_table=table), firsts


def _joined(counts: Counts, firsts: Ints) -> Counts:
    return Counts(np.add.reduceat(counts.rows, firsts), np.add.reduceat(counts.weights, firsts))


def _with_excerpt(source: Source) -> Source:
    if not isinstance(source, Screened) or not (clustered := source.clustered):
        return source
    correlations = clustered.correlations
    if clustered.excerpt or len(correlations.names) <= MOST_KEPT_WHOLE:
        return source
    typical = clustered.most_typical(clustered.n_clusters, _MOST_IN_HEAT_MAP)
    shown = tuple(correlations.names[index] for index in typical)
    excerpt = Excerpt(
        None if source.shortlist else correlations.only(set(source.selected)),
        shown,
        (correlations.among(shown) * 100).round().astype(np.int8).ravel(),
    )
    without_matrix = replace(correlations, matrix=np.empty((0, 0)))
    abridged = replace(
        clustered, correlations=without_matrix, noted=clustered.statistics, excerpt=excerpt
    )
    return replace(source, clustered=abridged)
