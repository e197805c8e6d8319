"""Where the workflow, the configs and the snapshot are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE.parent.parent
SNAPSHOT = ROOT / "data" / "snapshot"
