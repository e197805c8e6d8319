"""How the samples' small programs meet the weights. Both fast routes build on this."""

import numpy as np

from optgap.arguments import Array
from optgap.losses.convex import MaxForm
from optgap.solvers.design import Design


class Coupling:
    """In the chart's coordinates y, sample i minimises (linear_i - pull_i)'y + y'(hessian)y/2.

    Its pull is matrix' U w_i, for weights U. All sums here run over the samples.
    """

    def __init__(self, form: MaxForm, design: Design) -> None:
        self.chart = chart = form.region.chart
        self.matrix = form.gain * chart.basis[form.coupled]
        self.linear, self.hessian = chart.pull_back(form.linear, form.hessian)
        self.ridge = 2 * len(form.linear) * design.ridge
        self.offset = form.gain * (chart.centre - form.anchor)[:, form.coupled].T @ design.columns
        left, right = np.tril_indices(design.columns.shape[1])
        self.pairs = design.columns[:, left] * design.columns[:, right]  # each w_i w_i', packed
        self._square = unpacking(design.columns.shape[1])

    def gradient(self, weights: Array, moments: Array) -> Array:
        """Of the summed loss and ridge, given sum(y_i w_i'). A dual point makes it zero."""
        return self.offset + self.matrix @ moments + self.ridge * weights

    def schur(self, responses: Array) -> Array:
        """The gradient's derivative (m, k, m, k), given sum(pair_i * dy_i/dpull_i) per pair."""
        blocks = self.matrix @ responses @ self.matrix.T
        schur = np.ascontiguousarray(blocks[self._square].transpose(2, 0, 3, 1))
        np.einsum("jaja->ja", schur)[:] += self.ridge
        return schur

    def is_balanced(self, gradient: Array) -> bool:
        """Whether a gradient is far below what a certificate allows."""
        return np.abs(gradient).max() <= 1e-9 * len(self.linear) * np.abs(self.matrix).max()

    def dual_point(self, points: Array) -> Array:
        return self.chart.centre + points @ self.chart.basis.T


def unpacking(size: int) -> Array:
    """For each entry of a symmetric matrix, its place in the packed lower triangle."""
    index = np.arange(size)
    row, column = np.maximum.outer(index, index), np.minimum.outer(index, index)
    return row * (row + 1) // 2 + column
