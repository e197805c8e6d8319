"""Join the parts of a table, a row at a time."""

import csv
from pathlib import Path

from optgap.files import whole


def join(parts: list[Path], output: Path) -> None:
    """A column that a part lacks stays empty in its rows."""
    columns: dict[str, None] = {}
    for part in parts:
        with part.open(newline="", encoding="utf-8") as file:
            columns |= dict.fromkeys(next(csv.reader(file)))
    with whole(output) as draft, draft.open("w", newline="", encoding="utf-8") as table:
        writer = csv.DictWriter(table, list(columns), lineterminator="\n")
        writer.writeheader()
        for part in parts:
            with part.open(newline="", encoding="utf-8") as file:
                writer.writerows(csv.DictReader(file))
