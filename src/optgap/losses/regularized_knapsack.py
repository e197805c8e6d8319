"""The regularized knapsack, compiled. Scores are predictions in units of lam."""

import numpy as np

from optgap.arguments import Array
from optgap.compiling import jit


@jit()
def pack(scores: Array, weights: Array, capacity: float) -> tuple[Array, Array]:
    """Maximise s'x - ||x||^2/2 for each row s. Return x = clip(s - tau p, 0, 1) and the least tau.

    The load falls piecewise linearly in tau, so narrow down to one piece and interpolate.
    """
    decisions, prices = np.empty(scores.shape), np.zeros(len(scores))
    for i in range(len(scores)):
        low, high = 0.0, np.inf
        at_low, at_high = _load(scores[i], weights, 0.0), 0.0
        if at_low > capacity:
            for kink in range(2 * len(weights)):
                price = (scores[i, kink // 2] - kink % 2) / weights[kink // 2]
                if low < price < high:
                    load = _load(scores[i], weights, price)
                    if load > capacity:
                        low, at_low = price, load
                    else:
                        high, at_high = price, load
            prices[i] = low + (high - low) * (at_low - capacity) / (at_low - at_high)
        for j in range(len(weights)):
            decisions[i, j] = min(max(scores[i, j] - prices[i] * weights[j], 0.0), 1.0)
    return decisions, prices


@jit()
def _load(scores: Array, weights: Array, price: float) -> float:
    load = 0.0
    for j in range(len(weights)):
        load += weights[j] * min(max(scores[j] - price * weights[j], 0.0), 1.0)
    return load


def value_slopes(decisions: Array, prices: Array, weights: Array, costs: Array) -> Array:
    """The gradient of c'x in the scores: only items that are packed in part respond."""
    partial = (decisions > 0) & (decisions < 1)
    shared = (partial * costs) @ weights / np.maximum(partial @ weights**2, np.finfo(float).tiny)
    return partial * (costs - np.outer(shared * (prices > 0), weights))
