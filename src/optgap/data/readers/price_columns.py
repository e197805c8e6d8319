"""Which columns of a table hold the prices, and whose they are."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from optgap.data.readers.daily import key, series_columns
from optgap.data.readers.formats import SUFFIXES
from optgap.data.readers.grid import matches
from optgap.data.readers.numerals import MISSING, NUMBER
from optgap.data.readers.sheet import Sheet

# Names as `key` spells them. The first that a table has is taken.
_ADJUSTED = ("adjclose", "adjustedclose", "closeadj", "adjusted", "adjprice", "adjustedprice")
_CLOSE = ("close", "closelast", "closeprice", "closingprice", "price", "lastprice", "last")
_TRANSLATED = ("zamkniecie", "zuletzt", "schluss", "schlusskurs", "dernier", "último", "ultimo")
_PRICES = (*_ADJUSTED, *_CLOSE, *_TRANSLATED)
_OTHERS = ("open", "high", "low", "volume", "volumen", "vol", "change", "dividends", "stocksplits")
_FIELDS = (*_PRICES, *_OTHERS)
_TICKERS = ("ticker", "symbol", "tic", "permno", "stock", "asset", "code", "name", "company")
Labels = dict[int, tuple[str, str]]  # each column's field and ticker


@dataclass(frozen=True)
class Wide:
    columns: list[int]
    tickers: list[str]


@dataclass(frozen=True)
class Long:
    price_column: int
    ticker_column: int


def find_prices(sheet: Sheet, date_column: int, price_column: str | None) -> Wide | Long:
    labels = _stacked_names(sheet, date_column) or _joined_names(sheet, date_column)
    if labels:
        if price_column is None:
            labels = _without_failed_downloads(sheet, labels)
        fields = {column: field for column, (field, _) in labels.items()}
        chosen = key(fields[_price_column(sheet, fields, price_column)])
        columns = [column for column, field in fields.items() if key(field) == chosen]
        return Wide(columns, [labels[column][1] for column in columns])
    fields = {i: name for i, name in enumerate(sheet.names) if name and i != date_column}
    is_export = price_column is not None or _are_fields(list(fields.values()))
    ticker_column = _ticker_column(sheet, is_export)
    if ticker_column is None and not is_export:
        columns = series_columns(sheet, date_column)
        return Wide(columns, [sheet.names[column] for column in columns])
    column = _price_column(sheet, fields, price_column)
    if sum(name == fields[column] for name in fields.values()) > 1:
        raise sheet.header_error(f"several columns are named {fields[column]!r}, with no tickers")
    if ticker_column is None:
        return Wide([column], [_ticker_in_name(sheet.grid.path)])
    return Long(column, ticker_column)


def _without_failed_downloads(sheet: Sheet, labels: Labels) -> Labels:
    """yfinance gives an empty Adj Close to each ticker that it failed on, and to no other."""
    adjusted = [column for column, (field, _) in labels.items() if _field(field) in _ADJUSTED]
    failed = {labels[column][1] for column in adjusted}
    others = {column: label for column, label in labels.items() if label[1] not in failed}
    return others if adjusted and others and np.isnan(sheet.numbers(adjusted)).all() else labels


def _are_fields(names: list[str]) -> bool:
    """Whether names are those of one ticker's export. LOW, OPEN and HIGH are tickers too."""
    keys = {_field(name) for name in names}
    others = keys.intersection(_OTHERS)
    telling = others - {"low", "open"} and 5 * len(others) >= len(keys)
    return bool(keys.intersection(_PRICES) or telling)


def _field(name: str) -> str:
    """The key of a name without its number or its unit, as in 4. close or Close (USD)."""
    return key(re.sub(r"^\d\. |\s*[(\[].*[)\]]$", "", name))


def _price_column(sheet: Sheet, fields: dict[int, str], price_column: str | None) -> int:
    attempts: list[tuple[Callable[[str], str], str]] = [(_field, name) for name in _PRICES]
    if price_column is not None:
        attempts = [(str, str(price_column)), (key, key(str(price_column)))]
    for spell, wanted in attempts:
        for column, field in fields.items():
            if spell(field) == wanted:
                return column
    choices = ", ".join(map(repr, list(dict.fromkeys(fields.values()))[:20]))
    problem = "no column is a close" if price_column is None else f"no column is {price_column!r}"
    raise sheet.header_error(f"{problem}. Set price_column to one of {choices}")


def _ticker_column(sheet: Sheet, is_export: bool) -> int | None:
    keys = [key(name) for name in sheet.names]
    for column in (keys.index(name) for name in _TICKERS if name in keys):
        # In a wide table, TIC or CODE is one more stock.
        certain = is_export or keys[column] in ("ticker", "symbol", "permno")
        if certain or not matches(sheet.text([column]), f"{MISSING}|{NUMBER}").any():
            return column
    return None


def _stacked_names(sheet: Sheet, date_column: int) -> Labels:
    """Each column's field and ticker, from two rows of names in either order, as yfinance's."""
    above = range(max(sheet.header - 1, 0), min(sheet.rows[0], sheet.header + 3))
    rows = [sheet.grid.block([row], range(len(sheet.names))).to_pylist() for row in above]
    for upper, lower in itertools.pairwise(rows):
        columns = [i for i, name in enumerate(lower) if name and i != date_column]
        # In a workbook the upper names are merged, and only the first of their cells is filled.
        merged: list[str] = list(itertools.accumulate(upper, lambda left, name: name or left))
        for fields, tickers in ((merged, lower), (lower, merged)):
            labels = {i: (fields[i], tickers[i]) for i in columns if fields[i] and tickers[i]}
            keys = [key(field) for field, _ in labels.values()]
            labelled = key(tickers[date_column]) in ("ticker", "symbol", "symbols")
            repeated = len(set(keys)) < len(keys)
            if 2 * sum(name in _FIELDS for name in keys) > len(keys) and (labelled or repeated):
                return labels
    return {}


def _joined_names(sheet: Sheet, date_column: int) -> Labels:
    """The same from names like AAPL.Close, Close_AAPL or ('Close', 'AAPL')."""
    field = r"(?P<field>adj(?:usted)?[ ._]?close|adjusted|close|open|high|low|volume)"
    ticker, joint = r"(?P<ticker>[^ ']+?)", r"(?:[ ._]|', ')"
    names = {i: name for i, name in enumerate(sheet.names) if name and i != date_column}
    if any(_field(name) in _PRICES for name in names.values()):
        return {}
    for pattern in (ticker + joint + field, field + joint + ticker):
        found = {i: re.fullmatch(rf"(?i)(?:\(')?{pattern}(?:'\))?", n) for i, n in names.items()}
        labels = {i: (match["field"], match["ticker"]) for i, match in found.items() if match}
        if 2 * len(labels) > len(names):
            return labels
    return {}


def _ticker_in_name(path: Path) -> str:
    """AAPL from AAPL.csv, AAPL (1).csv, AAPL Historical Data.csv or Stooq's aapl_us_d.csv."""
    while path.suffix.lower() in SUFFIXES:
        path = Path(path.stem)
    name = re.sub(r"(?i)( (Stock Price History|Historical Data))?( ?\(\d+\))?$", "", path.name)
    stooq = re.fullmatch(r"(.+?)(?:_us)?_d", name)
    return stooq[1].upper() if stooq else name
