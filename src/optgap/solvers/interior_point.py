"""The fast route for any polytope: an interior-point method that is linear in the samples.

It solves the dual of training (see `MaxForm`), where the samples meet only through the weights.
Eliminating each sample leaves one small system in the weights, the Schur complement.
"""

import time
from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np
from scipy.linalg import lapack

from optgap.arguments import Array
from optgap.losses.convex import MaxForm
from optgap.problems.chart import independent_columns
from optgap.solvers.barrier import Barrier
from optgap.solvers.coupling import Coupling, unpacking
from optgap.solvers.design import Design
from optgap.solvers.errors import SolverError

MAX_ITERATIONS = 150
MAX_BYTES = 8e9
# Far tighter than a certificate needs, so that predictions that tie at the optimum tie here.
GAP = 1e-11
BLOCK_ENTRIES = 50_000  # so that a block's arrays stay in the processor's cache


def solve(
    form: MaxForm, design: Design, guess: Array, zero_loss: float, deadline: float
) -> tuple[Array, Array]:
    """Return the weights and the dual point. Among equal optima it stays near `guess`."""
    n, (n_faces, size) = len(form.linear), form.region.chart.faces.shape
    needed = 8 * (n * (size**2 / 2 + 6 * n_faces) + 4 * guess.size**2)
    if needed > MAX_BYTES:
        raise SolverError(f"the interior-point method would need {needed / 1e9:.0f} GB")
    # One primal length for all samples is set by the worst, and shrinks as they grow in number.
    # A length for each is much faster, but now and then it loses the path.
    for together in (False, True):
        path = _CentralPath(form, design, guess, zero_loss, together)
        with np.errstate(all="ignore"):
            if path.follow(GAP * n * zero_loss, deadline):
                break
    if not np.isfinite(path.gap):
        raise SolverError("the interior-point method broke down")
    return path.solution()


