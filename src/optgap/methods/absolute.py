"""A linear predictor, trained on the absolute error."""

from functools import partial

from optgap.losses.absolute import Absolute
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method

METHOD = Method(
    partial(Linear, Absolute),
    Look("Absolute loss", "#CC79A7", "D"),
    phrase="the absolute loss",
    complexity=20,
    program_size=lambda n, m, quadratic: (n, False),
)
