"""A block of small, independent programs on their way along the central path."""

import numpy as np
from numba import njit

from optgap.arguments import Array
from optgap.solvers import cholesky

compiled = njit(cache=True, error_model="numpy", fastmath={"contract", "reassoc"})


class Barrier:
    """Primal-dual iterates of: minimise (linear_i - pull_i)'y + y'(hessian)y/2, (faces)y <= 1.

    Each array has one column per program, and each face has a slack and a price. A step is
    `factorise`; then `aim`, `respond` and `rehearse` to predict; then `aim`, `respond` and `move`.
    """

    def __init__(self, faces: Array, hessian: Array, linear: Array, price: float) -> None:
        self.faces, self.hessian = np.ascontiguousarray(faces), hessian
        self.linear, self.curved = np.ascontiguousarray(linear), hessian.any()
        size, n = linear.shape
        self.point = np.zeros((size, n))
        self.slack, self.price = np.ones((len(faces), n)), np.full((len(faces), n), price)
        self.push = np.zeros((len(faces), n))
        self.factor = np.empty((size * (size + 1) // 2, n))

    def factorise(self, pull: Array) -> Array:
        """Linearise here, and return each program's packed derivative of point by pull."""
        self.force = pull - self.linear
        if self.curved:
            self.force -= self.hessian @ self.point
        self.predicting = True
        cholesky.factorise(self.hessian, self.faces, self.price / self.slack, self.factor)
        return cholesky.invert(self.factor, len(self.point))

    def aim(self, target: float) -> Array:
        """Where Newton's step towards slack * price = target ends, if the pull stays."""
        if self.predicting:
            self.push[:] = 0
            self.step = cholesky.solve(self.factor, self.force.copy())
        else:
            self.push += target
            self.push /= self.slack
            self.step = cholesky.solve(self.factor, self.force - self.faces.T @ self.push)
        return self.point + self.step

    def respond(self, change: Array, share: float) -> tuple[Array, float]:
        """Add the effect of a change of pull. Return lengths that use `share` of the room left.

        They are a primal length for each program, and one dual length for all.
        """
        self.step += cholesky.solve(self.factor, change)
        self.closing = self.faces @ self.step
        return _reprice(self.closing, self.push, self.slack, self.price, share)

    def rehearse(self, primal: Array, dual: float) -> float:
        """Return the gap that this step would leave, and keep its second-order term as a push."""
        self.predicting = False
        return _rehearse(self.closing, self.push, self.slack, self.price, primal, dual)

    def move(self, primal: Array, dual: float) -> float:
        """Take the step, and return the gap that is left."""
        self.point += primal * self.step
        self.slack -= primal * self.closing
        self.price += dual * self.push
        return float(np.vdot(self.slack, self.price))


@compiled
def _reprice(
    closing: Array, push: Array, slack: Array, price: Array, share: float
) -> tuple[Array, float]:
    """Turn `push` into the change of the prices, in place."""
    n_faces, n = slack.shape
    of_slack, of_price = np.empty(n), np.empty(n)
    of_slack[:], of_price[:] = share, share
    for f in range(n_faces):
        for i in range(n):
            used = closing[f, i] / slack[f, i]
            push[f, i] += price[f, i] * (used - 1)
            of_slack[i] = max(of_slack[i], used)
            of_price[i] = max(of_price[i], -push[f, i] / price[f, i])
    most = share
    for i in range(n):
        of_slack[i], most = share / of_slack[i], max(most, of_price[i])
    return of_slack, share / most


@compiled
def _rehearse(
    closing: Array, push: Array, slack: Array, price: Array, primal: Array, dual: float
) -> float:
    gap = 0.0
    for f in range(slack.shape[0]):
        for i in range(slack.shape[1]):
            closed, repriced = primal[i] * closing[f, i], dual * push[f, i]
            gap += (slack[f, i] - closed) * (price[f, i] + repriced)
            push[f, i] = closed * repriced
    return gap
