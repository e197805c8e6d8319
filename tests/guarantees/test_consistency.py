import os

import numpy as np
import pytest
from scipy import optimize, stats

from optgap import ConvexProgram, FractionalKnapsack, Huber, Knapsack, Portfolio, Simplex
from optgap.guarantees import check_consistency
from optgap.losses.catalogue import loss_named
from optgap.losses.convex import ConvexLoss

SEEDS = int(os.environ.get("SEEDS", 12))
LINE = ConvexProgram(bounds=[(-0.5, 0.5)])
CLASSES = 1 - np.eye(3)


def risk(problem, loss, prediction, outcomes, weights):
    predicted = np.tile(prediction, (len(outcomes), 1))
    return np.dot(weights, loss_named(loss).value(problem, predicted, np.asarray(outcomes, float)))


def random_distribution(rng, m):
    n = rng.integers(1, 6)
    whole = rng.random() < 0.6
    outcomes = (
        rng.integers(-3, 4, (n, m)) if whole else rng.normal(2 * rng.normal(size=m), 1, (n, m))
    )
    counts = rng.integers(1, 4, n)
    return outcomes.astype(float), counts / counts.sum()


def test_example_4_least_squares_is_consistent_even_at_a_tie():
    found = check_consistency(Simplex(3), "ls", CLASSES, [0.4, 0.4, 0.2])
    assert (found.verdict, found.witness, found.excess_gap) == ("consistent", None, 0)


def test_example_5_needs_a_unique_median():
    assert check_consistency(LINE, "absolute", [-4, 1, 6], [0.4, 0.2, 0.4]).verdict == "consistent"
    for loss in ("absolute", "huber", "spo_plus"):
        found = check_consistency(LINE, loss, [-4, 6], [0.5, 0.5])
        assert found.verdict == "inconsistent"
        assert found.witness < 0
        assert (found.decision, found.excess_gap) == (0.5, pytest.approx(1))


def test_a_wide_huber_loss_is_least_squares():
    for threshold in (10, 1e15):
        assert (
            check_consistency(LINE, Huber(threshold), [-1, 5], [0.8, 0.2]).verdict == "consistent"
        )
    assert check_consistency(LINE, Huber(1), [-1, 5], [0.8, 0.2]).witness == pytest.approx(-0.75)


@pytest.mark.parametrize("p", [0, 0.1, 0.499999, 0.5, 0.7, 1])
def test_example_7_the_hinge_loss_is_consistent(p):
    assert check_consistency(LINE, "spo_plus", [-1, 1], [p, 1 - p]).verdict == "consistent"
    d = np.linspace(-2, 2, 9)[:, None]
    hinge = loss_named("spo_plus").value(LINE, d, np.ones_like(d))
    assert hinge == pytest.approx(np.maximum(0, 1 - 2 * d[:, 0]))


def test_example_8_spo_plus_follows_the_median():
    law, n = stats.lognorm(1, loc=-1.3), 1000
    outcomes = law.ppf((np.arange(n) + 0.5) / n)
    found = check_consistency(LINE, "spo_plus", outcomes, np.full(n, 1 / n))
    assert found.witness == pytest.approx(law.ppf(1 - law.cdf(0)) / 2, abs=2e-3)
    assert found.excess_gap == pytest.approx(outcomes.mean())


@pytest.mark.parametrize(
    ("shares", "gap"),
    [
        ([0.4, 0.35, 0.25], 0.15),
        ([0.5, 0.3, 0.2], 0.3),
        ([0.4, 0.4, 0.2], 0.2),
        ([0.500001, 0.3, 0.199999], 0),
        ([0.6, 0.3, 0.1], 0),
        ([0.5, 0.5, 0], 0.5),
        ([1 / 3] * 3, 0),
        ([1, 0, 0], 0),
    ],
)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e6)])
def test_example_9(shares, gap, scale, shift):
    found = check_consistency(Simplex(3), "spo_plus", scale * CLASSES + shift, shares)
    assert found.verdict == ("inconsistent" if gap else "consistent")
    assert found.excess_gap == pytest.approx(scale * gap)


def test_proposition_6_is_the_loss_on_the_simplex():
    d = np.random.default_rng(0).normal(size=(3, 3))
    lifted = 2 * d.diagonal() - (2 * d - CLASSES).min(axis=1)
    assert loss_named("spo_plus").value(Simplex(3), d, CLASSES) == pytest.approx(lifted)


