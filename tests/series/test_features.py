import numpy as np
import pandas as pd
import pytest

from optgap.data.series.features import history, near_copies, upcoming
from optgap.data.series.items import read_items
from optgap.data.series.slots import read_slots


def hourly(start="2022-01-03", days=10):
    """The price is 100 times the day's number, plus the hour."""
    times = pd.date_range(start, periods=24 * days, freq="h")
    day, hour = np.divmod(np.arange(len(times)), 24)
    return pd.DataFrame({"time": times, "price": 100.0 * day + hour, "wind": -1.0 * day})


def test_lags_go_by_the_calendar(table):
    frame = hourly().drop(range(72, 96))  # day 3 has no rows
    frame.loc[24 * 7 + 5, "wind"] = np.nan  # day 7 is left out, but its prices are known
    past = history(read_slots(table(frame), cost="price", features=["wind"]), lags=[2])
    assert past.feature_names == ["lag_2", "weekday", "weekend", "season_sin", "season_cos", "wind"]
    assert past.costs[:, 0].tolist() == [200, 400, 600, 800, 900]
    np.testing.assert_array_equal(past.features[..., 0], past.costs - 200)
    assert past.previous[:, 0].tolist() == [100, 200, 500, 700, 800]
    assert past.features[2, 0, [1, 2, 5]].tolist() == [6, 1, -6]
    assert past.left_out[2:] == [
        ("2022-01-06", "no rows"),
        ("2022-01-08", "no lag 2 (2022-01-06 has no rows)"),
        ("2022-01-10", "no 'wind' for '05:00'"),
    ]


@pytest.mark.parametrize(("start", "skipped"), [("2022-03-23", 98), ("2022-09-07", 96)])
def test_no_cost_reaches_the_features_of_its_own_or_an_earlier_period(table, start, skipped):
    frame = hourly(start, 8).drop(skipped)

    def known(frame):
        past = history(read_slots(table(frame), cost="price", features=["wind"]), lags=[1, 2])
        assert len(past.times) == 6
        return np.dstack([past.features, past.previous])

    before = known(frame)
    for day in range(2, 8):
        after = known(frame.assign(price=frame.price + 1000 * (frame.index >= 24 * day)))
        np.testing.assert_array_equal(after[: day - 1], before[: day - 1])
        assert (after[day - 1 :, :, 0] != before[day - 1 :, :, 0]).all()


@pytest.mark.parametrize("features", [[], ["wind"]])
def test_a_period_is_decided_on_the_features_that_it_would_be_trained_on(table, features):
    frame = hourly()
    past = history(read_slots(table(frame), cost="price", features=features), lags=[1, 7])
    frame.loc[216:, "price"] = np.nan
    series = read_slots(table(frame if features else frame[:216]), cost="price", features=features)
    todo = upcoming(series, lags=[1, 7])
    assert todo.times.tolist() == ["2022-01-12"]
    np.testing.assert_array_equal(todo.features, past.features[-1:])
    np.testing.assert_array_equal(todo.previous, past.previous[-1:])
    assert history(series).left_out == []


def test_what_a_decision_lacks_is_named(table):
    frame = hourly()
    with pytest.raises(ValueError, match=r"2022-01-13 .* no 'wind'. Add its rows"):
        upcoming(read_slots(table(frame), cost="price", features=["wind"]))
    with pytest.raises(ValueError, match=r"no lag 1 \(2022-01-12 has no cost for '23:00'\)"):
        upcoming(read_slots(table(frame[:-1]), cost="price"), lags=[1])
    with pytest.raises(ValueError, match=r"no period has .* no lag 14"):
        history(read_slots(table(frame), cost="price"), lags=[14])
    with pytest.raises(ValueError, match="lags must be a whole number, 1 or more"):
        history(read_slots(table(frame), cost="price"), lags=[0])
    frame.loc[192:, "price"] = np.nan
    todo = upcoming(read_slots(table(frame), cost="price"), lags=[1])
    assert todo.times.tolist() == ["2022-01-11"]
    assert todo.left_out == [("2022-01-12", "no lag 1 (2022-01-11 has no cost)")]


def test_a_table_with_no_costs_is_all_to_decide(table):
    forecasts = table(hourly(days=2).drop(columns="price"))
    assert len(upcoming(read_slots(forecasts, cost=None, features=["wind"])).times) == 2
    assert len(upcoming(read_slots(forecasts, cost=None)).times) == 2


def products(times):
    rows = [(t, name, 10 * i + j) for i, t in enumerate(times) for j, name in enumerate("ABC")]
    return pd.DataFrame(rows, columns=["day", "product", "cost"]).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("times", "period", "following"),
    [
        (pd.date_range("2022-01-03", periods=5), "day", "2022-01-08"),
        (pd.bdate_range("2022-01-03", periods=25), "day", "2022-02-07"),
        (pd.date_range("2022-01-07", periods=5, freq="7D"), "week", "2022-02-07"),
        (pd.date_range("2022-01-31", periods=5, freq="ME"), "day", "2022-06"),
        (range(44562, 44567), "day", "2022-01-06"),
        (range(8, 13), "day", "13"),
        (range(20220127, 20220132), "day", "2022-02-01"),
    ],
)
def test_items_come_in_the_problems_order(table, times, period, following):
    series = read_items(
        table(products(times)),
        cost="cost",
        item="product",
        items=["c", "A"],
        time="day",
        period=period,
    )
    past = history(series, lags=[1])
    assert past.costs.tolist() == [[10 * i + 2, 10 * i] for i in range(1, len(times))]
    np.testing.assert_array_equal(past.features[..., 0], past.costs - 10)
    assert upcoming(series, lags=[1]).times.tolist() == [following]
    assert "'B'" in series.adjusted[0].reason


def test_items_that_are_missing_or_repeated(table):
    frame = products(pd.date_range("2022-01-03", periods=3))
    options = {"cost": "cost", "item": "product", "items": ["A", "B"]}
    past = history(read_items(table(frame.drop(4)), **options))
    assert past.left_out == [("2022-01-04", "no cost for 'B'")]
    with pytest.raises(ValueError, match="no row has 'B' in column 'product'"):
        read_items(table(frame.replace("B", "b2")), **options)
    with pytest.raises(ValueError, match=r"'2022-01-03 A' is in row \d+ too"):
        read_items(table(frame.replace("C", "A")), **options)


def test_a_copy_of_the_cost_is_found_but_not_a_forecast_or_the_days_shape():
    random = np.random.default_rng(0)
    shape = np.broadcast_to(100.0 * np.arange(24), (200, 24))
    news, noise = random.normal(size=(2, 200, 24))
    costs = shape + news
    features = np.dstack([3 - 7.4 * costs + noise / 10, costs + noise / 2, shape, 0 * shape])
    names = ["kroner", "forecast", "shape", "constant"]
    assert near_copies(features, costs, names) == {"kroner": pytest.approx(-1, abs=1e-3)}
    assert list(near_copies(features[:, 5], costs, names)) == ["kroner"]
