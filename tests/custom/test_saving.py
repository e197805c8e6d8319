"""Saved predictors."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from optgap import (
    ConvexProgram,
    FractionalKnapsack,
    Huber,
    LinearPredictor,
    Portfolio,
    RegularizedGap,
    Simplex,
)

VERSION_1 = Path(__file__).parent / "fixtures" / "predictor-v1.json"
PROGRAM = ConvexProgram(
    *([[1, 1, 0, 0]], [1.5], [[1, 1, 1, -1]], [1], [(0, None), (0, 1), (-1, 1), (None, None)]),
    Q=np.diag([1, 0, 0, 2]),
    sense="max",
    known_costs={"é": -0.5},
    variable_names=["a", "é", "c", "d"],
)


def fitted(problem, **settings):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(12, 2)), columns=["rain", "wind"])
    costs = np.squeeze(rng.normal(size=(12, problem.n_costs)))
    return LinearPredictor(problem, **settings).fit(features, costs), features


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (PROGRAM, {"loss": Huber(0.3), "alpha": np.float32(0.5)}),
        (ConvexProgram(bounds=(-1, 1)), {"loss": "ls"}),
        (FractionalKnapsack([1, 2, 3], 3), {"loss": RegularizedGap(0.1), "time_limit": 1e-3}),
        (Portfolio(np.eye(3), long_only=False), {}),
        (Simplex(3), {"fit_intercept": False}),
    ],
)
def test_round_trip_is_exact(tmp_path, problem, settings):
    model, features = fitted(problem, **settings)
    model.save(tmp_path / "model.json")
    loaded = LinearPredictor.load(str(tmp_path / "model.json"))
    np.testing.assert_array_equal(loaded.predict(features), model.predict(features), strict=True)
    np.testing.assert_array_equal(loaded.decide(features), model.decide(features))
    assert loaded.certificate_ == model.certificate_
    assert loaded.get_params() | {"problem": problem} == model.get_params()
    assert loaded.problem.cost_names == problem.cost_names
    with pytest.raises(ValueError, match="feature names"):
        loaded.decide(features[["wind", "rain"]])


def test_version_1_still_opens():
    model = LinearPredictor.load(VERSION_1)
    days = pd.DataFrame({"rain": [0, 2, 9]})
    # Road costs 1 + rain, rail 2 + rain/4, and staying at home 4.
    np.testing.assert_allclose(model.predict(days), [[1, 2], [3, 2.5], [10, 4.25]])
    np.testing.assert_allclose(model.decide(days), np.eye(3))
    assert (model.loss, model.certificate_.status) == (Huber(2.0), "optimal")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "version 2.*Upgrade"),
        ({"format": "other"}, "not a saved predictor"),
        ({"coef": [[1.0]]}, "a row for each cost"),
        ({"feature_names": ["a", "b"]}, "a column for each"),
        ({"certificate": {}}, "damaged"),
    ],
)
def test_bad_files(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(ValueError, match=f"bad.json.*{message}"):
        LinearPredictor.load(tmp_path / "bad.json")


def test_a_problem_of_ones_own_class_is_passed_in(tmp_path):
    class Mine(Simplex):
        pass

    model, features = fitted(Mine(3), loss="ls")
    model.save(tmp_path / "model.json")
    with pytest.raises(ValueError, match="pass it as `problem`"):
        LinearPredictor.load(tmp_path / "model.json")
    loaded = LinearPredictor.load(tmp_path / "model.json", problem=Mine(3))
    np.testing.assert_array_equal(loaded.decide(features), model.decide(features))


def test_only_a_fitted_predictor_saves(tmp_path):
    with pytest.raises(NotFittedError):
        LinearPredictor(Simplex(2)).save(tmp_path / "model.json")
