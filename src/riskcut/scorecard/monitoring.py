"""The tables of monitoring: how far each period's scores and bins have moved from development."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from riskcut.errors import RiskcutError
from riskcut.scorecard.discrimination import KNOWN, discrimination
from riskcut.scorecard.validation import ScoredSamples, band_labels, fit_figures
from riskcut.summaries.counts import EVENT, Counts
from riskcut.summaries.measures import chance_psi, line_shares, psi, psi_terms, shares
from riskcut.summaries.scores import SampleCounts
from riskcut.summaries.tables import by_group


def period_summary_table(review: ScoredSamples) -> pl.DataFrame:
    development_rows = review.population.scores.effective_rows
    development_mean = _mean_score(review.population)

    def row(period: str, sample: SampleCounts) -> dict[str, object]:
        scores = sample.scores
        sizes, mean = (development_rows, scores.effective_rows), _mean_score(sample)
        with_outcome = scores.class_rows[KNOWN].sum()
        return {
            "period": period,
            "rows": scores.class_rows.sum(),
            "psi": review.score_psi(sample),
            "chance_psi": chance_psi(review.development_bands, sizes),
            "mean_score": mean,
            "score_shift": mean - development_mean,
            "mean_probability": line_shares(scores.counts) @ review.probabilities(sample),
            "with_outcome": with_outcome,
            "event_rate": shares(scores.class_weights[KNOWN])[EVENT] if with_outcome else np.nan,
            **fit_figures(review, sample),
            "gini": discrimination(scores).gini,
        }

    return pl.DataFrame([row(*group) for group in review.groups.items()]).fill_nan(None)


def _mean_score(sample: SampleCounts) -> float:
    return float(line_shares(sample.scores.counts) @ sample.scores.scores)


def variable_shifts_table(review: ScoredSamples) -> pl.DataFrame:
    """Tabulate each variable's PSI and shift in points. The shifts add up to the mean score's."""
    return pl.DataFrame(
        {
            "period": period,
            "variable": variable.name,
            "psi": psi(before, after),
            "points_shift": (line_shares(after) - line_shares(before)) @ variable.points,
            "unseen": after.rows[-1].sum(),
            "out_of_range": sample.out_of_range.get(variable.name, 0),
        }
        for period, sample in review.groups.items()
        for variable in review.card.points.variables
        for before, after in [(review.population.bins[variable.name], sample.bins[variable.name])]
    )


def band_shares_table(review: ScoredSamples) -> pl.DataFrame:
    labels, before = band_labels(review), review.development_bands
    tables = {
        period: _against("band", labels, before, review.banded(sample))
        for period, sample in review.groups.items()
    }
    return by_group("period", tables)


def grade_shares_table(review: ScoredSamples) -> pl.DataFrame:
    """Each period's rows in each grade, beside the grade's share in development."""
    points, names = review.card.points, review.grade_names

    def by_grade(own: SampleCounts) -> Counts:
        grades = points.grade_of(np.rint(own.scores.scores * points.per_point).astype(np.int64))
        return own.scores.counts.regroup(grades, len(names))

    if not names:
        raise RiskcutError("The card has no grades. Add them by with_grades (riskcut grade).")
    tables = {
        period: pl.DataFrame(
            {
                "grade": names,
                "rows": counts.rows.sum(axis=1),
                "share": line_shares(counts),
                "development_share": line_shares(by_grade(review.population)),
            }
        )
        for period, own in review.groups.items()
        for counts in [by_grade(own)]
    }
    return by_group("period", tables)


def bin_shares_table(review: ScoredSamples) -> pl.DataFrame:
    def table(sample: SampleCounts) -> pl.DataFrame:
        tables = {}
        for variable in review.card.points.variables:
            name, labels = variable.name, variable.lookup.labels_with_unseen
            against = _against("bin", labels, review.population.bins[name], sample.bins[name])
            tables[name] = against.with_columns(points=pl.Series(variable.points))
        return by_group("variable", tables)

    return by_group("period", {period: table(p) for period, p in review.groups.items()})


def _against(kind: str, labels: Sequence[str], before: Counts, after: Counts) -> pl.DataFrame:
    columns = {
        kind: labels,
        "rows": after.rows.sum(axis=1),
        "share": line_shares(after),
        "development_share": line_shares(before),
        "psi": psi_terms(before, after),
    }
    return pl.DataFrame(columns)


_UNSEEN = dict.fromkeys(("period", "variable", "level"), pl.String) | {"rows": pl.Int64}


def unseen_table(review: ScoredSamples) -> pl.DataFrame:
    rows = [
        (period, name, level, count)
        for period, sample in review.groups.items()
        for name, levels in sample.unseen.items()
        for level, count in sorted(levels.items(), key=lambda item: -item[1])
    ]
    return pl.DataFrame(rows, _UNSEEN, orient="row")
