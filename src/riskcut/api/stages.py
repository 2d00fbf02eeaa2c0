"""The slow stages of a fit, as methods that the workbench overrides to cache their results."""

from collections.abc import Sequence

from riskcut.api.bins import BinningStages
from riskcut.api.fit_data import FitData
from riskcut.api.rows import woe_codings
from riskcut.binning.record import BinnedVariable
from riskcut.engine.products import coded_products
from riskcut.options.scorecard import ScorecardOptions
from riskcut.scorecard.development import Development
from riskcut.scorecard.fitting import Fitted, fit_points
from riskcut.scorecard.woe import Pool
from riskcut.summaries.correlations import CrossProducts


class Stages(BinningStages):
    """Computes every stage each time, with no cache."""

    def woe_products(self, fit_data: FitData, variables: Sequence[BinnedVariable]) -> CrossProducts:
        return coded_products(fit_data.engine, fit_data.sample, woe_codings(variables))

    def fit_points(self, pool: Pool, rows: Development, options: ScorecardOptions) -> Fitted:
        return fit_points(pool, rows, options)


AFRESH = Stages()
