import math

import numpy as np
import pytest
from scipy import spatial, stats

from optgap import ConvexProgram, FractionalKnapsack, Knapsack, Portfolio, Simplex
from optgap.guarantees import (
    calibrated_gap_bound,
    calibration,
    constants,
    cost_radius,
    diameter,
    excess_gap_bound,
    objective_range,
    separable_gap_bound,
    spo_plus_gap_bound,
)
from optgap.losses.spo_plus import SpoPlus

LINE = ConvexProgram(bounds=[(-0.5, 0.5)])
KINDS = ["simplex", "knapsack", "line", "linear", "quadratic", "portfolio"]


@pytest.mark.parametrize(("capacity", "square"), [(1, 2), (1.5, 2.5), (2, 4)])
def test_knapsack_diameter(capacity, square):
    assert diameter(FractionalKnapsack([1] * 4, capacity)) == (pytest.approx(square**0.5), True)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("listed", [True, False])
def test_constants_against_all_vertices(kind, listed, random_problem, vertices_of, monkeypatch):
    if not listed:
        monkeypatch.setattr(constants, "MAX_VERTICES", 0)
    for seed in range(10):
        problem = random_problem(np.random.default_rng(seed), kind)
        vertices = vertices_of(problem)
        width = spatial.distance.pdist(vertices[:, problem.predicted]).max(initial=0)
        zeros = np.zeros((len(vertices), problem.n_costs))
        span = problem.excess(vertices, problem.decide(zeros), zeros).max()
        for found, true in ((diameter(problem), width), (objective_range(problem), span)):
            assert found.exact or not listed
            assert found.value >= true - 1e-9
            assert not found.exact or found.value == pytest.approx(true)


def test_a_large_problem_gets_a_bound_and_says_so():
    assert diameter(FractionalKnapsack([1] * 500, 8)) == (pytest.approx(4), False)
    sums = np.r_[np.kron(np.eye(8), np.ones(8)), np.kron(np.ones(8), np.eye(8))]
    assert diameter(ConvexProgram(A_eq=sums, b_eq=np.ones(16))) == (pytest.approx(4), False)


@pytest.mark.parametrize("kind", [*KINDS, "short"])
def test_no_predictor_breaks_the_squared_bound(kind, random_problem):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        problem = random_problem(rng, kind)
        sizes = 10 ** rng.uniform(-3, 1, (2, 400, 1))
        means, errors = sizes * rng.normal(size=(2, 400, problem.n_costs))
        gaps, squares = problem.gap(means + errors, means), np.square(errors).sum(axis=1)
        assert (gaps <= excess_gap_bound(problem, squares) * (1 + 1e-9) + 1e-13).all()
        assert gaps.mean() <= excess_gap_bound(problem, squares.mean()) * (1 + 1e-9) + 1e-13


def test_corollary_3_is_attained():
    gap = Simplex(2).gap([[0, 0]], [[0.1, -0.1]])[0]
    assert excess_gap_bound(Simplex(2), 0.02) == pytest.approx(gap)


@pytest.mark.parametrize("long_only", [True, False])
def test_the_portfolio_bound_is_attained_along_the_top_axis_of_proposition_3(long_only):
    covariance = np.diag([1.0, 2, 4]) + 0.3
    precision = np.linalg.inv(covariance)
    response = precision - np.outer(precision.sum(0), precision.sum(0)) / precision.sum()
    problem, error = (
        Portfolio(covariance, long_only=long_only),
        np.linalg.eigh(response)[1][:, -1] / 20,
    )
    gap = problem.gap([error], [[0, 0, 0]])[0]
    assert gap == pytest.approx(error @ response @ error / 2)
    assert excess_gap_bound(problem, error @ error) == pytest.approx(gap)
    assert excess_gap_bound(problem, 0) == 0
    assert (excess_gap_bound(problem, 200) == pytest.approx(20)) == long_only


def test_curvature_counts_only_where_predicted_variables_move():
    box = {"bounds": [(0, 1)] * 2, "Q": np.diag([4.0, 0])}
    assert excess_gap_bound(ConvexProgram(**box), 0.02) == pytest.approx(0.2)
    assert excess_gap_bound(ConvexProgram(**box, known_costs={1: 3}), 0.02) == pytest.approx(
        0.02 / 8
    )


def test_theorem_3_gives_corollary_3_up_to_the_largest_gap():
    radius = cost_radius(Simplex(3), 1 - np.eye(3))
    found = calibrated_gap_bound(Simplex(3), [0, 1e-8, 0.3, 50], lambda eps: eps**2 / 2, radius)
    assert found == pytest.approx([0, math.sqrt(2e-8), math.sqrt(0.6), 2], rel=1e-9)


