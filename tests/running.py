"""Run the real workflow from a test."""

import csv
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def command(folder, config, *arguments, root=ROOT, cores=1):
    """The command that runs `config`, a dictionary laid over the default config, in `folder`."""
    path = Path(folder) / "test-config.yaml"
    path.write_text(json.dumps(config))
    snakemake = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", root / "Snakefile"]
    return [*map(str, snakemake), "--configfile", str(path), "--cores", str(cores)]


def snakemake(folder, config, *arguments, succeeds=True, **options):
    """Run it to its end, and return all that it printed."""
    run = subprocess.run(
        command(folder, config, *arguments, **options),
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (run.returncode == 0) == succeeds, run.stdout
    return run.stdout


def finished(output):
    """How many jobs of each rule a run finished."""
    return Counter(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", output))


def rows(path, *, without=()):
    """A table's rows as text, so that equal means equal to the last digit."""
    with Path(path).open(newline="", encoding="utf-8") as file:
        return [{k: v for k, v in row.items() if k not in without} for row in csv.DictReader(file)]


def copy_of_project(folder):
    """A copy whose code a test may edit. Pass it as `root`."""
    for part in ("config", "data/snapshot", "envs", "profiles", "scripts", "src", "workflow"):
        shutil.copytree(ROOT / part, folder / part)
    shutil.copy(ROOT / "Snakefile", folder)
    return folder
