"""Primal-dual iterates of many programs in `StandardForm`. Each is a column of every array."""

from copy import copy, deepcopy
from typing import NamedTuple, Self

import numpy as np

from optgap.arguments import Array
from optgap.compiling import jit
from optgap.solvers.sparse_ldl import SparseFactors
from optgap.solvers.standard_form import StandardForm

compiled = jit(error_model="numpy", fastmath={"contract", "reassoc", "nnan"}, nogil=True)

MARGIN = 0.3  # of a variable's unit, between its start and its bounds
# Proximal terms on the variables and the multipliers, as stiff as bounds this many units away.
# They give free variables a pivot, and keep a set with no interior from running its prices up.
FAR, FAR_PRICE = 100.0, 1000.0
LEAST_STIFFNESS = 1e-8  # rounding in the Schur complement is 1e-16 over this


class Faces(NamedTuple):
    """The finite bounds. A slack is sign * (variable - bound), and its price is its multiplier."""

    variable: Array
    sign: Array
    slack: Array
    price: Array


class Step(NamedTuple):
    """Newton's step for slack * price = `aims`."""

    state: Array
    aims: Array


class SparseBarrier:
    """The iterates stay strictly within the bounds, and meet the equations only in the limit."""

    def __init__(
        self, standard: StandardForm, constant: Array, shares: Array, slopes: Array, mean_gap: float
    ) -> None:
        """Start near the mean anchor, with prices that suit the objectives' `slopes`."""
        self.standard, self.constant, self.shares = standard, constant, shares
        lower, upper, size = standard.lower, standard.upper, standard.size
        self.factors = SparseFactors(standard.kkt, size, standard.pattern, len(shares))
        self.first_gap = mean_gap

        # A variable that is very dear starts where the central path has it: close to its bound.
        mean_slope, widest = slopes @ shares / shares.sum(), MARGIN * np.minimum(upper - lower, 1)
        above, below = (
            widest / np.maximum(side * mean_slope * widest / (10 * mean_gap), 1) for side in (1, -1)
        )
        centre = np.clip(shares @ standard.anchors / shares.sum(), lower + above, upper - below)
        self.state = np.zeros_like(constant)
        self.state[:size] = centre[:, None]

        slack = np.concatenate([centre - lower, upper - centre])
        finite = np.flatnonzero(slack < np.inf)
        slack = np.maximum(slack, np.append(above, below))[finite, None]
        variable, sign = finite % max(size, 1), np.where(finite < size, 1.0, -1.0)
        central = mean_gap / slack
        price = central + np.clip(sign[:, None] * slopes[variable], 0, 20 * central)
        self.faces = Faces(variable, sign, np.repeat(slack, len(shares), axis=1), price)
        self.n_slacks = len(finite) * float(shares.sum())
        self.gap = float((slack * price).sum(axis=0) @ shares)

    def copy(self) -> Self:
        """Iterates that move apart from these. Each step makes its factors afresh."""
        other = copy(self)
        other.state, other.faces = deepcopy((self.state, self.faces))
        return other

    def factorise(self, mean_gap: float) -> None:
        self.stiffness = _stiffness(self.faces, len(self.state))
        size = self.standard.size
        diagonal = self.stiffness + (mean_gap / FAR**2 + LEAST_STIFFNESS * self.first_gap)
        diagonal[size:] = -mean_gap / (FAR_PRICE * self.first_gap) ** 2
        self.factors.factorise(diagonal)

    def no_step(self) -> Step:
        return Step(np.zeros_like(self.state), np.zeros_like(self.faces.slack))

    def refined(self, step: Step, pull: Array) -> Array:
        """The step of the states that meets these aims, from what `step` leaves unmet.

        Starting from an earlier step also undoes its rounding and regularisation.
        """
        unmet = self.standard.kkt @ (self.state + step.state)
        _unmet(unmet, pull, self.constant, self.stiffness, self.faces, *step)
        state = self.factors.solve(unmet)
        state += step.state
        return state

    def repaired(self, step: Step) -> Array:
        """The same for the equations alone, since the forces bring new rounding each time."""
        unmet = -(self.standard.kkt @ (self.state + step.state) + self.constant)
        unmet[: self.standard.size] = 0
        return step.state + self.factors.solve(unmet)

    def room(self, step: Step) -> tuple[Array, float]:
        """The lengths at which each program's first slack, and the first price, reach zero."""
        return _room(self.faces, *step)

    def gap_after(self, step: Step, primal: Array, dual: float) -> float:
        return _gap_after(self.faces, *step, primal, dual, self.shares)

    def corrected(self, step: Step, primal: Array, dual: float, target: float) -> Step:
        """Mehrotra's aims: the target, less the curvature that this step showed."""
        return Step(step.state, _corrected(self.faces, *step, primal, dual, target))

    def centred(self, step: Step, primal: Array, dual: float, target: float) -> Step:
        """Gondzio's aims: bring back the products that these lengths would take far from target."""
        return Step(step.state, _centred(self.faces, *step, primal, dual, target))

    def move(self, step: Step, primal: Array, dual: float) -> None:
        self.gap = _move(self.faces, *step, primal, dual, self.shares)
        size = self.standard.size
        self.state[:size] += primal * step.state[:size]
        self.state[size:] += dual * step.state[size:]


