"""Compare methods that were tested on the same rows, and say no more than the rows show."""

import math

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from optgap.arguments import Array

ERROR_RATE = 0.05
FEWEST_BLOCKS, MOST_BLOCKS = 3, 10
INDEPENDENT_ROWS_PER_BLOCK = 10


def mean_interval(
    values: Array, *, in_time: bool, error_rate: float = ERROR_RATE
) -> tuple[float, float, float]:
    """The mean and Student's interval. For rows in time order, its units are runs of rows."""
    units = values
    if in_time:
        units = np.array([block.mean() for block in np.array_split(values, _blocks(values))])
    reach = stdtrit(len(units) - 1, 1 - error_rate / 2) * units.std(ddof=1) / np.sqrt(len(units))
    return values.mean(), values.mean() - reach, values.mean() + reach


def _blocks(values: Array) -> int:
    """Few enough blocks that their means are nearly independent: fewer if the rows are alike."""
    n = len(values)
    spectrum = np.abs(np.fft.rfft(values - values.mean(), 2 * n)) ** 2
    covariances = np.fft.irfft(spectrum)[:n]
    # Past the first lag that is not positive, the estimates are mostly noise.
    lasting = covariances[1 : np.argmax(covariances <= 0)]
    independent_rows = n / (1 + 2 * lasting.sum() / (covariances[0] or 1))
    return int(np.clip(independent_rows // INDEPENDENT_ROWS_PER_BLOCK, FEWEST_BLOCKS, MOST_BLOCKS))


def compare(gaps: pd.DataFrame, *, in_time: bool, rounding: float = 0.0) -> pd.DataFrame:
    """From a column of gaps per method: each one's mean, and its excess over the first, the best.

    The best is known only after looking, so the intervals of the excess hold for all pairs at once
    (Bonferroni). An excess within `rounding` is never clear.
    """
    ranked = list(gaps.mean().sort_values(kind="stable").index)
    pairs = max(math.comb(len(ranked), 2), 1)
    rows = []
    for method in ranked:
        mean, low, high = mean_interval(gaps[method].to_numpy(), in_time=in_time)
        excess = (gaps[method] - gaps[ranked[0]]).to_numpy()
        paired = mean_interval(excess, in_time=in_time, error_rate=ERROR_RATE / pairs)
        rows.append((method, mean, max(low, 0), high, *paired, paired[1] > rounding))
    columns = ["estimate", "low", "high", "excess", "excess_low", "excess_high", "clearly_worse"]
    return pd.DataFrame(rows, columns=["method", *columns])
