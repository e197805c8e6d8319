"""Models that turn features into other features."""

from dataclasses import dataclass

import numpy as np

from optgap.arguments import Array
from optgap.predictors.models.model import Model


@dataclass(frozen=True)
class Scaling(Model):
    """(features - centre) / scale."""

    centre: Array
    scale: Array

    def __post_init__(self) -> None:
        if self.centre.shape != self.scale.shape or not self.scale.all():
            raise ValueError("centre and scale must have the same shape, and no scale may be 0")

    def predict(self, features: Array) -> Array:
        return (features - self.centre) / self.scale


@dataclass(frozen=True)
class WithItems(Model):
    """Appends `traits` (m, j), which tell the items apart, to features per item."""

    traits: Array

    def predict(self, features: Array) -> Array:
        traits = np.broadcast_to(self.traits, (len(features), *self.traits.shape))
        return np.concatenate([features, traits], axis=2)


def item_traits(costs: Array, shares: Array | None = None) -> WithItems:
    """Each item's number, which suits slots in time, and its rank by mean cost."""
    means = np.average(costs, axis=0, weights=shares)
    ranks = means.argsort(kind="stable").argsort()
    return WithItems(np.column_stack([np.arange(len(means)), ranks]).astype(float))
