"""A block of small, independent programs on their way along the central path."""

import numpy as np

from optgap.arguments import Array
from optgap.solvers import cholesky


class Barrier:
    """Primal-dual iterates of: minimise (linear_i - pull_i)'y + y'(hessian)y/2, (faces)y <= 1.

    Each array has one column per program. The pull comes from the coefficients being fitted, and
    changes with them. A Newton step is `factorise`, then `aim` for the present pull, then
    `respond` to the change of pull, then `move`.
    """

    def __init__(self, faces: Array, hessian: Array, linear: Array, price: float) -> None:
        self.faces, self.hessian = np.ascontiguousarray(faces), hessian
        self.linear = np.ascontiguousarray(linear)
        size, n = linear.shape
        self.point = np.zeros((size, n))
        self.slack = np.ones((len(faces), n))
        self.price = self.slack * price
        self.factor = np.empty((size * (size + 1) // 2, n))

    def complementarity(self) -> float:
        return float(np.vdot(self.slack, self.price))

    def factorise(self, pull: Array) -> Array:
        """Linearise here, and return each program's packed derivative of point by pull."""
        self.force = pull - self.linear - self.hessian @ self.point
        self.stiffness = self.price / self.slack
        cholesky.factorise(self.hessian, self.faces, self.stiffness, self.factor)
        return cholesky.invert(self.factor, len(self.point))

    def aim(self, target: float | None) -> Array:
        """Where Newton's step ends if the pull stays. With no target it aims at the optimum.

        With one, it aims at slack * price = target, and corrects for the last step's curvature.
        """
        if target is None:
            self.push: Array | float = 0.0
            force = self.force.copy()
        else:
            self.push = (target + self.closing * self.repricing) / self.slack
            force = self.force - self.faces.T @ self.push
        self.step = cholesky.solve(self.factor, force)
        return self.point + self.step

    def respond(self, change: Array) -> tuple[float, float]:
        """Finish the step. Return the share of a slack, and of a price, that it uses at most."""
        self.step += cholesky.solve(self.factor, change)
        self.closing = self.faces @ self.step
        self.repricing = self.push + self.stiffness * self.closing - self.price
        return (
            (self.closing / self.slack).max(initial=0),
            -(self.repricing / self.price).min(initial=0),
        )

    def complementarity_after(self, primal: float, dual: float) -> float:
        return float(
            np.vdot(self.slack - primal * self.closing, self.price + dual * self.repricing)
        )

    def move(self, primal: float, dual: float) -> None:
        self.point += primal * self.step
        self.slack -= primal * self.closing
        self.price += dual * self.repricing
