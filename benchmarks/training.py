"""Time exact SPO+ training against its peers, side by side on one thread. Run by `make bench`.

Times are CPU seconds, and include building the problem and the model on both sides.
"""

import time
from statistics import mean, median

import instances
import peers

from optgap import LinearPredictor

SEEDS = (0, 1, 2)
LEARNING_RATES = (0.1, 0.03, 0.01, 0.003)
PYEPO_SECONDS = 10
LEAST_SECONDS = 0.5


def timed(work):
    """The mean time and the result. Short work is repeated, since the machine's speed flickers."""
    began, runs = time.process_time(), 0
    while (seconds := time.process_time() - began) < LEAST_SECONDS:
        result, runs = work(), runs + 1
    return seconds / runs, result


def train(make, features, costs, solver="auto"):
    certificate = LinearPredictor(make(), solver=solver).fit(features, costs).certificate_
    assert certificate.fallback is None, certificate
    return certificate.objective


def row(work, against, ours, theirs, target, note=""):
    times = f"{1e3 * ours:.1f} ms | {note}{theirs:.2f} s | {note}{theirs / ours:.0f}x"
    print(f"| {work} | {against} | {times} | {target}x |", flush=True)


def compare(work, against, draw, n, rivals, target, rounds):
    """Times are medians over the rounds, and means over the instances.

    The sides take turns, since a machine's speed drifts. On each instance the fastest rival counts.
    """
    ours, theirs = [], []
    for seed in SEEDS:
        data = draw(seed, n)
        train(*data)  # compiling is timed apart
        turns = [take_turns(data, rivals) for _ in range(rounds)]
        own, *others = map(median, zip(*turns, strict=True))
        ours.append(own)
        theirs.append(min(others))
    row(work, against, mean(ours), mean(theirs), target)


def take_turns(data, rivals):
    seconds, objective = timed(lambda: train(*data))
    results = [timed(lambda rival=rival: rival(*data)) for rival in rivals]
    for _, other in results:
        assert abs(other - objective) <= 1e-6 * objective, (objective, other)
    return seconds, *(theirs for theirs, _ in results)


def compare_with_pyepo():
    make, features, values = data = instances.knapsack(0, 500)
    ours, optimum = timed(lambda: train(*data))
    runs = [
        peers.pyepo_descent(make(), features, values, rate, 1.01 * optimum, PYEPO_SECONDS)
        for rate in LEARNING_RATES
    ]
    reached = [seconds for seconds, loss in runs if loss <= 1.01 * optimum]
    against = "PyEPO, to within 1% of the optimum"
    if not reached:
        against += f" (still {min(loss for _, loss in runs) / optimum - 1:.0%} above when stopped)"
    theirs = min(reached, default=PYEPO_SECONDS)
    row("the same", against, ours, theirs, 100, note="" if reached else "over ")


def main():
    print("| work | against | optgap | peer | speed-up | target |\n|---|---|---|---|---|---|")
    textbook = [
        lambda make, *data, method=method: peers.textbook_lp(make(), *data, method)
        for method in ("simplex", "ipm")
    ]
    clarabel = [lambda make, *data: peers.clarabel(make(), *data)]
    dual_lp = [lambda *data: train(*data, solver="highs")]
    knapsack = ("knapsack, m=10, n=500", "the textbook LP", instances.knapsack, 500)
    portfolio = ("portfolio, m=30, n=500", "CVXPY, Clarabel", instances.portfolio, 500)
    paths = ("5x5 shortest path, n=1,000", "the dual LP", instances.shortest_path, 1000)
    compare(*knapsack, textbook, target=40, rounds=5)
    compare_with_pyepo()
    compare(*portfolio, clarabel, target=200, rounds=5)
    compare(*paths, dual_lp, target=20, rounds=1)


if __name__ == "__main__":
    main()
