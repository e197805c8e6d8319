"""What is proved about a fit, checked apart from the solver that made it."""

from dataclasses import dataclass

import numpy as np

from optgap.arguments import Array
from optgap.losses.convex import MaxForm
from optgap.problems.problem import rise
from optgap.solvers.design import Design

FEASIBILITY = 1e-7
RELATIVE_GAP = 1e-6
SHARE_OF_ZERO_LOSS = 1e-9


@dataclass(frozen=True)
class Certificate:
    """How good a fit is on its training data.

    Attributes
    ----------
    objective
        The mean training loss plus any penalty, recomputed from the coefficients.
    bound
        No coefficients reach an objective below this. For the MILP, none within its box.
    status
        "optimal", or for the MILP also "time_limit" or "work_limit".
    solver, seconds
        The route that gave the answer, and the time of the whole fit.
    fallback
        Why `solver="auto"` left its first route, or None.
    start_objective
        The objective of the MILP's first incumbent, or None.
    """

    objective: float
    bound: float
    status: str
    solver: str
    seconds: float
    fallback: str | None = None
    start_objective: float | None = None


def dual_slopes(form: MaxForm, design: Design, points: Array) -> Array:
    """The size of the loss's slope in each weight, which the penalty has to balance."""
    moved = form.gain * (points - form.anchor)[:, form.coupled]
    return np.abs(moved.T @ design.columns) / len(points)


def dual_bound(form: MaxForm, design: Design, weights: Array, points: Array) -> float:
    """The lower bound that a dual point proves, or else 0, which the anchors always prove."""
    slope = dual_slopes(form, design, points)
    has_ridge, size = design.ridge > 0, max(np.abs(points).max(), np.abs(form.anchor).max())
    unbalanced = np.where(has_ridge, 0, np.maximum(slope - design.lasso, 0))
    feasible = (
        form.region.violation(points).max() <= FEASIBILITY
        and unbalanced.max(initial=0) <= FEASIBILITY * size
    )
    if not feasible:
        return 0.0
    bound = -rise(form.linear, form.hessian, form.anchor, points).mean()
    bound -= (slope[:, has_ridge] ** 2 / (4 * design.ridge[has_ridge])).sum()
    # What is left of the imbalance could gain this much at weights like these.
    return max(float(bound - np.vdot(unbalanced, np.abs(weights))), 0.0)


def allowance(objective: float, zero_loss: float) -> float:
    """How far from its bound a certified objective may lie."""
    return RELATIVE_GAP * objective + SHARE_OF_ZERO_LOSS * zero_loss


def is_tight(objective: float, bound: float, zero_loss: float) -> bool:
    return abs(objective - bound) <= allowance(objective, zero_loss)
