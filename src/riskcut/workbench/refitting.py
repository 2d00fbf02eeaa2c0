"""Fit a card again and again on one table, doing afresh only what the new settings change."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from riskcut.api.bins import given_words
from riskcut.api.card_fitting import fit_card
from riskcut.api.fit_data import FitData, for_fitting, nothing_usable, special_words
from riskcut.api.rejects import inputs_with_rejects, with_opened_rejects
from riskcut.api.scorecard import Scorecard
from riskcut.api.stages import Stages
from riskcut.binning.classes import FineClasses
from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.data.datasets import Dataset, origin_of
from riskcut.data.frames import open_dataset
from riskcut.data.text import Expected
from riskcut.engine.codes import CodedRows
from riskcut.engine.lookups import Binner
from riskcut.engine.products import products_of_last
from riskcut.options.binning import BinsOptions, Override
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import ScorecardOptions
from riskcut.scorecard.development import Development
from riskcut.scorecard.fitting import Fitted
from riskcut.scorecard.woe import Pool
from riskcut.summaries.arrays import Floats
from riskcut.summaries.correlations import CrossProducts
from riskcut.summaries.counts import Counts
from riskcut.summaries.histogram import ColumnPlan

# With more new WOE columns than this, one product of the whole block is quicker.
_FEW_COLUMNS = 12
_BY_COLUMN = ("centres", "pattern", "sums", "squares")


class Refitter:
    """Gives the card that `fit_scorecard` would, and reads the data only when it must."""

    def __init__(self, data: Any) -> None:
        self._data = data
        self._opened: tuple[Dataset, _CachedStages] | None = None

    def fit(self, target: str, options: ScorecardOptions, reading: ReadingOptions) -> Scorecard:
        common = repr((target, reading, _for_all_columns(options)))
        if self._opened and self._opened[1].suits(common, options):
            dataset, stages = self._opened
        else:
            dataset = for_fitting(open_dataset(self._data, reading), target, options)
            stages = _CachedStages(common)
        options = with_opened_rejects(options, dataset)
        card = fit_card(dataset, target, options, stages)
        self._opened = dataset, stages
        return Scorecard(card, inputs_with_rejects(dataset, options), origin_of(dataset, reading))


def without_reasons(options: ScorecardOptions) -> str:
    """The options but for their reasons, which change no points, as text that can be compared."""
    given = options.given()
    given.update(keep=list(options.keep), drop=list(options.drop))
    if isinstance(rejects := options.rejects, Dataset | str | Path):
        given["rejects"] = rejects.paths if isinstance(rejects, Dataset) else rejects
    overrides = given.pop("overrides", {})
    for override in overrides.values():
        override.pop("reason", None)
    return repr((sorted(given.items()), overrides))


def _for_all_columns(options: ScorecardOptions) -> dict[str, Any]:
    """The options that say which rows and columns are read, and how every column is binned."""
    common = {k: v for k, v in options.given().items() if k in BinsOptions.model_fields}
    common.pop("overrides", None)
    common["files"] = [
        log.data for log in options.logs.values() if isinstance(log.data, str | Path)
    ]
    if options.columns is not None:
        common["columns"] = list(dict.fromkeys((*options.columns, *options.keep)))
    return common


def _words(options: BinsOptions, columns: Sequence[str]) -> Expected:
    return {**special_words(options, columns), **given_words(options)}


class _CachedStages(Stages):
    """Stages that keep their results, for fits on the same rows with the same binning options."""

    def __init__(self, common: str) -> None:
        self._common = common
        self._read: tuple[FitData, Expected] | None = None
        self._bins: dict[str, tuple[str, BinnedVariable | str]] = {}
        self._sampled: BinnedTable | None = None
        self._products: tuple[Sequence[BinnedVariable], CrossProducts] | None = None
        self._fits: dict[str, Fitted] = {}
        self._binners: dict[BinnedVariable, Binner] = {}
        self._coded: CodedRows | None = None
        self._classes: dict[tuple[BinnedVariable, bool], FineClasses] = {}

    def suits(self, common: str, options: BinsOptions) -> bool:
        """Whether the kept rows serve. An override that names words can change how text is read."""
        if common != self._common or self._read is None:
            return False
        fit_data, before = self._read
        now = _words(options, fit_data.candidates)

        def is_read_alike(name: str) -> bool:
            if before.get(name) == now.get(name):
                return True
            # Being told that a column holds levels changes nothing, if that was found anyway.
            was_text = fit_data.engine.schema[name] == pl.String and name not in before
            return was_text and now[name].kind == "levels" and not now[name].words

        return all(map(is_read_alike, fit_data.candidates))

    def read(
        self, dataset: Dataset, target: str, options: BinsOptions, expected: Expected
    ) -> FitData:
        if self._read is None:
            fit_data = super().read(dataset, target, options, expected)
            self._read = fit_data, _words(options, fit_data.candidates)
        return self._read[0]

    def bin(
        self, fit_data: FitData, plans: Mapping[str, ColumnPlan], options: BinsOptions
    ) -> tuple[dict[str, BinnedVariable], dict[str, str]]:
        def rules_of(name: str) -> str:
            own = options.overrides.get(name)
            given = own and own.model_dump(exclude={"reason"}, exclude_unset=True)
            return repr((given, plans[name].trusted))

        rules = {name: rules_of(name) for name in plans}
        known = {name: bins for name, (own, bins) in self._bins.items() if own == rules[name]}
        if changed := {name: plan for name, plan in plans.items() if name not in known}:
            variables, set_aside = super().bin(fit_data, changed, options)
            known = {**known, **variables, **set_aside}
        self._bins = {name: (rules[name], known[name]) for name in plans}
        variables = {name: bins for name in plans if not isinstance(bins := known[name], str)}
        set_aside = {name: why for name in plans if isinstance(why := known[name], str)}
        if not variables:
            raise nothing_usable(set_aside)
        return variables, set_aside

    def with_samples(self, fit_data: FitData, binned: BinnedTable) -> BinnedTable:
        if (before := self._sampled) is None:
            self._sampled = super().with_samples(fit_data, binned)
            return self._sampled
        changed = [n for n, v in binned.variables.items() if before.variables.get(n) is not v]
        new = super().with_samples(fit_data, binned.only(changed)) if changed else before

        def merged(
            old: Mapping[str, dict[str, Counts]], fresh: Mapping[str, dict[str, Counts]]
        ) -> dict[str, dict[str, Counts]]:
            both = {group: counts | fresh[group] for group, counts in old.items()}
            return {group: {n: own[n] for n in binned.variables} for group, own in both.items()}

        self._sampled = replace(
            binned,
            holdouts=merged(before.holdouts, new.holdouts),
            periods=merged(before.periods, new.periods),
        )
        return self._sampled

    def woe_products(self, fit_data: FitData, variables: Sequence[BinnedVariable]) -> CrossProducts:
        earlier, products = self._products or ((), None)
        place = {variable: at for at, variable in enumerate(earlier)}
        old, new = ([v for v in variables if (v in place) == was] for was in (True, False))
        if products is None or not old or len(new) > _FEW_COLUMNS:
            products = _mirrored(super().woe_products(fit_data, variables))
        else:
            products = _only(products, [place[variable] for variable in old])
            if new:
                between = self._between(fit_data, new, old)
                products = _beside(
                    products, _mirrored(super().woe_products(fit_data, new)), between
                )
            place = {variable: at for at, variable in enumerate((*old, *new))}
            products = _only(products, [place[variable] for variable in variables])
        self._products = variables, products
        # A copy, since the caller turns it into correlations in place.
        return replace(products, products=products.products.copy())

    def fit_points(self, pool: Pool, rows: Development, options: ScorecardOptions) -> Fitted:
        """Fit once for each set of options, so that an undo or a new reason fits nothing."""
        if (key := without_reasons(options)) not in self._fits:
            pool = replace(pool, classes_of=self._classes_of)
            self._fits[key] = super().fit_points(pool, rows, options)
        return self._fits[key]

    def _classes_of(self, variable: BinnedVariable, rules: Override | None) -> FineClasses:
        """A variable is binned anew whenever its rules change."""
        if (key := (variable, rules is None)) not in self._classes:
            self._classes[key] = FineClasses.of(variable, rules)
        return self._classes[key]

    def _between(
        self, fit_data: FitData, new: Sequence[BinnedVariable], old: Sequence[BinnedVariable]
    ) -> Floats:
        """The products of the new WOE columns with the old, whose bin codes are kept."""
        both, known = [*old, *new], self._binners
        self._binners = {v: known.get(v) or Binner(v.name, v.lookup) for v in both}
        coded = self._coded or CodedRows(fit_data.engine, fit_data.sample, ())
        self._coded = coded.recoded(list(self._binners.values()))
        woe = [variable.woe_with_unseen for variable in both]
        return products_of_last(self._coded, woe, len(new))[:, : len(old)]


def _mirrored(sums: CrossProducts) -> CrossProducts:
    """Fill the upper triangle, which an engine leaves out, so that columns can be reordered."""
    return replace(sums, products=np.tril(sums.products) + np.tril(sums.products, -1).T)


def _only(sums: CrossProducts, columns: list[int]) -> CrossProducts:
    lines = {name: getattr(sums, name)[columns] for name in _BY_COLUMN}
    return replace(sums, products=sums.products[np.ix_(columns, columns)], **lines)


def _beside(old: CrossProducts, new: CrossProducts, between: Floats) -> CrossProducts:
    lines = {name: np.concatenate((getattr(old, name), getattr(new, name))) for name in _BY_COLUMN}
    products = np.block([[old.products, between.T], [between, new.products]])
    return replace(old, products=products, **lines)
