"""B_X, B_f and B_C of equation (11)."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, spatial

from optgap.arguments import Array
from optgap.guarantees.linear_program import LinearProgram
from optgap.problems.knapsack import FractionalKnapsack
from optgap.problems.portfolio import Portfolio
from optgap.problems.problem import Problem, check_problem, rise
from optgap.problems.simplex import Simplex

MAX_VERTICES = 40_000
MAX_DIMENSION = 50


class Constant(NamedTuple):
    """If `exact` is false, `value` is a proved upper bound, and every guarantee still holds."""

    value: float
    exact: bool


def diameter(problem: Problem) -> Constant:
    """B_X, the largest distance between two decisions, in the variables with predicted costs.

    It is exact for a simplex, a portfolio (infinite with short sales) and any polytope with few
    enough vertices to list, such as a knapsack of up to 12 items. Beyond that it is a bound.
    """
    check_problem(problem)
    return _diameter(problem)


def objective_range(problem: Problem) -> Constant:
    """B_f, the range of the part f of the objective that is known: known costs and Q."""
    check_problem(problem)
    known, hessian = problem.known, problem.hessian
    if hessian is None and not known.any():
        return Constant(0.0, True)
    lowest = problem.decide(np.zeros((1, problem.n_costs)))[0]
    if isinstance(problem, Portfolio):
        if not problem.long_only and problem.n_costs > 1:
            return Constant(np.inf, True)
        variances = problem.covariance.diagonal()
        return Constant(float(variances.max() - lowest @ problem.covariance @ lowest) / 2, True)
    # A convex function peaks at a vertex.
    if (vertices := _vertices(problem)) is not None:
        heights = rise(np.broadcast_to(known, vertices.shape), hessian, lowest[None], vertices)
        return Constant(max(float(heights.max()), 0.0), True)
    chart = problem.region.chart
    slope = known if hessian is None else known + hessian @ lowest
    highest = chart.decisions(LinearProgram.inside(chart.faces).best(slope @ chart.basis))
    climb = float(slope @ (highest - lowest))
    if hessian is None:
        return Constant(climb, True)
    reach = _diameter_bound(problem, np.flatnonzero(hessian.any(axis=0)))
    return Constant(climb + float(np.linalg.eigvalsh(hessian)[-1]) * reach**2 / 2, False)


def cost_radius(problem: Problem, costs: ArrayLike) -> float:
    """B_C, the largest norm among the rows of `costs`.

    They must be all the costs that can occur, or the corners of a set that holds them. The largest
    norm in a sample is an estimate from below, and guarantees nothing.
    """
    check_problem(problem)
    matrix = problem.cost_matrix("costs", costs)
    if not len(matrix):
        raise ValueError("costs must have at least one row")
    return float(np.linalg.norm(matrix, axis=1).max())


@lru_cache(maxsize=8)
def responsiveness(problem: Problem) -> float:
    """1/mu, for the largest mu with v'Qv >= mu |v[predicted]|^2 along all feasible directions v.

    For a portfolio, this is the largest eigenvalue of Proposition 3's matrix A.
    """
    if problem.hessian is None:
        return np.inf
    if isinstance(problem, Portfolio):
        basis = linalg.null_space(problem.region.matrix)
    else:
        basis = linalg.qr(problem.region.chart.basis, mode="economic")[0]
    curvatures, axes = np.linalg.eigh(basis.T @ problem.hessian @ basis)
    moves = basis[problem.predicted] @ axes
    flat = curvatures <= 1e-14 * np.abs(problem.hessian).max()
    if np.abs(moves[:, flat]).max(initial=0) > 1e-13:
        return np.inf
    return float(linalg.svdvals(moves[:, ~flat] / np.sqrt(curvatures[~flat])).max(initial=0) ** 2)


@lru_cache(maxsize=8)
def _diameter(problem: Problem) -> Constant:
    if isinstance(problem, Simplex | Portfolio):
        bounded = isinstance(problem, Simplex) or problem.long_only
        return Constant(0.0 if problem.n_costs == 1 else math.sqrt(2) if bounded else np.inf, True)
    if (vertices := _vertices(problem)) is not None:
        points = vertices[:, problem.predicted]
        blocks = range(0, len(points), 256)
        farthest = (spatial.distance.cdist(points[i : i + 256], points[i:]).max() for i in blocks)
        return Constant(float(max(farthest)), True)
    if isinstance(problem, FractionalKnapsack):
        # As `_diameter_bound`, without a linear program for each item.
        widths = np.minimum(problem.capacity / problem.weights, 1)
        fullest = problem.decide(widths[None])[0]
        return Constant(math.sqrt(min(widths @ widths, 2 * widths @ fullest)), False)
    return Constant(_diameter_bound(problem, problem.predicted), problem.n_costs == 1)


def _vertices(problem: Problem) -> Array | None:
    """All vertices of the feasible set, or None if they might be too many."""
    if isinstance(problem, FractionalKnapsack) and problem.n_costs > MAX_DIMENSION:
        return None
    chart = problem.region.chart
    n_faces, size = chart.faces.shape
    if not size:
        return chart.centre[None]
    if size == 1:
        return chart.decisions(1 / np.array([[chart.faces.min()], [chart.faces.max()]]))
    # McMullen's upper bound theorem.
    half, rest = size // 2, (size + 1) // 2
    most = math.comb(n_faces - rest, half) + math.comb(n_faces - half - 1, rest - 1)
    if size > MAX_DIMENSION or most > MAX_VERTICES:
        return None
    try:
        found = spatial.HalfspaceIntersection(np.c_[chart.faces, -np.ones(n_faces)], np.zeros(size))
    except spatial.QhullError:
        return None
    return chart.decisions(found.intersections)


def _diameter_bound(problem: Problem, variables: Array) -> float:
    """A bound on the diameter in these variables, from the box around the feasible set.

    In a range of width w, (x - x')^2 is at most w^2, and at most w times the sum of both points'
    distances from either end. The second is linear, and sharp for paths and assignments.
    """
    chart = problem.region.chart
    program, moves = LinearProgram.inside(chart.faces), chart.basis[variables]
    up, down = (np.array([move @ program.best(move) for move in side]) for side in (moves, -moves))
    widths = up + down
    tilt = widths @ moves
    from_below = tilt @ program.best(tilt) + widths @ down
    from_above = -tilt @ program.best(-tilt) + widths @ up
    return math.sqrt(max(min(widths @ widths, 2 * from_below, 2 * from_above), 0))
