"""Results of the first release, 7afc5ea. They have no checksums, so their rows are counted."""

import csv
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

Row = dict[str, str]
CUSTOM_TABLES = ("custom", "custom_gaps", "custom_decisions")
FEWEST_TRAINING_ROWS = 10
NOT_LABELS = ("first", "stop", "instances", "fits")


def whole_rows(path: Path) -> Iterator[Row]:
    """A table's rows. Raises a `ValueError` if it is empty or breaks off within a row."""
    try:
        with path.open("rb") as raw:
            raw.seek(max(path.stat().st_size - 1, 0))
            if raw.read() != b"\n":
                raise ValueError(f"{path.name} is empty or cut short")
        with path.open(newline="", encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                if None in row or None in row.values():
                    raise ValueError(f"{path.name} has a broken row")
                yield row
    except OSError as error:
        raise ValueError(f"{path.name} cannot be read: {error.strerror}") from None
    except (UnicodeError, csv.Error):
        raise ValueError(f"{path.name} is not a table") from None


def shortfall(path: Path, expected: int | None) -> str:
    """What is wrong with a table that should have so many rows. Empty if nothing is."""
    try:
        rows = sum(1 for _ in whole_rows(path))
    except ValueError as error:
        return str(error)
    return f"{path.name} has {rows:,} rows of {expected:,}" if rows < (expected or 0) else ""


def batch_row(folder: Path) -> Row:
    """A batch's own row of <study>_batches.csv. Raises a `ValueError` if it has none."""
    path = folder / f"{folder.parent.name}_batches.csv"
    if (rows := list(whole_rows(path))) and rows[0].keys() >= set(NOT_LABELS):
        return rows[0]
    raise ValueError(f"{path.name} has no row")


def batch_damage(folder: Path) -> str:
    """What is wrong with the tables of a batch. Empty if nothing is."""
    study, root = folder.parent.name, folder.parents[2]
    try:
        batch = batch_row(folder)
    except ValueError as error:
        return str(error)
    faults = (
        shortfall(folder / f"{table}.csv", expected_rows(root, table, batch) or 1)
        for table in (CUSTOM_TABLES if study == "custom" else [study])
    )
    return next(filter(None, faults), "")


def expected_rows(root: Path, table: str, batch: Row) -> int | None:
    """How many rows a batch gives to a table. None if that cannot be told."""
    if table not in CUSTOM_TABLES:
        return (int(batch["stop"]) - int(batch["first"])) * int(batch.get("test_days", 1))
    try:
        with np.load(within(root, batch["instances"]) / "instances.npz") as drawn:
            training, test = len(drawn["0/training"]), len(drawn["0/test"])
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
        return None
    sizes = sum(training >> i >= FEWEST_TRAINING_ROWS for i in range(int(batch["curve_points"])))
    return dict(zip(CUSTOM_TABLES, (sizes, sizes * test, test), strict=True))[table]


def listed_parts(root: Path, table: str) -> list[Path]:
    """The folders that a table was joined from, if their list is still there."""
    lines = [
        line
        for listing in (root / "parts" / table).glob("*.txt")
        for line in listing.read_text(encoding="utf-8", errors="replace").splitlines()
    ]
    return [within(root, line) for line in lines]


def within(root: Path, folder: str) -> Path:
    """A stored folder's place in a run that may have been moved or renamed."""
    return root.joinpath(*Path(folder).parts[-3:])