def test_spo_plus_can_fail_with_a_quadratic_term():
    problem = ConvexProgram(bounds=[(-0.5, 0.5)], Q=[[1]])
    found = check_consistency(problem, "spo_plus", [-1, 5], [0.75, 0.25])
    assert (found.witness, found.excess_gap) == pytest.approx((-7 / 12, 0.5))


def test_propositions_3_and_4_with_short_sales():
    rng = np.random.default_rng(0)
    problem = Portfolio(np.diag([1.0, 2, 4]) + 0.5, long_only=False)
    outcomes, weights = rng.exponential(size=(5, 3)), np.full(5, 0.2)
    assert check_consistency(problem, "spo_plus", outcomes, weights).verdict == "consistent"
    best = optimize.minimize(lambda d: risk(problem, "spo_plus", d, outcomes, weights), np.zeros(3))
    assert problem.gap([best.x], [weights @ outcomes]) < 1e-9
    median = np.median(outcomes, axis=0)
    found = check_consistency(problem, "absolute", outcomes, weights)
    assert found.excess_gap == pytest.approx(problem.gap([median], [weights @ outcomes])[0])


def harmful_vertex_exists(problem, loss, outcomes, weights, vertices):
    """One textbook LP per vertex: does it cost any risk to make that vertex optimal?"""
    (n, m), moves = outcomes.shape, problem.sign * vertices[:, problem.predicted]
    fixed, rows, levels = vertices @ problem.known, [], []
    for i, (c, anchor) in enumerate(zip(outcomes, problem.decide(outcomes), strict=True)):
        if loss == "spo_plus":
            steps = problem.sign * anchor[problem.predicted] - moves
            slopes, offsets = 2 * steps, anchor @ problem.known - fixed - steps @ c
        else:
            slopes = 1 - 2 * np.indices([2] * m).reshape(m, -1).T
            offsets = -slopes @ c
        rows.append(np.c_[slopes, np.tile(-np.eye(n)[i], (len(slopes), 1))])
        levels.append(-offsets)

    def least_risk(more_rows=(), more_levels=()):
        system = np.vstack([*rows, *more_rows]), np.concatenate([*levels, *more_levels])
        found = optimize.linprog(np.r_[np.zeros(m), weights], *system, bounds=(None, None))
        return found.fun if found.success else np.inf

    values, least = fixed + moves @ (weights @ outcomes), least_risk()
    return least, any(
        least_risk([np.c_[moves[v] - moves, np.zeros((len(moves), n))]], [fixed - fixed[v]])
        < least + 1e-8
        for v in np.flatnonzero(values > values.min() + 1e-9)
    )


def assert_harmful(problem, found, mean):
    decision, witness = found.decision[None], found.witness[None]
    assert problem.region.violation(decision) < 1e-9
    assert problem.excess(decision, problem.decide(witness), witness) < 1e-9
    gap = problem.excess(decision, problem.decide([mean]), mean[None])[0]
    assert found.excess_gap == pytest.approx(gap)
    assert gap > max(1e-13, problem.gap(witness, [mean])[0] - 1e-9)


@pytest.mark.parametrize("kind", ["simplex", "knapsack", "linear"])
@pytest.mark.parametrize("loss", ["spo_plus", "absolute"])
def test_linear_verdicts_match_a_search_of_all_vertices(kind, loss, random_problem, vertices_of):
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        problem = random_problem(rng, kind)
        outcomes, weights = random_distribution(rng, problem.n_costs)
        found = check_consistency(problem, loss, outcomes, weights)
        least, harmful = harmful_vertex_exists(
            problem, loss, outcomes, weights, vertices_of(problem)
        )
        assert found.verdict == ("inconsistent" if harmful else "consistent"), seed
        if harmful:
            assert risk(problem, loss, found.witness, outcomes, weights) == pytest.approx(least)
            assert_harmful(problem, found, weights @ outcomes)


@pytest.mark.parametrize("kind", ["line", "portfolio", "quadratic"])
@pytest.mark.parametrize("loss", ["spo_plus", "absolute", "huber"])
def test_no_sampled_prediction_contradicts_a_quadratic_verdict(kind, loss, random_problem):
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        problem = random_problem(rng, kind)
        outcomes, weights = random_distribution(rng, problem.n_costs)
        found, mean = check_consistency(problem, loss, outcomes, weights), weights @ outcomes
        centre = mean if found.witness is None else found.witness
        trials = centre + rng.normal(size=(300, len(mean))) * rng.choice(
            [0, 1e-3, 1, 3], (300, len(mean))
        )
        risks = sum(
            weight * loss_named(loss).value(problem, trials, np.tile(outcome, (len(trials), 1)))
            for outcome, weight in zip(outcomes, weights, strict=True)
        )
        if found.verdict == "inconsistent":
            assert risk(problem, loss, found.witness, outcomes, weights) <= risks.min() + 1e-9, seed
            assert_harmful(problem, found, mean)
            continue
        assert found.verdict == "consistent", seed
        # Some prediction that decides well must do at least as well as each that does not.
        bad = problem.gap(trials, np.tile(mean, (len(trials), 1))) > 1e-3
        if bad.any() and risks[bad].min() <= risks.min() + 1e-12:
            best = optimize.minimize(
                lambda d, p=problem, c=outcomes, w=weights: risk(p, loss, d, c, w),
                trials[risks.argmin()],
                method="Nelder-Mead",
            )
            assert best.fun < risks[bad].min() - 1e-9, seed


