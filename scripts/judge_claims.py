"""Judge the paper's claims on a run's tables. Usage: judge_claims.py ORDER RESULTS"""

import json
import sys
from pathlib import Path

from optgap.analysis.results import Results
from optgap.files import whole
from optgap.paper.verdicts import judge

order, root = json.loads(sys.argv[1]), Path(sys.argv[2])
tables = judge({study: Results(root, keys) for study, keys in order["keys"].items()})
for name, table in zip(("claims", "claims_evidence"), tables, strict=True):
    with whole(root / "tables" / f"{name}.csv") as draft:
        table.to_csv(draft, index=False)
