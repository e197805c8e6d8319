"""Losses of the residual d - c alone, which know nothing of the problem."""

from dataclasses import dataclass

import numpy as np

from optgap.arguments import Array, positive
from optgap.losses.convex import ConvexLoss, MaxForm
from optgap.problems.problem import Problem
from optgap.problems.region import cube


@dataclass(frozen=True)
class LeastSquares(ConvexLoss):
    """||d - c||^2, not halved: Example 4."""

    separable = True

    def value(self, problem: Problem, predicted: Array, costs: Array) -> Array:
        return np.square(predicted - costs).sum(axis=1)

    def max_form(self, problem: Problem, costs: Array) -> MaxForm:
        return _conjugate(costs, radius=np.inf, curvature=0.5)


@dataclass(frozen=True)
class Absolute(ConvexLoss):
    """||d - c||_1: Example 5."""

    separable = True

    def value(self, problem: Problem, predicted: Array, costs: Array) -> Array:
        return np.abs(predicted - costs).sum(axis=1)

    def max_form(self, problem: Problem, costs: Array) -> MaxForm:
        return _conjugate(costs, radius=1.0, curvature=0.0)


@dataclass(frozen=True)
class Huber(ConvexLoss):
    """The sum over costs of r^2/2 where |r| <= threshold, else threshold (|r| - threshold/2)."""

    threshold: float = 1.0
    separable = True

    def __post_init__(self) -> None:
        positive("threshold", self.threshold)

    def value(self, problem: Problem, predicted: Array, costs: Array) -> Array:
        residual = np.abs(predicted - costs)
        clipped = np.minimum(residual, self.threshold)
        return (clipped * (residual - clipped / 2)).sum(axis=1)

    def max_form(self, problem: Problem, costs: Array) -> MaxForm:
        return _conjugate(costs, radius=float(self.threshold), curvature=1.0)


def _conjugate(costs: Array, radius: float, curvature: float) -> MaxForm:
    """The maximum of x (d - c) - curvature x^2/2 over |x| <= radius."""
    m = costs.shape[1]
    hessian = curvature * np.eye(m) if curvature else None
    return MaxForm(cube(m, radius), hessian, costs, np.zeros_like(costs), np.arange(m), 1.0)
