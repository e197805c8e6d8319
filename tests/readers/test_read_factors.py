import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from optgap.data import read_factors

DAYS = pd.DatetimeIndex(["2024-01-12", "2024-01-16"], name="date")
PERCENT = pd.DataFrame({"Mkt-RF": [0.5, -0.25], "RF": [0.02, np.nan]}, DAYS)
FRACTIONS = "date,MKT_RF,rf\n2024-01-16,-0.0025,\n2024-01-12,0.005,0.0002\n"


def french(table):
    return (
        "This file was created by using the 202401 CRSP database.\r\n"
        f"A note, which has commas, runs on\r\nfor a line, or two\r\n\r\n{table}\r\n\r\n"
        "Copyright 2024 Kenneth R. French\r\n"
    )


def test_frenchs_zip_is_in_percent(tmp_path):
    with zipfile.ZipFile(tmp_path / "daily.zip", "w") as archive:
        table = ",Mkt-RF,RF\r\n20240112,   0.50,  0.02\r\n20240116,  -0.25, -99.99"
        archive.writestr("daily.CSV", french(table))
        archive.writestr("__MACOSX/._daily.CSV", "")
    assert_frame_equal(read_factors(tmp_path / "daily.zip"), PERCENT)


def test_a_single_factor_below_notes_with_commas(write):
    factors = read_factors(write(french(",Mom   \r\n20240112,  0.5\r\n20240116, -0.25")))
    assert factors.to_dict("list") == {"Mom": [0.5, -0.25]}


def test_small_values_need_units(write):
    with pytest.raises(ValueError, match=r"fractions or percent.*Set units"):
        read_factors(write(FRACTIONS))
    assert_frame_equal(read_factors(write(FRACTIONS), units="fraction"), PERCENT)
    assert_frame_equal(read_factors(write(FRACTIONS), units="percent"), PERCENT / 100)
    with pytest.raises(ValueError, match="units must be one of"):
        read_factors(write(FRACTIONS), units="%")


@pytest.mark.parametrize(("cell", "value"), [("0,5 %", 0.5), ("-1,5", -1.5)])
def test_a_sign_or_a_large_value_shows_percent(write, cell, value):
    path = write(f"Date;SMB\n2024-01-12;{cell}\n")
    assert read_factors(path).SMB.item() == value
    with pytest.raises(ValueError, match=r"row 2, column 'SMB'.*units is 'fraction'"):
        read_factors(path, units="fraction")


def test_the_monthly_file_is_refused(write):
    table = ",SMB,RF\n202401,1.5,0.4\n202402,2.5,0.4\n\n Annual Factors\n,SMB,RF\n2024,9.5,5.1"
    with pytest.raises(ValueError, match=r"row 6.*months.*daily file"):
        read_factors(write(french(table)))


def test_the_snapshot_reads_as_pandas_reads_it():
    path = Path(__file__).parents[2] / "data/snapshot/factors.csv.gz"
    expected = pd.read_csv(path, index_col=0, parse_dates=True)
    assert_frame_equal(read_factors(path, units="percent"), expected)


@pytest.mark.parametrize(
    ("step", "word"), [("W-FRI", "weekly"), ("BME", "monthly"), ("QE", "not daily")]
)
def test_rows_further_apart_than_days_are_refused(write, step, word):
    rows = [f"{day:%Y%m%d},1.5" for day in pd.date_range("2024", periods=6, freq=step)]
    with pytest.raises(ValueError, match=f"rows are {word} .*daily factors are needed"):
        read_factors(write(french("\r\n".join([",Mom", *rows[::-1]]))))
