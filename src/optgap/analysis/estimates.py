"""A metric's estimate and interval, for each group of a table's rows."""

import pandas as pd

from optgap.analysis.bootstrap import Statistic, interval

SUMMARY = ["instances", "estimate", "low", "high"]


def summarise(
    table: pd.DataFrame, keys: list[str], metric: str, statistic: Statistic
) -> pd.DataFrame:
    """Per combination of `keys`: the instances, and the metric's estimate, low and high."""
    groups = table.dropna(subset=metric).groupby(keys, dropna=False)
    rows = [(*values, *summary_of(group, metric, statistic)) for values, group in groups]
    return pd.DataFrame(rows, columns=[*keys, *SUMMARY])


def summary_of(rows: pd.DataFrame, metric: str, statistic: Statistic) -> tuple[float, ...]:
    """The values of `SUMMARY`, from rows of which each instance has equally many."""
    instances = rows["instance"].nunique()
    ordered = rows.sort_values("instance", kind="stable")[metric].to_numpy()
    return instances, *interval(ordered.reshape(instances, -1), statistic)
