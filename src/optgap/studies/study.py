"""What a study is: a grid of cells, a way to draw an instance, and a way to score a method."""

import importlib
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optgap.arguments import Array
from optgap.data.streams import Streams
from optgap.solvers.fit import Fit
from optgap.studies.settings import Cell, Count, Settings, Several, Solver

Row = dict[str, Any]
MAX_NUMBERS = 50_000_000


@dataclass(frozen=True)
class Step:
    """A job that prepares data. It calls `function(output_folder, **arguments, **inputs)`.

    The function is named as "module:name", and gets each input as a path: a file as it is, and
    another step as its output folder. `rule` is the step's name in the workflow.
    """

    rule: str
    function: str
    arguments: dict[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, "Path | Step"] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """One instance of one cell. `data` holds the output folders of the study's steps."""

    cell: Cell
    streams: Streams
    data: dict[str, Path]


@dataclass(frozen=True)
class Method:
    name: str
    solver: str
    options: Cell


@dataclass(frozen=True)
class Outcome:
    """Rows to add to each table, and arrays to keep. The cell and method become columns too."""

    rows: dict[str, list[Row]]
    arrays: dict[str, Array]

    @classmethod
    def of(cls, fit: Fit, table: str, metrics: list[Row]) -> "Outcome":
        """Put the fit's certificate beside its metrics, and keep its coefficients."""
        shown = ("status", "objective", "bound", "solver", "fallback", "seconds")
        health = {column: getattr(fit.certificate, column) for column in shown}
        rows = [row | health for row in metrics]
        return cls({table: rows}, {"coef": fit.coef, "intercept": fit.intercept})


class Study(Settings):
    """A study's section of the config, with the code that runs it.

    `draw` and `run` are static: they see only their arguments, which is what lets the workflow
    know when a stored result still holds.
    """

    methods: Several[Any]
    instances: Count
    solver: Solver | None = None
    """Overrides the top-level `solver` for this study."""

    @staticmethod
    @abstractmethod
    def draw(case: Case) -> dict[str, Array]:
        """The arrays that define an instance. All methods get the same ones."""

    @staticmethod
    @abstractmethod
    def run(case: Case, drawn: Mapping[str, Array], method: Method) -> Outcome:
        """Train one method on one instance, and score it."""

    @abstractmethod
    def figures(self) -> list[str]:
        """The functions of `optgap.report.figures.<study>` that draw this run's figures."""

    def data(self, cell: Cell) -> dict[str, Step]:
        """The steps whose output a cell needs."""
        return {}

    def options(self, method: str) -> list[Cell]:
        """The combinations of settings that only this method has."""
        return [{}]

    def milp_seconds(self, method: str, options: Cell) -> float:
        """The time that one fit may spend in a MILP: 0 if it is convex, infinite if unknown."""
        return 0.0

    def extra_tables(self) -> list[str]:
        """The tables that `run` adds rows to, apart from the one named as the study."""
        return []

    def step_tables(self) -> dict[str, list[Step]]:
        """Tables that join the files `<table>.csv` of these steps' output folders."""
        return {}

    def program_sizes(self) -> list[tuple[int, bool]]:
        """For a solver's licence: the largest training programs, as `program_sizes` gives them."""
        return [(1, False)]

    def check(self) -> None:
        """Raise a `ValueError` for settings that cannot run. Only chosen studies are checked."""


def study_named(name: str) -> type[Study]:
    """The class that the study's module calls STUDY."""
    return importlib.import_module(f"optgap.studies.{name}").STUDY


def check_numbers(what: str, numbers: int) -> None:
    """Refuse an array that would not fit in a job's memory."""
    if numbers > MAX_NUMBERS:
        raise ValueError(f"{what} is {numbers:,}, and the limit is {MAX_NUMBERS:,}")


def check_samples(m: int, k: int, **sizes: int) -> None:
    """The same for simulated samples of m costs and k features, with each size under its key."""
    for key, size in sizes.items():
        check_numbers(f"{key} times (m + k)", size * (m + k))


def program_sizes(
    methods: Sequence[str], n: int, m: int, quadratic: bool
) -> list[tuple[int, bool]]:
    """For each method that needs a solver: its most variables or rows, and whether it is a QP."""
    sizes = {
        "spo_plus": (n * m, quadratic),
        "reg": (n * (8 * m + 3), False),
        "absolute": (n, False),
        "huber": (n, True),
    }
    return [sizes[method] for method in methods if method in sizes]
