"""The fast route: an interior-point method whose cost per iteration is linear in the samples.

It solves the dual of training (see `MaxForm`), where the samples meet only through the weights.
Eliminating each sample leaves one small system in the weights, the Schur complement.
"""

import time
from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack
from threadpoolctl import ThreadpoolController

from optgap.arguments import Array
from optgap.losses.convex import MaxForm
from optgap.problems.chart import independent_columns
from optgap.solvers.barrier import Barrier
from optgap.solvers.design import Design
from optgap.solvers.errors import SolverError

MAX_ITERATIONS = 150
MAX_BYTES = 8e9
# Far tighter than a certificate needs, so that predictions that tie at the optimum tie here.
RELATIVE_GAP = 1e-11
BLOCK_ENTRIES = 60_000  # a block's arrays stay in the processor's cache

_threads = ThreadpoolController()
P = dict(own=1, q=0.0, prox=1.0, w=0.0, p0=1.0, fr=0.99, pw=3, v=0)


def solve(
    form: MaxForm, design: Design, guess: Array, zero_loss: float, deadline: float
) -> tuple[Array, Array]:
    """Return the weights and the dual point. Among equal optima it stays near `guess`."""
    n, size = len(form.linear), form.region.chart.basis.shape[1]
    needed = 8 * (n * (size**2 / 2 + 7 * len(form.region.chart.faces)) + 4 * guess.size**2)
    if needed > MAX_BYTES:
        raise SolverError(f"the interior-point method would need {needed / 1e9:.0f} GB")
    # The matrices are so small that threads only get in each other's way.
    with _threads.limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
        path = _CentralPath(form, design, guess, zero_loss)
        for it in range(MAX_ITERATIONS):
            if time.perf_counter() > deadline:
                raise SolverError("the interior-point method ran out of time")
            path.step()
            if P["v"]:
                print(it, path.complementarity() / n / zero_loss, path.infeasibility, path.last)
            if path.infeasibility < 1e-9 and path.complementarity() <= RELATIVE_GAP * n * zero_loss:
                break
        P["it"] = it + 1
        return path.solution()


