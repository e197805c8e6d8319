"""Knapsacks whose values follow none of the studies' simulators."""

import numpy as np

from optgap import FractionalKnapsack

TEST_SIZE = 2000
KINDS = (
    *("steps", "waves", "heavy_tails", "rare_spikes", "noise", "both_signs", "many_features"),
    *("item_steps", "drift"),
)


def draw(kind, seed, n=200, m=8, k=4):
    """The problem, its training features and costs, and its test features and costs."""
    rng, size = np.random.default_rng([seed, 5]), n + TEST_SIZE
    weights = rng.uniform(1, 2, m)
    features, slopes = rng.normal(size=(size, k)), rng.normal(size=(k, m))
    linear, noise, bases = features @ slopes, rng.normal(size=(size, m)), rng.uniform(8, 10, m)
    if kind == "steps":
        costs = (
            bases
            + 2 * np.sign(features[:, rng.integers(k, size=m)] - rng.normal(0, 0.5, m)) * slopes[0]
            + noise
        )
    elif kind == "waves":
        costs = bases + 2 * np.sin(linear) + noise / 2
    elif kind == "heavy_tails":
        costs = bases + linear + rng.standard_t(1.5, size=(size, m))
    elif kind == "rare_spikes":  # the mean is far from the median
        chances = 0.2 / (1 + np.exp(-linear))
        costs = bases + noise + 30 * (rng.random((size, m)) < chances)
    elif kind == "noise":
        costs = bases + 2 * noise
    elif kind == "both_signs":
        costs = linear + noise
    elif kind == "many_features":
        features, costs = np.c_[features, rng.normal(size=(size, 60))], bases + linear + noise
    elif kind == "item_steps":
        features = rng.normal(size=(size, m, k))
        costs = bases + 2 * (features[..., 0] > 0) * np.sign(slopes[0]) + features[..., 1] + noise
    elif kind == "drift":  # the level grows fourfold, and a forecast follows it
        level = 4 ** np.minimum(np.arange(size) / (2 * n), 1)[:, None]
        shape = rng.uniform(0.5, 1.5, size=(size, m))
        features = np.stack([level * shape, rng.normal(size=(size, m))], axis=2)
        costs = level * (bases + 6 * (shape > 1.2) + features[..., 1] + noise)
    problem = FractionalKnapsack(weights, weights.sum() / 3)
    return problem, (features[:n], costs[:n]), (features[n:], costs[n:])
