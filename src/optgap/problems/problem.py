"""What all decision problems share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optgap.arguments import Array, finite_array
from optgap.problems.region import Region


class Problem:
    """Minimise f(x) + sign * c'x over a region X: equation (1) of the paper.

    f(x) = known'x + x'(hessian)x/2 is given, and the costs c of the variables in `predicted` are
    to be predicted. A problem that maximises has sign -1, so all else may assume a minimum.
    A subclass passes its data here, and overrides `_minimise` if it knows a shorter way.
    """

    def __init__(
        self,
        region: Region,
        sign: int,
        *,
        hessian: Array | None = None,
        known: dict[int, float] | None = None,
        names: tuple[str, ...] | None = None,
    ) -> None:
        size, known = len(region.lower), known or {}
        self.region = region
        self.sign = sign
        self.hessian = hessian
        self.known = np.array([sign * known.get(j, 0.0) for j in range(size)])
        self.predicted = np.array([j for j in range(size) if j not in known], dtype=int)
        self.variable_names = names

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {self.n_costs} costs>"

    @property
    def n_costs(self) -> int:
        return len(self.predicted)

    @property
    def cost_names(self) -> tuple[str, ...] | None:
        """The names of the variables whose costs are predicted, if the variables have names."""
        names = self.variable_names
        return None if names is None else tuple(names[j] for j in self.predicted)

    def decide(self, costs: ArrayLike) -> Array:
        """The optimal decision x*(c) for each row of costs: (n, m) -> (n, variables).

        A row's decision is the same in any batch, ties included.
        """
        return self._minimise(self.linear_term(self.cost_matrix("costs", costs)))

    def gap(self, predicted: ArrayLike, actual: ArrayLike) -> Array:
        """The true loss L(d, c) of equation (2), never negative: (n, m), (n, m) -> (n,).

        It is what deciding on the predicted costs d loses, when the costs turn out to be c.
        """
        predicted = self.cost_matrix("predicted", predicted)
        actual = self.cost_matrix("actual", actual)
        if len(predicted) != len(actual):
            raise ValueError(f"predicted has {len(predicted)} rows, but actual has {len(actual)}")
        return self.excess(self.decide(predicted), self.decide(actual), actual)

    def excess(self, decisions: Array, best: Array, costs: Array) -> Array:
        """How much worse `decisions` are than the `best` ones for these costs."""
        return np.maximum(rise(self.linear_term(costs), self.hessian, best, decisions), 0)

    def objective(self, decisions: Array, costs: Array) -> Array:
        """The objective of each decision, in the problem's own sense."""
        origin = np.zeros_like(decisions)
        return self.sign * rise(self.linear_term(costs), self.hessian, origin, decisions)

    def linear_term(self, costs: Array) -> Array:
        """The coefficients of all variables in the objective to minimise."""
        if self.n_costs == len(self.known):
            return self.sign * costs
        linear = np.tile(self.known, (len(costs), 1))
        linear[:, self.predicted] = self.sign * costs
        return linear

    def cost_matrix(self, name: str, costs: Any) -> Array:
        """Check an argument that holds costs. A DataFrame's columns match variables by name."""
        names = self.cost_names
        labels = list(getattr(costs, "columns", []))
        if names and any(isinstance(label, str) for label in labels):
            if missing := [variable for variable in names if variable not in labels]:
                raise ValueError(f"{name} has no column for the variables {missing}")
            if len(labels) > len(names):
                raise ValueError(f"{name} has the columns {labels}, but the costs are of {names}")
            costs = costs[list(names)]
        matrix = finite_array(name, costs, 2)
        if matrix.shape[1] != self.n_costs:
            raise ValueError(
                f"{name} has {matrix.shape[1]} columns, but the problem has {self.n_costs} costs"
            )
        return matrix

    def _minimise(self, linear: Array) -> Array:
        from optgap.problems.minimise import minimise  # Numba is slow to import

        return minimise(self.region, self.hessian, linear)


def check_problem(problem: Any) -> None:
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be one of optgap's problems, not {problem!r}")


def rise(linear: Array, hessian: Array | None, start: Array, end: Array) -> Array:
    """The change in linear_i'x + x'(hessian)x/2 from start_i to end_i, without cancellation."""
    slope = linear if hessian is None else linear + (start + end) @ hessian / 2
    return np.einsum("ij,ij->i", slope, end - start)