class _CentralPath:
    """Mehrotra's predictor-corrector method, with one barrier per block of samples."""

    def __init__(self, form: MaxForm, design: Design, guess: Array, zero_loss: float) -> None:
        self.chart = chart = form.region.chart
        self.coupling = form.gain * chart.basis[form.coupled]
        self.weights, self.guess = guess.copy(), guess
        n, size = len(form.linear), chart.basis.shape[1]
        columns = design.columns
        self.offset = form.gain * (chart.centre - form.anchor)[:, form.coupled].T @ columns
        self.ridge = 2 * n * design.ridge

        linear, hessian = chart.pull_back(form.linear, form.hessian)
        force = np.abs(columns @ guess.T @ self.coupling - linear).max(axis=1)
        price = P["p0"] * max(force.mean(), zero_loss / max(len(chart.faces), 1))
        width = max(BLOCK_ENTRIES // (size * (size + 1) // 2 + len(chart.faces)), 64)
        self.samples = [
            (Barrier(chart.faces, hessian, linear[i : i + width].T, price), columns[i : i + width])
            for i in range(0, n, width)
        ]
        self.pairs = np.tril_indices(columns.shape[1])

        # |u| is the maximum of u y over |y| <= 1, so a lasso is one more block of such programs.
        self.has_lasso = np.broadcast_to(design.lasso > 0, guess.shape)
        self.lasso = n * np.broadcast_to(design.lasso, guess.shape)[self.has_lasso]
        box, nothing = np.array([[1.0], [-1.0]]), np.zeros((1, len(self.lasso)))
        self.signs = Barrier(box, np.zeros((1, 1)), nothing, price)
        self.barriers = [barrier for barrier, _ in self.samples] + [self.signs]
        self.n_pairs = max(sum(barrier.slack.size for barrier in self.barriers), 1)

        # Equations make some shifts of the costs change no decision. Hold those weights still.
        self.matters = chart.range_of(form.coupled)
        spanning, _, _ = independent_columns(self.matters)
        self.moves = np.isin(np.arange(len(guess)), spanning)[:, None] | ~design.free
        self.free = design.free
        # A tether to the guess fades with the barrier. It keeps flat directions from drifting.
        self.tether = P["prox"] * n * np.square(self.coupling).sum(axis=0).mean() / price**2
        self.infeasibility = 1.0

    def complementarity(self) -> float:
        return sum(barrier.complementarity() for barrier in self.barriers)

    def step(self) -> None:
        gap = self.complementarity()
        mean_gap = gap / self.n_pairs
        self._factorise(mean_gap)
        _, lengths = self._direction(None, 1.0)
        reachable = sum(b.complementarity_after(*lengths) for b in self.barriers)
        centring = (reachable / gap) ** P["pw"] if gap else 0.0
        change, (primal, dual) = self._direction(
            centring * mean_gap, max(P["fr"], 1 - centring**0.33 * 0.1 if P["w"] else 0)
        )
        for barrier in self.barriers:
            barrier.move(primal, dual)
        self.weights += dual * change
        self.last = (primal, dual, centring)
        self.infeasibility *= 1 - min(primal, dual)

    def solution(self) -> tuple[Array, Array]:
        if not np.isfinite(self.weights).all():
            raise SolverError("the interior-point method broke down")
        weights = self.weights.copy()
        # Where the lasso's slope is strictly inside its range, the weight is exactly zero.
        weights[self.has_lasso] *= self.signs.slack.min(axis=0) < 1e-4
        points = np.hstack([barrier.point for barrier, _ in self.samples])
        return weights, self.chart.centre + (self.chart.basis @ points).T

    def _pulls(self, weights: Array) -> Iterator[tuple[Barrier, Array]]:
        per_column = self.coupling.T @ weights
        for barrier, columns in self.samples:
            yield barrier, per_column @ columns.T
        yield self.signs, (self.lasso * weights[self.has_lasso])[None]

    def _factorise(self, mean_gap: float) -> None:
        """Form and factorise the Schur complement: the sum of response_i (x) w_i w_i'."""
        (m, size), k = self.coupling.shape, self.weights.shape[1]
        responses = (barrier.factorise(pull) for barrier, pull in self._pulls(self.weights))
        left, right = self.pairs
        packed = sum(
            (columns[:, left] * columns[:, right]).T @ next(responses).T
            for _, columns in self.samples
        )
        blocks = self.coupling @ packed[:, _unpacking(size)] @ self.coupling.T
        schur = blocks[_unpacking(k)].transpose(2, 0, 3, 1).copy()
        for column in np.flatnonzero(self.free):
            schur[:, column, :, column] += mean_gap * self.tether * self.matters
        diagonal = np.tile(self.ridge, (m, 1))
        diagonal[self.has_lasso] += self.lasso**2 * next(responses)[0]
        moves = self.moves.ravel()
        schur = schur.reshape(m * k, m * k)[moves][:, moves]
        schur[np.diag_indices_from(schur)] += diagonal[self.moves]
        self.unit = 1 / np.sqrt(schur.diagonal())
        # Pivoting stops short of the directions that rounding has swamped.
        self.factor, order, rank, _ = lapack.dpstrf(schur * self.unit * self.unit[:, None], 1e-15)
        self.factor, self.order = self.factor[:rank, :rank], order[:rank] - 1

    def _direction(self, target: float | None, share: float) -> tuple[Array, tuple[float, float]]:
        """Newton's change of the weights, and the primal and dual lengths that stay inside."""
        moments = sum(barrier.aim(target) @ columns for barrier, columns in self.samples)
        gradient = self.offset + self.coupling @ moments + self.ridge * self.weights
        gradient[self.has_lasso] += self.lasso * self.signs.aim(target)[0]
        drift = self.matters @ (self.weights - self.guess) * self.free
        gradient += (target or 0.0) * self.tether * drift

        scaled = -gradient[self.moves] * self.unit
        solved = np.zeros_like(scaled)
        if len(self.order):
            solved[self.order] = lapack.dpotrs(self.factor, scaled[self.order])[0]
        change = np.zeros_like(gradient)
        change[self.moves] = solved * self.unit

        used = np.max([barrier.respond(pull) for barrier, pull in self._pulls(change)], axis=0)
        if self.samples[0][0].hessian.any() and P["own"]:
            used[:] = used.max()
        primal, dual = 1 / np.maximum(used / share, 1)
        return change, (primal, dual)


def _unpacking(size: int) -> Array:
    """For each entry of a symmetric matrix, its place in the packed lower triangle."""
    index = np.arange(size)
    row, column = np.maximum.outer(index, index), np.minimum.outer(index, index)
    return row * (row + 1) // 2 + column
