"""Results folders of release 7afc5ea, whose manifest holds the config but no list of contents."""

from collections import Counter
from pathlib import Path
from typing import Any

from optgap.report.summary import Contents
from optgap.sweep.first_release import NOT_LABELS, whole_rows
from optgap.sweep.tables import table_path

FIGURES = {
    "portfolio": ["figure2"],
    "knapsack": ["figure3"],
    "multiclass": ["figure4"],
    "guarantees": ["risk_bound", "spo_plus_consistency", "spo_plus_calibration", "proper_losses"],
    "shortest_path": ["shortest_path"],
    "custom": ["custom_comparison", "custom_learning_curve"],
}
MORE_TABLES = {
    "portfolio": ["data_quality"],
    "guarantees": ["guarantees_simplex", "guarantees_calibration", "guarantees_moduli"],
    "custom": ["custom_gaps", "custom_decisions", "custom_data"],
}
OPTIONS = {"lam", "start", "time_limit", "work_limit"}
OPTIONS |= {"huber_threshold", "trees", "min_samples_leaf"}


def tables_of(config: dict[str, Any]) -> list[str]:
    """All that such a run made, its lists of batches included."""
    studies = config["studies"]
    return [table for name in studies for table in (f"{name}_batches", *_tables(name, config))]


def contents(root: Path, config: dict[str, Any]) -> Contents:
    """What a later manifest would have recorded, from tables that `mend_tables` has passed."""
    if "custom" in config["studies"]:
        _check_gaps(root, config["custom"]["methods"])
    return {study: _contents(root, study, config) for study in config["studies"]}


def _tables(study: str, config: dict[str, Any]) -> list[str]:
    sources = {config[study].get(part, {}).get("source") for part in ("prices", "factors")}
    downloads = ["downloads"] if sources & {"yahoo", "french"} else []
    return [study, *MORE_TABLES.get(study, []), *downloads]


def _contents(root: Path, study: str, config: dict[str, Any]) -> dict[str, list[str]]:
    listing = table_path(root, f"{study}_batches")
    if not (batches := list(whole_rows(listing))):
        raise ValueError(f"{listing} is cut short: it has no rows")
    budgets = {(b["start"], b["time_limit"], b["work_limit"]) for b in batches if b.get("start")}
    return {
        "keys": [name for name in batches[0] if name not in {*OPTIONS, *NOT_LABELS, "method"}],
        "options": sorted(OPTIONS & batches[0].keys()),
        "tables": _tables(study, config),
        "figures": FIGURES[study] + (["milp_budget"] if len(budgets) > 1 else []),
    }


def _check_gaps(root: Path, methods: list[str]) -> None:
    """Without the run's instances, only unequal counts show that this table has lost rows."""
    path = table_path(root, "custom_gaps")
    rows = Counter(row["method"] for row in whole_rows(path))
    if not rows or len({rows[method] for method in methods}) > 1:
        raise ValueError(f"{path} is cut short: it lacks some methods' test rows")
