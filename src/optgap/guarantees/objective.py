"""A problem's objective for given costs, in the chart of its feasible set and at a unit scale."""

from functools import cached_property

import numpy as np
from scipy import linalg

from optgap.arguments import Array
from optgap.guarantees.linear_program import LinearProgram
from optgap.problems.problem import Problem

# Marginal costs that differ by less than this many units are tied.
TIE = 1e-9


def unit_for(problem: Problem, costs: Array, rounded_from: Array) -> float:
    """The typical marginal cost among these rows, which sets what counts as a tie.

    It is never so small that rounding in numbers as large as `rounded_from` could break a tie.
    """
    chart = problem.region.chart
    typical = np.median(np.abs(problem.linear_term(costs) @ chart.basis).max(axis=1))
    largest = np.abs(problem.linear_term(rounded_from[None])[0])
    if problem.hessian is not None:
        reach = np.abs(chart.centre) + np.abs(chart.basis).max(axis=1)
        largest = largest + np.abs(problem.hessian) @ reach
    return float(max(typical, 1e-3 * (largest @ np.abs(chart.basis)).max())) or 1.0


class Objective:
    """slope'y + y'(curvature)y/2 over (faces)y <= 1, in multiples of `unit`.

    Moving the costs by scales * v adds v'(coupling) to the slope.
    """

    def __init__(self, problem: Problem, costs: Array, unit: float) -> None:
        self.problem, self.costs, self.unit = problem, costs, unit
        self.chart = problem.region.chart
        self.faces = self.chart.faces
        slope, curvature = self.chart.pull_back(problem.linear_term(costs[None]), problem.hessian)
        self.slope, self.curvature = slope[0] / unit, curvature / unit
        moves = problem.sign * self.chart.moves(problem.cost_map)
        lengths = np.abs(moves).max(axis=1)
        lengths[lengths == 0] = 1
        self.coupling, self.scales = moves / lengths[:, None], unit / lengths

    def slopes_at(self, costs: Array) -> Array:
        return self.slope + ((costs - self.costs) / self.scales) @ self.coupling

    def slack(self, points: Array) -> Array:
        return 1 - points @ self.faces.T

    def points(self, decisions: Array) -> Array:
        return linalg.lstsq(self.chart.basis, (decisions - self.chart.centre).T)[0].T

    @cached_property
    def best(self) -> Array:
        """One minimiser."""
        return self.points(self.problem.decide(self.costs[None]))[0]

    @cached_property
    def gradient(self) -> Array:
        return self.slope + self.curvature @ self.best

    @cached_property
    def bends(self) -> Array:
        """Rows that span the curvature. All minimisers agree on them."""
        if not self.curvature.any():
            return self.curvature[:0]
        curvatures, axes = np.linalg.eigh(self.curvature)
        return (axes * curvatures).T[curvatures > max(TIE / 100, 1e-12 * curvatures[-1])]

    def minimisers(self) -> LinearProgram:
        """All minimisers, ties included. They stay on every face that has a multiplier."""
        program = LinearProgram.inside(np.vstack([self.faces, self._unit_bends]))
        bend_rows = len(self.faces) + np.arange(len(self.bends))
        levels = self._unit_bends @ self.best
        if len(self.faces):
            linear = LinearProgram.inside(self.faces)
            linear.best(-self.gradient)
            program.limit_rows(np.flatnonzero(linear.multipliers() > TIE), 1, 1)
        program.limit_rows(bend_rows, levels, levels)
        return program

    @property
    def _unit_bends(self) -> Array:
        return self.bends / np.linalg.norm(self.bends, axis=1, keepdims=True)

    def departures(self) -> Array:
        """Rows r such that a point y is no minimiser exactly if some r'(y - best) is positive."""
        return np.vstack([self.gradient, self.bends, -self.bends])

    def excess(self, point: Array) -> float:
        """How far the objective at a point lies above its minimum, in the problem's own units."""
        step = point - self.best
        return self.unit * float(max(self.gradient @ step, 0) + step @ self.curvature @ step / 2)
