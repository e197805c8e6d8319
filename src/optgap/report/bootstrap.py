"""Intervals from resampling instances, which are the independent units of a study."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from optgap.arguments import Array

RESAMPLES = 2000


def median(values: Array) -> float:
    """For resampling, where numpy.median's own overhead would take most of the time."""
    ordered = np.sort(values, axis=None)
    return (ordered[(ordered.size - 1) // 2] + ordered[ordered.size // 2]) / 2


def interval(by_instance: Array, statistic: Callable[[Array], float]) -> tuple[float, float, float]:
    """The statistic of an array with one row per instance, and its 95% percentile interval.

    Rows are resampled whole, so whatever shares a row stays paired. One row has no interval.
    """
    estimate, n = float(statistic(by_instance)), len(by_instance)
    if n < 2:
        return estimate, np.nan, np.nan
    rng = np.random.default_rng(0)
    draws = [statistic(by_instance[rng.integers(n, size=n)]) for _ in range(RESAMPLES)]
    low, high = np.quantile(draws, [0.025, 0.975])
    return estimate, float(low), float(high)


def summarise(
    table: pd.DataFrame, keys: list[str], metric: str, statistic: Callable[[Array], float]
) -> pd.DataFrame:
    """Per combination of `keys`: the instances, and the metric's estimate, low and high."""
    rows = []
    for values, group in table.dropna(subset=metric).groupby(keys, dropna=False):
        instances = group["instance"].nunique()
        ordered = group.sort_values("instance", kind="stable")[metric].to_numpy()
        rows.append((*values, instances, *interval(ordered.reshape(instances, -1), statistic)))
    return pd.DataFrame(rows, columns=[*keys, "instances", "estimate", "low", "high"])
