"""Fit a scorecard, and the result that holds it."""

import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from riskcut.api.adjusting import calibrate, with_baseline
from riskcut.api.bins import Bins
from riskcut.api.card_fitting import fit_card, fit_card_on_bins
from riskcut.api.comparison import Comparison, compare_cards, expected_by_both
from riskcut.api.earlier_options import OF_SCREENING
from riskcut.api.exports import CardExports
from riskcut.api.fit_data import for_fitting
from riskcut.api.logs import (
    Logs,
    for_applying,
    for_comparing,
    for_refitting,
    is_given,
    with_variables,
)
from riskcut.api.monitoring import Monitoring, monitor_card
from riskcut.api.rejects import inputs_with_rejects, with_opened_rejects
from riskcut.api.results import Result, inputs_of
from riskcut.api.rows import (
    AddedColumns,
    Coded,
    Columns,
    RowOutput,
    bin_recoder,
    card_codings,
    refuse_file_options,
    row_as_dict,
)
from riskcut.api.screening import Screening
from riskcut.api.validation import Validation, in_a_line, validate_card
from riskcut.binning.record import BinnedTable
from riskcut.data.datasets import Dataset, origin_of
from riskcut.data.files.table import PathLike
from riskcut.data.frames import open_dataset
from riskcut.data.recoding import Unseen, warn_of_unseen
from riskcut.data.target import Outcome
from riskcut.data.text import Expected, Known
from riskcut.engine.lookups import as_fitted
from riskcut.engine.scoring import ApplicantScorer, Scorer, ScoreRecoder
from riskcut.errors import RiskcutError, announce, counted
from riskcut.options.base import READING_HELP, takes
from riskcut.options.life import BaselineOptions, CalibrationOptions, GradeOptions, ReasonOptions
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import (
    ComparisonOptions,
    MonitoringOptions,
    ScorecardOptions,
    ScoreOptions,
    ValidationOptions,
)
from riskcut.options.settings import gather, named_target, split_reading
from riskcut.report.markup import notebook_markup
from riskcut.saved.files import load_record
from riskcut.scorecard.adjusting import (
    adjustments_table,
    grade_scale_table,
    graded,
    reason_codes_table,
    with_reason_codes,
)
from riskcut.scorecard.any_record import Record, notes_in, refit_options
from riskcut.scorecard.applicants import applicant_bins_table, applicants_table, swap_set_table
from riskcut.scorecard.record import (
    Card,
    coefficients_table,
    dropped_table,
    hand_set_table,
    path_table,
    points_table,
)
from riskcut.scorecard.validation import (
    ScoredSamples,
    hand_set_cost_table,
    monitoring_of,
    validation_of,
)
from riskcut.selection.record import Screened

_IN_BRIEF = ("variable", "bin", "count", "event_rate", "woe", "points")


