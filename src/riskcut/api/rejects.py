"""The declined applications of a fit: open them, and count them beside the accepts."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from riskcut.api.fit_data import FitData, names_alike, nothing_usable, open_engine
from riskcut.api.holdouts import find_later, periods_of
from riskcut.api.lacking import find_lacking
from riskcut.api.logs import for_refitting
from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.data.datasets import Dataset, origin_of
from riskcut.data.frames import open_dataset
from riskcut.data.samples import Grouping, Sample
from riskcut.data.target import Outcome
from riskcut.engine.codes import CodedRows, bins_likelihood
from riskcut.engine.counting import Totals, missing_rows
from riskcut.engine.groups import CountScores
from riskcut.engine.inferring import on_accepts, on_batch_of_rejects, on_rejects
from riskcut.engine.local import Engine
from riskcut.engine.lookups import Binner, as_fitted
from riskcut.engine.scoring import Scorer
from riskcut.errors import FILE_TOPIC, Note, RiskcutError, counted, listing
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import RejectOptions, ScorecardOptions
from riskcut.scorecard.fitting import Inferring
from riskcut.scorecard.inference import Inferred
from riskcut.summaries.arrays import Floats
from riskcut.summaries.inference import Inference
from riskcut.summaries.likelihood import Likelihood
from riskcut.summaries.lookup import Lookup
from riskcut.summaries.points import Points
from riskcut.summaries.scores import SampleCounts, ScoreCounts

_TOPIC = "Rejects"
_ALL = Grouping()


def with_opened_rejects(options: ScorecardOptions, accepts: Dataset) -> ScorecardOptions:
    """Open the rejects, so that a wrong path is found at once. A like file is read alike."""
    if options.rejects is None:
        if idle := sorted(options.model_fields_set & RejectOptions.model_fields.keys()):
            raise RiskcutError(
                f"{idle[0]} needs the declined applications, in rejects (--rejects)."
            )
        return options
    reading = accepts.reading
    if accepts.paths and isinstance(options.rejects, str | os.PathLike):
        is_alike = Path(options.rejects).suffix.lower() in ("", accepts.paths[0].suffix.lower())
        reading = reading if is_alike else ReadingOptions.parse({"date_order": reading.date_order})
    with _naming_them():
        rejects = open_dataset(options.rejects, reading)
    if {path.resolve() for path in rejects.paths} & {path.resolve() for path in accepts.paths}:
        raise RiskcutError("rejects is the data's own file. Give the declined rows apart.")
    return options.model_copy(update={"rejects": rejects})


def inputs_with_rejects(accepts: Dataset, options: ScorecardOptions) -> list[Path]:
    """The files of a fit whose rejects are opened, which no output may replace."""
    return [*accepts.inputs, *(() if options.rejects is None else options.rejects.inputs)]


@contextmanager
def _naming_them() -> Iterator[None]:
    try:
        yield
    except RiskcutError as error:
        raise RiskcutError(f"In rejects: {error}") from None


@dataclass(eq=False)
class Rejects:
    """The rejects beside the accepts of a fit, as `riskcut.scorecard.inference` asks for them."""

    accepts: FitData
    options: ScorecardOptions
    engine: Engine
    sample: Sample
    rows: int
    share: float
    lacking: dict[str, str]
    """Why each variable that the rejects lack cannot be in the card."""
    notes: tuple[Note, ...]

    def screenable(self, binned: BinnedTable) -> BinnedTable:
        """The bins, with the variables that the rejects lack set aside."""
        set_aside = binned.set_aside | self.lacking
        if not (names := [name for name in binned.variables if name not in self.lacking]):
            raise nothing_usable(self.lacking)
        return replace(binned.only(names), set_aside=set_aside, notes=binned.notes)

    def scores(self, points: Points) -> ScoreCounts:
        job = CountScores(Scorer(points), _ALL)
        grouped = self.engine.summarise(self.sample, job.scorer.names, job)
        counts: SampleCounts = grouped.summaries[_ALL.label]
        return counts.scores

    def coded(self, lookups: Mapping[str, Lookup]) -> Callable[[Inference, Floats], Likelihood]:
        binners, own = [Binner(name, lookup) for name, lookup in lookups.items()], self.accepts
        accepts = CodedRows.of(own.engine, own.sample, binners, own.outcome.rows)
        rejects = CodedRows.of(self.engine, self.sample, binners, self.rows)

        def likelihood(inference: Inference, log_odds: Floats) -> Likelihood:
            job = partial(bins_likelihood, log_odds)
            found = accepts.summarise(partial(on_accepts, inference, job))
            if inference.reject_factor:
                found = found.merge(rejects.summarise(partial(on_rejects, inference, job)))
            return found.times(own.totals.evidence_per_weight)

        return likelihood

    def record(self, points: Points, inferring: Inferring) -> Inferred:
        """Count the rejects on the final card, with their inferred outcomes."""
        scorer, dataset = Scorer(points), self.options.rejects
        count = CountScores(scorer, _ALL)
        job = partial(on_batch_of_rejects, inferring.inference, scorer.binners, count)
        counts = self.engine.summarise(self.sample, scorer.names, job).summaries[_ALL.label]
        return Inferred(
            self.options.inference,
            self.options.reject_risk,
            self.share,
            origin_of(dataset, dataset.reading).file,
            SampleCounts(replace(counts.scores, spread=None), counts.bins, {}, {}),
            tuple(variable.points for variable in inferring.points.variables),
            inferring.model.coefficients,
        )


def find_rejects(
    accepts: FitData, binned: BinnedTable, options: ScorecardOptions
) -> Rejects | None:
    """Read the opened rejects as the accepts were read, if there are any."""
    if options.rejects is None:
        return None
    if accepts.outcome.fractional:
        raise RiskcutError(
            f"Reject inference needs goods and bads, but {accepts.outcome.target!r} holds "
            "fractions. Leave rejects out."
        )
    variables = [binned.variables[n] for n in accepts.candidates if n in binned.variables]
    with _naming_them():
        dataset = options.rejects
        dataset = for_refitting(dataset, binned, options) if binned.derived else dataset
        dataset.require(options.keep, "named in keep")
        spelt = {_letters(name) for name in dataset.names if name not in accepts.candidates}
        alike = [v.name for v in variables if _letters(v.name) in spelt]
        dataset.require(alike, "as the accepts spell it")
        held = [variable for variable in variables if variable.name in dataset.names]
        if not held:
            dataset.require([variable.name for variable in variables], "the card's candidates")
        engine, whole, sample = _open(dataset, held, accepts, options)
        totals = engine.summarise(sample, [], Totals.of)
        if not totals.rows.any():
            needs = [" with a weight"] * bool(sample.weight) + [" in time"] * bool(sample.later)
            raise RiskcutError(f"There are no rows{' and'.join(needs)}.")
        lacking = find_lacking(accepts, engine, sample, variables, held)
        in_all = engine.summarise(whole, [], Totals.of) if sample.later else totals
    lacking = {name: why for name, why in lacking.items() if name not in options.keep}
    share = options.reject_share or _share(accepts, in_all, sample.weight is not None)
    notes = (
        *(Note(FILE_TOPIC, None, f"In rejects: {note}") for note in dataset.notes),
        *_lacking_notes([name for name in lacking if name not in options.drop]),
        *_outcome_notes(dataset, engine, accepts.outcome.target),
        *_share_notes(options, share, accepts.outcome, sample.weight is not None),
        *_risk_notes(options),
    )
    return Rejects(accepts, options, engine, sample, int(totals.rows.sum()), share, lacking, notes)


def _letters(name: str) -> str:
    """What Bureau Score and bureau_score have in common."""
    return "".join(filter(str.isalnum, name)).casefold()


def _open(
    dataset: Dataset, held: Sequence[BinnedVariable], accepts: FitData, options: ScorecardOptions
) -> tuple[Engine, Sample, Sample]:
    """The engine, the sample of all the rejects, and that of those which are not out of time."""
    whole = Sample(weight=options.weight if options.weight in dataset.names else None)
    is_dated = options.out_of_time is not None and options.period in dataset.names
    roles = [*whole.columns, *[str(options.period)] * is_dated]
    expected = as_fitted([Binner(variable.name, variable.lookup) for variable in held])
    outcomes = names_alike(dataset, accepts.outcome.target)
    engine = open_engine(dataset, [*expected, *roles, *outcomes], expected, outcomes)
    dataset.require_readable(roles)
    if options.out_of_time is None or not is_dated:
        return engine, whole, whole
    date_order = dataset.reading.date_order
    periods = periods_of(engine, str(options.period), options.every, date_order)
    later = find_later(engine, periods, options.out_of_time, date_order)
    return engine, whole, replace(whole, later=later)


def _share(accepts: FitData, rejects: Totals, by_weight: bool) -> float:
    """Every row of the data was accepted, also if it is held out or has no outcome."""
    accepted, rejected = float(accepts.outcome.rows_read), float(rejects.rows.sum())
    if by_weight:
        mean_weight = accepts.totals.weights.sum() / accepts.outcome.rows
        accepted = float((accepted - accepts.outcome.weightless) * mean_weight)
        rejected = float(rejects.weights.sum())
    return rejected / (accepted + rejected)


def unseen_notes(inferred: Inferred) -> Iterator[Note]:
    """Point out the card's variables in which rejects have values that no accept had."""
    rows = {name: int(own.rows[-1].sum()) for name, own in inferred.rejects.bins.items()}
    if counts := [f"{name!r} {n:,}" for name, n in rows.items() if n]:
        yield Note(
            "Unseen in rejects",
            None,
            "Some rejects have a level or a missing value that no accept had, and get the points "
            f"for Unseen. Rows, by column: {', '.join(counts)}.",
        )


