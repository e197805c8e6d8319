"""The scikit-learn estimator that joins a problem, a loss and a solver."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from optgap.arguments import Array
from optgap.problems.problem import Problem
from optgap.saving import SavedPredictor
from optgap.scoring import as_columns
from optgap.solvers.fit import Fit, fit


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

    # scikit-learn takes any argument that is not called X or y for metadata.
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on features X (n, k) and costs y (n, m), or (n,) if there is one cost.

        If the problem's variables have names, a DataFrame's columns match them in any order.
        """
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        features = validate_data(self, X)
        fitted = fit(features=features, costs=as_columns(y), **self.get_params(deep=False))
        self.coef_, self.intercept_ = fitted.coef, fitted.intercept
        self.certificate_ = fitted.certificate
        self._flat = np.asarray(y).ndim == 1
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The predicted costs, in the problem's order: (n, k) -> (n, m), or (n,) if y was."""
        costs = self._costs(X)
        return costs[:, 0] if self._flat else costs

    def decide(self, X: ArrayLike) -> Array:
        """The optimal decisions for the predicted costs: (n, k) -> (n, variables)."""
        return self.problem.decide(self._costs(X))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Minus the mean gap, so that higher is better."""
        return -float(self.problem.gap(self._costs(X), as_columns(y)).mean())

    def save(self, path: str | Path) -> None:
        """Write the problem, the settings, the coefficients and the certificate as JSON."""
        check_is_fitted(self, "coef_")
        names = getattr(self, "feature_names_in_", None)
        SavedPredictor(
            settings=self.get_params(deep=False),
            fit=Fit(self.coef_, self.intercept_, self.certificate_),
            feature_names=None if names is None else list(names),
            flat=self._flat,
        ).write(Path(path))

    @classmethod
    def load(cls, path: str | Path, *, problem: Problem | None = None) -> Self:
        """Read what `save` wrote. Pass `problem` only if it is of a class of your own."""
        saved = SavedPredictor.read(Path(path), problem)
        model = cls(**saved.settings)
        model.coef_, model.intercept_ = saved.fit.coef, saved.fit.intercept
        model.certificate_, model._flat = saved.fit.certificate, saved.flat
        model.n_features_in_ = model.coef_.shape[1]
        if saved.feature_names is not None:
            model.feature_names_in_ = np.array(saved.feature_names, dtype=object)
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the score is not R^2, and is never above 0
        return tags

    def _costs(self, features: ArrayLike) -> Array:
        check_is_fitted(self, "coef_")
        return validate_data(self, features, reset=False) @ self.coef_.T + self.intercept_