class Scorecard(Result[Card], CardExports):
    """Points for each bin of each variable. A higher score is safer."""

    @property
    def variables(self) -> list[str]:
        """The columns that a score needs."""
        return [variable.name for variable in self._record.points.variables]

    @property
    def points(self) -> pl.DataFrame:
        """A row for each bin, and for unseen values: its development counts, WOE and points."""
        return self._worded(points_table(self._record))

    @property
    def coefficients(self) -> pl.DataFrame:
        """A row for each variable: its WOE regression, trend, share and likelihood-ratio test."""
        return coefficients_table(self._record)

    @property
    def path(self) -> pl.DataFrame:
        """The Gini against the number of variables, from which to choose `max_variables`."""
        return path_table(self._record)

    @property
    def dropped(self) -> pl.DataFrame:
        """The variables that the model left out, and why. `screening` explains the others."""
        return dropped_table(self._record)

    @property
    def hand_set(self) -> pl.DataFrame:
        """The bins whose points were set by hand, beside the points that the fit gave them."""
        return hand_set_table(self._record)

    @property
    def hand_set_cost(self) -> pl.DataFrame:
        """Each sample's Gini, beside that of the card with no points set by hand."""
        return hand_set_cost_table(self._record)

    @property
    def applicants(self) -> pl.DataFrame:
        """With `rejects`: the accepts, the rejects and all applicants, with their bad rates."""
        return applicants_table(self._record)

    @property
    def applicant_bins(self) -> pl.DataFrame:
        """With `rejects`: each bin's accepts and rejects, and its points before and after."""
        return applicant_bins_table(self._record)

    @property
    def swaps(self) -> pl.DataFrame:
        """With `rejects`: the accepts that the card would decline, and the rejects it would not."""
        return swap_set_table(self._record)

    @property
    def grades(self) -> pl.DataFrame:
        """A row for each grade, with its scores and their probabilities."""
        return self._worded(grade_scale_table(self._record.points))

    @property
    def reason_codes(self) -> pl.DataFrame:
        """Each variable's or bin's reason code, and the baseline that lost points count from."""
        return reason_codes_table(self._record.points)

    @property
    def adjustments(self) -> pl.DataFrame:
        """Each step since the card was fitted or imported, with its reason."""
        return self._worded(adjustments_table(self._record))

    @cached_property
    def bins(self) -> Bins:
        """The bins of the card's variables."""
        return Bins(self._record.binned.only(self.variables), self._inputs, self._origin)

    @cached_property
    def screening(self) -> Screening | None:
        """The screening behind the card; None if there was none."""
        screened = self._record.fit.screened if self._record.fit else None
        return Screening(screened, self._inputs, self._origin) if screened else None

    @property
    def outcome(self) -> Outcome:
        """The target, the event, and the rows that were used and left out."""
        return self._record.developed.outcome

    @property
    def options(self) -> dict[str, Any]:
        """The options that were given, here or to the card's screening, ready for another fit."""
        fit = self._record.fitted
        if not self._origin.continued:
            return deepcopy(fit.options)
        options = {
            k: v for k, v in refit_options(self._record).items() if k != "target" and v != {}
        }
        if "columns" in options:  # To a card, these are its variables, and mean no screening.
            options = {k: v for k, v in options.items() if k not in OF_SCREENING}
            options["columns"] = [*self.variables, *fit.dropped]
        return deepcopy(options)

    @cached_property
    def validation(self) -> Validation:
        """Development against each holdout sample."""
        return self.validate()

    @cached_property
    def monitoring(self) -> Monitoring | None:
        """Each period of the fit's own table against development; None with no `period`."""
        return self.monitor() if self._record.fit and self._record.fit.periods else None

    def score(
        self,
        data: Any,
        reasons: int = 0,
        points: bool = False,
        *,
        flags: bool = False,
        logs: Logs = None,
        out: PathLike | None = None,
        **reading: Any,
    ) -> Any:
        """Each row's score and probability of the event, as the kind of table that came in.

        `points` adds each variable's points, and `reasons` that many of the variables that cost
        the row most. `flags` adds the number of its values that are unseen or far out of range. A
        dict, or one row of a pandas frame, is one applicant, and gives a dict. Given `out`, the
        input's columns and the new ones go to that file, and the number of rows is returned.
        Variables from logs are computed from the events in `logs`, as in `{"calls": calls}`.
        """
        asked = ScoreOptions.parse({"reasons": reasons, "points": points, "flags": flags})
        if not isinstance(data := row_as_dict(data), Mapping):
            output = AddedColumns(
                ScoreRecoder(self._scorer, asked.reasons, asked.points, asked.flags)
            )
            return self._deliver(output, data, logs, out, reading)
        refuse_file_options(out, reading)
        if self._derived or is_given(logs):
            data = with_variables(data, self._derived, self._scorer.names, logs)
        unseen = Unseen()
        scored = self._applicant_scorer(data, asked.reasons, asked.points, asked.flags, unseen)
        warn_of_unseen(unseen)
        return scored

    def transform(
        self,
        data: Any,
        to: Coded = "woe",
        *,
        columns: Columns = None,
        logs: Logs = None,
        out: PathLike | None = None,
        **reading: Any,
    ) -> Any:
        """As `Bins.transform`, for the card's variables."""
        recoder = bin_recoder(card_codings(self._record, to), to, columns)
        return self._deliver(RowOutput(recoder, passes=lambda _: True), data, logs, out, reading)

    @takes(ValidationOptions, READING_HELP)
    def validate(self, data: Any = None, **options: Any) -> Validation:
        """Measure the card on rows with outcomes; with no data, on its own holdout."""
        if data is None:
            return Validation(
                self._review_of_own_rows(validation_of(self._record), options), self._inputs
            )
        logs = options.pop("logs", None)
        checked, reading = split_reading(ValidationOptions, options)
        dataset = self._open(data, reading, logs)
        return Validation(validate_card(self._record, dataset, checked), *self._sources(dataset))

    @takes(MonitoringOptions, READING_HELP)
    def monitor(self, data: Any = None, **options: Any) -> Monitoring:
        """Compare later rows, with or without outcomes, with the development rows."""
        if data is None:
            if not (own := monitoring_of(self._record)).groups:
                raise RiskcutError("Give data to monitor: the card was fitted with no period.")
            return Monitoring(self._review_of_own_rows(own, options), self._inputs)
        logs = options.pop("logs", None)
        checked, reading = split_reading(MonitoringOptions, options)
        dataset = self._open(data, reading, logs)
        return Monitoring(monitor_card(self._record, dataset, checked), *self._sources(dataset))

    @takes(ComparisonOptions, READING_HELP)
    def compare(self, data: Any, against: "Scorecard | str", **options: Any) -> Comparison:
        """Compare this card with another, or with a column of scores, on rows with outcomes."""
        logs = options.pop("logs", None)
        checked, reading = split_reading(ComparisonOptions, options)
        if not isinstance(against, Scorecard | str):
            raise RiskcutError("against is a card, or the name of a column of scores.")
        other, inputs = (
            (against, ()) if isinstance(against, str) else (against.record, inputs_of(against))
        )
        dataset = open_dataset(data, reading, expected_by_both(self._record, other))
        cards = [self._record, *([] if isinstance(other, str) else [other])]
        dataset = for_comparing(dataset, cards, logs)
        paths, file = self._sources(dataset)
        name = inputs[0].name if inputs else None
        compared = compare_cards(self._record, other, dataset, checked, name)
        return Comparison(compared, [*paths, *inputs], file)

    @takes(BaselineOptions, READING_HELP)
    def with_baseline(self, data: Any, target: str, **options: Any) -> "Scorecard":
        """Give an imported card development rows, which its reports and monitoring need."""
        checked, reading = split_reading(BaselineOptions, options)
        dataset = open_dataset(data, reading, expected_by(self))
        return self._adjusted(with_baseline(self._record, dataset, target, checked), dataset)

    @takes(CalibrationOptions, READING_HELP)
    def calibrate(self, data: Any = None, **options: Any) -> "Scorecard":
        """A card with the same scores, and probabilities fitted to `bad_rate` or to these rows."""
        logs = None if data is None else options.pop("logs", None)
        checked, reading = split_reading(CalibrationOptions, options)
        dataset = None if data is None else self._open(data, reading, logs)
        return self._adjusted(calibrate(self._record, dataset, checked), dataset)

    def with_grades(
        self, grades: Mapping[str, float], by: str = "probability", reason: str | None = None
    ) -> "Scorecard":
        """A card that grades its scores, by each grade's highest probability or lowest score."""
        checked = GradeOptions.parse({"grades": grades, "by": by, "reason": reason})
        return self._adjusted(graded(self._record, checked))

    @takes(ReasonOptions, "\n    config\n        A TOML settings file that has these options.")
    def with_reasons(self, **options: Any) -> "Scorecard":
        """A card whose reasons are codes with wordings, in place of any that it had."""
        return self._adjusted(with_reason_codes(self._record, gather(ReasonOptions, options)[0]))

    def plot(self) -> Any:
        """A Plotly figure of each variable's points. `validation.plot()` draws the performance."""
        from riskcut.report.figures import points_figure

        return points_figure(str(self), self.points)

    def _open(self, data: Any, reading: ReadingOptions, logs: Logs) -> Dataset:
        dataset = open_dataset(data, reading, expected_by(self))
        return for_applying(dataset, self._derived, self.variables, logs)

    def _adjusted(self, card: Card, dataset: Dataset | None = None) -> "Scorecard":
        announce(note for note in card.notes if note not in self._record.notes)
        return Scorecard(card, [*self._inputs, *(dataset.inputs if dataset else ())], self._origin)

    def _sources(self, dataset: Dataset) -> tuple[list[Path], str | None]:
        """The input files, which a report must not overwrite, and the data file's name."""
        return [*self._inputs, *dataset.inputs], origin_of(dataset, dataset.reading).file

    def _review_of_own_rows(self, own: ScoredSamples, options: Mapping[str, Any]) -> ScoredSamples:
        checked, reading = split_reading(ValidationOptions, options)
        if unused := (checked.model_fields_set | reading.model_fields_set) - {"bands", "limits"}:
            raise RiskcutError(f"{min(unused)} applies to data, and none was given.")
        _ = own.development  # which an imported card may lack
        return replace(own, bands=checked.bands, limits=checked.limits)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._record.points)

    @cached_property
    def _applicant_scorer(self) -> ApplicantScorer:
        return ApplicantScorer(self._scorer)

    def __str__(self) -> str:
        title = f"Scorecard of {counted(len(self.variables), 'variable')}"
        if not self._record.measured:
            return title
        return f"{title}: {in_a_line(self.validation, 'holdout rows')}"

    def __repr__(self) -> str:
        if self._record.fit is None:
            return "\n".join([str(self), str(self.points), *self.notes])
        dropped = (f"Dropped: {name!r}, {why}" for name, why in self._record.fitted.dropped.items())
        return "\n".join([f"{self}; {self.outcome}", str(self.coefficients), *dropped, *self.notes])

    def _repr_html_(self) -> str:
        if self._record.fit is None:
            return notebook_markup(" ".join([f"{self}.", *self.notes]), self.points)
        caption = " ".join([f"{self}; {self.outcome}.", *self.notes])
        dropped = [self.dropped] * bool(self._record.fitted.dropped)
        points = self._worded(points_table(self._record).select(_IN_BRIEF))
        tables = (self.validation.summary, self.coefficients, *dropped, points)
        return notebook_markup(caption, *tables)


