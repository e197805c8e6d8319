"""Fit a convex loss on one of the routes, and certify the answer or raise."""

import time
from dataclasses import dataclass

import numpy as np

from optgap.arguments import Array
from optgap.losses.convex import ConvexLoss
from optgap.losses.residual import LeastSquares
from optgap.problems.problem import Problem
from optgap.solvers.certificate import Certificate, dual_bound, is_tight
from optgap.solvers.design import Design
from optgap.solvers.errors import SolverError


@dataclass(frozen=True)
class _Solved:
    weights: Array
    objective: float
    bound: float
    route: str
    fallback: str | None = None


def fit_convex(
    problem: Problem, loss: ConvexLoss, design: Design, costs: Array, solver: str, deadline: float
) -> tuple[Array, Certificate]:
    """Return the weights on the design's columns, and their certificate, still untimed."""
    groups = np.hsplit(costs, costs.shape[1]) if loss.separable else [costs]
    parts = [_Training(problem, loss, design, group).solve(solver, deadline) for group in groups]
    routes = {part.route for part in parts}
    handed_over = next((part for part in parts if part.fallback), None)
    return np.vstack([part.weights for part in parts]), Certificate(
        objective=sum(part.objective for part in parts),
        bound=sum(part.bound for part in parts),
        status="optimal",
        solver=handed_over.route if handed_over else min(routes - {"closed-form"} or routes),
        seconds=0.0,
        fallback=handed_over.fallback if handed_over else None,
    )


class _Training:
    """One training program."""

    def __init__(self, problem: Problem, loss: ConvexLoss, design: Design, costs: Array) -> None:
        self.problem, self.loss, self.design, self.costs = problem, loss, design, costs
        self.form = loss.max_form(problem, costs)
        self.guess = design.least_squares(costs)
        self.zero_loss = self.objective(np.zeros_like(self.guess))

    def objective(self, weights: Array) -> float:
        predicted = self.design.columns @ weights.T
        losses = self.loss.value_in_form(self.problem, predicted, self.costs, self.form)
        penalty = self.design.lasso * np.abs(weights) + self.design.ridge * weights**2
        return float(losses.mean() + penalty.sum())

    def solve(self, solver: str, deadline: float) -> _Solved:
        rounding = 1e-14 * np.abs(self.form.linear * self.form.anchor).sum(axis=1).mean()
        if self.zero_loss <= rounding or not self.guess.size:
            # Nothing to gain, or nothing to choose.
            bound = 0.0 if self.guess.size else self.zero_loss
            return _Solved(np.zeros_like(self.guess), self.zero_loss, bound, "closed-form")
        if self._least_squares_is_optimal():
            return self._certify("closed-form", deadline)
        if solver != "auto":
            return self._certify(solver, deadline)
        try:
            return self._certify("interior-point", deadline)
        except SolverError as error:
            if time.perf_counter() > deadline:
                raise
            return self._certify("highs", deadline, fallback=str(error))

    def _least_squares_is_optimal(self) -> bool:
        if isinstance(self.loss, LeastSquares):
            return not self.design.lasso.any()
        # With short sales, SPO+ is a quadratic form of the residual: Propositions 3 and 4.
        return (
            not getattr(self.problem, "long_only", True)
            and self.design.free.all()
            and (not self.loss.separable)
        )

    def _certify(self, route: str, deadline: float, fallback: str | None = None) -> _Solved:
        weights, points = self._run(route, deadline)
        if not self.loss.separable:
            weights = self._nearest_to_guess(weights)
        objective = self.objective(weights)
        bound = dual_bound(self.form, self.design, weights, points)
        if not is_tight(objective, bound, self.zero_loss):
            raise SolverError(
                f"{route} could not certify its fit: the objective is {objective:.10g}, "
                f"and the bound {bound:.10g}" + (f". Before that, {fallback}" if fallback else "")
            )
        return _Solved(weights, objective, bound, route, fallback)

    def _run(self, route: str, deadline: float) -> tuple[Array, Array]:
        # The routes are imported on use: least squares needs neither Numba nor HiGHS.
        if route == "closed-form":
            predicted = self.design.columns @ self.guess.T
            if self.loss.separable:
                return self.guess, 2 * (predicted - self.costs)
            return self.guess, self.problem.decide(2 * predicted - self.costs)
        if route == "interior-point":
            from optgap.solvers import interior_point

            return interior_point.solve(
                self.form, self.design, self.guess, self.zero_loss, deadline
            )
        from optgap.solvers import dual_program

        return dual_program.solve(self.form, self.design, route, deadline - time.perf_counter())

    def _nearest_to_guess(self, weights: Array) -> Array:
        """Of the shifts of the costs that change no decision, take the least-squares fit's."""
        matters = self.form.region.chart.range_of(self.form.coupled)
        settled = self.guess + matters @ (weights - self.guess)
        return np.where(self.design.free, settled, weights)
