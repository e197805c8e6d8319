"""Record what the run was made from. Usage: write_manifest.py ORDER OUTPUT"""

import json
import sys
from pathlib import Path

from optgap.files import whole
from optgap.sweep.manifest import manifest

order, output = json.loads(sys.argv[1]), Path(sys.argv[2])
with whole(output) as draft:
    draft.write_text(json.dumps(manifest(output.parent, **order), indent=2) + "\n")
