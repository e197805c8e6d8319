"""Score any regressor by the decisions that it leads to. Nothing here imports scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from optgap.problems.problem import Problem, check_problem


def gap_scorer(problem: Problem) -> "GapScorer":
    """A scikit-learn scorer, `scorer(regressor, X, y)`, that gives minus the mean gap.

    If the problem's variables have names, the columns of a DataFrame y match them in any order.
    A regressor predicts in the order of its training columns, so y must be in that order too, as
    it is in cross-validation. A `LinearPredictor` has matched the names itself, and takes any.
    """
    check_problem(problem)
    return GapScorer(problem)


@dataclass(frozen=True)
class GapScorer:
    problem: Problem

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        actual = self.problem.cost_matrix("y", as_columns(y))
        predicted = as_columns(estimator.predict(X))
        names, labels = self.problem.cost_names, _own_order(estimator) or getattr(y, "columns", [])
        if names and set(labels) == set(names) and not hasattr(predicted, "columns"):
            position = {label: j for j, label in enumerate(labels)}
            predicted = self.problem.cost_matrix("the prediction", predicted)
            predicted = predicted[:, [position[name] for name in names]]
        return -float(self.problem.gap(predicted, actual).mean())


def as_columns(costs: Any) -> Any:
    """Take a vector for a single column of costs. A DataFrame keeps its names."""
    if hasattr(costs, "columns"):
        return costs
    array = np.asarray(costs)
    return array[:, None] if array.ndim == 1 else array


def _own_order(estimator: Any) -> tuple[str, ...] | None:
    """The costs' names, if a `LinearPredictor` ends this pipeline or won this search."""
    if hasattr(estimator, "best_estimator_"):
        return _own_order(estimator.best_estimator_)
    if hasattr(estimator, "steps"):
        return _own_order(estimator.steps[-1][1])
    return getattr(getattr(estimator, "problem", None), "cost_names", None)
