"""General solvers, as thin back ends over the same arrays."""

import os
from dataclasses import dataclass

import highspy
import numpy as np

from optgap.arguments import Array
from optgap.problems.program import Program


@dataclass(frozen=True)
class Limits:
    seconds: float = np.inf
    nodes: int | None = None


@dataclass(frozen=True)
class Result:
    """`status` is "optimal", "time_limit", "work_limit", or the solver's own words."""

    status: str
    point: Array | None
    multipliers: Array | None = None
    bound: float = -np.inf


def solve(program: Program, solver: str, limits: Limits, start: Array | None = None) -> Result:
    if solver == "highs":
        return _solve_with_highs(program, limits, start)
    from optgap.solvers import pyomo_backend  # Pyomo is slow to import

    return pyomo_backend.solve(program, solver, limits, start)


def threads() -> int:
    """The threads that a scheduler has granted this process, or 0 to let the solver choose."""
    return int(os.environ.get("OMP_NUM_THREADS", "0").partition(",")[0] or 0)


def highs_options(program: Program, limits: Limits) -> dict[str, float | str]:
    options: dict[str, float | str] = {"time_limit": max(limits.seconds, 0.0)}
    if program.integer is None:
        tolerances = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}
        return options | tolerances | {"qp_regularization_value": 1e-11}
    if limits.nodes is not None:
        options["mip_max_nodes"] = limits.nodes
    # With big-Ms, presolve and the default tolerance give wrong decisions and false infeasibility.
    options |= {"presolve": "off", "mip_feasibility_tolerance": 1e-9, "mip_rel_gap": 1e-6}
    return options | {"mip_abs_gap": 1e-9, "threads": threads()}


def _solve_with_highs(program: Program, limits: Limits, start: Array | None) -> Result:
    highs = program.to_highs(**highs_options(program, limits))
    if start is not None:
        highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
    if program.integer is not None:
        highs.resetGlobalScheduler(True)  # or HiGHS refuses a new number of threads
    highs.run()
    status, solution = highs.getModelStatus(), highs.getSolution()
    known = {
        highspy.HighsModelStatus.kOptimal: "optimal",
        highspy.HighsModelStatus.kTimeLimit: "time_limit",
        highspy.HighsModelStatus.kSolutionLimit: "work_limit",
    }
    return Result(
        known.get(status, highs.modelStatusToString(status)),
        np.array(solution.col_value) if solution.value_valid else None,
        np.array(solution.row_dual) if solution.dual_valid else None,
        highs.getInfo().mip_dual_bound,
    )
