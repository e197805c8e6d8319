"""The estimator of the linear methods."""

from dataclasses import fields
from typing import Any, Self

from optgap.arguments import Array
from optgap.methods.method import Task
from optgap.solvers.fit import fit


class Linear:
    """`LinearPredictor` without scikit-learn, which takes longer to import than many fits."""

    def __init__(self, loss_class: Any, task: Task, **params: Any) -> None:
        """Each of `params` is a setting of the loss, or else of `LinearPredictor`."""
        of_loss = {
            key.name: params.pop(key.name) for key in fields(loss_class) if key.name in params
        }
        self.problem = task.problem
        self.settings = {
            "loss": loss_class(**of_loss),
            "solver": task.solver,
            "fit_intercept": task.fit_intercept,
            "random_state": task.seed,
        } | params

    def fit(self, features: Array, costs: Array) -> Self:
        self.fit_ = fit(self.problem, features, costs, **self.settings)
        self.coef_, self.intercept_ = self.fit_.coef, self.fit_.intercept
        self.certificate_ = self.fit_.certificate
        return self

    def predict(self, features: Array) -> Array:
        return self.fit_.predict(features)
