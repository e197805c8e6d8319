"""The fast route for a strongly convex objective, such as the portfolio's: damped Newton.

The loss is then smooth and piecewise quadratic. Each sample's maximiser gives its gradient, and
the faces that hold the maximiser give its Hessian. Once the gradient is zero up to rounding, the
maximisers balance the dual's equations, and so are a dual point.
"""

import time
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from optgap.arguments import Array
from optgap.losses.convex import MaxForm
from optgap.problems import active_set
from optgap.solvers import schur
from optgap.solvers.coupling import Coupling, pairs_of
from optgap.solvers.design import Design
from optgap.solvers.errors import SolverError

MAX_EVALUATIONS = 300
MAX_BYTES = 2e9


def suits(form: MaxForm, design: Design) -> bool:
    if form.hessian is None or design.lasso.any() or not active_set.suits(form.region.chart):
        return False
    curvatures = np.linalg.eigvalsh(form.region.chart.curvature(form.hessian))
    (n, k), m = design.columns.shape, len(form.coupled)
    needed = 8 * (n * (len(curvatures) ** 2 + k**2) + 4 * (m * k) ** 2)
    return curvatures[0] > 1e-9 * curvatures[-1] and needed <= MAX_BYTES


class _Iterate(NamedTuple):
    weights: Array
    value: float
    gradient: Array
    points: Array


def solve(form: MaxForm, design: Design, guess: Array, deadline: float) -> tuple[Array, Array]:
    """Return the weights and the dual point. A flat direction stays where the descent left it."""
    coupling, columns = Coupling(form, design), design.columns
    programs = active_set.ActiveSets(coupling.hessian, coupling.chart.faces, remember=len(columns))
    pairs, all_weights = pairs_of(columns.T).T.copy(), np.arange(guess.size)

    def evaluate(weights: Array) -> _Iterate:
        costs = coupling.linear - columns @ (weights.T @ coupling.matrix)
        points = programs.minimise(costs)
        value = np.vdot(coupling.offset + coupling.ridge * weights / 2, weights)
        value -= np.vdot(costs + points @ coupling.hessian / 2, points)
        if not np.isfinite(value):
            raise SolverError("the active-set method stalled")
        return _Iterate(weights, value, coupling.gradient(weights, points.T @ columns), points)

    here, step = evaluate(guess), None
    damping = 1 / (np.sqrt(np.square(form.linear[:, form.coupled]).mean()) or 1.0)
    for _ in range(MAX_EVALUATIONS):
        if coupling.is_balanced(here.gradient):
            break
        if time.perf_counter() > deadline:
            raise SolverError("Newton's method ran out of time")
        if step is None:
            responses = programs.responses(pairs)
            hessian = schur.assemble(coupling.matrix, responses, coupling.ridge, all_weights)
            step, length = _damped_step(hessian, here.gradient, damping), 1.0
        there = evaluate(here.weights + length * step)
        before, after = (float(np.vdot(at.gradient, step)) for at in (here, there))
        # Near the optimum, rounding hides the fall in value, but not the slopes.
        if after <= -1e-3 * before or there.value <= here.value + 1e-4 * length * before:
            here, step, damping = there, None, damping * (0.5 if length == 1 else 4)
        else:
            length *= max(before / (before - after), 0.1)
    return here.weights, coupling.chart.decisions(here.points)


def _damped_step(hessian: Array, gradient: Array, damping: float) -> Array:
    """An asset that is not held has no curvature, so damp each cost by its own gradient's size."""
    sizes = np.linalg.norm(gradient, axis=1, keepdims=True)
    diagonal = np.einsum("ii->i", hessian).reshape(gradient.shape)
    diagonal += damping * (sizes + 0.1 * sizes.mean()) + 1e-11 * diagonal.max()
    _, step, failed = lapack.dposv(hessian.T, -gradient.ravel(), overwrite_a=True)
    if failed:
        raise SolverError("Newton's method met a Hessian that rounding had made indefinite")
    return step.reshape(gradient.shape)
