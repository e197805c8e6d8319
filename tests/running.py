"""Run the real workflow from a test."""

import json
import subprocess
import sys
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
