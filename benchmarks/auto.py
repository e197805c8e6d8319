"""Compare AutoPredictor's test gap with single methods', on one thread. It prints a row per cell.

    python benchmarks/auto.py --list
    python benchmarks/auto.py "knapsack/*/n100" "other/*" --seeds 100 101 --also boosted pg

Seeds below 100 were used in choosing AutoPredictor's settings, so report on others.
"""

import argparse
import time
from fnmatch import fnmatch

import numpy as np
from auto_cells import CELLS, other

from optgap.methods.contender import Contender
from optgap.methods.train import train

# The shortest-path study tries ten weights, from 1e-6 to 100.
LASSO_WEIGHTS = (1e-3, 0.03, 1.0, 30.0)
# The MILP seldom improves on its start, whatever its time.
OPTIONS = {"reg": {"time_limit": 0.05}}


def test_gap(name, instance):
    """The score and the CPU seconds."""
    task, data, began = instance.task, (instance.features, instance.costs), time.process_time()
    if instance.validation and name in instance.rivals:
        features, costs = instance.validation
        fits = [train(Contender(name, params={"alpha": a}), task, *data) for a in LASSO_WEIGHTS]
        trained = min(fits, key=lambda fit: task.problem.gap(fit.predict(features), costs).sum())
    else:
        trained = train(Contender(name, options=OPTIONS.get(name, {})), task, *data)
    seconds = time.process_time() - began
    return instance.score(trained.predict(instance.test_features)), seconds


def warm_up():
    """Imports and compiling are not the fit's time."""
    test_gap("auto", other("steps", 0, n=20, m=2))


def row(cell, seeds, rivals, also):
    results = {}
    for seed in seeds:
        instance = CELLS[cell](seed)
        for name in dict.fromkeys(["auto", *(rivals or instance.rivals), *also]):
            results.setdefault(name, []).append(test_gap(name, instance))
    auto, seconds = np.transpose(results.pop("auto"))
    gaps = {name: np.array(runs)[:, 0] for name, runs in results.items()}
    best = min(gaps.values(), key=np.mean)
    error = np.std(auto - best, ddof=1) / np.sqrt(len(seeds)) if len(seeds) > 1 else np.nan
    ratio = f"{auto.mean() / best.mean():.3f} ± {error / best.mean():.3f}"
    others = ", ".join(f"{name} {gap.mean():.3g}" for name, gap in gaps.items())
    print(
        f"| {cell} | {auto.mean():.3g} | {others} | {ratio} | {np.median(seconds):.1f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cells", nargs="*", default=["*"], help="patterns of the cells' names")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(100, 105))
    parser.add_argument("--rivals", nargs="+", help="methods in place of those of each cell")
    parser.add_argument("--also", nargs="+", default=[], help="more methods to compare with")
    parser.add_argument("--list", action="store_true", help="only name the cells")
    arguments = parser.parse_args()
    cells = [cell for wanted in arguments.cells for cell in CELLS if fnmatch(cell, wanted)]
    if not cells:
        parser.error("no cell has such a name: see --list")
    if arguments.list:
        print("\n".join(cells))
        return
    warm_up()
    print("| cell | auto | single methods | auto / best, ± standard error | CPU seconds |")
    print("|---|---|---|---|---|")
    for cell in cells:
        row(cell, arguments.seeds, arguments.rivals, arguments.also)


if __name__ == "__main__":
    main()
