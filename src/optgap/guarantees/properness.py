"""Whether a loss for a binary outcome is proper."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

from optgap.guarantees.arguments import elementwise


def is_proper(loss_if_one: Callable[[Any], Any], loss_if_zero: Callable[[Any], Any]) -> bool:
    """Whether the true probability always minimises the expected loss.

    Each argument maps an estimate to its loss under one outcome. The test runs on a grid inside
    (0, 1) with steps of 0.0001, and finer ones near the ends: False is proved by a counterexample,
    and True holds on that grid.

    Examples
    --------
    >>> is_proper(lambda q: (1 - q) ** 2, lambda q: q**2)
    True
    """
    tails = expit(np.linspace(-20, -9.5, 50))
    grid = np.r_[tails, np.linspace(0, 1, 10_001)[1:-1], 1 - tails[::-1]]
    losses = []
    for name, function in (("loss_if_one", loss_if_one), ("loss_if_zero", loss_if_zero)):
        losses.append(values := elementwise(name, function)(grid))
        if not np.isfinite(values).all():
            where = grid[~np.isfinite(values)][0]
            raise ValueError(f"{name} must be finite inside (0, 1), but is not at {where:g}")
    one, zero = losses
    # The expected loss is linear in eta, so if no neighbour beats the truth, nothing does.
    sizes = np.abs(one) + np.abs(zero)
    rounding = 1e-14 * (sizes[1:] + sizes[:-1] + np.median(sizes))
    from_below, from_above = (
        eta * np.diff(one) + (1 - eta) * np.diff(zero) for eta in (grid[:-1], grid[1:])
    )
    return bool((from_below >= -rounding).all() and (from_above <= rounding).all())
