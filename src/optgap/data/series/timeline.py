"""Which columns of a table give its rows' times, and what those are on the local clock."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from optgap.arguments import Array
from optgap.data.readers.dates import COMPACT_DATE, SERIAL_DATE, SPAN
from optgap.data.readers.grid import matches
from optgap.data.readers.sheet import Sheet
from optgap.data.series.hours import find_hours, read_hours, says_end
from optgap.labels import listed

_SAMPLE = 100  # rows by which a column is judged
_TIME_NAME = re.compile("(?i)dat[eu]|day|fecha|time|hour|period|week|month|year|start|^$")


class Timeline(NamedTuple):
    moments: Array  # inside each row's slot: its start, or a second before its end
    columns: list[int]
    by_end: bool


def read_timeline(
    sheet: Sheet, time: str | Sequence[str] | None, taken: list[int], date_format: str | None
) -> Timeline:
    """`time` may name the dates, the hours, both or neither. `taken` columns are neither."""
    named = [sheet.column(name) for name in ([time] if isinstance(time, str) else time or [])]
    if len(named) > 2:
        raise ValueError(f"time must name one column, or a date and an hour, but is {time!r}")
    free = [column for column in range(len(sheet.names)) if column not in taken + named]
    hours = named[1] if len(named) == 2 else find_hours(sheet, named)
    if dates := [column for column in named if column != hours]:
        column = dates[0]
    else:
        has_hours = hours is not None or find_hours(sheet, free) is not None
        column = find_dates(sheet, free, has_hours=has_hours)
    # A spreadsheet's times, filled down a column, drift by fractions of a second.
    local = sheet.dates(column, date_format, consecutive=True).local
    moments = (local + np.timedelta64(30, "s")).astype("datetime64[m]")
    days, columns = moments.astype("datetime64[D]"), [column]
    days_repeat = len(np.unique(days)) <= len(days) / 2
    if hours is None and days_repeat and not _tells_time_of_day(moments):
        hours = find_hours(sheet, [other for other in free if other != column])
    if hours is not None:
        minutes, by_end = read_hours(sheet, hours, days)
        moments, columns = days + minutes.astype("timedelta64[m]"), [column, hours]
    else:
        by_end = _tells_time_of_day(moments) and _holds_ends(sheet, column, moments == days)
    return Timeline(moments - np.timedelta64(int(by_end), "s"), columns, by_end)


def find_dates(sheet: Sheet, candidates: list[int], *, has_hours: bool) -> int:
    """The column of dates: of several, one with the time of day, the start, and not in UTC."""
    head = replace(sheet, rows=sheet.rows[:_SAMPLE])
    found = [column for column in candidates if head.dated(column, SPAN).mean() > 0.5]
    named = [column for column in candidates if _TIME_NAME.search(sheet.names[column])]
    as_number = f"{COMPACT_DATE}|{SERIAL_DATE}"
    found = found or [i for i in named if head.dated(i, as_number).mean() > 0.5]
    found = found or [column for column in named if sheet.names[column]][:1]
    if not found:
        raise sheet.header_error(f"found no column of dates. Set time. {sheet.listing()}")

    def drawbacks(column: int) -> tuple[bool, ...]:
        name, text = sheet.names[column], head.text([column])
        has_clock = matches(text, r"[^:]*[1-9]0?:\d\d.*").any()
        in_utc = bool(
            re.search("(?i)utc|gmt", name) or matches(text, r".*(?:z|utc|\+00:?00)").all()
        )
        return not (has_hours or has_clock), says_end(name), in_utc, not has_clock

    ranks = {column: drawbacks(column) for column in found}
    best = [column for column in found if ranks[column] == min(ranks.values())]
    if len({tuple(head.text([column]).to_pylist()) for column in best}) > 1:
        rivals = listed([sheet.names[column] for column in best])
        raise sheet.header_error(f"several columns hold times. Set time to one of {rivals}")
    return best[0]


def _tells_time_of_day(moments: Array) -> bool:
    return bool(np.ptp(moments - moments.astype("datetime64[D]")))


def _holds_ends(sheet: Sheet, column: int, at_midnight: Array) -> bool:
    midnights = sheet.grid.block(sheet.rows[at_midnight], [column])
    is_span = matches(midnights, ".* - .*")
    written_as_end = matches(midnights, r"[^:]*\D24:00.*").any()
    return bool(written_as_end or (says_end(sheet.names[column]) and not is_span.any()))
