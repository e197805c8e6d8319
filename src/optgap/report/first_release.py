"""Results folders of release 7afc5ea, whose manifest holds the config but no list of contents."""

from collections import Counter
from pathlib import Path
from typing import Any

from optgap.report.stored_tables import DamagedTableError, check_rows, whole_rows
from optgap.report.summary import Contents

FIGURES = {
    "portfolio": ["figure2"],
    "knapsack": ["figure3"],
    "multiclass": ["figure4"],
    "guarantees": ["risk_bound", "spo_plus_consistency", "spo_plus_calibration", "proper_losses"],
    "shortest_path": ["shortest_path"],
    "custom": ["custom_comparison", "custom_learning_curve"],
}
# Beside the study's own table: those with equally many rows for each fit of a cell, and the rest.
FIT_TABLES = {"custom": ["custom_gaps", "custom_decisions"]}
DATA_TABLES = {
    "portfolio": ["data_quality"],
    "guarantees": ["guarantees_simplex", "guarantees_calibration", "guarantees_moduli"],
    "custom": ["custom_data"],
}
OPTIONS = ["lam", "start", "time_limit", "work_limit", "huber_threshold"]
OPTIONS += ["trees", "min_samples_leaf"]


def checked_contents(root: Path, config: dict[str, Any]) -> Contents:
    """What such a run made. Its tables are held against its lists of batches."""
    return {study: _contents(root, study, config[study]) for study in config["studies"]}


def _contents(root: Path, study: str, settings: dict[str, Any]) -> dict[str, list[str]]:
    batches = list(whole_rows(root, f"{study}_batches"))
    if not batches:
        raise DamagedTableError(root, f"{study}_batches", "is cut short")
    columns = list(batches[0])
    labels = [name for name in columns if name not in ("first", "stop", "instances", "fits")]
    options = [name for name in OPTIONS if name in labels]
    keys = [name for name in labels if name not in [*options, "method"]]
    of_fits = [study, *FIT_TABLES.get(study, [])]
    for table in of_fits:
        _check_fits(root, study, table, batches, [*keys, "method", *options])

    of_data, figures = [*DATA_TABLES.get(study, [])], [*FIGURES[study]]
    if study == "portfolio" and _was_fetched(settings):
        of_data.append("downloads")
    for table in of_data:
        check_rows(root, table, None)
    budgets = {(b["start"], b["time_limit"], b["work_limit"]) for b in batches if b.get("start")}
    if len(budgets) > 1:
        figures.append("milp_budget")
    return {"keys": keys, "options": options, "tables": of_fits + of_data, "figures": figures}


def _was_fetched(portfolio: dict[str, Any]) -> bool:
    return bool(
        {portfolio[part]["source"] for part in ("prices", "factors")} - {"snapshot", "file"}
    )


def _check_fits(
    root: Path, study: str, table: str, batches: list[dict[str, str]], labels: list[str]
) -> None:
    def fit(row: dict[str, str], instance: Any) -> tuple[Any, ...]:
        return *map(row.get, labels), str(instance)

    listed = [fit(b, i) for b in batches for i in range(int(b["first"]), int(b["stop"]))]
    rows = Counter(fit(row, row.get("instance")) for row in whole_rows(root, table))
    if rows.keys() - set(listed):
        raise DamagedTableError(root, f"{study}_batches", f"lacks some of the fits in {table}.csv")
    cell = slice(labels.index("method"))
    in_last_cell = {rows[one] for one in listed if one[cell] == listed[-1][cell]}
    if len(rows) < len(listed) or len(in_last_cell) > 1:
        raise DamagedTableError(root, table, "is cut short: it lacks rows of the run's fits")
