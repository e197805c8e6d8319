"""Draw one figure from a run's tables. Usage: plot_figure.py ORDER RESULTS"""

import json
import sys
from pathlib import Path

from optgap.report.plot import save
from optgap.report.results import Results

order = json.loads(sys.argv[1])
save(order["study"], order["figure"], Results(Path(sys.argv[2]), order["keys"]))
