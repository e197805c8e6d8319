"""A sheet of an Excel workbook."""

import io
import itertools
import warnings
import zipfile
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa

from optgap.arguments import Array
from optgap.data.readers.grid import MAX_BYTES, Indices, TextGrid, check_size, matches
from optgap.data.readers.numerals import NUMBER


class WorkbookGrid(TextGrid):
    """Any cell may have a type of its own. Its text serves to find the table, and in messages."""

    def __init__(self, path: Path, rows: list[tuple[Any, ...]]) -> None:
        super().__init__(path, (["" if c is None else str(c) for c in row] for row in rows), None)
        cells = list(itertools.chain.from_iterable(rows))
        self._numbers = pa.array(
            [float(c) if type(c) in (int, float) else None for c in cells], "f8"
        )
        self._times = pa.array(
            np.array([c if isinstance(c, date) else None for c in cells], "datetime64[us]")
        )

    def typed_numbers(self, rows: Indices, columns: Indices) -> tuple[Array, Array]:
        numbers = self._numbers.take(self._positions(rows, columns))
        values = numbers.to_numpy(zero_copy_only=False, writable=True).reshape(-1, len(columns))
        return values, ~np.isnan(values)

    def typed_times(self, rows: Indices, column: int) -> pa.Array:
        return self._times.take(self._positions(rows, [column]))


def read_workbook(
    path: Path, content: bytes, sheet: str | int | None, has_sheet_key: bool
) -> WorkbookGrid:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(path, sum(m.file_size for m in archive.infolist()), MAX_BYTES, "bytes")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles, which are not read
        try:
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for page in book.worksheets:
                page.reset_dimensions()  # some programs state a size that cuts the table short
            rows = list(_choose_sheet(path, book.worksheets, sheet, has_sheet_key).values)
        except (KeyError, SyntaxError) as error:  # a part is missing, or is not XML
            raise ValueError(f"{path}: cannot be read as an Excel workbook: {error}") from None
    return WorkbookGrid(path, rows)


def _choose_sheet(path: Path, pages: list[Any], sheet: str | int | None, has_key: bool) -> Any:
    """The sheet that was named, or else the only one with a table on it."""
    if sheet is not None:
        for spell in (str, lambda name: str(name).strip().casefold()):
            if named := [page for page in pages if spell(page.title) == spell(sheet)]:
                return named[0]
        titles = [page.title for page in pages]
        raise ValueError(f"{path}: sheet must be one of {titles}, not {sheet!r}")
    visible = [page for page in pages if page.sheet_state == "visible"] or pages
    tables = [page for page in visible if _has_numbers(page)] or visible
    if len(tables) != 1:
        fix = "Set sheet to one of them" if has_key else "Save the one to read as a file of its own"
        raise ValueError(f"{path}: has the sheets {[page.title for page in tables]}. {fix}")
    return tables[0]


def _has_numbers(page: Any) -> bool:
    cells = [str(cell) for row in itertools.islice(page.values, 100) for cell in row]
    return matches(pa.array(cells, pa.string()), NUMBER).sum() > 1
