"""Draw, fit and score a range of instances of one cell."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from optgap.arguments import Array
from optgap.data.streams import Streams
from optgap.files import whole, write_rows
from optgap.methods.contender import Contender
from optgap.studies.registry import study_named
from optgap.studies.settings import Cell
from optgap.studies.study import Case, Outcome, Row
from optgap.sweep.fingerprint import study_digest

CODE_CHANGED = "The code has changed since this run began. Run the same command again."


class InstanceError(RuntimeError):
    def __init__(self, batch: "Batch", instance: int, cause: Exception) -> None:
        what = f"The {batch.method['name']} fit" if batch.method else "The draw"
        cell = ", ".join(f"{key}={value}" for key, value in batch.labels().items())
        super().__init__(
            f"{what} failed in study {batch.study}, cell {cell}, instance {instance}: {cause}"
        )
        self.instance = instance


@dataclass(frozen=True)
class Batch:
    """A job's order, as the plan wrote it. Only a fitting job has `drawn` and `method`."""

    study: str
    seed: int
    cell: Cell
    first: int
    stop: int
    data: dict[str, str]
    code: str
    drawn: str = ""
    method: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_json(cls, order: str) -> "Batch":
        return cls(**json.loads(order))

    def code_has_changed(self) -> bool:
        """If so, the results would not be those that the folder's name promises."""
        return study_digest(self.study) != self.code

    def labels(self) -> Cell:
        return self.cell | self.method.get("options", {})

    def case(self, instance: int) -> Case:
        data = {key: Path(folder) for key, folder in self.data.items()}
        return Case(self.cell, Streams(self.seed, self.study, instance), data)

    def draw(self, output: Path) -> None:
        """Write instances.npz, whose arrays are named <instance>/<name>."""
        with whole(output) as folder:
            folder.mkdir()
            _save(folder / "instances.npz", self._draws())

    def run_alone(self, instance: int) -> Outcome:
        """One fit, with nothing written, for looking into a failure."""
        study, case = study_named(self.study), self.case(instance)
        return study.run(case, study.draw(case), Contender(**self.method))

    def fit_and_score(self, output: Path) -> None:
        """Write this batch's part of each table, and coefficients.npz."""
        tables: dict[str, list[Row]] = defaultdict(list)
        arrays = []
        labels = self.labels() | {"method": self.method["name"]}
        for instance, outcome in self._outcomes():
            arrays.append((instance, outcome.arrays))
            for table, rows in outcome.rows.items():
                tables[table] += [self.cell | {"instance": instance} | labels | row for row in rows]
        where = {"first": self.first, "stop": self.stop, "instances": self.drawn, "fits": output}
        tables[f"{self.study}_batches"] = [labels | where]
        with whole(output) as folder:
            folder.mkdir()
            _save(folder / "coefficients.npz", arrays)
            for table, rows in tables.items():
                write_rows(folder / f"{table}.csv", rows)

    def _draws(self) -> Iterator[tuple[int, dict[str, Array]]]:
        study = study_named(self.study)
        for instance in range(self.first, self.stop):
            try:
                drawn = study.draw(self.case(instance))
            except Exception as error:
                raise InstanceError(self, instance, error) from error
            yield instance, drawn

    def _outcomes(self) -> Iterator[tuple[int, Outcome]]:
        study, method = study_named(self.study), Contender(**self.method)
        with np.load(Path(self.drawn) / "instances.npz") as stored:
            names = [key.split("/")[1] for key in stored if key.startswith(f"{self.first}/")]
            for instance in range(self.first, self.stop):
                drawn = {name: stored[f"{instance}/{name}"] for name in names}
                try:
                    outcome = study.run(self.case(instance), drawn, method)
                except Exception as error:
                    raise InstanceError(self, instance, error) from error
                yield instance, outcome


def _save(path: Path, instances: Iterable[tuple[int, dict[str, Array]]]) -> None:
    """Like numpy.savez, but it holds one instance at a time."""
    with zipfile.ZipFile(path, "w") as archive:
        for instance, arrays in instances:
            for name, array in arrays.items():
                with archive.open(f"{instance}/{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
