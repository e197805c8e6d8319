"""All predictions that minimise an expected loss, as one polyhedron."""

import bisect
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from optgap.arguments import Array
from optgap.guarantees.linear_program import FEASIBILITY, OPTIONS, LinearProgram
from optgap.guarantees.objective import TIE, Objective, unit_for
from optgap.losses.residual import Absolute, Huber
from optgap.losses.spo_plus import SpoPlus
from optgap.problems.chart import independent_columns
from optgap.problems.minimise import minimise
from optgap.problems.problem import Problem, rise
from optgap.problems.program import Program, optimum
from optgap.problems.region import Region
from optgap.solvers.errors import SolverError

# Probabilities such as 0.1 + 0.4 miss 1/2 by rounding alone.
ROUNDING = 1e-13


@dataclass(frozen=True)
class Minimisers:
    """The predictions origin + scales * v[:m], for v in bounds with (matrix)v = levels.

    `objective` is the problem's at the origin, and `risk` is the least expected loss, rounded up.
    """

    objective: Objective
    origin: Array
    matrix: Any
    levels: Array
    bounds: tuple[Array, Array]
    risk: float

    def prediction(self, variables: Array) -> Array:
        shift = self.objective.scales * variables[: len(self.origin)]
        # What cancels should give 0, and not a sign that rounding chose.
        cancels = np.abs(self.origin + shift) <= 1e-14 * np.abs(shift)
        return np.where(cancels, 0, self.origin + shift)


def of_residual_loss(
    problem: Problem, loss: Absolute | Huber, outcomes: Array, weights: Array
) -> Minimisers:
    """A box: for each cost, the interval on which the expected loss is flat."""
    threshold = loss.threshold if isinstance(loss, Huber) else 0.0
    low = np.array([_first_minimiser(column, weights, threshold) for column in outcomes.T])
    high = np.array([-_first_minimiser(-column, weights, threshold) for column in outcomes.T])
    high = np.maximum(low, high)
    rounded_from = np.maximum(-low, high) + np.minimum(weights @ np.abs(outcomes), threshold)
    unit = unit_for(problem, np.array([low, high]), rounded_from)
    origin = (low + high) / 2
    objective = Objective(problem, origin, unit)
    bounds = (low - origin) / objective.scales, (high - origin) / objective.scales
    risk = weights @ loss.value(problem, np.broadcast_to(origin, outcomes.shape), outcomes)
    risk += TIE * (risk + (threshold or 1) * 1e-3 * rounded_from.sum())
    return Minimisers(objective, origin, sparse.csr_array((0, len(low))), np.zeros(0), bounds, risk)


def _first_minimiser(values: Array, weights: Array, threshold: float) -> float:
    """The least d where the expected Huber loss stops falling. A threshold of 0 is the absolute."""
    if not threshold:
        order = np.argsort(values)
        return values[order][np.argmax(np.cumsum(weights[order]) >= 0.5 - ROUNDING)]
    # No minimiser lies outside the values, so a larger threshold changes nothing but the rounding.
    threshold = min(threshold, np.ptp(values))
    knots = np.unique(np.r_[values - threshold, values + threshold])

    def pull(prediction: float) -> float:
        return weights @ np.clip(prediction - values, -threshold, threshold)

    def is_past(prediction: float) -> bool:
        rounding = ROUNDING * threshold + np.spacing(abs(prediction))
        return pull(prediction) >= -rounding

    past = bisect.bisect_left(knots.tolist(), True, key=is_past)
    if past == 0:
        return knots[0]
    ends = knots[past - 1 : past + 1]
    return float(np.interp(0, [pull(end) for end in ends], ends))


def of_spo_plus(problem: Problem, outcomes: Array, weights: Array) -> Minimisers:
    """The d at which each outcome's dual point z_i is optimal for the costs 2d - c_i.

    Any one solution z of the dual of training describes all minimisers in this way.
    """
    # An outcome too rare for the solver to see is left out, which can only add minimisers.
    seen = weights > 10 * FEASIBILITY
    outcomes, weights = outcomes[seen], weights[seen]
    origin = np.quantile(outcomes, 0.5, axis=0, weights=weights, method="inverted_cdf")
    objective = Objective(
        problem, origin, unit_for(problem, outcomes, np.abs(outcomes).max(axis=0))
    )
    form = SpoPlus().max_form(problem, outcomes)
    dual = _Dual(objective, objective.slopes_at(2 * origin - outcomes), form.anchor, weights)
    points = dual.solve()
    risk = -weights @ rise(form.linear, form.hessian, form.anchor, objective.decisions(points))
    risk += 1e-7 * (abs(risk) + objective.unit)

    matrix = dual.stationarity(objective.slack(points) <= FEASIBILITY)
    levels = -(dual.slopes + points @ objective.curvature).ravel()
    lower = np.where(np.arange(matrix.shape[1]) < problem.n_costs, -np.inf, 0)
    return Minimisers(objective, origin, matrix, levels, (lower, np.full(len(lower), np.inf)), risk)


