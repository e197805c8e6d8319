"""A decision problem is an oracle: given costs, it returns an optimal decision."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from optgap.arguments import Array
from optgap.errors import SolverError, UnboundedError
from optgap.labels import Names, check_same_rows, column_labels, columns_named
from optgap.problems.cost_map import CostMap
from optgap.problems.optima import Optima
from optgap.problems.region import Region

# A decision may beat an optimal one by this share of their objectives' terms, as rounding.
ROUNDING = 1e-7


class Problem:
    """Minimise f(x) + sign * (Mc)'x over the feasible decisions x, for costs c to be predicted.

    f(x) = known'x + x'(hessian)x/2 is given, and M is the `cost_map`. By default it gives a cost to
    each variable that `known` leaves out. A problem that maximises has sign -1, so that all other
    code may assume a minimum.

    A convex problem passes its `region`, which opens the fastest ways to train, and may override
    `_minimise`. Any other passes None and `n_variables`, and must override it.
    """

    # Looking a row up takes about a microsecond, and a few problems are solved in less.
    remembers_optima: ClassVar[bool] = True

    def __init__(
        self,
        region: Region | None,
        sign: int,
        *,
        n_variables: int = 0,
        hessian: Array | None = None,
        known: dict[int, float] | None = None,
        names: Names | None = None,
        cost_map: CostMap | None = None,
        cost_names: Names | None = None,
    ) -> None:
        size, known = n_variables if region is None else len(region.lower), known or {}
        if cost_map is None:
            predicted = [j for j in range(size) if j not in known]
            cost_map = CostMap.selecting(np.array(predicted, dtype=int), size)
            cost_names = names and tuple(names[j] for j in predicted)
        self._region = region
        self.sign = sign
        self.hessian = hessian
        self.known = np.array([sign * known.get(j, 0.0) for j in range(size)])
        self.cost_map = cost_map
        self.variable_names = names
        self.cost_names = cost_names
        self._optima = Optima(by_row=self.remembers_optima)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {self.n_costs} costs>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_optima": Optima(by_row=self.remembers_optima)}

    def __sklearn_clone__(self) -> Self:
        """A problem never changes, so a search's copies of an estimator share it and its optima."""
        return self

    @property
    def n_costs(self) -> int:
        return self.cost_map.shape[1]

    @property
    def n_variables(self) -> int:
        return self.cost_map.shape[0]

    @property
    def sense(self) -> str:
        return "min" if self.sign > 0 else "max"

    @property
    def predicted(self) -> Array:
        """The variables that a predicted cost multiplies."""
        return np.flatnonzero(np.bincount(self.cost_map.variables))

    @property
    def is_convex(self) -> bool:
        """Whether it has a `region`."""
        return self._region is not None

    @property
    def region(self) -> Region:
        if self._region is None:
            raise ValueError(f"{self!r} is not stated as a convex set, which this needs")
        return self._region

    def decide(self, costs: ArrayLike) -> Array:
        """The optimal decision x*(c) for each row of costs: (n, m) -> (n, variables).

        A row's decision is the same in any batch, ties included. A row with no finite optimum
        raises a `ValueError` that names it.
        """
        linear = self.linear_term(self.cost_matrix("costs", costs))
        try:
            return self._minimise(linear)
        except UnboundedError as error:
            if self.variable_names and isinstance(error.variable, int):
                error.variable = self.variable_names[error.variable]
            raise

    def best(self, costs: Array) -> Array:
        """`decide` for true costs, which recur in every loss and score, and so are solved once."""
        return self._optima.of(self.cost_matrix("costs", costs), self.decide)

    def gap(self, predicted: ArrayLike, actual: ArrayLike) -> Array:
        """What deciding on the predicted costs d loses, when the costs turn out to be c.

        For a minimum that is objective(x*(d), c) - objective(x*(c), c), which is never negative:
        (n, m), (n, m) -> (n,).
        """
        check_same_rows(actual=actual, predicted=predicted)
        names = self.cost_names or column_labels(actual)
        predicted = self.cost_matrix("predicted", predicted, names)
        actual = self.cost_matrix("actual", actual, names)
        if len(predicted) != len(actual):
            raise ValueError(f"predicted has {len(predicted)} rows, but actual has {len(actual)}")
        return self.excess(self.decide(predicted), self.best(actual), actual)

    def excess(self, decisions: Array, best: Array, costs: Array) -> Array:
        """How much worse `decisions` are than the `best` ones for these costs.

        If one is better by more than rounding, `best` was not optimal, and that is an error.
        """
        linear = self.linear_term(costs)
        lost = rise(linear, self.hessian, best, decisions)
        if len(rows := np.flatnonzero(lost < 0)):
            sizes = np.abs(best[rows]) + np.abs(decisions[rows])
            slopes = np.abs(linear[rows])
            if self.hessian is not None:
                slopes += sizes @ np.abs(self.hessian)
            # A variable that should be zero may hold a trace of the others' rounding.
            sizes += 1e-5 * (sizes > 0) * max(sizes.max(), 1)
            if len(wrong := rows[-lost[rows] > ROUNDING * (slopes * sizes).sum(axis=1)]):
                raise SolverError(
                    f"{self!r} gave a decision for row {wrong[0]} that is not optimal: another "
                    f"of its decisions is better by {-lost[wrong[0]]:.6g} for the same costs"
                )
        return np.maximum(lost, 0)

    def objective(self, decisions: Array, costs: Array) -> Array:
        """The objective of each decision, in the problem's own sense: (n,)."""
        decisions = columns_named("decisions", decisions, self.variable_names)
        linear = self.linear_term(self.cost_matrix("costs", costs))
        return self.sign * rise(linear, self.hessian, np.zeros_like(decisions), decisions)

    def extreme_points(self, linear: Array) -> Array:
        """For each row, a decision that minimises linear_i'x alone."""
        if self.hessian is None:
            return self._minimise(linear)
        from optgap.problems.minimise import minimise  # Numba is slow to import

        return minimise(self.region, None, linear)

    def linear_term(self, costs: Array) -> Array:
        """The coefficients of all variables in the objective to minimise."""
        linear = self.sign * self.cost_map.spread(costs)
        return linear + self.known if self.known.any() else linear

    def cost_slopes(self, decisions: Array) -> Array:
        """The gradient in the costs of the objective to minimise: (n, variables) -> (n, m)."""
        return self.sign * self.cost_map.collect(decisions)

    def cost_matrix(self, argument: str, costs: Any, names: Names | None = None) -> Array:
        """Check an argument that holds costs. Its labels match `cost_names`, or else `names`."""
        matrix = columns_named(argument, costs, self.cost_names or names)
        if matrix.shape[1] != self.n_costs:
            raise ValueError(
                f"{argument} has {matrix.shape[1]} columns, "
                f"but the problem has {self.n_costs} costs"
            )
        return matrix

    def _minimise(self, linear: Array) -> Array:
        """For each row, a minimiser of linear_i'x + x'(hessian)x/2."""
        from optgap.problems.minimise import minimise  # Numba is slow to import

        return minimise(self.region, self.hessian, linear)


def check_problem(problem: Any) -> None:
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be one of optgap's problems, not {problem!r}")


def rise(linear: Array, hessian: Array | None, start: Array, end: Array) -> Array:
    """The change in linear_i'x + x'(hessian)x/2 from start_i to end_i, without cancellation."""
    slope = linear if hessian is None else linear + (start + end) @ hessian / 2
    return np.einsum("ij,ij->i", slope, end - start)
