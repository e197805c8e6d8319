"""A model that was written elsewhere, and how it becomes the arguments of a `ConvexProgram`."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from optgap.labels import listed
from optgap.problems.program import Program
from optgap.problems.region import check_size


@dataclass(frozen=True)
class ImportedModel:
    """`program` holds the objective as it was written, whatever the sense.

    Its bounds are those of the relaxation, and its `integer` marks what a relaxation loosens.
    `helpers` are variables that the model's writer added, whose costs are never predicted.
    """

    program: Program
    names: list[str]
    maximise: bool
    helpers: Collection[str] = ()

    def arguments(
        self, predicted: Iterable[Any] | None, known_costs: Mapping[Any, float] | None, relax: bool
    ) -> dict[str, Any]:
        program = self.program
        if not self.names:
            raise ValueError("the model has no variables")
        check_size("the model", len(self.names))
        if np.any(program.integer) and not relax:
            discrete = [self.names[j] for j in np.flatnonzero(np.asarray(program.integer))]
            raise ValueError(
                f"the variables {listed(discrete)} are integer or semi-continuous, and the problem "
                "must be convex. Set relax to true to use the continuous relaxation"
            )
        rows, low, high = sparse.csr_array(program.matrix), program.row_lower, program.row_upper
        equal = low == high
        above, below = ~equal & (high < np.inf), ~equal & (low > -np.inf)
        return {
            "A_ub": sparse.vstack([rows[above], -rows[below]]),
            "b_ub": np.concatenate([high[above], -low[below]]),
            "A_eq": rows[equal],
            "b_eq": high[equal],
            "bounds": np.column_stack([program.lower, program.upper]),
            "Q": -program.hessian if self.maximise else program.hessian,
            "sense": "max" if self.maximise else "min",
            "known_costs": self._known(predicted, known_costs or {}),
            "variable_names": self.names,
        }

    def _known(self, predicted: Iterable[Any] | None, given: Mapping[Any, float]) -> dict[str, Any]:
        if not isinstance(given, Mapping):
            raise ValueError("known_costs must be a dictionary of {variable: cost}")
        known = dict(zip(self._named("known_costs", given), given.values(), strict=True))
        if predicted is None:
            unknown = set(self.names) - set(self.helpers)
        else:
            one_name = isinstance(predicted, str)
            unknown = set(self._named("predicted", [predicted] if one_name else predicted))
            if not unknown:
                raise ValueError("predicted must name at least one variable")
            if both := sorted(unknown & set(known)):
                raise ValueError(f"predicted and known_costs both have {listed(both)}")
        written = zip(self.names, self.program.cost, strict=True)
        kept = {name: cost for name, cost in written if name not in unknown and name not in known}
        if unset := [name for name, cost in kept.items() if np.isnan(cost)]:
            raise ValueError(f"the costs of {listed(unset)} are not predicted, and have no value")
        return kept | known

    def _named(self, argument: str, variables: Iterable[Any]) -> list[str]:
        """A variable is given by its name, its index, or as a Pyomo variable."""
        by_key = dict(enumerate(self.names)) | {name: name for name in self.names}
        keys = [variable if isinstance(variable, int) else str(variable) for variable in variables]
        for key in keys:
            if key not in by_key:
                close = difflib.get_close_matches(str(key), self.names, n=1)
                hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(self.names)}"
                raise ValueError(f"{argument} has {key!r}, which the model lacks. {hint}")
        return [by_key[key] for key in keys]


def from_triplets(triplets: list[tuple[int, int, float]], shape: tuple[int, int]) -> Any:
    """A sparse matrix from (row, column, value). Repeated entries add up."""
    rows, columns, values = np.reshape(np.array(triplets, dtype=float), (-1, 3)).T
    return sparse.csr_array((values, (rows.astype(int), columns.astype(int))), shape=shape)
