"""Elmachtoub and Grigas's SPO+ loss."""

from dataclasses import dataclass

from optgap.arguments import Array
from optgap.losses.convex import ConvexLoss, MaxForm
from optgap.problems.problem import Problem


@dataclass(frozen=True)
class SpoPlus(ConvexLoss):
    """L(c, 2d - c): equation (8), with section 6's extension to an objective that has a term f."""

    def value(self, problem: Problem, predicted: Array, costs: Array) -> Array:
        return problem.gap(costs, 2 * predicted - costs)

    def max_form(self, problem: Problem, costs: Array) -> MaxForm:
        return MaxForm(
            region=problem.region,
            hessian=problem.hessian,
            linear=problem.linear_term(-costs),
            anchor=problem.decide(costs),
            coupled=problem.predicted,
            gain=-2.0 * problem.sign,
        )

    def value_in_form(
        self, problem: Problem, predicted: Array, costs: Array, form: MaxForm
    ) -> Array:
        reflected = 2 * predicted - costs
        return problem.excess(form.anchor, problem.decide(reflected), reflected)
