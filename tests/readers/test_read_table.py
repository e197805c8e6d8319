import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from optgap.data.readers import formats
from optgap.data.readers.table import read_table

CLEAN = "site,heat,cost\nnorth,-1.5,1200.25\nsouth,2,30\n"
VALUES = [[1200.25, -1.5], [30, 2]]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Costs by site\nRows:,2\n\n" + CLEAN + "Total,0.5,1230.25\n\nChecked in May\n",
        "```csv\n" + CLEAN + "```\n",
        ",Inputs,Outputs\n" + CLEAN,
        CLEAN.replace("cost\n", "cost\n,°C,$\n\n"),
        " SITE | Heat | COST \nnorth|\u22121.5|1'200.25\nsouth|+2|3e1",
        "site;heat;cost\nnorth;1,5-;1\u00a0200,25 €\nsouth;2;\uff13\uff10",
        'site,heat,cost\n"a, b\nc",(1.5),"US$1,200.25"\nsouth,200%,30.\n',
        "heat,cost\n-1.5,1200.25,\n2,30,\n",
    ],
)
def test_spellings_give_the_same_numbers(write, text):
    assert read_table(write(text)).numbers(["cost", "heat"]).tolist() == VALUES


@pytest.mark.parametrize("seed", range(20))
def test_random_tables_survive_any_locale(write, seed):
    random = np.random.default_rng(seed)
    shape = random.integers([1, 2], 6)  # a feature and a cost at least
    values = (random.normal(size=shape) * 10.0 ** random.integers(0, 8, shape)).round(2)
    marks = [",.", ".,", " ,", "'."][seed % 4]
    separator = random.choice(list(",;\t|"))
    names = [f"x{i}" for i in range(shape[1])]
    rows = [[f'"{x:,.2f}"'.translate(str.maketrans(",.", marks)) for x in row] for row in values]
    text = "A title\n" * (seed % 3) + "\n".join(map(separator.join, [names, *rows]))
    np.testing.assert_array_equal(read_table(write(text)).numbers(names), values)


@pytest.mark.parametrize(("encoding", "separator"), [("cp1252", ";"), ("utf-16", "\t")])
def test_text_as_excel_saves_it_on_windows(write, encoding, separator):
    text = "Köln;Genève (€)\r\n1\xa0200,5;2,25 €\r\n".replace(";", separator)
    table = read_table(write(text.encode(encoding)))
    assert table.numbers(["Genève (€)", "Köln"]).tolist() == [[2.25, 1200.5]]


def test_names_match_exactly_first(write):
    table = read_table(write("Title\n,x,X, Cafe\u0301 ,7\n0,1,2,3,4\n"))
    assert table.columns == ["x", "X", "Cafe\u0301", "7"]
    assert table.match(["X", "café", "x", 7]) == ["X", "Cafe\u0301", "x", "7"]
    with pytest.raises(ValueError, match=r"data.csv, header in row 2.*'cafes'.*Did you mean 'Caf"):
        table.match(["cafes"])
    with pytest.raises(ValueError, match="both match"):
        table.match(["café", "CAFÉ"])
    with pytest.raises(ValueError, match="'AB' is ambiguous between 'ab'"):
        read_table(write("ab,Ab\n1,2\n")).match(["AB"])


def test_another_column_settles_the_decimal_mark(write):
    assert read_table(write("a;b\n1.234;0,5\n")).numbers(["a"]).item() == 1234
    assert read_table(write("a;b\n1.234;0.5\n")).numbers(["a"]).item() == 1.234
    assert read_table(write("a,b\n1.234,5\n")).numbers(["a"]).item() == 1.234
    assert read_table(write('a,b\n"1,234",5\n'), decimal=".").numbers(["a"]).item() == 1234


