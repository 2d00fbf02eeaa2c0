"""Points that the user sets by hand, and the refit of the other points around them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple, Self

import numpy as np

from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.binning.variable import with_bins
from riskcut.errors import Note, RiskcutError, listing
from riskcut.options.binning import is_range
from riskcut.options.scorecard import ScorecardOptions
from riskcut.scorecard.regression import LikelihoodAt, maximise, with_prior
from riskcut.summaries.arrays import TIE, Floats, spans_of
from riskcut.summaries.likelihood import Likelihood
from riskcut.summaries.lookup import MISSING_LABEL
from riskcut.summaries.points import Points

Setting = int | float | Literal["neutral", "worst"]
# For each variable, the setting of each bin that has one.
Settings = Mapping[str, Mapping[int, Setting]]

# What a setting is worth in log-odds depends on the fit, so the two take turns until they agree.
_ROUNDS, _PASSES, _AGREED = 40, 12, 1e-4
# A step stays near its fitted size, as if that were this share of its rows' evidence.
_ANCHOR = 0.01
# A variable is held if its bins could undo more than this share of a set bin's change.
_MOST_UNDONE = 0.1


@dataclass(frozen=True)
class SetBin:
    variable: str
    bin: int
    setting: Setting
    fitted: int | float
    """The points that the bin would have had."""


@dataclass(frozen=True)
class HandSet:
    """What was set by hand, and how the card would have done without that."""

    bins: tuple[SetBin, ...]
    fitted_gini: dict[str, float]
    """For development and each holdout sample that has goods and bads."""


def with_missing_bins(binned: BinnedTable, options: ScorecardOptions) -> BinnedTable:
    """Give the missing value a bin wherever its points are set, though development lacked it."""
    changed = {}
    for name, override in options.overrides.items():
        variable = binned.variables.get(name)
        named = {key.strip().casefold() for key in override.points or ()}
        if variable and variable.lookup.missing_bin is None and MISSING_LABEL.casefold() in named:
            lookup = replace(variable.lookup, missing_bin=variable.lookup.n_bins)
            changed[name] = with_bins(variable, lookup, options.for_column(name))
    return replace(binned, variables=binned.variables | changed) if changed else binned


def find_settings(variables: Sequence[BinnedVariable], options: ScorecardOptions) -> Settings:
    found = {v.name: _settings_of(v, options) for v in variables}
    if all(_is_all_numbers(variable, found[variable.name]) for variable in variables):
        raise RiskcutError("All the points are set, so none is left to fit. Use read_scorecard.")
    return {name: settings for name, settings in found.items() if settings}


def _is_all_numbers(variable: BinnedVariable, settings: Mapping[int, Setting]) -> bool:
    used = (at for at in range(variable.lookup.n_bins) if not _is_empty(variable, at))
    return bool(settings) and all(settings.get(at) not in (None, "neutral") for at in used)


def _settings_of(variable: BinnedVariable, options: ScorecardOptions) -> dict[int, Setting]:
    rules, lookup = options.for_column(variable.name), variable.lookup
    refusal = f"Cannot set the points of {variable.name!r}"
    settings: dict[int, Setting] = {}
    for key, setting in (rules.points or {}).items():
        if is_range(key) and options.refines and not rules.is_exact and lookup.cuts is not None:
            raise RiskcutError(f"{refusal} for {key}: the fit chooses its ranges. Give cuts too.")
        at = lookup.bin_named(key)
        if at is None or (key in options.set_apart(variable.name) and _is_empty(variable, at)):
            raise RiskcutError(
                f"{refusal} for {key!r}: it has no such bin or value. Its bins are "
                f"{listing(lookup.labels_with_unseen, 20)}. Declare a code to come in special."
            )
        if settings.setdefault(at, setting) != setting:
            label = lookup.labels_with_unseen[at]
            raise RiskcutError(f"{refusal}: the bin {label!r} is set twice. Name it once.")
        if not isinstance(setting, str) and round(setting, options.decimals) != setting:
            raise RiskcutError(f"{refusal} to {setting}. Round that, or raise decimals.")
    return settings


def _is_empty(variable: BinnedVariable, at: int) -> bool:
    return at < variable.lookup.n_bins and not variable.counts.rows[at].any()


def unused_notes(options: ScorecardOptions, in_card: Sequence[str]) -> Iterator[Note]:
    for name, override in options.overrides.items():
        if override.points and name not in in_card:
            text = "has points set by hand, but is not in the card. Name it in keep."
            yield Note("Override", name, text)


def _applied(
    values: Sequence[float], settings: Mapping[int, Setting], neutral: float
) -> list[float]:
    """A variable's points, with those that are set in their places."""
    given = {at: neutral if isinstance(s, str) else s for at, s in settings.items() if s != "worst"}
    points = [given.get(at, value) for at, value in enumerate(values)]
    worst = min(points[:-1])  # of the bins that are set to it too, so that it lifts none
    return [worst if settings.get(at) == "worst" else own for at, own in enumerate(points)]


