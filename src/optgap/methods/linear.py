"""The estimator of the linear methods."""

from dataclasses import fields, replace
from typing import Any, Self

import numpy as np

from optgap.arguments import Array
from optgap.methods.method import Task
from optgap.solvers.fit import fit


class Linear:
    """`LinearPredictor` without scikit-learn, which takes longer to import than many fits."""

    def __init__(
        self, loss_class: Any, task: Task, standardise: bool = False, **params: Any
    ) -> None:
        """Each of `params` is a setting of the loss, or else of `LinearPredictor`.

        With `standardise`, a penalty applies as if each feature had a standard deviation of 1.
        """
        of_loss = {
            key.name: params.pop(key.name) for key in fields(loss_class) if key.name in params
        }
        self.problem, self.standardise = task.problem, standardise
        self.settings = {
            "loss": loss_class(**of_loss),
            "solver": task.solver,
            "fit_intercept": task.fit_intercept,
            "random_state": task.seed,
        } | params

    def fit(self, features: Array, costs: Array) -> Self:
        scale = np.ones(features.shape[-1])
        if self.standardise:
            samples = features.reshape(-1, len(scale))
            scale = np.where(np.ptp(samples, axis=0) > 0, samples.std(axis=0), 1)
        fitted = fit(self.problem, features / scale, costs, **self.settings)
        self.fit_ = replace(fitted, coef=fitted.coef / scale)
        self.coef_, self.intercept_ = self.fit_.coef, self.fit_.intercept
        self.certificate_ = self.fit_.certificate
        return self

    def predict(self, features: Array) -> Array:
        return self.fit_.predict(features)
