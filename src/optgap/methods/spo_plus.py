"""A linear predictor, trained on SPO+."""

from functools import partial

from optgap.losses.spo_plus import SpoPlus
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method

METHOD = Method(
    partial(Linear, SpoPlus),
    Look("SPO+", "#D55E00", "s"),
    phrase="SPO+",
    complexity=30,
    plain_twin="ls",
    program_size=lambda n, m, quadratic: (n * m, quadratic),
)
