"""A linear predictor, trained on the perturbation-gradient loss."""

from functools import partial

from optgap.losses.pg import PerturbationGradient
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method

METHOD = Method(
    partial(Linear, PerturbationGradient),
    Look("Perturbation gradient", "#882255", "<"),
    phrase="the perturbation-gradient loss",
    complexity=40,
    plain_twin="ls",
)
