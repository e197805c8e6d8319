"""Check a solver's weights and dual point, apart from the solver that made them."""

import numpy as np

from optgap.arguments import Array
from optgap.errors import SolverError
from optgap.losses.convex import MaxForm
from optgap.problems.problem import rise
from optgap.solvers.certificate import Fit
from optgap.solvers.design import Design, SampleDesign
from optgap.solvers.training import Training

FEASIBILITY = 1e-7


def certify(training: Training, route: str, weights: Array, points: Array) -> Fit:
    """The fit, if the dual point proves it optimal."""
    form, design, guess = training.form, training.design, training.guess
    if not training.loss.separable and isinstance(design, SampleDesign) and form.region.has_chart:
        # Of the shifts of the costs that change no decision, take the least-squares fit's.
        weights = np.where(design.free, guess + form.projection @ (weights - guess), weights)
    bound = dual_bound(form, design, weights, points)
    candidates = [weights]
    if design.lasso.any():
        # A weight whose slope is inside the lasso's range is zero, not merely tiny.
        inside = _dual_slopes(form, design, points) < (1 - 1e-4) * design.lasso
        candidates.insert(0, np.where(inside, 0.0, weights))
    for candidate in candidates:
        objective = training.objective(candidate)
        if training.is_tight(objective, bound):
            return training.fit(candidate, objective, bound, "optimal", route)
    raise SolverError(
        f"{route} could not certify its fit: the objective is {objective:.10g}, "
        f"and the bound {bound:.10g}"
    )


def dual_bound(form: MaxForm, design: Design, weights: Array, points: Array) -> float:
    """The lower bound that a dual point proves, or else 0, which the anchors always prove."""
    slope = _dual_slopes(form, design, points)
    has_ridge, size = design.ridge > 0, max(np.abs(points).max(), np.abs(form.anchor).max())
    unbalanced = np.where(has_ridge, 0, np.maximum(slope - design.lasso, 0))
    feasible = form.region.violation(points).max() <= FEASIBILITY and unbalanced.max(
        initial=0
    ) <= FEASIBILITY * size * np.abs(form.cost_map.factors).max(initial=0)
    if not feasible:
        return 0.0
    bound = -design.mean(rise(form.linear, form.hessian, form.anchor, points))
    bound -= (slope[..., has_ridge] ** 2 / (4 * design.ridge[has_ridge])).sum()
    # What is left of the imbalance could gain this much at weights like these.
    return max(float(bound - np.vdot(unbalanced, np.abs(weights))), 0.0)


def _dual_slopes(form: MaxForm, design: Design, points: Array) -> Array:
    """The size of the loss's slope in each weight, which the penalty has to balance."""
    return np.abs(design.adjoint(form.slopes(points).reshape(len(design), -1)))
