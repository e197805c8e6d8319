"""Record what the run was made from. Usage: write_manifest.py ORDER OUTPUT"""

import json
import sys
from pathlib import Path

from optgap.files import whole
from optgap.sweep.manifest import manifest

with whole(Path(sys.argv[2])) as draft:
    draft.write_text(json.dumps(manifest(**json.loads(sys.argv[1])), indent=2) + "\n")
