"""What a fitted model is, and the ways to join several."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from optgap.arguments import Array


class Model(ABC):
    """A function of features (n, k) or (n, m, k), which gives costs or other features.

    A subclass is a dataclass of arrays, numbers and tuples of models. Saved files hold its class's
    name and its fields, so neither may change.
    """

    @abstractmethod
    def predict(self, features: Array) -> Array:
        """A row for each sample."""


@dataclass(frozen=True)
class Chain(Model):
    """Each step takes what the one before it gives."""

    steps: tuple[Model, ...]

    def predict(self, features: Array) -> Array:
        for step in self.steps:
            features = step.predict(features)
        return features


@dataclass(frozen=True)
class Blend(Model):
    """A weighted sum."""

    members: tuple[Model, ...]
    weights: Array

    def predict(self, features: Array) -> Array:
        pairs = zip(self.weights, self.members, strict=True)
        return np.asarray(sum(weight * member.predict(features) for weight, member in pairs))


@dataclass(frozen=True)
class Constant(Model):
    costs: Array

    def predict(self, features: Array) -> Array:
        return np.tile(self.costs, (len(features), 1))


@dataclass(frozen=True)
class Affine(Model):
    """`coef` is (m, k) for features per sample, and (k,) for those per item."""

    coef: Array
    intercept: Array

    def __post_init__(self) -> None:
        if self.coef.ndim == 2 and self.intercept.shape != self.coef.shape[:1]:
            raise ValueError("coef and intercept must have a row for each cost")

    def predict(self, features: Array) -> Array:
        return features @ self.coef.T + self.intercept
