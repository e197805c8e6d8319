"""The scikit-learn estimator that joins a problem, a loss and a solver."""

from dataclasses import asdict
from typing import Any

import numpy as np

from optgap.arguments import Array, finite_array
from optgap.predictors.base import Predictor
from optgap.predictors.models.model import Affine
from optgap.predictors.saving import Document
from optgap.problems.problem import Problem
from optgap.solvers.certificate import TOLERANCE, Certificate, Fit
from optgap.solvers.fit import fit

INFINITIES = {"bound": -np.inf, "objective": np.inf}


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

    @property
    def model_(self) -> Affine:  # type: ignore[override]
        return Affine(self.coef_, self.intercept_)

    def _fit(self, features: Array, costs: Array, shares: Array) -> None:
        settings = self.get_params(deep=False)
        self._keep(fit(features=features, costs=costs, sample_weight=shares, **settings))

    def _keep(self, fitted: Fit) -> None:
        self.coef_, self.intercept_ = fitted.coef, fitted.intercept
        self.certificate_ = fitted.certificate

    def _describe_fit(self) -> Document:
        certificate = asdict(self.certificate_)
        # JSON has no infinity, which is the bound of a fit that proves nothing.
        infinite = [key for key in INFINITIES if certificate[key] == INFINITIES[key]]
        certificate |= dict.fromkeys(infinite)
        return {"coef": self.coef_, "intercept": self.intercept_, "certificate": certificate}

    def _build_fit(self, document: Document) -> None:
        coef = finite_array("coef", document["coef"], 1 if document["per_item"] else 2)
        intercept = finite_array("intercept", document["intercept"], 1)
        if len(intercept) != self.problem.n_costs:
            raise ValueError(f"intercept must have a row for each cost of {self.problem!r}")
        proved = document["certificate"]
        infinite = {key: INFINITIES[key] for key in INFINITIES if proved[key] is None}
        self._keep(Fit(coef, intercept, Certificate(**proved | infinite)))
