from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from optgap.data import read_prices

DAYS = pd.DatetimeIndex(["2024-01-12", "2024-01-16"], name="date")
BOTH = pd.DataFrame({"AAA": [1200.5, 1210.25], "BBB": [8.5, 9.0]}, DAYS)
CLEAN = "Date,AAA,BBB\n2024-01-12,1200.5,8.5\n2024-01-16,1210.25,9\n"
STACKED = "2024-01-12,1200.5,8.5,7,7\n2024-01-16,1210.25,9,7,7\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",\r"),
        CLEAN.replace(",", "\t"),
        "Closes, daily\nExported:,2024-02-01\n\n" + CLEAN + ",,\nTotal,2410.75,17.5\n\nMy notes\n",
        CLEAN.replace("BBB\n", "BBB\n,USD,USD\n"),
        CLEAN.replace("8.5\n", "8.5\n\nDate,AAA,BBB\n"),
        "sep=;\nDatum;AAA;BBB\n16.01.2024;1.210,25 €;9\n12.01.2024;1.200,50 €;8,5\n",
        'DATE, AAA, BBB\n1/12/24, "$1,200.50", $8.50\n1/16/24, "$1,210.25", $9.00\n',
        ",AAA,BBB,when,Note\n0,1200.5,8.5,12 Jan 2024,ok\n1,1210.25,9,16 January 2024,\n",
        CLEAN.replace("-12,", "-12 00:00:00+09:00,").replace("-16,", "-16T23:00:00-05:00,"),
        CLEAN.replace("2024-01-12", "45303").replace("2024-01-16", "45307"),
        "Price,Close,Close,Open,Open\nTicker,AAA,BBB,AAA,BBB\nDate,,,,\n" + STACKED,
        ",Adj Close,Adj Close,Close,Close\n,AAA,BBB,AAA,BBB\nDate,,,,\n" + STACKED,
        "Ticker,AAA,BBB,AAA,BBB\nPrice,Close,Close,Low,Low\nDate,,,,\n" + STACKED,
        "Date,AAA.Adjusted,BBB.Adjusted,AAA.Close,BBB.Close\n" + STACKED,
        "Date,Close_AAA,Close_BBB,Open_AAA,Open_BBB\n" + STACKED,
        "symbol,date,close,adj_close\nAAA,20240116,1,1210.25\nBBB,20240112,1,8.5\n"
        "AAA,20240112,1,1200.5\nbbb,20240116,1,9\n",
    ],
)
def test_tables_of_several_tickers(write, text):
    assert_frame_equal(read_prices(write(text)), BOTH)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("AAA.csv", "Date,Close,Adj Close\n2024-01-12,1,1200.5\n2024-01-16,1,1210.25"),
        ("aaa_us_d.csv", "Data,Otwarcie,Zamkniecie\n2024-01-12,1,1200.5\n2024-01-16,1,1210.25"),
        ("AAA (1).CSV", "Date,Close/Last,Low\n01/16/2024,$1210.25,$1\n01/12/2024,$1200.50,$1"),
        ("AAA.csv", "date,4. close,5. adjusted close\n20240112,1,1200.5\n20240116,1,1210.25"),
        (
            "AAA Historical Data.csv",
            '"Date","Price","Vol.","Change %"\n"Jan 16, 2024","1,210.25","1.2M","0.8%"\n'
            '"Jan 12, 2024","1,200.50","","-1%"',
        ),
        (
            "x.us.txt",
            "<TICKER>,<DATE>,<TIME>,<CLOSE>\nAAA,20240112,000000,1200.5\nAAA,20240116,0,1210.25",
        ),
        ("x.csv", "Price,Close\nTicker,AAA\nDate,\n2024-01-12,1200.5\n2024-01-16,1210.25"),
    ],
)
def test_one_tickers_export(write, name, text):
    assert_frame_equal(read_prices(write(text, name)), BOTH[["AAA"]])


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv.gz", "zip"])
@pytest.mark.parametrize("levels", [None, ["Price", "Ticker"], ["Ticker", "Price"]])
def test_what_pandas_saves(tmp_path, suffix, levels):
    table = BOTH if suffix == "xlsx" else BOTH.tz_localize("Asia/Tokyo")
    if levels:
        table = pd.concat({"Close": table, "Open": table + 1}, axis=1, names=["Price", "Ticker"])
        table = table.reorder_levels(levels, axis=1).sort_index(axis=1)
    path = tmp_path / f"prices.{suffix}"
    {"xlsx": table.to_excel, "parquet": table.to_parquet}.get(suffix, table.to_csv)(path)
    assert_frame_equal(read_prices(path), BOTH)


