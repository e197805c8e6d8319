"""The `optgap` command, from the source. `.ci/wheel` tries it from an installed wheel."""

import os
import subprocess
import sys

from running import ROOT, rows


def optgap(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-c", "from optgap.cli import main; main()", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT / "src")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_run_uses_the_config_that_init_wrote_and_init_overwrites_nothing(tmp_path):
    assert optgap(tmp_path, "init").returncode == 0
    config = tmp_path / "optgap.yaml"
    edited = config.read_text().replace("name: reproduction", "name: mine")
    config.write_text(edited)

    assert "already there" in optgap(tmp_path, "init").stdout
    assert config.read_text() == edited

    table, small = "results/mine/tables/multiclass.csv", "{methods: ls, n: 20, instances: 2}"
    run = optgap(tmp_path, "run", table, "--config", "studies=multiclass", f"multiclass={small}")
    assert run.returncode == 0, run.stdout
    assert len(rows(tmp_path / table)) == 2


def test_the_shipped_configs_are_found_from_any_folder(tmp_path):
    run = optgap(tmp_path, "run", "-n", "-c1", "--configfile=config/smoke.yaml")
    assert run.returncode == 0, run.stdout
    assert "results/smoke/" in run.stdout


def test_a_missing_or_broken_config_is_named(tmp_path):
    missing = optgap(tmp_path, "run", "--configfile", "absent.yaml")
    assert missing.returncode == 1
    assert "cannot read absent.yaml: No such file" in missing.stdout

    (tmp_path / "optgap.yaml").write_text("seed: 1\nknapsack:\n\tn: 5\n")
    broken = optgap(tmp_path, "run")
    assert broken.returncode == 1
    assert "optgap.yaml, line 3" in broken.stdout
    assert "Traceback" not in broken.stdout


def test_from_a_model_and_a_table_to_a_decision(tmp_path):
    model, table = (
        ROOT / "examples/factory" / name for name in ("schedule.lp", "simulated_prices.csv")
    )
    assert optgap(tmp_path, "init", "--model", model, "--table", table).returncode == 0
    config = tmp_path / "optgap.yaml"
    config.write_text(config.read_text() + "  methods: [mean, ls]\n", encoding="utf-16")
    run = optgap(tmp_path, "run", "--cores", "1")
    assert run.returncode == 0, run.stdout
    assert "Minimises" in run.stdout and "use least squares" in run.stdout

    optgap(tmp_path, "decide", "results/schedule", "--table", table, "--out", "plan.csv")
    assert len(rows(tmp_path / "plan.csv")) == 730
    (page := tmp_path / "results/schedule/report.html").unlink()
    assert "use least squares" in optgap(tmp_path, "report", "results/schedule").stdout
    assert page.exists()
