"""The time and memory that an exact fit will take, estimated from its sizes alone."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from optgap.solvers.training import Training

MAX_BYTES = 8e9
ITERATIONS = 25


class Effort(NamedTuple):
    """On one thread of a current processor. The time is good to a factor of about three."""

    seconds: float
    memory: float


def estimate(
    n: int,
    k: int,
    variables: int,
    rows: int,
    *,
    costs: int | None = None,
    entries: int | None = None,
    per_item: bool = False,
) -> Effort:
    """For SPO+ on n samples of k features, with the sparse interior-point method.

    `costs` counts those with weights of their own, by default one per variable. `entries` is the
    size of one sample's factor, by default that of a network.
    """
    costs = variables if costs is None else costs
    entries = 2 * variables + rows * min(rows, 24) // 2 if entries is None else entries
    nodes, columns = variables + 2 * rows, 1 if per_item else k + 1
    order, pairs = costs * columns + k * per_item, columns * (columns + 1) / 2
    solves = 6 + costs / 2 + k * per_item
    per_sample = 6e-8 * nodes + 4e-10 * solves * (entries + nodes) + 1.5e-11 * costs**2 * pairs
    per_sample += 2e-10 * entries**2 / nodes + 3e-10 * per_item * variables * k**2
    seconds = ITERATIONS * (n * per_sample + 4e-12 * order**3 + 3e-9 * order**2)
    numbers = n * (entries + 24 * nodes + pairs + per_item * variables * k)
    return Effort(seconds, 8 * (numbers + (3 if per_item else 1) * order**2 + costs**2 * pairs / 2))


def of_training(training: "Training") -> Effort:
    form, shape = training.form, training.guess.shape
    (n, variables), rows = form.linear.shape, len(form.region.row_lower)
    per_item, k = len(shape) == 1, training.design.columns.shape[-1]
    costs = shape[0] - k if per_item else shape[0]
    if per_item and training.loss.separable:
        plain = estimate(n, k, 1, 0, costs=0, per_item=True)
        return Effort(plain.seconds + 1e-10 * costs**3, plain.memory + 24 * costs**2)
    entries = 2 * variables + rows * min(rows, 24) // 2
    entries += 0 if form.hessian is None else int((form.hessian != 0).sum()) // 2
    return estimate(
        n, k - (not per_item), variables, rows, costs=costs, entries=entries, per_item=per_item
    )


def too_large(memory: float) -> str | None:
    """An obstacle, for a solver that would need this many bytes."""
    if memory <= MAX_BYTES:
        return None
    return f"it would need {memory / 1e9:.0f} GB, and the limit is {MAX_BYTES / 1e9:.0f} GB"
