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

    def respond(self, change: Array, share: float) -> float:
        """Add the effect of a change of pull, and cut each step to use `share` of a slack at most.

        Return the dual length that uses the same share of a price.
        """
        self.step += cholesky.solve(self.factor, change)
        self.closing = self.faces @ self.step
        return _limit(self.step, self.closing, self.push, self.slack, self.price, share)

    def rehearse(self, dual: float) -> float:
        """Return the gap that this step would leave, and keep its second-order term as a push."""
        self.predicting = False
        return _rehearse(self.closing, self.push, self.slack, self.price, dual)

    def move(self, dual: float) -> float:
        """Take the step, and return the gap that is left."""
        self.point += self.step
        self.slack -= self.closing
        self.price += dual * self.push
        return float(np.vdot(self.slack, self.price))


@compiled
def _limit(
    step: Array, closing: Array, push: Array, slack: Array, price: Array, share: float
) -> float:
    """Shorten `step` and `closing` in place, and turn `push` into the change of the prices."""
    n_faces, n = slack.shape
    of_slack, of_price = np.full(n, share), np.full(n, share)
    for f in range(n_faces):
        for i in range(n):
            used = closing[f, i] / slack[f, i]
            push[f, i] += price[f, i] * (used - 1)
            of_slack[i] = max(of_slack[i], used)
            of_price[i] = max(of_price[i], -push[f, i] / price[f, i])
    most = share
    for i in range(n):
        of_slack[i], most = share / of_slack[i], max(most, of_price[i])
    for rows in (step, closing):
        for a in range(len(rows)):
            for i in range(n):
                rows[a, i] *= of_slack[i]
    return share / most


@compiled
def _rehearse(closing: Array, push: Array, slack: Array, price: Array, dual: float) -> float:
    gap = 0.0
    for f in range(slack.shape[0]):
        for i in range(slack.shape[1]):
            gap += (slack[f, i] - closing[f, i]) * (price[f, i] + dual * push[f, i])
            push[f, i] *= dual * closing[f, i]
    return gap
