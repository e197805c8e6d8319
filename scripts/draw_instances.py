"""Draw a batch of instances. Usage: draw_instances.py ORDER OUTPUT"""

import sys
from pathlib import Path

from optgap.sweep.batch import Batch, InstanceError

try:
    Batch.from_json(sys.argv[1]).draw(Path(sys.argv[2]))
except InstanceError as error:
    sys.exit(str(error))
