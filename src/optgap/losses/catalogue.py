"""The losses by name."""

from typing import Any

from optgap.discovery import defined_in, modules_defining
from optgap.losses.loss import Loss

LOSSES = modules_defining("LOSS", "losses")


def loss_class(name: Any) -> type[Loss]:
    if not isinstance(name, str) or name not in LOSSES:
        raise ValueError(f"loss must be {', '.join(map(repr, LOSSES))} or a Loss, not {name!r}")
    return defined_in(LOSSES[name], "LOSS")


def loss_named(loss: Any) -> Loss:
    """Take a loss, or the name of one with its default settings."""
    return loss if isinstance(loss, Loss) else loss_class(loss)()
