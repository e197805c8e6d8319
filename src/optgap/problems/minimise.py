"""Solve one convex program for a batch of linear terms."""

import numpy as np

from optgap.arguments import Array
from optgap.problems import active_set
from optgap.problems.program import Program, optimum
from optgap.problems.region import Region


def minimise(region: Region, hessian: Array | None, linear: Array) -> Array:
    """For each row of `linear`, a minimiser of linear_i'x + x'(hessian)x/2 over a polytope."""
    chart = region.chart
    if not chart.basis.size:
        return np.tile(chart.centre, (len(linear), 1))
    points = np.full(linear.shape, np.nan)
    if active_set.suits(region):
        points = _by_active_set(region, hessian, linear)
    unsolved = ~(region.violation(points) < 1e-9)
    if unsolved.any():
        points[unsolved] = _by_highs(region, hessian, linear[unsolved])
    return points


def _by_active_set(region: Region, hessian: Array | None, linear: Array) -> Array:
    chart = region.chart
    at_zero, curvature = chart.pull_back(np.zeros(linear.shape[1]), hessian)
    # BLAS rounds a row differently in batches of other sizes, and that could break a tie.
    slopes = active_set.product(linear, chart.basis) + at_zero
    found = active_set.ActiveSets(curvature, chart.faces).minimise(slopes)
    return region.snapped(chart.centre + active_set.product(found, chart.basis.T))


def _by_highs(region: Region, hessian: Array | None, linear: Array) -> Array:
    """One model for all rows. Each starts cold, so that ties do not depend on the row before."""
    size = linear.shape[1]
    unit = 1.0 if hessian is None else np.abs(hessian).max()
    highs = Program(
        *(np.zeros(size), region.matrix, region.row_lower, region.row_upper),
        *(region.lower, region.upper, None if hessian is None else hessian / unit),
    ).to_highs(dual_feasibility_tolerance=1e-10, qp_regularization_value=1e-12)
    columns = np.arange(size, dtype=np.int32)
    points = np.empty_like(linear)
    for i, cost in enumerate(linear):
        if hessian is None:
            unit = np.abs(cost).max() or 1.0
        highs.clearSolver()
        highs.changeColsCost(size, columns, cost / unit)
        point = optimum(highs)
        if point is None:
            status = highs.modelStatusToString(highs.getModelStatus())
            raise RuntimeError(f"HiGHS found no decision ({status}); rescale the variables")
        points[i] = point
    return points
