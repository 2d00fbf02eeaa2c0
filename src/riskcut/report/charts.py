"""Every chart, with the table that it is drawn from, for the page, the workbook and `.plot()`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from riskcut.binning.record import BinnedTable, bin_table, woe_against_fitted
from riskcut.clustering.record import Clustered
from riskcut.data.samples import DEVELOPMENT
from riskcut.report.columns import sample_column
from riskcut.report.content import Chart, Mark, Series, Table, short_labels
from riskcut.report.wording import reworded_table
from riskcut.scorecard.monitoring import period_summary_table
from riskcut.scorecard.validation import (
    ScoredSamples,
    calibration_table,
    cutoffs_table,
    distribution_table,
    samples_table,
)
from riskcut.summaries.lookup import UNSEEN_LABEL

# Hues after Okabe and Ito, which colour-blind readers can tell apart. They differ in lightness too.
BLUE, ORANGE, GREEN, PINK = "#1b5e96", "#e69f00", "#009e73", "#cc79a7"
RED, GREY, PALE = "#c8500a", "#8793a1", "#d5dee8"
INK, MUTED, RULE = "#16283c", "#566474", "#e1e6ec"
# Samples beyond the fourth are listed in the tables, but not drawn.
_SAMPLE_COLOURS = (BLUE, ORANGE, GREEN, PINK)

PERFORMANCE_LEAD = "How well the score parts bads from goods, and how true its probabilities are."

_HOLDOUT_COLUMNS = ("count", "events", "event_rate", "woe")
_BAND_COLUMNS = ("sample", "band", "count", "events", "event_rate", "mean_probability", "lift")
_CURVE_POINTS = 400


def bins_of(binned: BinnedTable, name: str) -> Table:
    """One variable's bins beside each holdout's, with a row for unseen values if any occur."""
    variable, weighted = binned.variables[name], binned.outcome.by_weight
    frames = [bin_table(variable, weighted).drop("bin", "gini_impurity")]
    for sample in binned.holdouts:
        frame = woe_against_fitted(variable, binned.holdout_bins(sample, name), weighted)
        frames.append(pl.DataFrame({sample_column(c, sample): frame[c] for c in _HOLDOUT_COLUMNS}))
    height = max(frame.height for frame in frames)
    labels = pl.DataFrame({"bin": [*short_labels(variable), UNSEEN_LABEL][:height]})
    padded = [pl.concat([frame, frame.clear(height - frame.height)]) for frame in frames]
    columns = [column for frame in (labels, *padded) for column in frame]
    frame = pl.DataFrame(sorted(columns, key=lambda column: column.name == "note"))
    note = " ".join(filter(None, [binned.labels.get(name), f"IV {variable.iv:.4f}."]))
    table = Table(name, frame, note, bin_charts(list(binned.holdouts)))
    return reworded_table(table, binned.outcome.wording)


def bin_charts(holdouts: Sequence[str]) -> tuple[Chart, ...]:
    def each(column: str, alone: str, mark: Mark, right: bool = False) -> Iterator[Series]:
        yield Series(DEVELOPMENT if holdouts else alone, column, mark, BLUE, right=right)
        for sample, colour in zip(holdouts, _SAMPLE_COLOURS[1:], strict=False):
            yield Series(sample, sample_column(column, sample), mark, colour, right=right)

    sizes = Series("share of rows", "share", "bar", PALE)
    rates = each("event_rate", "bad rate", "line", right=True)
    return (
        Chart("Size and bad rate", "bin", "Share of rows", (sizes, *rates), "Bad rate"),
        Chart(
            "Weight of evidence", "bin", "WOE (higher is riskier)", tuple(each("woe", "WOE", "bar"))
        ),
    )


def performance_tables(scored: ScoredSamples) -> tuple[Table, ...]:
    """A card's discrimination, calibration and cut-offs in each sample."""
    samples, cutoffs = list(scored.with_development), cutoffs_table(scored)
    # A chart with room for one sample shows the first holdout, or else development.
    main = samples[:2][-1]
    outcomes = (
        Series("bads", "event_share", "line", RED, main),
        Series("goods", "non_event_share", "line", INK, main),
    )
    distribution = Chart(f"Scores by outcome, {main}", "score", "Share of each outcome", outcomes)
    perfect = Series("as predicted", "mean_probability", "dashed", GREY, samples[0])
    dots = _by_sample(samples, "event_rate", "dot")
    return (
        Table(
            "Samples",
            samples_table(scored),
            "Low and high bound DeLong's 95% interval. PSI is of the score, against development.",
        ),
        Table(
            "Curves", _curves(scored, cutoffs), charts=_curve_charts(samples, main), listed=False
        ),
        Table("Scores", distribution_table(scored), charts=(distribution,), listed=False),
        Table(
            "Score bands",
            calibration_table(scored).select(_BAND_COLUMNS),
            "Riskiest first. Unless edges were given, the bands are of near-equal size.",
            (Chart("Calibration", "mean_probability", "Actual bad rate", (*dots, perfect)),)
            * scored.has_probabilities,
            bar="event_rate",
        ),
        Table(
            "Cut-offs",
            _at_bands(scored, cutoffs),
            "A row is approved at or above the cut-off. The bad rate is that of the approved.",
            bar="approval_rate",
        ),
    )


