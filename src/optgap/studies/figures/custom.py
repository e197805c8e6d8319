"""The figures of the `custom` study. The first caption opens with the recommendation."""

import pandas as pd
from matplotlib.figure import Figure

from optgap.analysis.facets import learning_curves
from optgap.analysis.looks import Looks
from optgap.analysis.paired import compare, mean_interval
from optgap.analysis.plot import Finding, Plot
from optgap.analysis.results import Results

PHRASES = {
    "ls": "least squares",
    "spo_plus": "SPO+",
    "absolute": "the absolute loss",
    "huber": "the Huber loss",
    "reg": "the regularized gap",
    "random_forest": "the random forest",
    "mean": "the mean cost",
}
RELATIVE_TOLERANCE = 1e-6  # two fits are no more exact than this


def custom_comparison(results: Results) -> Plot:
    table, (data,) = results.table("custom_gaps"), results.table("custom_data").itertuples()
    n, in_time = table["n"].max(), _in_time(table)
    full = table[table["n"] == n]
    gaps = pd.DataFrame({key: rows["gap"].to_numpy() for key, rows in full.groupby("method")})
    optimum = results.table("custom")["mean_optimum"].abs().max()
    rounding = RELATIVE_TOLERANCE * gaps.mean().min() + 1e-12 * optimum
    ranking = compare(gaps, in_time=in_time, rounding=rounding)
    split, units = (
        ("the last", " They rest on runs of consecutive rows, since neighbours may be alike.")
        if in_time
        else ("a random", "")
    )
    caption = (
        f"{recommend(ranking)} Each method was trained on {n:,} rows, and tested on {split} "
        f"{len(gaps):,} that it had not seen. Left: mean gaps with 95% intervals. Right: the "
        "excess over the best method on the same rows, with 95% intervals that hold for all pairs "
        f"at once.{units} They cover the luck of the test rows, not that of the training rows. "
        f"The table gave {data.features}."
    )
    warnings = []
    if data.looks_ordered and not in_time:
        warnings.append(
            "neighbouring rows have similar costs. If they are in time order, a random "
            "split flatters the methods and these intervals are too narrow. Set split: time."
        )
    caption += "".join(f" Warning: {warning}" for warning in warnings)
    finding = Finding("Which loss to train with", recommend(ranking), warnings)
    return Plot(_intervals(ranking, results.looks), ranking, caption, findings=[finding])


def custom_learning_curve(results: Results) -> Plot:
    table = results.table("custom_gaps")
    in_time = _in_time(table)
    rows = [
        (n, method, *mean_interval(part["gap"].to_numpy(), in_time=in_time))
        for (n, method), part in table.groupby(["n", "method"])
    ]
    summary = pd.DataFrame(rows, columns=["n", "method", "estimate", "low", "high"])
    summary["low"] = summary["low"].clip(lower=0)
    return Plot(
        learning_curves(summary, [], "Training rows n", "Mean test gap", looks=results.looks),
        summary,
        f"Would more data help? Each method was trained on {'the latest' if in_time else 'random'} "
        "n training rows, and always tested on the same rows. A curve that still falls at its end "
        "would gain from more. Bands are 95% intervals over the test rows.",
    )


def recommend(ranking: pd.DataFrame) -> str:
    """Name a winner only if every other method is clearly worse."""
    worse = ranking["clearly_worse"]
    close, beaten = list(ranking["method"][~worse]), list(ranking["method"][worse])
    best = PHRASES[close[0]]
    if len(ranking) == 1:
        return f"Recommendation: none, since only {best} was tried."
    if len(close) == 1:
        advice = f"Recommendation: use {best}. It clearly beats {_listed(beaten)}."
    else:
        advice = f"Recommendation: no clear difference between {_listed(close)}."
        if beaten:
            advice += f" The lowest gap is that of {best}, which clearly beats {_listed(beaten)}."
    if "mean" in close:
        advice += " So the features bring no clear gain."
    return advice


def _listed(methods: list[str]) -> str:
    *others, last = (phrase for method, phrase in PHRASES.items() if method in methods)
    return f"{', '.join(others)} and {last}" if others else last


def _in_time(table: pd.DataFrame) -> bool:
    return bool((table["split"] == "time").all())


def _intervals(ranking: pd.DataFrame, of: Looks) -> Figure:
    figure = Figure(figsize=(7, 1.1 + 0.35 * len(ranking)))
    own, paired = figure.subplots(1, 2, sharey=True)
    looks = [of[method] for method in ranking["method"]]
    for y, (look, row) in enumerate(zip(looks, ranking.itertuples(), strict=True)):
        for axes, middle, ends in (
            (own, row.estimate, [row.low, row.high]),
            (paired, row.excess, [row.excess_low, row.excess_high]),
        ):
            axes.plot(ends, [y, y], color=look.colour)
            axes.plot(middle, y, color=look.colour, marker=look.marker, markersize=6)
    own.set_yticks(range(len(looks)), [look.label for look in looks])
    own.set(
        xlabel="Mean test gap (units of the objective)",
        xlim=(0, None),
        ylim=(len(looks) - 0.5, -0.5),
    )
    paired.axvline(0, color="0.3", linewidth=0.8, zorder=1)
    paired.set_xlabel(f"Paired excess over {PHRASES[ranking['method'][0]]}")
    return figure
