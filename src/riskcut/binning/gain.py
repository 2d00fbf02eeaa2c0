"""Information gain, and Fayyad and Irani's MDLP, by which a numeric column is cut to measure it."""

import heapq
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from riskcut.summaries.arrays import TIE, Floats, Ints
from riskcut.summaries.counts import Counts, CountTable
from riskcut.summaries.measures import entropy, first_highest, gain, highest_first
from riskcut.summaries.tables import with_labels


@dataclass(frozen=True)
class Gain:
    """One variable's information gain and the related figures, in bits."""

    entropy: float
    conditional_entropy: float
    gain: float
    gain_ratio: float
    cuts: tuple[float, ...] | None
    """The MDLP cuts of a numeric column; None for levels."""


def column_gain(table: CountTable) -> Gain:
    """Measure a column's gain. Numbers are cut by MDLP; special and missing values are levels."""
    weights, cuts = table.counts.weights, None
    if table.edges is not None:
        boundaries = mdlp_boundaries(table.ordinary, table, max_bins=table.n_ordinary)
        cuts = tuple(table.edges[boundaries[1:-1] - 1].tolist())
        starts = np.r_[boundaries[:-1], table.n_ordinary : len(weights)]
        weights = np.add.reduceat(weights, starts)
    target_entropy = float(entropy(weights.sum(axis=0)))
    own_entropy = float(entropy(weights.sum(axis=1)))
    bits = float(gain(weights))
    ratio = bits / own_entropy if own_entropy > TIE else 0.0
    return Gain(target_entropy, target_entropy - bits, bits, ratio, cuts)


_MEASURES = ("entropy", "conditional_entropy", "gain", "gain_ratio")


def gain_table(gains: Mapping[str, Gain], labels: Mapping[str, str]) -> pl.DataFrame:
    columns = {name: np.array([getattr(g, name) for g in gains.values()]) for name in _MEASURES}
    table = pl.DataFrame({"variable": list(gains), **columns})
    return with_labels(table[highest_first(columns["gain"])], labels)


def mdlp_boundaries(cells: Counts, table: CountTable, max_bins: int) -> Ints:
    """Cut cells by MDLP, for any number of classes. If `max_bins` binds, the best cuts are kept."""
    running = np.zeros((len(cells) + 1, cells.weights.shape[1]))
    np.cumsum(cells.weights, axis=0, out=running[1:])
    running *= table.effective_rows / table.dispersion / table.class_weights.sum()
    boundaries = [0, len(cells)]
    candidates: list[tuple[float, int, int, int]] = []
    new_bins = [(0, len(cells))]
    while len(boundaries) <= max_bins:
        for start, end in new_bins:
            if accepted := _accepted_cut(running[start : end + 1] - running[start]):
                saved_bits, offset = accepted
                heapq.heappush(candidates, (-round(saved_bits, 6), start, start + offset, end))
        if not candidates:
            break
        _, start, cut, end = heapq.heappop(candidates)
        boundaries.append(cut)
        new_bins = [(start, cut), (cut, end)]
    return np.sort(boundaries)


def _accepted_cut(running: Floats) -> tuple[float, int] | None:
    """The bits that a bin's best cut saves, and its boundary, if it passes the MDL test."""
    whole = running[-1]
    rows = float(whole.sum())
    if len(running) < 3 or rows < 2 - TIE:
        return None
    sides = np.stack((running[1:-1], whole - running[1:-1]))
    whole_entropy, side_entropies = float(entropy(whole)), entropy(sides)
    gains = whole_entropy - (sides.sum(axis=2) * side_entropies).sum(axis=0) / rows
    cut = first_highest(gains)
    classes = int(np.count_nonzero(whole))
    side_classes = np.count_nonzero(sides[:, cut], axis=1)
    cost = math.log2(rows - 1) + math.log2(3**classes - 2)
    cost -= classes * whole_entropy - side_classes @ side_entropies[:, cut]
    return (float(gains[cut]) * rows, cut + 1) if gains[cut] > max(cost / rows, 0) + TIE else None
