"""Validate a card or a column of scores, and the result that holds that."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from riskcut.api.reviewing import (
    direction,
    open_sample,
    require_both,
    require_goods_and_bads,
    require_numbers,
    target_of,
)
from riskcut.api.scored_samples import (
    NO_REJECTS,
    ScoreReview,
    by_columns,
    grouping_of,
    require_rows,
    score_samples,
    warn_of_flagged,
)
from riskcut.data.datasets import Dataset, origin_of
from riskcut.data.frames import open_dataset
from riskcut.data.samples import Grouping, Sample
from riskcut.engine.comparing import CountColumn
from riskcut.errors import RiskcutError, announce, counted, warn
from riskcut.options.base import READING_HELP, takes
from riskcut.options.scorecard import ColumnValidationOptions, ValidationOptions
from riskcut.options.settings import split_reading
from riskcut.report.charts import performance_tables
from riskcut.report.content import Summary
from riskcut.report.markup import notebook_markup
from riskcut.report.reviews import validation_summary
from riskcut.scorecard.adjusting import SCALE
from riskcut.scorecard.backtests import grades_table, validation_tests
from riskcut.scorecard.discrimination import discrimination, r_squared, somers_d
from riskcut.scorecard.record import Card
from riskcut.scorecard.validation import (
    ScoreColumn,
    ScoredSamples,
    calibration_table,
    cutoffs_table,
    sample_woe_table,
    samples_table,
)
from riskcut.summaries.likelihood import class_factors
from riskcut.summaries.measures import line_shares
from riskcut.summaries.scores import SampleCounts, ScoreCounts

_VALIDATION = "validation"


class Validation(ScoreReview):
    """How a card does on rows with outcomes.

    The tables give development, then each other sample. The single figures are of the other
    samples together, or of development if there are none.
    """

    @property
    def auc(self) -> float:
        """The chance that a good outscores a bad, with a tie as a half."""
        return discrimination(self._record.overall.scores).auc

    @property
    def gini(self) -> float:
        """2 AUC - 1."""
        return discrimination(self._record.overall.scores).gini

    @property
    def gini_interval(self) -> tuple[float, float]:
        """DeLong's 95% interval."""
        found = discrimination(self._record.overall.scores)
        return found.gini_low, found.gini_high

    @property
    def ks(self) -> float:
        """The widest gap between the cumulative shares of bads and of goods."""
        return discrimination(self._record.overall.scores).ks

    @property
    def somers_d(self) -> float:
        """Among pairs with different outcomes: the share ranked right, minus the share wrong."""
        return somers_d(self._record.overall.scores)

    @property
    def r2(self) -> float:
        """The share of the target's variance that the probabilities explain, with no refit."""
        overall = self._record.overall
        return r_squared(overall.scores, self._record.probabilities(overall))

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each sample: its event rate and the predicted one, AUC, Gini, KS and PSI."""
        return self._record.wording.table(samples_table(self._record))

    @property
    def bands(self) -> pl.DataFrame:
        """Calibration and gains by score band, riskiest first."""
        return self._record.wording.table(calibration_table(self._record))

    @property
    def cutoffs(self) -> pl.DataFrame:
        """The approval rate and the event rate of the approved, for each lowest score approved."""
        return self._record.wording.table(cutoffs_table(self._record))

    @property
    def bins(self) -> pl.DataFrame:
        """Each bin's WOE, beside the WOE that it was fitted with."""
        return self._record.wording.table(sample_woe_table(self._record))

    @property
    def grades(self) -> pl.DataFrame:
        """Each grade, or else score band, with the Jeffreys and binomial tests, or a t-test."""
        return self._record.wording.table(grades_table(self._record))

    @property
    def tests(self) -> pl.DataFrame:
        """The tests of discrimination, stability, calibration and concentration, with lights."""
        return validation_tests(self._record)

    def _summary(self) -> Summary:
        return validation_summary(self._record, self._file)

    def plot(self) -> Any:
        """A Plotly figure: ROC, KS, the cut-off trade-off, scores by outcome, and calibration."""
        return self._figure(performance_tables(self._record))

    def __str__(self) -> str:
        return in_a_line(self, "rows")

    def __repr__(self) -> str:
        in_brief = samples_table(self._record).drop("events", "auc", "gini_low", "gini_high")
        return f"Validation: {self}\n{self._record.wording.table(in_brief)}"

    def _repr_html_(self) -> str:
        grades = [self.grades] if self._record.grade_names else []
        return notebook_markup(self._with_light("Validation"), self.summary, *grades, self.tests)


