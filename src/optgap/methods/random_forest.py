"""scikit-learn's random forest, trained on the squared error."""

from typing import Any, Self

import numpy as np

from optgap.arguments import Array
from optgap.methods.method import Look, Method, Task
from optgap.predictors.models.features import Scaling, item_traits
from optgap.predictors.models.model import Chain, Model
from optgap.predictors.models.trees import Trees


class Forest:
    def __init__(self, task: Task, trees: int = 100, **params: Any) -> None:
        from sklearn.ensemble import RandomForestRegressor  # slow to import

        defaults = {"n_estimators": trees, "min_samples_leaf": 5, "random_state": task.seed}
        self.forest = RandomForestRegressor(**defaults | params)

    def fit(self, features: Array, costs: Array) -> Self:
        """With features per item, one forest serves all items, and sees which item it is."""
        # The trees round features to single precision, which a large offset would swamp.
        centre = features.reshape(-1, features.shape[-1]).mean(axis=0)
        steps: tuple[Model, ...] = (Scaling(centre, np.ones_like(centre)),)
        if features.ndim == 3:
            steps += (item_traits(costs),)
        rows = Chain(steps).predict(features)
        rows = rows.reshape(-1, rows.shape[-1])
        self.forest.fit(rows, costs.ravel() if costs.size == len(rows) else costs)
        self.model_ = Chain((*steps, Trees.of_forest(self.forest)))
        return self

    def predict(self, features: Array) -> Array:
        return self.model_.predict(features)


METHOD = Method(
    Forest, Look("Random forest", "#56B4E9", "P"), phrase="the random forest", complexity=60
)
