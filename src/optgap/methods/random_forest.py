"""scikit-learn's random forest, trained on the squared error."""

from typing import Any, Self

from optgap.arguments import Array
from optgap.methods.method import Look, Method, Task


class Forest:
    def __init__(self, task: Task, trees: int = 100, **params: Any) -> None:
        from sklearn.ensemble import RandomForestRegressor  # slow to import

        defaults = {"n_estimators": trees, "min_samples_leaf": 5, "random_state": task.seed}
        self.forest = RandomForestRegressor(**defaults | params)

    def fit(self, features: Array, costs: Array) -> Self:
        # The trees round features to single precision, which a large offset would swamp.
        self.centre_ = features.mean(axis=0)
        self.forest.fit(self._centred(features), costs[:, 0] if costs.shape[1] == 1 else costs)
        return self

    def predict(self, features: Array) -> Array:
        return self.forest.predict(self._centred(features))

    def _centred(self, features: Array) -> Array:
        return (features - self.centre_).reshape(len(features), -1)


METHOD = Method(
    Forest, Look("Random forest", "#56B4E9", "P"), phrase="the random forest", complexity=60
)
