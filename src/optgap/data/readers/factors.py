"""Daily factor returns, from Kenneth French's library or a table of the user's own."""

from pathlib import Path

import numpy as np
import pandas as pd

from optgap.arguments import Array, one_of
from optgap.data.readers.daily import check_distinct, key, open_daily, series_columns, trading_days
from optgap.data.readers.dates import COMPACT_MONTH
from optgap.data.readers.grid import matches
from optgap.data.readers.sheet import Sheet

_FRENCH_NAMES = ("Mkt-RF", "SMB", "HML", "RMW", "CMA", "Mom", "RF")
_LONG_WEEKEND = 5  # days from a Thursday to the Tuesday after Easter
_FRENCH_MISSING = (-99.99, -999.0)
_FRENCH_NOTES = r"This file was created .*database.*|Copyright .*Kenneth R\. French"


def read_factors(
    path: str | Path,
    *,
    units: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    r"""Read daily factor returns, in percent: ascending dates, and one column for each factor.

    Missing values are NaN. The options settle what a file leaves open: `units` is "percent" or
    "fraction", `date_format` is like "%d/%m/%Y", and `decimal` is "." or ",".

    >>> from pathlib import Path
    >>> _ = Path("factors.csv").write_text("Date,SMB\n20240115,0.005\n20240116,-0.01\n")
    >>> read_factors("factors.csv", units="fraction").to_dict("list")
    {'SMB': [0.5, -1.0]}
    """
    if units is not None:
        one_of("units", units, ("percent", "fraction"))
    sheet, date_column = open_daily(Path(path).expanduser(), decimal)
    if date_format is None and matches(sheet.text([date_column])[:1], COMPACT_MONTH)[0]:
        problem = "the dates are months, but daily factors are needed. Download the daily file"
        raise sheet.error(sheet.rows[0], problem, column=date_column)
    days = trading_days(sheet, date_column, date_format)
    gaps = np.diff(days.sort_values()) / np.timedelta64(1, "D")
    if len(gaps) > 1 and (usual_gap := np.median(gaps)) > _LONG_WEEKEND:
        kind = {1: "weekly", 4: "monthly"}.get(round(usual_gap / 7), "not daily")
        raise ValueError(
            f"{sheet.grid.path}: the rows are {kind} (most are {usual_gap:g} days apart), but "
            "daily factors are needed. Download the daily file"
        )
    columns = series_columns(sheet, date_column)
    usual = {key(name): name for name in _FRENCH_NAMES}
    names = [usual.get(key(sheet.names[column]), sheet.names[column]) for column in columns]
    check_distinct(sheet, columns, names)
    values = sheet.numbers(columns, percent=1)
    values[np.isin(values, _FRENCH_MISSING)] = np.nan
    return pd.DataFrame(_in_percent(sheet, columns, values, units), days, names).sort_index()


def _in_percent(sheet: Sheet, columns: list[int], values: Array, units: str | None) -> Array:
    if units == "percent":
        return values
    # No factor gains or loses over 100% in a day.
    not_fraction = np.abs(values) > 1
    _, is_typed = sheet.grid.typed_numbers(sheet.rows, columns)
    not_fraction[~is_typed] |= matches(sheet.untyped_text(columns, is_typed), ".*%")
    if units == "fraction":
        problem = "cannot be a day's return as a fraction, but units is 'fraction'"
        sheet.refuse(not_fraction, columns, problem)
        return 100 * values
    notes = np.setdiff1d(sheet.grid.filled_rows(), sheet.rows)
    cells = sheet.grid.block(notes, range(sheet.grid.lengths(notes).max()))
    if not_fraction.any() or matches(cells, _FRENCH_NOTES).any():
        return values
    raise ValueError(
        f"{sheet.grid.path}: the factors may be fractions or percent, as none is beyond 1 (the "
        f"largest is {np.abs(np.nan_to_num(values)).max():g}). Set units to 'fraction' if 0.01 "
        "means 1%, or else to 'percent'"
    )
