"""The rows of the data-quality table."""

import csv
from pathlib import Path
from typing import NamedTuple

FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")


class Finding(NamedTuple):
    """What was kept, dropped or changed. `last_date` ends a run of days that begins at `date`."""

    finding: str
    ticker: str = ""
    date: str = ""
    last_date: str = ""
    detail: str = ""


def write_findings(path: Path, findings: list[Finding], splits: str) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["splits", *Finding._fields])
        writer.writerows([splits, *map(_as_text, finding)] for finding in findings)


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(FORMULA_SIGNS) else cell
