"""A metric's estimate and interval, for each group of a table's rows."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from optgap.analysis.bootstrap import Statistic, interval

BAND = ["estimate", "low", "high"]


def summarise(
    groups: Iterable[tuple[Any, pd.DataFrame]], keys: list[str], metric: str, statistic: Statistic
) -> pd.DataFrame:
    """A row per group: its values of `keys`, its number of instances, and the metric's `BAND`.

    `groups` come from `DataFrame.groupby` or `Results.groups`. In a group, each instance has
    equally many rows.
    """
    summary = []
    for values, rows in groups:
        rows = rows.dropna(subset=metric).sort_values("instance", kind="stable")
        if instances := rows["instance"].nunique():
            by_instance = rows[metric].to_numpy(float).reshape(instances, -1)
            summary.append((*values, instances, *interval(by_instance, statistic)))
    return pd.DataFrame(summary, columns=[*keys, "instances", *BAND])


def in_percent(summary: pd.DataFrame) -> pd.DataFrame:
    return summary.assign(**(100 * summary[BAND]))
