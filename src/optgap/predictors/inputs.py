"""The shape and the labels of a predictor's training data, which later data must match."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from optgap.arguments import count, truth_value
from optgap.labels import Names, column_labels
from optgap.predictors.saving import Document, names_in
from optgap.problems.problem import Problem


@dataclass(frozen=True)
class Inputs:
    """`flat` says that the costs were a vector.

    scikit-learn checks `feature_names`, which it keeps only if they are text. `feature_labels` are
    those of any table, such as the numbers that pandas gives by default.
    """

    n_features: int
    per_item: bool = False
    feature_names: Names | None = None
    feature_labels: Names | None = None
    cost_names: Names | None = None
    flat: bool = False

    @classmethod
    def read(cls, document: Document, problem: Problem) -> Self:
        k, m = count("n_features", document["n_features"]), problem.n_costs
        costs = names_in(document, "cost_names", m, f"costs of {problem!r}")
        if costs and problem.cost_names and costs != problem.cost_names:
            raise ValueError(f"its costs are {costs}, but the problem's are {problem.cost_names}")
        if (flat := truth_value("flat", document["flat"])) and m > 1:
            raise ValueError(f"flat says that there is one cost, but {problem!r} has more")
        names = names_in(document, "feature_names", k, "features")
        labels = names_in(document, "feature_labels", k, "features") or names
        per_item = truth_value("per_item", document["per_item"])
        return cls(k, per_item, names, labels, problem.cost_names or costs, flat)

    def sample_shape(self, problem: Problem) -> tuple[int, ...]:
        return (problem.n_costs, self.n_features) if self.per_item else (self.n_features,)


def all_labels(table: Any) -> Names | None:
    """A table's labels as text, even if they are pandas' default."""
    if labels := column_labels(table):
        return labels
    return tuple(map(str, table.columns)) if hasattr(table, "columns") else None


def feature_names_of(estimator: Any) -> Names | None:
    names = getattr(estimator, "feature_names_in_", None)
    return None if names is None else tuple(np.asarray(names).tolist())
