"""Keep the list of a table's parts on standard input, and no other. Usage: list_parts.py OUTPUT"""

import sys
from pathlib import Path

from optgap.files import whole

output = Path(sys.argv[1])
for earlier in output.parent.glob("*.txt"):
    earlier.unlink()
with whole(output) as draft:
    draft.write_bytes(sys.stdin.buffer.read())
