"""The real yfinance and pandas-datareader, against local stand-ins for the services."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("yfinance")
pytest.importorskip("pandas_datareader")

from optgap.data.market.downloads import today
from optgap.data.market.french import fetch_factors
from optgap.data.market.yahoo import fetch_prices

START, END = "2015-01-05", "2015-03-31"
CACHE = Path(f"data/downloads/yahoo/{START}_{END}")
THREE = "F-F_Research_Data_Factors_daily_CSV.zip"


def prices(*tickers):
    fetch_prices(Path(), list(tickers), START, END)
    return pd.read_csv("prices.csv", index_col=0, parse_dates=True)


def factors(count=3, until=None):
    fetch_factors(Path(), count, until)
    return pd.read_csv("factors.csv", index_col=0, parse_dates=True)


def test_adjusted_closes_come_on_local_days_with_both_ends(services, capsys):
    fetched = prices("7203.T", "AAA", "BRK.B", "NA")
    expected = services.closes.loc[START:END, ["7203.T", "AAA", "BRK-B", "NA"]]
    assert list(fetched) == ["7203.T", "AAA", "BRK.B", "NA"]
    assert list(fetched.index) == list(expected.index)
    np.testing.assert_allclose(fetched, expected, rtol=1e-14)
    assert "4/4" in capsys.readouterr().err


def test_only_what_is_missing_or_damaged_is_fetched(services):
    first = prices("AAA", "BBB", "GONE")
    receipt = pd.read_csv("downloads.csv").iloc[0]
    assert receipt["fetched"] == today()
    assert receipt["sha256"] == hashlib.sha256((CACHE / "AAA.csv").read_bytes()).hexdigest()
    (CACHE / "BBB.csv").write_text("date,close\n2015-01-05,1\n")
    services.asked.clear()
    from yfinance.data import YfData

    YfData.cache_get.cache_clear()  # as in a new process
    pd.testing.assert_frame_equal(prices("AAA", "BBB", "GONE", "NA")[list(first)], first)
    assert set(services.asked) == {"BBB", "NA"}


def test_tickers_with_no_data_are_listed(services, capsys):
    services.closes.loc[:"2015-04-15", "BBB"] = np.nan  # listed after the range
    fetched = prices("AAA", "BBB", "GONE", "LOST", "VOID")
    assert list(fetched.columns[fetched.isna().all()]) == ["BBB", "GONE", "LOST", "VOID"]
    assert "for: BBB, GONE, LOST, VOID." in capsys.readouterr().err
    with pytest.raises(ValueError, match="no data for any ticker"):
        prices("GONE")


@pytest.mark.parametrize("answer", [429, 503, (0, b""), "cut"])
def test_passing_trouble_is_waited_out(services, capsys, answer):
    services.script["BBB"] = [answer] * 4
    assert prices("AAA", "BBB").notna().all(axis=None)
    message = capsys.readouterr().err
    assert message.index("Waiting 0.001 s") < message.index("Waiting 0.002 s")


@pytest.mark.parametrize("good_answers", [0, 1])
@pytest.mark.parametrize(
    "answer",
    [
        429,
        500,
        403,
        (404, b"<html>Not here</html>"),
        (200, b"<html>Will be right back</html>"),
        (200, b'{"chart": {"result": null, "error": null}}'),
    ],
)
def test_a_failed_request_is_never_taken_for_no_data(services, answer, good_answers):
    services.script["BBB"] = [None] * good_answers + [answer] * 50
    with pytest.raises(OSError, match=r"(?s)failed.*BBB: .* of 2 tickers"):
        prices("AAA", "BBB")
    assert not Path("prices.csv").exists()
    assert sorted(path.name for path in CACHE.iterdir()) == ["AAA.csv", "AAA.json"]


def test_a_lasting_rate_limit_stops_the_fetch_and_it_resumes(services):
    services.script["BBB"] = [429] * 50
    with pytest.raises(OSError, match="BBB: a rate limit"):
        prices("AAA", "BBB", "NA")
    assert "NA" not in services.asked
    services.script.clear()
    services.asked.clear()
    assert prices("AAA", "BBB", "NA").notna().all(axis=None)
    assert set(services.asked) == {"BBB", "NA"}


def test_with_no_network_the_message_points_to_the_snapshot(aim_at, closed_port, capsys):
    aim_at(closed_port)
    for fetch in (lambda: prices("AAA", "BBB"), factors):
        with pytest.raises(OSError, match=r"cannot be reached.*source: snapshot"):
            fetch()
    assert "Waiting" not in capsys.readouterr().err


@pytest.mark.parametrize("count", [3, 5])
def test_french_factors_come_whole_and_once(services, count):
    fetched = factors(count)
    assert fetched.shape == (90, count + 1)
    assert list(fetched.index) == list(services.factors.index)
    np.testing.assert_array_equal(fetched, services.factors[list(fetched)])
    pd.testing.assert_frame_equal(factors(count), fetched)
    assert len(services.asked) == 1


def test_an_old_copy_of_the_factors_is_renewed_only_if_it_ends_too_soon(services):
    factors(until="2016-01-01")
    factors(until="2016-01-01")
    (record,) = Path("data/downloads/french").glob("*.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"fetched": "2015-06-01"}))
    factors(until="2015-03-01")
    assert len(services.asked) == 1
    factors(until="2016-01-01")
    assert len(services.asked) == 2


def test_a_first_reply_that_is_cut_short_is_asked_for_again(services):
    services.script["AAA"] = ["cut"] * 4
    assert prices("AAA").notna().all(axis=None)


def test_french_is_asked_again_after_passing_trouble(services):
    services.script[THREE] = ["cut", 429, 503, (0, b"")]
    assert len(factors()) == 90


@pytest.mark.parametrize(
    ("answer", "cause"),
    [("cut", "cut short"), (404, "HTTP 404"), (429, "HTTP 429"), ((200, b"<html>"), "no table")],
)
def test_a_bad_answer_from_french_is_named_and_not_kept(services, answer, cause):
    services.script[THREE] = [answer] * 50
    with pytest.raises(OSError, match=cause):
        factors()
    assert not Path("data").exists()
