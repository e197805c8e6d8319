"""The dual of training, written out as one sparse program for a general solver."""

import time

import numpy as np
from scipy import sparse

from optgap.arguments import Array
from optgap.errors import SolverError
from optgap.problems.program import Program
from optgap.solvers import backends
from optgap.solvers.certificate import Fit
from optgap.solvers.certify import certify
from optgap.solvers.options import Limits
from optgap.solvers.training import Training

NAME = "general solver"


def obstacle(training: Training) -> str | None:
    return None


def solve(training: Training) -> Fit:
    solver = "highs" if training.controls.solver == "auto" else training.controls.solver
    return certify(training, solver, *solve_dual(training, solver))


def solve_dual(training: Training, solver: str) -> tuple[Array, Array]:
    """Return the weights, which are the multipliers of the coupling rows, and the dual point."""
    linear, guess = training.form.linear, training.guess
    # Solvers' tolerances are absolute, so the objective is brought to a size of about 1.
    magnitudes = np.abs(linear[linear != 0])
    unit = float(np.median(magnitudes)) if magnitudes.size else 1.0
    limits = Limits(training.deadline - time.perf_counter())
    result = backends.solve(_program(training, unit), solver, limits)
    if result.status != "optimal" or result.point is None or result.multipliers is None:
        raise SolverError(f"{solver} did not reach an optimum: it ended with {result.status}")
    weights = unit * result.multipliers[: guess.size].reshape(guess.shape)
    return weights, result.point[: linear.size].reshape(linear.shape)


def _program(training: Training, unit: float) -> Program:
    """One copy of the region per program, then one variable per penalised weight: its slope."""
    form, design, shape = training.form, training.design, training.guess.shape
    region, (n, size) = form.region, form.linear.shape
    shares = sparse.diags_array(np.repeat(design.shares, n // len(design)))
    slopes_of_points = sparse.kron(shares, form.gain * form.cost_map.matrix.T)
    coupling = design.matrix(training.costs.shape[1]).T @ slopes_of_points
    balance = coupling @ form.anchor.ravel()
    penalised = np.broadcast_to(~design.free, shape).ravel()
    lasso, ridge = (
        len(design) * np.broadcast_to(factor, shape).ravel()[penalised]
        for factor in (design.lasso, design.ridge)
    )
    reach = np.where(ridge > 0, np.inf, lasso)
    # A ridge's slope is measured in the unit that gives it a curvature of 1.
    stretch = sparse.diags_array(np.where(ridge > 0, np.sqrt(2 * ridge * unit), 1.0))
    slopes = sparse.eye_array(len(balance), format="csc")[:, penalised] @ stretch
    copies = sparse.kron(sparse.eye_array(n), region.sparse)

    hessian = None
    if form.hessian is not None or ridge.any():
        curvature = sparse.csr_array((size, size) if form.hessian is None else form.hessian)
        of_samples = sparse.kron(shares, curvature / unit)
        hessian = sparse.block_diag([of_samples, sparse.diags_array(1.0 * (ridge > 0))])
    return Program(
        cost=np.concatenate([(shares @ form.linear).ravel() / unit, np.zeros(len(reach))]),
        matrix=sparse.block_array([[coupling, slopes], [copies, None]]),
        row_lower=np.concatenate([balance, np.tile(region.row_lower, n)]),
        row_upper=np.concatenate([balance, np.tile(region.row_upper, n)]),
        lower=np.concatenate([np.tile(region.lower, n), -reach]),
        upper=np.concatenate([np.tile(region.upper, n), reach]),
        hessian=hessian,
    )
