"""riskcut as scikit-learn estimators. Needs the extra `riskcut[sklearn]`."""

from riskcut.sklearn.estimators import (
    ScorecardClassifier,
    ScorecardRegressor,
    VariableScreener,
    WoeEncoder,
)

__all__ = ["ScorecardClassifier", "ScorecardRegressor", "VariableScreener", "WoeEncoder"]
