"""A user's method, and tuning."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

from optgap import LinearPredictor, Simplex, gap_scorer
from optgap.methods.contender import Contender
from optgap.methods.method import Task
from optgap.methods.train import train

PROBLEM = Simplex(3)
SOURCE = """
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

near = lambda problem: KNeighborsRegressor()
linear = lambda problem: LinearRegression()
nothing = lambda problem: None
"""


@pytest.fixture
def data(tmp_path, monkeypatch):
    (tmp_path / "users_module.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, 2))
    return features, np.sin(features @ rng.normal(size=(2, 3))) + 0.3 * rng.normal(size=(60, 3))


@pytest.mark.parametrize("in_time", [False, True])
@pytest.mark.parametrize(
    ("definition", "regressor", "grid"),
    [
        ({"estimator": "users_module:near"}, KNeighborsRegressor(), {"n_neighbors": [1, 4, 10]}),
        ({"base": "spo_plus"}, LinearPredictor(PROBLEM), {"alpha": [0.001, 0.05, 10]}),
    ],
)
def test_tuning_chooses_as_a_grid_search_on_the_gap_does(
    data, in_time, definition, regressor, grid
):
    folds = TimeSeriesSplit(5) if in_time else KFold(5, shuffle=True, random_state=7)
    search = GridSearchCV(regressor, grid, scoring=gap_scorer(PROBLEM), cv=folds).fit(*data)
    contender = Contender("mine", tune=grid, **definition)
    trained = train(contender, Task(PROBLEM, seed=7, in_time=in_time), *data)
    assert trained.chosen == search.best_params_
    assert_allclose(trained.predict(data[0]), search.predict(data[0]))


def test_with_features_per_item_a_regressor_sees_the_item(data):
    features = np.random.default_rng(1).normal(size=(20, 3, 2))
    costs = features @ [1.0, -2.0] + [5, 0, -5]
    contender = Contender("mine", estimator="users_module:linear")
    assert_allclose(train(contender, Task(PROBLEM), features, costs).predict(features), costs)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        ("absent:make", "cannot import absent:make: ModuleNotFoundError"),
        ("users_module:absent", "cannot import users_module:absent: AttributeError"),
        ("users_module:nothing", "must return a regressor"),
    ],
)
def test_a_method_that_cannot_be_made_is_named(data, estimator, cause):
    with pytest.raises(ValueError, match=cause):
        train(Contender("mine", estimator=estimator), Task(PROBLEM), *data)
