"""The jobs that a config asks for, and the folder that each one fills."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from optgap.files import checksum
from optgap.resources import SNAPSHOT
from optgap.studies.settings import Cell
from optgap.studies.study import Step, Study
from optgap.sweep.config import ConfigError, Run
from optgap.sweep.fingerprint import code_digest, digest, method_digest, study_digest

MAX_FITS = 2_000_000
MAX_JOBS = 50_000
MILP_SECONDS_PER_JOB = 60


@dataclass(frozen=True)
class Job:
    """`order` is the JSON that the job's script reads. `needs` are files and jobs' folders."""

    order: str
    needs: list[str]
    milp_seconds: float = 0.0


@dataclass(frozen=True)
class Series:
    """Jobs that differ only in their instances. Fits name the series that has `drawn` them."""

    order: dict[str, Any]
    drawn: str = ""
    milp_seconds: float = 0.0

    def job(self, first: int, stop: int) -> Job:
        drawn = {"drawn": f"{self.drawn}-{first}-{stop}"} if self.drawn else {}
        order = json.dumps(self.order | {"first": first, "stop": stop} | drawn)
        needs = [*drawn.values(), *self.order["data"].values()]
        return Job(order, needs, (stop - first) * self.milp_seconds)


class Plan:
    """All paths are relative to the working directory.

    A job's folder is named by a digest of its settings, data and code. So a folder that exists is
    up to date, and a change reaches exactly the jobs whose digests it enters. A batch's name ends
    in its range of instances.
    """

    def __init__(self, config: Run) -> None:
        self.config = config
        self.root = f"results/{config.name}"
        self.tables: dict[str, list[str]] = {}  # table -> the folders that hold its parts
        self.tables_of: dict[str, list[str]] = {}  # study -> its tables
        self.figures: dict[str, str] = {}  # figure -> its study
        self.step_rules: dict[str, None] = {}
        self.checksums: dict[str, str] = {}
        self.fits: Counter[float] = Counter()  # a fit's MILP seconds -> how many there are
        self.stored_fits = 0
        self._steps: dict[str, Job] = {}
        self._series: dict[str, Series] = {}
        self._checksum, self._stored = cache(_input_checksum), cache(_stored_batches)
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
                label = source.name if source.parent == SNAPSHOT else str(source)
                contents[key] = self.checksums[label] = self._checksum(source)
        code = code_digest(step.function.partition(":")[0])
        order = {"function": step.function, "arguments": step.arguments}
        folder = f"{self.root}/data/{step.rule}/{digest(order, contents, code)}"
        self.step_rules[step.rule] = None
        self._steps[folder] = Job(json.dumps(order | {"inputs": paths}), [*paths.values()])
        return folder

    def _add_cell(self, name: str, study: Study, cell: Cell) -> list[str]:
        data = {key: self._add_step(step) for key, step in study.data(cell).items()}
        order = {"study": name, "seed": self.config.seed, "cell": cell, "code": study_digest(name)}
        key = digest(order, [Path(folder).name for folder in data.values()])
        drawn = f"{self.root}/instances/{name}/{key}"
        self._series[drawn] = Series(order | {"data": data})
        folders: list[str] = []
        for method in self.config.contenders(study):
            seconds, how = study.milp_seconds(method), asdict(method)
            kind = "milps" if seconds else "fits"
            stem = (
                f"{self.root}/{kind}/{name}/{method.name}-{digest(key, how, method_digest(method))}"
            )
            self._series[stem] = Series(order | {"data": data, "method": how}, drawn, seconds)
            folders += self._batches(stem, study.instances, _batch_size(self.config, seconds))
        return folders

    def _batches(self, stem: str, instances: int, size: int) -> Iterator[str]:
        """Folders that cover the instances. A stored batch is kept, whatever its size."""
        stored, first = self._stored(stem.rpartition("/")[0]), 0
        while first < instances:
            stops = [stop for stop in stored.get(f"{stem}-{first}", []) if stop <= instances]
            stop = max(stops, default=min((first // size + 1) * size, instances))
            self.fits[self._series[stem].milp_seconds] += stop - first
            self.stored_fits += stop - first if stops else 0
            yield f"{stem}-{first}-{stop}"
            first = stop

    def job(self, folder: str) -> Job:
        """The job that fills a folder. It does not depend on which batches are stored."""
        if folder in self._steps:
            return self._steps[folder]
        stem, *instances = folder.rsplit("-", 2)
        if stem not in self._series:
            raise LookupError(f"{folder} is from another config, or from code that has changed")
        return self._series[stem].job(*map(int, instances))

    def has_timed_milps(self) -> bool:
        return any(0 < seconds < math.inf for seconds in self.fits)

    def summary(self) -> str:
        """The size of the run, finished jobs included."""
        convex = self.fits[0]
        milps = self.fits.total() - convex
        hours = sum(seconds * fits for seconds, fits in self.fits.items()) / 3600
        if math.isinf(hours):
            budget = "limited by work, not by time"
        else:
            amount = f"{hours:,.4g} core-hours" if hours >= 1 else f"{60 * hours:.3g} core-minutes"
            budget = f"with a budget of {amount}"
        of_milps = f"{milps:,} MILPs, {budget}" if milps else "no MILPs"
        stored = f" Already stored: {self.stored_fits:,}." if self.stored_fits else ""
        return f"{self.config.name}: {convex:,} convex fits and {of_milps}.{stored}"


def _input_checksum(source: Path) -> str:
    try:
        return checksum(source)
    except OSError as error:
        raise ConfigError(f"cannot read {error.filename}: {error.strerror}") from None


def _stored_batches(parent: str) -> dict[str, list[int]]:
    """For each "<stem>-<first>" in this folder, where its batches stop."""
    stops = defaultdict(list)
    for folder in Path(parent).glob("*"):
        if match := re.fullmatch(r"(.+-\d+)-(\d+)", folder.name):
            stops[f"{parent}/{match[1]}"].append(int(match[2]))
    return stops


def _batch_size(config: Run, milp_seconds: float) -> int:
    """A long MILP gets a job of its own, so that stopping a run loses little."""
    if not milp_seconds:
        return config.batch_size
    return max(1, min(config.batch_size, int(MILP_SECONDS_PER_JOB / milp_seconds)))


def check_size(config: Run) -> None:
    """Refuse a grid past the limits, without listing its cells."""
    fits = jobs = 0
    for study in config.chosen().values():
        cells = math.prod(len(values) for values in study.grid().values())
        for method in config.contenders(study):
            size = _batch_size(config, study.milp_seconds(method))
            fits += cells * study.instances
            jobs += cells * -(-study.instances // size)
    if fits > MAX_FITS:
        raise ConfigError(f"the grid has {fits:,} fits, and the limit is {MAX_FITS:,}")
    if jobs > MAX_JOBS:
        raise ConfigError(
            f"the grid needs {jobs:,} fitting jobs, and the limit is {MAX_JOBS:,}. "
            "Raise batch_size, or split the sweep"
        )
