"""A linear predictor, trained on the regularized gap by a MILP."""

import math
from functools import partial

from optgap.losses.reg import RegularizedGap
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method, Params
from optgap.problems.knapsack import FractionalKnapsack
from optgap.solvers.training import MILP_SECONDS


def milp_seconds(params: Params) -> float:
    return params.get("time_limit") or (math.inf if params.get("work_limit") else MILP_SECONDS)


METHOD = Method(
    partial(Linear, RegularizedGap),
    Look("Regularized gap", "#009E73", "^"),
    phrase="the regularized gap",
    complexity=50,
    plain_twin="ls",
    only_for=FractionalKnapsack,
    program_size=lambda n, m, quadratic: (n * (8 * m + 3), False),
    milp_seconds=milp_seconds,
)
