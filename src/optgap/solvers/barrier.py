"""A block of small, independent programs on their way along the central path."""

import numpy as np
from numba import njit

from optgap.arguments import Array
from optgap.solvers import cholesky

compiled = njit(cache=True, error_model="numpy", fastmath={"contract", "reassoc"})


class Barrier:
    """Primal-dual iterates of: minimise (linear_i - pull_i)'y + y'(hessian)y/2, (faces)y <= 1.

    Each array has one column per program, and each face has a slack and a price. A step is
    `factorise`, then `aim` and `respond` to predict, then `correct`, `respond` and `move`.
    """

    def __init__(self, faces: Array, hessian: Array, linear: Array, price: float) -> None:
        self.faces, self.hessian = np.ascontiguousarray(faces), hessian
        self.linear, self.curved = np.ascontiguousarray(linear), hessian.any()
        size, n = linear.shape
        self.point, self.force, self.step = np.zeros((3, size, n))
        self.slack, self.price = np.ones((len(faces), n)), np.full((len(faces), n), price)
        self.closing, self.repricing = np.zeros((2, len(faces), n))  # a step's effect on the two
        self.factor = np.empty((size * (size + 1) // 2, n))

    def factorise(self, pull: Array) -> Array:
        """Linearise here, and return each program's packed derivative of point by pull."""
        np.subtract(pull, self.linear, out=self.force)
        if self.curved:
            self.force -= self.hessian @ self.point
        cholesky.factorise(self.hessian, self.faces, self.price / self.slack, self.factor)
        return cholesky.invert(self.factor, len(self.point))

    def aim(self) -> Array:
        """Where Newton's step to the optimum ends, if the pull stays."""
        self.repricing[:], self.step[:] = 0, self.force
        return self.point + cholesky.solve(self.factor, self.step)

    def correct(self, target: float, primal: Array, dual: float) -> Array:
        """The same for slack * price = target, with the curvature that the prediction showed."""
        self.step[:] = self.force
        _push(self.faces, self.step, self.closing, self.repricing, self.slack, target, primal, dual)
        return self.point + cholesky.solve(self.factor, self.step)

    def respond(self, change: Array, share: float) -> tuple[Array, float]:
        """Add the effect of a change of pull. Return lengths that use `share` of the room left.

        They are a primal length for each program, and one dual length for all.
        """
        self.step += cholesky.solve(self.factor, change)
        return _close(
            self.faces, self.step, self.closing, self.repricing, self.slack, self.price, share
        )

    def move(self, primal: Array, dual: float, *, really: bool) -> float:
        """Return the gap that the step leaves, whether or not it is really taken."""
        if really:
            self.point += primal * self.step
        return _move(self.closing, self.repricing, self.slack, self.price, primal, dual, really)

    def residual(self, pull: Array) -> float:
        """How far the prices are from balancing the forces, in the units of the gap."""
        forces = pull - self.linear - self.hessian @ self.point
        return float(np.abs(forces - self.faces.T @ self.price).sum())


@compiled
def _push(
    faces: Array,
    force: Array,
    closing: Array,
    repricing: Array,
    slack: Array,
    target: float,
    primal: Array,
    dual: float,
) -> None:
    """Leave the price that each face aims at in `repricing`, and take it from the force."""
    for f in range(len(faces)):
        for i in range(len(primal)):
            second_order = primal[i] * closing[f, i] * dual * repricing[f, i]
            repricing[f, i] = (target + second_order) / slack[f, i]
        for a in range(len(force)):
            tilt = faces[f, a]
            if tilt != 0:
                for i in range(len(primal)):
                    force[a, i] -= tilt * repricing[f, i]


@compiled
def _close(
    faces: Array,
    step: Array,
    closing: Array,
    repricing: Array,
    slack: Array,
    price: Array,
    share: float,
) -> tuple[Array, float]:
    n = step.shape[1]
    of_slack, of_price = np.empty(n), np.empty(n)
    of_slack[:], of_price[:] = share, share
    for f in range(len(faces)):
        for i in range(n):
            closing[f, i] = 0.0
        for a in range(len(step)):
            tilt = faces[f, a]
            if tilt != 0:
                for i in range(n):
                    closing[f, i] += tilt * step[a, i]
        for i in range(n):
            used = closing[f, i] / slack[f, i]
            repricing[f, i] += price[f, i] * (used - 1)
            of_slack[i] = max(of_slack[i], used)
            of_price[i] = max(of_price[i], -repricing[f, i] / price[f, i])
    most = share
    for i in range(n):
        of_slack[i], most = share / of_slack[i], max(most, of_price[i])
    return of_slack, share / most


@compiled
def _move(
    closing: Array,
    repricing: Array,
    slack: Array,
    price: Array,
    primal: Array,
    dual: float,
    really: bool,
) -> float:
    gap = 0.0
    for f in range(len(slack)):
        for i in range(len(primal)):
            moved = slack[f, i] - primal[i] * closing[f, i], price[f, i] + dual * repricing[f, i]
            gap += moved[0] * moved[1]
            if really:
                slack[f, i], price[f, i] = moved
    return gap
