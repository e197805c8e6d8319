"""Checks of the numbers and functions that the guarantees take."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from optgap.arguments import Array

Function = Callable[[Array], Array]


def within(name: str, values: Any, high: float, *, above_zero: bool = False) -> Array:
    """A number, or an array of numbers, from 0 to `high`."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a number or an array of numbers: {error}") from None
    inside = (array > 0 if above_zero else array >= 0) & (array <= high)
    if not inside.all():
        interval = f"{'(' if above_zero else '['}0, {high:g}]"
        raise ValueError(f"{name} must lie in {interval}, but has the value {array[~inside][0]}")
    return array


def plain(values: Any) -> Any:
    """A float for one number, so that a number in gives a number out."""
    return float(values) if np.ndim(values) == 0 else values


def elementwise(name: str, function: Any) -> Function:
    """Let a function of one number take arrays. It gives NaN where its arithmetic fails."""
    if not callable(function):
        raise ValueError(f"{name} must be a function of one number, not {function!r}")

    def at(point: float) -> float:
        try:
            return float(function(point))
        except OverflowError:
            return np.inf
        except (ArithmeticError, ValueError):
            return np.nan

    def each(points: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.reshape([at(point) for point in points.ravel().tolist()], points.shape)

    def at_once(points: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.array(function(points.flatten()), dtype=float).reshape(points.shape)

    probe = np.array([0.0, 0.2, 0.5, 0.9, 1.0])
    expected = each(probe[1:-1])
    with contextlib.suppress(Exception):  # code for scalars fails on an array in many ways
        if np.allclose(at_once(probe)[1:-1], expected, rtol=1e-12, atol=0):
            return at_once
    return each
