"""The committed prices and factors of 2003 to 2007, and what can be known without parsing them."""

import gzip
from datetime import date
from functools import cache
from pathlib import Path

from optgap.files import checksum
from optgap.resources import SNAPSHOT

PRICES, FACTORS = SNAPSHOT / "prices.csv.gz", SNAPSHOT / "factors.csv.gz"
START, END = date(2003, 1, 2), date(2007, 12, 31)


def verify(path: Path) -> None:
    """Refuse a file that is not the one named in the SHA256SUMS beside it."""
    if f"{checksum(path)}  {path.name}" not in path.with_name("SHA256SUMS").read_text():
        raise ValueError(
            f"{path} does not match its checksum in SHA256SUMS. Restore it from the repository, "
            "and give data of your own with `source: file`"
        )


@cache
def tickers() -> list[str]:
    with gzip.open(PRICES, "rt") as file:
        return file.readline().strip().split(",")[1:]


def days() -> int:
    """The number of days with prices. The factors have the same ones."""
    return len(gzip.decompress(FACTORS.read_bytes()).splitlines()) - 1
