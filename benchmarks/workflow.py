"""Time the workflow on two cores, from nothing. Usage: workflow.py [grid | default] ...

The first run includes compiling, and later ones find the compiled code.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time

from optgap.resources import ROOT

WITHOUT_MILP = ["studies=[portfolio, knapsack, multiclass]", "knapsack={methods: [ls, spo_plus]}"]
RUNS = {"grid": ["--config", *WITHOUT_MILP], "default": []}
COMMAND = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2"]

with tempfile.TemporaryDirectory() as compiled:
    quietly = {"env": os.environ | {"NUMBA_CACHE_DIR": compiled}, "capture_output": True}
    for name in sys.argv[1:] or ["default", "grid"]:
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            subprocess.run([*COMMAND, *RUNS[name]], cwd=folder, check=True, **quietly)
            seconds = time.perf_counter() - began
        megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
        print(f"{name}: {seconds:.0f} s, and no process so far above {megabytes:.0f} MB")