def in_a_line(validation: Validation, kind_of_rows: str) -> str:
    """The chief figures, and the rows that they are of."""
    review = validation.record
    kind = kind_of_rows if review.groups else "development rows, with no holdout"
    rows = f"{review.overall.scores.class_rows.sum():,} {kind}"
    if review.is_fractional:
        fit = f", R² {validation.r2:.3f}" * review.has_probabilities
        return f"Somers' D {validation.somers_d:.3f}{fit} on {rows}"
    low, high = validation.gini_interval
    gini = f"Gini {validation.gini:.3f} ({low:.3f} to {high:.3f})"
    return f"{gini}, KS {validation.ks:.3f} on {rows}"


def validate_card(card: Card, dataset: Dataset, options: ValidationOptions) -> ScoredSamples:
    target = target_of(card, dataset, options)
    review = score_samples(card, dataset, options, Sample(target), _VALIDATION)
    require_both(bool(review.overall.scores.class_rows.all()), target)
    warn_of_flagged(review.overall)
    announce(note for note in card.notes if note.topic == SCALE)
    return _as_population(review, options.population_bad_rate)


def _as_population(review: ScoredSamples, bad_rate: float | None) -> ScoredSamples:
    if bad_rate is None:
        return review
    if review.is_fractional:
        require_goods_and_bads(bad_rate)
    factors = class_factors(review.overall.scores.class_weights, bad_rate)
    groups = {label: own.reweighted(factors) for label, own in review.groups.items()}
    graded = {
        name: _as_sample(own).reweighted(factors).scores for name, own in review.graded.items()
    }
    return replace(review, groups=groups, graded=graded, weighted=True)


def _as_sample(scores: ScoreCounts) -> SampleCounts:
    return SampleCounts(scores, {}, {}, {})


@takes(ColumnValidationOptions, READING_HELP)
def validate(data: Any, target: str | None = None, **options: Any) -> Validation:
    """Measure a column of scores or of probabilities, which needs no card."""
    checked, reading = split_reading(ColumnValidationOptions, {**options, "target": target})
    if checked.logs:
        raise RiskcutError("logs applies to a card. A column of scores needs none.")
    if checked.population:
        raise RiskcutError(NO_REJECTS)
    dataset = open_dataset(data, reading)
    review = _as_population(_validate_column(dataset, checked), checked.population_bad_rate)
    return Validation(review, dataset.paths, origin_of(dataset, reading).file)


def _validate_column(dataset: Dataset, options: ColumnValidationOptions) -> ScoredSamples:
    if (name := options.score or options.probability) is None or (
        options.score and options.probability
    ):
        raise RiskcutError("Name one column to validate, in score or in probability.")
    grades, target = Grouping(options.grade), target_of(None, dataset, options)
    dataset.require([name, *grades.columns], "named in score, probability or grade")
    columns = list(dict.fromkeys([name, *by_columns(dataset, options), *grades.columns]))
    engine, sample = open_sample(None, dataset, options, Sample(target), {}, columns)
    require_numbers(dataset, engine, [name])

    def count(grouping: Grouping) -> dict[str, ScoreCounts]:
        return engine.summarise(sample, columns, CountColumn(name, grouping)).in_order()

    found = count(grouping_of(engine, dataset, options, _VALIDATION))
    require_rows(found, sample)
    whole = reduce(ScoreCounts.merge, found.values())
    column = _score_column(name, whole, target, options)
    groups = {label: _as_sample(own) for label, own in _oriented(found, column.sign).items()}
    graded = _oriented(count(grades), column.sign) if options.grade else {}
    graded = dict(sorted(graded.items(), key=lambda g: -line_shares(g[1].counts) @ g[1].scores))
    weighted = sample.weight is not None
    return ScoredSamples(column, groups, options.bands, weighted, options.limits, graded)


def _score_column(
    name: str, counts: ScoreCounts, target: str, options: ColumnValidationOptions
) -> ScoreColumn:
    if missing := int(counts[np.isnan(counts.scores)].class_rows.sum()):
        warn(f"{name!r} is missing in {counted(missing, 'row')}, which were left out.")
    counts = counts[~np.isnan(counts.scores)]
    require_both(bool(counts.class_rows.all()), target)
    if not options.probability:
        return ScoreColumn(name, direction(name, counts, options.higher), False)
    low, high = counts.scores[[0, -1]]
    if low < 0 or high > 1:
        raise RiskcutError(
            f"Column {name!r} runs from {low:g} to {high:g}, so it holds no probabilities. Divide "
            "it by 100, or name it in score."
        )
    return ScoreColumn(name, direction(name, counts, options.higher or "riskier"), True)


def _oriented(groups: Mapping[str, ScoreCounts], sign: int) -> dict[str, ScoreCounts]:
    """The groups' rows that have a score, with higher as safer."""
    scored = {label: own[~np.isnan(own.scores)] for label, own in groups.items()}
    return {k: own if sign > 0 else own.negated() for k, own in scored.items() if len(own.scores)}
