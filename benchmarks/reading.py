"""CPU seconds to read large Parquet files, beside pyarrow's own `read_table().to_pandas()`."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from optgap.data import read_prices
from optgap.data.readers.table import read_table


def seconds(read, path):
    start = time.process_time()
    read(path)
    return time.process_time() - start


def whole_table(path):
    table = read_table(path)
    return table.times("date"), table.numbers(name for name in table.columns if name != "date")


def prices(rows, columns, step):
    values = np.random.default_rng(0).uniform(1, 100, (rows, columns))
    dates = pd.date_range("2000", periods=rows, freq=step, name="date")
    return pd.DataFrame(values, dates, pd.Index([f"S{j}" for j in range(columns)], name="ticker"))


FILES = {
    "table, 500,000 x 20": (lambda: prices(500_000, 20, "min"), whole_table),
    "wide prices, 5,000 x 2,000": (lambda: prices(5000, 2000, "D"), read_prices),
    "long prices, 2 million rows": (
        lambda: prices(4000, 500, "D").stack().rename("close").reset_index(),
        read_prices,
    ),
}

if __name__ == "__main__":
    print("| file | pyarrow | optgap |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.parquet"
        for name, (make, ours) in FILES.items():
            make().to_parquet(path)
            readers = (lambda path: pq.read_table(path).to_pandas(), ours)
            best = [min(seconds(read, path) for _ in range(2)) for read in readers]
            print(f"| {name} | {best[0]:.2f} | {best[1]:.2f} |")
