"""Time the workflow on two cores, from nothing. Usage: workflow.py [grid] [default]"""

import resource
import subprocess
import sys
import tempfile
import time

from optgap.resources import ROOT

WITHOUT_MILP = ["studies=[portfolio, knapsack, multiclass]", "knapsack={methods: [ls, spo_plus]}"]
RUNS = {"grid": ["--config", *WITHOUT_MILP], "default": []}

for name in sys.argv[1:] or RUNS:
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2"]
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        subprocess.run([*command, *RUNS[name]], cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - began
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    print(f"{name}: {seconds:.0f} s, and no process above {megabytes:.0f} MB")
