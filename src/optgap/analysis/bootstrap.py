"""Intervals from resampling instances, which are the independent units of a study."""

from collections.abc import Callable

import numpy as np

from optgap.arguments import Array

Statistic = Callable[[Array], float]
RESAMPLES = 2000


def median(values: Array) -> float:
    """For resampling, where numpy.median's own overhead would take most of the time."""
    ordered = np.sort(values, axis=None)
    return (ordered[(ordered.size - 1) // 2] + ordered[ordered.size // 2]) / 2


def interval(by_instance: Array, statistic: Statistic) -> tuple[float, float, float]:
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
