"""The estimators on a target of fractions."""

import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_regressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import riskcut as rc
from riskcut.sklearn import ScorecardClassifier, ScorecardRegressor, VariableScreener, WoeEncoder
from tests.scorecard.lending import losses

DATA = losses(1500).select("ltv", "income", "security", "lgd").to_pandas()
X, Y = DATA.drop(columns="lgd"), DATA["lgd"]


def test_the_regressor_predicts_the_means_of_the_card():
    expected = rc.fit_scorecard(DATA, "lgd").score(DATA)["probability"]
    assert_allclose(ScorecardRegressor().fit(X, Y).predict(X), expected)
    assert is_regressor(ScorecardRegressor())


def test_the_regressor_and_the_transformers_cross_validate():
    pipeline = make_pipeline(VariableScreener(), WoeEncoder(), LinearRegression())
    for model in (ScorecardRegressor(), pipeline):
        assert cross_val_score(model, X, Y, cv=2).min() > 0.1


def test_a_target_of_the_wrong_kind_is_refused():
    with pytest.raises(rc.RiskcutError, match="use ScorecardRegressor"):
        ScorecardClassifier().fit(X, Y)
    with pytest.raises(rc.RiskcutError, match="Divide percentages by 100"):
        ScorecardRegressor().fit(X, (100 * Y).round())
