"""Problems with few enough decisions to list, and SPO+ training on them as one plain LP."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from optgap.problems.cost_map import CostMap
from optgap.problems.problem import Problem


class Enumerated(Problem):
    """It tries every point, and counts the rows that it is asked to decide."""

    def __init__(self, points, sign=1, **terms):
        self.points, self.asked = np.asarray(points, dtype=float), 0
        super().__init__(None, sign, n_variables=self.points.shape[1], **terms)

    def _minimise(self, linear):
        self.asked += len(linear)
        return self.points[(linear @ self.points.T).argmin(axis=1)]


def random_task(seed):
    """A problem, features, costs and settings, with each option on some of the time."""
    rng = np.random.default_rng(seed)
    size, n, k = rng.integers(2, 8), rng.choice([1, 3, 10, 40]), rng.integers(1, 4)
    points = rng.integers(0, rng.choice([2, 4]), (rng.integers(1, 30), size))
    terms = [
        {},
        {"known": {0: rng.normal()}},
        {"cost_map": CostMap.of(rng.integers(-1, 3, (size, 3))), "known": {1: rng.normal()}},
    ][rng.integers(3)]
    problem = Enumerated(points, rng.choice([1, -1]), **terms)
    m, per_item = problem.n_costs, rng.random() < 0.5
    features = rng.normal(size=(n, m, k) if per_item else (n, k))
    signal = features @ rng.normal(size=k if per_item else (k, m))
    costs = (signal + rng.normal()) ** rng.choice([1, 3]) + rng.normal(size=(n, m))
    settings = {
        "fit_intercept": [True, False, "shared"][rng.integers(2 + per_item)],
        "alpha": rng.choice([0, 0, 0.01, 1]),
        "sample_weight": rng.uniform(0.1, 3, n) if rng.random() < 0.5 else np.ones(n),
    }
    return problem, features, costs, settings


def prediction_matrices(features, m, fit_intercept):
    """For each sample, the matrices from the coefficients and from the intercepts to its costs."""
    intercepts = {True: np.eye(m), "shared": np.ones((m, 1)), False: np.zeros((m, 0))}
    for row in features:
        yield (row if row.ndim == 2 else np.kron(np.eye(m), row)), intercepts[fit_intercept]


def least_spo_plus(problem, features, costs, fit_intercept=True, alpha=0.0, sample_weight=None):
    """The optimum with a lasso, from an LP with a row for each sample and decision."""
    (n, m), rows, sides = costs.shape, [], []
    paid, fixed = problem.cost_slopes(problem.points), problem.points @ problem.known
    for cost, (slopes, ones) in zip(
        costs, prediction_matrices(features, m, fit_intercept), strict=True
    ):
        best = (paid @ cost + fixed).argmin()
        rows.append(2 * (paid[best] - paid) @ np.hstack([slopes, -slopes, ones, -ones]))
        sides.append((paid[best] - paid) @ cost - (fixed[best] - fixed))
    shares = np.ones(n) if sample_weight is None else sample_weight
    prices = [np.full(2 * slopes.shape[1], alpha), np.zeros(2 * ones.shape[1])]
    heights = sparse.kron(sparse.eye_array(n), np.ones((len(paid), 1)))
    return linprog(
        np.concatenate([*prices, shares / shares.sum()]),
        A_ub=sparse.hstack([np.vstack(rows), -heights]),
        b_ub=np.concatenate(sides),
    ).fun
