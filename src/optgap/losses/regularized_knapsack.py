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


@jit()
def value_slopes(decisions: Array, prices: Array, weights: Array, costs: Array) -> Array:
    """The gradient of c'x in the scores: only items that are packed in part respond.

    In a full knapsack they also have to keep its load, which takes out their share along p.
    """
    slopes = np.zeros(decisions.shape)
    for i in range(len(decisions)):
        along = length = 0.0
        for j in range(len(weights)):
            if prices[i] > 0 and 0 < decisions[i, j] < 1:
                along += costs[i, j] * weights[j]
                length += weights[j] ** 2
        for j in range(len(weights)):
            if 0 < decisions[i, j] < 1:
                slopes[i, j] = costs[i, j] - (along / length * weights[j] if length else 0.0)
    return slopes
