"""Slopes, minima and convex envelopes of a function that is known only by its values."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import isotonic_regression

from optgap.arguments import Array
from optgap.guarantees.arguments import Function


def lower_hull(x: Array, y: Array) -> Array:
    """The indices of the corners of the largest convex function below the points, for rising x."""
    return isotonic_regression(np.diff(y) / np.diff(x), weights=np.diff(x)).blocks


def last_below(function: Function, levels: Array, low: Array, high: Array) -> Array:
    """The largest x in [low, high] where a rising function is at most each level, rounded up."""
    for _ in range(44):
        middle = (low + high) / 2
        below = function(middle) <= levels
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return high


def least(function: Callable[[Array], Array], *, points: int, valleys: int, rounds: int) -> Array:
    """The minima over [0, 1] of a batch of functions, which maps (batch or 1, k) to (batch, k).

    It scans a grid, then closes in on its lowest valleys, by a factor of 4 in each round.
    """
    grid = np.linspace(0, 1, points)
    values = function(grid[None])
    walls = np.pad(values, ((0, 0), (1, 1)), constant_values=np.inf)
    is_valley = (values <= walls[:, :-2]) & (values <= walls[:, 2:])
    centres = grid[np.argsort(np.where(is_valley, values, np.inf), axis=1)[:, :valleys]]
    offsets = np.linspace(-0.75, 0.75, 7) * grid[1]
    for _ in range(rounds):
        trials = np.clip(centres[..., None] + offsets, 0, 1)
        values = function(trials.reshape(len(trials), -1)).reshape(trials.shape)
        centres = np.take_along_axis(trials, values.argmin(axis=2)[..., None], axis=2)[..., 0]
        offsets /= 4
    return values.reshape(len(values), -1).min(axis=1)


def slope(function: Function, points: Array, noise: float) -> Array:
    """The derivative of a convex or concave function on [0, 1], whose values are off by `noise`.

    At a kink it is the mean of both sides. At 0 and 1 it is one-sided, and may be infinite.
    """
    slopes = np.zeros(points.shape)
    inner = (points > 0) & (points < 1)
    if inner.any():
        slopes[inner] = _inner_slope(function, np.clip(points[inner], 1e-300, 1 - 2.0**-46), noise)
    for end, inward in ((0.0, 1.0), (1.0, -1.0)):
        if (near := np.abs(points - end) < 1e-7).any():
            # Steps that fit in so small a gap drown in noise, but the slope lies between these two.
            at_end = _end_slope(function, end, inward, noise)
            close, step = points[near], inward / 2**24
            chords = (function(close + step) - function(close)) / step
            held = np.clip(slopes[near], np.minimum(chords, at_end), np.maximum(chords, at_end))
            slopes[near] = np.where(close == end, at_end, held)
    return slopes


def _inner_slope(function: Function, points: Array, noise: float) -> Array:
    """Richardson's extrapolation, with steps that halve until two estimates agree."""

    def central(where: Array, step: Array) -> Array:
        return (function(where + step) - function(where - step)) / (2 * step)

    # With powers of 2, the steps are exact.
    step = 2.0 ** np.floor(np.log2(np.minimum(points, 1 - points) / 8))
    recent = [central(points, step / 2**k) for k in range(3)]
    step /= 4
    slopes, errors = np.zeros(len(points)), np.full(len(points), np.inf)
    pending = np.arange(len(points))
    for _ in range(40):
        before = (recent[0] - 20 * recent[1] + 64 * recent[2]) / 45
        step /= 2
        recent = [*recent[1:], central(points[pending], step)]
        change = np.abs((recent[0] - 20 * recent[1] + 64 * recent[2]) / 45 - before)
        agreed = change <= 2 * noise / step + 1e-10 * np.abs(before)
        better = agreed | (change < errors[pending])
        slopes[pending[better]], errors[pending[better]] = before[better], change[better]
        going = ~agreed & (step > np.spacing(points[pending]))
        pending, step, recent = pending[going], step[going], [one[going] for one in recent]
        if not len(pending):
            break
    return slopes


def _end_slope(function: Function, end: float, inward: float, noise: float) -> float:
    """The limit of ever shorter chords, by Aitken's extrapolation."""
    steps = inward * 2.0 ** np.array([-20, -22, -24])
    chords = (function(end + steps) - function(np.array([end]))) / steps
    first, second = np.diff(chords)
    if abs(second) <= 4 * noise / abs(steps[-1]):
        return chords[1] + first / 3
    if abs(second) >= 0.99 * abs(first):
        return np.copysign(np.inf, second)
    return chords[-1] + second**2 / (first - second)
