"""Pack what is due into jobs, and write their orders.

Starting Python and loading compiled code takes as long as hundreds of small fits. So a job has many
batches, and what Snakemake sees of it is only an empty file that says it is done.
"""

import json
import math
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from optgap.files import whole
from optgap.sweep.agenda import FIT_RULE, MILP_RULE, Agenda, rule_of
from optgap.sweep.fingerprint import digest
from optgap.sweep.plan import BATCH_SECONDS, PlannedBatch
from optgap.sweep.tables import table_path

Job = dict[str, Any]

MAX_BATCHES_PER_JOB = 25
BATCHES_THAT_EVEN_OUT = 10
UNKNOWN_MILP_MINUTES = 240


def scratch_of(name: str) -> Path:
    """Where the runs of this name keep their orders. A cluster's nodes share it."""
    return Path(".snakemake/optgap", name)


class Jobs:
    """The jobs of one run.

    Attributes
    ----------
    jobs
        By name, as in `Orders`.
    behind
        For each table that is due, the jobs to wait for.
    """

    def __init__(self, agenda: Agenda, cores: int = 1, *, keep_going: bool = False) -> None:
        self.agenda, self.plan, self.keep_going = agenda, agenda.plan, keep_going
        self.jobs = {_name_of(folder): self._step_job(folder) for folder in agenda.steps}
        self.behind: dict[str, list[str]] = {}
        for study, tables in self.plan.tables_of.items():
            fitting = dict(self._fitting_jobs(study, cores))
            self.jobs |= fitting
            for table in set(tables).intersection(agenda.tables):
                self.behind[table] = [*map(_name_of, agenda.steps_behind(study, table))]
                self.behind[table] += fitting if agenda.batches_behind(study, table) else []

    def _step_job(self, folder: str) -> Job:
        step = self.plan.steps[folder]
        work = asdict(step) | {"folder": folder, "sources": folder}
        return {
            "rule": step.rule,
            "needs": [*map(_name_of, self.agenda.due_among(set(step.needs)))],
            "minutes": 10,
            "priority": 1,
            "work": [work | {"again": folder in self.agenda.again}],
        }

    def _fitting_jobs(self, study: str, cores: int) -> Iterator[tuple[str, Job]]:
        for rule, label in ((FIT_RULE, study), (MILP_RULE, f"{study}_milps")):
            due = [planned for planned in self.agenda.batches[study] if rule_of(planned) == rule]
            for number, batches in enumerate(pack(due, cores), start=1):
                yield f"{label}-{number}", self._fitting_job(rule, number, batches)

    def _fitting_job(self, rule: str, number: int, batches: list[PlannedBatch]) -> Job:
        data = {folder for planned in batches for folder in planned.batch.data.values()}
        fits = sum(planned.batch.stop - planned.batch.first for planned in batches)
        seconds = sum(map(seconds_of, batches))
        minutes = 8 + 2 * len(batches) + 1.5 * seconds / 60
        return {
            "rule": rule,
            "needs": [*map(_name_of, self.agenda.due_among(data))],
            "minutes": UNKNOWN_MILP_MINUTES if math.isinf(seconds) else math.ceil(minutes),
            # Each study's first job goes first, the largest ahead. Two jobs of one study that
            # start together would compile the same code.
            "priority": 1 / (number + 1 / fits),
            "work": [
                {
                    "batch": vars(planned.batch),
                    "sources": planned.sources,
                    "again": planned.batch.fits in self.agenda.again,
                }
                for planned in batches
            ],
        }

    def write_orders(self) -> Path:
        """Return their file. Snakemake joins a table that is due because this file is newer."""
        used = {item["sources"] for job in self.jobs.values() for item in job["work"]}
        orders = {
            "root": self.plan.root,
            "jobs": self.jobs,
            "tables": {table: self.agenda.parts(table) for table in self.plan.tables},
            "sources": {key: self.plan.sources[key] for key in used},
            "keep_going": self.keep_going,
        }
        now = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{secrets.token_hex(2)}"
        path = scratch_of(self.plan.config.name) / (now if self.behind else digest(orders))
        if not (path := path / "orders.json").exists():
            with whole(path) as draft:
                draft.write_text(json.dumps(orders), encoding="utf-8")
        written = path.stat().st_mtime
        for table in (table_path(self.agenda.root, name) for name in self.behind):
            if table.exists() and table.stat().st_mtime >= written:  # from a clock that is ahead
                os.utime(table, (written - 2, written - 2))
        return path


def discard_other_orders(orders: Path) -> None:
    for run in orders.parents[1].iterdir():
        if run != orders.parent:
            shutil.rmtree(run, ignore_errors=True)


def pack(batches: list[PlannedBatch], cores: int) -> list[list[PlannedBatch]]:
    """Deal batches out like cards, so that each job gets its share of each method."""
    # A few batches come out uneven. With two jobs a core, a core that is early takes another.
    is_even = cores == 1 or len(batches) >= BATCHES_THAT_EVEN_OUT * cores
    jobs = max(
        cores if is_even else 2 * cores,
        len(batches) / MAX_BATCHES_PER_JOB,
        sum(map(seconds_of, batches)) / BATCH_SECONDS,
    )
    count = math.ceil(min(jobs, len(batches)))
    deck = sorted(batches, key=lambda one: (seconds_of(one), one.batch.method.get("name", "")))
    return [deck[first::count] for first in range(count)]


def seconds_of(planned: PlannedBatch) -> float:
    """As far as it is known. It is infinite for a MILP with no time limit."""
    first, stop = planned.batch.first, planned.batch.stop
    seconds = (stop - first) * planned.pace.fit_seconds + planned.pace.budget(first, stop)
    return seconds if planned.batch.method else 0.0


def _name_of(step_folder: str) -> str:
    return f"{Path(step_folder).parent.name}-{digest(step_folder)[:8]}"
