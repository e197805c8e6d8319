"""Read the `custom` study's problem and table, and hold the two against each other."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optgap.arguments import Array
from optgap.data.readers.table import Table, read_table
from optgap.labels import listed
from optgap.problems.description import describe
from optgap.problems.problem import Problem
from optgap.studies.custom_problem import ProblemSettings
from optgap.studies.study import check_numbers


@dataclass(frozen=True)
class History:
    """Samples in time order, or else in the file's.

    `rows` are their places in the file, from 1 at the first row of data. `times` are text, and
    are empty if the table has none.
    """

    problem: Problem
    variables: list[str]
    feature_names: list[str]
    features: Array
    costs: Array
    rows: Array
    times: Array


def read_history(
    settings: ProblemSettings,
    path: Path,
    *,
    sheet: str | None,
    decimal: str | None,
    date_format: str | None,
    features: list[str] | None,
    cost_columns: dict[str, str],
    time: str | None,
) -> History:
    problem, variables = settings.build()
    table = read_table(path, sheet=sheet, decimal=decimal)
    predicted = [variables[j] for j in problem.predicted]
    costs = _cost_columns(table, predicted, cost_columns, from_file=settings.file is not None)
    if features is None:
        chosen = _other_columns(table, path, costs + table.match([time] if time else []), variables)
    else:
        chosen = list(dict.fromkeys(table.match(features)))
    if leaks := [name for name in chosen if name in costs]:
        raise ValueError(f"features has {listed(leaks)}, which is among the costs to be predicted")
    check_numbers("rows times (variables + features)", len(table) * (len(variables) + len(chosen)))

    order, times = np.arange(len(table)), np.full(len(table), "")
    if time:
        moments = table.times(time, date_format=date_format)
        order, times = np.argsort(moments, kind="stable"), _as_text(moments)
    try:
        values = table.numbers(chosen)
    except ValueError as error:
        hint = "" if features else ". With no features key, all other columns are features"
        raise ValueError(f"{error}{hint}") from None
    samples = (values[order], table.numbers(costs)[order], order + 1, times[order])
    return History(problem, variables, chosen, *samples)


def prepare_history(
    output: Path, *, table: Path, problem: dict[str, Any], model: Path | None = None, **reading: Any
) -> None:
    """Write problem.json, history.npz and custom_data.csv."""
    history = read_history(ProblemSettings(file=model, **problem), table, **reading)
    (output / "problem.json").write_text(json.dumps(describe(history.problem)))
    arrays = {key: value for key, value in vars(history).items() if key != "problem"}
    np.savez(output / "history.npz", allow_pickle=False, **arrays)
    k = len(history.feature_names)
    facts = {
        "rows": len(history.rows),
        # The count comes first, so that a spreadsheet cannot take a name for a formula.
        "features": f"{k} feature{'s' * (k > 1)}: {listed(history.feature_names)}",
        "looks_ordered": _looks_ordered(history.costs),
    }
    pd.DataFrame([facts]).to_csv(output / "custom_data.csv", index=False)


def _cost_columns(
    table: Table, predicted: list[str], renamed: dict[str, str], *, from_file: bool
) -> list[str]:
    if strays := [name for name in renamed if name not in predicted]:
        raise ValueError(
            f"cost_columns has {listed(strays)}, but the costs to predict are {listed(predicted)}"
        )
    try:
        return table.match([renamed.get(name, name) for name in predicted])
    except ValueError as error:
        fixed = ", and a fixed cost in problem.known_costs" if from_file else ""
        raise ValueError(
            f"{error}. Each variable needs a column of costs. "
            f"A column of another name goes in cost_columns{fixed}"
        ) from None


def _other_columns(table: Table, path: Path, taken: list[str], variables: list[str]) -> list[str]:
    others = [name for name in table.columns if name not in taken]
    if not others:
        raise ValueError(f"{path} has no column to use as a feature")
    folded = {name.casefold() for name in variables}
    if unclear := [name for name in others if name.casefold() in folded]:
        raise ValueError(
            f"{path} has a column {listed(unclear)}, named as a variable whose cost is not read "
            "from it. List the features, to say whether it is one"
        )
    return others


def _as_text(moments: Array) -> Array:
    if moments.dtype.kind == "M":
        return np.datetime_as_string(moments, unit="auto")
    return np.array([np.format_float_positional(moment, trim="-") for moment in moments])


def _looks_ordered(costs: Array) -> bool:
    """Whether neighbouring rows are far more alike than chance would make them."""
    centred = costs - costs.mean(axis=0)
    neighbours, spread = np.vdot(centred[1:], centred[:-1]), np.vdot(centred, centred)
    return bool(neighbours > max(0.2, 3 / np.sqrt(len(costs))) * spread)
