"""Run one data step of the plan. Usage: prepare_data.py ORDER OUTPUT"""

import json
import pkgutil
import sys
from pathlib import Path

from optgap.files import whole
from optgap.sweep.launch import NO_ROOM

order = json.loads(sys.argv[1])
inputs = {key: Path(path) for key, path in order["inputs"].items()}
try:
    with whole(Path(sys.argv[2])) as folder:
        folder.mkdir()
        pkgutil.resolve_name(order["function"])(folder, **order["arguments"], **inputs)
except (ValueError, OSError) as error:
    if getattr(error, "errno", None) in NO_ROOM:
        raise
    sys.exit(str(error))
