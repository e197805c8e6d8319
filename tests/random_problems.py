"""Seeded problems and awkward data for property tests."""

import numpy as np

from optgap import ConvexProgram, FractionalKnapsack, Portfolio, Simplex


def knapsack(rng):
    weights = rng.integers(1, 6, size=rng.integers(2, 7))
    return FractionalKnapsack(weights, rng.integers(1, weights.sum() + 2))


def simplex(rng):
    return Simplex(int(rng.integers(2, 6)))


def portfolio(rng, long_only=True):
    returns = rng.standard_normal((12, rng.integers(2, 7)))
    return Portfolio(np.cov(returns.T), long_only=long_only)


def short_portfolio(rng):
    return portfolio(rng, long_only=False)


def network(rng, side=3):
    """Shortest paths across a grid. One of its flow equations is redundant."""
    nodes = np.arange(side * side).reshape(side, side)
    tails = np.concatenate([nodes[:, :-1].ravel(), nodes[:-1].ravel()])
    heads = np.concatenate([nodes[:, 1:].ravel(), nodes[1:].ravel()])
    unit = np.eye(side * side)
    return ConvexProgram(A_eq=(unit[tails] - unit[heads]).T, b_eq=unit[0] - unit[-1])


def polytope(rng, rank=0):
    """Integer rows, some tight at one point, with equations, hidden equations and known costs."""
    size = int(rng.integers(3, 7))
    inside = rng.integers(0, 3, size).astype(float)
    rows = rng.integers(-2, 3, (rng.integers(1, 5), size))
    levels = rows @ inside + rng.integers(0, 3, len(rows))
    if rng.random() < 0.3:
        rows, levels = np.vstack([rows, -rows[0]]), np.append(levels, -rows[0] @ inside)
        levels[0] = -levels[-1]
    equations = np.repeat(rng.integers(-1, 2, (rng.integers(0, 2), size)), 2, axis=0)
    root = rng.standard_normal((size if rank is None else rank, size))
    return ConvexProgram(
        *(rows, levels, equations, equations @ inside, (-1, 3)),
        Q=root.T @ root,
        sense=rng.choice(["min", "max"]),
        known_costs={0: rng.normal()} if rng.random() < 0.4 else None,
    )


def curved_polytope(rng):
    return polytope(rng, rank=None)


def partly_curved_polytope(rng):
    return polytope(rng, rank=1)


LINEAR = [knapsack, simplex, network, polytope]
CURVED = [portfolio, short_portfolio, curved_polytope, partly_curved_polytope]
QUIRKS = ["plain", "ties", "zero costs", "duplicates", "constant", "collinear", "few samples"]


def data(rng, problem, quirk="plain", n=25):
    n, k = (3, 5) if quirk == "few samples" else (n, 3)
    features = rng.standard_normal((n, k))
    costs = features @ rng.standard_normal((k, problem.n_costs))
    costs += 1 + rng.standard_normal(costs.shape)
    if quirk == "ties":
        features, costs = features.round(), costs.round()
    if quirk == "zero costs":
        costs[::2], costs[:, 0] = 0, 0
    if quirk == "duplicates":
        features[n // 2 :], costs[n // 2 :] = features[0], costs[0]
    if quirk == "constant":
        features[:, 0], features[:, 1] = 0.1, 0
    if quirk == "collinear":
        features[:, 2] = 3 * features[:, 0] - features[:, 1] + 7
    return features, costs
