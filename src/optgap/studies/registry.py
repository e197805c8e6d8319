"""The studies that a config can name: each module here that defines STUDY, under its own name."""

import re
from pathlib import Path

# Read, not imported: the studies' helper modules may be slow to import.
STUDIES = tuple(
    source.stem
    for source in sorted(Path(__file__).parent.glob("*.py"))
    if re.search(r"^STUDY\b", source.read_text(encoding="utf-8"), re.MULTILINE)
)
