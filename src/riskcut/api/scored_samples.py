"""Score later rows by sample or period, as validation, monitoring and calibration do."""

from collections.abc import Iterable, Sized
from dataclasses import replace
from typing import Any

from riskcut.api.holdouts import periods_of
from riskcut.api.results import Review
from riskcut.api.reviewing import (
    open_sample,
)
from riskcut.data.datasets import Dataset
from riskcut.data.recoding import Unseen, warn_of_unseen
from riskcut.data.samples import Grouping, Sample
from riskcut.engine.groups import CountScores
from riskcut.engine.local import Engine
from riskcut.engine.lookups import as_fitted
from riskcut.engine.scoring import Scorer
from riskcut.errors import RiskcutError
from riskcut.options.scorecard import MonitoringOptions
from riskcut.report.content import Table
from riskcut.report.wording import reworded_table
from riskcut.scorecard.record import Card
from riskcut.scorecard.validation import (
    ScoredSamples,
)
from riskcut.summaries.scores import SampleCounts

NO_REJECTS = "population applies to a card that was fitted with rejects. Leave it out."


class ScoreReview(Review[ScoredSamples]):
    """What `Validation` and `Monitoring` share: the scored samples and their PSI."""

    @property
    def psi(self) -> float:
        """The score's PSI, for all the rows together against development."""
        return self._record.score_psi(self._record.overall)

    def _figure(self, tables: Iterable[Table]) -> Any:
        from riskcut.report.figures import figure_of

        return figure_of(str(self), [reworded_table(own, self._record.wording) for own in tables])


def warn_of_flagged(counts: SampleCounts) -> None:
    unseen = Unseen({(name, "far"): rows for name, rows in counts.out_of_range.items()})
    unseen.update({(name, "unseen"): own.rows[-1].sum() for name, own in counts.bins.items()})
    warn_of_unseen(unseen)


def score_samples(
    card: Card, dataset: Dataset, options: MonitoringOptions, sample: Sample, label: str
) -> ScoredSamples:
    scorer, by = Scorer(card.points), by_columns(dataset, options)
    engine, sample = open_sample(card, dataset, options, sample, as_fitted(scorer.binners), by)
    job = CountScores(scorer, grouping_of(engine, dataset, options, label))
    groups = engine.summarise(sample, list(dict.fromkeys([*scorer.names, *by])), job).in_order()
    require_rows(groups, sample)
    review = ScoredSamples(card, groups, options.bands, sample.weight is not None, options.limits)
    if options.population and not (card.fit and card.fit.inferred):
        raise RiskcutError(NO_REJECTS)
    return replace(review, of_applicants=options.population == "applicants")


def by_columns(dataset: Dataset, options: MonitoringOptions) -> list[str]:
    dataset.require(by := Grouping(options.by).columns, "named in by")
    return by


def grouping_of(
    engine: Engine, dataset: Dataset, options: MonitoringOptions, label: str
) -> Grouping:
    if options.by is None:
        return Grouping(label=label)
    return periods_of(engine, options.by, options.every, dataset.reading.date_order, label)


def require_rows(groups: Sized, sample: Sample) -> None:
    if not groups:
        needs = ["an outcome"] * (not sample.unlabelled) + ["a weight"] * bool(sample.weight)
        raise RiskcutError(f"The data has no rows{' with ' * bool(needs)}{' and '.join(needs)}.")
