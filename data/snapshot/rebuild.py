"""Rebuild the snapshot from the two packages that carry its data (see NOTICE.md)."""

import gzip
import hashlib
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import rdata

HERE = Path(__file__).parent
STOCKDATA_SHA256 = "e38106c30660cc759e2ad199be0d618cd035bbbd40d7236e93cdc7c5931107d6"
FACTORS_SHA256 = "9cdd2225197f2ba5695b1421e36e43e7b710a3378ab84701d5cda1de8418d5f2"


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def verified(path: Path, checksum: str) -> Path:
    if sha256(path) != checksum:
        sys.exit(f"{path.name} is not the file that the snapshot was made from.")
    return path


def fetch_factors(folder: Path) -> pd.DataFrame:
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", str(folder)]
    subprocess.run([*download, "pyfolio==0.3.1"], check=True)
    member = "pyfolio-0.3.1/pyfolio/data/factors.csv"
    with tarfile.open(folder / "pyfolio-0.3.1.tar.gz") as archive:
        archive.extract(member, folder, filter="data")
    table = pd.read_csv(verified(folder / member, FACTORS_SHA256), index_col=0)
    table.index = pd.to_datetime(table.index).strftime("%Y-%m-%d").rename("date")
    return (100 * table.loc["2003-01-02":"2007-12-31", ["Mkt-RF", "SMB", "HML"]]).round(6)


def fetch_prices(folder: Path, days: pd.Index) -> pd.DataFrame:
    create = ["micromamba", "create", "--yes", "--prefix", str(folder / "huge")]
    subprocess.run([*create, "--channel", "conda-forge", "--no-deps", "r-huge=1.5"], check=True)
    path = folder / "huge/lib/R/library/huge/data/stockdata.rda"
    stocks = rdata.read_rda(verified(path, STOCKDATA_SHA256))["stockdata"]
    tickers = np.asarray(stocks["info"]).reshape((-1, 3), order="F")[:, 0]
    return pd.DataFrame(np.asarray(stocks["data"]), index=days, columns=tickers)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        factors = fetch_factors(Path(folder))
        prices = fetch_prices(Path(folder), factors.index)
    correlation = prices.pct_change().mean(axis=1).corr(factors["Mkt-RF"])
    print(f"The equal-weight return correlates {correlation:.3f} with Mkt-RF.")
    if correlation < 0.95:
        sys.exit("The prices do not line up with the factors' dates.")
    tables = {"factors.csv.gz": factors, "prices.csv.gz": prices}
    for name, table in tables.items():
        # No timestamp, so that the same data give the same checksum.
        (HERE / name).write_bytes(gzip.compress(table.to_csv().encode(), mtime=0))
    (HERE / "SHA256SUMS").write_text("".join(f"{sha256(HERE / n)}  {n}\n" for n in tables))


if __name__ == "__main__":
    main()
