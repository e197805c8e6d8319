"""The jobs that a config asks for, and the folder that each one fills."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from optgap.files import checksum
from optgap.studies.settings import Cell
from optgap.studies.study import Step, Study
from optgap.sweep.config import ConfigError, Run
from optgap.sweep.fingerprint import code_digest, digest

MAX_FITS = 2_000_000
MAX_JOBS = 50_000
MILP_SECONDS_PER_JOB = 60


@dataclass(frozen=True)
class Job:
    """`order` is the JSON that the job's script reads. `needs` are files and jobs' folders."""

    rule: str
    order: str
    needs: list[str]
    fits: int = 0
    milp_seconds: float = 0.0


class Plan:
    """All paths are relative to the working directory.

    A job's folder is named by a digest of its settings, data and code. So a folder that exists is
    up to date, and a change reaches exactly the jobs whose digests it enters.
    """

    def __init__(self, config: Run) -> None:
        self.config = config
        self.root = f"results/{config.name}"
        self.jobs: dict[str, Job] = {}
        self.tables: dict[str, list[str]] = {}  # table -> the folders that hold its parts
        self.tables_of: dict[str, list[str]] = {}  # study -> its tables
        self.figures: dict[str, str] = {}  # figure -> its study
        self.step_rules: dict[str, None] = {}
        self.checksums: dict[str, str] = {}
        self._checksum = cache(checksum)
        _refuse_if_huge(config)
        for name, study in config.chosen().items():
            self._add_study(name, study)

    def _add_study(self, name: str, study: Study) -> None:
        fits = [folder for cell in study.cells() for folder in self._add_cell(name, study, cell)]
        tables = dict.fromkeys([name, *study.extra_tables(), f"{name}_batches"], fits)
        for table, steps in study.step_tables().items():
            tables[table] = list(dict.fromkeys(self._add_step(step) for step in steps))
        self.tables |= tables
        self.tables_of[name] = list(tables)
        self.figures |= dict.fromkeys(study.figures(), name)

    def _add_step(self, step: Step) -> str:
        paths, contents = {}, {}
        for key, source in step.inputs.items():
            if isinstance(source, Step):
                paths[key] = self._add_step(source)
                contents[key] = Path(paths[key]).name
            else:
                paths[key] = str(source)
                contents[key] = self.checksums[source.name] = self._checksum(source)
        code = code_digest(step.function.partition(":")[0])
        order = {"function": step.function, "arguments": step.arguments}
        folder = f"{self.root}/data/{step.rule}/{digest(order, contents, code)}"
        self.step_rules[step.rule] = None
        self.jobs[folder] = Job(step.rule, json.dumps(order | {"inputs": paths}), [*paths.values()])
        return folder

    def _add_cell(self, name: str, study: Study, cell: Cell) -> list[str]:
        data = {key: self._add_step(step) for key, step in study.data(cell).items()}
        code = code_digest(f"optgap.studies.{name}", "optgap.sweep.batch")
        solver, folders = study.solver or self.config.solver, []
        for method in study.methods:
            for options in study.options(method):
                seconds = study.milp_seconds(method, options)
                how = {"name": method, "solver": solver, "options": options}
                size = _batch_size(self.config, seconds)
                for first in range(0, study.instances, size):
                    batch = {"study": name, "seed": self.config.seed, "cell": cell}
                    batch |= {"first": first, "stop": min(first + size, study.instances)}
                    folders.append(self._add_batch(batch, data, code, how, seconds))
        return folders

    def _add_batch(
        self, batch: dict[str, Any], data: dict[str, str], code: str, how: Cell, seconds: float
    ) -> str:
        key = digest(batch, [Path(folder).name for folder in data.values()], code)
        drawn = f"{self.root}/instances/{batch['study']}/{key}"
        order = batch | {"data": data}
        self.jobs[drawn] = Job("draw_instances", json.dumps(order), [*data.values()])

        rule, kind = ("solve_milps", "milps") if seconds else ("fit_and_score", "fits")
        folder = f"{self.root}/{kind}/{batch['study']}/{how['name']}-{digest(key, how)}"
        order |= {"drawn": drawn, "method": how}
        fits = batch["stop"] - batch["first"]
        self.jobs[folder] = Job(
            rule, json.dumps(order), [drawn, *data.values()], fits, fits * seconds
        )
        return folder

    def summary(self) -> str:
        """The size of the run, finished jobs included."""
        convex = sum(job.fits for job in self.jobs.values() if not job.milp_seconds)
        milps = sum(job.fits for job in self.jobs.values()) - convex
        hours = sum(job.milp_seconds for job in self.jobs.values()) / 3600
        if math.isinf(hours):
            budget = "limited by work, not by time"
        else:
            amount = f"{hours:.3g} core-hours" if hours >= 1 else f"{60 * hours:.3g} core-minutes"
            budget = f"with a budget of {amount}"
        of_milps = f"{milps:,} MILPs, {budget}" if milps else "no MILPs"
        return f"{self.config.name}: {convex:,} convex fits and {of_milps}."


def _batch_size(config: Run, milp_seconds: float) -> int:
    """A long MILP gets a job of its own, so that stopping a run loses little."""
    if not milp_seconds:
        return config.batch_size
    return max(1, min(config.batch_size, int(MILP_SECONDS_PER_JOB / milp_seconds)))


def _refuse_if_huge(config: Run) -> None:
    fits = jobs = 0
    for study in config.chosen().values():
        cells = math.prod(len(values) for values in study.grid().values())
        for method in study.methods:
            for options in study.options(method):
                size = _batch_size(config, study.milp_seconds(method, options))
                fits += cells * study.instances
                jobs += cells * -(-study.instances // size)
    if fits > MAX_FITS:
        raise ConfigError(f"the grid has {fits:,} fits, and the limit is {MAX_FITS:,}")
    if jobs > MAX_JOBS:
        raise ConfigError(
            f"the grid needs {jobs:,} fitting jobs, and the limit is {MAX_JOBS:,}. "
            "Raise batch_size, or split the sweep"
        )
