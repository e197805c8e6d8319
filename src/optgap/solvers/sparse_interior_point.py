"""The exact solver for any convex problem: an interior-point method over sparse rows and bounds.

It solves the same dual as `interior_point`, but needs no chart. So it takes large and unbounded
sets, outsize known costs and features per item.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from optgap import progress
from optgap.arguments import Array
from optgap.errors import SolverError
from optgap.problems.problem import rise
from optgap.solvers import memory
from optgap.solvers.certificate import TOLERANCE, Fit, allowance
from optgap.solvers.certify import certify, dual_bound
from optgap.solvers.sparse_path import SparsePath
from optgap.solvers.sparse_schur import Reduction, reduction_of
from optgap.solvers.standard_form import StandardForm
from optgap.solvers.threads import blas_threads_for
from optgap.solvers.training import Training

NAME = "sparse interior-point"
MAX_ITERATIONS = 150
ARRAYS = 40  # with an entry for each variable and row of each program
# With few samples for each coefficient, the optimum can lie thousands of costs from least squares.
# A path that starts near the data then crawls after it, and one that starts far out is quick.
REACHES = (1.0, 100.0, 1e4)


def obstacle(training: Training) -> str | None:
    """The least that it could need. `solve` asks again, once it knows the factors' pattern."""
    region, order = training.form.region, training.guess.size
    if training.guess.ndim == 2 and training.design.free.all():
        equations = np.count_nonzero(region.row_lower == region.row_upper)
        order = min(order, max(len(region.lower) - equations, 0) * training.guess.shape[1])
    return _too_large(training, order, entries=0)


def _too_large(training: Training, order: int, entries: int) -> str | None:
    """For a Schur complement of this order, and this many entries in each program's factor."""
    form, is_per_item = training.form, training.guess.ndim == 1
    per_program = entries + ARRAYS * sum(form.region.matrix.shape)
    schur = (3.5 if is_per_item else 1.6) * order**2
    return memory.too_large(8 * (len(form.linear) * per_program + schur))


def solve(training: Training) -> Fit:
    """Among equal optima it stays near least squares."""
    standard = StandardForm(training.form)
    reduction = reduction_of(standard, training.design)
    if reason := _too_large(training, len(reduction.moving), len(standard.pattern.rows)):
        raise SolverError(reason)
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
            began = perf_counter()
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
            elif self._is_nearly_late(perf_counter() - began) and hurried_at == np.inf:
                hurried_at = path.gap
                list(self._hurry(path))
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
        side = path.without_proximal()
        for _ in range(6):
            self._prove(self.weights, *side.solution()[1:])
            yield
            if self.bound or self.training.is_late:
                return
            try:
                side.step(least_gap=path.gap / 10)
            except SolverError:
                return

    def _is_nearly_late(self, step_seconds: float) -> bool:
        """Whether a fit that is to be kept has just the time left to prove a bound."""
        training = self.training
        is_kept = training.controls.on_limit == "keep"
        return is_kept and perf_counter() + 5 * step_seconds > training.deadline

    def _crawls(self, gaps: list[float], reach: float) -> bool:
        """Whether the gap hardly falls, while the weights have left the region they began in."""
        away = np.abs(self.weights - self.training.guess).max() / self.training.cost_size
        return len(gaps) > 5 and gaps[-1] > 0.25 * gaps[-6] and away > 10 * reach