def test_a_last_row_of_a_category_named_like_a_total_stays(write):
    assert len(read_table(write("grade,cost\naverage,1\ngood,2\naverage,3\n"))) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\neast,1,", "row 5, column 'cost': an empty cell is a missing value"),
        (CLEAN + "east,n/a,n/a", "row 4, column 'cost': 'n/a'.*missing value"),
        (CLEAN + "east", "row 4, column 'cost'.*missing value"),
        (CLEAN.replace("1200.25", "lots"), "row 2, column 'cost': 'lots' is not a number"),
        (CLEAN + "east,1,inf", "row 4, column 'cost': 'inf' is not a number"),
        (CLEAN + 'east,1,"2,5"', "row 4.*decimal mark '.'"),
        ('heat,cost\n1,"1,234"', "row 2.*ambiguous.*Set decimal"),
        (CLEAN.replace("north", '"north'), "row 2: a quote is never closed"),
        (bytes(range(256)), "not text"),
        ("heat,cost\n", "no rows of data"),
        ("", "empty"),
        (" \n,,\n", "empty"),
    ],
)
def test_refusals_name_the_place(write, text, message):
    with pytest.raises(ValueError, match=f"data.csv.*{message}"):
        read_table(write(text)).numbers(["cost", "heat"])


@pytest.mark.parametrize(
    ("cells", "date_format"),
    [
        (["10", "9", "11.5"], None),
        (["01/02/2024", "13/01/2024", "02/02/2024"], None),
        (["01/02/2024 10:00", "02/01/2024 10:00", "01/02/2024 11:00"], "%d/%m/%Y %H:%M"),
        (["Feb 2024", "Jan 2024", "April 2024"], None),
        (["1/13/2024 1:00 PM", "1/13/2024 2:00 AM", "1/14/2024 12:00 AM"], None),
        (["2024-10-27T02:10+01:00", "2024-10-27T02:30+02:00", "2024-10-27T02:00Z"], None),
        (["01022024", "02012024", "02022024"], "%d%m%Y"),
    ],
)
def test_times_sort(write, cells, date_format):
    table = read_table(write("when,x\n" + "".join(f"{cell},1\n" for cell in cells)))
    assert table.times("When", date_format=date_format).argsort().tolist() == [1, 0, 2]


def test_a_workbooks_own_numbers_are_never_in_doubt(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Read me first"])
    page = book.create_sheet("Data")
    for row in (["Title"], [], [None, "a", "b", "c"], [None, 1.234, "2,5", True]):
        page.append(row)
    book.save(path)
    assert read_table(path).numbers(["a", "b", "c"]).tolist() == [[1.234, 2.5, 1]]
    book.copy_worksheet(page)["B4"] = "#DIV/0!"
    book.copy_worksheet(page)
    book.save(path)
    with pytest.raises(ValueError, match=r"has the sheets \['Data', .*Set sheet"):
        read_table(path)
    with pytest.raises(ValueError, match="row 4, column 'a': '#DIV/0!'"):
        read_table(path, sheet="data copy").numbers(["a"])
    with pytest.raises(ValueError, match="sheet must be one of"):
        read_table(path, sheet="Other")


def test_parquet_keeps_every_bit(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"0": random.normal(size=50) * 1e-9, "1": random.random(50, np.float32)})
    frame.assign(tags=[[1]] * 50).to_parquet(tmp_path / "t.parquet")
    np.testing.assert_array_equal(read_table(tmp_path / "t.parquet").numbers(["0", "1"]), frame)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "parquet", "zip", "csv.gz"])
def test_a_file_that_is_not_what_its_name_says(write, suffix):
    with pytest.raises(ValueError, match=f"t.{suffix}: .*read"):
        read_table(write(CLEAN, f"t.{suffix}"))


def test_the_limit_is_on_the_unpacked_size(write, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="more than 1,000 bytes"):
        read_table(write(gzip.compress(100 * CLEAN.encode()), "t.csv.gz"))


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_typed_cells_ignore_the_keys_for_text(tmp_path, suffix):
    times = pd.to_datetime(["2024-02-01 10:00", "2024-01-02 00:00"])
    frame = pd.DataFrame({"when": times, "x": [1.234, None], "n": [7, 8], "y": ["1.234", "2,5"]})
    path = tmp_path / f"t.{suffix}"
    (frame.to_parquet if suffix == "parquet" else frame.to_excel)(path, index=False)
    table = read_table(path, decimal=",")
    assert list(table.times("when", date_format="%Y-%d-%m")) == list(times)
    numbers = table.numbers(["x", "y", "n"], allow_missing=True)
    np.testing.assert_array_equal(numbers, [[1.234, 1234, 7], [np.nan, 2.5, 8]])
    with pytest.raises(ValueError, match="row 3, column 'x': an empty cell is a missing value"):
        table.numbers(["n", "x"])
