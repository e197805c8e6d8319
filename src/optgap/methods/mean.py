"""The mean of each cost, which uses no features."""

from typing import Self

import numpy as np

from optgap.arguments import Array
from optgap.methods.method import Look, Method


class Mean:
    def fit(self, features: Array, costs: Array) -> Self:
        self.mean_ = costs.mean(axis=0)
        return self

    def predict(self, features: Array) -> Array:
        return np.tile(self.mean_, (len(features), 1))


METHOD = Method(
    lambda task: Mean(), Look("Mean cost", "#555555", "X"), phrase="the mean cost", complexity=0
)
