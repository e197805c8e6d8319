"""What prices and factors share: a column of trading days, and series beside it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from optgap.arguments import Array
from optgap.data.readers.dates import COMPACT_DATE, COMPACT_MONTH, DATE
from optgap.data.readers.formats import load
from optgap.data.readers.grid import filled, fold, matches
from optgap.data.readers.layout import VALUE
from optgap.data.readers.numerals import MISSING
from optgap.data.readers.sheet import Sheet

_DATE_NAMES = ("date", "dates", "datetime", "tradedate", "datadate", "datum", "fecha")
_DIGITS_ONLY = f"{COMPACT_DATE}|{COMPACT_MONTH}"


def key(name: str) -> str:
    """One spelling for Adj Close, adj_close and <ADJCLOSE>."""
    return re.sub(r"[\W_]", "", fold(name))


def open_daily(path: Path, decimal: str | None) -> tuple[Sheet, int]:
    """The table in a file, without its rows of words alone, and its column of dates."""
    sheet = Sheet.find(load(path), decimal)
    column = _date_column(sheet)
    if re.fullmatch(f"(?i){DATE}|{_DIGITS_ONLY}", sheet.names[column]):
        raise sheet.error(sheet.header, "holds data, but a name for each column must come first")
    rows = sheet.rows[_holds_data(sheet, column)]
    if not len(rows):
        raise sheet.header_error("there are no rows of data below it")
    names = list(sheet.names)
    if key(names[column]) in ("price", "ticker"):  # yfinance's label for the row, not the column
        names[column] = "Date"
    return replace(sheet, rows=rows, names=names), column


def _holds_data(sheet: Sheet, date_column: int) -> Array:
    """All rows but those of words alone: more names above the data, and notes."""
    dated = sheet.dated(date_column, rf"\d.*|{DATE}")
    undated, width = sheet.rows[~dated], len(sheet.names)
    cells = sheet.grid.block(undated, range(width))
    has_value = matches(cells, VALUE).reshape(-1, width).any(axis=1)
    # Tickers can be numbers, so yfinance's row of them goes by its label.
    has_value &= ~matches(sheet.grid.block(undated, [date_column]), "ticker|symbols?")
    # Other names part-way down start another table, whose columns may mean something else.
    inside = np.maximum.accumulate(dated) & np.maximum.accumulate(dated[::-1])[::-1]
    differs = (cells.to_numpy(zero_copy_only=False).reshape(-1, width) != sheet.names).any(axis=1)
    several = filled(cells).reshape(-1, width).sum(axis=1) > 1
    dated[~dated] = has_value | (inside[~dated] & differs & several)
    return dated


def _date_column(sheet: Sheet) -> int:
    keys = [key(name) for name in sheet.names]
    for name in _DATE_NAMES:
        if name in keys:
            return keys.index(name)
    sample = sheet.grid.block(sheet.rows[:100], range(len(keys)))
    for pattern in (DATE, _DIGITS_ONLY):
        found = matches(sample, pattern).reshape(-1, len(keys)).sum(axis=0)
        if found.max() > min(len(sheet.rows), 100) / 3:
            return int(found.argmax())
    for below in sheet.rows[:2]:  # pandas names the index in the last row of a stacked header
        if key(sheet.grid.row(below)[0]) in _DATE_NAMES:
            return 0
    if len(keys) > 1 and keys[0] in ("", "day", "time", "timestamp", "data"):
        return 0
    raise sheet.header_error(f"found no column of dates. Name it 'Date'. {sheet.listing()}")


def series_columns(sheet: Sheet, date_column: int) -> list[int]:
    """The columns that each hold a series: all but the dates, row numbers and notes."""
    width = len(sheet.names)
    _, is_typed = sheet.grid.typed_numbers(sheet.rows[:1], range(width))
    starts_numeric = is_typed[0].copy()
    others = np.flatnonzero(~starts_numeric)
    starts_numeric[others] = matches(sheet.grid.block(sheet.rows[:1], others), r"\p{Nd}.*")
    columns = []
    for column in np.flatnonzero(np.arange(width) != date_column).tolist():
        if column < date_column and key(sheet.names[column]) in ("", "unnamed0", "index"):
            continue
        if not (sheet.names[column] and starts_numeric[column]):
            text = sheet.text([column])
            numeric = matches(text, rf"{VALUE}|[\d#].*")
            if not numeric.any() and not (sheet.names[column] and matches(text, MISSING).all()):
                continue
            if not sheet.names[column]:
                sheet.refuse(filled(text), [column], "is in a column that has no name")
        columns.append(column)
    if not columns:
        raise sheet.header_error(f"found no column of numbers. {sheet.listing()}")
    return columns


def check_distinct(sheet: Sheet, columns: list[int], names: list[str]) -> None:
    seen: dict[str, int] = {}
    for column, name in zip(columns, names, strict=True):
        if (first := seen.setdefault(name, column)) != column:
            raise sheet.header_error(f"{name!r} is in both column {first + 1} and {column + 1}")


def trading_days(
    sheet: Sheet, column: int, date_format: str | None, *, tickers: Array | None = None
) -> pd.DatetimeIndex:
    """Each row's local day. A day may come once, or once for each of `tickers`."""
    times = sheet.dates(column, date_format).local
    days = pd.DatetimeIndex(times, name="date").normalize()
    keys = days.asi8 if tickers is None else days.asi8 + tickers  # far fewer than a day has ticks
    if not pd.Index(np.sort(keys)).is_unique:
        repeats = pd.Index(keys).duplicated()
        again = repeats.argmax()
        first = (keys == keys[again]).argmax()
        problem = f"duplicate date: {days[again]:%Y-%m-%d} is in row {sheet.rows[first] + 1} too"
        if times[first] != times[again]:
            problem = (
                f"intraday rows: row {sheet.rows[first] + 1} has another time on "
                f"{days[again]:%Y-%m-%d}. Export daily data, with one row a day"
            )
        elif "time" in map(key, sheet.names):
            problem += ". If these are intraday rows, export daily data instead"
        elif tickers is None and repeats.mean() > 0.4:
            problem += ". If a column says whose row it is, name that column 'Ticker'"
        raise sheet.error(sheet.rows[again], problem, column=column)
    return days
