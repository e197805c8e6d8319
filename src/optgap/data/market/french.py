"""The workflow's step that fetches daily factors from Kenneth French's data library."""

import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
import requests
from pandas_datareader.famafrench import FamaFrenchReader
from urllib3.exceptions import ProtocolError, ReadTimeoutError

from optgap.data.market.downloads import (
    CUT_SHORT,
    DOWNLOADS,
    TIMEOUT,
    USE_SNAPSHOT,
    Busy,
    Download,
    patiently,
    say,
    today,
    write_receipts,
)

DATA_SETS = {3: "F-F_Research_Data_Factors_daily", 5: "F-F_Research_Data_5_Factors_2x3_daily"}


class Refused(Exception):
    """Not an OSError, which the reader would take for a lost connection."""


class Session(requests.Session):
    """Says why a request failed, since the reader turns every failure into the same error."""

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        try:
            response = super().request(*arguments, **options)
        except requests.RequestException as error:
            if any(isinstance(cause, ProtocolError | ReadTimeoutError) for cause in error.args):
                raise Busy(CUT_SHORT) from None
            raise
        if (status := response.status_code) >= 400:
            raise (Busy if status == 429 or status >= 500 else Refused)(f"HTTP {status}")
        return response


def fetch_factors(output: Path, count: int, until: str | None) -> None:
    """The library grows each month, so an earlier day's copy serves only if it reaches `until`."""
    name = DATA_SETS[count]
    download = Download(DOWNLOADS / "french" / f"{name}.csv")
    record = download.record()
    if not record or (
        until and record["fetched"] < today() and download.table().index[-1] < pd.Timestamp(until)
    ):
        say(f"Fetching {name} from French's data library.")
        download.store(_fetch(name))
    factors = download.table()
    say(f"{name} has {len(factors):,} days, up to {factors.index[-1].date()}.")
    factors.to_csv(output / "factors.csv")
    write_receipts(output, {download: len(factors)})


def _fetch(name: str) -> pd.DataFrame:
    # With no start, the reader keeps only the last five years.
    reader = FamaFrenchReader(name, "1900-01-01", retry_count=0, timeout=TIMEOUT, session=Session())
    try:
        return patiently(reader.read)[0].to_timestamp()
    except (Busy, Refused) as error:
        raise OSError(
            f"French's data library answered with {error} for {name}. Try later, or use `source: "
            "snapshot`, or `source: file` with a copy from your browser"
        ) from None
    except OSError:
        raise OSError(f"French's data library cannot be reached. {USE_SNAPSHOT}") from None
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise OSError(f"French's data library sent no table for {name}: {error!r}") from None
