"""The rows of the data-quality table."""

import csv
from pathlib import Path
from typing import NamedTuple

from optgap.text import as_cell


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
        writer.writerows([splits, *map(as_cell, finding)] for finding in findings)