class _Dual:
    """Minimise the mean objective of one point per outcome, whose mean is that of the anchors."""

    def __init__(self, objective: Objective, slopes: Array, anchors: Array, weights: Array) -> None:
        self.objective, self.slopes, self.weights = objective, slopes, weights
        each = sparse.eye_array(len(weights))
        self.faces = sparse.kron(each, sparse.csr_array(objective.faces), format="csr")
        self.curvature = sparse.kron(each, sparse.csr_array(objective.curvature), format="csr")
        coupled = objective.coupling[independent_columns(objective.coupling.T)[0]]
        self.balance = sparse.kron(weights[None], sparse.csr_array(coupled), format="csr")
        self.target = coupled @ (weights @ objective.points(anchors))

    def stationarity(self, touched: Array) -> Any:
        """How a shift of the prediction, and the multipliers of touched faces, tilt each point."""
        shift = sparse.kron(
            np.full((len(self.weights), 1), 2.0), sparse.csr_array(self.objective.coupling.T)
        )
        return sparse.hstack([shift, self.faces[touched.ravel()].T], format="csr")

    def solve(self) -> Array:
        """One point per outcome: (n, dimensions)."""
        if not self.curvature.nnz:
            return self._by_highs()
        for solver in (self._by_highs, self._by_active_set):
            try:
                slack = self.objective.slack(solver())
            except (RuntimeError, ValueError):
                continue
            for reach in (TIE, 1e-7, 1e-5):
                if (points := self._polished(slack <= reach)) is not None:
                    return points
        raise SolverError("the expected SPO+ loss could not be minimised accurately")

    def _program(self) -> Program:
        # Rare outcomes must weigh more than the solver's tolerance.
        weights = np.repeat(self.weights / max(self.weights.min(), 1e-5), self.slopes.shape[1])
        ones, free = np.ones(self.faces.shape[0]), np.full(len(weights), np.inf)
        return Program(
            weights * self.slopes.ravel(),
            sparse.vstack([self.faces, self.balance]),
            *(np.r_[-np.inf * ones, self.target], np.r_[ones, self.target], -free, free),
            hessian=sparse.diags_array(weights) @ self.curvature if self.curvature.nnz else None,
        )

    def _by_highs(self) -> Array:
        program = self._program()
        if program.hessian is None:
            points = optimum(program.to_highs(**OPTIONS))
        else:
            points = optimum(program.to_highs(qp_iteration_limit=100 * len(program.cost)))
        if points is None:
            raise SolverError("HiGHS could not minimise the expected SPO+ loss")
        return points.reshape(self.slopes.shape)

    def _by_active_set(self) -> Array:
        if self.slopes.size > 400:
            raise SolverError("too large for a dense method")
        p = self._program()
        region = Region(p.matrix.toarray(), p.row_lower, p.row_upper, p.lower, p.upper)
        return minimise(region, p.hessian.toarray(), p.cost[None]).reshape(self.slopes.shape)

    def _polished(self, touched: Array) -> Array | None:
        """Given which faces they touch, the points solve a linear system: the KKT conditions."""
        tilts = self.stationarity(touched)
        matrix = sparse.block_array(
            [[self.curvature, tilts], [self.balance, None], [self.faces, None]]
        )
        levels = np.r_[-self.slopes.ravel(), self.target]
        rows = (
            np.r_[levels, np.where(touched.ravel(), 1, -np.inf)],
            np.r_[levels, np.ones(touched.size)],
        )
        lower = np.where(np.arange(matrix.shape[1]) < matrix.shape[1] - touched.sum(), -np.inf, 0)
        found = LinearProgram(matrix, rows, (lower, np.inf)).maximise(np.zeros(0))
        return None if found is None else found[: self.slopes.size].reshape(self.slopes.shape)