@pytest.mark.parametrize("kind", ["simplex", "knapsack", "line", "portfolio", "short", "quadratic"])
def test_units_and_impossible_outcomes_change_no_verdict(kind, random_problem):
    for seed in range(SEEDS // 3):
        verdicts = set()
        for scale in (1, 1e6, 1e-6):
            rng = np.random.default_rng(seed)
            problem = random_problem(rng, kind, scale)
            outcomes, weights = random_distribution(rng, problem.n_costs)
            if scale != 1:
                outcomes, weights = np.r_[outcomes, -1e12 * outcomes[:1]], np.r_[weights, 0]
            losses = ("spo_plus", "absolute", Huber(scale))
            checks = (check_consistency(problem, one, scale * outcomes, weights) for one in losses)
            verdicts.add(tuple(check.verdict for check in checks))
        assert len(verdicts) == 1
        assert "undecided" not in verdicts.pop()


@pytest.mark.parametrize("loss", ["spo_plus", "absolute", "huber"])
@pytest.mark.parametrize("rarity", [1e-3, 1e-7, 1e-11])
def test_a_rare_large_cost_moves_the_mean_but_not_the_minimiser(loss, rarity):
    found = check_consistency(LINE, loss, [-1, 3 / rarity], [1 - rarity, rarity])
    assert found.excess_gap == pytest.approx(2 + rarity)
    assert (
        check_consistency(LINE, loss, [1, 3 / rarity], [1 - rarity, rarity]).verdict == "consistent"
    )


@pytest.mark.parametrize(("huge", "verdict"), [(1e6, "inconsistent"), (1e13, "undecided")])
def test_a_huge_cost_does_not_hide_harm_in_the_others(huge, verdict):
    outcomes = [[0, 1, huge], [5, 1, huge]]
    assert check_consistency(Simplex(3), "absolute", outcomes, [0.7, 0.3]).verdict == verdict


def test_a_search_that_runs_out_of_work_is_undecided():
    arguments = (
        FractionalKnapsack([1, 2, 3, 4], 4),
        "absolute",
        [[5, 6, 4, 1], [6, 7, 5, 2]],
        [0.5] * 2,
    )
    assert check_consistency(*arguments).verdict == "consistent"
    found = check_consistency(*arguments, work_limit=1)
    assert (found.verdict, found.excess_gap) == ("undecided", None)
    assert "work_limit" in found.reason


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((LINE, "reg", [1], [1]), "must be convex"),
        ((LINE, "ls", [1, 2], [0.5, 0.4]), "sum to 1"),
        ((LINE, "ls", [1, 2], [1.5, -0.5]), "not be negative"),
        ((LINE, "ls", [1, 2], [1]), "2 rows"),
        ((LINE, "ls", [np.nan], [1]), "outcomes must be finite"),
        ((Simplex(2), "ls", CLASSES, [1, 0, 0]), "3 columns"),
        ((Simplex(2000), "absolute", np.ones((1, 2000)), [1]), "limit"),
        (("simplex", "ls", [1], [1]), "problem must be"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        check_consistency(*arguments)


def test_what_the_check_cannot_judge_is_undecided_for_the_true_reason():
    class Own(ConvexLoss):
        value = max_form = None

    outcomes = [[1, 2], [2, 1]], [0.5, 0.5]
    for problem, loss, reason in [
        (Simplex(2), Own(), "only the built-in losses"),
        (Knapsack([1, 1], 1), "spo_plus", "does not apply"),
        (ConvexProgram([[1, -1]], [1]), "spo_plus", "unbounded"),
    ]:
        found = check_consistency(problem, loss, *outcomes)
        assert found.verdict == "undecided" and reason in found.reason
        assert check_consistency(problem, "ls", *outcomes).verdict == "consistent"
