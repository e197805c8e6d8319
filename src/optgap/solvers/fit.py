"""The one entry point to training: a problem, a loss and data in, certified coefficients out."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from optgap.arguments import Array, count, finite_array, one_of, positive
from optgap.losses.catalogue import loss_named
from optgap.losses.regularized_gap import RegularizedGap
from optgap.problems.problem import Problem, check_problem
from optgap.solvers.certificate import Certificate
from optgap.solvers.convex_fit import fit_convex
from optgap.solvers.design import design_of

SOLVERS = ("auto", "highs", "pyomo-highs", "pyomo-gurobi")
STARTS = ("descent", "ls", "none")
PENALTIES = ("l1", "l2")
MILP_SECONDS = 10.0


@dataclass(frozen=True)
class Fit:
    coef: Array
    intercept: Array
    certificate: Certificate

    def predict(self, features: Array) -> Array:
        return features @ self.coef.T + self.intercept


def fit(
    problem: Problem,
    features: Any,
    costs: Any,
    *,
    loss: Any = "spo_plus",
    solver: str = "auto",
    fit_intercept: bool = True,
    alpha: float = 0.0,
    penalty: str = "l1",
    time_limit: float | None = None,
    work_limit: int | None = None,
    start: str = "descent",
) -> Fit:
    """Minimise the mean loss of a linear predictor: equation (16). See `LinearPredictor`."""
    began = time.perf_counter()
    check_problem(problem)
    features, costs = finite_array("features", features, 2), problem.cost_matrix("costs", costs)
    if len(features) != len(costs) or not len(costs):
        raise ValueError(
            f"features and costs must have one row per sample, and at least one, "
            f"but they have {len(features)} and {len(costs)}"
        )
    loss, alpha = loss_named(loss), positive("alpha", alpha, or_zero=True)
    one_of("solver", solver, SOLVERS)
    one_of("penalty", penalty, PENALTIES)
    one_of("start", start, STARTS)
    seconds = np.inf if time_limit is None else positive("time_limit", time_limit)
    nodes = None if work_limit is None else count("work_limit", work_limit)

    if isinstance(loss, RegularizedGap):
        from optgap.solvers.milp_fit import fit_milp  # Numba and HiGHS are slow to import

        if alpha:
            raise ValueError("alpha must be 0 for the regularized gap, which has a box instead")
        if time_limit is None and nodes is None:
            seconds = MILP_SECONDS
        coef, intercept, certificate = fit_milp(
            problem, loss, features, costs, fit_intercept, solver, start, seconds, nodes
        )
    else:
        design = design_of(features, fit_intercept, alpha, penalty)
        weights, certificate = fit_convex(problem, loss, design, costs, solver, began + seconds)
        coef, intercept = design.coefficients(weights)
    return Fit(coef, intercept, replace(certificate, seconds=time.perf_counter() - began))
