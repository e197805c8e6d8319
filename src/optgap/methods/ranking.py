"""A linear predictor, trained on the ranking loss."""

from functools import partial

from optgap.losses.ranking import Ranking
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method

METHOD = Method(
    partial(Linear, Ranking),
    Look("Listwise ranking", "#8C510A", "d"),
    phrase="the ranking loss",
    complexity=44,
    plain_twin="ls",
)
