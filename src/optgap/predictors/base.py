"""What all of optgap's predictors share, whatever their model."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from optgap.arguments import Array
from optgap.labels import check_same_rows, column_labels, columns_named
from optgap.predictors.scoring import as_columns, mean_gap
from optgap.problems.problem import Problem
from optgap.solvers.fit import samples


class Predictor(MultiOutputMixin, RegressorMixin, BaseEstimator, ABC):
    """A regressor of a problem's costs. A subclass writes `_fit` and `_predict`, on arrays."""

    problem: Problem

    @abstractmethod
    def _fit(self, features: Array, costs: Array, shares: Array) -> None:
        """Set the attributes that end in an underscore. Every sample's share is positive."""

    @abstractmethod
    def _predict(self, features: Array) -> Array:
        """The costs (n, m), for features of the shape that `_fit` got."""

    # scikit-learn takes any argument that is not called X or y for metadata.
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train, and return the predictor. If that fails, it stays as it was.

        Parameters
        ----------
        X
            Features per sample (n, k), or per item (n, m, k).
        y
            Costs (n, m), or (n,) if there is one. If the problem's costs have names, the columns
            of a DataFrame or an Arrow table match them in any order.
        sample_weight
            How much each sample counts (n,). Only the ratios matter.
        """
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        check_same_rows(X=X, y=y, sample_weight=sample_weight)
        draft = clone(self)
        features, costs = validate_data(draft, X, allow_nd=True), as_columns(y)
        draft._fit(*samples(self.problem, features, costs, sample_weight))
        draft.n_features_in_, draft._per_item = features.shape[-1], features.ndim == 3
        draft._flat = np.asarray(y).ndim == 1
        draft._feature_labels = column_labels(X)
        draft.cost_names_ = self.problem.cost_names or column_labels(y)
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(vars(draft) | self.get_params(deep=False))
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The predicted costs, in the problem's order: (n, m), or (n,) if y was."""
        costs = self._costs(X)
        return costs[:, 0] if self._flat else costs

    def decide(self, X: ArrayLike) -> Array:
        """The optimal decisions for the predicted costs: (n, variables)."""
        return self.problem.decide(self._costs(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Minus the mean gap, so that higher is better."""
        check_same_rows(X=X, y=y, sample_weight=sample_weight)
        predicted = self._costs(X)
        actual = self.problem.cost_matrix("y", as_columns(y), self.cost_names_)
        return -mean_gap(self.problem, predicted, actual, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the score is not R^2, and is never above 0
        return tags

    def _costs(self, features: Any) -> Array:
        check_is_fitted(self, "cost_names_")
        if self._per_item:
            features = validate_data(clone(self), features, allow_nd=True)
            if features.shape[1:] != (shape := (self.problem.n_costs, self.n_features_in_)):
                raise ValueError(
                    f"X must have shape (n, {shape[0]}, {shape[1]}), as it had in fit, "
                    f"but it has shape {features.shape}"
                )
            return self._predict(features)
        # scikit-learn checks only labels that are text.
        if self._feature_labels and not hasattr(self, "feature_names_in_"):
            features = columns_named("X", features, self._feature_labels)
        return self._predict(validate_data(self, features, reset=False))
