"""General solvers, as thin back ends over the same arrays."""

import threading
from contextvars import copy_context
from typing import Any

import highspy
import numpy as np

from optgap import progress
from optgap.arguments import Array
from optgap.problems.program import Program
from optgap.solvers.options import Limits, Result, highs_options


def solve(program: Program, solver: str, limits: Limits, start: Array | None = None) -> Result:
    if solver == "highs":
        return _solve_with_highs(program, limits, start)
    from optgap.solvers import pyomo_backend  # Pyomo is slow to import

    return pyomo_backend.solve(program, solver, limits, start)


def _solve_with_highs(program: Program, limits: Limits, start: Array | None) -> Result:
    highs = program.to_highs(**highs_options(program, limits))
    if start is not None:
        highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
    _run(highs)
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


def _run(highs: highspy.Highs) -> None:
    """In a thread, since Python heeds Ctrl-C only while its main thread is free."""
    cancelled = threading.Event()

    def report(event: Any) -> None:
        progress.step()
        event.interrupt(cancelled.is_set())

    def run() -> None:
        highs.run()
        highs.resetGlobalScheduler(False)  # ends the workers, which belong to this thread

    for callbacks in (highs.cbSimplexInterrupt, highs.cbIpmInterrupt, highs.cbMipInterrupt):
        callbacks.subscribe(report)
    thread = threading.Thread(target=copy_context().run, args=(run,), name="HiGHS", daemon=True)
    try:
        thread.start()
        while thread.is_alive():
            thread.join(0.1)
    finally:
        cancelled.set()
        thread.join(2)  # its QP solver never calls back, and is left to end by itself
