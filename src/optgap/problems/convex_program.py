"""Any bounded polytope, with an optional convex quadratic term."""

import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from optgap.arguments import Array, finite_array, one_of, semidefinite
from optgap.problems.model_file import read_model
from optgap.problems.problem import Problem
from optgap.problems.region import Region, check_size

MAX_MATRIX_ENTRIES = 25_000_000


class ConvexProgram(Problem):
    """Minimise c'x + x'Qx/2, or maximise c'x - x'Qx/2, over a bounded polytope.

    Parameters
    ----------
    A_ub, b_ub, A_eq, b_eq, bounds
        A_ub x <= b_ub, A_eq x = b_eq and the variables' bounds, as in `scipy.optimize.linprog`.
        Redundant rows do no harm.
    Q
        Symmetric and positive semidefinite, over all variables.
    sense
        "min" or "max".
    known_costs
        {variable: cost} for variables, by index or by name, whose cost is fixed. The costs of the
        other m variables are predicted.
    variable_names
        One name per variable. The columns of a DataFrame of costs then match by name.
    """

    def __init__(
        self,
        A_ub: ArrayLike | None = None,
        b_ub: ArrayLike | None = None,
        A_eq: ArrayLike | None = None,
        b_eq: ArrayLike | None = None,
        bounds: Any = (0, None),
        *,
        Q: ArrayLike | None = None,
        sense: str = "min",
        known_costs: Mapping[Any, float] | None = None,
        variable_names: Sequence[str] | None = None,
    ) -> None:
        sign = 1 if one_of("sense", sense, ("min", "max")) == "min" else -1
        names = None if variable_names is None else tuple(map(str, variable_names))
        A_ub, A_eq, Q = _matrix("A_ub", A_ub), _matrix("A_eq", A_eq), _matrix("Q", Q)
        limits = _bounds(bounds)
        size = _number_of_variables(limits, names, A_ub=A_ub, A_eq=A_eq, Q=Q)
        A_ub, b_ub = _rows("ub", A_ub, b_ub, size)
        A_eq, b_eq = _rows("eq", A_eq, b_eq, size)
        region = Region(
            np.vstack([A_ub, A_eq]),
            np.concatenate([np.full(len(b_ub), -np.inf), b_eq]),
            np.concatenate([b_ub, b_eq]),
            *np.broadcast_to(limits, (size, 2)).T.copy(),
        )
        hessian = semidefinite("Q", Q) if Q is not None and Q.any() else None
        known = _known(known_costs or {}, names, size)
        super().__init__(region, sign, hessian=hessian, known=known, names=names)
        region.check_feasible()

    @classmethod
    def from_file(
        cls,
        path: str | Path,
        *,
        predicted: Iterable[str] | None = None,
        known_costs: Mapping[Any, float] | None = None,
        relax: bool = False,
    ) -> Self:
        """Read an LP or MPS file, with its names, sense, ranged rows and quadratic objective.

        The file's linear objective coefficient of a predicted variable is a placeholder, and is
        dropped. So is the objective's constant, which changes no decision and no gap.

        Parameters
        ----------
        predicted
            The variables whose costs are predicted. The others keep the file's coefficients.
            By default, all that are not in `known_costs`. Costs follow the file's order.
        known_costs
            {variable: cost}, in place of the file's coefficients.
        relax
            Take integer and semi-continuous variables as continuous. Otherwise they are refused.
        """
        try:
            return cls(**read_model(Path(path)).arguments(predicted, known_costs, relax))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @classmethod
    def from_pyomo(
        cls,
        model: Any,
        *,
        predicted: Iterable[Any] | None = None,
        known_costs: Mapping[Any, float] | None = None,
        relax: bool = False,
    ) -> Self:
        """Copy a concrete Pyomo model. The arguments are those of `from_file`.

        Variables keep their names, such as "x[1]", and the order of their declaration. A fixed
        variable is a constant, and is left out.
        """
        from optgap.problems.pyomo_model import read_pyomo  # Pyomo is slow to import

        return cls(**read_pyomo(model).arguments(predicted, known_costs, relax))


def _matrix(name: str, values: Any) -> Array | None:
    if values is None:
        return None
    if sparse.issparse(values) or isinstance(values, np.ndarray):
        check_size(name, values.shape[-1] if values.ndim else 0)
        if np.prod(values.shape) > MAX_MATRIX_ENTRIES:
            raise ValueError(
                f"{name} has shape {values.shape}, and the limit is {MAX_MATRIX_ENTRIES:,} entries"
            )
    return finite_array(name, values.toarray() if sparse.issparse(values) else values, 2)


def _bounds(bounds: Any) -> Array:
    """One (lower, upper) row for all variables, or one for each. None is no limit."""
    try:
        limits = np.atleast_2d(np.array((0, None) if bounds is None else bounds, dtype=float))
    except (TypeError, ValueError):
        limits = np.zeros(0)
    if limits.ndim != 2 or limits.shape[1] != 2:
        raise ValueError("bounds must be one (lower, upper) pair, or one pair per variable")
    limits = np.where(np.isnan(limits), [-np.inf, np.inf], limits)
    lower, upper = limits.T
    if (empty := (lower > upper) | (lower == np.inf) | (upper == -np.inf)).any():
        raise ValueError(f"bounds are infeasible: {limits[empty][0].tolist()} holds no number")
    return limits


def _number_of_variables(
    limits: Array, names: tuple[str, ...] | None, **matrices: Array | None
) -> int:
    sizes = {name: matrix.shape[1] for name, matrix in matrices.items() if matrix is not None}
    if names is not None:
        sizes["variable_names"] = len(names)
        if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
            raise ValueError(f"variable_names has {repeated[0]!r} more than once")
    if len(limits) > 1 or not sizes:
        sizes["bounds"] = len(limits)
    if len(set(sizes.values())) > 1 or 0 in sizes.values():
        raise ValueError(f"the arguments must agree on a number of variables, but give {sizes}")
    name, size = sizes.popitem()
    check_size(name, size)
    return size


def _rows(kind: str, matrix: Array | None, levels: Any, size: int) -> tuple[Array, Array]:
    if (matrix is None) != (levels is None):
        raise ValueError(f"A_{kind} and b_{kind} must be given together")
    if matrix is None:
        return np.zeros((0, size)), np.zeros(0)
    levels = finite_array(f"b_{kind}", np.ravel(levels), 1)
    if len(levels) != len(matrix):
        raise ValueError(f"A_{kind} has {len(matrix)} rows, but b_{kind} has {len(levels)} entries")
    return matrix, levels


def _known(
    costs: Mapping[Any, float], names: tuple[str, ...] | None, size: int
) -> dict[int, float]:
    if not isinstance(costs, Mapping):
        raise ValueError("known_costs must be a dictionary of {variable: cost}")
    index_of = {name: j for j, name in enumerate(names or ())}
    known: dict[int, float] = {}
    for variable, cost in costs.items():
        index = index_of.get(variable, variable)
        if not isinstance(index, numbers.Integral) or not 0 <= int(index) < size:
            raise ValueError(f"known_costs has {variable!r}, which is not a variable")
        known[int(index)] = float(finite_array(f"known_costs[{variable!r}]", cost, 0))
    if len(known) == size:
        raise ValueError("known_costs covers every variable, which leaves no cost to predict")
    return known
