"""Refuse a stored table that is missing or cut short, since its report would look complete."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path


class DamagedTableError(ValueError):
    def __init__(self, root: Path, table: str, fault: str) -> None:
        super().__init__(
            f"{root / 'tables' / table}.csv {fault}. Put a whole copy there, or delete it and "
            "run the workflow with this run's config"
        )


def whole_rows(root: Path, table: str) -> Iterator[dict[str, str]]:
    """A table's rows, as text. Each must have all its cells."""
    path = root / "tables" / f"{table}.csv"
    if not path.is_file():
        raise DamagedTableError(root, table, "is missing")
    with path.open("rb") as ending:
        ending.seek(max(ending.seek(0, os.SEEK_END) - 1, 0))
        if ending.read() != b"\n":
            raise DamagedTableError(root, table, "is cut short")
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file, strict=True)
        try:
            for row in reader:
                if None in row or None in row.values():
                    raise csv.Error("its cells do not match the header")
                yield row
        except (csv.Error, UnicodeError) as error:
            fault = f"is damaged near line {reader.line_num}: {error}"
            raise DamagedTableError(root, table, fault) from None


def check_rows(root: Path, table: str, expected: int | None) -> None:
    """`expected` is None where the run did not record it."""
    found = sum(1 for _ in whole_rows(root, table))
    if expected is not None and found < expected:
        raise DamagedTableError(root, table, f"is cut short, with {found:,} of {expected:,} rows")
