"""A linear predictor, trained on the Fenchel-Young loss."""

from functools import partial

from optgap.losses.fenchel_young import FenchelYoung
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method

METHOD = Method(
    partial(Linear, FenchelYoung),
    Look("Fenchel-Young", "#999933", ">"),
    phrase="the Fenchel-Young loss",
    complexity=41,
    plain_twin="ls",
)
