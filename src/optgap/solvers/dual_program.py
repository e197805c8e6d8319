"""The dual of training, written out as one sparse program for a general solver."""

import numpy as np
from scipy import sparse

from optgap.arguments import Array
from optgap.losses.convex import MaxForm
from optgap.problems.program import Program
from optgap.solvers import backends
from optgap.solvers.design import Design
from optgap.solvers.errors import SolverError
from optgap.solvers.options import Limits


def solve(form: MaxForm, design: Design, solver: str, seconds: float) -> tuple[Array, Array]:
    """Return the weights, which are the multipliers of the coupling rows, and the dual point."""
    (n, size), m = form.linear.shape, len(form.coupled)
    # Solvers' tolerances are absolute, so the objective is brought to a size of about 1.
    magnitudes = np.abs(form.linear[form.linear != 0])
    unit = float(np.median(magnitudes)) if magnitudes.size else 1.0
    result = backends.solve(_program(form, design, unit), solver, Limits(seconds))
    if result.status != "optimal" or result.point is None or result.multipliers is None:
        raise SolverError(f"{solver} did not reach an optimum: it ended with {result.status}")
    multipliers = result.multipliers[: m * design.columns.shape[1]]
    return unit * multipliers.reshape(-1, m).T, result.point[: n * size].reshape(n, size)


def _program(form: MaxForm, design: Design, unit: float) -> Program:
    """One copy of the region per sample, then one variable per penalised weight: its slope."""
    region, (n, size), m = form.region, form.linear.shape, len(form.coupled)
    pick = sparse.eye_array(size, format="csr")[form.coupled]
    coupling = sparse.kron(form.gain * design.columns.T, pick, format="csr")
    balance = coupling @ form.anchor.ravel()
    penalised = np.repeat(~design.free, m)
    lasso, ridge = (n * np.repeat(factor, m)[penalised] for factor in (design.lasso, design.ridge))
    reach = np.where(ridge > 0, np.inf, lasso)
    # A ridge's slope is measured in the unit that gives it a curvature of 1.
    stretch = sparse.diags_array(np.where(ridge > 0, np.sqrt(2 * ridge * unit), 1.0))
    slopes = sparse.eye_array(len(balance), format="csc")[:, penalised] @ stretch
    copies = sparse.kron(sparse.eye_array(n), sparse.csr_array(region.matrix))

    hessian = None
    if form.hessian is not None or ridge.any():
        curvature = sparse.csr_array((size, size) if form.hessian is None else form.hessian)
        of_samples = sparse.kron(sparse.eye_array(n), curvature / unit)
        hessian = sparse.block_diag([of_samples, sparse.diags_array(1.0 * (ridge > 0))])
    return Program(
        cost=np.concatenate([form.linear.ravel() / unit, np.zeros(len(reach))]),
        matrix=sparse.block_array([[coupling, slopes], [copies, None]]),
        row_lower=np.concatenate([balance, np.tile(region.row_lower, n)]),
        row_upper=np.concatenate([balance, np.tile(region.row_upper, n)]),
        lower=np.concatenate([np.tile(region.lower, n), -reach]),
        upper=np.concatenate([np.tile(region.upper, n), reach]),
        hessian=hessian,
    )
