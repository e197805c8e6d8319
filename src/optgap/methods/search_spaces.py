"""The values that a benchmark tries for each built-in method's main setting."""

from dataclasses import replace
from typing import Any

from optgap.arguments import Array
from optgap.losses.spo_plus import ridge_unit
from optgap.methods.contender import Contender
from optgap.problems.problem import Problem

RIDGE = {"penalty": "l2", "standardise": True}
LS_PENALTIES, SPO_PENALTIES = (0.0, 0.01, 0.1, 1.0), (1.0, 0.03, 1e-3)
# The default comes first, so that it wins a tie.
OF_LOSSES: dict[str, dict[str, list[Any]]] = {
    "pg": {"step": [0.3, 0.1, 0.03]},
    "fenchel_young": {"noise": [0.5, 0.15, 1.5], "draws": [4]},
    "blackbox": {"step": [1.0, 0.3, 3.0]},
    "ranking": {"temperature": [0.3, 0.1, 1.0]},
    "contrastive": {"solve_share": [0.1, 1.0]},
}


def with_search_space(
    method: Contender, problem: Problem, features: Array, costs: Array
) -> Contender:
    """Penalties are in units of the data. Boosted trees and the blend tune themselves."""
    per_item = features.ndim == 3
    if method.name == "ls":
        unit = problem.n_costs if per_item else 1
        return replace(method, params=RIDGE, tune={"alpha": [unit * p for p in LS_PENALTIES]})
    if method.name == "spo_plus":
        alphas = [ridge_unit(problem, costs, per_item=per_item) * p for p in SPO_PENALTIES]
        return replace(method, params=RIDGE, tune={"alpha": alphas})
    return replace(method, tune=OF_LOSSES.get(method.name, {}))
