"""A table in a file: names, numbers and dates, with errors that say where the cell is."""

import difflib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from optgap.arguments import Array, one_of
from optgap.data.readers import dates, layout, numerals
from optgap.data.readers.grid import Grid, Indices, Text, flags, fold, matches


@dataclass(frozen=True)
class Sheet:
    """Rows and columns are indices into the grid. Messages count them from one."""

    grid: Grid
    header: int
    names: list[str]
    rows: Array
    decimal: str | None

    @classmethod
    def find(cls, grid: Grid, decimal: str | None) -> Self:
        if decimal is not None:
            one_of("decimal", decimal, numerals.MARKS)
        rows = grid.filled_rows()
        if not len(rows):
            raise ValueError(f"{grid.path}: the file is empty")
        header = layout.find_header(grid, rows)
        names, body = grid.row(header), layout.find_body(grid, rows, header)
        if grid.separator is None:  # a workbook's row ends at its last filled cell
            names += [""] * (grid.lengths(rows).max() - len(names))
        sheet = cls(grid, header, names, body, decimal)
        if not len(body):
            raise sheet.header_error("there are no rows of data below it")
        for row in body[grid.lengths(body) > len(names)]:
            if any(grid.row(row)[len(names) :]):
                raise sheet.error(
                    row,
                    f"has {len(grid.row(row))} cells, but the header in row {header + 1} has "
                    f"{len(names)}. A value with {grid.separator!r} in it must be in quotes",
                )
        return sheet

    def error(self, row: int, problem: str, *, column: int | None = None) -> ValueError:
        place = f"{self.grid.path}, row {row + 1}"
        if column is not None:
            place += f", column {self.names[column] or int(column) + 1!r}"
        return ValueError(f"{place}: {problem}")

    def header_error(self, problem: str) -> ValueError:
        return ValueError(f"{self.grid.path}, header in row {self.header + 1}: {problem}")

    def refuse(self, wrong: Array, columns: Indices, problem: str) -> None:
        """Raise for the first wrong cell of a block, if there is one."""
        if wrong.any():
            at, across = divmod(int(wrong.argmax()), len(columns))
            row, column = self.rows[at], columns[across]
            cell = self.grid.block([row], [column])[0].as_py()
            shown = repr(cell[:60]) if cell else "an empty cell"
            others = f" (and {wrong.sum() - 1:,} more)" if wrong.sum() > 1 else ""
            raise self.error(row, f"{shown}{others} {problem}", column=column)

    def column(self, name: str) -> int:
        """The column of that name: exactly, or else ignoring case and outer spaces."""
        name = str(name).strip()
        alike = self._by_folded_name.get(fold(name), [])
        found = [column for column in alike if self.names[column] == name] or alike
        if len(found) > 1:
            rivals = " and ".join(f"{self.names[i]!r} (column {i + 1})" for i in found[:5])
            raise self.header_error(f"the name {name!r} is ambiguous between {rivals}")
        if not found:
            close = difflib.get_close_matches(fold(name), self._by_folded_name)
            near = [self.names[self._by_folded_name[other][0]] for other in close]
            hint = f"Did you mean {' or '.join(map(repr, near))}? " if near else ""
            raise self.header_error(f"no column is named {name!r}. {hint}{self.listing()}")
        return found[0]

    def listing(self) -> str:
        names = [repr(name[:60]) for name in self.names if name]
        more = f" and {len(names) - 12} more" if len(names) > 12 else ""
        hint = ". Columns are separated by commas, semicolons, tabs or |" if len(names) == 1 else ""
        return f"The columns are {', '.join(names[:12])}{more}{hint}"

    def text(self, columns: Indices) -> Text:
        return self.grid.block(self.rows, columns)

    def numbers(self, columns: Indices, *, percent: float = 100, booleans: bool = False) -> Array:
        """A block of numbers, with NaN where one is missing."""
        text, stored = self.text(columns), self._stored_as_number(columns)
        if booleans:
            for word, digit in (("true", "1"), ("false", "0")):
                text = pc.if_else(matches(text, word), digit, text)
        mark = self.decimal or self._decimal_mark(text, stored, columns)
        if mark == ",":
            text = pc.if_else(stored, pc.replace_substring(text, ".", ","), text)
        values, wrong = numerals.parse(text, mark, percent=percent)
        if wrong.any():
            problem = "is not a number"
            if numerals.has_mark(text.slice(wrong.argmax(), 1))[0]:
                whose = "decimal is" if self.decimal else "other cells have"
                problem += f" with the decimal mark {mark!r}, which {whose}"
            elif np.isnan(values[: len(columns)]).all() and wrong[: len(columns)].any():
                problem += ". If the row holds units or more names, remove it"
            self.refuse(wrong, columns, problem)
        return values.reshape(len(self.rows), len(columns))

    def dates(self, column: int, date_format: str | None) -> dates.Dates:
        text = self.text([column])
        self.refuse(matches(text, numerals.MISSING), [column], "stands where a date should")
        try:
            return dates.parse(text, date_format)
        except dates.DateError as error:
            row = self.rows[text.index(error.cell).as_py()]
            raise self.error(row, str(error), column=column) from None

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            columns.setdefault(fold(name), []).append(column)
        return columns

    def _stored_as_number(self, columns: Indices) -> Array:
        if self.grid.stored_as_number is None:
            return np.zeros(len(self.rows) * len(columns), bool)
        positions = self.grid.positions(self.rows, columns)
        return flags(pa.array(self.grid.stored_as_number).take(positions))

    def _decimal_mark(self, text: Text, stored: Array, columns: Indices) -> str:
        """The mark that these cells show, or else the one that the rest of the table shows."""
        typed = text.filter(~stored) if stored.any() else text
        if mark := numerals.decimal_mark(typed[:10_000]) or numerals.decimal_mark(typed):
            return mark
        doubtful = numerals.has_mark(text) & ~stored
        if not doubtful.any():
            return "."
        everywhere = range(len(self.names))
        rest = self.text(everywhere).filter(~self._stored_as_number(everywhere))
        if mark := numerals.decimal_mark(rest):
            return mark
        if self.grid.separator != "," or matches(text.filter(doubtful), ".*,.*").any():
            problem = "is ambiguous: its mark may set off decimals or thousands"
            self.refuse(doubtful, columns, f"{problem}. Set decimal to '.' or ','")
        return "."
