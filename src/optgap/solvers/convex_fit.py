"""Fit a convex loss on one of the routes, and certify the answer or raise."""

import time
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from optgap.arguments import Array
from optgap.losses.convex import ConvexLoss, MaxForm
from optgap.problems.problem import Problem
from optgap.solvers.certificate import Certificate, dual_bound, dual_slopes, is_tight
from optgap.solvers.design import Design
from optgap.solvers.errors import SolverError

CLOSED_FORM, NEWTON, INTERIOR_POINT = "closed-form", "newton", "interior-point"
CLOSED_FORM_WIDTH = 64  # columns to certify at once, as one at a time would be mostly overhead


def fit_convex(
    problem: Problem, loss: ConvexLoss, design: Design, costs: Array, solver: str, deadline: float
) -> tuple[Array, Certificate]:
    """Return the weights on the design's columns, and their certificate, still untimed."""
    width = m = costs.shape[1]
    if loss.separable:
        one_column = loss.max_form(problem, costs[:, :1])
        width = CLOSED_FORM_WIDTH if _has_closed_form(loss, one_column, design) else 1
    groups = np.hsplit(costs, range(width, m, width))
    parts = [_Training(problem, loss, design, group).solve(solver, deadline) for group in groups]
    weights, certificates = zip(*parts, strict=True)
    # The column that was hardest to fit speaks for all.
    hardest = max(certificates, key=lambda c: (c.fallback is not None, c.solver != CLOSED_FORM))
    return np.vstack(weights), replace(
        hardest,
        objective=sum(certificate.objective for certificate in certificates),
        bound=sum(certificate.bound for certificate in certificates),
    )


def _has_closed_form(loss: ConvexLoss, form: MaxForm, design: Design) -> bool:
    # With no inequality, the loss is a quadratic form of the residual, and least squares
    # minimises it (Propositions 3 and 4). A separable loss can take a ridge too.
    plain = not design.lasso.any() if loss.separable else design.free.all()
    return bool(plain and form.region.is_affine)


class _Training:
    """One training program. Routes are imported on use, as least squares needs none of them."""

    def __init__(self, problem: Problem, loss: ConvexLoss, design: Design, costs: Array) -> None:
        self.problem, self.loss, self.design, self.costs = problem, loss, design, costs
        self.form = loss.max_form(problem, costs)
        self.guess = design.least_squares(costs)

    @cached_property
    def zero_loss(self) -> float:
        """The zero predictor's loss. It takes a decision per sample, and Newton seldom needs it."""
        return self._objective(np.zeros_like(self.guess))

    def solve(self, solver: str, deadline: float) -> tuple[Array, Certificate]:
        if not self.guess.size:
            return self._zero_weights(bound=self.zero_loss)
        rounding = 1e-14 * np.abs(self.form.linear * self.form.anchor).sum(axis=1).mean()
        failures: list[str] = []
        for route in self._routes(solver):
            if route != NEWTON and self.zero_loss <= rounding:
                return self._zero_weights(bound=0.0)
            try:
                weights, objective, bound = self._certified(route, deadline)
            except SolverError as error:
                failures.append(str(error))
                if time.perf_counter() > deadline:
                    raise SolverError(f"time_limit passed with no certified fit: {error}") from None
            else:
                fallback = "; ".join(failures) or None
                return weights, Certificate(objective, bound, "optimal", route, 0.0, fallback)
        raise SolverError("; ".join(failures))

    def _zero_weights(self, bound: float) -> tuple[Array, Certificate]:
        """The answer where there is nothing to choose, or nothing to gain."""
        return 0 * self.guess, Certificate(self.zero_loss, bound, "optimal", CLOSED_FORM, 0.0)

    def _routes(self, solver: str) -> list[str]:
        """In the order to try them. Only "auto" ever has more than one."""
        if _has_closed_form(self.loss, self.form, self.design):
            return [CLOSED_FORM]
        if solver != "auto":
            return [solver]
        from optgap.solvers import newton

        smooth = not self.loss.separable and newton.suits(self.form, self.design)
        return [NEWTON, INTERIOR_POINT, "highs"] if smooth else [INTERIOR_POINT, "highs"]

    def _certified(self, route: str, deadline: float) -> tuple[Array, float, float]:
        weights, points = self._run(route, deadline)
        if not self.loss.separable:
            # Of the shifts of the costs that change no decision, take the least-squares fit's.
            settled = self.guess + self.form.matters @ (weights - self.guess)
            weights = np.where(self.design.free, settled, weights)
        bound = dual_bound(self.form, self.design, weights, points)
        candidates = [weights]
        if self.design.lasso.any():
            # A weight whose slope is inside the lasso's range is zero, not merely tiny.
            inside = dual_slopes(self.form, self.design, points) < (1 - 1e-4) * self.design.lasso
            candidates.insert(0, np.where(inside, 0.0, weights))
        for candidate in candidates:
            objective = self._objective(candidate)
            if is_tight(objective, bound, 0.0) or is_tight(objective, bound, self.zero_loss):
                return candidate, objective, bound
        raise SolverError(
            f"{route} could not certify its fit: the objective is {objective:.10g}, "
            f"and the bound {bound:.10g}"
        )

    def _run(self, route: str, deadline: float) -> tuple[Array, Array]:
        """The weights and a dual point."""
        form, design, guess = self.form, self.design, self.guess
        if route == CLOSED_FORM:
            return guess, form.free_maximisers(design.columns @ guess.T)
        if route not in (NEWTON, INTERIOR_POINT):
            from optgap.solvers import dual_program

            return dual_program.solve(form, design, route, deadline - time.perf_counter())
        from optgap.solvers import interior_point, newton

        # The matrices are so small that threads only get in each other's way.
        with _thread_pools().limit(limits=1, user_api="blas"):
            if route == NEWTON:
                return newton.solve(form, design, guess, deadline)
            return interior_point.solve(form, design, guess, self.zero_loss, deadline)

    def _objective(self, weights: Array) -> float:
        predicted = self.design.columns @ weights.T
        losses = self.loss.value_in_form(self.problem, predicted, self.costs, self.form)
        penalty = self.design.lasso * np.abs(weights) + self.design.ridge * weights**2
        return float(losses.mean() + penalty.sum())


_thread_pools = cache(ThreadpoolController)
