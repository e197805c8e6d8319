"""Compare methods that were tested on the same rows, and say no more than the rows show."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from optgap.arguments import Array

ERROR_RATE = 0.05
FEWEST_BLOCKS, MOST_BLOCKS = 3, 10
BLOCK_WORTH = 10


def mean_interval(
    values: Array, *, in_time: bool, error_rate: float = ERROR_RATE, block_worth: int = BLOCK_WORTH
) -> tuple[float, float, float]:
    """The mean and Student's interval. For rows in time order, its units are runs of rows.

    Each run holds as much evidence as `block_worth` independent rows, if there are enough.
    """
    units = values
    if in_time:
        blocks = np.array_split(values, _blocks(values, block_worth))
        units = np.array([block.mean() for block in blocks])
    reach = stdtrit(len(units) - 1, 1 - error_rate / 2) * units.std(ddof=1) / np.sqrt(len(units))
    return values.mean(), values.mean() - reach, values.mean() + reach


def _blocks(values: Array, worth: int) -> int:
    """Few enough blocks that their means are nearly independent: fewer if the rows are alike."""
    n = len(values)
    spectrum = np.abs(np.fft.rfft(values - values.mean(), 2 * n)) ** 2
    covariances = np.fft.irfft(spectrum)[:n]
    # Past the first lag that is not positive, the estimates are mostly noise.
    lasting = covariances[1 : np.argmax(covariances <= 0)]
    independent_rows = n / (1 + 2 * lasting.sum() / (covariances[0] or 1))
    return int(np.clip(independent_rows // worth, FEWEST_BLOCKS, MOST_BLOCKS))


def excess_interval(
    gaps: pd.DataFrame, method: str, other: str, **units: Any
) -> tuple[float, float, float]:
    """From a column of gaps per method: the mean excess of one method's gap over another's.

    Which pairs matter is known only after looking, so the interval holds for all pairs of columns
    at once (Bonferroni). `units` are `in_time` and `block_worth`.
    """
    pairs = max(math.comb(gaps.shape[1], 2), 1)
    excess = (gaps[method] - gaps[other]).to_numpy()
    return mean_interval(excess, error_rate=ERROR_RATE / pairs, **units)


def compare(gaps: pd.DataFrame, *, rounding: float = 0.0, **units: Any) -> pd.DataFrame:
    """Each method's mean gap, and its excess over the first, the best.

    An excess within `rounding` is never clear.
    """
    ranked = list(gaps.mean().sort_values(kind="stable").index)
    rows = []
    for method in ranked:
        mean, low, high = mean_interval(gaps[method].to_numpy(), **units)
        paired = excess_interval(gaps, method, ranked[0], **units)
        rows.append((method, mean, max(low, 0), high, *paired, paired[1] > rounding))
    columns = ["estimate", "low", "high", "excess", "excess_low", "excess_high", "clearly_worse"]
    return pd.DataFrame(rows, columns=["method", *columns])
