"""Put a run's verdicts and figures on one page. Usage: write_report.py ORDER RESULTS"""

import json
import sys
from pathlib import Path

from optgap.files import whole
from optgap.report.page import page

order, root = json.loads(sys.argv[1]), Path(sys.argv[2])
with whole(root / "report.html") as draft:
    draft.write_text(page(root, order["studies"]), encoding="utf-8")
