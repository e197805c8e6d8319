"""Draw a batch of instances. Usage: draw_instances.py ORDER OUTPUT"""

import sys
from pathlib import Path

from optgap.sweep.batch import CODE_CHANGED, Batch, InstanceError

batch = Batch.from_json(sys.argv[1])
if batch.code_has_changed():
    sys.exit(CODE_CHANGED)
try:
    batch.draw(Path(sys.argv[2]))
except InstanceError as error:
    sys.exit(str(error))
