"""A linear predictor, trained on the contrastive loss."""

from functools import partial

from optgap.losses.contrastive import Contrastive
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method

METHOD = Method(
    partial(Linear, Contrastive),
    Look("Contrastive", "#AA4499", "h"),
    phrase="the contrastive loss",
    complexity=43,
    plain_twin="ls",
)
