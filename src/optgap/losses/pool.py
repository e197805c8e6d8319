"""Losses that compare a pool of known decisions, and so seldom need to solve the problem."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from optgap.arguments import Array, positive
from optgap.losses.decisions import DecisionPool
from optgap.losses.loss import spread_of
from optgap.losses.oracle_loss import OracleLoss
from optgap.problems.problem import Problem

POOL_SIZE = 1000
BLOCK = POOL_SIZE // 2  # samples at a time, so that the pool has room for two decisions of each


class Pool(DecisionPool):
    """It starts with the optima of these costs. `unit` is what they lose on them, on average."""

    def __init__(self, problem: Problem, costs: Array, rng: np.random.Generator) -> None:
        costs, self.rng = costs[-POOL_SIZE:], rng
        super().__init__(problem, problem.best(costs), POOL_SIZE)
        objectives = self.objectives(costs)
        lost = float((objectives - objectives.min(axis=1, keepdims=True)).mean())
        self.unit = lost or spread_of(costs)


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
