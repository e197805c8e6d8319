"""The mean of each cost, which uses no features."""

from typing import Self

from optgap.arguments import Array
from optgap.methods.method import Look, Method
from optgap.predictors.models.model import Constant


class Mean:
    def fit(self, features: Array, costs: Array) -> Self:
        self.model_ = Constant(costs.mean(axis=0))
        return self

    def predict(self, features: Array) -> Array:
        return self.model_.predict(features)


METHOD = Method(
    lambda task: Mean(), Look("Mean cost", "#555555", "X"), phrase="the mean cost", complexity=0
)