class _CentralPath:
    """Mehrotra's predictor-corrector method, with one barrier per block of samples."""

    def __init__(
        self, form: MaxForm, design: Design, guess: Array, zero_loss: float, together: bool
    ) -> None:
        self.together = together
        self.coupling = coupling = Coupling(form, design)
        self.weights, self.guess, self.free = guess.copy(), guess, design.free
        faces, columns = coupling.chart.faces, design.columns
        n, (n_faces, size) = len(columns), faces.shape
        forces = np.abs(columns @ (guess.T @ coupling.matrix) - coupling.linear).max(axis=1)
        price = max(forces.mean(), zero_loss / max(n_faces, 1))
        width = max(BLOCK_ENTRIES // (size * (size + 1) // 2 + n_faces), 64)
        self.blocks = [slice(first, first + width) for first in range(0, n, width)]
        self.columns = [np.asfortranarray(columns[block]) for block in self.blocks]
        self.barriers = [
            Barrier(faces, coupling.hessian, coupling.linear[block].T, price)
            for block in self.blocks
        ]
        self.square = unpacking(size)

        # |u| is the maximum of u y over |y| <= 1, so a lasso is one more block of such programs.
        self.has_lasso = np.broadcast_to(design.lasso > 0, guess.shape)
        self.lasso = n * np.broadcast_to(design.lasso, guess.shape)[self.has_lasso]
        if self.lasso.size:
            box, nothing = np.array([[1.0], [-1.0]]), np.zeros((1, self.lasso.size))
            self.barriers.append(Barrier(box, np.zeros((1, 1)), nothing, price))
        self.n_slacks = max(sum(barrier.slack.size for barrier in self.barriers), 1)
        self.gap = price * sum(barrier.slack.size for barrier in self.barriers)

        # Equations make some shifts of the costs change no decision. Hold those weights still.
        matters = coupling.chart.range_of(form.coupled)
        spanning = np.isin(np.arange(len(guess)), independent_columns(matters)[0])
        self.moving = np.flatnonzero(spanning[:, None] | ~self.free)
        # A tether to the guess fades with the gap. It keeps flat directions from drifting off.
        self.tether = 0.5 * n * np.square(coupling.matrix).sum(axis=0).mean() / price**2 * matters

    def follow(self, final_gap: float, deadline: float) -> bool:
        """Step until the gap is this small, and say whether the point is then feasible."""
        for _ in range(MAX_ITERATIONS):
            if time.perf_counter() > deadline:
                raise SolverError("the interior-point method ran out of time")
            self._step()
            if self.gap <= final_gap and self._is_feasible(10 * final_gap):
                return True
            if not self.gap > final_gap / 1000:
                break
        return False

    def solution(self) -> tuple[Array, Array]:
        points = np.hstack([barrier.point for barrier in self.barriers[: len(self.blocks)]])
        return self.weights, self.coupling.dual_point(points.T)

    def _is_feasible(self, residual: float) -> bool:
        return (
            self.coupling.is_balanced(self._gradient(barrier.point for barrier in self.barriers))
            and sum(b.residual(pull) for b, pull in self._pulls(self.weights)) <= residual
        )

    def _step(self) -> None:
        mean_gap = self.gap / self.n_slacks
        self._factorise(mean_gap)
        gradient = self._gradient(barrier.aim() for barrier in self.barriers)
        _, primals, dual = self._direction(gradient, share=1.0)
        reachable = sum(b.move(primal, dual, really=False) for b, primal in primals)
        centring = (max(reachable, 0) / self.gap) ** 4 if self.gap else 0.0

        target = centring * mean_gap
        # The corrected step will be longer than the predicted one, hence the root.
        gradient = self._gradient(b.correct(target, primal, dual**0.5) for b, primal in primals)
        gradient += target * self.tether @ (self.weights - self.guess) * self.free
        share = min(max(1 - centring**0.5, 0.95), 0.999)
        change, primals, dual = self._direction(gradient, share)
        self.gap = sum(b.move(primal, dual, really=True) for b, primal in primals)
        self.weights += dual * change

    def _pulls(self, weights: Array) -> Iterator[tuple[Barrier, Array]]:
        per_column = self.coupling.matrix.T @ weights
        for barrier, columns in zip(self.barriers, self.columns, strict=False):
            yield barrier, per_column @ columns.T
        if self.lasso.size:
            yield self.barriers[-1], (self.lasso * weights[self.has_lasso])[None]

    def _gradient(self, points: Iterable[Array]) -> Array:
        each = iter(points)
        moments = reduce(np.add, (next(each) @ columns for columns in self.columns))
        gradient = self.coupling.gradient(self.weights, moments)
        if self.lasso.size:
            gradient[self.has_lasso] += self.lasso * next(each)[0]
        return gradient

    def _factorise(self, mean_gap: float) -> None:
        responses = (barrier.factorise(pull) for barrier, pull in self._pulls(self.weights))
        packed = reduce(np.add, (next(responses) @ self.coupling.pairs[b] for b in self.blocks))
        schur = self.coupling.schur(packed.T[:, self.square])
        np.einsum("iaja->aij", schur)[:] += mean_gap * self.free[:, None, None] * self.tether
        if self.lasso.size:
            np.einsum("jaja->ja", schur)[self.has_lasso] += self.lasso**2 * next(responses)[0]
        schur = schur.reshape(self.weights.size, -1).take(self.moving, 0).take(self.moving, 1)
        unit = 1 / np.sqrt(schur.diagonal())
        # Pivoting stops short of the directions that rounding has swamped.
        factor, order, rank, _ = lapack.dpstrf((schur * unit).T * unit, 1e-15)
        kept = order[:rank] - 1
        self.factor, self.unit, self.kept = factor[:rank, :rank], unit[kept], self.moving[kept]

    def _direction(
        self, gradient: Array, share: float
    ) -> tuple[Array, list[tuple[Barrier, Array]], float]:
        """Newton's change of the weights, and the primal and dual lengths that stay inside."""
        change = np.zeros(gradient.shape)
        if self.kept.size:
            solved, _ = lapack.dpotrs(self.factor, gradient.take(self.kept) * self.unit)
            change.put(self.kept, -solved * self.unit)
        lengths = [barrier.respond(pull, share) for barrier, pull in self._pulls(change)]
        primals, dual = [primal for primal, _ in lengths], min(dual for _, dual in lengths)
        if self.together:
            dual = min(dual, *(primal.min() for primal in primals))
            primals = [np.full_like(primal, dual) for primal in primals]
        return change, list(zip(self.barriers, primals, strict=True)), dual
