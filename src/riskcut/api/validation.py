"""Validate and monitor a scorecard, and the results that hold them."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from riskcut.api.fit_data import names_alike
from riskcut.api.holdouts import periods_of
from riskcut.api.results import Review
from riskcut.api.reviewing import (
    direction,
    open_sample,
    require_both,
    require_goods_and_bads,
    require_numbers,
    target_of,
)
from riskcut.data.datasets import Dataset, origin_of
from riskcut.data.frames import open_dataset
from riskcut.data.recoding import Unseen, warn_of_unseen
from riskcut.data.samples import Grouping, Sample
from riskcut.engine.comparing import CountColumn
from riskcut.engine.groups import CountScores
from riskcut.engine.local import Engine
from riskcut.engine.lookups import as_fitted
from riskcut.engine.scoring import Scorer
from riskcut.errors import RiskcutError, announce, counted, listing, warn
from riskcut.options.base import READING_HELP, takes
from riskcut.options.scorecard import ColumnValidationOptions, MonitoringOptions, ValidationOptions
from riskcut.options.settings import split_reading
from riskcut.report.charts import performance_tables, periods_table
from riskcut.report.content import Summary, Table
from riskcut.report.markup import notebook_markup
from riskcut.report.reviews import monitoring_summary, validation_summary
from riskcut.report.wording import reworded_table
from riskcut.saved.privacy import without_rare_unseen
from riskcut.scorecard.adjusting import SCALE
from riskcut.scorecard.backtests import grades_table, monitoring_tests, validation_tests
from riskcut.scorecard.discrimination import discrimination, r_squared, somers_d
from riskcut.scorecard.monitoring import (
    band_shares_table,
    bin_shares_table,
    grade_shares_table,
    period_summary_table,
    unseen_table,
    variable_shifts_table,
)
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
_NO_REJECTS = "population applies to a card that was fitted with rejects. Leave it out."


class _Reviewed(Review[ScoredSamples]):
    """What `Validation` and `Monitoring` share: the scored samples and their PSI."""

    @property
    def psi(self) -> float:
        """The score's PSI, for all the rows together against development."""
        return self._record.score_psi(self._record.overall)

    def _figure(self, tables: Iterable[Table]) -> Any:
        from riskcut.report.figures import figure_of

        return figure_of(str(self), [reworded_table(own, self._record.wording) for own in tables])


class Validation(_Reviewed):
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


class Monitoring(_Reviewed):
    """How far later rows have moved from a card's development rows."""

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each period: the score's PSI and mean and, given outcomes, the Gini."""
        return self._record.wording.table(period_summary_table(self._record))

    @property
    def variables(self) -> pl.DataFrame:
        """Each variable's PSI, its shift in mean points, and its rows unseen or out of range."""
        return variable_shifts_table(self._record)

    @property
    def bands(self) -> pl.DataFrame:
        """Each score band's share, beside its share in development."""
        return band_shares_table(self._record)

    @property
    def grades(self) -> pl.DataFrame:
        """For a graded card, each grade's share, beside its share in development."""
        return grade_shares_table(self._record)

    @property
    def bins(self) -> pl.DataFrame:
        """Each bin's share, beside its share in development."""
        return bin_shares_table(self._record)

    @property
    def unseen(self) -> pl.DataFrame:
        """The values never seen in fitting, and the numbers far out of range, with their rows."""
        return unseen_table(self._record)

    @property
    def tests(self) -> pl.DataFrame:
        """Each period's tests of the score and of each variable, with their lights."""
        return monitoring_tests(self._record)

    def _summary(self) -> Summary:
        return monitoring_summary(self._record, shareable_unseen(self), self._file)

    def plot(self) -> Any:
        """A Plotly figure of the score's PSI, the event rate and the Gini in each period."""
        return self._figure([periods_table(self._record)])

    def __str__(self) -> str:
        rows, periods = self._record.overall.scores.class_rows.sum(), len(self._record.groups)
        spread = f" in {periods:,} periods" if periods > 1 else ""
        worst = self._most_moved.row(0, named=True)
        when = f" in {worst['period']}" if periods > 1 else ""
        return (
            f"Score PSI {self.psi:.4f} on {rows:,} rows{spread}; "
            f"{worst['variable']!r} moved most (PSI {worst['psi']:.4f}{when})"
            + self._naming("unseen", "unseen values")
            + self._naming("out_of_range", "numbers far out of range")
        )

    def _naming(self, column: str, words: str) -> str:
        names = self.variables.filter(pl.col(column) > 0)["variable"].unique(maintain_order=True)
        return f"; {words} in {listing(names)}" if len(names) else ""

    @property
    def _most_moved(self) -> pl.DataFrame:
        return most_moved(self).head(5)

    def __repr__(self) -> str:
        summary = period_summary_table(self._record).drop("mean_probability", "with_outcome")
        summary = self._record.wording.table(summary)
        return f"Monitoring: {self}\n{summary}\n{self._most_moved}"

    def _repr_html_(self) -> str:
        return notebook_markup(self._with_light("Monitoring"), self.summary, self._most_moved)


