"""Compare a card with the card or the score in use, and the result that holds that."""

from dataclasses import replace

import polars as pl

from riskcut.api.results import Review
from riskcut.api.reviewing import direction, open_sample, require_both, require_numbers, target_of
from riskcut.data.datasets import Dataset
from riskcut.data.recoding import warn_of_unseen
from riskcut.data.samples import Sample
from riskcut.data.text import Expected
from riskcut.engine.comparing import CountPairs
from riskcut.engine.lookups import as_fitted
from riskcut.engine.scoring import Scorer
from riskcut.errors import RiskcutError, counted, warn
from riskcut.options.scorecard import ComparisonOptions
from riskcut.report.content import Summary
from riskcut.report.markup import notebook_markup
from riskcut.report.reviews import comparison_summary
from riskcut.scorecard.comparison import (
    Compared,
    comparison_tests,
    ginis_table,
    policies_table,
    swaps_table,
)
from riskcut.scorecard.record import Card
from riskcut.summaries.pairs import PairCounts


class Comparison(Review[Compared]):
    """A card against another card, or a column of scores, on the same rows."""

    @property
    def summary(self) -> pl.DataFrame:
        """Both Ginis, and their difference with its interval and DeLong's paired test."""
        return self._record.wording.table(ginis_table(self._record))

    @property
    def cutoffs(self) -> pl.DataFrame:
        """For each basis of comparison, both cut-offs with their approval rates and bad rates."""
        return self._record.wording.table(policies_table(self._record))

    @property
    def swaps(self) -> pl.DataFrame:
        """For each basis, the rows that both approve, that one approves, and that both decline."""
        return self._record.wording.table(swaps_table(self._record))

    @property
    def tests(self) -> pl.DataFrame:
        """The test of whether the card is the weaker, with its light."""
        return comparison_tests(self._record)

    def _summary(self) -> Summary:
        return comparison_summary(self._record, self._file)

    def __str__(self) -> str:
        new, old, gain = self.summary.rows(named=True)
        return (
            f"Gini {new['gini']:.3f} against {old['gini']:.3f} for {self._record.against}: "
            f"{gain['gini']:+.3f} (p {gain['p_value'] or 0:.4f}) "
            f"on {self._record.pairs.frame['rows'].sum():,} rows"
        )

    def __repr__(self) -> str:
        return f"Comparison: {self}\n{self.summary}\n{self.cutoffs}"

    def _repr_html_(self) -> str:
        return notebook_markup(f"Comparison: {self}", self.summary, self.cutoffs, self.swaps)


def expected_by_both(card: Card, against: Card | str) -> Expected:
    """A column that either card takes as levels stays text, which the other can still read."""
    expected = dict(as_fitted(Scorer(card.points).binners))
    others = {} if isinstance(against, str) else as_fitted(Scorer(against.points).binners)
    for name, other in others.items():
        own = expected.get(name, other)
        chosen = other if other.kind == "levels" or own.kind is None else own
        expected[name] = chosen._replace(words=own.words | other.words)
    return expected


def compare_cards(
    card: Card, against: Card | str, dataset: Dataset, options: ComparisonOptions, file: str | None
) -> Compared:
    """`file` is the name of the one that the other card came from."""
    old = against if isinstance(against, str) else Scorer(against.points)
    if isinstance(against, Card) and options.higher is not None:
        raise RiskcutError("higher applies to a column. With a card, a higher score is safer.")
    numbers = [name for name in (old, options.amount) if isinstance(name, str)]
    dataset.require(numbers, "named in against or amount")
    expected = expected_by_both(card, against)
    known = card if card.measured or isinstance(against, str) else against
    target = target_of(known, dataset, options)
    engine, sample = open_sample(known, dataset, options, Sample(target), expected, numbers)
    require_numbers(dataset, engine, numbers)
    job = CountPairs(Scorer(card.points), old, options.amount)
    found = engine.summarise(sample, list(dict.fromkeys([*expected, *numbers])), job)
    warn_of_unseen(found.unseen[0] | found.unseen[1])
    frame = found.pairs.frame
    if unscored := int(frame.filter(pl.col("old").is_null())["rows"].sum()):
        warn(f"{against!r} is missing in {counted(unscored, 'row')}, which neither score counts.")
    words = f"the column {against!r}" if isinstance(against, str) else file or "the other card"
    pairs = PairCounts(frame.drop_nulls("old"))
    require_both(pairs.frame.filter(pl.col("rows") > 0)["class"].n_unique() == 2, target)
    compared = Compared(card, words, pairs, 1, options, sample.weight is not None)
    if isinstance(against, Card):
        return compared
    return replace(compared, sign=direction(against, compared.sides[1].counts, options.higher))
