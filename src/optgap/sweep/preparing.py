"""A job that prepares data."""

import pkgutil
from pathlib import Path

from optgap.sweep.launch import NO_ROOM
from optgap.sweep.orders import Orders
from optgap.sweep.store import JobError


def prepare(orders: Orders, job: str) -> None:
    [step] = orders.jobs[job]["work"]
    if not orders.is_due(step["folder"], step["again"]):
        return
    inputs = {key: Path(path) for key, path in step["inputs"].items()}
    try:
        with orders.storing(step["folder"], step["sources"], step["needs"]) as folder:
            pkgutil.resolve_name(step["function"])(folder, **step["arguments"], **inputs)
    except (ValueError, OSError) as error:
        if getattr(error, "errno", None) in NO_ROOM:
            raise
        raise JobError(str(error)) from error
