"""A job that draws and fits many batches, and stores each as soon as it is done."""

import time
from collections.abc import Iterator
from dataclasses import replace

from optgap.sweep.batch import Batch, InstanceError
from optgap.sweep.orders import Orders


def fit_batches(orders: Orders, job: str) -> Iterator[InstanceError]:
    """Do the job, and yield each failure. The first ends it, unless the run is to keep going."""
    work = orders.jobs[job]["work"]
    for number, item in enumerate(work, start=1):
        batch, began = Batch(**item["batch"]), time.perf_counter()
        try:
            _fit(orders, batch, item["sources"], item["again"])
        except InstanceError as error:
            yield error
            if not orders.keep_going:
                return
        else:
            print(
                f"{job}, {number} of {len(work)}: {batch.method.get('name', 'drew')}, "
                f"{batch.cell_text()}, instances {batch.first} to {batch.stop - 1}, "
                f"{time.perf_counter() - began:.1f} s",
                flush=True,
            )


def _fit(orders: Orders, batch: Batch, sources: str, again: bool) -> None:
    data = list(batch.data.values())
    if orders.is_due(batch.drawn, again):
        with orders.storing(batch.drawn, sources, data) as folder:
            replace(batch, method={}).draw(folder)
    if batch.method and orders.is_due(batch.fits, again):
        with orders.storing(batch.fits, sources, data) as folder:
            batch.fit_and_score(folder)
