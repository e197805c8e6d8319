"""Run what the docs tell a user to run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from optgap.studies.custom_problem import ProblemSettings
from running import ROOT
from scipy.optimize import linprog
from sklearn.linear_model import LinearRegression

SHIFTS = ["night", "morning", "afternoon", "evening"]


def blocks(language, page="own-problem.md"):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder in which the tutorial's commands have run, and what they printed."""
    folder = tmp_path_factory.mktemp("tutorial")
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "Snakefile").symlink_to(ROOT / "Snakefile")
    (folder / "workflow").symlink_to(ROOT / "workflow")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run = subprocess.run(
        ["sh", "-ec", "".join(blocks("sh"))],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return folder, run.stdout


def test_the_answer_is_the_one_shown(project):
    assert blocks("text")[0].strip() in project[1]


def test_the_configs_shown_are_real():
    example, built_in = blocks("yaml")
    assert example in (ROOT / "examples" / "factory" / "config.yaml").read_text()
    for line in built_in.splitlines():
        problem, names = ProblemSettings(**yaml.safe_load(line)["problem"]).build()
        assert problem.n_costs == len(names)


def test_decisions_agree_with_scikit_learn_and_scipy(project):
    table = pd.read_csv(ROOT / "examples" / "factory" / "simulated_prices.csv", index_col="date")
    features, costs = table.drop(columns=SHIFTS), table[SHIFTS]
    regression = LinearRegression().fit(features[:511], costs[:511])
    constraints = ([[0, -1, -1, 0, 0], [1, 0, 0, 1, 0]], [-2, 7], np.ones((1, 5)), [10])
    bounds = [(0, most) for most in (4, 5, 5, 5, 3)]
    decisions = pd.read_csv(project[0] / "results/factory/tables/custom_decisions.csv")
    decisions = decisions[decisions["method"] == "ls"].set_index("time")
    assert list(decisions.index) == list(table.index[511:])
    for day, row in decisions[::10].iterrows():
        actual, predicted = [*costs.loc[day], 95], [*regression.predict(features.loc[[day]])[0], 95]
        chosen, best = (linprog(cost, *constraints, bounds) for cost in (predicted, actual))
        np.testing.assert_allclose(row.filter(like="x_").astype(float), chosen.x, atol=1e-9)
        assert row["gap"] == pytest.approx(chosen.x @ actual - best.fun, abs=1e-9)


@pytest.mark.parametrize("page", ["own-problem.md", "extending.md"])
def test_python(project, monkeypatch, page):
    monkeypatch.chdir(project[0])
    names = {}
    exec("".join(blocks("python", page)), names)
    assert names["model"].certificate_.status == "optimal"
