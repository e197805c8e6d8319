"""Exact training at large sizes, against release 7afc5ea, PyEPO and HiGHS. Run by `make bench`.

Name the rows to run, or none for all but the plot. Times are CPU seconds on one thread, and
include building the problem. Each of optgap's fits has a process of its own.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import instances

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "7afc5ea"
SEEDS = (0, 1, 2)
RATES = (0.003, 0.01, 0.03, 0.1)
PLOT = ROOT / "docs" / "figures" / "scaling.png"

# It uses public names only, so that it runs on any release. The first fit pays for compiling.
TIMED_FIT = """
import json, pickle, resource, sys, time
import optgap
name, arguments, keywords, features, costs, settings = pickle.load(sys.stdin.buffer)
make = lambda: getattr(optgap, name)(*arguments, **keywords)
if settings.get("solver") != "highs":
    try:
        optgap.LinearPredictor(make(), time_limit=60).fit(features[:50, :1], costs[:50])
    except RuntimeError:
        pass
began = time.process_time()
try:
    certificate = optgap.LinearPredictor(make(), **settings).fit(features, costs).certificate_
    found = {"objective": certificate.objective, "fallback": certificate.fallback}
except RuntimeError as error:
    found = {"objective": None, "fallback": str(error)}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
print(json.dumps(found | {"seconds": time.process_time() - began, "megabytes": megabytes}))
"""


def timed(instance, source=ROOT / "src", **settings):
    make, features, costs = instance
    task = make.func.__name__, make.args, make.keywords, features, costs, settings
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TQDM_DISABLE": "1"}
    environment = os.environ | threads | {"PYTHONPATH": str(source)}
    command = [sys.executable, "-c", TIMED_FIT]
    return json.loads(subprocess.check_output(command, input=pickle.dumps(task), env=environment))


def show(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def against_release(_):
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for draw, side in ((instances.transport, 14), (instances.grid, 10)):
            for seed in SEEDS:
                instance = draw(seed, 250, side)
                ours, old = timed(instance), timed(instance, Path(folder, "src"), time_limit=40)
                cells = "its fast method fails", ""
                if not old["fallback"]:
                    assert abs(ours["objective"] / old["objective"] - 1) < 2e-6, (ours, old)
                    cells = f"{old['seconds']:.2f} s", f"{old['seconds'] / ours['seconds']:.1f}x"
                work = f"{draw.__name__} {side}x{side}, n=250, seed {seed}"
                show(work, RELEASE, f"{ours['seconds']:.2f} s", *cells, "5x")


def pyepo_seconds(instance, optimum, most_seconds):
    """Its time to within 1% at its best rate, and how far above the optimum it then is."""
    import peers  # PyTorch is slow to import

    make, features, costs = instance
    descend = partial(peers.pyepo_descent, make(), features, costs)
    runs = [descend(rate, 1.01 * optimum, most_seconds) for rate in RATES]
    seconds, loss = min(runs, key=lambda run: (max(run[1], 1.01 * optimum), run[0]))
    return seconds, loss / optimum - 1


def against_pyepo(work, draw, target, _):
    """PyEPO is stopped at each rate once it has taken half as long again as the target asks."""
    instance = draw()
    ours = timed(instance)
    assert not ours["fallback"], ours
    seconds, above = pyepo_seconds(instance, ours["objective"], 1.5 * target * ours["seconds"])
    over, still = ("over ", f" (still {above:.0%} above)") if above > 0.01 else ("", "")
    times = f"{ours['seconds']:.1f} s", f"{over}{seconds:.0f} s{still}"
    show(work, "PyEPO", *times, f"{over}{seconds / ours['seconds']:.1f}x", f"{target}x")


def knapsacks(arguments):
    runs = [
        [timed(instances.signed_knapsack(seed, n)) for n in (10_000, 100_000)]
        for seed in range(arguments.seeds)
    ]
    small, large = max(runs, key=lambda pair: pair[1]["seconds"] / pair[0]["seconds"])
    megabytes = max(pair[1]["megabytes"] for pair in runs)
    handed = sum(bool(run["fallback"]) for pair in runs for run in pair)
    show(
        f"knapsack with both signs, n=100,000, worst of {len(runs)} ({handed} handed over)",
        *("n=10,000", f"{large['seconds']:.1f} s, {megabytes:.0f} MB", f"{small['seconds']:.2f} s"),
        *(f"{large['seconds'] / small['seconds']:.1f} times as long", "15 times, 1 GB"),
    )


def plot(arguments):
    """A peer is left off once it has passed the cap."""
    from matplotlib.figure import Figure

    lines, running = {"optgap": [], "HiGHS": [], "PyEPO": []}, {"HiGHS", "PyEPO"}
    for side in arguments.sides:
        instance = instances.grid(0, 200, side)
        size, ours = instance[2].shape[1], timed(instance)
        assert ours["objective"] is not None, ours
        lines["optgap"].append((size, ours["seconds"], True))
        if "HiGHS" in running:
            highs = timed(instance, solver="highs", time_limit=arguments.cap)
            lines["HiGHS"].append((size, highs["seconds"], highs["objective"] is not None))
        if "PyEPO" in running:
            seconds, above = pyepo_seconds(instance, ours["objective"], arguments.cap)
            lines["PyEPO"].append((size, seconds, above <= 0.01))
        running = {name for name in running if lines[name][-1][2]}
        print(size, ours, {name: line[-1] for name, line in lines.items()}, flush=True)

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    labels = "optgap, certified", "HiGHS on the same LP", "PyEPO, to within 1%"
    for label, line in zip(labels, lines.values(), strict=True):
        sizes, seconds, ended = zip(*line, strict=True)
        (drawn,) = axes.loglog(sizes, seconds, "o-", markevery=list(ended), label=label)
        if not ended[-1]:
            axes.plot(sizes[-1], seconds[-1], "^", color=drawn.get_color(), fillstyle="none")
    axes.plot([], [], "k^", fillstyle="none", label="stopped unfinished")
    axes.set(xlabel="variables (edges of a grid)", ylabel="seconds on one thread")
    axes.set_title("SPO+ on shortest paths, n=200, k=5")
    axes.legend(frameon=False)
    figure.savefig(arguments.output, dpi=150)


ROWS = {
    "release": against_release,
    "transport": partial(
        against_pyepo, "transport 20x20, n=200", partial(instances.transport, 0, 200, 20), 5
    ),
    "grid": partial(against_pyepo, "grid 16x16, n=200", partial(instances.grid, 0, 200, 16), 5),
    "battery": partial(
        against_pyepo, "battery 168, n=365, k=20", partial(instances.battery, 0, 365, 168, 20), 2
    ),
    "knapsack": knapsacks,
    "plot": plot,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=", ".join(ROWS))
    parser.add_argument("--seeds", type=int, default=10, help="of the knapsack")
    parser.add_argument("--sides", type=int, nargs="+", default=(3, 4, 6, 8, 11, 16, 23, 32, 50))
    parser.add_argument("--cap", type=float, default=30, help="seconds for a peer in the plot")
    parser.add_argument("--output", type=Path, default=PLOT)
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    show("work", "against", "optgap", "peer", "speed-up", "target")
    show(*["---"] * 6)
    for row in arguments.rows or list(ROWS)[:-1]:
        ROWS[row](arguments)


if __name__ == "__main__":
    main()
