"""Join a table's parts, from a file that lists their folders. Usage: join_table.py LIST OUTPUT"""

import sys
from pathlib import Path

from optgap.sweep.tables import join

listing, output = map(Path, sys.argv[1:])
folders = listing.read_text(encoding="utf-8").splitlines()
join([Path(folder) / output.name for folder in folders], output)
