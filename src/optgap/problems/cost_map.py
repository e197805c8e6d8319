"""How the predicted costs enter the objective."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from optgap.arguments import Array


@dataclass(frozen=True, eq=False)
class CostMap:
    """A sparse matrix M of shape (variables, costs): the objective's linear term is M @ costs.

    Its entries are M[variables[e], costs[e]] = factors[e]. Most often each cost is simply that of
    one variable, and then nothing here needs SciPy, which is slow to import.
    """

    shape: tuple[int, int]
    variables: Array
    costs: Array
    factors: Array

    @classmethod
    def selecting(cls, variables: Array, n_variables: int) -> Self:
        """Cost j is the cost of `variables[j]`."""
        m = len(variables)
        return cls((n_variables, m), np.asarray(variables), np.arange(m), np.ones(m))

    @classmethod
    def of(cls, matrix: Any) -> Self:
        from scipy import sparse

        entries = sparse.csc_array(matrix, dtype=float).tocoo()
        entries.eliminate_zeros()
        return cls(entries.shape, entries.row, entries.col, entries.data)

    @cached_property
    def is_selection(self) -> bool:
        one_each = np.array_equal(self.costs, np.arange(self.shape[1]))
        distinct = len(set(self.variables.tolist())) == len(self.variables)
        return one_each and distinct and bool((self.factors == 1).all())

    @cached_property
    def is_identity(self) -> bool:
        return self.is_selection and np.array_equal(self.variables, np.arange(self.shape[0]))

    @cached_property
    def matrix(self) -> Any:
        from scipy import sparse

        return sparse.csr_array((self.factors, (self.variables, self.costs)), shape=self.shape)

    def spread(self, costs: Array) -> Array:
        """M @ c for each row: (n, costs) -> (n, variables)."""
        if self.is_identity:
            return costs
        if not self.is_selection:
            return np.ascontiguousarray((self.matrix @ costs.T).T)
        linear = np.zeros((len(costs), self.shape[0]))
        linear[:, self.variables] = costs
        return linear

    def collect(self, points: Array) -> Array:
        """M'x for each row, or how much of each cost it pays: (n, variables) -> (n, costs)."""
        if self.is_identity:
            return points
        return points[:, self.variables] if self.is_selection else points @ self.matrix
