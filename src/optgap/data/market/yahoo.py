"""The workflow's step that fetches adjusted closes from Yahoo Finance, one ticker at a time."""

import re
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import yfinance
from curl_cffi import requests
from curl_cffi.requests import exceptions
from tqdm import tqdm
from yfinance.exceptions import YFRateLimitError

from optgap.data.market.downloads import (
    CUT_SHORT,
    DOWNLOADS,
    TIMEOUT,
    USE_SNAPSHOT,
    Busy,
    Download,
    patiently,
    say,
    write_receipts,
)

MAX_FAILURES_IN_A_ROW = 5
NETWORK_FAULTS = (exceptions.ConnectionError, exceptions.ProxyError, exceptions.Timeout)


class Unreachable(OSError):
    """Yahoo has not answered a single request."""


class Session(requests.Session):
    """Keeps Yahoo's last answer about a ticker.

    yfinance raises the same error for a ticker with no data as for a server's fault, and only the
    answer itself tells them apart.
    """

    answer: Any = None
    reached = False

    def request(self, method: Any, url: str, *arguments: Any, **options: Any) -> Any:
        try:
            response = super().request(method, url, *arguments, **options)
        except exceptions.HTTPError:  # IncompleteRead, or a broken HTTP/2 stream
            raise Busy(CUT_SHORT) from None
        if "/finance/chart/" in url:
            self.answer, self.reached = response, True
            if response.status_code >= 500:  # yfinance would cache it, and never ask again
                raise Busy(f"HTTP {response.status_code}")
        return response


def fetch_prices(output: Path, tickers: list[str], start: str, end: str) -> None:
    """Write a column for every ticker, empty if Yahoo has no data, or else fail."""
    folder = DOWNLOADS / "yahoo" / f"{start}_{end}"
    downloads = {ticker: Download(folder / f"{quote(ticker, safe='')}.csv") for ticker in tickers}
    if failures := _fetch_missing(downloads, start, end):
        held = sum(download.record() is not None for download in downloads.values())
        raise OSError(
            "These requests to Yahoo Finance failed, which does not mean that there is no data:\n"
            + "".join(f"  {ticker}: {cause}\n" for ticker, cause in failures.items())
            + f"{held:,} of {len(tickers):,} tickers are in {folder}. Run again to fetch the "
            "rest, or use `source: snapshot`"
        )
    closes = {ticker: download.table()["close"] for ticker, download in downloads.items()}
    found = {ticker: prices for ticker, prices in closes.items() if len(prices)}
    if empty := [ticker for ticker in tickers if ticker not in found]:
        say(f"Yahoo has no data from {start} to {end} for: {', '.join(empty)}.")
        say(f"To ask again about one of them, delete its files in {folder}.")
    if not found:
        raise ValueError("Yahoo has no data for any ticker. Check prices.tickers, start and end")
    pd.concat(found, axis=1, sort=True).reindex(columns=tickers).to_csv(output / "prices.csv")
    write_receipts(output, {downloads[ticker]: len(prices) for ticker, prices in closes.items()})


def _fetch_missing(downloads: dict[str, Download], start: str, end: str) -> dict[str, str]:
    """Fill the cache, and return the cause of each failure."""
    yfinance.config.debug.hide_exceptions = False
    missing = [ticker for ticker, download in downloads.items() if not download.record()]
    progress = {"total": len(downloads), "initial": len(downloads) - len(missing), "mininterval": 1}
    failures, in_a_row = {}, 0
    with Session(impersonate="chrome") as session:
        for ticker in tqdm(missing, "Yahoo Finance", unit="ticker", **progress):
            session.answer = None
            try:
                closes = patiently(partial(_closes, session, ticker, start, end))
            except Unreachable:
                raise
            except Busy as error:
                failures[ticker] = f"{error}, however long the wait"
                break
            except Exception as error:  # yfinance's parser raises anything on a strange answer
                status = getattr(session.answer, "status_code", 200)
                failures[ticker] = f"HTTP {status}" if status >= 400 else repr(error)
                if (in_a_row := in_a_row + 1) == MAX_FAILURES_IN_A_ROW:
                    break
            else:
                downloads[ticker].store(closes.to_frame("close"))
                in_a_row = 0
    return failures


def _closes(session: Session, ticker: str, start: str, end: str) -> pd.Series:
    # Yahoo writes the share class BRK.B as BRK-B. Other suffixes name exchanges, as in BP.L.
    stock = yfinance.Ticker(re.sub(r"\.([ABC])$", r"-\1", ticker), session=session)
    after = (date.fromisoformat(end) + timedelta(days=1)).isoformat()  # its `end` is exclusive
    try:
        history = stock.history(start=start, end=after, auto_adjust=False, timeout=TIMEOUT)
    except YFRateLimitError:
        raise Busy("a rate limit") from None
    except Exception as error:
        if _says_no_data(session.answer):
            return pd.Series(dtype=float)
        if not isinstance(error, NETWORK_FAULTS):
            raise
        if session.reached:
            raise Busy("a lost connection") from None
        raise Unreachable(f"Yahoo Finance cannot be reached. {USE_SNAPSHOT}. ({error})") from None
    return history["Adj Close"].dropna().tz_localize(None)


def _says_no_data(answer: Any) -> bool:
    """Whether Yahoo itself says that it lacks the ticker, or its prices in the range."""
    try:
        chart = answer.json()["chart"]
        if error := chart["error"]:
            return error["code"] == "Not Found" or "Data doesn't exist" in error["description"]
        return "timestamp" not in chart["result"][0] and "period1" in answer.url
    except (AttributeError, LookupError, TypeError, ValueError):
        return False