def with_settings(points: Points, settings: Settings) -> Points:
    """Put the set points, exactly, into a card whose unseen values still have neutral points."""
    kind = float if points.decimals else int
    variables = (
        replace(v, points=tuple(map(kind, _applied(v.points, own, v.points[-1]))))
        if (own := settings.get(v.name))
        else v
        for v in points.variables
    )
    return replace(points, variables=tuple(variables))


def set_bins(settings: Settings, fitted: Points) -> tuple[SetBin, ...]:
    return tuple(
        SetBin(variable.name, at, setting, variable.points[at])
        for variable in fitted.variables
        for at, setting in sorted(settings.get(variable.name, {}).items())
    )


class _Freedom(NamedTuple):
    """How a variable's log-odds may change: to `fixed + basis @ coefficients`, none negative."""

    fixed: Floats
    basis: Floats
    start: Floats

    @classmethod
    def of_woe(cls, variable: BinnedVariable, fitted: Floats) -> Self:
        woe = variable.woe_with_unseen
        return cls(0 * woe, woe[:, None], np.array([fitted @ woe / (woe @ woe)]))

    @classmethod
    def of_steps(cls, variable: BinnedVariable, fitted: Floats) -> Self:
        """The bins keep their order of risk, and their mean."""
        sizes = np.append(variable.counts.weights.sum(axis=1), 0)
        heights = np.unique(fitted[sizes > 0])
        steps = (fitted[:, None] >= heights[1:]).astype(float)
        basis = (steps - sizes @ steps / (sizes.sum() or 1)) * (sizes > 0)[:, None]
        return cls(fitted - basis @ np.diff(heights), basis, np.diff(heights))

    def frozen(self) -> Self:
        return self._replace(fixed=self.at(self.start), basis=0 * self.basis)

    def at(self, coefficients: Floats) -> Floats:
        return self.fixed + self.basis @ coefficients


class Refitted(NamedTuple):
    intercept: float
    log_odds: list[Floats]
    coefficients: Floats
    """With fit="woe", the intercept and each variable's coefficient."""
    information: Floats