@jit(inline="always")
def _changes(faces: Faces, state: Array, aims: Array, f: int, i: int) -> tuple[float, float]:
    """Of a slack and its price, over the whole step."""
    slack, price = faces.slack[f, i], faces.price[f, i]
    of_slack = faces.sign[f] * state[faces.variable[f], i]
    return of_slack, (aims[f, i] - price * of_slack) / slack - price


@compiled
def _stiffness(faces: Faces, size: int) -> Array:
    stiffness = np.zeros((size, faces.slack.shape[1]))
    for f, j in enumerate(faces.variable):
        for i in range(stiffness.shape[1]):
            stiffness[j, i] += faces.price[f, i] / faces.slack[f, i]
    return stiffness


@compiled
def _unmet(
    out: Array,
    pull: Array,
    constant: Array,
    stiffness: Array,
    faces: Faces,
    state: Array,
    aims: Array,
) -> None:
    for j in range(len(out)):
        for i in range(out.shape[1]):
            out[j, i] = pull[j, i] - constant[j, i] - out[j, i] - stiffness[j, i] * state[j, i]
    for f, j in enumerate(faces.variable):
        for i in range(out.shape[1]):
            out[j, i] += faces.sign[f] * aims[f, i] / faces.slack[f, i]


@compiled
def _room(faces: Faces, state: Array, aims: Array) -> tuple[Array, float]:
    n = aims.shape[1]
    primal, dual = np.full(n, 1e-9), np.full(n, 1e-9)
    for f in range(len(aims)):
        for i in range(n):
            of_slack, of_price = _changes(faces, state, aims, f, i)
            primal[i] = max(primal[i], -of_slack / faces.slack[f, i])
            dual[i] = max(dual[i], -of_price / faces.price[f, i])
    return 1 / primal, 1 / dual.max()


@compiled
def _gap_after(
    faces: Faces, state: Array, aims: Array, primal: Array, dual: float, shares: Array
) -> float:
    gap = 0.0
    for f in range(len(aims)):
        for i in range(len(shares)):
            of_slack, of_price = _changes(faces, state, aims, f, i)
            slack = faces.slack[f, i] + primal[i] * of_slack
            gap += shares[i] * slack * (faces.price[f, i] + dual * of_price)
    return gap


@compiled
def _corrected(
    faces: Faces, state: Array, aims: Array, primal: Array, dual: float, target: float
) -> Array:
    new = np.empty_like(aims)
    for f in range(len(aims)):
        for i in range(len(primal)):
            of_slack, of_price = _changes(faces, state, aims, f, i)
            new[f, i] = target - primal[i] * of_slack * dual * of_price
    return new


@compiled
def _centred(
    faces: Faces, state: Array, aims: Array, primal: Array, dual: float, target: float
) -> Array:
    new = np.empty_like(aims)
    for f in range(len(aims)):
        for i in range(len(primal)):
            of_slack, of_price = _changes(faces, state, aims, f, i)
            slack = faces.slack[f, i] + primal[i] * of_slack
            product = slack * (faces.price[f, i] + dual * of_price)
            wanted = min(max(product, target / 10), 10 * target)
            new[f, i] = aims[f, i] + max(wanted - product, -10 * target)
    return new


@compiled
def _move(
    faces: Faces, state: Array, aims: Array, primal: Array, dual: float, shares: Array
) -> float:
    gap = 0.0
    for f in range(len(aims)):
        for i in range(len(shares)):
            of_slack, of_price = _changes(faces, state, aims, f, i)
            faces.slack[f, i] += primal[i] * of_slack
            faces.price[f, i] += dual * of_price
            gap += shares[i] * faces.slack[f, i] * faces.price[f, i]
    return gap
