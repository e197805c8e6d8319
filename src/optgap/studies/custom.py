"""Which loss gives the best decisions on a user's own problem and table?

The rows are split once. Many random splits of one table would share their rows, and so make the
intervals look narrower than they are.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from optgap.arguments import Array
from optgap.methods.contender import Contender
from optgap.problems.knapsack import FractionalKnapsack
from optgap.problems.problem import Problem
from optgap.studies.custom_problem import File, Name, ProblemSettings
from optgap.studies.settings import Cell, Count, Positive, Several
from optgap.studies.study import Case, Outcome, Row, Step, Study

MIN_ROWS = 10
READING = {"sheet", "decimal", "date_format", "features", "cost_columns", "time"}


class CustomStudy(Study):
    problem: ProblemSettings
    """A model file, or a built-in problem with its numbers."""
    table: File
    """A CSV, Excel or Parquet file, with a column for each feature and each predicted cost."""
    sheet: Name | None = None
    """The sheet of an Excel file."""
    decimal: Literal[".", ","] | None = None
    """The table's decimal mark, if that is ambiguous."""
    date_format: str | None = None
    """How the `time` column is written, such as `%d/%m/%Y`, if that is ambiguous."""
    features: Annotated[list[Name], Field(min_length=1)] | None = None
    """The columns to predict from. By default, all but the costs and `time`."""
    cost_columns: dict[Name, Name] = {}
    """The column of each variable whose costs are not under its own name."""
    time: Name | None = None
    """A column of dates or times, which puts the rows in order."""
    split: Literal["random", "time"] | None = None
    """Test on random rows, or on the last ones. By default `time` if there is a `time` column."""
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.3
    """The share of the rows to test on."""
    curve_points: Annotated[Count, Field(le=20)] = 4
    """Training sizes on the learning curve. Each is half of the next."""
    methods: Several[str] = ["mean", "ls", "spo_plus", "random_forest"]
    """What to compare. `mean` uses no features, and `reg` needs a knapsack."""
    huber_threshold: Positive = 1.0
    """The threshold of `huber`, in the units of the costs."""
    lam: Positive = 0.01
    """The weight of the regularizer in `reg`."""
    time_limit: Positive = 10
    """Seconds for each MILP of `reg`."""
    trees: Count = 100
    """Trees in `random_forest`."""
    min_samples_leaf: Count = 5
    """The fewest rows in a leaf of `random_forest`."""
    instances: Annotated[Count, Field(le=1)] = 1
    """Always 1: further splits of the same rows would be no new evidence."""

    def grid(self) -> dict[str, list[Any]]:
        split = self.split or ("time" if self.time else "random")
        cell = {"split": split, "test_share": self.test_share, "curve_points": self.curve_points}
        return {key: [value] for key, value in cell.items()}

    def check(self) -> None:
        history = self._read()
        rows = len(history.costs)
        training = _training_rows(self.cells()[0], history.times)
        if min(training, rows - training) < MIN_ROWS:
            raise ValueError(
                f"test_share {self.test_share:g} splits the {rows} rows of {self.table} into "
                f"{training} to train on and {rows - training} to test on, "
                f"and each part needs at least {MIN_ROWS}"
            )

    def data(self, cell: Cell) -> dict[str, Step]:
        arguments = self.model_dump(include=READING)
        arguments["problem"] = self.problem.model_dump(exclude={"file"})
        inputs = {"table": self.table} | ({"model": self.problem.file} if self.problem.file else {})
        function = "optgap.studies.custom_data:prepare_history"
        return {"history": Step("prepare_history", function, arguments, inputs)}

    def options(self, method: str) -> list[Cell]:
        keys = {
            "huber": ["huber_threshold"],
            "reg": ["lam", "time_limit"],
            "random_forest": ["trees", "min_samples_leaf"],
        }
        return [{key: getattr(self, key) for key in keys.get(method, [])}]

    def milp_seconds(self, method: Contender) -> float:
        return self.curve_points * method.milp_seconds()

    def extra_tables(self) -> list[str]:
        return ["custom_gaps", "custom_decisions"]

    def step_tables(self) -> dict[str, list[Step]]:
        return {"custom_data": list(self.data({}).values())}

    def problem_class(self) -> type[Problem]:
        return FractionalKnapsack if self.problem.kind == "knapsack" else Problem

    def largest_training(self) -> tuple[int, int, bool]:
        history = self._read()
        n = _training_rows(self.cells()[0], history.times)
        quadratic = history.problem.hessian is not None
        return n, len(history.variables), quadratic

    def figures(self) -> list[str]:
        return ["custom_comparison", "custom_learning_curve"]

    def _read(self) -> Any:
        from optgap.studies.custom_data import read_history  # pandas is slow to import

        return read_history(self.problem, self.table, **self.model_dump(include=READING))

    @staticmethod
    def draw(case: Case) -> dict[str, Array]:
        """Positions in the history. A smaller training set is the end of `training`."""
        with np.load(case.data["history"] / "history.npz") as history:
            times = history["times"]
        order = np.arange(len(times))
        if case.cell["split"] == "random":
            order = case.streams("split").permutation(order)
        training, test = np.split(order, [_training_rows(case.cell, times)])
        return {"training": training, "test": np.sort(test)}

    @staticmethod
    def run(case: Case, drawn: Mapping[str, Array], method: Contender) -> Outcome:
        problem, history = _load(case.data["history"])
        training, test = drawn["training"], drawn["test"]
        features, costs = history["features"], history["costs"]
        best = problem.decide(costs[test])
        optima = problem.objective(best, costs[test])
        places = [{"row": history["rows"][i], "time": history["times"][i]} for i in test]
        in_time = case.cell["split"] == "time"
        fits: list[Row] = []
        by_row: list[Row] = []
        for n in _curve_sizes(len(training), case.cell["curve_points"]):
            rows = training[-n:]
            trained = case.train(method, problem, features[rows], costs[rows], in_time=in_time)
            decisions = problem.decide(trained.predict(features[test]))
            gaps = problem.excess(decisions, best, costs[test])
            means = {"n": n, "mean_gap": gaps.mean(), "mean_optimum": optima.mean()}
            fits.append(means | trained.columns())
            by_row += [{"n": n, **at, "gap": gap} for at, gap in zip(places, gaps, strict=True)]
        # The prefix keeps a variable's name from being taken for a formula, or for another column.
        columns = ["gap", *(f"x_{name}" for name in history["variables"])]
        decided = [
            {"n": len(training)} | at | dict(zip(columns, values.tolist(), strict=True))
            for at, values in zip(places, np.column_stack([gaps, decisions]), strict=True)
        ]
        tables = {"custom": fits, "custom_gaps": by_row, "custom_decisions": decided}
        return Outcome(tables, trained.arrays())


def _training_rows(cell: Cell, times: Array) -> int:
    """How many rows to train on. A split by time never parts rows that have the same time."""
    n = min(round(len(times) * (1 - cell["test_share"])), len(times) - 1)
    if cell["split"] == "time" and times[n]:
        return int(np.argmax(times == times[n]))
    return n


def _curve_sizes(n: int, points: int) -> list[int]:
    return [size for i in reversed(range(points)) if (size := n // 2**i) >= MIN_ROWS]


def _load(folder: Path) -> tuple[Problem, dict[str, Array]]:
    from optgap.problems.description import build  # SciPy and HiGHS are slow to import

    with np.load(folder / "history.npz") as history:
        return build(json.loads((folder / "problem.json").read_bytes())), dict(history)


STUDY = CustomStudy
