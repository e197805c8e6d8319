"""Figure 2."""

from optgap.report.bootstrap import median, summarise
from optgap.report.facets import learning_curves, sample_note
from optgap.report.plot import Plot, Results


def figure2(results: Results) -> Plot:
    summary = summarise(results.table("portfolio"), [*results.keys, "method"], "gap", median)
    y_label = "Median test gap (% daily return)"
    return Plot(
        learning_curves(summary, results.keys, "Training days n", y_label, titled="m"),
        summary,
        "Figure 2. Long-only portfolios of m stocks. The median optimality gap over all instances "
        "and test days, in percentage points of risk-adjusted daily return. Bands are 95% "
        f"bootstrap intervals over instances. {sample_note(summary, results.keys)}",
    )
