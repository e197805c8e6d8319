"""Figure 3."""

import numpy as np
import pandas as pd

from optgap.report.bootstrap import summarise
from optgap.report.facets import learning_curves
from optgap.report.plot import Plot, Results

STARTS = {"descent": "local descent, then", "ls": "least-squares start,", "none": "no start,"}


def figure3(results: Results) -> Plot:
    table = results.table("knapsack")
    table["variant"] = table.apply(milp_settings, axis=1)
    keys = [*results.keys, "method", "variant"]
    summary = summarise(table, keys, "relative_gap", np.mean)
    percent = summary.assign(**(100 * summary[["estimate", "low", "high"]]))
    caption = (
        "Figure 3. Fractional knapsacks whose values are a power of a linear function of the "
        "features. The test gap relative to the optimum, averaged over test points and instances. "
        "Bands are 95% bootstrap intervals over instances."
    )
    if table["left_out"].any():
        share = table["left_out"].sum() / table["test_size"].sum()
        caption += f" Left out: the {share:.2%} of test points whose optimum is 0."
    labels = ("Training samples n", "Mean relative test gap (%)")
    return Plot(learning_curves(percent, results.keys, *labels, titled="degree"), summary, caption)


def milp_settings(row: pd.Series) -> str:
    """The legend's words for a MILP's start and budget."""
    if row["method"] != "reg":
        return ""
    by_time = pd.isna(row["work_limit"])
    budget = f"{row['time_limit']:g} s" if by_time else f"{row['work_limit']:g} nodes"
    return f"λ = {row['lam']:g}; {STARTS[row['start']]} {budget} of MILP"