def most_moved(monitoring: Monitoring) -> pl.DataFrame:
    """Each variable in the period of its highest PSI, highest first."""
    ranked = monitoring.variables.sort("psi", descending=True, maintain_order=True)
    return ranked.unique("variable", keep="first", maintain_order=True)


def shareable_unseen(monitoring: Monitoring) -> pl.DataFrame:
    """The table of unseen values, with no name for a level that few rows share."""
    groups = {label: without_rare_unseen(own) for label, own in monitoring.record.groups.items()}
    return unseen_table(replace(monitoring.record, groups=groups))


def warn_of_flagged(counts: SampleCounts) -> None:
    unseen = Unseen({(name, "far"): rows for name, rows in counts.out_of_range.items()})
    unseen.update({(name, "unseen"): own.rows[-1].sum() for name, own in counts.bins.items()})
    warn_of_unseen(unseen)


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


def monitor_card(card: Card, dataset: Dataset, options: MonitoringOptions) -> ScoredSamples:
    has_own = names_alike(dataset, card.developed.outcome.target)
    is_asked = options.target is not None or options.event is not None
    target = target_of(card, dataset, options) if is_asked or has_own else None
    sample = Sample(target, classes=((), ()), unlabelled=True)
    review = score_samples(card, dataset, options, sample, "all")
    if options.population is None:
        review = replace(review, of_applicants=_are_applications(review))
    return review


def score_samples(
    card: Card, dataset: Dataset, options: MonitoringOptions, sample: Sample, label: str
) -> ScoredSamples:
    scorer, by = Scorer(card.points), _by(dataset, options)
    engine, sample = open_sample(card, dataset, options, sample, as_fitted(scorer.binners), by)
    job = CountScores(scorer, _grouping(engine, dataset, options, label))
    groups = engine.summarise(sample, list(dict.fromkeys([*scorer.names, *by])), job).in_order()
    _require_rows(groups, sample)
    review = ScoredSamples(card, groups, options.bands, sample.weight is not None, options.limits)
    if options.population and not (card.fit and card.fit.inferred):
        raise RiskcutError(_NO_REJECTS)
    return replace(review, of_applicants=options.population == "applicants")


def _are_applications(review: ScoredSamples) -> bool:
    """Guess from the rows with no outcome, whose share may be nearer to the rejects' than to 0."""
    rows, fit = review.overall.scores.class_rows, review.card.fit
    if not (fit and fit.inferred and rows[-1] > rows.sum() * fit.inferred.share / 2):
        return False
    warn(
        f"{rows[-1]:,} of {rows.sum():,} rows have no outcome, so they were taken to be "
        "applications, and set against development's accepts and rejects together. To say so, or "
        "otherwise, give population (--population applicants or accepts)."
    )
    return True


def _by(dataset: Dataset, options: MonitoringOptions) -> list[str]:
    dataset.require(by := Grouping(options.by).columns, "named in by")
    return by


def _grouping(engine: Engine, dataset: Dataset, options: MonitoringOptions, label: str) -> Grouping:
    if options.by is None:
        return Grouping(label=label)
    return periods_of(engine, options.by, options.every, dataset.reading.date_order, label)


def _require_rows(groups: Sized, sample: Sample) -> None:
    if not groups:
        needs = ["an outcome"] * (not sample.unlabelled) + ["a weight"] * bool(sample.weight)
        raise RiskcutError(f"The data has no rows{' with ' * bool(needs)}{' and '.join(needs)}.")


def _as_sample(scores: ScoreCounts) -> SampleCounts:
    return SampleCounts(scores, {}, {}, {})


@takes(ColumnValidationOptions, READING_HELP)
def validate(data: Any, target: str | None = None, **options: Any) -> Validation:
    """Measure a column of scores or of probabilities, which needs no card."""
    checked, reading = split_reading(ColumnValidationOptions, {**options, "target": target})
    if checked.logs:
        raise RiskcutError("logs applies to a card. A column of scores needs none.")
    if checked.population:
        raise RiskcutError(_NO_REJECTS)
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
    columns = list(dict.fromkeys([name, *_by(dataset, options), *grades.columns]))
    engine, sample = open_sample(None, dataset, options, Sample(target), {}, columns)
    require_numbers(dataset, engine, [name])

    def count(grouping: Grouping) -> dict[str, ScoreCounts]:
        return engine.summarise(sample, columns, CountColumn(name, grouping)).in_order()

    found = count(_grouping(engine, dataset, options, _VALIDATION))
    _require_rows(found, sample)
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
