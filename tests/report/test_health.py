import pandas as pd
from report_tables import DESCENT, PAPER, knapsack, portfolio, stored

from optgap.report.health import health


def test_a_fit_counts_once_however_many_days_test_it(tmp_path):
    table, keys = portfolio(lambda row: 1, instances=3)
    handed_over = (table["method"] == "spo_plus") & (table["instance"] == 0) & (table["n"] == 100)
    table.loc[handed_over, "fallback"] = "no progress"
    found = health(stored(tmp_path, portfolio=(table, keys)))
    counts = found.methods.set_index("Method")[["Fits", "Certified", "Fallbacks", "Total"]]
    assert counts.T.to_dict("list") == {"Least squares": [6, 6, 0, 3], "SPO+": [6, 6, 1, 3]}
    assert found.fallbacks[["Fits", "Reason"]].to_numpy().tolist() == [[1, "no progress"]]
    assert found.milps.empty


def test_milps_are_reported_by_their_settings(tmp_path):
    table, keys = knapsack(lambda row: 1, milps=[DESCENT, PAPER], instances=2)
    solved = {"status": "optimal", "objective": 1e-12, "bound": 0.0}
    table.loc[table["start"] == "descent", list(solved)] = list(solved.values())
    milps = health(stored(tmp_path, knapsack=(table, keys))).milps.drop(columns="Study")
    assert milps.to_numpy().tolist() == [
        [
            "Regularized gap (lam = 0.01, start = descent, time_limit = 2)",
            0,
            8,
            8,
            4,
            *["0.0%"] * 2,
        ],
        [
            "Regularized gap (lam = 0.01, start = none, time_limit = 300)",
            0,
            8,
            0,
            4,
            *["75.0%"] * 2,
        ],
    ]


def test_a_fit_with_no_milp_is_counted_apart(tmp_path):
    table, keys = knapsack(lambda row: 1, instances=3)
    searched = (table["method"] == "reg") & (table["instance"] > 0)
    table.loc[searched, ["status", "bound", "milp_improved"]] = ["no_milp", 0.0, None]
    (row,) = health(stored(tmp_path, knapsack=(table, keys))).milps.to_dict("records")
    assert (row["Fits with no MILP"], row["MILPs"], row["Largest gap"]) == (8, 4, "75.0%")


def test_a_method_without_certificates_is_not_counted_as_failing(tmp_path):
    table, keys = portfolio(lambda row: 1, instances=1)
    table.loc[table["method"] == "ls", ["method", "status"]] = ["random_forest", None]
    assert list(health(stored(tmp_path, custom=(table, keys))).methods["Method"]) == ["SPO+"]


def test_a_study_without_certificates_has_no_rows(tmp_path):
    table = pd.DataFrame({"instance": [0], "method": ["ls"], "bound": [1.0]})
    assert health(stored(tmp_path, other=(table, []))).methods.empty