def test_theorem_3_takes_the_convex_envelope():
    # The envelope of the square root on [0, 4] is its chord.
    assert 1 <= calibrated_gap_bound(LINE, 0.5, math.sqrt, 4) <= 1.001


def test_theorem_5_is_exact_for_the_squared_loss():
    found = separable_gap_bound(Simplex(2), [0.01, 0.03], lambda t: t)
    assert found == pytest.approx(excess_gap_bound(Simplex(2), 0.04))


def test_no_symmetric_distribution_breaks_theorem_5():
    rng, problem = np.random.default_rng(0), Simplex(2)
    powers, gauges = np.array([2, 4]), [lambda t: t, lambda t: t**2 / 4]
    for _ in range(10):
        means, errors, spreads = rng.normal(size=(3, 2, 2)) * [[[0.1]], [[1]], [[rng.random()]]]
        risks = [
            ((e + spreads) ** powers + (e - spreads) ** powers).mean(0) / 2 for e in (errors, 0)
        ]
        bound = separable_gap_bound(problem, risks[0] - risks[1], gauges)
        assert bound >= excess_gap_bound(problem, np.square(errors).sum(axis=1).mean()) - 1e-12
        assert bound >= problem.gap(means + errors, means).mean()


@pytest.mark.parametrize("mean", [0.3, 1, 2.5])
def test_proposition_2_is_attained_for_a_normal_cost(mean):
    costs = stats.norm(mean).ppf((np.arange(20_000) + 0.5) / 20_000)[:, None]
    risks = [SpoPlus().value(LINE, np.full_like(costs, d), costs).mean() for d in (-1e-9, -1, mean)]
    margin = 2 * stats.norm.cdf(mean) - 1
    close, far = spo_plus_gap_bound(LINE, np.subtract(risks[:2], risks[2]), margin)
    assert far > close == pytest.approx(mean, rel=1e-3)


@pytest.mark.parametrize("k", [2, 10, 1000])
def test_proposition_1(k):
    costs, weights = calibration.quadrature(k)
    assert (weights.sum(), weights @ costs) == pytest.approx((1, 1))
    assert calibration.excess_risks(k) == pytest.approx((math.erf(0.5**0.5) / k, 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: excess_gap_bound(LINE, -0.1), "squared_excess must lie in"),
        (lambda: excess_gap_bound(LINE, np.nan), "squared_excess must lie in"),
        (lambda: excess_gap_bound(None, 1), "problem must be"),
        (
            lambda: calibrated_gap_bound(Portfolio(np.eye(2), long_only=False), 1, abs, 1),
            "unbounded",
        ),
        (lambda: calibrated_gap_bound(LINE, 1, lambda e: max(e - 0.5, 0), 1), "must be positive"),
        (lambda: calibrated_gap_bound(LINE, 1, lambda e: 2 - e, 1), "never fall"),
        (lambda: separable_gap_bound(LINE, [1], lambda t: 0 * t), "must be positive"),
        (lambda: separable_gap_bound(Simplex(2), [1], abs), "one entry for each"),
        (lambda: spo_plus_gap_bound(Simplex(2), 1, 0.5), "exactly 1"),
        (lambda: spo_plus_gap_bound(ConvexProgram(bounds=[(0, 1)], Q=[[1]]), 1, 0.5), "f = 0"),
        (lambda: spo_plus_gap_bound(LINE, 1, 0), "margin"),
        (lambda: calibration.quadrature(1), "no density"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_an_unbounded_set_has_a_diameter_only_in_its_bounded_variables():
    rows = {"A_ub": [[1, -1]], "b_ub": [0], "bounds": [(0, 3), (0, None)]}
    priced_stock = ConvexProgram(**rows, known_costs={1: 1})
    assert diameter(priced_stock).value == pytest.approx(3)
    assert objective_range(priced_stock).value == diameter(ConvexProgram(**rows)).value == np.inf
    with pytest.raises(ValueError, match="no diameter"):
        excess_gap_bound(ConvexProgram(**rows), 0.1)
    assert excess_gap_bound(ConvexProgram(**rows, Q=2 * np.eye(2)), 0.1) == pytest.approx(0.025)


def test_the_diameter_follows_a_cost_map():
    battery = ConvexProgram(bounds=[(0, 1), (0, 2)], cost_map=[[3], [-3]])
    assert diameter(battery).value == pytest.approx(9)


@pytest.mark.parametrize("seed", range(5))
def test_an_integer_problems_diameter_bounds_that_of_its_points(seed):
    weights = np.random.default_rng(seed).integers(1, 9, 6)
    points = np.indices([2] * 6).reshape(6, -1).T
    points = points[points @ weights <= 12]
    farthest = np.linalg.norm(points[:, None] - points, axis=2).max()
    assert farthest - 1e-9 <= diameter(Knapsack(weights, 12)).value <= np.sqrt(6)
