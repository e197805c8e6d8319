"""Elmachtoub and Grigas's shortest paths on a grid, from "Smart 'Predict, then Optimize'"."""

import numpy as np
from numpy.random import Generator

from optgap.arguments import Array


def count_edges(side: int) -> int:
    return 2 * side * (side - 1)


def flow_balance(side: int) -> tuple[Array, Array]:
    """(A, b) such that Ax = b sends one unit east and north, from corner to corner."""
    nodes = np.arange(side * side).reshape(side, side)
    tails = np.concatenate([nodes[:, :-1].ravel(), nodes[:-1].ravel()])
    heads = np.concatenate([nodes[:, 1:].ravel(), nodes[1:].ravel()])
    at = np.eye(nodes.size)
    return at[:, tails] - at[:, heads], at[0] - at[-1]


def draw_samples(
    rng: Generator, truth: Array, n: int, degree: int, noise: float
) -> tuple[Array, Array]:
    """Features (n, k) and costs (n, edges). A smaller n gives the first rows of a larger one."""
    (m, k), (for_features, for_factors) = truth.shape, rng.spawn(2)
    features = for_features.standard_normal((n, k))
    factors = for_factors.uniform(1 - noise, 1 + noise, size=(n, m))
    return features, factors * ((features @ truth.T / np.sqrt(k) + 3) ** degree + 1)
