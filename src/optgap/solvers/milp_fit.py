"""Fit the regularized gap: make a start, run the MILP, and keep the better of the two."""

import numpy as np

from optgap.arguments import Array
from optgap.losses.regularized_gap import RegularizedGap, knapsack_only
from optgap.losses.residual import LeastSquares
from optgap.losses.spo_plus import SpoPlus
from optgap.problems.knapsack import FractionalKnapsack
from optgap.problems.problem import Problem
from optgap.solvers import backends
from optgap.solvers.certificate import Certificate
from optgap.solvers.convex_fit import fit_convex
from optgap.solvers.descent import descend, into_box
from optgap.solvers.design import design_of
from optgap.solvers.errors import SolverError
from optgap.solvers.milp_program import KnapsackMilp
from optgap.solvers.options import Limits


def fit_milp(
    problem: Problem,
    loss: RegularizedGap,
    features: Array,
    costs: Array,
    fit_intercept: bool,
    solver: str,
    start: str,
    seconds: float,
    nodes: int | None,
) -> tuple[Array, Array, Certificate]:
    """Return coefficients, intercept and an untimed certificate. The limits are the MILP's own."""
    knapsack, solver = knapsack_only(problem), "highs" if solver == "auto" else solver
    (n, k), box = features.shape, loss.box / loss.lam
    columns = np.column_stack([features, np.ones(n)]) if fit_intercept else features
    size = np.abs(columns).max(axis=0)
    size[size == 0] = 1
    columns = columns / size

    def mean_loss(weights: Array) -> float:
        return float(loss.value(knapsack, loss.lam * columns @ weights.T, costs).mean())

    milp = KnapsackMilp(knapsack, columns, box)
    first = _start(knapsack, features, costs, fit_intercept, start, size, box)
    if start == "descent":
        first = descend(knapsack, columns, costs, first, box)
    unit = np.abs(costs).mean() or 1.0
    incumbent = None if start == "none" else milp.point_of(first)
    result = backends.solve(milp.program(costs / unit), solver, Limits(seconds, nodes), incumbent)
    if result.status not in ("optimal", "time_limit", "work_limit"):
        raise SolverError(
            f"{solver} failed on the MILP, which is feasible: it ended with {result.status}. "
            "A smaller radius gives smaller big-Ms"
        )
    # A solver's own objective is only as good as its tolerances.
    found = [] if result.point is None else [milp.weights_of(result.point)]
    best = min([first, *found], key=mean_loss)
    certificate = Certificate(
        objective=mean_loss(best),
        bound=max(0.0, float(unit * result.bound)),  # no loss is negative
        status=result.status,
        solver=solver,
        seconds=0.0,
        start_objective=mean_loss(first),
    )
    full = loss.lam * best / size
    return full[:, :k], full[:, k] if fit_intercept else np.zeros(len(full)), certificate


def _start(
    knapsack: FractionalKnapsack,
    features: Array,
    costs: Array,
    fit_intercept: bool,
    start: str,
    size: Array,
    box: float,
) -> Array:
    """A convex fit scaled into the box, or else zero, which is always feasible."""
    if start == "none":
        return np.zeros((knapsack.n_costs, len(size)))
    design = design_of(features, fit_intercept, 0.0, "l1")
    loss = LeastSquares() if start == "ls" else SpoPlus()
    weights, _ = fit_convex(knapsack, loss, design, costs, "auto", np.inf)
    return into_box((weights @ design.back)[:, : len(size)] * size, box)
