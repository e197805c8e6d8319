"""The costs of the period before, which uses no features."""

from typing import Self

from optgap.arguments import Array
from optgap.methods.method import Look, Method
from optgap.predictors.models.model import Constant


class Last:
    """Predicts the last costs that it saw. A backtest moves them on after every period."""

    def fit(self, features: Array, costs: Array) -> Self:
        self.model_ = Constant(costs[-1])
        return self

    def predict(self, features: Array) -> Array:
        return self.model_.predict(features)


METHOD = Method(
    lambda task: Last(),
    Look("Period before", "#999999", "8"),
    phrase="the period before",
    complexity=1,
)
