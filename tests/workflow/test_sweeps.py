"""What a change reruns, and what it leaves alone, through real runs."""

import json
import shutil

import numpy as np
import pandas as pd
from running import copy_of_project, finished, rows, snakemake

TABLE = "results/t/tables/multiclass.csv"


def multiclass(**settings):
    small = {"methods": "ls", "n": 30, "instances": 3, "test_size": 200}
    return {"name": "t", "studies": "multiclass", "multiclass": small | settings}


def append(path, text):
    path.write_text(path.read_text() + text)


def test_more_values_and_instances_compute_only_what_is_new(tmp_path):
    snakemake(tmp_path, multiclass(), TABLE)
    first = rows(tmp_path / TABLE)

    output = snakemake(tmp_path, multiclass(n=[20, 30], instances=5), TABLE)
    grown = rows(tmp_path / TABLE)
    assert "10 convex fits and no MILPs. Already stored: 3." in output
    assert finished(output)["fit_and_score"] == 2
    assert [(row["n"], int(row["instance"])) for row in grown] == [
        (n, instance) for n in ("20", "30") for instance in range(5)
    ]
    assert grown[5:8] == first  # even their seconds

    output = snakemake(tmp_path, multiclass(n=[30, 20], instances=5) | {"batch_size": 2}, TABLE)
    assert "Nothing to be done" in output

    output = snakemake(tmp_path, multiclass(), TABLE)
    assert "fit_and_score" not in finished(output)
    assert rows(tmp_path / TABLE) == first

    snakemake(tmp_path, multiclass() | {"seed": 1}, TABLE)
    reseeded = {row["relative_gap"] for row in rows(tmp_path / TABLE)}
    assert reseeded.isdisjoint(row["relative_gap"] for row in first)


def test_a_change_of_code_reruns_what_it_reaches(tmp_path):
    root = copy_of_project(tmp_path / "my project")
    code = root / "src" / "optgap"
    snakemake(tmp_path, multiclass(), root=root)
    first = rows(tmp_path / TABLE)

    append(code / "report" / "figures" / "multiclass.py", "# another look\n")
    append(code / "data" / "knapsack.py", "# another study\n")
    (code / "solvers" / "fit.py").touch()
    reran = finished(snakemake(tmp_path, multiclass(), root=root))
    assert reran["plot_figure"] == 1
    assert reran.keys().isdisjoint({"draw_instances", "fit_and_score", "join_table"})

    # The study reaches this module only through others.
    append(code / "solvers" / "design.py", "# another method\n")
    output = snakemake(tmp_path, multiclass(), TABLE, root=root)
    assert finished(output)["fit_and_score"] == 1

    append(code / "studies" / "multiclass.py", "TIE = 1e9\n")
    snakemake(tmp_path, multiclass(), TABLE, root=root)
    assert {row["all_tied"] for row in first} == {"False"}
    assert {row["all_tied"] for row in rows(tmp_path / TABLE)} == {"True"}


def test_a_change_of_data_reruns_what_it_reaches(tmp_path):
    rng = np.random.default_rng(0)
    days = pd.bdate_range("2005-03-01", periods=18, name="Date")
    prices = pd.DataFrame(50 + rng.normal(size=(18, 2)), days, ["AAA", "BBB"])
    prices.to_csv(tmp_path / "prices.csv")
    portfolio = {"methods": "ls", "m": 2, "n": 12, "test_days": 3, "instances": 1}
    portfolio["prices"] = {"source": "file", "path": "prices.csv"}
    config = multiclass() | {"studies": ["portfolio", "multiclass"], "portfolio": portfolio}
    table = "results/t/tables/portfolio.csv"
    snakemake(tmp_path, config, table, TABLE)
    first = rows(tmp_path / table, without=["seconds"])

    (prices + rng.normal(size=(18, 2))).to_csv(tmp_path / "prices.csv")
    reran = finished(snakemake(tmp_path, config, table, TABLE))
    assert (reran["prepare_returns"], reran["prepare_factors"]) == (1, 0)
    assert (reran["fit_and_score"], reran["join_table"]) == (1, 1)
    assert rows(tmp_path / table)[0]["objective"] != first[0]["objective"]


def test_results_without_snakemakes_records_do_not_go_stale(tmp_path):
    snakemake(tmp_path, multiclass(n=[20, 30]), TABLE)
    shutil.rmtree(tmp_path / ".snakemake")
    (tmp_path / "results/t/tables/knapsack.csv").write_text("from,another,config\n")

    output = snakemake(tmp_path, multiclass(n=30))
    assert "fit_and_score" not in finished(output)
    assert {row["n"] for row in rows(tmp_path / TABLE)} == {"30"}
    assert "left by an earlier config, and not updated: knapsack.csv\n" in output
    manifest = json.loads((tmp_path / "results/t/manifest.json").read_text())
    assert manifest["config"]["multiclass"]["n"] == [30]
    assert {"python", "snakemake", "numpy"} <= manifest["versions"].keys()


def test_cores_order_and_batch_size_change_no_result(tmp_path):
    def table(name, methods, batch_size, cores):
        knapsack = {"methods": methods, "m": 4, "k": 2, "n": 12, "degree": 1, "instances": 2}
        knapsack |= {"noise": 0.9, "test_size": 100, "milp": {"work_limit": 2, "start": "ls"}}
        config = {"name": name, "studies": "knapsack", "knapsack": knapsack}
        path = f"results/{name}/tables/knapsack.csv"
        output = snakemake(tmp_path, config | {"batch_size": batch_size}, path, cores=cores)
        assert "4 convex fits and 2 MILPs, limited by work" in output
        return rows(tmp_path / path, without=["seconds", "cpu_seconds"])

    serial = table("serial", ["ls", "spo_plus", "reg"], batch_size=100, cores=1)
    assert len(serial) == 6
    assert "work_limit" in {row["status"] for row in serial}
    assert table("parallel", ["reg", "spo_plus", "ls"], batch_size=1, cores=2) == serial


def test_the_scheduler_wakes_only_when_a_job_ends(tmp_path):
    output = snakemake(tmp_path, multiclass(n=[20, 30, 40]), TABLE, "--verbose")
    assert 0 < output.count("Resources before job selection") <= finished(output).total()
