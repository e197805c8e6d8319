"""What every loss is: a value and a gradient."""

from abc import ABC, abstractmethod
from typing import ClassVar

from optgap.arguments import Array
from optgap.problems.problem import Problem


class Loss(ABC):
    """The base class of a loss of your own. Write `value` and `gradient`.

    Both get the problem, the predicted costs (n, m) and the true costs (n, m). They may ask the
    problem for decisions: `problem.decide(predicted)`, and `problem.best(costs)`, which is solved
    only once for each row.

    Attributes
    ----------
    convex
        Set it to True if the loss is convex in the prediction and never negative. Training then
        proves a lower bound, and so can certify its fit.

    Examples
    --------
    >>> import numpy as np
    >>> from optgap import Loss, Simplex
    >>> class LogCosh(Loss):
    ...     convex = True
    ...
    ...     def value(self, problem, predicted, costs):
    ...         return np.log(np.cosh(predicted - costs)).sum(axis=1)
    ...
    ...     def gradient(self, problem, predicted, costs):
    ...         return np.tanh(predicted - costs)
    >>> LogCosh().value(Simplex(2), np.ones((1, 2)), np.ones((1, 2)))
    array([0.])
    """

    convex: ClassVar[bool] = False
    # A separable loss is a sum over the costs, and does not use the problem.
    separable: ClassVar[bool] = False

    @abstractmethod
    def value(self, problem: Problem, predicted: Array, costs: Array) -> Array:
        """The loss of each sample: (n,)."""

    @abstractmethod
    def gradient(self, problem: Problem, predicted: Array, costs: Array) -> Array:
        """The gradient of each sample's loss in its prediction, or a subgradient: (n, m)."""

    def value_and_gradient(
        self, problem: Problem, predicted: Array, costs: Array
    ) -> tuple[Array, Array]:
        """Override this where both come from the same decisions."""
        return self.value(problem, predicted, costs), self.gradient(problem, predicted, costs)

    def has_max_form(self, problem: Problem) -> bool:
        """Whether this is a `ConvexLoss` that can state itself as a program, on this problem."""
        return False
