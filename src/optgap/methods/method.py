"""What a method is: a way to make an estimator, and a record of what studies need to know of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from optgap.discovery import defined_in, modules_defining
from optgap.problems.problem import Problem

Params = dict[str, Any]
METHODS = modules_defining("METHOD", "methods")
TUNING_FOLDS = 5


@dataclass(frozen=True)
class Task:
    """What a study tells a method. With `in_time`, the training rows are in time order."""

    problem: Problem
    solver: str = "auto"
    seed: int = 0
    fit_intercept: bool = True
    in_time: bool = False
    tuning_folds: int = TUNING_FOLDS


class Look(NamedTuple):
    """How figures show a method. The built-in colours begin with Okabe and Ito's palette."""

    label: str
    colour: str
    marker: str


@dataclass(frozen=True)
class Method:
    """`make(task, **params)` returns an estimator with `fit` and `predict`.

    Attributes
    ----------
    phrase
        Its name within a sentence.
    complexity
        Of methods that do equally well, the one where this is lowest is the simplest.
    plain_twin
        If it trains on the decisions: the method that trains the same model on the errors alone.
    tune
        Values of its settings to choose among, unless the config gives others.
    only_for
        The class of the problems that it can be trained on.
    program_size
        From n, m and whether the objective is quadratic: the most variables or rows that a general
        solver gets, and whether they form a QP. None if it needs no solver.
    milp_seconds
        From the settings: the time that one fit may spend in a MILP, infinite if unknown.
    """

    make: Callable[..., Any]
    look: Look
    phrase: str
    complexity: int
    plain_twin: str | None = None
    tune: dict[str, list[Any]] = field(default_factory=dict)
    only_for: type[Problem] = Problem
    program_size: Callable[[int, int, bool], tuple[int, bool]] | None = None
    milp_seconds: Callable[[Params], float] = lambda params: 0.0


def method_named(name: str) -> Method:
    return defined_in(METHODS[name], "METHOD")
