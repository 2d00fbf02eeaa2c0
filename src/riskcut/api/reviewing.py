"""What every review of a score starts with: later rows, and their target."""

from collections.abc import Sequence
from dataclasses import replace

from riskcut.api.fit_data import find_fractions, find_target, open_engine
from riskcut.data.datasets import Dataset
from riskcut.data.samples import Sample
from riskcut.data.target import Classes, Extent, classes_as_fitted, find_good_and_bad
from riskcut.data.text import Expected
from riskcut.engine.counting import column_values
from riskcut.engine.local import Engine
from riskcut.errors import RiskcutError, listing, warn
from riskcut.options.scorecard import OutcomeOptions
from riskcut.options.settings import named_target
from riskcut.scorecard.discrimination import discrimination
from riskcut.scorecard.record import Card
from riskcut.summaries.scores import ScoreCounts


def target_of(card: Card | None, dataset: Dataset, options: OutcomeOptions) -> str:
    own = card.measured.outcome.target if card and card.measured else None
    return find_target(dataset, named_target(options.target or own, {}))


def open_sample(
    card: Card | None,
    dataset: Dataset,
    options: OutcomeOptions,
    sample: Sample,
    expected: Expected,
    more: Sequence[str],
) -> tuple[Engine, Sample]:
    """Open the card's columns and some more, and give the sample its weight and its classes."""
    weight = card.measured.outcome.weight if card and card.measured else None
    sample = replace(sample, weight=options.weight or (weight if weight in dataset.names else None))
    if weight is not None and sample.weight is None:
        warn(f"The data lacks the card's weight {weight!r}, so all rows count alike.")
    dataset.require(expected, "needed by the card")
    dataset.require(sample.columns, "the weight")
    columns = list(dict.fromkeys([*expected, *more, *sample.columns]))
    engine = open_engine(dataset, columns, expected, (sample.target,))
    dataset.require_readable([*more, *sample.columns])
    if sample.target is None:
        return engine, sample
    if extent := _fractions(card, engine, sample.target, options):
        return engine, sample.of_fractions(extent)
    return engine, replace(sample, classes=_classes(card, engine, sample.target, options))


def _fractions(
    card: Card | None, engine: Engine, target: str, options: OutcomeOptions
) -> Extent | None:
    """A card's target is of the kind that it was fitted on, unless classes are named."""
    fitted = card.measured.outcome if card and card.measured else None
    is_named = options.event is not None or options.non_event is not None
    if is_named or (fitted and not fitted.fractional):
        return None
    return find_fractions(engine, target, is_expected=fitted is not None)


def _classes(card: Card | None, engine: Engine, target: str, options: OutcomeOptions) -> Classes:
    """The target's values for goods and for bads: the card's own, unless others are given."""
    rows = column_values(engine, target, "target")
    values = [value for value in rows if value is not None]
    if card and card.measured and options.event is None and options.non_event is None:
        outcome = card.measured.outcome
        allow_others = "non_event" in card.fit.options if card.fit else outcome.indeterminate > 0
        good, bad, others = classes_as_fitted(target, values, outcome, allow_others)
    else:
        good, bad, others = find_good_and_bad(target, values, options.event, options.non_event)
    if others:
        left_out = sum(rows[value] for value in others)
        warn(f"{left_out:,} rows are indeterminate, and have no outcome: {listing(others)}.")
    return good, bad


def require_both(has_both: bool, target: str) -> None:
    if not has_both:
        raise RiskcutError(
            f"This needs goods and bads, but {target!r} holds one class. Use monitor instead."
        )


def require_goods_and_bads(population_bad_rate: float | None) -> None:
    """Refuse, for a target of fractions, the option that reweights the two classes."""
    if population_bad_rate is not None:
        raise RiskcutError(
            "population_bad_rate reweights goods and bads, and this target holds fractions. Give "
            "the rows a weight, or move the card's mean with calibrate(bad_rate=)."
        )


def require_numbers(dataset: Dataset, engine: Engine, names: Sequence[str]) -> None:
    for name in names:
        if not engine.schema[name].is_numeric():
            raise RiskcutError(f"Column {name!r} holds {engine.schema[name]}, not numbers.")


def direction(name: str, scores: ScoreCounts, higher: str | None) -> int:
    """1 if a higher value of a column is safer, and -1 if it is riskier."""
    if higher is None and discrimination(scores).gini < 0:
        warn(
            f"A higher {name!r} was taken to be riskier, as it is in these rows. To say so, or "
            "otherwise, give higher (--higher riskier)."
        )
        return -1
    return -1 if higher == "riskier" else 1
