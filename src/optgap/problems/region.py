"""The feasible set X of a problem."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from optgap.arguments import Array

if TYPE_CHECKING:
    from optgap.problems.chart import Chart

MAX_VARIABLES = 5_000


def check_size(name: str, n_variables: int) -> None:
    if n_variables > MAX_VARIABLES:
        raise ValueError(
            f"{name} gives {n_variables:,} variables, and the limit is {MAX_VARIABLES:,}"
        )


@dataclass(frozen=True, eq=False)
class Region:
    """The points with lower <= x <= upper and row_lower <= (matrix)x <= row_upper.

    The matrix is a NumPy or a SciPy array. `dense` and `sparse` give it in either form.
    """

    matrix: Any
    row_lower: Array
    row_upper: Array
    lower: Array
    upper: Array
    inner: Array | None = None  # a point that meets every inequality strictly, if one is known

    @cached_property
    def dense(self) -> Array:
        return self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.toarray()

    @cached_property
    def sparse(self) -> Any:
        from scipy import sparse  # slow to import

        return sparse.csr_array(self.matrix)

    @property
    def has_chart(self) -> bool:
        """Whether it is bounded or affine, and small and well scaled enough for a `chart`."""
        return True

    @cached_property
    def chart(self) -> "Chart":
        """The same set in as few coordinates as it has dimensions."""
        from optgap.problems.chart import chart_of  # SciPy and HiGHS are slow to import

        return chart_of(*self.limits(), self.inner)

    @property
    def is_affine(self) -> bool:
        """Whether equations are all that it has."""
        free = np.isinf(self.lower).all() and np.isinf(self.upper).all()
        return bool(free and (self.row_lower == self.row_upper).all())

    def limits(self) -> tuple[Array, Array, Array]:
        """Bounds and rows in one system: (rows, low, high) with low <= (rows)x <= high."""
        return (
            np.vstack([np.eye(len(self.lower)), self.dense]),
            np.concatenate([self.lower, self.row_lower]),
            np.concatenate([self.upper, self.row_upper]),
        )

    def snapped(self, points: Array) -> Array:
        """Take off the rounding that the chart leaves on a variable at its bound."""
        rounding = 1e-12 * np.abs(self.chart.basis).sum(axis=1)
        for bound in (self.lower, self.upper):
            points = np.where(np.abs(points - bound) <= rounding, bound, points)
        return points

    def violation(self, points: Array) -> Array:
        """How far each point lies outside, relative to its own size: (n, variables) -> (n,)."""
        lengths = np.abs(self.matrix).sum(axis=1)
        rows = points @ self.matrix.T
        excess = np.maximum(self.row_lower - rows, rows - self.row_upper)
        off_rows = (excess / np.where(lengths > 0, lengths, 1)).max(axis=1, initial=0)
        off_bounds = np.maximum(self.lower - points, points - self.upper).max(axis=1)
        size = np.maximum(np.abs(points).max(axis=1), self._typical_size)
        return np.maximum(off_rows, off_bounds) / np.where(size > 0, size, 1)

    @property
    def _typical_size(self) -> float:
        return 0.0 if self.is_affine else float(np.abs(self.chart.centre).max())


@cache
def cube(size: int, radius: float) -> Region:
    """The points with no entry beyond `radius`."""
    none, upper = np.zeros(0), np.full(size, radius)
    return Region(np.zeros((0, size)), none, none, -upper, upper)


@cache
def unit_sum(size: int, lower: float) -> Region:
    """The points that sum to 1, with no entry below `lower`."""
    one = np.ones(1)
    bounds = np.full(size, lower), np.full(size, np.inf)
    return Region(np.ones((1, size)), one, one, *bounds, inner=np.full(size, 1 / size))
