"""A user's regressor, given the data in the shapes that scikit-learn takes."""

from typing import Any, Self

import numpy as np

from optgap.arguments import Array


class OwnEstimator:
    """With features per item, `regressor` gets a row per sample and item.

    That row has the item's features and then one indicator per item. optgap's own predictors take
    features per item as they are.
    """

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, features: Array, costs: Array) -> Self:
        # Other methods get the same arrays, and a regressor may write to them.
        flat = self._by_item(features) or costs.shape[1] == 1
        self.regressor.fit(self._rows(features), costs.flatten() if flat else costs.copy())
        for name in ("certificate_", "coef_", "intercept_"):
            if hasattr(self.regressor, name):
                setattr(self, name, getattr(self.regressor, name))
        return self

    def predict(self, features: Array) -> Array:
        predicted = np.asarray(self.regressor.predict(self._rows(features)))
        return predicted.reshape(features.shape[:2]) if self._by_item(features) else predicted

    def _by_item(self, features: Array) -> bool:
        return features.ndim == 3 and not hasattr(self.regressor, "decide")

    def _rows(self, features: Array) -> Array:
        if not self._by_item(features):
            return features.copy()
        n, m, k = features.shape
        return np.hstack([features.reshape(n * m, k), np.tile(np.eye(m), (n, 1))])
