"""The losses by name."""

from typing import Any

from optgap.losses.convex import ConvexLoss
from optgap.losses.regularized_gap import RegularizedGap
from optgap.losses.residual import Absolute, Huber, LeastSquares
from optgap.losses.spo_plus import SpoPlus

Loss = ConvexLoss | RegularizedGap

LOSSES: dict[str, type[Loss]] = {
    "ls": LeastSquares,
    "spo_plus": SpoPlus,
    "absolute": Absolute,
    "huber": Huber,
    "reg": RegularizedGap,
}


def loss_named(loss: Any) -> Loss:
    """Take a loss, or the name of one with its default settings."""
    if isinstance(loss, Loss):
        return loss
    if not isinstance(loss, str) or loss not in LOSSES:
        names = ", ".join(map(repr, LOSSES))
        raise ValueError(f"loss must be {names}, a Huber or a RegularizedGap, not {loss!r}")
    return LOSSES[loss]()
