"""Stand-ins for Yahoo Finance and French's library, which answer in those services' formats."""

import io
import json
import os
import runpy
import socket
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import pandas as pd
import pytest

LOOPBACK = Path(__file__).with_name("loopback.py")
CUT_SHORT = b"only half of this is sent"
DAYS = pd.bdate_range("2015-01-01", periods=90)
NOT_FOUND = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
TOO_EARLY = {"code": "Bad Request", "description": "Data doesn't exist for startDate = 1"}
FAULT = {"code": "Internal Server Error", "description": "Something went wrong"}


def chart(result=None, error=None):
    return json.dumps({"chart": {"result": result and [result], "error": error}}).encode()


class Services:
    """`script[name]` holds answers to give first: a status, (status, body), "cut" or None."""

    def __init__(self):
        rng = np.random.default_rng(0)
        tickers = ["AAA", "BBB", "BRK-B", "NA", "7203.T"]
        growth = 1 + rng.normal(0, 0.01, (len(DAYS), len(tickers)))
        self.closes = pd.DataFrame(50 * growth.cumprod(axis=0), DAYS, tickers)
        names = ["Mkt-RF", "SMB", "HML", "RMW", "CMA", "RF"]
        self.factors = pd.DataFrame(rng.normal(size=(len(DAYS), 6)).round(2), DAYS, names)
        self.script, self.asked = defaultdict(list), []

    def answer(self, url):
        path, query = unquote(urlsplit(url).path), parse_qs(urlsplit(url).query)
        name = path.rpartition("/")[2]
        if "/chart/" not in path and not name.endswith(".zip"):
            return (200, b"crumb") if name == "getcrumb" else (404, b"")
        self.asked.append(name)
        if self.script[name] and (scripted := self.script[name].pop(0)):
            if scripted == "cut":
                return 200, CUT_SHORT
            return (scripted, chart(error=FAULT)) if isinstance(scripted, int) else scripted
        return self._archive(name) if name.endswith(".zip") else self._chart(name, query)

    def _chart(self, ticker, query):
        if ticker not in self.closes:
            return 404, chart(error=NOT_FOUND)
        # A bar is stamped with the opening bell, which in Tokyo is 00:00 UTC.
        zone, bell = ("Asia/Tokyo", "9h") if ticker.endswith(".T") else ("America/New_York", "9.5h")
        closes = self.closes[ticker].dropna()
        stamps = (closes.index + pd.Timedelta(bell)).tz_localize(zone)
        closes.index = stamps.as_unit("s").astype(int)
        if "period1" in query:
            closes = closes.loc[int(query["period1"][0]) : int(query["period2"][0])]
        if closes.empty:
            return 400, chart(error=TOO_EARLY)
        meta = {"currency": "USD", "instrumentType": "EQUITY", "exchangeTimezoneName": zone}
        quote = dict.fromkeys(["open", "high", "low", "close"], (closes + 7).tolist())
        quote["volume"] = [1000] * len(closes)
        indicators = {"quote": [quote], "adjclose": [{"adjclose": closes.tolist()}]}
        result = {"meta": meta, "timestamp": closes.index.tolist(), "indicators": indicators}
        return 200, chart(result)

    def _archive(self, name):
        table = self.factors if "5_Factors" in name else self.factors.drop(columns=["RMW", "CMA"])
        rows = table.to_csv(date_format="%Y%m%d", float_format="%8.2f", lineterminator="\r\n")
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as file:
            text = f"Made up for a test.\r\nIn percent.\r\n\r\n{rows}\r\nCopyright line\r\n"
            file.writestr(name.replace("_CSV.zip", ".csv"), text)
        return 200, archive.getvalue()


@pytest.fixture
def closed_port():
    with socket.socket() as held:  # bound, so that nothing else takes it, but not listening
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def aim_at(monkeypatch, tmp_path, tmp_path_factory, closed_port):
    """Point both libraries at a local port, here and in the workflow's fetch jobs."""
    yfinance = pytest.importorskip("yfinance")
    from optgap.data.market import downloads

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(downloads, "FIRST_WAIT", 0.001)
    yfinance.set_tz_cache_location(str(tmp_path_factory.mktemp("yfinance")))
    monkeypatch.setattr(yfinance.cache._TzCacheManager, "_tz_cache", None)
    yfinance.data.YfData.cache_get.cache_clear()
    # A request that escaped the redirection would end at the closed port.
    for scheme in ("http", "https"):
        monkeypatch.setenv(f"{scheme}_proxy", f"http://127.0.0.1:{closed_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def aim(port):
        runpy.run_path(LOOPBACK)["redirect"](port, monkeypatch.setattr)
        site = tmp_path_factory.mktemp("site")
        (site / "sitecustomize.py").write_text(
            "import runpy, sys\n"
            "if any(argument.startswith('fetch_') for argument in sys.orig_argv):\n"
            f"    runpy.run_path({str(LOOPBACK)!r})['redirect']({port})\n"
        )
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        monkeypatch.setenv("XDG_CACHE_HOME", str(site))

    return aim


@pytest.fixture
def services(aim_at):
    services = Services()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = services.answer(self.path)
            if status:  # or else hang up
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body[: len(body) // 2] if body is CUT_SHORT else body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        aim_at(server.server_port)
        yield services
        server.shutdown()
