"""Text with a separator between its cells."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from optgap.data.readers.grid import TextGrid, matches
from optgap.data.readers.layout import VALUE
from optgap.text import decode

SEPARATORS = "\t;|,"  # the comma is last, and so loses a tie: it is a decimal mark too


def read_delimited(path: Path, content: bytes) -> TextGrid:
    try:
        content = decode(content).encode()  # a StringIO would take four bytes a character
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None

    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")

    separator = _separator(list(itertools.islice(lines(), 100)))
    return TextGrid(path, _records(path, lines(), separator), separator)


def _separator(lines: list[str]) -> str:
    """The separator that yields the most numbers and dates.

    `csv.Sniffer` goes by how regular a character is, so titles and decimal commas mislead it.
    """

    def values(separator: str) -> int:
        rows = csv.reader((line[:1000] for line in lines), delimiter=separator)
        cells = pa.array([cell.strip(' "') for row in rows for cell in row], pa.string())
        return int(matches(cells, VALUE).sum())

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
