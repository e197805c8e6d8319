"""Fit and score a batch. Usage: fit_and_score.py ORDER (OUTPUT | --instance NUMBER)"""

import shlex
import sys
from pathlib import Path

from optgap.sweep.batch import CODE_CHANGED, Batch, InstanceError

batch = Batch.from_json(sys.argv[1])
if sys.argv[2] == "--instance":
    print(batch.run_alone(int(sys.argv[3])).rows)
elif batch.code_has_changed():
    sys.exit(CODE_CHANGED)
else:
    try:
        batch.fit_and_score(Path(sys.argv[2]))
    except InstanceError as error:
        alone = shlex.join(
            [sys.executable, *sys.orig_argv[1:-1], "--instance", str(error.instance)]
        )
        sys.exit(f"{error}\nTo run it alone, with a traceback:\n  {alone}")