def _curve_charts(samples: Sequence[str], main: str) -> tuple[Chart, ...]:
    def against_chance(title: str, x: str) -> Chart:
        chance = Series("chance", x, "dashed", GREY, samples[0])
        curves = _by_sample(samples, "events_declined", "curve")
        return Chart(title, x, "Bads declined", (*curves, chance))

    ks = (
        Series("bads", "events_declined", "curve", RED, main),
        Series("goods", "non_events_declined", "curve", INK, main),
        Series("gap", "gap", "dashed", GREY, main),
    )
    bad_rates = _by_sample(samples, "event_rate", "curve")
    return (
        against_chance("ROC curve", "non_events_declined"),
        Chart(f"KS, {main}", "cutoff", "Share below the cut-off", ks),
        against_chance("Gains", "declined"),
        Chart("Cut-off trade-off", "approval_rate", "Bad rate of the approved", bad_rates),
    )


def _by_sample(samples: Sequence[str], y: str, mark: Mark) -> tuple[Series, ...]:
    coloured = zip(samples, _SAMPLE_COLOURS, strict=False)
    return tuple(Series(sample, y, mark, colour, sample) for sample, colour in coloured)


def _curves(scored: ScoredSamples, cutoffs: pl.DataFrame) -> pl.DataFrame:
    """Each sample's cut-offs, thinned if they are many, and then one that approves nobody."""
    parts = []
    for part in cutoffs.partition_by("sample"):
        beyond = part.tail(1).with_columns(
            pl.col("cutoff") + scored.sign * (1 if scored.step == 1 else scored.step),
            approval_rate=0.0,
            event_rate=None,
            events_declined=1.0,
            non_events_declined=1.0,
        )
        parts += [part.gather_every(-(-part.height // _CURVE_POINTS)), beyond]
    gap = pl.col("events_declined") - pl.col("non_events_declined")
    return pl.concat(parts, how="vertical_relaxed").with_columns(
        gap=gap, declined=1 - pl.col("approval_rate")
    )


def _at_bands(scored: ScoredSamples, cutoffs: pl.DataFrame) -> pl.DataFrame:
    """Each sample's figures at the edges of the score bands, even if no row has that score."""
    parts: list[pl.DataFrame] = []
    for part in cutoffs.partition_by("sample"):
        rows = (scored.sign * part["cutoff"].to_numpy()).searchsorted(scored.band_cuts)
        reached = rows < part.height
        parts.append(
            part[rows[reached]].with_columns(cutoff=scored.sign * scored.band_cuts[reached])
        )
    return pl.concat(parts)


def periods_table(scored: ScoredSamples) -> Table:
    """The score's PSI, bad rate and Gini in each period."""
    psi = Series("PSI", "psi", "bar", BLUE), Series("chance", "chance_psi", "dashed", GREY)
    bad_rate = Series("bad rate", "event_rate", "bar", PALE)
    gini = Series("Gini", "gini", "line", BLUE, right=True)
    charts = (
        Chart("Score stability", "period", "PSI against development", psi),
        Chart("Performance over time", "period", "Bad rate", (bad_rate, gini), "Gini"),
    )
    note = "With no real drift, the PSI would exceed the chance PSI in one period of a hundred."
    return Table(
        "The score by period", period_summary_table(scored).drop("with_outcome"), note, charts
    )


MEMBERS = Chart(
    "IV against ratio", "ratio", "IV", (Series("variable", "iv", "dot", BLUE),), names="variable"
)
EXPLAINED = Chart(
    "Variance explained",
    "clusters",
    "Explained",
    (Series("explained", "proportion", "curve", BLUE),),
)


class _Tree(NamedTuple):
    leaves: list[int]
    """The cluster numbers, counted from 0, in order from top to bottom."""
    branches: list[tuple[float, float, float, float]]
    """Straight lines (x, y) to (x, y): x is the share of variance explained, and y a leaf's row."""


def tree_of(clustered: Clustered, n_clusters: int) -> _Tree:
    splits = list(enumerate(clustered.splits[: n_clusters - 1], 1))
    leaves = [0]
    for new, parent in splits:
        leaves.insert(leaves.index(parent) + 1, new)
    explained = clustered.history.proportion.tolist()
    ends = {leaf: (explained[n_clusters - 1], float(row)) for row, leaf in enumerate(leaves)}
    branches = []
    for new, parent in reversed(splits):
        x, (upper, lower) = explained[new - 1], (ends[parent], ends.pop(new))
        branches += [(x, upper[1], *upper), (x, lower[1], *lower), (x, upper[1], x, lower[1])]
        ends[parent] = x, (upper[1] + lower[1]) / 2
    return _Tree(leaves, branches)


def in_tree_order(clustered: Clustered, n_clusters: int, most: int) -> list[list[str]]:
    """Each cluster's members, highest own R² first. Only the `most` highest overall are kept."""
    solution, names = clustered.at(n_clusters), clustered.correlations.names
    members: dict[int, list[str]] = {n: [] for n in tree_of(clustered, n_clusters).leaves}
    for index in clustered.most_typical(n_clusters, most):
        members[solution.labels[index]].append(names[index])
    return list(filter(None, members.values()))
