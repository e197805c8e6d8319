from itertools import combinations

import numpy as np
import pytest

from optgap import ConvexProgram, FractionalKnapsack, Portfolio, Simplex


def _random_problem(rng, kind, scale=1.0):
    """Small whole numbers make ties and degenerate vertices common. `scale` is that of f."""
    m = int(rng.integers(2, 5))
    sense = str(rng.choice(["min", "max"]))
    if kind == "simplex":
        return Simplex(m)
    if kind == "knapsack":
        return FractionalKnapsack(rng.integers(1, 4, m), int(rng.integers(1, 6)))
    if kind in ("portfolio", "short"):
        root = rng.integers(-2, 3, (m, m))
        return Portfolio(scale * (root @ root.T + np.eye(m)), long_only=kind == "portfolio")
    if kind == "line":
        return ConvexProgram(bounds=[(-1, 2)], Q=[[scale * rng.integers(0, 3)]], sense=sense)
    root = rng.integers(-1, 2, (m, rng.integers(1, m + 1))) * (kind == "quadratic")
    rows, equation = rng.integers(-2, 3, (2, m)), rng.integers(0, 2, (1, m)) * rng.integers(0, 2)
    return ConvexProgram(
        *(rows, rows.sum(axis=1) / 2 + rng.integers(0, 2, 2), equation, equation.sum() / 2, (0, 1)),
        Q=scale * root @ root.T,
        sense=sense,
        known_costs={0: scale * rng.integers(-2, 3)} if rng.random() < 0.5 else None,
    )


def _vertices(problem):
    """By brute force: every point that some choice of constraints fixes, if it is feasible."""
    region = problem.region
    rows = np.vstack([np.eye(problem.n_variables), region.dense])
    low, high = np.r_[region.lower, region.row_lower], np.r_[region.upper, region.row_upper]
    planes = np.r_[np.c_[rows, low][low > -np.inf], np.c_[rows, high][high < np.inf]]
    systems = np.array(list(combinations(planes, rows.shape[1])))
    systems = systems[np.abs(np.linalg.det(systems[..., :-1])) > 1e-9]
    points = np.linalg.solve(systems[..., :-1], systems[..., -1:])[..., 0]
    inside = ((points @ rows.T >= low - 1e-9) & (points @ rows.T <= high + 1e-9)).all(axis=1)
    return points[inside][np.unique(points[inside].round(9), axis=0, return_index=True)[1]]


@pytest.fixture
def random_problem():
    return _random_problem


@pytest.fixture
def vertices_of():
    return _vertices
