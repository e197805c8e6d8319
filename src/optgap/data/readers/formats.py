"""From a CSV, Excel or Parquet file, compressed or not, to a grid of text."""

import csv
import gzip
import io
import itertools
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from optgap.data.readers.dates import DATE
from optgap.data.readers.grid import Grid, Text, matches
from optgap.data.readers.numerals import NUMBER

MAX_BYTES = 10**9  # once unpacked
MAX_CELLS = 10**8
EXCEL = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers")
SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".zip", *EXCEL, *PARQUET, *UNSUPPORTED)
SEPARATORS = "\t;|,"  # the comma is last, and so loses a tie: it is a decimal mark too


def load(path: Path, *, sheet: str | int | None = None, has_sheet_key: bool = False) -> Grid:
    if not path.is_file():
        raise ValueError(
            f"{path}: {'is a folder, not a file' if path.is_dir() else 'no such file'}"
        )
    try:
        suffix, content = _unpack(path)
        if suffix in EXCEL:
            return _from_excel(path, content, sheet, has_sheet_key)
        if sheet is not None:
            raise ValueError(f"{path}: sheet is {sheet!r}, but only an Excel workbook has sheets")
        if suffix in UNSUPPORTED:
            raise ValueError(f"{path}: {suffix} files are not read. Save it as .xlsx or CSV")
        return _from_parquet(path, content) if suffix in PARQUET else _from_csv(path, content)
    except UnicodeDecodeError:
        raise ValueError(f"{path}: is not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, pa.ArrowException) as error:
        raise ValueError(f"{path}: cannot be read as a {path.suffix} file: {error}") from None


def is_hidden(name: str) -> bool:
    """Whether a file is one that macOS or Excel leaves beside the user's own."""
    return PurePosixPath(name).name.startswith((".", "~$"))


def check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"{path}: holds more than {limit:,} {unit}, which is the limit")


def _unpack(path: Path) -> tuple[str, bytes]:
    """The suffix and the bytes of a file, or of the one file that it packs."""
    check_size(path, path.stat().st_size, MAX_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix == ".gz":
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES + 1)
        check_size(path, len(content), MAX_BYTES, "bytes")
        return Path(path.stem).suffix.lower(), content
    if suffix != ".zip":
        return suffix, path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not (m.is_dir() or is_hidden(m.filename))]
        if len(members) != 1:
            raise ValueError(f"{path}: holds {len(members)} files, not one. Unpack it first")
        check_size(path, members[0].file_size, MAX_BYTES, "bytes")
        try:
            return Path(members[0].filename).suffix.lower(), archive.read(members[0])
        except RuntimeError as error:  # a password, or a compression that Python lacks
            raise ValueError(f"{path}: {error}. Unpack it first") from None


def _from_csv(path: Path, content: bytes) -> Grid:
    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")

    separator = _separator(list(itertools.islice(lines(), 100)))
    return Grid.of_rows(path, _records(path, lines(), separator), separator)


def _separator(lines: list[str]) -> str:
    """The separator that yields the most numbers and dates.

    `csv.Sniffer` goes by how regular a character is, so titles and decimal commas mislead it.
    """

    def values(separator: str) -> int:
        rows = csv.reader((line[:1000] for line in lines), delimiter=separator)
        cells = pa.array([cell.strip(' "') for row in rows for cell in row], pa.string())
        return int(matches(cells, f"{NUMBER}|{DATE}").sum())

    present = [mark for mark in SEPARATORS if mark == "," or any(mark in line for line in lines)]
    return max(present, key=values)


def _records(path: Path, lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    # An unclosed quote would swallow the rest of the file, and with it this last line.
    end, row, record = "\0end\0", 0, list[str]()
    reader = csv.reader(itertools.chain(lines, [end]), delimiter=separator, skipinitialspace=True)
    try:
        for record in reader:
            if record and record[-1].endswith(end):
                break
            row += 1
            yield record
    except csv.Error:  # the cell outgrew the reader's limit first
        record = []
    if record != [end]:
        raise ValueError(f"{path}, row {row + 1}: a quote is never closed, or a cell is too long")


def _from_excel(path: Path, content: bytes, sheet: str | int | None, has_sheet_key: bool) -> Grid:
    import openpyxl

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
    text = (["" if cell is None else str(cell) for cell in row] for row in rows)
    numbers = np.array([_is_number(cell) for row in rows for cell in row], bool)
    return replace(Grid.of_rows(path, text, None), stored_as_number=numbers)


def _is_number(cell: object) -> bool:
    return type(cell) in (int, float)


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


def _from_parquet(path: Path, content: bytes) -> Grid:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(content))
    check_size(path, file.metadata.num_rows * file.metadata.num_columns, MAX_CELLS, "cells")
    table = file.read()
    height, width = table.num_rows + 1, table.num_columns
    parts, numeric = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        unnamed = name.startswith("__index_level_")  # pandas' index
        parts += [pa.array(["" if unnamed else name], pa.large_string()), _as_text(column)]
        numeric.append(pa.types.is_floating(column.type) or pa.types.is_decimal(column.type))
    by_row = np.arange(width * height).reshape(width, height).T.ravel()
    cells = pa.chunked_array(parts, pa.large_string()).combine_chunks().take(by_row)
    starts, numbers = width * np.arange(height + 1), np.tile(numeric, height)
    return Grid(path, pc.utf8_trim_whitespace(cells), starts, stored_as_number=numbers, header=0)


def _as_text(column: pa.ChunkedArray) -> Text:
    if pa.types.is_float32(column.type):
        column = column.cast(pa.float64())  # so that its digits read back as the same value
    try:
        return column.cast(pa.large_string()).fill_null("").combine_chunks()
    except pa.ArrowException:  # lists or bytes, which do no harm unless they are asked for
        return pa.repeat(pa.scalar(f"<{column.type}>", pa.large_string()), len(column))
