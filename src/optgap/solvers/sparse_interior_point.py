"""The exact solver for any convex problem: an interior-point method over sparse rows and bounds.

It solves the same dual as `interior_point`, but needs no chart. So it takes large and unbounded
sets, outsize known costs and features per item.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from optgap import progress
from optgap.arguments import Array
from optgap.errors import SolverError
from optgap.problems.problem import rise
from optgap.solvers import effort
from optgap.solvers.certificate import TOLERANCE, Fit, allowance
from optgap.solvers.certify import certify, dual_bound
from optgap.solvers.sparse_path import SparsePath
from optgap.solvers.sparse_schur import Reduction, reduction_of
from optgap.solvers.standard_form import StandardForm
from optgap.solvers.threads import blas_threads_for
from optgap.solvers.training import Training

NAME = "sparse interior-point"
MAX_ITERATIONS = 150
# With few samples for each coefficient, the optimum can lie thousands of costs from least squares.
# A path that starts near the data then crawls after it, and one that starts far out is quick.
REACHES = (1.0, 100.0, 1e4)


def obstacle(training: Training) -> str | None:
    return effort.too_large(effort.of_training(training).memory)


def solve(training: Training) -> Fit:
    """Among equal optima it stays near least squares."""
    reduction = reduction_of(StandardForm(training.form), training.design)
    search = _Search(training, reduction, training.guess)
    with blas_threads_for(len(reduction.moving)), np.errstate(all="ignore"):
        for reach in REACHES:
            if fitted := search.follow(reach):
                return fitted
    raise SolverError(search.failure)


@dataclass
class _Search:
    """Follows paths, and keeps the best dual point that any of them has met."""

    training: Training
    reduction: Reduction
    weights: Array
    bound: float = 0.0
    proof: tuple[Array, ...] = ()
    failure: str = "it did not converge"

    def follow(self, reach: float) -> Fit | None:
        training, tol = self.training, self.training.controls.tol
        path = SparsePath(self.reduction, training.guess, reach * training.cost_size)
        scale = training.cost_size * self.reduction.standard.typical_amount
        gaps, wanted, tries, hurried_at = [path.gap], 0.0, 0, np.inf
        for _ in range(MAX_ITERATIONS):
            if training.is_late:
                return training.at_limit(NAME, self.weights, self.bound)
            try:
                path.step(least_gap=0.03 * wanted / 2**tries)
            except SolverError as error:
                self.failure = str(error)
                return None
            solution = path.solution()
            value = self._value(*solution[:2])
            if not np.isfinite(value + path.gap) or value > 1e12 * reach * scale:
                return None
            self.weights, wanted = solution[0], allowance(max(value, 0), scale, min(tol, TOLERANCE))
            gaps.append(path.gap)
            progress.step(gap=path.gap / max(value + path.gap, wanted))

            if path.gap <= wanted / 2:
                self._prove(*solution)
                if fitted := self._certified(value + path.gap, scale, tries > 2):
                    return fitted
                if (tries := tries + 1) > 8:
                    return None
            elif tol > 10 * TOLERANCE and path.gap <= min(tol * value / 4, hurried_at / 10):
                hurried_at = path.gap
                for _ in self._hurry(path):
                    if fitted := self._certified(value + path.gap, scale, False):
                        return fitted
            elif reach < REACHES[-1] and self._crawls(gaps, reach):
                return None
        return None

    def _value(self, weights: Array, points: Array) -> float:
        """The dual objective, whether or not the point is feasible yet."""
        form, design = self.training.form, self.training.design
        rises = rise(form.linear, form.hessian, form.anchor, points)
        return -design.mean(rises) - float((design.ridge * weights**2).sum())

    def _prove(self, weights: Array, points: Array, prices: Array) -> None:
        bound = dual_bound(self.training.form, self.training.design, weights, points, prices)
        if bound >= self.bound:
            self.bound, self.proof = bound, (points, prices)

    def _certified(self, estimate: float, scale: float, anyway: bool) -> Fit | None:
        """Recomputing the objective takes a decision per sample, so wait until it should pass."""
        if anyway or estimate - self.bound <= allowance(
            estimate, scale, self.training.controls.tol
        ):
            try:
                return certify(self.training, NAME, self.weights, *self.proof)
            except SolverError as error:
                self.failure = str(error)
        return None

    def _hurry(self, path: SparsePath) -> Iterator[None]:
        """Prove a bound well before the end of the path, where the proximal term unbalances it."""
        side = path.unleashed()
        for _ in range(6):
            self._prove(self.weights, *side.solution()[1:])
            yield
            if self.bound or self.training.is_late:
                return
            try:
                side.step(least_gap=path.gap / 10)
            except SolverError:
                return

    def _crawls(self, gaps: list[float], reach: float) -> bool:
        """Whether the gap hardly falls, while the weights have left the region they began in."""
        away = np.abs(self.weights - self.training.guess).max() / self.training.cost_size
        return len(gaps) > 5 and gaps[-1] > 0.25 * gaps[-6] and away > 10 * reach
