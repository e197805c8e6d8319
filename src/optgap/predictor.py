"""The scikit-learn estimator that joins a problem, a loss and a solver."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from optgap.arguments import Array
from optgap.problems.problem import Problem
from optgap.solvers.fit import fit


class LinearPredictor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Predict a problem's costs as Vw + b, with V and b of least mean loss: equation (16).

    A convex fit is certified optimal, or it raises a `RuntimeError`.

    Parameters
    ----------
    problem
        The decision problem, with m costs.
    loss
        "ls", "spo_plus", "absolute", "huber" or a `Huber`, "reg" or a `RegularizedGap`.
    solver
        "auto" (the fastest exact route), "highs", "pyomo-highs" or "pyomo-gurobi". A fit that has
        a closed form uses it under any solver, and its certificate says so.
    fit_intercept
        Whether to fit b.
    alpha, penalty
        Add alpha * sum(|V|) for "l1", or alpha * sum(V^2) for "l2". The intercept stays free.
    time_limit
        Seconds. None is 10 for the MILP of "reg", and no limit otherwise.
    work_limit
        Branch-and-bound nodes for the MILP. It gives the same answer on every run, as a time
        limit cannot, and it turns the default time limit off.
    start
        The MILP's first incumbent: "descent", "ls" or "none".

    Attributes
    ----------
    coef_, intercept_
        V and b, of shapes (m, k) and (m,).
    certificate_
        The objective, its lower bound, and how they were reached.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        loss: Any = "spo_plus",
        solver: str = "auto",
        fit_intercept: bool = True,
        alpha: float = 0.0,
        penalty: str = "l1",
        time_limit: float | None = None,
        work_limit: int | None = None,
        start: str = "descent",
    ) -> None:
        self.problem = problem
        self.loss = loss
        self.solver = solver
        self.fit_intercept = fit_intercept
        self.alpha = alpha
        self.penalty = penalty
        self.time_limit = time_limit
        self.work_limit = work_limit
        self.start = start

    def fit(self, features: ArrayLike, costs: ArrayLike) -> Self:
        """Train on features (n, k) and costs (n, m)."""
        features = validate_data(self, features)
        fitted = fit(features=features, costs=costs, **self.get_params(deep=False))
        self.coef_, self.intercept_ = fitted.coef, fitted.intercept
        self.certificate_ = fitted.certificate
        return self

    def predict(self, features: ArrayLike) -> Array:
        """The predicted costs: (n, k) -> (n, m)."""
        check_is_fitted(self)
        return validate_data(self, features, reset=False) @ self.coef_.T + self.intercept_

    def decide(self, features: ArrayLike) -> Array:
        """The optimal decisions for the predicted costs: (n, k) -> (n, variables)."""
        return self.problem.decide(self.predict(features))

    def score(self, features: ArrayLike, costs: ArrayLike) -> float:
        """Minus the mean gap, so that higher is better."""
        return -float(self.problem.gap(self.predict(features), costs).mean())
