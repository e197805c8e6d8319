"""Problems as plain data, fit for JSON: a kind, and the arguments of its constructor.

Saved predictors hold these, so a description that was once valid must stay so.
"""

from typing import Any

import numpy as np

from optgap.arguments import Array, one_of
from optgap.problems.convex_program import ConvexProgram
from optgap.problems.imported import from_triplets
from optgap.problems.knapsack import FractionalKnapsack
from optgap.problems.portfolio import Portfolio
from optgap.problems.problem import Problem
from optgap.problems.simplex import Simplex

# The built-in problems keep each argument as an attribute of the same name.
BUILT_IN: dict[str, tuple[Any, list[str]]] = {
    "knapsack": (FractionalKnapsack, ["weights", "capacity"]),
    "portfolio": (Portfolio, ["covariance", "long_only"]),
    "simplex": (Simplex, ["n_classes"]),
}


def describe(problem: Problem) -> dict[str, Any] | None:
    """None for any other class, a subclass too, since it may decide in its own way."""
    if type(problem) is ConvexProgram:
        return {"kind": "convex_program"} | _program_arguments(problem)
    for kind, (built_in, keys) in BUILT_IN.items():
        if type(problem) is built_in:
            return {"kind": kind} | {key: np.array(getattr(problem, key)).tolist() for key in keys}
    return None


def build(description: dict[str, Any]) -> Problem:
    arguments = dict(description)
    kind = one_of("the problem's kind", arguments.pop("kind"), [*BUILT_IN, "convex_program"])
    if kind in BUILT_IN:
        return BUILT_IN[kind][0](**arguments)
    for key in ("A_ub", "A_eq", "Q"):
        if (matrix := arguments[key]) is not None:
            arguments[key] = from_triplets(matrix["entries"], tuple(matrix["shape"]))
    arguments["known_costs"] = dict(arguments["known_costs"])
    return ConvexProgram(**arguments)


def _program_arguments(problem: Problem) -> dict[str, Any]:
    region = problem.region
    equal = region.row_lower == region.row_upper
    bounds = np.column_stack([region.lower, region.upper]).tolist()
    known = np.setdiff1d(np.arange(len(bounds)), problem.predicted).tolist()
    return {
        "sense": "min" if problem.sign > 0 else "max",
        "variable_names": problem.variable_names,
        "A_ub": _entries(region.matrix[~equal]),
        "b_ub": region.row_upper[~equal].tolist(),
        "A_eq": _entries(region.matrix[equal]),
        "b_eq": region.row_upper[equal].tolist(),
        "bounds": [[limit if np.isfinite(limit) else None for limit in pair] for pair in bounds],
        "Q": None if problem.hessian is None else _entries(problem.hessian),
        "known_costs": [[j, float(problem.sign * problem.known[j])] for j in known],
    }


def _entries(matrix: Array) -> dict[str, Any]:
    entries = [[i, j, float(matrix[i, j])] for i, j in np.argwhere(matrix).tolist()]
    return {"shape": matrix.shape, "entries": entries}
