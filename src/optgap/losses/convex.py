"""The one form that every convex loss takes, and so the one that every solver needs to know."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from optgap.arguments import Array
from optgap.problems.problem import Problem
from optgap.problems.region import Region


@dataclass(frozen=True)
class MaxForm:
    """The loss of a prediction d on sample i, as a maximum over x in a region:

        max  gain * d'(x - anchor_i)[coupled] - (q_i(x) - q_i(anchor_i)),

    where q_i(x) = linear_i'x + x'(hessian)x/2. The anchor lies in the region, so no loss is
    negative. Swapping this maximum with the minimum over coefficients gives the dual of
    training: one x_i per sample, tied only by sum_i (x_i - anchor_i)[coupled] w_i' = 0.
    """

    region: Region
    hessian: Array | None
    linear: Array
    anchor: Array
    coupled: Array
    gain: float

    @cached_property
    def matters(self) -> Array:
        """Projects off the shifts of a prediction that, given the equations, change no loss."""
        return self.region.chart.range_of(self.coupled)

    def free_maximisers(self, predicted: Array) -> Array:
        """The maximisers over a region that has only equations, from the KKT system."""
        rows, levels = self.region.matrix, self.region.row_upper
        slopes = -self.linear
        slopes[:, self.coupled] += self.gain * predicted
        system = np.block([[self.hessian, rows.T], [rows, np.zeros((len(rows),) * 2)]])
        sides = np.vstack([slopes.T, np.tile(levels[:, None], len(slopes))])
        return np.linalg.solve(system, sides)[: slopes.shape[1]].T


class ConvexLoss(ABC):
    """A loss that is convex in the prediction and never negative."""

    # A separable loss is a sum over the costs, so each column of costs is fitted on its own.
    separable: ClassVar[bool] = False

    @abstractmethod
    def value(self, problem: Problem, predicted: Array, costs: Array) -> Array:
        """The loss of each sample: (n, m), (n, m) -> (n,)."""

    @abstractmethod
    def max_form(self, problem: Problem, costs: Array) -> MaxForm:
        """The same loss for the solvers. A separable loss gets one column of costs."""

    def value_in_form(
        self, problem: Problem, predicted: Array, costs: Array, form: MaxForm
    ) -> Array:
        """`value`, for a loss that can save work by reading its own form."""
        return self.value(problem, predicted, costs)
