"""Binning, screening and the scorecard as scikit-learn estimators."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import polars as pl
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, _safe_indexing
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import (
    assert_all_finite,
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from riskcut.api.bins import fit_bins
from riskcut.api.rows import woe_codings
from riskcut.api.scorecard import Scorecard, fit_scorecard
from riskcut.api.screening import screen
from riskcut.data.columns import from_numpy
from riskcut.data.frames import open_dataset
from riskcut.data.recoding import Unseen, warn_of_unseen
from riskcut.data.target import TO_FRACTIONS, find_good_and_bad
from riskcut.errors import RiskcutError, listing, warn
from riskcut.options.base import Options, one_or_many
from riskcut.options.binning import BinningOptions
from riskcut.options.logs import DeriveOptions
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import RejectOptions, ScorecardOptions
from riskcut.options.screening import ScreeningOptions
from riskcut.runtime import in_threads
from riskcut.scorecard.woe import NoVariableError
from riskcut.selection.leaks import LEAK
from riskcut.summaries.arrays import Flags, Floats
from riskcut.summaries.counts import EVENT

Fitted = TypeVar("Fitted")

# A ColumnTransformer, `sample_weight` and `derive` do these jobs.
_NOT_PARAMETERS = {"columns", "exclude", "weight", *DeriveOptions.model_fields}
# A fold of the accepts has no rejects of its own.
_NOT_PARAMETERS |= RejectOptions.model_fields.keys()
# A parameter becomes an attribute, so it cannot share its name with a method.
_OPTION_OF = {"fit_method": "fit"}


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Takes each option of `kind` as a parameter. None stands for the option's default."""

    _parameters: ClassVar[list[str]]
    _takes_fractions = True
    _refusal = "Only binary classification is supported, or fractions from 0 to 1, but y is {}."

    def __init_subclass__(cls, kind: type[Options], **rest: Any) -> None:
        super().__init_subclass__(**rest)
        renamed = {option: name for name, option in _OPTION_OF.items()}
        options = [name for name in kind.model_fields if name not in _NOT_PARAMETERS]
        cls._parameters = [renamed.get(name, name) for name in options]

        def init(self: _Estimator, **given: Any) -> None:
            arguments = signature.bind(self, **given).arguments
            for name in cls._parameters:
                setattr(self, name, arguments.get(name))

        # scikit-learn finds an estimator's parameters in the signature of its constructor.
        keyword = inspect.Parameter.KEYWORD_ONLY
        signature = inspect.Signature(
            [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
            + [inspect.Parameter(name, keyword, default=None) for name in cls._parameters]
        )
        vars(init)["__signature__"] = signature
        type.__setattr__(cls, "__init__", init)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def _fit_with(self, fit: Callable[..., Fitted], x: Any, y: Any, weights: Any) -> Fitted:
        if y is None:
            raise RiskcutError("This estimator requires y to be passed, but the target y is None.")
        table = self._table(x, reset=True)
        check_consistent_length(table, y, weights)
        outcome = from_numpy(_free_name("y", table), self._labels(y))
        options = {_OPTION_OF.get(name, name): getattr(self, name) for name in self._parameters}
        if options["event"] is None and self._has_classes(outcome):
            options["event"] = self._event(outcome)
        columns = [*table, outcome]
        options |= _for_present_columns(options, table.columns)
        if weights is not None:
            options["weight"] = _free_name("sample_weight", table)
            columns.append(from_numpy(options["weight"], _weights(weights)))
        return fit(pl.DataFrame(columns), outcome.name, **options)

    def _table(self, x: Any, reset: bool = False) -> pl.DataFrame:
        if not reset:
            check_is_fitted(self)
        if not hasattr(x, "columns"):
            x = check_array(x, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, x, reset=reset, skip_check_array=True)
        dataset = open_dataset(x, ReadingOptions.parse({}))
        if reset:
            self._names: Sequence[str] = dataset.names
        # Columns are matched by position, as everywhere in scikit-learn.
        return pl.DataFrame(dict(zip(self._names, dataset.frame(dataset.names), strict=True)))

    def _labels(self, y: Any) -> Any:
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        kind = type_of_target(labels, input_name="y", raise_unknown=True)
        if kind != "binary" and not (kind == "continuous" and self._takes_fractions):
            raise RiskcutError(self._refusal.format(kind))
        return labels

    @staticmethod
    def _has_classes(outcome: pl.Series) -> bool:
        return not (outcome.dtype.is_float() and (outcome != outcome.round()).any())

    @staticmethod
    def _event(outcome: pl.Series) -> Any:
        """The label of the bads. If the pair of labels is not a known one, it is the rarer."""
        labels = outcome.value_counts().sort("count", outcome.name)[outcome.name].to_list()
        try:
            return find_good_and_bad(outcome.name, labels, None)[EVENT][0]
        except RiskcutError:
            warn(f"The rarer label, {labels[0]!r}, is taken as the bad one. Say so with event=.")
            return labels[0]


def _weights(given: Any) -> Any:
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.ndim != 1 or not weights.any():
        raise RiskcutError("sample_weight must be a weight for each row, and not all zero.")
    return weights


def _free_name(name: str, table: pl.DataFrame) -> str:
    return _free_name(f"{name}_", table) if name in table else name


def _for_present_columns(options: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """The options given by column, without columns that an earlier pipeline step dropped."""
    by_column = {o: options[o] for o in ("special", "overrides") if isinstance(options[o], Mapping)}
    categorical = one_or_many(options["categorical"]) or ()
    named = {str(name) for given in (*by_column.values(), categorical) for name in given}
    if absent := sorted(named - set(names)):
        warn(f"X has no column {listing(absent)}, so the options for it are not used.")
    kept = {
        option: {name: value for name, value in given.items() if str(name) not in absent}
        for option, given in by_column.items()
    }
    return {**kept, "categorical": [name for name in categorical if str(name) not in absent]}


class WoeEncoder(OneToOneFeatureMixin, TransformerMixin, _Estimator, kind=BinningOptions):  # type: ignore[misc]
    """Replace each column by its WOE. The parameters are the options of `riskcut.fit_bins`.

    The fitted `Bins` are `bins_`. A column that is set aside, such as an identifier, has WOE 0.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.bins_ = self._fit_with(fit_bins, X, y, sample_weight)
        noted = {note.variable for note in self.bins_.record.notes}
        for name, reason in self.bins_.set_aside.items():
            if name not in noted:
                warn(f"{name!r} is set aside, and has WOE 0: {reason}.")
        return self

    def transform(self, X: Any) -> Floats:
        table = self._table(X)
        codings = woe_codings(self.bins_.record.variables.values())
        positions = {name: index for index, name in enumerate(table.columns)}
        woe, unseen = np.zeros(table.shape, order="F"), Unseen()
        in_threads(
            lambda n: codings[n](table[n], woe[:, positions[n]], unseen), codings, len(table)
        )
        warn_of_unseen(unseen)
        return woe


class VariableScreener(SelectorMixin, _Estimator, kind=ScreeningOptions):  # type: ignore[misc]
    """Keep the variables that add most. The parameters are the options of `riskcut.screen`.

    The fitted `Screening` is `screening_`. The picks pass on unchanged, a data frame as a data
    frame, so that a `WoeEncoder` after it still has their names and types.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.screening_ = self._fit_with(screen, X, y, sample_weight)
        return self

    def transform(self, X: Any) -> Any:
        if not hasattr(X, "columns"):
            return super().transform(X)
        self._table(X[:0])
        return _safe_indexing(X, self.get_support(indices=True), axis=1)

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return np.isin(self._names, self.screening_.selected)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class ScorecardClassifier(ClassifierMixin, _Estimator, kind=ScorecardOptions):  # type: ignore[misc]
    """Screen, fit and scale a scorecard. The parameters are the options of `riskcut.fit_scorecard`.

    The fitted `Scorecard` is `scorecard_`. Its option `fit` is called `fit_method` here.
    """

    _takes_fractions = False
    _refusal = (
        "Only binary classification is supported, but y is {}. For fractions from 0 to 1, use "
        "ScorecardRegressor."
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.scorecard_ = self._fit_with(_fit_with_fallback, X, y, sample_weight)
        self.classes_ = np.unique(np.asarray(y))
        _, bad, _ = find_good_and_bad("y", self.classes_.tolist(), self.scorecard_.outcome.event)
        self._is_event = np.isin(self.classes_, bad)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, as it follows from the score."""
        table = self._table(X)
        event = self.scorecard_.score(table)["probability"].to_numpy()[:, None]
        by_class: Floats = np.where(self._is_event, event, 1 - event)
        return by_class

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second of `classes_`."""
        table = self._table(X)
        points = self.scorecard_.record.points
        scores: Floats = self.scorecard_.score(table)["score"].to_numpy()
        odds = np.asarray(points.log_odds(scores))
        return odds if self._is_event[1] else -odds

    def predict(self, X: Any) -> Any:
        """The likelier class. A lender's cut-off is seldom at even odds: see `scorecard_.score`."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        # scikit-learn's checks use a feature so strong that screening drops it as a leak.
        tags.classifier_tags.poor_score = True
        return tags


class ScorecardRegressor(RegressorMixin, _Estimator, kind=ScorecardOptions):  # type: ignore[misc]
    """A scorecard that predicts the mean of a target from 0 to 1, such as a loss rate.

    Its parameters and `scorecard_` are those of `ScorecardClassifier`.
    """

    _refusal = "y must hold fractions from 0 to 1, but is {}. " + TO_FRACTIONS

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.scorecard_ = self._fit_with(_fit_with_fallback, X, y, sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        """The expected value of the target, as it follows from the score."""
        table = self._table(X)
        means: Floats = self.scorecard_.score(table)["probability"].to_numpy(writable=True)
        return means

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = None
        return tags


def _fit_with_fallback(data: pl.DataFrame, target: str, **options: Any) -> Scorecard:
    """Fit a card, on unscreened columns if none pass, since every fold must give a model."""
    try:
        return fit_scorecard(data, target, **options)
    except NoVariableError as error:
        warn(f"The card is fitted on unscreened columns. {error}")
        not_leaks = [name for name, why in error.reasons.items() if not why.startswith(LEAK)]
    if not_leaks:
        with suppress(NoVariableError):
            return fit_scorecard(data, target, columns=not_leaks, **options)
    return fit_scorecard(data, target, columns=data.columns, **options)
