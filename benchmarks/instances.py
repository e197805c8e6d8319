"""The data of the benchmarks. Each function returns a problem's maker, features and costs."""

from functools import partial

import numpy as np

from optgap import ConvexProgram, FractionalKnapsack, Portfolio
from optgap.data import knapsack as simulator
from optgap.data import read_factors, read_prices
from optgap.resources import SNAPSHOT


def knapsack(seed, n):
    """The paper's knapsack with m=10, k=5 and degree 3. A seed is the same knapsack at any n."""
    rng = np.random.default_rng(seed)
    weights, capacity = simulator.draw_items(rng, 10)
    truth = simulator.draw_truth(rng, 10, 5, "positive")
    samples = simulator.draw_samples(rng, truth, n, degree=3, noise=0.1)
    return partial(FractionalKnapsack, weights, capacity), *samples


def portfolio(seed, n):
    """30 random stocks of the snapshot, over a random window."""
    rng = np.random.default_rng(seed)
    returns = 100 * read_prices(SNAPSHOT / "prices.csv.gz").pct_change().to_numpy()[1:]
    factors = read_factors(SNAPSHOT / "factors.csv.gz", units="percent").to_numpy()[1:]
    days = rng.integers(len(returns) - n) + np.arange(n)
    returns = returns[days][:, rng.choice(returns.shape[1], 30, replace=False)]
    return partial(Portfolio, np.cov(returns.T)), factors[days], returns


def shortest_path(seed, n):
    """Elmachtoub and Grigas's 5x5 grid, with degree 4 and noise 0.5."""
    rng = np.random.default_rng(seed)
    nodes, unit = np.arange(25).reshape(5, 5), np.eye(25)
    tails = np.concatenate([nodes[:, :-1].ravel(), nodes[:-1].ravel()])
    heads = np.concatenate([nodes[:, 1:].ravel(), nodes[1:].ravel()])
    grid = partial(ConvexProgram, A_eq=(unit[tails] - unit[heads]).T, b_eq=unit[0] - unit[-1])
    truth, features = rng.integers(0, 2, (40, 5)), rng.standard_normal((n, 5))
    means = (features @ truth.T / np.sqrt(5) + 3) ** 4 + 1
    return grid, features, means * rng.uniform(0.5, 1.5, means.shape)
