"""Put a run's verdicts and figures on one page. Usage: write_report.py ORDER RESULTS"""

import json
import sys
from pathlib import Path

from optgap.report.page import write_page

write_page(Path(sys.argv[2]), json.loads(sys.argv[1])["studies"])
