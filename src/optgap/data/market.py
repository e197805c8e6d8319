"""The workflow's steps from prices and factors to aligned arrays in percent."""

from pathlib import Path

import numpy as np
import pandas as pd


def prepare_returns(output: Path, prices: Path) -> None:
    closes = pd.read_csv(prices, index_col=0, parse_dates=True)
    _save(output / "returns.npz", 100 * closes.pct_change().iloc[1:])


def prepare_factors(output: Path, factors: Path) -> None:
    _save(output / "factors.npz", pd.read_csv(factors, index_col=0, parse_dates=True))


def _save(path: Path, table: pd.DataFrame) -> None:
    dates, names = table.index.to_numpy("datetime64[D]"), table.columns.to_numpy(str)
    np.savez(path, dates=dates, names=names, values=table.to_numpy())
