import pandas as pd
import pytest

from optgap.data.readers.table import read_table


@pytest.fixture
def table(tmp_path):
    """Save text or a DataFrame, and open it as a user's file."""

    def table(content, name="prices.csv", encoding="utf-8"):
        path = tmp_path / name
        if isinstance(content, str):
            path.write_bytes(content.encode(encoding))
        else:
            savers = {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet"}
            getattr(pd.DataFrame(content), savers[path.suffix])(path, index=False)
        return read_table(path)

    return table
