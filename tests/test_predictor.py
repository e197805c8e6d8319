"""`LinearPredictor` and `gap_scorer` inside scikit-learn."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from running import ROOT
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from optgap import ConvexProgram, Huber, LinearPredictor, gap_scorer

ROUTES = ConvexProgram(A_eq=[[1, 1, 1]], b_eq=[1], variable_names=["road", "rail", "sea"])
SWITCH = ConvexProgram(bounds=(-1, 1))


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(60, 2)), columns=["rain", "wind"])
    costs = features.to_numpy() @ rng.normal(size=(2, 3)) + 0.3 * rng.normal(size=(60, 3))
    return features, pd.DataFrame(costs, columns=ROUTES.cost_names)


def expected_failures(estimator):
    failures = {"check_regressor_multioutput": "m is the problem's"}
    if estimator.loss == "spo_plus":
        failures["check_sample_weight_equivalence_on_dense_data"] = "its data have many optima"
    return failures


@parametrize_with_checks(
    [LinearPredictor(SWITCH), LinearPredictor(SWITCH, loss="ls")],
    expected_failed_checks=expected_failures,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_costs_match_by_name(data):
    features, costs = data
    shuffled = costs[["sea", "road", "rail"]]
    model = LinearPredictor(ROUTES, loss="ls").fit(features, shuffled)
    np.testing.assert_allclose(model.coef_, LinearRegression().fit(features, costs).coef_)
    paid = costs.to_numpy()[np.arange(60), model.predict(features).argmin(axis=1)]
    assert model.score(features, shuffled) == pytest.approx((costs.min(axis=1) - paid).mean())
    with pytest.raises(ValueError, match=r"no column.*'sea'"):
        model.fit(features, costs.rename(columns={"sea": "air"}))


def test_scorer_follows_each_regressors_order(data):
    features, costs = data
    shuffled, scorer = costs[["sea", "road", "rail"]], gap_scorer(ROUTES)
    ours = LinearPredictor(ROUTES, loss="ls")
    expected = cross_val_score(ours, features, costs, cv=3)
    assert (expected < 0).all()
    piped = make_pipeline(StandardScaler(), ours)
    searched = GridSearchCV(piped, {"linearpredictor__alpha": [0.0]}, cv=2)
    for regressor in (LinearRegression(), ours, piped, searched):
        for y in (shuffled, costs.to_numpy()):
            scores = cross_val_score(regressor, features, y, cv=3, scoring=scorer)
            np.testing.assert_allclose(scores, expected)


def test_search_over_losses(data):
    features, costs = data
    losses, split = ["ls", "spo_plus", Huber(0.5)], TimeSeriesSplit(2)
    search = GridSearchCV(LinearPredictor(ROUTES), {"loss": losses}, cv=split, error_score="raise")
    search.fit(features, costs)
    by_hand = LinearPredictor(ROUTES).fit(features[:40], costs[:40])
    expected = by_hand.score(features[40:], costs[40:])
    assert search.cv_results_["split1_test_score"][1] == pytest.approx(expected)
    assert not hasattr(clone(search.best_estimator_), "coef_")


def test_one_cost_may_be_a_vector(data):
    features, cost = data[0], data[1]["road"]
    model = LinearPredictor(SWITCH, loss="ls").fit(features, cost)
    other = LinearRegression().fit(features, cost)
    np.testing.assert_allclose(model.predict(features), other.predict(features), strict=True)
    np.testing.assert_allclose(model.decide(features)[:, 0], -np.sign(other.predict(features)))
    assert gap_scorer(SWITCH)(other, features, cost) == pytest.approx(model.score(features, cost))


def test_scorer_imports_without_scikit_learn():
    code = "import sys; from optgap import gap_scorer; sys.exit('sklearn' in sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == 0
