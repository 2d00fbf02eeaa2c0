"""Monitor a card on later rows, and the result that holds that."""

from dataclasses import replace
from typing import Any

import polars as pl

from riskcut.api.fit_data import names_alike
from riskcut.api.reviewing import (
    target_of,
)
from riskcut.api.scored_samples import ScoreReview, score_samples
from riskcut.data.datasets import Dataset
from riskcut.data.samples import Sample
from riskcut.errors import listing, warn
from riskcut.options.scorecard import MonitoringOptions
from riskcut.report.charts import periods_table
from riskcut.report.content import Summary
from riskcut.report.markup import notebook_markup
from riskcut.report.reviews import monitoring_summary
from riskcut.saved.privacy import without_rare_unseen
from riskcut.scorecard.backtests import monitoring_tests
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
    ScoredSamples,
)


class Monitoring(ScoreReview):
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


def monitor_card(card: Card, dataset: Dataset, options: MonitoringOptions) -> ScoredSamples:
    has_own = names_alike(dataset, card.developed.outcome.target)
    is_asked = options.target is not None or options.event is not None
    target = target_of(card, dataset, options) if is_asked or has_own else None
    sample = Sample(target, classes=((), ()), unlabelled=True)
    review = score_samples(card, dataset, options, sample, "all")
    if options.population is None:
        review = replace(review, of_applicants=_are_applications(review))
    return review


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
