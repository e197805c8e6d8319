"""A linear predictor, trained on Huber's loss."""

from typing import Any

from optgap.losses.huber import Huber
from optgap.methods.linear import Linear
from optgap.methods.method import Look, Method, Task


def make(task: Task, huber_threshold: float = 1.0, **params: Any) -> Linear:
    params.setdefault("threshold", huber_threshold)
    return Linear(Huber, task, **params)


METHOD = Method(
    make,
    Look("Huber loss", "#E69F00", "v"),
    phrase="the Huber loss",
    complexity=21,
    program_size=lambda n, m, quadratic: (n, True),
)
