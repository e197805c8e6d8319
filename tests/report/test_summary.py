import numpy as np
import pandas as pd
import pytest
from report_tables import stored

from optgap.analysis.plot import save
from optgap.paper.verdicts import judge
from optgap.report.summary import last_lines
from optgap.studies.registry import figures_module


@pytest.mark.parametrize("looks_ordered", [False, True])
def test_a_custom_run_ends_with_its_recommendation_and_any_warning(tmp_path, looks_ordered):
    gaps = np.random.default_rng(0).random(100) + np.repeat([0, 5], 50)
    methods = np.repeat(["ls", "mean"], 50)
    tables = {
        "custom": {"mean_optimum": [1.0]},
        "custom_gaps": {"n": 80, "method": methods, "gap": gaps, "split": "random"},
        "custom_data": {"features": ["one feature"], "looks_ordered": looks_ordered},
    }
    results = stored(tmp_path, **{name: (pd.DataFrame(t), []) for name, t in tables.items()})
    save(figures_module("custom"), "custom_comparison", results["custom"])
    judge({})[0].to_csv(tmp_path / "tables" / "claims.csv", index=False)
    contents = {"custom": {"figures": ["custom_comparison"]}}
    claims, advice, _ = last_lines(tmp_path, contents).splitlines()
    assert claims == "This run tests none of the paper's claims."
    answer, *warning = advice.split(" Warning: ")
    assert answer == "Recommendation: use least squares. It clearly beats the mean cost."
    assert bool(warning) == looks_ordered
