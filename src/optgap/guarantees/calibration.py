"""Proposition 1: distributions on which SPO+ is consistent, but ever more weakly calibrated."""

import math
from itertools import pairwise

import numpy as np
from scipy import special

from optgap.arguments import Array
from optgap.losses.spo_plus import SpoPlus
from optgap.problems.convex_program import ConvexProgram

MEAN = 1.0
TAILS = 2 * special.ndtr(-MEAN)


def density(k: int, costs: Array) -> Array:
    """psi^(k): a normal density, with all but 1/k of its mass on (0, 2 MEAN) moved to the tails."""
    boost, area, flat_to = _shape(k)
    distance = np.abs(costs - MEAN)
    hollow = np.interp(distance / MEAN, [flat_to, 1], [area / 2, 1])
    return boost * _normal(np.maximum(distance, MEAN)) * hollow


def quadrature(k: int) -> tuple[Array, Array]:
    """Costs and their weights, by Gauss's rule on each piece where psi^(k) and SPO+ are smooth."""
    distances = np.array([0, _shape(k)[2] * MEAN, MEAN, MEAN + 12])
    nodes, weights = np.polynomial.legendre.leggauss(40)
    pieces = list(pairwise(np.unique(MEAN + np.r_[-distances, distances])))
    costs = np.concatenate([(a + b + (b - a) * nodes) / 2 for a, b in pieces])
    return costs, np.concatenate([(b - a) / 2 * weights for a, b in pieces]) * density(k, costs)


def excess_risks(k: int) -> tuple[float, float]:
    """The excess SPO+ risk and the excess true risk of a prediction just below 0, in Example 8."""
    problem = ConvexProgram(bounds=[(-0.5, 0.5)])
    costs, weights = quadrature(k)
    column = costs[:, None]
    wrong, right = np.full_like(column, -1e-12), np.full_like(column, MEAN)
    surrogate = SpoPlus().value(problem, wrong, column) - SpoPlus().value(problem, right, column)
    true = problem.gap(wrong, column) - problem.gap(right, column)
    return float(weights @ surrogate), float(weights @ true)


def _shape(k: int) -> tuple[float, float, float]:
    """The factor on the tails, and the area under the paper's h and the end of its flat part."""
    if k < 2:
        raise ValueError(f"k must be 2 or more, or the formula gives no density, but is {k}")
    boost = 1 + (1 - 1 / k) * (1 - TAILS) / TAILS
    area = (1 - TAILS) / (2 * k * MEAN * boost * float(_normal(np.array(MEAN))))
    return boost, area, (2 - 3 * area) / (2 - area)


def _normal(points: Array) -> Array:
    return np.exp(-(points**2) / 2) / math.sqrt(2 * math.pi)
