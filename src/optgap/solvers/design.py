"""Features in well-conditioned coordinates, with the penalty carried along."""

from dataclasses import dataclass

import numpy as np

from optgap.arguments import Array


@dataclass(frozen=True)
class Design:
    """Columns with a mean square of 1, on which a solver fits weights U of shape (m, columns).

    The penalty is sum(lasso * |U| + ridge * U^2), with one factor per column. `back` turns
    weights into the coefficients and intercept of the original features.
    """

    columns: Array
    lasso: Array
    ridge: Array
    back: Array

    @property
    def free(self) -> Array:
        """Which columns carry no penalty."""
        return (self.lasso == 0) & (self.ridge == 0)

    def coefficients(self, weights: Array) -> tuple[Array, Array]:
        full = weights @ self.back
        return full[:, :-1], full[:, -1]

    def least_squares(self, costs: Array) -> Array:
        """The weights of least mean squared error plus the ridge penalty."""
        n = len(self.columns)
        if self.free.all():
            return costs.T @ self.columns / n  # the columns are orthogonal
        stacked = np.vstack([self.columns, np.diag(np.sqrt(n * self.ridge))])
        targets = np.vstack([costs, np.zeros((len(self.ridge), costs.shape[1]))])
        return np.linalg.lstsq(stacked, targets)[0].T


def design_of(features: Array, fit_intercept: bool, alpha: float, penalty: str) -> Design:
    """Centre and scale the features, and drop what is constant.

    With no penalty they are also made orthogonal, which removes collinearity. A penalty depends
    on the axes, so it forbids that, but it also makes collinearity harmless.
    """
    n, k = features.shape
    mean = features.mean(axis=0) if fit_intercept else np.zeros(k)
    # Sizes are taken before centring, so that its rounding errors stay small in every column.
    size = np.abs(features).max(axis=0)
    size[size == 0] = 1
    scaled = (features - mean) / size
    if alpha:
        spread, axes = np.sqrt(np.square(scaled).mean(axis=0)), np.eye(k)
    else:
        _, spread, axes = np.linalg.svd(scaled / np.sqrt(n), full_matrices=False)
    varies = spread > 1e-12
    to_columns = axes[varies] / spread[varies, None]
    columns, slopes = scaled @ to_columns.T, to_columns / size
    back = np.column_stack([slopes, -slopes @ mean])
    unit = np.abs(slopes).sum(axis=1)
    if fit_intercept:
        columns = np.column_stack([columns, np.ones(n)])
        back, unit = np.vstack([back, np.eye(1, k + 1, k)]), np.append(unit, 0)
    lasso, ridge = (alpha, 0.0) if penalty == "l1" else (0.0, alpha)
    return Design(columns, lasso * unit, ridge * unit**2, back)
