import copy
import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from random_problems import CURVED, LINEAR, network
from scipy import sparse
from scipy.optimize import linprog

from optgap import ConvexProgram, FractionalKnapsack, Portfolio, Simplex


def lowest_over(region, slope):
    """The minimum of a linear function, by SciPy."""
    equal = region.row_lower == region.row_upper
    rows = {"A_ub": region.dense[~equal], "b_ub": region.row_upper[~equal]}
    rows |= {"A_eq": region.dense[equal], "b_eq": region.row_upper[equal]}
    return linprog(slope, **rows, bounds=np.column_stack([region.lower, region.upper])).fun


@pytest.mark.parametrize("make", [make for make in LINEAR + CURVED if "short" not in make.__name__])
@pytest.mark.parametrize("seed", range(6))
def test_decisions_are_feasible_and_no_direction_improves_them(make, seed):
    rng = np.random.default_rng(seed)
    problem = make(rng)
    costs = rng.standard_normal((6, problem.n_costs)).round(seed % 2)
    decisions, region = problem.decide(costs), problem.region
    rows = decisions @ region.dense.T
    assert (decisions >= region.lower - 1e-9).all() and (decisions <= region.upper + 1e-9).all()
    assert (rows >= region.row_lower - 1e-9).all() and (rows <= region.row_upper + 1e-9).all()
    for linear, decision in zip(problem.linear_term(costs), decisions, strict=True):
        slope = linear if problem.hessian is None else linear + problem.hessian @ decision
        assert slope @ decision == pytest.approx(lowest_over(region, slope), abs=1e-8)


@pytest.mark.parametrize("make", LINEAR + CURVED)
def test_a_tied_row_gets_the_same_decision_in_any_batch_and_in_a_copy(make):
    rng = np.random.default_rng(1)
    problem = make(rng)
    costs = rng.integers(-1, 2, (40, problem.n_costs)).astype(float)
    together = problem.decide(costs)
    assert_array_equal(together, np.vstack([problem.decide(row[None]) for row in costs]))
    assert_array_equal(together[::-1], pickle.loads(pickle.dumps(problem)).decide(costs[::-1]))
    assert_array_equal(together, copy.deepcopy(problem).decide(costs))
    assert problem.decide(costs[:0]).shape == (0, together.shape[1])


def test_built_in_problems_prefer_the_lowest_index():
    knapsack = FractionalKnapsack([2, 1, 1, 1], 2.5)
    assert_array_equal(
        knapsack.decide([[2, 1, 1, 0], [0, -1, 0, 3]]), [[1, 0.5, 0, 0], [0, 0, 0, 1]]
    )
    assert_array_equal(Simplex(3).decide([[1, 0, 0]]), [[0, 1, 0]])


def test_a_portfolio_depends_on_the_units_of_its_returns():
    assert_allclose(Portfolio(np.diag([1, 4])).decide([[0, 1]]), [[0.6, 0.4]])
    assert_array_equal(Portfolio(np.diag([1, 4]) / 1e4).decide([[0, 0.01]]), [[0, 1]])


def test_short_sales_match_a_wide_box_and_the_gap_of_proposition_3():
    rng = np.random.default_rng(0)
    covariance = np.cov(rng.standard_normal((4, 20)))
    predicted, actual = rng.standard_normal((2, 30, 4))
    shorting = Portfolio(covariance, long_only=False)
    budget = {"A_eq": np.ones((1, 4)), "b_eq": [1]}
    boxed = ConvexProgram(**budget, bounds=(-100, 100), Q=covariance, sense="max")
    assert shorting.decide(predicted).min() < 0
    assert_allclose(shorting.decide(predicted), boxed.decide(predicted), atol=1e-9)
    precision = np.linalg.inv(covariance)
    a = precision - np.outer(precision.sum(1), precision.sum(1)) / precision.sum()
    error = predicted - actual
    assert_allclose(shorting.gap(predicted, actual), np.einsum("ij,jk,ik->i", error, a, error) / 2)


def test_shortest_paths_match_enumeration():
    rng = np.random.default_rng(0)
    grid = network(rng)
    flows = np.array(list(itertools.product([0, 1], repeat=12)))
    paths = flows[(flows @ grid.region.dense.T == grid.region.row_upper).all(axis=1)]
    costs = rng.standard_normal((200, 12))
    assert_allclose(grid.decide(costs), paths[(costs @ paths.T).argmin(axis=1)], atol=1e-12)


def test_known_costs_count_in_the_decision_and_the_gap():
    buy_or_make = ConvexProgram(A_eq=[[1, 1]], b_eq=[10], known_costs={0: 3})
    assert_allclose(buy_or_make.decide([[2], [5]]), [[0, 10], [10, 0]])
    assert_allclose(buy_or_make.gap([[2]], [[5]]), [20])


@pytest.mark.parametrize("quadratic", [None, np.diag([1.0, 1.0, 0.0])])
def test_variables_of_very_different_ranges_are_decided_exactly(quadratic):
    rows = sparse.csr_array([[1.0, 1.0, 0.0]])
    problem = ConvexProgram(rows, [1], bounds=[(0, 1), (0, 1), (0, 1e9)], Q=quadratic)
    assert_allclose(problem.decide([[-5, -1, 1], [1, -5, -1]]), [[1, 0, 0], [0, 1, 1e9]], atol=1e-7)


def test_a_set_of_one_point_has_no_gap():
    assert_array_equal(ConvexProgram(bounds=[(1, 1), (2, 2)]).gap([[1, 2]], [[-3, 4]]), [0])


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: ConvexProgram([[1, 1]], [-1]), "infeasible"),
        (lambda: ConvexProgram(A_eq=[[1, 1], [2, 2]], b_eq=[1, 3]), "infeasible"),
        (lambda: ConvexProgram(bounds=[(0, 1), (2, 1)]), "infeasible"),
        (lambda: ConvexProgram(bounds=(0, 1), Q=[[1, 2], [2, 1]]), "Q must be positive semi"),
        (lambda: ConvexProgram(bounds=(0, 1), Q=[[1, 1], [0, 1]]), "Q must be symmetric"),
        (lambda: ConvexProgram([[1, 1]]), "A_ub and b_ub"),
        (lambda: ConvexProgram([[1, 1]], [1, 2]), "b_ub has 2"),
        (lambda: ConvexProgram([[1, 1]], [1], Q=np.eye(3)), "number of variables"),
        (lambda: ConvexProgram([[1, 1]], [1], known_costs={2: 1}), "known_costs has 2"),
        (lambda: ConvexProgram([[1, 1]], [1], sense="up"), "sense"),
        (lambda: ConvexProgram(sparse.eye_array(10**6), np.ones(10**6)), "limit"),
        (lambda: FractionalKnapsack([1, 0], 1), "weights"),
        (lambda: FractionalKnapsack([1, 1], -1), "capacity"),
        (lambda: Portfolio(np.ones((2, 2))), "covariance is singular"),
        (lambda: Simplex(2.5), "n_classes"),
        (lambda: Simplex(2).decide([1, 2]), "costs must be 2-dimensional"),
        (lambda: Simplex(2).decide([[1, np.nan]]), r"costs must be finite.*\[0, 1\]"),
        (lambda: Simplex(2).gap([[1, 2, 3]], [[1, 2]]), "predicted has 3 columns"),
        (lambda: Simplex(2).gap([[1, 2]], [[1, 2], [1, 2]]), "1 rows, but actual has 2"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()
