"""A linear predictor, trained on the black-box loss."""

from functools import partial

from optgap.losses.blackbox import Blackbox
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method

METHOD = Method(
    partial(Linear, Blackbox),
    Look("Black-box", "#44AA99", "p"),
    phrase="the black-box loss",
    complexity=42,
    plain_twin="ls",
)
