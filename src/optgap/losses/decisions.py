"""A pool of known decisions. Each is feasible for every sample, whatever its costs."""

import numpy as np

from optgap.arguments import Array
from optgap.problems.problem import Problem, rise


class DecisionPool:
    """The distinct decisions that were met last, up to `capacity` of them.

    `slopes` are their objectives' gradients in the costs.
    """

    def __init__(self, problem: Problem, first: Array, capacity: int) -> None:
        self.problem, self.capacity, self._size = problem, capacity, np.abs(first).max() or 1.0
        self._held: dict[bytes, Array] = {}
        self.add(first)

    def add(self, decisions: Array) -> Array:
        """Take these, or the last `capacity` of them. Returns where each is in the pool."""
        decisions = decisions[-self.capacity :].copy()
        # Copies of a vertex may differ by a solver's rounding, or by the sign of a zero.
        keys = [row.tobytes() for row in np.round(decisions / self._size, 9) + 0.0]
        for key, decision in zip(keys, decisions, strict=True):
            self._held[key] = self._held.pop(key, decision)
        self._held = dict(list(self._held.items())[-self.capacity :])
        self.decisions = np.array(list(self._held.values()))
        problem, origin = self.problem, np.zeros_like(self.decisions)
        self.slopes = problem.cost_slopes(self.decisions)
        self._fixed = rise(origin + problem.known, problem.hessian, origin, self.decisions)
        places = {key: place for place, key in enumerate(self._held)}
        return np.array([places[key] for key in keys])

    def objectives(self, costs: Array) -> Array:
        """The objective to minimise, for each row of costs and each decision: (n, pool)."""
        return costs @ self.slopes.T + self._fixed

    def best_for(self, costs: Array) -> Array:
        return self.decisions[self.objectives(costs).argmin(axis=1)]
