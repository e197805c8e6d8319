"""Figure 2."""

import pandas as pd

from optgap.analysis.bootstrap import median
from optgap.analysis.estimates import SUMMARY, summary_of
from optgap.analysis.facets import learning_curves, sample_note
from optgap.analysis.plot import Plot
from optgap.analysis.results import Results


def figure2(results: Results) -> Plot:
    keys = [*results.keys, "method"]
    groups = results.groups("portfolio", keys, ["instance", "gap"])
    rows = [(*cell.values(), *summary_of(gaps, "gap", median)) for cell, gaps in groups]
    summary = pd.DataFrame(rows, columns=[*keys, *SUMMARY])
    y_label = "Median test gap (% daily return)"
    return Plot(
        learning_curves(summary, results.keys, "Training days n", y_label, titled="m"),
        summary,
        "Figure 2. Long-only portfolios of m stocks. The median optimality gap over all instances "
        "and test days, in percentage points of risk-adjusted daily return. Bands are 95% "
        f"bootstrap intervals over instances. {sample_note(summary, results.keys)}",
    )