def _lacking_notes(names: Sequence[str]) -> Iterator[Note]:
    if names:
        yield Note(
            "Lacking for rejects",
            None,
            f"The rejects lack {listing(names)}, which may be filled in only on approval. Such "
            "variables are set aside. Name any in keep that every applicant will have.",
        )


def _outcome_notes(dataset: Dataset, engine: Engine, target: str) -> Iterator[Note]:
    for name in names_alike(dataset, target):
        rows = engine.summarise(Sample(), [], Totals.of).rows.sum()
        blank = engine.summarise(Sample(), [name], partial(missing_rows, name)).rows.sum()
        if filled := int(rows - blank):
            text = f"{name!r} has a value for {counted(filled, 'reject')}, which is not used."
            yield Note(_TOPIC, None, f"{text} Put any row with a real outcome among the accepts.")


def _share_notes(
    options: ScorecardOptions, share: float, accepts: Outcome, have_weights: bool
) -> Iterator[Note]:
    if options.reject_share is not None:
        return
    if accepts.unlabelled:
        text = (
            f"The data's {counted(accepts.unlabelled, 'row')} with no outcome counted as accepted, "
            f"which makes the rejects {share:.1%} of all applicants. If any were declined, give "
            "the true share in reject_share."
        )
        yield Note(_TOPIC, None, text)
    if accepts.weighted and not have_weights:
        text = (
            f"The rejects have no weight {options.weight!r}, so they were taken as {share:.1%} of "
            "all applicants, by rows. Give the true share in reject_share."
        )
        yield Note(_TOPIC, None, text)


def _risk_notes(options: ScorecardOptions) -> Iterator[Note]:
    if options.inference == "fuzzy" and "reject_risk" not in options.model_fields_set:
        text = (
            "Rejects were taken to be no riskier than accepts with the same score, so fuzzy "
            "inference changes no points. To assume otherwise, give reject_risk."
        )
        yield Note(_TOPIC, None, text)
