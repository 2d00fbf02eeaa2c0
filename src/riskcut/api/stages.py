"""The slow stages of a fit, as methods that the workbench overrides to cache their results."""

from collections.abc import Sequence

from riskcut.api.bins import BinningStages
from riskcut.api.fit_data import FitData
from riskcut.api.rows import woe_codings
from riskcut.binning.record import BinnedVariable
from riskcut.engine.products import coded_products
from riskcut.options.scorecard import ScorecardOptions
from riskcut.scorecard.fitting import Fitted, fit_points
from riskcut.scorecard.offer import Development, Offer
from riskcut.summaries.correlations import CrossProducts


class Stages(BinningStages):
    """Computes every stage each time, with no cache."""

    def woe_products(self, fit_data: FitData, variables: Sequence[BinnedVariable]) -> CrossProducts:
        return coded_products(fit_data.engine, fit_data.sample, woe_codings(variables))

    def fit_points(self, offer: Offer, rows: Development, options: ScorecardOptions) -> Fitted:
        return fit_points(offer, rows, options)


AFRESH = Stages()
