"""Draw, fit and score batches. Usage: fit_and_score.py (ORDERS JOB | BATCH --instance NUMBER)"""

import json
import shlex
import sys
from dataclasses import asdict

from optgap.sweep.batch import Batch
from optgap.sweep.fitting import fit_batches
from optgap.sweep.orders import Orders

if sys.argv[2] == "--instance":
    print(Batch(**json.loads(sys.argv[1])).run_alone(int(sys.argv[3])))
    sys.exit()

failed = False
for error in fit_batches(Orders.read(sys.argv[1]), sys.argv[2]):
    alone = [json.dumps(asdict(error.batch)), "--instance", str(error.instance)]
    command = shlex.join([sys.executable, *sys.orig_argv[1:-2], *alone])
    print(f"{error}\nTo run it alone, with a traceback:\n  {command}", file=sys.stderr)
    failed = True
sys.exit(failed)
