"""The modulus of convexity of a Bayes risk, with its convex envelope and its order function."""

from functools import cached_property

import numpy as np

from optgap.arguments import Array
from optgap.guarantees.arguments import Function
from optgap.guarantees.calculus import last_below, least, lower_hull, slope

# Below this share of delta(1), rounding leaves too few digits of delta to differentiate.
RESOLVED = 1e-6


def least_jensen_gap(bayes_risk: Function, distances: Array) -> Array:
    """The modulus by its definition: the least Jensen gap of two points at each distance."""

    def of_block(block: Array) -> Array:
        def gaps(shares: Array) -> Array:
            left = shares * (1 - block[:, None])
            right = np.minimum(left + block[:, None], 1)
            return bayes_risk((left + right) / 2) - (bayes_risk(left) + bayes_risk(right)) / 2

        return least(gaps, points=257, valleys=3, rounds=12)

    flat, values = distances.ravel(), np.empty(distances.size)
    for first in range(0, len(flat), 256):
        values[first : first + 256] = of_block(flat[first : first + 256])
    return np.maximum(values, 0).reshape(distances.shape)


class Modulus:
    """A modulus delta on [0, 1], whose values are off by up to `noise`."""

    def __init__(self, delta: Function, noise: float) -> None:
        self.delta, self.noise = delta, noise

    def envelope(self, distances: Array) -> Array:
        values = self.delta(distances)
        for ends, heights in self._bridges:
            line = np.interp(distances, ends, heights, left=np.inf, right=np.inf)
            values = np.minimum(values, line)
        return values

    def inverse(self, levels: Array) -> Array:
        ends = np.zeros(levels.shape), np.ones(levels.shape)
        found = last_below(self.envelope, levels + self.noise, *ends)
        return np.where(levels > 0, found, 0) if self.is_positive else found

    def order(self, distances: Array) -> Array:
        """Where the envelope is lost in rounding, a parabola continues the order down to 0."""
        start = self._resolved_from
        orders = np.empty(distances.shape)
        resolved = distances >= start
        orders[resolved] = self._measured_order(distances[resolved])
        orders[~resolved] = np.polyval(self._order_near_zero, distances[~resolved] / start)
        return orders

    @cached_property
    def is_positive(self) -> bool:
        """Whether delta leaves 0 like a power of the distance, and not after a flat stretch."""
        start = self._resolved_from
        if start > 1 / 3:
            return False
        return bool(self.delta(np.array(start / 2)) > 4 * self.noise)

    @cached_property
    def _resolved_from(self) -> float:
        grid = np.geomspace(1e-4, 1, 65)
        values = self.delta(grid)
        resolved = values > max(RESOLVED * values[-1], 1e6 * self.noise)
        return float(grid[resolved.argmax()]) if resolved.any() else 1.0

    @cached_property
    def _order_near_zero(self) -> Array:
        multiples = np.array([1.0, 2.0, 3.0])
        return np.polyfit(multiples, self._measured_order(self._resolved_from * multiples), 2)

    def _measured_order(self, distances: Array) -> Array:
        slopes = np.full(distances.shape, np.nan)
        for (left, right), (low, high) in self._bridges:
            slopes[(distances > left) & (distances <= right)] = (high - low) / (right - left)
        free = np.isnan(slopes)
        slopes[free] = slope(self.envelope, distances[free], self.noise)
        return distances * slopes / self.envelope(distances)

    @cached_property
    def _bridges(self) -> list[tuple[Array, Array]]:
        """The straight pieces on which the envelope passes below delta: their ends and heights."""
        x = np.linspace(0, 1, 513)
        y = self.delta(x)
        for spacing in x[1] / 8.0 ** np.arange(1, 6):
            ends = x[self._bridged(x, y)].reshape(-1, 1)
            closer = np.setdiff1d(np.clip(ends + spacing * np.arange(-8, 9), 0, 1), x)
            order = np.argsort(np.r_[x, closer])
            x, y = np.r_[x, closer][order], np.r_[y, self.delta(closer)][order]
        return [(x[pair], y[pair]) for pair in self._bridged(x, y)]

    def _bridged(self, x: Array, y: Array) -> Array:
        corners = lower_hull(x, y)
        above = y - np.interp(x, x[corners], y[corners])
        deep = np.maximum.reduceat(above, corners[:-1]) > 1e-10 * y[corners[1:]] + 100 * self.noise
        return np.c_[corners[:-1], corners[1:]][deep]


class ConvexModulus(Modulus):
    """A modulus that is convex and positive, with its order function in closed form."""

    is_positive = True

    def __init__(self, delta: Function, order: Function) -> None:
        super().__init__(delta, noise=0.0)
        self._order = order

    def envelope(self, distances: Array) -> Array:
        return self.delta(distances)

    def order(self, distances: Array) -> Array:
        with np.errstate(divide="ignore"):
            # Each of these orders has reached its limit by here, and delta has not underflowed.
            return self._order(np.maximum(distances, 1e-100))
