"""Losses that compare a pool of known decisions, and so seldom need to solve the problem."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from optgap.arguments import Array, positive
from optgap.losses.loss import spread_of
from optgap.losses.oracle_loss import OracleLoss
from optgap.problems.problem import Problem, rise

POOL_SIZE = 1000
BLOCK = POOL_SIZE // 2  # samples at a time, so that the pool has room for two decisions of each


class Pool:
    """The distinct decisions that were met last. Each is kept as z(x), and then f(x, 0).

    `unit` is what the first decisions lose on the first costs, on average.
    """

    def __init__(self, problem: Problem, costs: Array, rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, rng
        self._rows: dict[bytes, Array] = {}
        costs = costs[-POOL_SIZE:]
        best = problem.best(costs)
        self._size = np.abs(best).max() or 1.0
        self.add(best)
        objectives = self.objectives(costs)
        lost = float((objectives - objectives.min(axis=1, keepdims=True)).mean())
        self.unit = lost or spread_of(costs)

    def add(self, decisions: Array) -> Array:
        """Returns where each is in the pool."""
        problem = self.problem
        known = np.broadcast_to(problem.known, decisions.shape)
        fixed = rise(known, problem.hessian, np.zeros_like(decisions), decisions)
        rows = np.column_stack([problem.cost_slopes(decisions), fixed])
        # Copies of a vertex may differ by a solver's rounding, or by the sign of a zero.
        keys = [row.tobytes() for row in np.round(decisions / self._size, 9) + 0.0]
        for key, row in zip(keys, rows, strict=True):
            self._rows[key] = self._rows.pop(key, row)
        self._rows = dict(list(self._rows.items())[-POOL_SIZE:])
        table = np.array(list(self._rows.values()))
        self.slopes, self._fixed = table[:, :-1], table[:, -1]
        places = {key: place for place, key in enumerate(self._rows)}
        return np.array([places[key] for key in keys])

    def objectives(self, costs: Array) -> Array:
        """f(x, c) for each row of costs and each decision: (n, pool)."""
        return costs @ self.slopes.T + self._fixed


@dataclass(frozen=True)
class PoolLoss(OracleLoss):
    """The pool holds the optima of the true costs, and a random `solve_share` of predictions'."""

    _: KW_ONLY
    solve_share: float = 0.1

    def __post_init__(self) -> None:
        if positive("solve_share", self.solve_share, or_zero=True) > 1:
            raise ValueError(f"solve_share must be at most 1, but is {self.solve_share!r}")

    @abstractmethod
    def compare(
        self, pool: Pool, predicted: Array, costs: Array, best: Array
    ) -> tuple[Array, Array]:
        """The values and gradients. `best` says where in the pool each sample's optimum is."""

    def prepared(self, problem: Problem, costs: Array, rng: np.random.Generator) -> Self:
        return self._holding(Pool(problem, costs, rng))

    def value_and_gradient(
        self, problem: Problem, predicted: Array, costs: Array
    ) -> tuple[Array, Array]:
        pool = self._state_for(problem, costs)
        values, slopes = np.empty(len(costs)), np.empty(costs.shape)
        for start in range(0, len(costs), BLOCK):
            rows = slice(start, start + BLOCK)
            decisions = problem.best(costs[rows])
            n = len(decisions)
            if (solved := pool.rng.random(n) < self.solve_share).any():
                decisions = np.vstack([decisions, problem.decide(predicted[rows][solved])])
            best = pool.add(decisions)[:n]
            values[rows], slopes[rows] = self.compare(pool, predicted[rows], costs[rows], best)
        return values, slopes
