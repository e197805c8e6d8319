"""The tasks of auto.py: the studies' cells, the ICON data, and data of other kinds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from optgap import ConvexProgram, FractionalKnapsack, Knapsack, Portfolio, Simplex
from optgap.data import icon, knapsack, multinomial, shortest_path
from optgap.data.market import snapshot
from optgap.methods.method import Task

TEST_SIZE = 2000
ICON_TRAINING_DAYS = 550


@dataclass(frozen=True)
class Instance:
    """`score` takes the predictions for `test_features`, and lower is better.

    With `validation`, the rivals choose a lasso weight on those further samples.
    """

    task: Task
    features: np.ndarray
    costs: np.ndarray
    test_features: np.ndarray
    score: Callable[[np.ndarray], float]
    rivals: tuple[str, ...] = ("mean", "ls", "spo_plus", "huber")
    validation: tuple[np.ndarray, np.ndarray] | None = None


def held_out(task, features, costs, n, measure, **others):
    """Train on the first n samples, and score on the rest, in percent."""
    problem, actual = task.problem, costs[n:]
    optima = np.abs(problem.objective(problem.best(actual), actual))

    def score(predicted):
        gaps = problem.gap(predicted, actual)
        if measure == "relative":
            return 100 * (gaps / optima).mean()
        return 100 * (gaps.sum() / optima.sum() if measure == "total" else gaps.mean())

    return Instance(task, features[:n], costs[:n], features[n:], score, **others)


def paper_knapsack(degree, n, seed):
    rng = np.random.default_rng([seed, 1])
    problem = FractionalKnapsack(*knapsack.draw_items(rng, 10))
    truth = knapsack.draw_truth(rng, 10, 5, "positive")
    data = knapsack.draw_samples(rng, truth, n + TEST_SIZE, degree, 0.1)
    return held_out(
        Task(problem, seed=seed), *data, n, "relative", rivals=("ls", "spo_plus", "reg")
    )


def multiclass(n, seed):
    """The expected 0-1 loss above Bayes's, as a share of it. Tied classes share the choice."""
    rng = np.random.default_rng([seed, 2])
    truth, test = rng.standard_normal((4, 4)), rng.random((5 * TEST_SIZE, 4))
    chances = multinomial.class_probabilities(truth, test)
    bayes = 1 - chances.max(axis=1).mean()

    def score(predicted):
        chosen = predicted <= predicted.min(axis=1, keepdims=True) + 1e-7
        right = (chosen * chances).sum(axis=1) / chosen.sum(axis=1)
        return 100 * (1 - right.mean() - bayes) / bayes

    task = Task(Simplex(4), seed=seed, fit_intercept=False)
    return Instance(task, *multinomial.draw_samples(rng, truth, n), test, score, ("ls", "spo_plus"))


@cache
def market():
    prices, factors = (
        pd.read_csv(path, index_col=0) for path in (snapshot.PRICES, snapshot.FACTORS)
    )
    returns = 100 * prices.pct_change().iloc[1:].dropna(axis=1)
    return returns.to_numpy(), factors.iloc[1:].to_numpy()


def portfolio(m, n, seed):
    """The study tests on 10 days. This takes 100, so that a few instances say something."""
    rng, (returns, factors) = np.random.default_rng([seed, 3]), market()
    days = rng.integers(len(returns) - n - 100) + np.arange(n + 100)
    returns = returns[days][:, rng.choice(returns.shape[1], m, replace=False)]
    task = Task(Portfolio(np.cov(returns[:n], rowvar=False)), seed=seed, in_time=True)
    return held_out(task, factors[days], returns, n, "mean", rivals=("ls", "spo_plus"))


def grid_paths(degree, n, seed):
    rng = np.random.default_rng([seed, 4])
    balance, supply = shortest_path.flow_balance(5)
    truth = rng.integers(0, 2, size=(40, 5))
    data = shortest_path.draw_samples(rng, truth, n + TEST_SIZE, degree, 0.5)
    validation = shortest_path.draw_samples(rng, truth, n // 4, degree, 0.5)
    task, rivals = (
        Task(ConvexProgram(A_eq=balance, b_eq=supply), seed=seed),
        ("ls", "spo_plus", "absolute"),
    )
    return held_out(task, *data, n, "total", rivals=rivals, validation=validation)


def icon_knapsack(seed):
    features, values, weights = icon.knapsack()
    task = Task(Knapsack(weights, 120), seed=seed, in_time=True)
    days = np.r_[:ICON_TRAINING_DAYS, -139:0]
    return held_out(
        task,
        features[days],
        values[days],
        ICON_TRAINING_DAYS,
        "relative",
        rivals=("mean", "ls", "spo_plus"),
    )


def icon_battery(seed):
    features, prices, _ = icon.prices()
    task = Task(ConvexProgram(**icon.battery()), seed=seed, in_time=True)
    return held_out(
        task, features, prices, ICON_TRAINING_DAYS, "total", rivals=("mean", "ls", "spo_plus")
    )


def other(kind, seed, n=200, m=8, k=4):
    """A knapsack whose values follow none of the studies' simulators."""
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
    task = Task(FractionalKnapsack(weights, weights.sum() / 3), seed=seed, in_time=kind == "drift")
    return held_out(task, features, costs, n, "total")


SIZES = (100, 200, 300, 400, 500)
KINDS = (
    "steps",
    "waves",
    "heavy_tails",
    "rare_spikes",
    "noise",
    "both_signs",
    "many_features",
    "item_steps",
    "drift",
)
CELLS = {
    **{f"knapsack/degree{d}/n{n}": partial(paper_knapsack, d, n) for d in (1, 3, 5) for n in SIZES},
    **{f"multiclass/n{n}": partial(multiclass, n) for n in range(100, 1001, 100)},
    **{f"portfolio/m{m}/n{n}": partial(portfolio, m, n) for m in range(10, 31, 5) for n in SIZES},
    **{f"paths/degree{d}/n{n}": partial(grid_paths, d, n) for d in (1, 4, 8) for n in (100, 1000)},
    "icon/knapsack": icon_knapsack,
    "icon/battery": icon_battery,
    **{f"other/{kind}": partial(other, kind) for kind in KINDS},
}
