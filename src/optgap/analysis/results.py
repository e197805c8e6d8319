"""A run's tables, as the figures, the claims and the page read them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

CHUNK_ROWS = 10_000
# Only an empty cell is missing: NA is a ticker, and none is a start.
AS_STORED: dict[str, Any] = {"keep_default_na": False, "na_values": [""], "low_memory": False}


@dataclass(frozen=True)
class Results:
    """What a figure is drawn from: a run's folder, and the names of its study's grid keys."""

    root: Path
    keys: list[str]

    def table(self, name: str) -> pd.DataFrame:
        return read_stored(self._path(name))

    def chunks(self, name: str, columns: Collection[str]) -> Iterator[pd.DataFrame]:
        """Those of these columns that a table has, a few rows at a time."""
        some = {"usecols": lambda column: column in columns, "chunksize": CHUNK_ROWS}
        with pd.read_csv(self._path(name), **some, **AS_STORED) as chunks:
            yield from chunks

    def groups(
        self, name: str, keys: list[str], columns: list[str]
    ) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
        """Each combination of `keys`, which have no empty cells, with the `columns` of its rows.

        A long table mostly repeats its keys and certificates, so this holds a small part of it.
        """
        parts = defaultdict(list)
        for chunk in self.chunks(name, [*keys, *columns]):
            kept = [column for column in chunk if column not in keys]
            for values, rows in chunk.groupby(keys)[kept] if keys else [((), chunk)]:
                parts[values].append(rows)
        for values in sorted(parts):
            yield dict(zip(keys, values, strict=True)), pd.concat(parts.pop(values))

    def _path(self, name: str) -> Path:
        return self.root / "tables" / f"{name}.csv"


def read_stored(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, **AS_STORED)
