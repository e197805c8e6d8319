"""Which columns of a table hold the prices, and whose they are."""

import re
from dataclasses import dataclass
from pathlib import Path

from optgap.data.readers.daily import key, series_columns
from optgap.data.readers.formats import SUFFIXES
from optgap.data.readers.grid import matches
from optgap.data.readers.numerals import MISSING, NUMBER
from optgap.data.readers.sheet import Sheet

# Names as `key` spells them. The first that a table has is taken.
_ADJUSTED = ("adjclose", "adjustedclose", "closeadj", "adjusted", "adjprice", "adjustedprice")
_CLOSE = ("close", "closelast", "closeprice", "closingprice", "price", "last", "lastprice")
_TRANSLATED = ("zamkniecie", "zuletzt", "schlusskurs", "dernier", "último", "ultimo")
_PRICES = (*_ADJUSTED, *_CLOSE, *_TRANSLATED)
_OTHERS = ("open", "high", "low", "volume", "vol", "change", "dividends", "stocksplits")
_FIELDS = (*_PRICES, *_OTHERS)
_TICKERS = ("ticker", "symbol", "tic", "permno", "stock", "asset", "code", "name", "company")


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


def _are_fields(names: list[str]) -> bool:
    """Whether names are those of one ticker's export. LOW and OPEN are tickers too."""
    keys = {_field(name) for name in names}
    others = keys.intersection(_OTHERS)
    return bool(keys.intersection(_PRICES) or others & {"high", "volume"}) or keys == others


def _field(name: str) -> str:
    """The key of a name without its unit, as in Close (USD)."""
    return key(re.sub(r"\s*[(\[].*[)\]]$", "", name))


def _price_column(sheet: Sheet, fields: dict[int, str], price_column: str | None) -> int:
    for spell, wanted in (
        [(_field, name) for name in _PRICES]
        if price_column is None
        else [(str, str(price_column)), (key, key(str(price_column)))]
    ):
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


def _stacked_names(sheet: Sheet, date_column: int) -> dict[int, tuple[str, str]]:
    """Each column's field and ticker, from two rows of names in either order, as yfinance's."""
    width, first = len(sheet.names), sheet.rows[0]
    above = range(max(sheet.header - 1, 0), min(first, sheet.header + 3))
    rows = [sheet.grid.block([row], range(width)).to_pylist() for row in above]
    columns = [column for column in range(width) if column != date_column]
    for fields in rows:
        named = [column for column in columns if fields[column]]
        if 2 * sum(key(fields[column]) in _FIELDS for column in named) <= len(named):
            continue
        repeated = len({fields[column] for column in named}) < len(named)
        for tickers in rows:
            labelled = key(tickers[date_column]) in ("ticker", "symbol", "symbols")
            complete = all(tickers[column] for column in named)
            if tickers is not fields and complete and (labelled or repeated):
                return {column: (fields[column], tickers[column]) for column in named}
    return {}


def _joined_names(sheet: Sheet, date_column: int) -> dict[int, tuple[str, str]]:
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