@dataclass(frozen=True)
class Refit:
    """Refits a card around its set points, or on other rows than it was fitted on.

    A variable whose bins tell which rows are in a set bin is held as an offset, or it would undo
    the setting. That is the set bin's own variable, and any that is missing in the same rows.

    With fit="woe" the refit is the regression. With fit="points" it is the card whose
    probabilities are nearest to the fitted ones, which keeps the shrinkage of the fit as a whole.
    """

    variables: Sequence[BinnedVariable]
    settings: Settings
    on_woe: bool
    measure: LikelihoodAt
    """The likelihood of an intercept followed by log-odds for each bin, and for unseen values."""
    neutral: Callable[[float], float]
    """The points of WOE 0, given the intercept."""
    factor: float
    as_fitted: LikelihoodAt | None = None
    """The likelihood on which the card was fitted, if that is not `measure`."""

    def __call__(self, intercept: float, fitted: Sequence[Floats]) -> Refitted:
        at_fit = (self.as_fitted or self.measure)(np.concatenate([[intercept], *fitted]))
        free = _Freedom.of_woe if self.on_woe else _Freedom.of_steps
        freedoms = [
            free(variable, own).frozen() if is_held else free(variable, own)
            for variable, own, is_held in zip(
                self.variables, fitted, self._held(at_fit), strict=True
            )
        ]
        bases = [freedom.basis for freedom in freedoms]
        start = np.concatenate([[intercept], *(freedom.start for freedom in freedoms)])
        before = at_fit.along(bases)
        anchors = np.append(0, np.diag(before.information)[1:] * _ANCHOR * (not self.on_woe))
        spans = spans_of(basis.shape[1] for basis in bases)
        at_now, log_odds = start, self._log_odds(freedoms, start)
        for _ in range(_ROUNDS):
            offsets = [
                own - b @ at_now[s] for own, b, s in zip(log_odds, bases, spans, strict=True)
            ]
            objective = partial(self._objective, offsets, bases, before.gradient, start, anchors)
            maximum = maximise(objective, at_now, np.arange(len(start)) > 0, _PASSES)
            moved, at_now = np.abs(maximum.coefficients - at_now).max(), maximum.coefficients
            log_odds = self._log_odds(freedoms, at_now)
            if moved < _AGREED:
                break
        return Refitted(float(at_now[0]), log_odds, at_now, maximum.likelihood.information)

    def _held(self, at_fit: Likelihood) -> list[bool]:
        """For each variable, whether its bins explain much of any set bin that has rows."""
        spans = spans_of(variable.lookup.n_bins + 1 for variable in self.variables)
        together = at_fit.information / at_fit.information[0, 0]  # each pair of bins' share
        cells = [
            span.start + at
            for variable, span in zip(self.variables, spans, strict=True)
            for at in self.settings.get(variable.name, ())
            if TIE < together[0, span.start + at] < 1 - TIE
        ]
        sizes: Floats = together[0, cells]

        def r_squared(span: slice) -> Floats:
            explained: Floats = together[cells, span] ** 2 @ (1 / together[0, span].clip(TIE))
            return (explained - sizes**2) / (sizes * (1 - sizes))

        return [bool((r_squared(span) > _MOST_UNDONE).any()) for span in spans]

    def _log_odds(self, freedoms: Sequence[_Freedom], coefficients: Floats) -> list[Floats]:
        neutral, found = self.neutral(float(coefficients[0])), []
        spans = spans_of(len(freedom.start) for freedom in freedoms)
        for variable, freedom, span in zip(self.variables, freedoms, spans, strict=True):
            points = (neutral - self.factor * freedom.at(coefficients[span])).tolist()
            points = _applied(points, self.settings.get(variable.name, {}), neutral)
            found.append(np.append(neutral - np.array(points[:-1]), 0) / self.factor)
        return found

    def _objective(
        self,
        offsets: Sequence[Floats],
        bases: Sequence[Floats],
        pull: Floats,
        start: Floats,
        anchors: Floats,
        coefficients: Floats,
    ) -> Likelihood:
        """The likelihood, less the pull that the fit's own priors already held in balance."""
        spans = spans_of(basis.shape[1] for basis in bases)
        parts = (o + b @ coefficients[s] for o, b, s in zip(offsets, bases, spans, strict=True))
        found = self.measure(np.concatenate([coefficients[:1], *parts])).along(bases)
        found = replace(found, value=found.value - float(pull @ coefficients))
        found = replace(found, gradient=found.gradient - pull)
        return with_prior(found, coefficients - start, anchors)
