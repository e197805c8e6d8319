"""A file's cells as text, in rows of any length."""

import itertools
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from optgap.arguments import Array

# Strings in Arrow take far less memory than in Python, and are matched in compiled code.
Text: TypeAlias = pa.Array
Indices = Sequence[int] | Array


@dataclass(frozen=True)
class Grid:
    """Row i is `cells[starts[i]:starts[i + 1]]`, and a spreadsheet would number it i + 1."""

    path: Path
    cells: Text
    starts: Array
    separator: str | None = None  # None for Excel and Parquet
    stored_as_number: Array | None = None  # which cells a spreadsheet or Parquet held as numbers
    header: int | None = None  # the row of names, if the format says which it is

    @classmethod
    def of_rows(cls, path: Path, rows: Iterable[list[str]], separator: str | None) -> Self:
        remaining, kind = iter(rows), pa.large_list(pa.large_string())
        batches = iter(lambda: list(itertools.islice(remaining, 1000)), [])
        lists = pa.chunked_array((pa.array(batch, kind) for batch in batches), kind)
        whole = lists.combine_chunks()
        return cls(path, pc.utf8_trim_whitespace(whole.values), whole.offsets.to_numpy(), separator)

    def filled_rows(self) -> Array:
        """The rows that are not empty."""
        rows = np.flatnonzero(np.diff(self.starts))
        return rows[np.logical_or.reduceat(filled(self.cells), self.starts[rows])]

    def lengths(self, rows: Indices) -> Array:
        return self.starts[np.add(rows, 1)] - self.starts[rows]

    def row(self, row: int) -> list[str]:
        return self.cells[self.starts[row] : self.starts[row + 1]].to_pylist()

    def positions(self, rows: Indices, columns: Indices) -> pa.Array:
        """Where a block's cells are, row by row. Null is past the end of a short row."""
        rows, columns = np.asarray(rows, int), np.asarray(columns, int)
        past_end = columns >= self.lengths(rows)[:, None]
        return pa.array((self.starts[rows, None] + columns).ravel(), mask=past_end.ravel())

    def block(self, rows: Indices, columns: Indices) -> Text:
        return self.cells.take(self.positions(rows, columns)).fill_null("")


def fold(name: str) -> str:
    """One spelling for names that differ in letter case, or in how an accent is encoded."""
    return unicodedata.normalize("NFKC", name).casefold()


def flags(booleans: pa.Array) -> Array:
    return booleans.fill_null(False).to_numpy(zero_copy_only=False)


def filled(text: Text) -> Array:
    return flags(pc.not_equal(text, ""))


def matches(text: Text, pattern: str) -> Array:
    """Which cells match the whole of a regular expression, in any letter case."""
    return flags(pc.match_substring_regex(text, f"(?is)^(?:{pattern})$"))
