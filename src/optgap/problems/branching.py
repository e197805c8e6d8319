"""Solve one mixed-integer program for row after row of costs, with HiGHS or Gurobi."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import highspy
import numpy as np
from scipy import sparse

from optgap.arguments import Array
from optgap.errors import SolverError
from optgap.problems.program import Program
from optgap.problems.region import Region

# The codes of scipy.optimize.milp and HiGHS. A semi- variable is zero, or within its bounds.
CONTINUOUS, INTEGER, SEMI_CONTINUOUS, SEMI_INTEGER = range(4)
TOLERANCE = 1e-9
INFEASIBLE = "the problem is infeasible: no point with integer values meets all constraints"
HIGHS_OPTIONS = {
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.0,
    "mip_feasibility_tolerance": TOLERANCE,
    "mip_heuristic_run_feasibility_jump": False,  # it takes most of the time on small models
}

Solve = Callable[[Array], Array]


def branch(
    region: Region, kinds: Array, linear: Array, solver: str, time_limit: float | None
) -> Array:
    """For each row, a proved minimiser of linear_i'x. Each starts cold, so that ties are stable."""
    points = np.empty_like(linear)
    load = _gurobi if solver == "gurobi" else _highs
    with load(_program(region, kinds), time_limit or np.inf) as solve:
        for row, cost in enumerate(linear):
            points[row] = solve(_scaled(cost))
    points = rounded(points, kinds)
    if not meets_rows(region, points).all():
        raise SolverError(
            f"a decision from {solver} breaks a constraint once its integers are rounded. "
            "Make the largest coefficients smaller, such as a big M"
        )
    return points


def check_integer_feasible(region: Region, kinds: Array) -> None:
    """A short search. If it settles nothing, the first decision will."""
    highs = _program(region, kinds).to_highs(**HIGHS_OPTIONS, mip_max_nodes=100, time_limit=2.0)
    highs.run()
    if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        raise ValueError(INFEASIBLE)


def rounded(points: Array, kinds: Array) -> Array:
    whole = (kinds == INTEGER) | (kinds == SEMI_INTEGER)
    return np.where(whole, points.round(), points) + 0.0  # no negative zeros


def meets_rows(region: Region, points: Array) -> Array:
    """Whether each point meets every row, but for rounding in that row's own terms."""
    matrix, magnitudes = region.sparse, abs(region.sparse)
    values, terms = (matrix @ points.T).T, (magnitudes @ np.abs(points).T).T
    slack = 10 * TOLERANCE * (terms + _row_units(matrix))
    return ((values >= region.row_lower - slack) & (values <= region.row_upper + slack)).all(axis=1)


def _row_units(matrix: sparse.csr_array) -> Array:
    """A power of two near each row's largest entry, if that is below 1."""
    largest = abs(matrix).max(axis=1).toarray().ravel() if matrix.shape[0] else np.zeros(0)
    return np.ldexp(1.0, np.minimum(np.frexp(largest)[1], 0))


def _program(region: Region, kinds: Array) -> Program:
    """Solvers' tolerances are absolute, so rows of tiny entries are scaled up."""
    units = _row_units(region.sparse)
    matrix = region.sparse.multiply(1 / units[:, None])
    rows = matrix, region.row_lower / units, region.row_upper / units
    return Program(np.zeros(len(kinds)), *rows, region.lower, region.upper, integer=kinds)


def _scaled(cost: Array) -> Array:
    """Bring the typical cost to about 100, whatever the units, and however large a penalty is."""
    sizes = np.abs(cost[cost != 0])
    if not len(sizes):
        return cost
    typical = max(np.quantile(sizes, 0.25), 1e-12 * sizes.max())
    return np.ldexp(cost, 7 - np.frexp(typical)[1])


def _stopped(solver: str, status: str) -> SolverError:
    return SolverError(f"{solver} stopped before it had proved a decision optimal: {status}")


@contextmanager
def _highs(program: Program, time_limit: float) -> Iterator[Solve]:
    highs = program.to_highs(**HIGHS_OPTIONS, time_limit=float(time_limit))
    columns = np.arange(len(program.cost), dtype=np.int32)

    def solve(cost: Array) -> Array:
        highs.clearSolver()
        highs.changeColsCost(len(columns), columns, cost)
        highs.run()
        status = highs.getModelStatus()
        if status == highspy.HighsModelStatus.kInfeasible:
            raise ValueError(INFEASIBLE)
        if status != highspy.HighsModelStatus.kOptimal:
            raise _stopped("HiGHS", highs.modelStatusToString(status).lower())
        return np.array(highs.getSolution().col_value)

    yield solve


@contextmanager
def _gurobi(program: Program, time_limit: float) -> Iterator[Solve]:
    try:
        import gurobipy
    except ImportError:
        raise SolverError("solver='gurobi' needs gurobipy. Run `pip install gurobipy`") from None
    settings = {"OutputFlag": 0, "MIPGap": 0, "MIPGapAbs": 0, "TimeLimit": min(time_limit, 1e100)}
    settings |= {"IntFeasTol": TOLERANCE, "FeasibilityTol": TOLERANCE}
    codes = gurobipy.GRB.Status
    statuses = {getattr(codes, name): name for name in dir(codes) if name.isupper()}

    def solve(cost: Array) -> Array:
        model.reset()
        x.setAttr("Obj", cost)
        model.optimize()
        if model.Status == codes.INFEASIBLE:
            raise ValueError(INFEASIBLE)
        if model.Status != codes.OPTIMAL:
            raise _stopped("Gurobi", statuses[model.Status].lower().replace("_", " "))
        return np.asarray(x.getAttr("X"))

    try:
        with gurobipy.Env(params=settings) as env, gurobipy.Model(env=env) as model:
            types = np.array(list("CISN"))[program.integer]
            x = model.addMVar(len(types), lb=program.lower, ub=program.upper, vtype=types)
            senses = np.where(program.row_lower == program.row_upper, "=", "<")
            model.addMConstr(sparse.csr_array(program.matrix), x, senses, program.row_upper)
            yield solve
    except gurobipy.GurobiError as error:
        raise SolverError(
            f"Gurobi failed: {error}. The default solver, 'highs', needs no licence"
        ) from None
