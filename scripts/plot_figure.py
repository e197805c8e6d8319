"""Draw one figure from a run's tables. Usage: plot_figure.py ORDER RESULTS"""

import json
import sys
from pathlib import Path

from optgap.analysis.plot import save
from optgap.analysis.results import Results
from optgap.studies.registry import figures_module

order = json.loads(sys.argv[1])
results = Results.of(Path(sys.argv[2]), order["contents"], order["methods"])
save(figures_module(order["study"]), order["figure"], results)
