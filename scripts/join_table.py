"""Join a table's parts, from the folders named on standard input. Usage: join_table.py OUTPUT"""

import sys
from pathlib import Path

from optgap.sweep.tables import join

output = Path(sys.argv[1])
join([Path(folder) / output.name for folder in sys.stdin.read().splitlines()], output)
