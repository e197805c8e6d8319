"""Random numbers from a user's `random_state`."""

import numbers
from typing import Any

import numpy as np


def generator(random_state: Any) -> np.random.Generator:
    """None gives other numbers each time, as in scikit-learn."""
    is_whole = isinstance(random_state, numbers.Integral) and not isinstance(random_state, bool)
    if random_state is not None and not (is_whole and random_state >= 0):
        raise ValueError(f"random_state must be a whole number, 0 or more, but is {random_state!r}")
    return np.random.default_rng(random_state)
