"""One task of training, and the way in which solvers are tried on it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, cast

import numpy as np

from optgap.arguments import Array
from optgap.errors import SolverError, UnboundedError
from optgap.losses.convex import ConvexLoss, MaxForm
from optgap.losses.loss import Loss
from optgap.problems.problem import Problem
from optgap.solvers.certificate import TOLERANCE, Certificate, Fit, allowance
from optgap.solvers.design import Design

MILP_SECONDS = 10.0  # if no limit is given


@dataclass(frozen=True)
class Controls:
    """How to solve, and when to stop. `LinearPredictor` describes each."""

    solver: str = "auto"
    tol: float = TOLERANCE
    time_limit: float | None = None
    on_limit: str = "raise"
    work_limit: int | None = None
    start: str = "descent"
    random_state: int = 0
    began: float = field(default_factory=time.perf_counter)


@dataclass(frozen=True)
class Training:
    """Minimise the mean loss plus the penalty, over the design's weights."""

    problem: Problem
    loss: Loss
    features: Array
    design: Design
    costs: Array
    controls: Controls

    @property
    def deadline(self) -> float:
        """On the clock of `time.perf_counter`."""
        return self.controls.began + (self.controls.time_limit or np.inf)

    @cached_property
    def form(self) -> MaxForm:
        """Only for a loss that has one."""
        return cast(ConvexLoss, self.loss).form_for(self.problem, self.costs)

    @cached_property
    def guess(self) -> Array:
        """The weights of least squares."""
        return self.design.least_squares(self.costs)

    @cached_property
    def zero_loss(self) -> float:
        """The zero predictor's loss, as a scale. Where it is infinite, that of the true costs."""
        loss = self.objective(np.zeros_like(self.guess))
        if np.isfinite(loss):
            return loss
        return self.design.mean(np.abs(self.form.linear * self.form.anchor))

    def objective(self, weights: Array) -> float:
        """Recomputed with the loss itself, and so apart from any solver."""
        try:
            losses = self.loss.value(self.problem, self.design.predict(weights), self.costs)
        except UnboundedError:
            self.problem.best(self.costs)  # true costs with no optimum are the caller's to mend
            return np.inf
        return self.design.mean(losses) + self.design.penalty(weights)

    def is_tight(self, objective: float, bound: float) -> bool:
        """Whether this bound certifies this objective. It seldom needs the zero predictor."""
        distance, tol = abs(objective - bound), self.controls.tol
        return bool(np.isfinite(distance)) and (
            distance <= allowance(objective, 0.0, tol)
            or distance <= allowance(objective, self.zero_loss, tol)
        )

    def fit(self, weights: Array, objective: float, bound: float, status: str, route: str) -> Fit:
        certificate = Certificate(objective, bound, status, route, seconds=0.0)
        return Fit(*self.design.coefficients(weights), certificate)


class Route(Protocol):
    """A module that holds one way to train."""

    NAME: str

    def obstacle(self, training: Training) -> str | None:
        """What it needs and this training lacks, or None."""

    def solve(self, training: Training) -> Fit:
        """Return a fit, or raise `SolverError`."""


def first_answer(training: Training, routes: Iterable[Route]) -> Fit:
    """Try the routes that suit, in order. The certificate says why any of them failed."""
    failures: list[str] = []
    obstacles: list[str] = []
    for route in routes:
        if obstacle := route.obstacle(training):
            obstacles.append(f"{route.NAME}: {obstacle}")
            continue
        try:
            fitted = route.solve(training)
        except SolverError as error:
            failures.append(str(error))
            if time.perf_counter() > training.deadline:
                reasons = "; ".join(failures)
                raise SolverError(f"time_limit passed with no certified fit: {reasons}") from None
        else:
            fallback = "; ".join(failures) or None
            return replace(fitted, certificate=replace(fitted.certificate, fallback=fallback))
    raise SolverError("; ".join(failures) or f"no solver suits this fit ({'; '.join(obstacles)})")
