"""Split samples for cross-validation."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import KFold, TimeSeriesSplit, check_cv

from optgap.arguments import Array
from optgap.predictors.samples import Samples


class Fold(NamedTuple):
    seen: Array
    held_out: Array


@dataclass(frozen=True)
class StudyFolds:
    """The folds of a study's methods, for any number of samples.

    In time order they hold out the later half, since a fit on a small first part would favour
    models that are too simple for the whole.
    """

    n_splits: int
    in_time: bool
    seed: int

    def split(self, X: Array, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        n = len(X)
        if n < 3:
            return iter([(np.array([0]), np.array([1]))][: n - 1])
        if not self.in_time:
            return KFold(min(self.n_splits, n), shuffle=True, random_state=self.seed).split(X)
        splits = min(self.n_splits, (n + 1) // 2)
        return TimeSeriesSplit(splits, test_size=max(n // (2 * splits), 1)).split(X)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits if X is None else len(list(self.split(X)))


def split(cv: Any, features: Array, costs: Array, shares: Array) -> tuple[Samples, list[Fold]]:
    """The samples whose share is positive, and their folds. One sample has no folds."""
    counts = shares > 0
    samples = Samples.of(features[counts], costs[counts], shares[counts])
    if isinstance(cv, numbers.Integral) and not isinstance(cv, bool) and int(cv) >= 2:
        n_splits = min(int(cv), len(samples))
        pairs = KFold(n_splits).split(samples.costs) if n_splits > 1 else []
        return samples, [Fold(*pair) for pair in pairs]
    places = np.where(counts, counts.cumsum() - 1, -1)
    try:
        pairs = [(places[seen], places[out]) for seen, out in check_cv(cv).split(features, costs)]
    except (ValueError, TypeError, IndexError) as error:
        raise ValueError(
            "cv must be a number of folds (2 or more), a scikit-learn splitter that suits these "
            f"{len(costs)} samples, or a list of (training, held-out) indices: {error}"
        ) from None
    folds = [Fold(seen[seen >= 0], out[out >= 0]) for seen, out in pairs]
    folds = [fold for fold in folds if len(fold.seen) and len(fold.held_out)]
    if not folds and len(samples) > 1:
        raise ValueError("cv gives no fold with both training and held-out samples")
    return samples, folds
