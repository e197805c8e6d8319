"""The scikit-learn estimator that joins a problem, a loss and a solver."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from optgap.arguments import Array
from optgap.predictors.base import Predictor
from optgap.predictors.saving import SavedPredictor
from optgap.problems.problem import Problem
from optgap.solvers.certificate import TOLERANCE, Fit
from optgap.solvers.fit import fit


class LinearPredictor(Predictor):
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
        fit_intercept: bool | str = True,
        alpha: float = 0.0,
        penalty: str = "l1",
        time_limit: float | None = None,
        work_limit: int | None = None,
        start: str = "descent",
        tol: float = TOLERANCE,
        on_limit: str = "raise",
        random_state: int = 0,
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
        self.tol = tol
        self.on_limit = on_limit
        self.random_state = random_state

    def _fit(self, features: Array, costs: Array, shares: Array) -> None:
        settings = self.get_params(deep=False)
        fitted = fit(features=features, costs=costs, sample_weight=shares, **settings)
        self.coef_, self.intercept_ = fitted.coef, fitted.intercept
        self.certificate_ = fitted.certificate

    def _predict(self, features: Array) -> Array:
        return Fit(self.coef_, self.intercept_, self.certificate_).predict(features)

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
        model.n_features_in_, model._per_item = model.coef_.shape[-1], False
        model.cost_names_, model._feature_labels = model.problem.cost_names, None
        if saved.feature_names is not None:
            model.feature_names_in_ = np.array(saved.feature_names, dtype=object)
        return model