def test_a_folder_is_joined_and_gaps_stay(write, tmp_path):
    write("Date,Close\n2024-01-16,2\n2024-01-17,null\n2024-01-18,4\n", "A.csv")
    write("Date,Close\n2024-01-12,5\n2024-01-16,6\n", "B.csv")
    write(b"\xff", "._A.csv")
    write("words", "README.md")
    prices = read_prices(tmp_path)
    np.testing.assert_equal(prices.to_numpy(), [[np.nan, 5], [2, 6], [np.nan] * 2, [4, np.nan]])
    write("Date,Close\n2024-01-12,5\n", "A (1).csv")
    with pytest.raises(ValueError, match=r"'A' is in both A \(1\).csv and A.csv"):
        read_prices(tmp_path)


@pytest.mark.parametrize("tickers", [["LOW", "OPEN"], ["NA", "TIC"], ["7203", "6758"]])
def test_tickers_that_look_like_something_else(write, tickers):
    prices = read_prices(write(CLEAN.replace("AAA,BBB", ",".join(tickers))))
    assert_frame_equal(prices, BOTH.set_axis(tickers, axis=1))


def test_tickers_that_differ_in_case_on_one_day_stay_apart(write):
    prices = read_prices(write("date,ticker,close\n2024-01-12,XpA,1\n2024-01-12,XPA,2\n"))
    assert prices.iloc[0].to_dict() == {"XpA": 1, "XPA": 2}


@pytest.mark.parametrize(
    ("text", "message", "option", "day", "price"),
    [
        ("Date,A\n01/02/2024,5", "row 2.*ambiguous", {"date_format": "%d/%m/%Y"}, "2024-02-01", 5),
        ("Date,A\n01/02/62,5", "row 2.*ambiguous", {"date_format": "%m/%d/%y"}, "1962-01-02", 5),
        ("Date,A\n2024年1月2日,5", "known form", {"date_format": "%Y年%m月%d日"}, "2024-01-02", 5),
        ("Date;A\n2024-01-02;1.234", "row 2.*ambiguous", {"decimal": ","}, "2024-01-02", 1234),
        ("Date,High,Mid\n2024-01-02,6,5", "no column is", {"price_column": "mid"}, "2024-01-02", 5),
    ],
)
def test_a_doubt_names_the_key_that_settles_it(write, text, message, option, day, price):
    with pytest.raises(ValueError, match=f"{message}.*Set {next(iter(option))}"):
        read_prices(write(text))
    assert read_prices(write(text), **option).loc[day].item() == price


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n2024-01-12,1,1", "row 5, column 'Date': duplicate date.*row 2"),
        (CLEAN + "2024-01-16 10:30,1,1", "row 4.*intraday"),
        ("Title\n\n" + CLEAN + "2024-01-17,1,0", "row 6, column 'BBB': '0' is not a price"),
        (CLEAN + "2024-01-17,-1,1", "row 4, column 'AAA': '-1' is not a price"),
        (CLEAN + "2024-01-17,1%,1", "'1%' is not a price"),
        (CLEAN + "2024-01-17,about 5,1", "row 4, column 'AAA': 'about 5' is not a number"),
        (CLEAN + "2024-02-30,1,1", "row 4.*'2024-02-30' is not a date"),
        (CLEAN + ",1,1", "row 4.*empty cell stands where a date should"),
        (CLEAN + "2024-01-17,1,200.5,1", "row 4: has 4 cells.*quotes"),
        (CLEAN + "Date,BBB,AAA\n2024-01-17,1,1", "row 4.*not a date"),
        (CLEAN.replace("BBB", "AAA"), "'AAA' is in both column 2 and 3"),
        ("Date,A,B,\n2024-01-12,1,2,3", "row 2, column 4.*no name"),
        (CLEAN.replace("Date,AAA,BBB\n", ""), "row 1.*name for each column must come first"),
        ("Date,A\n13/01/2024,1\n01/14/2024,1", "row 3.*form of the others"),
        ("Date,Close,Adj Close\n2024-01-12,1,", "'Adj Close' has no prices.*price_column"),
        ("Date,Ticker,Close\n2024-01-12,A,1\n2024-01-12,,1", "row 3.*where a ticker should"),
        ("A,B\n1,2", "no column of dates"),
    ],
)
def test_refusals_name_the_place(write, text, message):
    with pytest.raises(ValueError, match=f"data.csv.*{message}"):
        read_prices(write(text))


def test_the_snapshot_reads_as_pandas_reads_it():
    path = Path(__file__).parents[2] / "data/snapshot/prices.csv.gz"
    assert_frame_equal(read_prices(path), pd.read_csv(path, index_col=0, parse_dates=True))


def test_a_ticker_that_yfinance_failed_on_does_not_hide_the_others(write):
    names = "Price,Adj Close,Close,Close,Close\nTicker,GONE,AAA,BBB,GONE\nDate,,,,\n"
    path = write(names + "2024-01-12,,1200.5,8.5,\n2024-01-16,,1210.25,9,\n")
    assert_frame_equal(read_prices(path), BOTH)