def expected_by(card: Scorecard) -> Expected:
    """What a card knows of its columns, so that a file is opened as it was in fitting."""
    return as_fitted(card._scorer.binners)


@takes(ScorecardOptions)
def fit_scorecard(
    data: Any,
    target: str | None = None,
    screening: Screening | PathLike | None = None,
    *,
    bins: Bins | PathLike | None = None,
    **options: Any,
) -> Scorecard:
    """Screen the variables, and fit the bins and points of those that add most.

    `columns` names the variables instead of a screening. An earlier `screening`, or earlier `bins`
    to screen, are used as they are; either may be the path of a saved one.
    """
    checked, reading = gather(ScorecardOptions, options)
    if screening is not None and bins is not None:
        raise RiskcutError("A screening has its own bins. Give screening or bins, not both.")
    if screening is None and bins is None:
        target = named_target(target, options)
        dataset = for_fitting(open_dataset(data, reading), target, checked)
        checked = with_opened_rejects(checked, dataset)
        card = fit_card(dataset, target, checked)
        announce(notes_in(card))
        return Scorecard(card, inputs_with_rejects(dataset, checked), origin_of(dataset, reading))
    binned, screened, paths = _earlier_fit(bins if screening is None else screening)
    binned = screened.binned if screened and bins is None else binned
    target = named_target(target, options, binned.outcome.target)
    dataset = open_dataset(data, reading, _expected_by_bins(binned))
    dataset = for_refitting(dataset, binned, checked)
    origin, checked = origin_of(dataset, reading), with_opened_rejects(checked, dataset)
    card = fit_card_on_bins(
        dataset, target, checked, binned, None if screening is None else screened
    )
    announce(notes_in(card))
    inputs = [*inputs_with_rejects(dataset, checked), *paths]
    return Scorecard(card, inputs, replace(origin, continued=True))


def expected_by_saved(path: PathLike) -> Expected:
    """What a saved screening or saved bins know of their columns."""
    return _expected_by_bins(_earlier_fit(path)[0])


def _expected_by_bins(binned: BinnedTable) -> Expected:
    return {name: Known.of(variable.lookup) for name, variable in binned.variables.items()}


def _earlier_fit(given: object) -> tuple[BinnedTable, Screened | None, Sequence[Path]]:
    """Return the bins, any screening, and the source files of a result or of its saved file."""
    record: Record
    if isinstance(given, Screening | Bins):
        record, paths = given.record, inputs_of(given)
    elif isinstance(given, str | os.PathLike):
        record, paths = load_record(given)[0], (Path(given),)
    else:
        kind = type(given).__name__
        raise RiskcutError(
            f"Give what screen or fit_bins returned, or its saved file, not a {kind}."
        )
    if isinstance(record, Card):
        return record.binned, record.fitted.screened, paths
    return (record.binned, record, paths) if isinstance(record, Screened) else (record, None, paths)
