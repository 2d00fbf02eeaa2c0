"""The adjustments that need rows: a baseline for an imported card, and calibration."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from riskcut.api.fit_data import FitData
from riskcut.api.reviewing import require_both, target_of
from riskcut.api.scored_samples import score_samples, warn_of_flagged
from riskcut.data.datasets import Dataset
from riskcut.data.samples import Sample
from riskcut.engine.groups import CountScores
from riskcut.engine.lookups import as_fitted
from riskcut.engine.scoring import Scorer
from riskcut.errors import Note, RiskcutError, counted, listing
from riskcut.export.request import named_like_results
from riskcut.options.binning import TargetOptions
from riskcut.options.life import BaselineOptions, CalibrationOptions
from riskcut.options.scorecard import MonitoringOptions
from riskcut.scorecard.adjusting import SCALE, refitted, shifted
from riskcut.scorecard.discrimination import discrimination
from riskcut.scorecard.record import Adjustment, Baseline, Card
from riskcut.summaries.lookup import OTHER_LEVELS
from riskcut.summaries.points import Points
from riskcut.summaries.scores import SampleCounts

_BASELINE = "Baseline"


def _described(dataset: Dataset, counts: SampleCounts) -> str:
    source = f" of {dataset.paths[0].name}" if dataset.paths else ""
    return counted(int(counts.scores.class_rows.sum()), "row") + source


def _unmet_levels(points: Points, counts: SampleCounts) -> Iterator[str]:
    """The groups of levels that hold no row, which are often misspelt."""
    for variable in points.variables:
        lookup, rows = variable.lookup, counts.bins[variable.name].rows
        for at, group in enumerate(lookup.groups or ()):
            if OTHER_LEVELS not in group and not rows[at].any():
                yield f"{variable.name} {lookup.labels[at]}"


def with_baseline(card: Card, dataset: Dataset, target: str, options: BaselineOptions) -> Card:
    if card.fit:
        raise RiskcutError("This card was fitted here, and has its own development rows.")
    scorer = Scorer(card.points)
    dataset.require(scorer.names, "needed by the card; rename gives a variable another name")
    given = TargetOptions.parse({"columns": scorer.names, **options.model_dump()})
    fit_data = FitData.of(dataset, target, given, expected=as_fitted(scorer.binners))
    counts = fit_data.of_development(scorer.names, partial(CountScores, scorer))
    warn_of_flagged(counts)
    rows, gini = _described(dataset, counts), discrimination(counts.scores).gini
    notes = [note for note in card.notes if note.topic != _BASELINE]
    if unmet := list(_unmet_levels(card.points, counts)):
        text = (
            f"No row of the baseline is in the bins {listing(unmet)}. Check that the table spells "
            "their levels as the data does, with commas between them."
        )
        notes.append(Note(_BASELINE, None, text))
    if gini < 0:
        text = (
            f"The Gini is {gini:.3f}. A higher score must be safer: check the event and the signs."
        )
        notes.append(Note(_BASELINE, None, text))
    needs_scale = gini > 0 and any(note.topic == SCALE for note in notes)
    if needs_scale:
        text = "No scale was given, so the probabilities were fitted to the baseline's outcomes."
        notes.append(Note(_BASELINE, None, text))
    card = replace(
        card,
        baseline=Baseline(fit_data.outcome, counts, named_like_results(dataset.names)),
        notes=tuple(notes),
        adjustments=(*card.adjustments, Adjustment(_BASELINE, f"{rows}: {fit_data.outcome}.")),
    )
    return refitted(card, counts.scores, rows, "No scale was given.") if needs_scale else card


def calibrate(card: Card, dataset: Dataset | None, options: CalibrationOptions) -> Card:
    rate, of_rows = options.bad_rate, options.model_fields_set - {"bad_rate", "reason"}
    if dataset is None:
        if rate is None or of_rows:
            raise RiskcutError("Give bad_rate alone, or give rows to calibrate on.")
        scores = card.as_population(card.developed.development).scores
        return shifted(card, scores, rate, "the development rows", options.reason)
    if rate is not None and (unused := of_rows - {"weight"}):
        raise RiskcutError(f"bad_rate takes the place of the outcomes. Leave out {min(unused)}.")
    given = MonitoringOptions.parse(options.model_dump(include=of_rows))
    target = target_of(card, dataset, given) if rate is None else None
    sample = Sample(target, classes=((), ()), unlabelled=target is None)
    counts = score_samples(card, dataset, given, sample, "all").overall
    warn_of_flagged(counts)
    if rate is not None:
        return shifted(card, counts.scores, rate, _described(dataset, counts), options.reason)
    require_both(bool(counts.scores.class_rows.all()), str(target))
    return refitted(card, counts.scores, _described(dataset, counts), options.reason)
