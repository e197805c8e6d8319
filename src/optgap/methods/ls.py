"""A linear predictor, trained by least squares."""

from functools import partial

from optgap.losses.ls import LeastSquares
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method

METHOD = Method(
    partial(Linear, LeastSquares),
    Look("Least squares", "#0072B2", "o"),
    phrase="least squares",
    complexity=10,
)
